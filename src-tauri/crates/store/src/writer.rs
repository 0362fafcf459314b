//! The one writer. It commits whatever is waiting as one transaction (a group commit), so callers share a disk sync.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::MissedTickBehavior;
use tollbar_ledger::{CRASH_WINDOW_MS, DAY_MS, Error};

use crate::batch::Batch;
use crate::chores;
use crate::connection_cache::{self, Connections};
use crate::database::{Query, ledger_error};

const MAX_BATCH: usize = 4096;
const LONGEST_GATHERING: Duration = Duration::from_millis(1);
const HEARTBEAT: Duration = Duration::from_millis(500);
const COUNTS_EVERY_MS: u64 = 5000;

/// The handle through which changes reach the writer's task.
pub struct Writer {
    jobs: mpsc::Sender<Job>,
    task: Mutex<Option<JoinHandle<Result<(), Error>>>>,
    is_frozen: AtomicBool,
    connections: Connections,
}

enum Job {
    Write(Box<dyn Write>),
    Close,
}

/// One change, and the caller who waits for it.
trait Write: Send {
    fn apply<'a>(&'a mut self, batch: &'a mut Batch) -> BoxFuture<'a, sqlx::Result<()>>;
    fn finish(self: Box<Self>, committed: Result<(), Error>);
}

struct Pending<F, T> {
    change: Option<F>,
    output: Option<T>,
    reply: oneshot::Sender<Result<T, Error>>,
}

impl<F, T> Write for Pending<F, T>
where
    F: FnOnce(&mut Batch) -> BoxFuture<'_, sqlx::Result<T>> + Send,
    T: Send,
{
    fn apply<'a>(&'a mut self, batch: &'a mut Batch) -> BoxFuture<'a, sqlx::Result<()>> {
        Box::pin(async move {
            if let Some(change) = self.change.take() {
                self.output = Some(change(batch).await?);
            }
            Ok(())
        })
    }

    fn finish(self: Box<Self>, committed: Result<(), Error>) {
        let Pending {
            change,
            output,
            reply,
        } = *self;
        // A change that never ran may own a hold, which must end before its caller goes on.
        drop(change);
        let _ = reply.send(committed.and(output.ok_or(Error::Closed)));
    }
}

impl Writer {
    pub fn spawn(batch: Batch, connections: Connections) -> Writer {
        let (jobs, waiting) = mpsc::channel(MAX_BATCH);
        let task = Task {
            heartbeat_ms: batch.cache.now_ms(),
            counted_ms: 0,
            batch,
            connections: connections.clone(),
        };
        Writer {
            jobs,
            task: Mutex::new(Some(tokio::spawn(task.run(waiting)))),
            is_frozen: AtomicBool::new(false),
            connections,
        }
    }

    /// Returns once the change is on disk. An `Err` from it fails its whole batch, so a change that
    /// turns a request down must say so in its output.
    pub async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Batch) -> BoxFuture<'_, sqlx::Result<T>> + Send + 'static,
    ) -> Result<T, Error> {
        if self.is_frozen.load(Ordering::SeqCst) {
            return Err(Error::Frozen);
        }
        self.write_even_if_frozen(change).await
    }

    /// For a change that is only SQL, and moves no money.
    pub async fn execute(&self, query: Query) -> Result<(), Error> {
        self.write(move |batch| batch.execute(query).boxed()).await
    }

    pub async fn save_connections(&self) -> Result<(), Error> {
        let connections = self.connections.clone();
        self.write(|batch| connection_cache::save(connections, batch).boxed())
            .await
    }

    /// On a full disk the counts are lost, but the owner must still see the money, so this never fails.
    pub async fn flush_counts(&self) {
        let connections = self.connections.clone();
        // Even with nothing to add, this waits for a flush that is under way.
        let _ = self
            .write_even_if_frozen(|batch| save_what_waits(connections, batch).boxed())
            .await;
    }

    pub async fn freeze(&self, is_frozen: bool) {
        self.is_frozen.store(is_frozen, Ordering::SeqCst);
        self.flush_counts().await;
    }

    pub async fn close(&self) {
        let _ = self.jobs.send(Job::Close).await;
        let task = self.task.lock().take();
        if let Some(task) = task
            && let Ok(Err(error)) = task.await
        {
            tracing::error!("{error}");
        }
    }

    async fn write_even_if_frozen<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Batch) -> BoxFuture<'_, sqlx::Result<T>> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, replied) = oneshot::channel();
        let job = Job::Write(Box::new(Pending {
            change: Some(change),
            output: None,
            reply,
        }));
        self.jobs.send(job).await.map_err(|_| Error::Closed)?;
        replied.await.unwrap_or(Err(Error::Closed))
    }
}

/// What changes in memory first: the counts, and the records of connections.
async fn save_what_waits(connections: Connections, batch: &mut Batch) -> sqlx::Result<()> {
    connection_cache::save(connections, batch).await?;
    chores::save_counts(batch).await
}

/// About as many calls as can be served while a commit lasts. With more, the callers and a slow disk would take turns at waiting.
fn batch_size(last_commit: Duration) -> usize {
    (last_commit.as_micros() as usize / 40).clamp(128, MAX_BATCH)
}

/// Lets the sales that are about to end join this commit. A lone caller is not kept waiting.
async fn gather(waiting: &mut mpsc::Receiver<Job>, jobs: &mut Vec<Job>, most: usize) {
    let started = Instant::now();
    while jobs.len() < most && started.elapsed() < LONGEST_GATHERING {
        tokio::task::yield_now().await;
        if waiting.is_empty() {
            break;
        }
        waiting.recv_many(jobs, most - jobs.len()).await;
    }
}

struct Task {
    batch: Batch,
    connections: Connections,
    /// The heartbeat that is on disk.
    heartbeat_ms: i64,
    /// When the counts were last saved.
    counted_ms: i64,
}

impl Task {
    async fn run(mut self, mut waiting: mpsc::Receiver<Job>) -> Result<(), Error> {
        let mut ticks = tokio::time::interval(HEARTBEAT);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut jobs = Vec::new();
        let mut most = batch_size(Duration::ZERO);
        let mut is_closing = false;
        while !is_closing {
            tokio::select! {
                received = waiting.recv_many(&mut jobs, most) => if received == 0 {
                    // The store was dropped. The heartbeat stays, so the next start takes it for a crash.
                    return self.batch.close().await.map_err(ledger_error);
                },
                _ = ticks.tick() => {
                    if self.has_chores() {
                        self.do_chores().await;
                    }
                    continue;
                }
            }
            gather(&mut waiting, &mut jobs, most).await;
            let mut writes = Vec::with_capacity(jobs.len());
            for job in jobs.drain(..) {
                match job {
                    Job::Write(write) => writes.push(write),
                    Job::Close => is_closing = true,
                }
            }
            let started = Instant::now();
            let committed = self.commit(&mut writes).await;
            most = batch_size(started.elapsed());
            for write in writes {
                write.finish(committed.clone());
            }
        }
        self.close().await
    }

    fn begin(&mut self) -> Result<(), Error> {
        // Writes that miss the damage would succeed, and could spread it.
        if let Some(damaged @ Error::Damaged(_)) = &*self.batch.cache.fault.borrow() {
            return Err(damaged.clone());
        }
        self.batch.now_ms = self.batch.cache.now_ms();
        Ok(())
    }

    /// Commits the changes if they all went well, and else rolls them back.
    async fn end(&mut self, changed: sqlx::Result<()>) -> Result<(), Error> {
        let committed = match changed {
            Ok(()) => self.batch.commit().await,
            Err(error) => Err(error),
        };
        if committed.is_err() {
            self.batch.roll_back().await;
        }
        committed.map_err(ledger_error)
    }

    async fn commit(&mut self, writes: &mut [Box<dyn Write>]) -> Result<(), Error> {
        self.begin()?;
        let changed = self.apply(writes).await;
        let committed = self.end(changed).await;
        match &committed {
            Ok(()) => self.heartbeat_ms = self.heartbeat_ms.min(self.batch.now_ms),
            Err(error) => self.set_fault(Some(error.clone())),
        }
        committed
    }

    async fn apply(&mut self, writes: &mut [Box<dyn Write>]) -> sqlx::Result<()> {
        // If the clock was set back, a crash would seem to have come long after these calls.
        if self.batch.now_ms < self.heartbeat_ms {
            chores::beat(&mut self.batch).await?;
        }
        for write in writes {
            write.apply(&mut self.batch).await?;
        }
        Ok(())
    }

    /// An idle ledger writes nothing. The heartbeat runs only until the last call is too old for a
    /// crash to have cost its reply.
    fn has_chores(&self) -> bool {
        let cache = &self.batch.cache;
        let now_ms = cache.now_ms();
        let needs_heartbeat = self
            .batch
            .last_call_ms
            .is_some_and(|at_ms| self.heartbeat_ms < at_ms + CRASH_WINDOW_MS);
        let has_old_counts = now_ms.abs_diff(self.counted_ms) >= COUNTS_EVERY_MS
            && (connection_cache::has_unsaved(&self.connections, cache)
                || !cache.counts.lock().is_empty());
        needs_heartbeat
            || has_old_counts
            || cache.has_expired_results(now_ms)
            || cache.fault.borrow().is_some()
    }

    async fn do_chores(&mut self) {
        if self.begin().is_err() {
            return;
        }
        let changed = self.apply_chores().await;
        let committed = self.end(changed).await;
        if committed.is_ok() {
            self.heartbeat_ms = self.batch.now_ms;
        }
        self.set_fault(committed.err());
    }

    async fn apply_chores(&mut self) -> sqlx::Result<()> {
        let batch = &mut self.batch;
        let is_failing = batch.cache.fault.borrow().is_some();
        let is_new_day = self.counted_ms / DAY_MS != batch.now_ms / DAY_MS;
        self.counted_ms = batch.now_ms;
        chores::beat(batch).await?;
        if is_failing {
            chores::check_room(batch).await?;
        }
        if is_new_day {
            chores::forget_past_days(batch).await?;
        }
        if batch.cache.has_expired_results(batch.now_ms) {
            chores::expire_results(batch).await?;
        }
        save_what_waits(self.connections.clone(), batch).await
    }

    /// Logs only a change, so that a full disk fills no log.
    fn set_fault(&self, new: Option<Error>) {
        self.batch.cache.fault.send_if_modified(|fault| {
            let has_changed = fault.is_some() != new.is_some();
            match &new {
                Some(error) if has_changed => {
                    tracing::error!("{error} No paid call runs until it works again.")
                }
                None if has_changed => tracing::info!("The ledger works again."),
                _ => {}
            }
            *fault = new;
            has_changed
        });
    }

    async fn close(mut self) -> Result<(), Error> {
        let stopped = self.mark_clean_stop().await;
        let closed = self.batch.close().await.map_err(ledger_error);
        stopped.and(closed)
    }

    async fn mark_clean_stop(&mut self) -> Result<(), Error> {
        self.begin()?;
        let mut changed = self
            .batch
            .execute(sqlx::query("DELETE FROM heartbeat"))
            .await;
        if changed.is_ok() {
            changed = save_what_waits(self.connections.clone(), &mut self.batch).await;
        }
        self.end(changed).await
    }
}
