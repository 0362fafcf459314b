//! What is known of a request's caller: its server, its session, the key in its headers, and what it speaks.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::request::Parts;
use tollbar_mcp::{Client, headers};
use tollbar_sale::{Caller, Identity, Refusal, Sales};
use tollbar_tokens::{Session, keys};
use tollbar_upstream::Tenant;

use super::rejection::Rejection;
use super::{Callers, Endpoint};
use crate::auth::{header_text, sent_key};
use crate::listener::Listener;
use crate::oauth::bearer;

#[derive(Clone)]
pub(super) struct RequestContext {
    pub endpoint: Arc<Endpoint>,
    pub caller: Caller,
}

impl RequestContext {
    pub fn new(
        endpoint: Arc<Endpoint>,
        server: &str,
        head: &Parts,
    ) -> Result<RequestContext, Rejection> {
        let listener = &endpoint.listener;
        let is_paused = listener.sales.catalog().is_paused;
        let server = match listener.server(server) {
            Some(server) => server,
            None if is_paused => return Err(Rejection::Paused),
            None => return Err(Rejection::NoSuchServer),
        };
        let address = listener.client_address(&head.headers);
        let mut caller = Caller::anonymous(listener.ingress.clone(), server, address);
        if head.uri.path().starts_with("/connect/") {
            require_credentials(listener, &mut caller, &head.headers)?;
        } else {
            caller.configured_key = sent_key::in_head(&head.headers, head.uri.query());
        }
        if is_paused {
            return Err(Rejection::Paused);
        }
        Ok(RequestContext { endpoint, caller })
    }

    pub fn listener(&self) -> &Listener {
        &self.endpoint.listener
    }

    pub fn sales(&self) -> &Sales {
        &self.endpoint.listener.sales
    }

    pub fn callers(&self) -> &Callers {
        &self.endpoint.callers
    }

    pub fn verify_session(&self, token: &str) -> Result<Session, Rejection> {
        match self.sales().signer.verify::<Session>(token) {
            Some(session) if session.server == self.caller.server.terms.id => Ok(session),
            _ => Err(Rejection::NoSuchSession),
        }
    }

    /// Joins the session that the headers name, if they name one.
    pub fn join_from(&mut self, headers: &HeaderMap) -> Result<(), Rejection> {
        match header_text(headers, headers::SESSION) {
            None | Some("") => Ok(()),
            Some(token) => self.join(self.verify_session(token)?),
        }
    }

    pub fn join(&mut self, session: Session) -> Result<(), Rejection> {
        let settings = self.callers().sessions.settings(&session);
        if settings.has_ended {
            return Err(Rejection::NoSuchSession);
        }
        self.caller.session = Some(session);
        self.caller.session_wallet = settings.wallet;
        self.caller.client = Client {
            revision: session.revision,
            abilities: session.abilities,
            log_level: settings.log_level,
        };
        Ok(())
    }

    /// `typed` is a key in the request's body. A stream asks again and again, so its connection may have ended.
    pub fn identify(&self, typed: Option<&str>) -> Result<Identity, Refusal> {
        let ledger = self.sales().ledger(self.caller.mode());
        if let Some(connection) = self.caller.connection
            && ledger.has_connection_ended(connection.key, connection.id)
        {
            return Err(Refusal::Unauthorized(bearer::ENDED));
        }
        self.sales().auth.identify(&self.caller, typed)
    }

    /// For a request that buys nothing.
    pub fn identify_reader(&self, typed: Option<&str>) -> Result<Identity, Refusal> {
        self.sales().auth.identify_reader(&self.caller, typed)
    }

    pub fn tenant(&self, identity: &Identity) -> Option<Tenant> {
        self.sales()
            .auth
            .tenant(&self.caller, identity, self.caller.session_wallet)
    }

    /// By the headers alone, before the body has been read.
    pub fn is_known_buyer(&self, headers: &HeaderMap) -> bool {
        let mut context = self.clone();
        let _ = context.join_from(headers);
        context
            .identify(None)
            .is_ok_and(|identity| identity.buyer().is_some())
    }
}

/// At the sign-in URL, a session or a typed key never stands in for a token or a key header.
fn require_credentials(
    listener: &Listener,
    caller: &mut Caller,
    headers: &HeaderMap,
) -> Result<(), Refusal> {
    if let Some(token) = bearer::sent_token(headers) {
        let site = listener.site(headers);
        caller.connection = Some(bearer::check(listener, site, &caller.server, token)?);
        return Ok(());
    }
    let sent = sent_key::in_head(headers, None);
    caller.configured_key = sent.filter(|key| keys::claimed_mode(key).is_some());
    match caller.configured_key {
        Some(_) => Ok(()),
        None if listener.is_quick() => Err(Refusal::Unauthorized(
            "This address is temporary, so it has no sign-in. Use /mcp/ in place of /connect/.",
        )),
        None => Err(Refusal::Unauthorized(
            "Add this URL to your app as a connector and sign in, or send a key as Authorization: Bearer KEY.",
        )),
    }
}
