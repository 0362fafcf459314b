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
use tollbar_sale::Refusal;

use super::context::RequestContext;
use super::delivery::{Delivery, Step};
use super::methods::{self, Answer};
use super::notices::Notices;
use super::rejection::Rejection;
use super::reply::ReplyFormat;
use super::sending::{self, KEEP_ALIVE, Outgoing, messages};
use super::{Endpoint, stateless};
use crate::auth::header_text;

pub(super) async fn post(
    State(endpoint): State<Arc<Endpoint>>,
    Path(server): Path<String>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let sales = &endpoint.listener.sales;
    let mut format = reply_format(&endpoint, &head);
    let context = RequestContext::new(endpoint.clone(), &server, &head);
    let answer = methods::receive(
        sales,
        context,
        &head.headers,
        body,
        &mut format,
        |context, request| stateless::recognise(context, &head.headers, request),
    );
    match answer.await {
        Ok(Answer::Accepted) => StatusCode::ACCEPTED.into_response(),
        Ok(Answer::Reply(reply)) => reply.into_response(),
        Ok(Answer::Handshake(reply, session)) => {
            ([(headers::SESSION, sales.signer.sign(&session))], reply).into_response()
        }
        Ok(Answer::Delivery(delivery)) => deliver(delivery, max_event_bytes(&head)).await,
        Ok(Answer::Notices(notices)) => sending::events(String::new(), notices.into_stream()),
        Err(rejection) => format.rejection(&rejection).into_response(),
    }
}

/// A session's stream of change notices.
pub(super) async fn get(
    State(endpoint): State<Arc<Endpoint>>,
    Path(server): Path<String>,
    head: Parts,
) -> Result<Response, Rejection> {
    let context = in_session(endpoint, &server, &head)?;
    let Some(session) = context.caller.session else {
        return Ok(not_allowed());
    };
    if context.listener().is_quick() {
        return Ok(not_allowed());
    }
    match Notices::of_session(context, session).await {
        // Some clients and proxies wait for the first byte before they pass the headers on.
        Ok(notices) => Ok(sending::events(": open\n\n".into(), notices.into_stream())),
        // Clients take 405 to mean that there is no stream, and go on without one.
        Err(Rejection::Crowded | Rejection::Refused(Refusal::SessionKeyRevoked)) => {
            Ok(not_allowed())
        }
        Err(rejection) => Err(rejection),
    }
}

/// Ends a session, and cancels its calls. Its key, and any credit on it, stay good.
pub(super) async fn delete(
    State(endpoint): State<Arc<Endpoint>>,
    Path(server): Path<String>,
    head: Parts,
) -> Result<Response, Rejection> {
    let context = in_session(endpoint, &server, &head)?;
    let Some(session) = context.caller.session else {
        return Ok(not_allowed());
    };
    context.identify_reader(None)?;
    context.callers().sessions.end(&session);
    for call in context.callers().running_calls.take_all(&session) {
        call.cancel();
    }
    Ok(StatusCode::OK.into_response())
}

fn reply_format(endpoint: &Endpoint, head: &Parts) -> ReplyFormat {
    let is_mcp_client =
        head.headers.contains_key(headers::SESSION) || head.headers.contains_key(headers::REVISION);
    let wants_402 = head.uri.path().split('/').nth(3) == Some("402");
    let accepted = head.headers.get_all(header::ACCEPT).iter();
    let accepts_stream = accepted
        .filter_map(|value| value.to_str().ok())
        .any(|types| types.contains("text/event-stream"));

    let mut format = ReplyFormat::default();
    format.accepts_stream = accepts_stream && !endpoint.listener.is_quick();
    format.in_band = is_mcp_client && !wants_402;
    format
}

/// For a request with no body. It joins the session that the headers name, unless it is stateless.
fn in_session(
    endpoint: Arc<Endpoint>,
    server: &str,
    head: &Parts,
) -> Result<RequestContext, Rejection> {
    let mut context = RequestContext::new(endpoint, server, head)?;
    let is_stateless = match header_text(&head.headers, headers::REVISION) {
        Some(name) => stateless::known_revision(name)?.is_stateless(),
        None => false,
    };
    if !is_stateless {
        context.join_from(&head.headers)?;
    }
    Ok(context)
}

fn not_allowed() -> Response {
    let allow = [(header::ALLOW, "POST")];
    let text = "This is an MCP endpoint. Send it a POST.\n";
    (StatusCode::METHOD_NOT_ALLOWED, allow, text).into_response()
}

/// The Python 2 SDK drops an event of over 1 MiB, though it takes plain JSON of any size. Only it uses this HTTP client.
fn max_event_bytes(head: &Parts) -> Option<usize> {
    let agent = header_text(&head.headers, header::USER_AGENT)?;
    agent
        .starts_with("python-httpx2/")
        .then_some((1 << 20) - 64)
}

async fn deliver(delivery: Box<Delivery>, max_event_bytes: Option<usize>) -> Response {
    let prefers_stream =
        delivery.format.accepts_stream && (max_event_bytes.is_none() || delivery.may_send_more());
    // A result that the caller will drop stays undelivered, so its retry is free, and is answered in plain JSON.
    let check_size = move |mut message: Outgoing| {
        if max_event_bytes.is_some_and(|max| message.text.len() > max) {
            message.guard.undelivered = None;
        }
        message
    };
    let mut next: BoxFuture<Step> = Box::pin(delivery.next());
    match timeout(KEEP_ALIVE, &mut next).await {
        Ok(Step::Reply(reply, guard)) => sending::whole(reply, guard),
        Ok(step) => {
            let all = messages(Box::pin(ready(step)));
            sending::events(String::new(), all.map(check_size))
        }
        Err(_) if prefers_stream => sending::events(":\n\n".into(), messages(next).map(check_size)),
        Err(_) => sending::padded(messages(next)),
    }
}
