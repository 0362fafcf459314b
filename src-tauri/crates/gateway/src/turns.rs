//! Lets one call at a time act on one subject, while the others wait for it.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use tollbar_ledger::Digest;
use tollbar_money::Mode;

/// Something of one buyer's or one payer's: a request, an idempotency key or an authorization.
pub type Subject = (Mode, String, Digest);

/// Each token is cancelled when its turn ends.
#[derive(Clone, Default)]
pub struct Turns(Arc<Mutex<HashMap<Subject, CancellationToken>>>);

pub struct Turn {
    turns: Turns,
    subject: Subject,
}

impl Turns {
    /// `None` if the turn has not come by the deadline.
    pub async fn take(&self, subject: Subject, deadline: Instant) -> Option<Turn> {
        loop {
            let ended = match self.0.lock().entry(subject.clone()) {
                Entry::Occupied(taken) => taken.get().clone(),
                Entry::Vacant(vacant) => {
                    vacant.insert(CancellationToken::new());
                    return Some(Turn {
                        turns: self.clone(),
                        subject,
                    });
                }
            };
            timeout_at(deadline, ended.cancelled()).await.ok()?;
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(ended) = self.turns.0.lock().remove(&self.subject) {
            ended.cancel();
        }
    }
}
