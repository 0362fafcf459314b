//! Reads many rows as JSON.
//!
//! sqlx allocates and takes a lock for each value that it hands over, so a long list is cheaper as
//! one JSON value. [`Pages`] reads whole tables in that way, several side by side if need be.

use std::collections::VecDeque;

use serde::de::DeserializeOwned;
use sqlx::query::QueryScalar;
use sqlx::sqlite::SqliteArguments;
use sqlx::{AssertSqlSafe, SqlSafeStr, SqlStr, Sqlite, SqliteConnection};

const PAGE_ROWS: usize = 4096;

/// For a query that gives one JSON value. An array fills a struct's fields in their order.
pub async fn fetch_json<T: DeserializeOwned>(
    connection: &mut SqliteConnection,
    query: QueryScalar<'_, Sqlite, String, SqliteArguments>,
) -> sqlx::Result<T> {
    let json = query.fetch_one(connection).await?;
    serde_json::from_str(&json).map_err(sqlx::Error::decode)
}

/// A row whose fields are in the order of its columns.
pub trait PagedRow: DeserializeOwned {
    /// Expressions that give integers.
    const COLUMNS: &'static str;
    /// The one or two columns that order the rows, and are unique among them.
    const KEY: &'static [&'static str];

    fn key(&self) -> Vec<i64>;
}

pub struct Pages<R> {
    sql: SqlStr,
    /// The key that the next page starts after. `None` once the last page has been read.
    after: Option<Vec<i64>>,
    rows: VecDeque<R>,
}

impl<R: PagedRow> Pages<R> {
    /// `condition` must hold nothing from outside but numbers.
    pub fn new(table: &str, condition: &str) -> Pages<R> {
        let columns = R::COLUMNS;
        let key = R::KEY.join(", ");
        let slots = vec!["?"; R::KEY.len()].join(", ");
        let sql = format!(
            "SELECT '[' || coalesce(group_concat(row), '') || ']' FROM (
                 SELECT json_array({columns}) AS row FROM {table}
                 WHERE ({key}) > ({slots}) AND {condition} ORDER BY {key} LIMIT {PAGE_ROWS})"
        );
        Pages {
            sql: AssertSqlSafe(sql).into_sql_str(),
            after: Some(vec![i64::MIN; R::KEY.len()]),
            rows: VecDeque::new(),
        }
    }

    pub async fn next(&mut self, connection: &mut SqliteConnection) -> sqlx::Result<Option<R>> {
        self.next_if(connection, |_| true).await
    }

    /// Leaves the next row where it is, unless it is wanted.
    pub async fn next_if(
        &mut self,
        connection: &mut SqliteConnection,
        is_wanted: impl FnOnce(&R) -> bool,
    ) -> sqlx::Result<Option<R>> {
        if self.rows.is_empty()
            && let Some(after) = self.after.take()
        {
            let mut query = sqlx::query_scalar(self.sql.clone());
            for number in after {
                query = query.bind(number);
            }
            self.rows = fetch_json(connection, query).await?;
            self.after = self.rows.get(PAGE_ROWS - 1).map(R::key);
        }
        Ok(self.rows.pop_front_if(|row| is_wanted(row)))
    }
}
