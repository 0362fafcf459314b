//! The rows behind what was earned: charged calls, refunds and repaid debt. Free calls, failures
//! and 402s are only counted.

use tollbar_money::{Micros, Mode};
use tollbar_pricing::{Item, ItemKind};

use crate::calendar::DateRange;
use crate::data::data;

data! {
    /// The instant of a report, as the ids of the ledger's last rows. With it, a list or an export holds
    /// exactly the rows that the report counted.
    #[derive(Copy)]
    pub struct AsOf {
        pub call: i64,
        pub adjustment: i64,
        pub entry: i64,
    }

    /// What is left out does not narrow.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct CallFilter {
        pub range: Option<DateRange>,
        /// Narrows the range to the hour that starts then.
        pub hour_ms: Option<i64>,
        /// For an export of payments only.
        pub rail: Option<String>,
        /// An id or a name. A name means the server that has it now or, if none does, those that had it.
        pub server: Option<String>,
        pub item: Option<Item>,
        /// An id, or a label that only one buyer has.
        pub buyer: Option<String>,
        pub as_of: Option<AsOf>,
    }

    /// Where a page starts: it holds the calls, and the other rows, with smaller ids than these.
    /// The default is the end of the list.
    #[derive(Copy, Default)]
    pub struct CallCursor {
        pub call: i64,
        /// Zero lists calls only.
        pub adjustment: i64,
    }

    pub struct CallList {
        pub mode: Mode,
        pub filter: CallFilter,
        /// The `next` of the page before. Null starts at the newest.
        pub before: Option<CallCursor>,
        /// Up to 1,000.
        pub limit: u32,
    }

    pub struct CallPage {
        /// Newest first. A search that has read for long stops early, so a short page need not be the last.
        pub calls: Vec<CallView>,
        /// Null at the end.
        pub next: Option<CallCursor>,
    }

    #[derive(Copy, Default, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum RowType {
        #[default]
        Call,
        /// The owner gave a call's charge back.
        CallRefund,
        /// A payment's refund or dispute took back credit that had been spent.
        PaymentRefund,
        /// New credit paid for calls that the buyer owed for.
        DebtRepaid,
    }

    /// Each amount adds up, over the rows of a filter, to the figure of the same name.
    #[derive(Default)]
    pub struct CallView {
        #[serde(rename = "type")]
        pub row_type: RowType,
        /// The call's id. It is null, as are the server, the kind and the name, in a row that is about no call.
        pub id: Option<i64>,
        pub at_ms: i64,
        pub server: Option<String>,
        pub server_id: Option<String>,
        pub server_removed: bool,
        pub kind: Option<ItemKind>,
        pub name: Option<String>,
        pub buyer: String,
        pub buyer_label: Option<String>,
        pub charged_micros: Micros,
        /// The charge that a call's refund gave back.
        pub refunded_micros: Micros,
        /// For a call, the part of the charge that paid-for credit or a wallet covered. Negative for a refund.
        pub earned_micros: Micros,
        pub cost_micros: Micros,
        /// `Credit`, `Gifted credit`, `x402` or `MPP`.
        pub paid_by: Option<String>,
        pub duration_ms: Option<u32>,
        /// Why this price applied.
        pub price_reason: Option<String>,
        /// Set on a call that was refunded, and on its refund.
        pub refunded: bool,
    }
}
