//! What a command needs in order to run, beyond the system's own files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Invocation, OffLimits};

/// A symbolic link to make again inside the sandbox.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    pub at: PathBuf,
    pub to: PathBuf,
}

#[derive(Debug, Default)]
pub struct Runtime {
    /// These paths have no link in them.
    pub read: Vec<PathBuf>,
    pub links: Vec<Link>,
    /// Used where the owner has set no variable of that name.
    pub env: BTreeMap<OsString, OsString>,
}

pub fn runtime_of(invocation: &Invocation, off_limits: &OffLimits, cache: &Path) -> Runtime {
    let mut runtime = Runtime::default();
    runtime.read.extend(off_limits.check(&invocation.program));
    runtime.env.insert("XDG_CACHE_HOME".into(), cache.into());
    runtime
}
