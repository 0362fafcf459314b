//! Turns a new source, or an edit of one, into what is stored. Every way to add or change a server comes through here.

use std::collections::BTreeMap;
use std::path::PathBuf;

use reqwest::header::{HeaderName, HeaderValue};
use tollbar_secrecy::{HIDDEN, LIFTED_PREFIX, reference_to};
use tollbar_upstream::PORT;
use url::Url;

use super::{Endpoint, Source, SourceEdit};
use crate::error::Error;
use crate::settings::{self, Secrets, StoredEndpoint, StoredSource, Variable, Variables};
use crate::{shell_words, typed};

/// Tollbar sets these itself.
pub const OWN_HEADERS: [&str; 6] = [
    "accept",
    "content-length",
    "content-type",
    "mcp-protocol-version",
    "mcp-session-id",
    "transfer-encoding",
];

/// Puts the source's secrets into `secrets`. `before` is what the server had, unless it is new.
pub fn store(
    source: Source,
    before: Option<&StoredSource>,
    secrets: &mut Secrets,
) -> Result<StoredSource, Error> {
    let mut parts = before.map(Parts::of).unwrap_or_default();
    let edit = match source {
        Source::Sample { sample } => return store_sample(sample),
        Source::Edit(edit) => edit,
        Source::Remote { endpoint } => {
            parts = Parts::default();
            edit_to(Some(endpoint))
        }
        Source::Command {
            command,
            args,
            env,
            secret,
            cwd,
            search_path,
            endpoint,
        } => {
            // Those that are given again stay until then, to pass on whether they are secret.
            parts
                .env
                .retain(|name, _| env.contains_key(name) || refers_to(&args, name));
            parts = Parts {
                env: parts.env,
                search_path: search_path.or(parts.search_path),
                ..Parts::default()
            };
            let words = std::iter::once(command).chain(args).collect();
            SourceEdit {
                command: Some(words),
                env: all_given(env),
                secret,
                cwd,
                ..edit_to(endpoint)
            }
        }
    };
    parts.edit(edit, secrets)?;
    parts.into_source(secrets)
}

fn store_sample(sample: String) -> Result<StoredSource, Error> {
    let names: Vec<_> = tollbar_samples::SAMPLES
        .iter()
        .map(|known| known.name)
        .collect();
    if names.contains(&&*sample) {
        Ok(StoredSource::Sample { sample })
    } else {
        Err(Error::not_found(
            format!("There is no sample named \"{sample}\"."),
            format!("The samples are: {}.", names.join(", ")),
        ))
    }
}

fn edit_to(endpoint: Option<Endpoint>) -> SourceEdit {
    let Some(Endpoint { url, headers }) = endpoint else {
        return SourceEdit::default();
    };
    SourceEdit {
        url: Some(url),
        headers: all_given(headers),
        ..SourceEdit::default()
    }
}

fn all_given(values: BTreeMap<String, String>) -> BTreeMap<String, Option<String>> {
    values
        .into_iter()
        .map(|(name, value)| (name, Some(value)))
        .collect()
}

fn refers_to(args: &[String], name: &str) -> bool {
    args.iter()
        .any(|argument| argument.contains(&reference_to(name)))
}

/// A source while it is edited, which may turn a command into a remote server or back.
#[derive(Default)]
struct Parts {
    /// The program and its arguments. Empty for a remote server.
    words: Vec<String>,
    env: Variables,
    cwd: Option<PathBuf>,
    search_path: Option<String>,
    endpoint: Option<StoredEndpoint>,
}

impl Parts {
    fn of(source: &StoredSource) -> Parts {
        match source.clone() {
            StoredSource::Command {
                command,
                args,
                env,
                cwd,
                search_path,
                endpoint,
            } => Parts {
                words: std::iter::once(command).chain(args).collect(),
                env,
                cwd,
                search_path,
                endpoint,
            },
            StoredSource::Remote { endpoint } => Parts {
                endpoint: Some(endpoint),
                ..Parts::default()
            },
            StoredSource::Sample { .. } => Parts::default(),
        }
    }

    fn edit(&mut self, edit: SourceEdit, secrets: &mut Secrets) -> Result<(), Error> {
        let SourceEdit {
            command,
            env,
            secret,
            cwd,
            url,
            headers,
        } = edit;
        let has_command = !command.as_ref().unwrap_or(&self.words).is_empty();
        if !has_command && (!env.is_empty() || !secret.is_empty() || cwd.is_some()) {
            return Err(Error::invalid(
                "Variables and a folder belong to a command.",
                "Give the command too.",
            ));
        }
        for (name, value) in env {
            self.set_variable(name.trim(), value, secrets)?;
        }
        if let Some(words) = command {
            self.set_words(words, secrets);
        }
        for (name, is_secret) in secret {
            let variable = self
                .env
                .get_mut(name.trim())
                .ok_or_else(|| no_such("variable", &name))?;
            variable.set_secret(is_secret, secrets);
        }
        if let Some(cwd) = cwd {
            self.cwd = typed::folder(&cwd);
        }
        if let Some(url) = url {
            self.check_kept_headers(&url, &headers, secrets)?;
            self.set_url(&url, secrets)?;
        }
        // Removals come first, so that a header can come back in another case.
        let (given, removed): (Vec<_>, Vec<_>) =
            headers.into_iter().partition(|(_, value)| value.is_some());
        for (name, value) in removed.into_iter().chain(given) {
            self.set_header(name.trim(), value.as_deref().map(str::trim), secrets)?;
        }
        Ok(())
    }

    fn set_variable(
        &mut self,
        name: &str,
        value: Option<String>,
        secrets: &mut Secrets,
    ) -> Result<(), Error> {
        let Some(value) = value else {
            return self
                .env
                .remove(name)
                .map(drop)
                .ok_or_else(|| no_such("variable", name));
        };
        // No shell can set a name with a dot or a hyphen, but programs can read one.
        if !shell_words::is_env_name(&name.replace(['.', '-'], "_")) || name.starts_with('-') {
            return Err(Error::invalid(
                format!("\"{name:.80}\" is not a variable's name."),
                "Use letters, digits and underscores.",
            ));
        }
        let is_secret = settings::variables::is_secret_by_default(name, &value, self.env.get(name));
        self.env
            .insert(name.into(), Variable::new(value, is_secret, secrets));
        Ok(())
    }

    fn set_words(&mut self, mut words: Vec<String>, secrets: &mut Secrets) {
        // A secret that was taken out of an argument goes with that argument.
        self.env.retain(|name, _| {
            !name.starts_with(LIFTED_PREFIX)
                || !refers_to(&self.words, name)
                || refers_to(&words, name)
        });
        if let Some((program, args)) = words.split_first_mut() {
            settings::variables::lift_secrets(program, args, &mut self.env, secrets);
        }
        self.words = words;
    }

    /// A header's value was given for one host, so it goes to another only if the edit gives it again.
    fn check_kept_headers(
        &self,
        typed_url: &str,
        edited: &BTreeMap<String, Option<String>>,
        secrets: &Secrets,
    ) -> Result<(), Error> {
        let Some(before) = self
            .endpoint
            .as_ref()
            .filter(|_| !typed_url.trim().is_empty())
        else {
            return Ok(());
        };
        let origin = |url: &str| {
            Url::parse(&url.replace(PORT, "1"))
                .ok()
                .map(|url| url.origin())
        };
        if origin(&read_url(typed_url)?) == origin(secrets.get(&before.url)) {
            return Ok(());
        }
        let is_edited = |name: &str| {
            edited
                .keys()
                .any(|other| other.trim().eq_ignore_ascii_case(name))
        };
        match before
            .headers
            .iter()
            .find(|(name, id)| !is_edited(name) && !secrets.is_missing(id))
        {
            Some((name, _)) => Err(Error::invalid(
                format!(
                    "The header {name} was saved for another address, so it was not sent to this one."
                ),
                "Type its value again, or remove it.",
            )),
            None => Ok(()),
        }
    }

    fn set_url(&mut self, typed: &str, secrets: &mut Secrets) -> Result<(), Error> {
        let before = self.endpoint.take();
        if !typed.trim().is_empty() {
            let headers = before.map(|before| before.headers).unwrap_or_default();
            self.endpoint = Some(StoredEndpoint {
                url: secrets.add(read_url(typed)?),
                headers,
            });
        }
        Ok(())
    }

    fn set_header(
        &mut self,
        name: &str,
        value: Option<&str>,
        secrets: &mut Secrets,
    ) -> Result<(), Error> {
        let Some(StoredEndpoint { headers, .. }) = &mut self.endpoint else {
            return Err(Error::invalid(
                "A header belongs to a URL.",
                "Give the URL too.",
            ));
        };
        let replaced = headers
            .extract_if(.., |other, _| other.eq_ignore_ascii_case(name))
            .count();
        match value {
            Some(value) => {
                // Text copied from a web page has no-break spaces, which no header can carry.
                let value = value.replace('\u{a0}', " ");
                check_header(&name.to_lowercase(), &value)?;
                headers.insert(name.into(), secrets.add(value));
                Ok(())
            }
            None if replaced == 0 => Err(no_such("header", name)),
            None => Ok(()),
        }
    }

    fn into_source(self, secrets: &Secrets) -> Result<StoredSource, Error> {
        let Parts {
            words,
            env,
            cwd,
            search_path,
            endpoint,
        } = self;
        let mut words = words.into_iter();
        match (words.next(), endpoint) {
            (Some(command), endpoint) => Ok(StoredSource::Command {
                command,
                args: words.collect(),
                env,
                cwd,
                search_path,
                endpoint,
            }),
            (None, Some(endpoint)) if secrets.get(&endpoint.url).contains(PORT) => {
                Err(Error::invalid(
                    format!("{PORT} needs a command that listens on that port."),
                    "Give the command, or the port.",
                ))
            }
            (None, Some(endpoint)) => Ok(StoredSource::Remote { endpoint }),
            (None, None) => Err(Error::invalid(
                "The server has neither a command nor a URL.",
                "Give one of them.",
            )),
        }
    }
}

/// The name is cut short, as a slip may have put a secret there.
fn no_such(what: &str, name: &str) -> Error {
    Error::not_found(
        format!("The server has no {what} named \"{name:.24}\"."),
        "Check the name.",
    )
}

/// Neither the name nor the value is repeated in full, as a slip may have put the secret in either.
fn check_header(name: &str, value: &str) -> Result<(), Error> {
    if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
        return Err(Error::invalid(
            format!("The header \"{name:.16}\" is not valid."),
            "Write it on one line and in ASCII, as Name: value.",
        ));
    }
    if OWN_HEADERS.contains(&name) {
        return Err(Error::invalid(
            format!("Tollbar sets the header {name} itself."),
            "Leave it out.",
        ));
    }
    Ok(())
}

fn read_url(typed: &str) -> Result<String, Error> {
    let url = tollbar_import::as_url(typed).unwrap_or(typed.trim().into());
    if url.contains(HIDDEN) {
        return Err(Error::invalid(
            format!("The URL has {HIDDEN} where its key belongs."),
            "Type the key there.",
        ));
    }
    if Url::parse(&url.replace(PORT, "1")).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
    {
        Ok(url)
    } else {
        Err(Error::invalid(
            "The server's URL is not an http or https URL.",
            "Give it in full, as in https://mcp.example.com/mcp.",
        ))
    }
}
