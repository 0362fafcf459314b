//! A wallet's payment on its way into the books: the intent first, then how it ended.
//!
//! A settlement counts in no total until it has settled, and it settles once, however often and by
//! whomever that is reported.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tollbar_money::Micros;

use crate::batch::Batch;
use crate::calls::PaidBy;
use crate::payments::DOLLARS;
use crate::settlements::{read, select};
use crate::{Basis, DAY_MS, Digest, Error, KeyHash, Ledger, Payment, Product, Sale, Settlement, SettlementState};

/// The use of one authorization.
#[derive(Clone)]
pub struct Spend {
    pub payer: String,
    pub nonce: [u8; 32],
    /// The digest of its quote id.
    pub quote: Digest,
}

pub struct Intent {
    pub spend: Spend,
    pub protocol: String,
    pub network: String,
    pub amount: Micros,
    pub digest: Digest,
    pub idempotency_key: Option<Digest>,
    /// The buyer, and its label if it has to be made.
    pub key: KeyHash,
    pub label: Option<String>,
    /// `None` to buy credit.
    pub product: Option<Arc<Product>>,
    pub duration_ms: u32,
    pub basis: Basis,
    pub instruction: String,
    pub result: String,
}

pub enum Ending {
    Settled {
        transaction: String,
    },
    /// Unless it is final, the authorization is still watched, and may yet turn out settled.
    Rejected {
        reason: String,
        payer_at_fault: bool,
        is_final: bool,
    },
    Unknown {
        reason: String,
    },
}

impl Ledger {
    /// Once this returns, the payment and the result that it buys survive a crash.
    pub async fn intend(&self, intent: Intent) -> Result<Settlement, Error> {
        self.write(move |batch| Box::pin(batch.intend(intent))).await
    }

    /// Makes a later authorization stand for an earlier settlement, so that it is never settled itself.
    pub async fn stand_in(&self, spend: Spend, settlement: i64) -> Result<(), Error> {
        self.write(move |batch| Box::pin(batch.record_spend(spend, settlement))).await
    }

    pub async fn end_settlement(&self, id: i64, ending: Ending) -> Result<Settlement, Error> {
        self.write(move |batch| Box::pin(batch.end_settlement(id, ending))).await
    }

    pub async fn mark_delivered(&self, id: i64) -> Result<(), Error> {
        self.execute(sqlx::query("UPDATE settlements SET delivered = 1 WHERE id = ?").bind(id)).await
    }
}

impl Batch {
    async fn settlement(&mut self, id: i64) -> sqlx::Result<Settlement> {
        select("settlements.id = ?").bind(id).try_map(read).fetch_one(&mut self.connection).await
    }

    async fn intend(&mut self, intent: Intent) -> sqlx::Result<Settlement> {
        let product = match &intent.product {
            Some(product) => Some(self.product_row(product).await?),
            None => None,
        };
        let sql =
            "INSERT INTO settlements (at_ms, payer, protocol, network, amount, digest, idempotency_key, key, label,
                                            product, duration_ms, instruction, price_reason, units, cost, state)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending')";
        let query =
            sqlx::query(sql).bind(self.now_ms).bind(&intent.spend.payer).bind(intent.protocol).bind(intent.network);
        let query = query
            .bind(intent.amount.0)
            .bind(&intent.digest.0[..])
            .bind(intent.idempotency_key.map(|key| key.0.to_vec()));
        let query = query
            .bind(&intent.key.0[..])
            .bind(intent.label)
            .bind(product)
            .bind(intent.duration_ms)
            .bind(intent.instruction);
        let query = query.bind(intent.basis.reason).bind(intent.basis.units).bind(intent.basis.cost.0);
        let id = query.execute(&mut self.connection).await?.last_insert_rowid();
        let query =
            sqlx::query("INSERT INTO settlement_results (settlement, payer, bytes, result) VALUES (?, ?, ?, ?)");
        query
            .bind(id)
            .bind(&intent.spend.payer)
            .bind(intent.result.len() as i64)
            .bind(intent.result)
            .execute(&mut self.connection)
            .await?;
        self.record_spend(intent.spend, id).await?;
        self.settlement(id).await
    }

    async fn record_spend(&mut self, spend: Spend, settlement: i64) -> sqlx::Result<()> {
        let query =
            sqlx::query("INSERT INTO authorizations VALUES (?, ?, ?, ?)").bind(spend.payer).bind(&spend.nonce[..]);
        query.bind(&spend.quote.0[..]).bind(settlement).execute(&mut self.connection).await.map(drop)
    }

    async fn end_settlement(&mut self, id: i64, ending: Ending) -> sqlx::Result<Settlement> {
        let before = self.settlement(id).await?;
        if before.instruction.is_none() {
            return Ok(before);
        }
        let (update, result_lasts_ms) = match ending {
            Ending::Unknown { .. } if before.state == SettlementState::Rejected => return Ok(before),
            Ending::Unknown { reason } => {
                (sqlx::query("UPDATE settlements SET reason = ? WHERE id = ?").bind(reason), None)
            }
            // The first reason for a rejection is the one that stands.
            Ending::Rejected { is_final, .. } if before.state == SettlementState::Rejected => (
                sqlx::query("UPDATE settlements SET instruction = iif(?, NULL, instruction) WHERE id = ?")
                    .bind(is_final),
                is_final.then_some(0),
            ),
            Ending::Rejected { reason, payer_at_fault, is_final } => {
                let sql = "UPDATE settlements SET state = 'rejected', reason = ?, payer_at_fault = ?, ended_at_ms = ?,
                                                  instruction = iif(?, NULL, instruction) WHERE id = ?";
                (
                    sqlx::query(sql).bind(reason).bind(payer_at_fault).bind(self.now_ms).bind(is_final),
                    is_final.then_some(0),
                )
            }
            Ending::Settled { transaction } => {
                let sql =
                    "UPDATE settlements SET state = 'settled', reason = NULL, payer_at_fault = 0, instruction = NULL,
                                                  ended_at_ms = ?, transaction_hash = ?, call = ? WHERE id = ?";
                (sqlx::query(sql).bind(self.now_ms).bind(transaction).bind(self.book(&before).await?), Some(DAY_MS))
            }
        };
        update.bind(id).execute(&mut self.connection).await?;
        if let Some(expires_at_ms) = result_lasts_ms.map(|ms| self.now_ms + ms) {
            let query = sqlx::query("UPDATE settlement_results SET expires_at_ms = ? WHERE settlement = ?");
            query.bind(expires_at_ms).bind(id).execute(&mut self.connection).await?;
            self.memory.next_expiry_ms.fetch_min(expires_at_ms, Relaxed);
        }
        self.settlement(id).await
    }

    /// Enters the money as a call, whose id it returns, or as credit.
    async fn book(&mut self, settlement: &Settlement) -> sqlx::Result<Option<i64>> {
        let Settlement { id, key, amount, digest, duration_ms, .. } = *settlement;
        let Some(product) = settlement.product.clone() else {
            let (rail, provider_id, currency) = ("wallet".into(), id.to_string(), DOLLARS.into());
            self.record_payment(Payment {
                rail,
                charge_id: id.to_string(),
                provider_id,
                checkout: None,
                key,
                expected: amount,
                collected: amount,
                currency,
            })
            .await?;
            return Ok(None);
        };
        let buyer = self.buyer_of(key, settlement.label.clone()).await?;
        let sale = Sale { product, digest, duration_ms, basis: settlement.basis.clone(), keep: None };
        Ok(Some(self.record_call(&buyer, amount, PaidBy::Settlement(id), sale).await?.call_id))
    }
}
