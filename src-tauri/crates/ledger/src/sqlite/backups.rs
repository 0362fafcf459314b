//! Copies of a ledger, and what a restore needs to know of one.

use std::path::Path;

use sqlx::{ConnectOptions, Connection};

use super::database::{self, WITHOUT_RESULTS, ledger_error};
use super::remains::{has_last_entry, marked_entry};
use super::salvage;
use super::store::SqliteStore;
use crate::{Error, Mark, Salvaged};

/// Copies a ledger that nobody has open, which also rebuilds its indexes.
pub async fn copy_closed(from: &Path, to: &Path) -> Result<(), Error> {
    let mut original = database::writable(from)
        .connect()
        .await
        .map_err(ledger_error)?;
    let copied = database::copy(&mut original, to, &[]).await;
    copied.and(original.close().await).map_err(ledger_error)
}

impl SqliteStore {
    /// Writes a copy that is whole as of one instant. Results are kept for a day only, so they go
    /// along only if the copy is to take this ledger's place.
    pub async fn copy_to(&self, path: &Path, with_results: bool) -> Result<(), Error> {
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

    pub async fn mark(&self) -> Result<Mark, Error> {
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

    /// Whether this ledger is the marked one, or a later state of it.
    pub async fn continues(&self, mark: &Mark) -> Result<bool, Error> {
        let own = self.mark().await?;
        let mut books = self.readers.acquire().await.map_err(ledger_error)?;
        let has_last_entry = has_last_entry(&mut books, mark)
            .await
            .map_err(ledger_error)?;
        Ok(has_last_entry && !mark.has_more_keys(own.keys, own.revoked_keys))
    }

    /// Notes that this ledger takes the place of a later one.
    pub async fn note_restore(&self) -> Result<(), Error> {
        self.writer
            .execute(salvage::insert_restore(self.cache.now_ms()))
            .await
    }

    /// Whether it had been restored when it was opened. If not, it lacks no replacement.
    pub fn was_restored(&self) -> bool {
        self.cache.was_restored
    }

    /// Enters what a damaged ledger knew about who has paid, and which keys reach that credit.
    pub async fn salvage(&self, path: &Path) -> Result<Salvaged, Error> {
        let mark = self.mark().await?;
        salvage::salvage(self, path, mark).await
    }
}
