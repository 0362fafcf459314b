//! Copies of a ledger, and what a restore needs to know of one.

use std::path::Path;

use async_trait::async_trait;
use sqlx::{ConnectOptions, Connection};
use tollbar_ledger::{BackupStore, Error, Mark, Salvaged};

use crate::database::{self, ledger_error};
use crate::remains::{has_last_entry, marked_entry};
use crate::retries::WITHOUT_RESULTS;
use crate::salvage;
use crate::store::SqliteStore;

/// Copies a ledger that nobody has open, which also rebuilds its indexes.
pub async fn copy_closed(from: &Path, to: &Path) -> Result<(), Error> {
    let mut original = database::writable(from)
        .connect()
        .await
        .map_err(ledger_error)?;
    let copied = database::copy(&mut original, to, &[]).await;
    copied.and(original.close().await).map_err(ledger_error)
}

#[async_trait]
impl BackupStore for SqliteStore {
    async fn copy_to(&self, path: &Path, with_results: bool) -> Result<(), Error> {
        self.writer.flush_counts().await;
        let results = if with_results {
            "DELETE FROM heartbeat"
        } else {
            WITHOUT_RESULTS
        };
        // A restore must not bring back a sign-in that has ended since.
        let cleanup = [results, "DELETE FROM sign_ins"];
        let mut books = self.scanners.acquire().await.map_err(ledger_error)?;
        database::copy(&mut books, path, &cleanup)
            .await
            .map_err(ledger_error)
    }

    async fn mark(&self) -> Result<Mark, Error> {
        let query =
            sqlx::query("SELECT * FROM entries ORDER BY id DESC LIMIT 1").try_map(marked_entry);
        let last_entry = query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)?;
        let keys = self.cache.keys.read();
        Ok(Mark {
            last_entry,
            last_entry_ms: last_entry.map(|entry| entry.at_ms),
            keys: keys.len(),
            revoked_keys: keys.values().filter(|key| key.revoked).count(),
        })
    }

    async fn continues(&self, mark: &Mark) -> Result<bool, Error> {
        let own = self.mark().await?;
        let mut books = self.readers.acquire().await.map_err(ledger_error)?;
        let has_last_entry = has_last_entry(&mut books, mark)
            .await
            .map_err(ledger_error)?;
        Ok(has_last_entry && !mark.has_more_keys(own.keys, own.revoked_keys))
    }

    async fn note_restore(&self) -> Result<(), Error> {
        self.writer
            .execute(salvage::insert_restore(self.cache.now_ms()))
            .await
    }

    fn was_restored(&self) -> bool {
        self.cache.was_restored
    }

    async fn salvage(&self, path: &Path) -> Result<Salvaged, Error> {
        let mark = self.mark().await?;
        salvage::salvage(self, path, mark).await
    }
}
