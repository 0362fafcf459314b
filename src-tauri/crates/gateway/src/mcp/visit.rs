//! Who has come to which server: the session, the key in the headers, and what the caller speaks.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::request::Parts;
use tollbar_ledger::KeyHash;
use tollbar_mcp::{Client, Revision, headers};
use tollbar_tokens::Session;

use super::Callers;
use crate::limits::{Place, Visitor};
use crate::sale::{self, Refusal};
use crate::site::Site;
use crate::{ClientAddress, Server, sent_key};

#[derive(Clone)]
pub struct Visit {
    pub site: Arc<Site>,
    pub server: Arc<Server>,
    pub session: Option<Session>,
    /// From a header or the URL's query: one that the client is set up with, and no model typed.
    pub header_key: Option<String>,
    pub address: ClientAddress,
    pub client: Client,
    /// The buyer whose wallet has paid in this session.
    pub wallet: Option<KeyHash>,
}

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

impl Visit {
    /// A caller that has said nothing about itself. It gets results as they are, and no log.
    pub fn new(site: Arc<Site>, server: &str, head: &Parts) -> Result<Visit, Refusal> {
        if site.gateway.shop.load().is_paused {
            return Err(Refusal::Paused);
        }
        let server = site.server(server).ok_or(Refusal::NoSuchServer)?;
        let client = Client {
            revision: Revision::NEWEST_WITH_HANDSHAKE,
            abilities: Default::default(),
            log_level: None,
        };
        Ok(Visit {
            address: site.client_address(&head.headers),
            site,
            server,
            session: None,
            wallet: None,
            header_key: sent_key::in_head(&head.headers, head.uri.query()),
            client,
        })
    }

    pub fn open_session(&self, token: &str) -> Result<Session, Refusal> {
        let session = self.site.gateway.signer.verify::<Session>(token);
        session
            .filter(|session| session.server == self.server.terms.id)
            .ok_or(Refusal::NoSuchSession)
    }

    /// Joins the session that the headers name, if they name one.
    pub fn join_from(&mut self, headers: &HeaderMap) -> Result<(), Refusal> {
        let token = header_text(headers, headers::SESSION).filter(|token| !token.is_empty());
        token.map_or(Ok(()), |token| self.join(self.open_session(token)?))
    }

    pub fn join(&mut self, session: Session) -> Result<(), Refusal> {
        let state = self.callers().sessions.read(&session, |state| {
            (state.has_ended, state.log_level, state.wallet)
        });
        let (has_ended, log_level, wallet) = state.unwrap_or_default();
        if has_ended {
            return Err(Refusal::NoSuchSession);
        }
        self.client = Client {
            revision: session.revision,
            abilities: session.abilities,
            log_level,
        };
        (self.session, self.wallet) = (Some(session), wallet);
        Ok(())
    }

    /// By the headers alone, before the body has been read.
    pub fn is_known_buyer(&self, headers: &HeaderMap) -> bool {
        let mut visit = self.clone();
        let _ = visit.join_from(headers);
        sale::identify(&visit, None).is_ok_and(|caller| caller.buyer().is_some())
    }

    /// So that the session's free calls reach the same data as those that the wallet pays for.
    pub fn remember_wallet(&self, buyer: KeyHash) {
        if let Some(session) = &self.session {
            self.callers()
                .sessions
                .change(session, |state| state.wallet = Some(buyer));
        }
    }

    pub fn take_place(&self, visitor: Visitor<'_>, is_free: bool) -> Result<Place, Refusal> {
        let gateway = &self.site.gateway;
        Ok(gateway.turnstile.enter(
            visitor,
            gateway.shop.load().limits,
            is_free,
            (gateway.clock)(),
        )?)
    }

    pub fn callers(&self) -> &Callers {
        &self.site.gateway.callers
    }
}
