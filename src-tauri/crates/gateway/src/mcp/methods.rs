//! What each message does, whichever transport brought it.

use axum::http::HeaderMap;
use serde_json::{Value, json};
use tollbar_mcp::{
    Abilities, ErrorCode, LogLevel, MAX_REQUEST_BYTES, Message, Object, Revision, RpcError, json,
};
use tollbar_pricing::{Item, ItemKind};
use tollbar_tokens::Session;

use super::delivery::Delivery;
use super::notices::{self, Notices};
use super::reply::{Form, Reply};
use super::{Visit, stateless};
use crate::body::{self, Room};
use crate::sale::{self, Call, Caller, Refusal};
use crate::{Gateway, Server};

/// Completions are free, so they stay small.
const MAX_COMPLETION_BYTES: usize = 64 << 10;

pub enum Answer {
    Accepted,
    Reply(Reply),
    Handshake(Reply, Session),
    Delivery(Box<Delivery>),
    Notices(Box<Notices>),
}

/// Reads one message and acts on it. `recognise` learns more about the caller, in the transport's own
/// way. `form` is filled in as far as it gets, so that a refusal can be put into it too.
pub async fn receive(
    gateway: &Gateway,
    visit: Result<Visit, Refusal>,
    (headers, body): (&HeaderMap, axum::body::Body),
    form: &mut Form,
    recognise: impl FnOnce(&mut Visit, Option<(&str, &Object<'_>)>) -> Result<(), Refusal>,
) -> Result<Answer, Refusal> {
    let is_buyer = || {
        visit
            .as_ref()
            .is_ok_and(|visit| visit.is_known_buyer(headers))
    };
    let choose_room = || gateway.rooms.of(is_buyer());
    let (bytes, room) = body::read(choose_room, body, MAX_REQUEST_BYTES).await?;
    let admit = |request: Option<(&str, &Object<'_>)>| {
        let mut visit = visit?;
        recognise(&mut visit, request)?;
        if !visit.server.terms.shares_logs {
            visit.client.log_level = None;
        }
        Ok::<_, Refusal>(visit)
    };
    let unreadable = |cause: &dyn std::fmt::Display| {
        Refusal::Malformed(RpcError::new(
            ErrorCode::PARSE_ERROR,
            format!("The request cannot be read: {cause}."),
        ))
    };
    let text = str::from_utf8(&bytes).map_err(|error| unreadable(&error))?;
    let text =
        json::compact(text.trim_start_matches('\u{feff}')).map_err(|error| unreadable(&error))?;
    match Message::parse(&text).map_err(Refusal::Malformed)? {
        Message::Request { id, method, params } => {
            (form.id, form.method) = (id.into(), method.clone());
            let params =
                Object::parse(&params).map_err(|error| Refusal::invalid("params", error))?;
            let visit = admit(Some((&method, &params)))?;
            form.fit(&visit);
            request(visit, headers, form, &params, room).await
        }
        message => accept(&admit(None)?, message).map(|()| Answer::Accepted),
    }
}

async fn request(
    visit: Visit,
    headers: &HeaderMap,
    form: &Form,
    params: &Object<'_>,
    room: Room,
) -> Result<Answer, Refusal> {
    if let Some(sold) = Call::sold_by(&form.method) {
        let call = Call::parse(&visit.server, sold, params, headers, room);
        let call =
            call.inspect_err(|refusal| sale::report_unreadable(&visit, sold.1, params, refusal))?;
        return Ok(Answer::Delivery(Box::new(Delivery::start(
            visit,
            call,
            form.clone(),
        ))));
    }
    let key = Call::take_key(&mut params.object("_meta").unwrap_or_default());
    let caller = sale::identify_reader(&visit, key.as_deref())?;
    let (features, is_stateless) = (visit.server.catalog.features, form.revision.is_stateless());
    let list = |kind| match params.get("cursor").filter(|cursor| *cursor != "\"\"") {
        Some(_) => Err(Refusal::invalid("cursor", "every list here is one page")),
        None => Ok(form.result(visit.server.listing(
            kind,
            visit.header_key.is_none(),
            form.revision,
        ))),
    };
    let done = |()| form.result("{}");
    Ok(Answer::Reply(match (&*form.method, is_stateless) {
        ("initialize", false) => return Ok(initialize(&visit, form, params)),
        ("server/discover", true) => {
            let mut result = introduction(&visit.server);
            result["supportedVersions"] = json!(stateless::supported());
            form.result(&result.to_string())
        }
        ("ping", false) => done(()),
        ("tools/list", _) => list(ItemKind::Tool)?,
        ("resources/list", _) if features.resources => list(ItemKind::Resource)?,
        ("resources/templates/list", _) if features.resources => list(ItemKind::Template)?,
        ("prompts/list", _) if features.prompts => list(ItemKind::Prompt)?,
        ("completion/complete", _) if features.completions => {
            form.relayed(&complete(&visit, &caller, params).await?, None, None, None)
        }
        ("logging/setLevel", false) if features.logging => {
            set_log_level(&visit, params).map(done)?
        }
        ("resources/subscribe", false) if features.subscriptions => {
            notices::subscribe(&visit, params).await.map(done)?
        }
        ("resources/unsubscribe", false) if features.subscriptions => {
            notices::unsubscribe(&visit, params).map(done)?
        }
        ("subscriptions/listen", true) if !visit.site.is_quick() => {
            return Ok(Answer::Notices(Box::new(
                Notices::listen(visit, key, form, params).await?,
            )));
        }
        (method, _) => return Err(Refusal::Rpc(RpcError::method_not_found(method))),
    }))
}

/// A notification, or the answer to a server's question.
fn accept(visit: &Visit, message: Message<'_>) -> Result<(), Refusal> {
    sale::identify_reader(visit, None)?;
    match message {
        Message::Notification { method, params } if method == "notifications/cancelled" => {
            let params = Object::parse(&params).unwrap_or_default();
            let call = params
                .get("requestId")
                .and_then(|id| visit.callers().running_calls.take(visit.session, id));
            call.inspect(|cancelled| cancelled.cancel());
        }
        Message::Notification { method, .. } if !method.starts_with("notifications/") => {
            let message = format!("Invalid request: {method:.64} needs an \"id\".");
            return Err(Refusal::Malformed(RpcError::new(
                ErrorCode::INVALID_REQUEST,
                message,
            )));
        }
        Message::Response { id, outcome } => {
            if let Some(question) = visit.callers().open_questions.take(visit.session, &id) {
                let _ = question.send(outcome.map(String::from).map_err(String::from));
            }
        }
        _ => {}
    }
    Ok(())
}

/// What both kinds of first contact say. Tasks are left out, since Tollbar runs none.
fn introduction(server: &Server) -> Value {
    let features = server.catalog.features;
    let mut result = json!({ "capabilities": { "tools": { "listChanged": true } } });
    for (has, name, capability) in [
        (
            features.resources,
            "resources",
            json!({ "listChanged": true, "subscribe": features.subscriptions }),
        ),
        (features.prompts, "prompts", json!({ "listChanged": true })),
        (features.completions, "completions", json!({})),
        (features.logging, "logging", json!({})),
    ] {
        if has {
            result["capabilities"][name] = capability;
        }
    }
    if let Some(instructions) = &server.instructions {
        result["instructions"] = instructions.as_str().into();
    }
    result
}

fn initialize(visit: &Visit, form: &Form, params: &Object<'_>) -> Answer {
    let asked = params
        .text("protocolVersion")
        .and_then(|name| Revision::named(&name));
    let revision = asked
        .filter(|asked| !asked.is_stateless())
        .unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
    let abilities = Abilities::read(&params.object("capabilities").unwrap_or_default());
    let mut result = introduction(&visit.server);
    result["protocolVersion"] = json!(revision);
    let result = result.to_string();
    let result = Object::parse(&result)
        .unwrap_or_default()
        .with("serverInfo", &visit.server.info)
        .to_json();
    Answer::Handshake(
        form.result(&result),
        Session {
            nonce: rand::random(),
            server: visit.server.terms.id,
            revision,
            abilities,
        },
    )
}

fn set_log_level(visit: &Visit, params: &Object<'_>) -> Result<(), Refusal> {
    let level = params
        .get("level")
        .and_then(LogLevel::read)
        .ok_or_else(|| Refusal::invalid("params", "\"level\" is not a log level"))?;
    if let Some(session) = &visit.session {
        visit
            .callers()
            .sessions
            .change(session, |state| state.log_level = Some(level));
    }
    Ok(())
}

/// Completes an argument of a prompt or template that is for sale.
async fn complete(visit: &Visit, caller: &Caller, params: &Object<'_>) -> Result<String, Refusal> {
    let reference = params
        .object("ref")
        .map_err(|error| Refusal::invalid("ref", error))?;
    let (kinds, kind_name, field) = match reference.text("type").as_deref() {
        Some("ref/prompt") => (&[ItemKind::Prompt][..], "ref/prompt", "name"),
        Some("ref/resource") => (
            &[ItemKind::Template, ItemKind::Resource][..],
            "ref/resource",
            "uri",
        ),
        _ => {
            return Err(Refusal::invalid(
                "ref",
                "its type must be ref/prompt or ref/resource",
            ));
        }
    };
    let name = reference.text(field).unwrap_or_default();
    if !kinds
        .iter()
        .any(|kind| visit.server.ware(&Item::new(*kind, &*name)).is_some())
    {
        return Err(Refusal::not_for_sale(kinds[0], &name));
    }

    let mut forwarded =
        Object::default().with("ref", json!({ "type": kind_name, field: name }).to_string());
    if let Some(argument) = params.get("argument") {
        forwarded.set("argument", argument);
    }
    let context = params
        .object("context")
        .map_err(|error| Refusal::invalid("context", error))?;
    let mut earlier = context
        .object("arguments")
        .map_err(|error| Refusal::invalid("context", error))?;
    let key = earlier.remove(sale::PAYMENT_KEY);
    if !earlier.is_empty() || key.is_some() {
        forwarded.set(
            "context",
            Object::default()
                .with("arguments", earlier.to_json())
                .to_json(),
        );
    }
    if forwarded.iter().map(|(_, raw)| raw.len()).sum::<usize>() > MAX_COMPLETION_BYTES {
        return Err(Refusal::invalid(
            "params",
            "a completion request may hold 64 KiB at most",
        ));
    }
    if params
        .object("argument")
        .is_ok_and(|argument| argument.text("name").as_deref() == Some(sale::PAYMENT_KEY))
    {
        return Ok(r#"{"completion":{"values":[]}}"#.into());
    }

    let _place = visit.take_place(caller.visitor(visit), true)?;
    let tenant = caller.tenant(visit, visit.wallet);
    let call = tollbar_upstream::Call {
        method: "completion/complete",
        params: forwarded,
        meta: Object::default(),
        mirrors: &[],
        answers: None,
        client: visit.client,
        wants_progress: false,
        events: None,
        tenant: tenant.as_ref(),
        timeout: visit.server.terms.timeout,
        is_free: true,
        withdrawn: None,
    };
    Ok(visit.server.upstream.call(call).await?)
}
