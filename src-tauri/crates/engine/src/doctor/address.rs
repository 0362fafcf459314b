//! The public address: a signed round trip through it, and the checks that follow from that.

use std::time::Instant;

use tollbar_gateway::Address;

use super::outside::{Redirects, Skew, ask};
use super::{Check, Remedy};
use crate::engine::Engine;
use crate::status::Status;

const NO_ANSWER: &str = "The public address does not answer";

/// A request to the address came back from the public listener.
pub struct RoundTrip {
    knows_callers: bool,
    skew: Option<Skew>,
}

/// Why an address does not lead to the public listener.
pub struct Unreached {
    title: &'static str,
    pub detail: String,
}

impl Engine {
    /// Whether `address` leads to the public listener on `port`, which need not have taken that address yet.
    pub(crate) async fn round_trip(
        &self,
        address: &Address,
        port: u16,
    ) -> Result<RoundTrip, Unreached> {
        let no_answer = |detail| Unreached {
            title: NO_ANSWER,
            detail,
        };
        let probe = self.gateway.probe();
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

    pub(super) async fn check_address(&self, status: &Status) -> (Vec<Check>, Option<Skew>) {
        let failed = |title: &str, detail: &str, fix: &str| {
            (
                vec![Check::failed("reachable", title, detail, fix).with(Remedy::ChooseTunnel)],
                None,
            )
        };
        let Some(public) = &status.public else {
            return failed(
                "There is no public address",
                "Only this computer can call your servers.",
                "Choose a tunnel under Publish, or with `tollbar publish tunnel`.",
            );
        };
        let (title, address) = (NO_ANSWER, &public.address);
        if let Some(problem) = public.problem.as_ref().or(public
            .tunnel
            .as_ref()
            .and_then(|tunnel| tunnel.problem.as_ref()))
        {
            return failed(title, &problem.message, &problem.next_step);
        }
        if !self.is_serving() {
            return failed(
                title,
                "Tollbar is not running.",
                "Open the app, or run `tollbar serve`.",
            );
        }
        let started = Instant::now();
        let route = format!(
            "Point {address} at port {} of this computer, keeping the Host header. A new name can take a minute to work.",
            public.port
        );
        let trip = match crate::tunnels::address(address) {
            Ok(address) => self.round_trip(&address, public.port).await,
            Err(error) => return failed(title, &error.message, &error.next_step),
        };
        let trip = match trip {
            Ok(trip) => trip,
            Err(Unreached { title, detail }) => return failed(title, &detail, &route),
        };

        let took = format!(
            "{address} gave this Tollbar's signed answer in {} ms.",
            started.elapsed().as_millis()
        );
        let mut checks = vec![Check::passed(
            "reachable",
            "The public address answers",
            took,
        )];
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
        if !trip.knows_callers {
            let detail = "So all who have never paid share one allowance and one set of limits.";
            let fix = "Have your proxy set X-Forwarded-For, and say so under Publish or with --forwarding.";
            checks.push(
                Check::warning(
                    "forwarding",
                    "Callers' addresses are not known",
                    detail,
                    fix,
                )
                .with(Remedy::ChooseTunnel),
            );
        }
        (checks, trip.skew)
    }
}
