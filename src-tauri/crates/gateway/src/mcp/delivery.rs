//! Carries one sale's progress and reply to its caller, and notices when the caller has left.
//!
//! A reply is plain JSON unless something has to be sent before it, which makes it an event stream.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, StreamExt};
use tokio::sync::mpsc;
use tollbar_mcp::{Object, message};

use super::Visit;
use super::reply::{Form, Reply};
use crate::sale::{Call, Order, Refusal, Sold, Undelivered};

/// Tunnels cut a response that is silent for much longer than this.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const PROGRESS_BACKLOG: usize = 256;
const CHUNK_BYTES: usize = 256 << 10;

pub struct Delivery {
    order: Arc<Order>,
    form: Form,
    /// Runs in the connection's task for as long as the caller stays.
    sale: Option<BoxFuture<'static, Result<Sold, Refusal>>>,
    outcome: Option<Result<Sold, Refusal>>,
    progress: Option<mpsc::Receiver<String>>,
}

enum Step {
    Progress(String),
    Reply(Reply, Option<Undelivered>),
    Cancelled,
}

impl Delivery {
    pub fn start(visit: Visit, call: Call, form: Form) -> Delivery {
        let wants_progress = form.accepts_stream && call.progress_token.is_some();
        let (sender, progress) = wants_progress.then(|| mpsc::channel(PROGRESS_BACKLOG)).unzip();
        let order = Arc::new(Order::new(visit, call, sender));
        if let Some(session) = &order.visit.session {
            order.gateway().cancellations.watch(session, &form.id, order.cancelled.clone());
        }
        Delivery { sale: Some(Box::pin(order.clone().fill())), outcome: None, order, form, progress }
    }

    pub async fn respond(mut self) -> Response {
        let first = match self.form.accepts_stream {
            true => tokio::time::timeout(KEEP_ALIVE, self.next()).await.ok(),
            false => Some(self.next().await),
        };
        match first {
            Some(Step::Reply(reply, undelivered)) => whole(reply, undelivered),
            Some(Step::Cancelled) if !self.form.accepts_stream => {
                self.form.refusal(&Refusal::Cancelled).into_response()
            }
            first => self.stream(first),
        }
    }

    fn stream(self, first: Option<Step>) -> Response {
        let events = stream::unfold(Some((self, first)), async |state| {
            let (mut delivery, first) = state?;
            let step = match first {
                Some(step) => step,
                None => delivery.next().await,
            };
            match step {
                Step::Progress(message) => Some((message, Some((delivery, None)))),
                Step::Reply(reply, undelivered) => {
                    undelivered.into_iter().for_each(Undelivered::delivered);
                    Some((reply.message, None))
                }
                Step::Cancelled => None,
            }
        });
        let events = events.map(|message| Ok::<_, Infallible>(Event::default().event("message").data(message)));
        ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE)))
            .into_response()
    }

    async fn next(&mut self) -> Step {
        if let Some(sale) = &mut self.sale {
            let progress = async { self.progress.as_mut()?.recv().await };
            tokio::select! {
                biased;
                outcome = sale => (self.sale, self.outcome) = (None, Some(outcome)),
                Some(params) = progress => return self.progress_step(&params),
                () = self.order.cancelled.cancelled() => return Step::Cancelled,
            }
        }
        // Progress that the server sent before its result still goes first.
        if let Some(params) = self.progress.as_mut().and_then(|progress| progress.try_recv().ok()) {
            return self.progress_step(&params);
        }
        match self.outcome.take() {
            Some(Ok(sold)) => Step::Reply(self.form.result(&sold.result_with_receipt()), sold.undelivered(&self.order)),
            Some(Err(Refusal::Cancelled)) | None => Step::Cancelled,
            Some(Err(refusal)) => Step::Reply(self.form.refusal(&refusal), None),
        }
    }

    fn progress_step(&self, params: &str) -> Step {
        let token = self.order.call.progress_token.as_deref().unwrap_or("null");
        let params = Object::parse(params).unwrap_or_default().with("progressToken", token);
        Step::Progress(message::notification("notifications/progress", &params.to_json()))
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        if let Some(session) = &self.order.visit.session {
            self.order.gateway().cancellations.forget(session, &self.form.id);
        }
        if let Some(sale) = self.sale.take() {
            self.order.finish_alone(sale);
        } else if let Some(outcome) = self.outcome.take() {
            self.order.finish_alone(async { outcome });
        }
    }
}

/// A large reply counts as delivered only once the connection has taken its last piece.
fn whole(reply: Reply, mut undelivered: Option<Undelivered>) -> Response {
    let length = reply.message.len();
    if length <= CHUNK_BYTES {
        undelivered.into_iter().for_each(Undelivered::delivered);
        return reply.into_response();
    }
    let mut rest = Bytes::from(reply.message);
    let chunks = std::iter::from_fn(move || {
        let chunk = rest.split_to(rest.len().min(CHUNK_BYTES));
        undelivered.take_if(|_| rest.is_empty()).into_iter().for_each(Undelivered::delivered);
        (!chunk.is_empty()).then_some(Ok::<_, Infallible>(chunk))
    });
    ([(header::CONTENT_LENGTH, length)], Reply::response(reply.status, Body::from_stream(stream::iter(chunks))))
        .into_response()
}
