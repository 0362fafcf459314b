//! One mode's books: buyers, holds, payments, calls and reports, in one SQLite file.

mod backups;
mod buyers;
mod counts;
mod error;
mod ids;
mod payments;
mod refunds;
mod reports;
pub mod rules;
mod sales;
mod settlements;
mod sqlite;
mod time;

pub use backups::*;
pub use buyers::Balance as Purse;
pub use buyers::*;
pub use counts::*;
pub use error::Error;
pub use ids::*;
pub use payments::*;
pub use refunds::*;
pub use reports::*;
pub use rules::{AdjustmentKind, Funds};
pub use sales::*;
pub use settlements::*;
pub use sqlite::{
    CachedBuyer as Buyer, CachedKey as Key, CreditHold as Hold, InUse, QuotaHold as Reservation,
    RetryHold as Claim, Snapshot, SqliteStore as Ledger, copy_closed,
};
pub use time::*;
