//! One server as a host's file states it, with the hosts' different spellings brought to one.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Place;
use crate::variables::Context;

const MAX_PARTS: usize = 1000;
const URLS: [&str; 3] = ["url", "serverUrl", "httpUrl"];

/// Its texts may still hold variables, and secrets.
#[derive(Default)]
pub struct Entry {
    /// Empty if it has none.
    pub name: String,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub is_disabled: bool,
    pub(crate) env_file: Option<String>,
    pub(crate) context: Context,
}

/// Numbers and booleans stand for their own spelling, as in `"PORT": 3000`.
fn scalar(value: &Value, field: &str) -> Result<String, String> {
    match value {
        Value::String(text) if !text.contains('\0') => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("its \"{field}\" holds something that is not text")),
    }
}

fn text(entry: &Value, field: &str) -> Result<Option<String>, String> {
    let text = Some(&entry[field]).filter(|value| !value.is_null()).map(|value| scalar(value, field)).transpose()?;
    Ok(text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

fn list(entry: &Value, field: &str) -> Result<Vec<String>, String> {
    match &entry[field] {
        Value::Null => Ok(Vec::new()),
        Value::Array(values) => values.iter().map(|value| scalar(value, field)).collect(),
        _ => Err(format!("its \"{field}\" must be a list, as in [\"-y\", \"name\"]")),
    }
}

fn table(entry: &Value, field: &str) -> Result<BTreeMap<String, String>, String> {
    match &entry[field] {
        Value::Null => Ok(BTreeMap::new()),
        Value::Object(values) => {
            let given = values.iter().filter(|(_, value)| !value.is_null());
            given.map(|(name, value)| Ok((name.clone(), scalar(value, field)?))).collect()
        }
        _ => Err(format!("its \"{field}\" must hold values by name")),
    }
}

impl Entry {
    pub(crate) fn is_one(value: &Value) -> bool {
        URLS.iter().chain(&["command"]).any(|field| !value[field].is_null())
    }

    pub(crate) fn read(name: &str, entry: &Value, inputs: &[Value], place: &Place) -> Result<Entry, String> {
        // Zed used to nest these.
        let (launch, program) =
            if entry["command"].is_object() { (&entry["command"], "path") } else { (entry, "command") };
        let mut read = Entry {
            name: name.trim().into(),
            command: text(launch, program)?,
            args: list(launch, "args")?,
            env: table(launch, "env")?,
            cwd: text(entry, "cwd")?,
            url: URLS.iter().find_map(|field| text(entry, field).transpose()).transpose()?,
            headers: table(entry, "headers")?.into_iter().chain(table(entry, "http_headers")?).collect(),
            is_disabled: entry["disabled"] == true || entry["enabled"] == false,
            env_file: text(entry, "envFile")?,
            context: Context::new(place, inputs),
        };
        // Codex names the variables that it passes on.
        for name in list(entry, "env_vars")? {
            read.env.entry(name.clone()).or_insert_with(|| read.context.refer_to(&name));
        }
        for (header, name) in table(entry, "env_http_headers")? {
            read.headers.insert(header, read.context.refer_to(&name));
        }
        if let Some(name) = text(entry, "bearer_token_env_var")? {
            read.headers.insert("Authorization".into(), format!("Bearer {}", read.context.refer_to(&name)));
        }
        let values = read.args.iter().chain(read.env.values()).chain(read.headers.values());
        if values.chain(&read.command).chain(&read.url).map(|text| 1 + text.matches(['$', '<']).count()).sum::<usize>()
            > MAX_PARTS
        {
            return Err(format!(
                "it has more than {MAX_PARTS} arguments, variables and references, which is the limit"
            ));
        }
        match (&read.command, &read.url) {
            (None, None) if entry["source"] == "extension" || entry["settings"].is_object() => {
                Err("it is an extension, which only its editor can run".into())
            }
            (None, None) => Err("it has neither a \"command\" nor a \"url\"".into()),
            (Some(_), Some(_)) if entry["type"].as_str().is_some_and(|kind| kind != "stdio") => {
                Ok(Entry { command: None, ..read })
            }
            (Some(_), Some(_)) => Ok(Entry { url: None, ..read }),
            _ => Ok(read),
        }
    }

    /// For a command line that is no host's entry.
    pub fn of_words(
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
        has_references: bool,
    ) -> Result<Entry, String> {
        let context = Context::of_shell(has_references);
        let of_json = |name: Option<&str>, text: &str| {
            let entry: Value =
                serde_json::from_str(text).map_err(|error| format!("Its JSON is not valid: {error}."))?;
            let name = name.or(entry["name"].as_str()).unwrap_or_default();
            Entry::read(name, &entry, &[], &Place::default()).map_err(|fault| format!("It was left out: {fault}."))
        };
        match (&*command, args.iter().map(String::as_str).collect::<Vec<_>>().as_slice()) {
            ("claude" | "codex" | "gemini", ["mcp", "add", rest @ ..]) => {
                Entry { context, ..Entry::default() }.added_by(rest)
            }
            ("claude", ["mcp", "add-json", rest @ ..]) => {
                let at = rest.iter().position(|word| word.starts_with('{')).ok_or("It has no JSON.")?;
                of_json(rest[..at].last().copied(), rest[at])
            }
            ("code" | "code-insiders", ["--add-mcp", json]) => of_json(None, json),
            (url, []) if url.starts_with("http://") || url.starts_with("https://") => {
                Ok(Entry { url: Some(command), context, ..Entry::default() })
            }
            _ => Ok(Entry { command: Some(command), args, env, context, ..Entry::default() }),
        }
    }

    /// `claude mcp add [OPTIONS] NAME [--] COMMAND|URL [ARG]…`, and its like.
    fn added_by(mut self, words: &[&str]) -> Result<Entry, String> {
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let (option, joined) = word
                .split_once('=')
                .filter(|_| word.starts_with("--"))
                .map_or((word, None), |(option, value)| (option, Some(value)));
            let mut value = || joined.or_else(|| words.next()).unwrap_or_default();
            let pair = |text: &str, mark| {
                text.split_once(mark).map(|(name, value): (&str, &str)| (name.trim().into(), value.trim().into()))
            };
            match option {
                "-e" | "--env" => self.env.extend(pair(value(), '=')),
                "-H" | "--header" => self.headers.extend(pair(value(), ':')),
                "--url" => self.url = Some(value().into()),
                "-s" | "--scope" | "-t" | "--transport" => _ = value(),
                "--" => {}
                _ if word.starts_with('-') => {
                    return Err(format!("The option {option:.40} is not known here. Paste the server's own command."));
                }
                // One -e can take several.
                _ if !self.env.is_empty()
                    && word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', ':'])) =>
                {
                    self.env.extend(pair(word, '='));
                }
                _ if self.name.is_empty() => self.name = word.into(),
                _ if word.contains("://") => self.url = Some(word.into()),
                _ => {
                    self.command = Some(word.into());
                    self.args = words.by_ref().skip_while(|word| *word == "--").map(Into::into).collect();
                }
            }
        }
        (self.command.is_some() || self.url.is_some())
            .then_some(self)
            .ok_or("It names neither a command nor a URL.".into())
    }
}
