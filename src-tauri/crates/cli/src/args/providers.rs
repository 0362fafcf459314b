//! `rail add KIND` for each checkout provider, built from the fields that the provider describes.

use std::collections::BTreeMap;

use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Command, FromArgMatches, Subcommand};
use tollbar_rails::{Field, Kind, providers};

use crate::output::Secret;

pub struct ProviderArgs {
    pub kind: &'static Kind,
    /// The fields that are no secrets, by name.
    options: BTreeMap<String, String>,
}

impl ProviderArgs {
    /// How to read its secrets from stdin, if it has any.
    pub fn secret(&self) -> Option<Secret> {
        match self.secret_fields().count() {
            0 => None,
            1 => Some(Secret::Line),
            _ => Some(Secret::Words),
        }
    }

    /// The options, and the secrets in the order of their fields. Each is one word, and the last takes the rest.
    pub fn values(&self, stdin: &str) -> BTreeMap<String, String> {
        let mut values = self.options.clone();
        let mut fields = self.secret_fields().peekable();
        let mut rest = stdin.trim();
        while let Some(field) = fields.next() {
            let split = rest
                .split_once(char::is_whitespace)
                .filter(|_| fields.peek().is_some());
            let (secret, after) = split.unwrap_or((rest, ""));
            values.insert(field.name.into(), secret.into());
            rest = after.trim_start();
        }
        values
    }

    fn secret_fields(&self) -> impl Iterator<Item = &'static Field> {
        self.kind.fields.iter().filter(|field| field.is_secret)
    }
}

/// Secrets are no options, because arguments show in process lists.
fn option_fields(kind: &Kind) -> impl Iterator<Item = &'static Field> {
    kind.fields.iter().filter(|field| !field.is_secret)
}

/// `api_url` gives `--api-url <URL>`. clap wants names that last as long as the process.
fn option(field: &Field) -> Arg {
    let long: &'static str = field.name.replace('_', "-").leak();
    let last_word = field.name.rsplit('_').next().unwrap_or(field.name);
    let value_name: &'static str = last_word.to_uppercase().leak();
    let help = Some(field.help).filter(|help| !help.is_empty());
    Arg::new(field.name)
        .long(long)
        .value_name(value_name)
        .help(help)
        .required(!field.is_optional)
}

impl Subcommand for ProviderArgs {
    fn augment_subcommands(command: Command) -> Command {
        let subcommands = providers::KINDS.iter().map(|kind| {
            Command::new(kind.name)
                .about(kind.help)
                .args(option_fields(kind).map(option))
        });
        command.subcommands(subcommands)
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        ProviderArgs::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        providers::find(name).is_some()
    }
}

impl FromArgMatches for ProviderArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<ProviderArgs, clap::Error> {
        let (name, matches) = matches
            .subcommand()
            .ok_or_else(|| clap::Error::new(ErrorKind::MissingSubcommand))?;
        let kind =
            providers::find(name).ok_or_else(|| clap::Error::new(ErrorKind::InvalidSubcommand))?;
        let options = option_fields(kind).filter_map(|field| {
            let value: &String = matches.get_one(field.name)?;
            Some((field.name.to_owned(), value.clone()))
        });
        Ok(ProviderArgs {
            kind,
            options: options.collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = ProviderArgs::from_arg_matches(matches)?;
        Ok(())
    }
}
