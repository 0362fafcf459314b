//! The one writer. It commits whatever is waiting as one transaction, so callers share a disk sync.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::{Connection, SqliteConnection};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::MissedTickBehavior;

use crate::batch::Batch;
use crate::retries::CRASH_WINDOW_MS;
use crate::store::Statement;
use crate::{DAY_MS, Error, Ledger, Memory};

const MAX_BATCH: usize = 4096;
const HEARTBEAT: Duration = Duration::from_millis(500);
const COUNTS_EVERY_MS: i64 = 5000;

pub enum Job {
    Write(Box<dyn Write>),
    Close,
}

/// One change, and the caller who waits for it.
pub trait Write: Send {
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
        let Pending { output, reply, .. } = *self;
        let _ = reply.send(committed.and(output.ok_or(Error::Closed)));
    }
}

impl Ledger {
    /// For a change that is one statement and moves no money.
    pub(crate) async fn execute(&self, statement: Statement) -> Result<(), Error> {
        self.write(move |batch| Box::pin(async move { statement.execute(&mut batch.connection).await.map(drop) })).await
    }

    /// Returns once the change is on disk. An `Err` from it fails its whole batch, so a change that
    /// turns a request down must say so in its output.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Batch) -> BoxFuture<'_, sqlx::Result<T>> + Send + 'static,
    ) -> Result<T, Error> {
        match self.memory.is_frozen.load(std::sync::atomic::Ordering::SeqCst) {
            true => Err(Error::Frozen),
            false => self.write_even_if_frozen(change).await,
        }
    }

    pub(crate) async fn write_even_if_frozen<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Batch) -> BoxFuture<'_, sqlx::Result<T>> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, replied) = oneshot::channel();
        let job = Job::Write(Box::new(Pending { change: Some(change), output: None, reply }));
        self.jobs.send(job).await.map_err(|_| Error::Closed)?;
        replied.await.unwrap_or(Err(Error::Closed))
    }
}

pub async fn spawn(
    connection: SqliteConnection,
    memory: Arc<Memory>,
) -> sqlx::Result<(mpsc::Sender<Job>, JoinHandle<()>)> {
    let (jobs, waiting) = mpsc::channel(MAX_BATCH);
    let heartbeat_ms = (memory.clock)();
    let writer = Writer { batch: Batch::new(connection, memory).await?, heartbeat_ms, counted_ms: 0 };
    Ok((jobs, tokio::spawn(writer.run(waiting))))
}

struct Writer {
    batch: Batch,
    heartbeat_ms: i64,
    counted_ms: i64,
}

async fn beat(batch: &mut Batch) -> sqlx::Result<i64> {
    sqlx::query("UPDATE heartbeat SET at_ms = ?").bind(batch.now_ms).execute(&mut batch.connection).await?;
    Ok(batch.now_ms)
}

impl Writer {
    async fn run(mut self, mut waiting: mpsc::Receiver<Job>) {
        let mut ticks = tokio::time::interval(HEARTBEAT);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut jobs, mut closing) = (Vec::new(), false);
        while !closing {
            tokio::select! {
                received = waiting.recv_many(&mut jobs, MAX_BATCH) => if received == 0 { return },
                _ = ticks.tick() => {
                    self.keep_house().await;
                    continue;
                }
            }
            let mut writes = Vec::with_capacity(jobs.len());
            for job in jobs.drain(..) {
                match job {
                    Job::Write(write) => writes.push(write),
                    Job::Close => closing = true,
                }
            }
            self.commit(writes).await;
        }
        self.close().await;
    }

    async fn commit(&mut self, mut writes: Vec<Box<dyn Write>>) {
        let mut heartbeat_ms = self.heartbeat_ms;
        let committed = self.batch.transact(async |batch| {
            // If the clock was set back, a crash would seem to have come long after these calls.
            if batch.now_ms < heartbeat_ms {
                heartbeat_ms = beat(batch).await?;
            }
            for write in &mut writes {
                write.apply(batch).await?;
            }
            Ok(())
        });
        let committed = committed.await;
        match &committed {
            Ok(()) => self.heartbeat_ms = heartbeat_ms,
            Err(error) => self.note(Err(error.clone())),
        }
        writes.into_iter().for_each(|write| write.finish(committed.clone()));
    }

    /// An idle ledger writes nothing. The heartbeat runs only until the last call is too old for a
    /// crash to have cost its reply.
    async fn keep_house(&mut self) {
        let now_ms = (self.batch.memory.clock)();
        let is_beating = self.batch.last_call_ms.is_some_and(|at_ms| self.heartbeat_ms < at_ms + CRASH_WINDOW_MS);
        let count = now_ms.abs_diff(self.counted_ms) >= COUNTS_EVERY_MS as u64 && self.batch.memory.has_counts();
        let expire = self.batch.memory.has_expired_retries(now_ms);
        let is_failing = self.batch.memory.fault.borrow().is_some();
        if !(is_beating || count || expire || is_failing) {
            return;
        }
        let is_new_day = self.counted_ms / DAY_MS != now_ms / DAY_MS;
        self.counted_ms = now_ms;
        let chores = self.batch.transact(async |batch| {
            beat(batch).await?;
            if is_failing {
                // A small write can fit where a sale does not, so this one needs some room.
                let probe = "CREATE TABLE room AS SELECT zeroblob(262144) AS bytes; DROP TABLE room";
                sqlx::Executor::execute(&mut batch.connection, probe).await?;
            }
            if is_new_day {
                batch.forget_past_days().await?;
            }
            if expire {
                batch.expire_retries().await?;
            }
            batch.take_counts().await
        });
        let outcome = chores.await.inspect(|()| self.heartbeat_ms = self.batch.now_ms);
        self.note(outcome);
    }

    /// Says only what is news, so that a full disk fills no log.
    fn note(&self, outcome: Result<(), Error>) {
        self.batch.memory.fault.send_if_modified(|fault| {
            let is_news = fault.is_some() != outcome.is_err();
            match &outcome {
                Err(error) if is_news => tracing::error!("{error} No paid call runs until it works again."),
                Ok(()) if is_news => tracing::info!("The ledger works again."),
                _ => {}
            }
            *fault = outcome.err();
            is_news
        });
    }

    async fn close(mut self) {
        let closed = self.batch.transact(async |batch| {
            sqlx::query("DELETE FROM heartbeat").execute(&mut batch.connection).await?;
            batch.take_counts().await
        });
        if let Err(error) = closed.await {
            tracing::error!("{error}");
        }
        let _ = self.batch.connection.close().await;
    }
}
