//! Copies of a ledger, for backups, and telling whether one ledger goes on from another.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::store::{self, Sql, columns, off_thread};
use crate::{Error, Ledger};

pub const WITHOUT_RESULTS: &str = "DELETE FROM heartbeat; DELETE FROM retries; DELETE FROM settlement_results WHERE expires_at_ms IS NOT NULL";

pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    let connection = store::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection
        .pragma_update(None, "secure_delete", true)
        .map(|()| connection)
}

/// The copy is whole as of one instant, however much is sold meanwhile. `to` must be missing or empty.
pub fn copy(from: &Connection, to: &Path, chores: &str) -> rusqlite::Result<()> {
    from.run("VACUUM INTO ?", [to.to_string_lossy()])?;
    open(to)?.execute_batch(chores)
}

/// Copies a ledger that nobody has open, which also rebuilds its indexes.
pub async fn copy_closed(from: &Path, to: &Path) -> Result<(), Error> {
    let (from, to) = (from.to_owned(), to.to_owned());
    Ok(off_thread(move || copy(&open(&from)?, &to, "")).await??)
}

/// Entries, keys and revocations are only ever added, so they say how far a ledger has come.
#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    entry: Option<(i64, i64, i64, i64)>,
    keys: usize,
    revoked_keys: usize,
    pub last_entry_ms: Option<i64>,
}

impl Mark {
    pub(crate) fn last_entry_id(&self) -> i64 {
        self.entry.map_or(0, |(id, ..)| id)
    }

    /// Whether the marked ledger has come further than books with these keys.
    pub(crate) fn has_more_keys(&self, keys: usize, revoked_keys: usize) -> bool {
        self.keys > keys || self.revoked_keys > revoked_keys
    }

    /// Whether these books have the marked ledger's last entry.
    pub(crate) fn is_in(&self, books: &Connection) -> rusqlite::Result<bool> {
        let sql = "SELECT id, at_ms, buyer, amount FROM entries WHERE id = ?";
        Ok(books.maybe(sql, [self.last_entry_id()], columns)? == self.entry)
    }
}

impl Ledger {
    /// Results are kept for a day only, so they go along only if the copy is to take this ledger's place.
    pub async fn copy_to(&self, path: &Path, with_results: bool) -> Result<(), Error> {
        self.flush_counts().await;
        let (path, chores) = (
            path.to_owned(),
            if with_results {
                "DELETE FROM heartbeat"
            } else {
                WITHOUT_RESULTS
            },
        );
        // A restore must not bring back a sign-in that has ended since.
        let chores = format!("{chores}; DELETE FROM sign_ins");
        self.scanners
            .lend(move |connection| copy(connection, &path, &chores))
            .await
    }

    pub async fn mark(&self) -> Result<Mark, Error> {
        let sql = "SELECT id, at_ms, buyer, amount FROM entries ORDER BY id DESC LIMIT 1";
        let entry: Option<(i64, i64, i64, i64)> = self
            .readers
            .read(|books| books.maybe(sql, [], columns))
            .await?;
        let keys = self.memory.keys.read();
        let revoked_keys = keys.values().filter(|key| key.revoked).count();
        Ok(Mark {
            entry,
            keys: keys.len(),
            revoked_keys,
            last_entry_ms: entry.map(|entry| entry.1),
        })
    }

    /// Whether this ledger is the marked one, or a later state of it.
    pub async fn continues(&self, mark: &Mark) -> Result<bool, Error> {
        let mark = *mark;
        let has_last_entry = self.readers.read(move |books| mark.is_in(books)).await?;
        let own = self.mark().await?;
        Ok(has_last_entry && !mark.has_more_keys(own.keys, own.revoked_keys))
    }
}
