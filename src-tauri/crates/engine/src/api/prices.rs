//! What a server offers, and what each thing costs.

use serde_json::Value;
use tollbar_money::Micros;
pub use tollbar_pricing::{Item, ItemKind, Price};

use super::data;

data! {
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
}

impl std::fmt::Display for CatalogWarning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}. {}\n{}", self.title, self.text, self.next_step)
    }
}
