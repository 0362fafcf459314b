//! What Tollbar signs and others hold: keys, session ids, payment links, references and apps' tokens.
//!
//! Tollbar stores none of them, and they outlive upgrades, so their layouts must not change.

pub mod keys;
mod link;
pub mod oauth;
mod session;
mod signer;

pub use keys::BuyerKey;
pub use link::{Link, Reference};
pub use session::Session;
pub use signer::{Signer, SigningSecret, Token};
