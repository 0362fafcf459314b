//! Confinement on macOS.
//!
//! ```text
//! Tollbar ── sandbox-exec, which becomes the server
//!    │                                      │
//!  proxy ◄──── one port on loopback ────────┘
//! ```
//!
//! A Seatbelt profile closes all but the plan's files. Its rules for the network can name ports but not
//! hosts, so it closes that too, and leaves the way to a proxy that judges each destination.

mod profile;
mod proxy;

use std::io;
use std::process::Stdio;

use tokio::net::TcpStream;
use tokio::process::{ChildStdin, Command};
use tokio::sync::OnceCell;

use self::profile::Profile;
use self::proxy::Proxy;
use crate::plan::Plan;
use crate::{Error, Level, Start, Support, trial};

/// By its full path, so that nothing on `PATH` can stand in for it.
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub struct Pending(Proxy);

pub struct Running {
    _proxy: Proxy,
}

pub fn run_launcher_if_asked() {}

/// Starts a shell under a real profile, since Seatbelt refuses a whole profile for one rule that it
/// does not know.
pub async fn support() -> Support {
    static WORKS: OnceCell<()> = OnceCell::const_new();
    let prepare = |plan, start| async move {
        let (command, pending) = command(&plan, &start).await?;
        Ok((command, pending.finish()))
    };
    match WORKS
        .get_or_try_init(|| trial::run(Level::Full, prepare))
        .await
    {
        Ok(()) => Support {
            level: Level::Full,
            reason: None,
        },
        Err(cause) => Support {
            level: Level::None,
            reason: Some(format!(
                "The macOS sandbox could not be set up ({cause}). Run Tollbar outside any other sandbox."
            )),
        },
    }
}

pub async fn command(plan: &Plan, start: &Start) -> Result<(Command, Pending), Error> {
    let grants = start.policy.grants.clone();
    let proxy = Proxy::start(grants.clone(), start.on_refusal.clone())?;
    let mut plan = plan.clone();
    for (name, value) in proxy.variables() {
        plan.default_env(name, value);
    }
    let proxy_port = proxy.port();
    let building = move || {
        plan.do_without_mounts()?;
        let profile = Profile::new(&plan, &grants, proxy_port);
        io::Result::Ok(sandbox_exec(&profile, plan))
    };
    let built = tokio::task::spawn_blocking(building).await;
    Ok((built.map_err(io::Error::from)??, Pending(proxy)))
}

/// The server's secrets and the proxy's token go in the environment, as any user can read arguments.
fn sandbox_exec(profile: &Profile, plan: Plan) -> Command {
    let mut command = Command::new(SANDBOX_EXEC);
    command
        .args(profile.arguments())
        .arg("--")
        .arg(plan.program)
        .args(plan.args)
        .env_clear()
        .envs(plan.env)
        .current_dir(plan.cwd)
        .process_group(0)
        .stdin(Stdio::piped());
    command
}

impl Pending {
    pub async fn finish(self) -> Result<(Running, Option<ChildStdin>), Error> {
        Ok((Running { _proxy: self.0 }, None))
    }
}

impl Running {
    pub fn has_own_network(&self) -> bool {
        false
    }

    pub async fn connect(&self) -> io::Result<TcpStream> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
