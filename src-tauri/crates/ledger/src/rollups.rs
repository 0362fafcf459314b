//! Totals by quarter hour and by day, for each product and for all, so that no report has to read calls.

use std::ops::{AddAssign, Range};
use std::sync::LazyLock;

use rusqlite::{Connection, Row, params_from_iter};
use tollbar_money::Micros;

pub const QUARTER_MS: i64 = 15 * 60 * 1000;
/// The lengths of a period, in quarter hours.
pub const QUARTER: i64 = 1;
pub const DAY: i64 = 96;
pub const ALL_PRODUCTS: i64 = -1;
pub const NO_PRODUCT: i64 = 0;
/// The upper ends of all but the last of [`Tally::latencies`].
pub const LATENCY_BOUNDS_MS: [u32; 7] = [10, 30, 100, 300, 1000, 3000, 10_000];

pub fn quarter_of(at_ms: i64) -> i64 {
    at_ms / QUARTER_MS
}

/// The fewest runs of periods that make up these quarter hours.
pub fn cover(quarters: Range<i64>) -> Vec<(i64, Range<i64>)> {
    let days = (quarters.start + DAY - 1) / DAY..quarters.end / DAY;
    let mut runs = match days.is_empty() {
        true => vec![(QUARTER, quarters)],
        false => {
            vec![
                (QUARTER, quarters.start..days.start * DAY),
                (QUARTER, days.end * DAY..quarters.end),
                (DAY, days),
            ]
        }
    };
    runs.retain(|(_, periods)| !periods.is_empty());
    runs
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub paid_calls: i64,
    pub charged: Micros,
    /// Charges that were given back, at the time of the refund. `earned` has them taken off, and `charged` does not.
    pub refunded: Micros,
    pub earned: Micros,
    pub received: Micros,
    /// What the calls on file cost the owner, and what free calls did.
    pub cost: Micros,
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

/// In the order of [`Tally::columns`].
const COLUMNS: [&str; 21] = [
    "paid_calls",
    "charged",
    "refunded",
    "earned",
    "received",
    "cost",
    "free_cost",
    "free_calls",
    "failed_calls",
    "offers",
    "links_opened",
    "payments",
    "duration_ms",
    "within_10ms",
    "within_30ms",
    "within_100ms",
    "within_300ms",
    "within_1s",
    "within_3s",
    "within_10s",
    "slower",
];

impl Tally {
    fn columns(&mut self) -> impl Iterator<Item = &mut i64> {
        let money = [
            &mut self.charged,
            &mut self.refunded,
            &mut self.earned,
            &mut self.received,
            &mut self.cost,
            &mut self.free_cost,
        ];
        let counts = [
            &mut self.free_calls,
            &mut self.failed_calls,
            &mut self.offers,
            &mut self.links_opened,
            &mut self.payments,
            &mut self.duration_ms,
        ];
        [&mut self.paid_calls]
            .into_iter()
            .chain(money.map(|amount| &mut amount.0))
            .chain(counts)
            .chain(&mut self.latencies)
    }

    /// The SQL for a sum of each column.
    pub(crate) fn sums() -> String {
        COLUMNS.map(|column| format!("sum({column})")).join(", ")
    }

    /// From a row that starts with [`Tally::sums`].
    pub(crate) fn read(row: &Row<'_>) -> rusqlite::Result<Tally> {
        let mut tally = Tally::default();
        for (at, column) in tally.columns().enumerate() {
            *column = row.get(at)?;
        }
        Ok(tally)
    }
}

impl AddAssign<&Tally> for Tally {
    fn add_assign(&mut self, other: &Tally) {
        self.columns()
            .zip({ *other }.columns())
            .for_each(|(own, other)| *own = own.saturating_add(*other));
    }
}

/// What one transaction adds to one row.
#[derive(Clone, Default)]
pub struct Addition {
    pub tally: Tally,
    /// The first and the last call.
    pub calls: Option<(i64, i64)>,
}

impl Addition {
    pub fn include_calls(&mut self, (first, last): (i64, i64)) {
        self.calls = Some(
            self.calls
                .map_or((first, last), |own| (own.0.min(first), own.1.max(last))),
        );
    }
}

/// Takes additions by quarter hour and product.
pub fn add(
    connection: &Connection,
    additions: impl Iterator<Item = ((i64, i64), Addition)>,
) -> rusqlite::Result<()> {
    static UPSERT: LazyLock<String> = LazyLock::new(|| {
        format!(
            "INSERT INTO rollups (span, period, product, first_call, last_call, {}) VALUES (?, ?, ?, ?, ?{})
             ON CONFLICT DO UPDATE SET first_call = coalesce(first_call, excluded.first_call),
                                       last_call = coalesce(excluded.last_call, last_call), {}",
            COLUMNS.join(", "),
            ", ?".repeat(COLUMNS.len()),
            COLUMNS.map(|column| format!("{column} = {column} + excluded.{column}")).join(", "),
        )
    });
    let mut rows = foldhash::HashMap::<[i64; 3], Addition>::default();
    for ((quarter, product), addition) in additions {
        for key in [QUARTER, DAY]
            .into_iter()
            .flat_map(|span| [product, ALL_PRODUCTS].map(|product| [span, quarter / span, product]))
        {
            let row = rows.entry(key).or_default();
            row.tally += &addition.tally;
            addition
                .calls
                .into_iter()
                .for_each(|calls| row.include_calls(calls));
        }
    }
    let mut upsert = connection.prepare_cached(&UPSERT)?;
    for (key, mut row) in rows {
        let (first, last) = row.calls.unzip();
        let sums = row.tally.columns().map(|sum| Some(*sum));
        upsert.execute(params_from_iter(
            key.map(Some).into_iter().chain([first, last]).chain(sums),
        ))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_covered_exactly() {
        for (start, end) in [(0, 0), (3, 90), (90, 100), (96, 192), (95, 193), (22, 1000)] {
            let runs = cover(start..end).into_iter();
            let mut quarters: Vec<i64> = runs
                .flat_map(|(span, run)| run.start * span..run.end * span)
                .collect();
            quarters.sort_unstable();
            assert_eq!(quarters, (start..end).collect::<Vec<_>>());
        }
    }
}
