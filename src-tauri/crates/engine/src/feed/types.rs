//! The feed: recent calls and refunds from memory, and older paid ones from the ledger.

use tollbar_money::{Micros, Mode};
use tollbar_pricing::{Item, ItemKind};

use crate::data::data;
use crate::history::CallCursor;
use crate::rails::WalletPayment;

data! {
    /// Which rows to list. It means the same for the calls in memory and for those on file.
    #[derive(Default)]
    pub struct FeedFilter {
        /// An id or a name. It alone narrows a page's `counts` and `bars` too.
        pub server: Option<String>,
        pub outcome: Option<Outcome>,
        #[ts(optional)]
        pub item: Option<Item>,
        /// An id or a label.
        #[ts(optional)]
        pub buyer: Option<String>,
        /// Shows one caller's repeated 402s for one thing as a single row.
        #[ts(optional)]
        pub fold: Option<bool>,
        /// Part of a tool's name or of a buyer, or a call's id.
        pub search: String,
    }

    /// The newest rows. It reads no call from the ledger, so it can be asked for with every change.
    pub struct GetFeed {
        pub mode: Mode,
        pub filter: FeedFilter,
        /// The span of `counts` and `bars`, from 120 to 3600. Rows may be older.
        pub window_seconds: u32,
        /// Only rows with a greater `seq`; zero for all.
        pub after_seq: u64,
        pub limit: u32,
        /// Shows the feed as it stood at this time, for a paused list.
        #[ts(optional)]
        pub until_ms: Option<i64>,
    }

    /// The rows after a page: all that are still in memory, and then the paid calls and
    /// refunds on file. None of those is listed twice or left out, however many come meanwhile.
    pub struct GetOlderFeed {
        pub mode: Mode,
        pub filter: FeedFilter,
        /// The `next` of the page before, which had the same filter.
        pub before: FeedCursor,
        /// How many rows to read from the file, up to 1,000. A search may keep fewer of them.
        pub limit: u32,
    }

    pub struct FeedCursor {
        pub position: FeedPosition,
        /// When the first page was read. Later calls are in no page.
        pub until_ms: i64,
        /// The rows that were listed from memory, and so are not to be listed from the file.
        pub listed: Vec<FileId>,
    }

    /// A row's id in the ledger.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum FileId {
        Call(i64),
        Adjustment(i64),
    }

    #[derive(Copy)]
    #[serde(tag = "source", rename_all = "snake_case")]
    pub enum FeedPosition {
        Memory {
            before_seq: u64,
            /// The greatest id of a paid call when the first page was read, if memory had one.
            last_call: Option<i64>,
        },
        File { before: CallCursor },
    }

    pub struct FeedRows {
        /// Newest first.
        pub rows: Vec<FeedRow>,
        /// Null at the end.
        pub next: Option<FeedCursor>,
    }

    pub struct FeedPage {
        /// Newest first.
        pub rows: Vec<FeedRow>,
        /// For `feed_older`. Null at the end.
        pub next: Option<FeedCursor>,
        /// Exact, however many rows are still held.
        pub counts: OutcomeCounts,
        /// 120 equal spans that end now, oldest first.
        pub bars: Vec<OutcomeCounts>,
        pub bar_seconds: u32,
        /// How many calls since Tollbar started would have a row, but are past `limit` or no longer held.
        /// Null where that cannot be known: with an item, a buyer, a search or `until_ms`.
        pub skipped: Option<u64>,
        /// The `seq` of this mode's latest row, whatever the filters.
        pub last_seq: u64,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Outcome {
        Paid,
        Free,
        /// A 402.
        PaymentRequired,
        Failed,
        /// Tollbar turned it away before it reached the server: for its key, a limit, or its arguments.
        Refused,
        /// A wallet's payment of unknown outcome. The row is replaced once that is known.
        Pending,
        /// The owner gave a call's charge back. It is no call, so no count includes it.
        Refund,
    }

    #[derive(Copy, Default)]
    pub struct OutcomeCounts {
        pub paid: u32,
        pub free: u32,
        pub payment_required: u32,
        pub failed: u32,
        pub refused: u32,
        pub pending: u32,
    }

    pub struct FeedRow {
        /// Counts the rows of one mode from when Tollbar started.
        pub seq: u64,
        /// Stays the same while 402s fold into the row, and when a pending payment is resolved.
        /// A row from the file has a negative one.
        pub id: i64,
        /// Set on a row that was read from the ledger. Its `seq` is zero.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub on_file: Option<bool>,
        /// How many calls it stands for: none for a refund. The other fields are those of the latest.
        pub repeats: u32,
        pub at_ms: i64,
        pub outcome: Outcome,
        pub server: String,
        pub server_id: String,
        pub server_removed: bool,
        pub kind: ItemKind,
        pub name: String,
        /// The buyer's label or id. Null for a caller who has never paid.
        pub buyer: Option<String>,
        pub buyer_id: Option<String>,
        /// What was charged, or for a 402 what was asked. Negative for a refund.
        pub amount_micros: Option<Micros>,
        /// `Credit`, `Gifted credit`, `Allowance`, `Earlier call`, `x402` or `MPP`.
        pub paid_by: Option<String>,
        pub wallet: Option<WalletPayment>,
        pub duration_ms: Option<u32>,
        /// The ledger's id, as on the buyer's receipt. A refund has that of its call.
        pub call_id: Option<i64>,
        /// When the owner gave its charge back.
        pub refunded_at_ms: Option<i64>,
        /// Why it failed or was refused, or what is being done about it while it is pending.
        pub reason: Option<String>,
    }

    /// A refund's row opens the story of its call.
    /// Fails with `not_found` once the feed has let the row go, unless its call is on file.
    pub struct FeedCall {
        pub mode: Mode,
        pub id: i64,
        /// The row's `call_id`, if it is a paid call or a refund.
        #[ts(optional)]
        pub call_id: Option<i64>,
    }

    pub struct CallStory {
        pub row: FeedRow,
        /// Why its price applied. Null if it got no quote.
        pub price_reason: Option<String>,
        /// Oldest first.
        pub steps: Vec<StoryStep>,
        /// The same request, with no key. Null unless its arguments are still held whole, which is also
        /// when `try_call` can run it again with them.
        pub curl: Option<String>,
        /// Null once they are no longer held.
        pub arguments: Option<Excerpt>,
        pub result: Option<Excerpt>,
    }

    pub struct StoryStep {
        pub kind: StoryStepKind,
        pub at_ms: i64,
        pub title: String,
        pub detail: String,
    }

    #[serde(rename_all = "snake_case")]
    pub enum StoryStepKind {
        Offer,
        Link,
        Webhook,
        /// The provider was asked about a payment before any webhook came.
        Asked,
        Retry,
        Ran,
        /// A wallet's authorization was verified.
        Wallet,
        Pending,
        Charged,
        Refunded,
        Failed,
    }

    /// The start of some JSON. It is cut short, and so does not parse, when `truncated` is set.
    pub struct Excerpt {
        pub text: String,
        pub truncated: bool,
        pub total_bytes: u64,
    }
}
