//! A wallet's payment on its way into the books: the intent first, then how it ended.
//!
//! A settlement counts in no total until it has settled, and it settles once, however often and by
//! whomever that is reported.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rusqlite::params;
use tollbar_money::Micros;

use crate::batch::Batch;
use crate::calls::PaidBy;
use crate::payments::DOLLARS;
use crate::settlements::with_id;
use crate::store::{Sql, value};
use crate::{
    Basis, DAY_MS, Digest, Error, KeyHash, Ledger, Payment, Product, Sale, Settlement,
    SettlementState,
};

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
        self.write(move |batch| batch.intend(intent)).await
    }

    /// Makes a later authorization stand for an earlier settlement, so that it is never settled itself.
    pub async fn stand_in(&self, spend: Spend, settlement: i64) -> Result<(), Error> {
        self.write(move |batch| batch.record_spend(spend, settlement))
            .await
    }

    pub async fn end_settlement(&self, id: i64, ending: Ending) -> Result<Settlement, Error> {
        self.write(move |batch| batch.end_settlement(id, ending))
            .await
    }

    pub async fn mark_delivered(&self, id: i64) -> Result<(), Error> {
        self.execute("UPDATE settlements SET delivered = 1 WHERE id = ?", [id])
            .await
    }
}

impl Batch {
    pub fn intend(&mut self, intent: Intent) -> rusqlite::Result<Settlement> {
        let product = intent
            .product
            .as_ref()
            .map(|product| self.product_row(product))
            .transpose()?;
        let sql =
            "INSERT INTO settlements (at_ms, payer, protocol, network, amount, digest, idempotency_key, key, label,
                                            product, duration_ms, instruction, price_reason, units, cost, state)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending') RETURNING id";
        let row = params![
            self.now_ms,
            intent.spend.payer,
            intent.protocol,
            intent.network,
            intent.amount.0,
            intent.digest,
            intent.idempotency_key,
            intent.key,
            intent.label,
            product,
            intent.duration_ms,
            intent.instruction,
            intent.basis.reason,
            intent.basis.units,
            intent.basis.cost.0,
        ];
        let id = self.connection.one(sql, row, value)?;
        let sql =
            "INSERT INTO settlement_results (settlement, payer, bytes, result) VALUES (?, ?, ?, ?)";
        self.connection.run(
            sql,
            (
                id,
                &intent.spend.payer,
                intent.result.len() as i64,
                &intent.result,
            ),
        )?;
        self.record_spend(intent.spend, id)?;
        with_id(&self.connection, id)
    }

    pub fn record_spend(
        &mut self,
        Spend {
            payer,
            nonce,
            quote,
        }: Spend,
        settlement: i64,
    ) -> rusqlite::Result<()> {
        self.connection
            .run(
                "INSERT INTO authorizations VALUES (?, ?, ?, ?)",
                (payer, nonce, quote, settlement),
            )
            .map(drop)
    }

    pub fn end_settlement(&mut self, id: i64, ending: Ending) -> rusqlite::Result<Settlement> {
        let before = with_id(&self.connection, id)?;
        if before.instruction.is_none() {
            return Ok(before);
        }
        let result_lasts_ms = match ending {
            Ending::Unknown { .. } if before.state == SettlementState::Rejected => {
                return Ok(before);
            }
            Ending::Unknown { reason } => {
                self.connection.run(
                    "UPDATE settlements SET reason = ? WHERE id = ?",
                    (reason, id),
                )?;
                None
            }
            Ending::Rejected {
                reason,
                payer_at_fault,
                is_final,
            } => {
                // The first reason for a rejection is the one that stands.
                let sql = "UPDATE settlements SET state = 'rejected', reason = ?, payer_at_fault = ?, ended_at_ms = ?
                           WHERE id = ? AND state != 'rejected'";
                self.connection
                    .run(sql, (reason, payer_at_fault, self.now_ms, id))?;
                self.connection.run(
                    "UPDATE settlements SET instruction = NULL WHERE id = ? AND ?",
                    (id, is_final),
                )?;
                is_final.then_some(0)
            }
            Ending::Settled { transaction } => {
                let call = self.book(&before)?;
                let sql =
                    "UPDATE settlements SET state = 'settled', reason = NULL, payer_at_fault = 0, instruction = NULL,
                                                  ended_at_ms = ?, transaction_hash = ?, call = ? WHERE id = ?";
                self.connection
                    .run(sql, (self.now_ms, transaction, call, id))?;
                Some(DAY_MS)
            }
        };
        if let Some(expires_at_ms) = result_lasts_ms.map(|ms| self.now_ms + ms) {
            let sql = "UPDATE settlement_results SET expires_at_ms = ? WHERE settlement = ?";
            self.connection.run(sql, [expires_at_ms, id])?;
            self.memory.next_expiry_ms.fetch_min(expires_at_ms, Relaxed);
        }
        with_id(&self.connection, id)
    }

    /// Enters the money as a call, whose id it returns, or as credit.
    fn book(&mut self, settlement: &Settlement) -> rusqlite::Result<Option<i64>> {
        let Settlement {
            id,
            key,
            amount,
            digest,
            duration_ms,
            ..
        } = *settlement;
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
            })?;
            return Ok(None);
        };
        let buyer = self.buyer_of(key, settlement.label.clone())?;
        let sale = Sale {
            product,
            digest,
            duration_ms,
            basis: settlement.basis.clone(),
            keep: None,
        };
        Ok(Some(
            self.record_call(&buyer, amount, PaidBy::Settlement(id), sale)?
                .call_id,
        ))
    }
}
