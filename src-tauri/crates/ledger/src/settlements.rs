//! Looking up wallets' settlements. [`crate::settling`] writes them.

use std::sync::Arc;

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row};
use tollbar_money::Micros;

use crate::retries::MAX_STORED_BYTES_PER_BUYER;
use crate::store::Statement;
use crate::{Basis, Digest, Error, KeyHash, Ledger, Product, ids};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettlementState {
    /// The money may or may not have moved.
    Pending,
    Settled,
    Rejected,
}

#[derive(Clone, Debug)]
pub struct Settlement {
    pub id: i64,
    pub at_ms: i64,
    pub payer: String,
    pub protocol: String,
    pub network: String,
    pub amount: Micros,
    /// Stands for the request that it pays for.
    pub digest: Digest,
    pub key: KeyHash,
    pub label: Option<String>,
    /// `None` when it buys credit.
    pub product: Option<Arc<Product>>,
    pub duration_ms: u32,
    pub basis: Basis,
    pub state: SettlementState,
    /// Present while the authorization could still be settled, even if it was rejected.
    pub instruction: Option<String>,
    pub reason: Option<String>,
    pub ended_at_ms: Option<i64>,
    pub transaction: Option<String>,
    pub call_id: Option<i64>,
    pub delivered: bool,
}

/// How a payer's earlier settlements have gone.
pub struct Standing {
    pub pending: i64,
    pub last_fault_ms: Option<i64>,
    pub has_room_for_results: bool,
}

/// The settlements that meet a condition.
pub fn select(condition: &str) -> Statement {
    sqlx::query(AssertSqlSafe(format!(
        "SELECT settlements.*, server_id, server_name, kind, name
         FROM settlements LEFT JOIN products ON products.id = product WHERE {condition}"
    )))
}

pub fn read(row: SqliteRow) -> sqlx::Result<Settlement> {
    let product = |server_id: String| -> sqlx::Result<_> {
        let (server_name, kind, name) = (row.try_get("server_name")?, row.try_get("kind")?, row.try_get("name")?);
        Ok(Arc::new(Product { server_id: ids::server_id(&server_id)?, server_name, kind, name }))
    };
    Ok(Settlement {
        id: row.try_get("id")?,
        at_ms: row.try_get("at_ms")?,
        payer: row.try_get("payer")?,
        protocol: row.try_get("protocol")?,
        network: row.try_get("network")?,
        amount: Micros(row.try_get("amount")?),
        digest: Digest(ids::sixteen(row.try_get("digest")?)?),
        key: KeyHash(ids::sixteen(row.try_get("key")?)?),
        label: row.try_get("label")?,
        product: row.try_get::<Option<String>, _>("server_id")?.map(product).transpose()?,
        duration_ms: row.try_get("duration_ms")?,
        basis: Basis {
            reason: row.try_get("price_reason")?,
            units: row.try_get("units")?,
            cost: Micros(row.try_get("cost")?),
        },
        state: match row.try_get("state")? {
            "pending" => SettlementState::Pending,
            "settled" => SettlementState::Settled,
            _ => SettlementState::Rejected,
        },
        instruction: row.try_get("instruction")?,
        reason: row.try_get("reason")?,
        ended_at_ms: row.try_get("ended_at_ms")?,
        transaction: row.try_get("transaction_hash")?,
        call_id: row.try_get("call")?,
        delivered: row.try_get("delivered")?,
    })
}

impl Ledger {
    async fn fetch(&self, query: Statement) -> Result<Vec<Settlement>, Error> {
        Ok(query.try_map(read).fetch_all(&self.readers).await?)
    }

    pub async fn settlement(&self, id: i64) -> Result<Settlement, Error> {
        Ok(select("settlements.id = ?").bind(id).try_map(read).fetch_one(&self.readers).await?)
    }

    /// The id of the settlement that an authorization led to, and the digest of the quote id that came with it.
    pub async fn authorization(&self, payer: &str, nonce: [u8; 32]) -> Result<Option<(i64, Digest)>, Error> {
        let query = sqlx::query_as("SELECT settlement, quote FROM authorizations WHERE payer = ? AND nonce = ?");
        let Some((id, quote)) = query.bind(payer).bind(&nonce[..]).fetch_optional(&self.readers).await? else {
            return Ok(None);
        };
        Ok(Some((id, Digest(ids::sixteen(quote)?))))
    }

    /// What this payer has paid, or may have paid, for this request and has not received. Oldest first.
    pub async fn undelivered(&self, payer: &str, digest: Digest) -> Result<Vec<Settlement>, Error> {
        let condition = "payer = ? AND digest = ? AND NOT delivered AND state != 'rejected'
                         AND settlements.id IN (SELECT settlement FROM settlement_results) ORDER BY settlements.id";
        self.fetch(select(condition).bind(payer.to_owned()).bind(digest.0.to_vec())).await
    }

    /// The settlements under an idempotency key, for as long as their results are kept. Oldest first.
    fn keyed(whose: &str, idempotency_key: Digest) -> Statement {
        select(&format!(
            "idempotency_key = ? AND {whose} = ? AND state != 'rejected'
             AND settlements.id IN (SELECT settlement FROM settlement_results) ORDER BY settlements.id"
        ))
        .bind(idempotency_key.0.to_vec())
    }

    pub async fn payers_keyed_settlements(
        &self,
        payer: &str,
        idempotency_key: Digest,
    ) -> Result<Vec<Settlement>, Error> {
        self.fetch(Ledger::keyed("payer", idempotency_key).bind(payer.to_owned())).await
    }

    pub async fn keyed_settlement(&self, key: KeyHash, idempotency_key: Digest) -> Result<Option<Settlement>, Error> {
        Ok(self.fetch(Ledger::keyed("key", idempotency_key).bind(key.0.to_vec())).await?.pop())
    }

    /// Those whose authorization could still move money, oldest first.
    pub async fn open_settlements(&self) -> Result<Vec<Settlement>, Error> {
        self.fetch(select("instruction IS NOT NULL ORDER BY settlements.id")).await
    }

    /// Newest first.
    pub async fn recent_settlements(&self, limit: u32) -> Result<Vec<Settlement>, Error> {
        self.fetch(select("true ORDER BY settlements.id DESC LIMIT ?").bind(limit)).await
    }

    /// `None` once it has expired.
    pub async fn settlement_result(&self, id: i64) -> Result<Option<String>, Error> {
        let sql = "SELECT result FROM settlement_results WHERE settlement = ? AND coalesce(expires_at_ms > ?, true)";
        Ok(sqlx::query_scalar(sql).bind(id).bind((self.memory.clock)()).fetch_optional(&self.readers).await?)
    }

    pub async fn has_paid(&self, payer: &str) -> Result<bool, Error> {
        let sql = "SELECT EXISTS (SELECT 1 FROM authorizations CROSS JOIN settlements ON id = settlement
                                  WHERE authorizations.payer = ? AND state = 'settled')";
        Ok(sqlx::query_scalar(sql).bind(payer).fetch_one(&self.readers).await?)
    }

    pub async fn standing(&self, payer: &str) -> Result<Standing, Error> {
        let sql = "SELECT count(*) FILTER (WHERE state = 'pending' AND reason IS NOT NULL),
                          max(ended_at_ms) FILTER (WHERE payer_at_fault),
                          (SELECT total(bytes) < ?2 FROM settlement_results WHERE payer = ?1)
                   FROM settlements WHERE payer = ?1 AND NOT delivered";
        let query = sqlx::query_as(sql).bind(payer).bind(MAX_STORED_BYTES_PER_BUYER);
        let (pending, last_fault_ms, has_room_for_results) = query.fetch_one(&self.readers).await?;
        Ok(Standing { pending, last_fault_ms, has_room_for_results })
    }
}
