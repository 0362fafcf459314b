//! Reads shell text for its simple commands.
//!
//! Both sides of an `if` count, and a word that only running can give stays as it is written.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::{Captures, NoExpand, Regex};

use super::{ASSIGNMENT, Command, MOST_COMMANDS, pattern};
use crate::places::{is_among, is_system, name_of, text_of};

/// Words of the shell that stand before a command, or before assignments.
const KEYWORDS: &str = "! { do elif else if local readonly then until while";
/// `A=$A$A` doubles with each line, and no useful word is this long.
const MOST_WORD_BYTES: usize = 32 * 1024;

/// The usual ways in which a script names its own folder.
static OWN_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let dirname = r#"\$\(dirname (?:-- )?"?\$(?:0|\{0\}|\{BASH_SOURCE(?:\[0\])?\})"?\)"#;
    pattern(&format!(
        r#"\$\(cd (?:-- )?"?{dirname}"?[^()]*&& *pwd(?: -P)? *\)|{dirname}|\$\{{0%/\*\}}"#
    ))
});
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}"));

/// The commands in a shell's `-c` text, or in its script.
pub fn commands_of(shell: &Command) -> Vec<Command> {
    let Some(at) = shell.args.iter().position(|word| !word.starts_with('-')) else {
        return Vec::new();
    };
    let (options, operands) = shell.args.split_at(at);
    if options
        .iter()
        .any(|option| !option.starts_with("--") && option.contains('c'))
    {
        return Shell::new(shell.clone(), operands.get(2..).unwrap_or_default()).read(&operands[0]);
    }
    let script = shell.path(&operands[0]);
    // The system's scripts and a version manager's own are long, and need nothing beyond their installs.
    let is_shim = |file: &Path| {
        file.parent()
            .is_some_and(|folder| name_of(folder) == "shims")
    };
    let is_behind_shim = !is_shim(&script) && shell.found_through.iter().any(|file| is_shim(file));
    if is_behind_shim || script.canonicalize().is_ok_and(|script| is_system(&script)) {
        return Vec::new();
    }
    let mut reader = Shell::new(shell.after_reading(&script), &operands[1..]);
    let folder = script.parent().unwrap_or(&script).to_string_lossy();
    reader
        .unexported
        .insert("script_folder".into(), folder.into());
    reader.read(&OWN_FOLDER.replace_all(&text_of(&script), NoExpand("${script_folder}")))
}

struct Shell<'a> {
    /// Its working folder, and the variables that it passes on.
    state: Command,
    unexported: BTreeMap<String, String>,
    /// What `"$@"` stands for.
    args: &'a [String],
}

impl<'a> Shell<'a> {
    fn new(state: Command, args: &'a [String]) -> Self {
        Self {
            state,
            unexported: BTreeMap::new(),
            args,
        }
    }

    fn read(mut self, text: &str) -> Vec<Command> {
        let mut commands = Vec::new();
        for simple in simple_commands(text).into_iter().take(MOST_COMMANDS) {
            let words = self.words_of(&simple);
            commands.extend(self.run(&words));
            // Nothing runs after an `exec` that no condition indents. In pip's scripts, Python follows it.
            let is_exec = simple.trim_start_matches('\'').starts_with("exec");
            if is_exec && words.get(1).is_some_and(|word| !word.contains('>')) {
                break;
            }
        }
        commands
    }

    /// Changes the shell's state as the words would, and gives the commands that they start.
    fn run(&mut self, words: &[String]) -> Vec<Command> {
        let mut assigned = self.state.clone();
        let assignments = words
            .iter()
            .take_while(|word| assigned.assign(word))
            .count();
        match &words[assignments..] {
            [] => words.iter().for_each(|word| self.set(word)),
            [word, names @ ..] if word == "export" => {
                names.iter().for_each(|word| self.export(word))
            }
            [word, folder, ..] if word == "cd" => self.state.cwd = self.state.path(folder),
            [word, file, ..] if word == "." || word == "source" => {
                let source = self.state.then(&["source".into(), file.clone()]);
                return source
                    .into_iter()
                    .chain(self.activate(&self.state.path(file)))
                    .collect();
            }
            words => return assigned.then(words).into_iter().collect(),
        }
        Vec::new()
    }

    fn set(&mut self, assignment: &str) {
        if let Some((name, value)) = assignment.split_once('=') {
            let is_exported = self.state.env.contains_key(name);
            let variables = if is_exported {
                &mut self.state.env
            } else {
                &mut self.unexported
            };
            variables.insert(name.into(), value.into());
        }
    }

    fn export(&mut self, word: &str) {
        if ASSIGNMENT.is_match(word) {
            self.state.assign(word);
        } else {
            self.state.env.extend(self.unexported.remove_entry(word));
        }
    }

    /// Does what sourcing a virtual environment's `activate` does, and gives its Python.
    fn activate(&mut self, file: &Path) -> Option<Command> {
        let folder = file.parent().filter(|_| name_of(file) == "activate")?;
        self.export(&format!(
            "PATH={}:{}",
            folder.display(),
            self.expand("$PATH")
        ));
        self.state.then(&["python".into()])
    }

    fn words_of(&self, simple: &str) -> Vec<String> {
        let written = shlex::split(simple).unwrap_or_default();
        let words = written.iter().skip_while(|word| is_among(word, KEYWORDS));
        words
            .flat_map(|word| {
                if word == "$@" {
                    self.args.to_vec()
                } else {
                    vec![self.expand(word)]
                }
            })
            .collect()
    }

    fn expand(&self, word: &str) -> String {
        let word = match word.strip_prefix("~/") {
            Some(rest) => format!("$HOME/{rest}"),
            None => word.replacen("=~/", "=$HOME/", 1),
        };
        let value = |found: &Captures| {
            let name = found
                .get(1)
                .or(found.get(2))
                .map_or("", |name| name.as_str());
            let set = self
                .state
                .env
                .get(name)
                .or(self.unexported.get(name))
                .cloned();
            let default = || found.get(3).map(|default| self.expand(default.as_str()));
            set.or_else(default).unwrap_or_else(|| found[0].into())
        };
        let expanded = VARIABLE.replace_all(&word, value);
        if expanded.len() > MOST_WORD_BYTES {
            String::new()
        } else {
            expanded.into()
        }
    }
}

/// Cuts shell text at each unquoted operator and line end, and leaves out its comments.
fn simple_commands(text: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut command = String::new();
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let starts_word = command.is_empty() || command.ends_with(char::is_whitespace);
        match (quote, c) {
            (None | Some('"'), '\\') => {
                if let Some(next) = chars.next().filter(|next| *next != '\n') {
                    command.extend([c, next]);
                }
            }
            (None, '#') if starts_word => {
                chars.find(|c| *c == '\n');
                commands.push(std::mem::take(&mut command));
            }
            // As in `2>&1`.
            (None, '&') if command.ends_with('>') => command.push(c),
            (None, '\n' | ';' | '&' | '|' | '(' | ')' | '`') => {
                commands.push(std::mem::take(&mut command))
            }
            (None, '"' | '\'') => {
                quote = Some(c);
                command.push(c);
            }
            _ => {
                quote = quote.filter(|quote| *quote != c);
                command.push(c);
            }
        }
    }
    commands.push(command);
    commands.retain(|command| !command.trim().is_empty());
    commands
}
