//! Runs the owner's MCP servers and carries calls to them.
//!
//! A call is sent at most once, under an id of our own. Its reply and its progress reach only its
//! caller; whatever else a server prints goes to the server's log.

mod catalog;
mod connection;
mod error;
mod launch;
mod lines;
mod log;
mod process;
mod search_path;
mod supervisor;
mod tree;

pub use catalog::{Catalog, Definition};
pub use connection::Request;
pub use error::{Failure, LaunchError};
pub use launch::Launch;
pub use log::{Log, LogLine, LogSource};
pub use supervisor::{Change, Ready, State, Status, Upstream};

fn now_ms() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}
