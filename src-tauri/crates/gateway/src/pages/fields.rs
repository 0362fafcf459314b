//! What a page was sent: a form, a flat JSON object, or a query.

use std::collections::HashMap;
use std::convert::Infallible;

use axum::body::Body;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use tollbar_limits::MemoryPermit;
use tollbar_mcp::{Object, json};
use url::form_urlencoded;

use super::page::Notice;
use crate::auth::header_text;
use crate::limits::body;
use crate::listener::Listener;

const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_FIELDS: usize = 32;

pub struct Fields {
    pub headers: HeaderMap,
    values: HashMap<String, String>,
    _memory: MemoryPermit,
}

impl Fields {
    pub async fn read(listener: &Listener, head: &Parts, body: Body) -> Result<Fields, Notice> {
        let read = body::read_strangers(&listener.sales, body, MAX_BODY_BYTES).await;
        let (bytes, memory) =
            read.map_err(|error| Notice::new(error.status(), "The form was not accepted", error))?;

        let mut values = HashMap::new();
        // Anyone can send a person a link, so its query must add nothing to the form on its page.
        let is_browsers_form = head.headers.contains_key(header::ORIGIN) && !bytes.is_empty();
        if !is_browsers_form {
            values.extend(form_pairs(head.uri.query().unwrap_or_default().as_bytes()));
        }
        let text = str::from_utf8(&bytes).unwrap_or_default();
        match Object::parse(text) {
            Ok(object) => {
                for (name, raw) in object.iter().take(MAX_FIELDS) {
                    // A number keeps its own digits, so that no amount passes through a float.
                    let value = json::unquote(raw).unwrap_or(raw.into());
                    values.insert(name.into(), value.into());
                }
            }
            Err(_) => values.extend(form_pairs(&bytes)),
        }
        Ok(Fields {
            headers: head.headers.clone(),
            values,
            _memory: memory,
        })
    }

    pub fn of_query(head: Parts) -> Fields {
        Fields {
            values: form_pairs(head.uri.query().unwrap_or_default().as_bytes()).collect(),
            headers: head.headers,
            _memory: MemoryPermit::default(),
        }
    }

    /// Whether a browser will keep the answer in its history. It cannot go back to the answer to a form, so it
    /// is redirected to a page that shows the same.
    pub fn is_navigation(&self) -> bool {
        header_text(&self.headers, "sec-fetch-mode") == Some("navigate")
    }

    pub fn has_cookies(&self) -> bool {
        self.headers.contains_key(header::COOKIE)
    }

    /// The start of each of these fields, for a page that shows what was wrong with them.
    pub fn as_query(&self, names: &[&str]) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        for name in names {
            if let Some(value) = self.get(name) {
                query.append_pair(name, &format!("{value:.64}"));
            }
        }
        query.finish()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }
}

/// The variable part of a page's path. It is empty if that is not text, so that the page can say what is wrong.
pub struct Segment(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Segment {
    type Rejection = Infallible;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Segment, Infallible> {
        let path = Path::<String>::from_request_parts(head, state).await;
        Ok(Segment(path.map(|Path(text)| text).unwrap_or_default()))
    }
}

fn form_pairs(form: &[u8]) -> impl Iterator<Item = (String, String)> {
    form_urlencoded::parse(form).into_owned().take(MAX_FIELDS)
}
