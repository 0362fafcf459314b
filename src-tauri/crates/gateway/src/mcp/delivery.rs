//! One sale as its caller hears it: progress, logs, questions and then the reply. It notices when the
//! caller has left.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tollbar_mcp::{Abilities, Object, json, message, translate};
use tollbar_upstream::{Ask, Event};

use super::Visit;
use super::mailbox::Slot;
use super::reply::{Form, Reply};
use super::sending::Escort;
use crate::sale::{Call, Order, Refusal, Sold};

const EVENT_BACKLOG: usize = 256;

pub struct Delivery {
    pub order: Arc<Order>,
    pub form: Form,
    pub progress_token: Option<String>,
    /// Runs in the connection's task for as long as the caller stays.
    sale: Option<BoxFuture<'static, Result<Sold, Refusal>>>,
    outcome: Option<Result<Sold, Refusal>>,
    events: Option<mpsc::Receiver<Event>>,
    unsent: VecDeque<String>,
    /// Each waits for the caller's answers and passes them on.
    asking: Option<FuturesUnordered<BoxFuture<'static, ()>>>,
    _cancellable: Option<Slot<CancellationToken>>,
}

/// What to send next. A delivery goes on only after a message.
pub enum Step {
    Message(String, Box<Delivery>),
    Reply(Reply, Escort),
    Cancelled,
}

enum Happening {
    Message(String),
    Ask(Ask),
    Ended(Result<Sold, Refusal>),
}

impl Delivery {
    pub fn start(visit: Visit, call: Call, form: Form) -> Delivery {
        let client = visit.client;
        let hears_notices = call.progress_token.is_some()
            || client.log_level.is_some() && visit.server.upstream.can_relay_logs();
        let can_be_asked = client.abilities != Abilities::default()
            && (form.accepts_stream || client.revision.is_stateless());
        let (sender, events) = (hears_notices && form.accepts_stream || can_be_asked)
            .then(|| mpsc::channel(EVENT_BACKLOG))
            .unzip();
        let order = Arc::new(Order::new(visit, call, sender));
        let callers = order.visit.callers();
        if let Some(resumed) = callers.rounds.resume(&order, &form) {
            return resumed;
        }
        Delivery {
            _cancellable: order.visit.session.map(|session| {
                callers
                    .running_calls
                    .put(&session, &form.id, order.cancelled.clone())
            }),
            progress_token: order.call.progress_token.clone(),
            sale: Some(Box::pin(order.clone().fill())),
            outcome: None,
            unsent: VecDeque::new(),
            asking: None,
            order,
            form,
            events,
        }
    }

    /// Whether anything but the reply can come.
    pub fn may_send_more(&self) -> bool {
        self.events.is_some()
    }

    pub async fn next(mut self: Box<Self>) -> Step {
        let outcome = loop {
            match self.wait().await {
                Happening::Message(message) if self.form.accepts_stream => {
                    return Step::Message(message, self);
                }
                Happening::Message(_) => {}
                Happening::Ask(ask) if self.form.revision.is_stateless() => {
                    let order = self.order.clone();
                    return Step::Reply(
                        order.visit.callers().rounds.pause(*self, ask),
                        Escort::default(),
                    );
                }
                Happening::Ask(ask) => self.ask_on_stream(ask),
                Happening::Ended(outcome) => break outcome,
            }
        };
        let new_key = self
            .order
            .caller()
            .filter(|caller| caller.is_introduced)
            .and_then(|caller| caller.implied_key.as_ref());
        let room = std::mem::take(&mut *self.order.room.lock());
        match outcome {
            Ok(sold) => {
                // A wallet comes back as its address, and needs no key.
                let proof = sold.paid.as_ref().map(|paid| paid.proof());
                let reply = self.form.relayed(
                    &sold.result,
                    sold.receipt,
                    proof,
                    new_key.filter(|_| sold.paid.is_none()),
                );
                Step::Reply(
                    reply,
                    Escort {
                        undelivered: sold.undelivered(&self.order),
                        room,
                    },
                )
            }
            Err(Refusal::Cancelled) if self.form.accepts_stream => Step::Cancelled,
            Err(refusal) => Step::Reply(
                self.form.refusal(&refusal),
                Escort {
                    undelivered: None,
                    room,
                },
            ),
        }
    }

    async fn wait(&mut self) -> Happening {
        loop {
            if let Some(message) = self.unsent.pop_front() {
                return Happening::Message(message);
            }
            let event = match &mut self.sale {
                Some(sale) => {
                    tokio::select! {
                        biased;
                        outcome = sale => {
                            (self.sale, self.outcome) = (None, Some(outcome));
                            continue;
                        }
                        Some(event) = async { self.events.as_mut()?.recv().await } => event,
                        Some(()) = async { self.asking.as_mut()?.next().await } => continue,
                        () = self.order.cancelled.cancelled() => return Happening::Ended(Err(Refusal::Cancelled)),
                    }
                }
                // What the server said before its result still goes first.
                None => match self
                    .events
                    .as_mut()
                    .and_then(|events| events.try_recv().ok())
                {
                    Some(Event::Ask(_)) => continue,
                    Some(event) => event,
                    None => {
                        return Happening::Ended(
                            self.outcome.take().unwrap_or(Err(Refusal::Cancelled)),
                        );
                    }
                },
            };
            match (event, &self.progress_token) {
                (Event::Ask(ask), _) => return Happening::Ask(ask),
                (Event::Log(params), _) => {
                    return Happening::Message(message::notification(
                        "notifications/message",
                        &params,
                    ));
                }
                (Event::Progress(params), Some(token)) => {
                    let params = Object::parse(&params)
                        .unwrap_or_default()
                        .with("progressToken", token)
                        .to_json();
                    return Happening::Message(message::notification(
                        "notifications/progress",
                        &params,
                    ));
                }
                (Event::Progress(_), None) => {}
            }
        }
    }

    /// Before the stateless revision, each question is a request that the caller answers in a POST.
    fn ask_on_stream(&mut self, ask: Ask) {
        let Some(session) = self.order.visit.session else {
            return;
        };
        let answers = ask.questions.into_iter().map(|question| {
            let (name, (sender, answer)) = (
                format!("{:016x}", rand::random::<u64>()),
                oneshot::channel(),
            );
            let (id, params) = (
                json::quote(&name),
                translate::question(self.form.revision, &name, &question.params),
            );
            let slot = self
                .order
                .visit
                .callers()
                .open_questions
                .put(&session, &id, sender);
            self.unsent
                .push_back(message::request(&id, &question.method, &params));
            async move {
                let _slot = slot;
                Some((question.key, answer.await.ok()?))
            }
        });
        let answers = join_all(answers);
        // No answer can arrive through a listener that has closed.
        let answers = self
            .order
            .visit
            .site
            .closing
            .clone()
            .run_until_cancelled_owned(answers);
        self.asking
            .get_or_insert_default()
            .push(Box::pin(async move {
                if let Some(answers) = answers.await {
                    let _ = ask.answers.send(answers.into_iter().flatten().collect());
                }
            }));
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        if let Some(sale) = self.sale.take() {
            // In the stateless revision, hanging up is how a call is cancelled.
            if self.form.revision.is_stateless() {
                self.order.cancelled.cancel();
            }
            self.order.finish_alone(sale);
        } else if let Some(outcome) = self.outcome.take() {
            self.order.finish_alone(async { outcome });
        }
    }
}
