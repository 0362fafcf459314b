//! The owner gives money back: a payment through its rail, or one call as credit.

use tollbar_ledger::{PaymentRecord, Payments, Refund, Return};
use tollbar_money::{Micros, Mode};
use tollbar_rails::{Event, Rail};

use crate::Engine;
use crate::api::*;

/// Why Tollbar cannot refund a payment, and what to do instead.
fn obstacle(payment: &PaymentRecord) -> Option<(&'static str, &'static str)> {
    match &*payment.rail {
        _ if payment.is_disputed => Some(("is disputed", "Answer the dispute at the provider.")),
        _ if !payment.currency.eq_ignore_ascii_case("usd") => Some(("is not in dollars", "Refund it at the provider.")),
        Rail::STRIPE | Rail::TEST => None,
        Rail::CUSTOM => Some(("came through your own provider", "Refund it there. Its webhook takes the credit back.")),
        _ => Some(("came from a wallet, and Tollbar cannot send from yours", "Send it back from your own wallet.")),
    }
}

pub fn refundable(payment: &PaymentRecord) -> Micros {
    obstacle(payment).map_or((payment.collected - payment.taken_back).max(Micros::ZERO), |_| Micros::ZERO)
}

impl Engine {
    async fn payment(&self, mode: Mode, id: i64) -> Result<PaymentRecord, Error> {
        let found = self.ledger(mode).payments(Payments::WithId(id), 1).await?.pop();
        found.ok_or_else(|| {
            Error::not_found(format!("There is no {mode} payment {id}."), "Look at the list of payments.")
        })
    }

    pub(crate) async fn payment_refund(
        &self,
        PaymentRefund { mode, id, amount }: PaymentRefund,
    ) -> Result<PaymentView, Error> {
        let _one_at_a_time = self.asking_provider.lock().await;
        let payment = self.payment(mode, id).await?;
        if let Some((reason, next_step)) = obstacle(&payment) {
            return Err(Error::invalid(format!("Payment {id} {reason}."), next_step));
        }
        let left = refundable(&payment);
        let amount = amount.as_deref().map_or(Ok(left), str::parse)?;
        if !left.is_positive() {
            return Err(Error::invalid(format!("Payment {id} has been refunded in full."), ""));
        }
        if !amount.is_positive() || amount > left {
            return Err(Error::invalid(format!("The refund must be more than $0 and at most {left}."), ""));
        }

        if payment.rail == Rail::STRIPE {
            self.refund_through_stripe(mode, &payment, amount).await?;
        } else {
            let PaymentRecord { rail, charge_id, currency, .. } = payment;
            let (provider_id, as_of_seconds) =
                (format!("{:032x}", rand::random::<u128>()), tollbar_ledger::now_ms() / 1000);
            let (is_dispute, stands, fee) = (false, true, Micros::ZERO);
            let refund =
                Refund { rail, charge_id, provider_id, amount, currency, is_dispute, stands, as_of_seconds, fee };
            self.ledger(mode).record_refund(refund).await?;
            self.changes.mark(&[Topic::Money]);
        }
        Ok(self.payment(mode, id).await?.into())
    }

    /// The attempt outlives a lost answer and a crash, so that repeating it refunds nothing more.
    async fn refund_through_stripe(&self, mode: Mode, payment: &PaymentRecord, amount: Micros) -> Result<(), Error> {
        if !amount.is_whole_cents() {
            return Err(Error::invalid("A card refund must be in whole cents.", ""));
        }
        let (stripe, ledger) = (self.setup().stripe(mode)?, self.ledger(mode));
        let attempt = ledger.begin_refund(payment.id, amount).await?;
        let in_doubt = |cause: String| {
            let next_step = "The refund may have been made. Repeating it within a day, for the same amount, is safe.";
            Error::new(ErrorCode::Unreachable, cause, next_step)
        };
        let outcome = match stripe.refund(&payment.charge_id, amount, &attempt).await {
            Ok(Some(event)) => {
                let has_failed = matches!(event, Event::TakenBack { stands: false, .. });
                self.gateway
                    .record(mode, &Rail::Stripe(stripe), event)
                    .await
                    .map_err(|error| in_doubt(error.to_string()))?;
                let failure = Error::invalid("Stripe could not make the refund.", "Its dashboard gives the reason.");
                if has_failed { Err(failure) } else { Ok(()) }
            }
            Ok(None) => return Err(in_doubt("Stripe's answer cannot be used.".into())),
            Err(error) if error.is_lasting() => Err(error.into()),
            Err(error) => return Err(in_doubt(error.to_string())),
        };
        ledger.end_refund(attempt).await.map_err(|error| in_doubt(error.to_string()))?;
        outcome
    }

    pub(crate) async fn call_refund(&self, CallRefund { mode, call_id }: CallRefund) -> Result<Micros, Error> {
        let returned = self.ledger(mode).return_call(call_id).await?;
        self.changes.mark(&[Topic::Money, Topic::Feed]);
        match returned {
            Return::Credited(amount) => Ok(amount),
            Return::Already => Err(Error::invalid(format!("Call {call_id} has been refunded already."), "")),
            Return::NoSuchCharge => Err(Error::not_found(
                format!("No {mode} call {call_id} was charged."),
                "The feed and the buyer's receipt give a call's id.",
            )),
            Return::NoKey => Err(Error::invalid(
                format!("Call {call_id} was paid by a wallet that has no key, so it could never spend the credit."),
                "Send it back from your own wallet.",
            )),
        }
    }
}
