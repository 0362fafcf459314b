//! Many statements in one string, which sqlx runs in one trip to SQLite's thread.
//!
//! sqlx keeps a prepared script under its text. So that few texts occur, a table's rows go into one statement
//! whose number of slots is a power of two, and the slots that are left over are bound to NULL and skipped.

use sqlx::error::BoxDynError;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, Sqlite, SqliteConnection, Type};

/// The most rows of one table in one script. It bounds the memory that prepared scripts take.
const MAX_SLOTS: usize = 256;

/// A row that a script can insert.
pub trait Insert {
    /// The statement up to its values. `OR FAIL` spares SQLite a journal for undoing the one statement.
    const INTO: &'static str;
    const COLUMNS: usize;

    fn on_conflict() -> &'static str {
        ""
    }

    /// Binds [`Insert::COLUMNS`] values, of which the first is never NULL.
    fn bind(self, script: &mut Script);
}

#[derive(Default)]
pub struct Script {
    sql: String,
    arguments: SqliteArguments,
    error: Option<BoxDynError>,
    has_left_rows: bool,
}

impl Script {
    pub fn push(&mut self, statement: &'static str) {
        self.sql.push_str(statement);
        self.sql.push(';');
    }

    pub fn bind<T: for<'a> Encode<'a, Sqlite> + Type<Sqlite>>(&mut self, value: T) {
        if let Err(error) = Arguments::add(&mut self.arguments, value) {
            self.error = Some(error);
        }
    }

    /// Takes as many rows from the front as fit, and leaves the rest for another script.
    pub fn insert<R: Insert>(&mut self, rows: &mut Vec<R>) {
        self.insert_with_room(rows, rows.len());
    }

    /// The same, with slots for `room` rows. Tables that are given the same room make fewer texts between them.
    pub fn insert_with_room<R: Insert>(&mut self, rows: &mut Vec<R>, room: usize) {
        if rows.is_empty() {
            return;
        }
        let slots = room.next_power_of_two().min(MAX_SLOTS);
        let slot = format!("({}?),", "?,".repeat(R::COLUMNS - 1));
        self.sql.push_str(R::INTO);
        self.sql.push_str(" SELECT * FROM (VALUES ");
        self.sql.extend(std::iter::repeat_n(slot.as_str(), slots));
        self.sql.pop();
        self.sql.push_str(") WHERE column1 IS NOT NULL ");
        self.push(R::on_conflict());

        let taken = rows.len().min(slots);
        self.arguments.reserve(slots * R::COLUMNS, 0);
        for row in rows.drain(..taken) {
            let before = self.arguments.len();
            row.bind(self);
            debug_assert_eq!(self.arguments.len() - before, R::COLUMNS, "{}", R::INTO);
        }
        self.has_left_rows |= !rows.is_empty();
        for _ in 0..(slots - taken) * R::COLUMNS {
            self.bind(None::<i64>);
        }
    }

    pub fn has_left_rows(&self) -> bool {
        self.has_left_rows
    }

    /// Stops at the first statement that fails.
    pub async fn run(self, connection: &mut SqliteConnection) -> sqlx::Result<()> {
        if let Some(error) = self.error {
            return Err(sqlx::Error::Encode(error));
        }
        sqlx::query_with(AssertSqlSafe(self.sql), self.arguments)
            .execute(connection)
            .await?;
        Ok(())
    }
}
