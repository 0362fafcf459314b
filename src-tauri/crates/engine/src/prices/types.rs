//! What a server offers, and what each thing costs.

use serde_json::Value;
use tollbar_money::Micros;
use tollbar_pricing::{FormField, Item, ItemKind, PlanChange, PlanDraft, Price, ValueKind};

use crate::data::data;

data! {
    /// Reads an amount as every command does, so that a form can show it before it is sent.
    pub struct AmountRead {
        pub text: String,
    }

    pub struct PriceList {
        pub server: String,
    }

    pub struct PriceSheet {
        pub items: Vec<ItemView>,
        /// The sum over all items.
        pub day: DayFigures,
        /// Since midnight UTC: what counts against the server's two caps on free calls.
        pub free_cost_today_micros: Micros,
        pub stranger_calls_today: i64,
    }

    pub struct ItemView {
        pub kind: ItemKind,
        pub name: String,
        pub description: String,
        /// What `try_call` takes, as a JSON Schema: a tool's own, or one made from a prompt's arguments
        /// or a template's URI.
        #[ts(type = "unknown")]
        pub input_schema: Value,
        /// The base price.
        pub price: Price,
        pub rules: u32,
        pub free_per_day: u32,
        /// The whole plan in words.
        pub summary: String,
        /// It appeared after the server was added, and the owner has not yet priced or hidden it.
        pub is_new: bool,
        /// Its schema is not the one it was priced with. Saving its plan clears this.
        pub schema_changed: bool,
        /// Its plan no longer fits its schema, so it is not sold until the plan is mended.
        pub paused: bool,
        /// Why it is paused, or which defaults of its priced arguments have changed.
        pub schema_detail: Option<String>,
        /// Always null, since a change of schema raises no price. It stays for programs that read it.
        pub dearest_micros: Option<Micros>,
        /// Set when the mode takes wallets, and the price is above what some of them pay by default.
        pub wallet_note: Option<String>,
        pub day: DayFigures,
    }

    /// Something about what a server offers that waits for the owner. A server has at most one of each kind.
    pub struct CatalogWarning {
        pub server: String,
        pub kind: CatalogWarningKind,
        pub title: String,
        pub text: String,
        /// What to do about it on the command line.
        pub next_step: String,
        /// The first item that it is about.
        pub item: Option<Item>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum CatalogWarningKind {
        /// Plans no longer fit their items, which are not sold.
        Paused,
        /// Schemas have changed under plans that still apply.
        Changed,
        /// The server failed to give one of its lists.
        Unlisted,
    }

    /// The last 24 hours, in the server's mode.
    #[derive(Default)]
    pub struct DayFigures {
        /// Paid and free calls that were answered.
        pub calls: i64,
        pub paid_calls: i64,
        /// 402s sent.
        pub offers: i64,
        /// Payments made at the links in those 402s.
        pub payments: i64,
        pub earned_micros: Micros,
    }

    /// Sets the base price, as one change. Rules, allowance and cost stay.
    pub struct PriceSet {
        pub server: String,
        /// Null sets everything that the server offers now.
        pub items: Option<Vec<Item>>,
        /// As typed: an amount, `free` or `hidden`.
        pub price: String,
    }

    pub struct PriceChange {
        /// For `price_undo`. Null if nothing changed.
        pub id: Option<u32>,
        pub wallet_note: Option<String>,
        /// The first item's base price, and its whole plan in words.
        pub price: Price,
        pub summary: String,
        pub items: Vec<Item>,
        /// Pricing all that a server offers shares its log messages too.
        pub began_sharing_logs: bool,
    }

    /// Reads a price as `price_set` would, and saves nothing.
    pub struct PricePreview {
        pub server: String,
        pub item: Item,
        pub price: String,
    }

    pub struct PriceEffect {
        pub wallet_note: Option<String>,
        pub price: Price,
        /// Answered calls in the last 24 hours, and what they would have cost with this base price.
        pub calls: i64,
        pub would_charge_micros: Micros,
    }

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
        /// What a trial call takes.
        pub form: Vec<FormField>,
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

    /// Makes the same change to each item's plan, for all of them or for none. An error names its `field`.
    /// A change with nothing in it accepts the items' present schemas.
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

impl std::fmt::Display for CatalogWarning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}. {}\n{}", self.title, self.text, self.next_step)
    }
}
