//! Previewing and saving imported servers. Their secrets never leave the engine on the way.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tollbar_import::{Config, Entry, Place, Resolved, dotenv};
use tollbar_ledger::ServerId;
use tollbar_secrecy::without_secrets;
use tollbar_upstream::Catalog;

use super::{isolation, sources};
use crate::api::*;
use crate::settings::{ServerSettings, StoredSource};
use crate::setup::Setup;
use crate::{Engine, command_line};

/// One file, or one pasted text.
struct Found {
    source: String,
    place: Place,
    config: Config,
}

fn text_of(origin: &ImportOrigin) -> Result<(String, Place, String), Error> {
    let of_file = |path: &Path, text: Result<String, String>| {
        let (place, name) = (Place::of(path), path.file_name().unwrap_or(path.as_os_str()).display().to_string());
        let text = text.map_err(|fault| Error::invalid(format!("{}: {fault}", path.display()), ""))?;
        Ok((place.host.map_or(name, |host| host.name().into()), place, text))
    };
    match origin {
        ImportOrigin::Path { path } => of_file(path.as_ref(), tollbar_import::read_file(path.as_ref())),
        ImportOrigin::Upload { name, bytes } => of_file(name.as_ref(), tollbar_import::text_of(bytes)),
        ImportOrigin::Text { text } => {
            Ok(("Pasted text".into(), Place::default(), text.trim_start_matches('\u{feff}').into()))
        }
        ImportOrigin::Installed { .. } => Err(Error::invalid("No file was named.", "Choose one, or paste its text.")),
    }
}

fn read_one(origin: &ImportOrigin) -> Result<Found, Error> {
    let (source, place, text) = text_of(origin)?;
    let refuse = |fault: &str, next_step: &str| {
        Error::invalid(
            place.path.as_ref().map_or(fault.into(), |path| format!("{}: {fault}", path.display())),
            next_step,
        )
    };
    let config = match tollbar_import::looks_like_config(&text) {
        _ if text.trim().is_empty() => return Err(refuse("It is empty.", "Give a config, a command line or a URL.")),
        Err(line) if place.host.is_none() && is_only_variables(line) => {
            return Err(refuse(
                "It holds variables, but no server.",
                "Import the server first, and give it this as its .env file.",
            ));
        }
        Err(line) if place.host.is_none() => Config { entries: vec![entry_of_line(line)?], ..Config::default() },
        _ => read_config(&text, &place).map_err(|fault| refuse(&fault, ""))?,
    };
    if config.entries.is_empty() && config.problems.is_empty() {
        return Err(refuse(
            "It lists no MCP server.",
            "Servers stand under \"mcpServers\", each with a \"command\" or a \"url\".",
        ));
    }
    Ok(Found { source, place, config })
}

fn entry_of_line(text: &str) -> Result<Entry, Error> {
    let joined = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let lines: Vec<&str> =
        joined.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let (line, has_json) = (lines.join(" "), joined.contains("'{"));
    let entry = match command_line::read(&line) {
        _ if lines.len() > 1 && !has_json => Err("It is neither a config nor one command line.".into()),
        _ if line.starts_with("http") && !line.contains(' ') => {
            Entry::of_words(line, Vec::new(), BTreeMap::new(), false)
        }
        Ok(words) => Entry::of_words(words.command, words.args, words.env, false),
        Err(_) => command_line::read_with_references(&line)
            .map(|words| Entry::of_words(words.command, words.args, words.env, true))?,
    };
    entry.map_err(|fault| Error::invalid(fault, ""))
}

/// A command may hold its arguments too, where a host runs it through a shell.
fn read_config(text: &str, place: &Place) -> Result<Config, String> {
    let mut config = Config::read(text, place)?;
    for entry in config.entries.iter_mut().filter(|entry| entry.args.is_empty()) {
        let is_a_path = |line: &str| {
            line.split(' ').next().is_some_and(|first| first.contains(['/', '\\']) && !first.contains('='))
        };
        let line = entry.command.as_deref().filter(|line| line.contains(' ') && line.len() < 8192 && !is_a_path(line));
        if let Some(words) = line.and_then(|line| command_line::read_with_references(line).ok()) {
            (entry.command, entry.args) = (Some(words.command), words.args);
            entry.env.extend(words.env);
        }
    }
    Ok(config)
}

/// `A=1 node server.js` would also read as one variable.
fn is_only_variables(text: &str) -> bool {
    dotenv::parse(text).is_ok_and(|variables| variables.len() > 1 || command_line::read_with_references(text).is_err())
}

fn read_installed(project: Option<&str>) -> Vec<Found> {
    let read = |place: Place| {
        let text = tollbar_import::read_file(place.path.as_deref().unwrap_or(Path::new("")));
        let config = text.and_then(|text| read_config(&text, &place));
        let config = config.unwrap_or_else(|fault| Config { problems: vec![fault], ..Config::default() });
        Found { source: place.host.map_or("", |host| host.name()).into(), place, config }
    };
    let mut found: Vec<Found> = tollbar_import::installed(&[]).into_iter().map(read).collect();
    let known = found.iter().flat_map(|found| found.config.projects.clone());
    let projects: Vec<PathBuf> = project.map(Into::into).into_iter().chain(known).collect();
    found.extend(tollbar_import::installed(&projects).into_iter().filter(|place| place.project.is_some()).map(read));
    found.retain(|found| !found.config.entries.is_empty() || !found.config.problems.is_empty());
    found
}

async fn read(origin: ImportOrigin) -> Result<Vec<Found>, Error> {
    let read = tokio::task::spawn_blocking(move || match &origin {
        ImportOrigin::Installed { project } => Ok(read_installed(project.as_deref())),
        origin => read_one(origin).map(|found| vec![found]),
    });
    read.await.map_err(|error| Error::new(ErrorCode::Internal, error, ""))?
}

fn id_of(found: &Found, entry: &Entry) -> String {
    let Resolved { command, args, cwd, url, .. } = entry.resolve(&BTreeMap::new());
    let parts =
        format!("{:?}", (&found.place.path, &entry.name, command, args, cwd, url.as_deref().map(without_secrets)));
    blake3::hash(parts.as_bytes()).to_hex()[..16].into()
}

impl Setup {
    fn already_has(&self, command: Option<&(String, Vec<String>)>, resolved: &Resolved) -> Option<&str> {
        let unfilled = |arg: &String| arg.replace("{env:", "${");
        let is_same = |server: &&ServerSettings| match &server.source {
            StoredSource::Command { command: own, args, cwd, .. } => {
                command
                    .is_some_and(|words| words.0 == *own && words.1.iter().map(unfilled).eq(args.iter().map(unfilled)))
                    && cwd.as_deref() == resolved.cwd.as_deref().map(Path::new)
            }
            StoredSource::Remote { endpoint } => {
                resolved.url.as_deref() == Some(self.stored.secrets.get(&endpoint.url))
            }
            StoredSource::Sample { .. } => false,
        };
        self.stored.settings.servers.iter().find(is_same).map(|server| &*server.name)
    }
}

/// Gives each entry a name of its own, and notices one that was listed before.
struct Lister<'a> {
    setup: &'a Setup,
    names: Vec<String>,
    seen: Vec<(Resolved, String)>,
}

impl Lister<'_> {
    fn candidate(&mut self, found: &Found, entry: &Entry) -> ImportCandidate {
        let resolved = entry.resolve(&BTreeMap::new());
        let words = resolved.command.as_deref().map(|command| (command.to_owned(), resolved.args.clone()));
        let twin = self.seen.iter().find(|(other, source)| *other == resolved && *source != found.source);
        let skip_reason = match (self.setup.already_has(words.as_ref(), &resolved), twin) {
            (Some(name), _) => Some(format!("It is here already, as {name}.")),
            _ if entry.is_disabled => Some(format!("It is turned off in {}.", found.source)),
            (_, twin) => twin.map(|(_, source)| format!("It is the same as one in {source}.")),
        };
        let wanted = sources::fit_name(&entry.name)
            .unwrap_or_else(|| sources::suggest_name(words.clone(), resolved.url.as_deref()));
        let name = sources::free_name(&self.setup.stored.settings, &wanted, &self.names);
        self.names.push(name.clone());
        let variable = |variable: &tollbar_import::Variable| ImportVariable {
            name: variable.name.clone(),
            description: variable.description.clone(),
            required: variable.default.is_none(),
        };
        let candidate = ImportCandidate {
            id: id_of(found, entry),
            command_line: words
                .as_ref()
                .map(|(command, args)| command_line::write(std::iter::once(command).chain(args))),
            command: words.as_ref().map(|(command, _)| command.clone()),
            args: words.map(|(_, args)| args).unwrap_or_default(),
            url: resolved.url.as_deref().map(without_secrets),
            cwd: resolved.cwd.clone(),
            env_names: resolved.env.keys().cloned().collect(),
            header_names: resolved.headers.keys().cloned().collect(),
            variables: resolved.variables.iter().map(variable).collect(),
            notes: resolved.notes.clone(),
            name,
            own_name: wanted,
            skip_reason,
        };
        self.seen.extend((!entry.is_disabled).then(|| (resolved, found.source.clone())));
        candidate
    }
}

fn source_of(entry: &Entry, pick: &ImportPick) -> Result<Source, Error> {
    let Resolved { command, args, mut env, cwd, url, headers, missing, secret_names, .. } = entry.resolve(&pick.values);
    if !missing.is_empty() {
        return Err(Error::invalid(
            format!("It needs a value for {}.", missing.join(", ")),
            "Give it, and import it again.",
        ));
    }
    Ok(match command {
        Some(command) => {
            env.extend(pick.env.clone());
            let secret =
                secret_names.into_iter().filter(|name| env.contains_key(name)).map(|name| (name, true)).collect();
            Source::Command { command, args, env, secret, cwd, search_path: None, endpoint: None }
        }
        None => Source::Remote { endpoint: Endpoint { url: url.unwrap_or_default(), headers } },
    })
}

impl Engine {
    pub(crate) async fn import_scan(&self, ImportScan { origin }: ImportScan) -> Result<ImportPreview, Error> {
        let (all, setup) = (read(origin).await?, self.setup());
        let mut lister = Lister { setup: &setup, names: Vec::new(), seen: Vec::new() };
        let group = |found: &Found| ImportGroup {
            source: found.source.clone(),
            path: found.place.path.as_ref().map(|path| path.display().to_string()),
            servers: found.config.entries.iter().map(|entry| lister.candidate(found, entry)).collect(),
            problems: found.config.problems.clone(),
        };
        Ok(ImportPreview { groups: all.iter().map(group).collect() })
    }

    pub(crate) async fn import_save(&self, ImportSave { origin, picks }: ImportSave) -> Result<Imported, Error> {
        let (all, mut failures, mut ids) = (read(origin).await?, Vec::new(), Vec::new());
        let entries =
            all.iter().flat_map(|found| found.config.entries.iter().map(move |entry| (id_of(found, entry), entry)));
        let entries: BTreeMap<String, &Entry> = entries.collect();
        self.edit(|setup| {
            for pick in &picks {
                let changed =
                    || Error::not_found("Its entry has changed since the preview.", "Look for servers again.");
                let source = entries.get(&pick.id).ok_or_else(changed).and_then(|entry| source_of(entry, pick));
                match source.and_then(|source| self.add_stopped(setup, pick.name.trim(), source)) {
                    Ok(id) => ids.push(id.to_string()),
                    Err(error) => failures.push(ImportFailure { id: pick.id.clone(), error }),
                }
            }
            Ok(())
        })
        .await?;
        let mut servers = self.server_list(ServerList {}).await?;
        servers.retain(|server| ids.contains(&server.id));
        Ok(Imported { servers, failures })
    }

    fn add_stopped(&self, setup: &mut Setup, name: &str, source: Source) -> Result<ServerId, Error> {
        let server = ServerSettings { enabled: false, ..setup.new_server(ServerId::random(), name, source)? };
        isolation::check(&server, &setup.stored.secrets)?;
        setup.upstreams.insert(server.id, self.new_upstream(&server, &setup.stored.secrets, Catalog::default()));
        setup.stored.settings.servers.push(server.clone());
        Ok(server.id)
    }

    pub(crate) async fn env_read(&self, EnvRead { origin }: EnvRead) -> Result<BTreeMap<String, String>, Error> {
        let (source, _, text) = text_of(&origin)?;
        dotenv::parse(&text).map_err(|fault| Error::invalid(format!("{source}: {fault}"), ""))
    }
}
