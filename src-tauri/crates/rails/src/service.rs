//! JSON over HTTP to a payment service.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

const MAX_ANSWER_BYTES: usize = 4 << 20;

/// The text completes a sentence that starts with the service's name. It holds no URL, since a node's has its key.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ServiceError {
    #[error("needs an https URL, or an http one on this computer")]
    Url,
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("answered with HTTP status {0}")]
    Status(u16),
    #[error("gave an answer that cannot be used: {0}")]
    Answer(String),
}

#[derive(Clone)]
pub struct Service {
    pub client: reqwest::Client,
    pub url: Url,
}

impl Service {
    pub fn new(typed: &str) -> Result<Service, ServiceError> {
        let url = Url::parse(typed.trim()).map_err(|_| ServiceError::Url)?;
        let builder = tollbar_http::client_for(&url).retry(reqwest::retry::never());
        let builder = builder.connect_timeout(Duration::from_secs(5));
        // After a redirect, the Referer header would hand the key in a node's URL to another host.
        let builder = builder.referer(false);
        // A settlement sent on a connection that the other side is just closing would be left in doubt.
        let builder = builder.pool_idle_timeout(Duration::from_secs(3));
        let builder = match (url.scheme(), tollbar_http::is_loopback(&url)) {
            ("http" | "https", true) => builder,
            ("https", false) => builder.https_only(true),
            // Whoever sat in between could say that a payment had settled.
            _ => return Err(ServiceError::Url),
        };
        Ok(Service {
            client: builder.build().map_err(unreachable)?,
            url,
        })
    }
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// `Null` if it is not JSON.
    pub body: Value,
}

pub async fn exchange(request: RequestBuilder, timeout: Duration) -> Result<Answer, ServiceError> {
    let mut response = request.timeout(timeout).send().await.map_err(unreachable)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        body.extend(chunk);
        if body.len() > MAX_ANSWER_BYTES {
            return Err(ServiceError::Answer("it is too large".into()));
        }
    }
    let body = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Answer {
        status: response.status(),
        headers: std::mem::take(response.headers_mut()),
        body,
    })
}

pub fn unusable(status: StatusCode) -> ServiceError {
    if status.is_success() {
        ServiceError::Answer("it is not the JSON that was expected".into())
    } else {
        ServiceError::Status(status.as_u16())
    }
}

fn unreachable(error: reqwest::Error) -> ServiceError {
    ServiceError::Unreachable(tollbar_http::cause(error))
}
