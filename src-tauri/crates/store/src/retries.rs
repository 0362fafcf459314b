//! Retry protection, for credit and wallets alike: claiming an idempotency key, finding the call
//! that an attempt repeats, and keeping results.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use sqlx::FromRow;
use sqlx::sqlite::SqliteRow;
use tokio::time::Instant;
use tollbar_ledger::{
    Attempt, BuyerId, CallId, Digest, Earlier, Error, KEEP_RESULT_MS, MAX_STORED_BYTES_PER_BUYER,
    Receipt, SettlementId, Shortfall,
};
use tollbar_limits::KeyedGuard;

use crate::batch::Batch;
use crate::cache::CachedBuyer;
use crate::database::ledger_error;
use crate::holds::{Funding, LostResult, RetryHold};
use crate::inserts::RetryRow;
use crate::settlements;
use crate::store::SqliteStore;

/// The buyer of a row that is a wallet's.
pub const NO_BUYER: i64 = 0;

/// Removes from a copy the results that are kept for retries, but not what was paid for them.
/// Those of open settlements stay, and so does the empty one of a top-up.
pub const WITHOUT_RESULTS: &str = "DELETE FROM heartbeat;
    DELETE FROM retries WHERE id < 0 AND settlement IS NULL;
    UPDATE retries SET result = NULL, bytes = 0 WHERE expires_at_ms IS NOT NULL AND result != '{}'";

/// What only one call may have at a time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Claim {
    Buyer(BuyerId, Digest),
    /// A wallet's idempotency key, nonce or request.
    Payer(String, Digest),
    Stranger(Digest),
}

/// How an attempt stands to earlier calls.
pub enum Repeat {
    Earlier(Box<Earlier>),
    Owed(Funding, Option<String>),
    Refused(Shortfall),
}

struct Kept {
    id: i64,
    settlement: Option<i64>,
    digest: Digest,
    result: Option<String>,
}

impl FromRow<'_, SqliteRow> for Kept {
    fn from_row(row: &SqliteRow) -> sqlx::Result<Kept> {
        let (id, settlement, digest, result) = FromRow::from_row(row)?;
        Ok(Kept {
            id,
            settlement,
            digest: Digest(digest),
            result,
        })
    }
}

/// `None` if another call still has one of them when `patience` runs out.
pub async fn claim_all(
    store: &SqliteStore,
    claims: Vec<Claim>,
    patience: Duration,
) -> Option<Vec<KeyedGuard<Claim>>> {
    let deadline = Instant::now() + patience;
    let mut guards = Vec::new();
    for claim in claims {
        guards.push(store.claims.lock(claim, deadline).await?);
    }
    Some(guards)
}

/// An idempotency key, under each name that its sender goes by. The order is fixed, so no two calls
/// deadlock.
pub fn claims_of(attempt: &Attempt, key: Digest) -> Vec<Claim> {
    let caller = match attempt.buyer {
        Some(buyer) => Some(Claim::Buyer(buyer, key)),
        None => attempt.stranger.map(Claim::Stranger),
    };
    let payer = attempt.payer.clone().map(|payer| Claim::Payer(payer, key));
    caller.into_iter().chain(payer).collect()
}

/// For an attempt with an idempotency key or a wallet. `None` if it is a new call.
pub async fn find(store: &SqliteStore, attempt: &Attempt) -> Result<Option<Repeat>, Error> {
    let now_ms = store.cache.now_ms();
    // A buyer may have been a stranger at the time.
    if let Some(stranger) = attempt.stranger
        && let Some(free) = store.free_results.get(stranger, now_ms)
    {
        let kept = Kept {
            id: 0,
            settlement: None,
            digest: free.digest,
            result: Some(free.result),
        };
        return repeat_of(store, attempt, kept).await;
    }
    match look_up(store, attempt, now_ms).await {
        Ok(Some(kept)) => repeat_of(store, attempt, kept).await,
        Ok(None) => Ok(None),
        Err(error) => Err(ledger_error(error)),
    }
}

/// The newest row under the idempotency key, or else the oldest of the wallet's that was not
/// delivered.
async fn look_up(
    store: &SqliteStore,
    attempt: &Attempt,
    now_ms: i64,
) -> sqlx::Result<Option<Kept>> {
    if attempt.buyer.is_none() && attempt.payer.is_none() {
        return Ok(None);
    }
    let sql = "SELECT id, settlement, digest, result FROM retries
               WHERE buyer = ?1 AND idempotency_key = ?2 AND expires_at_ms > ?3
               UNION ALL SELECT * FROM (
                   SELECT retries.id, settlement, retries.digest, result
                   FROM retries CROSS JOIN settlements ON settlements.id = settlement
                   WHERE coalesce(?4, ?5) IS NOT NULL AND buyer = 0 AND idempotency_key = ?2
                   AND coalesce(retries.payer = ?4, true) AND coalesce(key = ?5, true)
                   AND state != 'rejected' AND coalesce(expires_at_ms > ?3, true)
                   ORDER BY settlement DESC LIMIT 1)
               UNION ALL SELECT * FROM (
                   SELECT retries.id, settlement, retries.digest, result
                   FROM settlements CROSS JOIN retries ON settlements.id = settlement
                   WHERE settlements.payer = ?4 AND settlements.digest = ?6 AND NOT delivered
                   AND coalesce(key = ?5, true)
                   AND state != 'rejected' AND coalesce(expires_at_ms > ?3, true)
                   ORDER BY settlements.id LIMIT 1)
               LIMIT 1";
    let rows = sqlx::query_as(sql)
        .bind(attempt.buyer.map(|buyer| buyer.0))
        .bind(attempt.idempotency_key.map(|key| key.0))
        .bind(now_ms)
        .bind(attempt.payer.as_deref())
        .bind(attempt.key.map(|key| key.0))
        .bind(attempt.request.0);
    rows.fetch_optional(&store.readers).await
}

async fn repeat_of(
    store: &SqliteStore,
    attempt: &Attempt,
    kept: Kept,
) -> Result<Option<Repeat>, Error> {
    if kept.digest != attempt.request {
        return Ok(Some(Repeat::Refused(Shortfall::Conflict)));
    }
    let settlement = match kept.settlement {
        Some(id) => Some(
            settlements::with_id(&store.readers, SettlementId(id))
                .await
                .map_err(ledger_error)?,
        ),
        None => None,
    };
    let (call, buyer) = match &settlement {
        Some(settlement) => (
            settlement.call_id,
            store.cache.key(settlement.key).map(|key| key.buyer.clone()),
        ),
        None => (
            (kept.id > 0).then_some(CallId(kept.id)),
            attempt.buyer.and_then(|buyer| store.cache.buyer(buyer.0)),
        ),
    };
    let Some(result) = kept.result else {
        let lost = call.zip(buyer).map(|(call, buyer)| LostResult {
            row: kept.id,
            settlement: kept.settlement,
            call,
            buyer,
        });
        return Ok(lost.map(|lost| Repeat::Owed(Funding::Lost(lost), None)));
    };
    let balance = buyer
        .filter(|_| settlement.is_none())
        .map(|buyer| buyer.funds().balance());
    Ok(Some(Repeat::Earlier(Box::new(Earlier {
        result,
        receipt: call.map(|call| Receipt::for_retry(call, balance)),
        settlement,
    }))))
}

/// The result that a buyer's one free retry gets. `None` if it was lost.
pub async fn undelivered(store: &SqliteStore, hold: RetryHold) -> Result<Repeat, Error> {
    let query = sqlx::query_scalar("SELECT result FROM retries WHERE id = ?").bind(hold.retry.call);
    let result = query.fetch_optional(&store.readers).await;
    let result = result.map_err(ledger_error)?.flatten();
    Ok(Repeat::Owed(Funding::Retry(hold), result))
}

/// Whether the result of a paid call could be stored, where it would have to be.
pub async fn has_room(store: &SqliteStore, attempt: &Attempt) -> Result<bool, Error> {
    let Some(payer) = &attempt.payer else {
        let buyer = attempt.buyer.and_then(|buyer| store.cache.buyer(buyer.0));
        return Ok(buyer.is_none_or(|buyer| buyer.has_room_for_results()));
    };
    sqlx::query_scalar("SELECT total(bytes) < ? FROM retries WHERE payer = ?")
        .bind(MAX_STORED_BYTES_PER_BUYER)
        .bind(payer)
        .fetch_one(&store.readers)
        .await
        .map_err(ledger_error)
}

/// A buyer's result, for the repeats of its idempotency key.
pub struct Keyed {
    pub buyer: Arc<CachedBuyer>,
    pub request: Digest,
    pub idempotency_key: Digest,
    pub result: String,
}

/// `call` is `None` if it was free.
pub fn keep_keyed(batch: &mut Batch, call: Option<CallId>, keyed: Keyed) {
    let row = RetryRow {
        id: call.map_or_else(|| batch.next_uncharged_retry(), |call| call.0),
        buyer: keyed.buyer.row,
        digest: keyed.request,
        idempotency_key: Some(keyed.idempotency_key),
        expires_at_ms: batch.now_ms + KEEP_RESULT_MS,
        result: Some(keyed.result),
    };
    keep(batch, keyed.buyer, row);
}

pub fn keep(batch: &mut Batch, buyer: Arc<CachedBuyer>, row: RetryRow) {
    let bytes = row.bytes();
    let next_expiry_ms = &batch.cache.next_expiry_ms;
    next_expiry_ms.fetch_min(row.expires_at_ms, Relaxed);
    batch.draft.inserts.retries.push(row);
    count_bytes(batch, buyer, bytes);
}

pub fn count_bytes(batch: &mut Batch, buyer: Arc<CachedBuyer>, bytes: i64) {
    batch.after_commit(move || {
        buyer.stored_bytes.fetch_add(bytes, Relaxed);
    });
}
