//! A server's recent output, bounded, with the owner's secrets masked.

use std::collections::VecDeque;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tollbar_mcp::json;
use ts_rs::TS;

const MAX_LINES: usize = 1000;
const MAX_LINE_BYTES: usize = 2000;
/// Shorter values are settings such as `1` or `debug`; masking them would only garble the log.
const SHORTEST_SECRET: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum LogSource {
    Stderr,
    Stdout,
    Tollbar,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct LogLine {
    pub at_ms: i64,
    pub source: LogSource,
    pub text: String,
}

pub struct Log {
    lines: Mutex<VecDeque<LogLine>>,
    secrets: Vec<String>,
    on_line: Box<dyn Fn() + Send + Sync>,
}

impl Log {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>, on_line: Box<dyn Fn() + Send + Sync>) -> Log {
        let spellings = secrets.flat_map(str::lines).flat_map(|secret| {
            let quoted = json::quote(secret);
            [secret.to_owned(), quoted[1..quoted.len() - 1].to_owned()]
        });
        let mut secrets: Vec<String> = spellings.filter(|secret| secret.len() >= SHORTEST_SECRET).collect();
        // Longest first, so that a secret inside another does not leave the rest of it showing.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.dedup();
        Log { lines: Mutex::default(), secrets, on_line }
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }

    pub fn lines(&self) -> Vec<LogLine> {
        self.lines.lock().iter().cloned().collect()
    }

    pub(crate) fn write(&self, source: LogSource, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let longest_secret = self.secrets.first().map_or(0, String::len);
        let mut text = self.mask(&text[..text.floor_char_boundary(MAX_LINE_BYTES + longest_secret)]);
        text.truncate(text.floor_char_boundary(MAX_LINE_BYTES));
        let mut lines = self.lines.lock();
        if lines.len() == MAX_LINES {
            lines.pop_front();
        }
        lines.push_back(LogLine { at_ms: crate::now_ms(), source, text });
        drop(lines);
        (self.on_line)();
    }

    /// What the program has printed since Tollbar last wrote a line of its own, newest first.
    pub fn printed(&self) -> Vec<String> {
        let lines = self.lines.lock();
        lines.iter().rev().take_while(|line| line.source != LogSource::Tollbar).map(|line| line.text.clone()).collect()
    }

    /// The last lines that the server printed since Tollbar last wrote one of its own.
    pub(crate) fn tail(&self) -> String {
        let mut tail: Vec<String> = self.printed().iter().take(20).map(|line| format!("  {line:.300}")).collect();
        tail.reverse();
        tail.join("\n")
    }
}
