//! Buyers, the keys that reach them, and holds on their credit.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use foldhash::HashMap;
use parking_lot::Mutex;
use sqlx::SqliteConnection;
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::{Error, Funds, KeyHash, Ledger, ServerId, ids};

pub struct Buyer {
    pub(crate) row: i64,
    pub id: String,
    pub label: Option<String>,
    purse: Mutex<Purse>,
    /// The size of the results that are stored for this buyer's retries.
    pub(crate) stored_bytes: AtomicI64,
}

struct Purse {
    /// As committed.
    funds: Funds,
    last_call: Option<i64>,
    held: Micros,
}

#[derive(Clone)]
pub struct Key {
    pub hash: KeyHash,
    pub buyer: Arc<Buyer>,
    /// False for a key that a caller was handed in a 402.
    pub issued_by_owner: bool,
    /// The only servers that it may call; empty for no limit.
    pub servers: Vec<ServerId>,
    pub revoked: bool,
}

/// Credit set aside, in memory, for one call. Dropping it gives the credit back.
pub struct Hold {
    buyer: Arc<Buyer>,
    price: Micros,
}

impl Buyer {
    fn new(
        row: i64,
        id: String,
        label: Option<String>,
        funds: Funds,
        last_call: Option<i64>,
        stored_bytes: i64,
    ) -> Arc<Buyer> {
        let purse = Mutex::new(Purse { funds, last_call, held: Micros::ZERO });
        Arc::new(Buyer { row, id, label, purse, stored_bytes: stored_bytes.into() })
    }

    pub fn funds(&self) -> Funds {
        self.purse.lock().funds
    }

    pub(crate) fn last_call(&self) -> Option<i64> {
        self.purse.lock().last_call
    }

    pub fn name(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.id)
    }

    /// `None` if the balance, less what calls in flight hold, is below the price.
    pub fn hold(self: &Arc<Self>, price: Micros) -> Option<Hold> {
        let mut purse = self.purse.lock();
        (purse.funds.balance() - purse.held >= price).then(|| {
            purse.held += price;
            Hold { buyer: self.clone(), price }
        })
    }

    /// One step, so that no call sees a charge and its hold both, or neither.
    pub(crate) fn settle(&self, funds: Funds, last_call: Option<i64>, mut spent: Vec<Hold>) {
        let mut purse = self.purse.lock();
        (purse.funds, purse.last_call) = (funds, last_call);
        purse.held -= spent.iter_mut().map(|hold| std::mem::take(&mut hold.price)).sum();
    }
}

impl Hold {
    pub fn buyer(&self) -> &Arc<Buyer> {
        &self.buyer
    }

    pub fn price(&self) -> Micros {
        self.price
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.price.is_positive() {
            self.buyer.purse.lock().held -= self.price;
        }
    }
}

impl Ledger {
    /// `None` for a key that the owner did not issue and that nobody has paid for.
    pub fn key(&self, hash: KeyHash) -> Option<Arc<Key>> {
        self.memory.keys.read().get(&hash).cloned()
    }

    /// Looks through every key, so it is not for the path of a call.
    pub fn has_buyer(&self, id: &str) -> bool {
        self.memory.keys.read().values().any(|key| key.buyer.id == id)
    }

    /// Every buyer with its keys, oldest buyer first.
    pub fn buyers(&self) -> Vec<(Arc<Buyer>, Vec<Arc<Key>>)> {
        let mut buyers = BTreeMap::new();
        for key in self.memory.keys.read().values() {
            buyers.entry(key.buyer.row).or_insert_with(|| (key.buyer.clone(), Vec::new())).1.push(key.clone());
        }
        buyers.into_values().collect()
    }

    /// Starts a buyer with an owner's key, and with `gift` as credit that is never counted as earned.
    pub async fn issue_key(
        &self,
        hash: KeyHash,
        label: String,
        servers: Vec<ServerId>,
        gift: Micros,
    ) -> Result<Arc<Buyer>, Error> {
        self.write(move |batch| {
            Box::pin(async move {
                let buyer = batch.new_buyer(hash, Some(label), Some(servers)).await?;
                batch.post(&buyer, Movement::Gift(gift), Cause::Owner);
                Ok(buyer)
            })
        })
        .await
    }

    /// The buyer keeps its balance and its history.
    pub async fn revoke(&self, key: &Key) -> Result<(), Error> {
        let key = Key { revoked: true, ..key.clone() };
        self.write(move |batch| Box::pin(batch.add_key(key))).await
    }

    /// Revokes a key and gives its buyer another with the same rights. False if it is unknown or
    /// revoked, or if the other is in use.
    pub async fn replace_key(&self, old: KeyHash, new: KeyHash) -> Result<bool, Error> {
        self.write(move |batch| {
            Box::pin(async move {
                let Some(key) = batch.key(old).filter(|key| !key.revoked && batch.key(new).is_none()) else {
                    return Ok(false);
                };
                batch.add_key(Key { revoked: true, ..Key::clone(&key) }).await?;
                batch.add_key(Key { hash: new, ..Key::clone(&key) }).await.map(|()| true)
            })
        })
        .await
    }
}

impl Batch {
    /// The key's buyer, who comes into being with the first payment.
    pub async fn buyer_of(&mut self, hash: KeyHash, label: Option<String>) -> sqlx::Result<Arc<Buyer>> {
        match self.key(hash) {
            Some(key) => Ok(key.buyer.clone()),
            None => self.new_buyer(hash, label, None).await,
        }
    }

    /// Only a key that the owner issues has a list of servers, even if an empty one.
    async fn new_buyer(
        &mut self,
        hash: KeyHash,
        label: Option<String>,
        servers: Option<Vec<ServerId>>,
    ) -> sqlx::Result<Arc<Buyer>> {
        let (id, issued_by_owner, servers) = (hash.buyer_id(), servers.is_some(), servers.unwrap_or_default());
        let query = sqlx::query("INSERT INTO buyers (public_id, label, created_at_ms) VALUES (?, ?, ?)");
        let row =
            query.bind(&id).bind(&label).bind(self.now_ms).execute(&mut self.connection).await?.last_insert_rowid();
        let buyer = Buyer::new(row, id, label, Funds::default(), None, 0);
        self.add_key(Key { hash, buyer: buyer.clone(), issued_by_owner, servers, revoked: false }).await?;
        Ok(buyer)
    }

    async fn add_key(&mut self, key: Key) -> sqlx::Result<()> {
        let scope = key.servers.iter().map(ServerId::to_string).collect::<Vec<_>>().join(" ");
        let query =
            sqlx::query("REPLACE INTO keys (hash, buyer, issued_by_owner, servers, revoked) VALUES (?, ?, ?, ?, ?)");
        query
            .bind(&key.hash.0[..])
            .bind(key.buyer.row)
            .bind(key.issued_by_owner)
            .bind(scope)
            .bind(key.revoked)
            .execute(&mut self.connection)
            .await?;
        self.draft.keys.insert(key.hash, Arc::new(key));
        Ok(())
    }

    /// As of this transaction.
    fn key(&self, hash: KeyHash) -> Option<Arc<Key>> {
        self.draft.keys.get(&hash).cloned().or_else(|| self.memory.keys.read().get(&hash).cloned())
    }

    /// The buyer in a row of the `buyers` table.
    pub async fn buyer_in_row(&mut self, row: i64) -> sqlx::Result<Arc<Buyer>> {
        let hash = sqlx::query_scalar("SELECT hash FROM keys WHERE buyer = ?")
            .bind(row)
            .fetch_one(&mut self.connection)
            .await?;
        self.buyer_of(KeyHash(ids::sixteen(hash)?), None).await
    }
}

pub async fn load(connection: &mut SqliteConnection) -> sqlx::Result<HashMap<KeyHash, Arc<Key>>> {
    type Row = (Vec<u8>, bool, String, bool, i64, String, Option<String>, i64, i64, i64, i64, Option<i64>);
    let sql = "SELECT hash, issued_by_owner, servers, revoked, buyers.id, public_id, label,
                      coalesce(credit, 0), coalesce(gift, 0), coalesce(debt, 0), coalesce(bytes, 0), last_call
               FROM keys JOIN buyers ON buyers.id = keys.buyer
               LEFT JOIN balances USING (buyer)
               LEFT JOIN (SELECT buyer, sum(octet_length(result)) AS bytes FROM retries GROUP BY buyer) USING (buyer)";
    let rows: Vec<Row> = sqlx::query_as(sql).fetch_all(connection).await?;
    let mut buyers = HashMap::default();
    let keys = rows.into_iter().map(
        |(hash, issued_by_owner, servers, revoked, row, id, label, credit, gift, debt, bytes, last_call)| {
            let funds = Funds { credit: Micros(credit), gift: Micros(gift), debt: Micros(debt) };
            let buyer =
                buyers.entry(row).or_insert_with(|| Buyer::new(row, id, label, funds, last_call, bytes)).clone();
            let hash = KeyHash(ids::sixteen(hash)?);
            let servers = servers.split_whitespace().map(ids::server_id).collect::<sqlx::Result<_>>()?;
            Ok((hash, Arc::new(Key { hash, buyer, issued_by_owner, servers, revoked })))
        },
    );
    keys.collect()
}
