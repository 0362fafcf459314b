//! Splits a server's output into lines without ever holding more than a limit.

use std::borrow::Cow;

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tollbar_mcp::json::Outline;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Lines<R> {
    reader: BufReader<R>,
    limit: usize,
    line: Vec<u8>,
}

pub struct Line<'a> {
    /// Without its line break, and cut at the limit.
    pub bytes: &'a [u8],
    /// The outline of the whole line, if it was cut.
    pub overflow: Option<Outline>,
}

/// As `String::from_utf8_lossy`, and many times as fast.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R, limit: usize) -> Lines<R> {
        Lines {
            reader: BufReader::with_capacity(BUFFER_BYTES, reader),
            limit,
            line: Vec::new(),
        }
    }

    /// `None` once the output has ended or failed.
    pub async fn next(&mut self) -> Option<Line<'_>> {
        // Lines from the buffer wait for nothing, so a server that floods would keep the thread to itself.
        tokio::task::coop::consume_budget().await;
        self.line.clear();
        self.line.shrink_to(1 << 20);
        let mut overflow: Option<Outline> = None;
        loop {
            let available = self.reader.fill_buf().await.ok()?;
            if available.is_empty() && self.line.is_empty() {
                return None;
            }
            let line_break = memchr::memchr(b'\n', available);
            let piece = &available[..line_break.unwrap_or(available.len())];
            let (kept, excess) = piece.split_at(piece.len().min(self.limit - self.line.len()));
            self.line.extend_from_slice(kept);
            if !excess.is_empty() {
                let start = || {
                    let mut outline = Outline::default();
                    outline.feed(&self.line);
                    outline
                };
                overflow.get_or_insert_with(start).feed(excess);
            }
            let ended = line_break.is_some() || available.is_empty();
            let used = piece.len() + usize::from(line_break.is_some());
            self.reader.consume(used);
            if ended {
                return Some(Line {
                    bytes: self.line.strip_suffix(b"\r").unwrap_or(&self.line),
                    overflow,
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_overlong_line_is_outlined_and_the_next_is_whole() {
        let output = format!(
            "{{\"result\":[\"{}\"],\"id\":7}}\nnext\r\nlast",
            "x".repeat(200_000)
        );
        let mut lines = Lines::new(output.as_bytes(), 100);
        let long = lines.next().await.unwrap();
        assert_eq!(long.bytes.len(), 100);
        assert_eq!(long.overflow.unwrap().text(), r#"{"result":[],"id":7}"#);
        assert_eq!(lines.next().await.unwrap().bytes, b"next");
        assert_eq!(lines.next().await.unwrap().bytes, b"last");
        assert!(lines.next().await.is_none());
    }
}
