//! The `warehouse` sample: read-only SQL over a made-up shop's SQLite database.

use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::sqlite::{SqliteConnectOptions, SqliteRow};
use sqlx::{
    AssertSqlSafe, Column, ConnectOptions, Either, Executor, Row, SqlSafeStr, SqliteConnection,
    Statement, TypeInfo, ValueRef,
};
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
        Ok(Warehouse {
            database: Mutex::new(load().await?),
        })
    }

    #[tool(description = "List the tables of a made-up shop, with their columns")]
    async fn list_tables(&self) -> Result<String, String> {
        self.select(
            "SELECT name, sql FROM sqlite_schema WHERE type = 'table' ORDER BY name",
            MAX_ROWS,
        )
        .await
    }

    #[tool(
        description = "Run a read-only SQL query on a made-up shop's customers, products and orders"
    )]
    async fn query(
        &self,
        Parameters(Query { sql, max_rows }): Parameters<Query>,
    ) -> Result<String, String> {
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
        let mut database = self.database.lock().await;
        match read(&mut database, sql, max_rows).await {
            Ok(Some(table)) => Ok(table.to_string()),
            Ok(None) => {
                Err("The result is larger than 4 MiB. Ask for fewer rows or columns.".into())
            }
            Err(sqlx::Error::WorkerCrashed) => {
                // sqlx's thread ends when a value does not fit under the heap limit twice.
                *database = load().await.map_err(|error| failure(&error.to_string()))?;
                Err(failure("out of memory"))
            }
            Err(sqlx::Error::Database(error)) => Err(failure(error.message())),
            Err(error) => Err(failure(&error.to_string())),
        }
    }
}

fn failure(cause: &str) -> String {
    format!("The query failed: {cause}. It must be one SELECT that ends within {PATIENCE:?}.")
}

/// Makes the shop's database, in memory.
async fn load() -> sqlx::Result<SqliteConnection> {
    let options = SqliteConnectOptions::new()
        .row_buffer_size(1)
        .statement_cache_capacity(0)
        .disable_statement_logging();
    let mut database = options.connect().await?;
    database.execute(include_str!("warehouse.sql")).await?;
    database.execute("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = 134217728").await?;
    Ok(database)
}

/// The columns and the rows, or `None` if they are too large.
async fn read(
    database: &mut SqliteConnection,
    sql: &str,
    max_rows: u32,
) -> sqlx::Result<Option<Value>> {
    let deadline = Instant::now() + PATIENCE;
    database
        .lock_handle()
        .await?
        .set_progress_handler(100, move || Instant::now() < deadline);
    let sql = AssertSqlSafe(format!("SELECT * FROM (\n{sql}\n) LIMIT {max_rows}")).into_sql_str();
    let statement = database.prepare(sql.clone()).await?;
    let columns: Vec<&str> = statement.columns().iter().map(Column::name).collect();

    let mut rows = Vec::new();
    let mut bytes = 0;
    let mut steps = database.fetch_many(sql);
    // Every query that runs to its end says so. Without that, the rows are not all.
    while let Either::Right(row) = steps.try_next().await?.ok_or(sqlx::Error::WorkerCrashed)? {
        // Rows beyond the limit are still read, so that the next query finds the thread free.
        if bytes > MAX_RESULT_BYTES {
            continue;
        }
        let values = (0..row.len())
            .map(|column| value(&row, column))
            .collect::<sqlx::Result<Value>>()?;
        bytes += values.to_string().len();
        rows.push(values);
    }
    Ok((bytes <= MAX_RESULT_BYTES).then(|| json!({ "columns": columns, "rows": rows })))
}

fn value(row: &SqliteRow, column: usize) -> sqlx::Result<Value> {
    let cell = row.try_get_raw(column)?;
    if cell.is_null() {
        return Ok(Value::Null);
    }
    Ok(match cell.type_info().name() {
        "INTEGER" => row.try_get::<i64, _>(column)?.into(),
        "REAL" => row.try_get::<f64, _>(column)?.into(),
        _ => String::from_utf8_lossy(row.try_get(column)?).into(),
    })
}
