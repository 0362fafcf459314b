//! Looking up wallets' settlements. [`crate::settling`] writes them.

use std::sync::Arc;

use rusqlite::{Connection, Params, Row};
use tollbar_money::Micros;

use crate::retries::MAX_STORED_BYTES_PER_BUYER;
use crate::store::{Sql, columns, value};
use crate::{Basis, Digest, Error, KeyHash, Ledger, Product};

/// Those that may have been paid and whose result is still kept, oldest first.
const WITH_A_RESULT: &str = "state != 'rejected' AND settlements.id IN (SELECT settlement FROM settlement_results) ORDER BY settlements.id";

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

pub fn select(condition: &str) -> String {
    format!(
        "SELECT settlements.*, server_id, server_name, kind, name
         FROM settlements LEFT JOIN products ON products.id = product WHERE {condition}"
    )
}

pub fn with_id(connection: &Connection, id: i64) -> rusqlite::Result<Settlement> {
    connection.one(&select("settlements.id = ?"), [id], read)
}

pub fn read(row: &Row<'_>) -> rusqlite::Result<Settlement> {
    let product = |server_id| -> rusqlite::Result<_> {
        let (server_name, kind, name) =
            (row.get("server_name")?, row.get("kind")?, row.get("name")?);
        Ok(Arc::new(Product {
            server_id,
            server_name,
            kind,
            name,
        }))
    };
    Ok(Settlement {
        id: row.get("id")?,
        at_ms: row.get("at_ms")?,
        payer: row.get("payer")?,
        protocol: row.get("protocol")?,
        network: row.get("network")?,
        amount: Micros(row.get("amount")?),
        digest: row.get("digest")?,
        key: row.get("key")?,
        label: row.get("label")?,
        product: row
            .get::<_, Option<_>>("server_id")?
            .map(product)
            .transpose()?,
        duration_ms: row.get("duration_ms")?,
        basis: Basis {
            reason: row.get("price_reason")?,
            units: row.get("units")?,
            cost: Micros(row.get("cost")?),
        },
        state: match row.get_ref("state")?.as_str()? {
            "pending" => SettlementState::Pending,
            "settled" => SettlementState::Settled,
            _ => SettlementState::Rejected,
        },
        instruction: row.get("instruction")?,
        reason: row.get("reason")?,
        ended_at_ms: row.get("ended_at_ms")?,
        transaction: row.get("transaction_hash")?,
        call_id: row.get("call")?,
        delivered: row.get("delivered")?,
    })
}

impl Ledger {
    async fn settlements(
        &self,
        condition: &str,
        params: impl Params + Send + 'static,
    ) -> Result<Vec<Settlement>, Error> {
        let sql = select(condition);
        self.readers
            .read(move |books| books.all(&sql, params, read))
            .await
    }

    pub async fn settlement(&self, id: i64) -> Result<Settlement, Error> {
        self.readers.read(move |books| with_id(books, id)).await
    }

    /// The id of the settlement that an authorization led to, and the digest of the quote id that came with it.
    pub async fn authorization(
        &self,
        payer: &str,
        nonce: [u8; 32],
    ) -> Result<Option<(i64, Digest)>, Error> {
        let (sql, payer) = (
            "SELECT settlement, quote FROM authorizations WHERE payer = ? AND nonce = ?",
            payer.to_owned(),
        );
        self.readers
            .read(move |books| books.maybe(sql, (payer, nonce), columns))
            .await
    }

    /// What this payer has paid, or may have paid, for this request and has not received. Oldest first.
    pub async fn undelivered(&self, payer: &str, digest: Digest) -> Result<Vec<Settlement>, Error> {
        let condition = format!("payer = ? AND digest = ? AND NOT delivered AND {WITH_A_RESULT}");
        self.settlements(&condition, (payer.to_owned(), digest))
            .await
    }

    pub async fn payers_keyed_settlements(
        &self,
        payer: &str,
        idempotency_key: Digest,
    ) -> Result<Vec<Settlement>, Error> {
        let condition = format!("idempotency_key = ? AND payer = ? AND {WITH_A_RESULT}");
        self.settlements(&condition, (idempotency_key, payer.to_owned()))
            .await
    }

    pub async fn keyed_settlement(
        &self,
        key: KeyHash,
        idempotency_key: Digest,
    ) -> Result<Option<Settlement>, Error> {
        let condition = format!("idempotency_key = ? AND key = ? AND {WITH_A_RESULT}");
        Ok(self
            .settlements(&condition, (idempotency_key, key))
            .await?
            .pop())
    }

    /// Those whose authorization could still move money, oldest first.
    pub async fn open_settlements(&self) -> Result<Vec<Settlement>, Error> {
        self.settlements("instruction IS NOT NULL ORDER BY settlements.id", ())
            .await
    }

    /// Newest first.
    pub async fn recent_settlements(&self, limit: u32) -> Result<Vec<Settlement>, Error> {
        self.settlements("true ORDER BY settlements.id DESC LIMIT ?", [limit])
            .await
    }

    /// `None` once it has expired.
    pub async fn settlement_result(&self, id: i64) -> Result<Option<String>, Error> {
        let sql = "SELECT result FROM settlement_results WHERE settlement = ? AND coalesce(expires_at_ms > ?, true)";
        let now_ms = (self.memory.clock)();
        self.readers
            .read(move |books| books.maybe(sql, [id, now_ms], value))
            .await
    }

    pub async fn has_paid(&self, payer: &str) -> Result<bool, Error> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM authorizations CROSS JOIN settlements ON id = settlement
                                  WHERE authorizations.payer = ? AND state = 'settled')";
        let payer = payer.to_owned();
        self.readers
            .read(move |books| books.one(sql, [payer], value))
            .await
    }

    pub async fn standing(&self, payer: &str) -> Result<Standing, Error> {
        let sql = "SELECT count(*) FILTER (WHERE state = 'pending' AND reason IS NOT NULL),
                          max(ended_at_ms) FILTER (WHERE payer_at_fault),
                          (SELECT total(bytes) < ?2 FROM settlement_results WHERE payer = ?1)
                   FROM settlements WHERE payer = ?1 AND NOT delivered";
        let params = (payer.to_owned(), MAX_STORED_BYTES_PER_BUYER);
        let (pending, last_fault_ms, has_room_for_results) = self
            .readers
            .read(move |books| books.one(sql, params, columns))
            .await?;
        Ok(Standing {
            pending,
            last_fault_ms,
            has_room_for_results,
        })
    }
}
