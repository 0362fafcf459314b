//! Lets a session cancel its own calls, and nobody else's.

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::keys::Session;

#[derive(Default)]
pub struct Cancellations(Mutex<HashMap<([u8; 16], String), CancellationToken>>);

impl Cancellations {
    pub fn watch(&self, session: &Session, id: &str, cancelled: CancellationToken) {
        self.0.lock().insert((session.nonce, id.into()), cancelled);
    }

    pub fn forget(&self, session: &Session, id: &str) -> Option<CancellationToken> {
        self.0.lock().remove(&(session.nonce, id.into()))
    }

    pub fn cancel(&self, session: &Session, id: &str) {
        if let Some(cancelled) = self.forget(session, id) {
            cancelled.cancel();
        }
    }
}
