//! Totals by quarter hour and by day, for each product and for all, so that no report has to read
//! calls.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;
use tollbar_ledger::Tally;

use crate::script::{Insert, Script};

pub const QUARTER_MS: i64 = 15 * 60 * 1000;
/// The lengths of a period, in quarter hours.
pub const QUARTER: i64 = 1;
pub const DAY: i64 = 96;
pub const ALL_PRODUCTS: i64 = -1;
pub const NO_PRODUCT: i64 = 0;

/// In the order of [`Tally::figures`].
macro_rules! figures {
    () => {
        "paid_calls, charged, refunded, earned, received, cost, free_cost, free_calls, failed_calls, offers, \
         links_opened, payments, duration_ms, within_10ms, within_30ms, within_100ms, within_300ms, within_1s, \
         within_3s, within_10s, slower"
    };
}

pub fn quarter_of(at_ms: i64) -> i64 {
    at_ms / QUARTER_MS
}

/// Periods of one length that follow each other.
pub struct Run {
    pub span: i64,
    pub periods: Range<i64>,
}

/// The fewest runs that make up these quarter hours.
pub fn cover(quarters: Range<i64>) -> Vec<Run> {
    let days = (quarters.start + DAY - 1) / DAY..quarters.end / DAY;
    let mut runs = if days.is_empty() {
        vec![Run {
            span: QUARTER,
            periods: quarters,
        }]
    } else {
        vec![
            Run {
                span: QUARTER,
                periods: quarters.start..days.start * DAY,
            },
            Run {
                span: QUARTER,
                periods: days.end * DAY..quarters.end,
            },
            Run {
                span: DAY,
                periods: days,
            },
        ]
    };
    runs.retain(|run| !run.periods.is_empty());
    runs
}

fn for_each_figure(sql: impl Fn(&str) -> String) -> String {
    figures!()
        .split(", ")
        .map(sql)
        .collect::<Vec<_>>()
        .join(", ")
}

/// The SQL for a sum of each figure.
pub fn sums() -> String {
    for_each_figure(|column| format!("sum({column})"))
}

/// From a row that starts with [`sums`].
pub fn read_tally(row: &SqliteRow) -> sqlx::Result<Tally> {
    let mut tally = Tally::default();
    for (column, figure) in tally.figures().enumerate() {
        *figure = row.try_get(column)?;
    }
    Ok(tally)
}

/// The key of a row of `rollups`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RollupKey {
    pub span: i64,
    pub period: i64,
    pub product: i64,
}

/// What one transaction adds to one row.
#[derive(Default)]
pub struct Addition {
    pub tally: Tally,
    first_call: Option<i64>,
    last_call: Option<i64>,
}

impl Addition {
    pub fn include_call(&mut self, id: i64) {
        self.first_call = Some(self.first_call.map_or(id, |first| first.min(id)));
        self.last_call = self.last_call.max(Some(id));
    }
}

/// What one transaction adds, by quarter hour and product.
#[derive(Default)]
pub struct Additions(HashMap<RollupKey, Addition>);

impl Additions {
    pub fn of(&mut self, quarter: i64, product: i64) -> &mut Addition {
        self.0
            .entry(RollupKey {
                span: QUARTER,
                period: quarter,
                product,
            })
            .or_default()
    }

    /// Each addition also counts for its day, and for all products.
    pub fn take_rows(&mut self) -> Vec<RollupRow> {
        let mut rows = HashMap::<RollupKey, Addition>::default();
        for (key, addition) in self.0.drain() {
            for span in [QUARTER, DAY] {
                for product in [key.product, ALL_PRODUCTS] {
                    let row = rows
                        .entry(RollupKey {
                            span,
                            period: key.period / span,
                            product,
                        })
                        .or_default();
                    row.tally += &addition.tally;
                    for call in addition.first_call.into_iter().chain(addition.last_call) {
                        row.include_call(call);
                    }
                }
            }
        }
        rows.into_iter()
            .map(|(key, addition)| RollupRow { key, addition })
            .collect()
    }
}

pub struct RollupRow {
    key: RollupKey,
    addition: Addition,
}

impl Insert for RollupRow {
    const INTO: &'static str = concat!(
        "INSERT OR ROLLBACK INTO rollups (span, period, product, first_call, last_call, ",
        figures!(),
        ")"
    );
    const COLUMNS: usize = 26;

    fn on_conflict() -> &'static str {
        static SQL: LazyLock<String> = LazyLock::new(|| {
            format!(
                "ON CONFLICT DO UPDATE SET first_call = coalesce(first_call, excluded.first_call), \
                 last_call = coalesce(excluded.last_call, last_call), {}",
                for_each_figure(|column| format!("{column} = {column} + excluded.{column}"))
            )
        });
        &SQL
    }

    fn bind(mut self, script: &mut Script) {
        script.bind(self.key.span);
        script.bind(self.key.period);
        script.bind(self.key.product);
        script.bind(self.addition.first_call);
        script.bind(self.addition.last_call);
        for figure in self.addition.tally.figures() {
            script.bind(*figure);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_covered_exactly() {
        for range in [0..0, 3..90, 90..100, 96..192, 95..193, 22..1000] {
            let runs = cover(range.clone()).into_iter();
            let mut quarters: Vec<i64> = runs
                .flat_map(|run| run.periods.start * run.span..run.periods.end * run.span)
                .collect();
            quarters.sort_unstable();
            assert_eq!(quarters, range.collect::<Vec<_>>());
        }
    }
}
