//! Puts what providers report on the books. Recording an event again changes nothing.
//!
//! Nothing here depends on the server or the link that a payment was for, which may both be gone by
//! now.

use std::sync::Arc;

use arc_swap::ArcSwap;
use futures_util::TryStreamExt;
use tokio::sync::Notify;
use tollbar_ledger::{Count, Payment, Payments, Product, Recorded, Refund};
use tollbar_money::Mode;
use tollbar_rails::{
    Event, EventQuery, Kind, LearntBy, ProviderError, Rail, Reversal, ReversalKind, Webhook,
    WebhookError,
};
use tollbar_tokens::{Reference, Token};

use crate::context::Context;
use crate::open_checkouts::OpenCheckouts;
use crate::sink::PaymentStep;

/// What was done with an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recording {
    Credited,
    /// The payment differs from its checkout, and waits for the owner.
    Held,
    Duplicate,
    /// The checkout can no longer be paid.
    Closed,
    /// A refund or a dispute.
    Recorded,
    /// The payment's fee will be read.
    Noted,
    /// It concerns the seller's other business.
    Ignored,
}

impl Recording {
    /// The word in a webhook's answer.
    pub fn as_str(self) -> &'static str {
        match self {
            Recording::Credited => "credited",
            Recording::Held => "held",
            Recording::Duplicate => "duplicate",
            Recording::Closed => "closed",
            Recording::Recorded => "recorded",
            Recording::Noted => "noted",
            Recording::Ignored => "ignored",
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("The reference was changed, or was not issued for this mode and rail.")]
    Reference,
    #[error("The refund is not in the currency of its payment, so no credit was taken back.")]
    RefundCurrency,
    #[error(transparent)]
    Provider(#[from] ProviderError),
    #[error(transparent)]
    Ledger(#[from] tollbar_ledger::Error),
}

impl RecordError {
    /// Whether the same event could be recorded later.
    pub fn is_retryable(&self) -> bool {
        matches!(self, RecordError::Provider(_) | RecordError::Ledger(_))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum WebhookRefusal {
    #[error(transparent)]
    Unverified(#[from] WebhookError),
    #[error(transparent)]
    Unrecorded(#[from] RecordError),
}

pub struct Recorder {
    context: Arc<Context>,
    open: Arc<OpenCheckouts>,
    products: ArcSwap<Vec<Arc<Product>>>,
    fees_wanted: [Notify; 2],
}

impl Recorder {
    pub(crate) fn new(context: Arc<Context>, open: Arc<OpenCheckouts>) -> Recorder {
        Recorder {
            context,
            open,
            products: ArcSwap::default(),
            fees_wanted: Default::default(),
        }
    }

    /// What is on sale. A payment counts in the funnel of the product whose offer led to it.
    pub fn set_products(&self, products: Vec<Arc<Product>>) {
        self.products.store(Arc::new(products));
    }

    /// Verifies a webhook, and returns once its event is on disk.
    #[tracing::instrument(name = "webhook", skip_all, fields(%mode, rail = rail.kind().name))]
    pub async fn receive_webhook(
        &self,
        mode: Mode,
        rail: &Rail,
        webhook: &Webhook<'_>,
    ) -> Result<Recording, WebhookRefusal> {
        let outcome = self.record_webhook(mode, rail, webhook).await;
        let health = &self.context.health;
        match &outcome {
            Ok(recording) => health.note_accepted_webhook(mode, rail.kind(), recording.as_str()),
            Err(refusal) => health.note_refused_webhook(mode, rail.kind(), refusal),
        }
        outcome
    }

    async fn record_webhook(
        &self,
        mode: Mode,
        rail: &Rail,
        webhook: &Webhook<'_>,
    ) -> Result<Recording, WebhookRefusal> {
        let Some(event) = rail.read_webhook(webhook)? else {
            return Ok(Recording::Ignored);
        };
        let recorded = self.record(mode, rail, event, LearntBy::Webhook).await;
        // Only what was signed is logged, so that strangers cannot fill the log.
        if let Err(error) = &recorded {
            tracing::warn!(
                "A signed webhook to {mode}/{} was refused. {error}",
                rail.kind().name
            );
        }
        Ok(recorded?)
    }

    pub(crate) async fn record(
        &self,
        mode: Mode,
        rail: &Rail,
        event: Event,
        learnt_by: LearntBy,
    ) -> Result<Recording, RecordError> {
        let kind = rail.kind();
        let recording = match event {
            Event::Paid {
                payment_id,
                charge_id,
                reference,
                amount,
                currency,
            } => {
                let Some(reference) = self.reference_of_payment(mode, kind, reference)? else {
                    return Ok(Recording::Ignored);
                };
                let payment = Payment {
                    rail: kind.name.into(),
                    provider_id: payment_id,
                    charge_id,
                    checkout: Some(reference.checkout),
                    key: reference.key,
                    expected: reference.amount,
                    collected: amount,
                    currency,
                };
                self.record_payment(kind, &reference, payment, learnt_by)
                    .await?
            }
            Event::Closed { reference } => self.close_checkout(mode, kind, &reference).await?,
            Event::Reversed(reversal) => self.record_reversal(mode, kind, reversal).await?,
            Event::RefundsChanged {
                charge_id,
                reference,
            } => {
                self.refresh_refunds(mode, rail, &charge_id, reference.as_deref())
                    .await?
            }
            Event::ChargeChanged => {
                self.want_fees(mode);
                Recording::Noted
            }
        };
        tracing::debug!(%mode, rail = kind.name, ?learnt_by, outcome = recording.as_str(), "A provider's event was read");
        Ok(recording)
    }

    /// Asks the provider for events and records them. One that can never be recorded does not hold
    /// up the rest.
    pub(crate) async fn record_all(
        &self,
        mode: Mode,
        rail: &Rail,
        query: EventQuery<'_>,
    ) -> Result<(), RecordError> {
        let now_seconds = || self.context.now_seconds();
        let mut pages = rail.read_events(query, &now_seconds);
        while let Some(events) = pages.try_next().await? {
            for event in events {
                // The list has each refund's own events too, so asking for a charge's refunds would
                // waste a read.
                if matches!(event, Event::RefundsChanged { .. }) {
                    continue;
                }
                match self.record(mode, rail, event, LearntBy::CatchUp).await {
                    Err(error) if error.is_retryable() => return Err(error),
                    Err(error) => {
                        tracing::warn!("An event from {} was left out. {error}", rail.kind().brand)
                    }
                    Ok(_) => {}
                }
            }
        }
        Ok(())
    }

    pub(crate) fn want_fees(&self, mode: Mode) {
        self.fees_wanted[mode].notify_one();
    }

    /// Returns once a payment's fee may have become known.
    pub(crate) async fn fees_wanted(&self, mode: Mode) {
        self.fees_wanted[mode].notified().await;
    }

    fn verify_reference(&self, mode: Mode, kind: &Kind, token: &str) -> Option<Reference> {
        let reference: Reference = self.context.signer.verify(token)?;
        (reference.mode == mode && reference.rail == kind.name).then_some(reference)
    }

    /// `None` for a payment that is not this Tollbar's: the same account may sell other things.
    fn reference_of_payment(
        &self,
        mode: Mode,
        kind: &Kind,
        token: Option<String>,
    ) -> Result<Option<Reference>, RecordError> {
        let Some(token) = token.filter(|token| token.starts_with(Reference::PREFIX)) else {
            return Ok(None);
        };
        match self.verify_reference(mode, kind, &token) {
            // A provider that can be asked reports on a whole account, through which another
            // Tollbar may sell.
            None if !kind.can_be_asked => Err(RecordError::Reference),
            reference => Ok(reference),
        }
    }

    async fn record_payment(
        &self,
        kind: &Kind,
        reference: &Reference,
        payment: Payment,
        learnt_by: LearntBy,
    ) -> Result<Recording, RecordError> {
        let Reference {
            mode,
            key,
            amount,
            checkout,
            ..
        } = *reference;
        let recorded = self.context.ledger(mode).record_payment(payment).await?;
        self.open.close(mode, key, checkout).await?;
        match recorded {
            Recorded::Duplicate => Ok(Recording::Duplicate),
            Recorded::Held => {
                tracing::warn!(
                    "A {mode} payment differs from its checkout and is held. See `tollbar payment list`."
                );
                self.want_fees(mode);
                self.context
                    .sink
                    .payment_moved(mode, key, PaymentStep::Held);
                Ok(Recording::Held)
            }
            Recorded::Credited => {
                self.count_in_funnel(reference);
                self.want_fees(mode);
                let step = PaymentStep::Credited {
                    amount,
                    provider: kind.brand,
                    learnt_by,
                };
                self.context.sink.payment_moved(mode, key, step);
                Ok(Recording::Credited)
            }
        }
    }

    fn count_in_funnel(&self, reference: &Reference) {
        let Some((server_id, item)) = &reference.offer else {
            return;
        };
        let products = self.products.load();
        let offered = products.iter().find(|product| {
            product.server_id == *server_id
                && product.kind == item.kind.as_str()
                && product.name == item.name
        });
        if let Some(product) = offered {
            self.context
                .ledger(reference.mode)
                .count(product, Count::Payment);
        }
    }

    async fn close_checkout(
        &self,
        mode: Mode,
        kind: &Kind,
        token: &str,
    ) -> Result<Recording, RecordError> {
        let Some(reference) = self.verify_reference(mode, kind, token) else {
            return Ok(Recording::Ignored);
        };
        self.open
            .close(mode, reference.key, reference.checkout)
            .await?;
        Ok(Recording::Closed)
    }

    async fn record_reversal(
        &self,
        mode: Mode,
        kind: &Kind,
        reversal: Reversal,
    ) -> Result<Recording, RecordError> {
        let refund = Refund {
            rail: kind.name.into(),
            charge_id: reversal.charge_id,
            provider_id: reversal.id,
            amount: reversal.amount,
            currency: reversal.currency,
            is_dispute: reversal.kind != ReversalKind::Refund,
            stands: reversal.stands,
            as_of_seconds: reversal.as_of_seconds,
            fee: reversal.fee,
        };
        let ledger = self.context.ledger(mode);
        let is_applied = match reversal.kind {
            ReversalKind::Inquiry => ledger.record_inquiry(refund).await?,
            ReversalKind::Refund | ReversalKind::Dispute => ledger.record_refund(refund).await?,
        };
        self.context.sink.books_changed();
        if is_applied {
            Ok(Recording::Recorded)
        } else {
            Err(RecordError::RefundCurrency)
        }
    }

    /// Reads a charge's refunds, if the charge is this Tollbar's.
    async fn refresh_refunds(
        &self,
        mode: Mode,
        rail: &Rail,
        charge_id: &str,
        token: Option<&str>,
    ) -> Result<Recording, RecordError> {
        let kind = rail.kind();
        let with_charge = Payments::WithCharge {
            rail: kind.name,
            charge_id,
        };
        let recorded = self.context.ledger(mode).payments(with_charge, 1).await?;
        let reference = token.and_then(|token| self.verify_reference(mode, kind, token));
        if recorded.is_empty() && reference.is_none() {
            return Ok(Recording::Ignored);
        }
        Box::pin(self.record_all(mode, rail, EventQuery::RefundsOf(charge_id))).await?;
        Ok(Recording::Recorded)
    }
}
