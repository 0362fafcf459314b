//! The owner gives money back: a payment through its rail, or one call as credit.

use tollbar_ledger::{
    Hold, InUse, PaymentRecord, Payments, Refund, RefundAttempt, Refundable, Return,
};
use tollbar_money::{Micros, Mode};
use tollbar_rails::{Event, LearntBy, Rail};

use super::{CallRefund, PaymentCommands, PaymentRefund, PaymentView, RefundPart};
use crate::changes::Topic;
use crate::error::{Error, ErrorCode};

/// What Tollbar can send back of a payment, in amounts that its rail can carry.
#[derive(Clone, Copy, Default)]
pub struct RefundLimits {
    pub all: Micros,
    pub unspent: Micros,
}

/// Why Tollbar can never refund a payment, and what to do instead.
fn obstacle(payment: &PaymentRecord) -> Option<(&'static str, &'static str)> {
    match &*payment.rail {
        _ if !payment.currency.eq_ignore_ascii_case("usd") => {
            Some(("is not in dollars", "Refund it at the provider."))
        }
        Rail::STRIPE | Rail::TEST => None,
        Rail::CUSTOM => Some((
            "came through your own provider",
            "Refund it there. Its webhook takes the credit back.",
        )),
        _ => Some((
            "came from a wallet, and Tollbar cannot send from yours",
            "Send it back from your own wallet.",
        )),
    }
}

fn limits(payment: &PaymentRecord, refundable: &Refundable) -> RefundLimits {
    if refundable.is_barred {
        return RefundLimits::default();
    }
    let odd_micros = if payment.rail == Rail::STRIPE {
        refundable.unspent.0 % Micros::CENT.0
    } else {
        0
    };
    RefundLimits {
        all: refundable.left,
        unspent: refundable.unspent - Micros(odd_micros),
    }
}

/// The amount that the owner's request stands for, or why it cannot be refunded.
fn amount_of(
    part: &RefundPart,
    payment: &PaymentRecord,
    refundable: &Refundable,
) -> Result<Micros, Error> {
    let id = payment.id;
    let RefundLimits { all, unspent } = limits(payment, refundable);
    if refundable.is_barred {
        return Err(Error::invalid(
            format!("Payment {id} is disputed."),
            "Answer the dispute at the provider.",
        ));
    }
    if !all.is_positive() {
        return Err(Error::invalid(
            format!("Payment {id} has been refunded in full."),
            "",
        ));
    }
    let spent = all - refundable.unspent;
    let with_debt =
        format!("--all refunds {all}, and leaves the buyer to pay for the {spent} that was spent.");
    match part {
        RefundPart::All => Ok(all),
        RefundPart::AllIfUnspent if unspent == all => Ok(all),
        RefundPart::Unspent if unspent.is_positive() => Ok(unspent),
        RefundPart::AllIfUnspent if unspent.is_positive() => Err(Error::invalid(
            format!("The buyer has spent {spent} of payment {id}, so nothing was refunded."),
            format!(
                "Say how much: --unspent refunds {unspent}. {with_debt} --amount refunds any other part."
            ),
        )),
        RefundPart::AllIfUnspent | RefundPart::Unspent => Err(Error::invalid(
            format!("Payment {id} has nothing unspent that can be refunded."),
            format!("{with_debt} --amount refunds a part."),
        )),
        RefundPart::Amount(typed) => {
            let amount: Micros = typed.parse()?;
            if !amount.is_positive() || amount > all {
                return Err(Error::invalid(
                    format!("The refund must be more than $0 and at most {all}."),
                    "",
                ));
            }
            if payment.rail == Rail::STRIPE && !amount.is_whole_cents() {
                return Err(Error::invalid("A card refund must be in whole cents.", ""));
            }
            Ok(amount)
        }
    }
}

/// A refund of what is unspent must leave no debt, so the buyer cannot spend that credit meanwhile.
fn hold_for(part: &RefundPart, refundable: &Refundable) -> Result<Option<Hold>, Error> {
    match part {
        RefundPart::All | RefundPart::Amount(_) => Ok(None),
        RefundPart::AllIfUnspent | RefundPart::Unspent => refundable.hold_unspent().map_err(|InUse| {
            Error::invalid(
                "The buyer's calls in progress hold some of this credit, so nothing was refunded.",
                "Try again when they have ended, or block the buyer first.",
            )
        }),
    }
}

fn in_doubt(cause: impl ToString) -> Error {
    let next_step = "The refund may have been made. Trying again from here makes it only once.";
    Error::new(ErrorCode::InDoubt, cause, next_step)
}

impl PaymentCommands {
    /// One for each payment, in the same order.
    pub(super) async fn refund_limits(
        &self,
        mode: Mode,
        payments: &[PaymentRecord],
    ) -> Result<Vec<RefundLimits>, Error> {
        let can_refund = |payment: &PaymentRecord| obstacle(payment).is_none();
        let ids = payments
            .iter()
            .filter(|payment| can_refund(payment))
            .map(|payment| payment.id)
            .collect();
        let mut refundables = self.ledgers.of(mode).refundable(ids).await?.into_iter();
        let limits_of = |payment: &PaymentRecord| {
            let refundable = if can_refund(payment) {
                refundables.next()
            } else {
                None
            };
            refundable
                .map(|refundable| limits(payment, &refundable))
                .unwrap_or_default()
        };
        Ok(payments.iter().map(limits_of).collect())
    }

    async fn payment(&self, mode: Mode, id: i64) -> Result<PaymentRecord, Error> {
        let found = self
            .ledgers
            .of(mode)
            .payments(Payments::WithId(id), 1)
            .await?
            .pop();
        found.ok_or_else(|| {
            Error::not_found(
                format!("There is no {mode} payment {id}."),
                "Look at the list of payments.",
            )
        })
    }

    async fn refundable(&self, mode: Mode, payment: &PaymentRecord) -> Result<Refundable, Error> {
        Ok(self
            .ledgers
            .of(mode)
            .refundable(vec![payment.id])
            .await?
            .remove(0))
    }

    pub async fn payment_refund(&self, input: PaymentRefund) -> Result<PaymentView, Error> {
        let PaymentRefund {
            mode,
            id,
            part,
            action_token,
        } = input;
        let token = action_token.unwrap_or_else(|| format!("{:032x}", rand::random::<u128>()));
        let _one_at_a_time = self.rails.asking_provider.lock().await;
        let payment = self.payment(mode, id).await?;
        if let Some((reason, next_step)) = obstacle(&payment) {
            return Err(Error::invalid(format!("Payment {id} {reason}."), next_step));
        }
        self.refund_once(mode, &payment, &part, &token).await?;
        let refunded = self.payment(mode, id).await?;
        Ok(self.payment_views(mode, vec![refunded]).await?.remove(0))
    }

    /// The attempt is on disk before the provider is asked, so a repeat is known after a lost answer or a crash.
    async fn refund_once(
        &self,
        mode: Mode,
        payment: &PaymentRecord,
        part: &RefundPart,
        token: &str,
    ) -> Result<(), Error> {
        let ledger = self.ledgers.of(mode);
        match ledger.refund_attempt(token).await? {
            Some(attempt) => {
                let is_other_amount = matches!(part, RefundPart::Amount(typed) if typed.parse::<Micros>().ok() != Some(attempt.amount));
                if attempt.payment != payment.id || is_other_amount {
                    return Err(Error::reused_token());
                }
                if attempt.is_made {
                    return Ok(());
                }
            }
            // The amount is taken from the books as the owner saw them, before Stripe is asked.
            None => {
                let amount = amount_of(part, payment, &self.refundable(mode, payment).await?)?;
                ledger.join_refund(token, payment.id, amount).await?;
            }
        }
        if payment.rail == Rail::STRIPE {
            // Stripe forgets an idempotency key after a day, and a refund made in its dashboard may not be known yet.
            let rail = Rail::Stripe(self.setup.current().stripe(mode)?);
            self.gateway
                .read_refunds(mode, &rail, &payment.charge_id)
                .await?;
        }
        match ledger.refund_attempt(token).await? {
            Some(attempt) if attempt.is_made => Ok(()),
            Some(attempt) => self.send_refund(mode, payment, attempt).await,
            None => {
                let refundable = self.refundable(mode, payment).await?;
                let amount = amount_of(part, payment, &refundable)?;
                let _held = hold_for(part, &refundable)?;
                let attempt = ledger.begin_refund(token, payment.id, amount).await?;
                self.send_refund(mode, payment, attempt).await
            }
        }
    }

    async fn send_refund(
        &self,
        mode: Mode,
        payment: &PaymentRecord,
        attempt: RefundAttempt,
    ) -> Result<(), Error> {
        if payment.rail == Rail::STRIPE {
            return self.refund_through_stripe(mode, payment, attempt).await;
        }
        let refund = Refund {
            rail: payment.rail.clone(),
            charge_id: payment.charge_id.clone(),
            provider_id: attempt.name,
            amount: attempt.amount,
            currency: payment.currency.clone(),
            is_dispute: false,
            stands: true,
            as_of_seconds: tollbar_ledger::now_ms() / 1000,
            fee: Micros::ZERO,
        };
        self.ledgers.of(mode).record_refund(refund).await?;
        self.changes.mark(&[Topic::Money]);
        Ok(())
    }

    async fn refund_through_stripe(
        &self,
        mode: Mode,
        payment: &PaymentRecord,
        attempt: RefundAttempt,
    ) -> Result<(), Error> {
        let stripe = self.setup.current().stripe(mode)?;
        let refusal = match stripe
            .refund(&payment.charge_id, attempt.amount, &attempt.name)
            .await
        {
            Ok(Some(event)) => {
                let has_failed = matches!(event, Event::TakenBack { stands: false, .. });
                self.gateway
                    .record(mode, &Rail::Stripe(stripe), event, LearntBy::CatchUp)
                    .await
                    .map_err(in_doubt)?;
                if !has_failed {
                    return Ok(());
                }
                Error::invalid(
                    "Stripe could not make the refund.",
                    "Its dashboard gives the reason.",
                )
            }
            Ok(None) => return Err(in_doubt("Stripe's answer cannot be used.")),
            Err(error) if error.is_lasting() => error.into(),
            Err(error) => return Err(in_doubt(error)),
        };
        self.ledgers.of(mode).abandon_refund(attempt).await?;
        Err(refusal)
    }

    pub async fn call_refund(
        &self,
        CallRefund { mode, call_id }: CallRefund,
    ) -> Result<Micros, Error> {
        let returned = self.ledgers.of(mode).return_call(call_id).await?;
        self.changes.mark(&[Topic::Money, Topic::Feed]);
        match returned {
            Return::Credited(amount) => Ok(amount),
            Return::Already => Err(Error::invalid(
                format!("Call {call_id} has been refunded already."),
                "",
            )),
            Return::NoSuchCharge => Err(Error::not_found(
                format!("No {mode} call {call_id} was charged."),
                "The feed and the buyer's receipt give a call's id.",
            )),
            Return::NoKey => Err(Error::invalid(
                format!(
                    "Call {call_id} was paid by a wallet that has no key, so it could never spend the credit."
                ),
                "Send it back from your own wallet.",
            )),
        }
    }
}
