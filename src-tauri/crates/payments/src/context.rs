//! What every part of this crate works with.

use std::sync::Arc;

use tollbar_ledger::{Clock, Ledger};
use tollbar_money::Mode;
use tollbar_tokens::Signer;

use crate::health::Health;
use crate::rails::Rails;
use crate::sink::PaymentSink;

pub struct Context {
    pub signer: Signer,
    pub ledgers: Arc<[Ledger; 2]>,
    pub clock: Clock,
    pub sink: Arc<dyn PaymentSink>,
    pub rails: Arc<Rails>,
    pub health: Arc<Health>,
}

impl Context {
    pub fn ledger(&self, mode: Mode) -> &Ledger {
        &(*self.ledgers)[mode]
    }

    pub fn now_ms(&self) -> i64 {
        (self.clock)()
    }

    pub fn now_seconds(&self) -> i64 {
        self.now_ms() / 1000
    }
}
