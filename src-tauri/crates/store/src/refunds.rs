//! Refunds and disputes of payments, the owner's attempts at them, and refunds of calls.

use async_trait::async_trait;
use foldhash::HashMap;
use futures_util::FutureExt;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, SqliteConnection};
use tollbar_ledger::rules::Movement;
use tollbar_ledger::{
    AdjustmentKind, CallId, CallRefunded, Error, PaymentId, Refund, RefundAttempt, RefundStore,
    Refundable,
};
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::cache::Cache;
use crate::database::ledger_error;
use crate::inserts::AdjustmentRow;
use crate::lots::{self, LotRows};
use crate::rows::Amounts;
use crate::store::SqliteStore;

#[async_trait]
impl RefundStore for SqliteStore {
    async fn record_refund(&self, refund: Refund) -> Result<bool, Error> {
        self.writer
            .write(move |batch| record_refund(batch, refund, false).boxed())
            .await
    }

    async fn record_inquiry(&self, dispute: Refund) -> Result<bool, Error> {
        self.writer
            .write(move |batch| record_refund(batch, dispute, true).boxed())
            .await
    }

    async fn refundable(&self, payments: Vec<PaymentId>) -> Result<Vec<Refundable>, Error> {
        let mut books = self.readers.begin().await.map_err(ledger_error)?;
        refundable(&mut books, &self.cache, &payments)
            .await
            .map_err(ledger_error)
    }

    async fn refund_attempt(&self, token: &str) -> Result<Option<RefundAttempt>, Error> {
        let query = sqlx::query("SELECT * FROM refund_attempts WHERE token = ?")
            .bind(token)
            .try_map(attempt);
        query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)
    }

    async fn join_refund(
        &self,
        token: &str,
        payment: PaymentId,
        amount: Micros,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO refund_attempts (token, payment, amount, name)
                   SELECT ?, payment, amount, name FROM refund_attempts
                   WHERE payment = ? AND amount = ? AND NOT is_made LIMIT 1";
        self.writer
            .execute(sqlx::query(sql).bind(token).bind(payment.0).bind(amount.0))
            .await
    }

    async fn begin_refund(
        &self,
        token: &str,
        payment: PaymentId,
        amount: Micros,
    ) -> Result<RefundAttempt, Error> {
        let name = format!("tollbar-refund-{:032X}", rand::random::<u128>());
        let sql = "INSERT INTO refund_attempts (token, payment, amount, name) VALUES (?, ?, ?, ?)";
        self.writer
            .execute(
                sqlx::query(sql)
                    .bind(token)
                    .bind(payment.0)
                    .bind(amount.0)
                    .bind(&name),
            )
            .await?;
        Ok(RefundAttempt {
            payment,
            amount,
            name,
            is_made: false,
        })
    }

    async fn abandon_refund(&self, attempt: RefundAttempt) -> Result<(), Error> {
        self.writer
            .execute(sqlx::query("DELETE FROM refund_attempts WHERE name = ?").bind(attempt.name))
            .await
    }

    async fn refund_call(&self, call: CallId) -> Result<CallRefunded, Error> {
        let query = sqlx::query("SELECT * FROM calls WHERE id = ? AND charged > 0")
            .bind(call.0)
            .try_map(charge);
        let Some(charge) = query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)?
        else {
            return Ok(CallRefunded::NoSuchCharge);
        };
        if self
            .cache
            .buyer(charge.buyer)
            .is_some_and(|buyer| self.cache.is_only_a_wallet(&buyer))
        {
            return Ok(CallRefunded::NoKey);
        }
        self.writer
            .write(move |batch| return_charge(batch, charge).boxed())
            .await
    }

    async fn refund_times(&self, calls: Vec<CallId>) -> Result<HashMap<CallId, i64>, Error> {
        if calls.is_empty() {
            return Ok(HashMap::default());
        }
        let calls: Vec<i64> = calls.iter().map(|call| call.0).collect();
        let sql = "SELECT call, at_ms FROM json_each(?) CROSS JOIN adjustments ON call = value";
        let query = sqlx::query_as(sql).bind(format!("{calls:?}"));
        let times: Vec<(i64, i64)> = query.fetch_all(&self.readers).await.map_err(ledger_error)?;
        Ok(times
            .into_iter()
            .map(|(call, at_ms)| (CallId(call), at_ms))
            .collect())
    }
}

fn attempt(row: SqliteRow) -> sqlx::Result<RefundAttempt> {
    Ok(RefundAttempt {
        payment: PaymentId(row.try_get("payment")?),
        amount: row.micros("amount")?,
        name: row.try_get("name")?,
        is_made: row.try_get("is_made")?,
    })
}

async fn record_refund(
    batch: &mut Batch,
    refund: Refund,
    allows_refund: bool,
) -> sqlx::Result<bool> {
    if !refund.is_dispute {
        end_attempt(batch, &refund).await?;
    }
    // Reports of the same second cannot be ordered. An ending comes after what it ends, and a
    // refund that has failed never comes back.
    let sql = "INSERT INTO refunds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET stands = excluded.stands, as_of_seconds = excluded.as_of_seconds,
                                         fee = excluded.fee, allows_refund = excluded.allows_refund
               WHERE iif(is_dispute, (excluded.as_of_seconds, -excluded.stands) >= (as_of_seconds, -stands),
                         NOT excluded.stands)";
    let query = sqlx::query(sql)
        .bind(&refund.rail)
        .bind(&refund.charge_id)
        .bind(&refund.provider_id)
        .bind(batch.now_ms)
        .bind(refund.amount.0)
        .bind(&refund.currency)
        .bind(refund.is_dispute)
        .bind(refund.stands)
        .bind(refund.as_of_seconds)
        .bind(refund.fee.0)
        .bind(allows_refund);
    batch.execute(query).await?;

    let query =
        sqlx::query_as("SELECT id, currency FROM payments WHERE rail = ? AND charge_id = ?")
            .bind(&refund.rail)
            .bind(&refund.charge_id);
    let payment: Option<(i64, String)> = query.fetch_optional(batch.connection().await?).await?;
    let Some((id, currency)) = payment else {
        return Ok(true);
    };
    apply_refunds(batch, id).await?;
    Ok(currency == refund.currency)
}

/// Ends the open attempt that a refund answers. It comes before the refund is stored: a known one
/// answers nothing.
async fn end_attempt(batch: &mut Batch, refund: &Refund) -> sqlx::Result<()> {
    let change = if refund.stands {
        "UPDATE refund_attempts SET is_made = true"
    } else {
        "DELETE FROM refund_attempts"
    };
    let sql = format!(
        "{change} WHERE NOT is_made AND amount = ?1
             AND payment IN (SELECT id FROM payments WHERE rail = ?2 AND charge_id = ?3)
             AND NOT EXISTS (SELECT 1 FROM refunds WHERE rail = ?2 AND charge_id = ?3 AND provider_id = ?4)"
    );
    let query = sqlx::query(AssertSqlSafe(sql))
        .bind(refund.amount.0)
        .bind(&refund.rail)
        .bind(&refund.charge_id)
        .bind(&refund.provider_id);
    batch.execute(query).await
}

/// Brings the credit that is taken back from a payment to what its standing refunds add up to.
pub async fn apply_refunds(batch: &mut Batch, id: i64) -> sqlx::Result<()> {
    let sql = "SELECT payments.*, sum(amount * stands) AS standing
               FROM payments JOIN refunds USING (rail, charge_id, currency)
               WHERE id = ? AND credited IS NOT NULL GROUP BY id";
    let Some(row) = sqlx::query(sql)
        .bind(id)
        .fetch_optional(batch.connection().await?)
        .await?
    else {
        return Ok(());
    };
    let lots = LotRows::read(batch.connection().await?, &[id]).await?;
    let mut credit = lots.credit(&row, |buyer| {
        let funds = batch.buyer(buyer).map(|buyer| batch.funds(&buyer));
        funds.unwrap_or_default()
    })?;
    for (buyer, movement) in credit.take_back(row.micros("standing")?) {
        batch.post(&batch.buyer(buyer.0)?, movement, Cause::Payment { id });
    }
    lots::save(batch, id, &credit).await
}

async fn refundable(
    books: &mut SqliteConnection,
    cache: &Cache,
    payments: &[PaymentId],
) -> sqlx::Result<Vec<Refundable>> {
    let ids: Vec<i64> = payments.iter().map(|id| id.0).collect();
    let sql = "SELECT p.id, collected, credited,
                      coalesce(sum(r.amount) FILTER (WHERE NOT is_dispute AND r.currency = p.currency), 0) AS given_back,
                      count(*) FILTER (WHERE is_dispute AND NOT allows_refund) > 0 AS is_barred
               FROM json_each(?) AS wanted CROSS JOIN payments AS p ON p.id = wanted.value
               LEFT JOIN refunds AS r ON r.rail = p.rail AND r.charge_id = p.charge_id AND stands
               GROUP BY wanted.key ORDER BY wanted.key";
    let query = sqlx::query(sql).bind(format!("{ids:?}"));
    let rows = query.fetch_all(&mut *books).await?;
    if rows.len() < ids.len() {
        return Err(sqlx::Error::RowNotFound);
    }
    let lots = LotRows::read(books, &ids).await?;
    let funds_of = |row| cache.buyer(row).map(|buyer| buyer.funds());
    let mut all = Vec::with_capacity(rows.len());
    for row in rows {
        let credit = lots.credit(&row, |row| funds_of(row).unwrap_or_default())?;
        all.push(credit.refundable(row.micros("given_back")?, row.try_get("is_barred")?));
    }
    Ok(all)
}

struct Charge {
    call: i64,
    at_ms: i64,
    buyer: i64,
    product: i64,
    charged: Micros,
    gifted: Micros,
    by_wallet: bool,
}

fn charge(row: SqliteRow) -> sqlx::Result<Charge> {
    Ok(Charge {
        call: row.try_get("id")?,
        at_ms: row.try_get("at_ms")?,
        buyer: row.try_get("buyer")?,
        product: row.try_get("product")?,
        charged: row.micros("charged")?,
        gifted: row.micros("gifted")?,
        by_wallet: row.try_get::<Option<i64>, _>("settlement")?.is_some(),
    })
}

async fn return_charge(batch: &mut Batch, charge: Charge) -> sqlx::Result<CallRefunded> {
    let is_in_draft = batch
        .draft
        .inserts
        .adjustments
        .iter()
        .any(|row| row.call == Some(charge.call));
    let query = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM adjustments WHERE call = ?)")
        .bind(charge.call);
    let is_on_file: bool = query.fetch_one(batch.connection().await?).await?;
    if is_in_draft || is_on_file {
        return Ok(CallRefunded::Already);
    }
    let buyer = batch.buyer(charge.buyer)?;
    let paid = charge.charged - charge.gifted;
    batch.adjust(AdjustmentRow {
        call: Some(charge.call),
        product: charge.product,
        refunded: charge.charged,
        earned: -paid,
        ..batch.adjustment(AdjustmentKind::CallRefund, &buyer)
    });
    batch.post(
        &buyer,
        Movement::Return {
            paid,
            gifted: charge.gifted,
        },
        Cause::Owner,
    );
    if charge.by_wallet {
        // No lot paid for the call, so none may seem less spent for its refund.
        lots::insert(batch, lots::NO_PAYMENT, buyer.row, paid, None).await?;
    }
    batch
        .balance(&buyer)
        .count_refund(charge.charged, charge.at_ms);
    Ok(CallRefunded::Credited(charge.charged))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::migrations;
    use tollbar_ledger::{Store, now_ms};

    /// The first payment has a $1 refund and an inquiry, and the second a chargeback.
    const IN_FORMAT_1: &str = "
        PRAGMA user_version = 1;
        INSERT INTO payments (id, at_ms, rail, provider_id, charge_id, buyer, expected, collected, currency) VALUES
            (1, 0, 'stripe', 'cs_1', 'pi_1', 1, 5000000, 5000000, 'USD'),
            (2, 0, 'stripe', 'cs_2', 'pi_2', 1, 5000000, 5000000, 'USD');
        INSERT INTO refunds VALUES
            ('stripe', 'pi_1', 're_1', 0, 1000000, 'USD', false, true, 0, 0),
            ('stripe', 'pi_1', 'du_1', 0, 5000000, 'USD', true, true, 0, 0),
            ('stripe', 'pi_2', 'du_2', 0, 5000000, 'USD', true, true, 0, 15000000);
        INSERT INTO refund_attempts VALUES (1, 1000000, 'recorded'), (1, 2000000, 'unanswered');";

    #[tokio::test]
    async fn a_ledger_of_format_1_keeps_its_unanswered_refunds_and_can_refund_its_inquiries() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        migrations::write_format_1(&path, IN_FORMAT_1).await;
        let ledger = SqliteStore::open(&path, Arc::new(now_ms)).await.unwrap();

        ledger
            .join_refund("another dollar", PaymentId(1), Micros::dollars(1))
            .await
            .unwrap();
        assert!(
            ledger
                .refund_attempt("another dollar")
                .await
                .unwrap()
                .is_none()
        );
        ledger
            .join_refund("a repeat", PaymentId(1), Micros::dollars(2))
            .await
            .unwrap();
        assert_eq!(
            ledger
                .refund_attempt("a repeat")
                .await
                .unwrap()
                .unwrap()
                .name,
            "unanswered"
        );

        let refundable = ledger
            .refundable(vec![PaymentId(1), PaymentId(2)])
            .await
            .unwrap();
        assert_eq!(
            (refundable[0].is_barred, refundable[0].left),
            (false, Micros::dollars(4))
        );
        assert!(refundable[1].is_barred);
        ledger.close().await;
    }
}
