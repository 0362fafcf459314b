//! One transaction in the making. Rows gather here and go to SQLite in a few statements; memory
//! learns of them only after the commit.

use std::sync::Arc;

use foldhash::HashMap;
use sqlx::{Executor, SqliteConnection};
use tollbar_money::Micros;

use crate::calls::CallRow;
use crate::rollups::{Addition, NO_PRODUCT, quarter_of};
use crate::rules::{self, Account, Movement, Transfer};
use crate::{Buyer, Digest, Error, Funds, Hold, Key, KeyHash, Memory, Product, Purse, Tally, store};

pub struct Batch {
    pub connection: SqliteConnection,
    pub memory: Arc<Memory>,
    /// The time of every row in the transaction.
    pub now_ms: i64,
    pub last_call_ms: Option<i64>,
    pub draft: Draft,
    last_call_id: i64,
    products: HashMap<Arc<Product>, i64>,
    reasons: HashMap<String, i64>,
}

#[derive(Default)]
pub struct Draft {
    pub calls: Vec<CallRow>,
    pub buyers: Vec<Arc<Buyer>>,
    pub quotas: HashMap<(i64, Digest), i64>,
    pub keys: HashMap<KeyHash, Arc<Key>>,
    pub after_commit: Vec<Box<dyn FnOnce() + Send + Sync>>,
    entries: Vec<Entry>,
    purses: HashMap<i64, DraftPurse>,
    tallies: HashMap<(i64, i64), Addition>,
}

struct DraftPurse {
    buyer: Arc<Buyer>,
    purse: Purse,
    spent_holds: Vec<Hold>,
}

pub struct Posted {
    pub before: Funds,
    pub after: Funds,
    pub earned: Micros,
}

struct Entry {
    buyer: i64,
    transfer: Transfer,
    cause: Cause,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Call { id: i64, product: i64 },
    Payment { id: i64 },
    Owner,
}

impl Batch {
    pub async fn new(mut connection: SqliteConnection, memory: Arc<Memory>) -> sqlx::Result<Batch> {
        let last_call_id =
            sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM calls").fetch_one(&mut connection).await?;
        let (draft, products, reasons) = Default::default();
        Ok(Batch { connection, memory, now_ms: 0, last_call_ms: None, draft, last_call_id, products, reasons })
    }

    pub async fn transact(&mut self, changes: impl AsyncFnOnce(&mut Batch) -> sqlx::Result<()>) -> Result<(), Error> {
        // Writes that miss the damage would succeed, and could spread it.
        if let Some(damaged @ Error::Damaged(_)) = &*self.memory.fault.borrow() {
            return Err(damaged.clone());
        }
        self.now_ms = (self.memory.clock)();
        let attempt = async {
            self.connection.execute(sqlx::query("BEGIN IMMEDIATE")).await?;
            changes(self).await?;
            self.write_draft().await?;
            self.connection.execute(sqlx::query("COMMIT")).await
        };
        let committed = attempt.await;
        let draft = std::mem::take(&mut self.draft);
        match committed {
            Ok(_) => {
                self.publish(draft);
                Ok(())
            }
            Err(error) => {
                // After a full disk SQLite has rolled back already, and this fails harmlessly.
                let _ = self.connection.execute("ROLLBACK").await;
                self.products.clear();
                self.reasons.clear();
                Err(error.into())
            }
        }
    }

    pub fn next_call_id(&self) -> i64 {
        self.last_call_id + self.draft.calls.len() as i64 + 1
    }

    pub async fn product_row(&mut self, product: &Arc<Product>) -> sqlx::Result<i64> {
        if let Some(row) = self.products.get(product) {
            return Ok(*row);
        }
        let sql = "INSERT INTO products (server_id, server_name, kind, name) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET server_name = excluded.server_name RETURNING id";
        let query = sqlx::query_scalar(sql).bind(product.server_id.to_string()).bind(&product.server_name);
        let row = query.bind(&product.kind).bind(&product.name).fetch_one(&mut self.connection).await?;
        self.products.insert(product.clone(), row);
        Ok(row)
    }

    pub async fn reason_row(&mut self, text: String) -> sqlx::Result<i64> {
        if let Some(row) = self.reasons.get(&text) {
            return Ok(*row);
        }
        let sql = "INSERT INTO reasons (text) VALUES (?) ON CONFLICT DO UPDATE SET text = text RETURNING id";
        let row = sqlx::query_scalar(sql).bind(&text).fetch_one(&mut self.connection).await?;
        self.reasons.insert(text, row);
        Ok(row)
    }

    /// Moves a buyer's money by the rules.
    pub fn post(&mut self, buyer: &Arc<Buyer>, movement: Movement, cause: Cause) -> Posted {
        let mut purse = self.purse(buyer).purse;
        let (before, mut tally) = (purse.funds, Tally::default());
        for transfer in rules::transfers(before, movement) {
            purse.funds.apply(transfer);
            tally.earned += transfer.change_to(Account::Earned);
            tally.received -= transfer.change_to(Account::Rails);
            self.draft.entries.push(Entry { buyer: buyer.row, transfer, cause });
        }
        if let Movement::Charge(price) | Movement::Direct(price) = movement {
            (tally.paid_calls, tally.charged) = (1, price);
            purse.count_charge(price, self.now_ms);
        }
        let product = if let Cause::Call { product, .. } = cause { product } else { NO_PRODUCT };
        self.tally(quarter_of(self.now_ms), product, &tally);
        self.purse(buyer).purse = purse;
        Posted { before, after: purse.funds, earned: tally.earned }
    }

    /// The hold ends at the instant that the new balance shows, or when the batch fails.
    pub fn spend(&mut self, hold: Hold) {
        self.purse(&hold.buyer().clone()).spent_holds.push(hold);
    }

    /// Makes a call the last of its buyer and of its rollups, and returns the buyer's call before it.
    pub fn chain_call(&mut self, buyer: &Arc<Buyer>, id: i64, product: i64, cost: Micros) -> Option<i64> {
        let addition = self.draft.tallies.entry((quarter_of(self.now_ms), product)).or_default();
        addition.include_calls((id, id));
        addition.tally.cost += cost;
        self.purse(buyer).purse.last_call.replace(id)
    }

    pub fn funds_of(&mut self, buyer: &Arc<Buyer>) -> Funds {
        self.purse(buyer).purse.funds
    }

    pub fn tally(&mut self, quarter: i64, product: i64, tally: &Tally) {
        self.draft.tallies.entry((quarter, product)).or_default().tally += tally;
    }

    fn purse(&mut self, buyer: &Arc<Buyer>) -> &mut DraftPurse {
        let fresh = || DraftPurse { buyer: buyer.clone(), purse: buyer.purse(), spent_holds: Vec::new() };
        self.draft.purses.entry(buyer.row).or_insert_with(fresh)
    }

    async fn write_draft(&mut self) -> sqlx::Result<()> {
        let Batch { connection, draft, now_ms, .. } = self;
        let now_ms = *now_ms;
        crate::calls::insert(connection, now_ms, &draft.calls).await?;

        let sql = ["INSERT INTO entries (at_ms, buyer, debit, credit, amount, call, payment)", "(?,?,?,?,?,?,?)", ""];
        let entries = store::insert(connection, sql, &draft.entries, |query, Entry { buyer, transfer, cause }| {
            let (call, payment) = match *cause {
                Cause::Call { id, .. } => (Some(id), None),
                Cause::Payment { id } => (None, Some(id)),
                Cause::Owner => (None, None),
            };
            let query = query.bind(now_ms).bind(*buyer).bind(transfer.debit as i64).bind(transfer.credit as i64);
            query.bind(transfer.amount.0).bind(call).bind(payment)
        });
        entries.await?;

        let purses: Vec<_> = draft.purses.iter().map(|(row, draft)| (*row, draft.purse)).collect();
        let sql = ["REPLACE INTO balances", "(?,?,?,?,?,?,?,?,?)", ""];
        let balances = store::insert(connection, sql, &purses, |query, (row, purse)| {
            let query = query.bind(*row).bind(purse.funds.credit.0).bind(purse.funds.gift.0).bind(purse.funds.debt.0);
            let query = query.bind(purse.paid_calls).bind(purse.spent.0).bind(purse.last_paid_ms);
            query.bind(purse.spent_that_day.0).bind(purse.last_call)
        });
        balances.await?;

        crate::quotas::add(connection, &draft.quotas.drain().collect::<Vec<_>>()).await?;
        crate::rollups::add(connection, draft.tallies.drain()).await
    }

    fn publish(&mut self, draft: Draft) {
        if !draft.calls.is_empty() {
            self.last_call_id += draft.calls.len() as i64;
            self.last_call_ms = Some(self.now_ms);
        }
        for DraftPurse { buyer, purse, spent_holds } in draft.purses.into_values() {
            buyer.settle(purse, spent_holds);
        }
        if !draft.keys.is_empty() {
            self.memory.buyers.write().extend(draft.buyers);
            self.memory.keys.write().extend(draft.keys);
        }
        draft.after_commit.into_iter().for_each(|step| step());
    }
}
