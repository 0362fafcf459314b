//! MCP over Streamable HTTP, towards buyers.
//!
//! Tollbar answers everything itself except calls, which go through the sale. A method that is not
//! named here never reaches a server.

mod cancel;
mod delivery;
mod listing;
mod reply;
mod visit;

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
pub use cancel::Cancellations;
pub use listing::Listings;
use reply::{Form, Reply};
use serde_json::json;
use tollbar_mcp::{ErrorCode, MAX_REQUEST_BYTES, Message, Object, Revision, RpcError, json};
pub use visit::Visit;

use crate::body::{self, Room};
use crate::keys::Session;
use crate::sale::{self, Call, Refusal};
use crate::site::Site;

pub async fn post(State(site): State<Arc<Site>>, Path(server): Path<String>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let mut form = Form::of(&head);
    let answer = async {
        let (bytes, room) = body::read(&site.gateway, body, MAX_REQUEST_BYTES).await?;
        let unreadable = |cause: &dyn std::fmt::Display| {
            Refusal::Malformed(RpcError::new(ErrorCode::PARSE_ERROR, format!("The request cannot be read: {cause}.")))
        };
        let text = str::from_utf8(&bytes).map_err(|error| unreadable(&error))?;
        let text = json::compact(text.trim_start_matches('\u{feff}')).map_err(|error| unreadable(&error))?;
        let message = Message::parse(&text).map_err(Refusal::Malformed)?;
        if let Message::Request { id, .. } = &message {
            form.id = id.to_string();
        }
        let is_handshake = matches!(&message, Message::Request { method, .. } if method == "initialize");
        let visit = Visit::new(site, &server, &head.headers, is_handshake)?;
        receive(visit, &head.headers, &form, message, room)
    };
    match answer.await {
        Ok(Answer::Now(response)) => response,
        Ok(Answer::Later(delivery)) => delivery.respond().await,
        Err(refusal) => form.refusal(&refusal).into_response(),
    }
}

enum Answer {
    Now(Response),
    Later(delivery::Delivery),
}

fn receive(
    visit: Visit,
    headers: &HeaderMap,
    form: &Form,
    message: Message<'_>,
    room: Room,
) -> Result<Answer, Refusal> {
    let read = |params| Object::parse(params).map_err(|error| Refusal::invalid("params", error));
    if let Message::Request { method, params, .. } = &message
        && method == "tools/call"
    {
        let call = Call::parse(&visit.server, read(params)?, headers, room)?;
        return Ok(Answer::Later(delivery::Delivery::start(visit, call, form.clone())));
    }

    sale::identify(&visit, None)?;
    let accepted = StatusCode::ACCEPTED.into_response();
    Ok(Answer::Now(match &message {
        Message::Request { method, params, .. } => match &**method {
            "initialize" => initialize(&visit, form, &read(params)?),
            "ping" => form.result("{}").into_response(),
            "tools/list" => form.result(visit.server.listings.tools(visit.header_key.is_some())).into_response(),
            _ => return Err(Refusal::Rpc(RpcError::method_not_found(method))),
        },
        Message::Notification { method, params } if method == "notifications/cancelled" => {
            if let (Some(session), Some(id)) = (&visit.session, read(params)?.get("requestId")) {
                visit.site.gateway.cancellations.cancel(session, id);
            }
            accepted
        }
        Message::Notification { method, .. } if !method.starts_with("notifications/") => {
            let message = format!("Invalid request: {method:.64} needs an \"id\".");
            return Err(Refusal::Malformed(RpcError::new(ErrorCode::INVALID_REQUEST, message)));
        }
        Message::Notification { .. } | Message::Response { .. } => accepted,
    }))
}

fn initialize(visit: &Visit, form: &Form, params: &Object<'_>) -> Response {
    let asked = params.text("protocolVersion").and_then(|name| Revision::named(&name));
    let revision = asked.unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
    let (terms, catalog) = (&visit.server.terms, &visit.server.catalog);
    let mut result = json!({
        "protocolVersion": revision.as_str(),
        "capabilities": { "tools": {} },
        "serverInfo": { "name": terms.name, "version": catalog.version },
    });
    if let Some(instructions) = &catalog.instructions {
        result["instructions"] = instructions.as_str().into();
    }
    let session = visit.site.gateway.seal.close(&Session { nonce: rand::random(), server: terms.id, revision });
    let reply: Reply = form.result(&result.to_string());
    ([(visit::SESSION_HEADER, session)], reply).into_response()
}
