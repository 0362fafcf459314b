//! Money that goes back: a payment's refunds and disputes, and a single call's charge.
//!
//! Refunds are not booked one by one. After each report, the credit that is taken back is brought to
//! what all the payment's refunds add up to, so their order and their repeats do not matter.

use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::{Error, Ledger};

/// A refund or a dispute, as it stood at one time.
pub struct Refund {
    pub rail: String,
    pub charge_id: String,
    pub provider_id: String,
    /// Its own amount, in the currency of its payment.
    pub amount: Micros,
    pub currency: String,
    pub is_dispute: bool,
    pub stands: bool,
    pub as_of_seconds: i64,
    pub fee: Micros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Return {
    Credited(Micros),
    Already,
    NoSuchCharge,
    /// A wallet that has no key could never spend the credit.
    NoKey,
}

impl Ledger {
    /// False if its currency is not its payment's, so that it takes no credit back.
    pub async fn record_refund(&self, refund: Refund) -> Result<bool, Error> {
        self.write(move |batch| Box::pin(batch.record_refund(refund))).await
    }

    /// The name of a refund that is about to be asked for. It stays the same until the attempt is ended.
    pub async fn begin_refund(&self, payment: i64, amount: Micros) -> Result<String, Error> {
        let sql = "INSERT INTO refund_attempts VALUES (?, ?, 'tollbar-refund-' || hex(randomblob(16)))
                   ON CONFLICT DO UPDATE SET name = name RETURNING name";
        let query = sqlx::query_scalar(sql).bind(payment).bind(amount.0);
        self.write(move |batch| Box::pin(query.fetch_one(&mut batch.connection))).await
    }

    pub async fn end_refund(&self, attempt: String) -> Result<(), Error> {
        self.execute(sqlx::query("DELETE FROM refund_attempts WHERE name = ?").bind(attempt)).await
    }

    /// Gives a call's charge back to its buyer as credit. The call stays in the counts of what was billed.
    pub async fn return_call(&self, call_id: i64) -> Result<Return, Error> {
        let sql = "SELECT buyer, charged, gifted FROM calls WHERE id = ? AND charged > 0";
        let query = sqlx::query_as::<_, (i64, i64, i64)>(sql).bind(call_id);
        let (row, charged, gifted) = match query.fetch_optional(&self.readers).await? {
            None => return Ok(Return::NoSuchCharge),
            Some((row, ..)) if self.memory.buyer_in_row(row).is_some_and(|buyer| self.is_only_a_wallet(&buyer)) => {
                return Ok(Return::NoKey);
            }
            Some((row, charged, gifted)) => (row, Micros(charged), Micros(gifted)),
        };
        self.write(move |batch| {
            Box::pin(async move {
                let query =
                    sqlx::query("INSERT OR IGNORE INTO returned_calls VALUES (?, ?)").bind(call_id).bind(batch.now_ms);
                if query.execute(&mut batch.connection).await?.rows_affected() == 0 {
                    return Ok(Return::Already);
                }
                let buyer = batch.buyer_in_row(row)?;
                batch.post(&buyer, Movement::Return { paid: charged - gifted, gifted }, Cause::Owner);
                Ok(Return::Credited(charged))
            })
        })
        .await
    }
}

impl Batch {
    async fn record_refund(&mut self, refund: Refund) -> sqlx::Result<bool> {
        // Reports of the same second cannot be ordered. An ending comes after what it ends, and a
        // refund that has failed never comes back.
        let sql = "INSERT INTO refunds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET stands = excluded.stands, as_of_seconds = excluded.as_of_seconds, fee = excluded.fee
                   WHERE iif(is_dispute, (excluded.as_of_seconds, -excluded.stands) >= (as_of_seconds, -stands), NOT excluded.stands)";
        let query =
            sqlx::query(sql).bind(&refund.rail).bind(&refund.charge_id).bind(refund.provider_id).bind(self.now_ms);
        let query = query.bind(refund.amount.0).bind(&refund.currency).bind(refund.is_dispute).bind(refund.stands);
        query.bind(refund.as_of_seconds).bind(refund.fee.0).execute(&mut self.connection).await?;

        let query = sqlx::query_as("SELECT id, currency = ? FROM payments WHERE rail = ? AND charge_id = ?")
            .bind(refund.currency);
        let Some((id, is_same_currency)) =
            query.bind(refund.rail).bind(refund.charge_id).fetch_optional(&mut self.connection).await?
        else {
            return Ok(true);
        };
        self.apply_refunds(id).await.map(|()| is_same_currency)
    }

    /// Takes back the share of the credit that the standing refunds make up of what was collected.
    pub async fn apply_refunds(&mut self, id: i64) -> sqlx::Result<()> {
        type Row = (i64, i64, i64, i64, i64, Option<i64>, i64, i64);
        let sql = "SELECT credited, refunded, collected, min(collected, sum(amount * stands)), buyer, moved_to, moved, refunded_before_move
                   FROM payments JOIN refunds USING (rail, charge_id, currency) WHERE id = ? AND credited IS NOT NULL GROUP BY id";
        let row: Option<Row> = sqlx::query_as(sql).bind(id).fetch_optional(&mut self.connection).await?;
        let Some((credited, before, collected, refunded, payer, moved_to, moved, refunded_before_move)) = row else {
            return Ok(());
        };
        let due = (i128::from(credited) * i128::from(refunded) / i128::from(collected.max(1))) as i64;
        // What comes back from before a recovery would have been moved by it.
        let restored = (refunded_before_move - due).max(0);
        let sql = "UPDATE payments SET refunded = ?1, moved = moved + ?2, refunded_before_move = refunded_before_move - ?2 WHERE id = ?3";
        sqlx::query(sql).bind(due).bind(restored).bind(id).execute(&mut self.connection).await?;

        // Credit that a recovery moved is the payment's unspent part, so it goes first.
        let of_moved = |total: i64| (total - refunded_before_move).clamp(0, moved);
        let from_moved = of_moved(due) - of_moved(before) - restored;
        for (row, more) in moved_to.map(|row| (row, from_moved)).into_iter().chain([(payer, due - before - from_moved)])
        {
            let movement = if more > 0 { Movement::Refund(Micros(more)) } else { Movement::Payment(Micros(-more)) };
            let buyer = self.buyer_in_row(row)?;
            self.post(&buyer, movement, Cause::Payment { id });
        }
        Ok(())
    }
}
