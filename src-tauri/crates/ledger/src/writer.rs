//! The one writer. It commits whatever is waiting as one transaction, so callers share a disk sync.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::Params;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::MissedTickBehavior;

use crate::batch::Batch;
use crate::retries::CRASH_WINDOW_MS;
use crate::store::{Sql, off_thread};
use crate::{DAY_MS, Error, Ledger};

const MAX_BATCH: usize = 4096;
const LONGEST_GATHERING: Duration = Duration::from_millis(1);
const HEARTBEAT: Duration = Duration::from_millis(500);
const COUNTS_EVERY_MS: i64 = 5000;

pub enum Job {
    Write(Box<dyn Write>),
    Close,
}

/// One change, and the caller who waits for it.
pub trait Write: Send {
    fn apply(&mut self, batch: &mut Batch) -> rusqlite::Result<()>;
    fn finish(self: Box<Self>, committed: Result<(), Error>);
}

struct Pending<F, T> {
    change: Option<F>,
    output: Option<T>,
    reply: oneshot::Sender<Result<T, Error>>,
}

impl<F: FnOnce(&mut Batch) -> rusqlite::Result<T> + Send, T: Send> Write for Pending<F, T> {
    fn apply(&mut self, batch: &mut Batch) -> rusqlite::Result<()> {
        self.output = self.change.take().map(|change| change(batch)).transpose()?;
        Ok(())
    }

    fn finish(self: Box<Self>, committed: Result<(), Error>) {
        let Pending { output, reply, .. } = *self;
        let _ = reply.send(committed.and(output.ok_or(Error::Closed)));
    }
}

impl Ledger {
    /// For a change that is one statement and moves no money.
    pub(crate) async fn execute(
        &self,
        sql: &'static str,
        params: impl Params + Send + 'static,
    ) -> Result<(), Error> {
        self.write(move |batch| batch.connection.run(sql, params).map(drop))
            .await
    }

    /// Returns once the change is on disk. An `Err` from it fails its whole batch, so a change that
    /// turns a request down must say so in its output.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Batch) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        match self
            .memory
            .is_frozen
            .load(std::sync::atomic::Ordering::SeqCst)
        {
            true => Err(Error::Frozen),
            false => self.write_even_if_frozen(change).await,
        }
    }

    pub(crate) async fn write_even_if_frozen<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Batch) -> rusqlite::Result<T> + Send + 'static,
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

pub fn spawn(batch: Batch) -> (mpsc::Sender<Job>, JoinHandle<Result<(), Error>>) {
    let (jobs, waiting) = mpsc::channel(MAX_BATCH);
    let writer = Writer {
        heartbeat_ms: (batch.memory.clock)(),
        counted_ms: 0,
        batch,
    };
    (jobs, tokio::spawn(Box::new(writer).run(waiting)))
}

struct Writer {
    batch: Batch,
    heartbeat_ms: i64,
    counted_ms: i64,
}

fn beat(batch: &Batch) -> rusqlite::Result<i64> {
    batch
        .connection
        .run("UPDATE heartbeat SET at_ms = ?", [batch.now_ms])
        .map(|_| batch.now_ms)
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

impl Writer {
    /// A batch goes to SQLite's thread and comes back as one, as waking a thread costs more than a sale does.
    async fn run(mut self: Box<Self>, mut waiting: mpsc::Receiver<Job>) -> Result<(), Error> {
        let mut ticks = tokio::time::interval(HEARTBEAT);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut jobs, mut most, mut closing) = (Vec::new(), batch_size(Duration::ZERO), false);
        while !closing {
            tokio::select! {
                received = waiting.recv_many(&mut jobs, most) => if received == 0 { return Ok(()) },
                _ = ticks.tick() => {
                    if self.has_chores() {
                        (_, self) = off_thread(move || (self.keep_house(), self)).await?;
                    }
                    continue;
                }
            }
            gather(&mut waiting, &mut jobs, most).await;
            let mut writes = Vec::with_capacity(jobs.len());
            for job in jobs.drain(..) {
                match job {
                    Job::Write(write) => writes.push(write),
                    Job::Close => closing = true,
                }
            }
            let (committed, took);
            (committed, took, writes, self) = off_thread(move || {
                let started = Instant::now();
                (self.commit(&mut writes), started.elapsed(), writes, self)
            })
            .await?;
            most = batch_size(took);
            writes
                .into_iter()
                .for_each(|write| write.finish(committed.clone()));
        }
        off_thread(move || self.close()).await?
    }

    fn commit(&mut self, writes: &mut [Box<dyn Write>]) -> Result<(), Error> {
        let mut heartbeat_ms = self.heartbeat_ms;
        let committed = self.batch.transact(|batch| {
            // If the clock was set back, a crash would seem to have come long after these calls.
            if batch.now_ms < heartbeat_ms {
                heartbeat_ms = beat(batch)?;
            }
            writes.iter_mut().try_for_each(|write| write.apply(batch))
        });
        match &committed {
            Ok(()) => self.heartbeat_ms = heartbeat_ms,
            Err(error) => self.note(Err(error.clone())),
        }
        committed
    }

    /// An idle ledger writes nothing. The heartbeat runs only until the last call is too old for a
    /// crash to have cost its reply.
    fn has_chores(&self) -> bool {
        let (memory, now_ms) = (&self.batch.memory, (self.batch.memory.clock)());
        self.batch
            .last_call_ms
            .is_some_and(|at_ms| self.heartbeat_ms < at_ms + CRASH_WINDOW_MS)
            || now_ms.abs_diff(self.counted_ms) >= COUNTS_EVERY_MS as u64 && memory.has_counts()
            || memory.has_expired_retries(now_ms)
            || memory.fault.borrow().is_some()
    }

    fn keep_house(&mut self) {
        let memory = Arc::clone(&self.batch.memory);
        let (now_ms, is_failing) = ((memory.clock)(), memory.fault.borrow().is_some());
        let is_new_day = self.counted_ms / DAY_MS != now_ms / DAY_MS;
        self.counted_ms = now_ms;
        let chores = self.batch.transact(|batch| {
            beat(batch)?;
            if is_failing {
                // A small write can fit where a sale does not, so this one needs some room.
                batch.connection.execute_batch(
                    "CREATE TABLE room AS SELECT zeroblob(262144) AS bytes; DROP TABLE room",
                )?;
            }
            if is_new_day {
                batch.forget_past_days()?;
            }
            if memory.has_expired_retries(now_ms) {
                batch.expire_retries()?;
            }
            batch.take_counts()
        });
        let outcome = chores.inspect(|()| self.heartbeat_ms = self.batch.now_ms);
        self.note(outcome);
    }

    /// Says only what is news, so that a full disk fills no log.
    fn note(&self, outcome: Result<(), Error>) {
        self.batch.memory.fault.send_if_modified(|fault| {
            let is_news = fault.is_some() != outcome.is_err();
            match &outcome {
                Err(error) if is_news => {
                    tracing::error!("{error} No paid call runs until it works again.")
                }
                Ok(()) if is_news => tracing::info!("The ledger works again."),
                _ => {}
            }
            *fault = outcome.err();
            is_news
        });
    }

    fn close(mut self) -> Result<(), Error> {
        self.batch.transact(|batch| {
            batch.connection.run("DELETE FROM heartbeat", [])?;
            batch.take_counts()
        })
    }
}
