//! A call as a command that a POSIX shell runs again.

use tollbar_mcp::{Object, json, message};
use tollbar_pricing::ItemKind;

use super::FeedRow;
use crate::shell_words;

/// The arguments are the caller's own text, so they are quoted as one word, and hold nothing that a
/// terminal acts on.
pub fn command(url: &str, row: &FeedRow, arguments: &str) -> String {
    let named = Object::default()
        .with("name", json::quote(&row.name))
        .with("arguments", arguments)
        .to_json();
    let request = match row.kind {
        ItemKind::Tool => message::request("1", "tools/call", &named),
        ItemKind::Prompt => message::request("1", "prompts/get", &named),
        ItemKind::Resource | ItemKind::Template => {
            message::request("1", "resources/read", arguments)
        }
    };
    // Both escapes can only fall inside a JSON string, where they mean the same. Shells disagree
    // about `\'`.
    let escaped = |c: char| {
        if c.is_control() || c == '\'' {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.into()
        }
    };
    let words = ["curl", url, "-H", "Content-Type: application/json", "-d"].map(String::from);
    shell_words::write(
        words
            .iter()
            .chain([&request.chars().map(escaped).collect()]),
    )
}
