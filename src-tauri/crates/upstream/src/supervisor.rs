//! Keeps one server running: starts it, restarts it after a crash, and stops it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, Notify, broadcast, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tollbar_confine::Level;
use tollbar_mcp::{Abilities, Revision};
use tracing::Instrument;
use ts_rs::TS;

use crate::confinement::{Confined, Confinement, TRIAL_REFUSED, reading_trial};
use crate::handshake::Profile;
use crate::mask::Mask;
use crate::masking::Masking;
use crate::pool::Pool;
use crate::transport::Process;
use crate::watches::Watches;
use crate::worker::{Role, Worker};
use crate::{
    Catalog, Failure, Isolation, LaunchError, Log, LogSource, MaskedSecret, Refused, Target,
    Tenant, Update, Watch,
};

const MAX_ADDED_SECRETS: usize = 1000;
/// How long a call waits for a server that is starting or about to restart.
const START_WAIT: Duration = Duration::from_secs(10);
/// How often a server is listed unasked. One that is redeployed may end no session and announce nothing.
const RELIST_OVER_HTTP: Duration = Duration::from_secs(60);
/// A command may be a bridge to such a server.
const RELIST_ON_STDIO: Duration = Duration::from_secs(4 * 60);
/// After a list has failed. It doubles.
const FIRST_RELIST_RETRY: Duration = Duration::from_secs(2);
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
    /// When `problem` arose.
    pub crashed_ms: i64,
    running: Option<(Arc<Worker>, Arc<Pool>)>,
}

impl Status {
    /// How many processes take calls beside the main one.
    pub fn pooled_processes(&self) -> usize {
        self.running
            .as_ref()
            .map_or(0, |(_, pool)| pool.processes())
    }
}

#[derive(Clone, Copy)]
pub enum Change {
    Status,
    Processes,
    Log,
}

/// A server, running or not. Dropping it stops the server.
pub struct Upstream {
    runtime: Handle,
    pub(crate) shared: Arc<Shared>,
    supervisor: Mutex<Option<(DropGuard, JoinHandle<()>)>>,
}

pub(crate) struct Shared {
    pub target: Target,
    pub log: Arc<Log>,
    pub masking: ArcSwap<Masking>,
    /// Those beyond the target's, oldest first.
    added_secrets: parking_lot::Mutex<Vec<(String, String)>>,
    pub confinement: Option<Arc<Confinement>>,
    pub watches: Arc<Watches>,
    pub list_changed: Arc<Notify>,
    /// Whether it has answered a call since it last started.
    pub has_served: AtomicBool,
    /// A very large request has brought it down once, so it is sent no more of them.
    pub refuses_large_requests: AtomicBool,
    pub on_change: Arc<dyn Fn(Change) + Send + Sync>,
    status: watch::Sender<Status>,
    call_waiting: Notify,
}

impl Upstream {
    /// All that it starts runs on `runtime`.
    pub fn new(
        target: Target,
        catalog: Catalog,
        on_change: Arc<dyn Fn(Change) + Send + Sync>,
        runtime: Handle,
    ) -> Upstream {
        let on_line = on_change.clone();
        let log = Arc::new(Log::new(
            target.secrets.iter().map(|(_, value)| value.as_str()),
            Box::new(move || on_line(Change::Log)),
        ));
        let masking = Arc::new(masking_for(&target, log.clone(), on_change.clone()));
        let confinement = target.confinement.clone().map(|policy| {
            let on_change = on_change.clone();
            let on_refused = Box::new(move || on_change(Change::Status));
            Arc::new(Confinement::new(policy, log.clone(), on_refused))
        });
        let status = Status {
            state: State::Stopped,
            since_ms: crate::now_ms(),
            problem: None,
            crashed_ms: 0,
            catalog: Arc::new(masking.catalog(catalog)),
            running: None,
        };
        let shared = Shared {
            target,
            log,
            masking: ArcSwap::new(masking),
            added_secrets: Default::default(),
            confinement,
            watches: Arc::default(),
            list_changed: Arc::default(),
            has_served: AtomicBool::new(false),
            refuses_large_requests: AtomicBool::new(false),
            on_change,
            status: watch::Sender::new(status),
            call_waiting: Notify::new(),
        };
        Upstream {
            shared: Arc::new(shared),
            supervisor: Mutex::default(),
            runtime,
        }
    }

    pub fn status(&self) -> Status {
        self.shared.status.borrow().clone()
    }

    pub fn log(&self) -> &Arc<Log> {
        &self.shared.log
    }

    /// The secrets that it has tried to send to buyers.
    pub fn masked_secrets(&self) -> Vec<MaskedSecret> {
        self.shared.masking.load().caught()
    }

    /// Masks these too, each after its name. Earlier ones stay masked, since a process may still hold them.
    pub fn add_secrets(&self, mut secrets: Vec<(String, String)>) {
        let shared = &self.shared;
        let mut added = shared.added_secrets.lock();
        secrets.truncate(MAX_ADDED_SECRETS);
        let is_known = |secret| shared.target.secrets.contains(secret) || added.contains(secret);
        if secrets.iter().all(is_known) {
            return;
        }
        added.retain(|secret| !secrets.contains(secret));
        added.extend(secrets);
        let excess = added.len().saturating_sub(MAX_ADDED_SECRETS);
        added.drain(..excess);

        let all = shared.target.secrets.iter().chain(added.iter());
        shared
            .log
            .set_secrets(all.clone().map(|(_, value)| value.as_str()));
        let mask = Mask::of_secrets(all.map(|(name, value)| (&**name, &**value)));
        let masking = shared.masking.load().with_secrets(mask);
        shared.masking.store(Arc::new(masking));
    }

    /// The level at which its last process was really started.
    pub fn confinement(&self) -> Level {
        let confinement = self.shared.confinement.as_ref();
        confinement.map_or(Level::None, |confinement| confinement.level())
    }

    /// The last connections that it was refused, oldest first.
    pub fn refused(&self) -> Vec<Refused> {
        let confinement = self.shared.confinement.as_ref();
        confinement.map_or(Vec::new(), |confinement| confinement.refused())
    }

    /// Whether a shell that is confined as the server is can open a file.
    pub async fn can_read(&self, file: &Path) -> Result<bool, LaunchError> {
        let Some(confinement) = &self.shared.confinement else {
            return Ok(true);
        };
        let log = Arc::new(Log::new(std::iter::empty(), Box::new(|| {})));
        let confined = Confined::new(confinement);
        let mut shell = Process::spawn(&reading_trial(file), Some(&confined), &log).await?;
        let status = timeout(START_WAIT, shell.exited()).await;
        let exit = shell.end().await;
        match status.ok().and_then(|status| status.ok()?.code()) {
            Some(0) => Ok(true),
            Some(TRIAL_REFUSED) => Ok(false),
            _ => Err(exit),
        }
    }

    pub fn isolation(&self) -> Isolation {
        self.shared.target.isolation
    }

    /// Whether a log message can ever be tied to one call.
    pub fn can_relay_logs(&self) -> bool {
        self.isolation() != Isolation::Shared || self.shared.target.endpoint.is_some()
    }

    /// Starts the server unless it is up or on its way, and waits for the outcome. After a failure it
    /// keeps being retried until it is stopped.
    pub async fn start(&self) -> Result<(), LaunchError> {
        let mut status = self.shared.status.subscribe();
        if self.status().state == State::Crashed {
            self.stop().await;
        }
        self.supervisor.lock().await.get_or_insert_with(|| {
            self.shared
                .enter(State::Starting, |status| status.problem = None);
            let stop = CancellationToken::new();
            let span = tracing::info_span!("server", name = self.shared.target.name);
            let supervising = self.shared.clone().supervise(stop.clone()).instrument(span);
            (stop.drop_guard(), self.runtime.spawn(supervising))
        });
        let settled = status
            .wait_for(|status| status.state != State::Starting)
            .await;
        match settled.as_deref() {
            Ok(Status {
                state: State::Running,
                ..
            }) => Ok(()),
            Ok(Status {
                problem: Some(problem),
                ..
            }) => Err(problem.clone()),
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
    pub async fn ready(&self) -> Result<(), Failure> {
        self.running().await.map(drop)
    }

    pub(crate) async fn running(&self) -> Result<(Arc<Worker>, Arc<Pool>), Failure> {
        let open = |status: &Status| {
            status
                .running
                .clone()
                .filter(|(main, _)| main.connection.is_open())
        };
        if let Some(running) = open(&self.shared.status.borrow()) {
            return Ok(running);
        }
        self.shared.call_waiting.notify_one();
        let mut status = self.shared.status.subscribe();
        let settled =
            status.wait_for(|status| status.state == State::Stopped || open(status).is_some());
        let status = timeout(START_WAIT, settled).await.ok().and_then(Result::ok);
        status
            .and_then(|status| open(&status))
            .ok_or(Failure::NotRunning)
    }

    pub fn updates(&self) -> broadcast::Receiver<Update> {
        self.shared.watches.updates().subscribe()
    }

    /// Subscribes to resources, and returns once a running server has been told. It starts no process.
    pub async fn watch(
        &self,
        tenant: Option<&Tenant>,
        uris: Vec<String>,
        for_buyer: bool,
    ) -> Result<Vec<Watch>, Failure> {
        let subject = |uri| Update {
            tenant: tenant.map(|tenant| tenant.id.clone()),
            uri,
        };
        let watches = uris
            .into_iter()
            .map(|uri| self.shared.watches.add(subject(uri), for_buyer))
            .collect::<Result<Vec<_>, _>>()?;
        let running = self.status().running.filter(|_| !watches.is_empty());
        if let Some(worker) = running
            .and_then(|(main, pool)| tenant.map_or(Some(main), |tenant| pool.running_for(tenant)))
        {
            worker
                .watching
                .caught_up(self.shared.watches.version())
                .await;
        }
        Ok(watches)
    }
}

fn doubling(first: Duration, longest: Duration) -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(first)
        .with_max_delay(longest)
        .without_max_times()
        .build()
}

fn masking_for(
    target: &Target,
    log: Arc<Log>,
    on_change: Arc<dyn Fn(Change) + Send + Sync>,
) -> Masking {
    let secrets = Mask::of_secrets(
        target
            .secrets
            .iter()
            .map(|(name, value)| (&**name, &**value)),
    );
    let tell_owner = move |MaskedSecret { name, found_in, .. }: &MaskedSecret| {
        log.write(
            LogSource::Tollbar,
            &format!("Masked {name} in {found_in}, so that no buyer sees it."),
        );
        on_change(Change::Status);
    };
    Masking::new(secrets, Box::new(tell_owner))
}

impl Shared {
    fn enter(&self, state: State, change: impl FnOnce(&mut Status)) {
        self.status.send_modify(|status| {
            if status.state != state {
                status.state = state;
                status.since_ms = crate::now_ms();
                status.running = None;
            }
            change(status);
        });
        (self.on_change)(Change::Status);
    }

    async fn supervise(self: Arc<Self>, stop: CancellationToken) {
        let pool = Pool::new(self.clone(), stop.clone());
        let mut pauses = doubling(FIRST_BACKOFF, LONGEST_BACKOFF);
        let mut has_been_up = false;
        loop {
            self.log.write(LogSource::Tollbar, "Starting.");
            tracing::debug!("starting");
            let started = Instant::now();
            let problem = self.run(&pool, &stop).await;
            if stop.is_cancelled() {
                break;
            }
            // It restarts at once if it was sound: up for the first time, up for a while, or answering calls.
            let proved_itself = self.has_served.swap(false, Ordering::Relaxed)
                || started.elapsed() > LONGEST_BACKOFF;
            let came_up = self.status.borrow().state == State::Running;
            let was_sound =
                came_up && (!std::mem::replace(&mut has_been_up, true) || proved_itself);
            let backoff = if was_sound {
                pauses = doubling(FIRST_BACKOFF, LONGEST_BACKOFF);
                Duration::ZERO
            } else {
                pauses.next().unwrap_or(LONGEST_BACKOFF)
            };
            tracing::debug!(came_up, ?backoff, "ended, and will be started again");
            self.log.write(LogSource::Tollbar, &problem.headline());
            self.enter(State::Crashed, |status| {
                status.problem = Some(problem);
                status.crashed_ms = crate::now_ms();
            });
            if stop
                .run_until_cancelled(self.back_off(backoff))
                .await
                .is_none()
            {
                break;
            }
            self.enter(State::Starting, |_| {});
        }
        pool.emptied().await;
        self.log.write(LogSource::Tollbar, "Stopped.");
        self.enter(State::Stopped, |status| status.problem = None);
    }

    /// A remote server comes back by itself, so a call that waits is a reason to look sooner.
    async fn back_off(&self, backoff: Duration) {
        let is_wanted = async {
            self.call_waiting.notified().await;
            sleep(FIRST_BACKOFF).await;
        };
        tokio::select! {
            () = sleep(backoff) => {}
            () = is_wanted, if self.target.launch.is_none() => {}
        }
    }

    async fn run(self: &Arc<Self>, pool: &Arc<Pool>, stop: &CancellationToken) -> LaunchError {
        // A shared process is offered no questions, since nobody could say whose they were. The others
        // are offered all, so that they list the tools that need them.
        let abilities = if self.target.isolation == Isolation::Shared {
            Abilities::default()
        } else {
            Abilities::ALL
        };
        let attempt = |revision| {
            let work = async |worker| self.keep_catalog(worker, pool).await;
            Worker::run(
                self,
                Role::Main,
                Profile {
                    revision,
                    abilities,
                },
                stop.cancelled(),
                work,
            )
        };
        let known = self.status.borrow().catalog.revision;
        let problem = attempt(
            known
                .filter(|known| !known.is_stateless())
                .map_or(Revision::NEWEST, |_| Revision::NEWEST_WITH_HANDSHAKE),
        )
        .await;
        // Some older servers exit when their first message is not `initialize`.
        let died_of_probe = problem.is_exit() && self.status.borrow().state != State::Running;
        if died_of_probe && known.is_none_or(Revision::is_stateless) && !stop.is_cancelled() {
            self.log.write(
                LogSource::Tollbar,
                "Starting again, with the older handshake.",
            );
            return attempt(Revision::NEWEST_WITH_HANDSHAKE).await;
        }
        problem
    }

    /// Lists what the server offers, and again whenever it announces a change or some time has passed.
    /// Returns only if the first listing fails.
    async fn keep_catalog(&self, worker: Arc<Worker>, pool: &Arc<Pool>) -> Result<(), Failure> {
        let patience = self.target.patience();
        let read = async |before: &Catalog| {
            Catalog::read(&worker, before, patience)
                .await
                .map(|listed| self.masking.load().catalog(listed))
        };
        let mut catalog = Arc::new(read(&Catalog::default()).await?);
        self.enter(State::Running, |status| {
            status.catalog = catalog.clone();
            status.running = Some((worker.clone(), pool.clone()));
        });
        tracing::debug!(
            revision = worker.handshake.revision.as_str(),
            tools = catalog.tools.len(),
            "running"
        );
        let interval = if self.target.endpoint.is_some() {
            RELIST_OVER_HTTP
        } else {
            RELIST_ON_STDIO
        };
        let mut retries = doubling(FIRST_RELIST_RETRY, interval);
        let mut is_whole = catalog.failed_lists.is_empty();
        loop {
            let pause = if is_whole {
                retries = doubling(FIRST_RELIST_RETRY, interval);
                interval
            } else {
                retries.next().unwrap_or(interval)
            };
            let _ = timeout(pause, self.list_changed.notified()).await;
            // Servers announce changes in bursts.
            sleep(Duration::from_millis(50)).await;
            let current = read(&catalog).await;
            let was_whole = is_whole;
            is_whole = current
                .as_ref()
                .is_ok_and(|current| current.failed_lists.is_empty());
            match current {
                Ok(current) if current != *catalog => {
                    tracing::debug!(tools = current.tools.len(), "what it offers has changed");
                    catalog = Arc::new(current);
                    self.enter(State::Running, |status| status.catalog = catalog.clone());
                }
                Err(_) if was_whole => self.log.write(
                    LogSource::Tollbar,
                    "The server did not list what it offers now.",
                ),
                _ => {}
            }
        }
    }
}
