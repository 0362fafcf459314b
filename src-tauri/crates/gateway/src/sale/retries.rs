//! Keeps a retry from being charged again. The ledger remembers finished calls; this covers those
//! that are still running.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tollbar_ledger::{Basis, Claim, Digest};
use tollbar_limits::KeyedGuard;
use tollbar_mcp::Object;

use super::free_results::{FreeResult, FreeResults};
use super::{Caller, Order, Refusal, Sold};
use crate::Subject;
use crate::shop::Ware;

/// What a call may take beyond its timeout, to start and to be committed.
const COMMIT_MARGIN: std::time::Duration = std::time::Duration::from_secs(15);

/// An idempotency key this long cannot be guessed, so it can stand for a caller who has no key.
const UNGUESSABLE_BYTES: usize = 20;

#[derive(Default)]
pub struct Retries {
    free_results: FreeResults,
    /// Each token is cancelled when its call has ended and the ledger knows.
    abandoned: Mutex<HashMap<Subject, Vec<CancellationToken>>>,
}

pub enum Earlier {
    None,
    Answered(Sold),
    /// It was charged, and a crash took its result.
    Lost(Claim),
}

impl Order {
    /// Equal for requests that differ only in their id, `_meta`, white space or order of arguments.
    pub fn digest(&self) -> Digest {
        *self.digest.get_or_init(|| {
            let arguments = Object::parse(&self.call.arguments).unwrap_or_default();
            let mut members: Vec<_> = arguments.iter().collect();
            members.sort_unstable();
            let (server, item) = (self.visit.server.terms.id.to_string(), &self.call.item);
            let members = members.into_iter().flat_map(|(key, value)| [key, value]);
            self.gateway().signer.digest(
                [&server, item.kind.as_str(), &item.name]
                    .into_iter()
                    .chain(members),
            )
        })
    }

    pub fn idempotency_key(&self) -> Option<Digest> {
        Some(
            self.gateway()
                .signer
                .digest([self.call.idempotency_key.as_deref()?]),
        )
    }

    fn subject(&self, digest: impl FnOnce() -> Option<Digest>) -> Option<Subject> {
        let buyer = self.buyer()?;
        Some((self.visit.server.terms.mode, buyer.id.clone(), digest()?))
    }

    /// Stands for the idempotency key and for the one who sent it, whether or not they have ever paid.
    fn strangers_subject(&self) -> Option<Digest> {
        let sent = self.call.idempotency_key.as_deref()?;
        let who = match self.caller()? {
            Caller {
                is_introduced: true,
                ..
            } => return None,
            Caller {
                hash: Some(hash), ..
            } => hash.buyer_id(),
            _ if sent.len() >= UNGUESSABLE_BYTES => format!("{:?}", self.visit.address),
            _ => return None,
        };
        Some(self.gateway().signer.digest([
            "free result",
            &self.visit.server.terms.mode.to_string(),
            &who,
            sent,
        ]))
    }

    /// Keeps a free call's result under its idempotency key, or a repeat after the day's last free call would be charged.
    pub(super) async fn keep_free_result(&self, result: &str) {
        let Some(key) = self.idempotency_key() else {
            return;
        };
        if let Some(buyer) = self.buyer() {
            // The writer has logged any failure, and the caller has lost nothing by it.
            let _ = self
                .ledger()
                .keep_free_result(buyer.clone(), key, self.digest(), result.to_owned())
                .await;
        } else if let Some(subject) = self.strangers_subject() {
            let kept = FreeResult {
                digest: self.digest(),
                result: result.to_owned(),
                at_ms: self.now_ms(),
            };
            self.gateway().retries.free_results.keep(subject, kept);
        }
    }

    /// Waits for any other call of this caller with the same idempotency key.
    pub(super) async fn take_turn(&self) -> Result<Option<KeyedGuard<Subject>>, Refusal> {
        let Some(key) = self.idempotency_key() else {
            return Ok(None);
        };
        // A wallet's calls take turns by its address.
        let of_stranger = || {
            self.strangers_subject()
                .filter(|_| self.call.credential.is_none())
        };
        let of_stranger = || Some((self.visit.server.terms.mode, String::new(), of_stranger()?));
        let Some(subject) = self.subject(|| Some(key)).or_else(of_stranger) else {
            return Ok(None);
        };
        let deadline = Instant::now() + self.visit.server.terms.timeout + COMMIT_MARGIN;
        Ok(Some(
            self.gateway()
                .locks
                .lock(subject, deadline)
                .await
                .ok_or(Refusal::StillRunning)?,
        ))
    }

    /// Whether this caller has paid for this very call already, or has had it free.
    pub(super) async fn earlier_sale(&self, ware: &Ware) -> Result<Earlier, Refusal> {
        // The caller may have become a buyer since.
        let free_results = &self.gateway().retries.free_results;
        if let Some(kept) = self
            .strangers_subject()
            .and_then(|subject| free_results.get(subject, self.now_ms()))
        {
            if kept.digest != self.digest() {
                return Err(Refusal::Conflict);
            }
            self.make_room(&kept.result, self.buyer().is_some())?;
            return Ok(Earlier::Answered(Sold::free_again(kept.result)));
        }
        let (Some(buyer), ledger) = (self.buyer(), self.ledger()) else {
            return Ok(Earlier::None);
        };
        if let Some(key) = self.idempotency_key() {
            return match ledger.stored(buyer, key).await? {
                Some(stored) if stored.digest != self.digest() => Err(Refusal::Conflict),
                Some(stored) => {
                    self.make_room(&stored.result, true)?;
                    Ok(Earlier::Answered(match stored.receipt {
                        Some(receipt) => Sold::again(stored.result, receipt),
                        None => Sold::free_again(stored.result),
                    }))
                }
                None => Ok(self
                    .bought_by_wallet(key)
                    .await?
                    .map_or(Earlier::None, Earlier::Answered)),
            };
        }
        if !ware.is_priced() {
            return Ok(Earlier::None);
        }

        let mut claim = ledger.claim(buyer, self.digest());
        if let Some(ended) = claim.is_none().then(|| self.adopt_abandoned()).flatten() {
            // Every wait in that call is bounded, and giving up on it would sell the call twice.
            ended.cancelled().await;
        }
        // Looked for again, as the abandoned call may have ended just now.
        claim = claim.or_else(|| ledger.claim(buyer, self.digest()));
        let Some(claim) = claim else {
            return Ok(Earlier::None);
        };
        let Some(result) = ledger.claimed_result(&claim).await? else {
            return Ok(Earlier::Lost(claim));
        };
        self.make_room(&result, true)?;
        let receipt = ledger
            .redeem(claim, self.sale(ware, Basis::default(), &result))
            .await?;
        Ok(Earlier::Answered(Sold::again(result, receipt)))
    }

    /// An identical call whose caller has left and that no other retry is waiting for.
    fn adopt_abandoned(&self) -> Option<CancellationToken> {
        let mut abandoned = self.gateway().retries.abandoned.lock();
        if abandoned.is_empty() {
            return None;
        }
        abandoned
            .get_mut(&self.subject(|| Some(self.digest()))?)?
            .pop()
    }

    /// The caller has left. A call that has been sent goes on, and what it is charged for is kept for a retry.
    pub fn finish_alone(
        self: &Arc<Self>,
        sale: impl Future<Output = Result<Sold, Refusal>> + Send + 'static,
    ) {
        let subject = self.subject(|| {
            (self.call.idempotency_key.is_none() && self.call.credential.is_none())
                .then(|| self.digest())
        });
        self.withdrawn.cancel();
        let (order, ended) = (self.clone(), CancellationToken::new());
        if let Some(subject) = subject.clone() {
            self.gateway()
                .retries
                .abandoned
                .lock()
                .entry(subject)
                .or_default()
                .push(ended.clone());
        }
        self.gateway().tasks.spawn(async move {
            let outcome = sale.await;
            let (Some(subject), Some(buyer)) = (subject, order.buyer()) else {
                return;
            };
            // What a wallet paid for is stored already.
            if let Ok(Sold {
                result,
                receipt: Some(receipt),
                paid: None,
                ..
            }) = outcome
            {
                // The writer has logged any failure, and nobody is left to tell.
                let _ = order
                    .ledger()
                    .owe(buyer.clone(), receipt.call_id, order.digest(), result)
                    .await;
            }
            ended.cancel();
            if let Entry::Occupied(mut calls) =
                order.gateway().retries.abandoned.lock().entry(subject)
            {
                calls.get_mut().retain(|call| !call.is_cancelled());
                if calls.get().is_empty() {
                    calls.remove();
                }
            }
        });
    }
}

/// A paid result on its way out. Unless it is marked delivered, dropping it keeps it for a retry.
pub struct Undelivered(Option<(Arc<Order>, Sold)>);

impl Sold {
    pub fn undelivered(self, order: &Arc<Order>) -> Option<Undelivered> {
        self.receipt
            .is_some()
            .then(|| Undelivered(Some((order.clone(), self))))
    }
}

impl Undelivered {
    pub fn delivered(mut self) {
        if let Some(paid) = self.0.take().and_then(|(_, sold)| sold.paid) {
            paid.delivered();
        }
    }
}

impl Drop for Undelivered {
    fn drop(&mut self) {
        if let Some((order, sold)) = self.0.take() {
            order.finish_alone(async { Ok(sold) });
        }
    }
}
