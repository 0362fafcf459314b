//! Tells windows and commands that something has changed, at most twenty times a second.

use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, broadcast};
use ts_rs::TS;

const PAUSE: Duration = Duration::from_millis(50);

/// A kind of data that has changed, so that whoever shows it reads it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// Listeners, servers, prices and rails.
    Setup,
    /// What servers print.
    Logs,
    Feed,
    /// Balances, totals and counts.
    Money,
    /// The progress of an export.
    Export,
}

impl Topic {
    pub const ALL: [Topic; 5] = [
        Topic::Setup,
        Topic::Logs,
        Topic::Feed,
        Topic::Money,
        Topic::Export,
    ];
}

pub struct Changes {
    marked: AtomicU8,
    wake: Notify,
    sender: broadcast::Sender<Vec<Topic>>,
}

pub struct Subscription(broadcast::Receiver<Vec<Topic>>);

impl Changes {
    pub fn new() -> Changes {
        Changes {
            marked: AtomicU8::new(0),
            wake: Notify::new(),
            sender: broadcast::Sender::new(16),
        }
    }

    /// Cheap enough to call for every sale.
    pub fn mark(&self, topics: &[Topic]) {
        let bits = topics
            .iter()
            .fold(0, |bits, topic| bits | 1 << *topic as u8);
        if self.marked.fetch_or(bits, Ordering::AcqRel) == 0 {
            self.wake.notify_one();
        }
    }

    pub fn subscribe(&self) -> Subscription {
        Subscription(self.sender.subscribe())
    }

    pub async fn announce(&self) {
        loop {
            self.wake.notified().await;
            let bits = self.marked.swap(0, Ordering::AcqRel);
            let _ = self.sender.send(
                Topic::ALL
                    .into_iter()
                    .filter(|topic| bits & 1 << *topic as u8 != 0)
                    .collect(),
            );
            tokio::time::sleep(PAUSE).await;
        }
    }
}

impl Subscription {
    /// A subscriber that has fallen behind is told that everything changed.
    pub async fn next(&mut self) -> Option<Vec<Topic>> {
        match self.0.recv().await {
            Ok(topics) => Some(topics),
            Err(broadcast::error::RecvError::Lagged(_)) => Some(Topic::ALL.into()),
            Err(broadcast::error::RecvError::Closed) => None,
        }
    }
}
