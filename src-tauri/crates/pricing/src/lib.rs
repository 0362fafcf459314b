//! What the owner sells, and what one call costs. No I/O.
//!
//! Whatever has no price here is hidden: a name is never free because it is unknown.

mod item;
mod price;
mod uris;

pub use item::{Item, ItemKind};
pub use price::{Price, Prices, Quote};
pub use uris::Uris;
