//! Where the log goes: to stderr and, while it serves, in a few files of bounded size.

use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use parking_lot::Mutex;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, reload};

const FILE_BYTES: usize = 2 << 20;
const OLDER_FILES: usize = 4;

static FILE: Mutex<Option<FileRotate<AppendCount>>> = Mutex::new(None);

static FILTER: OnceLock<reload::Handle<Targets, Registry>> = OnceLock::new();

/// Writes to stderr and to the file.
struct Both;

impl Write for Both {
    /// Either may be full or closed, and the other still gets the line.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = io::stderr().write_all(line);
        let _ = FILE.lock().as_mut().map(|file| file.write_all(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Libraries log requests, which can hold keys, so only Tollbar's own crates are heard.
fn filter_at(level: Level) -> Targets {
    Targets::new().with_target("tollbar", level)
}

pub fn start() {
    let (filter, handle) = reload::Layer::new(filter_at(Level::INFO));
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| Both)
        .with_target(false)
        .log_internal_errors(false);
    tracing_subscriber::registry()
        .with(filter)
        .with(lines)
        .init();
    let _ = FILTER.set(handle);
}

pub fn set_level(level: Level) {
    if let Some(filter) = FILTER.get() {
        let _ = filter.reload(filter_at(level));
    }
}

pub fn keep_in(data_folder: &Path) {
    let folder = data_folder.join("logs");
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true);
    *FILE.lock() = crate::folder::create_private(&folder).ok().map(|()| {
        let limit = ContentLimit::BytesSurpassed(FILE_BYTES);
        FileRotate::new(
            folder.join("tollbar.log"),
            AppendCount::new(OLDER_FILES),
            limit,
            Compression::None,
            Some(options),
        )
    });
}
