//! Finds a command as the owner's terminal would.
//!
//! An app started from a desktop launcher has a bare `PATH`. Version managers such as nvm add
//! theirs in the shell's start-up files, so the login shell is asked.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tokio::sync::Mutex;

use crate::LaunchError;

/// The program's full path, and the `PATH` that it and its own children should use.
pub async fn find(
    command: &str,
    preferred: Option<OsString>,
    cwd: &Path,
) -> Result<(PathBuf, OsString), LaunchError> {
    let mut folders = Vec::new();
    let first = match preferred {
        Some(path) => Some(path),
        None => login_path(false).await,
    };
    extend(&mut folders, first);
    extend(&mut folders, env::var_os("PATH"));
    if let Some(found) = look(command, &folders, cwd) {
        return Ok(found);
    }
    // The owner may have installed it since the shell was last asked.
    extend(&mut folders, login_path(true).await);
    look(command, &folders, cwd).ok_or_else(|| {
        let program = cwd.join(command);
        let is_path = Path::new(command).components().count() > 1;
        match (program.exists(), is_path) {
            (true, true) => LaunchError::NotRunnable {
                program,
                cause: "it is not an executable file".into(),
            },
            (false, true) => LaunchError::NotFound {
                command: command.into(),
                searched: program.parent().into_iter().map(Into::into).collect(),
            },
            (_, false) => LaunchError::NotFound {
                command: command.into(),
                searched: folders,
            },
        }
    })
}

fn extend(folders: &mut Vec<PathBuf>, path: Option<OsString>) {
    for folder in path.iter().flat_map(env::split_paths) {
        if !folder.as_os_str().is_empty() && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
}

fn look(command: &str, folders: &[PathBuf], cwd: &Path) -> Option<(PathBuf, OsString)> {
    let path = env::join_paths(folders).ok()?;
    Some((which::which_in(command, Some(&path), cwd).ok()?, path))
}

async fn login_path(ask_again: bool) -> Option<OsString> {
    static ANSWER: Mutex<Option<Option<OsString>>> = Mutex::const_new(None);
    let mut answer = ANSWER.lock().await;
    if ask_again || answer.is_none() {
        *answer = Some(ask_login_shell().await);
    }
    answer.clone().flatten()
}

#[cfg(unix)]
async fn ask_login_shell() -> Option<OsString> {
    use std::os::unix::ffi::OsStrExt;
    use std::process::Stdio;
    use std::time::Duration;

    use process_wrap::tokio::{CommandWrap, KillOnDrop, ProcessSession};
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

    // Start-up files print what they like, so the answer follows a marker. `printenv` also suits fish.
    const MARKER: &str = "tollbar-path:";
    let shell = env::var_os("SHELL").unwrap_or("/bin/sh".into());
    let mut command = CommandWrap::with_new(shell, |command| {
        command.args(["-ilc", &format!("printf '\\n{MARKER}'; printenv PATH")]);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
    });
    // In a session of its own, an interactive shell cannot take over Tollbar's terminal.
    let mut shell = command.wrap(ProcessSession).wrap(KillOnDrop).spawn().ok()?;
    let mut lines = BufReader::new(shell.stdout().take()?.take(1 << 20)).split(b'\n');
    let answer = async {
        loop {
            if let Some(path) = lines
                .next_segment()
                .await
                .ok()??
                .strip_prefix(MARKER.as_bytes())
            {
                return Some(std::ffi::OsStr::from_bytes(path).to_owned());
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(5), answer)
        .await
        .ok()?
}

/// Windows gives every program the user's full `PATH`.
#[cfg(windows)]
async fn ask_login_shell() -> Option<OsString> {
    None
}
