//! Many statements in one string, which sqlx runs in one trip to SQLite's thread.
//!
//! sqlx keeps a prepared script under its text. So that few texts occur, a table's rows go into one
//! statement whose number of slots is a power of two, and the slots that are left over are bound to
//! NULL and skipped.

use foldhash::HashMap;
use sqlx::error::BoxDynError;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, SqlSafeStr, SqlStr, Sqlite, SqliteConnection, Type};

/// The most rows of one table in one script. It bounds the memory that prepared scripts take.
const MAX_SLOTS: usize = 256;

/// The most values in a script that runs as a procedure. Those of about four sales fit.
const MAX_PROCEDURE_VALUES: usize = 256;
/// Each new procedure makes SQLite prepare its statements again, so their number is bounded.
const MAX_PROCEDURES: usize = 32;

/// A row that a script can insert.
pub trait Insert {
    /// The statement up to its values. `OR ROLLBACK` spares SQLite a journal for undoing the one
    /// statement.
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

    /// The same, with slots for `room` rows. Tables that are given the same room make fewer texts
    /// between them.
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

    pub fn begin_first(&mut self) {
        self.sql.insert_str(0, "BEGIN IMMEDIATE;");
    }

    /// Runs it as a transaction of its own.
    pub async fn run_alone(
        mut self,
        connection: &mut SqliteConnection,
        procedures: &mut Procedures,
    ) -> sqlx::Result<()> {
        match procedures.call_of(&self, connection).await? {
            Some(call) => call.clone_into(&mut self.sql),
            None => {
                self.begin_first();
                self.push("COMMIT");
            }
        }
        self.run(connection).await
    }
}

/// Small scripts that have been made into single statements, by their text.
///
/// sqlx wakes its caller after each statement, which costs a lone sale more than its rows do.
/// SQLite's form of a stored procedure is a trigger on a view. These are temporary, so they belong
/// to the connection and not to the file.
#[derive(Default)]
pub struct Procedures(HashMap<String, String>);

impl Procedures {
    /// The one statement that does what the script does, with the same values. No transaction may
    /// be open.
    async fn call_of(
        &mut self,
        script: &Script,
        connection: &mut SqliteConnection,
    ) -> sqlx::Result<Option<&str>> {
        let values = script.arguments.len();
        if !(1..=MAX_PROCEDURE_VALUES).contains(&values) {
            return Ok(None);
        }
        if self.0.len() < MAX_PROCEDURES && !self.0.contains_key(&script.sql) {
            let name = format!("procedure_{}", self.0.len());
            sqlx::raw_sql(definition(&name, &script.sql))
                .execute(connection)
                .await?;
            let call = format!("INSERT INTO {name} VALUES ({}?)", "?,".repeat(values - 1));
            self.0.insert(script.sql.clone(), call);
        }
        Ok(self.0.get(&script.sql).map(String::as_str))
    }
}

/// A view with a column for each `?` of the statements, and a trigger that runs them on a row
/// inserted there.
fn definition(name: &str, statements: &str) -> SqlStr {
    let mut columns = Vec::new();
    let mut body = String::new();
    for character in statements.chars() {
        if character == '?' {
            let column = format!("value_{}", columns.len());
            // Without the plus, a column of VALUES would take this name in place of `column1`.
            body.push_str(&format!("+new.{column}"));
            columns.push(format!("NULL AS {column}"));
        } else {
            body.push(character);
        }
    }
    let columns = columns.join(", ");
    let sql = format!(
        "DROP VIEW IF EXISTS temp.{name};
         CREATE TEMP VIEW {name} AS SELECT {columns};
         CREATE TEMP TRIGGER run_{name} INSTEAD OF INSERT ON {name} BEGIN {body} END"
    );
    AssertSqlSafe(sql).into_sql_str()
}
