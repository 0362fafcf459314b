//! What a page was sent: a form, a flat JSON object, or a query.

use std::collections::HashMap;

use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::Response;
use tollbar_mcp::{Object, json};
use url::form_urlencoded;

use super::page::Notice;
use crate::limits::body;
use crate::listener::Listener;

const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_FIELDS: usize = 32;

pub struct Fields {
    pub headers: HeaderMap,
    values: HashMap<String, String>,
}

impl Fields {
    pub async fn read(listener: &Listener, request: Request) -> Result<Fields, Box<Response>> {
        let (head, body) = request.into_parts();
        let read = body::read(|| &listener.sales.memory.strangers, body, MAX_BODY_BYTES).await;
        let (bytes, _memory) = read.map_err(|error| {
            Notice::new(error.status(), "The form was not accepted", error).respond(&head.headers)
        })?;
        let pairs = |text| {
            form_urlencoded::parse(text)
                .take(MAX_FIELDS)
                .map(|(name, value)| (name.into_owned(), value.into_owned()))
        };
        let mut values: HashMap<_, _> =
            pairs(head.uri.query().unwrap_or_default().as_bytes()).collect();
        match str::from_utf8(&bytes)
            .ok()
            .and_then(|text| Object::parse(text).ok())
        {
            // A number keeps its own digits, so that no amount passes through a float.
            Some(object) => {
                values.extend(object.iter().take(MAX_FIELDS).map(|(name, raw)| {
                    (name.into(), json::unquote(raw).unwrap_or(raw.into()).into())
                }))
            }
            None => values.extend(pairs(&bytes)),
        }
        Ok(Fields {
            headers: head.headers,
            values,
        })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }
}
