//! Which payment links have been opened.

use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;
use tollbar_tokens::Link;

/// The links seen lately, so that reloading a page does not count as opening another.
pub struct OpenedLinks(Mutex<LruCache<Link, ()>>);

impl Default for OpenedLinks {
    fn default() -> OpenedLinks {
        OpenedLinks(Mutex::new(LruCache::new(
            const { NonZeroUsize::new(4096).unwrap() },
        )))
    }
}

impl OpenedLinks {
    pub fn is_first_visit(&self, link: &Link) -> bool {
        self.0.lock().put(link.clone(), ()).is_none()
    }
}
