//! The keys that reach buyers. Only their hashes are known here.

use std::sync::Arc;

use foldhash::HashMap;
use futures_util::TryStreamExt;
use sqlx::SqliteConnection;
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::{Buyer, Error, KeyHash, Ledger, ServerId, Terms, ids};

#[derive(Clone)]
pub struct Key {
    pub hash: KeyHash,
    pub buyer: Arc<Buyer>,
    pub origin: Origin,
    /// The only servers that it may call; empty for no limit.
    pub servers: Vec<ServerId>,
    pub revoked: bool,
}

/// The numbers are stored in `keys`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Handed out by a 402 or the storefront.
    Checkout = 0,
    Owner = 1,
    /// It stands for a wallet's address, and no key has this hash.
    Wallet = 2,
}

/// Whom the owner gives a key.
pub enum Holder {
    New { label: String },
    Known(Arc<Buyer>),
}

pub struct Issue {
    pub hash: KeyHash,
    pub holder: Holder,
    pub servers: Vec<ServerId>,
    pub gift: Micros,
    pub discount_percent: Option<u8>,
}

impl Ledger {
    /// `None` for a key that the owner did not issue and that nobody has paid for.
    pub fn key(&self, hash: KeyHash) -> Option<Arc<Key>> {
        self.memory.keys.read().get(&hash).cloned()
    }

    /// Looks through every key, so it is not for the path of a call.
    pub fn key_by_id(&self, id: &str) -> Option<Arc<Key>> {
        self.memory.keys.read().values().find(|key| key.hash.key_id() == id).cloned()
    }

    /// Such a buyer could never spend credit.
    pub fn is_only_a_wallet(&self, buyer: &Buyer) -> bool {
        buyer.keys().into_iter().filter_map(|hash| self.key(hash)).all(|key| key.origin == Origin::Wallet)
    }

    pub async fn issue_key(&self, issue: Issue) -> Result<Arc<Buyer>, Error> {
        self.write(move |batch| Box::pin(batch.issue_key(issue))).await
    }

    /// The buyer keeps its balance and its history.
    pub async fn revoke(&self, key: &Key) -> Result<(), Error> {
        let key = Key { revoked: true, ..key.clone() };
        self.write(move |batch| Box::pin(batch.put_key(key))).await
    }

    /// Revokes a key and gives its buyer another with the same rights. False if it is unknown or
    /// revoked, or if the other is in use.
    pub async fn replace_key(&self, old: KeyHash, new: KeyHash) -> Result<bool, Error> {
        self.write(move |batch| {
            Box::pin(async move {
                let Some(key) = batch.key(old).filter(|key| !key.revoked && batch.key(new).is_none()) else {
                    return Ok(false);
                };
                batch.put_key(Key { revoked: true, ..Key::clone(&key) }).await?;
                batch.put_key(Key { hash: new, ..Key::clone(&key) }).await.map(|()| true)
            })
        })
        .await
    }
}

impl Batch {
    async fn issue_key(&mut self, issue: Issue) -> sqlx::Result<Arc<Buyer>> {
        let Issue { hash, holder, servers, gift, discount_percent } = issue;
        let buyer = match holder {
            Holder::New { label } => self.new_buyer(hash.buyer_id(), Some(label)).await?,
            Holder::Known(buyer) => buyer,
        };
        if let Some(discount_percent) = discount_percent {
            self.change_buyer(buyer.clone(), buyer.label(), Terms { discount_percent, ..buyer.terms() }).await?;
        }
        self.put_key(Key { hash, buyer: buyer.clone(), origin: Origin::Owner, servers, revoked: false }).await?;
        self.post(&buyer, Movement::Gift(gift), Cause::Owner);
        Ok(buyer)
    }

    /// The key's buyer, who comes into being with the first payment. `wallet` is the address that the hash stands for.
    pub async fn buyer_of(&mut self, hash: KeyHash, wallet: Option<String>) -> sqlx::Result<Arc<Buyer>> {
        if let Some(key) = self.key(hash) {
            return Ok(key.buyer.clone());
        }
        let origin = if wallet.is_some() { Origin::Wallet } else { Origin::Checkout };
        let buyer = self.new_buyer(hash.buyer_id(), wallet).await?;
        self.put_key(Key { hash, buyer: buyer.clone(), origin, servers: Vec::new(), revoked: false }).await?;
        Ok(buyer)
    }

    async fn put_key(&mut self, key: Key) -> sqlx::Result<()> {
        let scope = key.servers.iter().map(ServerId::to_string).collect::<Vec<_>>().join(" ");
        let sql = "INSERT INTO keys (hash, buyer, origin, servers, revoked) VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET revoked = excluded.revoked";
        let query = sqlx::query(sql).bind(&key.hash.0[..]).bind(key.buyer.row).bind(key.origin as i64);
        query.bind(scope).bind(key.revoked).execute(&mut self.connection).await?;
        if self.key(key.hash).is_none() {
            let (buyer, hash) = (key.buyer.clone(), key.hash);
            self.draft.after_commit.push(Box::new(move || buyer.note_key(hash)));
        }
        self.draft.keys.insert(key.hash, Arc::new(key));
        Ok(())
    }

    /// As of this transaction.
    pub fn key(&self, hash: KeyHash) -> Option<Arc<Key>> {
        self.draft.keys.get(&hash).cloned().or_else(|| self.memory.keys.read().get(&hash).cloned())
    }
}

/// `buyers` are in the order of their rows.
pub async fn load(
    connection: &mut SqliteConnection,
    buyers: &[Arc<Buyer>],
) -> sqlx::Result<HashMap<KeyHash, Arc<Key>>> {
    let sql = "SELECT hash, buyer, origin, servers, revoked FROM keys ORDER BY id";
    let mut rows = sqlx::query_as::<_, (Vec<u8>, i64, i64, String, bool)>(sql).fetch(connection);
    let mut keys = HashMap::default();
    while let Some((hash, row, origin, servers, revoked)) = rows.try_next().await? {
        let at = buyers.binary_search_by_key(&row, |buyer| buyer.row).map_err(|_| sqlx::Error::RowNotFound)?;
        let origin = [Origin::Owner, Origin::Wallet].into_iter().find(|known| *known as i64 == origin);
        let (hash, buyer) = (KeyHash(ids::sixteen(hash)?), buyers[at].clone());
        let servers = servers.split_whitespace().map(ids::server_id).collect::<sqlx::Result<_>>()?;
        buyer.note_key(hash);
        keys.insert(hash, Arc::new(Key { hash, buyer, origin: origin.unwrap_or(Origin::Checkout), servers, revoked }));
    }
    Ok(keys)
}
