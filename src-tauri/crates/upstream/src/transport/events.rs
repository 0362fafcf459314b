//! A server's event stream. An event that is too large fails only the call that it was for.

use std::pin::Pin;
use std::sync::Arc;

use futures_util::TryStreamExt;
use tokio::io::AsyncRead;
use tokio_util::io::StreamReader;

use super::MAX_MESSAGE_BYTES;
use super::frames::{Frame, Frames};
use crate::Failure;
use crate::connection::Connection;

pub struct Events {
    pub frames: Frames<Pin<Box<dyn AsyncRead + Send>>>,
    connection: Arc<Connection>,
}

impl Events {
    pub fn new(response: reqwest::Response, connection: Arc<Connection>) -> Events {
        let reader = StreamReader::new(response.bytes_stream().map_err(std::io::Error::other));
        Events {
            frames: Frames::new(Box::pin(reader), MAX_MESSAGE_BYTES),
            connection,
        }
    }

    pub fn is_carried_by(response: &reqwest::Response) -> bool {
        let kind = response
            .headers()
            .get("content-type")
            .and_then(|value| value.to_str().ok());
        response.status().is_success()
            && kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"))
    }

    /// The next event's name and data.
    async fn next(&mut self) -> Option<(String, String)> {
        loop {
            match self.frames.next().await? {
                Frame::Event { name, data } => return Some((name, data)),
                Frame::TooLarge(outline) => {
                    self.connection.fail_outlined(&outline, Failure::TooLarge)
                }
            }
        }
    }

    /// Hands every message to the connection, until the stream ends.
    pub async fn relay(&mut self, origin: Option<u64>) {
        while self.relay_until_endpoint(origin).await.is_some() {}
    }

    /// The same, but stops at the event in which HTTP+SSE names where it takes messages, and returns that.
    pub async fn relay_until_endpoint(&mut self, origin: Option<u64>) -> Option<String> {
        loop {
            let (name, data) = self.next().await?;
            match &*name {
                "endpoint" => return Some(data),
                "" | "message" => self.connection.receive(&data, origin),
                _ => {}
            }
        }
    }
}
