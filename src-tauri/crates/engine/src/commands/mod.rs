//! What each command of the control API does. Each file adds its group of methods to the engine.

mod buyers;
mod earnings;
mod listeners;
mod payments;
mod prices;
mod servers;
mod sources;
mod trial;

pub use listeners::Listeners;
