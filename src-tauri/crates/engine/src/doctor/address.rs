//! The checks of the public address.

use std::time::Instant;

use super::{BriefCheck, Check, Doctor, Remedy};
use crate::publishing::{self, NO_ANSWER, Skew, Unreached};
use crate::status::Status;
use crate::tunnels;

impl Doctor {
    pub(super) async fn check_address(&self, status: &Status) -> (Vec<Check>, Option<Skew>) {
        let failed = |title: &str, detail: &str, fix: &str| {
            (
                vec![Check::failed("reachable", title, detail, fix).with(Remedy::ChooseTunnel)],
                None,
            )
        };
        let Some(public) = &status.public else {
            let check = Check::failed(
                "reachable",
                "There is no public address",
                "Only this computer can call your servers.",
                "Choose a tunnel under Publish, or with `tollbar publish tunnel`.",
            );
            return (vec![check.fixed_by(Remedy::ChooseTunnel)], None);
        };
        let title = NO_ANSWER;
        let address = &public.address;
        if let Some(problem) = public.problem.as_ref().or(public
            .tunnel
            .as_ref()
            .and_then(|tunnel| tunnel.problem.as_ref()))
        {
            let mut check = Check::failed("reachable", title, &problem.message, &problem.next_step);
            check.brief = Some(BriefCheck {
                detail: tunnels::without_output(&problem.message).into(),
                fix: problem.next_step.clone(),
            });
            return (vec![check.with(Remedy::ChooseTunnel)], None);
        }
        if !self.listeners.is_serving() {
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
        let trip = match tunnels::address(address) {
            Ok(address) => publishing::round_trip(&self.gateway, &address, public.port).await,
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
        if self.setup.current().stored.settings.has_quick_tunnel() {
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
        if let Some(second) = &public.sign_in_address {
            checks.push(self.check_second_host(second, public.port).await);
        }
        (checks, trip.skew)
    }

    async fn check_second_host(&self, address: &str, port: u16) -> Check {
        let trip = match tunnels::address(address) {
            Ok(address) => publishing::round_trip(&self.gateway, &address, port)
                .await
                .map_err(|unreached| unreached.detail),
            Err(error) => Err(error.message),
        };
        match trip {
            Ok(_) => Check::passed(
                "sign_in_address",
                "The second host name answers",
                format!("Apps sign in at {address}."),
            ),
            Err(detail) => Check::failed(
                "sign_in_address",
                "The second host name does not answer",
                detail,
                format!(
                    "Point {address} at port {port} of this computer, or remove it under Publish or with `tollbar unpublish sign-in-address`."
                ),
            ),
        }
    }
}
