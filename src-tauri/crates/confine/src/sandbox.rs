//! One confined process tree, from its plan to its end.

use std::io;
use std::path::PathBuf;

use tokio::net::TcpStream;
use tokio::process::{ChildStdin, Command};

use crate::denial::{DeniedPath, denied_paths};
use crate::plan::Plan;
use crate::{Error, Level, OffLimits, Start, platform};

/// A sandbox whose command has been handed out.
pub struct Starting {
    facts: Facts,
    pending: platform::Pending,
}

/// Dropping it cuts the processes off from the network. It does not end them.
pub struct Sandbox {
    facts: Facts,
    running: platform::Running,
}

/// What is needed to explain a failure.
struct Facts {
    plan: Plan,
    owners_cwd: PathBuf,
    off_limits: OffLimits,
}

/// Gives the command that starts the server confined, or `None` if nothing can be enforced here and the
/// policy accepts that. The caller sets its stdout and stderr, and not its stdin. On Unix the process
/// becomes the leader of a new process group.
pub async fn prepare(start: Start) -> Result<Option<(Command, Starting)>, Error> {
    let support = platform::support().await;
    if support.level < start.policy.least {
        return Err(Error::Unsupported(support.reason.unwrap_or_default()));
    }
    if support.level == Level::None {
        return Ok(None);
    }
    let planning = move || Plan::new(&start, support.level).map(|plan| (start, plan));
    let planned = tokio::task::spawn_blocking(planning).await;
    let (start, plan) = planned.map_err(io::Error::from)??;
    let (command, pending) = platform::command(&plan, &start).await?;
    let facts = Facts {
        plan,
        owners_cwd: start.invocation.cwd,
        off_limits: start.policy.off_limits,
    };
    Ok(Some((command, Starting { facts, pending })))
}

impl Starting {
    /// Called once the command has been spawned. Also gives the server's stdin, where that is not the
    /// spawned process's own.
    pub async fn finish(self) -> Result<(Sandbox, Option<ChildStdin>), Error> {
        let (running, stdin) = self.pending.finish().await?;
        let facts = self.facts;
        Ok((Sandbox { facts, running }, stdin))
    }
}

impl Sandbox {
    pub fn level(&self) -> Level {
        self.facts.plan.level
    }

    /// Whether the port that it serves exists only inside, and is reached with [`Sandbox::connect`].
    pub fn has_own_network(&self) -> bool {
        self.running.has_own_network()
    }

    /// Connects to the port that it serves.
    pub async fn connect(&self) -> io::Result<TcpStream> {
        self.running.connect().await
    }

    /// The paths that its output names, and that it was not granted. It blocks on the disk.
    pub fn denied_paths(&self, output: &str) -> Vec<DeniedPath> {
        let facts = &self.facts;
        denied_paths(output, &facts.plan, &facts.owners_cwd, &facts.off_limits)
    }
}
