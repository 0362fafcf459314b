//! Takes a call apart into what is priced and forwarded, and what is Tollbar's and stays behind.

use axum::http::HeaderMap;
use tollbar_mcp::{Object, json, translate};
use tollbar_money::Micros;
use tollbar_pricing::{Item, ItemKind};
use tollbar_rails::wallet::{Carriers, Credential};

use super::Refusal;
use crate::body::Room;
use crate::{Server, sent_key};

pub const PAYMENT_KEY: &str = "payment_key";
/// Where the key goes in a request that has no arguments.
pub const PAYMENT_KEY_META: &str = "tollbar/payment-key";
const PARAMS: [&str; 4] = ["name", "uri", "arguments", "_meta"];
const MAX_NAME_BYTES: usize = 8192;
const MAX_IDEMPOTENCY_KEY_BYTES: usize = 1024;
/// The `_meta` keys of Tollbar and of wallets. They pass between buyer and server in neither direction.
pub const PAYMENT_META: [&str; 4] = ["tollbar/", "x402/", "org.paymentauth/", "mppx/"];

/// A request for something that can be sold: a tool's call, a resource's contents, or a prompt.
pub struct Call {
    pub method: &'static str,
    /// The name or URI that was asked for.
    pub name: String,
    /// What prices it. For a URI this may be a template.
    pub item: Item,
    /// A JSON object, without the payment key. For a resource it holds the URI.
    pub arguments: String,
    /// A JSON object: the caller's `_meta`, less what stays behind.
    pub meta: String,
    pub payment_key: Option<String>,
    pub idempotency_key: Option<String>,
    /// The most that the caller will pay.
    pub max_price: Option<Micros>,
    /// A wallet's payment, or why it cannot be read.
    pub credential: Option<Box<Result<Credential, String>>>,
    /// Raw JSON.
    pub progress_token: Option<String>,
    /// In a later round: the handle from the round before, and the answers to its questions.
    pub handle: Option<String>,
    pub answers: Option<String>,
    _room: Room,
}

impl Call {
    /// The method, and the kind of thing that it asks for.
    pub fn sold_by(method: &str) -> Option<(&'static str, ItemKind)> {
        let sold = [
            ("tools/call", ItemKind::Tool),
            ("resources/read", ItemKind::Resource),
            ("prompts/get", ItemKind::Prompt),
        ];
        sold.into_iter().find(|(name, _)| *name == method)
    }

    pub fn parse(
        server: &Server,
        (method, kind): (&'static str, ItemKind),
        params: &Object<'_>,
        headers: &HeaderMap,
        room: Room,
    ) -> Result<Call, Refusal> {
        // Some servers match keys without regard to case. Other unknown keys are left behind.
        let resembles_a_param = |key: &str| {
            !PARAMS.contains(&key) && PARAMS.contains(&&*key.to_uppercase().to_lowercase())
        };
        if let Some((key, _)) = params.iter().find(|(key, _)| resembles_a_param(key)) {
            return Err(Refusal::invalid(
                "params",
                format_args!("the key \"{key}\" must be in lower case"),
            ));
        }
        let field = if kind == ItemKind::Resource {
            "uri"
        } else {
            "name"
        };
        let name = params
            .text(field)
            .filter(|name| name.len() <= MAX_NAME_BYTES)
            .map(String::from);
        let name = name.ok_or_else(|| {
            Refusal::invalid(
                "params",
                format_args!("\"{field}\" must name a {}", kind.as_str()),
            )
        })?;
        let object = |key| match params.get(key) {
            Some("\"\"") => Ok(Object::default()),
            _ => params
                .object(key)
                .map_err(|error| Refusal::invalid(key, error)),
        };

        let (item, mut arguments) = match kind {
            ItemKind::Resource => {
                let item = server
                    .ware_at(&name)
                    .map_or_else(|| Item::new(kind, &name), |ware| ware.item.clone());
                (item, Object::default().with("uri", json::quote(&name)))
            }
            _ => (Item::new(kind, &name), object("arguments")?),
        };
        let mut meta = object("_meta")?;
        let in_arguments = sent_key::take(&mut arguments, PAYMENT_KEY, || {
            has_own_payment_key(server, &item)
        });
        let in_meta = Call::take_key(&mut meta);
        let beside_arguments = || sent_key::take(&mut params.clone(), PAYMENT_KEY, || false);
        let payment_key = in_arguments.or(in_meta).or_else(beside_arguments);
        let idempotency_key = idempotency_key(headers, &meta)?;
        let max_price = max_price(headers, &meta)?;
        let carriers = Carriers {
            header: |name: &str| headers.get(name)?.to_str().ok(),
            meta: |key: &str| meta.get(key),
        };
        let credential = Credential::find(carriers).map(Box::new);
        let progress_token = meta
            .remove("progressToken")
            .filter(|token| token != "null")
            .map(String::from);
        meta.retain(|key| {
            !PAYMENT_META
                .iter()
                .chain([&translate::RESERVED_META])
                .any(|prefix| key.starts_with(prefix))
                && !is_progress_token(key)
        });

        let answers = Some(object("inputResponses")?)
            .filter(|answers| !answers.is_empty())
            .map(|answers| answers.to_json());
        let handle = params
            .get("requestState")
            .map(|raw| json::unquote(raw).unwrap_or_default().into());
        let (arguments, meta) = (arguments.to_json(), meta.to_json());
        Ok(Call {
            method,
            name,
            item,
            arguments,
            meta,
            payment_key,
            idempotency_key,
            max_price,
            credential,
            progress_token,
            handle,
            answers,
            _room: room,
        })
    }

    /// Takes the key out of a request's `_meta`.
    pub fn take_key(meta: &mut Object<'_>) -> Option<String> {
        sent_key::take(meta, PAYMENT_KEY_META, || false)
    }

    pub fn has_arguments(&self) -> bool {
        matches!(self.item.kind, ItemKind::Tool | ItemKind::Prompt)
    }

    pub fn params(&self) -> Object<'_> {
        match self.has_arguments() {
            true => Object::default()
                .with("name", json::quote(&self.name))
                .with("arguments", &self.arguments),
            false => Object::default().with("uri", json::quote(&self.name)),
        }
    }
}

/// A token of the caller's choosing could point a lax server's progress at someone else's call.
fn is_progress_token(key: &str) -> bool {
    key.to_uppercase() == "PROGRESSTOKEN"
}

/// A tool may have an argument of this name itself. It gets every value that is not a Tollbar key.
fn has_own_payment_key(server: &Server, item: &Item) -> bool {
    let declared = |fields: Object<'_>| {
        Some(
            fields
                .object("inputSchema")
                .ok()?
                .object("properties")
                .ok()?
                .get(PAYMENT_KEY)
                .is_some(),
        )
    };
    server
        .ware(item)
        .and_then(|ware| declared(ware.definition.fields()))
        .unwrap_or(false)
}

fn idempotency_key(headers: &HeaderMap, meta: &Object<'_>) -> Result<Option<String>, Refusal> {
    // The header's standard form is a quoted string, and its usual form a bare one.
    let header = headers
        .get("idempotency-key")
        .map(|value| String::from_utf8_lossy(value.as_bytes()));
    let sent = header.as_deref().or(meta.get("tollbar/idempotency-key"));
    match sent.map(|raw| json::unquote(raw).unwrap_or(raw.into())) {
        Some(key) if key.len() > MAX_IDEMPOTENCY_KEY_BYTES => Err(Refusal::invalid(
            "idempotency key",
            format_args!("it is longer than {MAX_IDEMPOTENCY_KEY_BYTES} bytes"),
        )),
        key => Ok(key.filter(|key| !key.is_empty()).map(String::from)),
    }
}

/// The lowest of all that were sent. One that cannot be read is refused, never ignored.
fn max_price(headers: &HeaderMap, meta: &Object<'_>) -> Result<Option<Micros>, Refusal> {
    let in_headers = headers
        .get_all("tollbar-max-price-micros")
        .iter()
        .map(|value| value.to_str().unwrap_or_default());
    let read = |raw: &str| {
        raw.trim_matches('"')
            .parse::<u64>()
            .map(|micros| Micros(micros.try_into().unwrap_or(i64::MAX)))
    };
    let all: Result<Vec<Micros>, _> = in_headers
        .chain(meta.get("tollbar/max-price-micros"))
        .map(read)
        .collect();
    let unreadable = |_| {
        Refusal::invalid(
            "maximum price",
            "it must be a whole number of millionths of a dollar, so 20000 for $0.02",
        )
    };
    Ok(all.map_err(unreadable)?.into_iter().min())
}
