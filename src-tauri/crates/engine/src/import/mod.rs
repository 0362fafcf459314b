//! Previewing and saving imported servers. Their secrets never leave the engine on the way.

mod preview;
mod reading;
pub mod types;

use std::collections::BTreeMap;
use std::sync::Arc;

use tollbar_import::{Entry, Resolved, as_url, blank_for, dotenv};
use tollbar_ledger::ServerId;
use tollbar_secrecy::reference_to;
use tollbar_upstream::Catalog;

use crate::confinement;
use crate::error::Error;
use crate::servers::{self, Endpoint, ServerList, Servers, Source, SourceEdit};
use crate::settings::{Secrets, ServerSettings};
use crate::setup::{Setup, SharedSetup};
use crate::shell_words;
use preview::{Lister, shown_url};
use reading::{Found, read, text_of};

pub use types::*;

/// Leaves out the headers that Tollbar sets itself, which hosts let their users set.
fn resolve(entry: &Entry, values: &BTreeMap<String, String>) -> Resolved {
    let mut resolved = entry.resolve(values);
    let own = resolved.headers.extract_if(.., |name, _| {
        servers::source_edit::OWN_HEADERS.contains(&name.to_lowercase().as_str())
    });
    resolved.notes.extend(own.map(|(name, _)| {
        format!("Its header {name} is left out, since Tollbar sets that itself.")
    }));
    resolved
}

/// `at` is the entry's place in its file, where two may differ only in their secrets.
fn id_of(found: &Found, at: usize, entry: &Entry) -> String {
    let Resolved {
        command,
        args,
        cwd,
        url,
        ..
    } = entry.resolve(&BTreeMap::new());
    let parts = format!(
        "{:?}",
        (
            &found.place.path,
            at,
            &entry.name,
            command,
            args,
            cwd,
            url.as_deref().map(shown_url)
        )
    );
    blake3::hash(parts.as_bytes()).to_hex()[..16].into()
}

/// The entry as it stands, without the variables and headers that stay unset.
fn source_of(resolved: &Resolved) -> Source {
    let unset: Vec<String> = resolved
        .variables
        .iter()
        .filter(|it| it.may_stay_unset)
        .map(|it| blank_for(&it.name))
        .collect();
    let only_set = |values: &BTreeMap<String, String>| {
        let mut values = values.clone();
        values.retain(|_, value| !unset.contains(value));
        values
    };
    let Some(command) = resolved.command.clone() else {
        let url = resolved.url.clone().unwrap_or_default();
        return Source::Remote {
            endpoint: Endpoint {
                url,
                headers: only_set(&resolved.headers),
            },
        };
    };
    let env = only_set(&resolved.env);
    let secret = resolved
        .secret_names
        .iter()
        .filter(|name| env.contains_key(*name));
    let secret = secret.map(|name| (name.clone(), true)).collect();
    let args = resolved.args.clone();
    let cwd = resolved.cwd.clone();
    Source::Command {
        command,
        args,
        env,
        secret,
        cwd,
        search_path: None,
        endpoint: None,
    }
}

/// What the owner changed in the review. A typed line may still have the blanks that the preview
/// showed in it.
fn edit_of(pick: &ImportPick, resolved: &Resolved) -> Result<SourceEdit, Error> {
    let mut edit = pick.edit.clone();
    let filled = |text: &str| {
        pick.values
            .iter()
            .fold(text.to_owned(), |text, (name, value)| {
                if resolved.env.get(name) == Some(value) {
                    text.replace(&blank_for(name), &reference_to(name))
                } else {
                    text.replace(&blank_for(name), value)
                }
            })
    };
    match pick.line.as_deref() {
        Some(line) if as_url(line).is_some() => {
            edit.command = Some(Vec::new());
            edit.url = Some(filled(line));
        }
        Some(line) => {
            let words = shell_words::read(line)?;
            edit.command = Some(
                std::iter::once(&words.command)
                    .chain(&words.args)
                    .map(|word| filled(word))
                    .collect(),
            );
            edit.env.extend(
                words
                    .env
                    .into_iter()
                    .map(|(name, value)| (name, Some(value))),
            );
            edit.url = edit.url.or(Some(String::new()));
        }
        None => {}
    }
    Ok(edit)
}

/// Those of `missing` whose blanks the server still has.
fn still_missing<'a>(
    missing: &'a [String],
    server: &ServerSettings,
    secrets: &Secrets,
) -> Vec<&'a str> {
    let mut texts = Vec::new();
    if let Some(launch) = server.launch(secrets) {
        texts.extend([launch.command, launch.cwd.display().to_string()]);
        texts.extend(launch.args.into_iter().chain(launch.env.into_values()));
    }
    if let Some(endpoint) = server.endpoint(secrets) {
        texts.extend(endpoint.headers.into_values().chain([endpoint.url]));
    }
    missing
        .iter()
        .map(String::as_str)
        .filter(|name| texts.iter().any(|text| text.contains(&blank_for(name))))
        .collect()
}

fn needs_values(names: &str) -> Error {
    Error::invalid(
        format!("It needs a value for {names}."),
        "Give it, and import it again.",
    )
}

pub struct Importer {
    setup: Arc<SharedSetup>,
    servers: Arc<Servers>,
}

impl Importer {
    pub fn new(setup: Arc<SharedSetup>, servers: Arc<Servers>) -> Importer {
        Importer { setup, servers }
    }

    pub async fn import_scan(
        &self,
        ImportScan { origin }: ImportScan,
    ) -> Result<ImportPreview, Error> {
        let all = read(origin).await?;
        let setup = self.setup.current();
        let mut lister = Lister::new(&setup);
        Ok(ImportPreview {
            groups: all.iter().map(|found| lister.group(found)).collect(),
        })
    }

    pub async fn import_save(
        &self,
        ImportSave { origin, picks }: ImportSave,
    ) -> Result<Imported, Error> {
        let all = read(origin).await?;
        let mut failures = Vec::new();
        let mut ids = Vec::new();
        let mut entries = BTreeMap::new();
        for found in &all {
            entries.extend(
                found
                    .config
                    .entries
                    .iter()
                    .enumerate()
                    .map(|(at, entry)| (id_of(found, at, entry), entry)),
            );
        }
        self.setup
            .edit(|setup| {
                for pick in &picks {
                    let changed = || {
                        Error::not_found(
                            "Its entry has changed since the preview.",
                            "Look for servers again.",
                        )
                    };
                    match entries
                        .get(&pick.id)
                        .ok_or_else(changed)
                        .and_then(|entry| self.add_stopped(setup, entry, pick))
                    {
                        Ok(id) => ids.push(id.to_string()),
                        Err(error) => failures.push(ImportFailure {
                            id: pick.id.clone(),
                            error,
                        }),
                    }
                }
                Ok(())
            })
            .await?;
        let mut servers = self.servers.server_list(ServerList {}).await?;
        servers.retain(|server| ids.contains(&server.id));
        Ok(Imported { servers, failures })
    }

    fn add_stopped(
        &self,
        setup: &mut Setup,
        entry: &Entry,
        pick: &ImportPick,
    ) -> Result<ServerId, Error> {
        let resolved = resolve(entry, &pick.values);
        let is_url_open = resolved.url.as_ref().is_some_and(|url| url.contains("${"))
            && !resolved.missing.is_empty();
        let mut server = match servers::new_server(
            setup,
            ServerId::random(),
            pick.name.trim(),
            source_of(&resolved),
        ) {
            Err(_) if is_url_open => return Err(needs_values(&resolved.missing.join(", "))),
            server => ServerSettings {
                enabled: false,
                ..server?
            },
        };
        let secrets = &mut setup.stored.secrets;
        server.source = servers::source_edit::store(
            Source::Edit(edit_of(pick, &resolved)?),
            Some(&server.source),
            secrets,
        )?;
        let missing = still_missing(&resolved.missing, &server, secrets);
        if !missing.is_empty() {
            return Err(needs_values(&missing.join(", ")));
        }
        servers::sources::apply(&pick.options, &mut server)?;
        if let Some(edit) = &pick.options.confinement {
            confinement::grants::apply(edit, &mut server.confinement, self.setup.off_limits())?;
        }
        servers::isolation::check(&server, secrets)?;
        setup.upstreams.insert(
            server.id,
            self.setup
                .new_upstream(&server, secrets, Catalog::default()),
        );
        setup.stored.settings.servers.push(server.clone());
        Ok(server.id)
    }

    pub async fn env_read(
        &self,
        EnvRead { origin }: EnvRead,
    ) -> Result<BTreeMap<String, String>, Error> {
        let (source, _, text) = text_of(&origin)?;
        dotenv::parse(&text).map_err(|fault| Error::invalid(format!("{source}: {fault}"), ""))
    }
}
