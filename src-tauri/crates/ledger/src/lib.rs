//! One mode's books: their types, the money rules, and the interface of a store that keeps them.
//!
//! There is no SQL here. Each topic's file has its types and its part of [`Store`].

mod backups;
mod buyers;
mod connections;
mod counts;
mod credit;
mod error;
mod ids;
mod lots;
mod payments;
mod refunds;
mod reports;
pub mod rules;
mod sales;
mod settlements;
mod statement;
mod store;
#[cfg(feature = "suite")]
pub mod suite;
mod time;

pub use backups::*;
pub use buyers::*;
pub use connections::*;
pub use counts::*;
pub use credit::*;
pub use error::Error;
pub use ids::*;
pub use lots::*;
pub use payments::*;
pub use refunds::*;
pub use reports::*;
pub use rules::{AdjustmentKind, Funds};
pub use sales::*;
pub use settlements::*;
pub use statement::*;
pub use store::{Ledger, Store};
pub use time::*;
