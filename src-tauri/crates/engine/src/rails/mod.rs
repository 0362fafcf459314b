//! The rails through which buyers pay.

mod stripe;
pub mod types;
mod wallet;
mod wallet_health;

use std::sync::Arc;

use tokio::sync::{Mutex, Notify, watch};
use tollbar_money::Mode;
use tollbar_payments::Payments;
use tollbar_rails::Rail;

use crate::changes::Changes;
use crate::error::{Error, ErrorCode};
use crate::ledgers::Ledgers;
use crate::listeners::Listeners;
use crate::settings::CustomRailSettings;
use crate::setup::SharedSetup;

pub use types::*;
pub use wallet_health::check_wallet;
pub use wallet_health::problem as wallet_problem;

pub fn webhook_url(origin: &str, mode: Mode, rail: &str) -> String {
    format!("{origin}/webhooks/{mode}/{rail}")
}

pub struct Rails {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    payments: Arc<Payments>,
    listeners: Arc<Listeners>,
    changes: Arc<Changes>,
    endpoint_problems: [parking_lot::Mutex<Option<String>>; 2],
    /// Held while a webhook endpoint is changed.
    asking_provider: Mutex<()>,
    endpoint_failed: Notify,
    wallet_added: watch::Sender<()>,
}

impl Rails {
    pub fn new(
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        payments: Arc<Payments>,
        listeners: Arc<Listeners>,
        changes: Arc<Changes>,
    ) -> Rails {
        Rails {
            setup,
            ledgers,
            payments,
            listeners,
            changes,
            endpoint_problems: Default::default(),
            asking_provider: Mutex::default(),
            endpoint_failed: Notify::new(),
            wallet_added: watch::Sender::new(()),
        }
    }

    async fn webhook_origin(&self) -> Result<String, Error> {
        let local = self.listeners.local().await;
        let public = self.setup.current().stored.settings.public.clone();
        Ok(public.map_or(local.url, |public| public.address))
    }

    pub async fn rail_list(&self, RailList { mode }: RailList) -> Result<Vec<RailView>, Error> {
        let (setup, origin) = (self.setup.current(), self.webhook_origin().await?);
        let view = |rail: Rail| RailView::Custom {
            checkout_url: rail
                .service_url()
                .map(ToString::to_string)
                .unwrap_or_default(),
            webhook_url: webhook_url(&origin, mode, rail.kind().name),
        };
        let mut rails: Vec<_> = setup
            .custom_rail(mode)
            .into_iter()
            .flatten()
            .map(view)
            .collect();
        if setup.stripes.contains_key(&mode) {
            rails.push(self.stripe_view(mode).await?);
        }
        rails.extend(wallet::view(&setup, mode));
        Ok(rails)
    }

    pub async fn webhook_list(
        &self,
        WebhookList { mode }: WebhookList,
    ) -> Result<Vec<WebhookView>, Error> {
        let webhooks = self.payments.health.webhooks(mode).into_iter();
        let views = webhooks.map(|webhook| WebhookView {
            at_ms: webhook.at_ms,
            rail: webhook.rail.into(),
            accepted: webhook.is_accepted,
            outcome: webhook.outcome,
        });
        Ok(views.collect())
    }

    /// Reads what each provider has reported since the backup was made.
    pub async fn catch_up_after_restore(&self) -> Result<(), Error> {
        for mode in Mode::ALL {
            for rail in self.payments.rails.askable(mode) {
                if let Err(error) = self.payments.catch_up.run(mode, &rail).await {
                    let brand = rail.kind().brand;
                    let message = format!(
                        "{brand}'s {mode} payments and refunds since the backup could not be read. {error}"
                    );
                    let next_step = "Try again, or sell without them by `tollbar resume --force`.";
                    return Err(Error::new(ErrorCode::Unreachable, message, next_step));
                }
            }
        }
        Ok(())
    }

    pub async fn rail_add_custom(&self, input: RailAddCustom) -> Result<RailView, Error> {
        let RailAddCustom {
            mode,
            checkout_url,
            secret,
        } = input;
        self.setup
            .edit(|setup| {
                let rail = CustomRailSettings {
                    checkout_url: checkout_url.trim().into(),
                    secret: setup.stored.secrets.add(secret),
                };
                setup.stored.settings.custom_rails.insert(mode, rail);
                Ok(setup.custom_rail(mode).transpose()?)
            })
            .await?;
        let added = self.rail_list(RailList { mode }).await?.into_iter().next();
        added.ok_or_else(|| Error::not_found("The rail was removed just now.", "Add it again."))
    }
}
