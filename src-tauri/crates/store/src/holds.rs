//! What calls in flight have set aside: credit, shares of quotas or a free retry, and their claims.
//!
//! Holds are in memory only, so a crash releases them all. Callers have only a hold's id. Here,
//! dropping a hold releases it, so that no path through a failed commit can leave one behind.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;
use tollbar_ledger::{
    Attempt, BuyerId, CallId, Caps, Digest, Hold, Share, Shortfall, Source, Spending,
};
use tollbar_limits::KeyedGuard;
use tollbar_money::Micros;

use crate::cache::{BuyerState, Cache, CachedBuyer, FreeRetry};
use crate::retries::Claim;

/// The holds that callers have.
#[derive(Default)]
pub struct Holds(Mutex<OpenHolds>);

#[derive(Default)]
struct OpenHolds {
    last_id: u64,
    by_id: HashMap<u64, Held>,
}

pub struct Held {
    pub funding: Funding,
    /// Present if it has an idempotency key.
    pub attempt: Option<Box<Attempt>>,
    /// Dropped last, so that a call that waits for them finds the funding free.
    pub claims: Vec<KeyedGuard<Claim>>,
}

pub enum Funding {
    Nothing,
    Credit(CreditHold),
    Quotas(QuotaHold),
    Retry(RetryHold),
    Lost(LostResult),
}

/// A row of `retries` that a restore left without its result. Its claim keeps other calls from it.
pub struct LostResult {
    pub row: i64,
    pub settlement: Option<i64>,
    /// The call that was charged, and whose it is.
    pub call: CallId,
    pub buyer: Arc<CachedBuyer>,
}

impl Holds {
    pub fn insert(&self, held: Held) -> Hold {
        let mut open = self.0.lock();
        open.last_id += 1;
        let id = open.last_id;
        open.by_id.insert(id, held);
        Hold(id)
    }

    pub fn remove(&self, hold: Hold) -> Option<Held> {
        self.0.lock().by_id.remove(&hold.0)
    }
}

impl Funding {
    pub fn take(cache: &Arc<Cache>, source: &Source) -> Result<Funding, Shortfall> {
        let buyer = |id: &BuyerId| cache.buyer(id.0).ok_or(Shortfall::Funds);
        let held = match source {
            Source::Unlimited | Source::Wallet(None, _) => Some(Funding::Nothing),
            Source::Quotas(shares) => QuotaHold::take(cache, shares.clone()).map(Funding::Quotas),
            Source::Credit(id, price) => {
                Some(Funding::Credit(buyer(id)?.hold(*price, cache.now_ms())?))
            }
            Source::Wallet(Some(id), price) => Some(Funding::Credit(
                buyer(id)?.hold_for_wallet(*price, cache.now_ms())?,
            )),
            Source::Refund(id, amount) => buyer(id)?.hold_to_move(*amount).map(Funding::Credit),
            Source::AllCredit(id) => buyer(id)?.hold_all().map(Funding::Credit),
        };
        held.ok_or(Shortfall::Funds)
    }
}

/// An amount of one buyer's.
pub struct CreditHold {
    buyer: Arc<CachedBuyer>,
    amount: Micros,
    /// If not, a wallet pays, and the amount counts only towards the daily cap.
    is_of_credit: bool,
}

impl CachedBuyer {
    /// What calls in flight hold counts as spent. The cap comes first, so nobody buys credit in
    /// vain.
    pub fn hold(self: &Arc<Self>, price: Micros, now_ms: i64) -> Result<CreditHold, Shortfall> {
        let hold = self.within_caps(price, now_ms, |state| self.hold_credit(state, price));
        hold?.ok_or(Shortfall::Funds)
    }

    /// Sets all the credit aside, so that a call meets a 402 until more is paid.
    pub fn hold_all(self: &Arc<Self>) -> Option<CreditHold> {
        let mut state = self.state.lock();
        let unheld = state.balance.funds.balance() - state.held;
        self.hold_credit(&mut state, unheld.max(Micros::ZERO))
    }

    /// For credit that is moved or refunded, which no cap limits.
    pub fn hold_to_move(self: &Arc<Self>, amount: Micros) -> Option<CreditHold> {
        self.hold_credit(&mut self.state.lock(), amount)
    }

    pub fn hold_for_wallet(
        self: &Arc<Self>,
        price: Micros,
        now_ms: i64,
    ) -> Result<CreditHold, Shortfall> {
        self.within_caps(price, now_ms, |state| state.held_by_wallets += price)?;
        Ok(CreditHold {
            buyer: self.clone(),
            amount: price,
            is_of_credit: false,
        })
    }

    /// Runs `hold` if the price passes no cap, before any other call can use the room. A first
    /// buyer's daily cap from the owner counts what it and all its followers spend.
    fn within_caps<T>(
        self: &Arc<Self>,
        price: Micros,
        now_ms: i64,
        hold: impl FnOnce(&mut BuyerState) -> T,
    ) -> Result<T, Shortfall> {
        let hold_alone = |state: &mut BuyerState| {
            spending(state, now_ms).admit(price)?;
            Ok(hold(state))
        };
        let mut state = self.state.lock();
        let first = match &state.first {
            Some(first) if state.balance.funds.balance().is_positive() => first.clone(),
            None if state.has_followers => self.clone(),
            _ => return hold_alone(&mut state),
        };
        drop(state);

        let followers = first.followers.lock();
        let mut together = spending(&first.state.lock(), now_ms);
        together.caps = Caps::default();
        if together.owners_cap.is_some() {
            for follower in followers.iter().filter_map(Weak::upgrade) {
                let its = spending(&follower.state.lock(), now_ms);
                together.spent += its.spent;
                together.held += its.held;
            }
        }
        together.admit(price)?;
        hold_alone(&mut self.state.lock())
    }

    fn hold_credit(self: &Arc<Self>, state: &mut BuyerState, amount: Micros) -> Option<CreditHold> {
        if state.balance.funds.balance() - state.held < amount {
            return None;
        }
        state.held += amount;
        Some(CreditHold {
            buyer: self.clone(),
            amount,
            is_of_credit: true,
        })
    }
}

fn spending(state: &BuyerState, now_ms: i64) -> Spending {
    Spending {
        owners_cap: state.terms.daily_cap,
        caps: state.caps,
        spent: state.balance.spent_today(now_ms),
        held: state.held + state.held_by_wallets,
    }
}

impl CreditHold {
    pub fn buyer(&self) -> &Arc<CachedBuyer> {
        &self.buyer
    }

    /// What it holds of its buyer's balance.
    pub fn credit(&self) -> Micros {
        if self.is_of_credit {
            self.amount
        } else {
            Micros::ZERO
        }
    }

    pub fn covers(&self, amount: Micros) -> bool {
        self.is_of_credit && (Micros::ZERO..=self.amount).contains(&amount)
    }

    /// Ends the hold under a lock on its buyer that the caller has.
    pub fn end(&mut self, state: &mut BuyerState) {
        let amount = std::mem::take(&mut self.amount);
        if self.is_of_credit {
            state.held -= amount;
        } else {
            state.held_by_wallets -= amount;
        }
    }
}

impl Drop for CreditHold {
    fn drop(&mut self) {
        if self.amount.is_positive() {
            let buyer = self.buyer.clone();
            self.end(&mut buyer.state.lock());
        }
    }
}

/// Shares of one day's quotas.
pub struct QuotaHold {
    cache: Arc<Cache>,
    pub day: i64,
    pub shares: Vec<Share>,
}

impl QuotaHold {
    /// All of the shares, or none if one does not fit.
    pub fn take(cache: &Arc<Cache>, shares: Vec<Share>) -> Option<QuotaHold> {
        let mut quotas = cache.quotas_today();
        let used = |share: &Share| quotas.used.get(&share.subject).copied().unwrap_or(0);
        if shares
            .iter()
            .any(|share| used(share).saturating_add(share.amount) > share.limit)
        {
            return None;
        }
        for share in &shares {
            let used = quotas.used.entry(share.subject).or_default();
            *used = used.saturating_add(share.amount);
        }
        Some(QuotaHold {
            cache: cache.clone(),
            day: quotas.day,
            shares,
        })
    }

    /// The shares stay used.
    pub fn spend(mut self) {
        self.shares.clear();
    }
}

impl Drop for QuotaHold {
    fn drop(&mut self) {
        let mut quotas = self.cache.quotas.lock();
        if quotas.day != self.day {
            return;
        }
        for share in &self.shares {
            // An unused subject is forgotten, so failed calls take no room.
            let left = quotas.used.remove(&share.subject).unwrap_or(0) - share.amount;
            if left > 0 {
                quotas.used.insert(share.subject, left);
            }
        }
    }
}

/// The right to one free retry.
pub struct RetryHold {
    cache: Arc<Cache>,
    pub buyer: Arc<CachedBuyer>,
    request: Digest,
    pub retry: FreeRetry,
    is_spent: bool,
}

impl RetryHold {
    pub fn take(cache: &Arc<Cache>, buyer: BuyerId, request: Digest) -> Option<RetryHold> {
        let mut all = cache.free_retries.lock();
        let retries = all.get_mut(&(buyer.0, request))?;
        let buyer = cache.buyer(buyer.0)?;
        let now_ms = cache.now_ms();
        retries.retain(|retry| retry.expires_at_ms > now_ms);
        let retry = retries.pop()?;
        Some(RetryHold {
            cache: cache.clone(),
            buyer,
            request,
            retry,
            is_spent: false,
        })
    }

    pub fn spend(mut self) {
        self.is_spent = true;
    }
}

impl Drop for RetryHold {
    fn drop(&mut self) {
        if !self.is_spent {
            self.cache
                .add_free_retry(self.buyer.row, self.request, self.retry);
        }
    }
}
