//! Brings a ledger up to date. Each migration is one transaction, and a copy of the ledger is made first.

use std::path::Path;

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{SqlSafeStr, SqliteConnection};

use crate::Error;

/// A released migration never changes: its checksum is in users' files.
pub const ALL: &[(&str, &str)] = &[("ledger", include_str!("../migrations/1_ledger.sql"))];

pub async fn run(
    writer: &mut SqliteConnection,
    path: &Path,
    all: &[(&'static str, &'static str)],
) -> Result<(), Error> {
    let failed = |cause: &dyn std::fmt::Display| Error::Open { path: path.into(), cause: cause.to_string() };
    let format = format_of(writer).await.map_err(|error| failed(&error))?;
    if (1..all.len() as i64).contains(&format) {
        let kept = keep_copy(writer, &path.with_extension(format!("format-{format}.db"))).await;
        kept.map_err(|error| failed(&format!("it needs updating, and no copy of it could be made first: {error}")))?;
    }
    let migrations = all.iter().zip(1..).map(|((name, sql), version)| {
        Migration::new(version, (*name).into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    match Migrator::with_migrations(migrations.collect()).run_direct(None, writer, false).await {
        Err(MigrateError::VersionMissing(_)) => Err(Error::Newer(path.into())),
        outcome => outcome.map_err(|error| failed(&error)),
    }
}

/// Zero for a new file.
async fn format_of(writer: &mut SqliteConnection) -> sqlx::Result<i64> {
    let table = sqlx::query("SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations'");
    match table.fetch_optional(&mut *writer).await? {
        Some(_) => sqlx::query_scalar("SELECT count(*) FROM _sqlx_migrations").fetch_one(writer).await,
        None => Ok(0),
    }
}

/// The copy gets its name only once it is whole and on disk.
async fn keep_copy(writer: &mut SqliteConnection, path: &Path) -> Result<(), Error> {
    let copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(sqlx::Error::from)?;
    crate::copies::copy(writer, copy.path(), crate::copies::WITHOUT_RESULTS).await?;
    let named = copy.as_file().sync_all().and_then(|()| Ok(copy.persist(path)?));
    Ok(named.map(drop).map_err(sqlx::Error::from)?)
}

#[cfg(test)]
mod tests {
    use sqlx::{Connection, Executor};

    use super::*;

    #[tokio::test]
    async fn a_migration_keeps_a_copy_and_changes_nothing_unless_it_ends() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let (mut writer, _) = crate::store::open(&path).await.unwrap();
        writer.execute("INSERT INTO reasons (text) VALUES ('old')").await.unwrap();
        let text = async |connection: &mut SqliteConnection| -> String {
            sqlx::query_scalar("SELECT text FROM reasons").fetch_one(connection).await.unwrap()
        };

        let cut_short = [ALL, &[("next", "UPDATE reasons SET text = 'new'; SELECT * FROM nowhere")]].concat();
        assert!(run(&mut writer, &path, &cut_short).await.is_err());
        writer.close().await.unwrap();
        let (mut writer, _) = crate::store::open(&path).await.unwrap();
        assert_eq!(text(&mut writer).await, "old");

        run(&mut writer, &path, &[ALL, &[("next", "UPDATE reasons SET text = 'new'")]].concat()).await.unwrap();
        assert_eq!(text(&mut writer).await, "new");
        let (mut copy, _) = crate::store::open(&path.with_extension(format!("format-{}.db", ALL.len()))).await.unwrap();
        assert_eq!(text(&mut copy).await, "old");
    }
}
