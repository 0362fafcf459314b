//! The checks of the live rails.

use tollbar_money::Mode;
use tollbar_rails::Rail;
use url::Url;

use super::{Check, CheckState, Doctor, Remedy};
use crate::error::Error;
use crate::publishing::{Answer, Redirects, Skew, ask};
use crate::rails::{ProviderView, RailView, SyncView, WebhookList, WebhookSource};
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
fn judge_checkout(id: &str, brand: &str, answer: &Result<Answer, String>) -> Check {
    let fault = match answer.as_ref().map(|answer| answer.status) {
        Ok(200..300) => return verdict(id, brand, Ok(())),
        Ok(status @ (404 | 410)) => {
            format!("Its checkout answers with status {status}: there is no such page.")
        }
        Ok(status @ 500..) => format!("Its checkout answers with a server error, status {status}."),
        Ok(status) => {
            let detail = format!(
                "Its checkout answers with status {status} when it is asked without a reference."
            );
            let fix = "Open a payment link, and see that it leads to a checkout.";
            let title = format!("{brand} could not be confirmed");
            return Check::warning(id, title, detail, fix).with(Remedy::OpenPayments);
        }
        Err(cause) => format!("Its checkout cannot be reached: {cause}."),
    };
    verdict(
        id,
        brand,
        Err(Error::invalid(fault, "Check the checkout's URL.")),
    )
}

/// For a provider that can be asked: it must take the key, and its events must be arriving.
async fn judge_account(id: &str, rail: &Rail, sync: &SyncView, status: &Status) -> Check {
    let brand = rail.kind().brand;
    if let Err(error) = rail.check_settings().await {
        return verdict(id, brand, Err(error.into()));
    }
    let failed = |title: String, detail: &str| {
        Check::failed(id, title, detail, "Run `tollbar rail check --live`.")
            .fixed_by(Remedy::CheckRails)
    };
    if sync.webhooks == WebhookSource::None && status.public.is_some() {
        let unheard =
            "Its webhook does not point at the public address, so buyers would pay and then wait.";
        return failed(
            format!("{brand}'s events do not arrive"),
            sync.problem.as_deref().unwrap_or(unheard),
        );
    }
    match &sync.problem {
        Some(problem) => failed(format!("{brand} needs a look"), problem),
        None => verdict(id, brand, Ok(())),
    }
}

fn removed_just_now() -> Error {
    Error::invalid("It was removed just now.", "Check again.")
}

impl Doctor {
    /// Also returns the time that the rail's service gave.
    pub(super) async fn check_rail(
        &self,
        rail: &RailView,
        status: &Status,
    ) -> (Check, Option<Skew>) {
        match rail {
            RailView::Provider(view) => self.check_provider(view, status).await,
            RailView::Wallet(view) => {
                let asked = ask(&view.facilitator_url, Redirects::Refuse);
                let (check, answer) = tokio::join!(self.check_wallet_rail(), asked);
                (check, answer.ok().and_then(|answer| answer.skew))
            }
        }
    }

    async fn check_provider(&self, view: &ProviderView, status: &Status) -> (Check, Option<Skew>) {
        let id = format!("rail-{}", view.kind);
        let mut rails = self.setup.current().rails(Mode::Live).into_iter();
        let Some(rail) = rails.find(|rail| rail.kind().name == view.kind) else {
            return (verdict(&id, &view.brand, Err(removed_just_now())), None);
        };
        let url = rail.service_url().map_or("", Url::as_str);
        let (check, answer) = match &view.sync {
            Some(sync) => tokio::join!(
                judge_account(&id, &rail, sync, status),
                ask(url, Redirects::Refuse)
            ),
            None => {
                let answer = ask(url, Redirects::Follow).await;
                (judge_checkout(&id, &view.brand, &answer), answer)
            }
        };
        let check = self.unless_webhook_refused(check, &view.kind).await;
        (check, answer.ok().and_then(|answer| answer.skew))
    }

    async fn check_wallet_rail(&self) -> Check {
        let outcome = match self.setup.current().wallets.get(&Mode::Live) {
            Some(wallet) => crate::rails::check_wallet(wallet).await,
            None => Err(removed_just_now()),
        };
        verdict("rail-wallet", "The wallet rail", outcome)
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
