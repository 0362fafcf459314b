//! The checks that ask someone else: the public address, and the live rails.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tollbar_money::Mode;
use url::Url;

use crate::Engine;
use crate::api::*;

const PATIENCE: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 4096;

/// A host's name, and how many seconds this computer's clock is ahead of it.
pub type Skew = (String, i64);

struct Answer {
    status: u16,
    text: String,
    skew: Option<Skew>,
}

async fn ask(url: &str) -> Result<Answer, String> {
    let cause = |error: reqwest::Error| {
        let error = error.without_url();
        let last = std::iter::successors(Some(&error as &dyn std::error::Error), |error| (*error).source()).last();
        last.map(ToString::to_string).unwrap_or_default()
    };
    let mut http = reqwest::Client::builder().timeout(PATIENCE).redirect(reqwest::redirect::Policy::none());
    let host = Url::parse(url).ok().and_then(|url| url.host_str().map(String::from)).unwrap_or_default();
    if ["localhost", "127.0.0.1", "[::1]"].contains(&&*host) {
        http = http.no_proxy();
    }
    let mut response = http.build().map_err(cause)?.get(url).send().await.map_err(cause)?;
    let date = response.headers().get("date").and_then(|date| date.to_str().ok());
    let theirs = date.and_then(|date| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok());
    let skew = theirs.map(|theirs| (host, tollbar_ledger::now_ms() / 1000 - theirs.as_second()));
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(cause)?.filter(|_| bytes.len() < MAX_ANSWER_BYTES) {
        bytes.extend(chunk);
    }
    Ok(Answer { status: response.status().as_u16(), text: String::from_utf8_lossy(&bytes).into(), skew })
}

impl Engine {
    pub(super) async fn check_outside(&self, status: &Status) -> Result<(Vec<Check>, Vec<Skew>), Error> {
        let rails = self.rail_list(RailList { mode: Mode::Live }).await?;
        let (address, rails) =
            tokio::join!(self.check_address(status), join_all(rails.iter().map(|rail| self.check_rail(rail, status))));
        // A proxy may pass on Tollbar's own time, so its agreement proves nothing.
        let (mut checks, mut skews) = (address.0, Vec::from_iter(address.1.filter(|(_, seconds)| seconds.abs() > 10)));
        if rails.is_empty() {
            let fix = "Add Stripe or a wallet under Payments in live mode, or with `tollbar rail add stripe --live`.";
            checks.push(
                Check::failed("rail", "Buyers have no way to pay", "There is no live rail.", fix)
                    .with(Remedy::OpenPayments),
            );
        }
        for (check, skew) in rails {
            checks.push(check);
            skews.extend(skew);
        }
        Ok((checks, skews))
    }

    async fn check_address(&self, status: &Status) -> (Vec<Check>, Option<Skew>) {
        let failed = |title: &str, detail: &str, fix: &str| {
            (vec![Check::failed("reachable", title, detail, fix).with(Remedy::ChooseTunnel)], None)
        };
        let Some(public) = &status.public else {
            return failed(
                "There is no public address",
                "Only this computer can call your servers.",
                "Choose a tunnel under Publish, or with `tollbar publish tunnel`.",
            );
        };
        let (title, address) = ("The public address does not answer", &public.address);
        if let Some(problem) =
            public.problem.as_ref().or(public.tunnel.as_ref().and_then(|tunnel| tunnel.problem.as_ref()))
        {
            return failed(title, &problem.message, &problem.next_step);
        }
        if !self.is_serving() {
            return failed(title, "Tollbar is not running.", "Open the app, or run `tollbar serve`.");
        }
        let (probe, started) = (self.gateway.probe(), Instant::now());
        let route = format!(
            "Point {address} at port {} of this computer, keeping the Host header. A new name can take a minute to work.",
            public.port
        );
        let answer = match ask(&format!("{address}{}", probe.path())).await {
            Ok(answer) => answer,
            Err(cause) => return failed(title, &format!("{address} cannot be reached: {cause}."), &route),
        };
        let echo = match probe.read(&answer.text) {
            Some(echo) if echo.is_public => echo,
            Some(_) => {
                return failed(
                    "The public address leads to the local listener",
                    "That one serves every server, published or not.",
                    &route,
                );
            }
            None => {
                return failed(
                    title,
                    &format!(
                        "{address} answered with status {}, and not with this Tollbar's signature.",
                        answer.status
                    ),
                    &route,
                );
            }
        };

        let took = format!("{address} gave this Tollbar's signed answer in {} ms.", started.elapsed().as_millis());
        let mut checks = vec![Check::passed("reachable", "The public address answers", took)];
        if address.starts_with("http://") {
            let check = Check::failed(
                "https",
                "The public address has no TLS",
                "Buyers' keys would travel in the clear.",
                "Put a TLS proxy or a tunnel in front, and use its https address.",
            );
            checks.push(check.with(Remedy::ChooseTunnel));
        }
        if self.setup().stored.settings.has_quick_tunnel() {
            let check = Check::failed(
                "lasting",
                "The address changes with every start",
                "So no live credit is sold through it.",
                "Choose a tunnel with a fixed name.",
            );
            checks.push(check.with(Remedy::ChooseTunnel));
        }
        if !echo.knows_address {
            let detail = "So all who have never paid share one allowance and one set of limits.";
            let fix = "Have your proxy set X-Forwarded-For, and say so under Publish or with --forwarding.";
            checks.push(
                Check::warning("forwarding", "Callers' addresses are not known", detail, fix)
                    .with(Remedy::ChooseTunnel),
            );
        }
        (checks, answer.skew)
    }

    async fn check_rail(&self, rail: &RailView, status: &Status) -> (Check, Option<Skew>) {
        let setup = self.setup();
        let verdict = |id, name: &str, outcome: Result<(), Error>| match outcome {
            Ok(()) => Check::passed(id, format!("{name} works"), "It answered just now."),
            Err(error) => Check::failed(id, format!("{name} does not work"), error.message, error.next_step)
                .with(Remedy::OpenPayments),
        };
        let skew = |answer: Result<Answer, String>| answer.ok()?.skew;
        match rail {
            RailView::Custom { checkout_url, .. } => {
                let answer = ask(checkout_url).await;
                let outcome = match &answer {
                    Ok(Answer { status: 500.., .. }) => Err("Its checkout answers with a server error.".into()),
                    Ok(_) => Ok(()),
                    Err(cause) => Err(format!("Its checkout cannot be reached: {cause}.")),
                };
                (
                    verdict(
                        "rail-custom",
                        "The custom rail",
                        outcome.map_err(|message: String| Error::invalid(message, "Check the checkout's URL.")),
                    ),
                    skew(answer),
                )
            }
            RailView::Wallet(view) => {
                let works = async {
                    crate::commands::check_wallet(
                        &*setup
                            .wallets
                            .get(&Mode::Live)
                            .cloned()
                            .ok_or(Error::invalid("It was removed just now.", ""))?,
                    )
                    .await
                };
                let (outcome, answer) = tokio::join!(works, ask(&view.facilitator_url));
                (verdict("rail-wallet", "The wallet rail", outcome), skew(answer))
            }
            RailView::Stripe(view) => {
                let api_url =
                    setup.stored.settings.stripes.get(&Mode::Live).and_then(|stripe| stripe.api_url.as_deref());
                let works = async { Ok(setup.stripe(Mode::Live)?.check_key().await?) };
                let (outcome, answer) =
                    tokio::join!(works, ask(api_url.unwrap_or(tollbar_rails::stripe::Stripe::API_URL)));
                let is_unheard = view.webhooks == StripeWebhooks::None && status.public.is_some();
                let check = match (outcome, &view.problem) {
                    (Ok(()), problem) if problem.is_some() || is_unheard => {
                        let detail = problem.as_deref().unwrap_or(
                            "Its webhook does not point at the public address, so buyers would pay and then wait.",
                        );
                        Check::failed(
                            "rail-stripe",
                            "Stripe's events do not arrive",
                            detail,
                            "Run `tollbar rail check --live`.",
                        )
                        .with(Remedy::CheckStripe)
                    }
                    (outcome, _) => verdict("rail-stripe", "Stripe", outcome),
                };
                (check, skew(answer))
            }
        }
    }
}
