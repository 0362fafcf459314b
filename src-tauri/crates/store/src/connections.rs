//! Connections: the operations on their records.

use std::cmp::Reverse;

use async_trait::async_trait;
use tollbar_ledger::{
    Connection, ConnectionId, ConnectionRecord, ConnectionStore, Error, KeyHash, Refresh, Store,
};

use crate::store::SqliteStore;

#[async_trait]
impl ConnectionStore for SqliteStore {
    fn begin_connection(&self, connection: &Connection) -> bool {
        let mut all = self.connections.lock();
        let is_new = all.find(connection.key, connection.id).is_none();
        if is_new {
            let record = ConnectionRecord::new(connection.clone(), self.cache.now_ms());
            all.add(record, self.cache.key(connection.key).is_some());
        }
        is_new
    }

    fn use_connection(&self, connection: &Connection) -> bool {
        let is_live = self.with_record(connection, |record| {
            if !record.has_ended {
                record.last_used_ms = self.cache.now_ms();
            }
            !record.has_ended
        });
        is_live.unwrap_or(false)
    }

    fn refresh_connection(&self, connection: &Connection, generation: u32) -> Refresh {
        let refresh = self.with_record(connection, |record| {
            record.refresh(generation, self.cache.now_ms())
        });
        refresh.unwrap_or(Refresh::Ended)
    }

    fn connections(&self, key: KeyHash) -> Vec<ConnectionRecord> {
        if self.is_revoked(key) {
            return Vec::new();
        }
        let mut records = self.connections.lock().of_key(key).to_vec();
        records.retain(|record| !record.has_ended);
        records.sort_by_key(|record| Reverse(record.last_used_ms));
        records
    }

    fn has_connection_ended(&self, key: KeyHash, id: ConnectionId) -> bool {
        let all = self.connections.lock();
        all.find(key, id)
            .map_or(all.is_full(key), |record| record.has_ended)
    }

    async fn end_connection(&self, key: KeyHash, id: ConnectionId) -> Result<(), Error> {
        let end = |record: &mut ConnectionRecord| record.has_ended = true;
        let ended = self.connections.lock().change(key, id, end);
        if ended.is_none() || self.cache.key(key).is_none() {
            return Ok(());
        }
        self.writer.save_connections().await
    }

    fn vouches_for_browser(&self, key: KeyHash, id: ConnectionId) -> bool {
        let all = self.connections.lock();
        all.find(key, id)
            .is_some_and(|record| record.vouches_for_browser)
    }

    async fn stop_vouching(&self, key: KeyHash) -> Result<(), Error> {
        let records = self.connections.lock().of_key(key).to_vec();
        for record in &records {
            let stop = |record: &mut ConnectionRecord| record.vouches_for_browser = false;
            self.connections
                .lock()
                .change(key, record.connection.id, stop);
        }
        if records.is_empty() || self.cache.key(key).is_none() {
            return Ok(());
        }
        self.writer.save_connections().await
    }
}

impl SqliteStore {
    /// Takes over the records of a damaged ledger, so that what has ended stays so.
    pub(crate) async fn salvage_connections(
        &self,
        records: &[ConnectionRecord],
    ) -> Result<(), Error> {
        for salvaged in records {
            self.with_record(&salvaged.connection, |record| record.catch_up(salvaged));
        }
        self.writer.save_connections().await
    }

    /// Takes up a connection that has no record. `None` if its key has no room for one.
    fn with_record<T>(
        &self,
        connection: &Connection,
        change: impl Fn(&mut ConnectionRecord) -> T,
    ) -> Option<T> {
        let mut all = self.connections.lock();
        if let Some(output) = all.change(connection.key, connection.id, &change) {
            return Some(output);
        }
        if all.is_full(connection.key) {
            return None;
        }
        let mut record = ConnectionRecord::new(connection.clone(), connection.created_at_ms);
        let output = change(&mut record);
        all.add(record, self.cache.key(connection.key).is_some());
        Some(output)
    }
}
