//! What calls in flight have set aside: credit, shares of quotas, or a free retry.
//!
//! Holds are in memory only, so a crash releases them all. One that is not spent by a commit is released when it is dropped.

use std::sync::Arc;

use tollbar_money::Micros;

use super::cache::{BuyerState, Cache, CachedBuyer, FreeRetry};
use crate::{Digest, Share, Shortfall};

/// An amount of one buyer's.
pub struct CreditHold {
    buyer: Arc<CachedBuyer>,
    amount: Micros,
    /// If not, a wallet pays, and the amount counts only towards the daily cap.
    is_of_credit: bool,
}

impl CachedBuyer {
    /// What calls in flight hold counts as spent. The cap comes first, so nobody buys credit in vain.
    pub fn hold(self: &Arc<Self>, price: Micros, now_ms: i64) -> Result<CreditHold, Shortfall> {
        let mut state = self.state.lock();
        check_cap(&state, price, now_ms)?;
        self.hold_credit(&mut state, price).ok_or(Shortfall::Credit)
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
        let mut state = self.state.lock();
        check_cap(&state, price, now_ms)?;
        state.held_by_wallets += price;
        Ok(CreditHold {
            buyer: self.clone(),
            amount: price,
            is_of_credit: false,
        })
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

fn check_cap(state: &BuyerState, price: Micros, now_ms: i64) -> Result<(), Shortfall> {
    let Some(cap) = state.terms.daily_cap else {
        return Ok(());
    };
    let would_spend =
        state.balance.spent_today(now_ms) + state.held + state.held_by_wallets + price;
    if would_spend > cap {
        Err(Shortfall::DailyCap(cap))
    } else {
        Ok(())
    }
}

impl CreditHold {
    pub fn buyer(&self) -> &Arc<CachedBuyer> {
        &self.buyer
    }

    pub fn price(&self) -> Micros {
        self.amount
    }

    /// Ends the hold under a lock on its buyer that the caller has.
    pub(super) fn end(&mut self, state: &mut BuyerState) {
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
    pub(super) day: i64,
    pub(super) shares: Vec<Share>,
}

impl QuotaHold {
    /// All of the shares, or none if one does not fit.
    pub(super) fn take(cache: &Arc<Cache>, shares: Vec<Share>) -> Option<QuotaHold> {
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
    pub(super) fn spend(mut self) {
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
    pub(super) buyer: Arc<CachedBuyer>,
    request: Digest,
    pub(super) retry: FreeRetry,
    is_spent: bool,
}

impl RetryHold {
    pub(super) fn take(
        cache: &Arc<Cache>,
        buyer: &Arc<CachedBuyer>,
        request: Digest,
    ) -> Option<RetryHold> {
        let mut all = cache.free_retries.lock();
        let retries = all.get_mut(&(buyer.row, request))?;
        let now_ms = cache.now_ms();
        retries.retain(|retry| retry.expires_at_ms > now_ms);
        let retry = retries.pop()?;
        Some(RetryHold {
            cache: cache.clone(),
            buyer: buyer.clone(),
            request,
            retry,
            is_spent: false,
        })
    }

    pub(super) fn spend(mut self) {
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
