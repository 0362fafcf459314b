//! What the owner's side is told about payments as they happen.

use tollbar_ledger::{KeyHash, Settlement};
use tollbar_money::{Micros, Mode};
use tollbar_rails::LearntBy;

/// Called on the buyer's path, so each method must return at once.
pub trait PaymentSink: Send + Sync {
    fn payment_moved(&self, mode: Mode, key: KeyHash, step: PaymentStep);

    /// For a settlement that no call is about to report. It may only have a new reason to be
    /// pending.
    fn settlement_changed(&self, mode: Mode, settlement: &Settlement, has_new_state: bool);

    /// A refund, a fee or a webhook has come in.
    fn books_changed(&self);

    /// A provider has been asked something, so its problem may have begun or ended.
    fn rails_changed(&self);
}

/// One step on the way from a payment link to credit.
#[derive(Clone, Copy, Debug)]
pub enum PaymentStep {
    LinkOpened,
    CheckoutOpened {
        rail: &'static str,
        amount: Micros,
    },
    Credited {
        amount: Micros,
        /// The provider's brand.
        provider: &'static str,
        learnt_by: LearntBy,
    },
    /// The payment differs from its checkout, and waits for the owner.
    Held,
    /// A wallet has bought credit at the link.
    Settled {
        amount: Micros,
    },
}
