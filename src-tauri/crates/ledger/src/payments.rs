//! Money that comes in through a checkout. Each payment is counted once, however often and by whichever
//! way the provider reports it.

use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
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
        self.write(move |batch| Box::pin(batch.record_payment(payment))).await
    }

    /// Credits a held payment with `amount`, or else with what was collected.
    pub async fn accept_payment(&self, id: i64, amount: Option<Micros>) -> Result<Acceptance, Error> {
        self.write(move |batch| Box::pin(batch.accept_payment(id, amount))).await
    }

    pub async fn record_fee(&self, id: i64, fee: Micros) -> Result<(), Error> {
        self.execute(sqlx::query("UPDATE payments SET fee = ? WHERE id = ?").bind(fee.0).bind(id)).await
    }

    /// Moves what is unspent of a checkout's payment to a new key, once.
    pub async fn recover(&self, checkout: CheckoutId, new_key: KeyHash) -> Result<Recovery, Error> {
        self.write(move |batch| Box::pin(batch.recover(checkout, new_key))).await
    }
}

impl Batch {
    pub async fn record_payment(&mut self, payment: Payment) -> sqlx::Result<Recorded> {
        let known = sqlx::query("SELECT 1 FROM payments WHERE rail = ? AND provider_id = ?").bind(&payment.rail);
        if known.bind(&payment.provider_id).fetch_optional(&mut self.connection).await?.is_some() {
            return Ok(Recorded::Duplicate);
        }
        let buyer = self.buyer_of(payment.key, None).await?;
        let sql =
            "INSERT INTO payments (at_ms, rail, provider_id, charge_id, checkout, buyer, expected, collected, currency)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let query =
            sqlx::query(sql).bind(self.now_ms).bind(payment.rail).bind(payment.provider_id).bind(payment.charge_id);
        let query = query.bind(payment.checkout.map(|checkout| checkout.0.to_vec())).bind(buyer.row);
        let query = query.bind(payment.expected.0).bind(payment.collected.0).bind(&payment.currency);
        let id = query.execute(&mut self.connection).await?.last_insert_rowid();
        if payment.currency != DOLLARS || payment.collected != payment.expected {
            return Ok(Recorded::Held);
        }
        self.credit_payment(id, payment.collected).await?;
        Ok(Recorded::Credited)
    }

    async fn accept_payment(&mut self, id: i64, amount: Option<Micros>) -> sqlx::Result<Acceptance> {
        let query = sqlx::query_as("SELECT collected, currency FROM payments WHERE id = ? AND credited IS NULL");
        let held: Option<(i64, String)> = query.bind(id).fetch_optional(&mut self.connection).await?;
        let Some((collected, currency)) = held else { return Ok(Acceptance::NotHeld) };
        let Some(amount) = amount.or((currency == DOLLARS).then_some(Micros(collected))) else {
            return Ok(Acceptance::NeedsAmount { currency });
        };
        self.credit_payment(id, amount).await?;
        Ok(Acceptance::Credited)
    }

    async fn credit_payment(&mut self, id: i64, amount: Micros) -> sqlx::Result<()> {
        let query = sqlx::query_scalar("UPDATE payments SET credited = ? WHERE id = ? RETURNING buyer");
        let row = query.bind(amount.0).bind(id).fetch_one(&mut self.connection).await?;
        let buyer = self.buyer_in_row(row)?;
        self.post(&buyer, Movement::Payment(amount), Cause::Payment { id });
        self.apply_refunds(id).await
    }

    /// Credit is spent oldest first, so a payment's unspent part is whatever later payments do not account for.
    async fn recover(&mut self, checkout: CheckoutId, new_key: KeyHash) -> sqlx::Result<Recovery> {
        let sql = "SELECT id, buyer, credited - refunded, moved,
                          (SELECT coalesce(sum(max(0, credited - refunded - moved)), 0) FROM payments AS later
                           WHERE later.buyer = payments.buyer AND later.id > payments.id)
                   FROM payments WHERE checkout = ? AND credited IS NOT NULL ORDER BY id";
        let found: Option<(i64, i64, i64, i64, i64)> =
            sqlx::query_as(sql).bind(&checkout.0[..]).fetch_optional(&mut self.connection).await?;
        let Some((id, row, kept, moved, later)) = found else { return Ok(Recovery::NothingLeft) };
        if moved > 0 {
            return Ok(Recovery::Moved(Micros(moved)));
        }
        let old = self.buyer_in_row(row)?;
        let is_own = |hash| self.key(hash).is_some_and(|key| key.origin == Origin::Checkout && !key.revoked);
        if old.terms().blocked || !old.keys().into_iter().any(is_own) {
            return Ok(Recovery::NotAllowed);
        }
        let unspent = Micros(kept).min(self.funds_of(&old).credit - Micros(later));
        if !unspent.is_positive() {
            return Ok(Recovery::NothingLeft);
        }
        let Some(hold) = old.hold_to_move(unspent) else { return Ok(Recovery::InUse) };
        let new = self.buyer_of(new_key, None).await?;
        self.post(&old, Movement::MoveOut(unspent), Cause::Payment { id });
        self.spend(hold);
        self.post(&new, Movement::MoveIn(unspent), Cause::Payment { id });
        let query =
            sqlx::query("UPDATE payments SET moved_to = ?, moved = ?, refunded_before_move = refunded WHERE id = ?");
        query.bind(new.row).bind(unspent.0).bind(id).execute(&mut self.connection).await?;
        Ok(Recovery::Moved(unspent))
    }
}
