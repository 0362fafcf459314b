//! What is known of a request's caller: its server, its session, the key in its headers, and what it speaks.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::request::Parts;
use tollbar_mcp::{Client, headers};
use tollbar_sale::{Caller, Identity, Refusal, Sales};
use tollbar_tokens::Session;
use tollbar_upstream::Tenant;

use super::rejection::Rejection;
use super::{Callers, Endpoint};
use crate::auth::{header_text, sent_key};
use crate::listener::Listener;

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
        if listener.sales.catalog().is_paused {
            return Err(Rejection::Paused);
        }
        let server = listener.server(server).ok_or(Rejection::NoSuchServer)?;
        let address = listener.client_address(&head.headers);
        let mut caller = Caller::anonymous(listener.ingress.clone(), server, address);
        caller.configured_key = sent_key::in_head(&head.headers, head.uri.query());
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

    /// `typed` is a key in the request's body.
    pub fn identify(&self, typed: Option<&str>) -> Result<Identity, Refusal> {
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
