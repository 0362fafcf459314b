//! Totals by quarter hour and by day, for each product and for all, so that no report has to read calls.

use std::ops::{AddAssign, Range};
use std::sync::LazyLock;

use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};
use tollbar_money::Micros;

use crate::store;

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
            vec![(QUARTER, quarters.start..days.start * DAY), (QUARTER, days.end * DAY..quarters.end), (DAY, days)]
        }
    };
    runs.retain(|(_, periods)| !periods.is_empty());
    runs
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub paid_calls: i64,
    pub charged: Micros,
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

/// In the order of [`Tally::columns`]. Most commits change only the first six.
const COLUMNS: [&str; 20] = [
    "paid_calls",
    "charged",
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
const MONEY_COLUMNS: usize = 6;

impl Tally {
    fn columns(&mut self) -> impl Iterator<Item = &mut i64> {
        let money = [&mut self.charged, &mut self.earned, &mut self.received, &mut self.cost, &mut self.free_cost];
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
    pub(crate) fn read(row: &SqliteRow) -> sqlx::Result<Tally> {
        let mut tally = Tally::default();
        for (at, column) in tally.columns().enumerate() {
            *column = row.try_get(at)?;
        }
        Ok(tally)
    }
}

impl AddAssign<&Tally> for Tally {
    fn add_assign(&mut self, other: &Tally) {
        self.columns().zip({ *other }.columns()).for_each(|(own, other)| *own = own.saturating_add(*other));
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
        self.calls = Some(self.calls.map_or((first, last), |own| (own.0.min(first), own.1.max(last))));
    }
}

/// Takes additions by quarter hour and product.
pub async fn add(
    connection: &mut SqliteConnection,
    additions: impl Iterator<Item = ((i64, i64), Addition)>,
) -> sqlx::Result<()> {
    static STATEMENTS: LazyLock<[[String; 3]; 2]> = LazyLock::new(|| {
        [MONEY_COLUMNS, COLUMNS.len()].map(|count| {
            let additions = COLUMNS[..count].iter().map(|column| format!("{column} = {column} + excluded.{column}"));
            [
                format!(
                    "INSERT INTO rollups (span, period, product, first_call, last_call, {})",
                    COLUMNS[..count].join(", ")
                ),
                format!("(?,?,?,?,?{})", ",?".repeat(count)),
                format!(
                    " ON CONFLICT DO UPDATE SET first_call = coalesce(first_call, excluded.first_call),
                      last_call = coalesce(excluded.last_call, last_call), {}",
                    additions.collect::<Vec<_>>().join(", ")
                ),
            ]
        })
    });
    let mut rows = foldhash::HashMap::<[i64; 3], Addition>::default();
    for ((quarter, product), addition) in additions {
        for key in [QUARTER, DAY]
            .into_iter()
            .flat_map(|span| [product, ALL_PRODUCTS].map(|product| [span, quarter / span, product]))
        {
            let row = rows.entry(key).or_default();
            row.tally += &addition.tally;
            addition.calls.into_iter().for_each(|calls| row.include_calls(calls));
        }
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    let has_counts = rows.iter_mut().any(|(_, row)| row.tally.columns().skip(MONEY_COLUMNS).any(|count| *count != 0));
    let (sql, count) = if has_counts { (&STATEMENTS[1], COLUMNS.len()) } else { (&STATEMENTS[0], MONEY_COLUMNS) };
    let added = store::insert(connection, sql.each_ref().map(String::as_str), &rows, |query, (key, row)| {
        let (query, (first, last)) = (key.iter().fold(query, |query, part| query.bind(*part)), row.calls.unzip());
        { row.tally }.columns().take(count).fold(query.bind(first).bind(last), |query, value| query.bind(*value))
    });
    added.await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_covered_exactly() {
        for (start, end) in [(0, 0), (3, 90), (90, 100), (96, 192), (95, 193), (22, 1000)] {
            let runs = cover(start..end).into_iter();
            let mut quarters: Vec<i64> = runs.flat_map(|(span, run)| run.start * span..run.end * span).collect();
            quarters.sort_unstable();
            assert_eq!(quarters, (start..end).collect::<Vec<_>>());
        }
    }
}
