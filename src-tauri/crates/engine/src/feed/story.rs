//! Tells one sale from its 402 to its charge, out of what the feed still holds.

use tollbar_money::Mode;
use tollbar_payments::PaymentStep;
use tollbar_rails::LearntBy;
use tollbar_sale::CallEnd;

use super::entry::FeedEntry;
use super::recent::{PaymentEvent, Recent};
use super::{
    CallStory, Excerpt, Feed, FeedCall, FeedRow, Outcome, StoryStep, StoryStepKind, on_file,
};
use crate::error::Error;

impl Feed {
    pub async fn feed_call(
        &self,
        FeedCall { mode, id, call_id }: FeedCall,
    ) -> Result<CallStory, Error> {
        let story = match (self.story_in_memory(mode, id), call_id) {
            (None, Some(call_id)) => self.story_on_file(mode, id, call_id).await?,
            (story, _) => story,
        };
        let gone =
            || Error::not_found("The feed no longer holds this call.", "Choose a newer one.");
        let mut story = story.ok_or_else(gone)?;
        // Another server may have the name by now.
        let server = self
            .servers
            .view(&story.row.server)
            .await
            .ok()
            .filter(|server| server.id == story.row.server_id);
        let arguments = story
            .arguments
            .as_ref()
            .filter(|arguments| !arguments.truncated);
        story.curl = server.zip(arguments).map(|(server, arguments)| {
            super::curl::command(&server.url, &story.row, &arguments.text)
        });
        self.mark_refunds(mode, std::slice::from_mut(&mut story.row))
            .await?;
        if let Some((at_ms, amount)) = story.row.refunded_at_ms.zip(story.row.amount_micros) {
            story.steps.push(step(
                StoryStepKind::Refunded,
                at_ms,
                format!("Refunded {amount}"),
                "Given back as credit.",
            ));
        }
        Ok(story)
    }

    fn story_in_memory(&self, mode: Mode, id: i64) -> Option<CallStory> {
        let id = u64::try_from(id).ok()?;
        let setup = self.setup.current();
        let mut recent = self.live.modes[mode].lock();
        let held = recent
            .opened
            .iter()
            .chain(&recent.listed)
            .chain(recent.calls.iter().flatten());
        let refund = recent.refunds.iter().find(|refund| refund.id == id);
        let is_wanted = |call: &&FeedEntry| match refund {
            Some(refund) => call.charged_id() == refund.charged_id(),
            None => call.id == id,
        };
        let call = held.filter(is_wanted).max_by_key(|call| call.seq)?.clone();
        recent.opened = Some(call.clone());
        let shown = |excerpt: &Excerpt| Excerpt {
            text: call.masked(&excerpt.text),
            ..excerpt.clone()
        };
        Some(CallStory {
            row: call.row(&setup, self.ledgers.of(mode)),
            price_reason: call.price_reason(),
            steps: recent.story(&call),
            curl: None,
            arguments: call.arguments.as_ref().map(shown),
            result: call.result.as_ref().map(shown),
        })
    }

    /// The ledger has only the run and the charge.
    async fn story_on_file(
        &self,
        mode: Mode,
        id: i64,
        call_id: i64,
    ) -> Result<Option<CallStory>, Error> {
        let Some(call) = on_file::call(self.ledgers.of(mode), call_id).await? else {
            return Ok(None);
        };
        let row = FeedRow {
            id,
            on_file: Some(true),
            ..call.row(&self.setup.current(), self.ledgers.of(mode))
        };
        let mut steps = Vec::new();
        tell_call(&call, false, &mut steps);
        if let (Some(charge), Some(paid_by)) = (steps.last_mut(), &row.paid_by) {
            charge.detail = format!("{paid_by}. Earlier steps are not kept on file.");
        }
        Ok(Some(CallStory {
            row,
            price_reason: call.price_reason(),
            steps,
            curl: None,
            arguments: None,
            result: None,
        }))
    }
}

fn step(kind: StoryStepKind, at_ms: i64, title: impl ToString, detail: impl ToString) -> StoryStep {
    StoryStep {
        kind,
        at_ms,
        title: title.to_string(),
        detail: detail.to_string(),
    }
}

impl Recent {
    /// A story is a run of one key's 402s for one item, and the call that ends the run.
    fn story(&self, call: &FeedEntry) -> Vec<StoryStep> {
        let is_related = |other: &&FeedEntry| {
            other.seq != call.seq
                && call.key.is_some()
                && (other.key, other.server_id, &other.item)
                    == (call.key, call.server_id, &call.item)
        };
        let mut related: Vec<&FeedEntry> = self
            .calls
            .iter()
            .flatten()
            .filter(is_related)
            .chain([call])
            .collect();
        related.sort_unstable_by_key(|other| other.seq);
        let is_offer = |call: &FeedEntry| matches!(call.end, CallEnd::Offered(_));
        let mut runs = related.split_inclusive(|other| !is_offer(other));
        let run = runs
            .find(|run| run.iter().any(|other| other.seq == call.seq))
            .unwrap_or_default();
        let (offers, ending) = match run.split_last() {
            Some((last, offers)) if !is_offer(last) => (offers, Some(*last)),
            _ => (run, None),
        };

        let mut steps = Vec::new();
        if let Some(
            first @ FeedEntry {
                end: CallEnd::Offered(price),
                ..
            },
        ) = offers.first().copied()
        {
            let times = offers.len().max(call.repeats as usize);
            let title = if times == 1 {
                "402 sent".into()
            } else {
                format!("402 sent {times} times")
            };
            steps.push(step(
                StoryStepKind::Offer,
                first.at_ms,
                title,
                format!("Not enough credit. Quoted {price} with a link."),
            ));
            let span = first.seq..ending.map_or(u64::MAX, |ending| ending.seq);
            let payments = self.payments.iter().filter(|payment| {
                Some(payment.key) == call.key && span.contains(&payment.after_seq)
            });
            payments
                .take(20)
                .for_each(|payment| tell_payment(payment, &mut steps));
        }
        if let Some(ending) = ending {
            tell_call(ending, !offers.is_empty(), &mut steps);
        }
        steps
    }
}

fn tell_payment(payment: &PaymentEvent, steps: &mut Vec<StoryStep>) {
    let (kind, title, detail) = match payment.step {
        PaymentStep::LinkOpened => (
            StoryStepKind::Link,
            "Link opened",
            "No amount chosen.".into(),
        ),
        PaymentStep::CheckoutOpened { rail, amount } => {
            steps.pop_if(|last| last.kind == StoryStepKind::Link);
            (
                StoryStepKind::Link,
                "Link opened",
                format!("Chose {amount} of credit, on the {rail} rail."),
            )
        }
        PaymentStep::Credited {
            amount,
            provider,
            learnt_by,
        } => {
            let (kind, title, evidence) = tell_source(learnt_by, provider);
            (kind, title, format!("{evidence} {amount} credited."))
        }
        PaymentStep::Settled { amount } => (
            StoryStepKind::Wallet,
            "Wallet payment settled",
            format!("{amount} credited."),
        ),
        PaymentStep::Held => (
            StoryStepKind::Failed,
            "Payment held",
            "It differs from its checkout, and waits for you.".into(),
        ),
    };
    steps.push(step(kind, payment.at_ms, title, detail));
}

fn tell_source(learnt_by: LearntBy, provider: &str) -> (StoryStepKind, &'static str, String) {
    match learnt_by {
        LearntBy::Webhook => (
            StoryStepKind::Webhook,
            "Webhook verified",
            "Signature valid.".into(),
        ),
        LearntBy::BuyersReturn => (
            StoryStepKind::Asked,
            "Payment found on the buyer's return",
            format!("{provider} was asked when the buyer came back."),
        ),
        LearntBy::Polling => (
            StoryStepKind::Asked,
            "Payment found by polling",
            format!("{provider} was asked when the buyer called again."),
        ),
        LearntBy::CatchUp => (
            StoryStepKind::Asked,
            "Payment found by catching up",
            format!("Read from {provider}'s records."),
        ),
    }
}

fn tell_call(call: &FeedEntry, is_retry: bool, steps: &mut Vec<StoryStep>) {
    let started_ms = call.at_ms - i64::from(call.duration_ms.unwrap_or(0));
    match &call.wallet {
        Some(wallet) if call.duration_ms.is_some() => {
            steps.push(step(
                StoryStepKind::Wallet,
                started_ms,
                format!("{} payment verified", wallet.protocol),
                format!("From {}.", wallet.payer),
            ));
        }
        None if is_retry => steps.push(step(
            StoryStepKind::Retry,
            started_ms,
            "Call retried",
            "With the same key.",
        )),
        _ => {}
    }
    if let Some(duration_ms) = call
        .duration_ms
        .filter(|_| call.outcome() != Outcome::Failed)
    {
        let size = |bytes: usize| {
            if bytes < 1000 {
                format!("{bytes} bytes")
            } else {
                format!("{} KB", bytes / 1000)
            }
        };
        let detail = call
            .result_bytes
            .map_or("Returned a result.".into(), |bytes| {
                format!("Returned a result of {}.", size(bytes))
            });
        steps.push(step(
            StoryStepKind::Ran,
            call.at_ms,
            format!("Ran in {duration_ms} ms"),
            detail,
        ));
    }
    let (kind, title, detail) = match &call.end {
        CallEnd::Sold(receipt) if receipt.charged.is_positive() => {
            let left = receipt
                .balance
                .map(|balance| format!(" {balance} left."))
                .unwrap_or_default();
            let detail = if call.wallet.is_some() {
                "Settled on the chain, then recorded.".into()
            } else {
                format!("Recorded, then delivered.{left}")
            };
            (
                StoryStepKind::Charged,
                format!("Charged {}", receipt.charged),
                detail,
            )
        }
        CallEnd::Pending(amount) => (
            StoryStepKind::Pending,
            format!("{amount} pending"),
            call.pending
                .as_ref()
                .map(|pending| pending.note.clone())
                .unwrap_or_default(),
        ),
        CallEnd::Sold(receipt) => (
            StoryStepKind::Retry,
            "Not charged again".into(),
            format!("A retry of call {}, which was paid for.", receipt.call_id),
        ),
        CallEnd::Failed(reason) => (
            StoryStepKind::Failed,
            "Failed, with no charge".into(),
            call.masked(reason),
        ),
        CallEnd::Refused(reason) => (
            StoryStepKind::Failed,
            "Refused, with no charge".into(),
            call.masked(reason),
        ),
        CallEnd::Free | CallEnd::Allowance | CallEnd::Offered(_) => return,
    };
    steps.push(step(kind, call.at_ms, title, detail));
}
