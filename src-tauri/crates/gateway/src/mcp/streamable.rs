//! Streamable HTTP. A reply is plain JSON unless something has to be sent before it, which makes it
//! an event stream.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::future::{BoxFuture, ready};
use futures_util::stream::StreamExt;
use tokio::time::timeout;
use tollbar_mcp::headers;

use super::delivery::{Delivery, Step};
use super::methods::{self, Answer};
use super::notices::Notices;
use super::reply::Form;
use super::sending::{self, Escort, KEEP_ALIVE, Parcel, messages};
use super::visit::header_text;
use super::{Visit, stateless};
use crate::sale::{self, Refusal};
use crate::site::Site;

fn form_of(head: &Parts) -> Form {
    let is_mcp_client =
        head.headers.contains_key(headers::SESSION) || head.headers.contains_key(headers::REVISION);
    let wants_402 = head.uri.path().split('/').nth(3) == Some("402");
    let mut accepted = head
        .headers
        .get_all(header::ACCEPT)
        .iter()
        .filter_map(|value| value.to_str().ok());
    Form::new(
        accepted.any(|types| types.contains("text/event-stream")),
        is_mcp_client && !wants_402,
    )
}

pub async fn post(
    State(site): State<Arc<Site>>,
    Path(server): Path<String>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let mut form = form_of(&head);
    form.accepts_stream &= !site.is_quick();
    let visit = Visit::new(site.clone(), &server, &head);
    let answer = methods::receive(
        &site.gateway,
        visit,
        (&head.headers, body),
        &mut form,
        |visit, request| visit.recognise(&head.headers, request),
    );
    match answer.await {
        Ok(Answer::Accepted) => StatusCode::ACCEPTED.into_response(),
        Ok(Answer::Reply(reply)) => reply.into_response(),
        Ok(Answer::Handshake(reply, session)) => (
            [(headers::SESSION, site.gateway.signer.sign(&session))],
            reply,
        )
            .into_response(),
        Ok(Answer::Delivery(delivery)) => deliver(delivery, max_event_bytes(&head)).await,
        Ok(Answer::Notices(notices)) => sending::events(
            String::new(),
            notices
                .into_stream()
                .map(|notice| (notice, Escort::default())),
        ),
        Err(refusal) => form.refusal(&refusal).into_response(),
    }
}

/// A session's stream of change notices.
pub async fn get(
    State(site): State<Arc<Site>>,
    Path(server): Path<String>,
    head: Parts,
) -> Response {
    let opened = async {
        let Some((visit, session)) = in_session(site, &server, &head)? else {
            return Ok(not_allowed());
        };
        if visit.site.is_quick() {
            return Ok(not_allowed());
        }
        match Notices::of_session(visit, session).await {
            // Clients take 405 to mean that there is no stream, and go on without one.
            Err(Refusal::Crowded | Refusal::SessionKeyRevoked) => Ok(not_allowed()),
            // Some clients and proxies wait for the first byte before they pass the headers on.
            notices => Ok(sending::events(
                ": open\n\n".into(),
                notices?
                    .into_stream()
                    .map(|notice| (notice, Escort::default())),
            )),
        }
    };
    opened.await.unwrap_or_else(refuse)
}

/// Ends a session, and cancels its calls. Its key, and any credit on it, stay good.
pub async fn delete(
    State(site): State<Arc<Site>>,
    Path(server): Path<String>,
    head: Parts,
) -> Response {
    let ended = || {
        let Some((visit, session)) = in_session(site, &server, &head)? else {
            return Ok(not_allowed());
        };
        sale::identify_reader(&visit, None)?;
        visit.callers().sessions.end(&session);
        for call in visit.callers().running_calls.take_all(&session) {
            call.cancel();
        }
        Ok(StatusCode::OK.into_response())
    };
    ended().unwrap_or_else(refuse)
}

fn in_session(
    site: Arc<Site>,
    server: &str,
    head: &Parts,
) -> Result<Option<(Visit, tollbar_tokens::Session)>, Refusal> {
    let headers = &head.headers;
    let mut visit = Visit::new(site, server, head)?;
    let revision = header_text(headers, headers::REVISION)
        .map(stateless::known_revision)
        .transpose()?;
    if !revision.is_some_and(|revision| revision.is_stateless()) {
        visit.join_from(headers)?;
    }
    Ok(visit.session.map(|session| (visit, session)))
}

fn not_allowed() -> Response {
    (
        StatusCode::METHOD_NOT_ALLOWED,
        [(header::ALLOW, "POST")],
        "This is an MCP endpoint. Send it a POST.\n",
    )
        .into_response()
}

/// For a request that has no JSON-RPC message to answer.
pub fn refuse(refusal: Refusal) -> Response {
    Form::new(false, false).refusal(&refusal).into_response()
}

/// The Python 2 SDK drops an event of over 1 MiB, though it takes plain JSON of any size. Only it uses this HTTP client.
fn max_event_bytes(head: &Parts) -> Option<usize> {
    let agent = header_text(&head.headers, "user-agent")?;
    agent
        .starts_with("python-httpx2/")
        .then_some((1 << 20) - 64)
}

async fn deliver(delivery: Box<Delivery>, max_event_bytes: Option<usize>) -> Response {
    let prefers_stream =
        delivery.form.accepts_stream && (max_event_bytes.is_none() || delivery.may_send_more());
    // A result that the caller will drop stays undelivered, so its retry is free, and is answered in plain JSON.
    let weigh = move |(message, mut escort): Parcel| {
        escort
            .undelivered
            .take_if(|_| max_event_bytes.is_some_and(|most| message.len() > most));
        (message, escort)
    };
    let mut next: BoxFuture<Step> = Box::pin(delivery.next());
    match timeout(KEEP_ALIVE, &mut next).await {
        Ok(Step::Reply(reply, escort)) => sending::whole(reply, escort),
        Ok(step) => sending::events(String::new(), messages(Box::pin(ready(step))).map(weigh)),
        Err(_) if prefers_stream => sending::events(":\n\n".into(), messages(next).map(weigh)),
        Err(_) => sending::padded(messages(next)),
    }
}
