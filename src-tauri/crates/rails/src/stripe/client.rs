//! Requests to Stripe: form-encoded, repeated when Stripe says that is safe, and never done twice.

use std::time::Duration;

use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;

use crate::ServiceError;
use crate::service::{self, Service};

pub const API_VERSION: &str = "2026-12-16.endive";
const TIMEOUT: Duration = Duration::from_secs(20);
const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub type Form = Vec<(String, String)>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StripeError {
    #[error("{0}.")]
    Key(String),
    #[error("Stripe {0}.")]
    Service(#[from] ServiceError),
    #[error("Stripe refused ({status}): {message}")]
    Refused {
        status: u16,
        code: RefusalCode,
        message: String,
    },
    #[error("This restricted key may not {}.", .0.join(", or "))]
    Permissions(Vec<&'static str>),
    #[error("Stripe's answer cannot be used: {0}.")]
    Answer(String),
}

/// The error codes that Tollbar acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalCode {
    /// Below the minimum of the currency that the seller is paid in.
    AmountTooSmall,
    AmountTooLarge,
    /// Stripe sends it with status 400 as well as 429.
    RateLimit,
    Other,
}

impl RefusalCode {
    fn of(body: &Value) -> RefusalCode {
        match body["error"]["code"].as_str() {
            Some("amount_too_small") => RefusalCode::AmountTooSmall,
            Some("amount_too_large") => RefusalCode::AmountTooLarge,
            Some("rate_limit") => RefusalCode::RateLimit,
            _ => RefusalCode::Other,
        }
    }
}

impl StripeError {
    /// Whether asking again is useless until the owner changes something.
    pub fn is_lasting(&self) -> bool {
        match self {
            StripeError::Refused {
                code: RefusalCode::RateLimit,
                ..
            } => false,
            StripeError::Refused { status, .. } => (400..=404).contains(status),
            StripeError::Permissions(_) => true,
            StripeError::Key(_) | StripeError::Service(_) | StripeError::Answer(_) => false,
        }
    }
}

pub struct Client {
    service: Service,
    key: String,
}

impl Client {
    pub fn new(api_url: &str, key: &str) -> Result<Client, ServiceError> {
        Ok(Client {
            service: Service::new(api_url)?,
            key: key.into(),
        })
    }

    pub fn is_restricted(&self) -> bool {
        self.key.starts_with("rk_")
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.service.url.clone();
        let _ = url
            .path_segments_mut()
            .map(|mut segments| _ = segments.pop_if_empty().push("v1").extend(path));
        self.service
            .client
            .request(method, url)
            .bearer_auth(&self.key)
            .header("stripe-version", API_VERSION)
    }

    pub async fn get(&self, path: &[&str], query: &Form) -> Result<Value, StripeError> {
        self.send(|| self.request(Method::GET, path).query(query))
            .await
    }

    /// Without an idempotency key, it gets a random one that its own retries share.
    pub async fn post(
        &self,
        path: &[&str],
        fields: &Form,
        idempotency_key: Option<&str>,
    ) -> Result<Value, StripeError> {
        let key = idempotency_key
            .map_or_else(|| format!("{:032x}", rand::random::<u128>()), String::from);
        self.send(|| {
            self.request(Method::POST, path)
                .header("idempotency-key", &key)
                .form(fields)
        })
        .await
    }

    pub async fn delete(&self, path: &[&str]) -> Result<Value, StripeError> {
        self.send(|| self.request(Method::DELETE, path)).await
    }

    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Value, StripeError> {
        let mut attempt = 0;
        loop {
            let answered = service::exchange(request(), TIMEOUT).await;
            let header = |name| answered.as_ref().ok()?.headers.get(name)?.to_str().ok();
            let is_passing = answered.as_ref().ok().is_none_or(|answer| {
                answer.status.is_server_error()
                    || matches!(
                        answer.status,
                        StatusCode::TOO_MANY_REQUESTS | StatusCode::CONFLICT
                    )
                    || RefusalCode::of(&answer.body) == RefusalCode::RateLimit
            });
            let asked = header("retry-after")
                .and_then(|seconds| seconds.parse().ok())
                .map(Duration::from_secs);
            let pause = asked.unwrap_or(FIRST_PAUSE * 2u32.pow(attempt));
            if !header("stripe-should-retry").map_or(is_passing, |advice| advice == "true")
                || attempt == RETRIES
                || pause > LONGEST_PAUSE
            {
                let answer = answered?;
                let message = answer.body["error"]["message"]
                    .as_str()
                    .unwrap_or("it gave no reason")
                    .replace(&self.key, "[secret]");
                let refused = StripeError::Refused {
                    status: answer.status.as_u16(),
                    code: RefusalCode::of(&answer.body),
                    message: format!("{message:.300}"),
                };
                return if answer.status.is_success() {
                    Ok(answer.body)
                } else {
                    Err(refused)
                };
            }
            tokio::time::sleep(pause).await;
            attempt += 1;
        }
    }
}
