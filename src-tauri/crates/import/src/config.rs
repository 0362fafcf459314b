//! Finds the list of servers in a host's file, or in the piece of one that a README shows.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Map, Value};

use crate::{Entry, Host, Place};

const LISTS: [&str; 5] = ["/mcpServers", "/servers", "/context_servers", "/mcp_servers", "/mcp/servers"];
const MAX_ENTRIES: usize = 1000;

#[derive(Default)]
pub struct Config {
    pub entries: Vec<Entry>,
    /// One for each entry that was left out.
    pub problems: Vec<String>,
    /// The projects that the file knows of, which may have files of their own.
    pub projects: Vec<PathBuf>,
}

/// The first fenced block of some Markdown, or else all of it.
fn unfenced(text: &str) -> &str {
    static FENCED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?ms)^[ \t]*```[^\n]*\n(.*?)^[ \t]*```").expect("it is a valid pattern"));
    let is_markdown = !text.trim_start().starts_with(['{', '[']) && text.contains("```");
    is_markdown.then(|| FENCED.captures(text)?.get(1)).flatten().map_or(text, |block| block.as_str())
}

/// False for a command line or a URL, which is then returned.
pub fn looks_like_config(text: &str) -> Result<(), &str> {
    let text = unfenced(text).trim();
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    let is_member = first.starts_with(['"', '“']) && first.contains(['{', '[']);
    let is_config = first.starts_with(['{', '[']) || first.starts_with("//") || first.starts_with("/*") || is_member;
    if is_config || has_tables(text) { Ok(()) } else { Err(text) }
}

fn has_tables(text: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with("[mcp_servers"))
}

fn parse(text: &str, place: &Place) -> Result<Value, String> {
    let text = unfenced(text).trim_end();
    if has_tables(text)
        || place.path.as_ref().is_some_and(|path| path.extension().is_some_and(|ending| ending == "toml"))
    {
        return toml::from_str(text).map_err(|error| {
            let line =
                error.span().map_or(1, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1);
            format!("It is not valid TOML: {}, on line {line}.", error.message())
        });
    }
    // The parser would take `C:\tools` for a tab, and drop the backslash of `C:\Users`.
    static LONE_BACKSLASH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"["=][A-Za-z]:(?:\\\\[^\\"]*)*\\[^\\"]"#).expect("it is a valid pattern"));
    let is_broken =
        |line: &str| line.contains(":\\") && !line.trim_start().starts_with("//") && LONE_BACKSLASH.is_match(line);
    // Claude Code writes this one itself, and keeps any text of its history there.
    let is_own_file = place.host == Some(Host::ClaudeCode) && place.project.is_none();
    if let Some(at) = text.lines().position(is_broken).filter(|_| !is_own_file) {
        return Err(format!("It is not valid JSON on line {}. In a Windows path, write each backslash twice.", at + 1));
    }
    let read = |text: &str| jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default());
    // READMEs often show members without the braces around them.
    let members = || read(&format!("{{{text}\n}}"));
    read(text).or_else(|error| members().map_err(|_| error)).map_err(|error| {
        let hint =
            if text.contains(['“', '”']) { " It has curly quotes, which must be straight ones." } else { "" };
        format!("It is not valid JSON: {error}.{hint}")
    })
}

impl Config {
    pub fn read(text: &str, place: &Place) -> Result<Config, String> {
        let (root, mut config) = (parse(text, place)?, Config::default());
        config.take_lists(&root, &root, place);
        for (folder, project) in root["projects"].as_object().into_iter().flatten() {
            config.take_lists(&root, project, &Place { project: Some(folder.into()), ..place.clone() });
            config.projects.push(folder.into());
        }
        let has_list = LISTS.iter().any(|list| root.pointer(list).is_some());
        match root.as_object().filter(|_| !has_list && place.host.is_none()) {
            Some(_) if Entry::is_one(&root) => {
                config.take(&root, root["name"].as_str().unwrap_or_default(), &root, place)
            }
            Some(members) if members.values().any(Entry::is_one) => config.take_list(&root, members, place),
            _ => {}
        }
        match config.entries.len() + config.problems.len() {
            ..=MAX_ENTRIES => Ok(config),
            _ => Err(format!("It lists more than {MAX_ENTRIES} servers, which is the limit.")),
        }
    }

    fn take_lists(&mut self, root: &Value, holder: &Value, place: &Place) {
        for (name, list) in LISTS.iter().filter_map(|name| Some((&name[1..], holder.pointer(name)?))) {
            match list {
                Value::Object(entries) => self.take_list(root, entries, place),
                Value::Array(entries) => {
                    entries
                        .iter()
                        .for_each(|entry| self.take(root, entry["name"].as_str().unwrap_or_default(), entry, place));
                }
                Value::Null => {}
                _ => self.problems.push(format!("\"{name}\" must hold servers by name.")),
            }
        }
    }

    fn take_list(&mut self, root: &Value, entries: &Map<String, Value>, place: &Place) {
        entries.iter().for_each(|(name, entry)| self.take(root, name, entry, place));
    }

    fn take(&mut self, root: &Value, name: &str, entry: &Value, place: &Place) {
        if self.entries.len() + self.problems.len() > MAX_ENTRIES {
            return;
        }
        let inputs = root["inputs"].as_array().or(root["mcp"]["inputs"].as_array());
        match Entry::read(name, entry, inputs.map_or(&[], Vec::as_slice), place) {
            Ok(entry) => self.entries.push(entry),
            Err(fault) => self.problems.push(format!("\"{name:.80}\" was left out: {fault}.")),
        }
    }
}
