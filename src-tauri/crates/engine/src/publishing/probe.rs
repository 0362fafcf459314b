//! Asking another computer from outside: a plain GET, and a signed round trip through the public address.

use std::time::Duration;

use reqwest::redirect::Policy;
use tollbar_gateway::{Address, Gateway};
use tollbar_http::cause;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(10);

const MAX_ANSWER_BYTES: usize = 4096;

/// How this computer's clock compares with another's.
pub struct Skew {
    pub host: String,
    /// Negative if this computer is behind.
    pub seconds_ahead: i64,
}

pub struct Answer {
    pub status: u16,
    pub text: String,
    pub skew: Option<Skew>,
}

pub enum Redirects {
    Follow,
    Refuse,
}

/// Sends a GET. The error is the cause, without the URL.
pub async fn ask(url: &str, redirects: Redirects) -> Result<Answer, String> {
    let url = Url::parse(url).map_err(|error| error.to_string())?;
    let policy = match redirects {
        Redirects::Follow => Policy::default(),
        Redirects::Refuse => Policy::none(),
    };
    let http = tollbar_http::client_for(&url)
        .timeout(TIMEOUT)
        .redirect(policy);
    let host = url.host_str().unwrap_or_default().to_owned();
    let mut response = http
        .build()
        .map_err(cause)?
        .get(url)
        .send()
        .await
        .map_err(cause)?;
    let date = response
        .headers()
        .get("date")
        .and_then(|date| date.to_str().ok());
    let theirs = date.and_then(|date| {
        jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(date)
            .ok()
    });
    let skew = theirs.map(|theirs| Skew {
        host,
        seconds_ahead: tollbar_ledger::now_ms() / 1000 - theirs.as_second(),
    });
    let mut bytes = Vec::new();
    while let Some(chunk) = response
        .chunk()
        .await
        .map_err(cause)?
        .filter(|_| bytes.len() < MAX_ANSWER_BYTES)
    {
        bytes.extend(chunk);
    }
    Ok(Answer {
        status: response.status().as_u16(),
        text: String::from_utf8_lossy(&bytes).into(),
        skew,
    })
}

pub const NO_ANSWER: &str = "The public address does not answer";

/// A request to the address came back from the public listener.
pub struct RoundTrip {
    pub knows_callers: bool,
    pub skew: Option<Skew>,
}

/// Why an address does not lead to the public listener.
pub struct Unreached {
    pub title: &'static str,
    pub detail: String,
}

/// Whether `address` leads to the public listener on `port`, which need not have taken that address yet.
pub async fn round_trip(
    gateway: &Gateway,
    address: &Address,
    port: u16,
) -> Result<RoundTrip, Unreached> {
    let no_answer = |detail| Unreached {
        title: NO_ANSWER,
        detail,
    };
    let probe = gateway.probe();
    let answer = ask(&format!("{address}{}", probe.path()), Redirects::Refuse).await;
    let answer =
        answer.map_err(|cause| no_answer(format!("{address} cannot be reached: {cause}.")))?;
    let Some(echo) = probe.read(&answer.text) else {
        let status = answer.status;
        return Err(no_answer(format!(
            "{address} answered with status {status}, and not with this Tollbar's signature."
        )));
    };
    if !echo.is_public {
        return Err(Unreached {
            title: "The public address leads to the local listener",
            detail: format!(
                "{address} leads to the listener that serves every server, published or not."
            ),
        });
    }
    if echo.port != port {
        return Err(no_answer(format!(
            "{address} leads to port {}, and not to port {port}.",
            echo.port
        )));
    }
    if !address.has_host(&echo.host) {
        return Err(no_answer(format!(
            "{address} arrives with the Host header \"{:.100}\", so buyers would be refused.",
            echo.host
        )));
    }
    Ok(RoundTrip {
        knows_callers: echo.knows_address,
        skew: answer.skew,
    })
}
