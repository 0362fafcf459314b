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
use crate::worker::{Duty, Worker};
use crate::{Failure, LogSource, Tenant};

const MAX_WAITING_CALLS: usize = 1024;

/// Lives from the owner's start of the server to the stop.
pub struct Pool {
    shared: Arc<Shared>,
    seats: Mutex<Vec<Seat>>,
    seat_freed: Notify,
    /// Gives calls to an exclusive server their turns in the order in which they came.
    turns: Arc<Semaphore>,
    /// One fewer, and taken first, so that a paid call finds a process or is next in line.
    free_turns: Arc<Semaphore>,
    /// For paid calls, and for free ones.
    waiting_rooms: [Semaphore; 2],
    stop: CancellationToken,
    tasks: TaskTracker,
}

/// Holds the worker once it has started, and closes if it fails to.
type Starting = watch::Receiver<Option<Arc<Worker>>>;

/// One process, which keeps its seat until it has really ended.
struct Seat {
    tenant: Option<Tenant>,
    profile: Profile,
    worker: Starting,
    calls: usize,
    idle_since: Instant,
    /// Also tells one seat from another.
    leaving: Arc<CancellationToken>,
}

/// The use of a worker for one call.
pub struct Lease {
    pool: Arc<Pool>,
    seat: Arc<CancellationToken>,
    /// Set while a call may be running. If it is still set when an exclusive lease ends, the process
    /// is not given to anyone else, who would get the rest of that call's logs and questions.
    pub is_in_use: bool,
    turn: Option<OwnedSemaphorePermit>,
    _free_turn: Option<OwnedSemaphorePermit>,
}

impl Seat {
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
        let (seats, seat_freed, tasks) = Default::default();
        Arc::new(Pool {
            shared,
            seats,
            seat_freed,
            turns,
            free_turns,
            waiting_rooms: [MAX_WAITING_CALLS; 2].map(Semaphore::new),
            stop,
            tasks,
        })
    }

    pub fn processes(&self) -> usize {
        self.seats.lock().len()
    }

    /// Resolves once the pool has been stopped and every process has ended.
    pub async fn emptied(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub fn running_for(&self, tenant: &Tenant) -> Option<Arc<Worker>> {
        self.seats
            .lock()
            .iter()
            .find(|seat| seat.belongs_to(tenant))?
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
        let _waiting = self.waiting_rooms[usize::from(is_free)]
            .try_acquire()
            .map_err(|_| Failure::Busy)?;
        let seated = async {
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
                let mut freed = pin!(self.seat_freed.notified());
                freed.as_mut().enable();
                match self.take_seat(tenant, profile) {
                    Some((worker, seat)) => {
                        return (
                            worker,
                            Lease {
                                pool: self.clone(),
                                seat,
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
        let seated = self
            .stop
            .run_until_cancelled(timeout(self.shared.target.timeout, seated))
            .await;
        let (mut worker, lease) = seated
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
        let mut seats = self.seats.lock();
        let found = match tenant {
            // A buyer's old process must be gone before a new one touches the same files.
            Some(tenant) => match seats.iter().position(|seat| seat.belongs_to(tenant)) {
                Some(at) if !seats[at].is_usable() => return None,
                found => found,
            },
            None => seats
                .iter()
                .position(|seat| seat.profile == profile && seat.calls == 0 && seat.is_usable()),
        };
        let at = match found {
            Some(at) => at,
            None => self.add_seat(&mut seats, tenant, profile)?,
        };
        let seat = &mut seats[at];
        seat.calls += 1;
        Some((seat.worker.clone(), seat.leaving.clone()))
    }

    /// With no seat free, asks the longest idle process to leave. Guests get half the seats at most
    /// and displace only each other, so strangers cannot make a paying buyer's process forget.
    fn add_seat(
        self: &Arc<Self>,
        seats: &mut Vec<Seat>,
        tenant: Option<&Tenant>,
        profile: Profile,
    ) -> Option<usize> {
        for guest in seats
            .iter_mut()
            .filter_map(|seat| seat.tenant.as_mut())
            .filter(|tenant| tenant.is_guest)
        {
            guest.is_guest = !(self.shared.target.is_buyer)(&guest.id);
        }
        let (most, is_guest) = (
            self.shared.target.max_processes,
            tenant.is_some_and(|tenant| tenant.is_guest),
        );
        if seats.len() >= most
            || is_guest && seats.iter().filter(|seat| seat.is_guest()).count() >= most.div_ceil(2)
        {
            let candidates = || seats.iter().filter(|seat| seat.is_guest() || !is_guest);
            let idle = candidates()
                .filter(|seat| seat.calls == 0)
                .min_by_key(|seat| (!seat.is_guest(), seat.idle_since));
            if let Some(seat) = idle.filter(|_| candidates().all(Seat::is_usable)) {
                seat.leaving.cancel();
            }
            return None;
        }
        let ((started, worker), leaving) =
            (watch::channel(None), Arc::new(self.stop.child_token()));
        self.tasks.spawn(
            self.clone()
                .occupy(tenant.cloned(), profile, started, leaving.clone()),
        );
        seats.push(Seat {
            tenant: tenant.cloned(),
            profile,
            worker,
            calls: 0,
            idle_since: Instant::now(),
            leaving,
        });
        Some(seats.len() - 1)
    }

    async fn occupy(
        self: Arc<Self>,
        tenant: Option<Tenant>,
        profile: Profile,
        started: watch::Sender<Option<Arc<Worker>>>,
        leaving: Arc<CancellationToken>,
    ) {
        (self.shared.on_change)(Change::Processes);
        let duty = tenant.as_ref().map_or(Duty::Exclusive, Duty::Buyer);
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
        let ending = Worker::run(&self.shared, duty, profile, leaving.cancelled(), work).await;
        if !leaving.is_cancelled() {
            self.shared.log.write(
                LogSource::Tollbar,
                &format!("One of its processes failed. {}", ending.headline()),
            );
        }
        self.seats
            .lock()
            .retain(|seat| !Arc::ptr_eq(&seat.leaving, &leaving));
        self.seat_freed.notify_waiters();
        (self.shared.on_change)(Change::Processes);
    }

    /// Returns when to look again.
    fn reap_if_idle(&self, leaving: &Arc<CancellationToken>) -> Instant {
        let (seats, idle, now) = (self.seats.lock(), self.shared.target.idle, Instant::now());
        let seat = seats
            .iter()
            .find(|seat| Arc::ptr_eq(&seat.leaving, leaving) && seat.calls == 0);
        match seat.map(|seat| seat.idle_since + idle) {
            Some(due) if due > now => return due,
            Some(_) => leaving.cancel(),
            None => {}
        }
        now + idle
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(seat) = self
            .pool
            .seats
            .lock()
            .iter_mut()
            .find(|seat| Arc::ptr_eq(&seat.leaving, &self.seat))
        {
            (seat.calls, seat.idle_since) = (seat.calls - 1, Instant::now());
            if self.is_in_use && self.turn.is_some() {
                seat.leaving.cancel();
            }
        }
        self.pool.seat_freed.notify_waiters();
    }
}
