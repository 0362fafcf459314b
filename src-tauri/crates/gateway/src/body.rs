//! Reads request bodies within limits of size and time, and shares out the memory for bodies and results.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tollbar_mcp::MAX_REQUEST_BYTES;

/// Memory for large requests until their calls end, and for large results until they are sent. Small ones
/// need none. Strangers cannot take what is meant for buyers or for webhooks.
pub struct Rooms {
    pub buyers: Arc<Semaphore>,
    pub strangers: Arc<Semaphore>,
    pub webhooks: Arc<Semaphore>,
}

impl Default for Rooms {
    fn default() -> Rooms {
        let [buyers, strangers, webhooks] =
            [FOR_BUYERS, FOR_STRANGERS, FOR_WEBHOOKS].map(|bytes| Arc::new(Semaphore::new(bytes)));
        Rooms {
            buyers,
            strangers,
            webhooks,
        }
    }
}

impl Rooms {
    pub fn of(&self, is_buyer: bool) -> Arc<Semaphore> {
        if is_buyer {
            &self.buyers
        } else {
            &self.strangers
        }
        .clone()
    }

    /// A buyer's result counts twice, as it is also kept for a retry. The largest fits beside the largest request.
    pub fn for_result(&self, is_buyer: bool, bytes: usize) -> Option<Room> {
        let (weight, all) = if is_buyer {
            (2 * bytes, FOR_BUYERS)
        } else {
            (bytes, FOR_STRANGERS)
        };
        let take = || {
            self.of(is_buyer)
                .try_acquire_many_owned(weight.min(all - MAX_REQUEST_BYTES) as u32)
                .ok()
        };
        Some(Room(if bytes > SMALL_BYTES {
            Some(take()?)
        } else {
            None
        }))
    }
}

const FOR_BUYERS: usize = 96 << 20;
const FOR_STRANGERS: usize = 48 << 20;
const FOR_WEBHOOKS: usize = 32 << 20;
const SMALL_BYTES: usize = 16 << 10;
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("The request is larger than the limit of {} MiB.", .0 >> 20)]
    TooLarge(usize),
    #[error("The request did not arrive whole within a minute.")]
    Incomplete,
    #[error("Too many large requests are in progress. Try again shortly.")]
    Busy,
}

impl BodyError {
    pub fn status(&self) -> StatusCode {
        match self {
            BodyError::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            BodyError::Incomplete => StatusCode::REQUEST_TIMEOUT,
            BodyError::Busy => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// A body's share of the memory for bodies.
#[derive(Default)]
pub struct Room(Option<OwnedSemaphorePermit>);

impl Room {
    /// The room is given back once the connection has written the last of the text.
    pub fn around(self, text: String) -> Bytes {
        struct Held(String, #[expect(dead_code)] OwnedSemaphorePermit);
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                self.0.as_bytes()
            }
        }
        match self.0 {
            Some(permit) => Bytes::from_owner(Held(text, permit)),
            None => text.into(),
        }
    }
}

pub async fn read(
    choose_room: impl Fn() -> Arc<Semaphore>,
    mut body: Body,
    limit: usize,
) -> Result<(Vec<u8>, Room), BodyError> {
    let read = tokio::time::timeout(READ_TIMEOUT, collect(choose_room, &mut body, limit)).await;
    let read = read.unwrap_or(Err(BodyError::Incomplete));
    if matches!(read, Err(BodyError::TooLarge(_) | BodyError::Busy)) {
        // Closing on a caller that is still sending would reset the connection and lose the refusal.
        let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(tokio::time::timeout(DISCARD_TIMEOUT, discard));
    }
    read
}

async fn collect(
    choose_room: impl Fn() -> Arc<Semaphore>,
    body: &mut Body,
    limit: usize,
) -> Result<(Vec<u8>, Room), BodyError> {
    if body.size_hint().lower() > limit as u64 {
        return Err(BodyError::TooLarge(limit));
    }
    let (mut bytes, mut room) = (Vec::new(), Room::default());
    while let Some(frame) = body.frame().await {
        let Ok(data) = frame.map_err(|_| BodyError::Incomplete)?.into_data() else {
            continue;
        };
        if bytes.len() + data.len() > limit {
            return Err(BodyError::TooLarge(limit));
        }
        // Room is taken as bytes arrive, so announcing a large body reserves nothing.
        if bytes.len() + data.len() > SMALL_BYTES {
            let more = room
                .0
                .as_ref()
                .map_or_else(&choose_room, |taken| taken.semaphore().clone())
                .try_acquire_many_owned(data.len() as u32)
                .map_err(|_| BodyError::Busy)?;
            match &mut room.0 {
                Some(taken) => taken.merge(more),
                none => *none = Some(more),
            }
        }
        bytes.extend_from_slice(&data);
    }
    Ok((bytes, room))
}
