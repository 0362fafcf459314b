//! The rows behind what was earned, a page at a time.

pub mod types;

use std::ops::Range;
use std::sync::Arc;

use tollbar_ledger::{
    AdjustmentKind, AdjustmentRecord, BuyerId, CallQuery, CallRecord, Cursor, HistoryRow, Product,
    ServerId,
};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::{Item, ItemKind};

use crate::buyers;
use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::setup::{Setup, SharedSetup};

pub use types::*;

const MAX_PAGE: u32 = 1000;
const HOUR_MS: i64 = 3_600_000;

/// In words, for a charge that no wallet paid.
pub fn kind_of_credit(charged: Micros, gifted: Micros) -> &'static str {
    if gifted == charged {
        "Gifted credit"
    } else {
        "Credit"
    }
}

impl From<tollbar_ledger::AsOf> for AsOf {
    fn from(
        tollbar_ledger::AsOf {
            call,
            adjustment,
            entry,
        }: tollbar_ledger::AsOf,
    ) -> AsOf {
        AsOf {
            call,
            adjustment,
            entry,
        }
    }
}

impl From<AsOf> for tollbar_ledger::AsOf {
    fn from(
        AsOf {
            call,
            adjustment,
            entry,
        }: AsOf,
    ) -> tollbar_ledger::AsOf {
        tollbar_ledger::AsOf {
            call,
            adjustment,
            entry,
        }
    }
}

/// What a call's row and its refund's row have in common.
fn about_call(call: &CallRecord, setup: &Setup) -> CallView {
    let protocol = call
        .settlement
        .as_ref()
        .map(|(_, protocol)| protocol.as_str());
    CallView {
        id: Some(call.id.0),
        server: Some(call.product.server_name.clone()),
        server_id: Some(call.product.server_id.to_string()),
        server_removed: setup.is_removed(call.product.server_id),
        kind: ItemKind::named(&call.product.kind),
        name: Some(call.product.name.clone()),
        paid_by: Some(
            protocol
                .unwrap_or(kind_of_credit(call.charged, call.gifted))
                .into(),
        ),
        refunded: call.is_returned,
        ..CallView::default()
    }
}

fn call_view(call: &CallRecord, setup: &Setup) -> CallView {
    CallView {
        row_type: RowType::Call,
        at_ms: call.at_ms,
        buyer: call.buyer.public_id.to_string(),
        buyer_label: call.buyer.label(),
        charged_micros: call.charged,
        earned_micros: call.earned,
        cost_micros: call.basis.cost,
        duration_ms: Some(call.duration_ms),
        price_reason: Some(call.basis.to_string()),
        ..about_call(call, setup)
    }
}

fn adjustment_view(adjustment: &AdjustmentRecord, setup: &Setup) -> CallView {
    CallView {
        row_type: match adjustment.kind {
            AdjustmentKind::CallRefund => RowType::CallRefund,
            AdjustmentKind::PaymentRefund => RowType::PaymentRefund,
            AdjustmentKind::DebtRepaid => RowType::DebtRepaid,
        },
        at_ms: adjustment.at_ms,
        buyer: adjustment.buyer.public_id.to_string(),
        buyer_label: adjustment.buyer.label(),
        refunded_micros: adjustment.refunded,
        earned_micros: adjustment.earned,
        ..adjustment
            .call
            .as_ref()
            .map(|call| about_call(call, setup))
            .unwrap_or_default()
    }
}

/// The server and the item that a list of calls is narrowed to.
#[derive(Clone)]
pub struct ProductFilter {
    server: Option<String>,
    /// `None` for a name that only removed servers have had.
    server_id: Option<ServerId>,
    item: Option<Item>,
}

impl ProductFilter {
    /// `None` if it would let everything through. `server` is an id or a name.
    pub fn new(setup: &Setup, server: Option<&str>, item: Option<&Item>) -> Option<ProductFilter> {
        (server.is_some() || item.is_some()).then(|| ProductFilter {
            server: server.map(String::from),
            server_id: server.and_then(|server| setup.server_id(server)),
            item: item.cloned(),
        })
    }

    pub fn includes(&self, product: &Product) -> bool {
        self.includes_server(product.server_id, &product.server_name)
            && self.includes_item(&product.kind, &product.name)
    }

    pub fn includes_server(&self, id: ServerId, name: &str) -> bool {
        match self.server_id {
            Some(wanted) => wanted == id,
            None => self.server.as_ref().is_none_or(|wanted| wanted == name),
        }
    }

    pub fn includes_item(&self, kind: &str, name: &str) -> bool {
        self.item
            .as_ref()
            .is_none_or(|item| item.kind.as_str() == kind && item.name == name)
    }
}

type IsWanted = Box<dyn Fn(&Product) -> bool + Send + Sync>;

/// A filter with its names looked up.
struct Search {
    span_ms: Range<i64>,
    buyer: Option<BuyerId>,
    is_wanted: Option<IsWanted>,
}

impl Search {
    fn query(&self) -> CallQuery<'_> {
        let is_wanted = self.is_wanted.as_deref().map(|is_wanted| is_wanted as _);
        CallQuery {
            span_ms: self.span_ms.clone(),
            buyer: self.buyer,
            is_wanted,
        }
    }
}

pub struct History {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
}

impl History {
    pub fn new(setup: Arc<SharedSetup>, ledgers: Ledgers) -> History {
        History { setup, ledgers }
    }

    fn search(&self, mode: Mode, filter: &CallFilter) -> Result<Search, Error> {
        let mut span_ms = filter.range.clone().unwrap_or_default().span_ms()?;
        if let Some(start) = filter.hour_ms {
            span_ms = start.max(span_ms.start)..start.saturating_add(HOUR_MS).min(span_ms.end);
        }
        let products = ProductFilter::new(
            &self.setup.current(),
            filter.server.as_deref(),
            filter.item.as_ref(),
        );
        Ok(Search {
            span_ms,
            buyer: filter
                .buyer
                .as_deref()
                .map(|buyer| buyers::find(&self.ledgers, mode, buyer).map(|buyer| buyer.id))
                .transpose()?,
            is_wanted: products.map(|products| -> IsWanted {
                Box::new(move |product| products.includes(product))
            }),
        })
    }

    pub async fn call_list(&self, input: CallList) -> Result<CallPage, Error> {
        let search = self.search(input.mode, &input.filter)?;
        let as_of = input.filter.as_of.map(Into::into);
        let before = input
            .before
            .map(|CallCursor { call, adjustment }| Cursor { call, adjustment });
        let page = self
            .ledgers
            .of(input.mode)
            .history(&search.query(), as_of, before, input.limit.min(MAX_PAGE))
            .await?;
        let setup = self.setup.current();
        let view = |row: &HistoryRow| match row {
            HistoryRow::Call(call) => call_view(call, &setup),
            HistoryRow::Adjustment(adjustment) => adjustment_view(adjustment, &setup),
        };
        Ok(CallPage {
            calls: page.rows.iter().map(view).collect(),
            next: page
                .next
                .map(|Cursor { call, adjustment }| CallCursor { call, adjustment }),
        })
    }

    /// How many rows `call_list` has in all. `None` where the rollups cannot tell: for a buyer, or a past instant.
    pub async fn count_rows(&self, mode: Mode, filter: &CallFilter) -> Result<Option<i64>, Error> {
        let search = self.search(mode, filter)?;
        let ledger = self.ledgers.of(mode);
        if search.buyer.is_some() {
            return Ok(None);
        }
        let mut books = ledger.snapshot().await?;
        let rollups = books.by_product(search.span_ms.clone()).await?;
        let now = books.as_of().await?;
        drop(books);
        if filter.as_of.is_some_and(|as_of| as_of != now.into()) {
            return Ok(None);
        }
        let is_wanted = |product: &Product| {
            search
                .is_wanted
                .as_ref()
                .is_none_or(|is_wanted| is_wanted(product))
        };
        let wanted = rollups
            .iter()
            .filter(|rollup| rollup.product.as_deref().is_some_and(is_wanted));
        let calls: i64 = wanted.map(|rollup| rollup.tally.paid_calls).sum();
        Ok(Some(
            calls + ledger.count_adjustments(&search.query()).await?,
        ))
    }
}
