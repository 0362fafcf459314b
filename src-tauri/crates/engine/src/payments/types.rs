//! Payments and refunds.

use tollbar_money::{Micros, Mode};

use crate::data::data;

data! {
    /// The last 1,000, newest first.
    pub struct PaymentList {
        pub mode: Mode,
        #[ts(optional)]
        pub buyer: Option<String>,
    }

    pub struct PaymentView {
        pub id: i64,
        pub at_ms: i64,
        pub rail: String,
        /// The provider's id.
        pub payment_id: String,
        pub buyer: String,
        pub buyer_label: Option<String>,
        pub currency: String,
        pub expected_micros: Micros,
        pub collected_micros: Micros,
        /// Null while the payment is held.
        pub credited_micros: Option<Micros>,
        /// Refunds in another currency than the payment's, which took no credit back.
        pub odd_refunds: i64,
        /// What its refunds and disputes stand at.
        pub refunded_micros: Micros,
        pub disputed: bool,
        /// What the provider kept, once that is known.
        pub fee_micros: Option<Micros>,
        /// What `payment_refund` can still give back. Zero where Tollbar cannot refund through the rail.
        pub refundable_micros: Micros,
        /// The part of that which the buyer has not spent, in whole cents for a card.
        pub unspent_micros: Micros,
    }

    /// Sends money back through the rail, and takes the credit back. Credit that was spent becomes debt.
    pub struct PaymentRefund {
        pub mode: Mode,
        pub id: i64,
        pub part: RefundPart,
        /// Any command may carry one. A refund's is kept on disk, so its repeat is known after a restart too.
        #[ts(optional)]
        pub action_token: Option<String>,
    }

    #[serde(rename_all = "snake_case")]
    pub enum RefundPart {
        /// All that is left, and nothing if any of it has been spent.
        AllIfUnspent,
        Unspent,
        /// All that is left, spent or not.
        All,
        /// In dollars, as typed.
        Amount(String),
    }

    /// Gives one call's charge back to its buyer as credit, once. Returns the amount.
    pub struct CallRefund {
        pub mode: Mode,
        pub call_id: i64,
    }

    /// Credits a held payment to its buyer.
    pub struct PaymentAccept {
        pub mode: Mode,
        pub id: i64,
        /// In dollars, as typed. Null means what was collected, which must then be in dollars.
        pub amount: Option<String>,
    }
}
