//! What to run, and the small environment that it runs in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::process::Command;

use crate::{LaunchError, search_path};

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
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
];

/// These may download or build the server, in silence, before it starts.
const PACKAGE_RUNNERS: &[&str] = &["bunx", "cargo", "deno", "docker", "go", "npx", "pipx", "pnpm", "uv", "uvx", "yarn"];

#[derive(Clone)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    /// The `PATH` to try first. Without one, the login shell's is.
    pub search_path: Option<OsString>,
    /// How long a call may take.
    pub timeout: Duration,
}

impl Launch {
    /// How long the server may take to start and list what it offers.
    pub(crate) fn patience(&self) -> Duration {
        let program = Path::new(&self.command).file_stem().unwrap_or_default();
        let least = if PACKAGE_RUNNERS.iter().any(|runner| program == *runner) { 120 } else { 10 };
        (self.timeout / 4).max(Duration::from_secs(least))
    }

    pub(crate) async fn command(&self) -> Result<Command, LaunchError> {
        if !self.cwd.is_dir() {
            return Err(LaunchError::NoFolder(self.cwd.clone()));
        }
        let preferred = self.env.get("PATH").map(OsString::from).or_else(|| self.search_path.clone());
        let (program, path) = search_path::find(&self.command, preferred, &self.cwd).await?;
        let mut command = Command::new(program);
        command.args(&self.args).current_dir(&self.cwd).env_clear();
        command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("PATH", path).envs(&self.env);
        Ok(command)
    }
}
