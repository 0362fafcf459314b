//! The payments that came in through rails, and giving money back: a payment through its rail, or
//! one call as credit.

mod refund_errors;
pub mod types;

use std::sync::Arc;

use tollbar_ledger::{Acceptance, CallId, CallRefunded, PaymentId, PaymentRecord, Payments};
use tollbar_money::{Micros, Mode};
use tollbar_payments::{self as payments, RefundLimits, RefundRequest};

use crate::buyers;
use crate::error::Error;
use crate::feed::LiveFeed;
use crate::ledgers::Ledgers;
use crate::wake::woken;

pub use types::*;

const PAYMENTS_LISTED: u32 = 1000;

impl PaymentView {
    fn new(payment: PaymentRecord, limits: RefundLimits) -> PaymentView {
        PaymentView {
            refundable_micros: limits.all,
            unspent_micros: limits.unspent,
            id: payment.id.0,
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

pub struct PaymentCommands {
    ledgers: Ledgers,
    payments: Arc<payments::Payments>,
    feed: Arc<LiveFeed>,
}

impl PaymentCommands {
    pub fn new(
        ledgers: Ledgers,
        payments: Arc<payments::Payments>,
        feed: Arc<LiveFeed>,
    ) -> PaymentCommands {
        PaymentCommands {
            ledgers,
            payments,
            feed,
        }
    }

    pub async fn load_open_checkouts(&self, mode: Mode) -> Result<(), tollbar_ledger::Error> {
        self.payments.checkouts.load(mode).await
    }

    /// The jobs that find the payments of which no webhook or reply told.
    pub async fn run_jobs(&self) {
        tokio::join!(
            self.payments.wallets.keep_reconciling(),
            self.payments.catch_up.keep_running(Mode::Test, woken),
            self.payments.catch_up.keep_running(Mode::Live, woken),
        );
    }

    pub async fn payment_list(&self, input: PaymentList) -> Result<Vec<PaymentView>, Error> {
        let buyer = input
            .buyer
            .map(|buyer| buyers::find(&self.ledgers, input.mode, &buyer))
            .transpose()?;
        let which = buyer.map_or(Payments::All, |buyer| Payments::Of(buyer.id));
        let payments = self
            .ledgers
            .of(input.mode)
            .payments(which, PAYMENTS_LISTED)
            .await?;
        self.payment_views(input.mode, payments).await
    }

    async fn payment_views(
        &self,
        mode: Mode,
        payments: Vec<PaymentRecord>,
    ) -> Result<Vec<PaymentView>, Error> {
        let limits = self.payments.refunds.limits(mode, &payments).await?;
        Ok(payments
            .into_iter()
            .zip(limits)
            .map(|(payment, limits)| PaymentView::new(payment, limits))
            .collect())
    }

    pub async fn payment_accept(
        &self,
        PaymentAccept { mode, id, amount }: PaymentAccept,
    ) -> Result<(), Error> {
        let amount = amount.as_deref().map(str::parse::<Micros>).transpose()?;
        let acceptance = self
            .ledgers
            .of(mode)
            .accept_payment(PaymentId(id), amount)
            .await?;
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

    pub async fn payment_refund(&self, input: PaymentRefund) -> Result<PaymentView, Error> {
        let PaymentRefund {
            mode,
            id,
            part,
            action_token,
        } = input;
        let id = PaymentId(id);
        let part = match part {
            RefundPart::AllIfUnspent => payments::RefundPart::AllIfUnspent,
            RefundPart::Unspent => payments::RefundPart::Unspent,
            RefundPart::All => payments::RefundPart::All,
            RefundPart::Amount(typed) => payments::RefundPart::Amount(typed.parse()?),
        };
        let token = action_token.unwrap_or_else(|| format!("{:032x}", rand::random::<u128>()));
        let request = RefundRequest {
            mode,
            payment: id,
            part,
            token: &token,
        };
        let refunded = self.payments.refunds.refund(request).await;
        let refunded = refunded.map_err(|error| refund_errors::explain(error, mode, id))?;
        Ok(self.payment_views(mode, vec![refunded]).await?.remove(0))
    }

    pub async fn call_refund(
        &self,
        CallRefund { mode, call_id }: CallRefund,
    ) -> Result<Micros, Error> {
        let ledger = self.ledgers.of(mode);
        match ledger.refund_call(CallId(call_id)).await? {
            CallRefunded::Credited(amount) => {
                self.feed.call_refunded(mode, ledger, CallId(call_id)).await;
                Ok(amount)
            }
            CallRefunded::Already => Err(Error::invalid(
                format!("Call {call_id} has been refunded already."),
                "",
            )),
            CallRefunded::NoSuchCharge => Err(Error::not_found(
                format!("No {mode} call {call_id} was charged."),
                "The feed and the buyer's receipt give a call's id.",
            )),
            CallRefunded::NoKey => Err(Error::invalid(
                format!(
                    "Call {call_id} was paid by a wallet that has no key, so it could never spend the credit."
                ),
                "Send it back from your own wallet.",
            )),
        }
    }
}
