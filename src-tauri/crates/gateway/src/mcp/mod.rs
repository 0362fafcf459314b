//! MCP towards buyers, in every revision: Streamable HTTP, and the older HTTP+SSE.
//!
//! Tollbar answers everything itself except what is sold and completions. A method that
//! [`methods`] does not name never reaches a server.

mod call;
mod connect;
mod context;
mod delivery;
mod introduction;
mod mailbox;
mod methods;
mod notices;
mod old_sse;
mod rejection;
mod reply;
mod rounds;
mod sending;
mod sessions;
mod stateless;
mod streamable;

use std::sync::Arc;

use axum::Router;
use axum::routing::{any, get, post};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tollbar_upstream::Answer;

use crate::listener::Listener;

/// All that is remembered about callers between requests. Every part is bounded, and a caller that
/// only shakes hands and leaves is in none of them.
#[derive(Default)]
pub struct Callers {
    sessions: sessions::Sessions,
    running_calls: mailbox::Mailbox<CancellationToken>,
    open_questions: mailbox::Mailbox<oneshot::Sender<Answer>>,
    rounds: rounds::Rounds,
    streams: notices::StreamLimits,
    old_streams: old_sse::OldStreams,
}

/// The MCP routes of one listener.
struct Endpoint {
    listener: Arc<Listener>,
    callers: Arc<Callers>,
}

pub fn routes(listener: Arc<Listener>, callers: Arc<Callers>) -> Router {
    let streamable = post(streamable::post)
        .get(streamable::get)
        .delete(streamable::delete);
    Router::new()
        .route("/mcp/{server}", streamable.clone())
        .route("/mcp/{server}/402", streamable)
        .route("/connect/{server}", any(connect::serve))
        .route("/mcp/{server}/sse", get(old_sse::open))
        .route("/mcp/{server}/messages", post(old_sse::post))
        .with_state(Arc::new(Endpoint { listener, callers }))
}
