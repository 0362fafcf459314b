//! The HTTP+SSE transport of 2024-11-05: one stream carries every reply, and messages are posted to
//! an address that the stream names first.

use std::sync::Arc;
use std::task::Poll;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use foldhash::HashMap;
use futures_util::stream::{self, StreamExt};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, mpsc};
use tollbar_mcp::{Abilities, Revision};
use tollbar_tokens::Session;

use super::Endpoint;
use super::context::RequestContext;
use super::delivery::Delivery;
use super::methods::{self, Answer};
use super::notices::Notices;
use super::rejection::Rejection;
use super::reply::ReplyFormat;
use super::sending::{self, Outgoing, messages};

/// Calls under way on one stream.
const MAX_CALLS: usize = 256;
/// How many of those a stranger's call counts as.
const STRANGERS_WEIGHT: u32 = 8;

/// By the session's nonce.
#[derive(Default)]
pub(super) struct OldStreams(Mutex<HashMap<[u8; 16], OldStream>>);

#[derive(Clone)]
struct OldStream {
    /// Its revision and abilities come later, with the handshake.
    session: Session,
    /// Some clients send their headers only when they open the stream.
    configured_key: Option<String>,
    replies: mpsc::Sender<Outgoing>,
    /// A call's POST is answered at once, so nothing else limits how many wait for the stream.
    calls: Arc<Semaphore>,
}

/// Takes no more messages for a stream once it is dropped. Calls under way still get their replies.
struct Registration {
    endpoint: Arc<Endpoint>,
    nonce: [u8; 16],
}

impl Registration {
    fn new(endpoint: Arc<Endpoint>, stream: OldStream) -> Registration {
        let nonce = stream.session.nonce;
        endpoint.callers.old_streams.0.lock().insert(nonce, stream);
        Registration { endpoint, nonce }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.endpoint
            .callers
            .old_streams
            .0
            .lock()
            .remove(&self.nonce);
    }
}

pub(super) async fn open(
    State(endpoint): State<Arc<Endpoint>>,
    Path(server): Path<String>,
    head: Parts,
) -> Result<Response, Rejection> {
    let mut context = RequestContext::new(endpoint.clone(), &server, &head)?;
    if endpoint.listener.is_quick() {
        return Err(Rejection::NoStreams);
    }
    let session = Session {
        nonce: rand::random(),
        server: context.caller.server.terms.id,
        revision: Revision::V2024_11_05,
        abilities: Abilities::default(),
    };
    context.join(session)?;
    let token = context.sales().signer.sign(&session);
    let (replies, mut unsent) = mpsc::channel(4);
    let stream = OldStream {
        session,
        configured_key: context.caller.configured_key.clone(),
        replies,
        calls: Arc::new(Semaphore::new(MAX_CALLS)),
    };
    let notices = Notices::of_session(context, session).await?.into_stream();

    let mut registration = Some(Registration::new(endpoint, stream));
    let unregister = stream::poll_fn(move |_| {
        registration.take();
        Poll::Ready(None)
    });
    let replies = stream::poll_fn(move |task| unsent.poll_recv(task));
    let opening = format!("event: endpoint\ndata: /mcp/{server}/messages?session={token}\n\n");
    Ok(sending::events(
        opening,
        stream::select(replies, notices.chain(unregister)),
    ))
}

pub(super) async fn post(
    State(endpoint): State<Arc<Endpoint>>,
    Path(server): Path<String>,
    request: Request,
) -> Result<Response, Rejection> {
    let (head, body) = request.into_parts();
    let streams = &endpoint.callers.old_streams.0;
    let mut context = RequestContext::new(endpoint.clone(), &server, &head)?;
    let token = head
        .uri
        .query()
        .and_then(|query| query.strip_prefix("session="));
    let nonce = context.verify_session(token.unwrap_or_default())?.nonce;
    let stream = streams.lock().get(&nonce).cloned();
    let stream = stream.ok_or(Rejection::NoSuchSession)?;
    if context.caller.configured_key.is_none() {
        context.caller.configured_key = stream.configured_key;
    }
    context.join(stream.session)?;
    let weight = if context.is_known_buyer(&head.headers) {
        1
    } else {
        STRANGERS_WEIGHT
    };
    let permit = stream.calls.try_acquire_many_owned(weight);

    let mut format = ReplyFormat::default();
    format.accepts_stream = true;
    format.in_band = true;
    let sales = &endpoint.listener.sales;
    // Answers and cancellations always pass, since they are what ends calls.
    let answer = methods::receive(
        sales,
        Ok(context),
        &head.headers,
        body,
        &mut format,
        |_, request| match request {
            Some(_) if permit.is_err() => Err(Rejection::Crowded),
            _ => Ok(()),
        },
    );
    let reply = match answer.await {
        Ok(Answer::Accepted | Answer::Notices(_)) => None,
        Ok(Answer::Reply(reply)) => Some(reply),
        Ok(Answer::Handshake(reply, session)) => {
            if let Some(stream) = streams.lock().get_mut(&nonce) {
                stream.session = Session { nonce, ..session };
            }
            Some(reply)
        }
        Ok(Answer::Delivery(delivery)) => {
            let replies = stream.replies.clone();
            endpoint.listener.shared.tasks.spawn(async move {
                deliver(delivery, replies).await;
                drop(permit);
            });
            None
        }
        Err(rejection) if rejection.concerns_one_call() => Some(format.rejection(&rejection)),
        Err(rejection) => return Ok(format.rejection(&rejection).into_response()),
    };
    if let Some(reply) = reply {
        let _ = stream.replies.send(reply.message.into()).await;
    }
    Ok(StatusCode::ACCEPTED.into_response())
}

/// Ends early if the stream closes, which is how its caller leaves.
async fn deliver(delivery: Box<Delivery>, replies: mpsc::Sender<Outgoing>) {
    let forward = messages(Box::pin(delivery.next())).for_each(|message| async {
        let _ = replies.send(message).await;
    });
    tokio::select! {
        biased;
        () = forward => {}
        () = replies.closed() => {}
    }
}
