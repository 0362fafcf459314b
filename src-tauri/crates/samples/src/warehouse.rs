//! The `warehouse` sample: read-only SQL over a made-up shop's SQLite database.

use std::time::{Duration, Instant};

use rmcp::handler::server::wrapper::Parameters;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

const MAX_ROWS: u32 = 10_000;
const MAX_RESULT_BYTES: usize = 4 << 20;
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Warehouse {
    database: Mutex<Connection>,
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
    pub fn open() -> rusqlite::Result<Warehouse> {
        let database = Connection::open_in_memory()?;
        database.execute_batch(include_str!("warehouse.sql"))?;
        database
            .execute_batch("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = 134217728")?;
        Ok(Warehouse {
            database: Mutex::new(database),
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
        let failed = |error: rusqlite::Error| {
            format!(
                "The query failed: {error}. It must be one SELECT that ends within {PATIENCE:?}."
            )
        };
        let mut database = self.database.lock().await;
        let deadline = Instant::now() + PATIENCE;
        database
            .progress_handler(10_000, Some(move || Instant::now() > deadline))
            .map_err(failed)?;
        let mut query = database
            .prepare(&format!("SELECT * FROM (\n{sql}\n)"))
            .map_err(failed)?;
        let columns: Vec<String> = query.column_names().map(String::from).collect();
        let found = query.query_map([], |row| {
            (0..columns.len())
                .map(|at| row.get_ref(at).map(value))
                .collect()
        });
        let (mut rows, mut bytes) = (Vec::new(), 0);
        for values in found.map_err(failed)?.take(max_rows as usize) {
            let values: Value = values.map_err(failed)?;
            bytes += values.to_string().len();
            if bytes > MAX_RESULT_BYTES {
                return Err(
                    "The result is larger than 4 MiB. Ask for fewer rows or columns.".into(),
                );
            }
            rows.push(values);
        }
        Ok(json!({ "columns": columns, "rows": rows }).to_string())
    }
}

fn value(cell: ValueRef<'_>) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}
