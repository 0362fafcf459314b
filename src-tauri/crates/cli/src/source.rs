//! What a server runs or connects to, as `server add` and `server set` take it.

use std::collections::BTreeMap;

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::SourceArgs;

type Values = BTreeMap<String, Option<String>>;

impl SourceArgs {
    /// The owner of the data folder may be another process, so this terminal's folder and `PATH` go along.
    /// Without a command or a URL, what is given is added to what `current` has.
    pub async fn resolve(self, cli: &Cli, current: Option<ServerView>) -> Result<Option<Source>, Error> {
        if let Some(sample) = self.sample {
            return Ok(Some(Source::Sample { sample }));
        }
        let headers: Values = self.header.iter().map(|typed| header(typed)).collect::<Result<_, _>>()?;
        let from_file =
            cli.env_file(self.env_file.as_deref()).await?.into_iter().map(|(name, value)| Ok((name, Some(value))));
        let env: Values = from_file.chain(self.env.into_iter().map(variable)).collect::<Result<_, _>>()?;
        let is_for_command = !env.is_empty() || self.env_file.is_some() || self.cwd.is_some();
        let cwd = self.cwd.or((!self.command.is_empty()).then(|| ".".into())).map(std::path::absolute).transpose();
        let cwd = cwd
            .map_err(|error| Error::invalid(format!("The folder cannot be used: {error}."), "Name one with --cwd."))?;
        let cwd = cwd.map(|cwd| cwd.display().to_string());

        let kept = current.filter(|_| self.command.is_empty() && self.url.is_none());
        if kept.is_some() && !is_for_command && headers.is_empty() {
            return Ok(None);
        }
        let beside =
            |names: Vec<String>, given: Values| names.into_iter().map(|name| (name, None)).chain(given).collect();
        let endpoint = match (self.url, &kept) {
            (Some(url), _) => Some(Endpoint { url: Some(url), headers }),
            (None, Some(kept)) if kept.endpoint_url.is_some() => {
                let is_other = |name: &&String| !headers.keys().any(|given| given.eq_ignore_ascii_case(name));
                let others = kept.header_names.iter().filter(is_other).cloned().collect();
                Some(Endpoint { url: None, headers: beside(others, headers) })
            }
            _ if headers.is_empty() => None,
            _ => return Err(Error::invalid("--header belongs to a URL.", "Give --url too.")),
        };
        let mut words = self.command.into_iter();
        Ok(match (words.next(), kept) {
            (Some(command), _) => {
                let search_path = std::env::var("PATH").ok();
                Some(Source::Command { command, args: words.collect(), env, cwd, search_path, endpoint })
            }
            (None, Some(ServerView { command: Some(command), args, env_names, cwd: kept_cwd, .. })) => {
                let (env, cwd) = (beside(env_names, env), cwd.or(kept_cwd));
                Some(Source::Command { command, args, env, cwd, search_path: None, endpoint })
            }
            _ if is_for_command => {
                return Err(Error::invalid("--env and --cwd belong to a command.", "Give the command too, after --."));
            }
            _ => endpoint.map(|endpoint| Source::Remote { endpoint }),
        })
    }
}

fn header(typed: &str) -> Result<(String, Option<String>), Error> {
    match typed.split_once(':') {
        Some((name, value)) => Ok((name.trim().to_owned(), Some(value.to_owned()))),
        None => Err(Error::invalid("A --header has no colon.", "Write it as 'Name: value'.")),
    }
}

fn variable(typed: String) -> Result<(String, Option<String>), Error> {
    match (typed.split_once('='), std::env::var(&typed)) {
        (Some((name, value)), _) => Ok((name.trim().to_owned(), Some(value.to_owned()))),
        (None, Ok(value)) => Ok((typed, Some(value))),
        // It may be a secret that was pasted without its name, so it is not repeated in full.
        (None, Err(_)) => Err(Error::invalid(
            format!("--env {typed:.12}… has no value, and is not set in this shell."),
            "Write it as NAME=VALUE.",
        )),
    }
}
