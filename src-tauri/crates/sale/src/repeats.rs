//! The sale's side of retry protection, which is the ledger's work: [`tollbar_ledger::SaleStore::reserve`].
//!
//! This module says who is asking, and hands over what the ledger found. It also covers the calls whose callers
//! have left and that are still running, of which the ledger knows nothing yet.

use std::collections::hash_map::Entry;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};
use tollbar_ledger::{Attempt, BuyerId, Digest, Earlier, Ledger, SettlementState};
use tollbar_money::Mode;
use tollbar_payments::wallet::Declined;

use crate::catalog::PricedItem;
use crate::context::Context;
use crate::outcome::{Charge, Outcome, Sold};
use crate::refusal::Refusal;

/// What a call may take beyond its timeout, to start and to be captured.
const CAPTURE_MARGIN: Duration = Duration::from_secs(15);
/// An idempotency key this long cannot be guessed, so it can stand for a caller who has no key.
const UNGUESSABLE_BYTES: usize = 20;

/// `None` if the call can repeat nothing. A wallet's own purchases are looked for once it is verified.
pub(crate) fn attempt(sale: &Context<'_>, item: &PricedItem) -> Option<Attempt> {
    let idempotency_key = sale.idempotency_key();
    let buyer = sale.buyer().map(|buyer| buyer.id);
    let stranger = strangers_key(sale);
    let may_repeat = match buyer {
        Some(_) => idempotency_key.is_some() || item.is_priced(),
        None => stranger.is_some(),
    };
    let brings_payment = sale.request.call.credential.is_some();
    may_repeat.then(|| Attempt {
        request: sale.digest(),
        idempotency_key,
        buyer,
        payer: None,
        key: sale.identity.own_key().filter(|_| !brings_payment),
        stranger,
        patience: sale.terms().timeout + CAPTURE_MARGIN,
    })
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
    let parts = ["free result", mode.as_str(), &who, sent];
    Some(sale.signer.digest(parts))
}

/// An earlier call's result, for a repeat that brings no payment.
pub(crate) fn replay(sale: &Context<'_>, earlier: Earlier) -> Result<Sold, Refusal> {
    if let Some(settlement) = earlier.settlement
        && settlement.state == SettlementState::Pending
    {
        return Err(Declined::Pending(Box::new(settlement)).into());
    }
    Ok(Sold {
        result: sale.admit_result(earlier.result, false)?,
        charge: earlier.receipt.map_or(Charge::Free, Charge::Receipt),
    })
}

/// A stored result may be older than a secret, or than masking itself.
pub(crate) fn masked(sale: &Context<'_>, mut sold: Sold) -> Sold {
    let call = &sale.request.call;
    let upstream = &sale.request.caller.server.upstream;
    let sent = [call.arguments.as_str(), &call.meta];
    sold.result.json = upstream.mask_stored(&call.name, &sent, sold.result.json);
    sold
}

/// One buyer's request.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub mode: Mode,
    pub buyer: BuyerId,
    pub request: Digest,
}

/// The running calls whose callers have left, and that no repeat waits for yet. Each token is
/// cancelled when its call has ended and the ledger knows.
#[derive(Default)]
pub(crate) struct AbandonedCalls(Mutex<HashMap<Subject, Vec<CancellationToken>>>);

/// A running call whose caller has left. Dropping it wakes the repeat that waits, even after a panic.
pub(crate) struct Abandoned {
    subject: Subject,
    ended: DropGuard,
}

impl AbandonedCalls {
    pub fn add(&self, subject: Subject) -> Abandoned {
        let ended = CancellationToken::new();
        let mut calls = self.0.lock();
        calls.entry(subject).or_default().push(ended.clone());
        Abandoned {
            subject,
            ended: ended.drop_guard(),
        }
    }

    /// Takes an identical call for this one to wait for, so that no other repeat does.
    pub fn adopt(&self, sale: &Context<'_>, item: &PricedItem) -> Option<CancellationToken> {
        let buyer = sale.buyer().filter(|_| item.is_priced())?.id;
        let request = sale.request;
        let mut calls = self.0.lock();
        // A call that is withdrawn may be among the abandoned, and would wait for itself.
        if calls.is_empty()
            || request.call.idempotency_key.is_some()
            || request.withdrawn.is_cancelled()
        {
            return None;
        }
        let subject = Subject {
            mode: sale.terms().mode,
            buyer,
            request: sale.digest(),
        };
        calls.get_mut(&subject)?.pop()
    }

    /// Keeps what an abandoned call was charged for, and wakes the repeat that waits for it.
    pub async fn end(&self, ledger: &Ledger, call: Abandoned, outcome: Outcome) {
        let request = call.subject.request;
        let identity = outcome.identity.as_ref();
        if let Some(buyer) = identity.and_then(|identity| identity.buyer())
            && let Ok(Sold {
                result,
                charge: Charge::Receipt(receipt),
            }) = outcome.ending
        {
            // The ledger has logged any failure, and nobody is left to tell.
            let _ = ledger
                .store_undelivered(buyer.id, receipt.call_id, request, result.json)
                .await;
        }
        drop(call.ended);
        if let Entry::Occupied(mut calls) = self.0.lock().entry(call.subject) {
            calls.get_mut().retain(|ended| !ended.is_cancelled());
            if calls.get().is_empty() {
                calls.remove();
            }
        }
    }
}
