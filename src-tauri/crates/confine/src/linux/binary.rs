//! Which of Tollbar's binaries is run as a launcher.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::Arc;

const COMMAND_LINE: &str = "tollbar";

/// Either stays the same after an update has replaced its file.
#[derive(Clone)]
pub enum Binary {
    Running,
    /// The window's binary loads WebKit, which adds about 50 ms and 50 MiB to each launcher.
    CommandLine(Arc<File>),
}

impl Binary {
    /// The command line's binary, if it lies beside the running one.
    pub fn beside() -> Option<Binary> {
        let running = std::env::current_exe().ok()?;
        let beside = running.with_file_name(COMMAND_LINE);
        if beside == running {
            return None;
        }
        Some(Binary::CommandLine(Arc::new(File::open(beside).ok()?)))
    }

    pub fn path(&self) -> String {
        match self {
            Binary::Running => "/proc/self/exe".into(),
            Binary::CommandLine(file) => format!("/proc/self/fd/{}", file.as_raw_fd()),
        }
    }
}
