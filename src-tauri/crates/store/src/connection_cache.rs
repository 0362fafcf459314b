//! Every connection's record, in memory. Unlike keys and balances, these change first and are saved afterwards.

use std::num::NonZeroUsize;
use std::sync::Arc;

use foldhash::HashMap;
use lru::LruCache;
use parking_lot::Mutex;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};
use tollbar_ledger::{
    App, Connection, ConnectionId, ConnectionRecord, KeyHash, MAX_CONNECTIONS_PER_KEY, Refreshed,
};
use tollbar_limits::MINUTE_MS;

use crate::batch::Batch;
use crate::cache::Cache;

const MAX_STRANGERS: NonZeroUsize = NonZeroUsize::new(4096).unwrap();
/// A stranger's keys cost nothing to make, so each gets little room.
const MAX_CONNECTIONS_PER_STRANGER: usize = 8;

pub type Connections = Arc<Mutex<ConnectionCache>>;

pub struct ConnectionCache {
    of_buyers: HashMap<KeyHash, Vec<ConnectionRecord>>,
    /// Of keys that the ledger does not know. They are never saved.
    of_strangers: LruCache<KeyHash, Vec<ConnectionRecord>>,
    /// Records that differ from their rows, or that have been dropped.
    unsaved: HashMap<ConnectionId, Change>,
    changes: u64,
    /// How many keys the ledger had when the strangers were last looked through.
    keys_seen: usize,
}

#[derive(Clone, Copy, PartialEq)]
struct Change {
    key: KeyHash,
    number: u64,
}

/// What has to be written.
struct Unsaved {
    changed: Vec<ConnectionRecord>,
    dropped: Vec<ConnectionId>,
    /// For [`ConnectionCache::mark_saved`].
    last_change: u64,
}

impl ConnectionCache {
    fn new(saved: Vec<ConnectionRecord>) -> ConnectionCache {
        let mut of_buyers = HashMap::<_, Vec<_>>::default();
        for record in saved {
            let key = record.connection.key;
            of_buyers.entry(key).or_default().push(record);
        }
        // Made in two steps, so that it takes no memory until it is used.
        let mut of_strangers = LruCache::unbounded();
        of_strangers.resize(MAX_STRANGERS);
        ConnectionCache {
            of_buyers,
            of_strangers,
            unsaved: HashMap::default(),
            changes: 0,
            keys_seen: 0,
        }
    }

    pub fn of_key(&self, key: KeyHash) -> &[ConnectionRecord] {
        let records = self.of_buyers.get(&key);
        records
            .or_else(|| self.of_strangers.peek(&key))
            .map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, key: KeyHash, id: ConnectionId) -> Option<&ConnectionRecord> {
        let mut records = self.of_key(key).iter();
        records.find(|record| record.connection.id == id)
    }

    pub fn is_full(&self, key: KeyHash) -> bool {
        self.of_key(key).len() >= MAX_CONNECTIONS_PER_KEY
    }

    /// `None` if there is no such record. A time of last use is saved only when its minute changes.
    pub fn change<T>(
        &mut self,
        key: KeyHash,
        id: ConnectionId,
        change: impl FnOnce(&mut ConnectionRecord) -> T,
    ) -> Option<T> {
        let as_saved = |record: &ConnectionRecord| {
            let minute = record.last_used_ms / MINUTE_MS;
            (
                minute,
                record.has_ended,
                record.refreshed,
                record.vouches_for_browser,
            )
        };
        let (records, is_buyers) = match self.of_buyers.get_mut(&key) {
            Some(records) => (records, true),
            None => (self.of_strangers.get_mut(&key)?, false),
        };
        let record = records.iter_mut().find(|each| each.connection.id == id)?;
        let before = as_saved(record);
        let output = change(record);
        if is_buyers && as_saved(record) != before {
            self.mark_unsaved(key, id);
        }
        Some(output)
    }

    /// `is_buyers` says whether the ledger knows the record's key.
    pub fn add(&mut self, record: ConnectionRecord, is_buyers: bool) {
        let key = record.connection.key;
        if !is_buyers {
            let records = self.of_strangers.get_or_insert_mut(key, Vec::new);
            // A dropped record is taken up again at its next use, which would undo an ending.
            make_room(records, MAX_CONNECTIONS_PER_STRANGER, |it| it.has_ended);
            records.push(record);
            return;
        }
        self.promote(key);
        self.mark_unsaved(key, record.connection.id);
        let records = self.of_buyers.entry(key).or_default();
        let dropped = make_room(records, MAX_CONNECTIONS_PER_KEY, |it| !it.has_ended);
        records.push(record);
        if let Some(id) = dropped {
            self.mark_unsaved(key, id);
        }
    }

    /// Has the records of those strangers saved who have become buyers.
    fn promote_all(&mut self, is_buyers: impl Fn(&KeyHash) -> bool) {
        let keys = self.of_strangers.iter().map(|(key, _)| *key);
        for key in keys.filter(is_buyers).collect::<Vec<_>>() {
            self.promote(key);
        }
    }

    fn promote(&mut self, key: KeyHash) {
        for record in self.of_strangers.pop(&key).unwrap_or_default() {
            self.mark_unsaved(key, record.connection.id);
            self.of_buyers.entry(key).or_default().push(record);
        }
    }

    fn unsaved(&self) -> Unsaved {
        let mut unsaved = Unsaved {
            changed: Vec::new(),
            dropped: Vec::new(),
            last_change: self.changes,
        };
        for (id, change) in &self.unsaved {
            match self.find(change.key, *id) {
                Some(record) => unsaved.changed.push(record.clone()),
                None => unsaved.dropped.push(*id),
            }
        }
        unsaved
    }

    /// What has changed again since `last_change` stays unsaved.
    fn mark_saved(&mut self, last_change: u64) {
        self.unsaved.retain(|_, change| change.number > last_change);
    }

    fn mark_unsaved(&mut self, key: KeyHash, id: ConnectionId) {
        self.changes += 1;
        let number = self.changes;
        self.unsaved.insert(id, Change { key, number });
    }
}

/// Returns the id of the record that had to go: the least used, and a preferred one only if there is no other.
fn make_room(
    records: &mut Vec<ConnectionRecord>,
    most: usize,
    is_preferred: fn(&ConnectionRecord) -> bool,
) -> Option<ConnectionId> {
    if records.len() < most {
        return None;
    }
    let worth = |at: &usize| (is_preferred(&records[*at]), records[*at].last_used_ms);
    let at = (0..records.len()).min_by_key(worth)?;
    Some(records.remove(at).connection.id)
}

pub async fn load(file: &mut SqliteConnection) -> sqlx::Result<Connections> {
    let query = sqlx::query("SELECT * FROM connections").try_map(|row| read_row(&row));
    let saved = query.fetch_all(file).await?;
    Ok(Arc::new(Mutex::new(ConnectionCache::new(saved))))
}

/// It first looks for strangers who have become buyers, if the ledger has gained a key.
pub fn has_unsaved(connections: &Connections, cache: &Cache) -> bool {
    let mut all = connections.lock();
    let keys = cache.keys.read();
    if all.keys_seen != keys.len() {
        all.keys_seen = keys.len();
        all.promote_all(|key| keys.contains_key(key));
    }
    !all.unsaved.is_empty()
}

pub async fn save(connections: Connections, batch: &mut Batch) -> sqlx::Result<()> {
    if !has_unsaved(&connections, &batch.cache) {
        return Ok(());
    }
    let unsaved = connections.lock().unsaved();
    for id in unsaved.dropped {
        let query = sqlx::query("DELETE FROM connections WHERE id = ?").bind(id.0);
        batch.execute(query).await?;
    }
    for record in unsaved.changed {
        let connection = record.connection;
        let query =
            sqlx::query("REPLACE INTO connections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
                .bind(connection.id.0)
                .bind(connection.key.0)
                .bind(connection.server.to_string())
                .bind(connection.app.name)
                .bind(connection.app.host)
                .bind(connection.created_at_ms)
                .bind(record.last_used_ms)
                .bind(record.has_ended)
                .bind(record.refreshed.map(|refreshed| refreshed.generation))
                .bind(record.refreshed.map(|refreshed| refreshed.at_ms))
                .bind(record.vouches_for_browser);
        batch.execute(query).await?;
    }
    batch.after_commit(move || connections.lock().mark_saved(unsaved.last_change));
    Ok(())
}

/// Reads a row of `connections`.
pub fn read_row(row: &SqliteRow) -> sqlx::Result<ConnectionRecord> {
    let server: &str = row.try_get("server_id")?;
    let connection = Connection {
        id: ConnectionId(row.try_get("id")?),
        key: KeyHash(row.try_get("key")?),
        server: server.parse().map_err(sqlx::Error::decode)?,
        app: App {
            name: row.try_get("app_name")?,
            host: row.try_get("app_host")?,
        },
        created_at_ms: row.try_get("created_at_ms")?,
    };
    let generation: Option<u32> = row.try_get("generation")?;
    let refreshed_at_ms: Option<i64> = row.try_get("refreshed_at_ms")?;
    Ok(ConnectionRecord {
        connection,
        last_used_ms: row.try_get("last_used_ms")?,
        has_ended: row.try_get("has_ended")?,
        vouches_for_browser: row.try_get("vouches_for_browser")?,
        refreshed: generation
            .zip(refreshed_at_ms)
            .map(|(generation, at_ms)| Refreshed { generation, at_ms }),
    })
}
