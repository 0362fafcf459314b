//! The processes of an exclusive or per-buyer server: started on demand, bounded, and reaped when idle.

use std::pin::pin;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::handshake::Profile;
use crate::supervisor::{Change, Shared};
use crate::worker::{Role, Worker};
use crate::{Failure, LogSource, Tenant};

const MAX_WAITING_CALLS: usize = 1024;

/// Lives from the owner's start of the server to the stop.
pub struct Pool {
    shared: Arc<Shared>,
    processes: Mutex<Vec<PooledProcess>>,
    process_freed: Notify,
    /// Gives calls to an exclusive server their turns in the order in which they came.
    turns: Arc<Semaphore>,
    /// One fewer, and taken first, so that a paid call finds a process or is next in line.
    free_turns: Arc<Semaphore>,
    /// Bound the calls that wait. Free calls have a bound of their own, so that they crowd out no paid one.
    paid_queue: Semaphore,
    free_queue: Semaphore,
    stop: CancellationToken,
    tasks: TaskTracker,
}

/// Holds the worker once it has started, and closes if it fails to.
type Starting = watch::Receiver<Option<Arc<Worker>>>;

/// One process. It counts towards the limit until it has really ended.
struct PooledProcess {
    tenant: Option<Tenant>,
    profile: Profile,
    worker: Starting,
    calls: usize,
    idle_since: Instant,
    /// Also tells one process from another.
    leaving: Arc<CancellationToken>,
}

/// The use of a worker for one call.
pub struct Lease {
    pool: Arc<Pool>,
    process: Arc<CancellationToken>,
    /// Set while a call may be running. If it is still set when an exclusive lease ends, the process
    /// is not given to anyone else, who would get the rest of that call's logs and questions.
    pub is_in_use: bool,
    turn: Option<OwnedSemaphorePermit>,
    _free_turn: Option<OwnedSemaphorePermit>,
}

impl PooledProcess {
    fn is_guest(&self) -> bool {
        self.tenant.as_ref().is_some_and(|tenant| tenant.is_guest)
    }

    fn is_usable(&self) -> bool {
        !self.leaving.is_cancelled()
            && self
                .worker
                .borrow()
                .as_ref()
                .is_none_or(|worker| worker.connection.is_open())
    }

    fn belongs_to(&self, tenant: &Tenant) -> bool {
        self.tenant.as_ref().is_some_and(|own| own.id == tenant.id)
    }
}

impl Pool {
    pub fn new(shared: Arc<Shared>, stop: CancellationToken) -> Arc<Pool> {
        let turns = Arc::new(Semaphore::new(shared.target.max_processes));
        let free_turns = Arc::new(Semaphore::new(shared.target.max_processes.max(2) - 1));
        Arc::new(Pool {
            shared,
            processes: Mutex::default(),
            process_freed: Notify::new(),
            turns,
            free_turns,
            paid_queue: Semaphore::new(MAX_WAITING_CALLS),
            free_queue: Semaphore::new(MAX_WAITING_CALLS),
            stop,
            tasks: TaskTracker::new(),
        })
    }

    pub fn processes(&self) -> usize {
        self.processes.lock().len()
    }

    /// Resolves once the pool has been stopped and every process has ended.
    pub async fn emptied(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub fn running_for(&self, tenant: &Tenant) -> Option<Arc<Worker>> {
        self.processes
            .lock()
            .iter()
            .find(|process| process.belongs_to(tenant))?
            .worker
            .borrow()
            .clone()
    }

    /// A tenant gets its own process. Without one, the caller gets any idle process of its profile.
    pub async fn lease(
        self: &Arc<Self>,
        tenant: Option<&Tenant>,
        profile: Profile,
        is_free: bool,
    ) -> Result<(Arc<Worker>, Lease), Failure> {
        let queue = if is_free {
            &self.free_queue
        } else {
            &self.paid_queue
        };
        let _waiting = queue.try_acquire().map_err(|_| Failure::Busy)?;
        let placed = async {
            let queues_twice = tenant.is_none() && is_free;
            let _free_turn = if queues_twice {
                self.free_turns.clone().acquire_owned().await.ok()
            } else {
                None
            };
            let turn = if tenant.is_none() {
                self.turns.clone().acquire_owned().await.ok()
            } else {
                None
            };
            loop {
                let mut freed = pin!(self.process_freed.notified());
                freed.as_mut().enable();
                match self.take_seat(tenant, profile) {
                    Some((worker, process)) => {
                        return (
                            worker,
                            Lease {
                                pool: self.clone(),
                                process,
                                is_in_use: false,
                                turn,
                                _free_turn,
                            },
                        );
                    }
                    None => freed.await,
                }
            }
        };
        let placed = self
            .stop
            .run_until_cancelled(timeout(self.shared.target.timeout, placed))
            .await;
        let (mut worker, lease) = placed
            .ok_or(Failure::NotRunning)?
            .map_err(|_| Failure::Busy)?;
        let worker = worker
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|worker| worker.clone());
        Ok((worker.ok_or(Failure::NotRunning)?, lease))
    }

    fn take_seat(
        self: &Arc<Self>,
        tenant: Option<&Tenant>,
        profile: Profile,
    ) -> Option<(Starting, Arc<CancellationToken>)> {
        let mut processes = self.processes.lock();
        let found = match tenant {
            // A buyer's old process must be gone before a new one touches the same files.
            Some(tenant) => match processes
                .iter()
                .position(|process| process.belongs_to(tenant))
            {
                Some(at) if !processes[at].is_usable() => return None,
                found => found,
            },
            None => processes.iter().position(|process| {
                process.profile == profile && process.calls == 0 && process.is_usable()
            }),
        };
        let at = match found {
            Some(at) => at,
            None => self.add_seat(&mut processes, tenant, profile)?,
        };
        let process = &mut processes[at];
        process.calls += 1;
        Some((process.worker.clone(), process.leaving.clone()))
    }

    /// At the limit, ends the process that has been idle longest. Guests get half the processes at most
    /// and displace only each other, so strangers cannot make a paying buyer's process forget.
    fn add_seat(
        self: &Arc<Self>,
        processes: &mut Vec<PooledProcess>,
        tenant: Option<&Tenant>,
        profile: Profile,
    ) -> Option<usize> {
        for guest in processes
            .iter_mut()
            .filter_map(|process| process.tenant.as_mut())
            .filter(|tenant| tenant.is_guest)
        {
            guest.is_guest = !(self.shared.target.is_buyer)(&guest.id);
        }
        let most = self.shared.target.max_processes;
        let is_guest = tenant.is_some_and(|tenant| tenant.is_guest);
        if processes.len() >= most
            || is_guest
                && processes
                    .iter()
                    .filter(|process| process.is_guest())
                    .count()
                    >= most.div_ceil(2)
        {
            let candidates = || {
                processes
                    .iter()
                    .filter(|process| process.is_guest() || !is_guest)
            };
            let idle = candidates()
                .filter(|process| process.calls == 0)
                .min_by_key(|process| (!process.is_guest(), process.idle_since));
            if let Some(process) = idle.filter(|_| candidates().all(PooledProcess::is_usable)) {
                process.leaving.cancel();
            }
            return None;
        }
        let (started, worker) = watch::channel(None);
        let leaving = Arc::new(self.stop.child_token());
        self.tasks.spawn(
            self.clone()
                .occupy(tenant.cloned(), profile, started, leaving.clone()),
        );
        processes.push(PooledProcess {
            tenant: tenant.cloned(),
            profile,
            worker,
            calls: 0,
            idle_since: Instant::now(),
            leaving,
        });
        Some(processes.len() - 1)
    }

    async fn occupy(
        self: Arc<Self>,
        tenant: Option<Tenant>,
        profile: Profile,
        started: watch::Sender<Option<Arc<Worker>>>,
        leaving: Arc<CancellationToken>,
    ) {
        (self.shared.on_change)(Change::Processes);
        let role = tenant.as_ref().map_or(Role::Exclusive, Role::Buyer);
        let work = async |worker: Arc<Worker>| {
            // A buyer's subscriptions are in place before the call that may trigger them.
            worker
                .watching
                .caught_up(self.shared.watches.version())
                .await;
            started.send_replace(Some(worker));
            loop {
                sleep_until(self.reap_if_idle(&leaving)).await;
            }
        };
        let ending = Worker::run(&self.shared, role, profile, leaving.cancelled(), work).await;
        if !leaving.is_cancelled() {
            self.shared.log.write(
                LogSource::Tollbar,
                &format!("One of its processes failed. {}", ending.headline()),
            );
        }
        self.processes
            .lock()
            .retain(|process| !Arc::ptr_eq(&process.leaving, &leaving));
        self.process_freed.notify_waiters();
        (self.shared.on_change)(Change::Processes);
    }

    /// Returns when to look again.
    fn reap_if_idle(&self, leaving: &Arc<CancellationToken>) -> Instant {
        let processes = self.processes.lock();
        let idle = self.shared.target.idle;
        let now = Instant::now();
        let process = processes
            .iter()
            .find(|process| Arc::ptr_eq(&process.leaving, leaving) && process.calls == 0);
        match process.map(|process| process.idle_since + idle) {
            Some(due) if due > now => return due,
            Some(_) => leaving.cancel(),
            None => {}
        }
        now + idle
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(process) = self
            .pool
            .processes
            .lock()
            .iter_mut()
            .find(|process| Arc::ptr_eq(&process.leaving, &self.process))
        {
            process.calls -= 1;
            process.idle_since = Instant::now();
            if self.is_in_use && self.turn.is_some() {
                process.leaving.cancel();
            }
        }
        self.pool.process_freed.notify_waiters();
    }
}
