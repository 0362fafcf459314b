//! Rails, and the payments that came in through them.

use tollbar_ledger::{Acceptance, PaymentRecord, Payments};
use tollbar_money::{Micros, Mode};
use tollbar_rails::custom::Custom;
use tollbar_rails::{Rail, SetupError};

use super::refunds::RefundLimits;
use crate::Engine;
use crate::api::*;
use crate::settings::CustomRailSettings;

const PAYMENTS_LISTED: u32 = 1000;

pub fn webhook_url(origin: &str, mode: Mode, rail: &str) -> String {
    format!("{origin}/webhooks/{mode}/{rail}")
}

impl PaymentView {
    fn new(payment: PaymentRecord, limits: RefundLimits) -> PaymentView {
        PaymentView {
            refundable_micros: limits.all,
            unspent_micros: limits.unspent,
            id: payment.id,
            at_ms: payment.at_ms,
            rail: payment.rail,
            payment_id: payment.provider_id,
            buyer: payment.buyer,
            buyer_label: payment.buyer_label,
            currency: payment.currency,
            expected_micros: payment.expected,
            collected_micros: payment.collected,
            credited_micros: payment.credited,
            odd_refunds: payment.odd_refunds,
            refunded_micros: payment.taken_back,
            disputed: payment.is_disputed,
            fee_micros: payment.fee,
        }
    }
}

impl Engine {
    pub(super) async fn webhook_origin(&self) -> Result<String, Error> {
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
        rails.extend(super::wallet::view(&setup, mode));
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

    pub(crate) async fn payment_list(&self, input: PaymentList) -> Result<Vec<PaymentView>, Error> {
        let buyer = input
            .buyer
            .map(|buyer| self.find_buyer(input.mode, &buyer))
            .transpose()?;
        let which = buyer.as_deref().map_or(Payments::All, Payments::Of);
        let payments = self
            .ledger(input.mode)
            .payments(which, PAYMENTS_LISTED)
            .await?;
        self.payment_views(input.mode, payments).await
    }

    pub(super) async fn payment_views(
        &self,
        mode: Mode,
        payments: Vec<PaymentRecord>,
    ) -> Result<Vec<PaymentView>, Error> {
        let limits = self.refund_limits(mode, &payments).await?;
        Ok(payments
            .into_iter()
            .zip(limits)
            .map(|(payment, limits)| PaymentView::new(payment, limits))
            .collect())
    }

    pub(crate) async fn payment_accept(
        &self,
        PaymentAccept { mode, id, amount }: PaymentAccept,
    ) -> Result<(), Error> {
        let amount = amount.as_deref().map(str::parse::<Micros>).transpose()?;
        let acceptance = self.ledger(mode).accept_payment(id, amount).await?;
        self.changes.mark(&[Topic::Money]);
        match acceptance {
            Acceptance::Credited => Ok(()),
            Acceptance::NotHeld => Err(Error::not_found(
                format!("No {mode} payment {id} is held."),
                "Look at the list of payments.",
            )),
            Acceptance::NeedsAmount { currency } => Err(Error::invalid(
                format!("Payment {id} was made in {currency:.10}."),
                "Give the amount that it is worth in dollars.",
            )),
        }
    }
}
