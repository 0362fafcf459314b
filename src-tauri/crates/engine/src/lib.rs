//! Wires the gateway, the ledgers and the owner's servers together, behind one control API.
//!
//! One process owns a data folder and runs its [`Engine`]. Every other process attaches to that
//! owner through [`Control`].

pub mod api;
mod backup;
mod calendar;
mod catalog_warnings;
mod changes;
mod command_line;
mod commands;
mod control;
mod doctor;
mod engine;
mod export;
mod feed;
mod folder;
mod host;
mod locks;
mod logging;
mod price_history;
mod sales_thread;
mod secrets;
mod settings;
mod setup;
mod tunnel;
mod variables;

pub use commands::Ports;
pub use control::{Control, Serving, WindowControl};
use engine::Engine;
pub use export::ExportFile;
pub use host::{data_dir, start_process, stop_requested};
