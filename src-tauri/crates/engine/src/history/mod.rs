//! The rows behind what was earned, a page at a time.

mod selection;
pub mod types;

use std::sync::Arc;

use tollbar_ledger::{AdjustmentKind, AdjustmentRecord, CallRecord, Cursor, HistoryRow};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::ItemKind;

use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::setup::{Setup, SharedSetup};

pub use selection::{ProductFilter, Selection};
pub use types::*;

const HOUR_MS: i64 = 3_600_000;

/// What paid for a charge, in words. `protocol` is that of a wallet's payment.
pub fn paid_by(protocol: Option<&str>, charged: Micros, gifted: Micros) -> String {
    match protocol {
        Some(protocol) => protocol.into(),
        None if gifted == charged => "Gifted credit".into(),
        None => "Credit".into(),
    }
}

impl From<Cursor> for CallCursor {
    fn from(Cursor { call, adjustment }: Cursor) -> CallCursor {
        CallCursor { call, adjustment }
    }
}

impl From<CallCursor> for Cursor {
    fn from(CallCursor { call, adjustment }: CallCursor) -> Cursor {
        Cursor { call, adjustment }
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
        .map(|settlement| settlement.protocol.as_str());
    CallView {
        id: Some(call.id.0),
        server: Some(call.product.server_name.clone()),
        server_id: Some(call.product.server_id.to_string()),
        server_removed: setup.is_removed(call.product.server_id),
        kind: ItemKind::named(&call.product.kind),
        name: Some(call.product.name.clone()),
        paid_by: Some(paid_by(protocol, call.charged, call.gifted)),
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

pub struct History {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
}

impl History {
    pub fn new(setup: Arc<SharedSetup>, ledgers: Ledgers) -> History {
        History { setup, ledgers }
    }

    fn select(&self, mode: Mode, filter: &CallFilter) -> Result<Selection, Error> {
        let mut span_ms = filter.range.clone().unwrap_or_default().span_ms()?;
        if let Some(start) = filter.hour_ms {
            span_ms = start.max(span_ms.start)..start.saturating_add(HOUR_MS).min(span_ms.end);
        }
        let products = ProductFilter::new(
            &self.setup.current(),
            filter.server.as_deref(),
            filter.item.as_ref(),
        );
        let selection = Selection::new(&self.ledgers, mode, products, filter.buyer.as_deref())?;
        Ok(Selection {
            span_ms,
            ..selection
        })
    }

    pub async fn call_list(&self, input: CallList) -> Result<CallPage, Error> {
        let selection = self.select(input.mode, &input.filter)?;
        let as_of = input.filter.as_of.map(Into::into);
        let page = selection.page(as_of, input.before, input.limit).await?;
        let setup = self.setup.current();
        let view = |row: &HistoryRow| match row {
            HistoryRow::Call(call) => call_view(call, &setup),
            HistoryRow::Adjustment(adjustment) => adjustment_view(adjustment, &setup),
        };
        Ok(CallPage {
            calls: page.rows.iter().map(view).collect(),
            next: page.next,
        })
    }

    /// How many rows `call_list` has in all. `None` where the rollups cannot tell: for a buyer, or
    /// a past instant.
    pub async fn count_rows(&self, mode: Mode, filter: &CallFilter) -> Result<Option<i64>, Error> {
        let selection = self.select(mode, filter)?;
        if selection.buyer.is_some() {
            return Ok(None);
        }
        let mut books = selection.ledger.snapshot().await?;
        let rollups = books.by_product(selection.span_ms.clone()).await?;
        let now = books.as_of().await?;
        drop(books);
        if filter.as_of.is_some_and(|as_of| as_of != now.into()) {
            return Ok(None);
        }
        let wanted = rollups.iter().filter(|rollup| {
            let product = rollup.product.as_deref();
            product.is_some_and(|product| selection.includes(product))
        });
        let calls: i64 = wanted.map(|rollup| rollup.tally.paid_calls).sum();
        Ok(Some(calls + selection.count_adjustments().await?))
    }
}
