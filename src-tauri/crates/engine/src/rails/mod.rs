//! The rails through which buyers pay.

mod health;
mod stripe;
pub mod types;
mod wallet;
mod wallet_health;

use tollbar_money::Mode;
use tollbar_rails::custom::Custom;
use tollbar_rails::{Rail, SetupError};

use crate::engine::Engine;
use crate::error::Error;
use crate::settings::CustomRailSettings;
use crate::status::GetStatus;

pub use health::Health;
pub use types::*;
pub use wallet_health::check_wallet;

pub fn webhook_url(origin: &str, mode: Mode, rail: &str) -> String {
    format!("{origin}/webhooks/{mode}/{rail}")
}

impl Engine {
    pub(crate) async fn webhook_origin(&self) -> Result<String, Error> {
        let status = self.status(GetStatus {}).await?;
        Ok(status
            .public
            .map_or(status.local.url, |public| public.address))
    }

    pub(crate) async fn rail_list(
        &self,
        RailList { mode }: RailList,
    ) -> Result<Vec<RailView>, Error> {
        let (setup, origin) = (self.setup(), self.webhook_origin().await?);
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

    pub(crate) async fn rail_add_custom(&self, input: RailAddCustom) -> Result<RailView, Error> {
        let RailAddCustom {
            mode,
            checkout_url,
            secret,
        } = input;
        self.edit(|setup| {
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
