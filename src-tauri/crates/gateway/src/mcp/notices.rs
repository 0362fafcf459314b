//! Change notices and subscriptions. A caller hears only of what is for sale to it, and on a
//! per-buyer server only of its own resources.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use futures_util::{Stream, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast, watch};
use tokio_util::sync::CancellationToken;
use tollbar_mcp::{Object, json, message, translate};
use tollbar_pricing::ItemKind;
use tollbar_tokens::Session;
use tollbar_upstream::{Tenant, Update, Watch};

use super::Visit;
use super::reply::Form;
use crate::sale::{self, Refusal};

const MAX_SUBSCRIPTIONS: usize = 100;

/// Streams stay open, so they are counted. Strangers cannot take buyers' places.
pub struct Places {
    strangers: Arc<Semaphore>,
    buyers: Arc<Semaphore>,
}

impl Default for Places {
    fn default() -> Places {
        Places {
            strangers: Arc::new(Semaphore::new(256)),
            buyers: Arc::new(Semaphore::new(1024)),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Filter {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    tools_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    resources_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    prompts_list_changed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_subscriptions: Vec<String>,
}

pub struct Notices {
    visit: Visit,
    key: Option<String>,
    tenant: Option<Tenant>,
    filter: Filter,
    /// The `subscriptions/listen` request, if that is what opened the stream.
    listen: Option<(Form, Vec<Watch>)>,
    unsent: VecDeque<String>,
    restocked: watch::Receiver<()>,
    updates: broadcast::Receiver<Update>,
    ended: CancellationToken,
    _place: OwnedSemaphorePermit,
}

impl Notices {
    fn open(visit: Visit, key: Option<String>, filter: Filter) -> Result<Notices, Refusal> {
        let (caller, places) = (
            sale::identify(&visit, key.as_deref())?,
            &visit.callers().streams,
        );
        let places = if caller.buyer().is_some() {
            &places.buyers
        } else {
            &places.strangers
        };
        let mut restocked = visit.site.gateway.restocked.subscribe();
        // The shop may have changed since this request looked at it.
        restocked.mark_changed();
        Ok(Notices {
            _place: places
                .clone()
                .try_acquire_owned()
                .map_err(|_| Refusal::Crowded)?,
            tenant: caller.tenant(&visit, visit.wallet),
            updates: visit.server.upstream.updates(),
            ended: visit.site.closing.child_token(),
            unsent: VecDeque::new(),
            listen: None,
            restocked,
            filter,
            visit,
            key,
        })
    }

    /// Before the stateless revision: every list's changes, and whatever the session subscribes to.
    pub async fn of_session(visit: Visit, session: Session) -> Result<Notices, Refusal> {
        let everything = Filter {
            tools_list_changed: true,
            resources_list_changed: true,
            prompts_list_changed: true,
            ..Filter::default()
        };
        let notices = Notices::open(visit, None, everything)?;
        let Notices { visit, ended, .. } = &notices;
        let uris: Vec<String> = visit.callers().sessions.change(&session, |state| {
            state
                .stream
                .replace(ended.clone())
                .inspect(|older| older.cancel());
            state.subscriptions.keys().cloned().collect()
        });
        // The owner may have replaced the server's command since the session subscribed.
        let watches = watch(visit, None, uris.clone()).await?;
        visit.callers().sessions.change(&session, |state| {
            state.subscriptions.extend(uris.into_iter().zip(watches))
        });
        Ok(notices)
    }

    pub async fn listen(
        visit: Visit,
        key: Option<String>,
        form: &Form,
        params: &Object<'_>,
    ) -> Result<Notices, Refusal> {
        let filter = serde_json::from_str(params.get("notifications").unwrap_or("{}"));
        let mut filter: Filter =
            filter.map_err(|error| Refusal::invalid("notifications", error))?;
        if filter.resource_subscriptions.len() > MAX_SUBSCRIPTIONS {
            return Err(Refusal::invalid(
                "notifications",
                format_args!("one stream takes {MAX_SUBSCRIPTIONS} resources at most"),
            ));
        }
        let features = visit.server.catalog.features;
        filter.resources_list_changed &= features.resources;
        filter.prompts_list_changed &= features.prompts;
        filter
            .resource_subscriptions
            .retain(|uri| features.subscriptions && is_watchable(&visit, uri));

        let mut notices = Notices::open(visit, key, filter)?;
        let watches = watch(
            &notices.visit,
            notices.key.as_deref(),
            notices.filter.resource_subscriptions.clone(),
        )
        .await?;
        notices.listen = Some((form.clone(), watches));
        notices.queue(
            "subscriptions/acknowledged",
            Object::default().with("notifications", json!(notices.filter).to_string()),
        );
        Ok(notices)
    }

    /// Ends when the listener closes, or when the server is no longer there for this caller.
    pub fn into_stream(self) -> impl Stream<Item = String> + Send {
        stream::unfold(Some(self), async |notices| {
            let mut notices = notices?;
            match notices.next().await {
                Some(message) => Some((message, Some(notices))),
                None => {
                    let farewell = Object::default().with("_meta", notices.tag()?).to_json();
                    Some((notices.listen.as_ref()?.0.result(&farewell).message, None))
                }
            }
        })
    }

    async fn next(&mut self) -> Option<String> {
        while self.unsent.is_empty() {
            tokio::select! {
                () = self.ended.cancelled() => return None,
                _ = self.restocked.changed() => self.compare_listings()?,
                update = self.updates.recv() => match update {
                    Ok(update) => self.pass_on(&update),
                    Err(broadcast::error::RecvError::Lagged(_)) => {}
                    Err(broadcast::error::RecvError::Closed) => return None,
                },
            }
        }
        self.unsent.pop_front()
    }

    fn compare_listings(&mut self) -> Option<()> {
        let terms = &self.visit.server.terms;
        let current = self.visit.site.server_by_id(terms.id, terms.mode)?;
        let before = std::mem::replace(&mut self.visit.server, current.clone());
        sale::identify(&self.visit, self.key.as_deref()).ok()?;
        if !Arc::ptr_eq(&before.upstream, &current.upstream) {
            self.ended.cancel();
        }
        let revision = self.visit.client.revision;
        let differs =
            |kind| before.listing(kind, false, revision) != current.listing(kind, false, revision);
        for (has_changed, notice) in [
            (
                self.filter.tools_list_changed && differs(ItemKind::Tool),
                "tools/list_changed",
            ),
            (
                self.filter.resources_list_changed
                    && (differs(ItemKind::Resource) || differs(ItemKind::Template)),
                "resources/list_changed",
            ),
            (
                self.filter.prompts_list_changed && differs(ItemKind::Prompt),
                "prompts/list_changed",
            ),
        ] {
            if has_changed {
                self.queue(notice, Object::default());
            }
        }
        Some(())
    }

    fn pass_on(&mut self, Update { tenant, uri }: &Update) {
        let visit = &self.visit;
        let is_subscribed = || match &visit.session {
            Some(session) => visit
                .callers()
                .sessions
                .read(session, |state| state.subscriptions.contains_key(uri))
                .unwrap_or(false),
            None => self.filter.resource_subscriptions.contains(uri),
        };
        let is_own = tenant.as_ref() == self.tenant.as_ref().map(|own| &own.id);
        if is_own
            && is_subscribed()
            && is_watchable(visit, uri)
            && sale::identify(visit, self.key.as_deref()).is_ok()
        {
            self.queue(
                "resources/updated",
                Object::default().with("uri", json::quote(uri)),
            );
        }
    }

    fn tag(&self) -> Option<String> {
        Some(
            Object::default()
                .with(translate::SUBSCRIPTION_ID, &self.listen.as_ref()?.0.id)
                .to_json(),
        )
    }

    fn queue(&mut self, notice: &str, mut params: Object<'_>) {
        if let Some(tag) = self.tag() {
            params.set("_meta", tag);
        }
        self.unsent.push_back(message::notification(
            &format!("notifications/{notice}"),
            &params.to_json(),
        ));
    }
}

impl Drop for Notices {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}

/// With no room left, sessions that have no stream to hear anything on give up their subscriptions.
async fn watch(visit: &Visit, key: Option<&str>, uris: Vec<String>) -> Result<Vec<Watch>, Refusal> {
    let caller = sale::identify(visit, key)?;
    let tenant = caller.tenant(visit, visit.wallet);
    let attempt = || {
        visit
            .server
            .upstream
            .watch(tenant.as_ref(), uris.clone(), caller.buyer().is_some())
    };
    if let Ok(watches) = attempt().await {
        return Ok(watches);
    }
    visit.callers().sessions.drop_unheard_subscriptions();
    attempt().await.map_err(|_| Refusal::Crowded)
}

fn is_watchable(visit: &Visit, uri: &str) -> bool {
    uri.len() <= 2048 && visit.server.ware_at(uri).is_some()
}

fn subscription<'a>(
    visit: &Visit,
    params: &'a Object<'_>,
) -> Result<(Session, std::borrow::Cow<'a, str>), Refusal> {
    let session = visit
        .session
        .ok_or_else(|| Refusal::invalid("request", "subscriptions need a session"))?;
    Ok((
        session,
        params
            .text("uri")
            .ok_or_else(|| Refusal::invalid("params", "\"uri\" must name a resource"))?,
    ))
}

pub async fn subscribe(visit: &Visit, params: &Object<'_>) -> Result<(), Refusal> {
    let (session, uri) = subscription(visit, params)?;
    if !is_watchable(visit, &uri) {
        return Err(Refusal::not_for_sale(ItemKind::Resource, &uri));
    }
    let watches = watch(visit, None, vec![uri.to_string()]).await?;
    let add = |subscriptions: &mut HashMap<String, Watch>| {
        (subscriptions.len() < MAX_SUBSCRIPTIONS)
            .then(|| subscriptions.extend([uri.to_string()].into_iter().zip(watches)))
    };
    visit
        .callers()
        .sessions
        .change(&session, |state| add(&mut state.subscriptions))
        .ok_or(Refusal::Crowded)
}

pub fn unsubscribe(visit: &Visit, params: &Object<'_>) -> Result<(), Refusal> {
    let (session, uri) = subscription(visit, params)?;
    visit
        .callers()
        .sessions
        .change(&session, |state| state.subscriptions.remove(&*uri));
    Ok(())
}
