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
use axum::extract::{Path, Request, State};
use axum::http::Method;
use axum::response::Response;
use axum::routing::{any, get, post};
use futures_util::future::BoxFuture;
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
pub struct Endpoint {
    listener: Arc<Listener>,
    callers: Arc<Callers>,
}

impl Endpoint {
    pub fn new(listener: Arc<Listener>, callers: Arc<Callers>) -> Arc<Endpoint> {
        Arc::new(Endpoint { listener, callers })
    }

    pub fn routes(self: &Arc<Self>) -> Router {
        let streamable = post(streamable::post)
            .get(streamable::get)
            .delete(streamable::delete);
        Router::new()
            .route("/mcp/{server}", streamable.clone())
            .route("/mcp/{server}/402", streamable)
            .route("/connect/{server}", any(connect::serve))
            .route("/mcp/{server}/sse", get(old_sse::open))
            .route("/mcp/{server}/messages", post(old_sse::post))
            .with_state(self.clone())
    }

    /// Answers a usual call as its route would, without the router's cost. Any other request is given back.
    pub fn shortcut(self: &Arc<Self>, request: Request) -> Shortcut {
        let path = request.uri().path();
        let server_under = |prefix| path.strip_prefix(prefix).filter(|name| is_plain(name));
        if request.method() != Method::POST {
            Shortcut::None(request)
        } else if let Some(server) = server_under("/mcp/") {
            let answer = streamable::post(State(self.clone()), Path(server.into()), request);
            Shortcut::Taken(Box::pin(answer))
        } else if let Some(server) = server_under("/connect/") {
            let answer = connect::serve(State(self.clone()), Path(server.into()), request);
            Shortcut::Taken(Box::pin(answer))
        } else {
            Shortcut::None(request)
        }
    }
}

pub enum Shortcut {
    Taken(BoxFuture<'static, Response>),
    None(Request),
}

/// Whether it is one segment of a path, with nothing to decode.
fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.contains(['/', '%'])
}
