//! Totals, reports by calendar day, and the audit.

use tollbar_ledger::Tally;
use tollbar_money::Micros;

use crate::Engine;
use crate::api::*;
use crate::calendar::Calendar;

/// Items with a series of their own in the chart. One more series takes the rest.
const OWN_SERIES: usize = 4;

impl Engine {
    pub(crate) async fn earnings(&self, GetEarnings { mode }: GetEarnings) -> Result<Earnings, Error> {
        let totals = self.ledger(mode).totals().await?;
        Ok(Earnings {
            mode,
            paid_calls: totals.tally.paid_calls,
            charged_micros: totals.tally.charged,
            earned_micros: totals.tally.earned,
            received_micros: totals.tally.received,
            unspent_micros: totals.unspent,
            pending_micros: totals.pending,
            fees_micros: totals.fees,
            cost_micros: totals.tally.cost + totals.tally.free_cost,
            free_cost_micros: totals.tally.free_cost,
            profit_micros: profit(&totals.tally, totals.fees),
            debt_micros: totals.debt,
            pending_settlements: totals.pending_settlements,
            held_payments: totals.held_payments,
        })
    }

    pub(crate) async fn earnings_report(&self, input: GetEarningsReport) -> Result<EarningsReport, Error> {
        let calendar = Calendar::new(input.time_zone.as_deref())?;
        let dates = calendar.last_days(input.days.clamp(1, 366));
        let starts = dates.iter().map(|date| calendar.start_ms(*date));
        let bounds_ms: Vec<i64> = starts.chain(dates.last().map(|last| calendar.end_ms(*last))).collect();
        let (span_ms, mut books) = (bounds_ms[0]..bounds_ms[dates.len()], self.ledger(input.mode).snapshot().await?);
        let (rollups, fees) = (books.by_product(span_ms.clone()).await?, books.fees(span_ms).await?);
        let mut total = Tally::default();
        rollups.iter().for_each(|rollup| total += &rollup.tally);
        let mut sold: Vec<_> =
            rollups.iter().filter_map(|rollup| Some((rollup.product.as_ref()?, rollup.tally))).collect();
        sold.retain(|(_, tally)| tally.paid_calls > 0);
        sold.sort_by_key(|(_, tally)| std::cmp::Reverse((tally.earned, tally.charged)));
        let mut days: Vec<DayEarnings> = (dates.iter().zip(books.series(&bounds_ms, None).await?))
            .map(|(date, tally)| DayEarnings {
                date: date.to_string(),
                paid_calls: tally.paid_calls,
                earned_micros: tally.earned,
                series_micros: vec![Micros::ZERO; OWN_SERIES + 1],
            })
            .collect();
        for (at, (product, _)) in sold.iter().enumerate() {
            for (day, tally) in days.iter_mut().zip(books.series(&bounds_ms, Some(product)).await?) {
                day.series_micros[at.min(OWN_SERIES)] += tally.earned;
            }
        }
        let items = sold.iter().filter_map(|(product, tally)| {
            Some(ItemEarnings {
                server: product.server_name.clone(),
                kind: ItemKind::named(&product.kind)?,
                name: product.name.clone(),
                paid_calls: tally.paid_calls,
                charged_micros: tally.charged,
                earned_micros: tally.earned,
            })
        });
        Ok(EarningsReport {
            paid_calls: total.paid_calls,
            charged_micros: total.charged,
            earned_micros: total.earned,
            received_micros: total.received,
            fees_micros: fees,
            cost_micros: total.cost + total.free_cost,
            free_cost_micros: total.free_cost,
            profit_micros: profit(&total, fees),
            adjustments_micros: rollups
                .iter()
                .filter(|rollup| rollup.product.is_none())
                .map(|rollup| rollup.tally.earned)
                .sum(),
            items: items.collect(),
            days,
            funnel: Funnel { offers: total.offers, links_opened: total.links_opened, payments: total.payments },
        })
    }

    pub(crate) async fn audit(&self, RunAudit { mode }: RunAudit) -> Result<Audit, Error> {
        let tollbar_ledger::Audit { entries, problems } = self.ledger(mode).audit().await?;
        Ok(Audit { mode, balanced: problems.is_empty(), entries, problems, at_ms: tollbar_ledger::now_ms() })
    }
}

fn profit(tally: &Tally, fees: Micros) -> Micros {
    tally.earned - tally.cost - tally.free_cost - fees
}
