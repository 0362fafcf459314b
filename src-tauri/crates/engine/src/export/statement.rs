//! The monthly statement: each month's total, then its tools and its rails.

use jiff::ToSpan;
use tollbar_money::{Micros, Mode};

use super::sheet::Cell;
use crate::Engine;
use crate::api::*;
use crate::calendar::Calendar;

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
];

/// `cells` start at the column `first`.
fn line(report: &EarningsReport, kind: &str, name: Option<String>, first: &str, cells: Vec<Cell>) -> Vec<Cell> {
    let mut row =
        vec![Cell::Plain(report.from.clone()), Cell::Plain(report.to.clone()), Cell::Plain(kind.into()), name.into()];
    row.resize_with(COLUMNS.iter().position(|column| *column == first).unwrap_or(row.len()), || Cell::Empty);
    row.extend(cells);
    row.resize_with(COLUMNS.len(), || Cell::Empty);
    row
}

fn sales(figures: &Figures) -> Vec<Cell> {
    vec![
        figures.paid_calls.into(),
        figures.charged_micros.into(),
        figures.earned_micros.into(),
        figures.cost_micros.into(),
    ]
}

fn month(report: &EarningsReport, unspent: [Micros; 2]) -> Vec<Vec<Cell>> {
    let money = [report.received_micros, report.fees_micros, report.profit_micros].into_iter().chain(unspent);
    let total = line(
        report,
        "total",
        None,
        "paid_calls",
        sales(&report.total).into_iter().chain(money.map(Cell::Money)).collect(),
    );
    let sold = report.items.iter().filter(|item| item.figures.paid_calls > 0 || item.figures.cost_micros.is_positive());
    let items = sold.map(|item| {
        line(
            report,
            item.kind.as_str(),
            Some(format!("{}/{}", item.server, item.name)),
            "paid_calls",
            sales(&item.figures),
        )
    });
    let adjustments = Some(report.adjustments_micros).filter(|amount| *amount != Micros::ZERO);
    let adjustments = adjustments.map(|amount| line(report, "adjustments", None, "earned$", vec![amount.into()]));
    let rails = report.rails.iter().map(|rail| {
        line(
            report,
            "rail",
            Some(rail.rail.clone()),
            "received$",
            vec![rail.received_micros.into(), rail.fees_micros.into()],
        )
    });
    [total].into_iter().chain(items).chain(adjustments).chain(rails).collect()
}

impl Engine {
    pub(super) async fn statement(&self, mode: Mode, range: &DateRange) -> Result<Vec<Vec<Cell>>, Error> {
        let (calendar, ledger) = (Calendar::new(range.time_zone.as_deref())?, self.ledger(mode));
        let all_time = ledger.report(|books| books.all_time()).await?;
        let (first, last) = calendar.days(range, all_time.clone())?.into_inner();
        let before = ledger.money_between(all_time.start..calendar.start_ms(first)).await?;

        let (mut unspent, mut rows) = (before.received - before.earned, Vec::new());
        for start in first.first_of_month().series(1.month()).take_while(|start| *start <= last) {
            let [from, to] = [start.max(first), start.last_of_month().min(last)].map(|day| Some(day.to_string()));
            let range = DateRange { from, to, last_days: None, time_zone: range.time_zone.clone() };
            let report = self.earnings_report(GetEarningsReport { mode, range }).await?;
            let at_end = unspent + report.received_micros - report.total.earned_micros;
            rows.extend(month(&report, [std::mem::replace(&mut unspent, at_end), at_end]));
        }
        Ok(rows)
    }
}
