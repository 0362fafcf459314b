//! Keeps one tunnel up: starts its client, watches it, and starts it again.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};
use tollbar_gateway::Address;
use tollbar_upstream::{Launch, LaunchError, Log, Program};

use super::{Client, Observation, Tunnel, TunnelKind, TunnelState};
use crate::error::{Error, ErrorCode};
use crate::host;

/// The pauses between one attempt and the next.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_delay(Duration::from_secs(30))
    .without_max_times();
/// How long a client may be without a connection before it is started again.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(40);
const QUICK_CONNECT_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const POLL_WHILE_DOWN: Duration = Duration::from_millis(100);
const POLL_WHILE_UP: Duration = Duration::from_secs(3);

/// Stands in a problem's message between the cause and the client's last lines.
const OUTPUT_HEADING: &str = " It last printed:";

/// The cause alone, from the message of a tunnel's problem.
pub fn without_output(message: &str) -> &str {
    message
        .split_once(OUTPUT_HEADING)
        .map_or(message, |(cause, _)| cause)
}

#[derive(Clone, PartialEq)]
pub struct TunnelStatus {
    pub state: TunnelState,
    pub since_ms: i64,
    /// The last one that it had.
    pub address: Option<Address>,
    pub problem: Option<Error>,
}

/// Dropping it ends the tunnel.
pub struct TunnelSupervisor {
    pub status: watch::Receiver<TunnelStatus>,
    pub log: Arc<Log>,
    running: DropGuard,
    task: JoinHandle<()>,
}

struct Run {
    tunnel: Tunnel,
    port: u16,
    status: watch::Sender<TunnelStatus>,
    log: Arc<Log>,
}

impl TunnelSupervisor {
    pub fn start(
        tunnel: Tunnel,
        port: u16,
        on_line: Box<dyn Fn() + Send + Sync>,
    ) -> Result<TunnelSupervisor, Error> {
        let secrets = tunnel.client()?.invocation(port).secrets;
        let log = Arc::new(Log::new(secrets.values().map(String::as_str), on_line));
        let first = TunnelStatus {
            state: TunnelState::Connecting,
            since_ms: tollbar_ledger::now_ms(),
            address: None,
            problem: None,
        };
        let (sender, status) = watch::channel(first);
        let stop = CancellationToken::new();
        let run = Run {
            tunnel,
            port,
            status: sender,
            log: log.clone(),
        };
        Ok(TunnelSupervisor {
            status,
            log,
            running: stop.clone().drop_guard(),
            task: tokio::spawn(run.keep_up(stop)),
        })
    }

    /// The outcome of its first attempt.
    pub async fn connected(&self) -> Result<Address, Error> {
        let status = self
            .status
            .clone()
            .wait_for(|status| status.state != TunnelState::Connecting)
            .await
            .map(|status| status.clone());
        let stopped = || {
            Error::new(
                ErrorCode::LaunchFailed,
                "The tunnel was stopped while it was starting.",
                "",
            )
        };
        status.map_or_else(
            |_| Err(stopped()),
            |status| {
                status
                    .problem
                    .map_or(status.address.ok_or_else(stopped), Err)
            },
        )
    }

    /// Returns once its processes have ended.
    pub async fn stop(self) {
        drop(self.running);
        let _ = self.task.await;
    }
}

impl Run {
    async fn keep_up(self, stop: CancellationToken) {
        let mut pauses = BACKOFF.build();
        while !stop.is_cancelled() {
            let started = Instant::now();
            let problem = self.attempt(&stop).await;
            if stop.is_cancelled() {
                return;
            }
            let was_stable = started.elapsed() > 2 * CONNECT_TIMEOUT;
            if was_stable {
                pauses = BACKOFF.build();
            }
            let pause = pauses.next().expect("the back-off has no end");
            tracing::debug!(?pause, "the tunnel's client will be started again");
            self.enter(TunnelState::Reconnecting, None, Some(problem));
            tokio::select! {
                () = sleep(pause) => {}
                () = crate::wake::woken() => pauses = BACKOFF.build(),
                () = stop.cancelled() => {}
            }
        }
    }

    /// Returns why it ended.
    async fn attempt(&self, stop: &CancellationToken) -> Error {
        let started = async {
            let client = self.tunnel.client()?;
            let kind = client.kind();
            let invocation = client.invocation(self.port);
            let agent = std::env::var("SSH_AUTH_SOCK")
                .ok()
                .map(|socket| ("SSH_AUTH_SOCK".to_owned(), socket));
            let env = invocation
                .secrets
                .into_iter()
                .chain(agent.filter(|_| kind.program == "ssh"))
                .collect();
            let launch = Launch {
                command: kind.program.into(),
                args: invocation.args,
                env,
                cwd: host::home_dir(),
                search_path: None,
            };
            match Program::start(&launch, &self.log).await {
                Ok(program) => Ok((client, program)),
                Err(LaunchError::NotFound { .. }) => Err(Error::new(
                    ErrorCode::LaunchFailed,
                    format!("{} is not installed.", kind.program),
                    kind.how_to_install,
                )),
                Err(error) => Err(error.into()),
            }
        };
        let (client, mut program) = match started.await {
            Ok(started) => started,
            Err(error) => return error,
        };
        let kind = client.kind();
        let what = tokio::select! {
            () = program.exited() => "ended",
            () = self.watch(&*client) => "did not connect",
            // Its connection is probably dead, and it could take a minute to notice.
            () = crate::wake::woken(), if !kind.is_quick => "is started again after sleep",
            () = stop.cancelled() => "was stopped",
        };
        program.end().await;
        self.problem(kind, what)
    }

    /// Returns once it has been down for too long.
    async fn watch(&self, client: &dyn Client) {
        let mut down_since = Some(Instant::now());
        let mut timeout = CONNECT_TIMEOUT;
        while down_since.is_none_or(|since| since.elapsed() < timeout) {
            sleep(if down_since.is_some() {
                POLL_WHILE_DOWN
            } else {
                POLL_WHILE_UP
            })
            .await;
            match client.observe(&self.log.printed()).await {
                Observation::Up(address) => {
                    down_since = None;
                    timeout = if client.kind().is_quick {
                        QUICK_CONNECT_TIMEOUT
                    } else {
                        CONNECT_TIMEOUT
                    };
                    self.enter(TunnelState::Connected, Some(address), None);
                }
                Observation::Down if down_since.is_none() => {
                    down_since = Some(Instant::now());
                    self.enter(
                        TunnelState::Reconnecting,
                        None,
                        Some(self.problem(client.kind(), "has lost its connection")),
                    );
                }
                Observation::Down | Observation::Unchanged => {}
            }
        }
    }

    fn problem(&self, kind: &TunnelKind, what: &str) -> Error {
        let printed = self
            .log
            .printed()
            .into_iter()
            .filter(|line| !line.starts_with("debug1:") && !line.starts_with("OpenSSH_"));
        let words: String = printed
            .take(8)
            .collect::<Vec<_>>()
            .iter()
            .rev()
            .map(|line| format!("\n  {line:.300}"))
            .collect();
        let message = format!(
            "{} {what}.{}{words}",
            kind.program,
            if words.is_empty() { "" } else { OUTPUT_HEADING }
        );
        Error::new(ErrorCode::Unreachable, message, kind.advice)
    }

    fn enter(&self, state: TunnelState, address: Option<Address>, problem: Option<Error>) {
        self.status.send_if_modified(|status| {
            let since_ms = if status.state == state {
                status.since_ms
            } else {
                tollbar_ledger::now_ms()
            };
            let next = TunnelStatus {
                state,
                since_ms,
                address: address.or(status.address.clone()),
                problem,
            };
            std::mem::replace(status, next) != *status
        });
    }
}
