//! Money that comes in through rails, and refunds of it. Each is counted once, in whatever order
//! and however often the provider reports it.

use std::sync::Arc;

use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::{Buyer, Error, KeyHash, Ledger, ids};

pub const DOLLARS: &str = "USD";

pub struct Payment {
    pub rail: String,
    pub provider_id: String,
    pub key: KeyHash,
    /// What the checkout was opened for.
    pub expected: Micros,
    pub collected: Micros,
    pub currency: String,
}

pub struct Refund {
    pub rail: String,
    pub payment_provider_id: String,
    pub provider_id: String,
    /// This refund's own amount, in the currency of its payment.
    pub amount: Micros,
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

pub struct PaymentRecord {
    pub id: i64,
    pub at_ms: i64,
    pub rail: String,
    pub provider_id: String,
    pub buyer: String,
    pub expected: Micros,
    pub collected: Micros,
    pub currency: String,
    pub credited: Option<Micros>,
    /// Refunds in another currency than the payment's, which take no credit back.
    pub odd_refunds: i64,
}

impl Ledger {
    pub async fn record_payment(&self, payment: Payment) -> Result<Recorded, Error> {
        self.write(move |batch| Box::pin(batch.record_payment(payment))).await
    }

    /// False if its currency is not its payment's, so that it takes no credit back.
    pub async fn record_refund(&self, refund: Refund) -> Result<bool, Error> {
        self.write(move |batch| Box::pin(batch.record_refund(refund))).await
    }

    /// Credits a held payment with `amount`, or else with what was collected.
    pub async fn accept_payment(&self, id: i64, amount: Option<Micros>) -> Result<Acceptance, Error> {
        self.write(move |batch| Box::pin(batch.accept_payment(id, amount))).await
    }

    /// Newest first.
    pub async fn payments(&self) -> Result<Vec<PaymentRecord>, Error> {
        let sql = "SELECT payments.id, at_ms, rail, provider_id, public_id, expected, collected, currency, credited,
                          (SELECT count(*) FROM refunds WHERE rail = payments.rail
                           AND payment_provider_id = payments.provider_id AND currency != payments.currency)
                   FROM payments JOIN buyers ON buyers.id = buyer ORDER BY payments.id DESC";
        let rows = sqlx::query_as(sql).fetch_all(&self.readers).await?;
        let record = |(id, at_ms, rail, provider_id, buyer, expected, collected, currency, credited, odd_refunds)| {
            let (expected, collected, credited) = (Micros(expected), Micros(collected), Option::map(credited, Micros));
            PaymentRecord { id, at_ms, rail, provider_id, buyer, expected, collected, currency, credited, odd_refunds }
        };
        Ok(rows.into_iter().map(record).collect())
    }
}

impl Batch {
    pub async fn record_payment(&mut self, payment: Payment) -> sqlx::Result<Recorded> {
        if self.payment_id(&payment.rail, &payment.provider_id).await?.is_some() {
            return Ok(Recorded::Duplicate);
        }
        let buyer = self.buyer_of(payment.key, None).await?;
        let sql = "INSERT INTO payments (at_ms, rail, provider_id, buyer, expected, collected, currency)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        let query = sqlx::query(sql).bind(self.now_ms).bind(payment.rail).bind(payment.provider_id).bind(buyer.row);
        let query = query.bind(payment.expected.0).bind(payment.collected.0).bind(&payment.currency);
        let id = query.execute(&mut self.connection).await?.last_insert_rowid();
        if payment.currency != DOLLARS || payment.collected != payment.expected {
            return Ok(Recorded::Held);
        }
        self.credit_payment(id, payment.collected).await?;
        Ok(Recorded::Credited)
    }

    async fn record_refund(&mut self, refund: Refund) -> sqlx::Result<bool> {
        let query = sqlx::query("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?, ?, ?, ?)");
        let query = query.bind(&refund.rail).bind(&refund.payment_provider_id).bind(refund.provider_id);
        query.bind(self.now_ms).bind(refund.amount.0).bind(&refund.currency).execute(&mut self.connection).await?;
        let Some(id) = self.payment_id(&refund.rail, &refund.payment_provider_id).await? else { return Ok(true) };
        self.apply_refunds(id).await?;
        let query = sqlx::query_scalar("SELECT currency = ? FROM payments WHERE id = ?").bind(refund.currency).bind(id);
        query.fetch_one(&mut self.connection).await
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

    async fn payment_id(&mut self, rail: &str, provider_id: &str) -> sqlx::Result<Option<i64>> {
        let query = sqlx::query_scalar("SELECT id FROM payments WHERE rail = ? AND provider_id = ?");
        query.bind(rail).bind(provider_id).fetch_optional(&mut self.connection).await
    }

    async fn payer(&mut self, id: i64) -> sqlx::Result<Arc<Buyer>> {
        let query = sqlx::query_scalar("SELECT hash FROM keys JOIN payments USING (buyer) WHERE id = ?").bind(id);
        let hash = ids::sixteen(query.fetch_one(&mut self.connection).await?)?;
        self.buyer_of(KeyHash(hash), None).await
    }

    async fn credit_payment(&mut self, id: i64, amount: Micros) -> sqlx::Result<()> {
        let query = sqlx::query("UPDATE payments SET credited = ? WHERE id = ?").bind(amount.0).bind(id);
        query.execute(&mut self.connection).await?;
        let buyer = self.payer(id).await?;
        self.post(&buyer, Movement::Payment(amount), Cause::Payment { id });
        self.apply_refunds(id).await
    }

    /// Takes back the share of the credit that all refunds so far make up of what was collected.
    async fn apply_refunds(&mut self, id: i64) -> sqlx::Result<()> {
        let sql = "SELECT credited, refunded, collected, min(collected, sum(amount))
                   FROM payments JOIN refunds USING (rail, currency)
                   WHERE id = ? AND payment_provider_id = payments.provider_id AND credited IS NOT NULL GROUP BY id";
        let row: Option<(i64, i64, i64, i64)> =
            sqlx::query_as(sql).bind(id).fetch_optional(&mut self.connection).await?;
        let Some((credited, taken_back, collected, refunded)) = row else { return Ok(()) };
        let due = (i128::from(credited) * i128::from(refunded) / i128::from(collected.max(1))) as i64;
        if due > taken_back {
            let query = sqlx::query("UPDATE payments SET refunded = ? WHERE id = ?").bind(due).bind(id);
            query.execute(&mut self.connection).await?;
            let buyer = self.payer(id).await?;
            self.post(&buyer, Movement::Refund(Micros(due - taken_back)), Cause::Payment { id });
        }
        Ok(())
    }
}
