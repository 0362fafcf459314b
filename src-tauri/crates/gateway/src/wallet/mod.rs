//! Taking a wallet's payment, for a call or for credit.
//!
//! Look the nonce up, check it against the quote, verify; then, with the goods in hand, store the
//! intent, settle and record. Once money may have moved, nobody is challenged again: the answer is
//! "pending" until [`reconcile`] has found out.

mod declined;
mod limits;
mod payment;
mod quote;
mod reconcile;

pub use declined::Declined;
pub use limits::Till;
pub use payment::{Admission, Goods, Paid, Payment, Reach, Verified};
pub use quote::Purchase;
