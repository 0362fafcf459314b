//! Keys that take over credit from another: replacements and recoveries.
//!
//! Their holder has no other key, so each says in its own signed bytes where its credit is. If a
//! restore has forgotten such a key, its first use puts it back.

use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{
    CheckoutId, Clock, Error, KeyHash, Ledger, Recovery, Reinstatement, Replacement,
};
use tollbar_money::Mode;
use tollbar_payments::PaymentSink;
use tollbar_tokens::{BuyerKey, Signer, keys};

/// What such a key holds. Buyers keep these, so the layout must not change.
#[derive(Serialize, Deserialize)]
enum Succession {
    Replaces {
        line: KeyHash,
        at_ms: i64,
        random: [u8; 8],
    },
    Recovers(CheckoutId),
    /// Given out once this many earlier keys of the same code have been replaced or revoked.
    RecoversAgain(CheckoutId, u32),
}

pub struct SuccessorKeys {
    signer: Signer,
    ledgers: Arc<[Ledger; 2]>,
    sink: Arc<dyn PaymentSink>,
    clock: Clock,
    /// The keys that are known to be in the ledger, so that their calls ask it nothing.
    reinstated: Mutex<HashSet<KeyHash>>,
}

impl SuccessorKeys {
    pub(crate) fn new(
        signer: Signer,
        ledgers: Arc<[Ledger; 2]>,
        sink: Arc<dyn PaymentSink>,
        clock: Clock,
    ) -> SuccessorKeys {
        SuccessorKeys {
            signer,
            ledgers,
            sink,
            clock,
            reinstated: Mutex::default(),
        }
    }

    /// A key to take the place of `old`. It is good for nothing until the ledger has made the change.
    pub async fn replacement(&self, mode: Mode, old: KeyHash) -> Result<BuyerKey, Error> {
        self.replacement_from(mode, old, (self.clock)(), rand::random())
            .await
    }

    /// The same time and random bytes give the same key, so a page can show it again without storing it.
    pub async fn replacement_from(
        &self,
        mode: Mode,
        old: KeyHash,
        at_ms: i64,
        random: [u8; 8],
    ) -> Result<BuyerKey, Error> {
        let succession = Succession::Replaces {
            line: self.ledger(mode).line_of(old).await?,
            at_ms,
            random,
        };
        Ok(self.key_holding(mode, &succession))
    }

    /// The key that a recovery code gives. It is the same each time, until it is replaced or revoked.
    pub fn recovered(&self, mode: Mode, checkout: CheckoutId) -> BuyerKey {
        let mut key = self.first_recovered(mode, checkout);
        let mut ended = 0;
        while self.ledger(mode).is_revoked(key.hash()) {
            ended += 1;
            key = self.key_holding(mode, &Succession::RecoversAgain(checkout, ended));
        }
        key
    }

    /// If so, the code no longer reaches the credit that it gave that key.
    pub fn was_recovered_key_replaced(&self, mode: Mode, checkout: CheckoutId) -> bool {
        let first = self.first_recovered(mode, checkout);
        self.ledger(mode).is_revoked(first.hash())
    }

    fn first_recovered(&self, mode: Mode, checkout: CheckoutId) -> BuyerKey {
        // The first release gave out a key that holds no succession.
        let derived = self.signer.derive("recovered key", &checkout.0);
        let plain_key = BuyerKey::new(&self.signer, mode, derived);
        if self.ledger(mode).key(plain_key.hash()).is_some() {
            return plain_key;
        }
        self.key_holding(mode, &Succession::Recovers(checkout))
    }

    /// Only a restore can have forgotten a key. Without one, [`Self::reinstate`] has nothing to do.
    pub fn may_be_forgotten(&self) -> bool {
        self.ledgers.iter().any(|ledger| ledger.was_restored())
    }

    /// To be called before a key is looked up. If the ledger cannot be written, the key's next use tries again.
    pub async fn reinstate(&self, sent: &str) {
        let Some(mode) = keys::claimed_mode(sent) else {
            return;
        };
        let ledger = self.ledger(mode);
        if !ledger.was_restored() || !keys::is_longer_than_random(sent) {
            return;
        }
        let key = KeyHash::of(sent);
        if self.reinstated.lock().contains(&key) {
            return;
        }
        let contents = keys::contents(&self.signer, mode, sent);
        let is_in_ledger = match contents.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
            Some(Succession::Replaces { line, at_ms, .. }) => {
                let outcome = ledger.reinstate(Replacement { key, line, at_ms }).await;
                matches!(outcome, Ok(Reinstatement::Done | Reinstatement::NotNeeded))
            }
            Some(Succession::Recovers(checkout) | Succession::RecoversAgain(checkout, _)) => {
                // A second recovery would take back what the payer has since given other chats.
                match ledger.has_recovered(checkout.payer(), key).await {
                    Ok(false) => {
                        matches!(ledger.recover(checkout, key).await, Ok(Recovery::Moved(_)))
                    }
                    known => known.is_ok(),
                }
            }
            None => false,
        };
        if is_in_ledger {
            self.reinstated.lock().insert(key);
            self.sink.books_changed();
        }
    }

    fn key_holding(&self, mode: Mode, succession: &Succession) -> BuyerKey {
        let bytes = postcard::to_stdvec(succession).expect("plain data always serializes");
        BuyerKey::holding(&self.signer, mode, bytes)
    }

    fn ledger(&self, mode: Mode) -> &Ledger {
        &(*self.ledgers)[mode]
    }
}
