//! `/connect/NAME`: Streamable HTTP for apps that sign in. What differs is how a refusal looks, because a 401 or a
//! 403 makes an app start signing in.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::{Endpoint, streamable};
use crate::oauth::bearer::{self, Challenge};
use crate::oauth::cors;
use crate::pages::page::{self, Notice};

pub(super) async fn serve(
    endpoint: State<Arc<Endpoint>>,
    server: Path<String>,
    request: Request,
) -> Response {
    let listener = endpoint.listener.clone();
    let headers = request.headers();
    let challenge = Challenge::of_request(&listener, headers);
    let has_token = bearer::sent_token(headers).is_some();
    let is_from_browser = headers.contains_key(header::ORIGIN);
    let method = request.method().clone();
    let uri = request.uri().clone();
    let is_person = method == Method::GET && page::wants_html(headers);
    let persons_headers = is_person.then(|| headers.clone());

    let mut response = match method {
        Method::OPTIONS if is_from_browser => return cors::preflight(headers),
        Method::POST => streamable::post(endpoint, server, request).await,
        Method::DELETE => streamable::delete(endpoint, server, request.into_parts().0)
            .await
            .into_response(),
        _ => streamable::get(endpoint, server, request.into_parts().0)
            .await
            .into_response(),
    };
    match response.status() {
        StatusCode::UNAUTHORIZED => {
            if let Some(headers) = persons_headers {
                let text = "Copy it from the address bar, and add it to Claude, ChatGPT or another app as a connector. The app then asks you to sign in.";
                let notice = Notice::new(
                    StatusCode::UNAUTHORIZED,
                    "This address is for your app",
                    text,
                );
                response = notice.respond(&listener, &headers);
            }
            if let Some(challenge) = challenge.header(&listener, uri.path()) {
                let headers = response.headers_mut();
                headers.insert(header::WWW_AUTHENTICATE, challenge);
            }
        }
        // Signing in again would not lift a block.
        StatusCode::FORBIDDEN if has_token => {
            *response.status_mut() = match method {
                Method::POST => StatusCode::OK,
                _ => StatusCode::METHOD_NOT_ALLOWED,
            };
        }
        _ => {}
    }
    if is_from_browser {
        cors::allow(&mut response);
    }
    response
}
