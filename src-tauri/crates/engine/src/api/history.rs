//! The charged calls on file. Free calls, failures and 402s are only counted.

use tollbar_money::{Micros, Mode};

use super::{DateRange, Item, ItemKind, data};

data! {
    /// What is left out does not narrow.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct CallFilter {
        pub range: Option<DateRange>,
        /// Narrows the range to the hour that starts then.
        pub hour_ms: Option<i64>,
        /// For an export of payments only.
        pub rail: Option<String>,
        /// By name, even if it has been removed.
        pub server: Option<String>,
        pub item: Option<Item>,
        /// An id, or a label that only one buyer has.
        pub buyer: Option<String>,
    }

    pub struct CallList {
        pub mode: Mode,
        pub filter: CallFilter,
        /// The `next` of the page before. Null starts at the newest.
        pub before: Option<i64>,
        /// Up to 1,000.
        pub limit: u32,
    }

    pub struct CallPage {
        /// Newest first. A search that has read for long stops early, so a short page need not be the last.
        pub calls: Vec<CallView>,
        /// Null at the end.
        pub next: Option<i64>,
    }

    pub struct CallView {
        pub id: i64,
        pub at_ms: i64,
        pub server: String,
        pub kind: ItemKind,
        pub name: String,
        pub buyer: String,
        pub buyer_label: Option<String>,
        pub charged_micros: Micros,
        /// The part of the charge that paid-for credit or a wallet covered.
        pub earned_micros: Micros,
        pub cost_micros: Micros,
        /// `Credit`, `Gifted credit`, `x402` or `MPP`.
        pub paid_by: String,
        pub duration_ms: u32,
        /// Why this price applied.
        pub price_reason: String,
        pub refunded: bool,
    }
}
