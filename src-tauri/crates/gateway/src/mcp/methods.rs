//! What each message does, whichever transport brought it.

use std::fmt::Display;

use axum::body::Body;
use axum::http::HeaderMap;
use rmcp::model::CompleteResult;
use serde_json::json;
use tollbar_limits::MemoryPermit;
use tollbar_mcp::{
    Abilities, ErrorCode, LogLevel, MAX_REQUEST_BYTES, Message, Object, Revision, RpcError, json,
};
use tollbar_pricing::{Item, ItemKind};
use tollbar_sale::{Caller, Identity, Listing, PAYMENT_KEY, Refusal, Sales, Server};
use tollbar_tokens::Session;

use super::context::RequestContext;
use super::delivery::Delivery;
use super::notices::{self, Notices};
use super::rejection::Rejection;
use super::reply::{Reply, ReplyFormat};
use super::{call, introduction};
use crate::limits::body;

/// Completions are free, so they stay small.
const MAX_COMPLETION_BYTES: usize = 64 << 10;

pub(super) enum Answer {
    Accepted,
    Reply(Reply),
    Handshake(Reply, Session),
    Delivery(Box<Delivery>),
    Notices(Box<Notices>),
}

/// A message that wants a reply.
#[derive(Clone, Copy)]
pub(super) struct RpcRequest<'a> {
    pub method: &'a str,
    pub params: &'a Object<'a>,
}

/// Reads one message and acts on it.
///
/// `recognise` learns more about the caller, in the transport's own way. The message is read even if
/// there is no `context`, and `format` is filled in as far as it gets, so that a rejection has the request's id.
pub(super) async fn receive(
    sales: &Sales,
    context: Result<RequestContext, Rejection>,
    headers: &HeaderMap,
    body: Body,
    format: &mut ReplyFormat,
    recognise: impl FnOnce(&mut RequestContext, Option<RpcRequest<'_>>) -> Result<(), Rejection>,
) -> Result<Answer, Rejection> {
    let choose_budget = || {
        let is_buyer = context
            .as_ref()
            .is_ok_and(|context| context.is_known_buyer(headers));
        sales.memory.of(is_buyer)
    };
    let (bytes, memory) = body::read(choose_budget, body, MAX_REQUEST_BYTES).await?;
    let text = str::from_utf8(&bytes).map_err(unreadable)?;
    let text = json::compact(text.trim_start_matches('\u{feff}')).map_err(unreadable)?;
    match Message::parse(&text).map_err(Rejection::Malformed)? {
        Message::Request { id, method, params } => {
            format.id = id.into();
            format.method = method;
            let params =
                Object::parse(&params).map_err(|error| Refusal::invalid("params", error))?;
            let mut context = context?;
            let request = RpcRequest {
                method: &format.method,
                params: &params,
            };
            recognise(&mut context, Some(request))?;
            if !context.caller.server.terms.shares_logs {
                context.caller.client.log_level = None;
            }
            format.fit(&context.caller);
            match call::kind_sold_by(&format.method) {
                Some(kind) => start_sale(context, kind, &params, headers, memory, format),
                None => answer(context, format, &params).await,
            }
        }
        message => {
            let mut context = context?;
            recognise(&mut context, None)?;
            accept(&context, message)?;
            Ok(Answer::Accepted)
        }
    }
}

fn unreadable(cause: impl Display) -> Rejection {
    let message = format!("The request cannot be read: {cause}.");
    Rejection::Malformed(RpcError::new(ErrorCode::PARSE_ERROR, message))
}

fn start_sale(
    context: RequestContext,
    kind: ItemKind,
    params: &Object<'_>,
    headers: &HeaderMap,
    memory: MemoryPermit,
    format: &ReplyFormat,
) -> Result<Answer, Rejection> {
    match call::parse(&context.caller.server, kind, params, headers, memory) {
        Ok(call) => {
            let delivery = Delivery::start(context, call, format.clone());
            Ok(Answer::Delivery(Box::new(delivery)))
        }
        Err(refusal) => {
            let name = params
                .text("name")
                .or(params.text("uri"))
                .unwrap_or_default();
            let item = Item::new(kind, format!("{name:.200}"));
            context
                .sales()
                .report_unreadable(&context.caller, &item, &refusal);
            Err(refusal.into())
        }
    }
}

/// Answers a request that buys nothing.
async fn answer(
    context: RequestContext,
    format: &ReplyFormat,
    params: &Object<'_>,
) -> Result<Answer, Rejection> {
    let key = call::take_key(&mut params.object("_meta").unwrap_or_default());
    let identity = context.identify_reader(key.as_deref())?;
    let caller = &context.caller;
    let features = caller.server.features;
    let is_stateless = format.revision.is_stateless();
    let list = |kind| list(caller, kind, format, params);
    let done = || format.result("{}");

    let reply = match &*format.method {
        "initialize" if !is_stateless => return Ok(initialize(&caller.server, format, params)),
        "server/discover" if is_stateless => format.typed(&introduction::discover(&caller.server)),
        "ping" if !is_stateless => done(),
        "tools/list" => list(ItemKind::Tool)?,
        "resources/list" if features.resources => list(ItemKind::Resource)?,
        "resources/templates/list" if features.resources => list(ItemKind::Template)?,
        "prompts/list" if features.prompts => list(ItemKind::Prompt)?,
        "completion/complete" if features.completions => {
            complete(&context, &identity, format, params).await?
        }
        "logging/setLevel" if features.logging && !is_stateless => {
            set_log_level(&context, params)?;
            done()
        }
        "resources/subscribe" if features.subscriptions && !is_stateless => {
            notices::subscribe(&context, params).await?;
            done()
        }
        "resources/unsubscribe" if features.subscriptions && !is_stateless => {
            notices::unsubscribe(&context, params)?;
            done()
        }
        "subscriptions/listen" if is_stateless && !context.listener().is_quick() => {
            let notices = Notices::listen(context, key, format, params).await?;
            return Ok(Answer::Notices(Box::new(notices)));
        }
        method => return Err(Rejection::NoSuchMethod(RpcError::method_not_found(method))),
    };
    Ok(Answer::Reply(reply))
}

/// Takes a notification, or the answer to a server's question.
fn accept(context: &RequestContext, message: Message<'_>) -> Result<(), Rejection> {
    context.identify_reader(None)?;
    let callers = context.callers();
    let session = context.caller.session;
    match message {
        Message::Notification { method, params } if method == "notifications/cancelled" => {
            let params = Object::parse(&params).unwrap_or_default();
            if let Some(id) = params.get("requestId")
                && let Some(call) = callers.running_calls.take(session, id)
            {
                call.cancel();
            }
        }
        Message::Notification { method, .. } if !method.starts_with("notifications/") => {
            let message = format!("Invalid request: {method:.64} needs an \"id\".");
            return Err(Rejection::Malformed(RpcError::new(
                ErrorCode::INVALID_REQUEST,
                message,
            )));
        }
        Message::Response { id, outcome } => {
            if let Some(question) = callers.open_questions.take(session, &id) {
                let _ = question.send(outcome.map(String::from).map_err(String::from));
            }
        }
        _ => {}
    }
    Ok(())
}

fn initialize(server: &Server, format: &ReplyFormat, params: &Object<'_>) -> Answer {
    let asked = params
        .text("protocolVersion")
        .and_then(|name| Revision::named(&name));
    let revision = asked
        .filter(|asked| !asked.is_stateless())
        .unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
    let session = Session {
        nonce: rand::random(),
        server: server.terms.id,
        revision,
        abilities: Abilities::read(&params.object("capabilities").unwrap_or_default()),
    };
    Answer::Handshake(
        format.typed(&introduction::initialize(server, revision)),
        session,
    )
}

fn list(
    caller: &Caller,
    kind: ItemKind,
    format: &ReplyFormat,
    params: &Object<'_>,
) -> Result<Reply, Refusal> {
    if params.get("cursor").is_some_and(|cursor| cursor != "\"\"") {
        return Err(Refusal::invalid("cursor", "every list here is one page"));
    }
    let listing = Listing {
        kind,
        is_keyless: !caller.has_credentials(),
        revision: format.revision,
    };
    Ok(format.result(&caller.server.listing(listing)))
}

fn set_log_level(context: &RequestContext, params: &Object<'_>) -> Result<(), Refusal> {
    let Some(level) = params.get("level").and_then(LogLevel::read) else {
        return Err(Refusal::invalid("params", "\"level\" is not a log level"));
    };
    if let Some(session) = &context.caller.session {
        context
            .callers()
            .sessions
            .change(session, |state| state.settings.log_level = Some(level));
    }
    Ok(())
}

/// Completes an argument of a prompt or template that is for sale.
async fn complete(
    context: &RequestContext,
    identity: &Identity,
    format: &ReplyFormat,
    params: &Object<'_>,
) -> Result<Reply, Refusal> {
    let caller = &context.caller;
    let forwarded = completion_params(&caller.server, params)?;
    let argument = params.object("argument").unwrap_or_default();
    if argument.text("name").as_deref() == Some(PAYMENT_KEY) {
        return Ok(format.typed(&CompleteResult::default()));
    }

    let _permit = context.sales().admit_free_request(caller, identity)?;
    let tenant = context.tenant(identity);
    let call = tollbar_upstream::Call {
        method: "completion/complete",
        params: forwarded,
        meta: Object::default(),
        mirrors: &[],
        answers: None,
        client: caller.client,
        wants_progress: false,
        events: None,
        tenant: tenant.as_ref(),
        timeout: caller.server.terms.timeout,
        is_free: true,
        withdrawn: None,
    };
    Ok(format.relayed(&caller.server.upstream.call(call).await?))
}

/// What the server is sent: built anew from what was checked, and without the payment key.
fn completion_params<'a>(server: &Server, params: &'a Object<'_>) -> Result<Object<'a>, Refusal> {
    let mut forwarded = Object::default().with("ref", completion_reference(server, params)?);
    if let Some(argument) = params.get("argument") {
        forwarded.set("argument", argument);
    }
    let invalid = |error| Refusal::invalid("context", error);
    let context = params.object("context").map_err(invalid)?;
    let mut earlier = context.object("arguments").map_err(invalid)?;
    if !earlier.is_empty() {
        earlier.remove(PAYMENT_KEY);
        let context = Object::default().with("arguments", earlier.to_json());
        forwarded.set("context", context.to_json());
    }
    if forwarded.iter().map(|(_, raw)| raw.len()).sum::<usize>() > MAX_COMPLETION_BYTES {
        return Err(Refusal::invalid(
            "params",
            "a completion request may hold 64 KiB at most",
        ));
    }
    Ok(forwarded)
}

fn completion_reference(server: &Server, params: &Object<'_>) -> Result<String, Refusal> {
    let reference = params
        .object("ref")
        .map_err(|error| Refusal::invalid("ref", error))?;
    let is_on_sale = |kind, name: &str| server.item(&Item::new(kind, name)).is_some();
    let checked = match reference.text("type").as_deref() {
        Some("ref/prompt") => {
            let name = reference.text("name").unwrap_or_default();
            if !is_on_sale(ItemKind::Prompt, &name) {
                return Err(Refusal::not_for_sale(ItemKind::Prompt, &name));
            }
            json!({ "type": "ref/prompt", "name": name })
        }
        Some("ref/resource") => {
            let uri = reference.text("uri").unwrap_or_default();
            if !is_on_sale(ItemKind::Template, &uri) && !is_on_sale(ItemKind::Resource, &uri) {
                return Err(Refusal::not_for_sale(ItemKind::Template, &uri));
            }
            json!({ "type": "ref/resource", "uri": uri })
        }
        _ => {
            return Err(Refusal::invalid(
                "ref",
                "its type must be ref/prompt or ref/resource",
            ));
        }
    };
    Ok(checked.to_string())
}
