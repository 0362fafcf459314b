//! Reads the MCP servers that other programs have set up, or that a README shows. It only reads.
//!
//! Problems are sentences for the owner. They name an entry and a field, and never quote a value.

mod address;
mod blanks;
mod config;
pub mod dotenv;
mod entry;
mod file;
mod hosts;
pub mod programs;
pub mod text;
mod variables;

pub use address::as_url;
pub use config::Config;
pub use entry::Entry;
pub use file::{read_file, text_of};
pub use hosts::{Host, Place, installed};
pub use variables::{Resolved, Variable, blank_for};

fn pattern(text: &str) -> regex_lite::Regex {
    regex_lite::Regex::new(text).expect("it is a valid pattern")
}
