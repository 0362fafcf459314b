//! Checks what the owner typed for a server, and turns it into what is stored.

use std::path::PathBuf;

use crate::api::*;
use crate::settings::{Secrets, Settings, StoredSource};
use crate::{Engine, command_line};

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 120;
const MAX_TIMEOUT_SECONDS: u32 = 24 * 60 * 60;

impl Engine {
    pub(crate) async fn command_line_read(&self, input: CommandLineRead) -> Result<CommandLine, Error> {
        let (words, setup) = (command_line::read(&input.line)?, self.setup());
        let name = command_line::suggest_name(&words);
        let mut names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}")));
        let suggested_name = names.find(|name| check_name(&setup.stored.settings, name).is_ok()).unwrap_or_default();
        Ok(CommandLine { command: words.command, args: words.args, env: words.env, suggested_name })
    }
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

pub fn check_timeout(seconds: u32) -> Result<u32, Error> {
    let next_step = format!("Give a number of seconds from 1 to {MAX_TIMEOUT_SECONDS}.");
    let error = || Error::invalid(format!("A timeout of {seconds} seconds is out of range."), next_step);
    (1..=MAX_TIMEOUT_SECONDS).contains(&seconds).then_some(seconds).ok_or_else(error)
}

/// Puts the source's variables into `secrets`. Those without a value keep the one in `before`.
pub fn store(source: Source, before: Option<&StoredSource>, secrets: &mut Secrets) -> Result<StoredSource, Error> {
    let (env_before, path_before) = match before {
        Some(StoredSource::Command { env, search_path, .. }) => (env.clone(), search_path.clone()),
        _ => Default::default(),
    };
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
        Source::Command { command, args, env, cwd, search_path } => {
            let env = env.into_iter().map(|(name, value)| {
                let name = name.trim().to_owned();
                if !command_line::is_env_name(&name) {
                    return Err(Error::invalid(
                        format!("\"{name:.80}\" is not a variable's name."),
                        "Use letters, digits and underscores.",
                    ));
                }
                let id = value.map(|value| secrets.add(value)).or_else(|| env_before.get(&name).cloned());
                let id = id.ok_or_else(|| {
                    Error::invalid(format!("The variable {name} has no value."), "Give it one, or remove it.")
                })?;
                Ok((name, id))
            });
            let (env, cwd) = (env.collect::<Result<_, _>>()?, cwd.as_deref().and_then(folder));
            Ok(StoredSource::Command { command, args, env, cwd, search_path: search_path.or(path_before) })
        }
    }
}

/// A folder as it is pasted: perhaps in quotes, perhaps under `~`. A relative one starts at home.
fn folder(typed: &str) -> Option<PathBuf> {
    let bare = typed.trim().trim_matches(['"', '\'']);
    let under_home = if bare == "~" { "" } else { bare.strip_prefix("~/").unwrap_or(bare) };
    (!bare.is_empty()).then(|| dirs::home_dir().unwrap_or_default().join(under_home))
}
