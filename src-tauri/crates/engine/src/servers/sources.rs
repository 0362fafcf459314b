//! Checks what the owner typed for a server: its command line, its name, its folder and its options.

use url::Url;

use super::{
    CommandLine, CommandLineRead, InstructionsChoice, ServerOptions, Servers, VariableIsSecret,
};
use crate::error::{Error, ErrorCode};
use crate::settings::{self, ServerSettings, Settings};
use crate::{shell_words, typed};

const MAX_INSTRUCTIONS_BYTES: usize = 64 << 10;
const DAY_SECONDS: u32 = 24 * 60 * 60;

impl Servers {
    pub async fn command_line_read(&self, input: CommandLineRead) -> Result<CommandLine, Error> {
        let line = input.line.trim();
        let setup = self.setup.current();
        let url = tollbar_import::as_url(line);
        let words = if url.is_some() {
            Default::default()
        } else {
            shell_words::read(line)?
        };
        let name = suggest_name(
            Some((words.command.clone(), words.args.clone())),
            url.as_deref(),
        );
        let suggested_name = free_name(&setup.stored.settings, &name, &[]);
        Ok(CommandLine {
            url,
            command: words.command,
            args: words.args,
            env: words.env,
            suggested_name,
        })
    }

    pub async fn variable_is_secret(&self, input: VariableIsSecret) -> Result<bool, Error> {
        let setup = self.setup.current();
        let name = input.name.trim();
        let server = input
            .server
            .and_then(|server| setup.stored.settings.server(&server).ok());
        let before = server.and_then(|server| server.source.env()?.get(name));
        Ok(settings::variables::is_secret_by_default(
            name,
            &input.value,
            before,
        ))
    }
}

/// `example` for `https://mcp.example.com/mcp`.
pub fn suggest_name(words: Option<(String, Vec<String>)>, url: Option<&str>) -> String {
    let in_url = |url: &str| fit_name(Url::parse(url).ok()?.domain()?.rsplit('.').nth(1)?);
    match (url, words) {
        (None, Some((command, args))) => shell_words::suggest_name(&shell_words::Words {
            command,
            args,
            ..Default::default()
        }),
        _ => url.and_then(in_url).unwrap_or("remote".into()),
    }
}

/// `My-Files` for `My Files!`. `None` if nothing of it can stand in a URL.
pub fn fit_name(name: &str) -> Option<String> {
    let pieces = name.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.'));
    let name = pieces
        .filter(|piece| !piece.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    Some(format!("{:.58}", name.trim_start_matches(['-', '_', '.'])))
        .filter(|name| !name.is_empty())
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
    let mut names =
        std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}-{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// The name is part of the server's URL.
pub fn check_name(settings: &Settings, name: &str) -> Result<(), Error> {
    let is_fit = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.len() <= 64
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
    if !is_fit {
        return Err(Error::invalid(
            format!(
                "\"{name:.80}\" cannot be a server's name, because the name is part of its URL."
            ),
            "Use up to 64 letters, digits, hyphens, dots or underscores, starting with a letter or digit.",
        ));
    }
    match settings
        .servers
        .iter()
        .find(|server| server.name.eq_ignore_ascii_case(name))
    {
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
    server.timeout_seconds = within(options.timeout_seconds, "A timeout", DAY_SECONDS)?
        .unwrap_or(server.timeout_seconds);
    server.idle_seconds =
        within(options.idle_seconds, "An idle time", DAY_SECONDS)?.unwrap_or(server.idle_seconds);
    server.max_processes =
        within(options.max_processes, "A process limit", 256)?.or(server.max_processes);
    server.stranger_calls_per_day = options
        .stranger_calls_per_day
        .unwrap_or(server.stranger_calls_per_day);
    server.free_cost_cap = options
        .free_cost_cap
        .as_deref()
        .map_or(Ok(server.free_cost_cap), typed::cap)?;
    server.shares_logs = options.share_logs.or(server.shares_logs);
    match &options.instructions {
        Some(InstructionsChoice::Text { text }) if text.len() > MAX_INSTRUCTIONS_BYTES => {
            return Err(Error::invalid(
                "The instructions are longer than 64 KiB.",
                "Shorten them.",
            ));
        }
        Some(InstructionsChoice::Text { text }) => server.instructions = Some(text.trim().into()),
        Some(InstructionsChoice::Own) => server.instructions = None,
        None => {}
    }
    server.private = options.private.unwrap_or(server.private);
    server.isolation = options.isolation.map_or(server.isolation, Into::into);
    Ok(())
}
