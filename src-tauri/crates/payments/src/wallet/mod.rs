//! Taking a wallet's payment, for a call or for credit.
//!
//! A request's authorization passes through three types, so that no step can be left out:
//!
//! ```text
//! Wallets::claim ──► Claimed ──verify──► Verified ──settle, with the goods in hand──► Paid
//!       │               │                                                              ▲
//!       └───────────────┴──── it was paid for earlier, and is collected now ───────────┘
//! ```
//!
//! `settle` stores a settlement, with the goods, before the facilitator is asked. Its states are:
//!
//! ```text
//!                ┌─ no answer, or not on the chain yet ─┐
//!                ▼                                      │
//!  stored ──► Pending ──────────────────────────────────┘
//!                │
//!                ├─ the facilitator or the chain says paid ──► Settled ──► delivered
//!                │                                                ▲
//!                │                                                │ the chain shows it paid after all
//!                ├─ the facilitator refuses it ──► Rejected, and still watched
//!                │                                                │ expired, cancelled, or a day old
//!                │                                                ▼
//!                └─ the chain shows it expired or cancelled ──► Rejected for good
//! ```
//!
//! Once money may have moved, nobody is challenged again: the answer is "pending" until the
//! reconciler has found out. Goods that are settled and not delivered wait for the payer's retry.

mod declined;
mod limits;
mod locks;
mod payment;
mod quote;
mod reconciler;

pub use declined::Declined;
pub use payment::{Admission, Claimed, Goods, Paid, Recipient, Verified, Wallets};
pub use quote::Purchase;
