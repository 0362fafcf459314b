//! `server import`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use serde::Serialize;
use tollbar_engine::api::*;

use crate::Cli;
use crate::args::ImportArgs;
use crate::output::{Secret, note};
use crate::terminal::table;

const MAX_PIPED_BYTES: u64 = 4 << 20;

type Values = BTreeMap<String, String>;

#[derive(Serialize)]
struct Report {
    servers: Vec<Listed>,
    problems: Vec<String>,
}

#[derive(Serialize)]
struct Listed {
    source: String,
    #[serde(flatten)]
    candidate: ImportCandidate,
}

/// The folder's owner may be another process, with another working folder and another stdin.
fn origin_of(path: &Path) -> Result<ImportOrigin, Error> {
    let unreadable = |error: io::Error| {
        Error::invalid(format!("{} cannot be read: {error}.", path.display()), "")
    };
    let piped: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ if path.is_file() || path.is_dir() => {
            return Ok(ImportOrigin::Path {
                path: std::path::absolute(path)
                    .map_err(unreadable)?
                    .display()
                    .to_string(),
            });
        }
        _ => Box::new(std::fs::File::open(path).map_err(unreadable)?),
    };
    let mut bytes = Vec::new();
    match piped
        .take(MAX_PIPED_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)? as u64
    {
        ..=MAX_PIPED_BYTES => Ok(ImportOrigin::Upload {
            name: "The input".into(),
            bytes,
        }),
        _ => Err(Error::invalid(
            "More than 4 MiB was piped in.",
            "Name the file instead.",
        )),
    }
}

impl Cli {
    pub async fn env_file(&self, path: Option<&Path>) -> Result<BTreeMap<String, String>, Error> {
        match path {
            Some(path) => {
                self.control
                    .run(EnvRead {
                        origin: origin_of(path)?,
                    })
                    .await
            }
            None => Ok(BTreeMap::new()),
        }
    }

    pub async fn import(
        &self,
        ImportArgs {
            file,
            dry_run,
            only,
            env,
            env_file,
        }: ImportArgs,
    ) -> Result<(), Error> {
        let project = std::env::current_dir()
            .ok()
            .map(|folder| folder.display().to_string());
        let origin = file
            .as_deref()
            .map_or(Ok(ImportOrigin::Installed { project }), origin_of)?;
        let from_file = self.env_file(env_file.as_deref()).await?;
        let typed = env
            .into_iter()
            .map(crate::source::variable)
            .collect::<Result<Values, _>>()?;
        let groups = self
            .control
            .run(ImportScan {
                origin: origin.clone(),
            })
            .await?
            .groups;
        let all = || groups.iter().flat_map(|group| &group.servers);
        let exact: Vec<String> = all().map(|found| found.name.clone()).collect();
        let is_named = |found: &ImportCandidate, name: &String| {
            found.name == *name || found.own_name == *name && !exact.contains(name)
        };
        let is_asked = |found: &ImportCandidate| {
            only.is_empty() || only.iter().any(|name| is_named(found, name))
        };
        let is_lone = all().filter(|found| is_asked(found)).count() == 1
            && (!only.is_empty() || groups.iter().all(|group| group.problems.is_empty()));
        if let Some(name) = only
            .iter()
            .find(|name| all().all(|found| !is_named(found, name)))
        {
            return Err(Error::invalid(
                format!("No server named \"{name}\" was found."),
                "List them with --dry-run.",
            ));
        }

        let mut report = Report {
            servers: Vec::new(),
            problems: Vec::new(),
        };
        let mut picks = Vec::new();
        let mut has_faults = false;
        let mut used = BTreeSet::new();
        for ImportGroup {
            source,
            path,
            servers,
            problems,
        } in groups
        {
            has_faults |= !problems.is_empty();
            report.problems.extend(
                problems
                    .iter()
                    .map(|problem| format!("{}: {problem}", path.as_ref().unwrap_or(&source))),
            );
            for mut candidate in servers.into_iter().filter(is_asked) {
                let name = &candidate.name;
                if let Some(reason) = candidate.skip_reason.as_ref().filter(|_| only.is_empty()) {
                    report.problems.push(format!(
                        "{name} is left out. {reason} To import it, add --only {name}."
                    ));
                    continue;
                }
                let values = values_for(&candidate, &typed, &from_file, !dry_run)?;
                let env = env_for(&candidate, &typed, &from_file, is_lone);
                let unset = candidate
                    .variables
                    .iter()
                    .filter(|it| !values.contains_key(&it.name) && !env.contains_key(&it.name));
                let needed: Vec<&str> = unset
                    .clone()
                    .filter(|it| it.required)
                    .map(|it| &*it.name)
                    .collect();
                let unset = unset.filter(|it| it.may_stay_unset);
                candidate.notes.extend(
                    unset.map(|it| format!("{} has no value here, so it stays unset.", it.name)),
                );
                used.extend(values.keys().chain(env.keys()).cloned());
                if !needed.is_empty() {
                    has_faults = true;
                    report.problems.push(format!(
                        "{name} needs a value for {}. Set it in this shell, or use --env or --env-file.",
                        needed.join(", ")
                    ));
                }
                if dry_run || needed.is_empty() {
                    picks.push(ImportPick {
                        id: candidate.id.clone(),
                        name: name.clone(),
                        values,
                        line: None,
                        edit: SourceEdit {
                            env,
                            ..SourceEdit::default()
                        },
                        options: ServerOptions::default(),
                    });
                    report.servers.push(Listed {
                        source: source.clone(),
                        candidate,
                    });
                }
            }
        }
        let unused: Vec<&str> = typed
            .keys()
            .chain(from_file.keys())
            .filter(|name| !used.contains(*name))
            .map(String::as_str)
            .collect();
        if !unused.is_empty() && !picks.is_empty() {
            report.problems.push(format!(
                "No server asks for these variables, so they are left out: {}.",
                unused.join(", ")
            ));
        }
        if !dry_run {
            for ImportFailure { id, error } in self
                .control
                .run(ImportSave { origin, picks })
                .await?
                .failures
            {
                let failed = report
                    .servers
                    .extract_if(.., |listed| listed.candidate.id == id);
                report.problems.extend(
                    failed.map(|listed| format!("{} was left out. {error}", listed.candidate.name)),
                );
                has_faults = true;
            }
        }
        self.show_import(&report, dry_run);
        if report.servers.is_empty() && has_faults && !dry_run {
            Err(Error::invalid(
                "No server could be imported.",
                if self.out.json {
                    report.problems.join("\n")
                } else {
                    String::new()
                },
            ))
        } else {
            Ok(())
        }
    }

    fn show_import(&self, report: &Report, dry_run: bool) {
        self.out.show(report, |Report { servers, .. }| {
            let rows = servers.iter().map(|Listed { source, candidate }| {
                let runs = candidate
                    .command_line
                    .clone()
                    .or(candidate.url.clone())
                    .unwrap_or_default();
                [
                    candidate.name.clone(),
                    source.clone(),
                    runs,
                    [&candidate.env_names[..], &candidate.header_names]
                        .concat()
                        .join(", "),
                ]
            });
            table(
                ["NAME", "FROM", "RUNS", "VARIABLES AND HEADERS"],
                rows,
                "No new server was found.",
            )
        });
        if !self.out.json {
            let notes = report.servers.iter().flat_map(|Listed { candidate, .. }| {
                candidate
                    .notes
                    .iter()
                    .map(|text| format!("{}: {text}", candidate.name))
            });
            notes.chain(report.problems.iter().cloned()).for_each(note);
        }
        match report.servers.first() {
            Some(_) if dry_run => note("Nothing was saved."),
            Some(first) => note(format_args!(
                "Saved, and stopped. Start one with `tollbar server start {}`.",
                first.candidate.name
            )),
            None => {}
        }
    }
}

/// The variables that replace a command's own, or are added to them.
fn env_for(
    candidate: &ImportCandidate,
    typed: &Values,
    from_file: &Values,
    is_lone: bool,
) -> BTreeMap<String, Option<String>> {
    let is_asked = |name: &String| {
        candidate
            .variables
            .iter()
            .any(|variable| variable.name == *name)
    };
    let has = |name: &String| candidate.env_names.contains(name);
    // A file may hold the secrets of several servers, so only a lone server gets all of it.
    let from_file = from_file
        .iter()
        .filter(|(name, _)| is_lone && !(is_asked(name) && has(name)));
    // A value that is asked for goes where the entry refers to it. An empty one can only replace
    // the variable.
    let typed = typed.iter().filter(|(name, value)| {
        if is_asked(name) {
            value.is_empty() && has(name)
        } else {
            is_lone || has(name)
        }
    });
    let own = from_file
        .chain(typed)
        .filter(|_| candidate.command.is_some());
    own.map(|(name, value)| (name.clone(), Some(value.clone())))
        .collect()
}

/// From `--env`, else from the file, else from this shell, else from whoever is at the terminal.
fn values_for(
    candidate: &ImportCandidate,
    typed: &Values,
    from_file: &Values,
    may_ask: bool,
) -> Result<Values, Error> {
    let mut values = Values::new();
    for ImportVariable {
        name,
        description,
        required,
        ..
    } in &candidate.variables
    {
        let given = typed.get(name).or(from_file.get(name)).cloned();
        let mut value = given
            .or(std::env::var(name).ok())
            .filter(|value| !value.is_empty());
        if value.is_none()
            && !typed.contains_key(name)
            && *required
            && may_ask
            && io::stdin().is_terminal()
        {
            note(format_args!(
                "{} needs {name}. {}",
                candidate.name,
                description.as_deref().unwrap_or_default()
            ));
            value = Some(Secret::Line.read()?.trim().into());
        }
        values.extend(value.map(|value| (name.clone(), value)));
    }
    Ok(values)
}
