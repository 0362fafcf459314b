//! The rails through which buyers pay: checkout providers, and the wallet rail.

mod endpoints;
mod providers;
pub mod types;
mod views;
mod wallet;
mod wallet_health;

pub use providers::Rails;
pub use types::*;
pub use wallet::WalletRail;
pub use wallet_health::check_wallet;
pub use wallet_health::problem as wallet_problem;
