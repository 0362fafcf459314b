//! Runs or reaches the owner's MCP servers, and carries calls to them.
//!
//! A call that may have run is never sent again. Its reply, progress, logs and questions reach only
//! its caller; whatever cannot be tied to one caller goes to the server's log, or nowhere. Nothing
//! leaves for a caller with one of the owner's secrets in it.

mod audience;
mod call;
mod catalog;
mod confinement;
mod connection;
mod error;
mod handshake;
mod log;
mod mask;
mod masking;
mod pool;
mod program;
mod supervisor;
mod target;
mod tenants;
mod transport;
mod watches;
mod worker;

use audience::Audience;
pub use audience::{Answer, Ask, Event, Question};
pub use call::Call;
pub use catalog::{Catalog, Definition, FailedList, Features, List};
pub use confinement::Refused;
pub use error::{Failure, LaunchError};
pub use log::{Log, LogLine, LogSource};
pub use masking::MaskedSecret;
pub use program::Program;
pub use supervisor::{Change, State, Status, Upstream};
pub use target::{BUYER_DIR, Endpoint, Isolation, Launch, PORT, Target};
pub use tenants::Tenant;
pub use watches::{Update, Watch};

/// For the fuzzer.
pub mod framing {
    pub use crate::transport::frames::{Frame, Frames};
    pub use crate::transport::lines::Lines;
}

fn now_ms() -> i64 {
    std::time::UNIX_EPOCH
        .elapsed()
        .map_or(0, |elapsed| elapsed.as_millis() as i64)
}
