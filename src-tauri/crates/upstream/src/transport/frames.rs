//! Splits an event stream into events. Libraries for this hold an event whole however large it is;
//! this one stops at a limit.

use std::time::Duration;

use tokio::io::AsyncRead;
use tollbar_mcp::json::Outline;

use super::lines::{Lines, text};

const LONGEST_RETRY: Duration = Duration::from_secs(30);

pub struct Frames<R> {
    lines: Lines<R>,
    limit: usize,
    /// Where the stream can be resumed, and how long to wait first.
    pub last_id: Option<String>,
    pub retry: Duration,
}

pub enum Frame {
    Event { name: String, data: String },
    TooLarge(Outline),
}

impl<R: AsyncRead + Unpin> Frames<R> {
    pub fn new(reader: R, limit: usize) -> Frames<R> {
        Frames {
            lines: Lines::new(reader, limit),
            limit,
            last_id: None,
            retry: Duration::from_secs(1),
        }
    }

    pub async fn next(&mut self) -> Option<Frame> {
        let mut name = String::new();
        let mut data = String::new();
        loop {
            let line = self.lines.next().await?;
            if let Some(outline) = line.overflow {
                return Some(Frame::TooLarge(outline));
            }
            let line = text(line.bytes);
            // A stream may start with a byte order mark.
            let line = line.trim_start_matches('\u{feff}');
            let (field, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "" if line.is_empty() && !data.trim().is_empty() => {
                    return Some(Frame::Event { name, data });
                }
                "" if line.is_empty() => (name, data) = Default::default(),
                "data" if data.len() < self.limit => data.extend([value, "\n"]),
                "event" => name = value.into(),
                "id" => self.last_id = Some(value.into()),
                "retry" => {
                    self.retry = value
                        .parse()
                        .map_or(self.retry, Duration::from_millis)
                        .min(LONGEST_RETRY)
                }
                _ => {}
            }
        }
    }
}
