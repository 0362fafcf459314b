//! What the store holds in memory: every buyer and key, today's quotas, and the retries that are
//! free.
//!
//! Keys and balances change here only after their commit.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use futures_util::TryStreamExt;
use parking_lot::{Mutex, MutexGuard, RwLock};
use serde::Deserialize;
use sqlx::SqliteConnection;
use tokio::sync::watch;
use tollbar_ledger::{
    Balance, Buyer, BuyerId, Caps, Clock, Counts, DAY_MS, Digest, Error, FirstBuyer, Funds, Key,
    KeyHash, MAX_STORED_BYTES_PER_BUYER, Origin, Product, ServerId, Terms,
};
use tollbar_money::Micros;

use crate::pages::fetch_json;
use crate::rows::{BuyerRow, KeyRow};

pub struct Cache {
    pub clock: Clock,
    /// In the order of their rows.
    pub buyers: RwLock<Vec<Arc<CachedBuyer>>>,
    pub keys: RwLock<HashMap<KeyHash, Arc<CachedKey>>>,
    pub quotas: Mutex<Quotas>,
    /// By the buyer's row and the request.
    pub free_retries: Mutex<HashMap<(i64, Digest), Vec<FreeRetry>>>,
    /// What is not on disk yet, by quarter hour and product.
    pub counts: Mutex<HashMap<(i64, Arc<Product>), Counts>>,
    /// When the next stored result expires.
    pub next_expiry_ms: AtomicI64,
    pub was_restored: bool,
    /// Why the last commit failed, until one succeeds.
    pub fault: watch::Sender<Option<Error>>,
}

pub struct CachedBuyer {
    pub row: i64,
    pub public_id: Arc<str>,
    pub created_at_ms: i64,
    pub state: Mutex<BuyerState>,
    /// The buyers whose first buyer this is. It is locked before any of their states, or its own.
    pub followers: Mutex<Vec<Weak<CachedBuyer>>>,
    /// The size of the results that are stored for this buyer's retries.
    pub stored_bytes: AtomicI64,
}

/// All but the holds is as committed.
#[derive(Default)]
pub struct BuyerState {
    pub label: Option<Arc<str>>,
    pub terms: Terms,
    pub caps: Caps,
    pub first: Option<Arc<CachedBuyer>>,
    /// Whether it has ever been a first buyer.
    pub has_followers: bool,
    pub last_moved_out_ms: Option<i64>,
    /// Oldest first.
    pub keys: Vec<KeyHash>,
    pub balance: Balance,
    /// The newest link in the chain of its calls.
    pub last_call: Option<i64>,
    pub held: Micros,
    /// What wallets are about to pay. It counts only towards the daily cap.
    pub held_by_wallets: Micros,
}

#[derive(Clone)]
pub struct CachedKey {
    pub hash: KeyHash,
    pub buyer: Arc<CachedBuyer>,
    pub origin: Origin,
    /// The only servers that it may call; empty for no limit.
    pub servers: Vec<ServerId>,
    pub revoked: bool,
}

/// What is used or reserved on one day.
pub struct Quotas {
    pub day: i64,
    pub used: HashMap<Digest, i64>,
}

/// A charged call that may be repeated free, once.
#[derive(Clone, Copy)]
pub struct FreeRetry {
    pub call: i64,
    pub expires_at_ms: i64,
}

impl CachedBuyer {
    pub fn new(row: BuyerRow) -> CachedBuyer {
        CachedBuyer {
            row: row.id,
            public_id: row.public_id.into(),
            created_at_ms: row.created_at_ms,
            state: Mutex::new(BuyerState {
                label: row.label.map(Arc::from),
                terms: row.terms,
                caps: row.caps,
                ..BuyerState::default()
            }),
            followers: Mutex::default(),
            stored_bytes: AtomicI64::new(0),
        }
    }

    pub fn snapshot(&self) -> Buyer {
        let state = self.state.lock();
        let first = state.first.clone();
        let mut buyer = Buyer {
            id: BuyerId(self.row),
            public_id: self.public_id.clone(),
            label: state.label.clone(),
            created_at_ms: self.created_at_ms,
            terms: state.terms,
            caps: state.caps,
            balance: state.balance,
            first: None,
            last_moved_out_ms: state.last_moved_out_ms,
        };
        drop(state);
        buyer.first = first.map(|first| first.as_first_buyer());
        buyer
    }

    fn as_first_buyer(&self) -> FirstBuyer {
        FirstBuyer {
            id: BuyerId(self.row),
            public_id: self.public_id.clone(),
            terms: self.terms(),
        }
    }

    pub fn set_first(self: &Arc<Self>, first: Option<Arc<CachedBuyer>>) {
        let own = Arc::downgrade(self);
        let before = std::mem::replace(&mut self.state.lock().first, first.clone());
        if let Some(before) = before {
            before.followers.lock().retain(|it| !it.ptr_eq(&own));
        }
        if let Some(first) = first {
            first.followers.lock().push(own);
            first.state.lock().has_followers = true;
        }
    }

    /// The part of its balance that no call holds.
    pub fn unheld(&self) -> Micros {
        let state = self.state.lock();
        state.balance.funds.balance() - state.held
    }

    pub fn funds(&self) -> Funds {
        self.state.lock().balance.funds
    }

    pub fn terms(&self) -> Terms {
        self.state.lock().terms
    }

    pub fn label(&self) -> Option<String> {
        self.state.lock().label.as_deref().map(String::from)
    }

    /// Oldest first.
    pub fn keys(&self) -> Vec<KeyHash> {
        self.state.lock().keys.clone()
    }

    pub fn has_room_for_results(&self) -> bool {
        self.stored_bytes.load(Relaxed) < MAX_STORED_BYTES_PER_BUYER
    }
}

impl CachedKey {
    pub fn snapshot(&self) -> Key {
        Key {
            hash: self.hash,
            buyer: self.buyer.snapshot(),
            origin: self.origin,
            servers: self.servers.clone(),
            revoked: self.revoked,
        }
    }

    /// A key that works, on every server.
    pub fn new(hash: KeyHash, buyer: Arc<CachedBuyer>, origin: Origin) -> CachedKey {
        CachedKey {
            hash,
            buyer,
            origin,
            servers: Vec::new(),
            revoked: false,
        }
    }

    pub fn of_row(row: KeyRow, buyer: Arc<CachedBuyer>) -> CachedKey {
        CachedKey {
            hash: row.hash,
            buyer,
            origin: row.origin,
            servers: row.servers,
            revoked: row.revoked,
        }
    }
}

impl Cache {
    pub async fn load(connection: &mut SqliteConnection, clock: Clock) -> sqlx::Result<Cache> {
        let buyers = load_buyers(connection).await?;
        let keys = load_keys(connection, &buyers).await?;
        let quotas = load_quotas(connection, clock() / DAY_MS).await?;
        let free_retries = load_free_retries(connection).await?;
        let was_restored = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM restores)")
            .fetch_one(connection)
            .await?;
        Ok(Cache {
            clock,
            buyers: RwLock::new(buyers),
            keys: RwLock::new(keys),
            quotas: Mutex::new(quotas),
            free_retries: Mutex::new(free_retries),
            counts: Mutex::default(),
            next_expiry_ms: AtomicI64::new(0),
            was_restored,
            fault: watch::Sender::new(None),
        })
    }

    pub fn now_ms(&self) -> i64 {
        (self.clock)()
    }

    pub fn buyer(&self, row: i64) -> Option<Arc<CachedBuyer>> {
        find(&self.buyers.read(), row).cloned()
    }

    pub fn known_buyer(&self, id: BuyerId) -> Result<Arc<CachedBuyer>, Error> {
        self.buyer(id.0).ok_or(Error::NoSuchBuyer(id))
    }

    pub fn snapshot_of(&self, row: i64) -> Option<Buyer> {
        find(&self.buyers.read(), row).map(|buyer| buyer.snapshot())
    }

    pub fn key(&self, hash: KeyHash) -> Option<Arc<CachedKey>> {
        self.keys.read().get(&hash).cloned()
    }

    /// Oldest first.
    pub fn keys_of(&self, buyer: &CachedBuyer) -> Vec<Key> {
        let keys = buyer.keys().into_iter().filter_map(|hash| self.key(hash));
        keys.map(|key| key.snapshot()).collect()
    }

    pub fn is_only_a_wallet(&self, buyer: &CachedBuyer) -> bool {
        let keys = self.keys_of(buyer);
        keys.iter().all(|key| key.origin == Origin::Wallet)
    }

    pub fn quotas_today(&self) -> MutexGuard<'_, Quotas> {
        let day = self.now_ms() / DAY_MS;
        let mut quotas = self.quotas.lock();
        if quotas.day != day {
            *quotas = Quotas {
                day,
                used: HashMap::default(),
            };
        }
        quotas
    }

    pub fn add_free_retry(&self, buyer: i64, request: Digest, retry: FreeRetry) {
        self.free_retries
            .lock()
            .entry((buyer, request))
            .or_default()
            .push(retry);
    }

    pub fn has_expired_results(&self, now_ms: i64) -> bool {
        self.next_expiry_ms.load(Relaxed) <= now_ms
    }
}

fn find(buyers: &[Arc<CachedBuyer>], row: i64) -> Option<&Arc<CachedBuyer>> {
    let index = buyers.binary_search_by_key(&row, |buyer| buyer.row).ok()?;
    Some(&buyers[index])
}

#[derive(Deserialize)]
struct BalanceRow {
    buyer: i64,
    credit: Micros,
    gift: Micros,
    debt: Micros,
    paid_calls: i64,
    spent: Micros,
    last_paid_ms: Option<i64>,
    spent_that_day: Micros,
    last_call: Option<i64>,
}

async fn load_buyers(connection: &mut SqliteConnection) -> sqlx::Result<Vec<Arc<CachedBuyer>>> {
    let rows = sqlx::query_as("SELECT * FROM buyers ORDER BY id").fetch(&mut *connection);
    let mut followers = Vec::new();
    let new = |row: BuyerRow| {
        let first = row.first_buyer;
        let buyer = Arc::new(CachedBuyer::new(row));
        followers.extend(first.map(|first| (buyer.clone(), first)));
        buyer
    };
    let buyers: Vec<_> = rows.map_ok(new).try_collect().await?;
    for (buyer, first) in followers {
        buyer.set_first(find(&buyers, first).cloned());
    }

    let sql = "SELECT json_group_array(json_array(
                   buyer, credit, gift, debt, paid_calls, spent, last_paid_ms, spent_that_day, last_call))
               FROM current_balances";
    let balances: Vec<BalanceRow> = fetch_json(connection, sqlx::query_scalar(sql)).await?;
    for row in balances {
        let Some(buyer) = find(&buyers, row.buyer) else {
            continue;
        };
        let mut state = buyer.state.lock();
        state.last_call = row.last_call;
        state.balance = Balance {
            funds: Funds {
                credit: row.credit,
                gift: row.gift,
                debt: row.debt,
            },
            paid_calls: row.paid_calls,
            spent: row.spent,
            last_paid_ms: row.last_paid_ms,
            spent_that_day: row.spent_that_day,
        };
    }

    let query = sqlx::query_as("SELECT source, max(at_ms) FROM moves GROUP BY source");
    for (row, at_ms) in query.fetch_all(&mut *connection).await? {
        if let Some(buyer) = find(&buyers, row) {
            buyer.state.lock().last_moved_out_ms = Some(at_ms);
        }
    }

    let sql = "SELECT buyer, sum(bytes) FROM retries GROUP BY buyer";
    let sizes: Vec<(i64, i64)> = sqlx::query_as(sql).fetch_all(connection).await?;
    for (row, bytes) in sizes {
        if let Some(buyer) = find(&buyers, row) {
            buyer.stored_bytes.store(bytes, Relaxed);
        }
    }
    Ok(buyers)
}

async fn load_keys(
    connection: &mut SqliteConnection,
    buyers: &[Arc<CachedBuyer>],
) -> sqlx::Result<HashMap<KeyHash, Arc<CachedKey>>> {
    let mut keys = HashMap::default();
    keys.reserve(buyers.len());
    let mut rows = sqlx::query_as::<_, KeyRow>("SELECT * FROM keys ORDER BY id").fetch(connection);
    while let Some(row) = rows.try_next().await? {
        let buyer = find(buyers, row.buyer).ok_or(sqlx::Error::RowNotFound)?;
        buyer.state.lock().keys.push(row.hash);
        keys.insert(row.hash, Arc::new(CachedKey::of_row(row, buyer.clone())));
    }
    Ok(keys)
}

async fn load_quotas(connection: &mut SqliteConnection, day: i64) -> sqlx::Result<Quotas> {
    let rows = sqlx::query_as("SELECT subject, used FROM quotas WHERE day = ?")
        .bind(day)
        .fetch(connection);
    let used = rows
        .map_ok(|(subject, used): ([u8; 16], i64)| (Digest(subject), used))
        .try_collect()
        .await?;
    Ok(Quotas { day, used })
}

async fn load_free_retries(
    connection: &mut SqliteConnection,
) -> sqlx::Result<HashMap<(i64, Digest), Vec<FreeRetry>>> {
    let sql = "SELECT id, buyer, digest, expires_at_ms FROM retries
               WHERE idempotency_key IS NULL AND settlement IS NULL ORDER BY id";
    let mut retries = HashMap::<_, Vec<_>>::default();
    for (call, buyer, digest, expires_at_ms) in sqlx::query_as(sql).fetch_all(connection).await? {
        retries
            .entry((buyer, Digest(digest)))
            .or_default()
            .push(FreeRetry {
                call,
                expires_at_ms,
            });
    }
    Ok(retries)
}
