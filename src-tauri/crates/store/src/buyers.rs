//! Buyers, their keys, and the browsers that are signed in to their accounts.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use sqlx::{SqliteConnection, SqliteExecutor};
use tollbar_ledger::rules::Movement;
use tollbar_ledger::{
    Buyer, BuyerId, BuyerStore, Caps, Digest, Error, Holder, Issue, Key, KeyHash, Origin,
    Reinstatement, Replacement, TEST_BUYER_ID, Terms,
};
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::cache::{CachedBuyer, CachedKey};
use crate::database::ledger_error;
use crate::store::SqliteStore;

/// Bounds the rows that one key can add. A further sign-in ends its oldest.
const SIGN_INS_PER_KEY: i64 = 20;

#[async_trait]
impl BuyerStore for SqliteStore {
    fn key(&self, hash: KeyHash) -> Option<Key> {
        self.cache.keys.read().get(&hash).map(|key| key.snapshot())
    }

    fn key_by_id(&self, id: &str) -> Option<Key> {
        self.cache
            .keys
            .read()
            .values()
            .find(|key| key.hash.key_id() == id)
            .map(|key| key.snapshot())
    }

    fn keys_of(&self, buyer: BuyerId) -> Vec<Key> {
        let buyer = self.cache.buyer(buyer.0);
        buyer.map_or_else(Vec::new, |buyer| self.cache.keys_of(&buyer))
    }

    fn buyer(&self, id: BuyerId) -> Option<Buyer> {
        self.cache.snapshot_of(id.0)
    }

    fn buyer_by_public_id(&self, public_id: &str) -> Option<Buyer> {
        self.cache
            .buyers
            .read()
            .iter()
            .find(|buyer| &*buyer.public_id == public_id)
            .map(|buyer| buyer.snapshot())
    }

    fn buyers(&self) -> Vec<Buyer> {
        self.cache
            .buyers
            .read()
            .iter()
            .map(|buyer| buyer.snapshot())
            .collect()
    }

    fn has_sold(&self) -> bool {
        let buyers = self.cache.buyers.read();
        buyers.iter().any(|buyer| {
            buyer.state.lock().balance.paid_calls > 0 && &*buyer.public_id != TEST_BUYER_ID
        })
    }

    fn is_only_a_wallet(&self, buyer: BuyerId) -> bool {
        self.cache
            .buyer(buyer.0)
            .is_some_and(|buyer| self.cache.is_only_a_wallet(&buyer))
    }

    async fn give_credit(&self, buyer: BuyerId, amount: Micros) -> Result<Buyer, Error> {
        let buyer = self.cache.known_buyer(buyer)?;
        let given = buyer.clone();
        self.writer
            .write(move |batch| give_credit(batch, given, amount).boxed())
            .await?;
        Ok(buyer.snapshot())
    }

    async fn change_buyer(
        &self,
        buyer: BuyerId,
        label: Option<String>,
        terms: Terms,
    ) -> Result<Buyer, Error> {
        let buyer = self.cache.known_buyer(buyer)?;
        let changed = buyer.clone();
        self.writer
            .write(move |batch| change_buyer(batch, changed, label, terms).boxed())
            .await?;
        Ok(buyer.snapshot())
    }

    async fn set_caps(&self, buyer: BuyerId, caps: Caps) -> Result<Buyer, Error> {
        let buyer = self.cache.known_buyer(buyer)?;
        let changed = buyer.clone();
        self.writer
            .write(move |batch| set_caps(batch, changed, caps).boxed())
            .await?;
        Ok(buyer.snapshot())
    }

    async fn issue_key(&self, issue: Issue) -> Result<Buyer, Error> {
        if let Holder::Known(buyer) = issue.holder {
            self.cache.known_buyer(buyer)?;
        }
        let buyer = self
            .writer
            .write(move |batch| issue_key(batch, issue).boxed())
            .await?;
        Ok(buyer.snapshot())
    }

    async fn test_buyer(&self, hash: KeyHash) -> Result<Buyer, Error> {
        if let Some(key) = self.key(hash).filter(|key| !key.revoked) {
            return Ok(key.buyer);
        }
        let buyer = self
            .writer
            .write(move |batch| put_test_buyer(batch, hash).boxed())
            .await?;
        Ok(buyer.snapshot())
    }

    async fn revoke(&self, key: KeyHash) -> Result<(), Error> {
        self.writer
            .write(move |batch| revoke(batch, key).boxed())
            .await
    }

    async fn line_of(&self, key: KeyHash) -> Result<KeyHash, Error> {
        line_of(&self.readers, key).await.map_err(ledger_error)
    }

    async fn replace_key(&self, old: KeyHash, new: KeyHash) -> Result<bool, Error> {
        self.writer
            .write(move |batch| replace_key(batch, old, new).boxed())
            .await
    }

    async fn reinstate(&self, replacement: Replacement) -> Result<Reinstatement, Error> {
        self.writer
            .write(move |batch| reinstate(batch, replacement).boxed())
            .await
    }

    async fn sign_in(&self, id: Digest, key: KeyHash, expires_at_ms: i64) -> Result<(), Error> {
        let sql = "DELETE FROM sign_ins WHERE expires_at_ms <= ?1;
                   INSERT INTO sign_ins VALUES (?2, ?3, ?4)
                       ON CONFLICT DO UPDATE SET expires_at_ms = max(expires_at_ms, ?4);
                   DELETE FROM sign_ins WHERE rowid IN
                       (SELECT rowid FROM sign_ins WHERE key = ?3 ORDER BY rowid DESC LIMIT -1 OFFSET ?5)";
        let query = sqlx::query(sql)
            .bind(self.cache.now_ms())
            .bind(id.0)
            .bind(key.0)
            .bind(expires_at_ms)
            .bind(SIGN_INS_PER_KEY);
        self.writer.execute(query).await
    }

    async fn sign_out(&self, id: Digest) -> Result<(), Error> {
        self.writer
            .execute(sqlx::query("DELETE FROM sign_ins WHERE id = ?").bind(id.0))
            .await
    }

    async fn is_signed_in(&self, id: Digest) -> Result<bool, Error> {
        let sql = "SELECT EXISTS (SELECT 1 FROM sign_ins WHERE id = ?)";
        sqlx::query_scalar(sql)
            .bind(id.0)
            .fetch_one(&self.readers)
            .await
            .map_err(ledger_error)
    }
}

async fn give_credit(
    batch: &mut Batch,
    buyer: Arc<CachedBuyer>,
    amount: Micros,
) -> sqlx::Result<()> {
    batch.post(&buyer, Movement::Gift(amount), Cause::Owner);
    Ok(())
}

pub async fn change_buyer(
    batch: &mut Batch,
    buyer: Arc<CachedBuyer>,
    label: Option<String>,
    terms: Terms,
) -> sqlx::Result<()> {
    let sql = "UPDATE buyers SET label = ?, blocked = ?, discount_percent = ?, daily_cap = ?, free_per_minute = ?,
                                 failed_per_minute = ?, at_once = ? WHERE id = ?";
    let query = sqlx::query(sql)
        .bind(&label)
        .bind(terms.blocked)
        .bind(terms.discount_percent)
        .bind(terms.daily_cap.map(|cap| cap.0))
        .bind(terms.free_per_minute)
        .bind(terms.failed_per_minute)
        .bind(terms.at_once)
        .bind(buyer.row);
    batch.execute(query).await?;
    batch.after_commit(move || {
        let mut state = buyer.state.lock();
        state.label = label.map(Arc::from);
        state.terms = terms;
    });
    Ok(())
}

pub async fn set_caps(batch: &mut Batch, buyer: Arc<CachedBuyer>, caps: Caps) -> sqlx::Result<()> {
    let query = sqlx::query("UPDATE buyers SET cap_per_day = ?, cap_per_call = ? WHERE id = ?")
        .bind(caps.per_day.map(|cap| cap.0))
        .bind(caps.per_call.map(|cap| cap.0))
        .bind(buyer.row);
    batch.execute(query).await?;
    batch.after_commit(move || buyer.state.lock().caps = caps);
    Ok(())
}

pub async fn set_first_buyer(
    batch: &mut Batch,
    buyer: &Arc<CachedBuyer>,
    first: Option<Arc<CachedBuyer>>,
) -> sqlx::Result<()> {
    let sql = "UPDATE buyers SET first_buyer = ?1 WHERE id = ?2 AND first_buyer IS NOT ?1";
    let query = sqlx::query(sql)
        .bind(first.as_ref().map(|first| first.row))
        .bind(buyer.row);
    batch.execute(query).await?;
    let buyer = buyer.clone();
    batch.after_commit(move || buyer.set_first(first));
    Ok(())
}

async fn issue_key(batch: &mut Batch, issue: Issue) -> sqlx::Result<Arc<CachedBuyer>> {
    let buyer = match issue.holder {
        Holder::New { label } => batch.new_buyer(issue.hash.buyer_id(), Some(label)).await?,
        Holder::Known(buyer) => batch.buyer(buyer.0)?,
    };
    if let Some(discount_percent) = issue.discount_percent {
        let terms = Terms {
            discount_percent,
            ..buyer.terms()
        };
        change_buyer(batch, buyer.clone(), buyer.label(), terms).await?;
    }
    let key = CachedKey {
        servers: issue.servers,
        ..CachedKey::new(issue.hash, buyer.clone(), Origin::Owner)
    };
    batch.put_key(key).await?;
    batch.post(&buyer, Movement::Gift(issue.gift), Cause::Owner);
    Ok(buyer)
}

async fn put_test_buyer(batch: &mut Batch, hash: KeyHash) -> sqlx::Result<Arc<CachedBuyer>> {
    let buyer = match batch.key(hash) {
        Some(key) => key.buyer.clone(),
        None => {
            batch
                .new_buyer(TEST_BUYER_ID.into(), Some("Test buyer".into()))
                .await?
        }
    };
    batch
        .put_key(CachedKey::new(hash, buyer.clone(), Origin::Owner))
        .await?;
    Ok(buyer)
}

pub async fn revoke(batch: &mut Batch, hash: KeyHash) -> sqlx::Result<()> {
    match batch.key(hash) {
        Some(key) if !key.revoked => {
            batch
                .put_key(CachedKey {
                    revoked: true,
                    ..CachedKey::clone(&key)
                })
                .await
        }
        _ => Ok(()),
    }
}

async fn line_of(books: impl SqliteExecutor<'_>, key: KeyHash) -> sqlx::Result<KeyHash> {
    let line = sqlx::query_scalar("SELECT line FROM replacements WHERE key = ?")
        .bind(key.0)
        .fetch_optional(books)
        .await?;
    Ok(line.map_or(key, KeyHash))
}

async fn replace_key(batch: &mut Batch, old: KeyHash, new: KeyHash) -> sqlx::Result<bool> {
    let Some(old) = batch.key(old) else {
        return Ok(false);
    };
    if old.revoked || batch.key(new).is_some() {
        return Ok(false);
    }
    let line = line_of(batch.connection().await?, old.hash).await?;
    let replacement = Replacement {
        key: new,
        line,
        at_ms: batch.now_ms,
    };
    replace(batch, &old, replacement).await?;
    Ok(true)
}

pub async fn replace(
    batch: &mut Batch,
    old: &CachedKey,
    replacement: Replacement,
) -> sqlx::Result<()> {
    revoke(batch, old.hash).await?;
    batch
        .put_key(CachedKey {
            hash: replacement.key,
            revoked: false,
            ..old.clone()
        })
        .await?;
    record_replacement(batch, old.hash, replacement).await
}

pub async fn record_replacement(
    batch: &mut Batch,
    replaced: KeyHash,
    replacement: Replacement,
) -> sqlx::Result<()> {
    let sql = "INSERT OR IGNORE INTO replacements (key, replaced, line, at_ms) VALUES (?, ?, ?, ?)";
    let query = sqlx::query(sql)
        .bind(replacement.key.0)
        .bind(replaced.0)
        .bind(replacement.line.0)
        .bind(replacement.at_ms);
    batch.execute(query).await
}

async fn reinstate(batch: &mut Batch, replacement: Replacement) -> sqlx::Result<Reinstatement> {
    let known = batch.key(replacement.key);
    let has_its_place =
        line_of(batch.connection().await?, replacement.key).await? != replacement.key;
    if has_its_place || known.as_ref().is_some_and(|key| key.revoked) {
        return Ok(Reinstatement::NotNeeded);
    }
    let candidates = keys_to_displace(batch.connection().await?, replacement).await?;
    let Some(current) = candidates
        .into_iter()
        .filter_map(|hash| batch.key(hash))
        .find(|key| !key.revoked)
    else {
        return Ok(Reinstatement::Refused);
    };
    // A payment for the key came first, and made a buyer of its own.
    if let Some(known) = known.filter(|known| known.buyer.row != current.buyer.row)
        && !rejoin(batch, &known, &current.buyer).await?
    {
        return Ok(Reinstatement::Refused);
    }
    replace(batch, &current, replacement).await?;
    Ok(Reinstatement::Done)
}

/// The line's keys, or none if it has a later replacement from before the restore. One from after
/// the restore gives way: it was made with a key that the restore revived, perhaps by whoever that
/// key had leaked to.
async fn keys_to_displace(
    books: &mut SqliteConnection,
    replacement: Replacement,
) -> sqlx::Result<Vec<KeyHash>> {
    let Replacement { line, at_ms, .. } = replacement;
    let sql = "SELECT min(at_ms) FROM restores WHERE at_ms >= ?";
    let restored_ms: Option<i64> = sqlx::query_scalar(sql)
        .bind(at_ms)
        .fetch_one(&mut *books)
        .await?;
    let Some(restored_ms) = restored_ms else {
        return Ok(Vec::new());
    };
    let sql =
        "SELECT EXISTS (SELECT 1 FROM replacements WHERE line = ? AND at_ms > ? AND at_ms <= ?)";
    let has_later: bool = sqlx::query_scalar(sql)
        .bind(line.0)
        .bind(at_ms)
        .bind(restored_ms)
        .fetch_one(&mut *books)
        .await?;
    if has_later {
        return Ok(Vec::new());
    }
    let keys = sqlx::query_scalar("SELECT key FROM replacements WHERE line = ?")
        .bind(line.0)
        .fetch_all(books)
        .await?;
    Ok(keys.into_iter().map(KeyHash).chain([line]).collect())
}

/// Hands a key's credit and payments to the buyer that it belongs to. False if calls or other keys
/// use them.
async fn rejoin(
    batch: &mut Batch,
    key: &CachedKey,
    buyer: &Arc<CachedBuyer>,
) -> sqlx::Result<bool> {
    let hash = key.hash;
    let stand_in = key.buyer.clone();
    if stand_in.keys() != [hash] {
        return Ok(false);
    }
    let credit = batch.balance(&stand_in).funds.credit;
    let Some(hold) = stand_in.hold_to_move(credit) else {
        return Ok(false);
    };
    batch.post(&stand_in, Movement::MoveOut(credit), Cause::Owner);
    batch.spend(hold);
    batch.post(buyer, Movement::MoveIn(credit), Cause::Owner);
    // Refunds then take the credit back from where it is.
    let sql = "UPDATE payments SET buyer = ?1 WHERE buyer = ?2; UPDATE lots SET buyer = ?1 WHERE buyer = ?2;
               UPDATE lots SET returns_to = ?1 WHERE returns_to = ?2";
    let query = sqlx::query(sql).bind(buyer.row).bind(stand_in.row);
    batch.execute(query).await?;
    let buyer = buyer.clone();
    batch.after_commit(move || {
        stand_in.state.lock().keys.retain(|key| *key != hash);
        buyer.state.lock().keys.push(hash);
    });
    Ok(true)
}
