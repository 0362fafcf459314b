//! Money coming in and going back: checkouts, refunds and wallets' settlements.
//!
//! A provider's webhook, a catch-up and a question about one checkout all end in [`Recorder`], so
//! whichever comes first counts and the rest change nothing. Providers are known here only through
//! [`tollbar_rails::Provider`], and nothing here knows of HTTP routes or statuses.

mod catch_up;
mod checkouts;
mod context;
mod health;
mod open_checkouts;
mod rails;
mod recorder;
mod refunds;
mod sink;
pub mod wallet;

use std::sync::Arc;

pub use catch_up::CatchUp;
pub use checkouts::{Checkouts, NewCheckout, NotOpened};
use context::Context;
pub use health::{Health, ReceivedWebhook};
use open_checkouts::OpenCheckouts;
pub use rails::{RailSet, Rails};
pub use recorder::{RecordError, Recorder, Recording, WebhookRefusal};
pub use refunds::{RefundError, RefundLimits, RefundPart, RefundRequest, Refunds};
pub use sink::{PaymentSink, PaymentStep};
use tollbar_ledger::{Clock, Ledger};
use tollbar_tokens::Signer;
use wallet::Wallets;

/// The parts of this crate, joined. Each keeps its own state.
pub struct Payments {
    /// For the steps of a payment that happen on the buyer's pages.
    pub sink: Arc<dyn PaymentSink>,
    pub rails: Arc<Rails>,
    pub health: Arc<Health>,
    pub recorder: Arc<Recorder>,
    pub checkouts: Checkouts,
    pub catch_up: CatchUp,
    pub refunds: Refunds,
    pub wallets: Arc<Wallets>,
}

impl Payments {
    pub fn new(
        signer: Signer,
        ledgers: Arc<[Ledger; 2]>,
        sink: Arc<dyn PaymentSink>,
        clock: Clock,
    ) -> Payments {
        let rails = Arc::new(Rails::new(&signer));
        let health = Arc::new(Health::new(sink.clone(), clock.clone()));
        let context = Arc::new(Context {
            signer,
            ledgers,
            clock,
            sink: sink.clone(),
            rails: rails.clone(),
            health: health.clone(),
        });
        let open = Arc::new(OpenCheckouts::new(context.clone()));
        let recorder = Arc::new(Recorder::new(context.clone(), open.clone()));
        Payments {
            checkouts: Checkouts::new(context.clone(), open, recorder.clone()),
            catch_up: CatchUp::new(context.clone(), recorder.clone()),
            refunds: Refunds::new(context.clone(), recorder.clone()),
            wallets: Arc::new(Wallets::new(context)),
            sink,
            rails,
            health,
            recorder,
        }
    }
}
