//! A set of bounded size.

use std::hash::Hash;
use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;

const CAPACITY: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// When it is full, the member that has gone unused for longest is forgotten.
pub struct RecentSet<T>(Mutex<LruCache<T, ()>>);

impl<T: Eq + Hash> Default for RecentSet<T> {
    fn default() -> RecentSet<T> {
        RecentSet(Mutex::new(LruCache::new(CAPACITY)))
    }
}

impl<T: Eq + Hash> RecentSet<T> {
    /// Whether it is new.
    pub fn insert(&self, member: T) -> bool {
        self.0.lock().put(member, ()).is_none()
    }

    /// Asking counts as a use.
    pub fn contains(&self, member: &T) -> bool {
        self.0.lock().get(member).is_some()
    }

    /// Whether it was there.
    pub fn remove(&self, member: &T) -> bool {
        self.0.lock().pop(member).is_some()
    }
}
