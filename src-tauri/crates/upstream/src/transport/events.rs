//! Reads a server's event stream. Libraries for this hold an event whole however large it is; this
//! one stops at the size limit and fails only the call that the event was for.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::io::AsyncRead;
use tokio_util::io::StreamReader;

use super::MAX_MESSAGE_BYTES;
use super::lines::Lines;
use crate::Failure;
use crate::connection::Connection;

pub struct Events {
    lines: Lines<Pin<Box<dyn AsyncRead + Send>>>,
    connection: Arc<Connection>,
    /// Where the stream can be resumed, and how long to wait first.
    pub last_id: Option<String>,
    pub retry: Duration,
}

impl Events {
    pub fn new(response: reqwest::Response, connection: Arc<Connection>) -> Events {
        let reader = StreamReader::new(response.bytes_stream().map_err(std::io::Error::other));
        Events {
            lines: Lines::new(Box::pin(reader), MAX_MESSAGE_BYTES),
            connection,
            last_id: None,
            retry: Duration::from_secs(1),
        }
    }

    pub fn is_carried_by(response: &reqwest::Response) -> bool {
        let kind = response.headers().get("content-type").and_then(|value| value.to_str().ok());
        response.status().is_success()
            && kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"))
    }

    /// The next event's name and data.
    pub async fn next(&mut self) -> Option<(String, String)> {
        let (mut name, mut data) = (String::new(), String::new());
        loop {
            let line = self.lines.next().await?;
            if let Some(outline) = line.overflow {
                self.connection.fail_outlined(&outline, Failure::TooLarge);
                continue;
            }
            let line = String::from_utf8_lossy(line.bytes);
            let (field, value) = line.split_once(':').unwrap_or((&line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "" if line.is_empty() && !data.trim().is_empty() => return Some((name, data)),
                "" if line.is_empty() => (name, data) = Default::default(),
                "data" if data.len() < MAX_MESSAGE_BYTES => data.extend([value, "\n"]),
                "event" => name = value.into(),
                "id" => self.last_id = Some(value.into()),
                "retry" => {
                    self.retry = value.parse().map_or(self.retry, Duration::from_millis).min(Duration::from_secs(30))
                }
                _ => {}
            }
        }
    }

    /// Hands every message to the connection, until the stream ends.
    pub async fn relay(&mut self, origin: Option<u64>) {
        while let Some((name, data)) = self.next().await {
            if matches!(&*name, "" | "message") {
                self.connection.receive(&data, origin);
            }
        }
    }
}
