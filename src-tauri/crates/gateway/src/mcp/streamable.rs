//! Streamable HTTP. A reply is plain JSON unless something has to be sent before it, which makes it
//! an event stream.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use bytes::Bytes;
use futures_util::future::{BoxFuture, ready};
use futures_util::stream::{self, Stream, StreamExt};
use tokio::time::timeout;
use tollbar_mcp::headers;

use super::delivery::{Delivery, Step};
use super::methods::{self, Answer};
use super::notices::Notices;
use super::reply::{Form, Reply};
use super::sessions::SessionState;
use super::visit::header_text;
use super::{Visit, stateless};
use crate::sale::{self, Refusal, Undelivered};
use crate::site::Site;

/// Tunnels cut a response that is silent for much longer than this.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const CHUNK_BYTES: usize = 256 << 10;

fn form_of(head: &Parts) -> Form {
    let is_mcp_client = head.headers.contains_key(headers::SESSION) || head.headers.contains_key(headers::REVISION);
    let wants_402 = head.uri.path().split('/').nth(3) == Some("402");
    let mut accepted = head.headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
    Form::new(accepted.any(|types| types.contains("text/event-stream")), is_mcp_client && !wants_402)
}

pub async fn post(State(site): State<Arc<Site>>, Path(server): Path<String>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let mut form = form_of(&head);
    let answer = methods::receive(&site.gateway, (&head.headers, body), &mut form, |request| {
        let mut visit = Visit::new(site.clone(), &server, &head.headers)?;
        visit.recognise(&head.headers, request).map(|()| visit)
    });
    match answer.await {
        Ok(Answer::Accepted) => StatusCode::ACCEPTED.into_response(),
        Ok(Answer::Reply(reply)) => reply.into_response(),
        Ok(Answer::Handshake(reply, session)) => {
            ([(headers::SESSION, site.gateway.seal.close(&session))], reply).into_response()
        }
        Ok(Answer::Delivery(delivery)) => deliver(delivery).await,
        Ok(Answer::Notices(notices)) => event_stream(notices.into_stream().map(message_event)),
        Err(refusal) => form.refusal(&refusal).into_response(),
    }
}

/// A session's stream of change notices.
pub async fn get(State(site): State<Arc<Site>>, Path(server): Path<String>, headers: HeaderMap) -> Response {
    let opened = async {
        let Some((visit, session)) = in_session(site, &server, &headers)? else { return Ok(not_allowed()) };
        match Notices::of_session(visit, session).await {
            // Clients take 405 to mean that there is no stream, and go on without one.
            Err(Refusal::Crowded) => Ok(not_allowed()),
            // Some clients and proxies wait for the first byte before they pass the headers on.
            notices => Ok(event_stream(
                stream::once(ready(Event::default().comment("open"))).chain(notices?.into_stream().map(message_event)),
            )),
        }
    };
    opened.await.unwrap_or_else(refuse)
}

/// Ends a session. Its key, and any credit on it, stay good.
pub async fn delete(State(site): State<Arc<Site>>, Path(server): Path<String>, headers: HeaderMap) -> Response {
    let ended = || {
        let Some((visit, session)) = in_session(site, &server, &headers)? else { return Ok(not_allowed()) };
        sale::identify(&visit, None)?;
        visit
            .callers()
            .sessions
            .change(&session, |state| *state = SessionState { has_ended: true, ..SessionState::default() });
        Ok(StatusCode::OK.into_response())
    };
    ended().unwrap_or_else(refuse)
}

fn in_session(
    site: Arc<Site>,
    server: &str,
    headers: &HeaderMap,
) -> Result<Option<(Visit, crate::keys::Session)>, Refusal> {
    let mut visit = Visit::new(site, server, headers)?;
    let revision = header_text(headers, headers::REVISION).map(stateless::known_revision).transpose()?;
    if !revision.is_some_and(|revision| revision.is_stateless()) {
        visit.join_from(headers)?;
    }
    Ok(visit.session.map(|session| (visit, session)))
}

fn not_allowed() -> Response {
    (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")], "This is an MCP endpoint. Send it a POST.\n")
        .into_response()
}

/// For a request that has no JSON-RPC message to answer.
pub fn refuse(refusal: Refusal) -> Response {
    Form::new(false, false).refusal(&refusal).into_response()
}

pub fn message_event(message: String) -> Event {
    Event::default().event("message").data(message)
}

pub fn event_stream(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    let events = Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new().interval(KEEP_ALIVE));
    ([("x-accel-buffering", "no")], events).into_response()
}

/// The rest of a delivery's messages. A paid reply among them stays undelivered until it is [`taken`].
pub fn messages(next: BoxFuture<'static, Step>) -> impl Stream<Item = (String, Option<Undelivered>)> + Send {
    stream::unfold(Some(next), async |next| match next?.await {
        Step::Message(message, delivery) => Some(((message, None), Some(Box::pin(delivery.next()) as BoxFuture<_>))),
        Step::Reply(reply, undelivered) => Some(((reply.message, undelivered), None)),
        Step::Cancelled => None,
    })
}

pub fn taken((message, undelivered): (String, Option<Undelivered>)) -> String {
    undelivered.into_iter().for_each(Undelivered::delivered);
    message
}

async fn deliver(delivery: Box<Delivery>) -> Response {
    let accepts_stream = delivery.form.accepts_stream;
    let mut next: BoxFuture<Step> = Box::pin(delivery.next());
    match timeout(KEEP_ALIVE, &mut next).await {
        Ok(Step::Reply(reply, undelivered)) => whole(reply, undelivered),
        Ok(step) => event_stream(messages(Box::pin(ready(step))).map(taken).map(message_event)),
        Err(_) if accepts_stream => event_stream(messages(next).map(taken).map(message_event)),
        Err(_) => padded(next),
    }
}

/// Keeps a long call alive for a caller that takes only JSON, which may start with white space.
fn padded(next: BoxFuture<'static, Step>) -> Response {
    let rest = stream::unfold(Box::pin(messages(next)), async |mut messages| {
        let piece = timeout(KEEP_ALIVE, messages.next()).await.map_or(Some(" ".into()), |reply| reply.map(taken))?;
        Some((piece, messages))
    });
    Reply::response(
        StatusCode::OK,
        Body::from_stream(stream::iter([" ".to_owned()]).chain(rest).map(Ok::<_, Infallible>)),
    )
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
