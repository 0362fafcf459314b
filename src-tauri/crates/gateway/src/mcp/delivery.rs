//! One sale as its caller hears it: progress, logs, questions and then the reply.
//!
//! A connection that ends drops what it was serving, and that is the only sign that a caller has
//! left. So [`Delivery`] and [`Undelivered`] tell the sale when they are dropped, and it goes on in
//! a task.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, join_all, ready};
use futures_util::stream::FuturesUnordered;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tollbar_limits::MemoryPermit;
use tollbar_mcp::{Abilities, Object, json, message, translate};
use tollbar_sale::{Call, Caller, Identity, Outcome, Refusal, Request, Sales};
use tollbar_upstream::{Ask, Event};

use super::Endpoint;
use super::context::RequestContext;
use super::mailbox::Slot;
use super::reply::{Reply, ReplyFormat};

const EVENT_BACKLOG: usize = 256;

pub(super) struct Delivery {
    pub endpoint: Arc<Endpoint>,
    pub request: Arc<Request>,
    /// These two are those of the call's latest round.
    pub format: ReplyFormat,
    pub progress_token: Option<String>,
    /// Runs in the connection's task for as long as the caller stays. `None` once it has ended.
    sale: Option<BoxFuture<'static, Outcome>>,
    /// Waits here while the server's earlier messages go out.
    outcome: Option<Outcome>,
    events: Option<mpsc::Receiver<Event>>,
    unsent: VecDeque<String>,
    /// Each waits for the caller's answers and passes them on.
    asking: Option<FuturesUnordered<BoxFuture<'static, ()>>>,
    /// Lets the session's cancellation find this call.
    _cancellable: Option<Slot<CancellationToken>>,
}

/// What to send next. A delivery goes on only after a message.
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every step is a reply, which a box would only slow"
)]
pub(super) enum Step {
    Message(String, Box<Delivery>),
    Reply(Reply, ReplyGuard),
    Cancelled,
}

enum Happening {
    Message(String),
    Ask(Ask),
    Ended,
}

/// What a call's reply holds until it has been sent. Other messages have the default.
#[derive(Default)]
pub(super) struct ReplyGuard {
    pub undelivered: Option<Undelivered>,
    pub memory: MemoryPermit,
}

/// A paid result on its way out. Unless it is marked delivered, the sale keeps it for a retry.
pub(super) struct Undelivered {
    sales: Arc<Sales>,
    request: Arc<Request>,
    outcome: Option<Outcome>,
}

impl Delivery {
    /// Starts a sale, or resumes the one that this call is the next round of.
    pub fn start(context: RequestContext, call: Call, format: ReplyFormat) -> Delivery {
        let RequestContext { endpoint, caller } = context;
        let channel = takes_events(&caller, &call, &format).then(|| mpsc::channel(EVENT_BACKLOG));
        let (sender, events) = channel.unzip();
        let sales = &endpoint.listener.sales;
        let request = Arc::new(Request::new(caller, call, sender));
        let callers = &endpoint.callers;
        if let Some(resumed) = callers.rounds.resume(sales, &request, &format) {
            return resumed;
        }
        let cancellable = request.caller.session.map(|session| {
            callers
                .running_calls
                .put(&session, &format.id, request.cancelled.clone())
        });
        Delivery {
            progress_token: request.call.progress_token.clone(),
            sale: Some(Box::pin(sell(endpoint.clone(), request.clone()))),
            outcome: None,
            unsent: VecDeque::new(),
            asking: None,
            _cancellable: cancellable,
            endpoint,
            request,
            format,
            events,
        }
    }

    /// Whether anything but the reply can come.
    pub fn may_send_more(&self) -> bool {
        self.events.is_some()
    }

    pub async fn next(mut self: Box<Self>) -> Step {
        loop {
            match self.wait().await {
                Happening::Message(message) if self.format.accepts_stream => {
                    return Step::Message(message, self);
                }
                Happening::Message(_) => {}
                Happening::Ask(ask) if self.format.revision.is_stateless() => {
                    let endpoint = self.endpoint.clone();
                    let questions = endpoint.callers.rounds.pause(*self, ask);
                    return Step::Reply(questions, ReplyGuard::default());
                }
                Happening::Ask(ask) => self.ask_on_stream(ask),
                Happening::Ended => return self.reply(),
            }
        }
    }

    /// Without an outcome, the caller has cancelled a sale that is still running.
    fn reply(&mut self) -> Step {
        let Some(mut outcome) = self.outcome.take() else {
            return self.refuse(Refusal::Cancelled);
        };
        let sold = match outcome.ending {
            Ok(ref mut sold) => sold,
            Err(refusal) => return self.refuse(refusal),
        };
        let new_key = outcome.identity.as_ref().and_then(Identity::new_key);
        let reply = self.format.sold(&sold.result.json, &sold.charge, new_key);
        let memory = std::mem::take(&mut sold.result.memory);
        let undelivered = sold.charge.receipt().map(|_| Undelivered {
            sales: self.endpoint.listener.sales.clone(),
            request: self.request.clone(),
            outcome: Some(outcome),
        });
        Step::Reply(
            reply,
            ReplyGuard {
                undelivered,
                memory,
            },
        )
    }

    fn refuse(&self, mut refusal: Refusal) -> Step {
        let mut guard = ReplyGuard::default();
        match &mut refusal {
            Refusal::Cancelled if self.format.accepts_stream => return Step::Cancelled,
            Refusal::ToolFailed(result) => guard.memory = std::mem::take(&mut result.memory),
            _ => {}
        }
        Step::Reply(self.format.rejection(&refusal.into()), guard)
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
                            self.sale = None;
                            self.outcome = Some(outcome);
                            continue;
                        }
                        Some(event) = async { self.events.as_mut()?.recv().await } => event,
                        Some(()) = async { self.asking.as_mut()?.next().await } => continue,
                        () = self.request.cancelled.cancelled() => return Happening::Ended,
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
                    None => return Happening::Ended,
                },
            };
            match (event, &self.progress_token) {
                (Event::Ask(ask), _) => return Happening::Ask(ask),
                (Event::Log(params), _) => {
                    let log = message::notification("notifications/message", &params);
                    return Happening::Message(log);
                }
                (Event::Progress(params), Some(token)) => {
                    let params = Object::parse(&params).unwrap_or_default();
                    let params = params.with("progressToken", token).to_json();
                    let progress = message::notification("notifications/progress", &params);
                    return Happening::Message(progress);
                }
                (Event::Progress(_), None) => {}
            }
        }
    }

    /// Before the stateless revision, each question is a request that the caller answers in a POST.
    fn ask_on_stream(&mut self, ask: Ask) {
        let Some(session) = self.request.caller.session else {
            return;
        };
        let mut answers = Vec::new();
        for question in ask.questions {
            let name = format!("{:016x}", rand::random::<u64>());
            let id = json::quote(&name);
            let params = translate::question(self.format.revision, &name, &question.params);
            self.unsent
                .push_back(message::request(&id, &question.method, &params));

            let (sender, answer) = oneshot::channel();
            let slot = self
                .endpoint
                .callers
                .open_questions
                .put(&session, &id, sender);
            answers.push(async move {
                let _slot = slot;
                Some((question.key, answer.await.ok()?))
            });
        }
        // No answer can arrive through a listener that has closed.
        let closing = self.endpoint.listener.closing.clone();
        let answers = closing.run_until_cancelled_owned(join_all(answers));
        self.asking
            .get_or_insert_default()
            .push(Box::pin(async move {
                if let Some(answers) = answers.await {
                    let _ = ask.answers.send(answers.into_iter().flatten().collect());
                }
            }));
    }
}

/// Whether the caller can be sent progress or logs, or be asked questions.
fn takes_events(caller: &Caller, call: &Call, format: &ReplyFormat) -> bool {
    let client = caller.client;
    let hears_logs = client.log_level.is_some() && caller.server.upstream.can_relay_logs();
    let hears_notices = format.accepts_stream && (call.progress_token.is_some() || hears_logs);
    let can_answer = client.abilities != Abilities::default();
    let can_be_asked = can_answer && (format.accepts_stream || client.revision.is_stateless());
    hears_notices || can_be_asked
}

async fn sell(endpoint: Arc<Endpoint>, request: Arc<Request>) -> Outcome {
    let upstream = &*request.caller.server.upstream;
    let outcome = endpoint.listener.sales.sell(&request, upstream).await;
    // So that the session's free calls reach the same data as those that its wallet pays for.
    if let Some(session) = &request.caller.session
        && let Some(wallet) = outcome.proven_wallet()
    {
        let sessions = &endpoint.callers.sessions;
        sessions.change(session, |state| state.settings.wallet = Some(wallet));
    }
    outcome
}

impl Drop for Delivery {
    fn drop(&mut self) {
        let sales = &self.endpoint.listener.sales;
        if let Some(sale) = self.sale.take() {
            // In the stateless revision, hanging up is how a call is cancelled.
            if self.format.revision.is_stateless() {
                self.request.cancelled.cancel();
            }
            sales.finish_without_caller(&self.request, sale);
        } else if let Some(outcome) = self.outcome.take() {
            sales.finish_without_caller(&self.request, ready(outcome));
        }
    }
}

impl Undelivered {
    pub fn delivered(mut self) {
        if let Some(Outcome {
            ending: Ok(sold), ..
        }) = self.outcome.take()
        {
            sold.delivered();
        }
    }
}

impl Drop for Undelivered {
    fn drop(&mut self) {
        if let Some(outcome) = self.outcome.take() {
            self.sales
                .finish_without_caller(&self.request, ready(outcome));
        }
    }
}
