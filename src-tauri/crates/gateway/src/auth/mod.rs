//! Reads from a request who its caller says it is: its key and its address. The sale judges them.

mod forwarding;
pub mod sent_key;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::AsHeaderName;
use axum::middleware::Next;
use axum::response::Response;
pub use forwarding::Forwarding;
use tollbar_sale::Sales;

/// A value that is not text reads as `?`, so that it is refused and not taken for a missing header.
pub fn header_text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// A layer for every route. It puts back the key in a request's headers or URL, if a restore has
/// forgotten it.
pub async fn reinstate_sent_key(
    State(sales): State<Arc<Sales>>,
    request: Request,
    next: Next,
) -> Response {
    if let Some(sent) = sent_key::in_head(request.headers(), request.uri().query()) {
        sales.successors.reinstate(&sent).await;
    }
    next.run(request).await
}
