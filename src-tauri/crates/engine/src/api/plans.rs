//! One item's whole plan: its rules, allowance and cost. Trying one, and the history of changes.

use tollbar_money::Micros;
pub use tollbar_pricing::{
    Condition, Operator, PlanChange, PlanDraft, PriceDraft, RuleDraft, RulesChange, UnitDraft,
    ValueKind,
};

use super::{Item, data};

data! {
    pub struct GetPlan {
        pub server: String,
        pub item: Item,
    }

    pub struct PlanView {
        pub draft: PlanDraft,
        /// `20 free a day, then $0.002 per call; $0.05 when limit > 100.`
        pub summary: String,
        /// What rules can read. Resources and templates have none.
        pub arguments: Vec<ArgumentView>,
    }

    pub struct ArgumentView {
        /// With dots for a nested one.
        pub name: String,
        /// Numbers take every operator. Text and booleans take `=` and `!=`. Text and lists have a length.
        /// All but a boolean can be a unit.
        pub kind: ValueKind,
        /// The only values that its schema allows; empty if it names none.
        pub choices: Vec<String>,
        pub default: Option<String>,
        /// True if a call that leaves it out pays the dearest price: it is optional and has no default.
        pub dearest_when_absent: bool,
    }

    /// Makes the same change to each item's plan, for all of them or for none. An error about a rule starts
    /// with `Rule N: `. A change with nothing in it accepts the items' present schemas.
    pub struct PlanSet {
        pub server: String,
        /// Null means everything that the server offers now.
        pub items: Option<Vec<Item>>,
        pub change: PlanChange,
    }

    /// Fails as `plan_set` would, and saves nothing.
    pub struct PlanTry {
        pub server: String,
        pub item: Item,
        pub draft: PlanDraft,
        /// An IANA name. Null means this computer's.
        pub time_zone: Option<String>,
    }

    pub struct PlanEffect {
        pub summary: String,
        pub wallet_note: Option<String>,
        /// For each different price above zero, cheapest first. Empty without a cost.
        pub margins: Vec<Margin>,
        pub replay: Replay,
    }

    pub struct Margin {
        pub price_micros: Micros,
        /// Negative when the price is below the cost.
        pub percent: i64,
    }

    /// What past calls would have been charged, had they all been made just the same.
    pub struct Replay {
        pub source: ReplaySource,
        pub calls: i64,
        /// Calls of the last seven days that could not be tried.
        pub left_out: i64,
        /// Says which calls were tried, and that the same demand is assumed.
        pub caveat: String,
        /// One for each rule in order, one for the base price, and a last one for calls that are free to their buyer.
        pub lines: Vec<ReplayLine>,
        /// Seven, oldest first.
        pub days: Vec<ReplayDay>,
        pub would_charge_micros: Micros,
        /// What the same calls were really charged.
        pub charged_micros: Micros,
        pub cost_micros: Micros,
        /// The part of the cost that goes to free calls.
        pub free_cost_micros: Micros,
        pub profit_micros: Micros,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ReplaySource {
        /// The last seven days' recorded calls.
        Week,
        /// The recent calls whose arguments the feed still holds: for new conditions or a new allowance.
        Feed,
    }

    pub struct ReplayLine {
        pub label: String,
        pub calls: i64,
        pub would_charge_micros: Micros,
    }

    pub struct ReplayDay {
        /// `2027-01-31`
        pub date: String,
        /// One amount for each of `lines`.
        pub series_micros: Vec<Micros>,
    }

    /// What a call would cost a buyer with no discount and no free calls left. Arguments that the
    /// gateway would refuse fail with its reason.
    pub struct PlanQuote {
        pub server: String,
        pub item: Item,
        /// Null means the plan in force.
        pub draft: Option<PlanDraft>,
        /// A JSON object, as text.
        pub arguments: String,
    }

    pub struct QuoteView {
        pub price_micros: Micros,
        pub reason: String,
        /// The rule that applies, from 0. Null for the base price.
        pub rule: Option<u32>,
    }

    /// The last 100 changes, newest first.
    pub struct PriceHistory {
        pub server: String,
        /// Only the changes to this one.
        pub item: Option<Item>,
    }

    pub struct PriceEditView {
        pub id: u32,
        pub at_ms: i64,
        /// Set when this change undid another.
        pub undoes: Option<u32>,
        /// False once any of its items has another plan than this change gave it.
        pub can_undo: bool,
        pub items: Vec<ItemEditView>,
    }

    pub struct ItemEditView {
        pub item: Item,
        /// Both in words.
        pub before: String,
        pub after: String,
    }

    /// Returns the change that this makes.
    pub struct PriceUndo {
        pub server: String,
        /// Null means the latest that has not been undone, so repeating it goes further back.
        pub id: Option<u32>,
    }
}
