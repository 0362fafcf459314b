//! Opens checkouts, and asks their provider about them when the buyer returns or retries. So a
//! payment completes even where no webhook can arrive.
//!
//! Strangers can cause both, and a provider rations requests, so both are limited.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tollbar_ledger::{CheckoutId, Error, KeyHash, OpenCheckout, ServerId};
use tollbar_limits::{FixedWindow, HOUR_MS, KeyedLock, MINUTE_MS};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::Item;
use tollbar_rails::{Checkout, Event, Fault, Kind, LearntBy, Opened, ProviderError, Rail};
use tollbar_tokens::Reference;
use url::Url;

use crate::context::Context;
use crate::open_checkouts::{OpenCheckouts, PollReason};
use crate::recorder::Recorder;
use crate::sink::PaymentStep;

const DAY_MS: i64 = 24 * HOUR_MS;
const LOCK_WAIT: Duration = Duration::from_secs(10);
const MAX_OPENED_PER_KEY_AND_HOUR: usize = 10;
/// For all strangers together, and as many again for all buyers.
const MAX_OPENED_PER_MINUTE: u32 = 30;
/// Polls that find no payment, after retries and as many again after returns. That is 9,000 a
/// month, and a provider's ration of reads can be as small as 10,000.
const MAX_FRUITLESS_POLLS_PER_DAY: u32 = 150;
/// A provider may hold only 500 characters of a reference. An item with a longer name is left out
/// of the funnel.
const MAX_ITEM_NAME_BYTES: usize = 200;
/// A link holds its item's name, and a provider may refuse a very long URL.
const MAX_CANCEL_URL_BYTES: usize = 2000;

pub struct NewCheckout<'a> {
    pub id: CheckoutId,
    pub mode: Mode,
    pub rail: &'a Rail,
    /// The key that gets the credit.
    pub key: KeyHash,
    pub amount: Micros,
    /// Whose offer led here, for the funnel.
    pub offer: Option<(ServerId, Item)>,
    /// Who the buyer is told that they are paying.
    pub seller: &'a str,
    pub return_url: &'a str,
    pub cancel_url: Option<&'a str>,
}

/// Why no checkout was opened, as far as the buyer may know. The provider's full message can name
/// the seller's account, so only the owner is told that.
#[derive(Debug)]
pub enum NotOpened {
    TooMany,
    /// With the provider's own words, which give the limit in the seller's currency.
    AmountTooSmall(String),
    AmountTooLarge(String),
    /// This and the next last until the seller acts.
    KeyRefused,
    AccountRefused,
    /// It may work in a while.
    Unavailable,
}

impl From<ProviderError> for NotOpened {
    fn from(error: ProviderError) -> NotOpened {
        match error.fault {
            Fault::AmountTooSmall(limit) => NotOpened::AmountTooSmall(limit),
            Fault::AmountTooLarge(limit) => NotOpened::AmountTooLarge(limit),
            Fault::KeyRefused => NotOpened::KeyRefused,
            Fault::InvalidField(_) | Fault::Refused => NotOpened::AccountRefused,
            Fault::Unavailable => NotOpened::Unavailable,
        }
    }
}

pub struct Checkouts {
    context: Arc<Context>,
    open: Arc<OpenCheckouts>,
    recorder: Arc<Recorder>,
    /// A key opens one checkout at a time, so that each counts the one before.
    opening: KeyedLock<(Mode, KeyHash)>,
    budgets: [Mutex<Budgets>; 2],
    /// The rails whose last checkout could not be opened, by name.
    failing: [Mutex<HashSet<&'static str>>; 2],
}

#[derive(Default)]
struct Budgets {
    opened_by_strangers: FixedWindow<MINUTE_MS>,
    opened_by_buyers: FixedWindow<MINUTE_MS>,
    polls_after_retries: FixedWindow<DAY_MS>,
    polls_after_returns: FixedWindow<DAY_MS>,
}

impl Budgets {
    fn polls(&mut self, reason: PollReason) -> &mut FixedWindow<DAY_MS> {
        match reason {
            PollReason::Retry => &mut self.polls_after_retries,
            PollReason::Return(_) => &mut self.polls_after_returns,
        }
    }
}

impl Checkouts {
    pub(crate) fn new(
        context: Arc<Context>,
        open: Arc<OpenCheckouts>,
        recorder: Arc<Recorder>,
    ) -> Checkouts {
        Checkouts {
            context,
            open,
            recorder,
            opening: KeyedLock::default(),
            budgets: Default::default(),
            failing: Default::default(),
        }
    }

    /// Reads the checkouts that were open when Tollbar last stopped.
    pub async fn load(&self, mode: Mode) -> Result<(), Error> {
        self.open.load(mode).await
    }

    /// Returns where the buyer pays.
    pub async fn open(&self, new: NewCheckout<'_>) -> Result<Url, NotOpened> {
        let NewCheckout {
            id,
            mode,
            key,
            amount,
            ..
        } = new;
        let kind = new.rail.kind();
        let lock = self
            .opening
            .lock((mode, key), Instant::now() + LOCK_WAIT)
            .await;
        let _lock = lock.ok_or(NotOpened::TooMany)?;
        // Only at such a provider does a checkout cost a request and a row.
        if kind.can_be_asked && !self.may_open(mode, key) {
            return Err(NotOpened::TooMany);
        }
        let opened = self.open_at_provider(new).await?;
        if let Some(session) = opened.session {
            let checkout = OpenCheckout {
                id,
                key,
                rail: kind.name.into(),
                session,
                at_ms: self.context.now_ms(),
            };
            self.open
                .add(mode, checkout)
                .await
                .map_err(|_| NotOpened::Unavailable)?;
        }
        tracing::debug!(%mode, rail = kind.name, %amount, "A checkout was opened");
        let step = PaymentStep::CheckoutOpened {
            rail: kind.name,
            amount,
        };
        self.context.sink.payment_moved(mode, key, step);
        Ok(opened.url)
    }

    pub fn has_open(&self, mode: Mode, key: KeyHash) -> bool {
        self.open.has_any(mode, key)
    }

    /// Whether a checkout is known to be over: paid, failed or expired. `was_recorded` says that its
    /// provider can be asked, so that it was on record while it was open.
    pub fn has_ended(&self, mode: Mode, key: KeyHash, id: CheckoutId, was_recorded: bool) -> bool {
        // A restore forgets the checkouts that were opened after its backup.
        let would_be_on_record = was_recorded && !self.context.ledger(mode).was_restored();
        self.open.was_closed_lately(id) || (would_be_on_record && !self.open.has(mode, key, id))
    }

    /// For a buyer who has called again without enough credit: asks about the key's checkouts.
    pub async fn poll(&self, mode: Mode, key: KeyHash) {
        self.poll_due(mode, key, PollReason::Retry).await;
    }

    /// Asks about the checkout that a buyer has come back from.
    pub async fn poll_returned(&self, mode: Mode, key: KeyHash, checkout: CheckoutId) {
        self.poll_due(mode, key, PollReason::Return(checkout)).await;
    }

    fn may_open(&self, mode: Mode, key: KeyHash) -> bool {
        let now_ms = self.context.now_ms();
        if self.open.count_since(mode, key, now_ms - HOUR_MS) >= MAX_OPENED_PER_KEY_AND_HOUR {
            return false;
        }
        let is_buyer = self.context.ledger(mode).key(key).is_some();
        let mut budgets = self.budgets[mode].lock();
        let window = if is_buyer {
            &mut budgets.opened_by_buyers
        } else {
            &mut budgets.opened_by_strangers
        };
        window.take(MAX_OPENED_PER_MINUTE, now_ms)
    }

    async fn open_at_provider(&self, new: NewCheckout<'_>) -> Result<Opened, ProviderError> {
        let kind = new.rail.kind();
        let reference = self.context.signer.sign(&Reference {
            checkout: new.id,
            mode: new.mode,
            rail: kind.name.into(),
            key: new.key,
            amount: new.amount,
            offer: new
                .offer
                .filter(|(_, item)| item.name.len() <= MAX_ITEM_NAME_BYTES),
        });
        let checkout = Checkout {
            reference: &reference,
            amount: new.amount,
            seller: new.seller,
            return_url: new.return_url,
            cancel_url: new
                .cancel_url
                .filter(|url| url.len() <= MAX_CANCEL_URL_BYTES),
            now_seconds: self.context.now_seconds(),
        };
        let opened = new.rail.open_checkout(&checkout).await;
        match &opened {
            Ok(_) => self.note_opened(new.mode, kind),
            Err(error) => self.note_not_opened(new.mode, kind, new.amount, error),
        }
        opened
    }

    /// A checkout that opens ends the problem of one that did not, and no other.
    fn note_opened(&self, mode: Mode, kind: &Kind) {
        if self.failing[mode].lock().remove(kind.name) {
            self.context.health.clear_problem(mode, kind);
        }
    }

    fn note_not_opened(&self, mode: Mode, kind: &Kind, amount: Micros, error: &ProviderError) {
        // The buyer chose the amount and is told the limit. Nothing is wrong with the rail.
        if matches!(
            error.fault,
            Fault::AmountTooSmall(_) | Fault::AmountTooLarge(_)
        ) {
            tracing::info!(%mode, rail = kind.name, %amount, "The provider takes no checkout of this amount");
            return;
        }
        self.failing[mode].lock().insert(kind.name);
        let problem = format!("A checkout of {amount} could not be opened. {error}");
        self.context.health.note_problem(mode, kind, problem);
    }

    async fn poll_due(&self, mode: Mode, key: KeyHash, reason: PollReason) {
        let rails = self.context.rails.askable(mode);
        for checkout in self.open.take_due(mode, key, reason) {
            let Some(rail) = rails.iter().find(|rail| rail.kind().name == checkout.rail) else {
                continue;
            };
            let now_ms = self.context.now_ms();
            if !self.budgets[mode]
                .lock()
                .polls(reason)
                .take(MAX_FRUITLESS_POLLS_PER_DAY, now_ms)
            {
                tracing::debug!(%mode, "A checkout was not polled, as the day's polls are used up");
                return;
            }
            match rail.read_session(&checkout.session).await {
                Ok(Some(event)) => self.record_polled(mode, rail, event, reason).await,
                Ok(None) => {}
                Err(error) => {
                    self.context
                        .health
                        .note_problem(mode, rail.kind(), error.to_string())
                }
            }
        }
    }

    async fn record_polled(&self, mode: Mode, rail: &Rail, event: Event, reason: PollReason) {
        if matches!(event, Event::Paid { .. }) {
            self.budgets[mode].lock().polls(reason).give_back();
        }
        let learnt_by = match reason {
            PollReason::Retry => LearntBy::Polling,
            PollReason::Return(_) => LearntBy::BuyersReturn,
        };
        // If this fails, the checkout stays open and is asked about again.
        let _ = self.recorder.record(mode, rail, event, learnt_by).await;
    }
}
