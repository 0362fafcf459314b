//! Takes a request apart into what is priced and forwarded, and what is Tollbar's and stays behind.

use axum::http::HeaderMap;
use tollbar_limits::MemoryPermit;
use tollbar_mcp::{Object, json, translate};
use tollbar_money::Micros;
use tollbar_pricing::{Item, ItemKind};
use tollbar_rails::wallet::{Carriers, Credential};
use tollbar_sale::{Call, PAYMENT_KEY, Refusal, Server};

use crate::auth::sent_key;

/// Where the key goes in a request that has no arguments.
pub const PAYMENT_KEY_META: &str = "tollbar/payment-key";
const PARAMS: [&str; 4] = ["name", "uri", "arguments", "_meta"];
const MAX_NAME_BYTES: usize = 8192;
const MAX_IDEMPOTENCY_KEY_BYTES: usize = 1024;

/// The kind of thing that a method asks for, if that is something that can be sold.
pub fn kind_sold_by(method: &str) -> Option<ItemKind> {
    match method {
        "tools/call" => Some(ItemKind::Tool),
        "resources/read" => Some(ItemKind::Resource),
        "prompts/get" => Some(ItemKind::Prompt),
        _ => None,
    }
}

/// Whether a `_meta` key is Tollbar's or a wallet's. Those pass between buyer and server in neither
/// direction.
pub fn is_payment_meta(key: &str) -> bool {
    let prefixes = ["tollbar/", "x402/", "org.paymentauth/", "mppx/"];
    prefixes.iter().any(|prefix| key.starts_with(prefix))
}

/// Takes the key out of a request's `_meta`.
pub fn take_key(meta: &mut Object<'_>) -> Option<String> {
    sent_key::take(meta, PAYMENT_KEY_META, || false)
}

pub fn parse(
    server: &Server,
    kind: ItemKind,
    params: &Object<'_>,
    headers: &HeaderMap,
    memory: MemoryPermit,
) -> Result<Call, Refusal> {
    check_case(params)?;
    let name = name(kind, params)?;
    let mut item = Item::new(kind, &name);
    let mut arguments = if kind == ItemKind::Resource {
        if let Some(sold_as) = server.item_at(&name) {
            item = sold_as.id.clone();
        }
        Object::default().with("uri", json::quote(&name))
    } else {
        member(params, "arguments")?
    };
    let mut meta = member(params, "_meta")?;

    let in_arguments = sent_key::take(&mut arguments, PAYMENT_KEY, || {
        has_own_payment_key(server, &item)
    });
    let in_meta = take_key(&mut meta);
    let beside_arguments = || sent_key::take(&mut params.clone(), PAYMENT_KEY, || false);
    let payment_key = in_arguments.or(in_meta).or_else(beside_arguments);
    let idempotency_key = idempotency_key(headers, &meta)?;
    let max_price = max_price(headers, &meta)?;
    let credential = Credential::find(Carriers {
        header: |name: &str| headers.get(name)?.to_str().ok(),
        meta: |key: &str| meta.get(key),
    });
    let progress_token = meta.remove("progressToken").filter(|token| token != "null");
    meta.retain(is_forwarded_meta);
    let answers = member(params, "inputResponses")?;
    let round_handle = params.get("requestState");

    Ok(Call {
        name,
        item,
        arguments: arguments.to_json(),
        meta: meta.to_json(),
        payment_key,
        idempotency_key,
        max_price,
        credential: credential.map(Box::new),
        progress_token: progress_token.map(String::from),
        round_handle: round_handle.map(|raw| json::unquote(raw).unwrap_or_default().into()),
        answers: (!answers.is_empty()).then(|| answers.to_json()),
        memory,
    })
}

/// Some servers match keys without regard to case. Other unknown keys are left behind.
fn check_case(params: &Object<'_>) -> Result<(), Refusal> {
    for (key, _) in params.iter() {
        if !PARAMS.contains(&key) && PARAMS.contains(&&*key.to_uppercase().to_lowercase()) {
            let cause = format!("the key \"{key}\" must be in lower case");
            return Err(Refusal::invalid("params", cause));
        }
    }
    Ok(())
}

fn name(kind: ItemKind, params: &Object<'_>) -> Result<String, Refusal> {
    let field = if kind == ItemKind::Resource {
        "uri"
    } else {
        "name"
    };
    match params.text(field) {
        Some(name) if name.len() <= MAX_NAME_BYTES => Ok(name.into()),
        _ => {
            let cause = format!("\"{field}\" must name a {}", kind.as_str());
            Err(Refusal::invalid("params", cause))
        }
    }
}

/// A member that must be an object. Some clients send an empty string for an empty one.
fn member<'a>(params: &'a Object<'_>, key: &'static str) -> Result<Object<'a>, Refusal> {
    match params.get(key) {
        Some("\"\"") => Ok(Object::default()),
        _ => params
            .object(key)
            .map_err(|error| Refusal::invalid(key, error)),
    }
}

fn is_forwarded_meta(key: &str) -> bool {
    // A token of the caller's choosing could point a lax server's progress at someone else's call.
    let is_progress_token = || key.to_uppercase() == "PROGRESSTOKEN";
    !is_payment_meta(key) && !key.starts_with(translate::RESERVED_META) && !is_progress_token()
}

/// A tool may have an argument of this name itself. It gets every value that is not a Tollbar key.
fn has_own_payment_key(server: &Server, item: &Item) -> bool {
    let Some(item) = server.item(item) else {
        return false;
    };
    let fields = item.definition.fields();
    let schema = fields.object("inputSchema").unwrap_or_default();
    let properties = schema.object("properties").unwrap_or_default();
    properties.get(PAYMENT_KEY).is_some()
}

fn idempotency_key(headers: &HeaderMap, meta: &Object<'_>) -> Result<Option<String>, Refusal> {
    let header = headers
        .get("idempotency-key")
        .map(|value| String::from_utf8_lossy(value.as_bytes()));
    let Some(sent) = header.as_deref().or(meta.get("tollbar/idempotency-key")) else {
        return Ok(None);
    };
    // The header's standard form is a quoted string, and its usual form a bare one.
    let key = json::unquote(sent).unwrap_or(sent.into());
    if key.len() > MAX_IDEMPOTENCY_KEY_BYTES {
        let cause = format!("it is longer than {MAX_IDEMPOTENCY_KEY_BYTES} bytes");
        return Err(Refusal::invalid("idempotency key", cause));
    }
    Ok((!key.is_empty()).then(|| key.into()))
}

/// The lowest of all that were sent. One that cannot be read is refused, never ignored.
fn max_price(headers: &HeaderMap, meta: &Object<'_>) -> Result<Option<Micros>, Refusal> {
    let in_headers = headers.get_all("tollbar-max-price-micros").iter();
    let in_headers = in_headers.map(|value| value.to_str().unwrap_or_default());
    let mut prices = Vec::new();
    for raw in in_headers.chain(meta.get("tollbar/max-price-micros")) {
        let Ok(micros) = raw.trim_matches('"').parse::<u64>() else {
            let cause = "it must be a whole number of millionths of a dollar, so 20000 for $0.02";
            return Err(Refusal::invalid("maximum price", cause));
        };
        prices.push(Micros(micros.try_into().unwrap_or(i64::MAX)));
    }
    Ok(prices.into_iter().min())
}
