//! Keys that take over credit from another: replacements and recoveries.
//!
//! Their holder has no other key, so each says in its own signed bytes where its credit is. If a restore has
//! forgotten such a key, its first use puts it back. Buyers keep these, so the layout must not change.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use foldhash::HashSet;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{CheckoutId, Error, KeyHash, Recovery, Reinstatement, Replacement};
use tollbar_money::Mode;
use tollbar_tokens::keys;

use crate::{BuyerKey, Gateway, sent_key};

#[derive(Serialize, Deserialize)]
enum Succession {
    Replaces {
        line: KeyHash,
        at_ms: i64,
        random: [u8; 8],
    },
    Recovers(CheckoutId),
}

/// The keys that are known to be in their place, so that their calls go to no database.
#[derive(Default)]
pub struct Placed(Mutex<HashSet<KeyHash>>);

impl Gateway {
    /// A key to take the place of `old`. It is good for nothing until the ledger has made the change.
    pub async fn mint_replacement(&self, mode: Mode, old: KeyHash) -> Result<BuyerKey, Error> {
        let line = self.ledger(mode).line_of(old).await?;
        Ok(self.successor(
            mode,
            &Succession::Replaces {
                line,
                at_ms: (self.clock)(),
                random: rand::random(),
            },
        ))
    }

    /// The key that a checkout's recovery code gives, which is always the same.
    pub(crate) fn recovered_key(&self, mode: Mode, checkout: CheckoutId) -> BuyerKey {
        // The first release gave out a key that says nothing.
        let first_kind = BuyerKey::new(
            &self.signer,
            mode,
            self.signer.derive("recovered key", &checkout.0),
        );
        if self.ledger(mode).key(first_kind.hash()).is_some() {
            return first_kind;
        }
        self.successor(mode, &Succession::Recovers(checkout))
    }

    fn successor(&self, mode: Mode, succession: &Succession) -> BuyerKey {
        BuyerKey::holding(
            &self.signer,
            mode,
            postcard::to_stdvec(succession).expect("plain data always serializes"),
        )
    }

    /// Until this is true, [`Gateway::reinstate`] has nothing to do.
    pub(crate) fn was_restored(&self) -> bool {
        self.ledgers.iter().any(|ledger| ledger.was_restored())
    }

    /// To be called before a key is looked up. If the ledger cannot be written, the key's next use tries again.
    pub(crate) async fn reinstate(&self, sent: &str) {
        let Some(mode) = keys::claimed_mode(sent).filter(|_| keys::is_longer_than_random(sent))
        else {
            return;
        };
        let (ledger, key) = (self.ledger(mode), KeyHash::of(sent));
        if !ledger.was_restored() || self.placed.0.lock().contains(&key) {
            return;
        }
        let succession = keys::contents(&self.signer, mode, sent)
            .and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let is_placed = match succession {
            Some(Succession::Replaces { line, at_ms, .. }) => {
                let outcome = ledger.reinstate(Replacement { key, line, at_ms }).await;
                matches!(outcome, Ok(Reinstatement::Done | Reinstatement::NotNeeded))
            }
            Some(Succession::Recovers(checkout)) => {
                matches!(ledger.recover(checkout, key).await, Ok(Recovery::Moved(_)))
            }
            None => false,
        };
        if is_placed {
            self.placed.0.lock().insert(key);
            self.payments.sink.books_changed();
        }
    }
}

/// A layer for every route, which reinstates the key in a request's headers or URL.
pub async fn reinstate_sent_key(
    State(gateway): State<Arc<Gateway>>,
    request: Request,
    next: Next,
) -> Response {
    if let Some(sent) = sent_key::in_head(request.headers(), request.uri().query()) {
        gateway.reinstate(&sent).await;
    }
    next.run(request).await
}
