//! The command that starts a server, in the small environment that it gets.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Stdio;

use tokio::process::Command;
use tollbar_confine::Invocation;

use super::search_path;
use crate::{Launch, LaunchError};

/// All that a server inherits from Tollbar's environment. None of these holds a secret.
const INHERITED: &[&str] = &[
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "NODE_EXTRA_CA_CERTS",
    "SHELL",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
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

/// A confined server has its own of these.
const OWNERS_FOLDERS: &[&str] = &["HOME", "TMPDIR"];

impl Launch {
    /// Finds the program, as it would be started now.
    pub async fn resolve(&self) -> Result<Invocation, LaunchError> {
        if !self.cwd.is_dir() {
            return Err(LaunchError::NoFolder(self.cwd.clone()));
        }
        let preferred = self
            .env
            .get("PATH")
            .map(OsString::from)
            .or_else(|| self.search_path.clone());
        let (program, path) = search_path::find(&self.command, preferred, &self.cwd).await?;
        let mut env = inherited(INHERITED);
        env.insert("PATH".into(), path);
        for (name, value) in &self.env {
            // Windows takes `Path` and `PATH` for one name.
            env.retain(|other, _| !(cfg!(windows) && other.eq_ignore_ascii_case(name)));
            env.insert(name.into(), value.into());
        }
        Ok(Invocation {
            program,
            args: self.args.clone(),
            env,
            cwd: self.cwd.clone(),
        })
    }
}

pub fn unconfined(invocation: &Invocation) -> Command {
    let mut command = Command::new(&invocation.program);
    command
        .args(&invocation.args)
        .current_dir(&invocation.cwd)
        .env_clear()
        .envs(inherited(OWNERS_FOLDERS))
        .envs(&invocation.env)
        .stdin(Stdio::piped());
    #[cfg(unix)]
    command.process_group(0);
    command
}

fn inherited(names: &[&str]) -> BTreeMap<OsString, OsString> {
    let variable = |name: &&str| Some((name.into(), std::env::var_os(name)?));
    names.iter().filter_map(variable).collect()
}
