//! The HTTP headers in which the stateless revision repeats parts of a request's body.
//!
//! The same list is what Tollbar sends to a server and what it expects from a buyer.

use std::borrow::Cow;

use data_encoding::BASE64;

use crate::{Object, json};

pub const SESSION: &str = "mcp-session-id";
pub const REVISION: &str = "mcp-protocol-version";

/// An argument that a tool's schema marks with `x-mcp-header`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mirror {
    pub header: String,
    path: Vec<String>,
}

pub fn mirrors(schema: &Object<'_>) -> Vec<Mirror> {
    let mut found = Vec::new();
    for (name, property) in schema
        .object("properties")
        .unwrap_or_default()
        .iter()
        .filter(|(_, raw)| raw.contains("x-mcp-header"))
    {
        let property = Object::parse(property).unwrap_or_default();
        let is_token = |name: &Cow<str>| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
        };
        let own = property
            .text("x-mcp-header")
            .filter(is_token)
            .map(|header| format!("mcp-param-{}", header.to_lowercase()));
        for mut mirror in own
            .map(|header| Mirror {
                header,
                path: Vec::new(),
            })
            .into_iter()
            .chain(mirrors(&property))
        {
            mirror.path.insert(0, name.into());
            found.push(mirror);
        }
    }
    found
}

/// Each header's name, and the text that it stands for if the request has one.
pub fn expected<'a>(
    method: &str,
    params: &Object<'_>,
    mirrors: &'a [Mirror],
) -> Vec<(&'a str, Option<String>)> {
    let mut headers = vec![("mcp-method", Some(method.to_owned()))];
    match method {
        "tools/call" | "prompts/get" => {
            headers.push(("mcp-name", params.text("name").map(String::from)))
        }
        "resources/read" => headers.push(("mcp-name", params.text("uri").map(String::from))),
        _ => {}
    }
    headers.extend(mirrors.iter().map(|mirror| {
        (
            &*mirror.header,
            params
                .get("arguments")
                .and_then(|raw| text_at(raw, &mirror.path)),
        )
    }));
    headers
}

fn text_at(raw: &str, path: &[String]) -> Option<String> {
    match path {
        [] if raw.starts_with(['{', '[']) => None,
        [] => Some(json::unquote(raw).unwrap_or(whole(raw).into()).into()),
        [key, rest @ ..] => text_at(Object::parse(raw).ok()?.get(key)?, rest),
    }
}

/// `42.0` and `42` are the same integer.
fn whole(number: &str) -> &str {
    number
        .split_once('.')
        .filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'))
        .map_or(number, |(whole, _)| whole)
}

pub fn encode(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim() == text
        && wrapped(text).is_none();
    if is_plain {
        text.into()
    } else {
        format!("=?base64?{}?=", BASE64.encode(text.as_bytes())).into()
    }
}

/// Whether a header's value stands for this text.
pub fn agrees(value: &str, text: &str) -> bool {
    match wrapped(value) {
        Some(encoded) => BASE64
            .decode(encoded.as_bytes())
            .is_ok_and(|decoded| decoded == text.as_bytes()),
        None => value == text || text.parse::<i64>().is_ok() && whole(value) == text,
    }
}

fn wrapped(value: &str) -> Option<&str> {
    value.strip_prefix("=?base64?")?.strip_suffix("?=")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn marked_arguments_are_mirrored_at_any_depth() {
        let schema = r#"{"properties":{"a":{"x-mcp-header":"A"},"b":{"properties":{"n":{"x-mcp-header":"N"}}},"c":{"x-mcp-header":"C"}}}"#;
        let mirrors = mirrors(&Object::parse(schema).unwrap());
        let params =
            Object::parse(r#"{"name":"t","arguments":{"a":"é","b":{"n":42.0},"c":null}}"#).unwrap();
        let headers = expected("tools/call", &params, &mirrors);
        let headers: Vec<_> = headers
            .iter()
            .map(|(name, text)| (*name, text.as_deref()))
            .skip(1)
            .collect();
        assert_eq!(
            headers,
            [
                ("mcp-name", Some("t")),
                ("mcp-param-a", Some("é")),
                ("mcp-param-n", Some("42")),
                ("mcp-param-c", None)
            ]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), ..ProptestConfig::default() })]

        #[test]
        fn any_text_travels_as_plain_ascii(text in "(=\\?base64\\?)?[a é\r\n\t]{0,5}(\\?=)?") {
            let value = encode(&text);
            prop_assert!(value.bytes().all(|byte| matches!(byte, b' '..=b'~')) && value.trim() == value);
            let other = format!("{text}a");
            prop_assert!(agrees(&value, &text) && !agrees(&value, &other));
        }
    }
}
