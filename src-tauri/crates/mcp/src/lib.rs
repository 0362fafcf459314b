//! JSON-RPC envelopes and MCP revisions. No I/O.
//!
//! Values stay the JSON text that they arrived as, so large numbers and unknown fields are relayed
//! unchanged. Envelopes are never relayed: they are taken apart here and written anew.

mod client;
pub mod headers;
pub mod json;
pub mod message;
mod object;
mod revision;
pub mod translate;

pub use client::{Abilities, Client, LogLevel};
pub use message::{Message, RpcError};
pub use object::{NotAnObject, Object};
pub use revision::Revision;
pub use rmcp::model::ErrorCode;

pub const MAX_REQUEST_BYTES: usize = 16 << 20;
pub const MAX_RESULT_BYTES: usize = 64 << 20;
pub const MAX_DEPTH: usize = 128;
