//! How one server is to be confined, and what one start of it needs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Destination, GrantError, Grants, OffLimits};

/// How much is enforced, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "ConfinementLevel")]
pub enum Level {
    None,
    /// Files and sockets are closed. This computer's ports and its local network may be open.
    Files,
    Full,
}

/// The most that this computer can enforce.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Support {
    pub level: Level,
    /// Why the level is not full, and what to do about it.
    pub reason: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Policy {
    pub grants: Grants,
    pub off_limits: OffLimits,
    /// The server does not start below this level.
    pub least: Level,
    /// Where its private home and cache are kept.
    pub folder: PathBuf,
}

/// A command that is ready to run.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// A full path.
    pub program: PathBuf,
    pub args: Vec<String>,
    /// It has `PATH`. It has `HOME` or `TMPDIR` only where they were set for this server.
    pub env: BTreeMap<OsString, OsString>,
    pub cwd: PathBuf,
}

/// Told of each connection that the server was refused.
pub type OnRefusal = Arc<dyn Fn(Destination) + Send + Sync>;

/// One start of a server.
pub struct Start {
    pub invocation: Invocation,
    pub policy: Policy,
    /// Folders that this process alone may change.
    pub own_folders: Vec<PathBuf>,
    /// For a buyer's own process: the folder in which it gets a home apart from the server's.
    pub buyer_folder: Option<PathBuf>,
    /// The port that it listens on, for Tollbar alone.
    pub served_port: Option<u16>,
    pub on_refusal: OnRefusal,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("This computer cannot confine it as fully as is required. {0}")]
    Unsupported(String),
    #[error("One of its grants no longer holds: {0}")]
    Grant(#[from] GrantError),
    #[error("Its sandbox could not be set up: {0}.")]
    Setup(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::Setup(error.to_string())
    }
}
