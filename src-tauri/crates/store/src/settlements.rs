//! Wallets' settlements, their authorizations, and the results that they paid for.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use sqlx::{AssertSqlSafe, SqliteExecutor};
use tollbar_ledger::{
    DOLLARS, Digest, Ending, Error, Hold, Intent, KEEP_RESULT_MS, Payment, Sale, Settlement,
    SettlementId, SettlementState, SettlementStore, Spend, Standing, WALLET_RAIL,
};

use crate::batch::{Batch, PaidBy};
use crate::database::{Query, ledger_error};
use crate::holds::{Funding, Held};
use crate::payments::record_payment;
use crate::retries::{self, Claim, NO_BUYER};
use crate::rows;
use crate::store::SqliteStore;

#[async_trait]
impl SettlementStore for SqliteStore {
    async fn claim(
        &self,
        payer: &str,
        subject: Digest,
        patience: Duration,
    ) -> Result<Option<Hold>, Error> {
        let claim = Claim::Payer(payer.into(), subject);
        let claims = retries::claim_all(self, vec![claim], patience).await;
        Ok(claims.map(|claims| {
            self.holds.insert(Held {
                funding: Funding::Nothing,
                attempt: None,
                claims,
            })
        }))
    }

    async fn begin_settlement(&self, intent: Intent) -> Result<Settlement, Error> {
        self.writer
            .write(move |batch| begin_settlement(batch, intent).boxed())
            .await
    }

    async fn stand_in(&self, spend: Spend, settlement: SettlementId) -> Result<(), Error> {
        self.writer.execute(insert_spend(spend, settlement)).await
    }

    async fn end_settlement(&self, id: SettlementId, ending: Ending) -> Result<Settlement, Error> {
        self.writer
            .write(move |batch| end_settlement(batch, id, ending).boxed())
            .await
    }

    async fn mark_delivered(&self, id: SettlementId) -> Result<(), Error> {
        self.writer
            .execute(sqlx::query("UPDATE settlements SET delivered = 1 WHERE id = ?").bind(id.0))
            .await
    }

    async fn settlement(&self, id: SettlementId) -> Result<Settlement, Error> {
        with_id(&self.readers, id).await.map_err(ledger_error)
    }

    async fn authorization(
        &self,
        payer: &str,
        nonce: [u8; 32],
    ) -> Result<Option<(SettlementId, Digest)>, Error> {
        let query = sqlx::query_as(
            "SELECT settlement, quote FROM authorizations WHERE payer = ? AND nonce = ?",
        )
        .bind(payer)
        .bind(nonce);
        let found = query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)?;
        Ok(found.map(|(settlement, quote)| (SettlementId(settlement), Digest(quote))))
    }

    async fn open_settlements(&self) -> Result<Vec<Settlement>, Error> {
        list(
            self,
            select("instruction IS NOT NULL ORDER BY settlements.id"),
        )
        .await
    }

    async fn recent_settlements(&self, limit: u32) -> Result<Vec<Settlement>, Error> {
        list(
            self,
            select("true ORDER BY settlements.id DESC LIMIT ?").bind(limit),
        )
        .await
    }

    async fn settlement_result(&self, id: SettlementId) -> Result<Option<String>, Error> {
        let sql = "SELECT result FROM retries
                   WHERE settlement = ? AND result IS NOT NULL AND coalesce(expires_at_ms > ?, true)";
        let query = sqlx::query_scalar(sql).bind(id.0).bind(self.cache.now_ms());
        query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)
    }

    async fn has_paid(&self, payer: &str) -> Result<bool, Error> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM authorizations CROSS JOIN settlements ON id = settlement
                                  WHERE authorizations.payer = ? AND state = 'settled')";
        sqlx::query_scalar(sql)
            .bind(payer)
            .fetch_one(&self.readers)
            .await
            .map_err(ledger_error)
    }

    async fn standing(&self, payer: &str) -> Result<Standing, Error> {
        let sql = "SELECT count(*) FILTER (WHERE state = 'pending' AND reason IS NOT NULL),
                          max(ended_at_ms) FILTER (WHERE payer_at_fault)
                   FROM settlements WHERE payer = ?1 AND NOT delivered";
        let query = sqlx::query_as(sql).bind(payer);
        let (pending, last_fault_ms) =
            query.fetch_one(&self.readers).await.map_err(ledger_error)?;
        Ok(Standing {
            pending,
            last_fault_ms,
        })
    }
}

fn select(condition: &str) -> Query {
    sqlx::query(AssertSqlSafe(rows::select_settlements(condition)))
}

async fn list(store: &SqliteStore, query: Query) -> Result<Vec<Settlement>, Error> {
    query
        .try_map(|row| rows::settlement(&row))
        .fetch_all(&store.readers)
        .await
        .map_err(ledger_error)
}

pub async fn with_id(books: impl SqliteExecutor<'_>, id: SettlementId) -> sqlx::Result<Settlement> {
    rows::settlement(
        &select("settlements.id = ?")
            .bind(id.0)
            .fetch_one(books)
            .await?,
    )
}

pub fn insert_spend(spend: Spend, settlement: SettlementId) -> Query {
    sqlx::query("INSERT INTO authorizations VALUES (?, ?, ?, ?)")
        .bind(spend.payer)
        .bind(spend.nonce)
        .bind(spend.quote.0)
        .bind(settlement.0)
}

pub async fn begin_settlement(batch: &mut Batch, intent: Intent) -> sqlx::Result<Settlement> {
    let product = match &intent.product {
        Some(product) => Some(batch.product_row(product).await?),
        None => None,
    };
    let sql = "INSERT INTO settlements (at_ms, payer, protocol, network, amount, digest, key, label,
                                        product, duration_ms, instruction, price_reason, units, cost, state)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending') RETURNING id";
    let query = sqlx::query_scalar(sql)
        .bind(batch.now_ms)
        .bind(&intent.spend.payer)
        .bind(intent.protocol)
        .bind(intent.network)
        .bind(intent.amount.0)
        .bind(intent.digest.0)
        .bind(intent.key.0)
        .bind(intent.label)
        .bind(product)
        .bind(intent.duration_ms)
        .bind(intent.instruction)
        .bind(intent.basis.reason)
        .bind(intent.basis.units)
        .bind(intent.basis.cost.0);
    let id = SettlementId(query.fetch_one(batch.connection().await?).await?);
    let sql =
        "INSERT INTO retries (id, buyer, payer, settlement, digest, idempotency_key, bytes, result)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    let query = sqlx::query(sql)
        .bind(batch.next_uncharged_retry())
        .bind(NO_BUYER)
        .bind(&intent.spend.payer)
        .bind(id.0)
        .bind(intent.digest.0)
        .bind(intent.idempotency_key.map(|key| key.0))
        .bind(intent.result.len() as i64)
        .bind(intent.result);
    batch.execute(query).await?;
    batch.execute(insert_spend(intent.spend, id)).await?;
    with_id(batch.connection().await?, id).await
}

pub async fn end_settlement(
    batch: &mut Batch,
    id: SettlementId,
    ending: Ending,
) -> sqlx::Result<Settlement> {
    let before = with_id(batch.connection().await?, id).await?;
    if before.instruction.is_none() {
        return Ok(before);
    }
    let now_ms = batch.now_ms;
    match ending {
        Ending::Unknown { .. } if before.state == SettlementState::Rejected => return Ok(before),
        Ending::Unknown { reason } => {
            batch
                .execute(
                    sqlx::query("UPDATE settlements SET reason = ? WHERE id = ?")
                        .bind(reason)
                        .bind(id.0),
                )
                .await?;
        }
        Ending::Rejected {
            reason,
            payer_at_fault,
            is_final,
        } => {
            // The first reason for a rejection is the one that stands.
            let sql = "UPDATE settlements SET state = 'rejected', reason = ?, payer_at_fault = ?, ended_at_ms = ?
                       WHERE id = ? AND state != 'rejected'";
            batch
                .execute(
                    sqlx::query(sql)
                        .bind(reason)
                        .bind(payer_at_fault)
                        .bind(now_ms)
                        .bind(id.0),
                )
                .await?;
            if is_final {
                batch
                    .execute(
                        sqlx::query("UPDATE settlements SET instruction = NULL WHERE id = ?")
                            .bind(id.0),
                    )
                    .await?;
                expire_result(batch, id, now_ms).await?;
            }
        }
        Ending::Settled { transaction } => {
            let call = book(batch, &before).await?;
            let sql = "UPDATE settlements SET state = 'settled', reason = NULL, payer_at_fault = 0, instruction = NULL,
                                              ended_at_ms = ?, transaction_hash = ?, call = ? WHERE id = ?";
            batch
                .execute(
                    sqlx::query(sql)
                        .bind(now_ms)
                        .bind(transaction)
                        .bind(call)
                        .bind(id.0),
                )
                .await?;
            expire_result(batch, id, now_ms + KEEP_RESULT_MS).await?;
        }
    }
    with_id(batch.connection().await?, id).await
}

async fn expire_result(
    batch: &mut Batch,
    settlement: SettlementId,
    at_ms: i64,
) -> sqlx::Result<()> {
    batch.cache.next_expiry_ms.fetch_min(at_ms, Relaxed);
    let sql = "UPDATE retries SET expires_at_ms = ? WHERE settlement = ?";
    batch
        .execute(sqlx::query(sql).bind(at_ms).bind(settlement.0))
        .await
}

/// Enters the money as a call, whose id it returns, or as credit.
async fn book(batch: &mut Batch, settlement: &Settlement) -> sqlx::Result<Option<i64>> {
    let Settlement {
        id,
        key,
        amount,
        digest,
        duration_ms,
        ..
    } = *settlement;
    let Some(product) = settlement.product.clone() else {
        let payment = Payment {
            rail: WALLET_RAIL.into(),
            provider_id: id.0.to_string(),
            charge_id: id.0.to_string(),
            checkout: None,
            key,
            expected: amount,
            collected: amount,
            currency: DOLLARS.into(),
        };
        record_payment(batch, payment).await?;
        return Ok(None);
    };
    let buyer = batch.buyer_of(key, settlement.label.clone()).await?;
    let sale = Sale {
        product,
        digest,
        duration_ms,
        basis: settlement.basis.clone(),
        keep: None,
    };
    let receipt = batch
        .record_call(&buyer, amount, PaidBy::Settlement(id.0), sale)
        .await?;
    Ok(Some(receipt.call_id.0))
}
