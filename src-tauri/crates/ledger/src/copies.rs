//! Copies of a ledger, for backups, and what can be learnt from one that a restore replaces.

use std::path::Path;

use futures_util::StreamExt;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, SqliteConnection};
use tollbar_money::Micros;

use crate::{CheckoutId, Error, KeyHash, Ledger, Payment, Recorded, Refund, ids};

pub const WITHOUT_RESULTS: &str =
    "DELETE FROM heartbeat; DELETE FROM retries; DELETE FROM settlement_results WHERE expires_at_ms IS NOT NULL";

async fn open(path: &Path) -> sqlx::Result<SqliteConnection> {
    SqliteConnectOptions::new().filename(path).disable_statement_logging().pragma("secure_delete", "ON").connect().await
}

/// The copy is whole as of one instant, however much is sold meanwhile. `to` must be missing or empty.
pub async fn copy(from: &mut SqliteConnection, to: &Path, chores: &'static str) -> Result<(), Error> {
    sqlx::query("VACUUM INTO ?").bind(to.to_string_lossy()).execute(from).await?;
    let mut copy = open(to).await?;
    copy.execute(chores).await?;
    Ok(copy.close().await?)
}

/// Copies a ledger that nobody has open, which also rebuilds its indexes.
pub async fn copy_closed(from: &Path, to: &Path) -> Result<(), Error> {
    let mut from = open(from).await?;
    let copied = copy(&mut from, to, "SELECT 1").await;
    let _ = from.close().await;
    copied
}

/// Entries and buyers are only ever added, so the last of them say how far a ledger has come.
#[derive(PartialEq)]
pub struct Mark {
    entry: Option<(i64, i64, i64, i64)>,
    buyers: i64,
    pub last_entry_ms: Option<i64>,
}

impl Ledger {
    /// Results are kept for a day only, so they go along only if the copy is to take this ledger's place.
    pub async fn copy_to(&self, path: &Path, with_results: bool) -> Result<(), Error> {
        self.flush_counts().await;
        let chores = if with_results { "DELETE FROM heartbeat" } else { WITHOUT_RESULTS };
        copy(&mut *self.readers.acquire().await?, path, chores).await
    }

    pub async fn mark(&self) -> Result<Mark, Error> {
        let sql = "SELECT id, at_ms, buyer, amount FROM entries ORDER BY id DESC LIMIT 1";
        let entry: Option<(i64, i64, i64, i64)> = sqlx::query_as(sql).fetch_optional(&self.readers).await?;
        Ok(Mark { entry, buyers: self.memory.buyers.read().len() as i64, last_entry_ms: entry.map(|entry| entry.1) })
    }

    /// Whether this ledger is the marked one, or a later state of it.
    pub async fn continues(&self, mark: &Mark) -> Result<bool, Error> {
        let query = sqlx::query_as("SELECT id, at_ms, buyer, amount FROM entries WHERE id = ?")
            .bind(mark.entry.map(|entry| entry.0));
        Ok(query.fetch_optional(&self.readers).await? == mark.entry && self.mark().await?.buyers >= mark.buyers)
    }

    /// Takes over the checkouts' payments, the refunds and the revocations that a damaged or diverged ledger
    /// still gives up. Each counts once, so known ones change nothing. Returns how many payments were new.
    pub async fn salvage(&self, path: &Path) -> Result<u32, Error> {
        let Ok(mut other) = open(path).await else { return Ok(0) };
        type PaymentRow = (String, String, String, Option<Vec<u8>>, i64, i64, String, Vec<u8>);
        // A payment goes to the first of its buyer's keys that still works.
        let sql = "SELECT rail, provider_id, charge_id, checkout, expected, collected, currency, hash
                   FROM payments NOT INDEXED JOIN keys USING (buyer) WHERE rail != 'wallet' AND NOT revoked ORDER BY payments.id, keys.id";
        let readable = |row: sqlx::Result<_>| std::future::ready(row.ok());
        let payments: Vec<PaymentRow> =
            sqlx::query_as(sql).fetch(&mut other).scan((), |(), row| readable(row)).collect().await;
        let mut new = 0;
        for (rail, provider_id, charge_id, checkout, expected, collected, currency, key) in payments {
            let (checkout, key) =
                (checkout.map(ids::sixteen).transpose()?.map(CheckoutId), KeyHash(ids::sixteen(key)?));
            let (expected, collected) = (Micros(expected), Micros(collected));
            let payment = Payment { rail, provider_id, charge_id, checkout, key, expected, collected, currency };
            new += u32::from(self.record_payment(payment).await? != Recorded::Duplicate);
        }
        let sql = "SELECT rail, charge_id, provider_id, amount, currency, is_dispute, stands, as_of_seconds, fee FROM refunds";
        for (rail, charge_id, provider_id, amount, currency, is_dispute, stands, as_of_seconds, fee) in
            sqlx::query_as(sql).fetch_all(&mut other).await.unwrap_or_default()
        {
            let (amount, fee) = (Micros(amount), Micros(fee));
            self.record_refund(Refund {
                rail,
                charge_id,
                provider_id,
                amount,
                currency,
                is_dispute,
                stands,
                as_of_seconds,
                fee,
            })
            .await?;
        }
        for hash in
            sqlx::query_scalar("SELECT hash FROM keys WHERE revoked").fetch_all(&mut other).await.unwrap_or_default()
        {
            if let Some(key) = self.key(KeyHash(ids::sixteen(hash)?)).filter(|key| !key.revoked) {
                self.revoke(&key).await?;
            }
        }
        let _ = other.close().await;
        Ok(new)
    }
}
