//! The feed: recent calls as they happen, and the story of each.

mod answered;
mod counts;
mod curl;
mod entry;
mod failures;
mod folding;
mod live;
mod on_file;
mod pages;
mod recent;
mod row;
mod search;
mod story;
pub mod types;

use std::sync::Arc;

use crate::ledgers::Ledgers;
use crate::servers::Servers;
use crate::setup::SharedSetup;

pub use live::LiveFeed;
pub use types::*;

pub struct Feed {
    live: Arc<LiveFeed>,
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    servers: Arc<Servers>,
}

impl Feed {
    pub fn new(
        live: Arc<LiveFeed>,
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        servers: Arc<Servers>,
    ) -> Feed {
        Feed {
            live,
            setup,
            ledgers,
            servers,
        }
    }
}
