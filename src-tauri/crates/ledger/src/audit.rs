//! Rebuilds every balance and total from the entries, and says where the books disagree.
//!
//! The checks share no code with the writer, so a fault in one shows against the other. Entries, calls
//! and rollups are read once, side by side, so that only what has not cancelled out yet is held in memory.

use std::hash::Hash;

use foldhash::HashMap;
use rusqlite::{Connection, Params, Row};

use crate::rollups::{ALL_PRODUCTS, DAY, NO_PRODUCT, QUARTER, QUARTER_MS};
use crate::rules::Account;
use crate::store::{Sql, columns, value};
use crate::{Error, Ledger};

const PROBLEMS_OF_A_KIND: usize = 10;

#[derive(Debug)]
pub struct Audit {
    pub entries: i64,
    /// Empty when the books balance.
    pub problems: Vec<String>,
}

impl Ledger {
    pub async fn audit(&self) -> Result<Audit, Error> {
        self.scanners.read(audit).await
    }
}

fn audit(books: &Connection) -> rusqlite::Result<Audit> {
    let mut problems = Vec::new();
    for check in CHECKS {
        problems.extend(books.all::<String>(
            &format!("{check} LIMIT {PROBLEMS_OF_A_KIND}"),
            [],
            value,
        )?);
    }
    let mut rebuilt = Rebuilt::default();
    rebuilt.read(books)?;
    problems.extend(rebuilt.problems(books)?);
    Ok(Audit {
        entries: rebuilt.entries,
        problems,
    })
}

/// Each selects one sentence per fault. Account 1 is the rails.
const CHECKS: [&str; 6] = [
    "SELECT 'The file is damaged: ' || quick_check FROM pragma_quick_check WHERE quick_check != 'ok'",
    "SELECT 'Entries are missing: ' || missing || '.'
     FROM (SELECT (SELECT max(id) FROM entries) - (SELECT count(*) FROM entries) AS missing) WHERE missing",
    "SELECT DISTINCT 'There are totals for periods of ' || span || ' quarter hours.' FROM rollups
     WHERE span < 1 OR span BETWEEN 2 AND 95 OR span > 96",
    "SELECT 'Payment ' || payment || ' differs from its entries.'
     FROM (SELECT payment, amount * ((credit = 1) - (debit = 1)) AS amount FROM entries WHERE payment IS NOT NULL
           UNION ALL SELECT id, coalesce(credited, 0) - refunded FROM payments)
     GROUP BY payment HAVING sum(amount) != 0",
    "SELECT 'Settlement ' || id || ' differs from what was recorded for it.'
     FROM (SELECT id, amount FROM settlements WHERE state = 'settled'
           UNION ALL SELECT settlement, -charged FROM calls WHERE settlement IS NOT NULL
           UNION ALL SELECT CAST(provider_id AS INTEGER), -credited FROM payments WHERE rail = 'wallet')
     GROUP BY id HAVING sum(amount) != 0",
    "SELECT 'The refund of call ' || call || ' differs from its charge.'
     FROM adjustments LEFT JOIN calls ON calls.id = call
     WHERE call IS NOT NULL AND (adjustments.buyer, adjustments.product, refunded, adjustments.earned)
                                IS NOT (calls.buyer, calls.product, charged, gifted - charged)",
];

/// Amounts that ought to cancel out, by what they belong to.
#[derive(Default)]
struct Differences<K, const N: usize>(HashMap<K, [i64; N]>);

impl<K: Copy + Hash + Ord, const N: usize> Differences<K, N> {
    fn add(&mut self, key: K, amounts: [i64; N]) {
        let sums = self.0.entry(key).or_insert([0; N]);
        *sums = std::array::from_fn(|at| sums[at].wrapping_add(amounts[at]));
        if *sums == [0; N] {
            self.0.remove(&key);
        }
    }

    fn describe<P: Params>(
        &self,
        books: &Connection,
        sql: &str,
        params: fn(K) -> P,
    ) -> rusqlite::Result<Vec<String>> {
        let mut keys: Vec<K> = self.0.keys().copied().collect();
        keys.sort_unstable();
        keys.into_iter()
            .take(PROBLEMS_OF_A_KIND)
            .map(|key| books.one(sql, params(key), value))
            .collect()
    }
}

#[derive(Default)]
struct Rebuilt {
    entries: i64,
    /// Received, less earned and unspent.
    unexplained: i64,
    /// By buyer: credit, gift and debt; and then calls and their charges.
    funds: Differences<i64, 3>,
    spending: Differences<i64, 2>,
    /// By call: charged, earned and gifted.
    charges: Differences<i64, 3>,
    /// By buyer and time: what was earned other than by a sale.
    adjustments: Differences<[i64; 2], 1>,
    /// By span, period and product: calls, charged, earned, received, cost and refunded.
    totals: Differences<[i64; 3], 6>,
}

fn numbers<const N: usize>(row: &Row<'_>) -> rusqlite::Result<[i64; N]> {
    let mut numbers = [0; N];
    numbers
        .iter_mut()
        .enumerate()
        .try_for_each(|(at, number)| row.get(at).map(|read| *number = read))?;
    Ok(numbers)
}

impl Rebuilt {
    fn read(&mut self, books: &Connection) -> rusqlite::Result<()> {
        let adjustments = "SELECT at_ms, buyer, product, refunded, earned FROM adjustments";
        for adjustment in books.prepare(adjustments)?.query_map([], numbers)? {
            self.add_adjustment(adjustment?);
        }
        let mut entries =
            books.prepare("SELECT at_ms, buyer, debit, credit, amount, coalesce(call, 0) FROM entries ORDER BY id")?;
        let mut calls = books.prepare(
            "SELECT id, at_ms, buyer, product, retry_of IS NULL, charged, earned, gifted, cost FROM calls ORDER BY id",
        )?;
        let rollups = "SELECT period, product, -paid_calls, -charged, -earned, -received, -cost, -refunded FROM rollups
                       WHERE span = ? ORDER BY period";
        let mut quarters = books.prepare(rollups)?;
        let mut calls = calls.query_map([], numbers::<9>)?.peekable();
        let mut quarters = quarters.query_map([QUARTER], numbers::<8>)?.peekable();
        let (mut last_call, mut its_product) = (0, NO_PRODUCT);
        // An entry of nothing, later than all else, brings the other tables to their ends.
        for entry in entries
            .query_map([], numbers)?
            .chain([Ok([i64::MAX, 0, 0, 0, 0, i64::MAX])])
        {
            let entry @ [at_ms, .., call] = entry?;
            while let Some(row) =
                calls.next_if(|row| !row.as_ref().is_ok_and(|[id, ..]| *id > call))
            {
                (last_call, its_product) = self.add_call(row?);
            }
            let quarter = at_ms / QUARTER_MS;
            while let Some(row) =
                quarters.next_if(|row| !row.as_ref().is_ok_and(|[period, ..]| *period > quarter))
            {
                let [period, product, amounts @ ..] = row?;
                self.totals.add([QUARTER, period, product], amounts);
                // Quarter hours are held against the entries, and days against the quarter hours.
                self.totals
                    .add([DAY, period / DAY, product], amounts.map(i64::wrapping_neg));
            }
            self.add_entry(
                entry,
                if call == last_call {
                    its_product
                } else {
                    NO_PRODUCT
                },
            );
        }

        for day in books.prepare(rollups)?.query_map([DAY], numbers::<8>)? {
            let [period, product, amounts @ ..] = day?;
            self.totals.add([DAY, period, product], amounts);
        }
        let sql = "SELECT buyer, -credit, -gift, -debt, -paid_calls, -spent FROM current_balances";
        for balance in books.prepare(sql)?.query_map([], columns)? {
            let (buyer, credit, gift, debt, paid_calls, spent) = balance?;
            self.funds.add(buyer, [credit, gift, debt]);
            self.spending.add(buyer, [paid_calls, spent]);
        }
        self.entries = books.one("SELECT count(*) FROM entries", [], value)?;
        Ok(())
    }

    /// Returns its id and its product.
    fn add_call(
        &mut self,
        [
            id,
            at_ms,
            buyer,
            product,
            is_paid,
            charged,
            earned,
            gifted,
            cost,
        ]: [i64; 9],
    ) -> (i64, i64) {
        self.charges.add(id, [-charged, -earned, -gifted]);
        self.spending.add(buyer, [is_paid, is_paid * charged]);
        self.add_to_totals(at_ms, product, [is_paid, charged, 0, 0, cost, 0]);
        (id, product)
    }

    fn add_adjustment(&mut self, [at_ms, buyer, product, refunded, earned]: [i64; 5]) {
        self.adjustments.add([buyer, at_ms], [-earned]);
        self.spending.add(buyer, [0, -refunded]);
        self.add_to_totals(at_ms, product, [0, 0, earned, 0, 0, refunded]);
    }

    fn add_entry(&mut self, [at_ms, buyer, debit, credit, amount, call]: [i64; 6], product: i64) {
        let change = |account| {
            amount * (i64::from(credit == account as i64) - i64::from(debit == account as i64))
        };
        let [rails, credit, gift, debt, earned] = [
            Account::Rails,
            Account::Credit,
            Account::Gift,
            Account::Debt,
            Account::Earned,
        ]
        .map(change);
        self.unexplained += rails + earned + credit;
        self.funds.add(buyer, [credit, gift, debt]);
        if call == 0 {
            // The totals take what was earned from the adjustment, which knows the product.
            self.adjustments.add([buyer, at_ms], [earned]);
            self.add_to_totals(at_ms, product, [0, 0, 0, -rails, 0, 0]);
        } else {
            self.charges.add(call, [amount, earned, -gift]);
            self.add_to_totals(at_ms, product, [0, 0, earned, -rails, 0, 0]);
        }
    }

    fn add_to_totals(&mut self, at_ms: i64, product: i64, amounts: [i64; 6]) {
        for product in [product, ALL_PRODUCTS] {
            self.totals
                .add([QUARTER, at_ms / QUARTER_MS, product], amounts);
        }
    }

    fn problems(&self, books: &Connection) -> rusqlite::Result<Vec<String>> {
        let of_buyer = |start: &str, end: &str| {
            format!(
                "SELECT '{start} buyer ' || coalesce((SELECT public_id FROM buyers WHERE id = ?1), ?1) || ' {end}.'"
            )
        };
        let of_totals = format!(
            "SELECT 'The totals for '
                    || coalesce((SELECT name FROM products WHERE id = ?3), iif(?3, 'everything', 'payments'))
                    || ' from ' || datetime(?1 * ?2 * {QUARTER_MS} / 1000, 'unixepoch') || ' UTC differ from the entries.'"
        );
        let of_call = "SELECT 'The charge for call ' || ? || ' differs from its entries.'";
        let of_adjustments = of_buyer("The refunds and repayments of", "differ from their entries");
        let unexplained = (self.unexplained != 0)
            .then_some("What was received is not what was earned plus what is unspent.");
        Ok([
            self.funds.describe(
                books,
                &of_buyer("The balance of", "differs from its entries"),
                |buyer| [buyer],
            )?,
            self.charges.describe(books, of_call, |call| [call])?,
            self.spending.describe(
                books,
                &of_buyer("What", "has spent differs from its calls"),
                |buyer| [buyer],
            )?,
            self.adjustments
                .describe(books, &of_adjustments, |[buyer, _]| [buyer])?,
            self.totals.describe(books, &of_totals, |key| key)?,
            unexplained.into_iter().map(String::from).collect(),
        ]
        .concat())
    }
}
