//! The little that a session can set after its handshake. Only recently used sessions keep it.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tollbar_ledger::KeyHash;
use tollbar_mcp::LogLevel;
use tollbar_tokens::Session;
use tollbar_upstream::Watch;

pub struct Sessions(Mutex<LruCache<[u8; 16], SessionState>>);

#[derive(Default)]
pub struct SessionState {
    pub has_ended: bool,
    pub log_level: Option<LogLevel>,
    pub wallet: Option<KeyHash>,
    /// By URI.
    pub subscriptions: HashMap<String, Watch>,
    /// Cancelled to end the session's stream of notices, and when that stream has ended.
    pub stream: Option<CancellationToken>,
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

    pub fn end(&self, session: &Session) {
        let ended = SessionState {
            has_ended: true,
            ..SessionState::default()
        };
        self.change(session, |state| std::mem::replace(state, ended))
            .stream
            .inspect(|stream| stream.cancel());
    }

    pub fn drop_unheard_subscriptions(&self) {
        for (_, state) in self.0.lock().iter_mut().filter(|(_, state)| {
            state
                .stream
                .as_ref()
                .is_none_or(CancellationToken::is_cancelled)
        }) {
            state.subscriptions.clear();
        }
    }

    pub fn change<T>(&self, session: &Session, change: impl FnOnce(&mut SessionState) -> T) -> T {
        change(
            self.0
                .lock()
                .get_or_insert_mut(session.nonce, SessionState::default),
        )
    }
}
