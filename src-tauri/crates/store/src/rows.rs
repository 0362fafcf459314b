//! Reads the ledger's types from rows, where more than one query needs them.

use std::sync::Arc;

use sqlx::sqlite::SqliteRow;
use sqlx::{FromRow, Row};
use tollbar_ledger::{
    Basis, CallId, Caps, CheckoutId, Digest, KeyHash, OpenCheckout, Origin, Product, ServerId,
    Settlement, SettlementId, SettlementState, Terms,
};
use tollbar_money::Micros;

/// Reads a column of millionths.
pub trait Amounts {
    fn micros(&self, column: &str) -> sqlx::Result<Micros>;
    fn optional_micros(&self, column: &str) -> sqlx::Result<Option<Micros>>;
}

impl Amounts for SqliteRow {
    fn micros(&self, column: &str) -> sqlx::Result<Micros> {
        self.try_get(column).map(Micros)
    }

    fn optional_micros(&self, column: &str) -> sqlx::Result<Option<Micros>> {
        Ok(self.try_get::<Option<i64>, _>(column)?.map(Micros))
    }
}

/// A row of `buyers`.
pub struct BuyerRow {
    pub id: i64,
    pub public_id: String,
    pub created_at_ms: i64,
    pub label: Option<String>,
    pub terms: Terms,
    pub caps: Caps,
    pub first_buyer: Option<i64>,
}

impl FromRow<'_, SqliteRow> for BuyerRow {
    fn from_row(row: &SqliteRow) -> sqlx::Result<BuyerRow> {
        Ok(BuyerRow {
            id: row.try_get("id")?,
            public_id: row.try_get("public_id")?,
            created_at_ms: row.try_get("created_at_ms")?,
            label: row.try_get("label")?,
            terms: Terms {
                blocked: row.try_get("blocked")?,
                discount_percent: row.try_get("discount_percent")?,
                daily_cap: row.optional_micros("daily_cap")?,
                free_per_minute: row.try_get("free_per_minute")?,
                failed_per_minute: row.try_get("failed_per_minute")?,
                at_once: row.try_get("at_once")?,
            },
            caps: Caps {
                per_day: if_in_format(row, "cap_per_day")?.map(Micros),
                per_call: if_in_format(row, "cap_per_call")?.map(Micros),
            },
            first_buyer: if_in_format(row, "first_buyer")?,
        })
    }
}

/// Reads a column that a salvaged ledger may lack, because it is of another format.
pub fn if_in_format(row: &SqliteRow, column: &str) -> sqlx::Result<Option<i64>> {
    match row.try_get(column) {
        Err(sqlx::Error::ColumnNotFound(_)) => Ok(None),
        read => read,
    }
}

/// A row of `keys`.
#[derive(Clone)]
pub struct KeyRow {
    pub hash: KeyHash,
    pub buyer: i64,
    pub origin: Origin,
    pub servers: Vec<ServerId>,
    pub revoked: bool,
}

impl FromRow<'_, SqliteRow> for KeyRow {
    fn from_row(row: &SqliteRow) -> sqlx::Result<KeyRow> {
        let servers: &str = row.try_get("servers")?;
        Ok(KeyRow {
            hash: KeyHash(row.try_get("hash")?),
            buyer: row.try_get("buyer")?,
            origin: match row.try_get::<i64, _>("origin")? {
                number if number == Origin::Owner as i64 => Origin::Owner,
                number if number == Origin::Wallet as i64 => Origin::Wallet,
                _ => Origin::Checkout,
            },
            servers: servers
                .split_whitespace()
                .map(server_id)
                .collect::<sqlx::Result<_>>()?,
            revoked: row.try_get("revoked")?,
        })
    }
}

pub fn server_id(hex: &str) -> sqlx::Result<ServerId> {
    hex.parse().map_err(sqlx::Error::decode)
}

pub fn product(row: &SqliteRow) -> sqlx::Result<Arc<Product>> {
    Ok(Arc::new(Product {
        server_id: server_id(row.try_get("server_id")?)?,
        server_name: row.try_get("server_name")?,
        kind: row.try_get("kind")?,
        name: row.try_get("name")?,
    }))
}

pub fn checkout(row: &SqliteRow) -> sqlx::Result<OpenCheckout> {
    Ok(OpenCheckout {
        id: CheckoutId(row.try_get("nonce")?),
        key: KeyHash(row.try_get("key")?),
        rail: row.try_get("rail")?,
        session: row.try_get("session")?,
        at_ms: row.try_get("at_ms")?,
    })
}

/// The query whose rows [`settlement`] reads.
pub fn select_settlements(condition: &str) -> String {
    format!(
        "SELECT settlements.*, server_id, server_name, kind, name
         FROM settlements LEFT JOIN products ON products.id = product WHERE {condition}"
    )
}

pub fn settlement(row: &SqliteRow) -> sqlx::Result<Settlement> {
    let server: Option<&str> = row.try_get("server_id")?;
    Ok(Settlement {
        id: SettlementId(row.try_get("id")?),
        at_ms: row.try_get("at_ms")?,
        payer: row.try_get("payer")?,
        protocol: row.try_get("protocol")?,
        network: row.try_get("network")?,
        amount: row.micros("amount")?,
        digest: Digest(row.try_get("digest")?),
        key: KeyHash(row.try_get("key")?),
        label: row.try_get("label")?,
        product: server.map(|_| product(row)).transpose()?,
        duration_ms: row.try_get("duration_ms")?,
        basis: Basis {
            reason: row.try_get("price_reason")?,
            units: row.try_get("units")?,
            cost: row.micros("cost")?,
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
        call_id: row.try_get::<Option<i64>, _>("call")?.map(CallId),
        delivered: row.try_get("delivered")?,
    })
}
