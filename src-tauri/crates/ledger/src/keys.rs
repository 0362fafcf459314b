//! The keys that reach buyers. Only their hashes are known here.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Row};
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::store::Sql;
use crate::{Buyer, Error, KeyHash, Ledger, ServerId, Terms};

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
        self.memory
            .keys
            .read()
            .values()
            .find(|key| key.hash.key_id() == id)
            .cloned()
    }

    /// Such a buyer could never spend credit.
    pub fn is_only_a_wallet(&self, buyer: &Buyer) -> bool {
        buyer
            .keys()
            .into_iter()
            .filter_map(|hash| self.key(hash))
            .all(|key| key.origin == Origin::Wallet)
    }

    pub async fn issue_key(&self, issue: Issue) -> Result<Arc<Buyer>, Error> {
        self.write(move |batch| batch.issue_key(issue)).await
    }

    /// The test buyer, who comes into being the first time. From now on this key reaches it.
    pub async fn test_buyer(&self, hash: KeyHash) -> Result<Arc<Buyer>, Error> {
        if let Some(key) = self.key(hash).filter(|key| !key.revoked) {
            return Ok(key.buyer.clone());
        }
        self.write(move |batch| {
            let buyer = match batch.key(hash) {
                Some(key) => key.buyer.clone(),
                None => batch.new_buyer(
                    crate::buyers::TEST_BUYER_ID.into(),
                    Some("Test buyer".into()),
                )?,
            };
            let key = Key {
                hash,
                buyer: buyer.clone(),
                origin: Origin::Owner,
                servers: Vec::new(),
                revoked: false,
            };
            batch.put_key(key).map(|()| buyer)
        })
        .await
    }

    /// The buyer keeps its balance and its history.
    pub async fn revoke(&self, key: &Key) -> Result<(), Error> {
        let key = Key {
            revoked: true,
            ..key.clone()
        };
        self.write(move |batch| batch.put_key(key)).await
    }
}

impl Batch {
    fn issue_key(&mut self, issue: Issue) -> rusqlite::Result<Arc<Buyer>> {
        let Issue {
            hash,
            holder,
            servers,
            gift,
            discount_percent,
        } = issue;
        let buyer = match holder {
            Holder::New { label } => self.new_buyer(hash.buyer_id(), Some(label))?,
            Holder::Known(buyer) => buyer,
        };
        if let Some(discount_percent) = discount_percent {
            self.change_buyer(
                buyer.clone(),
                buyer.label(),
                Terms {
                    discount_percent,
                    ..buyer.terms()
                },
            )?;
        }
        self.put_key(Key {
            hash,
            buyer: buyer.clone(),
            origin: Origin::Owner,
            servers,
            revoked: false,
        })?;
        self.post(&buyer, Movement::Gift(gift), Cause::Owner);
        Ok(buyer)
    }

    /// The key's buyer, who comes into being with the first payment. `wallet` is the address that the hash stands for.
    pub fn buyer_of(
        &mut self,
        hash: KeyHash,
        wallet: Option<String>,
    ) -> rusqlite::Result<Arc<Buyer>> {
        if let Some(key) = self.key(hash) {
            return Ok(key.buyer.clone());
        }
        let origin = if wallet.is_some() {
            Origin::Wallet
        } else {
            Origin::Checkout
        };
        let buyer = self.new_buyer(hash.buyer_id(), wallet)?;
        self.put_key(Key {
            hash,
            buyer: buyer.clone(),
            origin,
            servers: Vec::new(),
            revoked: false,
        })?;
        Ok(buyer)
    }

    pub fn put_key(&mut self, key: Key) -> rusqlite::Result<()> {
        let scope = key
            .servers
            .iter()
            .map(ServerId::to_string)
            .collect::<Vec<_>>()
            .join(" ");
        let sql = "INSERT INTO keys (hash, buyer, origin, servers, revoked) VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET buyer = excluded.buyer, origin = excluded.origin, servers = excluded.servers,
                                             revoked = excluded.revoked";
        self.connection.run(
            sql,
            (
                key.hash,
                key.buyer.row,
                key.origin as i64,
                scope,
                key.revoked,
            ),
        )?;
        if self.key(key.hash).is_none() {
            let (buyer, hash) = (key.buyer.clone(), key.hash);
            self.draft
                .after_commit
                .push(Box::new(move || buyer.note_key(hash)));
        }
        self.draft.keys.insert(key.hash, Arc::new(key));
        Ok(())
    }

    /// As of this transaction.
    pub fn key(&self, hash: KeyHash) -> Option<Arc<Key>> {
        self.draft
            .keys
            .get(&hash)
            .cloned()
            .or_else(|| self.memory.keys.read().get(&hash).cloned())
    }
}

/// A row of `keys`.
#[derive(Clone)]
pub struct StoredKey {
    pub hash: KeyHash,
    pub buyer_row: i64,
    origin: Origin,
    servers: Vec<ServerId>,
    pub revoked: bool,
}

impl StoredKey {
    pub const SELECT: &str = "SELECT id, hash, buyer, origin, servers, revoked FROM keys";

    pub fn read(row: &Row<'_>) -> rusqlite::Result<StoredKey> {
        let (_, hash, buyer_row, origin, servers, revoked): (i64, _, _, i64, String, _) =
            row.try_into()?;
        let origin = [Origin::Owner, Origin::Wallet]
            .into_iter()
            .find(|known| *known as i64 == origin);
        let servers = servers
            .split_whitespace()
            .map(|id| ServerId::column_result(id.into()));
        let servers = servers.collect::<Result<_, _>>()?;
        Ok(StoredKey {
            hash,
            buyer_row,
            origin: origin.unwrap_or(Origin::Checkout),
            servers,
            revoked,
        })
    }

    pub fn of(self, buyer: Arc<Buyer>) -> Key {
        Key {
            hash: self.hash,
            buyer,
            origin: self.origin,
            servers: self.servers,
            revoked: self.revoked,
        }
    }
}

/// `buyers` are in the order of their rows.
pub fn load(
    connection: &Connection,
    buyers: &[Arc<Buyer>],
) -> rusqlite::Result<HashMap<KeyHash, Arc<Key>>> {
    let mut keys = HashMap::default();
    keys.reserve(buyers.len());
    for stored in connection
        .prepare(&format!("{} ORDER BY id", StoredKey::SELECT))?
        .query_map([], StoredKey::read)?
    {
        let stored = stored?;
        let at = buyers.binary_search_by_key(&stored.buyer_row, |buyer| buyer.row);
        let buyer = buyers[at.map_err(|_| rusqlite::Error::QueryReturnedNoRows)?].clone();
        buyer.note_key(stored.hash);
        keys.insert(stored.hash, Arc::new(stored.of(buyer)));
    }
    Ok(keys)
}
