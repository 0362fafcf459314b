//! Brings a ledger up to date, in one transaction and after making a copy.
//!
//! A ledger's format is its `user_version`, which is the number of its last migration. Every Tollbar reads that,
//! and refuses a ledger that is newer than itself.

use std::path::Path;

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, Connection, SqlSafeStr, SqliteConnection};
use tollbar_ledger::Error;

use crate::database::{self, cannot_open, describe};
use crate::retries::WITHOUT_RESULTS;

/// A released migration never changes.
pub const ALL: &[&str] = &[
    include_str!("../migrations/1_ledger.sql"),
    include_str!("../migrations/2_sign_ins.sql"),
    include_str!("../migrations/3_refund_attempts.sql"),
    include_str!("../migrations/4_adjustments.sql"),
    include_str!("../migrations/5_replacements.sql"),
    include_str!("../migrations/6_constraints.sql"),
    include_str!("../migrations/7_checkout_rails.sql"),
    include_str!("../migrations/8_retries.sql"),
    include_str!("../migrations/9_connections.sql"),
    include_str!("../migrations/10_moves.sql"),
    include_str!("../migrations/11_connections_browsers.sql"),
    include_str!("../migrations/12_returns.sql"),
];

/// Earlier formats kept results in two tables.
const ONE_TABLE_OF_RESULTS: u32 = 8;
const WITHOUT_OLD_RESULTS: &str = "DELETE FROM heartbeat; DELETE FROM retries;
    DELETE FROM settlement_results WHERE expires_at_ms IS NOT NULL";

pub async fn run(writer: &mut SqliteConnection, path: &Path, all: &[&str]) -> Result<(), Error> {
    let failed = |cause: String| Error::Open {
        path: path.into(),
        cause,
    };
    let format: u32 = sqlx::query_scalar("PRAGMA user_version")
        .fetch_one(&mut *writer)
        .await
        .map_err(|error| cannot_open(path, error))?;
    let newest = all.len() as u32;
    if format > newest {
        return Err(Error::Newer(path.into()));
    }
    if format == newest {
        return Ok(());
    }
    if format > 0 {
        let kept = keep_copy(
            writer,
            &path.with_extension(format!("format-{format}.db")),
            format,
        )
        .await;
        kept.map_err(|error| {
            failed(format!(
                "it needs updating, and no copy of it could be made first: {}",
                describe(&error)
            ))
        })?;
    }
    tracing::debug!(from = format, to = newest, "migrating a ledger");
    migrate(writer, format, all)
        .await
        .map_err(|error| match error {
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => {
                cannot_open(path, error)
            }
            other => failed(other.to_string()),
        })
}

async fn migrate(
    writer: &mut SqliteConnection,
    format: u32,
    all: &[&str],
) -> Result<(), MigrateError> {
    let migrator = Migrator::with_migrations(
        (1..)
            .zip(all)
            .map(|(number, sql)| migration(number, sql))
            .collect(),
    );
    let mut transaction = writer.begin().await?;
    // A ledger from before sqlx has no list of its migrations, so those up to its format are entered as done.
    // `run_direct` stands for `skip` and `run`, whose futures cannot be sent between threads.
    migrator
        .run_direct(Some(format.into()), &mut *transaction, true)
        .await?;
    migrator.run_direct(None, &mut *transaction, false).await?;
    let set_format = format!("PRAGMA user_version = {}", all.len());
    sqlx::query(AssertSqlSafe(set_format))
        .execute(&mut *transaction)
        .await?;
    Ok(transaction.commit().await?)
}

fn migration(number: i64, sql: &str) -> Migration {
    // sqlx keeps a checksum, which must not depend on the line endings of the system that built Tollbar.
    let sql = AssertSqlSafe(sql.replace('\r', "")).into_sql_str();
    Migration::new(
        number,
        format!("format {number}").into(),
        MigrationType::Simple,
        sql,
        false,
    )
}

/// The copy gets its name only once it is whole and on disk.
async fn keep_copy(writer: &mut SqliteConnection, path: &Path, format: u32) -> sqlx::Result<()> {
    let without_results = if format < ONE_TABLE_OF_RESULTS {
        WITHOUT_OLD_RESULTS
    } else {
        WITHOUT_RESULTS
    };
    let copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    database::copy(writer, copy.path(), &[without_results]).await?;
    copy.as_file().sync_all()?;
    copy.persist(path).map_err(|failed| failed.error)?;
    Ok(())
}

/// Writes a ledger of the first format, with the rows that `sql` adds.
#[cfg(test)]
pub async fn write_format_1(path: &Path, sql: &str) {
    let mut connection = database::open_writer(path).await.unwrap();
    let old = AssertSqlSafe([ALL[0], sql].concat());
    sqlx::query(old).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::open_writer;

    async fn reason_in(path: &Path) -> String {
        let mut connection = open_writer(path).await.unwrap();
        sqlx::query_scalar("SELECT text FROM reasons")
            .fetch_one(&mut connection)
            .await
            .unwrap()
    }

    #[tokio::test]
    async fn a_migration_keeps_a_copy_and_changes_nothing_unless_it_ends() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let mut writer = open_writer(&path).await.unwrap();
        run(&mut writer, &path, ALL).await.unwrap();
        sqlx::query("INSERT INTO reasons (text) VALUES ('old')")
            .execute(&mut writer)
            .await
            .unwrap();
        let update = "UPDATE reasons SET text = 'new'";

        let cut_short = [ALL, &[update, "SELECT * FROM nowhere"]].concat();
        assert!(run(&mut writer, &path, &cut_short).await.is_err());
        assert_eq!(reason_in(&path).await, "old");

        run(&mut writer, &path, &[ALL, &[update]].concat())
            .await
            .unwrap();
        assert_eq!(reason_in(&path).await, "new");
        assert_eq!(
            reason_in(&path.with_extension(format!("format-{}.db", ALL.len()))).await,
            "old"
        );
        assert!(matches!(
            run(&mut writer, &path, ALL).await,
            Err(Error::Newer(_))
        ));
    }
}
