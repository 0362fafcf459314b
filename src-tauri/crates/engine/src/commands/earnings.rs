//! Totals, reports by calendar day, and the audit.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use tollbar_ledger::{Product, Rollup, Tally};
use tollbar_money::Micros;

use crate::Engine;
use crate::api::*;

/// Items with a series of their own in the chart. One more series takes the rest.
const OWN_SERIES: usize = 4;

impl Engine {
    pub(crate) async fn earnings(&self, GetEarnings { mode }: GetEarnings) -> Result<Earnings, Error> {
        let totals = self.ledger(mode).totals().await?;
        Ok(Earnings {
            mode,
            paid_calls: totals.paid_calls,
            charged_micros: totals.charged,
            earned_micros: totals.earned,
            received_micros: totals.received,
            unspent_micros: totals.unspent,
            pending_micros: totals.pending,
            fees_micros: totals.fees,
            debt_micros: totals.debt,
            pending_settlements: totals.pending_settlements,
            held_payments: totals.held_payments,
        })
    }

    pub(crate) async fn earnings_report(&self, input: GetEarningsReport) -> Result<EarningsReport, Error> {
        let zone = input.time_zone.as_deref().map_or_else(|| Ok(TimeZone::system()), TimeZone::get);
        let days = zone.and_then(|zone| midnights(Timestamp::now(), zone, input.days.clamp(1, 366)));
        let days = days.map_err(|error| Error::invalid(format!("The time zone cannot be used: {error}."), ""))?;
        let bounds_ms: Vec<i64> = days.iter().map(|(_, start_ms)| *start_ms).collect();
        let spans = self.ledger(input.mode).rollups(&bounds_ms).await?;
        let fees = self.ledger(input.mode).fees_since(bounds_ms[0]).await?;
        Ok(report(days.into_iter().map(|(date, _)| date), &spans, fees))
    }

    pub(crate) async fn audit(&self, RunAudit { mode }: RunAudit) -> Result<Audit, Error> {
        let tollbar_ledger::Audit { entries, problems } = self.ledger(mode).audit().await?;
        Ok(Audit { mode, balanced: problems.is_empty(), entries, problems, at_ms: tollbar_ledger::now_ms() })
    }
}

/// The start of each of the last `days` days, and of tomorrow.
fn midnights(now: Timestamp, zone: TimeZone, days: u16) -> Result<Vec<(Date, i64)>, jiff::Error> {
    let first = now.to_zoned_datetime(zone.clone()).date().checked_sub(i64::from(days - 1).days())?;
    let start = |date: Date| Ok((date, date.to_zoned_datetime(zone.clone())?.timestamp().as_millisecond()));
    first.series(1.day()).take(usize::from(days) + 1).map(start).collect()
}

fn sum<'a>(rollups: impl IntoIterator<Item = &'a Rollup>) -> Tally {
    let mut total = Tally::default();
    rollups.into_iter().for_each(|rollup| total += &rollup.tally);
    total
}

fn report(dates: impl Iterator<Item = Date>, spans: &[Vec<Rollup>], fees: Micros) -> EarningsReport {
    let mut by_product = BTreeMap::<&Arc<Product>, Tally>::new();
    for rollup in spans.iter().flatten() {
        if let Some(product) = &rollup.product {
            *by_product.entry(product).or_default() += &rollup.tally;
        }
    }
    let mut sold: Vec<_> = by_product.into_iter().filter(|(_, tally)| tally.paid_calls > 0).collect();
    sold.sort_by_key(|(_, tally)| std::cmp::Reverse((tally.earned, tally.charged)));

    let day = |(date, rollups): (Date, &Vec<Rollup>)| {
        let mut series_micros = vec![Micros::ZERO; OWN_SERIES + 1];
        for (product, tally) in rollups.iter().filter_map(|rollup| Some((rollup.product.as_ref()?, rollup.tally))) {
            let series = sold.iter().take(OWN_SERIES).position(|(own, _)| *own == product);
            series_micros[series.unwrap_or(OWN_SERIES)] += tally.earned;
        }
        let total = sum(rollups);
        DayEarnings { date: date.to_string(), paid_calls: total.paid_calls, earned_micros: total.earned, series_micros }
    };
    let item = |(product, tally): &(&Arc<Product>, Tally)| {
        Some(ItemEarnings {
            server: product.server_name.clone(),
            kind: ItemKind::named(&product.kind)?,
            name: product.name.clone(),
            paid_calls: tally.paid_calls,
            charged_micros: tally.charged,
            earned_micros: tally.earned,
        })
    };
    let total = sum(spans.iter().flatten());
    EarningsReport {
        paid_calls: total.paid_calls,
        charged_micros: total.charged,
        earned_micros: total.earned,
        received_micros: total.received,
        fees_micros: fees,
        adjustments_micros: sum(spans.iter().flatten().filter(|rollup| rollup.product.is_none())).earned,
        items: sold.iter().filter_map(item).collect(),
        days: dates.zip(spans).map(day).collect(),
        funnel: Funnel { offers: total.offers, links_opened: total.links_opened, payments: total.payments },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_follow_the_owners_clock_through_daylight_saving() {
        let zone = TimeZone::posix("NST3:30NDT,M3.2.0,M11.1.0").unwrap();
        let days = midnights("2027-03-15T03:00:00Z".parse().unwrap(), zone, 3).unwrap();
        assert_eq!(days[0].0.to_string(), "2027-03-13");
        let hours: Vec<i64> = days.windows(2).map(|day| (day[1].1 - day[0].1) / 3_600_000).collect();
        assert_eq!(hours, [24, 23, 24]);
    }
}
