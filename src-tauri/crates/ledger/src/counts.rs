//! Totals, and the events that add to them without moving money, such as 402s.
//!
//! Those events have no record of their own. Nor has demand, which is all that trying a price needs
//! to know of past calls.

use std::ops::AddAssign;

use foldhash::HashMap;
use tollbar_money::Micros;

/// The upper ends of all but the last of [`Tally::latencies`].
pub const LATENCY_BOUNDS_MS: [u32; 7] = [10, 30, 100, 300, 1000, 3000, 10_000];

/// The totals of some span of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub paid_calls: i64,
    pub charged: Micros,
    /// Charges that were given back, at the time of the refund. `earned` has them taken off, and
    /// `charged` does not.
    pub refunded: Micros,
    pub earned: Micros,
    pub received: Micros,
    /// What the calls on file cost the owner.
    pub cost: Micros,
    /// What free calls cost the owner.
    pub free_cost: Micros,
    pub free_calls: i64,
    pub failed_calls: i64,
    pub offers: i64,
    pub links_opened: i64,
    pub payments: i64,
    /// The sum over the calls in `latencies`.
    pub duration_ms: i64,
    /// Calls that ran, by how long they took.
    pub latencies: [i64; 8],
}

impl Tally {
    /// Every figure, in the order of the fields.
    pub fn figures(&mut self) -> impl Iterator<Item = &mut i64> {
        let figures = [
            &mut self.paid_calls,
            &mut self.charged.0,
            &mut self.refunded.0,
            &mut self.earned.0,
            &mut self.received.0,
            &mut self.cost.0,
            &mut self.free_cost.0,
            &mut self.free_calls,
            &mut self.failed_calls,
            &mut self.offers,
            &mut self.links_opened,
            &mut self.payments,
            &mut self.duration_ms,
        ];
        figures.into_iter().chain(&mut self.latencies)
    }
}

impl AddAssign<&Tally> for Tally {
    fn add_assign(&mut self, other: &Tally) {
        let mut other = *other;
        for (own, added) in self.figures().zip(other.figures()) {
            *own = own.saturating_add(*added);
        }
    }
}

/// An event that is only counted.
#[derive(Clone, Copy, Debug)]
pub enum Count {
    FreeCall,
    FailedCall,
    Offer,
    LinkOpened,
    Payment,
    /// A call ran on its server, however that ended.
    Run {
        duration_ms: u32,
    },
    /// A call was answered, and was not a retry.
    Answer {
        demand: Demand,
        charged: Micros,
    },
}

/// How an answered call was priced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Demand {
    /// Identifies the plan's rules, apart from their amounts.
    pub shape: i64,
    /// Which of those rules applied.
    pub lines: u64,
    pub units: Option<i64>,
    pub discount_percent: u8,
    pub is_allowance: bool,
}

/// The calls of one quarter hour that were priced alike.
pub struct DemandRecord {
    pub at_ms: i64,
    pub demand: Demand,
    pub calls: i64,
    pub charged: Micros,
}

#[derive(Clone, Copy, Default)]
pub struct DemandTotal {
    pub calls: i64,
    pub charged: Micros,
}

/// What was counted for one product in one quarter hour.
#[derive(Default)]
pub struct Counts {
    pub tally: Tally,
    pub demand: HashMap<Demand, DemandTotal>,
}

impl Counts {
    pub fn add(&mut self, count: Count) {
        match count {
            Count::FreeCall => self.tally.free_calls += 1,
            Count::FailedCall => self.tally.failed_calls += 1,
            Count::Offer => self.tally.offers += 1,
            Count::LinkOpened => self.tally.links_opened += 1,
            Count::Payment => self.tally.payments += 1,
            Count::Run { duration_ms } => self.add_run(duration_ms),
            Count::Answer { demand, charged } => self.add_demand(demand, charged),
        }
    }

    fn add_run(&mut self, duration_ms: u32) {
        let bucket = LATENCY_BOUNDS_MS.partition_point(|bound| *bound < duration_ms);
        self.tally.latencies[bucket] += 1;
        self.tally.duration_ms += i64::from(duration_ms);
    }

    fn add_demand(&mut self, demand: Demand, charged: Micros) {
        let total = self.demand.entry(demand).or_default();
        total.calls += 1;
        total.charged += charged;
    }
}
