//! Payments, and the checkouts that lead to them.

use async_trait::async_trait;
use futures_util::FutureExt;
use sqlx::sqlite::SqliteRow;
use sqlx::{QueryBuilder, Row, Sqlite};
use tollbar_ledger::rules::Movement;
use tollbar_ledger::{
    Acceptance, CheckoutId, DOLLARS, Error, KeyHash, OpenCheckout, Payment, PaymentId,
    PaymentRecord, PaymentStore, Payments, Recorded, Recovery,
};
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::database::ledger_error;
use crate::refunds::apply_refunds;
use crate::rows::{self, Amounts};
use crate::store::SqliteStore;
use crate::{buyers, lots, moves};

#[async_trait]
impl PaymentStore for SqliteStore {
    async fn record_payment(&self, payment: Payment) -> Result<Recorded, Error> {
        self.writer
            .write(move |batch| record_payment(batch, payment).boxed())
            .await
    }

    async fn accept_payment(
        &self,
        id: PaymentId,
        amount: Option<Micros>,
    ) -> Result<Acceptance, Error> {
        self.writer
            .write(move |batch| accept_payment(batch, id.0, amount).boxed())
            .await
    }

    async fn record_fee(&self, id: PaymentId, fee: Micros) -> Result<(), Error> {
        self.writer
            .execute(
                sqlx::query("UPDATE payments SET fee = ? WHERE id = ?")
                    .bind(fee.0)
                    .bind(id.0),
            )
            .await
    }

    async fn recover(&self, checkout: CheckoutId, new_key: KeyHash) -> Result<Recovery, Error> {
        let payer = checkout.payer();
        if self.payer_books(payer).await?.is_empty() {
            return Ok(Recovery::NothingLeft);
        }
        self.writer
            .write(move |batch| moves::recover(batch, payer, new_key).boxed())
            .await
    }

    async fn payments(&self, which: Payments<'_>, limit: u32) -> Result<Vec<PaymentRecord>, Error> {
        let mut sql = QueryBuilder::<Sqlite>::new(
            "SELECT p.*, public_id, label, p.fee + coalesce(sum(r.fee), 0) AS all_fees,
                    min(collected, coalesce(sum(r.amount) FILTER (WHERE stands AND r.currency = p.currency), 0)) AS taken_back,
                    count(*) FILTER (WHERE stands AND is_dispute) > 0 AS is_disputed,
                    count(*) FILTER (WHERE r.currency != p.currency) AS odd_refunds
             FROM payments AS p JOIN buyers ON buyers.id = p.buyer LEFT JOIN refunds AS r USING (rail, charge_id)
             WHERE ",
        );
        match which {
            Payments::All => sql.push("true"),
            Payments::Held => sql.push("credited IS NULL"),
            Payments::WithId(id) => sql.push("p.id = ").push_bind(id.0),
            Payments::WithCharge { rail, charge_id } => sql
                .push("rail = ")
                .push_bind(rail)
                .push(" AND charge_id = ")
                .push_bind(charge_id),
            Payments::Of(buyer) => sql.push("buyer = ").push_bind(buyer.0),
            Payments::For(checkout) => sql.push("checkout = ").push_bind(checkout.0),
            Payments::By(payer) => sql
                .push("checkout BETWEEN ")
                .push_bind(payer.recovery_checkout().0)
                .push(" AND ")
                .push_bind(payer.last_checkout().0),
            Payments::WithoutFee { rail, since_ms } => sql
                .push("rail = ")
                .push_bind(rail)
                .push(" AND p.fee IS NULL AND p.at_ms >= ")
                .push_bind(since_ms),
        };
        sql.push(" GROUP BY p.id ORDER BY p.id DESC LIMIT ")
            .push(limit);
        sql.build()
            .try_map(payment_record)
            .fetch_all(&self.readers)
            .await
            .map_err(ledger_error)
    }

    async fn open_checkout(&self, checkout: OpenCheckout) -> Result<(), Error> {
        let sql = "INSERT INTO checkouts (nonce, key, rail, session, at_ms) VALUES (?, ?, ?, ?, ?)";
        let query = sqlx::query(sql)
            .bind(checkout.id.0)
            .bind(checkout.key.0)
            .bind(checkout.rail)
            .bind(checkout.session)
            .bind(checkout.at_ms);
        self.writer.execute(query).await
    }

    async fn close_checkout(&self, id: CheckoutId) -> Result<(), Error> {
        self.writer
            .execute(sqlx::query("DELETE FROM checkouts WHERE nonce = ?").bind(id.0))
            .await
    }

    async fn open_checkouts(&self) -> Result<Vec<OpenCheckout>, Error> {
        let query = sqlx::query("SELECT * FROM checkouts ORDER BY at_ms")
            .try_map(|row| rows::checkout(&row));
        query.fetch_all(&self.readers).await.map_err(ledger_error)
    }

    async fn caught_up(&self, rail: &str) -> Result<Option<i64>, Error> {
        let query =
            sqlx::query_scalar("SELECT until_seconds FROM catch_ups WHERE rail = ?").bind(rail);
        query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)
    }

    async fn mark_caught_up(&self, rail: &str, until_seconds: i64) -> Result<(), Error> {
        self.writer
            .execute(
                sqlx::query("REPLACE INTO catch_ups VALUES (?, ?)")
                    .bind(rail)
                    .bind(until_seconds),
            )
            .await
    }
}

fn payment_record(row: SqliteRow) -> sqlx::Result<PaymentRecord> {
    Ok(PaymentRecord {
        id: PaymentId(row.try_get("id")?),
        at_ms: row.try_get("at_ms")?,
        rail: row.try_get("rail")?,
        provider_id: row.try_get("provider_id")?,
        charge_id: row.try_get("charge_id")?,
        buyer: row.try_get("public_id")?,
        buyer_label: row.try_get("label")?,
        expected: row.micros("expected")?,
        collected: row.micros("collected")?,
        currency: row.try_get("currency")?,
        credited: row.optional_micros("credited")?,
        taken_back: row.micros("taken_back")?,
        is_disputed: row.try_get("is_disputed")?,
        odd_refunds: row.try_get("odd_refunds")?,
        fee: row.optional_micros("all_fees")?,
    })
}

pub async fn record_payment(batch: &mut Batch, payment: Payment) -> sqlx::Result<Recorded> {
    let sql = "SELECT EXISTS (SELECT 1 FROM payments WHERE rail = ? AND provider_id = ?)";
    let query = sqlx::query_scalar(sql)
        .bind(&payment.rail)
        .bind(&payment.provider_id);
    let is_known: bool = query.fetch_one(batch.connection().await?).await?;
    if is_known {
        return Ok(Recorded::Duplicate);
    }
    let buyer = batch.buyer_of(payment.key, None).await?;
    let sql = "INSERT INTO payments (at_ms, rail, provider_id, charge_id, checkout, buyer, expected, collected, currency)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id";
    let query = sqlx::query_scalar(sql)
        .bind(batch.now_ms)
        .bind(&payment.rail)
        .bind(&payment.provider_id)
        .bind(&payment.charge_id)
        .bind(payment.checkout.map(|checkout| checkout.0))
        .bind(buyer.row)
        .bind(payment.expected.0)
        .bind(payment.collected.0)
        .bind(&payment.currency);
    let id = query.fetch_one(batch.connection().await?).await?;
    if !payment.matches_its_checkout() {
        return Ok(Recorded::Held);
    }
    credit_payment(batch, id, payment.collected).await?;
    Ok(Recorded::Credited)
}

pub async fn accept_payment(
    batch: &mut Batch,
    id: i64,
    amount: Option<Micros>,
) -> sqlx::Result<Acceptance> {
    let sql = "SELECT collected, currency FROM payments WHERE id = ? AND credited IS NULL";
    let held: Option<(i64, String)> = sqlx::query_as(sql)
        .bind(id)
        .fetch_optional(batch.connection().await?)
        .await?;
    let Some((collected, currency)) = held else {
        return Ok(Acceptance::NotHeld);
    };
    let amount = match amount {
        Some(amount) => amount,
        None if currency == DOLLARS => Micros(collected),
        None => return Ok(Acceptance::NeedsAmount { currency }),
    };
    credit_payment(batch, id, amount).await?;
    Ok(Acceptance::Credited)
}

async fn credit_payment(batch: &mut Batch, id: i64, amount: Micros) -> sqlx::Result<()> {
    let query = sqlx::query_scalar("UPDATE payments SET credited = ? WHERE id = ? RETURNING buyer")
        .bind(amount.0)
        .bind(id);
    let row = query.fetch_one(batch.connection().await?).await?;
    let buyer = batch.buyer(row)?;
    batch.post(&buyer, Movement::Payment(amount), Cause::Payment { id });
    lots::insert(batch, PaymentId(id), row, amount, None).await?;
    buyers::set_first_buyer(batch, &buyer, None).await?;
    apply_refunds(batch, id).await
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use tollbar_ledger::{BackupStore, Store, now_ms};

    use super::*;
    use crate::migrations;

    const IN_FORMAT_1: &str = "
        PRAGMA user_version = 1;
        INSERT INTO checkouts VALUES (zeroblob(16), zeroblob(16), 'cs_1', 1);";

    async fn open(path: &Path) -> SqliteStore {
        SqliteStore::open(path, Arc::new(now_ms)).await.unwrap()
    }

    async fn checkouts(store: &SqliteStore) -> Vec<String> {
        let open = store.open_checkouts().await.unwrap();
        open.iter()
            .map(|checkout| format!("{} at {}", checkout.session, checkout.rail))
            .collect()
    }

    #[tokio::test]
    async fn a_checkout_keeps_its_rail_and_one_of_format_1_is_stripes_migrated_or_salvaged() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        migrations::write_format_1(&path, IN_FORMAT_1).await;

        let restored = open(&folder.path().join("restored.db")).await;
        restored.salvage(&path).await.unwrap();
        assert_eq!(checkouts(&restored).await, ["cs_1 at stripe"]);

        let migrated = open(&path).await;
        let at_acme = OpenCheckout {
            id: CheckoutId([2; 16]),
            key: KeyHash([2; 16]),
            rail: "acme".into(),
            session: "cs_2".into(),
            at_ms: 2,
        };
        migrated.open_checkout(at_acme).await.unwrap();
        let both = ["cs_1 at stripe", "cs_2 at acme"];
        assert_eq!(checkouts(&migrated).await, both);
        migrated.close().await;

        restored.salvage(&path).await.unwrap();
        assert_eq!(checkouts(&restored).await, both);
        restored.close().await;
    }
}
