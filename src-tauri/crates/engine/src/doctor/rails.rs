//! The checks of the live rails.

use tollbar_money::Mode;

use super::{Check, CheckState, Doctor, Remedy};
use crate::error::Error;
use crate::publishing::{Answer, Redirects, Skew, ask};
use crate::rails::{RailView, StripeView, StripeWebhooks, WebhookList};
use crate::status::Status;

fn verdict(id: &str, name: &str, outcome: Result<(), Error>) -> Check {
    match outcome {
        Ok(()) => Check::passed(
            id,
            format!("{name} answers"),
            "It was asked just now. No payment was made.",
        ),
        Err(error) => Check::failed(
            id,
            format!("{name} does not work"),
            error.message,
            error.next_step,
        )
        .with(Remedy::OpenPayments),
    }
}

/// The checkout is asked without a reference or an amount, so that it opens no payment.
fn judge_checkout(answer: &Result<Answer, String>) -> Check {
    let (id, name) = ("rail-custom", "The custom rail");
    let fault = match answer.as_ref().map(|answer| answer.status) {
        Ok(200..300) => return verdict(id, name, Ok(())),
        Ok(status @ (404 | 410)) => {
            format!("Its checkout answers with status {status}: there is no such page.")
        }
        Ok(status @ 500..) => format!("Its checkout answers with a server error, status {status}."),
        Ok(status) => {
            let detail = format!(
                "Its checkout answers with status {status} when it is asked without a reference."
            );
            let fix = "Open a payment link, and see that it leads to a checkout.";
            return Check::warning(id, "The custom rail could not be confirmed", detail, fix)
                .with(Remedy::OpenPayments);
        }
        Err(cause) => format!("Its checkout cannot be reached: {cause}."),
    };
    verdict(
        id,
        name,
        Err(Error::invalid(fault, "Check the checkout's URL.")),
    )
}

impl Doctor {
    pub(super) async fn check_rail(
        &self,
        rail: &RailView,
        status: &Status,
    ) -> (Check, Option<Skew>) {
        let (check, answer) = match rail {
            RailView::Custom { checkout_url, .. } => {
                let answer = ask(checkout_url, Redirects::Follow).await;
                (
                    self.unless_webhook_refused(judge_checkout(&answer), "custom")
                        .await,
                    answer,
                )
            }
            RailView::Wallet(view) => {
                tokio::join!(
                    self.check_wallet_rail(),
                    ask(&view.facilitator_url, Redirects::Refuse)
                )
            }
            RailView::Stripe(view) => {
                let setup = self.setup.current();
                let api_url = setup
                    .stripes
                    .get(&Mode::Live)
                    .and_then(|rail| rail.service_url());
                let api_url = api_url.map_or("", |url| url.as_str());
                let (check, answer) = tokio::join!(
                    self.check_stripe_rail(view, status),
                    ask(api_url, Redirects::Refuse)
                );
                (self.unless_webhook_refused(check, "stripe").await, answer)
            }
        };
        (check, answer.ok().and_then(|answer| answer.skew))
    }

    async fn check_wallet_rail(&self) -> Check {
        let outcome = match self.setup.current().wallets.get(&Mode::Live) {
            Some(wallet) => crate::rails::check_wallet(wallet).await,
            None => Err(Error::invalid("It was removed just now.", "Check again.")),
        };
        verdict("rail-wallet", "The wallet rail", outcome)
    }

    async fn check_stripe_rail(&self, view: &StripeView, status: &Status) -> Check {
        let (id, setup) = ("rail-stripe", self.setup.current());
        let outcome = async { Ok(setup.stripe(Mode::Live)?.check_settings().await?) }.await;
        let is_unheard = view.webhooks == StripeWebhooks::None && status.public.is_some();
        let unheard =
            "Its webhook does not point at the public address, so buyers would pay and then wait.";
        match view.problem.as_deref().or(is_unheard.then_some(unheard)) {
            Some(problem) if outcome.is_ok() => {
                let title = if is_unheard {
                    "Stripe's events do not arrive"
                } else {
                    "Stripe needs a look"
                };
                Check::failed(id, title, problem, "Run `tollbar rail check --live`.")
                    .with(Remedy::CheckStripe)
            }
            _ => verdict(id, "Stripe", outcome),
        }
    }

    /// A wrong signing secret shows only when a webhook comes. Anyone can send a bad one, so it is a warning.
    async fn unless_webhook_refused(&self, check: Check, rail: &str) -> Check {
        let webhooks = self
            .rails
            .webhook_list(WebhookList { mode: Mode::Live })
            .await
            .unwrap_or_default();
        match webhooks.into_iter().find(|webhook| webhook.rail == rail) {
            Some(latest) if !latest.accepted && check.state == CheckState::Passed => {
                let title = format!("The {rail} rail's latest webhook was refused");
                let fix = "If your provider sent it, add the rail again with the provider's signing secret.";
                Check::warning(&check.id, title, latest.outcome, fix).with(Remedy::OpenPayments)
            }
            _ => check,
        }
    }
}
