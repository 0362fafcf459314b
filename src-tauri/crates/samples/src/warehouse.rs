//! The `warehouse` sample: read-only SQL over a made-up shop's SQLite database.

use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Column, Connection, Executor, Row, SqliteConnection, TypeInfo, ValueRef};
use tokio::sync::Mutex;

const MAX_ROWS: u32 = 10_000;
const MAX_RESULT_BYTES: usize = 4 << 20;
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Warehouse {
    database: Mutex<SqliteConnection>,
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// One SELECT statement, in SQLite's dialect.
    #[schemars(extend("examples" = ["SELECT region, count(*) FROM customers GROUP BY region"]))]
    sql: String,
    /// The most rows to return.
    #[serde(default = "default_rows")]
    #[schemars(range(min = 1, max = MAX_ROWS))]
    max_rows: u32,
}

fn default_rows() -> u32 {
    100
}

#[tool_router(server_handler)]
impl Warehouse {
    pub async fn open() -> sqlx::Result<Warehouse> {
        let mut database = SqliteConnection::connect("sqlite::memory:").await?;
        database.execute(include_str!("warehouse.sql")).await?;
        database
            .execute("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = 134217728")
            .await?;
        Ok(Warehouse { database: Mutex::new(database) })
    }

    #[tool(description = "List the tables of a made-up shop, with their columns")]
    async fn list_tables(&self) -> Result<String, String> {
        self.select("SELECT name, sql FROM sqlite_schema WHERE type = 'table' ORDER BY name", MAX_ROWS).await
    }

    #[tool(description = "Run a read-only SQL query on a made-up shop's customers, products and orders")]
    async fn query(&self, Parameters(Query { sql, max_rows }): Parameters<Query>) -> Result<String, String> {
        let sql = sql.trim().trim_end_matches(';');
        if sql.contains([';', '\0']) || !(1..=MAX_ROWS).contains(&max_rows) {
            return Err(format!(
                "Send one SELECT statement with no semicolon in it, and max_rows from 1 to {MAX_ROWS}."
            ));
        }
        self.select(sql, max_rows).await
    }

    /// Only a SELECT can stand inside another, so nothing else gets as far as running.
    async fn select(&self, sql: &str, max_rows: u32) -> Result<String, String> {
        let failed = |error: sqlx::Error| {
            format!("The query failed: {error}. It must be one SELECT that ends within {PATIENCE:?}.")
        };
        let mut database = self.database.lock().await;
        let deadline = Instant::now() + PATIENCE;
        database.lock_handle().await.map_err(failed)?.set_progress_handler(10_000, move || Instant::now() < deadline);
        let query = sqlx::query(AssertSqlSafe(format!("SELECT * FROM (\n{sql}\n)"))).persistent(false);
        let (mut found, mut columns, mut rows, mut bytes) = (query.fetch(&mut *database), Vec::new(), Vec::new(), 0);
        while rows.len() < max_rows as usize
            && let Some(row) = found.try_next().await.map_err(failed)?
        {
            columns = row.columns().iter().map(|column| column.name().to_owned()).collect();
            let values = (0..row.len()).map(|at| value(&row, at)).collect::<sqlx::Result<Value>>().map_err(failed)?;
            bytes += values.to_string().len();
            if bytes > MAX_RESULT_BYTES {
                return Err("The result is larger than 4 MiB. Ask for fewer rows or columns.".into());
            }
            rows.push(values);
        }
        Ok(json!({ "columns": columns, "rows": rows }).to_string())
    }
}

fn value(row: &SqliteRow, at: usize) -> sqlx::Result<Value> {
    let raw = row.try_get_raw(at)?;
    Ok(match raw.type_info().name() {
        _ if raw.is_null() => Value::Null,
        "INTEGER" => row.try_get::<i64, _>(at)?.into(),
        "REAL" => row.try_get::<f64, _>(at)?.into(),
        _ => String::from_utf8_lossy(row.try_get_unchecked(at)?).into(),
    })
}
