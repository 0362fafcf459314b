//! The SQLite file: its settings, and inserting many rows at once.

use std::fs::OpenOptions;
use std::path::Path;

use sqlx::query::Query;
use sqlx::sqlite::{SqliteArguments, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, Sqlite, SqliteConnection, SqlitePool};

use crate::Error;

/// Each row count is a statement of its own, and all of them must fit the statement cache.
const ROWS_PER_STATEMENT: usize = 64;

pub async fn open(path: &Path) -> Result<(SqliteConnection, SqlitePool), Error> {
    let failed = |cause: &dyn std::fmt::Display| Error::Open { path: path.into(), cause: cause.to_string() };
    // SQLite gives its other files the mode of this one.
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    file.create(true).append(true).open(path).map_err(|error| failed(&error))?;

    let options = SqliteConnectOptions::new().filename(path).disable_statement_logging();
    let mut writer = (options.clone())
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .pragma("fullfsync", "ON")
        // Stored results are wiped when they expire.
        .pragma("secure_delete", "ON")
        .pragma("journal_size_limit", (32 << 20).to_string())
        .statement_cache_capacity(8 * ROWS_PER_STATEMENT)
        .connect()
        .await
        .map_err(|error| failed(&error))?;

    crate::migrations::run(&mut writer, path, crate::migrations::ALL).await?;
    let readers = SqlitePoolOptions::new().max_connections(4).test_before_acquire(false);
    Ok((writer, readers.connect_lazy_with(options.read_only(true))))
}

pub type Statement = Query<'static, Sqlite, SqliteArguments>;

/// Runs `INSERT … VALUES (?, …), (?, …) TAIL` over all rows.
pub async fn insert<T>(
    connection: &mut SqliteConnection,
    [head, row, tail]: [&str; 3],
    rows: &[T],
    bind: impl Fn(Statement, &T) -> Statement,
) -> sqlx::Result<()> {
    for chunk in rows.chunks(ROWS_PER_STATEMENT) {
        let sql = [head, " VALUES ", &vec![row; chunk.len()].join(","), tail].concat();
        chunk.iter().fold(sqlx::query(AssertSqlSafe(sql)), &bind).execute(&mut *connection).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn commits_are_synced_by_an_sqlite_without_the_wal_race() {
        let folder = tempfile::tempdir().unwrap();
        let (mut writer, _) = super::open(&folder.path().join("ledger.db")).await.unwrap();
        let sql = "SELECT sqlite_version(), journal_mode, synchronous FROM pragma_journal_mode, pragma_synchronous";
        let (version, journal, synchronous): (String, String, i64) =
            sqlx::query_as(sql).fetch_one(&mut writer).await.unwrap();
        let version: Vec<u32> = version.split('.').map(|part| part.parse().unwrap()).collect();
        assert!(version >= vec![3, 51, 3]);
        assert_eq!((journal.as_str(), synchronous), ("wal", 2));
    }
}
