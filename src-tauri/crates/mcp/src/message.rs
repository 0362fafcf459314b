//! Reading and writing JSON-RPC messages. Ids, params and results are raw JSON.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;

use crate::{ErrorCode, Object, json};

#[derive(Debug, PartialEq)]
pub enum Message<'a> {
    Request {
        id: Cow<'a, str>,
        method: String,
        params: Cow<'a, str>,
    },
    Notification {
        method: String,
        params: Cow<'a, str>,
    },
    /// The `result`, or else the `error` object.
    Response {
        id: Cow<'a, str>,
        outcome: Result<Cow<'a, str>, Cow<'a, str>>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    pub code: ErrorCode,
    pub message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl RpcError {
    pub fn new(code: ErrorCode, message: impl ToString) -> RpcError {
        RpcError {
            code,
            message: message.to_string(),
            data: Value::Null,
        }
    }

    pub fn method_not_found(method: &str) -> RpcError {
        RpcError::new(
            ErrorCode::METHOD_NOT_FOUND,
            format!("Method not found: {method:.64}"),
        )
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an error always serializes")
    }
}

impl<'a> Message<'a> {
    const MAX_ID_BYTES: usize = 1024;

    /// Reads one message from text that has been through [`json::compact`]. Absent or empty params read as `{}`.
    pub fn parse(text: &'a str) -> Result<Message<'a>, RpcError> {
        let invalid = |reason: &str| {
            RpcError::new(
                ErrorCode::INVALID_REQUEST,
                format!("Invalid request: {reason}."),
            )
        };
        if text.starts_with('[') {
            return Err(invalid(
                "batches are not accepted, so send each message by itself",
            ));
        }
        let mut envelope = Object::parse(text).map_err(|error| match error.is_json {
            true => invalid(&error.to_string()),
            false => RpcError::new(
                ErrorCode::PARSE_ERROR,
                format!("The message is not valid JSON: {error}."),
            ),
        })?;
        if envelope.text("jsonrpc").as_deref() != Some("2.0") {
            return Err(invalid("\"jsonrpc\" must be \"2.0\""));
        }
        let id = envelope.remove("id");
        let is_id = |id: &str| {
            id.starts_with(|c| matches!(c, '"' | '-' | '0'..='9')) && id.len() <= Self::MAX_ID_BYTES
        };
        if id.as_deref().is_some_and(|id| !is_id(id)) {
            return Err(invalid("\"id\" must be a number or a short string"));
        }

        if let Some(method) = envelope.remove("method") {
            let method = json::unquote(&method)
                .ok_or_else(|| invalid("\"method\" must be a string"))?
                .into_owned();
            let params = envelope
                .remove("params")
                .filter(|params| !matches!(&**params, "null" | "[]"))
                .unwrap_or("{}".into());
            return Ok(match id {
                Some(id) => Message::Request { id, method, params },
                None => Message::Notification { method, params },
            });
        }
        match (
            id,
            envelope.remove("error").filter(|error| error != "null"),
            envelope.remove("result"),
        ) {
            (Some(id), Some(error), _) => Ok(Message::Response {
                id,
                outcome: Err(error),
            }),
            (Some(id), None, Some(result)) => Ok(Message::Response {
                id,
                outcome: Ok(result),
            }),
            _ => Err(invalid("it has no \"method\"")),
        }
    }
}

const START: &str = r#"{"jsonrpc":"2.0","#;

pub fn request(id: &str, method: &str, params: &str) -> String {
    [
        START,
        r#""id":"#,
        id,
        r#","method":"#,
        &json::quote(method),
        r#","params":"#,
        params,
        "}",
    ]
    .concat()
}

pub fn notification(method: &str, params: &str) -> String {
    [
        START,
        r#""method":"#,
        &json::quote(method),
        r#","params":"#,
        params,
        "}",
    ]
    .concat()
}

pub fn result(id: &str, result: &str) -> String {
    [START, r#""id":"#, id, r#","result":"#, result, "}"].concat()
}

pub fn error(id: &str, error: &str) -> String {
    [START, r#""id":"#, id, r#","error":"#, error, "}"].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back() {
        let id = "9007199254740993";
        let params = r#"{"a":1}"#;
        let expected = Message::Request {
            id: id.into(),
            method: "tools/call".into(),
            params: params.into(),
        };
        assert_eq!(
            Message::parse(&request(id, "tools/call", params)),
            Ok(expected)
        );
        let expected = Message::Response {
            id: id.into(),
            outcome: Err(params.into()),
        };
        assert_eq!(Message::parse(&error(id, params)), Ok(expected));
    }

    #[test]
    fn a_method_may_be_written_with_escapes() {
        let expected = Message::Notification {
            method: "notifications/initialized".into(),
            params: "{}".into(),
        };
        assert_eq!(
            Message::parse(r#"{"jsonrpc":"2.0","method":"notifications\/initialized"}"#),
            Ok(expected)
        );
    }

    #[test]
    fn doubtful_envelopes_are_refused() {
        for text in [
            r#"[{"jsonrpc":"2.0","id":1,"method":"ping"}]"#,
            r#"{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}"#,
            r#"{"jsonrpc":"2.0","id":null,"method":"tools/call"}"#,
            r#"{"jsonrpc":"2.0","id":{},"method":"tools/call"}"#,
            r#"{"jsonrpc":"2.0","id":1,"Method":"tools/call"}"#,
            r#"{"id":1,"method":"ping"}"#,
        ] {
            assert_eq!(
                Message::parse(text).unwrap_err().code,
                ErrorCode::INVALID_REQUEST,
                "{text}"
            );
        }
        assert_eq!(
            Message::parse("{").unwrap_err().code,
            ErrorCode::PARSE_ERROR
        );
    }
}
