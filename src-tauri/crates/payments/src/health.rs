//! How the providers are doing: their recent webhooks, and what last went wrong with each. In
//! memory only.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::fmt::Display;
use std::sync::Arc;

use parking_lot::Mutex;
use tollbar_ledger::Clock;
use tollbar_money::Mode;
use tollbar_rails::Kind;

use crate::sink::PaymentSink;

const WEBHOOKS_KEPT: usize = 25;

#[derive(Clone)]
pub struct ReceivedWebhook {
    pub at_ms: i64,
    pub rail: &'static str,
    pub is_accepted: bool,
    /// What was done with it, in a word, or why it was refused.
    pub outcome: String,
}

pub struct Health {
    modes: [Mutex<ModeHealth>; 2],
    sink: Arc<dyn PaymentSink>,
    clock: Clock,
}

#[derive(Default)]
struct ModeHealth {
    /// Newest first, like the accepted. They are kept apart so that strangers' forgeries push out
    /// no genuine webhook.
    refused: VecDeque<ReceivedWebhook>,
    accepted: VecDeque<ReceivedWebhook>,
    /// By the rail's name.
    problems: HashMap<&'static str, String>,
}

impl Health {
    pub(crate) fn new(sink: Arc<dyn PaymentSink>, clock: Clock) -> Health {
        Health {
            modes: Default::default(),
            sink,
            clock,
        }
    }

    /// Newest first.
    pub fn webhooks(&self, mode: Mode) -> Vec<ReceivedWebhook> {
        let health = self.modes[mode].lock();
        let mut webhooks: Vec<_> = health
            .refused
            .iter()
            .chain(&health.accepted)
            .cloned()
            .collect();
        webhooks.sort_by_key(|webhook| Reverse(webhook.at_ms));
        webhooks
    }

    /// What last went wrong in asking a provider, until something goes right.
    pub fn problem(&self, mode: Mode, kind: &Kind) -> Option<String> {
        self.modes[mode].lock().problems.get(kind.name).cloned()
    }

    pub fn note_refused_webhook(&self, mode: Mode, kind: &Kind, reason: &dyn Display) {
        let webhook = ReceivedWebhook {
            at_ms: (self.clock)(),
            rail: kind.name,
            is_accepted: false,
            outcome: format!("{:.300}", reason.to_string()),
        };
        keep(&mut self.modes[mode].lock().refused, webhook);
        self.sink.books_changed();
    }

    pub(crate) fn note_accepted_webhook(&self, mode: Mode, kind: &Kind, outcome: &str) {
        let webhook = ReceivedWebhook {
            at_ms: (self.clock)(),
            rail: kind.name,
            is_accepted: true,
            outcome: outcome.into(),
        };
        keep(&mut self.modes[mode].lock().accepted, webhook);
        self.sink.books_changed();
    }

    pub(crate) fn note_problem(&self, mode: Mode, kind: &Kind, problem: String) {
        self.modes[mode].lock().problems.insert(kind.name, problem);
        self.sink.rails_changed();
    }

    pub(crate) fn clear_problem(&self, mode: Mode, kind: &Kind) {
        self.modes[mode].lock().problems.remove(kind.name);
        self.sink.rails_changed();
    }
}

fn keep(webhooks: &mut VecDeque<ReceivedWebhook>, newest: ReceivedWebhook) {
    webhooks.push_front(newest);
    webhooks.truncate(WEBHOOKS_KEPT);
}
