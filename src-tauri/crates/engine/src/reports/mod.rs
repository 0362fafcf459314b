//! Reports for a range of the owner's days.

mod totals;
pub mod types;

use std::collections::BTreeMap;
use std::sync::Arc;

use tollbar_ledger::{
    BuyerTotals, Inflow, LATENCY_BOUNDS_MS, Product, RailTotal, Rollup, ServerId, Snapshot, Tally,
    count_customers,
};
use tollbar_money::Micros;
use tollbar_pricing::ItemKind;

use crate::calendar::{Calendar, DateRange};
use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::setup::{Setup, SharedSetup};
use totals::profit;

pub use types::*;

/// Items with a series of their own in the chart. One more series takes the rest.
const OWN_SERIES: usize = 4;
const BUYERS_LISTED: usize = 100;
const MAX_PAGE: u32 = 1000;

fn latency(tally: &Tally) -> Option<Latency> {
    let calls = Some(tally.latencies.iter().sum::<i64>()).filter(|calls| *calls > 0)?;
    let within = |percent: i64| {
        let covers = |bucket: &usize| {
            tally.latencies[..=*bucket].iter().sum::<i64>() * 100 >= calls * percent
        };
        (0..LATENCY_BOUNDS_MS.len())
            .find(covers)
            .map(|bucket| LATENCY_BOUNDS_MS[bucket])
    };
    Some(Latency {
        mean_ms: (tally.duration_ms / calls) as u32,
        half_within_ms: within(50),
        most_within_ms: within(95),
    })
}

fn figures(tally: &Tally) -> Figures {
    let Tally {
        paid_calls,
        free_calls,
        failed_calls,
        offers,
        links_opened,
        payments,
        ..
    } = *tally;
    Figures {
        charged_micros: tally.charged,
        refunded_micros: tally.refunded,
        earned_micros: tally.earned,
        cost_micros: tally.cost + tally.free_cost,
        free_cost_micros: tally.free_cost,
        after_costs_micros: profit(tally, Micros::ZERO),
        latency: latency(tally),
        paid_calls,
        free_calls,
        failed_calls,
        offers,
        links_opened,
        payments,
    }
}

fn rank(tally: &Tally) -> impl Ord + use<> {
    std::cmp::Reverse((
        tally.earned,
        tally.charged,
        tally.free_calls + tally.failed_calls + tally.offers,
    ))
}

fn sales(tally: &Tally) -> Sales {
    Sales {
        paid_calls: tally.paid_calls,
        charged_micros: tally.charged,
        refunded_micros: tally.refunded,
        earned_micros: tally.earned,
        cost_micros: tally.cost,
    }
}

fn server_of(product: &Product, setup: &Setup) -> ServerRef {
    ServerRef {
        server: product.server_name.clone(),
        server_id: product.server_id.to_string(),
        server_removed: setup.is_removed(product.server_id),
    }
}

fn by_server(rollups: &[Rollup], setup: &Setup) -> Vec<ServerFigures> {
    let mut servers = BTreeMap::<ServerId, (&Product, Tally)>::new();
    for (product, tally) in rollups
        .iter()
        .filter_map(|rollup| Some((rollup.product.as_deref()?, &rollup.tally)))
    {
        let (_, total) = servers
            .entry(product.server_id)
            .or_insert((product, Tally::default()));
        *total += tally;
    }
    let mut servers: Vec<_> = servers.into_values().collect();
    servers.sort_by_key(|(product, tally)| (rank(tally), product.server_name.clone()));
    servers
        .iter()
        .map(|(product, tally)| ServerFigures {
            server: server_of(product, setup),
            figures: figures(tally),
        })
        .collect()
}

fn rail_figures(total: RailTotal) -> RailFigures {
    let RailTotal {
        rail,
        payments,
        received,
        refunded,
        fees,
    } = total;
    RailFigures {
        rail,
        payments,
        received_micros: received,
        refunded_micros: refunded,
        fees_micros: fees,
    }
}

fn inflow_view(inflow: Inflow) -> InflowView {
    let kind = match inflow.amount.is_positive() {
        true if inflow.is_for_a_call => InflowKind::WalletCall,
        true => InflowKind::Payment,
        false => InflowKind::Refund,
    };
    let Inflow {
        id,
        at_ms,
        rail,
        reference,
        buyer,
        amount,
        ..
    } = inflow;
    InflowView {
        id,
        at_ms,
        kind,
        rail,
        reference,
        buyer: buyer.public_id.to_string(),
        buyer_label: buyer.label(),
        amount_micros: amount,
    }
}

async fn earnings(
    books: &mut dyn Snapshot,
    range: &DateRange,
    setup: &Setup,
) -> Result<EarningsReport, Error> {
    let calendar = Calendar::new(range.time_zone.as_deref())?;
    let days = calendar.days(range, books.all_time().await?)?;
    let (step, bounds_ms) = calendar.buckets(&days);
    let span_ms = calendar.start_ms(*days.start())..calendar.end_ms(*days.end());
    let mut rollups = books.by_product(span_ms.clone()).await?;
    let rails = books.by_rail(span_ms).await?;
    rollups.sort_by_key(|rollup| (rank(&rollup.tally), rollup.product.clone()));
    let mut total = Tally::default();
    let fees = rails.iter().map(|rail| rail.fees).sum();
    rollups.iter().for_each(|rollup| total += &rollup.tally);
    let items = || {
        rollups
            .iter()
            .filter_map(|rollup| Some((rollup.product.as_ref()?, &rollup.tally)))
    };

    let bucket = |(bounds, tally): (&[i64], Tally)| Bucket {
        start_ms: bounds[0],
        from: calendar.day_of(bounds[0]).to_string(),
        to: calendar.day_of(bounds[1] - 1).to_string(),
        figures: figures(&tally),
        series_micros: [Micros::ZERO; OWN_SERIES]
            .into_iter()
            .chain([tally.earned])
            .collect(),
    };
    let mut buckets: Vec<Bucket> = bounds_ms
        .windows(2)
        .zip(books.series(&bounds_ms, None).await?)
        .map(bucket)
        .collect();
    for (at, (product, _)) in items().take(OWN_SERIES).enumerate() {
        for (bucket, tally) in buckets
            .iter_mut()
            .zip(books.series(&bounds_ms, Some(product)).await?)
        {
            bucket.series_micros[at] = tally.earned;
            bucket.series_micros[OWN_SERIES] -= tally.earned;
        }
    }
    let listed = items().filter_map(|(product, tally)| {
        let server = server_of(product, setup);
        let name = product.name.clone();
        Some(ItemFigures {
            server,
            kind: ItemKind::named(&product.kind)?,
            name,
            figures: figures(tally),
        })
    });
    Ok(EarningsReport {
        from: days.start().to_string(),
        to: days.end().to_string(),
        as_of: books.as_of().await?.into(),
        total: figures(&total),
        received_micros: total.received,
        fees_micros: fees,
        profit_micros: profit(&total, fees),
        adjustments_micros: total.earned - items().map(|(_, tally)| tally.earned).sum(),
        servers: by_server(&rollups, setup),
        items: listed.collect(),
        rails: rails.into_iter().map(rail_figures).collect(),
        step,
        buckets,
    })
}

pub struct Reports {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
}

impl Reports {
    pub fn new(setup: Arc<SharedSetup>, ledgers: Ledgers) -> Reports {
        Reports { setup, ledgers }
    }

    pub async fn earnings_report(
        &self,
        GetEarningsReport { mode, range }: GetEarningsReport,
    ) -> Result<EarningsReport, Error> {
        let setup = self.setup.current();
        let mut books = self.ledgers.of(mode).snapshot().await?;
        earnings(&mut *books, &range, &setup).await
    }

    pub async fn buyer_report(
        &self,
        GetBuyerReport { mode, range }: GetBuyerReport,
    ) -> Result<BuyerReport, Error> {
        let BuyerTotals { mut buyers, as_of } =
            self.ledgers.of(mode).by_buyer(range.span_ms()?).await?;
        let mut total = Tally::default();
        buyers.iter().for_each(|(_, tally)| total += tally);
        buyers.sort_by_key(|(buyer, tally)| (rank(tally), buyer.id));
        let others = buyers.split_off(BUYERS_LISTED.min(buyers.len()));
        let listed = buyers.iter().map(|(buyer, tally)| BuyerFigures {
            buyer: buyer.public_id.to_string(),
            label: buyer.label(),
            first_buyer: buyer.first.as_ref().map(|it| it.public_id.to_string()),
            sales: sales(tally),
        });
        Ok(BuyerReport {
            as_of: as_of.into(),
            total: sales(&total),
            buyers: listed.collect(),
            other_buyers: count_customers(others.iter().map(|(buyer, _)| buyer)) as i64,
            other_earned_micros: others.iter().map(|(_, tally)| tally.earned).sum(),
        })
    }

    pub async fn inflow_list(&self, input: InflowList) -> Result<InflowPage, Error> {
        let span_ms = input.range.span_ms()?;
        let limit = input.limit.clamp(1, MAX_PAGE);
        let as_of = input.as_of.map(Into::into);
        let mut inflows = self
            .ledgers
            .of(input.mode)
            .inflows(
                span_ms,
                input.rail.as_deref(),
                as_of,
                input.before,
                limit + 1,
            )
            .await?;
        let has_more = inflows.len() > limit as usize;
        inflows.truncate(limit as usize);
        let next = inflows.last().filter(|_| has_more).map(|last| last.id);
        Ok(InflowPage {
            inflows: inflows.into_iter().map(inflow_view).collect(),
            next,
        })
    }
}
