//! A server's recent output, bounded, with the owner's secrets masked.

use std::collections::VecDeque;

use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::mask::{GROWTH, Mask};

const MAX_LINES: usize = 1000;
const MAX_LINE_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum LogSource {
    Stderr,
    Stdout,
    Tollbar,
    /// Tollbar, about something that it refused the server.
    Sandbox,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct LogLine {
    pub at_ms: i64,
    pub source: LogSource,
    pub text: String,
}

pub struct Log {
    lines: Mutex<VecDeque<LogLine>>,
    secrets: RwLock<Mask>,
    on_line: Box<dyn Fn() + Send + Sync>,
}

fn mask_of<'a>(secrets: impl Iterator<Item = &'a str>) -> Mask {
    Mask::of_secrets(secrets.map(|secret| ("", secret)))
}

impl Log {
    pub fn new<'a>(
        secrets: impl Iterator<Item = &'a str>,
        on_line: Box<dyn Fn() + Send + Sync>,
    ) -> Log {
        Log {
            lines: Mutex::default(),
            secrets: RwLock::new(mask_of(secrets)),
            on_line,
        }
    }

    pub(crate) fn set_secrets<'a>(&self, secrets: impl Iterator<Item = &'a str>) {
        *self.secrets.write() = mask_of(secrets);
    }

    /// For text that the owner is shown.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.read().apply(text).into_owned()
    }

    pub fn lines(&self) -> Vec<LogLine> {
        self.lines.lock().iter().cloned().collect()
    }

    pub(crate) fn write(&self, source: LogSource, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let longest_secret = self.secrets.read().longest_bytes() * GROWTH;
        let mut text =
            self.mask(&text[..text.floor_char_boundary(MAX_LINE_BYTES + longest_secret)]);
        text.truncate(text.floor_char_boundary(MAX_LINE_BYTES));
        let mut lines = self.lines.lock();
        if lines.len() == MAX_LINES {
            lines.pop_front();
        }
        lines.push_back(LogLine {
            at_ms: crate::now_ms(),
            source,
            text,
        });
        drop(lines);
        (self.on_line)();
    }

    /// What the program has printed since Tollbar last wrote a line of its own, newest first.
    pub fn printed(&self) -> Vec<String> {
        let lines = self.lines.lock();
        lines
            .iter()
            .rev()
            .take_while(|line| line.source != LogSource::Tollbar)
            .filter(|line| line.source != LogSource::Sandbox)
            .map(|line| line.text.clone())
            .collect()
    }

    /// The last lines that the server printed since Tollbar last wrote one of its own.
    pub(crate) fn tail(&self) -> String {
        let mut tail: Vec<String> = self
            .printed()
            .iter()
            .take(20)
            .map(|line| format!("  {line:.300}"))
            .collect();
        tail.reverse();
        tail.join("\n")
    }
}
