//! Keeps one server running: starts it, restarts it after a crash, and stops it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use ts_rs::TS;

use crate::connection::Connection;
use crate::process::Process;
use crate::{Catalog, Failure, Launch, LaunchError, Log, LogSource, Request};

/// How long a call waits for a server that is starting or about to restart.
const START_WAIT: Duration = Duration::from_secs(10);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "ServerState")]
pub enum State {
    Stopped,
    Starting,
    Running,
    /// Down, and waiting to be restarted.
    Crashed,
}

#[derive(Clone)]
pub struct Status {
    pub state: State,
    pub since_ms: i64,
    /// The last failure since the owner started the server. It outlasts an automatic restart.
    pub problem: Option<LaunchError>,
    /// What it offered when it last ran.
    pub catalog: Arc<Catalog>,
    connection: Option<Arc<Connection>>,
}

#[derive(Clone, Copy)]
pub enum Change {
    Status,
    Log,
}

/// A server, running or not. Dropping it stops the server.
pub struct Upstream {
    shared: Arc<Shared>,
    supervisor: Mutex<Option<(DropGuard, JoinHandle<()>)>>,
}

struct Shared {
    launch: Launch,
    log: Arc<Log>,
    status: watch::Sender<Status>,
    on_change: Arc<dyn Fn(Change) + Send + Sync>,
}

impl Upstream {
    pub fn new(launch: Launch, catalog: Catalog, on_change: Arc<dyn Fn(Change) + Send + Sync>) -> Upstream {
        let on_line = on_change.clone();
        let log = Arc::new(Log::new(launch.env.values().map(String::as_str), Box::new(move || on_line(Change::Log))));
        let status = watch::Sender::new(Status {
            state: State::Stopped,
            since_ms: crate::now_ms(),
            problem: None,
            catalog: Arc::new(catalog),
            connection: None,
        });
        Upstream { shared: Arc::new(Shared { launch, log, status, on_change }), supervisor: Mutex::default() }
    }

    pub fn status(&self) -> Status {
        self.shared.status.borrow().clone()
    }

    pub fn log(&self) -> &Arc<Log> {
        &self.shared.log
    }

    /// Starts the server unless it is up or on its way, and waits for the outcome. After a failure it
    /// keeps being retried until it is stopped.
    pub async fn start(&self) -> Result<(), LaunchError> {
        let mut status = self.shared.status.subscribe();
        if self.status().state == State::Crashed {
            self.stop().await;
        }
        self.supervisor.lock().await.get_or_insert_with(|| {
            self.shared.enter(State::Starting, |status| status.problem = None);
            let stop = CancellationToken::new();
            (stop.clone().drop_guard(), tokio::spawn(self.shared.clone().supervise(stop)))
        });
        let settled = status.wait_for(|status| status.state != State::Starting).await;
        match settled.as_deref() {
            Ok(Status { state: State::Running, .. }) => Ok(()),
            Ok(Status { problem: Some(problem), .. }) => Err(problem.clone()),
            _ => Err(LaunchError::Stopped),
        }
    }

    /// Returns once every process of the server has ended.
    pub async fn stop(&self) {
        let mut supervisor = self.supervisor.lock().await;
        if let Some((stop, task)) = supervisor.take() {
            drop(stop);
            let _ = task.await;
        }
    }

    /// Waits a little for a server that is restarting, so that a crash fails no later call.
    pub async fn ready(&self) -> Result<Ready, Failure> {
        let open = |status: &Status| status.connection.clone().filter(|connection| connection.is_open());
        if let Some(connection) = open(&self.shared.status.borrow()) {
            return Ok(Ready(connection));
        }
        let mut status = self.shared.status.subscribe();
        let settled = status.wait_for(|status| status.state == State::Stopped || open(status).is_some());
        let status = timeout(START_WAIT, settled).await.ok().and_then(Result::ok);
        status.and_then(|status| open(&status)).map(Ready).ok_or(Failure::NotRunning)
    }
}

/// A server that can take a call.
pub struct Ready(Arc<Connection>);

impl Ready {
    /// Sends the request once, and returns its raw result.
    pub async fn call(&self, request: Request<'_>, limit: Duration) -> Result<String, Failure> {
        let result = timeout(limit, self.0.request(request)).await.map_err(|_| Failure::TimedOut(limit))??;
        self.0.mark_served();
        Ok(result)
    }
}

impl Shared {
    fn enter(&self, state: State, change: impl FnOnce(&mut Status)) {
        self.status.send_modify(|status| {
            if status.state != state {
                (status.state, status.since_ms, status.connection) = (state, crate::now_ms(), None);
            }
            change(status);
        });
        (self.on_change)(Change::Status);
    }

    async fn supervise(self: Arc<Self>, stop: CancellationToken) {
        let mut backoff = FIRST_BACKOFF;
        let mut first_run = true;
        loop {
            self.log.write(LogSource::Tollbar, "Starting.");
            let (problem, was_sound) = self.run(&stop, &mut first_run).await;
            if stop.is_cancelled() {
                break;
            }
            backoff = if was_sound { Duration::ZERO } else { (backoff * 2).clamp(FIRST_BACKOFF, LONGEST_BACKOFF) };
            self.log.write(LogSource::Tollbar, problem.to_string().split(" It last").next().unwrap_or_default());
            self.enter(State::Crashed, |status| status.problem = Some(problem));
            if stop.run_until_cancelled(sleep(backoff)).await.is_none() {
                break;
            }
            self.enter(State::Starting, |_| {});
        }
        self.log.write(LogSource::Tollbar, "Stopped.");
        self.enter(State::Stopped, |status| status.problem = None);
    }

    /// Runs the server until it ends or is stopped. Tells why it ended, and whether it had been
    /// sound: up for the first time, up for a while, or answering calls.
    async fn run(&self, stop: &CancellationToken, first_run: &mut bool) -> (LaunchError, bool) {
        let mut process = match Process::spawn(&self.launch, &self.log).await {
            Ok(process) => process,
            Err(error) => return (error, false),
        };
        let (connection, started) = (process.connection.clone(), Instant::now());
        let complaint = tokio::select! {
            complaint = self.attend(&connection) => complaint,
            () = process.ended() => None,
            () = stop.cancelled() => None,
        };
        let came_up = self.status.borrow().state == State::Running;
        let exit = process.end().await;
        let proved_itself = started.elapsed() > LONGEST_BACKOFF || connection.has_served.load(Ordering::Relaxed);
        (complaint.unwrap_or(exit), came_up && (std::mem::take(first_run) || proved_itself))
    }

    /// Makes the handshake, then keeps the catalog current. Returns only if the handshake fails.
    async fn attend(&self, connection: &Arc<Connection>) -> Option<LaunchError> {
        let patience = self.launch.patience();
        let mut catalog = match timeout(patience, Catalog::discover(connection)).await {
            Ok(Ok(catalog)) => catalog,
            Ok(Err(Failure::Crashed | Failure::NotRunning)) => return None,
            Ok(Err(failure)) => return Some(LaunchError::Protocol(self.log.mask(&failure.to_string()))),
            Err(_) => return Some(LaunchError::Silent { patience, output: self.log.tail() }),
        };
        loop {
            self.enter(State::Running, |status| {
                status.catalog = Arc::new(catalog.clone());
                status.connection = Some(connection.clone());
            });
            connection.list_changed.notified().await;
            // Servers announce changes in bursts.
            sleep(Duration::from_millis(50)).await;
            if !matches!(timeout(patience, catalog.refresh(connection)).await, Ok(Ok(()))) {
                self.log.write(LogSource::Tollbar, "The server announced a change but did not list its tools.");
            }
        }
    }
}
