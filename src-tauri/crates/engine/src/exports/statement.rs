//! The monthly statement: each month's total, then its tools and its rails.

use std::collections::HashMap;

use jiff::ToSpan;
use tollbar_money::{Micros, Mode};

use super::Exports;
use super::sheet::Cell;
use crate::calendar::{Calendar, DateRange};
use crate::error::Error;
use crate::reports::{EarningsReport, Figures, GetEarningsReport};

pub const COLUMNS: &[&str] = &[
    "from",
    "to",
    "line",
    "name",
    "paid_calls",
    "charged$",
    "earned$",
    "cost$",
    "received$",
    "fees$",
    "profit$",
    "unspent_at_start$",
    "unspent_at_end$",
    "refunded$",
    "server_id",
];

/// Some of a line's cells, by column.
type Cells = Vec<(&'static str, Cell)>;

/// The columns that are not given stay empty.
fn line(report: &EarningsReport, kind: &str, mut cells: Cells) -> Vec<Cell> {
    cells.push(("from", Cell::Plain(report.from.clone())));
    cells.push(("to", Cell::Plain(report.to.clone())));
    cells.push(("line", Cell::Plain(kind.into())));
    let mut cells: HashMap<&str, Cell> = cells.into_iter().collect();
    COLUMNS
        .iter()
        .map(|column| cells.remove(column).unwrap_or(Cell::Empty))
        .collect()
}

fn sales(figures: &Figures) -> Cells {
    vec![
        ("paid_calls", figures.paid_calls.into()),
        ("charged$", figures.charged_micros.into()),
        ("refunded$", figures.refunded_micros.into()),
        ("earned$", figures.earned_micros.into()),
        ("cost$", figures.cost_micros.into()),
    ]
}

fn has_money(figures: &Figures) -> bool {
    figures.paid_calls > 0
        || figures.refunded_micros.is_positive()
        || figures.cost_micros.is_positive()
}

fn month(
    report: &EarningsReport,
    unspent_at_start: Micros,
    unspent_at_end: Micros,
) -> Vec<Vec<Cell>> {
    let mut total = sales(&report.total);
    total.extend([
        ("received$", report.received_micros.into()),
        ("fees$", report.fees_micros.into()),
        ("profit$", report.profit_micros.into()),
        ("unspent_at_start$", unspent_at_start.into()),
        ("unspent_at_end$", unspent_at_end.into()),
    ]);
    let mut lines = vec![line(report, "total", total)];
    for item in report.items.iter().filter(|item| has_money(&item.figures)) {
        let mut cells = sales(&item.figures);
        cells.push((
            "name",
            format!("{}/{}", item.server.label(), item.name).into(),
        ));
        cells.push(("server_id", item.server.server_id.clone().into()));
        lines.push(line(report, item.kind.as_str(), cells));
    }
    if report.adjustments_micros != Micros::ZERO {
        lines.push(line(
            report,
            "adjustments",
            vec![("earned$", report.adjustments_micros.into())],
        ));
    }
    for rail in &report.rails {
        let cells = vec![
            ("name", rail.rail.clone().into()),
            ("received$", rail.received_micros.into()),
            ("fees$", rail.fees_micros.into()),
        ];
        lines.push(line(report, "rail", cells));
    }
    lines
}

impl Exports {
    pub(super) async fn statement(
        &self,
        mode: Mode,
        range: &DateRange,
    ) -> Result<Vec<Vec<Cell>>, Error> {
        let calendar = Calendar::new(range.time_zone.as_deref())?;
        let ledger = self.ledgers.of(mode);
        let all_time = ledger.snapshot().await?.all_time().await?;
        let (first, last) = calendar.days(range, all_time.clone())?.into_inner();
        let before = ledger
            .money_between(all_time.start..calendar.start_ms(first))
            .await?;

        let mut unspent = before.received - before.earned;
        let mut rows = Vec::new();
        for start in first
            .first_of_month()
            .series(1.month())
            .take_while(|start| *start <= last)
        {
            let from = Some(start.max(first).to_string());
            let to = Some(start.last_of_month().min(last).to_string());
            let range = DateRange {
                from,
                to,
                last_days: None,
                time_zone: range.time_zone.clone(),
            };
            let report = self
                .reports
                .earnings_report(GetEarningsReport { mode, range })
                .await?;
            let at_end = unspent + report.received_micros - report.total.earned_micros;
            rows.extend(month(&report, unspent, at_end));
            unspent = at_end;
        }
        Ok(rows)
    }
}
