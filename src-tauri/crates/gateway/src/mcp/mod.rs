//! MCP towards buyers, in every revision: Streamable HTTP, and the older HTTP+SSE.
//!
//! Tollbar answers everything itself except what is sold and completions. A method that
//! [`methods`] does not name never reaches a server.

mod delivery;
mod listing;
mod mailbox;
mod methods;
mod notices;
mod old_sse;
mod reply;
mod rounds;
mod sending;
mod sessions;
mod stateless;
mod streamable;
mod visit;

pub use listing::Listings;
pub use old_sse::{open_old_stream, post_to_old_stream};
pub use streamable::{delete, get, post};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tollbar_upstream::Answer;
pub use visit::Visit;

/// All that is remembered about callers between requests. Every part is bounded, and a caller that
/// only shakes hands and leaves is in none of them.
#[derive(Default)]
pub struct Callers {
    sessions: sessions::Sessions,
    running_calls: mailbox::Mailbox<CancellationToken>,
    open_questions: mailbox::Mailbox<oneshot::Sender<Answer>>,
    rounds: rounds::Rounds,
    streams: notices::Places,
    old_streams: old_sse::OldStreams,
}
