//! Hearing from checkout providers. A webhook, a catch-up and a direct question all end in
//! [`Gateway::record`], so whichever comes first counts and the rest change nothing.

mod catch_up;
mod open_checkouts;
mod opening;

pub use catch_up::CatchUps;
pub use open_checkouts::OpenCheckouts;
pub use opening::NotOpened;
use tollbar_ledger::{Count, Payment, Payments, Recorded, Refund};
use tollbar_money::Mode;
use tollbar_rails::stripe::StripeError;
use tollbar_rails::{Event, LearntBy, Rail};
use tollbar_tokens::{Reference, Token};

use crate::{Gateway, PaymentStep};

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("The reference was changed, or was not issued for this mode and rail.")]
    Reference,
    #[error("The refund is not in the currency of its payment, so no credit was taken back.")]
    RefundCurrency,
    #[error(transparent)]
    Provider(#[from] StripeError),
    #[error(transparent)]
    Ledger(#[from] tollbar_ledger::Error),
}

impl RecordError {
    /// Whether the same event could be recorded later.
    pub fn is_passing(&self) -> bool {
        matches!(self, RecordError::Provider(_) | RecordError::Ledger(_))
    }
}

impl Gateway {
    /// Returns a word for what was done, once that is on disk. Nothing here depends on the server or
    /// the link, which may both be gone by now.
    pub async fn record(
        &self,
        mode: Mode,
        rail: &Rail,
        event: Event,
        learnt_by: LearntBy,
    ) -> Result<&'static str, RecordError> {
        let ledger = self.ledger(mode);
        let open = |token: &str| {
            self.signer
                .verify::<Reference>(token)
                .filter(|reference| reference.mode == mode && reference.rail == rail.name())
        };
        match event {
            Event::Paid {
                payment_id: provider_id,
                charge_id,
                reference: Some(token),
                amount: collected,
                currency,
            } if token.starts_with(Reference::PREFIX) => {
                let reference = match (open(&token), rail) {
                    (Some(reference), _) => reference,
                    // Another Tollbar may sell through the same Stripe account.
                    (None, Rail::Stripe(_)) => return Ok("ignored"),
                    (None, _) => return Err(RecordError::Reference),
                };
                let Reference {
                    checkout,
                    key,
                    amount: expected,
                    ..
                } = reference;
                let payment = Payment {
                    rail: rail.name().into(),
                    provider_id,
                    charge_id,
                    checkout: Some(checkout),
                    key,
                    expected,
                    collected,
                    currency,
                };
                let recorded = ledger.record_payment(payment).await?;
                self.forget_checkout(&reference).await?;
                Ok(self.announce(&reference, recorded, learnt_by))
            }
            Event::Closed { reference } => match open(&reference) {
                Some(reference) => self
                    .forget_checkout(&reference)
                    .await
                    .map(|()| "closed")
                    .map_err(Into::into),
                None => Ok("ignored"),
            },
            Event::TakenBack {
                charge_id,
                id: provider_id,
                amount,
                currency,
                is_dispute,
                stands,
                allows_refund,
                as_of_seconds,
                fee,
            } => {
                let refund = Refund {
                    rail: rail.name().into(),
                    charge_id,
                    provider_id,
                    amount,
                    currency,
                    is_dispute,
                    stands,
                    as_of_seconds,
                    fee,
                };
                let is_applied = if allows_refund {
                    ledger.record_inquiry(refund).await?
                } else {
                    ledger.record_refund(refund).await?
                };
                self.witness.books_changed();
                if is_applied {
                    Ok("recorded")
                } else {
                    Err(RecordError::RefundCurrency)
                }
            }
            Event::RefundsChanged {
                charge_id,
                reference,
            } => {
                let is_known = !ledger
                    .payments(
                        Payments::WithCharge {
                            rail: rail.name(),
                            charge_id: &charge_id,
                        },
                        1,
                    )
                    .await?
                    .is_empty();
                if !is_known && reference.as_deref().and_then(open).is_none() {
                    return Ok("ignored");
                }
                Box::pin(self.read_refunds(mode, rail, &charge_id))
                    .await
                    .map(|()| "recorded")
            }
            Event::ChargeChanged => {
                self.catch_ups[mode].fees_wanted.notify_one();
                Ok("noted")
            }
            // The same provider account may sell other things.
            Event::Paid { .. } => Ok("ignored"),
        }
    }

    fn announce(
        &self,
        reference: &Reference,
        recorded: Recorded,
        learnt_by: LearntBy,
    ) -> &'static str {
        let Reference {
            mode, key, amount, ..
        } = *reference;
        let (step, word) = match recorded {
            Recorded::Duplicate => return "duplicate",
            Recorded::Held => {
                tracing::warn!(
                    "A {mode} payment differs from its checkout and is held. See `tollbar payment list`."
                );
                (PaymentStep::Held, "held")
            }
            Recorded::Credited => {
                let shop = self.shop.load();
                let ware = reference.offer.as_ref().and_then(|(id, item)| {
                    shop.servers
                        .values()
                        .find(|server| server.terms.id == *id)?
                        .ware(item)
                });
                ware.inspect(|ware| self.ledger(mode).count(&ware.product, Count::Payment));
                (PaymentStep::Credited { amount, learnt_by }, "credited")
            }
        };
        self.catch_ups[mode].fees_wanted.notify_one();
        self.witness.payment_moved(mode, key, step);
        word
    }

    fn stripe(&self, mode: Mode) -> Option<Rail> {
        self.shop.load().rails[mode]
            .iter()
            .find(|rail| matches!(rail, Rail::Stripe(_)))
            .cloned()
    }
}
