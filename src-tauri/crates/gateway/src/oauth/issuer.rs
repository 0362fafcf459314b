//! An authorization server, and its metadata (RFC 8414).

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use tollbar_money::Mode;
use tollbar_tokens::Signer;
use tollbar_tokens::oauth::Site;

use super::SCOPE;
use super::documents::Documents;
use crate::listener::Listener;
use crate::pages;

/// A listener has one for each mode, at `/oauth/MODE`. A second host name has one for both, at its root.
pub struct Issuer {
    pub listener: Arc<Listener>,
    pub documents: Arc<Documents>,
    /// `None` for the second host name's.
    mode: Option<Mode>,
    /// Random, and in each code. Memory holds the only record of a stranger's code having been used, so codes
    /// must not outlive it.
    pub run: [u8; 8],
}

impl Issuer {
    pub fn new(listener: Arc<Listener>, documents: Arc<Documents>, mode: Option<Mode>) -> Issuer {
        Issuer {
            listener,
            documents,
            mode,
            run: rand::random(),
        }
    }

    pub fn signer(&self) -> &Signer {
        &self.listener.sales.signer
    }

    pub fn site(&self) -> Site {
        match self.mode {
            Some(_) => self.listener.own_site(),
            None => Site::SecondHost,
        }
    }

    pub fn covers(&self, mode: Mode) -> bool {
        self.mode.is_none_or(|own| own == mode)
    }

    /// What its endpoints' paths start with.
    pub fn path(&self) -> String {
        self.mode.map(path_of).unwrap_or_default()
    }

    pub fn url(&self) -> String {
        url(&self.listener, self.site(), self.mode.unwrap_or_default())
    }
}

fn path_of(mode: Mode) -> String {
    format!("/oauth/{mode}")
}

/// The identifier of the issuer for a site's servers of one mode.
pub fn url(listener: &Listener, site: Site, mode: Mode) -> String {
    let origin = listener.origin_of(site);
    match site {
        Site::SecondHost => origin,
        Site::Local | Site::Public => origin + &path_of(mode),
    }
}

pub async fn metadata(State(issuer): State<Arc<Issuer>>) -> Response {
    let url = issuer.url();
    let metadata = json!({
        "issuer": url,
        "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint": format!("{url}/token"),
        "registration_endpoint": format!("{url}/register"),
        "revocation_endpoint": format!("{url}/revoke"),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "scopes_supported": [SCOPE, "offline_access"],
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    });
    pages::json(StatusCode::OK, metadata)
}
