//! The command that starts a server, in the small environment that it gets.

use std::ffi::OsString;

use tokio::process::Command;

use super::search_path;
use crate::{Launch, LaunchError};

/// All that a server inherits from Tollbar's environment. None of these holds a secret.
const INHERITED: &[&str] = &[
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "NODE_EXTRA_CA_CERTS",
    "SHELL",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TMPDIR",
    "TZ",
    "USER",
    // Windows programs fail without these.
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
];

pub async fn command(launch: &Launch) -> Result<Command, LaunchError> {
    if !launch.cwd.is_dir() {
        return Err(LaunchError::NoFolder(launch.cwd.clone()));
    }
    let preferred = launch
        .env
        .get("PATH")
        .map(OsString::from)
        .or_else(|| launch.search_path.clone());
    let (program, path) = search_path::find(&launch.command, preferred, &launch.cwd).await?;
    let mut command = Command::new(program);
    command
        .args(&launch.args)
        .current_dir(&launch.cwd)
        .env_clear();
    command.envs(
        INHERITED
            .iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?))),
    );
    command.env("PATH", path).envs(&launch.env);
    Ok(command)
}
