//! Buyers' subscriptions to resources, merged into one subscription for each worker.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{broadcast, watch};
use tollbar_mcp::{Object, json};

use crate::Failure;
use crate::connection::Request;
use crate::worker::Worker;

/// Strangers can fill only half.
const MAX_WATCHED: usize = 8192;
const SUBSCRIBE_TIMEOUT: Duration = Duration::from_secs(5);

/// A resource has changed. On a per-buyer server, it is one tenant's resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Update {
    pub tenant: Option<String>,
    pub uri: String,
}

pub struct Watches {
    counts: Mutex<BTreeMap<Update, usize>>,
    /// Goes up whenever the set changes.
    version: watch::Sender<u64>,
    updates: broadcast::Sender<Update>,
}

/// Keeps the server subscribed to a resource for as long as it lives.
pub struct Watch {
    watches: Arc<Watches>,
    subject: Update,
}

impl Default for Watches {
    fn default() -> Watches {
        Watches {
            counts: Mutex::default(),
            version: watch::Sender::new(1),
            updates: broadcast::Sender::new(256),
        }
    }
}

impl Watches {
    pub fn updates(&self) -> broadcast::Sender<Update> {
        self.updates.clone()
    }

    pub fn add(self: &Arc<Self>, subject: Update, for_buyer: bool) -> Result<Watch, Failure> {
        let mut counts = self.counts.lock();
        if !counts.contains_key(&subject) {
            if counts.len()
                >= if for_buyer {
                    MAX_WATCHED
                } else {
                    MAX_WATCHED / 2
                }
            {
                return Err(Failure::Busy);
            }
            self.version.send_modify(|version| *version += 1);
        }
        *counts.entry(subject.clone()).or_default() += 1;
        Ok(Watch {
            watches: self.clone(),
            subject,
        })
    }

    pub fn version(&self) -> u64 {
        *self.version.borrow()
    }

    fn of(&self, tenant: &Option<String>) -> BTreeSet<String> {
        self.counts
            .lock()
            .keys()
            .filter(|subject| subject.tenant == *tenant)
            .map(|subject| subject.uri.clone())
            .collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut counts = self.watches.counts.lock();
        match counts.get_mut(&self.subject) {
            Some(count) if *count > 1 => *count -= 1,
            _ => {
                counts.remove(&self.subject);
                self.watches.version.send_modify(|version| *version += 1);
            }
        }
    }
}

/// One worker's side of it.
pub struct Watching {
    tenant: Option<String>,
    takes_subscriptions: bool,
    /// The version of the set that the server has been told.
    told: watch::Sender<u64>,
}

impl Watching {
    pub fn new(tenant: Option<String>, takes_subscriptions: bool) -> Watching {
        Watching {
            tenant,
            takes_subscriptions,
            told: watch::Sender::new(0),
        }
    }

    pub async fn caught_up(&self, version: u64) {
        let _ = tokio::time::timeout(
            SUBSCRIBE_TIMEOUT,
            self.told.subscribe().wait_for(|told| *told >= version),
        )
        .await;
    }
}

impl Worker {
    pub async fn keep_watching(&self, watches: &Watches) -> Infallible {
        let mut version = watches.version.subscribe();
        let mut subscribed = None::<BTreeSet<String>>;
        let mut listening = None;
        loop {
            let seen = *version.borrow_and_update();
            let can_subscribe =
                self.watching.takes_subscriptions && self.handshake.features.subscriptions;
            let wanted = if can_subscribe {
                watches.of(&self.watching.tenant)
            } else {
                BTreeSet::new()
            };
            if subscribed.as_ref() != Some(&wanted) {
                if self.handshake.revision.is_stateless() {
                    // The new stream is asked for before the old one is dropped, so that no update falls between.
                    let mut renewed = Box::pin(self.listen(wanted.clone()));
                    let _ = tokio::time::timeout(Duration::from_millis(50), &mut renewed).await;
                    listening = Some(renewed);
                } else {
                    self.resubscribe(&subscribed.unwrap_or_default(), &wanted)
                        .await;
                }
                subscribed = Some(wanted);
            }
            self.watching.told.send_replace(seen);
            tokio::select! {
                _ = version.changed() => {}
                Some(never) = async { Some(listening.as_mut()?.await) } => match never {},
            }
        }
    }

    async fn resubscribe(&self, before: &BTreeSet<String>, after: &BTreeSet<String>) {
        let added = after
            .difference(before)
            .map(|uri| ("resources/subscribe", uri));
        for (method, uri) in added.chain(
            before
                .difference(after)
                .map(|uri| ("resources/unsubscribe", uri)),
        ) {
            let params = Object::default().with("uri", json::quote(uri));
            let _ = tokio::time::timeout(
                SUBSCRIBE_TIMEOUT,
                self.request(
                    Request {
                        method,
                        params,
                        ..Request::default()
                    },
                    &[],
                ),
            )
            .await;
        }
    }

    /// A stateless server announces nothing unless it is asked to, in a request that stays open.
    async fn listen(&self, uris: BTreeSet<String>) -> Infallible {
        let mut filter = json!({ "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true });
        if !uris.is_empty() {
            filter["resourceSubscriptions"] = json!(uris);
        }
        loop {
            let params = Object::default().with("notifications", filter.to_string());
            match self
                .request(
                    Request {
                        method: "subscriptions/listen",
                        params,
                        ..Request::default()
                    },
                    &[],
                )
                .await
            {
                Err(Failure::Status(408 | 429)) => {
                    tokio::time::sleep(Duration::from_secs(30)).await
                }
                Err(Failure::Refused(_) | Failure::Status(400..500)) => {
                    return std::future::pending().await;
                }
                _ => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
    }
}
