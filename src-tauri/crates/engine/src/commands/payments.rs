//! Rails, and the payments that came in through them.

use tollbar_ledger::Acceptance;
use tollbar_money::Micros;
use tollbar_rails::{Rail, SetupError};

use crate::Engine;
use crate::api::*;
use crate::settings::CustomRailSettings;

impl Engine {
    pub(crate) async fn rail_list(&self, RailList { mode }: RailList) -> Result<Vec<RailView>, Error> {
        let status = self.status(GetStatus {}).await?;
        let origin = status.public.map_or(status.local.url, |public| public.address);
        let view = |rail: Rail| RailView::Custom {
            checkout_url: rail.checkout_url().to_string(),
            webhook_url: format!("{origin}/webhooks/{mode}/{}", rail.name),
        };
        let setup = self.setup();
        Ok(setup.custom_rail(mode).into_iter().flatten().map(view).chain(super::wallet::view(&setup, mode)).collect())
    }

    pub(crate) async fn rail_add_custom(&self, input: RailAddCustom) -> Result<RailView, Error> {
        let RailAddCustom { mode, checkout_url, secret } = input;
        self.edit(|setup| {
            let rail = CustomRailSettings {
                checkout_url: checkout_url.trim().into(),
                secret: setup.stored.secrets.add(secret),
            };
            setup.stored.settings.custom_rails.insert(mode, rail);
            setup.custom_rail(mode).transpose().map_err(|error| match error {
                SetupError::Secret => {
                    Error::invalid(error, "Copy the whole secret from the provider's webhook settings.")
                }
                SetupError::CheckoutUrl(_) => {
                    Error::invalid(error, "Give it in full, as in https://pay.example.com/checkout.")
                }
            })
        })
        .await?;
        let added = self.rail_list(RailList { mode }).await?.into_iter().next();
        added.ok_or_else(|| Error::not_found("The rail was removed just now.", "Add it again."))
    }

    pub(crate) async fn payment_list(&self, input: PaymentList) -> Result<Vec<PaymentView>, Error> {
        let views = self.ledger(input.mode).payments().await?.into_iter().map(|payment| PaymentView {
            id: payment.id,
            at_ms: payment.at_ms,
            rail: payment.rail,
            payment_id: payment.provider_id,
            buyer: payment.buyer,
            currency: payment.currency,
            expected_micros: payment.expected,
            collected_micros: payment.collected,
            credited_micros: payment.credited,
            odd_refunds: payment.odd_refunds,
        });
        Ok(views.collect())
    }

    pub(crate) async fn payment_accept(&self, PaymentAccept { mode, id, amount }: PaymentAccept) -> Result<(), Error> {
        let amount = amount.as_deref().map(str::parse::<Micros>).transpose()?;
        let acceptance = self.ledger(mode).accept_payment(id, amount).await?;
        self.changes.mark(&[Topic::Money]);
        match acceptance {
            Acceptance::Credited => Ok(()),
            Acceptance::NotHeld => {
                Err(Error::not_found(format!("No {mode} payment {id} is held."), "Look at the list of payments."))
            }
            Acceptance::NeedsAmount { currency } => Err(Error::invalid(
                format!("Payment {id} was made in {currency:.10}."),
                "Give the amount that it is worth in dollars.",
            )),
        }
    }
}
