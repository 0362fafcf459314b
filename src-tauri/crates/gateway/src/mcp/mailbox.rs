//! Finds what a session's later message refers to by id. No session can reach another's.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tollbar_tokens::Session;

type Address = ([u8; 16], String);

pub struct Mailbox<T>(Arc<Mutex<HashMap<Address, T>>>);

/// Takes its entry out when dropped.
pub struct Slot<T> {
    entries: Arc<Mutex<HashMap<Address, T>>>,
    address: Address,
}

impl<T> Default for Mailbox<T> {
    fn default() -> Mailbox<T> {
        Mailbox(Arc::default())
    }
}

impl<T> Mailbox<T> {
    pub fn put(&self, session: &Session, id: &str, entry: T) -> Slot<T> {
        let address = (session.nonce, id.to_owned());
        self.0.lock().insert(address.clone(), entry);
        Slot {
            entries: self.0.clone(),
            address,
        }
    }

    pub fn take(&self, session: Option<Session>, id: &str) -> Option<T> {
        self.0.lock().remove(&(session?.nonce, id.to_owned()))
    }

    pub fn take_all(&self, session: &Session) -> Vec<T> {
        self.0
            .lock()
            .extract_if(|(nonce, _), _| *nonce == session.nonce)
            .map(|(_, entry)| entry)
            .collect()
    }
}

impl<T> Drop for Slot<T> {
    fn drop(&mut self) {
        self.entries.lock().remove(&self.address);
    }
}
