//! The checks that ask someone else: the public address, and the live rails.

use std::time::Duration;

use futures_util::future::join_all;
use reqwest::redirect::Policy;
use tollbar_http::cause;
use tollbar_money::Mode;
use url::Url;

use super::{Check, Remedy};
use crate::engine::Engine;
use crate::error::Error;
use crate::rails::RailList;
use crate::status::Status;

const PATIENCE: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 4096;

/// A host's name, and how many seconds this computer's clock is ahead of it.
pub type Skew = (String, i64);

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
        .timeout(PATIENCE)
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
    let skew = theirs.map(|theirs| (host, tollbar_ledger::now_ms() / 1000 - theirs.as_second()));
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

impl Engine {
    pub(super) async fn check_outside(
        &self,
        status: &Status,
    ) -> Result<(Vec<Check>, Vec<Skew>), Error> {
        let rails = self.rail_list(RailList { mode: Mode::Live }).await?;
        let (address, rails) = tokio::join!(
            self.check_address(status),
            join_all(rails.iter().map(|rail| self.check_rail(rail, status)))
        );
        // A proxy may pass on Tollbar's own time, so its agreement proves nothing.
        let (mut checks, mut skews) = (
            address.0,
            Vec::from_iter(address.1.filter(|(_, seconds)| seconds.abs() > 10)),
        );
        if rails.is_empty() {
            let fix = "Add Stripe or a wallet under Payments in live mode, or with `tollbar rail add stripe --live`.";
            checks.push(
                Check::failed(
                    "rail",
                    "Buyers have no way to pay",
                    "There is no live rail.",
                    fix,
                )
                .with(Remedy::OpenPayments),
            );
        }
        for (check, skew) in rails {
            checks.push(check);
            skews.extend(skew);
        }
        Ok((checks, skews))
    }
}
