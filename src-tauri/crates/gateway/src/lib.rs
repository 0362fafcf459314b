//! Everything that buyers reach over HTTP: the MCP endpoint, sign-in, the pages and webhooks.
//!
//! It turns requests into calls on `tollbar-sale` and `tollbar-payments`, and their answers into
//! responses. It cannot import the engine, so nothing that arrives over TCP can act as the owner.

mod address;
mod auth;
mod gateway;
mod limits;
mod listener;
mod mcp;
mod oauth;
mod pages;
mod pairing;
mod port;
mod probe;
mod settings;
mod snippets;
mod status;
mod webhook;

pub use address::{Address, AddressError, Reach};
pub use auth::Forwarding;
pub use gateway::Gateway;
pub use port::OpenPort;
pub use settings::{GatewaySettings, Seller};
pub use snippets::{Connection, Snippet};
