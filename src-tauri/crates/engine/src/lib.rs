//! Wires the gateway, the ledgers and the owner's servers together, behind one control API.
//!
//! One process owns a data folder and runs its engine. Every other process attaches to that owner
//! through [`Control`]. Each feature has a folder, whose `types.rs` is its part of the control API.

mod backups;
mod buyers;
mod calendar;
mod changes;
mod commands;
mod confinement;
mod control;
mod data;
mod desktop;
mod doctor;
mod engine;
mod error;
mod exports;
mod feed;
mod folder;
mod history;
mod host;
mod import;
mod ledgers;
mod listeners;
mod locks;
mod logging;
mod payments;
mod prices;
mod publishing;
mod rails;
mod reports;
mod sales_thread;
mod seller;
mod servers;
mod settings;
mod setup;
mod shell_words;
mod status;
mod test_buyer;
mod tunnels;
mod typed;
mod wake;

pub use control::{Control, Serving, WindowControl};
pub use exports::ExportFile;
pub use host::{data_dir, start_process, stop_requested};
pub use listeners::Ports;

/// The input and output of every command.
pub mod api {
    pub use tollbar_confine::{Level as ConfinementLevel, Network};
    pub use tollbar_gateway::{Forwarding, Snippet};
    pub use tollbar_pricing::{
        Condition, Item, ItemKind, Operator, PlanChange, PlanDraft, Price, PriceDraft, RuleDraft,
        RulesChange, UnitDraft, ValueKind,
    };
    pub use tollbar_sale::Limits;
    pub use tollbar_upstream::{Isolation, LogLine, MaskedSecret, State as ServerState};

    pub use crate::backups::types::*;
    pub use crate::buyers::types::*;
    pub use crate::calendar::types::*;
    pub use crate::changes::Topic;
    pub use crate::commands::{Command, Json};
    pub use crate::confinement::types::*;
    pub use crate::desktop::types::*;
    pub use crate::doctor::types::*;
    pub use crate::error::{Error, ErrorCode, ErrorField, MissingGrants};
    pub use crate::exports::types::*;
    pub use crate::feed::types::*;
    pub use crate::history::types::*;
    pub use crate::import::types::*;
    pub use crate::listeners::types::*;
    pub use crate::logging::types::*;
    pub use crate::payments::types::*;
    pub use crate::prices::types::*;
    pub use crate::publishing::types::*;
    pub use crate::rails::types::*;
    pub use crate::reports::types::*;
    pub use crate::seller::types::*;
    pub use crate::servers::types::*;
    pub use crate::status::types::*;
    pub use crate::test_buyer::types::*;
    pub use crate::tunnels::types::*;
}
