//! One transaction in the making.
//!
//! Rows gather in a draft and go to SQLite at its end, so a batch of sales is one trip from BEGIN
//! to COMMIT. A change that has to read asks for the connection, which begins the transaction
//! early. The cache learns of nothing until after the commit.

use std::sync::Arc;

use foldhash::HashMap;
use sqlx::{Connection, SqliteConnection};
use tollbar_ledger::rules::{self, Account, Movement};
use tollbar_ledger::{
    AdjustmentKind, Balance, CallId, Caps, Funds, KeyHash, Origin, Product, Receipt, Sale,
    ServerId, Tally, Terms,
};
use tollbar_money::Micros;

use crate::cache::{Cache, CachedBuyer, CachedKey};
use crate::database::Query;
use crate::holds::CreditHold;
use crate::inserts::{AdjustmentRow, BalanceRow, CallRow, EntryRow, Inserts};
use crate::rollups::{Additions, NO_PRODUCT, quarter_of};
use crate::rows::BuyerRow;
use crate::script::{Procedures, Script};

/// How many rows `new_balances` may have before they move to `balances`.
const MAX_NEW_BALANCES: i64 = 4096;

pub struct Batch {
    connection: SqliteConnection,
    procedures: Procedures,
    pub cache: Arc<Cache>,
    /// The time of every row in the transaction.
    pub now_ms: i64,
    /// When a call was last committed.
    pub last_call_ms: Option<i64>,
    pub draft: Draft,
    last_call: i64,
    /// A stored result that credit did not pay for gets a negative number. This is the lowest so
    /// far.
    last_uncharged_retry: i64,
    new_balances: i64,
    products: HashMap<Arc<Product>, i64>,
    reasons: HashMap<String, i64>,
}

#[derive(Default)]
pub struct Draft {
    pub inserts: Inserts,
    has_begun: bool,
    calls: i64,
    new_buyers: Vec<Arc<CachedBuyer>>,
    keys: HashMap<KeyHash, Arc<CachedKey>>,
    balances: HashMap<i64, DraftBalance>,
    rollups: Additions,
    after_commit: Vec<Box<dyn FnOnce() + Send>>,
}

struct DraftBalance {
    buyer: Arc<CachedBuyer>,
    balance: Balance,
    last_call: Option<i64>,
    spent_holds: Vec<CreditHold>,
}

/// What made money move.
#[derive(Clone, Copy)]
pub enum Cause {
    Call { id: i64, product: i64 },
    Payment { id: i64 },
    Owner,
}

#[derive(Clone, Copy)]
pub enum PaidBy {
    Credit,
    EarlierCall(i64),
    Settlement(i64),
}

impl Batch {
    pub async fn new(mut connection: SqliteConnection, cache: Arc<Cache>) -> sqlx::Result<Batch> {
        let sql = "SELECT (SELECT coalesce(max(id), 0) FROM calls),
                          (SELECT min(0, coalesce(min(id), 0)) FROM retries),
                          (SELECT count(*) FROM new_balances)";
        let (last_call, last_uncharged_retry, new_balances) =
            sqlx::query_as(sql).fetch_one(&mut connection).await?;
        Ok(Batch {
            connection,
            procedures: Procedures::default(),
            cache,
            now_ms: 0,
            last_call_ms: None,
            draft: Draft::default(),
            last_call,
            last_uncharged_retry,
            new_balances,
            products: HashMap::default(),
            reasons: HashMap::default(),
        })
    }

    /// The connection, inside the transaction. It does not see the rows of the draft.
    pub async fn connection(&mut self) -> sqlx::Result<&mut SqliteConnection> {
        if !self.draft.has_begun {
            sqlx::query("BEGIN IMMEDIATE")
                .execute(&mut self.connection)
                .await?;
            self.draft.has_begun = true;
        }
        Ok(&mut self.connection)
    }

    pub async fn execute(&mut self, query: Query) -> sqlx::Result<()> {
        query.execute(self.connection().await?).await?;
        Ok(())
    }

    pub fn after_commit(&mut self, step: impl FnOnce() + Send + 'static) {
        self.draft.after_commit.push(Box::new(step));
    }

    /// After an error, the caller must roll back.
    pub async fn commit(&mut self) -> sqlx::Result<()> {
        if self.new_balances >= MAX_NEW_BALANCES {
            let sql =
                "REPLACE INTO balances SELECT * FROM newest_balances; DELETE FROM new_balances";
            self.execute(sqlx::query(sql)).await?;
            self.new_balances = 0;
        }
        let draft = &mut self.draft;
        draft.inserts.rollups = draft.rollups.take_rows();
        for (row, changed) in &draft.balances {
            draft.inserts.balances.push(BalanceRow {
                buyer: *row,
                balance: changed.balance,
                last_call: changed.last_call,
            });
        }
        loop {
            let mut script = Script::default();
            let is_last = draft.inserts.move_into(&mut script);
            if is_last && !draft.has_begun {
                script
                    .run_alone(&mut self.connection, &mut self.procedures)
                    .await?;
                break;
            }
            if !draft.has_begun {
                script.begin_first();
                draft.has_begun = true;
            }
            if is_last {
                script.push("COMMIT");
            }
            script.run(&mut self.connection).await?;
            if is_last {
                break;
            }
        }
        self.publish();
        Ok(())
    }

    pub async fn roll_back(&mut self) {
        // After a full disk SQLite has rolled back already, and this fails harmlessly.
        let _ = sqlx::query("ROLLBACK").execute(&mut self.connection).await;
        self.draft = Draft::default();
        self.products.clear();
        self.reasons.clear();
    }

    pub async fn close(self) -> sqlx::Result<()> {
        self.connection.close().await
    }

    fn publish(&mut self) {
        let draft = std::mem::take(&mut self.draft);
        if draft.calls > 0 {
            self.last_call += draft.calls;
            self.last_call_ms = Some(self.now_ms);
        }
        self.new_balances += draft.balances.len() as i64;
        for mut changed in draft.balances.into_values() {
            // One step, so that no call sees a charge and its hold both, or neither.
            let mut state = changed.buyer.state.lock();
            state.balance = changed.balance;
            state.last_call = changed.last_call;
            for hold in &mut changed.spent_holds {
                hold.end(&mut state);
            }
        }
        if !draft.keys.is_empty() {
            self.cache.buyers.write().extend(draft.new_buyers);
            self.cache.keys.write().extend(draft.keys);
        }
        for step in draft.after_commit {
            step();
        }
    }

    /// The buyer in a row, as of this transaction.
    pub fn buyer(&self, row: i64) -> sqlx::Result<Arc<CachedBuyer>> {
        let new = || {
            self.draft
                .new_buyers
                .iter()
                .find(|buyer| buyer.row == row)
                .cloned()
        };
        self.cache
            .buyer(row)
            .or_else(new)
            .ok_or(sqlx::Error::RowNotFound)
    }

    /// As of this transaction.
    pub fn key(&self, hash: KeyHash) -> Option<Arc<CachedKey>> {
        self.draft
            .keys
            .get(&hash)
            .cloned()
            .or_else(|| self.cache.key(hash))
    }

    /// The caller must give it a key.
    pub async fn new_buyer(
        &mut self,
        public_id: String,
        label: Option<String>,
    ) -> sqlx::Result<Arc<CachedBuyer>> {
        let created_at_ms = self.now_ms;
        let sql =
            "INSERT INTO buyers (public_id, label, created_at_ms) VALUES (?, ?, ?) RETURNING id";
        let query = sqlx::query_scalar(sql)
            .bind(&public_id)
            .bind(&label)
            .bind(created_at_ms);
        let id = query.fetch_one(self.connection().await?).await?;
        let buyer = Arc::new(CachedBuyer::new(BuyerRow {
            id,
            public_id,
            created_at_ms,
            label,
            terms: Terms::default(),
            caps: Caps::default(),
            first_buyer: None,
        }));
        self.draft.new_buyers.push(buyer.clone());
        Ok(buyer)
    }

    /// The key's buyer, who comes into being with the first payment. `wallet` is the address that
    /// the hash stands for.
    pub async fn buyer_of(
        &mut self,
        hash: KeyHash,
        wallet: Option<String>,
    ) -> sqlx::Result<Arc<CachedBuyer>> {
        if let Some(key) = self.key(hash) {
            return Ok(key.buyer.clone());
        }
        let origin = if wallet.is_some() {
            Origin::Wallet
        } else {
            Origin::Checkout
        };
        let buyer = self.new_buyer(hash.buyer_id(), wallet).await?;
        self.put_key(CachedKey::new(hash, buyer.clone(), origin))
            .await?;
        Ok(buyer)
    }

    pub async fn put_key(&mut self, key: CachedKey) -> sqlx::Result<()> {
        let servers = key
            .servers
            .iter()
            .map(ServerId::to_string)
            .collect::<Vec<_>>()
            .join(" ");
        let sql = "INSERT INTO keys (hash, buyer, origin, servers, revoked) VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET buyer = excluded.buyer, origin = excluded.origin,
                                             servers = excluded.servers, revoked = excluded.revoked";
        let query = sqlx::query(sql)
            .bind(key.hash.0)
            .bind(key.buyer.row)
            .bind(key.origin as i64)
            .bind(servers)
            .bind(key.revoked);
        self.execute(query).await?;
        let hash = key.hash;
        if self.key(hash).is_none() {
            let buyer = key.buyer.clone();
            self.after_commit(move || buyer.state.lock().keys.push(hash));
        }
        self.draft.keys.insert(hash, Arc::new(key));
        Ok(())
    }

    pub async fn product_row(&mut self, product: &Arc<Product>) -> sqlx::Result<i64> {
        if let Some(row) = self.products.get(product) {
            return Ok(*row);
        }
        let sql = "INSERT INTO products (server_id, server_name, kind, name) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET server_name = excluded.server_name RETURNING id";
        let query = sqlx::query_scalar(sql)
            .bind(product.server_id.to_string())
            .bind(&product.server_name)
            .bind(&product.kind)
            .bind(&product.name);
        let row = query.fetch_one(self.connection().await?).await?;
        self.products.insert(product.clone(), row);
        Ok(row)
    }

    async fn reason_row(&mut self, text: String) -> sqlx::Result<i64> {
        if let Some(row) = self.reasons.get(&text) {
            return Ok(*row);
        }
        let sql = "INSERT INTO reasons (text) VALUES (?) ON CONFLICT DO UPDATE SET text = text RETURNING id";
        let row = sqlx::query_scalar(sql)
            .bind(&text)
            .fetch_one(self.connection().await?)
            .await?;
        self.reasons.insert(text, row);
        Ok(row)
    }

    /// As of this transaction.
    pub fn balance(&mut self, buyer: &Arc<CachedBuyer>) -> &mut Balance {
        &mut self.draft_balance(buyer).balance
    }

    /// As of this transaction.
    pub fn funds(&self, buyer: &CachedBuyer) -> Funds {
        let changed = self.draft.balances.get(&buyer.row);
        changed.map_or_else(|| buyer.funds(), |changed| changed.balance.funds)
    }

    /// The part of a balance that can be held now, and that this transaction has not taken.
    pub fn unheld(&self, buyer: &CachedBuyer) -> Micros {
        let Some(changed) = self.draft.balances.get(&buyer.row) else {
            return buyer.unheld();
        };
        let ending: Micros = changed.spent_holds.iter().map(CreditHold::credit).sum();
        let gain = changed.balance.funds.balance() - buyer.funds().balance() + ending;
        buyer.unheld() + gain.min(Micros::ZERO)
    }

    fn draft_balance(&mut self, buyer: &Arc<CachedBuyer>) -> &mut DraftBalance {
        self.draft.balances.entry(buyer.row).or_insert_with(|| {
            let state = buyer.state.lock();
            DraftBalance {
                buyer: buyer.clone(),
                balance: state.balance,
                last_call: state.last_call,
                spent_holds: Vec::new(),
            }
        })
    }

    /// The hold ends at the instant that the new balance shows, or when the batch fails.
    pub fn spend(&mut self, hold: CreditHold) {
        self.draft_balance(hold.buyer()).spent_holds.push(hold);
    }

    /// What this transaction adds to a product's totals for a quarter hour.
    pub fn tally(&mut self, quarter: i64, product: i64) -> &mut Tally {
        &mut self.draft.rollups.of(quarter, product).tally
    }

    /// Moves a buyer's money by the rules. Returns what a sale earned by it.
    pub fn post(&mut self, buyer: &Arc<CachedBuyer>, movement: Movement, cause: Cause) -> Micros {
        let (call, payment, product) = match cause {
            Cause::Call { id, product } => (Some(id), None, product),
            Cause::Payment { id } => (None, Some(id), NO_PRODUCT),
            Cause::Owner => (None, None, NO_PRODUCT),
        };
        let mut balance = *self.balance(buyer);
        let mut tally = Tally::default();
        for transfer in rules::transfers(balance.funds, movement) {
            balance.funds.apply(transfer);
            let earned = transfer.change_to(Account::Earned);
            if call.is_some() {
                tally.earned += earned;
            } else if let Some(kind) = transfer.adjustment() {
                self.adjust(AdjustmentRow {
                    earned,
                    ..self.adjustment(kind, buyer)
                });
            }
            tally.received -= transfer.change_to(Account::Rails);
            self.draft.inserts.entries.push(EntryRow {
                at_ms: self.now_ms,
                buyer: buyer.row,
                transfer,
                call,
                payment,
            });
        }
        if let Movement::Charge(price) | Movement::Direct(price) = movement {
            tally.paid_calls = 1;
            tally.charged = price;
            balance.count_charge(price, self.now_ms);
        }
        *self.tally(quarter_of(self.now_ms), product) += &tally;
        *self.balance(buyer) = balance;
        tally.earned
    }

    /// An adjustment of nothing, at this point in the books.
    pub fn adjustment(&self, kind: AdjustmentKind, buyer: &CachedBuyer) -> AdjustmentRow {
        AdjustmentRow {
            at_ms: self.now_ms,
            kind,
            buyer: buyer.row,
            call: None,
            product: NO_PRODUCT,
            refunded: Micros::ZERO,
            earned: Micros::ZERO,
            after_call: self.last_call + self.draft.calls,
        }
    }

    /// Adds the row, and counts it in its product's rollups. The money moves in [`Batch::post`].
    pub fn adjust(&mut self, row: AdjustmentRow) {
        let tally = Tally {
            earned: row.earned,
            refunded: row.refunded,
            ..Tally::default()
        };
        *self.tally(quarter_of(self.now_ms), row.product) += &tally;
        self.draft.inserts.adjustments.push(row);
    }

    /// Adds the call, and moves its money.
    pub async fn record_call(
        &mut self,
        buyer: &Arc<CachedBuyer>,
        charged: Micros,
        paid_by: PaidBy,
        sale: Sale,
    ) -> sqlx::Result<Receipt> {
        let product = self.product_row(&sale.product).await?;
        let reason = self.reason_row(sale.basis.reason).await?;
        self.draft.calls += 1;
        let id = self.last_call + self.draft.calls;

        let rollup = self.draft.rollups.of(quarter_of(self.now_ms), product);
        rollup.include_call(id);
        rollup.tally.cost += sale.basis.cost;

        let (movement, retry_of, settlement) = match paid_by {
            PaidBy::Credit => (Movement::Charge(charged), None, None),
            PaidBy::EarlierCall(call) => (Movement::Nothing, Some(call), None),
            PaidBy::Settlement(settlement) => (Movement::Direct(charged), None, Some(settlement)),
        };
        let before = self.balance(buyer).funds;
        let earned = self.post(buyer, movement, Cause::Call { id, product });
        let after = self.balance(buyer).funds;
        let gifted = before.gift - after.gift;
        let previous = self.draft_balance(buyer).last_call.replace(id);
        self.draft.inserts.calls.push(CallRow {
            id,
            at_ms: self.now_ms,
            buyer: buyer.row,
            product,
            charged,
            earned,
            gifted,
            cost: sale.basis.cost,
            reason,
            units: sale.basis.units,
            duration_ms: sale.duration_ms,
            digest: sale.digest,
            retry_of,
            settlement,
            previous,
        });
        Ok(Receipt {
            call_id: CallId(id),
            charged,
            gifted,
            balance: Some(after.balance()),
        })
    }

    pub fn next_uncharged_retry(&mut self) -> i64 {
        self.last_uncharged_retry -= 1;
        self.last_uncharged_retry
    }
}
