//! Buyers, the terms that the owner gives them, and holds on their credit.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use parking_lot::Mutex;
use rusqlite::{Connection, Row};
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::store::{Sql, value};
use crate::{DAY_MS, Error, Funds, KeyHash, Ledger};

/// The id of the one buyer whom the owner plays when trying a call. No other buyer's id has this form.
pub const TEST_BUYER_ID: &str = "b_test";

pub struct Buyer {
    /// Unique within its ledger.
    pub row: i64,
    pub id: String,
    pub created_at_ms: i64,
    state: Mutex<State>,
    /// The size of the results that are stored for this buyer's retries.
    pub(crate) stored_bytes: AtomicI64,
}

/// All but the holds is as committed.
#[derive(Default)]
struct State {
    label: Option<String>,
    terms: Terms,
    keys: Vec<KeyHash>,
    purse: Purse,
    held: Micros,
    /// What wallets are about to pay. It counts only towards the daily cap.
    held_by_wallets: Micros,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Terms {
    pub blocked: bool,
    /// 100 is free access.
    pub discount_percent: u8,
    pub daily_cap: Option<Micros>,
    /// These three are `None` where the default limit applies.
    pub free_per_minute: Option<u32>,
    pub failed_per_minute: Option<u32>,
    pub at_once: Option<u32>,
}

/// A buyer's row in `balances`.
#[derive(Clone, Copy, Default)]
pub struct Purse {
    pub funds: Funds,
    pub paid_calls: i64,
    /// What was charged, less the calls that were refunded.
    pub spent: Micros,
    pub last_paid_ms: Option<i64>,
    /// On the day of `last_paid_ms`.
    pub(crate) spent_that_day: Micros,
    pub(crate) last_call: Option<i64>,
}

impl Purse {
    pub fn spent_today(&self, now_ms: i64) -> Micros {
        let is_today = self
            .last_paid_ms
            .is_some_and(|at_ms| at_ms / DAY_MS == now_ms / DAY_MS);
        if is_today {
            self.spent_that_day
        } else {
            Micros::ZERO
        }
    }

    pub(crate) fn count_charge(&mut self, price: Micros, now_ms: i64) {
        self.spent_that_day = self.spent_today(now_ms) + price;
        (self.paid_calls, self.spent, self.last_paid_ms) =
            (self.paid_calls + 1, self.spent + price, Some(now_ms));
    }

    /// The refund of an earlier day's call makes no room under today's cap.
    pub(crate) fn count_refund(&mut self, price: Micros, charged_at_ms: i64) {
        self.spent -= price;
        self.spent_that_day -= price.min(self.spent_today(charged_at_ms));
    }
}

/// An amount set aside, in memory, for one call. Dropping it gives the amount back.
pub struct Hold {
    buyer: Arc<Buyer>,
    price: Micros,
    is_of_credit: bool,
}

#[derive(Debug, PartialEq)]
pub enum Shortfall {
    Credit,
    DailyCap(Micros),
}

impl State {
    fn check_cap(&self, price: Micros, now_ms: i64) -> Result<(), Shortfall> {
        let would_spend =
            || self.purse.spent_today(now_ms) + self.held + self.held_by_wallets + price;
        self.terms
            .daily_cap
            .filter(|cap| would_spend() > *cap)
            .map_or(Ok(()), |cap| Err(Shortfall::DailyCap(cap)))
    }
}

impl Buyer {
    pub fn is_test_buyer(&self) -> bool {
        self.id == TEST_BUYER_ID
    }

    pub fn purse(&self) -> Purse {
        self.state.lock().purse
    }

    pub fn funds(&self) -> Funds {
        self.state.lock().purse.funds
    }

    pub fn terms(&self) -> Terms {
        self.state.lock().terms
    }

    pub fn label(&self) -> Option<String> {
        self.state.lock().label.clone()
    }

    /// Oldest first.
    pub fn keys(&self) -> Vec<KeyHash> {
        self.state.lock().keys.clone()
    }

    /// What calls in flight hold counts as spent. The cap comes first, so nobody buys credit in vain.
    pub fn hold(self: &Arc<Self>, price: Micros, now_ms: i64) -> Result<Hold, Shortfall> {
        let mut state = self.state.lock();
        state.check_cap(price, now_ms)?;
        self.hold_credit(&mut state, price).ok_or(Shortfall::Credit)
    }

    /// Sets all the credit aside, so that a call meets a 402 until more is paid.
    pub fn hold_all(self: &Arc<Self>) -> Option<Hold> {
        let mut state = self.state.lock();
        let unheld = state.purse.funds.balance() - state.held;
        self.hold_credit(&mut state, unheld.max(Micros::ZERO))
    }

    /// For credit that is moved, which no cap limits.
    pub(crate) fn hold_to_move(self: &Arc<Self>, amount: Micros) -> Option<Hold> {
        self.hold_credit(&mut self.state.lock(), amount)
    }

    fn hold_credit(self: &Arc<Self>, state: &mut State, price: Micros) -> Option<Hold> {
        (state.purse.funds.balance() - state.held >= price).then(|| {
            state.held += price;
            Hold {
                buyer: self.clone(),
                price,
                is_of_credit: true,
            }
        })
    }

    pub fn hold_for_wallet(
        self: &Arc<Self>,
        price: Micros,
        now_ms: i64,
    ) -> Result<Hold, Shortfall> {
        let mut state = self.state.lock();
        state.check_cap(price, now_ms)?;
        state.held_by_wallets += price;
        Ok(Hold {
            buyer: self.clone(),
            price,
            is_of_credit: false,
        })
    }

    /// One step, so that no call sees a charge and its hold both, or neither.
    pub(crate) fn settle(&self, purse: Purse, mut spent: Vec<Hold>) {
        let mut state = self.state.lock();
        state.purse = purse;
        state.held -= spent
            .iter_mut()
            .map(|hold| std::mem::take(&mut hold.price))
            .sum();
    }

    pub(crate) fn note_key(&self, hash: KeyHash) {
        self.state.lock().keys.push(hash);
    }

    pub(crate) fn forget_key(&self, hash: KeyHash) {
        self.state.lock().keys.retain(|key| *key != hash);
    }
}

/// In the order of their rows.
pub fn load(connection: &Connection) -> rusqlite::Result<Vec<Arc<Buyer>>> {
    let sql = "SELECT id, public_id, created_at_ms, label, bytes,
                      blocked, discount_percent, daily_cap, free_per_minute, failed_per_minute, at_once
               FROM buyers
               LEFT JOIN (SELECT buyer AS id, sum(octet_length(result)) AS bytes FROM retries GROUP BY buyer) USING (id)
               ORDER BY id";
    let purses = crate::balances::load(connection)?;
    // Columns go by number, as finding them by name would take most of the time to start.
    connection.all(sql, [], |row: &Row<'_>| {
        let terms = Terms {
            blocked: row.get(5)?,
            discount_percent: row.get(6)?,
            daily_cap: row.get::<_, Option<i64>>(7)?.map(Micros),
            free_per_minute: row.get(8)?,
            failed_per_minute: row.get(9)?,
            at_once: row.get(10)?,
        };
        let purse = purses.get(&row.get(0)?).copied().unwrap_or_default();
        Ok(Arc::new(Buyer {
            row: row.get(0)?,
            id: row.get(1)?,
            created_at_ms: row.get(2)?,
            state: Mutex::new(State {
                label: row.get(3)?,
                terms,
                purse,
                ..State::default()
            }),
            stored_bytes: row.get::<_, Option<i64>>(4)?.unwrap_or_default().into(),
        }))
    })
}

impl Hold {
    pub fn buyer(&self) -> &Arc<Buyer> {
        &self.buyer
    }

    pub fn price(&self) -> Micros {
        self.price
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.price.is_positive() {
            let state = &mut *self.buyer.state.lock();
            *if self.is_of_credit {
                &mut state.held
            } else {
                &mut state.held_by_wallets
            } -= self.price;
        }
    }
}

impl Ledger {
    /// Oldest first.
    pub fn buyers(&self) -> Vec<Arc<Buyer>> {
        self.memory.buyers.read().clone()
    }

    /// Whether anyone but the test buyer has paid for a call.
    pub fn has_sold(&self) -> bool {
        self.memory
            .buyers
            .read()
            .iter()
            .any(|buyer| buyer.purse().paid_calls > 0 && !buyer.is_test_buyer())
    }

    /// Looks through every buyer, so it is not for the path of a call.
    pub fn buyer(&self, id: &str) -> Option<Arc<Buyer>> {
        self.memory
            .buyers
            .read()
            .iter()
            .find(|buyer| buyer.id == id)
            .cloned()
    }

    /// The credit cancels debt first, and is never counted as earned.
    pub async fn give_credit(&self, buyer: Arc<Buyer>, amount: Micros) -> Result<(), Error> {
        self.write(move |batch| Ok(_ = batch.post(&buyer, Movement::Gift(amount), Cause::Owner)))
            .await
    }

    pub async fn change_buyer(
        &self,
        buyer: Arc<Buyer>,
        label: Option<String>,
        terms: Terms,
    ) -> Result<(), Error> {
        self.write(move |batch| batch.change_buyer(buyer, label, terms))
            .await
    }
}

impl Batch {
    /// The caller must give it a key.
    pub fn new_buyer(&mut self, id: String, label: Option<String>) -> rusqlite::Result<Arc<Buyer>> {
        let sql =
            "INSERT INTO buyers (public_id, label, created_at_ms) VALUES (?, ?, ?) RETURNING id";
        let row = self
            .connection
            .one(sql, (&id, &label, self.now_ms), value)?;
        let state = Mutex::new(State {
            label,
            ..State::default()
        });
        let buyer = Arc::new(Buyer {
            row,
            id,
            created_at_ms: self.now_ms,
            state,
            stored_bytes: 0.into(),
        });
        self.draft.buyers.push(buyer.clone());
        Ok(buyer)
    }

    pub fn change_buyer(
        &mut self,
        buyer: Arc<Buyer>,
        label: Option<String>,
        terms: Terms,
    ) -> rusqlite::Result<()> {
        let sql = "UPDATE buyers SET label = ?, blocked = ?, discount_percent = ?, daily_cap = ?, free_per_minute = ?,
                                     failed_per_minute = ?, at_once = ? WHERE id = ?";
        let Terms {
            blocked,
            discount_percent,
            daily_cap,
            free_per_minute,
            failed_per_minute,
            at_once,
        } = terms;
        let cap = daily_cap.map(|cap| cap.0);
        let params = (
            &label,
            blocked,
            discount_percent,
            cap,
            free_per_minute,
            failed_per_minute,
            at_once,
            buyer.row,
        );
        self.connection.run(sql, params)?;
        self.draft.after_commit.push(Box::new(move || {
            let mut state = buyer.state.lock();
            (state.label, state.terms) = (label, terms);
        }));
        Ok(())
    }

    /// The buyer in a row of the `buyers` table, as of this transaction.
    pub fn buyer_in_row(&self, row: i64) -> rusqlite::Result<Arc<Buyer>> {
        let new = || {
            self.draft
                .buyers
                .iter()
                .find(|buyer| buyer.row == row)
                .cloned()
        };
        self.memory
            .buyer_in_row(row)
            .or_else(new)
            .ok_or(rusqlite::Error::QueryReturnedNoRows)
    }
}

impl crate::Memory {
    pub fn buyer_in_row(&self, row: i64) -> Option<Arc<Buyer>> {
        let buyers = self.buyers.read();
        buyers
            .binary_search_by_key(&row, |buyer| buyer.row)
            .ok()
            .map(|at| buyers[at].clone())
    }
}
