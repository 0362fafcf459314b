//! What the owner reads: totals, the rows behind them, and the audit.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use tollbar_money::Micros;

use crate::{
    AdjustmentKind, Basis, Buyer, BuyerId, CallId, DemandRecord, Error, Product, ServerId,
    SettlementId, Tally,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub tally: Tally,
    pub unspent: Micros,
    /// Settlements of unknown outcome, which no other total counts.
    pub pending: Micros,
    pub pending_settlements: i64,
    pub held_payments: i64,
    /// What buyers owe for credit that was spent and then taken back.
    pub debt: Micros,
    pub fees: Micros,
}

pub struct Rollup {
    /// `None` for payments, their refunds and repaid debt.
    pub product: Option<Arc<Product>>,
    pub tally: Tally,
}

pub struct BuyerTotals {
    pub buyers: Vec<(Buyer, Tally)>,
    pub as_of: AsOf,
}

pub struct RailTotal {
    pub rail: String,
    pub payments: i64,
    /// Less refunds.
    pub received: Micros,
    pub refunded: Micros,
    pub fees: Micros,
}

/// Money that came in through a rail, or went back out.
pub struct Inflow {
    pub id: i64,
    pub at_ms: i64,
    pub rail: String,
    pub reference: String,
    pub buyer: Buyer,
    pub amount: Micros,
    pub is_for_a_call: bool,
}

pub struct CallRecord {
    pub id: CallId,
    pub at_ms: i64,
    pub buyer: Buyer,
    pub product: Arc<Product>,
    pub charged: Micros,
    pub earned: Micros,
    pub gifted: Micros,
    pub duration_ms: u32,
    pub basis: Basis,
    pub settlement: Option<CallSettlement>,
    pub is_returned: bool,
}

/// The wallet's payment that paid for a call.
pub struct CallSettlement {
    pub id: SettlementId,
    pub protocol: String,
}

pub struct CallQuery<'a> {
    pub span_ms: Range<i64>,
    pub buyer: Option<BuyerId>,
    pub is_wanted: Option<&'a (dyn Fn(&Product) -> bool + Sync)>,
}

impl Default for CallQuery<'_> {
    fn default() -> Self {
        CallQuery {
            span_ms: 0..i64::MAX,
            buyer: None,
            is_wanted: None,
        }
    }
}

pub struct CallPage {
    /// Newest first.
    pub calls: Vec<CallRecord>,
    /// What to ask for calls before, unless this was the last page.
    pub next: Option<CallId>,
}

/// The ids of a ledger's last rows at one instant. Rows are only ever added, so those up to here
/// stay the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsOf {
    pub call: i64,
    pub adjustment: i64,
    pub entry: i64,
}

/// Where a page starts: it holds calls and adjustments with smaller ids than these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub call: i64,
    pub adjustment: i64,
}

pub struct AdjustmentRecord {
    pub id: i64,
    pub at_ms: i64,
    pub kind: AdjustmentKind,
    pub buyer: Buyer,
    /// The call that was refunded.
    pub call: Option<Box<CallRecord>>,
    pub refunded: Micros,
    pub earned: Micros,
    /// The ledger's last call at the time, which places it among the calls.
    pub after_call: i64,
}

pub enum HistoryRow {
    Call(CallRecord),
    Adjustment(AdjustmentRecord),
}

pub struct HistoryPage {
    /// Newest first.
    pub rows: Vec<HistoryRow>,
    /// `None` at the end.
    pub next: Option<Cursor>,
}

#[derive(Debug)]
pub struct Audit {
    pub entries: i64,
    /// Empty when the books balance.
    pub problems: Vec<String>,
}

impl HistoryPage {
    /// Takes the newest `limit` rows of both lists, which were read from `start`.
    pub fn merge(
        page: CallPage,
        adjustments: Vec<AdjustmentRecord>,
        start: Cursor,
        limit: usize,
    ) -> HistoryPage {
        let mut calls = page.calls.into_iter().peekable();
        let mut adjustments = adjustments.into_iter().peekable();
        let mut rows = Vec::new();
        let mut next = start;
        while rows.len() < limit {
            // Calls before `page.next` have not been read, so adjustments from among them must
            // wait.
            let next_call = calls
                .peek()
                .map(|call| call.id)
                .or(page.next)
                .map_or(0, |id| id.0);
            if let Some(adjustment) =
                adjustments.next_if(|adjustment| adjustment.after_call >= next_call)
            {
                next.adjustment = adjustment.id;
                rows.push(HistoryRow::Adjustment(adjustment));
            } else if let Some(call) = calls.next() {
                next.call = call.id.0;
                rows.push(HistoryRow::Call(call));
            } else {
                break;
            }
        }
        if calls.peek().is_none() {
            next.call = page.next.map_or(0, |id| id.0);
        }
        let has_more = next.call > 0 || adjustments.peek().is_some();
        HistoryPage {
            rows,
            next: has_more.then_some(next),
        }
    }
}

/// The books at one instant, so that figures read one after another agree. Times count in whole
/// quarter hours.
#[async_trait]
pub trait Snapshot: Send {
    async fn as_of(&mut self) -> Result<AsOf, Error>;

    /// From the first quarter hour with anything in it to the end of the last.
    async fn all_time(&mut self) -> Result<Range<i64>, Error>;

    async fn by_product(&mut self, span_ms: Range<i64>) -> Result<Vec<Rollup>, Error>;

    /// Fees are what providers have kept of payments, and charged for disputes.
    async fn by_rail(&mut self, span_ms: Range<i64>) -> Result<Vec<RailTotal>, Error>;

    /// A total for each span from one bound to the next: of one product, or of everything.
    async fn series(
        &mut self,
        bounds_ms: &[i64],
        product: Option<&Product>,
    ) -> Result<Vec<Tally>, Error>;
}

#[async_trait]
pub trait ReportStore {
    /// It keeps a connection until it is dropped, so drop it before reading anything else.
    async fn snapshot(&self) -> Result<Box<dyn Snapshot>, Error>;

    async fn totals(&self) -> Result<Totals, Error>;

    /// The counts of the last seconds may be missing, so it costs no write.
    async fn money_between(&self, span_ms: Range<i64>) -> Result<Tally, Error>;

    /// Reads every call of that time.
    async fn by_buyer(&self, span_ms: Range<i64>) -> Result<BuyerTotals, Error>;

    /// A page of charged calls, newest first.
    async fn calls(
        &self,
        query: &CallQuery<'_>,
        before: Option<CallId>,
        limit: u32,
    ) -> Result<CallPage, Error>;

    /// A page of calls and adjustments in one list. Without `as_of`, the list is as of its first
    /// page.
    async fn history(
        &self,
        query: &CallQuery<'_>,
        as_of: Option<AsOf>,
        before: Option<Cursor>,
        limit: u32,
    ) -> Result<HistoryPage, Error>;

    /// The refund of a call, if it has had one.
    async fn refund_of(&self, call: CallId) -> Result<Option<AdjustmentRecord>, Error>;

    async fn count_adjustments(&self, query: &CallQuery<'_>) -> Result<i64, Error>;

    /// A page of the money that came in through the rails, or went back out. Newest first.
    async fn inflows(
        &self,
        span_ms: Range<i64>,
        rail: Option<&str>,
        as_of: Option<AsOf>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Inflow>, Error>;

    /// How one product's answered calls were priced. It is kept for eight days.
    async fn demand(
        &self,
        server: ServerId,
        kind: &str,
        name: &str,
        since_ms: i64,
    ) -> Result<Vec<DemandRecord>, Error>;

    /// Rebuilds every balance and total from the entries, and says where the books disagree.
    async fn audit(&self) -> Result<Audit, Error>;
}
