//! Calls in several rounds, for stateless callers.
//!
//! When the server has a question, the sale pauses here with its hold, and the caller gets a handle.
//! The next round resumes that same sale, so it is charged once, at its end. A handle works once, for
//! the same key and the same request, and until the question expires.

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use tollbar_mcp::{Object, json, translate};
use tollbar_tokens::Token;
use tollbar_upstream::Ask;

use super::delivery::Delivery;
use super::reply::{Form, Reply};
use crate::sale::{self, Order};

const MAX_PAUSED: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Handle([u8; 16]);

impl Token for Handle {
    const PURPOSE: &'static str = "round";
}

#[derive(Default)]
pub struct Rounds(Mutex<HashMap<Handle, Paused>>);

/// Dropping it ends the sale, at no charge.
struct Paused {
    delivery: Delivery,
    ask: Ask,
    since: Instant,
    _timer: DropGuard,
}

impl Paused {
    fn is_same_call(&self, order: &Order) -> bool {
        let earlier = &self.delivery.order;
        let sent_key = earlier
            .caller()
            .filter(|caller| !caller.is_introduced)
            .and_then(|caller| caller.hash);
        let is_same_caller = || {
            sale::identify(&order.visit, order.call.payment_key.as_deref())
                .is_ok_and(|caller| caller.hash == sent_key)
        };
        earlier.digest() == order.digest()
            && earlier.visit.server.terms.mode == order.visit.server.terms.mode
            && is_same_caller()
    }
}

impl Rounds {
    /// Returns the result that puts the questions to the caller.
    pub fn pause(&self, delivery: Delivery, ask: Ask) -> Reply {
        let (handle, site, form) = (
            Handle(rand::random()),
            delivery.order.visit.site.clone(),
            &delivery.form,
        );
        let mut requests = Object::default();
        for question in &ask.questions {
            let params = translate::question(form.revision, &question.key, &question.params);
            requests.set(
                &question.key,
                Object::default()
                    .with("method", json::quote(&question.method))
                    .with("params", params)
                    .to_json(),
            );
        }
        let result = Object::default()
            .with("resultType", "\"input_required\"")
            .with("inputRequests", requests.to_json());
        let reply = form.result(
            &result
                .with(
                    "requestState",
                    json::quote(&site.gateway.signer.sign(&handle)),
                )
                .to_json(),
        );

        let (timer, patience) = (CancellationToken::new(), ask.patience);
        let mut paused = self.0.lock();
        // Strangers' calls make way first.
        let least_deserving = || {
            paused
                .iter()
                .min_by_key(|(_, call)| (call.delivery.order.buyer().is_some(), call.since))
        };
        if let Some(evicted) = (paused.len() >= MAX_PAUSED)
            .then(least_deserving)
            .flatten()
            .map(|(handle, _)| *handle)
        {
            paused.remove(&evicted);
        }
        paused.insert(
            handle,
            Paused {
                delivery,
                ask,
                since: Instant::now(),
                _timer: timer.clone().drop_guard(),
            },
        );
        tokio::spawn(timer.run_until_cancelled_owned(async move {
            site.closing
                .run_until_cancelled(tokio::time::sleep(patience))
                .await;
            site.gateway.callers.rounds.0.lock().remove(&handle);
        }));
        reply
    }

    /// The sale that this order is the next round of, with the order's answers passed on.
    pub fn resume(&self, order: &Order, form: &Form) -> Option<Delivery> {
        let Some(token) = &order.call.handle else {
            self.start_over(order);
            return None;
        };
        let handle = order.gateway().signer.verify::<Handle>(token)?;
        let mut paused = self.0.lock();
        paused
            .get(&handle)
            .filter(|paused| paused.is_same_call(order))?;
        let Paused {
            mut delivery, ask, ..
        } = paused.remove(&handle)?;

        let answers =
            Object::parse(order.call.answers.as_deref().unwrap_or("{}")).unwrap_or_default();
        let _ = ask.answers.send(
            answers
                .iter()
                .map(|(key, answer)| (key.into(), Ok(answer.into())))
                .collect(),
        );
        (delivery.form, delivery.progress_token) =
            (form.clone(), order.call.progress_token.clone());
        Some(delivery)
    }

    /// A first round under the idempotency key of a paused call means that its questions were lost.
    fn start_over(&self, order: &Order) {
        if order.call.idempotency_key.is_some() {
            let is_replaced = |paused: &Paused| {
                paused.delivery.order.call.idempotency_key == order.call.idempotency_key
                    && paused.is_same_call(order)
            };
            self.0.lock().retain(|_, paused| !is_replaced(paused));
        }
    }
}
