//! Exports, made a piece at a time, so that their size costs no memory.

mod file;
mod sheet;
mod statement;

pub use file::{ExportFile, Exports};
use sheet::{Cell, Sheet};

use crate::Engine;
use crate::api::*;
use crate::calendar::Calendar;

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
];
const PAYMENT_COLUMNS: &[&str] = &["id", "time", "kind", "rail", "reference", "buyer", "buyer_label", "amount$"];

fn call_row(call: CallView, calendar: &Calendar) -> Vec<Cell> {
    vec![
        call.id.into(),
        Cell::Plain(calendar.timestamp(call.at_ms)),
        call.server.into(),
        Cell::Plain(call.kind.as_str().into()),
        call.name.into(),
        call.buyer.into(),
        call.buyer_label.into(),
        call.charged_micros.into(),
        call.earned_micros.into(),
        call.cost_micros.into(),
        call.paid_by.into(),
        i64::from(call.duration_ms).into(),
        Cell::Flag(call.refunded),
        call.price_reason.into(),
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

impl Engine {
    /// Pages run from the newest row back, so what is sold meanwhile is in none of them.
    pub(crate) async fn export_piece(&self, ExportPiece { export, after }: ExportPiece) -> Result<ExportText, Error> {
        let Export { mode, subject, format, filter } = &export;
        let (mode, range, before) =
            (*mode, filter.range.clone().unwrap_or_default(), after.map(|cursor| cursor.before));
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
                let page =
                    self.call_list(CallList { mode, filter: filter.clone(), before, limit: ROWS_PER_PIECE }).await?;
                (CALL_COLUMNS, page.calls.into_iter().map(|call| call_row(call, &calendar)).collect(), page.next)
            }
            ExportSubject::Payments => {
                let page = self
                    .inflow_list(InflowList { mode, range, rail: filter.rail.clone(), before, limit: ROWS_PER_PIECE })
                    .await?;
                (
                    PAYMENT_COLUMNS,
                    page.inflows.into_iter().map(|inflow| payment_row(inflow, &calendar)).collect(),
                    page.next,
                )
            }
            ExportSubject::Statement => (statement::COLUMNS, self.statement(mode, &range).await?, None),
        };
        let rows_before = after.map(|cursor| cursor.rows);
        let text = Sheet { columns, format: *format }.piece(&rows, rows_before, next.is_none());
        let rows = rows_before.unwrap_or(0) + rows.len() as i64;
        let expected_rows = match after {
            Some(cursor) => cursor.expected_rows,
            None if next.is_none() => Some(rows),
            None => self.expected_rows(&export).await?,
        };
        Ok(ExportText {
            text,
            rows,
            expected_rows,
            next: next.map(|before| ExportCursor { before, rows, expected_rows }),
        })
    }

    async fn expected_rows(&self, Export { mode, subject, filter, .. }: &Export) -> Result<Option<i64>, Error> {
        if *subject != ExportSubject::Calls || filter.buyer.is_some() {
            return Ok(None);
        }
        let span_ms = filter.span_ms()?;
        let rollups = self.ledger(*mode).report(|books| books.by_product(span_ms)).await?;
        let wanted =
            rollups.iter().filter(|rollup| rollup.product.as_ref().is_some_and(|product| filter.wants(product)));
        Ok(Some(wanted.map(|rollup| rollup.tally.paid_calls).sum()))
    }
}
