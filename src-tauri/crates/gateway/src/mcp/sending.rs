//! Response bodies. They keep a silent call alive, and count a paid reply as delivered only once
//! the connection has taken its last piece.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, Stream, StreamExt};
use tollbar_limits::MemoryPermit;

use super::delivery::{ReplyGuard, Step};
use super::reply::Reply;

/// Tunnels cut a response that is silent for much longer than this.
pub const KEEP_ALIVE: Duration = Duration::from_secs(15);
const PIECE_BYTES: usize = 256 << 10;

/// Text to send, with what it holds until it has been sent.
pub(super) struct Outgoing {
    pub text: String,
    pub guard: ReplyGuard,
}

impl From<String> for Outgoing {
    fn from(text: String) -> Outgoing {
        let guard = ReplyGuard::default();
        Outgoing { text, guard }
    }
}

/// The rest of a delivery's messages.
pub(super) fn messages(next: BoxFuture<'static, Step>) -> impl Stream<Item = Outgoing> + Send {
    stream::unfold(Some(next), async |next| match next?.await {
        Step::Message(message, delivery) => {
            let next: BoxFuture<Step> = Box::pin(delivery.next());
            Some((message.into(), Some(next)))
        }
        Step::Reply(reply, guard) => {
            let text = reply.message;
            Some((Outgoing { text, guard }, None))
        }
        Step::Cancelled => None,
    })
}

/// A reply as plain JSON.
pub(super) fn whole(mut reply: Reply, guard: ReplyGuard) -> Response {
    let text = std::mem::take(&mut reply.message);
    if text.len() > PIECE_BYTES {
        let length = [(header::CONTENT_LENGTH, text.len())];
        let body = Body::from_stream(pieces(Outgoing { text, guard }));
        return (length, reply.around(body)).into_response();
    }
    if let Some(undelivered) = guard.undelivered {
        undelivered.delivered();
    }
    reply.around(bytes_holding(text, guard.memory).into())
}

/// An event stream that starts with `opening`. A message holds no line break, so each is one data
/// line.
pub(super) fn events(
    opening: String,
    messages: impl Stream<Item = Outgoing> + Send + 'static,
) -> Response {
    let events = messages.map(|Outgoing { text, guard }| {
        let text = format!("event: message\ndata: {text}\n\n");
        Outgoing { text, guard }
    });
    let headers = [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-store"),
        // Otherwise nginx holds events back until its buffer is full.
        ("x-accel-buffering", "no"),
    ];
    (headers, kept_alive(opening, ":\n\n", events)).into_response()
}

/// For a caller that takes only JSON, which may start with white space.
pub(super) fn padded(reply: impl Stream<Item = Outgoing> + Send + 'static) -> Response {
    Reply::new(StatusCode::OK, String::new()).around(kept_alive(" ".into(), " ", reply))
}

fn kept_alive(
    opening: String,
    filler: &'static str,
    texts: impl Stream<Item = Outgoing> + Send + 'static,
) -> Body {
    let rest = stream::unfold(Box::pin(texts), move |mut texts| async move {
        let next = match tokio::time::timeout(KEEP_ALIVE, texts.next()).await {
            Ok(next) => next?,
            Err(_) => filler.to_owned().into(),
        };
        Some((next, texts))
    });
    Body::from_stream(stream::iter([opening.into()]).chain(rest).flat_map(pieces))
}

fn pieces(outgoing: Outgoing) -> impl Stream<Item = Result<Bytes, Infallible>> + Send {
    let mut undelivered = outgoing.guard.undelivered;
    let mut rest = bytes_holding(outgoing.text, outgoing.guard.memory);
    stream::iter(std::iter::from_fn(move || {
        let piece = rest.split_to(rest.len().min(PIECE_BYTES));
        if rest.is_empty()
            && let Some(undelivered) = undelivered.take()
        {
            undelivered.delivered();
        }
        (!piece.is_empty()).then_some(Ok(piece))
    }))
}

/// The memory is given back once the connection has written the last of the text.
fn bytes_holding(text: String, memory: MemoryPermit) -> Bytes {
    struct Counted {
        text: String,
        _memory: MemoryPermit,
    }

    impl AsRef<[u8]> for Counted {
        fn as_ref(&self) -> &[u8] {
            self.text.as_bytes()
        }
    }

    if memory.is_empty() {
        return text.into();
    }
    Bytes::from_owner(Counted {
        text,
        _memory: memory,
    })
}
