//! Paying within the call. A client that can open a link is asked to open the offer's, and the
//! call waits for the credit. It holds no money and no place in any limit meanwhile.

use std::mem::discriminant;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tollbar_ledger::{BuyerId, Ledger};
use tollbar_mcp::Object;
use tollbar_money::Mode;
use tollbar_upstream::{Ask, Event, Question};

use crate::caller::ClientAddress;
use crate::refusal::Offer;
use crate::request::Request;

const METHOD: &str = "elicitation/create";
/// The SDKs give up on a request after a minute, and the offer must reach them before that.
const LONGEST_WAIT: Duration = Duration::from_secs(50);
/// A stateless caller has no request open while its user decides, so that can take longer.
const LONGEST_DECISION: Duration = Duration::from_secs(5 * 60);
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Beyond this many waiting calls, the rest get their offer at once. Keys cost nothing to make, so
/// buyers and strangers each have this many places.
const MAX_WAITING: usize = 128;
const MAX_WAITING_PER_CALLER: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Waiter {
    Buyer(Mode, BuyerId),
    Stranger(ClientAddress),
}

/// One entry for each call that waits.
#[derive(Default)]
pub(crate) struct WaitingCalls(Mutex<Vec<Waiter>>);

/// Counts one call as waiting, until it is dropped.
struct Place<'a> {
    calls: &'a WaitingCalls,
    waiter: Waiter,
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut all = self.calls.0.lock();
        if let Some(index) = all.iter().position(|it| *it == self.waiter) {
            all.swap_remove(index);
        }
    }
}

impl WaitingCalls {
    fn take_place(&self, waiter: Waiter) -> Option<Place<'_>> {
        let mut all = self.0.lock();
        let of_its_kind = all
            .iter()
            .filter(|it| discriminant(*it) == discriminant(&waiter));
        let own = all.iter().filter(|it| **it == waiter);
        if of_its_kind.count() >= MAX_WAITING || own.count() >= MAX_WAITING_PER_CALLER {
            return None;
        }
        all.push(waiter);
        Some(Place {
            calls: self,
            waiter,
        })
    }

    /// Whether the offer was paid in time. If not, the caller gets the offer itself.
    pub async fn wait_for_payment(
        &self,
        request: &Request,
        offer: &Offer,
        ledger: &Ledger,
    ) -> bool {
        let buyer = || ledger.buyer_of(offer.key_hash);
        let has_credit = || buyer().is_some_and(|buyer| buyer.funds().balance() >= offer.price);
        // Credit that is there already is held by other calls, and paying would be the wrong advice.
        let Some(question) = question(request, offer).filter(|_| !has_credit()) else {
            return false;
        };
        let waiter = match buyer() {
            Some(buyer) => Waiter::Buyer(request.caller.mode(), buyer.customer()),
            None => Waiter::Stranger(request.caller.address),
        };
        let Some(_place) = self.take_place(waiter) else {
            return false;
        };
        let accepted = ask(request, question);
        let paid = async {
            while !has_credit() {
                sleep(LOOK_EVERY).await;
            }
        };
        // To accept is only to open the link, so the payment comes later.
        let waiting = async {
            if request.caller.client.revision.is_stateless() {
                return accepted.await && timeout(LONGEST_WAIT, paid).await.is_ok();
            }
            let decided = async {
                tokio::select! {
                    false = accepted => false,
                    () = paid => true,
                }
            };
            timeout(LONGEST_WAIT, decided).await.unwrap_or(false)
        };
        let waited = request.withdrawn.run_until_cancelled(waiting).await;
        waited.unwrap_or(false)
    }
}

/// `None` for a caller that cannot open a link, that has yet to be told its key, or whose wallet is
/// paying.
fn question(request: &Request, offer: &Offer) -> Option<Question> {
    let Request { caller, call, .. } = request;
    if request.events.is_none() || !caller.has_credentials() || call.credential.is_some() {
        return None;
    }
    // A large request would keep memory from other callers for as long as it waited.
    if !call.memory.is_empty() {
        return None;
    }
    let message = format!("{} Add credit, and the call will go on.", offer.cost());
    let params = json!({ "mode": "url", "message": message, "url": offer.payment_url }).to_string();
    let abilities = caller.client.abilities;
    let missing = abilities.missing_for(METHOD, &Object::parse(&params).ok()?);
    missing.is_none().then(|| Question {
        key: "tollbar-payment".into(),
        method: METHOD.into(),
        params,
    })
}

/// Whether the user agreed to open the link.
async fn ask(request: &Request, question: Question) -> bool {
    let (answers, answered) = oneshot::channel();
    let ask = Ask {
        questions: vec![question],
        patience: LONGEST_DECISION,
        answers,
    };
    if let Some(events) = &request.events {
        // If it cannot be sent, it is dropped, which ends the wait below.
        let _ = events.try_send(Event::Ask(ask));
    }
    let answers = answered.await.unwrap_or_default();
    let mut results = answers
        .iter()
        .filter_map(|(_, answer)| answer.as_ref().ok());
    results.any(|result| {
        Object::parse(result).is_ok_and(|result| result.text("action").as_deref() == Some("accept"))
    })
}
