//! Totals and reports from the ledger.

use tollbar_money::{Micros, Mode};

use super::{ItemKind, data};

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

    pub struct GetEarningsReport {
        pub mode: Mode,
        /// Calendar days that end today, from 1 to 366.
        pub days: u16,
        /// An IANA name such as `Asia/Kathmandu`. Null means this computer's.
        pub time_zone: Option<String>,
    }

    pub struct EarningsReport {
        pub paid_calls: i64,
        pub charged_micros: Micros,
        pub earned_micros: Micros,
        pub received_micros: Micros,
        pub fees_micros: Micros,
        pub cost_micros: Micros,
        pub free_cost_micros: Micros,
        pub profit_micros: Micros,
        /// The part of `earned_micros` that belongs to no tool: refunds of calls and of spent credit, and repaid debt.
        pub adjustments_micros: Micros,
        /// What sold, highest earnings first.
        pub items: Vec<ItemEarnings>,
        /// Oldest first, with no gaps.
        pub days: Vec<DayEarnings>,
        pub funnel: Funnel,
    }

    pub struct ItemEarnings {
        pub server: String,
        pub kind: ItemKind,
        pub name: String,
        pub paid_calls: i64,
        pub charged_micros: Micros,
        pub earned_micros: Micros,
    }

    pub struct DayEarnings {
        /// `2027-01-31`
        pub date: String,
        pub paid_calls: i64,
        pub earned_micros: Micros,
        /// Five amounts: those of the report's first four `items`, then that of all other items.
        pub series_micros: Vec<Micros>,
    }

    pub struct Funnel {
        pub offers: i64,
        pub links_opened: i64,
        pub payments: i64,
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
