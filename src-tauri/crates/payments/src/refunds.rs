//! The owner sends a payment back through its rail, which takes its credit back too.
//!
//! A refund is made once however often it is asked for. Its attempt is on disk, under the request's
//! token, before the provider hears of it, so a repeat is known after a lost answer or a crash.

use std::sync::Arc;

use tokio::sync::Mutex;
use tollbar_ledger::{
    Hold, Ledger, PaymentId, PaymentRecord, Payments, RefundAttempt, Refundable, Source,
};
use tollbar_money::{Micros, Mode};
use tollbar_rails::{
    Amounts, Event, EventQuery, Kind, LearntBy, Rail, RefundOrder, RefundSupport, Reversal,
    providers,
};

use crate::context::Context;
use crate::recorder::{RecordError, Recorder};

pub struct RefundRequest<'a> {
    pub mode: Mode,
    pub payment: PaymentId,
    pub part: RefundPart,
    /// Requests with the same token are one refund.
    pub token: &'a str,
}

#[derive(Clone, Copy)]
pub enum RefundPart {
    /// All that is left, and nothing if any of it has been spent.
    AllIfUnspent,
    Unspent,
    /// All that is left. What was spent becomes the buyer's debt.
    All,
    Amount(Micros),
}

/// What Tollbar can send back of a payment, in amounts that its rail can carry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RefundLimits {
    pub all: Micros,
    pub unspent: Micros,
}

/// Only after [`RefundError::InDoubt`] can money have moved.
#[derive(Debug)]
pub enum RefundError {
    NoSuchPayment,
    NotInDollars,
    /// The provider takes no refunds from Tollbar.
    OnlyAtProvider,
    PaidByWallet,
    /// The payment's rail is no longer set up.
    NoRail {
        brand: &'static str,
    },
    Disputed,
    RefundedInFull,
    /// The request does not say what to do about the credit that was spent.
    Spent {
        spent: Micros,
        limits: RefundLimits,
    },
    OutOfRange {
        most: Micros,
    },
    NotInWholeCents {
        method: &'static str,
    },
    /// The buyer's calls in progress hold some of the credit.
    CreditInUse,
    /// The token stands for another payment or amount.
    TokenReused,
    /// The provider took the request, and the refund failed there.
    Failed {
        brand: &'static str,
    },
    /// The refund may have been made. Repeating the request makes it only once.
    InDoubt(RecordError),
    /// The provider or the ledger failed before anything was sent, or the provider refused.
    NotSent(RecordError),
}

impl<Cause: Into<RecordError>> From<Cause> for RefundError {
    fn from(cause: Cause) -> RefundError {
        RefundError::NotSent(cause.into())
    }
}

pub struct Refunds {
    context: Arc<Context>,
    recorder: Arc<Recorder>,
    one_at_a_time: Mutex<()>,
}

/// A payment that Tollbar may be able to refund, and what is asked of it.
struct Case<'a> {
    request: RefundRequest<'a>,
    payment: PaymentRecord,
    kind: &'static Kind,
}

impl Refunds {
    pub(crate) fn new(context: Arc<Context>, recorder: Arc<Recorder>) -> Refunds {
        Refunds {
            context,
            recorder,
            one_at_a_time: Mutex::default(),
        }
    }

    /// One for each payment, in the same order. They are zero where Tollbar cannot refund.
    pub async fn limits(
        &self,
        mode: Mode,
        payments: &[PaymentRecord],
    ) -> Result<Vec<RefundLimits>, tollbar_ledger::Error> {
        let ids = payments
            .iter()
            .filter(|payment| refunding_provider(payment).is_ok())
            .map(|payment| payment.id);
        let mut refundables = self
            .context
            .ledger(mode)
            .refundable(ids.collect())
            .await?
            .into_iter();
        let limits = payments.iter().map(|payment| {
            let kind = refunding_provider(payment).ok()?;
            Some(limits_of(&refundables.next()?, &kind.amounts))
        });
        Ok(limits.map(Option::unwrap_or_default).collect())
    }

    /// Returns the payment as it stands afterwards.
    pub async fn refund(&self, request: RefundRequest<'_>) -> Result<PaymentRecord, RefundError> {
        let _one_at_a_time = self.one_at_a_time.lock().await;
        let payment = self.payment(&request).await?;
        let case = Case {
            kind: refunding_provider(&payment)?,
            payment,
            request,
        };
        if !self.is_made_already(&case).await? {
            self.make(&case).await?;
        }
        self.payment(&case.request).await
    }

    async fn payment(&self, request: &RefundRequest<'_>) -> Result<PaymentRecord, RefundError> {
        let ledger = self.context.ledger(request.mode);
        let mut found = ledger
            .payments(Payments::WithId(request.payment), 1)
            .await?;
        found.pop().ok_or(RefundError::NoSuchPayment)
    }

    async fn refundable(&self, case: &Case<'_>) -> Result<Refundable, RefundError> {
        let ledger = self.context.ledger(case.request.mode);
        let mut found = ledger.refundable(vec![case.payment.id]).await?;
        found.pop().ok_or(RefundError::NoSuchPayment)
    }

    /// A new token is joined to any unanswered attempt of the same amount. That amount comes from
    /// the books as the owner saw them, before the provider is asked.
    async fn is_made_already(&self, case: &Case<'_>) -> Result<bool, RefundError> {
        let RefundRequest {
            mode, part, token, ..
        } = case.request;
        let ledger = self.context.ledger(mode);
        let Some(attempt) = ledger.refund_attempt(token).await? else {
            let amount = amount_of(part, &self.refundable(case).await?, &case.kind.amounts)?;
            ledger.join_refund(token, case.payment.id, amount).await?;
            return Ok(false);
        };
        let is_other_amount =
            matches!(part, RefundPart::Amount(amount) if amount != attempt.amount);
        if attempt.payment != case.payment.id || is_other_amount {
            return Err(RefundError::TokenReused);
        }
        Ok(attempt.is_made)
    }

    async fn make(&self, case: &Case<'_>) -> Result<(), RefundError> {
        let RefundRequest {
            mode, part, token, ..
        } = case.request;
        let Kind { name, brand, .. } = *case.kind;
        let ledger = self.context.ledger(mode);
        let rail = self
            .context
            .rails
            .provider(mode, name)
            .ok_or(RefundError::NoRail { brand })?;
        // A provider forgets an idempotency key in time, and a refund made in its dashboard may not
        // be known yet.
        let refunds = EventQuery::RefundsOf(&case.payment.charge_id);
        self.recorder.record_all(mode, &rail, refunds).await?;
        match ledger.refund_attempt(token).await? {
            Some(attempt) if attempt.is_made => Ok(()),
            Some(attempt) => self.send(case, &rail, attempt).await,
            None => {
                let refundable = self.refundable(case).await?;
                let amount = amount_of(part, &refundable, &case.kind.amounts)?;
                let holds = holds_for(ledger, part, &refundable).await?;
                let sent = match ledger.begin_refund(token, case.payment.id, amount).await {
                    Ok(attempt) => self.send(case, &rail, attempt).await,
                    Err(error) => Err(error.into()),
                };
                for hold in holds {
                    ledger.release(hold);
                }
                sent
            }
        }
    }

    /// The attempt stays on disk unless the refund is known not to have been made.
    async fn send(
        &self,
        case: &Case<'_>,
        rail: &Rail,
        attempt: RefundAttempt,
    ) -> Result<(), RefundError> {
        let mode = case.request.mode;
        let order = RefundOrder {
            charge_id: &case.payment.charge_id,
            amount: attempt.amount,
            currency: &case.payment.currency,
            idempotency_key: &attempt.name,
            now_seconds: self.context.now_seconds(),
        };
        tracing::debug!(%mode, rail = case.kind.name, amount = %attempt.amount, "Asking for a refund");
        let refusal = match rail.refund(&order).await {
            Ok(event) => {
                let has_failed = matches!(event, Event::Reversed(Reversal { stands: false, .. }));
                let recorded = self
                    .recorder
                    .record(mode, rail, event, LearntBy::CatchUp)
                    .await;
                recorded.map_err(RefundError::InDoubt)?;
                if !has_failed {
                    return Ok(());
                }
                RefundError::Failed {
                    brand: case.kind.brand,
                }
            }
            Err(error) if error.is_retryable() => return Err(RefundError::InDoubt(error.into())),
            Err(error) => error.into(),
        };
        self.context.ledger(mode).abandon_refund(attempt).await?;
        Err(refusal)
    }
}

/// The provider that would refund a payment, or why Tollbar never can.
fn refunding_provider(payment: &PaymentRecord) -> Result<&'static Kind, RefundError> {
    if !payment.currency.eq_ignore_ascii_case("usd") {
        return Err(RefundError::NotInDollars);
    }
    let kind = providers::of_payment(&payment.rail).ok_or(RefundError::PaidByWallet)?;
    match kind.refunds {
        RefundSupport::ThroughTollbar => Ok(kind),
        RefundSupport::AtProvider => Err(RefundError::OnlyAtProvider),
    }
}

fn limits_of(refundable: &Refundable, amounts: &Amounts) -> RefundLimits {
    if refundable.is_barred {
        return RefundLimits::default();
    }
    RefundLimits {
        all: refundable.left,
        unspent: amounts.round_down(refundable.unspent),
    }
}

/// The amount that a request stands for, or why it cannot be refunded.
fn amount_of(
    part: RefundPart,
    refundable: &Refundable,
    amounts: &Amounts,
) -> Result<Micros, RefundError> {
    if refundable.is_barred {
        return Err(RefundError::Disputed);
    }
    let limits = limits_of(refundable, amounts);
    if !limits.all.is_positive() {
        return Err(RefundError::RefundedInFull);
    }
    match part {
        RefundPart::All => Ok(limits.all),
        RefundPart::AllIfUnspent if limits.unspent == limits.all => Ok(limits.all),
        RefundPart::Unspent if limits.unspent.is_positive() => Ok(limits.unspent),
        RefundPart::AllIfUnspent | RefundPart::Unspent => Err(RefundError::Spent {
            spent: limits.all - refundable.unspent,
            limits,
        }),
        RefundPart::Amount(amount) if !amount.is_positive() || amount > limits.all => {
            Err(RefundError::OutOfRange { most: limits.all })
        }
        RefundPart::Amount(amount) if amounts.round_down(amount) != amount => {
            Err(RefundError::NotInWholeCents {
                method: amounts.method,
            })
        }
        RefundPart::Amount(amount) => Ok(amount),
    }
}

/// A refund of what is unspent must leave no debt, so no buyer can spend that credit meanwhile.
async fn holds_for(
    ledger: &Ledger,
    part: RefundPart,
    refundable: &Refundable,
) -> Result<Vec<Hold>, RefundError> {
    let mut holds = Vec::new();
    if !matches!(part, RefundPart::AllIfUnspent | RefundPart::Unspent) {
        return Ok(holds);
    }
    for credit in &refundable.spendable {
        let source = Source::Refund(credit.buyer, credit.amount);
        match ledger.set_aside(source).await {
            Ok(Some(hold)) => holds.push(hold),
            refused => {
                holds.into_iter().for_each(|hold| ledger.release(hold));
                return Err(refused.map_or_else(RefundError::from, |_| RefundError::CreditInUse));
            }
        }
    }
    Ok(holds)
}
