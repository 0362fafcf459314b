//! A server's sign-in URL as a protected resource: its metadata (RFC 9728), and naming it in a request (RFC 8707).

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tollbar_sale::Server;
use tollbar_tokens::oauth::Site;
use url::Url;

use super::SCOPE;
use super::issuer::{self, Issuer};
use crate::address::is_loopback_origin;
use crate::listener::Listener;
use crate::pages;

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// Apps compare a resource with the URL that was typed, and the local listener has several names.
/// `host` is a `Host` header that the listener has admitted.
pub fn origin_as_typed(listener: &Listener, site: Site, host: Option<&HeaderValue>) -> String {
    match host.and_then(|host| host.to_str().ok()) {
        Some(host) if site == Site::Local => format!("http://{host}"),
        _ => listener.origin_of(site),
    }
}

pub async fn metadata(
    State(listener): State<Arc<Listener>>,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Response {
    let Some(server) = listener.server(&name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let site = listener.site(&headers);
    let origin = origin_as_typed(&listener, site, headers.get(header::HOST));
    let metadata = json!({
        "resource": format!("{origin}/connect/{name}"),
        "resource_name": name,
        "authorization_servers": [issuer::url(&listener, site, server.terms.mode)],
        "scopes_supported": [SCOPE],
        "bearer_methods_supported": ["header"],
    });
    pages::json(StatusCode::OK, metadata)
}

/// The server that a `resource` parameter names, if it is one of this issuer's.
pub fn named(issuer: &Issuer, resource: &str) -> Option<Arc<Server>> {
    let listener = &issuer.listener;
    let url = Url::parse(resource).ok()?;
    let is_here = match issuer.site() {
        Site::Local => {
            is_loopback_origin(resource) && url.port_or_known_default() == Some(listener.port)
        }
        site => url.origin().ascii_serialization() == listener.origin_of(site),
    };
    let name = url.path().trim_end_matches('/').strip_prefix("/connect/")?;
    let server = listener.server(name)?;
    (is_here && issuer.covers(server.terms.mode)).then_some(server)
}

/// Apps from before 2025-06-18 name no resource. They can sign in wherever that leaves no doubt.
pub fn the_only(issuer: &Issuer) -> Option<Arc<Server>> {
    let catalog = issuer.listener.sales.catalog();
    let mut own = catalog.servers.values().filter(|server| {
        issuer.listener.ingress.serves(server) && issuer.covers(server.terms.mode)
    });
    let first = own.next()?;
    own.next().is_none().then(|| first.clone())
}
