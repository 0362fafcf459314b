//! Rebuilds every balance and total from the entries, and says where the books disagree.
//!
//! The checks share no code with the writer, so a fault in one shows against the other. Entries,
//! calls and rollups are read once, side by side, so that only what has not cancelled out yet is
//! held in memory.

use std::hash::Hash;

use foldhash::HashMap;
use serde::Deserialize;
use sqlx::{AssertSqlSafe, SqliteConnection};
use tollbar_ledger::Audit;
use tollbar_ledger::rules::Account;

use crate::pages::{PagedRow, Pages};
use crate::rollups::{ALL_PRODUCTS, DAY, NO_PRODUCT, QUARTER, QUARTER_MS, RollupKey};

const PROBLEMS_OF_A_KIND: usize = 10;

pub async fn audit(books: &mut SqliteConnection) -> sqlx::Result<Audit> {
    let mut problems = Vec::new();
    for check in CHECKS {
        let sql = AssertSqlSafe(format!("{check} LIMIT {PROBLEMS_OF_A_KIND}"));
        problems.extend(
            sqlx::query_scalar::<_, String>(sql)
                .fetch_all(&mut *books)
                .await?,
        );
    }
    let mut rebuilt = Rebuilt::default();
    rebuilt.read(books).await?;
    problems.extend(rebuilt.problems(books).await?);
    let entries = sqlx::query_scalar("SELECT count(*) FROM entries")
        .fetch_one(books)
        .await?;
    Ok(Audit { entries, problems })
}

/// Each selects one sentence per fault. Account 1 is the rails, and 9 is credit on its way.
const CHECKS: [&str; 9] = [
    "SELECT 'The file is damaged: ' || quick_check FROM pragma_quick_check WHERE quick_check != 'ok'",
    "SELECT 'Entries are missing: ' || missing || '.'
     FROM (SELECT (SELECT max(id) FROM entries) - (SELECT count(*) FROM entries) AS missing) WHERE missing",
    "SELECT DISTINCT 'There are totals for periods of ' || span || ' quarter hours.' FROM rollups
     WHERE span < 1 OR span BETWEEN 2 AND 95 OR span > 96",
    "SELECT 'Payment ' || payment || ' differs from its entries.'
     FROM (SELECT payment, amount * ((credit = 1) - (debit = 1)) AS amount FROM entries WHERE payment IS NOT NULL
           UNION ALL SELECT id, coalesce(credited, 0) - refunded FROM payments)
     GROUP BY payment HAVING sum(amount) != 0",
    "SELECT 'The credit of payment ' || payment || ' is not all accounted for.'
     FROM (SELECT payment, kept, 0 AS taken FROM lots WHERE payment != 0
           UNION ALL SELECT payment, 0, amount FROM takings
           UNION ALL SELECT id, refunded - coalesce(credited, 0), -refunded FROM payments)
     GROUP BY payment HAVING sum(kept) != 0 OR sum(taken) != 0",
    "SELECT DISTINCT 'The moves of payment ' || payment || ' differ from their entries.'
     FROM (SELECT payment, buyer, amount * ((debit = 9) - (credit = 9)) AS amount FROM entries
           WHERE call IS NULL AND payment IS NOT NULL
           UNION ALL SELECT payment, source, amount FROM moves
           UNION ALL SELECT payment, target, -amount FROM moves)
     GROUP BY payment, buyer HAVING sum(amount) != 0",
    "SELECT 'Buyer ' || public_id || ' shares the limits of a buyer that does not exist.' FROM buyers
     WHERE first_buyer NOT IN (SELECT id FROM buyers)",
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

#[derive(Deserialize)]
struct Entry {
    id: i64,
    at_ms: i64,
    buyer: i64,
    debit: i64,
    credit: i64,
    amount: i64,
    call: i64,
}

impl PagedRow for Entry {
    const COLUMNS: &'static str = "id, at_ms, buyer, debit, credit, amount, coalesce(call, 0)";
    const KEY: &'static [&'static str] = &["id"];

    fn key(&self) -> Vec<i64> {
        vec![self.id]
    }
}

#[derive(Deserialize)]
struct Call {
    id: i64,
    at_ms: i64,
    buyer: i64,
    product: i64,
    paid_calls: i64,
    charged: i64,
    earned: i64,
    gifted: i64,
    cost: i64,
}

impl PagedRow for Call {
    const COLUMNS: &'static str =
        "id, at_ms, buyer, product, retry_of IS NULL, charged, earned, gifted, cost";
    const KEY: &'static [&'static str] = &["id"];

    fn key(&self) -> Vec<i64> {
        vec![self.id]
    }
}

#[derive(Deserialize)]
struct Adjustment {
    id: i64,
    at_ms: i64,
    buyer: i64,
    product: i64,
    refunded: i64,
    earned: i64,
}

impl PagedRow for Adjustment {
    const COLUMNS: &'static str = "id, at_ms, buyer, product, refunded, earned";
    const KEY: &'static [&'static str] = &["id"];

    fn key(&self) -> Vec<i64> {
        vec![self.id]
    }
}

#[derive(Deserialize)]
struct Rollup {
    period: i64,
    product: i64,
    paid_calls: i64,
    charged: i64,
    earned: i64,
    received: i64,
    cost: i64,
    refunded: i64,
}

impl PagedRow for Rollup {
    const COLUMNS: &'static str =
        "period, product, paid_calls, charged, earned, received, cost, refunded";
    const KEY: &'static [&'static str] = &["period", "product"];

    fn key(&self) -> Vec<i64> {
        vec![self.period, self.product]
    }
}

/// The figures of a rollup that follow from other rows.
#[derive(Clone, Copy, Default)]
struct Figures {
    paid_calls: i64,
    charged: i64,
    earned: i64,
    received: i64,
    cost: i64,
    refunded: i64,
}

impl Figures {
    fn amounts(self) -> [i64; 6] {
        [
            self.paid_calls,
            self.charged,
            self.earned,
            self.received,
            self.cost,
            self.refunded,
        ]
    }
}

impl Rollup {
    fn amounts(&self) -> [i64; 6] {
        [
            self.paid_calls,
            self.charged,
            self.earned,
            self.received,
            self.cost,
            self.refunded,
        ]
    }
}

/// Amounts that ought to cancel out, by what they belong to.
#[derive(Default)]
struct Differences<K, const N: usize>(HashMap<K, [i64; N]>);

impl<K: Copy + Hash + Ord, const N: usize> Differences<K, N> {
    fn add(&mut self, key: K, amounts: [i64; N]) {
        let sums = self.0.entry(key).or_insert([0; N]);
        for (sum, amount) in sums.iter_mut().zip(amounts) {
            *sum = sum.wrapping_add(amount);
        }
        if *sums == [0; N] {
            self.0.remove(&key);
        }
    }

    fn subtract(&mut self, key: K, amounts: [i64; N]) {
        self.add(key, amounts.map(i64::wrapping_neg));
    }

    /// The first few that did not cancel out.
    fn first_keys(&self) -> Vec<K> {
        let mut keys: Vec<K> = self.0.keys().copied().collect();
        keys.sort_unstable();
        keys.truncate(PROBLEMS_OF_A_KIND);
        keys
    }
}

#[derive(Default)]
struct Rebuilt {
    /// Received, less earned and unspent.
    unexplained: i64,
    /// By buyer: credit, gift and debt.
    funds: Differences<i64, 3>,
    /// By buyer: paid calls, and their charges.
    spending: Differences<i64, 2>,
    /// By call: charged, earned and gifted.
    charges: Differences<i64, 3>,
    /// By buyer and time: what was earned other than by a sale.
    adjustments: Differences<(i64, i64), 1>,
    totals: Differences<RollupKey, 6>,
}

impl Rebuilt {
    async fn read(&mut self, books: &mut SqliteConnection) -> sqlx::Result<()> {
        let mut adjustments = Pages::<Adjustment>::new("adjustments", "true");
        while let Some(adjustment) = adjustments.next(books).await? {
            self.add_adjustment(&adjustment);
        }

        let mut entries = Pages::<Entry>::new("entries", "true");
        let mut calls = Pages::<Call>::new("calls", "true");
        let mut quarters = Pages::<Rollup>::new("rollups", &format!("span = {QUARTER}"));
        let mut last_call = None;
        while let Some(entry) = entries.next(books).await? {
            while let Some(call) = calls.next_if(books, |call| call.id <= entry.call).await? {
                self.add_call(&call);
                last_call = Some(call);
            }
            let period = entry.at_ms / QUARTER_MS;
            while let Some(quarter) = quarters
                .next_if(books, |quarter| quarter.period <= period)
                .await?
            {
                self.add_quarter(&quarter);
            }
            let its_call = last_call.as_ref().filter(|call| call.id == entry.call);
            self.add_entry(&entry, its_call.map_or(NO_PRODUCT, |call| call.product));
        }
        while let Some(call) = calls.next(books).await? {
            self.add_call(&call);
        }
        while let Some(quarter) = quarters.next(books).await? {
            self.add_quarter(&quarter);
        }

        let mut days = Pages::<Rollup>::new("rollups", &format!("span = {DAY}"));
        while let Some(day) = days.next(books).await? {
            self.totals.subtract(
                RollupKey {
                    span: DAY,
                    period: day.period,
                    product: day.product,
                },
                day.amounts(),
            );
        }
        let sql = "SELECT buyer, credit, gift, debt, paid_calls, spent FROM current_balances";
        for (buyer, credit, gift, debt, paid_calls, spent) in
            sqlx::query_as(sql).fetch_all(books).await?
        {
            self.funds.subtract(buyer, [credit, gift, debt]);
            self.spending.subtract(buyer, [paid_calls, spent]);
        }
        Ok(())
    }

    /// Quarter hours are held against the entries, and days against the quarter hours.
    fn add_quarter(&mut self, quarter: &Rollup) {
        let Rollup {
            period, product, ..
        } = *quarter;
        self.totals.subtract(
            RollupKey {
                span: QUARTER,
                period,
                product,
            },
            quarter.amounts(),
        );
        self.totals.add(
            RollupKey {
                span: DAY,
                period: period / DAY,
                product,
            },
            quarter.amounts(),
        );
    }

    fn add_call(&mut self, call: &Call) {
        let Call {
            paid_calls,
            charged,
            cost,
            ..
        } = *call;
        self.charges
            .subtract(call.id, [charged, call.earned, call.gifted]);
        self.spending
            .add(call.buyer, [paid_calls, paid_calls * charged]);
        self.add_to_totals(
            call.at_ms,
            call.product,
            Figures {
                paid_calls,
                charged,
                cost,
                ..Figures::default()
            },
        );
    }

    fn add_adjustment(&mut self, adjustment: &Adjustment) {
        let Adjustment {
            at_ms,
            buyer,
            product,
            refunded,
            earned,
            ..
        } = *adjustment;
        self.adjustments.subtract((buyer, at_ms), [earned]);
        self.spending.subtract(buyer, [0, refunded]);
        self.add_to_totals(
            at_ms,
            product,
            Figures {
                earned,
                refunded,
                ..Figures::default()
            },
        );
    }

    fn add_entry(&mut self, entry: &Entry, product: i64) {
        let change = |account: Account| {
            let added = if entry.credit == account as i64 {
                entry.amount
            } else {
                0
            };
            let taken = if entry.debit == account as i64 {
                entry.amount
            } else {
                0
            };
            added - taken
        };
        let earned = change(Account::Earned);
        let received = -change(Account::Rails);
        self.unexplained += received - earned - change(Account::Credit);
        self.funds.add(
            entry.buyer,
            [Account::Credit, Account::Gift, Account::Debt].map(change),
        );
        if entry.call == 0 {
            // The totals take what was earned from the adjustment, which knows the product.
            self.adjustments.add((entry.buyer, entry.at_ms), [earned]);
            self.add_to_totals(
                entry.at_ms,
                product,
                Figures {
                    received,
                    ..Figures::default()
                },
            );
        } else {
            self.charges
                .add(entry.call, [entry.amount, earned, -change(Account::Gift)]);
            self.add_to_totals(
                entry.at_ms,
                product,
                Figures {
                    earned,
                    received,
                    ..Figures::default()
                },
            );
        }
    }

    fn add_to_totals(&mut self, at_ms: i64, product: i64, figures: Figures) {
        for product in [product, ALL_PRODUCTS] {
            self.totals.add(
                RollupKey {
                    span: QUARTER,
                    period: at_ms / QUARTER_MS,
                    product,
                },
                figures.amounts(),
            );
        }
    }

    async fn problems(&self, books: &mut SqliteConnection) -> sqlx::Result<Vec<String>> {
        let mut problems = Vec::new();
        for buyer in self.funds.first_keys() {
            let buyer = buyer_name(books, buyer).await?;
            problems.push(format!(
                "The balance of buyer {buyer} differs from its entries."
            ));
        }
        for call in self.charges.first_keys() {
            problems.push(format!(
                "The charge for call {call} differs from its entries."
            ));
        }
        for buyer in self.spending.first_keys() {
            let buyer = buyer_name(books, buyer).await?;
            problems.push(format!(
                "What buyer {buyer} has spent differs from its calls."
            ));
        }
        for (buyer, _) in self.adjustments.first_keys() {
            let buyer = buyer_name(books, buyer).await?;
            problems.push(format!(
                "The refunds and repayments of buyer {buyer} differ from their entries."
            ));
        }
        for key in self.totals.first_keys() {
            let sql = "SELECT coalesce((SELECT name FROM products WHERE id = ?1), iif(?1, 'everything', 'payments')),
                              datetime(?2 * ?3 * ?4 / 1000, 'unixepoch')";
            let query = sqlx::query_as(sql)
                .bind(key.product)
                .bind(key.span)
                .bind(key.period)
                .bind(QUARTER_MS);
            let (name, start): (String, String) = query.fetch_one(&mut *books).await?;
            problems.push(format!(
                "The totals for {name} from {start} UTC differ from the entries."
            ));
        }
        if self.unexplained != 0 {
            problems.push("What was received is not what was earned plus what is unspent.".into());
        }
        Ok(problems)
    }
}

async fn buyer_name(books: &mut SqliteConnection, row: i64) -> sqlx::Result<String> {
    let name = sqlx::query_scalar("SELECT public_id FROM buyers WHERE id = ?")
        .bind(row)
        .fetch_optional(books)
        .await?;
    Ok(name.unwrap_or_else(|| row.to_string()))
}
