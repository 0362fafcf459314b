//! Confinement on Linux.
//!
//! ```text
//! Tollbar ── channel ── launcher ── bubblewrap ── the server
//!    │                     │
//!  relay ◄── listeners ────┘
//! ```
//!
//! The launcher is Tollbar's own binary. At the full level it makes a network in which every address
//! is local, and hands that network's listeners to the relay, which judges each connection. It then runs
//! bubblewrap, and stays to hide new secrets and to connect Tollbar to a served port. Where
//! namespaces are refused, it applies Landlock and seccomp to itself and becomes the server.

mod binary;
mod bubblewrap;
mod channel;
mod context;
mod covers;
mod dns;
mod landlock;
mod launcher;
mod namespaces;
mod network;
mod parent;
mod probe;
mod relay;
mod seccomp;

pub use launcher::run_launcher_if_asked;
pub use parent::{Pending, Running};
pub use probe::{command, support};
