//! A confined server's policy, the level that its processes really got, and what they were refused.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tollbar_confine::{Destination, Invocation, Level, Policy, Sandbox, Start};

use crate::{Launch, LaunchError, Log, LogSource};

const MAX_REFUSED: usize = 20;
/// A buyer can make a server try any number of destinations. Only so many a minute are recorded, so
/// that they do not push all else out of the log.
const MAX_NEW_PER_MINUTE: usize = 10;

/// A connection that the server was not allowed to make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refused {
    pub destination: Destination,
    /// The last time that it tried.
    pub at_ms: i64,
}

pub(crate) struct Confinement {
    policy: Policy,
    level: Mutex<Level>,
    /// Oldest first.
    refused: Mutex<VecDeque<Refused>>,
    log: Arc<Log>,
    on_refused: Box<dyn Fn() + Send + Sync>,
}

/// How one process is confined.
pub(crate) struct Confined {
    pub server: Arc<Confinement>,
    /// Folders that this process alone may change.
    pub own_folders: Vec<PathBuf>,
    pub buyer_folder: Option<PathBuf>,
    pub served_port: Option<u16>,
}

impl Confinement {
    pub fn new(policy: Policy, log: Arc<Log>, on_refused: Box<dyn Fn() + Send + Sync>) -> Self {
        Confinement {
            policy,
            level: Mutex::new(Level::None),
            refused: Mutex::default(),
            log,
            on_refused,
        }
    }

    pub fn level(&self) -> Level {
        *self.level.lock()
    }

    pub fn set_level(&self, level: Level) {
        *self.level.lock() = level;
    }

    pub fn refused(&self) -> Vec<Refused> {
        self.refused.lock().iter().cloned().collect()
    }

    fn record(&self, destination: Destination) {
        let at_ms = crate::now_ms();
        let mut refused = self.refused.lock();
        if let Some(known) = refused.iter_mut().find(|it| it.destination == destination) {
            known.at_ms = at_ms;
            return;
        }
        let is_recent = |it: &&Refused| (at_ms - it.at_ms).abs() < 60_000;
        if refused.iter().filter(is_recent).count() >= MAX_NEW_PER_MINUTE {
            return;
        }
        let text = format!("Refused its connection to {destination}, which is not granted.");
        if refused.len() == MAX_REFUSED {
            refused.pop_front();
        }
        refused.push_back(Refused { destination, at_ms });
        drop(refused);
        self.log.write(LogSource::Sandbox, &text);
        (self.on_refused)();
    }

    /// Adds to a failed start what the server was denied since `started_ms`, where that can be known.
    pub fn explain(&self, cause: LaunchError, sandbox: &Sandbox, started_ms: i64) -> LaunchError {
        let mut printed = self.log.printed();
        printed.truncate(200);
        let paths = sandbox.denied_paths(&printed.join("\n"));
        let since_start = self
            .refused()
            .into_iter()
            .filter(|it| it.at_ms >= started_ms);
        let refused: Vec<_> = since_start.map(|it| it.destination).collect();
        if paths.is_empty() && refused.is_empty() {
            return cause;
        }
        LaunchError::Denied {
            paths,
            refused,
            cause: Box::new(cause),
        }
    }
}

impl Confined {
    pub fn new(server: &Arc<Confinement>) -> Confined {
        Confined {
            server: server.clone(),
            own_folders: Vec::new(),
            buyer_folder: None,
            served_port: None,
        }
    }

    pub fn start(&self, invocation: Invocation) -> Start {
        let server = self.server.clone();
        Start {
            invocation,
            policy: self.server.policy.clone(),
            own_folders: self.own_folders.clone(),
            buyer_folder: self.buyer_folder.clone(),
            served_port: self.served_port,
            on_refusal: Arc::new(move |destination| server.record(destination)),
        }
    }
}

/// A status that no failure of the sandbox itself gives.
pub(crate) const TRIAL_REFUSED: i32 = 77;

/// A shell that exits with 0 if it can open a file, and otherwise with [`TRIAL_REFUSED`].
pub(crate) fn reading_trial(file: &Path) -> Launch {
    // The prefix keeps the path from being taken for something that the command needs.
    let script = format!(r#"(: < "${{1#path:}}") || exit {TRIAL_REFUSED}"#);
    let argument = format!("path:{}", file.display());
    Launch {
        command: "/bin/sh".into(),
        args: vec!["-c".into(), script, "trial".into(), argument],
        env: Default::default(),
        cwd: "/".into(),
        search_path: Some(Default::default()),
    }
}
