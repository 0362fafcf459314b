//! What both binaries do as processes: logging, signals, and turning into a sample server.

pub mod log;

use std::path::PathBuf;

use crate::error::Error;

/// With this as its first argument, a Tollbar binary is a sample server and nothing else.
pub(crate) const SAMPLE_FLAG: &str = "--run-sample";

/// The first thing that `main` calls. It does not return in a process that was started as a sample,
/// or as a confined server's launcher.
pub fn start_process() {
    tollbar_confine::run_launcher_if_asked();
    let args: Vec<_> = std::env::args_os().skip(1).take(2).collect();
    if let [flag, name] = &args[..]
        && flag == SAMPLE_FLAG
    {
        let served = tollbar_samples::serve(&name.to_string_lossy());
        std::process::exit(
            served
                .inspect_err(|error| eprintln!("{error}"))
                .is_err()
                .into(),
        );
    }
    // The usual limits of 256 and 1,024 open files are below what the listeners allow.
    let _ = rlimit::increase_nofile_limit(32_768);
    log::start();
}

/// The folder that was asked for, else `TOLLBAR_DATA_DIR`, else the system's place for application
/// data.
pub fn data_dir(asked: Option<PathBuf>) -> Result<PathBuf, Error> {
    let from_env = std::env::var_os("TOLLBAR_DATA_DIR")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    let path = asked
        .or(from_env)
        .or_else(|| Some(dirs::data_local_dir()?.join("tollbar")));
    let path = path.ok_or_else(|| {
        Error::invalid("This account has no home folder.", "Set TOLLBAR_DATA_DIR.")
    })?;
    std::path::absolute(&path).map_err(|error| Error::storage(&path, error))
}

/// Resolves on Ctrl-C or SIGTERM. It listens from the moment it is called.
#[cfg(unix)]
pub fn stop_requested() -> impl Future<Output = ()> + Send {
    use tokio::signal::unix::{SignalKind, signal};

    let listen = |kind| signal(kind).expect("these signals can always be caught");
    let [mut interrupt, mut terminate] =
        [SignalKind::interrupt(), SignalKind::terminate()].map(listen);
    async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
pub async fn stop_requested() {
    let _ = tokio::signal::ctrl_c().await;
}

/// Where a program runs if the owner names no folder.
pub fn home_dir() -> PathBuf {
    dirs::home_dir()
        .filter(|home| home.is_dir())
        .unwrap_or_else(std::env::temp_dir)
}
