//! The little that a session can set after its handshake. Only recently used sessions keep it.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;
use tokio_util::sync::DropGuard;
use tollbar_mcp::LogLevel;
use tollbar_upstream::Watch;

use crate::keys::Session;

pub struct Sessions(Mutex<LruCache<[u8; 16], SessionState>>);

#[derive(Default)]
pub struct SessionState {
    pub has_ended: bool,
    pub log_level: Option<LogLevel>,
    /// By URI.
    pub subscriptions: HashMap<String, Watch>,
    /// Ends the session's stream of notices when a newer one takes its place.
    pub stream: Option<DropGuard>,
}

impl Default for Sessions {
    fn default() -> Sessions {
        let mut recent = LruCache::unbounded();
        recent.resize(const { NonZeroUsize::new(8192).unwrap() });
        Sessions(Mutex::new(recent))
    }
}

impl Sessions {
    pub fn read<T>(&self, session: &Session, read: impl FnOnce(&SessionState) -> T) -> Option<T> {
        self.0.lock().get(&session.nonce).map(read)
    }

    pub fn change<T>(&self, session: &Session, change: impl FnOnce(&mut SessionState) -> T) -> T {
        change(self.0.lock().get_or_insert_mut(session.nonce, SessionState::default))
    }
}
