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
        /// It is still on sale, but its schema is not the one it was priced with. Saving its plan clears this.
        pub schema_changed: bool,
        /// Set while a changed schema under its rules makes every call cost this, its dearest price.
        pub dearest_micros: Option<Micros>,
        /// Set when the mode takes wallets, and the price is above what some of them pay by default.
        pub wallet_note: Option<String>,
        pub day: DayFigures,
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
