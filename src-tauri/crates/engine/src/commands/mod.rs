//! What each command of the control API does. Each file adds its group of methods to the engine.

mod buyers;
mod earnings;
mod isolation;
mod listeners;
mod payments;
mod prices;
mod refunds;
mod seller;
mod server_view;
mod servers;
mod sources;
mod stripe;
mod trial;
mod wallet;

pub use listeners::Listeners;
