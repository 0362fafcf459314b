//! An async lock for each key. A key takes memory only while it is locked.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

/// The keys that are locked. Each one's token is cancelled when it is unlocked.
type Locked<K> = Arc<Mutex<HashMap<K, CancellationToken>>>;

pub struct KeyedLock<K>(Locked<K>);

/// Unlocks its key when dropped.
pub struct KeyedGuard<K: Eq + Hash> {
    locked: Locked<K>,
    key: K,
}

impl<K> Default for KeyedLock<K> {
    fn default() -> KeyedLock<K> {
        KeyedLock(Arc::default())
    }
}

impl<K: Clone + Eq + Hash> KeyedLock<K> {
    /// `None` if the key is still locked at the deadline.
    pub async fn lock(&self, key: K, deadline: Instant) -> Option<KeyedGuard<K>> {
        loop {
            let unlocked = match self.0.lock().entry(key.clone()) {
                Entry::Occupied(holder) => holder.get().clone(),
                Entry::Vacant(vacant) => {
                    vacant.insert(CancellationToken::new());
                    let locked = self.0.clone();
                    return Some(KeyedGuard { locked, key });
                }
            };
            timeout_at(deadline, unlocked.cancelled()).await.ok()?;
        }
    }
}

impl<K: Eq + Hash> Drop for KeyedGuard<K> {
    fn drop(&mut self) {
        if let Some(unlocked) = self.locked.lock().remove(&self.key) {
            unlocked.cancel();
        }
    }
}
