//! The totals of all time, and the audit.

use tollbar_money::{Micros, Mode};

use super::data;

data! {
    pub struct GetEarnings {
        pub mode: Mode,
    }

    /// All time. `received_micros` is always `earned_micros` plus `unspent_micros`.
    pub struct Earnings {
        pub mode: Mode,
        pub paid_calls: i64,
        /// Everything billed, gifted credit included.
        pub charged_micros: Micros,
        /// The charges of calls that were refunded.
        pub refunded_micros: Micros,
        pub earned_micros: Micros,
        /// What came in through rails, less refunds.
        pub received_micros: Micros,
        /// Paid-for credit that buyers still hold.
        pub unspent_micros: Micros,
        /// Settlements of unknown outcome.
        pub pending_micros: Micros,
        pub pending_settlements: i64,
        /// What providers have kept, as far as they have said. Only profit takes it off.
        pub fees_micros: Micros,
        /// What calls cost the owner, free ones included.
        pub cost_micros: Micros,
        /// The part of that which went to free calls.
        pub free_cost_micros: Micros,
        /// Earned, less cost and fees.
        pub profit_micros: Micros,
        /// What buyers owe for credit that was spent and then refunded or disputed.
        pub debt_micros: Micros,
        /// Payments that did not match their checkout and wait for the owner. No total counts them.
        pub held_payments: i64,
    }

    /// Since midnight on this computer. It is cheap, so it can be asked for with every change.
    pub struct GetToday {
        pub mode: Mode,
    }

    pub struct Today {
        pub earned_micros: Micros,
        pub paid_calls: i64,
    }

    /// Reads the whole ledger, so it takes seconds on a large one.
    pub struct RunAudit {
        pub mode: Mode,
    }

    pub struct Audit {
        pub mode: Mode,
        pub balanced: bool,
        pub entries: i64,
        pub problems: Vec<String>,
        pub at_ms: i64,
    }
}
