//! The values that a command is given in its arguments and variables, and the paths among them.

use std::path::{Path, PathBuf};

use url::Url;

use crate::commands::Command;
use crate::places::{extension_of, is_among, name_of};

/// These describe the computer or the shell, and not the server.
const NOT_SETTINGS: &str = "HOME LANG LC_ALL LOGNAME OLDPWD PATH PWD SHELL TEMP TMP TMPDIR TZ USER";
/// A setting with one of these in its name is a path, even if its value is one plain word.
const PATH_WORDS: &str =
    "cwd dir directory dirs file folder path paths project pythonpath r repo repository root";
/// Plain words that choose what a program does, and may happen to name a folder too.
const SUBCOMMANDS: &str = "dev http mcp run serve server sse start stdio";
const DATABASE_FORMATS: &str = "db db3 duckdb sqlite sqlite3";
/// Each is followed by a database's file.
const DATABASE_SCHEMES: &str = "duckdb jdbc:sqlite sqlite sqlite+aiosqlite sqlite+pysqlite sqlite3";

/// One value, from a variable or an argument.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The words of its variable's or option's name, in lower case. An operand has none.
    pub words: Vec<String>,
    pub value: String,
    pub is_argument: bool,
    /// Whether it stands after the server's own name, and so is meant for the server.
    is_servers_operand: bool,
}

impl Setting {
    fn new(name: &str, value: &str) -> Self {
        let mut spaced = String::new();
        for c in name.chars() {
            // As in `dbPath`.
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        }
        Self {
            words: spaced.split_whitespace().map(str::to_lowercase).collect(),
            value: value.into(),
            is_argument: true,
            is_servers_operand: false,
        }
    }

    /// Whether its name has one of these words.
    pub fn is_named(&self, list: &str) -> bool {
        self.words.iter().any(|word| is_among(word, list))
    }

    pub fn is_database_url(&self) -> bool {
        self.database_file().is_some()
    }

    fn database_file(&self) -> Option<&str> {
        let after = |scheme| self.value.strip_prefix(scheme)?.strip_prefix(':');
        DATABASE_SCHEMES
            .split_whitespace()
            .find_map(after)?
            .split('?')
            .next()
    }

    /// The paths that it names, as they are spelled. A file need not exist yet, but its folder does.
    pub fn paths(&self, command: &Command) -> Vec<PathBuf> {
        let value = self.value.as_str();
        if let Some(file) = self.database_file() {
            // After `sqlite:///`, SQLAlchemy reads a relative path, and other libraries a full one.
            let readings = [
                file.strip_prefix("///"),
                file.strip_prefix("//").or(Some(file)),
            ];
            let readings: Vec<PathBuf> = readings
                .into_iter()
                .flatten()
                .map(|text| command.path(text))
                .collect();
            let found = readings
                .iter()
                .find(|path| path.exists())
                .or(readings.iter().find(|path| could_exist(path)));
            return found
                .filter(|_| !file.contains(":memory:"))
                .cloned()
                .into_iter()
                .collect();
        }
        if let Some(rest) = value.strip_prefix("file:") {
            let path = match rest.starts_with("//") {
                true => Url::parse(value)
                    .ok()
                    .and_then(|url| url.to_file_path().ok()),
                false => rest.split('?').next().map(|text| command.path(text)),
            };
            return path.into_iter().filter(|path| could_exist(path)).collect();
        }
        if value.contains("://") {
            return Vec::new();
        }
        let is_list = !command.path(value).exists() && value.contains([':', ',']) && !cfg!(windows);
        let texts = if is_list {
            value.split([':', ',']).collect()
        } else {
            vec![value]
        };
        texts
            .into_iter()
            .filter_map(|text| self.path_of(text, command))
            .collect()
    }

    fn path_of(&self, text: &str, command: &Command) -> Option<PathBuf> {
        // `{buyer_dir}` and a shell's unknown `$NAME` are filled in later.
        if text.is_empty() || text.contains(['{', '$']) {
            return None;
        }
        let path = command.path(text);
        let is_plainly_path =
            text.contains(['/', '\\']) || self.is_named(PATH_WORDS) || is_database(&path);
        let may_be_path =
            text.contains('.') || self.is_servers_operand && !is_among(text, SUBCOMMANDS);
        (is_plainly_path && could_exist(&path) || may_be_path && path.exists()).then_some(path)
    }
}

pub fn is_database(path: &Path) -> bool {
    is_among(extension_of(path), DATABASE_FORMATS)
}

fn could_exist(path: &Path) -> bool {
    path.exists() || path.extension().is_some() && path.parent().is_some_and(Path::is_dir)
}

pub fn settings_of(command: &Command) -> Vec<Setting> {
    let variables = command
        .env
        .iter()
        .filter(|(name, _)| !is_among(name, NOT_SETTINGS));
    let mut settings: Vec<Setting> = variables
        .map(|(name, value)| Setting {
            is_argument: false,
            ..Setting::new(name, value)
        })
        .collect();
    let mut is_past_server = !command.runs_other_code();
    let mut option = "";
    for word in &command.args {
        let redirected = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let assigned = word
            .split_once('=')
            .filter(|(name, _)| !name.contains(['/', ':', ' ']));
        let previous = std::mem::take(&mut option);
        if redirected.starts_with('>') {
            option = "output";
            settings.push(Setting::new(option, redirected.trim_start_matches('>')));
        } else if let Some((name, value)) = assigned {
            settings.push(Setting::new(name, value));
        } else if word.starts_with('-') {
            option = word;
        } else {
            settings.push(Setting {
                is_servers_operand: is_past_server && previous.is_empty(),
                ..Setting::new(previous, word)
            });
            is_past_server |= !is_among(word, "dlx exec run tool x")
                && !is_among(previous, "--from --package --python --with");
        }
    }
    settings
}

/// Whether this is `@modelcontextprotocol/server-memory`. Unless it is told a file, it saves beside its own code.
pub fn is_memory_server(command: &Command) -> bool {
    command.args.iter().any(|word| {
        word.contains("@modelcontextprotocol/server-memory")
            || name_of(Path::new(word)) == "mcp-server-memory"
    })
}

/// The folder of the memory server's code, if it has already saved there.
pub fn memory_beside_code(command: &Command) -> Option<PathBuf> {
    let script = command.scripts().first()?.canonicalize().ok()?;
    let has_saved = ["memory.json", "memory.jsonl"]
        .iter()
        .any(|name| script.with_file_name(name).is_file());
    script
        .parent()
        .filter(|_| has_saved && is_memory_server(command))
        .map(Into::into)
}
