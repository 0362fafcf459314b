//! What the owner sees of each entry before it is saved. It holds no secret.

use std::collections::BTreeMap;

use tollbar_import::{Entry, Resolved, blank_for};
use tollbar_secrecy::{LIFTED_PREFIX, is_secret, with_values, without_secrets};

use super::reading::Found;
use super::{ImportCandidate, ImportGroup, ImportVariable, id_of, resolve};
use crate::servers::{self, VariableView};
use crate::settings::{Secrets, ServerSettings};
use crate::setup::Setup;
use crate::{host, shell_words, typed};

/// Gives each entry a name of its own, and notices one that was listed before.
pub struct Lister<'a> {
    setup: &'a Setup,
    names: Vec<String>,
    seen: Vec<(Resolved, String)>,
}

impl Lister<'_> {
    pub fn new(setup: &Setup) -> Lister<'_> {
        Lister {
            setup,
            names: Vec::new(),
            seen: Vec::new(),
        }
    }

    pub fn group(&mut self, found: &Found) -> ImportGroup {
        let entries = found.config.entries.iter().enumerate();
        ImportGroup {
            source: found.source.clone(),
            path: found
                .place
                .path
                .as_ref()
                .map(|path| path.display().to_string()),
            servers: entries
                .map(|(at, entry)| self.candidate(found, at, entry))
                .collect(),
            problems: found.config.problems.clone(),
        }
    }

    fn candidate(&mut self, found: &Found, at: usize, entry: &Entry) -> ImportCandidate {
        let resolved = resolve(entry, &BTreeMap::new());
        let words = resolved
            .command
            .as_deref()
            .map(|command| (command.to_owned(), resolved.args.clone()));
        let wanted =
            servers::sources::fit_name(&entry.name).unwrap_or_else(|| suggested_name(&resolved));
        let skip_reason = self.skip_reason(found, entry, &resolved, &wanted);
        let name = servers::sources::free_name(&self.setup.stored.settings, &wanted, &self.names);
        self.names.push(name.clone());
        let is_stated = |name: &&String| !resolved.asked_for.contains(*name);
        let stated = |(name, value): (&String, &String)| {
            let secret = resolved.secret_names.contains(name) || is_secret(name, value);
            VariableView {
                name: name.clone(),
                secret,
                value: (!secret).then(|| value.clone()),
            }
        };
        let candidate = ImportCandidate {
            id: id_of(found, at, entry),
            command_line: words
                .as_ref()
                .map(|(command, args)| shell_words::write(std::iter::once(command).chain(args))),
            command: resolved.command.clone(),
            args: resolved.args.clone(),
            url: resolved.url.as_deref().map(shown_url),
            cwd: resolved.cwd.clone(),
            env_names: resolved.env.keys().cloned().collect(),
            header_names: resolved.headers.keys().cloned().collect(),
            stated_env: resolved
                .env
                .iter()
                .filter(|(name, _)| is_stated(name))
                .map(stated)
                .collect(),
            stated_headers: resolved.headers.keys().filter(is_stated).cloned().collect(),
            variables: resolved.variables.iter().map(asked).collect(),
            notes: resolved.notes.clone(),
            name,
            own_name: wanted,
            skip_reason,
        };
        self.seen
            .extend((!entry.is_disabled).then(|| (resolved, found.source.clone())));
        candidate
    }

    fn skip_reason(
        &self,
        found: &Found,
        entry: &Entry,
        resolved: &Resolved,
        name: &str,
    ) -> Option<String> {
        let stored = &self.setup.stored;
        let is_here = |server: &&ServerSettings| {
            let has_its_name = server.name.eq_ignore_ascii_case(name);
            match likeness(resolved, server, &stored.secrets) {
                Likeness::Same => true,
                Likeness::MaybeSame => {
                    has_its_name && (!entry.name.is_empty() || !resolved.variables.is_empty())
                }
                Likeness::Different => false,
            }
        };
        let twin = self
            .seen
            .iter()
            .find(|(other, source)| runs_alike(other, resolved) && *source != found.source);
        match (stored.settings.servers.iter().find(is_here), twin) {
            (Some(server), _) => Some(format!("It is here already, as {}.", server.name)),
            _ if entry.is_disabled => Some(format!("It is turned off in {}.", found.source)),
            _ if entry.is_alternative => Some("It is another way to run the one above.".into()),
            (_, twin) => twin.map(|(_, source)| format!("It is the same as one in {source}.")),
        }
    }
}

/// A URL that starts with a reference has no scheme yet.
pub fn shown_url(url: &str) -> String {
    match url.starts_with("${") {
        true => without_secrets(&format!("://{url}")).split_off("://".len()),
        false => without_secrets(url),
    }
}

/// A blank or a reference says nothing about what the server is.
/// It is emptied, not dropped, so that the next word is not taken for an option's value.
fn suggested_name(resolved: &Resolved) -> String {
    let args = resolved
        .args
        .iter()
        .map(|argument| match argument.contains('{') {
            true => String::new(),
            false => argument.clone(),
        })
        .collect();
    servers::sources::suggest_name(
        resolved.command.clone().map(|command| (command, args)),
        resolved.url.as_deref(),
    )
}

fn asked(variable: &tollbar_import::Variable) -> ImportVariable {
    ImportVariable {
        name: variable.name.clone(),
        description: variable.description.clone(),
        required: variable.default.is_none() && !variable.may_stay_unset,
        may_stay_unset: variable.may_stay_unset,
        secret: variable.is_secret,
    }
}

fn runs_alike(one: &Resolved, other: &Resolved) -> bool {
    (
        &one.command,
        &one.args,
        &one.env,
        &one.cwd,
        &one.url,
        &one.headers,
    ) == (
        &other.command,
        &other.args,
        &other.env,
        &other.cwd,
        &other.url,
        &other.headers,
    )
}

enum Likeness {
    Same,
    /// The same in all that the entry states, but it leaves values open, or the server has more of
    /// them.
    MaybeSame,
    Different,
}

fn likeness(entry: &Resolved, server: &ServerSettings, secrets: &Secrets) -> Likeness {
    let is_open = |text: &str| {
        entry
            .variables
            .iter()
            .any(|variable| text.contains(&blank_for(&variable.name)))
    };
    let fits = |stated: &str, saved: &str| stated == saved || is_open(stated);
    let (stated, saved) = match (
        &entry.command,
        &entry.url,
        server.launch(secrets),
        server.endpoint(secrets),
    ) {
        (Some(command), _, Some(launch), _) => {
            let args = entry
                .args
                .iter()
                .map(|argument| with_values(argument, &entry.env));
            let has_its_args = args.len() == launch.args.len()
                && args
                    .zip(&launch.args)
                    .all(|(stated, saved)| fits(&stated, saved));
            let has_its_folder = match &entry.cwd {
                Some(cwd) => is_open(cwd) || typed::folder(cwd).as_deref() == Some(&launch.cwd),
                None => launch.cwd == host::home_dir(),
            };
            if !(fits(command, &launch.command) && has_its_args && has_its_folder) {
                return Likeness::Different;
            }
            (&entry.env, launch.env)
        }
        (None, Some(url), None, Some(endpoint)) if fits(url, &endpoint.url) => {
            (&entry.headers, endpoint.headers)
        }
        _ => return Likeness::Different,
    };
    // Secrets that were taken out of the arguments have been compared there.
    let is_own = |name: &&String| !name.starts_with(LIFTED_PREFIX);
    let has_value =
        |name: &String| entry.asked_for.contains(name) || saved.get(name) == stated.get(name);
    let has_no_more = saved
        .keys()
        .filter(is_own)
        .all(|name| stated.contains_key(name));
    match stated.keys().filter(is_own).all(has_value) {
        true if has_no_more && entry.variables.is_empty() => Likeness::Same,
        true => Likeness::MaybeSame,
        false => Likeness::Different,
    }
}
