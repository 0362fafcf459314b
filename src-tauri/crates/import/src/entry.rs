//! One server as a host's file states it, with the hosts' different spellings brought to one.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::variables::Context;
use crate::{Place, as_url, programs};

const MAX_PARTS: usize = 1000;
const URLS: [&str; 3] = ["url", "serverUrl", "httpUrl"];
const TRANSPORTS: [&str; 7] = [
    "http",
    "local",
    "remote",
    "sse",
    "stdio",
    "streamable-http",
    "streamableHttp",
];
/// Settings of hosts that change what a server does, and that are not imported, each with what to do about it.
const LEFT_OUT: [(&[&str], &str); 3] = [
    (
        &[
            "disabledTools",
            "disabled_tools",
            "enabled_tools",
            "excludeTools",
            "includeTools",
        ],
        "Here every tool is hidden until you price it.",
    ),
    (
        &["timeout", "tool_timeout_sec"],
        "Set a timeout in the server's settings.",
    ),
    (
        &["auth", "authProviderType", "headersHelper", "oauth"],
        "Tollbar does not sign in, so give it a header with a key.",
    ),
];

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
    /// A README has shown another way to run the same server before it.
    pub is_alternative: bool,
    /// What of it is left out.
    pub notes: Vec<String>,
    pub(crate) env_file: Option<String>,
    pub(crate) context: Context,
}

/// Numbers and booleans stand for their own spelling, as in `"PORT": 3000`.
fn scalar(value: &Value, field: &str) -> Result<String, String> {
    match value {
        Value::String(text) if !text.contains('\0') => Ok(text.clone()),
        // Hosts are JavaScript, which has no `3000.0`.
        Value::Number(number) => Ok(number.to_string().trim_end_matches(".0").into()),
        Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("its \"{field}\" holds something that is not text")),
    }
}

fn text(entry: &Value, field: &str) -> Result<Option<String>, String> {
    let text = Some(&entry[field])
        .filter(|value| !value.is_null())
        .map(|value| scalar(value, field))
        .transpose()?;
    Ok(text
        .map(|text| text.trim().to_owned())
        .filter(|text| !text.is_empty()))
}

fn list(entry: &Value, field: &str) -> Result<Vec<String>, String> {
    match &entry[field] {
        Value::Null => Ok(Vec::new()),
        Value::Array(values) => values.iter().map(|value| scalar(value, field)).collect(),
        _ => Err(format!(
            "its \"{field}\" must be a list, as in [\"-y\", \"name\"]"
        )),
    }
}

fn table(entry: &Value, field: &str) -> Result<BTreeMap<String, String>, String> {
    match &entry[field] {
        Value::Null => Ok(BTreeMap::new()),
        Value::Object(values) => {
            let given = values.iter().filter(|(_, value)| !value.is_null());
            given
                .map(|(name, value)| Ok((name.clone(), scalar(value, field)?)))
                .collect()
        }
        _ => Err(format!("its \"{field}\" must hold values by name")),
    }
}

/// Codex lists the variables that it passes on: each as a name, or as a table with one.
fn passed_on(entry: &Value) -> Result<Vec<String>, String> {
    match entry["env_vars"].as_array() {
        Some(names) => names
            .iter()
            .map(|name| scalar(name.get("name").unwrap_or(name), "env_vars"))
            .collect(),
        None => list(entry, "env_vars"),
    }
}

/// A URL with a reference or a blank is checked once that is filled in.
fn read_url(entry: &Value) -> Result<Option<String>, String> {
    let Some(url) = URLS
        .iter()
        .find_map(|field| text(entry, field).transpose())
        .transpose()?
    else {
        return Ok(None);
    };
    let unfilled = url.contains(['$', '<']).then(|| url.clone());
    unfilled
        .or(as_url(&url))
        .map(Some)
        .ok_or("its URL is not an http or https one".into())
}

fn left_out(entry: &Value) -> Vec<String> {
    let is_set =
        |field: &&&str| !entry[**field].is_null() && entry[**field] != Value::Array(Vec::new());
    let of_kind = |(fields, advice): &(&'static [&str], &'static str)| {
        fields
            .iter()
            .filter(is_set)
            .map(|field| format!("Its \"{field}\" is left out. {advice}"))
            .collect::<Vec<_>>()
    };
    LEFT_OUT.iter().flat_map(of_kind).collect()
}

impl Entry {
    /// Whether it is a server wherever it stands.
    pub(crate) fn is_surely_one(value: &Value) -> bool {
        let words: Vec<String> = value["command"]
            .as_str()
            .unwrap_or_default()
            .split(' ')
            .map(Into::into)
            .collect();
        let has_mcp_path = |url: &str| {
            let path = url
                .split('?')
                .next()
                .unwrap_or_default()
                .trim_end_matches('/');
            path.ends_with("/mcp") || path.ends_with("/sse") || path.contains("://mcp.")
        };
        let has_signs = value["args"].is_array()
            || value["env"].is_object()
            || programs::may_start_a_server(&words[0], &words[1..])
                && !programs::is_preparing(&words.join(" "))
            || URLS
                .iter()
                .any(|field| value[field].as_str().is_some_and(has_mcp_path));
        Entry::is_one(value)
            && value["type"]
                .as_str()
                .map_or(has_signs, |kind| TRANSPORTS.contains(&kind))
    }

    /// Whether it has a command or a URL, and no field that a server would not have.
    pub(crate) fn is_nothing_else(value: &Value) -> bool {
        let is_known = |field: &String| {
            URLS.contains(&&**field) || ["command", "cwd", "headers", "name"].contains(&&**field)
        };
        Entry::is_one(value)
            && value
                .as_object()
                .is_some_and(|fields| fields.keys().all(is_known))
    }

    pub(crate) fn is_one(value: &Value) -> bool {
        URLS.iter()
            .chain(&["command"])
            .any(|field| !value[field].is_null())
    }

    pub(crate) fn read(
        name: &str,
        entry: &Value,
        inputs: &[Value],
        place: &Place,
    ) -> Result<Entry, String> {
        // Zed used to nest these.
        let (launch, program) = if entry["command"].is_object() {
            (&entry["command"], "path")
        } else {
            (entry, "command")
        };
        // OpenCode has the program and its arguments in one list.
        let mut words = if launch[program].is_array() {
            list(launch, program)?
        } else {
            Vec::from_iter(text(launch, program)?)
        };
        let command = (!words.is_empty()).then(|| words.remove(0));
        let is_remote = command.is_none()
            || entry["type"]
                .as_str()
                .is_some_and(|kind| !["local", "stdio"].contains(&kind));
        let url = if is_remote { read_url(entry)? } else { None };
        let mut read = Entry {
            name: name.trim().into(),
            command: command.filter(|_| url.is_none()),
            args: words.into_iter().chain(list(launch, "args")?).collect(),
            env: table(launch, "env")?
                .into_iter()
                .chain(table(launch, "environment")?)
                .collect(),
            cwd: text(entry, "cwd")?,
            url,
            headers: table(entry, "headers")?
                .into_iter()
                .chain(table(entry, "http_headers")?)
                .collect(),
            is_disabled: entry["disabled"] == true || entry["enabled"] == false,
            is_alternative: false,
            notes: left_out(entry),
            env_file: text(entry, "envFile")?,
            context: Context::new(place, inputs),
        };
        // Codex leaves out each of these that is not set.
        for name in passed_on(entry)? {
            read.env
                .entry(name.clone())
                .or_insert_with(|| read.context.refer_to_if_set(&name));
        }
        for (header, name) in table(entry, "env_http_headers")? {
            read.headers
                .entry(header)
                .or_insert_with(|| read.context.refer_to_if_set(&name));
        }
        if let Some(name) = text(entry, "bearer_token_env_var")? {
            read.headers.insert(
                "Authorization".into(),
                format!("Bearer {}", read.context.refer_to(&name)),
            );
        }
        let values = read
            .args
            .iter()
            .chain(read.env.values())
            .chain(read.headers.values());
        if values
            .chain(&read.command)
            .chain(&read.url)
            .map(|text| 1 + text.matches(['$', '<']).count())
            .sum::<usize>()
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
            (Some(_), _) if URLS.iter().any(|field| entry[field].is_string()) => {
                read.notes
                    .push("It has both a command and a URL. The URL is left out.".into());
                Ok(read)
            }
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
            let entry: Value = serde_json::from_str(text)
                .map_err(|error| format!("Its JSON is not valid: {error}."))?;
            let name = name.or(entry["name"].as_str()).unwrap_or_default();
            Entry::read(name, &entry, &[], &Place::default())
                .map_err(|fault| format!("It was left out: {fault}."))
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
            (word, []) if as_url(word).is_some_and(|url| crate::address::is_project_page(&url)) => {
                Err("It is the address of a page about a server. Paste the config or the command from that page.".into())
            }
            (word, []) if as_url(word).is_some() => Ok(Entry { url: as_url(word), context, ..Entry::default() }),
            (_, words) if programs::is_preparing(&format!("{command} {}", words.join(" "))) => {
                Err("It installs or prepares something, and starts no server. Paste the line that starts it.".into())
            }
            _ if !programs::may_start_a_server(&command, &args) => {
                Err("It is neither a config nor a command that Tollbar knows to start a server. If it starts one, add it instead of importing it.".into())
            }
            _ => {
                let mut entry = Entry { command: Some(command), args, env, context, ..Entry::default() };
                entry.ask_for_passed_variables();
                Ok(entry)
            }
        }
    }

    /// Docker's `-e NAME` passes on a variable that the line does not give.
    fn ask_for_passed_variables(&mut self) {
        if !matches!(self.command.as_deref(), Some("docker" | "podman")) {
            return;
        }
        for pair in self.args.windows(2) {
            let name = &pair[1];
            let is_passed = matches!(&*pair[0], "-e" | "--env") && !name.contains('=');
            if is_passed && !self.env.contains_key(name) {
                self.env.insert(name.clone(), self.context.refer_to(name));
            }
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
                text.split_once(mark)
                    .map(|(name, value): (&str, &str)| (name.trim().into(), value.trim().into()))
            };
            match option {
                "-e" | "--env" => {
                    let text = value();
                    let (name, value) = pair(text, '=')
                        .unwrap_or_else(|| (text.into(), self.context.refer_to(text)));
                    self.env.insert(name, value);
                }
                "-H" | "--header" => {
                    let (name, value) = pair(value(), ':')
                        .ok_or("A header has no colon. Write it as 'Name: value'.")?;
                    self.headers.insert(name, value);
                }
                "--bearer-token-env-var" => {
                    self.headers.insert(
                        "Authorization".into(),
                        format!("Bearer {}", self.context.refer_to(value())),
                    );
                }
                "--url" => {
                    let text = value();
                    self.url = Some(as_url(text).unwrap_or(text.into()));
                }
                "-s" | "--scope" | "-t" | "--transport" => _ = value(),
                "--" => {}
                _ if word.starts_with('-') => {
                    return Err(format!(
                        "The option {option:.40} is not known here. Paste the server's own command."
                    ));
                }
                // One -e can take several.
                _ if !self.env.is_empty()
                    && word
                        .split_once('=')
                        .is_some_and(|(name, _)| !name.contains(['/', ':'])) =>
                {
                    self.env.extend(pair(word, '='));
                }
                _ if self.name.is_empty() => self.name = word.into(),
                _ if word.contains("://") || as_url(word).is_some() => {
                    self.url = as_url(word).or(Some(word.into()))
                }
                _ => {
                    self.command = Some(word.into());
                    self.args = words
                        .by_ref()
                        .skip_while(|word| *word == "--")
                        .map(Into::into)
                        .collect();
                }
            }
        }
        (self.command.is_some() || self.url.is_some())
            .then_some(self)
            .ok_or("It names neither a command nor a URL.".into())
    }
}
