//! What kind of text was given: a config, command lines, or Markdown with some of each.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::{Place, pattern};

/// A block that is not closed, as when only its start was copied, runs to the end.
static FENCED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?ms)^[ \t]*(?:```|~~~)[^\n]*\n(.*?)(?:^[ \t]*(?:```|~~~)[^\n]*|\z)")
});
static TOML: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?m)^\s*(?:\[+\s*"?mcp_servers|mcp_servers\s*[.=]|\[[A-Za-z][\w.-]*\]$)"#)
});
static JSON_IN_PROSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?ms)^[ \t]*(?:\{|"mcpServers").*\}"#));

/// With `\n` for every kind of line end.
pub fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The fenced blocks of some Markdown.
pub fn code_blocks(text: &str) -> Vec<&str> {
    FENCED
        .captures_iter(text)
        .filter_map(|block| Some(block.get(1)?.as_str()))
        .collect()
}

/// The JSON or TOML that the text is, or that it shows after some words. `None` for command lines and URLs.
pub fn config_in<'a>(text: &'a str, place: &Place) -> Option<&'a str> {
    let first = text.trim_start().lines().next().unwrap_or_default();
    let is_member =
        first.starts_with(['"', '“']) && first.contains(['{', '[']) && first.contains(':');
    let is_json =
        first.starts_with(['{', '[']) || first.starts_with("//") || first.starts_with("/*");
    if is_json || is_member && !first.contains("\" \"") || is_toml(text, place) {
        return Some(text);
    }
    let has_shell_json =
        text.contains("add-json") || text.contains("--add-mcp") || text.contains("'{");
    let shown = JSON_IN_PROSE
        .find(text)
        .filter(|_| !has_shell_json)
        .map(|json| json.as_str());
    shown.or((place.host.is_some() || place.has_extension("json")).then_some(text))
}

pub(crate) fn is_toml(text: &str, place: &Place) -> bool {
    place.has_extension("toml") || !text.trim_start().starts_with('{') && TOML.is_match(text)
}

/// The commands of a script, each on one line, without prompts and comment lines.
pub fn command_lines(text: &str) -> Vec<String> {
    static CONTINUED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\\| [`^])[ \t]*\n"));
    let mut lines = Vec::<String>::new();
    for line in CONTINUED.replace_all(text, " ").lines().map(str::trim) {
        // JSON in single quotes may take several lines.
        let is_open =
            |last: &&mut String| last.matches('\'').count() % 2 == 1 && last.contains(['{', '-']);
        match lines.last_mut().filter(is_open) {
            Some(last) => *last = format!("{last} {line}"),
            None if line.is_empty() || line.starts_with('#') => {}
            None => lines.push(line.trim_start_matches("$ ").into()),
        }
    }
    lines
}
