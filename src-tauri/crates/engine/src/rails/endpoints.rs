//! Keeps the webhook endpoints that Tollbar registers at providers pointed at the public address.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future::join_all;
use tokio::sync::{Mutex, Notify};
use tokio::time::sleep;
use tollbar_money::Mode;
use tollbar_rails::{Kind, Rail, Values, providers};

use crate::changes::{Changes, Topic};
use crate::error::{Error, ErrorCode};
use crate::settings::{OwnEndpoint, StoredProvider};
use crate::setup::SharedSetup;
use crate::wake::woken;

const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(2))
    .with_max_delay(Duration::from_secs(10 * 60))
    .without_max_times();

pub fn webhook_url(origin: &str, mode: Mode, kind: &Kind) -> String {
    format!("{origin}/webhooks/{mode}/{}", kind.name)
}

/// When an endpoint that should be on is set at its provider.
#[derive(Clone, Copy, PartialEq)]
pub enum Refresh {
    IfUrlChanged,
    /// A provider turns off an endpoint that keeps failing, and does not tell Tollbar.
    Always,
}

pub struct WebhookEndpoints {
    setup: Arc<SharedSetup>,
    changes: Arc<Changes>,
    /// Held from reading a provider's settings until they are written back.
    changing: Mutex<()>,
    /// Why an endpoint could not be set, by mode and kind.
    problems: parking_lot::Mutex<HashMap<(Mode, &'static str), String>>,
    failed: Notify,
}

impl WebhookEndpoints {
    pub fn new(setup: Arc<SharedSetup>, changes: Arc<Changes>) -> WebhookEndpoints {
        WebhookEndpoints {
            setup,
            changes,
            changing: Mutex::default(),
            problems: Default::default(),
            failed: Notify::new(),
        }
    }

    pub fn problem(&self, mode: Mode, kind: &Kind) -> Option<String> {
        self.problems.lock().get(&(mode, kind.name)).cloned()
    }

    /// Stores a provider's new settings, which take over the endpoint of its old ones where that is
    /// safe.
    pub async fn store_provider(
        &self,
        mode: Mode,
        rail: &Rail,
        values: &Values,
    ) -> Result<(), Error> {
        let _changing = self.changing.lock().await;
        let endpoint = self.hand_over(mode, rail, values).await;
        let stored = self.setup.edit(|setup| {
            let provider =
                StoredProvider::new(mode, rail.kind(), values, &mut setup.stored.secrets);
            setup.put_provider(StoredProvider {
                endpoint,
                ..provider
            })
        });
        stored.await
    }

    /// For when the public address has changed. A failure shows in the rail's view, and is tried
    /// again.
    pub async fn follow_public_address(&self) {
        if !self.point_all(Refresh::IfUrlChanged).await.is_empty() {
            self.failed.notify_one();
        }
    }

    /// The job that sets every endpoint at start, on waking, and again after a failure.
    pub async fn keep_pointed(&self) {
        let mut pauses = RETRIES.build();
        loop {
            let failures = self.point_all(Refresh::Always).await;
            let should_retry = failures
                .iter()
                .any(|error| error.code == ErrorCode::Unreachable);
            let pause = pauses.next().unwrap_or_default();
            tokio::select! {
                () = sleep(pause), if should_retry => {}
                () = self.failed.notified(), if !should_retry => pauses = RETRIES.build(),
                () = woken() => pauses = RETRIES.build(),
            }
        }
    }

    pub async fn point(&self, mode: Mode, kind: &Kind, refresh: Refresh) -> Result<(), Error> {
        let _changing = self.changing.lock().await;
        let outcome = self.update(mode, kind, refresh).await;
        let rail = (mode, kind.name);
        match &outcome {
            Ok(()) => self.problems.lock().remove(&rail),
            Err(error) => {
                let problem = format!("The webhook endpoint could not be set. {}", error.message);
                self.problems.lock().insert(rail, problem)
            }
        };
        self.changes.mark(&[Topic::Setup]);
        outcome
    }

    /// Returns the failures.
    async fn point_all(&self, refresh: Refresh) -> Vec<Error> {
        let mut attempts = Vec::new();
        for kind in providers::KINDS
            .iter()
            .filter(|kind| kind.endpoint_secret_field.is_some())
        {
            attempts.extend(Mode::ALL.map(|mode| self.point(mode, kind, refresh)));
        }
        join_all(attempts)
            .await
            .into_iter()
            .filter_map(Result::err)
            .collect()
    }

    async fn hand_over(&self, mode: Mode, rail: &Rail, values: &Values) -> Option<OwnEndpoint> {
        let kind = rail.kind();
        let setup = self.setup.current();
        let before = setup.stored.settings.providers.get(mode, kind)?;
        // A secret that another API address handed out must not vouch for this one's events.
        let endpoint = before
            .endpoint
            .clone()
            .filter(|_| before.has_plain_values(kind, values))?;
        if values.get(kind.endpoint_secret_field?).is_some() {
            // The owner's own endpoint takes its place. If this fails, the provider turns it off in
            // the end.
            let _ = rail.point_endpoint(&endpoint.id, None).await;
            return None;
        }
        // The new key may be another account's, so the endpoint has no URL until it has been found
        // again.
        Some(OwnEndpoint {
            url: None,
            ..endpoint
        })
    }

    async fn update(&self, mode: Mode, kind: &Kind, refresh: Refresh) -> Result<(), Error> {
        let setup = self.setup.current();
        let Some((stored, rail)) = setup.provider(mode, kind) else {
            return Ok(());
        };
        if kind.endpoint_secret_field.is_none()
            || stored.has_pasted_secret(kind)
            || setup.has_moved()
        {
            return Ok(());
        }
        let public = setup.stored.settings.public.as_ref();
        let wanted = public.map(|public| webhook_url(&public.address, mode, kind));
        let current = stored
            .endpoint
            .as_ref()
            .and_then(|endpoint| endpoint.url.clone());
        if wanted == current && (wanted.is_none() || refresh == Refresh::IfUrlChanged) {
            return Ok(());
        }
        tracing::debug!(%mode, rail = kind.name, is_on = wanted.is_some(), "Setting a webhook endpoint");
        match wanted {
            Some(url) => self.turn_on(stored, rail, url).await,
            None => self.turn_off(stored, rail).await,
        }
    }

    async fn turn_off(&self, stored: &StoredProvider, rail: &Rail) -> Result<(), Error> {
        let Some(endpoint) = &stored.endpoint else {
            return Ok(());
        };
        rail.point_endpoint(&endpoint.id, None).await?;
        self.store_url(stored, None).await
    }

    /// An endpoint is moved if its secret is known and the provider still has it, and is otherwise
    /// replaced.
    async fn turn_on(
        &self,
        stored: &StoredProvider,
        rail: &Rail,
        url: String,
    ) -> Result<(), Error> {
        let mut unverifiable_id = None;
        if let Some(endpoint) = &stored.endpoint {
            if endpoint.secret.is_none() {
                unverifiable_id = Some(endpoint.id.as_str());
            } else if rail.point_endpoint(&endpoint.id, Some(&url)).await? {
                return self.store_url(stored, Some(url)).await;
            }
        }
        let registered = rail.register_endpoint(&url, unverifiable_id).await?;
        let edited = self.setup.edit(|setup| {
            let secret = setup.stored.secrets.add(registered.secret);
            let endpoint = OwnEndpoint {
                id: registered.id,
                url: Some(url),
                secret: Some(secret),
            };
            setup.put_provider(StoredProvider {
                endpoint: Some(endpoint),
                ..stored.clone()
            })
        });
        edited.await
    }

    async fn store_url(&self, stored: &StoredProvider, url: Option<String>) -> Result<(), Error> {
        let mut stored = stored.clone();
        if let Some(endpoint) = &mut stored.endpoint {
            endpoint.url = url;
        }
        self.setup.edit(|setup| setup.put_provider(stored)).await
    }
}
