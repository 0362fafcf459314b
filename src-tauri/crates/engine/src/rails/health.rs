//! How the rails are doing: recent webhooks, and what last went wrong with Stripe.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tollbar_ledger::now_ms;
use tollbar_money::Mode;

use super::{Rails, WebhookList, WebhookView};
use crate::changes::{Changes, Topic};
use crate::error::Error;

/// Of each kind, so that strangers' forgeries push out no genuine webhook.
const WEBHOOKS_KEPT: usize = 25;

#[derive(Default)]
struct Health {
    stripe_problem: Option<String>,
    endpoint_problem: Option<String>,
    /// The refused and the accepted, each newest first.
    webhooks: [VecDeque<WebhookView>; 2],
}

pub struct RailHealth {
    modes: [Mutex<Health>; 2],
    changes: Arc<Changes>,
}

impl RailHealth {
    pub fn new(changes: Arc<Changes>) -> RailHealth {
        RailHealth {
            modes: Default::default(),
            changes,
        }
    }

    pub fn note_webhook(&self, mode: Mode, rail: &str, outcome: Result<&str, String>) {
        let (accepted, outcome) = (
            outcome.is_ok(),
            outcome.map_or_else(|reason| format!("{reason:.300}"), Into::into),
        );
        let webhooks = &mut self.modes[mode].lock().webhooks[usize::from(accepted)];
        webhooks.push_front(WebhookView {
            at_ms: now_ms(),
            rail: rail.into(),
            accepted,
            outcome,
        });
        webhooks.truncate(WEBHOOKS_KEPT);
        self.changes.mark(&[Topic::Money]);
    }

    pub fn note_stripe_problem(&self, mode: Mode, problem: Option<String>) {
        self.modes[mode].lock().stripe_problem = problem;
        self.changes.mark(&[Topic::Setup]);
    }

    pub fn note_endpoint_problem(&self, mode: Mode, problem: Option<String>) {
        self.modes[mode].lock().endpoint_problem = problem;
        self.changes.mark(&[Topic::Setup]);
    }

    pub fn stripe_problem(&self, mode: Mode) -> Option<String> {
        let health = self.modes[mode].lock();
        health
            .stripe_problem
            .clone()
            .or_else(|| health.endpoint_problem.clone())
    }
}

impl Rails {
    pub async fn webhook_list(
        &self,
        WebhookList { mode }: WebhookList,
    ) -> Result<Vec<WebhookView>, Error> {
        let mut webhooks: Vec<_> = self.health.modes[mode]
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
