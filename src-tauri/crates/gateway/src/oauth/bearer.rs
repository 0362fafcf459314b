//! Access tokens at `/connect/NAME`: checking one, and the challenge that a request without one gets.

use axum::http::{HeaderMap, HeaderValue, header};
use tollbar_sale::{Connected, Refusal, Server};
use tollbar_tokens::Token;
use tollbar_tokens::oauth::{AccessToken, Site};

use super::{SCOPE, resource};
use crate::listener::Listener;

pub const ENDED: &str = "This connection has ended. Sign in again.";

/// What a request sent as an access token, good or not.
pub fn sent_token(headers: &HeaderMap) -> Option<&str> {
    // Quicker than `to_str`, and each call comes through here.
    let text = str::from_utf8(headers.get(header::AUTHORIZATION)?.as_bytes()).ok()?;
    let (scheme, token) = text.split_once(' ')?;
    let token = token.trim_start();
    let is_token = scheme.eq_ignore_ascii_case("bearer") && token.starts_with(AccessToken::PREFIX);
    is_token.then_some(token)
}

/// Counts as a use of the token's connection. Whether its key still works is for the sale to say.
pub fn check(
    listener: &Listener,
    site: Site,
    server: &Server,
    token: &str,
) -> Result<Connected, Refusal> {
    let sales = &listener.sales;
    let refused = |reason| Err(Refusal::Unauthorized(reason));
    let Some(token) = sales.signer.verify::<AccessToken>(token) else {
        return refused("This token is not valid here. Sign in again.");
    };
    let approval = &token.approval;
    let connection = &approval.connection;
    let terms = &server.terms;
    if connection.server != terms.id || approval.mode != terms.mode || approval.site != site {
        return refused("This token is for another server. Sign in to this one.");
    }
    if token.expires_at_ms <= sales.now_ms() {
        return refused("This token has expired.");
    }
    if !sales.ledger(terms.mode).use_connection(connection) {
        return refused(ENDED);
    }
    Ok(Connected {
        id: connection.id,
        key: connection.key,
    })
}

/// What a 401's `WWW-Authenticate` header is made from. It is cheap to take from a request.
pub struct Challenge {
    site: Site,
    host: Option<HeaderValue>,
    has_sent_credentials: bool,
}

impl Challenge {
    pub fn of_request(listener: &Listener, headers: &HeaderMap) -> Challenge {
        Challenge {
            site: listener.site(headers),
            host: headers.get(header::HOST).cloned(),
            has_sent_credentials: headers.contains_key(header::AUTHORIZATION),
        }
    }

    /// `path` is the request's. `None` where there is no sign-in.
    pub fn header(&self, listener: &Listener, path: &str) -> Option<HeaderValue> {
        if listener.is_quick() {
            return None;
        }
        let origin = resource::origin_as_typed(listener, self.site, self.host.as_ref());
        let metadata = format!("{origin}{}{path}", resource::METADATA_PATH);
        let mut text = format!(r#"Bearer resource_metadata="{metadata}", scope="{SCOPE}""#);
        if self.has_sent_credentials {
            text.push_str(r#", error="invalid_token""#);
        }
        text.try_into().ok()
    }
}
