//! The ledger in one SQLite file, through sqlx.
//!
//! Every change goes through one writer and is on disk before its method returns. Keys and balances
//! are also held in memory, so that identifying a buyer or turning one away reads no row.

mod audit;
mod backups;
mod batch;
mod buyers;
mod cache;
mod chores;
mod connection_cache;
mod connections;
mod database;
mod free_results;
mod history;
mod holds;
mod inserts;
mod lots;
mod migrations;
mod moves;
mod pages;
mod payer_books;
mod payments;
mod refunds;
mod remains;
mod reports;
mod retries;
mod rollups;
mod rows;
mod sales;
mod salvage;
mod script;
mod settlements;
mod statement;
mod store;
mod totals;
mod writer;

pub use backups::copy_closed;
pub use store::SqliteStore;
