//! Requests to Stripe: form-encoded, repeated when Stripe says that is safe, and never done twice.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use super::error::{RefusalCode, StripeError};
use crate::service::{self, Answer, Service};

pub const API_VERSION: &str = "2026-12-16.endive";
const TIMEOUT: Duration = Duration::from_secs(20);
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(400))
    .with_max_times(3);
/// If Stripe asks for a longer pause, the request fails instead.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub type Form = Vec<(String, String)>;

pub fn form<const N: usize>(fields: [(&str, &dyn ToString); N]) -> Form {
    fields
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value.to_string()))
        .collect()
}

pub fn array(name: &str, values: &[&str]) -> Form {
    values
        .iter()
        .enumerate()
        .map(|(index, value)| (format!("{name}[{index}]"), (*value).to_owned()))
        .collect()
}

/// A field that an answer must have.
pub fn text(object: &Value, field: &str) -> Result<String, StripeError> {
    object[field]
        .as_str()
        .map(String::from)
        .ok_or_else(|| StripeError::Answer(format!("it has no {field}")))
}

pub struct Client {
    service: Service,
    key: String,
}

impl Client {
    pub fn new(api_url: &str, key: &str) -> Result<Client, StripeError> {
        Ok(Client {
            service: Service::new(api_url)?,
            key: key.into(),
        })
    }

    pub fn url(&self) -> &Url {
        &self.service.url
    }

    pub fn is_restricted(&self) -> bool {
        self.key.starts_with("rk_")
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

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.service.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("v1").extend(path);
        }
        self.service
            .client
            .request(method, url)
            .bearer_auth(&self.key)
            .header("stripe-version", API_VERSION)
    }

    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Value, StripeError> {
        let mut pauses = RETRIES.build();
        loop {
            let answered = service::exchange(request(), TIMEOUT).await;
            let pause = match &answered {
                Ok(answer) => pauses
                    .next()
                    .and_then(|pause| pause_before_retry(answer, pause)),
                Err(_) => pauses.next(),
            };
            match pause {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return self.read(answered?),
            }
        }
    }

    fn read(&self, answer: Answer) -> Result<Value, StripeError> {
        if answer.status.is_success() {
            return Ok(answer.body);
        }
        let message = answer.body["error"]["message"]
            .as_str()
            .unwrap_or("it gave no reason");
        let message = message.replace(&self.key, "[secret]");
        Err(StripeError::Refused {
            status: answer.status.as_u16(),
            code: RefusalCode::of(&answer.body),
            message: format!("{message:.300}"),
        })
    }
}

/// `None` if the answer is final. Stripe's own advice, in its headers, comes first.
fn pause_before_retry(answer: &Answer, usual: Duration) -> Option<Duration> {
    let header = |name| answer.headers.get(name)?.to_str().ok();
    let should_retry = match header("stripe-should-retry") {
        Some(advice) => advice == "true",
        None => {
            answer.status.is_server_error()
                || matches!(
                    answer.status,
                    StatusCode::TOO_MANY_REQUESTS | StatusCode::CONFLICT
                )
                || RefusalCode::of(&answer.body) == RefusalCode::RateLimit
        }
    };
    let asked = header("retry-after").and_then(|seconds| seconds.parse().ok());
    let pause = asked.map_or(usual, Duration::from_secs);
    (should_retry && pause <= LONGEST_PAUSE).then_some(pause)
}
