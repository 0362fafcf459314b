//! Money that comes in through a checkout. Each payment is counted once, however often and by whichever
//! way the provider reports it.

use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::store::{Sql, columns, value};
use crate::{CheckoutId, Error, KeyHash, Ledger, Origin};

pub const DOLLARS: &str = "USD";

pub struct Payment {
    pub rail: String,
    pub provider_id: String,
    /// What the provider's refunds call it.
    pub charge_id: String,
    pub checkout: Option<CheckoutId>,
    pub key: KeyHash,
    /// What the checkout was opened for.
    pub expected: Micros,
    pub collected: Micros,
    pub currency: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recorded {
    Credited,
    /// It differs from its checkout, and waits for the owner.
    Held,
    Duplicate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Acceptance {
    Credited,
    NotHeld,
    /// The owner has to say what this currency is worth.
    NeedsAmount {
        currency: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Now or earlier.
    Moved(Micros),
    NothingLeft,
    /// Calls in progress hold some of the credit.
    InUse,
    /// The owner issued the buyer's key, has revoked it, or has blocked the buyer.
    NotAllowed,
}

impl Ledger {
    pub async fn record_payment(&self, payment: Payment) -> Result<Recorded, Error> {
        self.write(move |batch| batch.record_payment(payment)).await
    }

    /// Credits a held payment with `amount`, or else with what was collected.
    pub async fn accept_payment(
        &self,
        id: i64,
        amount: Option<Micros>,
    ) -> Result<Acceptance, Error> {
        self.write(move |batch| batch.accept_payment(id, amount))
            .await
    }

    pub async fn record_fee(&self, id: i64, fee: Micros) -> Result<(), Error> {
        self.execute("UPDATE payments SET fee = ? WHERE id = ?", (fee.0, id))
            .await
    }

    /// Moves what is unspent of a checkout's payment to a new key, once.
    pub async fn recover(&self, checkout: CheckoutId, new_key: KeyHash) -> Result<Recovery, Error> {
        self.write(move |batch| batch.recover(checkout, new_key))
            .await
    }
}

impl Batch {
    pub fn record_payment(&mut self, payment: Payment) -> rusqlite::Result<Recorded> {
        let Payment {
            rail,
            provider_id,
            charge_id,
            checkout,
            key,
            expected,
            collected,
            currency,
        } = payment;
        let sql = "SELECT EXISTS (SELECT 1 FROM payments WHERE rail = ? AND provider_id = ?)";
        if self.connection.one(sql, [&rail, &provider_id], value)? {
            return Ok(Recorded::Duplicate);
        }
        let buyer = self.buyer_of(key, None)?;
        let sql =
            "INSERT INTO payments (at_ms, rail, provider_id, charge_id, checkout, buyer, expected, collected, currency)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id";
        let row = (
            self.now_ms,
            rail,
            provider_id,
            charge_id,
            checkout,
            buyer.row,
            expected.0,
            collected.0,
            &currency,
        );
        let id = self.connection.one(sql, row, value)?;
        if currency != DOLLARS || collected != expected {
            return Ok(Recorded::Held);
        }
        self.credit_payment(id, collected)?;
        Ok(Recorded::Credited)
    }

    pub fn accept_payment(
        &mut self,
        id: i64,
        amount: Option<Micros>,
    ) -> rusqlite::Result<Acceptance> {
        let sql = "SELECT collected, currency FROM payments WHERE id = ? AND credited IS NULL";
        let held: Option<(i64, String)> = self.connection.maybe(sql, [id], columns)?;
        let Some((collected, currency)) = held else {
            return Ok(Acceptance::NotHeld);
        };
        let Some(amount) = amount.or((currency == DOLLARS).then_some(Micros(collected))) else {
            return Ok(Acceptance::NeedsAmount { currency });
        };
        self.credit_payment(id, amount)?;
        Ok(Acceptance::Credited)
    }

    fn credit_payment(&mut self, id: i64, amount: Micros) -> rusqlite::Result<()> {
        let sql = "UPDATE payments SET credited = ? WHERE id = ? RETURNING buyer";
        let buyer = self.buyer_in_row(self.connection.one(sql, [amount.0, id], value)?)?;
        self.post(&buyer, Movement::Payment(amount), Cause::Payment { id });
        self.apply_refunds(id)
    }

    /// Credit is spent oldest first, so a payment's unspent part is whatever later payments do not account for.
    fn recover(&mut self, checkout: CheckoutId, new_key: KeyHash) -> rusqlite::Result<Recovery> {
        let sql = "SELECT id, buyer, credited - refunded, moved,
                          (SELECT coalesce(sum(max(0, credited - refunded - moved)), 0) FROM payments AS later
                           WHERE later.buyer = payments.buyer AND later.id > payments.id)
                   FROM payments WHERE checkout = ? AND credited IS NOT NULL ORDER BY id";
        let found: Option<(i64, i64, i64, i64, i64)> =
            self.connection.maybe(sql, [checkout], columns)?;
        let Some((id, row, kept, moved, later)) = found else {
            return Ok(Recovery::NothingLeft);
        };
        if moved > 0 {
            return Ok(Recovery::Moved(Micros(moved)));
        }
        let old = self.buyer_in_row(row)?;
        let is_own = |hash| {
            self.key(hash)
                .is_some_and(|key| key.origin == Origin::Checkout && !key.revoked)
        };
        if old.terms().blocked || !old.keys().into_iter().any(is_own) {
            return Ok(Recovery::NotAllowed);
        }
        let unspent = Micros(kept).min(self.funds_of(&old).credit - Micros(later));
        if !unspent.is_positive() {
            return Ok(Recovery::NothingLeft);
        }
        let Some(hold) = old.hold_to_move(unspent) else {
            return Ok(Recovery::InUse);
        };
        let new = self.buyer_of(new_key, None)?;
        self.post(&old, Movement::MoveOut(unspent), Cause::Payment { id });
        self.spend(hold);
        self.post(&new, Movement::MoveIn(unspent), Cause::Payment { id });
        let sql = "UPDATE payments SET moved_to = ?, moved = ?, refunded_before_move = refunded WHERE id = ?";
        self.connection.run(sql, [new.row, unspent.0, id])?;
        Ok(Recovery::Moved(unspent))
    }
}
