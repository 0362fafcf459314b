//! Exports, made a piece at a time, so that their size costs no memory.

mod file;
mod sheet;
mod statement;
pub mod types;

use std::sync::Arc;

use parking_lot::Mutex;

use crate::calendar::Calendar;
use crate::changes::Changes;
use crate::error::Error;
use crate::history::{CallList, CallView, History, RowType};
use crate::ledgers::Ledgers;
use crate::reports::{InflowKind, InflowList, InflowView, Reports};
use file::Job;
use sheet::{Cell, Sheet};

pub use file::ExportFile;
pub use types::*;

const ROWS_PER_PIECE: u32 = 1000;

const CALL_COLUMNS: &[&str] = &[
    "call_id",
    "time",
    "server",
    "kind",
    "name",
    "buyer",
    "buyer_label",
    "charged$",
    "earned$",
    "cost$",
    "paid_by",
    "duration_ms",
    "refunded",
    "price_reason",
    "type",
    "refunded$",
    "server_id",
    "server_removed",
];
const PAYMENT_COLUMNS: &[&str] = &[
    "id",
    "time",
    "kind",
    "rail",
    "reference",
    "buyer",
    "buyer_label",
    "amount$",
];

fn call_row(call: CallView, calendar: &Calendar) -> Vec<Cell> {
    let row_type = match call.row_type {
        RowType::Call => "call",
        RowType::CallRefund => "call_refund",
        RowType::PaymentRefund => "payment_refund",
        RowType::DebtRepaid => "debt_repaid",
    };
    vec![
        call.id.map_or(Cell::Empty, Cell::Number),
        Cell::Plain(calendar.timestamp(call.at_ms)),
        call.server.into(),
        call.kind
            .map_or(Cell::Empty, |kind| Cell::Plain(kind.as_str().into())),
        call.name.into(),
        call.buyer.into(),
        call.buyer_label.into(),
        call.charged_micros.into(),
        call.earned_micros.into(),
        call.cost_micros.into(),
        call.paid_by.into(),
        call.duration_ms
            .map_or(Cell::Empty, |duration_ms| Cell::Number(duration_ms.into())),
        Cell::Flag(call.refunded),
        call.price_reason.into(),
        Cell::Plain(row_type.into()),
        call.refunded_micros.into(),
        call.server_id.into(),
        Cell::Flag(call.server_removed),
    ]
}

fn payment_row(inflow: InflowView, calendar: &Calendar) -> Vec<Cell> {
    let kind = match inflow.kind {
        InflowKind::Payment => "payment",
        InflowKind::Refund => "refund",
        InflowKind::WalletCall => "wallet_call",
    };
    vec![
        inflow.id.into(),
        Cell::Plain(calendar.timestamp(inflow.at_ms)),
        Cell::Plain(kind.into()),
        inflow.rail.into(),
        inflow.reference.into(),
        inflow.buyer.into(),
        inflow.buyer_label.into(),
        inflow.amount_micros.into(),
    ]
}

pub struct Exports {
    ledgers: Ledgers,
    history: Arc<History>,
    reports: Arc<Reports>,
    changes: Arc<Changes>,
    latest: Mutex<Option<Job>>,
}

impl Exports {
    pub fn new(
        ledgers: Ledgers,
        history: Arc<History>,
        reports: Arc<Reports>,
        changes: Arc<Changes>,
    ) -> Exports {
        Exports {
            ledgers,
            history,
            reports,
            changes,
            latest: Mutex::default(),
        }
    }

    /// Pages run from the newest row back, so what is sold meanwhile is in none of them.
    pub async fn export_piece(
        &self,
        ExportPiece { export, after }: ExportPiece,
    ) -> Result<ExportText, Error> {
        let Export {
            mode,
            subject,
            format,
            filter,
        } = &export;
        let mode = *mode;
        let range = filter.range.clone().unwrap_or_default();
        let before = after.map(|cursor| cursor.before);
        if *subject != ExportSubject::Calls
            && (filter.server.is_some() || filter.item.is_some() || filter.buyer.is_some())
        {
            return Err(Error::invalid(
                "Only an export of calls can be narrowed to a server, a tool or a buyer.",
                "Leave that out.",
            ));
        }
        let calendar = Calendar::new(range.time_zone.as_deref())?;
        let (columns, rows, next): (_, Vec<_>, _) = match subject {
            ExportSubject::Calls => {
                let before = if let Some(ExportPosition::Calls(cursor)) = before {
                    Some(cursor)
                } else {
                    None
                };
                let page = self
                    .history
                    .call_list(CallList {
                        mode,
                        filter: filter.clone(),
                        before,
                        limit: ROWS_PER_PIECE,
                    })
                    .await?;
                let rows = page.calls.into_iter().map(|call| call_row(call, &calendar));
                (
                    CALL_COLUMNS,
                    rows.collect(),
                    page.next.map(ExportPosition::Calls),
                )
            }
            ExportSubject::Payments => {
                let before = if let Some(ExportPosition::Payments(id)) = before {
                    Some(id)
                } else {
                    None
                };
                let rail = filter.rail.clone();
                let as_of = filter.as_of;
                let page = self
                    .reports
                    .inflow_list(InflowList {
                        mode,
                        range,
                        rail,
                        as_of,
                        before,
                        limit: ROWS_PER_PIECE,
                    })
                    .await?;
                let rows = page
                    .inflows
                    .into_iter()
                    .map(|inflow| payment_row(inflow, &calendar));
                (
                    PAYMENT_COLUMNS,
                    rows.collect(),
                    page.next.map(ExportPosition::Payments),
                )
            }
            ExportSubject::Statement => (
                statement::COLUMNS,
                self.statement(mode, &range).await?,
                None,
            ),
        };
        let rows_before = after.map(|cursor| cursor.rows);
        let text = Sheet {
            columns,
            format: *format,
        }
        .piece(&rows, rows_before, next.is_none());
        let rows = rows_before.unwrap_or(0) + rows.len() as i64;
        let expected_rows = match after {
            Some(cursor) => cursor.expected_rows,
            None if next.is_none() => Some(rows),
            None if *subject == ExportSubject::Calls => {
                self.history.count_rows(mode, filter).await?
            }
            None => None,
        };
        Ok(ExportText {
            text,
            rows,
            expected_rows,
            next: next.map(|before| ExportCursor {
                before,
                rows,
                expected_rows,
            }),
        })
    }
}
