//! Reports for a range of days, the totals of all time, and the audit.

use tollbar_money::{Micros, Mode};
use tollbar_pricing::ItemKind;

use crate::calendar::{DateRange, Step};
use crate::data::data;
use crate::history::AsOf;

data! {
    pub struct GetEarningsReport {
        pub mode: Mode,
        pub range: DateRange,
    }

    pub struct EarningsReport {
        /// The range as dates.
        pub from: String,
        pub to: String,
        pub as_of: AsOf,
        pub total: Figures,
        /// What came in through rails, less refunds.
        pub received_micros: Micros,
        pub fees_micros: Micros,
        /// Earned, less cost and fees.
        pub profit_micros: Micros,
        /// The part of what was earned that belongs to no tool: refunds of spent credit, and repaid debt.
        pub adjustments_micros: Micros,
        /// Highest earnings first, in all three.
        pub servers: Vec<ServerFigures>,
        pub items: Vec<ItemFigures>,
        pub rails: Vec<RailFigures>,
        pub step: Step,
        /// Oldest first, with no gaps.
        pub buckets: Vec<Bucket>,
    }

    pub struct Figures {
        pub paid_calls: i64,
        pub free_calls: i64,
        pub failed_calls: i64,
        /// Everything billed, gifted credit included.
        pub charged_micros: Micros,
        /// The charges of the calls that were refunded in this time, whenever they were sold.
        pub refunded_micros: Micros,
        /// Less refunds.
        pub earned_micros: Micros,
        /// What calls cost the owner, free ones included.
        pub cost_micros: Micros,
        pub free_cost_micros: Micros,
        pub after_costs_micros: Micros,
        /// The funnel: 402s sent, their links opened, and payments made at those or by wallet.
        pub offers: i64,
        pub links_opened: i64,
        pub payments: i64,
        /// Null if no call ran.
        pub latency: Option<Latency>,
    }

    /// How long the server took.
    pub struct Latency {
        pub mean_ms: u32,
        /// Half of the calls took no longer: 10, 30, 100, 300, 1000, 3000 or 10000. Null for more than that.
        pub half_within_ms: Option<u32>,
        /// The same for 95% of them.
        pub most_within_ms: Option<u32>,
    }

    /// A server's name can pass to a new one, so its id is what tells it from others.
    pub struct ServerRef {
        pub server: String,
        pub server_id: String,
        pub server_removed: bool,
    }

    pub struct ServerFigures {
        #[serde(flatten)]
        pub server: ServerRef,
        pub figures: Figures,
    }

    pub struct ItemFigures {
        #[serde(flatten)]
        pub server: ServerRef,
        pub kind: ItemKind,
        pub name: String,
        pub figures: Figures,
    }

    pub struct RailFigures {
        /// A provider's name, `wallet` or `test`.
        pub rail: String,
        pub payments: i64,
        /// Less refunds.
        pub received_micros: Micros,
        pub refunded_micros: Micros,
        pub fees_micros: Micros,
    }

    pub struct Bucket {
        pub start_ms: i64,
        /// Its first and its last day.
        pub from: String,
        pub to: String,
        pub figures: Figures,
        /// Five amounts that add up to what was earned: those of the report's first four `items`, then the
        /// rest. Refunds can make any of them negative.
        pub series_micros: Vec<Micros>,
    }

    /// Reads every call in the range: about a second for a million.
    pub struct GetBuyerReport {
        pub mode: Mode,
        pub range: DateRange,
    }

    pub struct BuyerReport {
        pub as_of: AsOf,
        /// Of all buyers.
        pub total: Sales,
        /// The 100 who earned the most.
        pub buyers: Vec<BuyerFigures>,
        pub other_buyers: i64,
        pub other_earned_micros: Micros,
    }

    pub struct BuyerFigures {
        pub buyer: String,
        pub label: Option<String>,
        /// As in `BuyerView`.
        pub first_buyer: Option<String>,
        #[serde(flatten)]
        pub sales: Sales,
    }

    /// The figures that are known for each buyer. The cost leaves out free calls.
    pub struct Sales {
        pub paid_calls: i64,
        pub charged_micros: Micros,
        pub refunded_micros: Micros,
        pub earned_micros: Micros,
        pub cost_micros: Micros,
    }

    /// The movements that add up to what was received.
    pub struct InflowList {
        pub mode: Mode,
        pub range: DateRange,
        pub rail: Option<String>,
        #[ts(optional)]
        pub as_of: Option<AsOf>,
        /// The `next` of the page before.
        pub before: Option<i64>,
        /// Up to 1,000.
        pub limit: u32,
    }

    pub struct InflowPage {
        /// Newest first.
        pub inflows: Vec<InflowView>,
        pub next: Option<i64>,
    }

    pub struct InflowView {
        pub id: i64,
        pub at_ms: i64,
        pub kind: InflowKind,
        pub rail: String,
        /// The provider's id of the payment, or a wallet's transaction.
        pub reference: String,
        pub buyer: String,
        pub buyer_label: Option<String>,
        /// Negative for a refund.
        pub amount_micros: Micros,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum InflowKind {
        /// Also a refund that failed, or a dispute that was won.
        Payment,
        /// Also a dispute.
        Refund,
        WalletCall,
    }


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

/// A server's name for people to read: `docs`, or `docs (removed 3fa9)` with the start of its id.
pub fn server_label(name: &str, id: &str, is_removed: bool) -> String {
    if is_removed {
        format!("{name} (removed {id:.4})")
    } else {
        name.into()
    }
}

impl ServerRef {
    pub fn label(&self) -> String {
        server_label(&self.server, &self.server_id, self.server_removed)
    }
}
