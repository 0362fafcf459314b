//! Opening and closing the store. The operations are in a file for each topic.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use sqlx::{Connection, SqliteConnection, SqlitePool};
use tokio::sync::watch;
use tollbar_ledger::{CRASH_WINDOW_MS, Clock, DAY_MS, Error, Store};
use tollbar_limits::KeyedLock;

use crate::batch::Batch;
use crate::cache::Cache;
use crate::connection_cache::{self, Connections};
use crate::database::{self, cannot_open, ledger_error, off_thread};
use crate::free_results::FreeResults;
use crate::holds::Holds;
use crate::migrations;
use crate::retries::Claim;
use crate::writer::Writer;

/// Dropping it without closing it counts as a crash.
pub struct SqliteStore {
    pub(crate) cache: Arc<Cache>,
    pub(crate) connections: Connections,
    pub(crate) holds: Holds,
    pub(crate) claims: KeyedLock<Claim>,
    pub(crate) free_results: FreeResults,
    pub(crate) writer: Writer,
    pub(crate) readers: SqlitePool,
    /// For what reads whole tables, so that nothing which a sale looks up waits behind it.
    pub(crate) scanners: SqlitePool,
    /// Cuts long reads short.
    is_closing: Arc<AtomicBool>,
}

impl SqliteStore {
    /// Opens or creates the file and brings it up to date. The caller must be its only user.
    pub async fn open(path: &Path, clock: Clock) -> Result<SqliteStore, Error> {
        let path = path.to_owned();
        off_thread(async move {
            let mut connection = database::open_writer(&path).await?;
            let (cache, connections) = match prepare(&mut connection, &path, clock).await {
                Ok((cache, connections)) => (Arc::new(cache), connections),
                Err(error) => {
                    // The caller may move the file as soon as this returns.
                    let _ = connection.close().await;
                    return Err(error);
                }
            };
            let batch = Batch::new(connection, cache.clone())
                .await
                .map_err(ledger_error)?;
            let is_closing = Arc::new(AtomicBool::new(false));
            let unopened = |error| cannot_open(&path, error);
            let readers = database::open_readers(&path, &is_closing)
                .await
                .map_err(unopened)?;
            let scanners = database::open_readers(&path, &is_closing)
                .await
                .map_err(unopened)?;
            Ok(SqliteStore {
                cache,
                holds: Holds::default(),
                claims: KeyedLock::default(),
                free_results: FreeResults::default(),
                writer: Writer::spawn(batch, connections.clone()),
                connections,
                readers,
                scanners,
                is_closing,
            })
        })
        .await?
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn freeze(&self, is_frozen: bool) {
        self.writer.freeze(is_frozen).await;
    }

    fn fault(&self) -> Option<Error> {
        self.cache.fault.borrow().clone()
    }

    fn faults(&self) -> watch::Receiver<Option<Error>> {
        self.cache.fault.subscribe()
    }

    async fn close(&self) {
        self.is_closing.store(true, Ordering::Relaxed);
        // The writer goes last, since only it can move the log into the file.
        tokio::join!(self.readers.close(), self.scanners.close());
        self.writer.close().await;
    }
}

async fn prepare(
    connection: &mut SqliteConnection,
    path: &Path,
    clock: Clock,
) -> Result<(Cache, Connections), Error> {
    migrations::run(connection, path, migrations::ALL).await?;
    recover(connection, clock()).await.map_err(ledger_error)?;
    let cache = Cache::load(connection, clock).await.map_err(ledger_error)?;
    let connections = connection_cache::load(connection).await;
    Ok((cache, connections.map_err(ledger_error)?))
}

/// After a crash, makes one identical retry of each of the last calls free. Then marks the ledger
/// open. The right lasts a day, since a laptop may stay off for a while.
async fn recover(connection: &mut SqliteConnection, now_ms: i64) -> sqlx::Result<()> {
    let sql = "WITH crash AS (
                   SELECT max(at_ms, coalesce((SELECT at_ms FROM calls ORDER BY id DESC LIMIT 1), 0)) AS at_ms
                   FROM heartbeat)
               INSERT OR IGNORE INTO retries (id, buyer, digest, expires_at_ms)
               SELECT coalesce(retry_of, id), buyer, digest, ? FROM crash CROSS JOIN calls
               WHERE settlement IS NULL
               AND id > coalesce((SELECT id FROM calls WHERE at_ms <= crash.at_ms - ? ORDER BY id DESC LIMIT 1), 0);
               REPLACE INTO heartbeat VALUES (1, ?)";
    let mut transaction = connection.begin().await?;
    sqlx::query(sql)
        .bind(now_ms + DAY_MS)
        .bind(CRASH_WINDOW_MS)
        .bind(now_ms)
        .execute(&mut *transaction)
        .await?;
    transaction.commit().await
}
