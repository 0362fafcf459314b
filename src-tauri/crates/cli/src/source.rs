//! What a server runs or connects to, as `server add` and `server set` take it.

use std::collections::BTreeMap;

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::SourceArgs;

type Values = BTreeMap<String, String>;

impl SourceArgs {
    /// The owner of the data folder may be another process, so this terminal's folder and `PATH` go
    /// along. Without a command or a URL, what is given is an edit of the source that the server
    /// has.
    pub async fn resolve(self, cli: &Cli) -> Result<Option<Source>, Error> {
        if let Some(sample) = self.sample {
            return Ok(Some(Source::Sample { sample }));
        }
        let headers: Values = self
            .header
            .iter()
            .map(|typed| header(typed))
            .collect::<Result<_, _>>()?;
        let mut env = cli.env_file(self.env_file.as_deref()).await?;
        for typed in self.env {
            let (name, value) = variable(typed)?;
            env.insert(name, value);
        }
        let secret = choices(&self.secret, &self.plain, &mut env)?;
        let is_for_command =
            !env.is_empty() || !secret.is_empty() || self.env_file.is_some() || self.cwd.is_some();
        let cwd = self
            .cwd
            .or((!self.command.is_empty()).then(|| ".".into()))
            .map(std::path::absolute)
            .transpose();
        let cwd = cwd.map_err(|error| {
            Error::invalid(
                format!("The folder cannot be used: {error}."),
                "Name one with --cwd.",
            )
        })?;
        let cwd = cwd.map(|cwd| cwd.display().to_string());

        let mut words = self.command.into_iter();
        match (words.next(), self.url) {
            (Some(_), None) if !headers.is_empty() => Err(Error::invalid(
                "--header belongs to a URL.",
                "Give --url too.",
            )),
            (Some(command), url) => {
                let endpoint = url.map(|url| Endpoint { url, headers });
                let search_path = std::env::var("PATH").ok();
                Ok(Some(Source::Command {
                    command,
                    args: words.collect(),
                    env,
                    secret,
                    cwd,
                    search_path,
                    endpoint,
                }))
            }
            (None, Some(_)) if is_for_command => Err(Error::invalid(
                "--env and --cwd belong to a command.",
                "Give the command too, after --.",
            )),
            (None, Some(url)) => Ok(Some(Source::Remote {
                endpoint: Endpoint { url, headers },
            })),
            (None, None) => {
                let env = changes(env, self.unset_env);
                let headers = changes(headers, self.unset_header);
                let edit = SourceEdit {
                    command: None,
                    env,
                    secret,
                    cwd,
                    url: None,
                    headers,
                };
                Ok((edit != SourceEdit::default()).then_some(Source::Edit(edit)))
            }
        }
    }
}

fn changes(given: Values, removed: Vec<String>) -> BTreeMap<String, Option<String>> {
    let given = given.into_iter().map(|(name, value)| (name, Some(value)));
    removed
        .into_iter()
        .map(|name| (name, None))
        .chain(given)
        .collect()
}

/// Which variables the owner has called secret or plain. A value given along with a name goes into
/// `env`.
fn choices(
    secret: &[String],
    plain: &[String],
    env: &mut Values,
) -> Result<BTreeMap<String, bool>, Error> {
    let mut choices = BTreeMap::new();
    for (typed, is_secret) in secret
        .iter()
        .map(|typed| (typed, true))
        .chain(plain.iter().map(|typed| (typed, false)))
    {
        let (name, value) = typed
            .split_once('=')
            .map_or((typed.trim(), None), |(name, it)| (name.trim(), Some(it)));
        env.extend(value.map(|value| (name.to_owned(), value.to_owned())));
        if choices.insert(name.to_owned(), is_secret) == Some(!is_secret) {
            return Err(Error::invalid(
                format!("{name:.24} cannot be both secret and plain."),
                "Choose one.",
            ));
        }
    }
    Ok(choices)
}

fn header(typed: &str) -> Result<(String, String), Error> {
    match typed.split_once(':') {
        Some((name, value)) => Ok((name.trim().to_owned(), value.to_owned())),
        None => Err(Error::invalid(
            "A --header has no colon.",
            "Write it as 'Name: value'.",
        )),
    }
}

pub fn variable(typed: String) -> Result<(String, String), Error> {
    match (typed.split_once('='), std::env::var(&typed)) {
        (Some((name, value)), _) => Ok((name.trim().to_owned(), value.to_owned())),
        (None, Ok(value)) => Ok((typed, value)),
        // It may be a secret that was pasted without its name, so it is not repeated in full.
        (None, Err(_)) => Err(Error::invalid(
            format!("--env {typed:.12}… has no value, and is not set in this shell."),
            "Write it as NAME=VALUE.",
        )),
    }
}
