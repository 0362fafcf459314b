//! The payments that came in through rails.

mod refunds;
pub mod types;

use std::sync::Arc;

use tollbar_gateway::Gateway;
use tollbar_ledger::{Acceptance, PaymentRecord, Payments};
use tollbar_money::{Micros, Mode};

use crate::buyers;
use crate::changes::{Changes, Topic};
use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::rails::Rails;
use crate::setup::SharedSetup;
use refunds::RefundLimits;

pub use types::*;

const PAYMENTS_LISTED: u32 = 1000;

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

pub struct PaymentCommands {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    gateway: Arc<Gateway>,
    rails: Arc<Rails>,
    changes: Arc<Changes>,
}

impl PaymentCommands {
    pub fn new(
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        gateway: Arc<Gateway>,
        rails: Arc<Rails>,
        changes: Arc<Changes>,
    ) -> PaymentCommands {
        PaymentCommands {
            setup,
            ledgers,
            gateway,
            rails,
            changes,
        }
    }

    pub async fn payment_list(&self, input: PaymentList) -> Result<Vec<PaymentView>, Error> {
        let buyer = input
            .buyer
            .map(|buyer| buyers::find(&self.ledgers, input.mode, &buyer))
            .transpose()?;
        let which = buyer.as_deref().map_or(Payments::All, Payments::Of);
        let payments = self
            .ledgers
            .of(input.mode)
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

    pub async fn payment_accept(
        &self,
        PaymentAccept { mode, id, amount }: PaymentAccept,
    ) -> Result<(), Error> {
        let amount = amount.as_deref().map(str::parse::<Micros>).transpose()?;
        let acceptance = self.ledgers.of(mode).accept_payment(id, amount).await?;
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
