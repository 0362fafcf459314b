//! Response bodies. They keep a silent call alive, and count a paid reply as delivered only once the
//! connection has taken its last piece.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, Stream, StreamExt};

use super::delivery::Step;
use super::reply::Reply;
use crate::body::Room;
use crate::sale::Undelivered;

/// Tunnels cut a response that is silent for much longer than this.
pub const KEEP_ALIVE: Duration = Duration::from_secs(15);
const PIECE_BYTES: usize = 256 << 10;

pub type Parcel = (String, Escort);

/// What goes with a call's reply until it has been sent. Other messages have the default.
#[derive(Default)]
pub struct Escort {
    pub undelivered: Option<Undelivered>,
    pub room: Room,
}

/// The rest of a delivery's messages.
pub fn messages(next: BoxFuture<'static, Step>) -> impl Stream<Item = Parcel> + Send {
    stream::unfold(Some(next), async |next| match next?.await {
        Step::Message(message, delivery) => Some((
            (message, Escort::default()),
            Some(Box::pin(delivery.next()) as BoxFuture<_>),
        )),
        Step::Reply(reply, escort) => Some(((reply.message, escort), None)),
        Step::Cancelled => None,
    })
}

pub fn whole(mut reply: Reply, escort: Escort) -> Response {
    let (length, text) = (reply.message.len(), std::mem::take(&mut reply.message));
    if length <= PIECE_BYTES {
        escort
            .undelivered
            .into_iter()
            .for_each(Undelivered::delivered);
        return reply.around(escort.room.around(text).into());
    }
    (
        [(header::CONTENT_LENGTH, length)],
        reply.around(Body::from_stream(pieces((text, escort)))),
    )
        .into_response()
}

/// An event stream that starts with `opening`. A message holds no line break, so each is one data line.
pub fn events(opening: String, messages: impl Stream<Item = Parcel> + Send + 'static) -> Response {
    let events =
        messages.map(|(message, escort)| (format!("event: message\ndata: {message}\n\n"), escort));
    let headers = [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-store"),
        ("x-accel-buffering", "no"),
    ];
    (headers, kept_alive(opening, ":\n\n", events)).into_response()
}

/// For a caller that takes only JSON, which may start with white space.
pub fn padded(reply: impl Stream<Item = Parcel> + Send + 'static) -> Response {
    Reply::new(StatusCode::OK, String::new()).around(kept_alive(" ".into(), " ", reply))
}

fn kept_alive(
    opening: String,
    filler: &'static str,
    parcels: impl Stream<Item = Parcel> + Send + 'static,
) -> Body {
    let rest = stream::unfold(Box::pin(parcels), move |mut parcels| async move {
        let parcel = tokio::time::timeout(KEEP_ALIVE, parcels.next())
            .await
            .unwrap_or(Some((filler.into(), Escort::default())))?;
        Some((parcel, parcels))
    });
    Body::from_stream(
        stream::iter([(opening, Escort::default())])
            .chain(rest)
            .flat_map(pieces),
    )
}

fn pieces(
    (
        text,
        Escort {
            mut undelivered,
            room,
        },
    ): Parcel,
) -> impl Stream<Item = Result<Bytes, Infallible>> + Send {
    let mut rest = room.around(text);
    stream::iter(std::iter::from_fn(move || {
        let piece = rest.split_to(rest.len().min(PIECE_BYTES));
        undelivered
            .take_if(|_| rest.is_empty())
            .into_iter()
            .for_each(Undelivered::delivered);
        (!piece.is_empty()).then_some(Ok(piece))
    }))
}
