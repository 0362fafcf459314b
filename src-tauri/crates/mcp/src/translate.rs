//! Every difference between revisions in what a message holds.
//!
//! A buyer and a server may each speak any revision. Requests are stripped on the way in and dressed
//! for the server on the way out; results, errors and listings are dressed for the buyer.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::{Abilities, Client, ErrorCode, LogLevel, Object, Revision, RpcError, json};

pub const REVISION: &str = "io.modelcontextprotocol/protocolVersion";
pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
/// The protocol's own `_meta` keys, which describe one hop and are never relayed.
pub const RESERVED_META: &str = "io.modelcontextprotocol/";

const URL_ELICITATION_REQUIRED: ErrorCode = ErrorCode(-32042);

pub fn client_info() -> Value {
    json!({ "name": "tollbar", "version": env!("CARGO_PKG_VERSION") })
}

/// Reads what a stateless request says about its caller.
pub fn stateless_client(revision: Revision, meta: &Object<'_>) -> Result<Client, RpcError> {
    let invalid = |key: &str| {
        RpcError::new(
            ErrorCode::INVALID_PARAMS,
            format!("Invalid params: _meta needs a valid {key}."),
        )
    };
    meta.get(REVISION).ok_or_else(|| invalid(REVISION))?;
    let capabilities = meta
        .get(CAPABILITIES)
        .and_then(|raw| Object::parse(raw).ok())
        .ok_or_else(|| invalid(CAPABILITIES))?;
    let log_level = meta
        .get(LOG_LEVEL)
        .map(|raw| LogLevel::read(raw).ok_or_else(|| invalid(LOG_LEVEL)))
        .transpose()?;
    Ok(Client {
        revision,
        abilities: Abilities::read(&capabilities),
        log_level,
    })
}

/// Adds to a request's `_meta` what a stateless server needs to know about its caller.
pub fn request_meta(
    server: Revision,
    abilities: Abilities,
    log_level: Option<LogLevel>,
    meta: &mut Object<'_>,
) {
    if server.is_stateless() {
        meta.set(REVISION, json::quote(server.as_str()));
        meta.set(CAPABILITIES, abilities.declared().to_string());
        meta.set(CLIENT_INFO, client_info().to_string());
        if let Some(level) = log_level {
            meta.set(LOG_LEVEL, json!(level).to_string());
        }
    }
}

pub fn result(buyer: Revision, method: &str, result: &mut Object<'_>) {
    if !buyer.is_stateless() {
        result.retain(|key| !matches!(key, "resultType" | "ttlMs" | "cacheScope"));
        // Before the stateless revision, structured content could only be an object.
        match result.get("structuredContent") {
            Some(value) if value.starts_with('{') => {}
            Some(value) => result.set("structuredContent", format!(r#"{{"result":{value}}}"#)),
            // It may be there as a null.
            None => drop(result.remove("structuredContent")),
        }
    } else if result
        .get("resultType")
        .is_none_or(|kind| kind == "\"complete\"")
    {
        result.set("resultType", "\"complete\"");
        if method.ends_with("/list") || matches!(method, "resources/read" | "server/discover") {
            if result.get("ttlMs").is_none() {
                result.set("ttlMs", "0");
            }
            // A shared cache would hand one buyer's purchase to the next.
            result.set("cacheScope", "\"private\"");
        }
    }
    if buyer < Revision::V2025_06_18 {
        older_content(buyer, result);
    }
}

/// Rewrites the kinds of content that an older client would reject.
fn older_content(buyer: Revision, result: &mut Object<'_>) {
    let message = |raw: &str| {
        let message = Object::parse(raw).ok()?;
        let block = older_block(buyer, message.get("content")?)?;
        Some(message.with("content", block).to_json())
    };
    let block = |raw: &str| older_block(buyer, raw);
    for (field, rewrite) in [
        ("content", &block as &dyn Fn(&str) -> Option<String>),
        ("messages", &message),
    ] {
        if let Some(entries) = result.get(field).and_then(json::elements) {
            let entries: Vec<Cow<str>> = entries
                .into_iter()
                .map(|raw| rewrite(raw).map_or(raw.into(), Cow::Owned))
                .collect();
            result.set(field, format!("[{}]", entries.join(",")));
        }
    }
}

fn older_block(buyer: Revision, raw: &str) -> Option<String> {
    let block = Object::parse(raw).ok()?;
    match &*block.text("type")? {
        "resource_link" => {
            let text = format!(
                "{}: {}",
                block.text("name").unwrap_or("Resource".into()),
                block.text("uri")?
            );
            Some(json!({ "type": "text", "text": text }).to_string())
        }
        "audio" if buyer < Revision::V2025_03_26 => {
            let kind = block.get("mimeType")?;
            let data = block.get("data")?;
            Some(format!(
                r#"{{"type":"resource","resource":{{"uri":"audio:content","mimeType":{kind},"blob":{data}}}}}"#
            ))
        }
        _ => None,
    }
}

/// A tool's entry in a listing. Its output schema has to agree with what [`result`] does to its output.
pub fn tool(buyer: Revision, tool: &mut Object<'_>) {
    let is_object = tool
        .object("outputSchema")
        .is_ok_and(|schema| schema.get("type") == Some("\"object\""));
    if !buyer.is_stateless() && !is_object {
        tool.remove("outputSchema");
    }
    // Tollbar runs no tasks, so no tool may ask for one.
    if let Some(execution) = tool
        .object("execution")
        .ok()
        .filter(|execution| execution.get("taskSupport").is_some())
    {
        tool.set(
            "execution",
            execution.with("taskSupport", "\"forbidden\"").to_json(),
        );
    }
}

/// An error object, with the code that the buyer's revision has for it.
pub fn error<'a>(buyer: Revision, method: &str, raw: &'a str) -> Cow<'a, str> {
    let Ok(error) = Object::parse(raw) else {
        return raw.into();
    };
    let names_a_uri = || {
        error
            .object("data")
            .is_ok_and(|data| data.get("uri").is_some())
    };
    let code = match (error_code(&error), buyer.is_stateless()) {
        (Some(ErrorCode::RESOURCE_NOT_FOUND), true) => ErrorCode::INVALID_PARAMS,
        (Some(URL_ELICITATION_REQUIRED), true) => ErrorCode::INTERNAL_ERROR,
        (Some(ErrorCode::INVALID_PARAMS), false)
            if method.starts_with("resources/") && names_a_uri() =>
        {
            ErrorCode::RESOURCE_NOT_FOUND
        }
        _ => return raw.into(),
    };
    error.with("code", code.0.to_string()).to_json().into()
}

pub fn error_code(error: &Object<'_>) -> Option<ErrorCode> {
    error.get("code")?.parse().ok().map(ErrorCode)
}

/// The params of a server's question, as the buyer's revision has them. `id` names the question.
pub fn question(buyer: Revision, id: &str, params: &str) -> String {
    let mut params = Object::parse(params).unwrap_or_default();
    // The server's token would mean nothing to the buyer.
    params.remove("_meta");
    if !buyer.is_stateless()
        && params.get("mode") == Some("\"url\"")
        && params.get("elicitationId").is_none()
    {
        params.set("elicitationId", json::quote(id));
    }
    params.to_json()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dressed(buyer: Revision, method: &str, raw: &str) -> String {
        let mut fields = Object::parse(raw).unwrap();
        result(buyer, method, &mut fields);
        fields.to_json()
    }

    #[test]
    fn an_old_result_gains_what_the_stateless_revision_requires() {
        assert_eq!(
            dressed(Revision::NEWEST, "tools/call", r#"{"x":1}"#),
            r#"{"x":1,"resultType":"complete"}"#
        );
        assert_eq!(
            dressed(
                Revision::NEWEST,
                "resources/read",
                r#"{"cacheScope":"public"}"#
            ),
            r#"{"cacheScope":"private","resultType":"complete","ttlMs":0}"#
        );
    }

    #[test]
    fn a_new_result_loses_what_an_old_client_would_reject() {
        let new = r#"{"resultType":"complete","structuredContent":[1],"content":[{"type":"resource_link","name":"a","uri":"x:1"}]}"#;
        let link = r#"[{"type":"resource_link","name":"a","uri":"x:1"}]"#;
        assert_eq!(
            dressed(Revision::V2025_06_18, "tools/call", new),
            format!(r#"{{"structuredContent":{{"result":[1]}},"content":{link}}}"#)
        );
        let nothing = dressed(
            Revision::V2025_06_18,
            "tools/call",
            r#"{"structuredContent":null}"#,
        );
        assert_eq!(nothing, "{}");
        assert!(dressed(Revision::V2025_03_26, "tools/call", new).contains(r#""text":"a: x:1""#));

        let audio = r#"{"messages":[{"role":"user","content":{"type":"audio","mimeType":"audio/wav","data":"AA=="}}]}"#;
        assert_eq!(dressed(Revision::V2025_03_26, "prompts/get", audio), audio);
        assert!(dressed(Revision::V2024_11_05, "prompts/get", audio).contains(r#""blob":"AA==""#));
    }

    #[test]
    fn a_missing_resource_has_each_revisions_code() {
        let old = r#"{"code":-32002,"data":{"uri":"x:1"}}"#;
        let new = r#"{"code":-32602,"data":{"uri":"x:1"}}"#;
        assert_eq!(error(Revision::NEWEST, "resources/read", old), new);
        assert_eq!(error(Revision::V2025_11_25, "resources/read", new), old);
        assert_eq!(error(Revision::V2025_11_25, "tools/call", new), new);
    }
}
