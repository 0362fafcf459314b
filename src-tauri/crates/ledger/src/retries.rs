//! What a buyer has paid for and may not have received, so that a retry is not charged again.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use rusqlite::Connection;
use tollbar_money::Micros;

use crate::batch::Batch;
use crate::calls::PaidBy;
use crate::store::{Sql, columns, value};
use crate::{Buyer, DAY_MS, Digest, Error, Ledger, Memory, Receipt, Sale};

/// A call charged this soon before a crash may never have been answered.
pub const CRASH_WINDOW_MS: i64 = 5000;
const UNDELIVERED_MS: i64 = 10 * 60 * 1000;
pub const MAX_STORED_BYTES_PER_BUYER: i64 = 1 << 30;

/// The retries that are free once, by buyer and request.
pub type Owed = HashMap<(i64, Digest), Vec<Due>>;

#[derive(Clone, Copy)]
pub struct Due {
    call_id: i64,
    expires_at_ms: i64,
}

/// The right to one free retry. Unless it is redeemed, dropping it leaves the right as it was.
pub struct Claim {
    memory: Arc<Memory>,
    buyer: Arc<Buyer>,
    digest: Digest,
    due: Due,
    redeemed: bool,
}

/// The result that was committed under an idempotency key.
pub struct Stored {
    pub digest: Digest,
    pub result: String,
    /// `None` if the call was free.
    pub receipt: Option<Receipt>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.redeemed {
            self.memory
                .owed
                .lock()
                .entry((self.buyer.row, self.digest))
                .or_default()
                .push(self.due);
        }
    }
}

impl Buyer {
    pub fn has_room_for_results(&self) -> bool {
        self.stored_bytes.load(Relaxed) < MAX_STORED_BYTES_PER_BUYER
    }
}

impl Ledger {
    pub async fn stored(
        &self,
        buyer: &Buyer,
        idempotency_key: Digest,
    ) -> Result<Option<Stored>, Error> {
        let sql = "SELECT call, digest, result FROM retries WHERE buyer = ? AND idempotency_key = ? AND expires_at_ms > ?";
        let params = (buyer.row, idempotency_key, (self.memory.clock)());
        let found = self
            .readers
            .read(move |books| books.maybe(sql, params, columns))
            .await?;
        Ok(found.map(|(call_id, digest, result): (i64, _, _)| Stored {
            digest,
            result,
            receipt: (call_id > 0).then(|| Receipt::for_retry(call_id, buyer)),
        }))
    }

    /// Keeps the result of a free call under its idempotency key, if the buyer has room for it.
    pub async fn keep_free_result(
        &self,
        buyer: Arc<Buyer>,
        idempotency_key: Digest,
        digest: Digest,
        result: String,
    ) -> Result<(), Error> {
        if !buyer.has_room_for_results() {
            return Ok(());
        }
        self.write(move |batch| {
            // A free call has no row in `calls`, so its result gets a negative number.
            let lowest: i64 =
                batch
                    .connection
                    .one("SELECT coalesce(min(call), 0) FROM retries", [], value)?;
            batch
                .store_result(
                    lowest.min(0) - 1,
                    &buyer,
                    digest,
                    Some(idempotency_key),
                    result,
                )
                .map(drop)
        })
        .await
    }

    /// Keeps the result of a charged call whose caller had left, for one identical retry.
    pub async fn owe(
        &self,
        buyer: Arc<Buyer>,
        call_id: i64,
        digest: Digest,
        result: String,
    ) -> Result<(), Error> {
        // With no room for the result, the retry is still free but runs again.
        let result = buyer.has_room_for_results().then_some(result);
        self.write(move |batch| {
            let expires_at_ms = batch.store_result(call_id, &buyer, digest, None, result)?;
            let (memory, due) = (
                batch.memory.clone(),
                Due {
                    call_id,
                    expires_at_ms,
                },
            );
            let remember = move || {
                memory
                    .owed
                    .lock()
                    .entry((buyer.row, digest))
                    .or_default()
                    .push(due)
            };
            batch.draft.after_commit.push(Box::new(remember));
            Ok(())
        })
        .await
    }

    pub fn claim(&self, buyer: &Arc<Buyer>, digest: Digest) -> Option<Claim> {
        let mut owed = self.memory.owed.lock();
        let dues = owed.get_mut(&(buyer.row, digest))?;
        let now_ms = (self.memory.clock)();
        let due = std::iter::from_fn(|| dues.pop()).find(|due| due.expires_at_ms > now_ms)?;
        Some(Claim {
            memory: self.memory.clone(),
            buyer: buyer.clone(),
            digest,
            due,
            redeemed: false,
        })
    }

    /// `None` if the result was lost in a crash, and the call has to run again.
    pub async fn claimed_result(&self, claim: &Claim) -> Result<Option<String>, Error> {
        let (sql, call_id) = (
            "SELECT result FROM retries WHERE call = ?",
            claim.due.call_id,
        );
        Ok(self
            .readers
            .read(move |books| books.maybe(sql, [call_id], value))
            .await?
            .flatten())
    }

    pub async fn redeem(&self, mut claim: Claim, sale: Sale) -> Result<Receipt, Error> {
        self.write(move |batch| {
            let (buyer, call_id) = (claim.buyer.clone(), claim.due.call_id);
            let sql = "DELETE FROM retries WHERE call = ? RETURNING octet_length(result)";
            let bytes: Option<Option<i64>> = batch.connection.maybe(sql, [call_id], value)?;
            batch.record_call(&buyer, Micros::ZERO, PaidBy::EarlierCall(call_id), sale)?;
            batch.draft.after_commit.push(Box::new(move || {
                claim
                    .buyer
                    .stored_bytes
                    .fetch_sub(bytes.flatten().unwrap_or(0), Relaxed);
                claim.redeemed = true;
                drop(claim);
            }));
            Ok(Receipt::for_retry(call_id, &buyer))
        })
        .await
    }
}

impl Memory {
    pub fn has_expired_retries(&self, now_ms: i64) -> bool {
        self.next_expiry_ms.load(Relaxed) <= now_ms
    }
}

impl Batch {
    /// Returns when the row expires.
    pub fn store_result(
        &mut self,
        call_id: i64,
        buyer: &Arc<Buyer>,
        digest: Digest,
        idempotency_key: Option<Digest>,
        result: impl Into<Option<String>>,
    ) -> rusqlite::Result<i64> {
        let expires_at_ms = self.now_ms
            + if idempotency_key.is_some() {
                DAY_MS
            } else {
                UNDELIVERED_MS
            };
        let result = result.into();
        let (buyer, bytes) = (buyer.clone(), result.as_ref().map_or(0, String::len) as i64);
        let sql = "REPLACE INTO retries (call, buyer, digest, idempotency_key, expires_at_ms, result) VALUES (?,?,?,?,?,?)";
        self.connection.run(
            sql,
            (
                call_id,
                buyer.row,
                digest,
                idempotency_key,
                expires_at_ms,
                result,
            ),
        )?;
        self.memory.next_expiry_ms.fetch_min(expires_at_ms, Relaxed);
        self.draft.after_commit.push(Box::new(move || {
            _ = buyer.stored_bytes.fetch_add(bytes, Relaxed)
        }));
        Ok(expires_at_ms)
    }

    /// Deletes a bounded number of rows, so that no sale waits long behind it.
    pub fn expire_retries(&mut self) -> rusqlite::Result<()> {
        let sql = "DELETE FROM retries WHERE call IN (SELECT call FROM retries WHERE expires_at_ms <= ? LIMIT 10000)
                   RETURNING buyer, coalesce(octet_length(result), 0)";
        let freed: Vec<(i64, i64)> = self.connection.all(sql, [self.now_ms], columns)?;
        let sql = "DELETE FROM settlement_results WHERE settlement IN
                   (SELECT settlement FROM settlement_results WHERE expires_at_ms <= ? LIMIT 10000)";
        self.connection.run(sql, [self.now_ms])?;
        let sql = "SELECT min(at_ms) FROM (SELECT min(expires_at_ms) AS at_ms FROM retries
                                           UNION ALL SELECT min(expires_at_ms) FROM settlement_results)";
        let next: Option<i64> = self.connection.one(sql, [], value)?;

        let (memory, now_ms) = (self.memory.clone(), self.now_ms);
        self.draft.after_commit.push(Box::new(move || {
            memory
                .next_expiry_ms
                .store(next.unwrap_or(i64::MAX), Relaxed);
            memory
                .owed
                .lock()
                .retain(|_, dues| dues.iter().any(|due| due.expires_at_ms > now_ms));
            for (row, bytes) in freed {
                memory
                    .buyer_in_row(row)
                    .map(|buyer| buyer.stored_bytes.fetch_sub(bytes, Relaxed));
            }
        }));
        Ok(())
    }
}

/// After a crash, makes one identical retry of each of the last calls free, then marks the ledger open.
/// The right lasts a day, since a laptop may stay off for a while.
pub fn recover(connection: &mut Connection, now_ms: i64) -> rusqlite::Result<()> {
    let transaction = connection.transaction()?;
    let sql = "WITH crash AS (
                   SELECT max(at_ms, coalesce((SELECT at_ms FROM calls ORDER BY id DESC LIMIT 1), 0)) AS at_ms
                   FROM heartbeat)
               INSERT OR IGNORE INTO retries (call, buyer, digest, expires_at_ms)
               SELECT coalesce(retry_of, id), buyer, digest, ? FROM crash CROSS JOIN calls
               WHERE settlement IS NULL
               AND id > coalesce((SELECT id FROM calls WHERE at_ms <= crash.at_ms - ? ORDER BY id DESC LIMIT 1), 0)";
    transaction.run(sql, [now_ms + DAY_MS, CRASH_WINDOW_MS])?;
    transaction.run("REPLACE INTO heartbeat VALUES (1, ?)", [now_ms])?;
    transaction.commit()
}

pub fn load(connection: &Connection) -> rusqlite::Result<Owed> {
    let sql = "SELECT call, buyer, digest, expires_at_ms FROM retries WHERE idempotency_key IS NULL ORDER BY call";
    let mut owed = Owed::default();
    for (call_id, buyer, digest, expires_at_ms) in connection.all(sql, [], columns)? {
        owed.entry((buyer, digest)).or_default().push(Due {
            call_id,
            expires_at_ms,
        });
    }
    Ok(owed)
}
