//! The paths among a command's arguments and variables, and whether each is to be read or written.

use std::path::{Path, PathBuf};

use super::Proposal;
use crate::commands::Command;
use crate::hidden::GIT;
use crate::places::{entries_of, extension_of, is_among, is_within, name_of};
use crate::runtime::{CERTIFICATE_VARIABLES, is_environment, is_installed};
use crate::settings::{Setting, is_database, settings_of};

/// A setting with one of these in its name is code, configuration or a key.
const READ_WORDS: &str = "assets ca cert certs certificate classpath conf config configuration cp credential credentials \
    editable env from import input key keys library links model models node nodepath package plugin plugins project prompt \
    prompts pythonpath readonly require requirements schema secret secrets settings spec static template templates with";
/// A file is written if its setting has one of these in its name, and its format is not one of `READ_FORMATS`.
const WRITE_WORDS: &str =
    "cache data database db history log memory out output sqlite state storage store";
const READ_FORMATS: &str = "conf crt csv ini key parquet pdf pem toml tsv xlsx yaml yml";
/// These name what the runtime already holds.
const RUNTIME_WORDS: &str = "python virtual";

/// In the home folder. These hold keys and other programs' settings.
const KEY_FOLDERS: &[&str] = &[
    ".aws", ".azure", ".config", ".docker", ".gnupg", ".kube", ".ssh",
];
/// In the home folder. These hold code that the owner later runs unconfined.
const SHARED_CACHES: &[&str] = &[
    ".bun/install/cache",
    ".cache/deno",
    ".cache/pip",
    ".cache/uv",
    ".npm",
    "Library/Caches",
];

/// A path, and the setting that named it.
struct Named {
    setting: Setting,
    /// Its folder has no links in it. It may not exist yet.
    path: PathBuf,
    may_write: bool,
    wants_history: bool,
}

pub fn add(proposal: &mut Proposal, commands: &[Command]) {
    let mut named: Vec<Named> = commands.iter().flat_map(named_by).collect();
    let home = proposal.places.home();
    named.retain(|named| {
        named
            .path
            .strip_prefix(home)
            .ok()
            .is_none_or(|within| within != Path::new(".cache") && !is_within(within, SHARED_CACHES))
    });
    let data_files: Vec<&Path> = named
        .iter()
        .filter(|named| is_written(proposal, named))
        .map(|named| named.path.as_path())
        .collect();

    for one in &named {
        let is_written = data_files.contains(&one.path.as_path());
        let own_folder = (is_written && !one.path.is_dir())
            .then(|| own_folder(proposal, &one.path, &data_files))
            .flatten();
        let history = one.wants_history.then(|| one.path.join(GIT));
        let paths = [Some(own_folder.unwrap_or(one.path.clone())), history];
        // A socket is never proposed: Docker's or the SSH agent's would open far more than it seems to.
        let paths = paths
            .into_iter()
            .flatten()
            .filter(|path| path.is_file() || path.is_dir());
        let paths: Vec<PathBuf> = paths
            .filter_map(|path| proposal.places.grantable(&path))
            .collect();
        if is_written {
            &mut proposal.write
        } else {
            &mut proposal.read
        }
        .extend(paths);
    }
}

fn named_by(command: &Command) -> Vec<Named> {
    if command.passes_arguments_on() {
        return Vec::new();
    }
    let is_read_only = command
        .args
        .iter()
        .any(|word| is_among(word, "--read-only --readonly"));
    let is_about_git = command.args.iter().chain([&command.name]).any(|word| {
        name_of(Path::new(word))
            .split(['-', '_', '@', '='])
            .any(|part| part == "git")
    });
    let certificates: Vec<&String> = CERTIFICATE_VARIABLES
        .iter()
        .filter_map(|name| command.env.get(*name))
        .collect();
    let scripts = command.scripts();
    let mut named = Vec::new();
    for setting in settings_of(command) {
        if certificates.contains(&&setting.value) || setting.is_named(RUNTIME_WORDS) {
            continue;
        }
        let is_redirection = setting.words == ["output"];
        for path in setting.paths(command) {
            // `cat` and `source` need their files, but `ls` or `[ -d … ]` is no reason to open a folder.
            let is_incidental = command.is_utility()
                && !is_redirection
                && !(path.is_file() && setting.is_argument && command.reads_its_files());
            if is_incidental || scripts.contains(&path) || is_installed(&path) {
                continue;
            }
            named.extend(resolved(&path).map(|path| Named {
                may_write: is_redirection || !is_read_only && !command.is_utility(),
                wants_history: is_about_git
                    && path.is_dir()
                    && (setting.words.is_empty() || setting.is_named("r repo repository")),
                setting: setting.clone(),
                path,
            }));
        }
    }
    named
}

fn resolved(path: &Path) -> Option<PathBuf> {
    path.canonicalize()
        .ok()
        .or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}

fn is_written(proposal: &Proposal, named: &Named) -> bool {
    let Named { setting, path, .. } = named;
    let holds_keys = path.starts_with("/etc")
        || path
            .strip_prefix(proposal.places.home())
            .is_ok_and(|within| is_within(within, KEY_FOLDERS));
    if !named.may_write {
        return false;
    }
    if path.is_dir() {
        let holds_code =
            is_environment(path) || proposal.code.iter().any(|code| code.starts_with(path));
        return !holds_code && !holds_keys && !setting.is_named(READ_WORDS);
    }
    let is_data = setting.is_named(WRITE_WORDS)
        && !setting.is_named(READ_WORDS)
        && !is_among(extension_of(path), READ_FORMATS);
    setting.is_database_url() || is_database(path) || is_data && !holds_keys
}

/// A data file's folder, if it holds nothing but the server's data files and their journals, locks and copies.
fn own_folder(proposal: &Proposal, file: &Path, data_files: &[&Path]) -> Option<PathBuf> {
    let folder = proposal.places.dedicated(file.parent()?)?;
    let belongs = |entry: &PathBuf| {
        let is_beside = |file: &&Path| file.parent() == entry.parent();
        let rest = |file: &Path| name_of(entry).strip_prefix(name_of(file));
        let is_companion = |rest: &str| {
            rest.is_empty()
                || is_among(rest, "-journal -shm -wal .lock .wal")
                || rest.ends_with(".tmp")
        };
        is_among(name_of(entry), ".DS_Store .gitignore .gitkeep")
            || data_files
                .iter()
                .copied()
                .filter(is_beside)
                .filter_map(rest)
                .any(is_companion)
    };
    // One that cannot be listed may hold anything.
    (folder.read_dir().is_ok() && entries_of(&folder).iter().all(belongs)).then_some(folder)
}
