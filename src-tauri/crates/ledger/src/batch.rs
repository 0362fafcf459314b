//! One transaction in the making. Rows gather here and go to SQLite at its end; memory
//! learns of them only after the commit.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Connection;
use tollbar_money::Micros;

use crate::adjustments::{Adjustment, AdjustmentRow};
use crate::calls::CallRow;
use crate::rollups::{Addition, NO_PRODUCT, quarter_of};
use crate::rules::{self, Account, Movement, Transfer};
use crate::store::{Sql, value};
use crate::{Buyer, Digest, Error, Funds, Hold, Key, KeyHash, Memory, Product, Purse, Tally};

pub struct Batch {
    pub connection: Connection,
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
    pub adjustments: Vec<AdjustmentRow>,
    pub buyers: Vec<Arc<Buyer>>,
    pub quotas: HashMap<(i64, Digest), i64>,
    pub keys: HashMap<KeyHash, Arc<Key>>,
    pub after_commit: Vec<Box<dyn FnOnce() + Send>>,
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
    /// By a sale. Any other change to what was earned is an adjustment.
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
    pub fn new(connection: Connection, memory: Arc<Memory>) -> rusqlite::Result<Batch> {
        let last_call_id = connection.one("SELECT coalesce(max(id), 0) FROM calls", [], value)?;
        let (draft, products, reasons) = Default::default();
        Ok(Batch {
            connection,
            memory,
            now_ms: 0,
            last_call_ms: None,
            draft,
            last_call_id,
            products,
            reasons,
        })
    }

    pub fn transact(
        &mut self,
        changes: impl FnOnce(&mut Batch) -> rusqlite::Result<()>,
    ) -> Result<(), Error> {
        // Writes that miss the damage would succeed, and could spread it.
        if let Some(damaged @ Error::Damaged(_)) = &*self.memory.fault.borrow() {
            return Err(damaged.clone());
        }
        self.now_ms = (self.memory.clock)();
        let committed = self.connection.run("BEGIN IMMEDIATE", []).and_then(|_| {
            changes(self)?;
            self.write_draft()?;
            self.connection.run("COMMIT", [])
        });
        let draft = std::mem::take(&mut self.draft);
        match committed {
            Ok(_) => {
                self.publish(draft);
                Ok(())
            }
            Err(error) => {
                // After a full disk SQLite has rolled back already, and this fails harmlessly.
                let _ = self.connection.run("ROLLBACK", []);
                self.products.clear();
                self.reasons.clear();
                Err(error.into())
            }
        }
    }

    pub fn next_call_id(&self) -> i64 {
        self.last_call_id + self.draft.calls.len() as i64 + 1
    }

    pub fn product_row(&mut self, product: &Arc<Product>) -> rusqlite::Result<i64> {
        if let Some(row) = self.products.get(product) {
            return Ok(*row);
        }
        let sql = "INSERT INTO products (server_id, server_name, kind, name) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET server_name = excluded.server_name RETURNING id";
        let Product {
            server_id,
            server_name,
            kind,
            name,
        } = &**product;
        let row = self
            .connection
            .one(sql, (server_id, server_name, kind, name), value)?;
        self.products.insert(product.clone(), row);
        Ok(row)
    }

    pub fn reason_row(&mut self, text: String) -> rusqlite::Result<i64> {
        if let Some(row) = self.reasons.get(&text) {
            return Ok(*row);
        }
        let sql = "INSERT INTO reasons (text) VALUES (?) ON CONFLICT DO UPDATE SET text = text RETURNING id";
        let row = self.connection.one(sql, [&text], value)?;
        self.reasons.insert(text, row);
        Ok(row)
    }

    /// Moves a buyer's money by the rules.
    pub fn post(&mut self, buyer: &Arc<Buyer>, movement: Movement, cause: Cause) -> Posted {
        let mut purse = self.purse(buyer).purse;
        let (before, mut tally) = (purse.funds, Tally::default());
        for transfer in rules::transfers(before, movement) {
            purse.funds.apply(transfer);
            if let Cause::Call { .. } = cause {
                tally.earned += transfer.change_to(Account::Earned);
            } else if let Some(adjustment) = Adjustment::of_transfer(buyer.row, transfer) {
                self.adjust(adjustment);
            }
            tally.received -= transfer.change_to(Account::Rails);
            self.draft.entries.push(Entry {
                buyer: buyer.row,
                transfer,
                cause,
            });
        }
        if let Movement::Charge(price) | Movement::Direct(price) = movement {
            (tally.paid_calls, tally.charged) = (1, price);
            purse.count_charge(price, self.now_ms);
        }
        let product = if let Cause::Call { product, .. } = cause {
            product
        } else {
            NO_PRODUCT
        };
        self.tally(quarter_of(self.now_ms), product, &tally);
        self.purse(buyer).purse = purse;
        Posted {
            before,
            after: purse.funds,
            earned: tally.earned,
        }
    }

    /// The hold ends at the instant that the new balance shows, or when the batch fails.
    pub fn spend(&mut self, hold: Hold) {
        self.purse(&hold.buyer().clone()).spent_holds.push(hold);
    }

    /// Makes a call the last of its buyer and of its rollups, and returns the buyer's call before it.
    pub fn chain_call(
        &mut self,
        buyer: &Arc<Buyer>,
        id: i64,
        product: i64,
        cost: Micros,
    ) -> Option<i64> {
        let addition = self
            .draft
            .tallies
            .entry((quarter_of(self.now_ms), product))
            .or_default();
        addition.include_calls((id, id));
        addition.tally.cost += cost;
        self.purse(buyer).purse.last_call.replace(id)
    }

    pub fn funds_of(&mut self, buyer: &Arc<Buyer>) -> Funds {
        self.purse(buyer).purse.funds
    }

    pub fn purse_of(&mut self, buyer: &Arc<Buyer>) -> &mut Purse {
        &mut self.purse(buyer).purse
    }

    pub fn tally(&mut self, quarter: i64, product: i64, tally: &Tally) {
        self.draft
            .tallies
            .entry((quarter, product))
            .or_default()
            .tally += tally;
    }

    fn purse(&mut self, buyer: &Arc<Buyer>) -> &mut DraftPurse {
        let fresh = || DraftPurse {
            buyer: buyer.clone(),
            purse: buyer.purse(),
            spent_holds: Vec::new(),
        };
        self.draft.purses.entry(buyer.row).or_insert_with(fresh)
    }

    fn write_draft(&mut self) -> rusqlite::Result<()> {
        let Batch {
            connection,
            draft,
            now_ms,
            ..
        } = self;
        crate::calls::insert(connection, *now_ms, &draft.calls)?;
        crate::adjustments::insert(connection, *now_ms, &draft.adjustments)?;

        let sql = "INSERT INTO entries (at_ms, buyer, debit, credit, amount, call, payment) VALUES (?, ?, ?, ?, ?, ?, ?)";
        let mut insert = connection.prepare_cached(sql)?;
        for Entry {
            buyer,
            transfer:
                Transfer {
                    debit,
                    credit,
                    amount,
                },
            cause,
        } in &draft.entries
        {
            let (call, payment) = match *cause {
                Cause::Call { id, .. } => (Some(id), None),
                Cause::Payment { id } => (None, Some(id)),
                Cause::Owner => (None, None),
            };
            insert.execute((
                *now_ms,
                buyer,
                *debit as i64,
                *credit as i64,
                amount.0,
                call,
                payment,
            ))?;
        }

        draft
            .purses
            .iter()
            .try_for_each(|(row, draft)| crate::balances::write(connection, *row, &draft.purse))?;
        crate::quotas::add(connection, &draft.quotas)?;
        crate::rollups::add(connection, draft.tallies.drain())
    }

    fn publish(&mut self, draft: Draft) {
        if !draft.calls.is_empty() {
            self.last_call_id += draft.calls.len() as i64;
            self.last_call_ms = Some(self.now_ms);
        }
        for DraftPurse {
            buyer,
            purse,
            spent_holds,
        } in draft.purses.into_values()
        {
            buyer.settle(purse, spent_holds);
        }
        if !draft.keys.is_empty() {
            self.memory.buyers.write().extend(draft.buyers);
            self.memory.keys.write().extend(draft.keys);
        }
        draft.after_commit.into_iter().for_each(|step| step());
    }
}
