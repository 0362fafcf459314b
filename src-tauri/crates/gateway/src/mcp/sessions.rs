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

const MAX_SESSIONS: NonZeroUsize = NonZeroUsize::new(8192).unwrap();

/// By the session's nonce.
pub struct Sessions(Mutex<LruCache<[u8; 16], SessionState>>);

#[derive(Default)]
pub struct SessionState {
    pub settings: SessionSettings,
    /// By URI.
    pub subscriptions: HashMap<String, Watch>,
    /// Cancelled to end the session's stream of notices, and when that stream has ended.
    pub stream: Option<CancellationToken>,
}

/// What every request in the session reads.
#[derive(Clone, Copy, Default)]
pub struct SessionSettings {
    pub has_ended: bool,
    pub log_level: Option<LogLevel>,
    /// The buyer whose wallet has paid in this session.
    pub wallet: Option<KeyHash>,
}

impl Default for Sessions {
    fn default() -> Sessions {
        // Made in two steps, so that it takes no memory until it is used.
        let mut recent = LruCache::unbounded();
        recent.resize(MAX_SESSIONS);
        Sessions(Mutex::new(recent))
    }
}

impl Sessions {
    pub fn settings(&self, session: &Session) -> SessionSettings {
        let mut all = self.0.lock();
        all.get(&session.nonce)
            .map(|state| state.settings)
            .unwrap_or_default()
    }

    pub fn is_subscribed(&self, session: &Session, uri: &str) -> bool {
        let mut all = self.0.lock();
        all.get(&session.nonce)
            .is_some_and(|state| state.subscriptions.contains_key(uri))
    }

    pub fn change<T>(&self, session: &Session, change: impl FnOnce(&mut SessionState) -> T) -> T {
        let mut all = self.0.lock();
        change(all.get_or_insert_mut(session.nonce, SessionState::default))
    }

    pub fn end(&self, session: &Session) {
        let mut ended = SessionState::default();
        ended.settings.has_ended = true;
        let before = self.change(session, |state| std::mem::replace(state, ended));
        if let Some(stream) = before.stream {
            stream.cancel();
        }
    }

    /// Ends the subscriptions of the sessions that have no stream to hear of them on.
    pub fn drop_unheard_subscriptions(&self) {
        for (_, state) in self.0.lock().iter_mut() {
            if state
                .stream
                .as_ref()
                .is_none_or(CancellationToken::is_cancelled)
            {
                state.subscriptions.clear();
            }
        }
    }
}
