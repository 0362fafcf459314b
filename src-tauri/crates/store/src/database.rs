//! The SQLite file: its settings, its connections, its copies and its errors.

use std::fs::OpenOptions;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::sqlite::{
    SqliteArguments, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous,
};
use sqlx::{ConnectOptions, Connection, Sqlite, SqliteConnection, SqlitePool};
use tollbar_ledger::Error;

const READERS: u32 = 3;
/// A read waits its turn, however long the reads before it take.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
/// How many of SQLite's steps a read takes between looks at whether the store is closing.
const STEPS_BETWEEN_CHECKS: i32 = 10_000;
/// How far SQLite's thread may read ahead. With fewer rows, the threads would mostly wait for each
/// other.
const ROWS_AHEAD: usize = 1024;

const SQLITE_INTERRUPT: i32 = 9;
const SQLITE_CORRUPT: i32 = 11;

pub type Query = sqlx::query::Query<'static, Sqlite, SqliteArguments>;

/// What SQLite is to open. sqlx takes only UTF-8, so any other path goes as a URI.
fn file_name(path: &Path) -> String {
    match path.to_str() {
        Some(text) => text.to_owned(),
        None => {
            let bytes = path.as_os_str().as_encoded_bytes();
            format!("file:{}", percent_encode(bytes, NON_ALPHANUMERIC))
        }
    }
}

fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(file_name(path))
        .row_buffer_size(ROWS_AHEAD)
        .disable_statement_logging()
}

/// For a file that exists. `secure_delete` wipes stored results when they are deleted.
pub fn writable(path: &Path) -> SqliteConnectOptions {
    options(path).pragma("secure_delete", "ON")
}

/// Creates the file if it is missing.
pub async fn open_writer(path: &Path) -> Result<SqliteConnection, Error> {
    // SQLite gives its other files the mode of this one.
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    if let Err(error) = file.create(true).append(true).open(path) {
        return Err(Error::Open {
            path: path.into(),
            cause: error.to_string(),
        });
    }

    let options = writable(path)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .pragma("fullfsync", "ON")
        .pragma("journal_size_limit", "33554432")
        // A statement of many rows keeps a journal of its own, which would otherwise spill into a
        // file.
        .pragma("temp_store", "MEMORY");
    options
        .connect()
        .await
        .map_err(|error| cannot_open(path, error))
}

/// Connections that stay open, so that a read never needs a new file descriptor.
pub async fn open_readers(path: &Path, is_closing: &Arc<AtomicBool>) -> sqlx::Result<SqlitePool> {
    let is_closing = is_closing.clone();
    SqlitePoolOptions::new()
        .min_connections(READERS)
        .max_connections(READERS)
        .idle_timeout(None)
        .max_lifetime(None)
        .acquire_timeout(LONGEST_WAIT)
        .acquire_slow_threshold(LONGEST_WAIT)
        .test_before_acquire(false)
        .after_connect(move |connection, _| {
            let is_closing = is_closing.clone();
            Box::pin(async move {
                let goes_on = move || !is_closing.load(Ordering::Relaxed);
                connection
                    .lock_handle()
                    .await?
                    .set_progress_handler(STEPS_BETWEEN_CHECKS, goes_on);
                Ok(())
            })
        })
        .connect_with(options(path).read_only(true))
        .await
}

/// The copy is whole as of one instant, however much is sold meanwhile. `to` must be missing or
/// empty. The statements in `cleanup` are then run on it.
pub async fn copy(
    from: &mut SqliteConnection,
    to: &Path,
    cleanup: &[&'static str],
) -> sqlx::Result<()> {
    sqlx::query("VACUUM INTO ?")
        .bind(file_name(to))
        .execute(from)
        .await?;
    let mut copy = writable(to).connect().await?;
    let mut outcome = Ok(());
    for sql in cleanup {
        outcome = outcome.and(sqlx::query(*sql).execute(&mut copy).await.map(drop));
    }
    outcome.and(copy.close().await)
}

/// Runs work that goes through many rows on a thread of its own, so that no call waits for it.
pub async fn off_thread<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T, Error> {
    let runtime = tokio::runtime::Handle::current();
    tokio::task::spawn_blocking(move || runtime.block_on(work))
        .await
        .map_err(|_| Error::Closed)
}

/// SQLite's own words, where it has any.
pub fn describe(error: &sqlx::Error) -> String {
    match error.as_database_error() {
        Some(error) => error.message().to_owned(),
        None => error.to_string(),
    }
}

pub fn cannot_open(path: &Path, error: sqlx::Error) -> Error {
    Error::Open {
        path: path.into(),
        cause: describe(&error),
    }
}

pub fn ledger_error(error: sqlx::Error) -> Error {
    let extended_code = error
        .as_database_error()
        .and_then(|error| error.code()?.parse::<i32>().ok());
    match extended_code.map(|code| code & 0xff) {
        Some(SQLITE_CORRUPT) => Error::Damaged(describe(&error)),
        Some(SQLITE_INTERRUPT) => Error::Closed,
        _ if matches!(error, sqlx::Error::PoolClosed) => Error::Closed,
        _ => Error::Storage(describe(&error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn commits_are_synced_by_an_sqlite_without_the_wal_race() {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = open_writer(&folder.path().join("ledger.db")).await.unwrap();
        let sql = "SELECT journal_mode, synchronous, fullfsync, sqlite_version()
                   FROM pragma_journal_mode, pragma_synchronous, pragma_fullfsync";
        let (journal, synchronous, fullfsync, version): (String, i64, bool, String) =
            sqlx::query_as(sql).fetch_one(&mut writer).await.unwrap();
        assert_eq!((journal.as_str(), synchronous, fullfsync), ("wal", 2, true));
        let version: Vec<u32> = version
            .split('.')
            .map(|part| part.parse().unwrap())
            .collect();
        assert!(version >= vec![3, 51, 3]);
    }
}
