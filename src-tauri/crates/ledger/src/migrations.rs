//! Brings a ledger up to date, in one transaction and after making a copy. Its format is its `user_version`.

use std::path::Path;

use rusqlite::Connection;

use crate::Error;
use crate::store::{Sql, value};

/// A released migration never changes.
pub const ALL: &[&str] = &[
    include_str!("../migrations/1_ledger.sql"),
    include_str!("../migrations/2_sign_ins.sql"),
    include_str!("../migrations/3_refund_attempts.sql"),
    include_str!("../migrations/4_adjustments.sql"),
    include_str!("../migrations/5_replacements.sql"),
];

pub fn run(writer: &mut Connection, path: &Path, all: &[&str]) -> Result<(), Error> {
    let failed = |cause: &dyn std::fmt::Display| Error::Open {
        path: path.into(),
        cause: cause.to_string(),
    };
    let format: u32 = writer
        .one("PRAGMA user_version", [], value)
        .map_err(|error| failed(&error))?;
    let due = all
        .get(format as usize..)
        .ok_or_else(|| Error::Newer(path.into()))?;
    if due.is_empty() {
        return Ok(());
    }
    if format > 0 {
        let kept = keep_copy(writer, &path.with_extension(format!("format-{format}.db")));
        kept.map_err(|error| {
            failed(&format!(
                "it needs updating, and no copy of it could be made first: {error}"
            ))
        })?;
    }
    let migrated = writer.transaction().and_then(|transaction| {
        due.iter()
            .try_for_each(|sql| transaction.execute_batch(sql))?;
        transaction.pragma_update(None, "user_version", all.len() as u32)?;
        transaction.commit()
    });
    migrated.map_err(|error| failed(&error))
}

/// The copy gets its name only once it is whole and on disk.
fn keep_copy(writer: &Connection, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    crate::copies::copy(writer, copy.path(), crate::copies::WITHOUT_RESULTS)?;
    copy.as_file().sync_all()?;
    Ok(copy.persist(path).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::open;

    #[test]
    fn a_migration_keeps_a_copy_and_changes_nothing_unless_it_ends() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let (mut writer, _) = open(&path).unwrap();
        writer
            .run("INSERT INTO reasons (text) VALUES ('old')", [])
            .unwrap();
        let text = |connection: &Connection| {
            connection
                .one::<String>("SELECT text FROM reasons", [], value)
                .unwrap()
        };

        let cut_short = [
            ALL,
            &["UPDATE reasons SET text = 'new'; SELECT * FROM nowhere"],
        ]
        .concat();
        assert!(run(&mut writer, &path, &cut_short).is_err());
        drop(writer);
        let (mut writer, _) = open(&path).unwrap();
        assert_eq!(text(&writer), "old");

        run(
            &mut writer,
            &path,
            &[ALL, &["UPDATE reasons SET text = 'new'"]].concat(),
        )
        .unwrap();
        assert_eq!(text(&writer), "new");
        assert_eq!(
            text(
                &open(&path.with_extension(format!("format-{}.db", ALL.len())))
                    .unwrap()
                    .0
            ),
            "old"
        );
    }
}
