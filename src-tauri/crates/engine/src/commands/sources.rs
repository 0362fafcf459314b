//! Checks what the owner typed for a server, and turns it into what is stored.

use std::collections::BTreeMap;
use std::path::PathBuf;

use reqwest::header::{HeaderName, HeaderValue};
use tollbar_upstream::PORT;
use url::Url;

use crate::api::*;
use crate::settings::{SecretId, Secrets, ServerSettings, Settings, StoredEndpoint, StoredSource};
use crate::{Engine, command_line};

const DAY_SECONDS: u32 = 24 * 60 * 60;
/// Tollbar sets these itself.
const OWN_HEADERS: [&str; 6] =
    ["accept", "content-length", "content-type", "mcp-protocol-version", "mcp-session-id", "transfer-encoding"];

impl Engine {
    pub(crate) async fn command_line_read(&self, input: CommandLineRead) -> Result<CommandLine, Error> {
        let (line, setup) = (input.line.trim(), self.setup());
        let url = line
            .starts_with("http")
            .then(|| Url::parse(line).ok())
            .flatten()
            .filter(|_| !line.contains(char::is_whitespace));
        let words = if url.is_some() { Default::default() } else { command_line::read(line)? };
        let name = suggest_name(Some((words.command.clone(), words.args.clone())), url.as_ref().map(Url::as_str));
        let suggested_name = free_name(&setup.stored.settings, &name, &[]);
        Ok(CommandLine {
            url: url.map(String::from),
            command: words.command,
            args: words.args,
            env: words.env,
            suggested_name,
        })
    }
}

/// `example` for `https://mcp.example.com/mcp`.
pub fn suggest_name(words: Option<(String, Vec<String>)>, url: Option<&str>) -> String {
    let in_url = |url: &str| fit_name(Url::parse(url).ok()?.domain()?.rsplit('.').nth(1)?);
    match (url, words) {
        (None, Some((command, args))) => {
            command_line::suggest_name(&command_line::Words { command, args, ..Default::default() })
        }
        _ => url.and_then(in_url).unwrap_or("remote".into()),
    }
}

/// `My-Files` for `My Files!`. `None` if nothing of it can stand in a URL.
pub fn fit_name(name: &str) -> Option<String> {
    let pieces = name.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.'));
    let name = pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("-");
    Some(format!("{:.58}", name.trim_start_matches(['-', '_', '.']))).filter(|name| !name.is_empty())
}

pub fn free_name(settings: &Settings, wanted: &str, also_taken: &[String]) -> String {
    let is_taken = |name: &str| {
        settings
            .servers
            .iter()
            .map(|server| &server.name)
            .chain(also_taken)
            .any(|taken| taken.eq_ignore_ascii_case(name))
    };
    let mut names = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}-{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// The name is part of the server's URL.
pub fn check_name(settings: &Settings, name: &str) -> Result<(), Error> {
    let is_fit = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.len() <= 64
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
    if !is_fit {
        return Err(Error::invalid(
            format!("\"{name:.80}\" cannot be a server's name, because the name is part of its URL."),
            "Use up to 64 letters, digits, hyphens, dots or underscores, starting with a letter or digit.",
        ));
    }
    match settings.servers.iter().find(|server| server.name.eq_ignore_ascii_case(name)) {
        Some(taken) => Err(Error::new(
            ErrorCode::NameTaken,
            format!("A server named \"{}\" already exists.", taken.name),
            "Choose another name, or remove that server first.",
        )),
        None => Ok(()),
    }
}

pub fn apply(options: &ServerOptions, server: &mut ServerSettings) -> Result<(), Error> {
    let within = |value: Option<u32>, what: &str, most: u32| match value {
        Some(value) if !(1..=most).contains(&value) => Err(Error::invalid(
            format!("{what} of {value} is out of range."),
            format!("Give a number from 1 to {most}."),
        )),
        value => Ok(value),
    };
    server.timeout_seconds =
        within(options.timeout_seconds, "A timeout", DAY_SECONDS)?.unwrap_or(server.timeout_seconds);
    server.idle_seconds = within(options.idle_seconds, "An idle time", DAY_SECONDS)?.unwrap_or(server.idle_seconds);
    server.max_processes = within(options.max_processes, "A process limit", 256)?.or(server.max_processes);
    server.stranger_calls_per_day = options.stranger_calls_per_day.unwrap_or(server.stranger_calls_per_day);
    server.free_cost_cap =
        options.free_cost_cap.as_deref().map_or(Ok(server.free_cost_cap), super::buyers::read_cap)?;
    server.private = options.private.unwrap_or(server.private);
    server.isolation = options.isolation.unwrap_or(server.isolation);
    Ok(())
}

/// Puts the source's secrets into `secrets`. Those without a value keep the one in `before`.
pub fn store(source: Source, before: Option<&StoredSource>, secrets: &mut Secrets) -> Result<StoredSource, Error> {
    let endpoint_before = before.and_then(StoredSource::endpoint);
    match source {
        Source::Sample { sample } if tollbar_samples::SAMPLES.iter().any(|known| known.name == sample) => {
            Ok(StoredSource::Sample { sample })
        }
        Source::Sample { sample } => {
            let names: Vec<_> = tollbar_samples::SAMPLES.iter().map(|known| known.name).collect();
            Err(Error::not_found(
                format!("There is no sample named \"{sample}\"."),
                format!("The samples are: {}.", names.join(", ")),
            ))
        }
        Source::Remote { endpoint } => {
            Ok(StoredSource::Remote { endpoint: store_endpoint(endpoint, endpoint_before, false, secrets)? })
        }
        Source::Command { command, args, env, cwd, search_path, endpoint } => {
            if let Some(name) = env.keys().find(|name| !command_line::is_env_name(name.trim())) {
                return Err(Error::invalid(
                    format!("\"{name:.80}\" is not a variable's name."),
                    "Use letters, digits and underscores.",
                ));
            }
            let path_before =
                if let Some(StoredSource::Command { search_path, .. }) = before { search_path.clone() } else { None };
            Ok(StoredSource::Command {
                env: store_values(env, before.and_then(StoredSource::env), secrets)?,
                cwd: cwd.as_deref().and_then(typed_folder),
                search_path: search_path.or(path_before),
                endpoint: endpoint
                    .map(|endpoint| store_endpoint(endpoint, endpoint_before, true, secrets))
                    .transpose()?,
                command,
                args,
            })
        }
    }
}

fn store_values(
    values: BTreeMap<String, Option<String>>,
    before: Option<&BTreeMap<String, SecretId>>,
    secrets: &mut Secrets,
) -> Result<BTreeMap<String, SecretId>, Error> {
    let store = |(name, value): (String, Option<String>)| {
        let name = name.trim();
        let id = value.map(|value| secrets.add(value)).or_else(|| before?.get(name).cloned());
        Ok((
            name.to_owned(),
            id.ok_or_else(|| Error::invalid(format!("{name} has no value."), "Give it one, or remove it."))?,
        ))
    };
    values.into_iter().map(store).collect()
}

fn store_endpoint(
    mut endpoint: Endpoint,
    before: Option<&StoredEndpoint>,
    is_launched: bool,
    secrets: &mut Secrets,
) -> Result<StoredEndpoint, Error> {
    for (name, value) in &mut endpoint.headers {
        *value = value.as_deref().map(|value| value.trim().to_owned());
        // Neither the name nor the value is repeated in full, as a slip may have put the secret in either.
        let name = name.trim().to_lowercase();
        if HeaderName::try_from(&name).is_err() || value.iter().any(|value| HeaderValue::try_from(value).is_err()) {
            return Err(Error::invalid(
                format!("The header \"{name:.16}\" is not valid."),
                "Write it on one line, as Name: value.",
            ));
        }
        if OWN_HEADERS.contains(&&*name) {
            return Err(Error::invalid(format!("Tollbar sets the header {name} itself."), "Leave it out."));
        }
    }
    let next_step = "Give it in full, as in https://mcp.example.com/mcp.";
    let url = match endpoint.url.as_deref().map(|url| url.trim().trim_matches(['"', '\''])) {
        Some(url) if url.contains(PORT) && !is_launched => {
            return Err(Error::invalid(
                format!("{PORT} needs a command that listens on that port."),
                "Give the command, or the port.",
            ));
        }
        Some(url) if Url::parse(&url.replace(PORT, "1")).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) => {
            secrets.add(url.into())
        }
        Some(_) => return Err(Error::invalid("The server's URL is not an http or https URL.", next_step)),
        None => before
            .map(|before| before.url.clone())
            .ok_or_else(|| Error::invalid("The server has no URL.", next_step))?,
    };
    Ok(StoredEndpoint { url, headers: store_values(endpoint.headers, before.map(|before| &before.headers), secrets)? })
}

/// A folder as it is pasted: perhaps in quotes, perhaps under `~`. A relative one starts at home.
pub fn typed_folder(typed: &str) -> Option<PathBuf> {
    let bare = typed.trim().trim_matches(['"', '\'']);
    let under_home = if bare == "~" { "" } else { bare.strip_prefix("~/").unwrap_or(bare) };
    (!bare.is_empty()).then(|| dirs::home_dir().unwrap_or_default().join(under_home))
}
