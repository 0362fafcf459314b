//! The SQLite file: its settings, the connections that read it, and running statements.

use std::fs::OpenOptions;
use std::path::Path;

use deadpool::unmanaged::Pool;
use rusqlite::types::FromSql;
use rusqlite::{Connection, InterruptHandle, OpenFlags, OptionalExtension, Params, Row};

use crate::Error;

const READERS: usize = 3;
const STATEMENTS_KEPT: usize = 64;
/// `secure_delete` wipes stored results when they expire.
const SETTINGS: &str =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                        PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 33554432";

/// The file must exist.
pub fn connect(path: &Path, access: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.set_prepared_statement_cache_capacity(STATEMENTS_KEPT);
    Ok(connection)
}

pub fn open(path: &Path) -> Result<(Connection, [Readers; 2]), Error> {
    let failed = |cause: &dyn std::fmt::Display| Error::Open {
        path: path.into(),
        cause: cause.to_string(),
    };
    // SQLite gives its other files the mode of this one.
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    file.create(true)
        .append(true)
        .open(path)
        .map_err(|error| failed(&error))?;

    let mut writer =
        connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE).map_err(|error| failed(&error))?;
    writer
        .execute_batch(SETTINGS)
        .map_err(|error| failed(&error))?;
    crate::migrations::run(&mut writer, path, crate::migrations::ALL)?;

    let readers = || Readers::open(path).map_err(|error| failed(&error));
    Ok((writer, [readers()?, readers()?]))
}

/// SQLite waits for the disk, so it never runs on a thread that serves calls.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Error::Closed)
}

pub struct Readers {
    pool: Pool<Connection>,
    interrupts: Vec<InterruptHandle>,
}

impl Readers {
    fn open(path: &Path) -> rusqlite::Result<Readers> {
        let connections = (0..READERS).map(|_| connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY));
        let connections = connections.collect::<rusqlite::Result<Vec<_>>>()?;
        Ok(Readers {
            interrupts: connections
                .iter()
                .map(Connection::get_interrupt_handle)
                .collect(),
            pool: connections.into(),
        })
    }

    pub async fn lend<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let mut connection = self.pool.get().await.map_err(|_| Error::Closed)?;
        Ok(off_thread(move || work(&mut connection)).await??)
    }

    /// All that `read` sees is of one instant.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.lend(|connection| read(&*connection.transaction()?))
            .await
    }

    /// Cuts long reads short, and returns once no connection is left.
    pub async fn close(&self) {
        self.interrupts.iter().for_each(InterruptHandle::interrupt);
        while self.pool.status().size > 0 && self.pool.remove().await.is_ok() {}
        self.pool.close();
    }
}

/// Each statement is prepared once, and kept.
pub trait Sql {
    fn run(&self, sql: &str, params: impl Params) -> rusqlite::Result<usize>;
    fn one<T>(&self, sql: &str, params: impl Params, read: impl Read<T>) -> rusqlite::Result<T>;
    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Read<T>,
    ) -> rusqlite::Result<Vec<T>>;

    fn maybe<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Read<T>,
    ) -> rusqlite::Result<Option<T>> {
        self.one(sql, params, read).optional()
    }
}

pub trait Read<T>: FnMut(&Row<'_>) -> rusqlite::Result<T> {}

impl<T, F: FnMut(&Row<'_>) -> rusqlite::Result<T>> Read<T> for F {}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> rusqlite::Result<usize> {
        self.prepare_cached(sql)?.execute(params)
    }

    fn one<T>(&self, sql: &str, params: impl Params, read: impl Read<T>) -> rusqlite::Result<T> {
        self.prepare_cached(sql)?.query_row(params, read)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Read<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.prepare_cached(sql)?.query_map(params, read)?.collect()
    }
}

/// Reads a row's only column.
pub fn value<T: FromSql>(row: &Row<'_>) -> rusqlite::Result<T> {
    row.get(0)
}

/// Reads a row as a tuple.
pub fn columns<T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>>(
    row: &Row<'_>,
) -> rusqlite::Result<T> {
    row.try_into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commits_are_synced_by_an_sqlite_without_the_wal_race() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, _) = open(&folder.path().join("ledger.db")).unwrap();
        let sql = "SELECT journal_mode, synchronous FROM pragma_journal_mode, pragma_synchronous";
        assert_eq!(writer.one(sql, [], columns), Ok(("wal".to_owned(), 2)));
        assert!(rusqlite::version_number() >= 3_051_003);
    }
}
