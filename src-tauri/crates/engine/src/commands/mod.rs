//! What each command of the control API does. Each file adds its group of methods to the engine.

mod buyers;
mod earnings;
mod glance;
mod history;
mod import;
mod isolation;
mod keys;
mod limits;
mod listeners;
mod payments;
mod plans;
mod prices;
mod public_address;
mod refunds;
mod replay;
mod reports;
mod seller;
mod server_names;
mod server_view;
mod servers;
mod snippets;
mod source_edit;
mod sources;
mod stripe;
mod trial;
mod wallet;
mod wallet_health;

pub use history::kind_of_credit;
pub use listeners::{Listeners, Ports};
use reports::span_ms;
pub use sources::typed_folder;
pub use wallet_health::check_wallet;
