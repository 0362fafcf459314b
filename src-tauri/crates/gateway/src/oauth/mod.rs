//! Tollbar as an OAuth 2.1 authorization server, for apps that sign in at `/connect/NAME`.
//!
//! ```text
//!  app ── /connect/NAME ──► 401 ──► metadata ──► register ──► consent ──► code ──► tokens
//!         bearer.rs                 issuer.rs    clients.rs   consent.rs           token.rs
//! ```
//!
//! Client ids, codes and tokens are signed and not stored, so strangers write nothing to disk. The public address
//! has no metadata at its root, because some hosts would then sign in at `/mcp/NAME` too.

pub mod bearer;
mod clients;
mod code;
mod consent;
pub mod cors;
mod documents;
mod error;
mod issuer;
mod request;
mod resource;
mod token;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use tollbar_money::Mode;
use tollbar_tokens::oauth::Site;

use self::documents::Documents;
use self::issuer::Issuer;
use crate::listener::Listener;

/// The one scope: spending the account's credit.
const SCOPE: &str = "spend";
const METADATA_PATH: &str = "/.well-known/oauth-authorization-server";
/// The second host name's consent page. It is at the public address, where the browser's cookies are.
const ROOT_CONSENT_PATH: &str = "/oauth/authorize";

pub fn routes(listener: Arc<Listener>) -> Router {
    let documents = Arc::new(Documents::default());
    let issuer = |mode| Arc::new(Issuer::new(listener.clone(), documents.clone(), mode));
    let consent = || get(consent::show).post(consent::submit);

    let root = issuer(None);
    let on_second_host = endpoints("")
        .route("/authorize", get(consent::forward))
        .route_layer(from_fn_with_state(listener.clone(), only_on_second_host));
    let mut routes = on_second_host
        .route(ROOT_CONSENT_PATH, consent())
        .with_state(root);
    for mode in Mode::ALL {
        let issuer = issuer(Some(mode));
        let path = issuer.path();
        let own = endpoints(&path).route(&format!("{path}/authorize"), consent());
        routes = routes.merge(own.with_state(issuer));
    }

    let resource_path = format!("{}/connect/{{server}}", resource::METADATA_PATH);
    let resources = Router::new()
        .route(&resource_path, get(resource::metadata))
        .route_layer(from_fn(cors::layer))
        .with_state(listener.clone());
    routes
        .merge(resources)
        .route_layer(from_fn_with_state(listener, only_at_lasting_address))
}

/// Those that an app calls itself, for the issuer at `path`.
fn endpoints(path: &str) -> Router<Arc<Issuer>> {
    Router::new()
        .route(&format!("{METADATA_PATH}{path}"), get(issuer::metadata))
        .route(&format!("{path}/register"), post(clients::register))
        .route(&format!("{path}/token"), post(token::issue))
        .route(&format!("{path}/revoke"), post(token::revoke))
        .route_layer(from_fn(cors::layer))
}

async fn only_on_second_host(
    State(listener): State<Arc<Listener>>,
    request: Request,
    next: Next,
) -> Response {
    if listener.site(request.headers()) != Site::SecondHost {
        return StatusCode::NOT_FOUND.into_response();
    }
    next.run(request).await
}

async fn only_at_lasting_address(
    State(listener): State<Arc<Listener>>,
    request: Request,
    next: Next,
) -> Response {
    if listener.is_quick() {
        return StatusCode::NOT_FOUND.into_response();
    }
    next.run(request).await
}
