//! Finds the list of servers in a host's file, or in the piece of one that a README shows.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Map, Value};

use crate::text::{is_toml, with_unix_line_ends};
use crate::{Entry, Host, Place};

const LISTS: [&str; 8] = [
    "/mcpServers",
    "/servers",
    "/context_servers",
    "/mcp_servers",
    "/mcp/servers",
    "/mcp.servers",
    "/amp.mcpServers",
    "/customizations/vscode/mcp/servers",
];
/// A description of a web API has one of these, and `servers` that are no MCP servers.
const API_DESCRIPTIONS: [&str; 2] = ["openapi", "asyncapi"];
const MAX_ENTRIES: usize = 1000;

#[derive(Default)]
pub struct Config {
    pub entries: Vec<Entry>,
    /// One for each entry that was left out.
    pub problems: Vec<String>,
    /// The projects that the file knows of, which may have files of their own.
    pub projects: Vec<PathBuf>,
}

fn parse(text: &str, place: &Place) -> Result<Value, String> {
    let text = with_unix_line_ends(text);
    // Text copied from a web page has no-break spaces between its words.
    parse_as_written(text.trim_end(), place)
        .or_else(|fault| parse_as_written(&text.replace('\u{a0}', " "), place).map_err(|_| fault))
}

fn parse_as_written(text: &str, place: &Place) -> Result<Value, String> {
    if is_toml(text, place) {
        return toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| {
                text.bytes()
                    .take(span.start)
                    .filter(|byte| *byte == b'\n')
                    .count()
                    + 1
            });
            format!("It is not valid TOML: {}, on line {line}.", error.message())
        });
    }
    // The parser would take `C:\tools` for a tab, and drop the backslash of `C:\Users`.
    static LONE_BACKSLASH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"["=][A-Za-z]:(?:\\\\[^\\"]*)*\\[^\\"]"#).expect("it is a valid pattern")
    });
    let is_broken = |line: &str| {
        line.contains(":\\")
            && !line.trim_start().starts_with("//")
            && LONE_BACKSLASH.is_match(line)
    };
    // Claude Code writes this one itself, and keeps any text of its history there.
    let is_own_file = place.host == Some(Host::ClaudeCode) && place.project.is_none();
    if let Some(at) = text.lines().position(is_broken).filter(|_| !is_own_file) {
        return Err(format!(
            "It is not valid JSON on line {}. In a Windows path, write each backslash twice.",
            at + 1
        ));
    }
    let read = |text: &str| jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default());
    // READMEs often show members without the braces around them.
    let members = || read(&format!("{{{text}\n}}"));
    read(text)
        .or_else(|error| members().map_err(|_| error))
        .map_err(|error| {
            let hint = if text.contains(['“', '”']) {
                " It has curly quotes, which must be straight ones."
            } else {
                ""
            };
            format!("It is not valid JSON: {error}.{hint}")
        })
}

impl Config {
    pub fn read(text: &str, place: &Place) -> Result<Config, String> {
        let root = parse(text, place)?;
        let mut config = Config::default();
        if API_DESCRIPTIONS.iter().any(|field| root[field].is_string()) {
            return Ok(config);
        }
        config.take_lists(&root, &root, place);
        for (folder, project) in root["projects"].as_object().into_iter().flatten() {
            config.take_lists(
                &root,
                project,
                &Place {
                    project: Some(folder.into()),
                    ..place.clone()
                },
            );
            config.projects.push(folder.into());
        }
        let has_list = LISTS.iter().any(|list| root.pointer(list).is_some());
        if !has_list && (place.host.is_none() || place.is_only_for_servers()) {
            config.take_unlisted(&root, place);
        }
        match config.entries.len() + config.problems.len() {
            ..=MAX_ENTRIES => Ok(config),
            _ => Err(format!(
                "It lists more than {MAX_ENTRIES} servers, which is the limit."
            )),
        }
    }

    /// One server, or servers by name, with no list around them. Any JSON may have a `url`, so more must speak for it.
    fn take_unlisted(&mut self, root: &Value, place: &Place) {
        if Entry::is_surely_one(root) || Entry::is_nothing_else(root) {
            return self.take(root, root["name"].as_str().unwrap_or_default(), root, place);
        }
        let Some(members) = root["mcp"]
            .as_object()
            .filter(|_| !Entry::is_one(&root["mcp"]))
            .or(root.as_object())
        else {
            return;
        };
        let is_a_list = members.values().any(Entry::is_surely_one)
            || members.values().all(Entry::is_nothing_else)
            || place.is_only_for_servers() && members.values().any(Entry::is_one);
        for (name, entry) in members
            .iter()
            .filter(|(_, entry)| is_a_list && entry.is_object())
        {
            self.take(root, name, entry, place);
        }
    }

    fn take_lists(&mut self, root: &Value, holder: &Value, place: &Place) {
        for (name, list) in LISTS
            .iter()
            .filter_map(|name| Some((&name[1..], holder.pointer(name)?)))
        {
            match list {
                Value::Object(entries) => self.take_list(root, entries, place),
                Value::Array(entries) => {
                    entries.iter().for_each(|entry| {
                        self.take(
                            root,
                            entry["name"].as_str().unwrap_or_default(),
                            entry,
                            place,
                        )
                    });
                }
                Value::Null => {}
                _ => self
                    .problems
                    .push(format!("\"{name}\" must hold servers by name.")),
            }
        }
    }

    fn take_list(&mut self, root: &Value, entries: &Map<String, Value>, place: &Place) {
        entries
            .iter()
            .for_each(|(name, entry)| self.take(root, name, entry, place));
    }

    fn take(&mut self, root: &Value, name: &str, entry: &Value, place: &Place) {
        if self.entries.len() + self.problems.len() > MAX_ENTRIES {
            return;
        }
        let inputs = root["inputs"]
            .as_array()
            .or(root["mcp"]["inputs"].as_array());
        match Entry::read(name, entry, inputs.map_or(&[], Vec::as_slice), place) {
            Ok(entry) => self.entries.push(entry),
            Err(fault) if name.is_empty() => self
                .problems
                .push(format!("An entry was left out: {fault}.")),
            Err(fault) => self
                .problems
                .push(format!("\"{name:.80}\" was left out: {fault}.")),
        }
    }
}
