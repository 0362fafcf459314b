//! Change notices and subscriptions. A caller hears only of what is for sale to it, and on a
//! per-buyer server only of its own resources.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::{Stream, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast, watch};
use tokio_util::sync::CancellationToken;
use tollbar_mcp::{Object, json, message, translate};
use tollbar_pricing::ItemKind;
use tollbar_sale::{Listing, Refusal, Server};
use tollbar_tokens::Session;
use tollbar_upstream::{Tenant, Update, Watch};

use super::context::RequestContext;
use super::rejection::Rejection;
use super::reply::ReplyFormat;
use super::sending::Outgoing;

const MAX_SUBSCRIPTIONS: usize = 100;
const MAX_URI_BYTES: usize = 2048;

/// Streams stay open, so they are counted. Strangers cannot take what is meant for buyers.
pub struct StreamLimits {
    strangers: Arc<Semaphore>,
    buyers: Arc<Semaphore>,
}

impl Default for StreamLimits {
    fn default() -> StreamLimits {
        StreamLimits {
            strangers: Arc::new(Semaphore::new(256)),
            buyers: Arc::new(Semaphore::new(1024)),
        }
    }
}

/// Which notices a stream wants.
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

/// One open stream of notices.
pub(super) struct Notices {
    context: RequestContext,
    /// A key in the body of the request that opened it.
    key: Option<String>,
    tenant: Option<Tenant>,
    filter: Filter,
    listen: Option<Listen>,
    unsent: VecDeque<String>,
    catalog_changes: watch::Receiver<()>,
    updates: broadcast::Receiver<Update>,
    ended: CancellationToken,
    _permit: OwnedSemaphorePermit,
}

/// The `subscriptions/listen` request that opened a stream.
struct Listen {
    format: ReplyFormat,
    _watches: Vec<Watch>,
}

impl Notices {
    fn open(
        context: RequestContext,
        key: Option<String>,
        filter: Filter,
    ) -> Result<Notices, Rejection> {
        let identity = context.identify(key.as_deref())?;
        let limits = &context.callers().streams;
        let limit = match identity.buyer() {
            Some(_) => limits.buyers.clone(),
            None => limits.strangers.clone(),
        };
        let mut catalog_changes = context.sales().catalog_changes();
        // The catalog may have changed since this request looked at it.
        catalog_changes.mark_changed();
        Ok(Notices {
            _permit: limit.try_acquire_owned().map_err(|_| Rejection::Crowded)?,
            tenant: context.tenant(&identity),
            updates: context.caller.server.upstream.updates(),
            ended: context.listener().closing.child_token(),
            unsent: VecDeque::new(),
            listen: None,
            catalog_changes,
            filter,
            context,
            key,
        })
    }

    /// Before the stateless revision: every list's changes, and whatever the session subscribes to.
    pub async fn of_session(
        context: RequestContext,
        session: Session,
    ) -> Result<Notices, Rejection> {
        let everything = Filter {
            tools_list_changed: true,
            resources_list_changed: true,
            prompts_list_changed: true,
            ..Filter::default()
        };
        let notices = Notices::open(context, None, everything)?;
        let sessions = &notices.context.callers().sessions;
        let uris: Vec<String> = sessions.change(&session, |state| {
            if let Some(older) = state.stream.replace(notices.ended.clone()) {
                older.cancel();
            }
            state.subscriptions.keys().cloned().collect()
        });
        // The owner may have replaced the server's command since the session subscribed.
        let watches = watch(&notices.context, None, &uris).await?;
        sessions.change(&session, |state| {
            state.subscriptions.extend(uris.into_iter().zip(watches))
        });
        Ok(notices)
    }

    /// In the stateless revision: what the request asks for.
    pub async fn listen(
        context: RequestContext,
        key: Option<String>,
        format: &ReplyFormat,
        params: &Object<'_>,
    ) -> Result<Notices, Rejection> {
        let filter = serde_json::from_str(params.get("notifications").unwrap_or("{}"));
        let mut filter: Filter =
            filter.map_err(|error| Refusal::invalid("notifications", error))?;
        if filter.resource_subscriptions.len() > MAX_SUBSCRIPTIONS {
            let cause = format!("one stream takes {MAX_SUBSCRIPTIONS} resources at most");
            return Err(Refusal::invalid("notifications", cause).into());
        }
        let server = &context.caller.server;
        filter.resources_list_changed &= server.features.resources;
        filter.prompts_list_changed &= server.features.prompts;
        filter
            .resource_subscriptions
            .retain(|uri| server.features.subscriptions && is_watchable(server, uri));

        let mut notices = Notices::open(context, key, filter)?;
        let uris = &notices.filter.resource_subscriptions;
        let watches = watch(&notices.context, notices.key.as_deref(), uris).await?;
        notices.listen = Some(Listen {
            format: format.clone(),
            _watches: watches,
        });
        let granted = Object::default().with("notifications", json!(notices.filter).to_string());
        notices.queue("subscriptions/acknowledged", granted);
        Ok(notices)
    }

    /// Ends when the listener closes, or when the server is no longer there for this caller.
    pub fn into_stream(self) -> impl Stream<Item = Outgoing> + Send {
        stream::unfold(Some(self), async |notices| {
            let mut notices = notices?;
            match notices.next().await {
                Some(message) => Some((message.into(), Some(notices))),
                None => Some((notices.last_reply()?.into(), None)),
            }
        })
    }

    /// A `subscriptions/listen` request is answered when its stream ends.
    fn last_reply(&self) -> Option<String> {
        let result = Object::default().with("_meta", self.subscription_meta()?);
        Some(
            self.listen
                .as_ref()?
                .format
                .result(&result.to_json())
                .message,
        )
    }

    async fn next(&mut self) -> Option<String> {
        while self.unsent.is_empty() {
            tokio::select! {
                () = self.ended.cancelled() => return None,
                _ = self.catalog_changes.changed() => self.compare_listings()?,
                update = self.updates.recv() => match update {
                    Ok(update) => self.pass_on(&update),
                    Err(broadcast::error::RecvError::Lagged(_)) => {}
                    Err(broadcast::error::RecvError::Closed) => return None,
                },
            }
        }
        self.unsent.pop_front()
    }

    /// `None` if the server is no longer there for this caller.
    fn compare_listings(&mut self) -> Option<()> {
        let terms = &self.context.caller.server.terms;
        let current = self.context.listener().server_by_id(terms.id, terms.mode)?;
        let before = std::mem::replace(&mut self.context.caller.server, current.clone());
        self.context.identify(self.key.as_deref()).ok()?;
        if !Arc::ptr_eq(&before.upstream, &current.upstream) {
            self.ended.cancel();
        }
        let revision = self.context.caller.client.revision;
        let differs = |kind| {
            let listing = Listing {
                kind,
                is_keyless: false,
                revision,
            };
            before.listing(listing) != current.listing(listing)
        };
        if self.filter.tools_list_changed && differs(ItemKind::Tool) {
            self.queue("tools/list_changed", Object::default());
        }
        if self.filter.resources_list_changed
            && (differs(ItemKind::Resource) || differs(ItemKind::Template))
        {
            self.queue("resources/list_changed", Object::default());
        }
        if self.filter.prompts_list_changed && differs(ItemKind::Prompt) {
            self.queue("prompts/list_changed", Object::default());
        }
        Some(())
    }

    fn pass_on(&mut self, Update { tenant, uri }: &Update) {
        if tenant.as_ref() != self.tenant.as_ref().map(|own| &own.id) {
            return;
        }
        let context = &self.context;
        let is_subscribed = match &context.caller.session {
            Some(session) => context.callers().sessions.is_subscribed(session, uri),
            None => self.filter.resource_subscriptions.contains(uri),
        };
        if is_subscribed
            && is_watchable(&context.caller.server, uri)
            && context.identify(self.key.as_deref()).is_ok()
        {
            let params = Object::default().with("uri", json::quote(uri));
            self.queue("resources/updated", params);
        }
    }

    /// The `_meta` that ties a message to its `subscriptions/listen` request.
    fn subscription_meta(&self) -> Option<String> {
        let id = &self.listen.as_ref()?.format.id;
        Some(
            Object::default()
                .with(translate::SUBSCRIPTION_ID, id)
                .to_json(),
        )
    }

    fn queue(&mut self, notice: &str, mut params: Object<'_>) {
        if let Some(meta) = self.subscription_meta() {
            params.set("_meta", meta);
        }
        let method = format!("notifications/{notice}");
        self.unsent
            .push_back(message::notification(&method, &params.to_json()));
    }
}

impl Drop for Notices {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}

/// With no room left, sessions that have no stream to hear anything on give up their subscriptions.
async fn watch(
    context: &RequestContext,
    key: Option<&str>,
    uris: &[String],
) -> Result<Vec<Watch>, Rejection> {
    let identity = context.identify(key)?;
    let tenant = context.tenant(&identity);
    let upstream = &context.caller.server.upstream;
    let attempt = || upstream.watch(tenant.as_ref(), uris.to_vec(), identity.buyer().is_some());
    if let Ok(watches) = attempt().await {
        return Ok(watches);
    }
    context.callers().sessions.drop_unheard_subscriptions();
    attempt().await.map_err(|_| Rejection::Crowded)
}

fn is_watchable(server: &Server, uri: &str) -> bool {
    uri.len() <= MAX_URI_BYTES && server.item_at(uri).is_some()
}

fn session_and_uri<'a>(
    context: &RequestContext,
    params: &'a Object<'_>,
) -> Result<(Session, Cow<'a, str>), Refusal> {
    let Some(session) = context.caller.session else {
        return Err(Refusal::invalid("request", "subscriptions need a session"));
    };
    let Some(uri) = params.text("uri") else {
        return Err(Refusal::invalid("params", "\"uri\" must name a resource"));
    };
    Ok((session, uri))
}

pub(super) async fn subscribe(
    context: &RequestContext,
    params: &Object<'_>,
) -> Result<(), Rejection> {
    let (session, uri) = session_and_uri(context, params)?;
    if !is_watchable(&context.caller.server, &uri) {
        return Err(Refusal::not_for_sale(ItemKind::Resource, &uri).into());
    }
    let uris = [uri.into_owned()];
    let watches = watch(context, None, &uris).await?;
    context.callers().sessions.change(&session, |state| {
        if state.subscriptions.len() >= MAX_SUBSCRIPTIONS {
            return Err(Rejection::Crowded);
        }
        state.subscriptions.extend(uris.into_iter().zip(watches));
        Ok(())
    })
}

pub(super) fn unsubscribe(context: &RequestContext, params: &Object<'_>) -> Result<(), Refusal> {
    let (session, uri) = session_and_uri(context, params)?;
    context
        .callers()
        .sessions
        .change(&session, |state| state.subscriptions.remove(&*uri));
    Ok(())
}
