//! The rails through which buyers pay.

mod health;
mod stripe;
pub mod types;
mod wallet;
mod wallet_health;

use std::sync::Arc;

use tokio::sync::{Mutex, Notify, watch};
use tollbar_gateway::Gateway;
use tollbar_money::Mode;
use tollbar_rails::custom::Custom;
use tollbar_rails::{Rail, SetupError};

use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::listeners::Listeners;
use crate::settings::CustomRailSettings;
use crate::setup::SharedSetup;

pub use health::RailHealth;
pub use types::*;
pub use wallet_health::check_wallet;
pub use wallet_health::problem as wallet_problem;

pub fn webhook_url(origin: &str, mode: Mode, rail: &str) -> String {
    format!("{origin}/webhooks/{mode}/{rail}")
}

pub struct Rails {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    gateway: Arc<Gateway>,
    listeners: Arc<Listeners>,
    pub health: Arc<RailHealth>,
    /// Held while a refund is made or a webhook endpoint is changed.
    pub asking_provider: Mutex<()>,
    endpoint_failed: Notify,
    wallet_added: watch::Sender<()>,
}

impl Rails {
    pub fn new(
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        gateway: Arc<Gateway>,
        listeners: Arc<Listeners>,
        health: Arc<RailHealth>,
    ) -> Rails {
        Rails {
            setup,
            ledgers,
            gateway,
            listeners,
            health,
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
        let view = |rail: Custom| RailView::Custom {
            checkout_url: rail.checkout_url().to_string(),
            webhook_url: webhook_url(&origin, mode, Rail::CUSTOM),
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
                setup
                    .custom_rail(mode)
                    .transpose()
                    .map_err(|error| match error {
                        SetupError::Secret => Error::invalid(
                            error,
                            "Copy the whole secret from the provider's webhook settings.",
                        ),
                        SetupError::CheckoutUrl(_) => Error::invalid(
                            error,
                            "Give it in full, as in https://pay.example.com/checkout.",
                        ),
                    })
            })
            .await?;
        let added = self.rail_list(RailList { mode }).await?.into_iter().next();
        added.ok_or_else(|| Error::not_found("The rail was removed just now.", "Add it again."))
    }
}
