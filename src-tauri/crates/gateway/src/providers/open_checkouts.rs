//! Stripe checkouts that may yet be paid. When their buyer returns or retries, Stripe is asked, so a
//! payment completes even where no webhook can arrive.

use std::sync::atomic::AtomicBool;

use foldhash::HashMap;
use parking_lot::Mutex;
use tollbar_ledger::{CheckoutId, Error, KeyHash, OpenCheckout};
use tollbar_limits::{FixedWindow, HOUR_MS, MINUTE_MS};
use tollbar_money::Mode;
use tollbar_rails::{Event, LearntBy, Rail};
use tollbar_tokens::Reference;

use crate::Gateway;

const MAX_OPEN: usize = 5000;
const MAX_OPENED_PER_KEY_AND_HOUR: usize = 10;
/// The slowest bank payments take about this long.
const KEPT_MS: i64 = 14 * 24 * HOUR_MS;
const ASKS_WITHOUT_A_PAUSE: u32 = 3;

#[derive(Default)]
pub struct OpenCheckouts {
    by_key: Mutex<HashMap<KeyHash, Vec<Open>>>,
    /// For strangers, and for buyers.
    openings: [Mutex<FixedWindow<MINUTE_MS>>; 2],
    /// Asks that find no payment, after retries and after returns. Together they stay near Stripe's
    /// smallest ration of reads.
    fruitless_asks: [Mutex<FixedWindow<{ 24 * HOUR_MS }>>; 2],
    pub(super) last_opening_failed: AtomicBool,
}

struct Open {
    checkout: OpenCheckout,
    /// How often Stripe has been asked, and when it may be next: after retries, and after returns.
    asks: [(u32, i64); 2],
}

impl Gateway {
    pub async fn load_open_checkouts(&self, mode: Mode) -> Result<(), Error> {
        let checkouts = self.ledger(mode).open_checkouts().await?;
        checkouts
            .into_iter()
            .for_each(|checkout| self.open_checkouts[mode].add(checkout));
        Ok(())
    }

    /// Whether another checkout may be opened for this key now. Each costs a request and a row.
    pub(crate) fn may_open_checkout(&self, mode: Mode, key: KeyHash) -> bool {
        let (open, now_ms) = (&self.open_checkouts[mode], (self.clock)());
        let recent = open.by_key.lock().get(&key).map_or(0, |own| {
            own.iter()
                .filter(|own| own.checkout.at_ms > now_ms - HOUR_MS)
                .count()
        });
        recent < MAX_OPENED_PER_KEY_AND_HOUR
            && open.openings[usize::from(self.ledger(mode).key(key).is_some())]
                .lock()
                .take(30, now_ms)
    }

    pub(crate) async fn remember_checkout(
        &self,
        mode: Mode,
        checkout: OpenCheckout,
    ) -> Result<(), Error> {
        let (open, oldest_ms) = (&self.open_checkouts[mode], checkout.at_ms - KEPT_MS);
        self.ledger(mode).open_checkout(checkout.clone()).await?;
        open.add(checkout);
        let surplus = {
            let all = open.by_key.lock();
            let oldest = all
                .values()
                .flatten()
                .map(|open| &open.checkout)
                .min_by_key(|checkout| checkout.at_ms);
            oldest
                .filter(|oldest| {
                    oldest.at_ms < oldest_ms || all.values().map(Vec::len).sum::<usize>() > MAX_OPEN
                })
                .map(|oldest| (oldest.key, oldest.id))
        };
        match surplus {
            Some((key, id)) => self.close_checkout(mode, key, id).await,
            None => Ok(()),
        }
    }

    pub(super) async fn forget_checkout(&self, reference: &Reference) -> Result<(), Error> {
        self.close_checkout(reference.mode, reference.key, reference.checkout)
            .await
    }

    async fn close_checkout(&self, mode: Mode, key: KeyHash, id: CheckoutId) -> Result<(), Error> {
        if self.open_checkouts[mode].remove(key, id) {
            self.ledger(mode).close_checkout(id).await
        } else {
            Ok(())
        }
    }

    pub(crate) fn has_open_checkout(&self, mode: Mode, key: KeyHash) -> bool {
        self.open_checkouts[mode].by_key.lock().contains_key(&key)
    }

    /// Asks about the checkout that a buyer has returned from, or else about all of the key's.
    pub(crate) async fn ask_about_checkouts(
        &self,
        mode: Mode,
        key: KeyHash,
        returned_from: Option<CheckoutId>,
    ) {
        let (Some(rail), open, cause) = (
            self.stripe(mode),
            &self.open_checkouts[mode],
            usize::from(returned_from.is_some()),
        ) else {
            return;
        };
        let Rail::Stripe(stripe) = &rail else { return };
        let learnt_by = if returned_from.is_some() {
            LearntBy::BuyersReturn
        } else {
            LearntBy::Polling
        };
        for session in open.take_due(key, returned_from, (self.clock)()) {
            if !open.fruitless_asks[cause].lock().take(150, (self.clock)()) {
                return;
            }
            let event = stripe
                .session(&session)
                .await
                .inspect_err(|error| self.witness.provider_asked(mode, Some(error.to_string())));
            if let Ok(Some(event)) = event {
                if matches!(event, Event::Paid { .. }) {
                    open.fruitless_asks[cause].lock().give_back();
                }
                // If this fails, the checkout stays open and is asked about again.
                let _ = self.record(mode, &rail, event, learnt_by).await;
            }
        }
    }
}

impl OpenCheckouts {
    fn add(&self, checkout: OpenCheckout) {
        self.by_key
            .lock()
            .entry(checkout.key)
            .or_default()
            .push(Open {
                checkout,
                asks: Default::default(),
            });
    }

    fn remove(&self, key: KeyHash, id: CheckoutId) -> bool {
        let mut all = self.by_key.lock();
        let Some(own) = all.get_mut(&key) else {
            return false;
        };
        let was_open = own.extract_if(.., |open| open.checkout.id == id).count() > 0;
        if own.is_empty() {
            all.remove(&key);
        }
        was_open
    }

    /// The sessions whose pause is over, newest first. Each one's next pause is twice as long, up to a minute.
    fn take_due(&self, key: KeyHash, only: Option<CheckoutId>, now_ms: i64) -> Vec<String> {
        let mut all = self.by_key.lock();
        let own = all
            .get_mut(&key)
            .into_iter()
            .flatten()
            .rev()
            .filter(|open| only.is_none_or(|id| id == open.checkout.id));
        let due = own.filter_map(|open| {
            let (count, next_ms) = &mut open.asks[usize::from(only.is_some())];
            (*next_ms <= now_ms).then(|| {
                *count += 1;
                *next_ms = count
                    .checked_sub(ASKS_WITHOUT_A_PAUSE)
                    .map_or(0, |paused| now_ms + (1000 << paused.min(6)));
                open.checkout.session.clone()
            })
        });
        due.take(3).collect()
    }
}
