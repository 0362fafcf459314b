//! Keeps a repeated call from running or being charged again.
//!
//! A call repeats an earlier one if it has the same wallet authorization or idempotency key, or if
//! it is identical to one whose result its buyer never got. The ledger remembers finished calls.
//! This module asks it, and covers the calls that are still running.

use std::collections::hash_map::Entry;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tollbar_ledger::{Basis, Buyer, BuyerId, Digest, Hold, Ledger, SettlementState};
use tollbar_limits::{KeyedGuard, KeyedLock, MemoryPermit};
use tollbar_money::{Micros, Mode};
use tollbar_payments::wallet::{Admission, Claimed, Declined};

use crate::catalog::PricedItem;
use crate::context::Context;
use crate::free_results::{FreeResult, FreeResults};
use crate::funding::{self, Brought};
use crate::memory::CallResult;
use crate::offer;
use crate::outcome::{Charge, Outcome, Sold, Step, wallet_receipt};
use crate::refusal::Refusal;
use crate::request::Request;

/// What a call may take beyond its timeout, to start and to be captured.
const CAPTURE_MARGIN: Duration = Duration::from_secs(15);
/// An idempotency key this long cannot be guessed, so it can stand for a caller who has no key.
const UNGUESSABLE_BYTES: usize = 20;

/// One caller's idempotency key, or one buyer's request.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    mode: Mode,
    /// `None` for a stranger, whom the digest stands for too.
    buyer: Option<BuyerId>,
    digest: Digest,
}

impl Subject {
    fn of_buyer(mode: Mode, buyer: &Buyer, digest: Digest) -> Subject {
        Subject {
            mode,
            buyer: Some(buyer.id),
            digest,
        }
    }
}

#[derive(Default)]
pub(crate) struct Repeats {
    idempotency_keys: KeyedLock<Subject>,
    free_results: FreeResults,
    /// The running calls whose callers have left, and that no repeat waits for yet. Each token is
    /// cancelled when its call has ended and the ledger knows.
    abandoned: Mutex<HashMap<Subject, Vec<CancellationToken>>>,
}

/// A call that has to run.
pub(crate) struct Unanswered<'a> {
    pub item: &'a PricedItem,
    pub brought: Brought,
    /// Makes calls with the same idempotency key wait until this one has ended.
    _lock: Option<KeyedGuard<Subject>>,
}

/// A running call whose caller has left.
pub(crate) struct Abandoned {
    subject: Subject,
    ended: CancellationToken,
}

impl Repeats {
    /// Answers the call from an earlier one if it can.
    pub async fn check<'a>(&self, sale: &Context<'a>) -> Result<Step<Unanswered<'a>>, Refusal> {
        let call = &sale.request.call;
        let mut brought = Brought::default();
        // What a known authorization paid for is owed, whatever has become of the price or the server.
        match claim_payment(sale).await? {
            Some(Admission::Earlier(paid)) => return Ok(Step::Repeat(Sold::to_wallet(paid))),
            Some(Admission::New(payment)) => brought.payment = Some(payment),
            None => {}
        }
        let Some(item) = sale.request.item() else {
            return Err(Refusal::not_for_sale(call.item.kind, &call.name));
        };

        let mut lock = None;
        if let Some(key) = sale.idempotency_key() {
            lock = self.lock(sale, key).await?;
            if let Some(sold) = self.stored_result(sale, key).await? {
                return Ok(Step::Repeat(sold));
            }
        } else if item.is_priced()
            && let Some(hold) = self.reserve_undelivered(sale).await?
        {
            let delivered = deliver_again(sale, item, hold).await;
            // A call that has to run again reserves its retry anew, when nothing else can stop it.
            sale.ledger.release(hold);
            match delivered? {
                Some(sold) => return Ok(Step::Repeat(sold)),
                None => brought.is_owed = true,
            }
        }

        // A round that can be resumed never gets here: it goes on with the sale that it belongs to.
        if call.round_handle.is_some() {
            let cause = "it has expired or was used already. Call again without it";
            return Err(Refusal::invalid("requestState", cause));
        }
        Ok(Step::Next(Unanswered {
            item,
            brought,
            _lock: lock,
        }))
    }

    /// Waits for any other call of this caller with the same idempotency key.
    async fn lock(
        &self,
        sale: &Context<'_>,
        key: Digest,
    ) -> Result<Option<KeyedGuard<Subject>>, Refusal> {
        let mode = sale.terms().mode;
        let subject = match sale.buyer() {
            Some(buyer) => Subject::of_buyer(mode, buyer, key),
            // A wallet's calls are locked by its address, where it is verified.
            None if sale.request.call.credential.is_some() => return Ok(None),
            None => match strangers_key(sale) {
                Some(digest) => Subject {
                    mode,
                    buyer: None,
                    digest,
                },
                None => return Ok(None),
            },
        };
        let deadline = Instant::now() + sale.terms().timeout + CAPTURE_MARGIN;
        let guard = self.idempotency_keys.lock(subject, deadline).await;
        guard.map(Some).ok_or(Refusal::StillRunning)
    }

    /// What this caller got earlier under an idempotency key.
    async fn stored_result(
        &self,
        sale: &Context<'_>,
        key: Digest,
    ) -> Result<Option<Sold>, Refusal> {
        // A buyer may have been a stranger at the time.
        let kept = strangers_key(sale).and_then(|key| self.free_results.get(key, sale.now_ms()));
        if let Some(kept) = kept {
            check_same_request(sale, kept.digest)?;
            let result = sale.admit_result(kept.result, false)?;
            return Ok(Some(Sold {
                result,
                charge: Charge::Free,
            }));
        }
        let Some(buyer) = sale.buyer() else {
            return Ok(None);
        };
        let Some(stored) = sale.ledger.stored(buyer.id, key).await? else {
            return bought_by_wallet(sale, key).await;
        };
        check_same_request(sale, stored.digest)?;
        Ok(Some(Sold {
            result: sale.admit_result(stored.result, false)?,
            charge: stored.receipt.map_or(Charge::Free, Charge::Receipt),
        }))
    }

    /// Keeps a free call's result under its idempotency key. Otherwise a repeat after the day's last
    /// free call would be charged. A paid call's is kept with its charge.
    pub async fn keep_free_result(&self, sale: &Context<'_>, sold: &Sold) {
        let Some(key) = sale
            .idempotency_key()
            .filter(|_| sold.charge.receipt().is_none())
        else {
            return;
        };
        let digest = sale.request.digest;
        let result = sold.result.json.clone();
        if let Some(buyer) = sale.buyer() {
            // The ledger has logged any failure, and the caller has lost nothing by it.
            let _ = sale
                .ledger
                .keep_free_result(buyer.id, key, digest, result)
                .await;
        } else if let Some(key) = strangers_key(sale) {
            let at_ms = sale.now_ms();
            self.free_results.keep(
                key,
                FreeResult {
                    digest,
                    result,
                    at_ms,
                },
            );
        }
    }

    /// The right to an identical call that this buyer was charged for and never got.
    async fn reserve_undelivered(&self, sale: &Context<'_>) -> Result<Option<Hold>, Refusal> {
        let Some(buyer) = sale.buyer() else {
            return Ok(None);
        };
        if let Some(hold) = funding::reserve_retry(sale).await? {
            return Ok(Some(hold));
        }
        if let Some(ended) = self.adopt_abandoned(sale, buyer) {
            // Every wait in that call is bounded, and giving up on it would sell the call twice.
            ended.cancelled().await;
        }
        // An abandoned call may have ended just now.
        funding::reserve_retry(sale).await
    }

    /// Takes an identical call whose caller has left, so that no other repeat waits for it.
    fn adopt_abandoned(&self, sale: &Context<'_>, buyer: &Buyer) -> Option<CancellationToken> {
        let mut abandoned = self.abandoned.lock();
        // A call that is withdrawn may be among the abandoned, and would wait for itself.
        if abandoned.is_empty() || sale.request.withdrawn.is_cancelled() {
            return None;
        }
        let subject = Subject::of_buyer(sale.terms().mode, buyer, sale.request.digest);
        abandoned.get_mut(&subject)?.pop()
    }

    /// Notes that a buyer has left a call. `None` for one whose result is stored with its charge anyway.
    pub fn abandon(&self, request: &Request, buyer: &Buyer) -> Option<Abandoned> {
        if request.call.idempotency_key.is_some() || request.call.credential.is_some() {
            return None;
        }
        let subject = Subject::of_buyer(request.caller.mode(), buyer, request.digest);
        let ended = CancellationToken::new();
        let mut abandoned = self.abandoned.lock();
        abandoned
            .entry(subject.clone())
            .or_default()
            .push(ended.clone());
        Some(Abandoned { subject, ended })
    }

    /// Keeps what an abandoned call was charged for, and wakes the repeat that waits for it.
    pub async fn store_undelivered(&self, ledger: &Ledger, call: Abandoned, outcome: Outcome) {
        if let Some(buyer) = outcome
            .identity
            .as_ref()
            .and_then(|identity| identity.buyer())
            && let Ok(Sold {
                result,
                charge: Charge::Receipt(receipt),
            }) = outcome.ending
        {
            let digest = call.subject.digest;
            // The ledger has logged any failure, and nobody is left to tell.
            let _ = ledger
                .store_undelivered(buyer.id, receipt.call_id, digest, result.json)
                .await;
        }
        call.ended.cancel();
        if let Entry::Occupied(mut calls) = self.abandoned.lock().entry(call.subject) {
            calls.get_mut().retain(|ended| !ended.is_cancelled());
            if calls.get().is_empty() {
                calls.remove();
            }
        }
    }
}

/// `None` if the call brings no payment that can be read.
async fn claim_payment(sale: &Context<'_>) -> Result<Option<Admission<Claimed>>, Declined> {
    let call = &sale.request.call;
    let Some(Ok(credential)) = call.credential.as_deref() else {
        return Ok(None);
    };
    let idempotency_key = call.idempotency_key.as_deref();
    let claiming =
        sale.payments
            .wallets
            .claim(offer::purchase(sale), credential.clone(), idempotency_key);
    Box::pin(claiming).await.map(Some)
}

/// Records that an undelivered result has been collected, at no charge. `None` if a crash took it.
async fn deliver_again(
    sale: &Context<'_>,
    item: &PricedItem,
    hold: Hold,
) -> Result<Option<Sold>, Refusal> {
    let Some(json) = sale.ledger.undelivered_result(hold).await? else {
        return Ok(None);
    };
    let result = sale.admit_result(json, false)?;
    let record = funding::record(sale, item, Basis::default(), &result, 0);
    let receipt = sale.ledger.capture(hold, Micros::ZERO, record).await?;
    Ok(Some(Sold {
        result,
        charge: Charge::Receipt(receipt),
    }))
}

/// What a wallet bought for this caller's key under an idempotency key, for a repeat that brings no payment.
async fn bought_by_wallet(sale: &Context<'_>, key: Digest) -> Result<Option<Sold>, Refusal> {
    let own_key = sale.identity.own_key();
    let Some(own_key) = own_key.filter(|_| sale.request.call.credential.is_none()) else {
        return Ok(None);
    };
    let Some(settlement) = sale.ledger.keyed_settlement(own_key, key).await? else {
        return Ok(None);
    };
    check_same_request(sale, settlement.digest)?;
    if settlement.state == SettlementState::Pending {
        return Err(Declined::Pending(Box::new(settlement)).into());
    }
    let stored = sale.ledger.settlement_result(settlement.id).await?;
    Ok(stored.map(|json| Sold {
        result: CallResult {
            json,
            memory: MemoryPermit::default(),
        },
        charge: Charge::Receipt(wallet_receipt(&settlement, Micros::ZERO)),
    }))
}

fn check_same_request(sale: &Context<'_>, earlier: Digest) -> Result<(), Refusal> {
    if earlier == sale.request.digest {
        Ok(())
    } else {
        Err(Refusal::Conflict)
    }
}

/// Stands for the idempotency key and for the one who sent it, whether or not they have ever paid.
/// `None` if another caller could pass for this one.
fn strangers_key(sale: &Context<'_>) -> Option<Digest> {
    let sent = sale.request.call.idempotency_key.as_deref()?;
    let who = match sale.identity.key_hash {
        Some(_) if sale.identity.new_key().is_some() => return None,
        Some(hash) => hash.buyer_id().to_string(),
        None if sent.len() >= UNGUESSABLE_BYTES => format!("{:?}", sale.request.caller.address),
        None => return None,
    };
    let mode = sale.terms().mode;
    Some(
        sale.signer
            .digest(["free result", mode.as_str(), &who, sent]),
    )
}
