//! Takes a call apart into what is priced and forwarded, and what is Tollbar's and stays behind.

use axum::http::HeaderMap;
use tollbar_mcp::{Object, json};
use tollbar_pricing::Item;

use super::Refusal;
use crate::body::Room;
use crate::{Server, keys};

pub const PAYMENT_KEY: &str = "payment_key";
const PARAMS: [&str; 3] = ["name", "arguments", "_meta"];
const MAX_NAME_BYTES: usize = 1024;
const MAX_IDEMPOTENCY_KEY_BYTES: usize = 1024;
/// Tollbar's own `_meta` keys, and wallets' credentials.
const PRIVATE_META: [&str; 3] = ["tollbar/", "x402/", "org.paymentauth/"];

pub struct Call {
    pub item: Item,
    /// A JSON object, without the payment key.
    pub arguments: String,
    /// A JSON object: the caller's `_meta`, less what stays behind.
    pub meta: String,
    pub payment_key: Option<String>,
    pub idempotency_key: Option<String>,
    /// Raw JSON.
    pub progress_token: Option<String>,
    _room: Room,
}

impl Call {
    pub fn parse(server: &Server, params: Object<'_>, headers: &HeaderMap, room: Room) -> Result<Call, Refusal> {
        // Some servers match keys without regard to case. Other unknown keys are left behind.
        let resembles_a_param =
            |key: &str| !PARAMS.contains(&key) && PARAMS.contains(&&*key.to_uppercase().to_lowercase());
        if let Some((key, _)) = params.iter().find(|(key, _)| resembles_a_param(key)) {
            return Err(Refusal::invalid("params", format_args!("the key \"{key}\" must be in lower case")));
        }
        let name = params.text("name").filter(|name| name.len() <= MAX_NAME_BYTES);
        let item = Item::tool(name.ok_or_else(|| Refusal::invalid("params", "\"name\" must be the name of a tool"))?);

        let mut arguments = params.object("arguments").map_err(|error| Refusal::invalid("arguments", error))?;
        let payment_key = take_payment_key(server, &item, &mut arguments)?;

        let mut meta = params.object("_meta").map_err(|error| Refusal::invalid("_meta", error))?;
        let idempotency_key = idempotency_key(headers, &meta)?;
        let progress_token = meta.remove("progressToken").filter(|token| token != "null").map(String::from);
        meta.retain(|key| !PRIVATE_META.iter().any(|prefix| key.starts_with(prefix)) && !is_progress_token(key));

        let (arguments, meta) = (arguments.to_json(), meta.to_json());
        Ok(Call { item, arguments, meta, payment_key, idempotency_key, progress_token, _room: room })
    }

    pub fn params(&self) -> Object<'_> {
        Object::default().with("name", json::quote(&self.item.name)).with("arguments", &self.arguments)
    }
}

/// A token of the caller's choosing could point a lax server's progress at someone else's call.
fn is_progress_token(key: &str) -> bool {
    key.to_uppercase() == "PROGRESSTOKEN"
}

fn take_payment_key(server: &Server, item: &Item, arguments: &mut Object<'_>) -> Result<Option<String>, Refusal> {
    let text = arguments.text(PAYMENT_KEY).map(|text| keys::tidy(&text).to_owned());
    let is_sent = arguments.get(PAYMENT_KEY).is_some();
    if is_sent && text.as_deref().and_then(keys::claimed_mode).is_none() && has_own_payment_key(server, item) {
        return Ok(None);
    }
    arguments.remove(PAYMENT_KEY);
    match text {
        None if is_sent => Err(Refusal::invalid("arguments", "payment_key must be a string")),
        // Models fill optional fields with an empty string.
        text => Ok(text.filter(|text| !text.is_empty())),
    }
}

/// A tool may have an argument of this name itself. It gets every value that is not a Tollbar key.
fn has_own_payment_key(server: &Server, item: &Item) -> bool {
    let declared = |fields: Object<'_>| {
        Some(fields.object("inputSchema").ok()?.object("properties").ok()?.get(PAYMENT_KEY).is_some())
    };
    server.ware(item).and_then(|ware| declared(ware.definition.fields())).unwrap_or(false)
}

fn idempotency_key(headers: &HeaderMap, meta: &Object<'_>) -> Result<Option<String>, Refusal> {
    // The header's standard form is a quoted string, and its usual form a bare one.
    let header = headers.get("idempotency-key").map(|value| String::from_utf8_lossy(value.as_bytes()));
    let sent = header.as_deref().or(meta.get("tollbar/idempotency-key"));
    match sent.map(|raw| json::unquote(raw).unwrap_or(raw.into())) {
        Some(key) if key.len() > MAX_IDEMPOTENCY_KEY_BYTES => Err(Refusal::invalid(
            "idempotency key",
            format_args!("it is longer than {MAX_IDEMPOTENCY_KEY_BYTES} bytes"),
        )),
        key => Ok(key.filter(|key| !key.is_empty()).map(String::from)),
    }
}
