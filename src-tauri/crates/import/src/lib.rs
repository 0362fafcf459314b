//! Reads the MCP servers that other programs have set up, or that a README shows. It only reads.
//!
//! Problems are sentences for the owner. They name an entry and a field, and never quote a value.

mod config;
pub mod dotenv;
mod entry;
mod file;
mod hosts;
mod variables;

pub use config::{Config, looks_like_config};
pub use entry::Entry;
pub use file::{read_file, text_of};
pub use hosts::{Host, Place, installed};
pub use variables::{Resolved, Variable};
