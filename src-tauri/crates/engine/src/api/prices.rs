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
    }

    pub struct ItemView {
        pub kind: ItemKind,
        pub name: String,
        pub description: String,
        /// What `try_call` takes, as a JSON Schema: a tool's own, or one made from a prompt's arguments
        /// or a template's URI.
        #[ts(type = "unknown")]
        pub input_schema: Value,
        pub price: Price,
        /// It appeared after the server was added, and the owner has not yet priced or hidden it.
        pub is_new: bool,
        /// It is still on sale, but its schema is not the one it was priced with. Setting a price clears this.
        pub schema_changed: bool,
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

    pub struct PriceSet {
        pub server: String,
        /// Null sets everything that the server offers now.
        pub item: Option<Item>,
        /// As typed: an amount, `free` or `hidden`.
        pub price: String,
    }

    pub struct PriceChange {
        pub wallet_note: Option<String>,
        pub price: Price,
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
        /// Answered calls in the last 24 hours, and what they would have cost at this price.
        pub calls: i64,
        pub would_charge_micros: Micros,
    }
}
