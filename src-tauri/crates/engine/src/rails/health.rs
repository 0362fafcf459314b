//! How the rails are doing: recent webhooks, and what last went wrong with Stripe.

use std::collections::VecDeque;

use tollbar_ledger::now_ms;
use tollbar_money::Mode;

use super::{WebhookList, WebhookView};
use crate::changes::Topic;
use crate::engine::Engine;
use crate::error::Error;
use crate::feed::Feed;

/// Of each kind, so that strangers' forgeries push out no genuine webhook.
const WEBHOOKS_KEPT: usize = 25;

#[derive(Default)]
pub struct Health {
    stripe_problem: Option<String>,
    endpoint_problem: Option<String>,
    /// The refused and the accepted, each newest first.
    webhooks: [VecDeque<WebhookView>; 2],
}

impl Feed {
    pub(crate) fn note_webhook(&self, mode: Mode, rail: &str, outcome: Result<&str, String>) {
        let (accepted, outcome) = (
            outcome.is_ok(),
            outcome.map_or_else(|reason| format!("{reason:.300}"), Into::into),
        );
        let webhooks = &mut self.health[mode].lock().webhooks[usize::from(accepted)];
        webhooks.push_front(WebhookView {
            at_ms: now_ms(),
            rail: rail.into(),
            accepted,
            outcome,
        });
        webhooks.truncate(WEBHOOKS_KEPT);
        self.changes.mark(&[Topic::Money]);
    }

    pub(crate) fn note_stripe_problem(&self, mode: Mode, problem: Option<String>) {
        self.health[mode].lock().stripe_problem = problem;
        self.changes.mark(&[Topic::Setup]);
    }

    pub fn note_endpoint_problem(&self, mode: Mode, problem: Option<String>) {
        self.health[mode].lock().endpoint_problem = problem;
        self.changes.mark(&[Topic::Setup]);
    }

    pub fn stripe_problem(&self, mode: Mode) -> Option<String> {
        let health = self.health[mode].lock();
        health
            .stripe_problem
            .clone()
            .or_else(|| health.endpoint_problem.clone())
    }
}

impl Engine {
    pub(crate) async fn webhook_list(
        &self,
        WebhookList { mode }: WebhookList,
    ) -> Result<Vec<WebhookView>, Error> {
        let mut webhooks: Vec<_> = self.feed.health[mode]
            .lock()
            .webhooks
            .iter()
            .flatten()
            .cloned()
            .collect();
        webhooks.sort_by_key(|webhook| std::cmp::Reverse(webhook.at_ms));
        Ok(webhooks)
    }
}
