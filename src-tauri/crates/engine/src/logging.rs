//! Tollbar's own log: on stderr and, while it serves, in a few files of bounded size.

use std::io::{self, Write};
use std::path::Path;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use parking_lot::Mutex;
use tracing_subscriber::prelude::*;

const FILE_BYTES: usize = 2 << 20;
const OLDER_FILES: usize = 4;

static FILE: Mutex<Option<FileRotate<AppendCount>>> = Mutex::new(None);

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

pub fn start() {
    // Libraries log requests, which can hold keys, so only Tollbar's own crates are heard.
    let ours =
        tracing_subscriber::filter::Targets::new().with_target("tollbar", tracing::Level::INFO);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| Both)
        .with_target(false)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(ours).init();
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
