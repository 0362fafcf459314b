//! Calls in several rounds, for stateless callers.
//!
//! When the server has a question, the sale pauses here with its hold, and the caller gets a
//! handle. The next round resumes that same sale, so it is charged once, at its end. A handle works
//! once, for the same key and the same request, and until the question expires.

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use tollbar_mcp::{Object, json, translate};
use tollbar_sale::{Request, Sales};
use tollbar_tokens::Token;
use tollbar_upstream::Ask;

use super::delivery::Delivery;
use super::reply::{Reply, ReplyFormat};

const MAX_PAUSED: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Handle([u8; 16]);

impl Token for Handle {
    const PURPOSE: &'static str = "round";
}

#[derive(Default)]
pub(super) struct Rounds(Mutex<HashMap<Handle, Paused>>);

/// Dropping it leaves the questions unanswered, which ends the sale at no charge.
struct Paused {
    delivery: Delivery,
    ask: Ask,
    is_buyers: bool,
    since: Instant,
    _timer: DropGuard,
}

impl Paused {
    fn is_same_call(&self, sales: &Sales, request: &Request) -> bool {
        let earlier = &self.delivery.request;
        let is_same = earlier.digest(&sales.signer) == request.digest(&sales.signer);
        if !is_same || earlier.caller.mode() != request.caller.mode() {
            return false;
        }
        let auth = &sales.auth;
        let earlier_key = auth.presented_key(&earlier.caller, earlier.call.payment_key.as_deref());
        let identity = auth.identify(&request.caller, request.call.payment_key.as_deref());
        identity.is_ok_and(|identity| identity.key_hash == earlier_key)
    }
}

impl Rounds {
    /// Returns the result that puts the questions to the caller.
    pub fn pause(&self, delivery: Delivery, ask: Ask) -> Reply {
        let endpoint = delivery.endpoint.clone();
        let sales = &endpoint.listener.sales;
        let handle = Handle(rand::random());
        let reply = input_required(&delivery.format, &ask, &sales.signer.sign(&handle));

        let Request { caller, call, .. } = &*delivery.request;
        let buyer = sales
            .auth
            .presented_buyer(caller, call.payment_key.as_deref());
        let timer = CancellationToken::new();
        let expiry = tokio::time::sleep(ask.patience);
        let call = Paused {
            delivery,
            ask,
            is_buyers: buyer.is_some(),
            since: Instant::now(),
            _timer: timer.clone().drop_guard(),
        };
        self.insert(handle, call);
        tokio::spawn(timer.run_until_cancelled_owned(async move {
            endpoint.listener.closing.run_until_cancelled(expiry).await;
            endpoint.callers.rounds.0.lock().remove(&handle);
        }));
        reply
    }

    /// With no room left, the oldest call of a stranger makes way, or else the oldest of all.
    fn insert(&self, handle: Handle, call: Paused) {
        let mut paused = self.0.lock();
        if paused.len() >= MAX_PAUSED
            && let Some((&evicted, _)) = paused
                .iter()
                .min_by_key(|(_, call)| (call.is_buyers, call.since))
        {
            paused.remove(&evicted);
        }
        paused.insert(handle, call);
    }

    /// The sale that this request is the next round of, with the request's answers passed on.
    pub fn resume(
        &self,
        sales: &Sales,
        request: &Request,
        format: &ReplyFormat,
    ) -> Option<Delivery> {
        let Some(token) = &request.call.round_handle else {
            self.start_over(sales, request);
            return None;
        };
        let handle = sales.signer.verify::<Handle>(token)?;
        let mut paused = self.0.lock();
        if !paused.get(&handle)?.is_same_call(sales, request) {
            return None;
        }
        let Paused {
            mut delivery, ask, ..
        } = paused.remove(&handle)?;

        let answers = request.call.answers.as_deref().unwrap_or("{}");
        let answers = Object::parse(answers).unwrap_or_default();
        let answers = answers
            .iter()
            .map(|(key, answer)| (key.into(), Ok(answer.into())));
        let _ = ask.answers.send(answers.collect());
        delivery.format = format.clone();
        delivery.progress_token = request.call.progress_token.clone();
        Some(delivery)
    }

    /// A first round under the idempotency key of a paused call means that its questions were lost.
    fn start_over(&self, sales: &Sales, request: &Request) {
        if request.call.idempotency_key.is_none() {
            return;
        }
        self.0.lock().retain(|_, paused| {
            let earlier = &paused.delivery.request.call;
            earlier.idempotency_key != request.call.idempotency_key
                || !paused.is_same_call(sales, request)
        });
    }
}

/// The questions are the server's, so they stay raw.
fn input_required(format: &ReplyFormat, ask: &Ask, handle: &str) -> Reply {
    let mut requests = Object::default();
    for question in &ask.questions {
        let params = translate::question(format.revision, &question.key, &question.params);
        let request = Object::default()
            .with("method", json::quote(&question.method))
            .with("params", params);
        requests.set(&question.key, request.to_json());
    }
    let result = Object::default()
        .with("resultType", "\"input_required\"")
        .with("inputRequests", requests.to_json())
        .with("requestState", json::quote(handle));
    format.result(&result.to_json())
}
