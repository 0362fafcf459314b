//! The commands that starting a server really runs, found without running any.
//!
//! `sh -c 'cd app && ./serve.py'` runs `sh`, `serve.py`, `env` and `python3`.

mod shell;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::Invocation;
use crate::places::{is_among, links_to, name_of, start_of};

const SHELLS: &str = "ash bash dash ksh sh zsh";
/// Each runs the command that follows its own options.
const WRAPPERS: &str = "cmd command env exec nice nohup setsid stdbuf sudo time timeout";
const INTERPRETERS: &str = "bun deno dotnet java node nodejs perl php pypy python ruby ts-node tsx";
/// Each is given the name of a package or a task to run.
const RUNNERS: &str = "bunx cargo go npm npx pdm pipenv pipx pnpm pnpx poetry uv uvx yarn";
/// These read the files that they are given.
const READERS: &str = "awk cat cut grep head jq sed source tail";
/// A script uses these on its way to the server.
const UTILITIES: &str = "[ [[ basename case chmod cp dirname echo find for ln ls mkdir mv printf readlink realpath rm set test touch";
/// A runner, and its option for another working folder.
const FOLDER_OPTIONS: &[(&str, &str)] = &[
    ("bun yarn", "--cwd"),
    ("npm", "--prefix"),
    ("pnpm", "--dir"),
    ("go pnpm poetry", "-C"),
    ("poetry uv uvx", "--directory"),
];
const CODE_EXTENSIONS: &str = "cjs cts dll go jar js mjs mts phar php pl py pyz rb sh ts tsx";
const CONTAINER_CLIENTS: &str = "docker docker-compose finch nerdctl podman podman-compose";

/// These end the reading of scripts that start one another.
const MOST_DEPTH: usize = 12;
const MOST_COMMANDS: usize = 200;

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([A-Za-z_]\w*)=(.*)$"));

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is a valid pattern")
}

/// One program with its arguments.
#[derive(Clone, Debug)]
pub struct Command {
    /// The program's name without folder, version or `.exe`: `python` for `/usr/bin/python3.12`.
    pub name: String,
    /// As it is spelled, with links left in. None for a word of the shell, or a program that is not there.
    pub program: Option<PathBuf>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    /// The scripts and links that were read to find this command.
    pub found_through: Vec<PathBuf>,
}

/// Whether the server runs in a container. Its client needs the daemon's socket, which opens the whole computer.
pub fn is_container(invocation: &Invocation) -> bool {
    let home = std::env::home_dir().unwrap_or_default();
    let commands = commands_of(invocation, &home);
    commands
        .iter()
        .any(|command| is_among(&command.name, CONTAINER_CLIENTS))
}

/// The invocation itself, and then each command that it leads to.
pub fn commands_of(invocation: &Invocation, home: &Path) -> Vec<Command> {
    let variables = invocation.env.iter();
    let mut env: BTreeMap<String, String> = variables
        .filter_map(|(name, value)| Some((name.to_str()?.into(), value.to_str()?.into())))
        .collect();
    env.insert("HOME".into(), home.to_string_lossy().into());
    let first = Command {
        name: plain_name(&invocation.program),
        program: Some(invocation.program.clone()),
        args: invocation.args.clone(),
        env,
        cwd: invocation.cwd.clone(),
        found_through: Vec::new(),
    };
    let mut commands = Vec::new();
    collect(first, 0, &mut commands);
    commands
}

fn collect(mut command: Command, depth: usize, commands: &mut Vec<Command>) {
    if depth > MOST_DEPTH || commands.len() >= MOST_COMMANDS {
        return;
    }
    command.take_folder_option();
    let started = command.started();
    commands.push(command);
    for next in started {
        collect(next, depth + 1, commands);
    }
}

impl Command {
    /// A path as this command would read it.
    pub fn path(&self, text: &str) -> PathBuf {
        match (text.strip_prefix("~/"), self.env.get("HOME")) {
            (Some(rest), Some(home)) => Path::new(home).join(rest),
            _ => self.cwd.join(text),
        }
    }

    /// The value of `--name VALUE` or `--name=VALUE`.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.args
            .iter()
            .enumerate()
            .find_map(|(at, word)| match word.strip_prefix(name)? {
                "" => self.args.get(at + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            })
    }

    pub fn has(&self, word: &str) -> bool {
        self.args.iter().any(|arg| arg == word)
    }

    /// Whether it is an interpreter or a runner, whose first operand is the server.
    pub fn runs_other_code(&self) -> bool {
        is_among(&self.name, INTERPRETERS) || is_among(&self.name, RUNNERS)
    }

    /// Whether another command has its arguments, and shows better what they mean.
    pub fn passes_arguments_on(&self) -> bool {
        // `npx` is itself a script, and the `node` that runs it is not the server.
        let runs_runner = self
            .args
            .first()
            .is_some_and(|first| is_among(name_of(Path::new(first)), RUNNERS))
            && !is_among(&self.name, RUNNERS);
        is_among(&self.name, WRAPPERS)
            || is_among(&self.name, SHELLS) && self.scripts().is_empty()
            || runs_runner
    }

    pub fn runs_javascript(&self) -> bool {
        is_among(&self.name, "bun bunx deno node nodejs npx ts-node tsx")
    }

    pub fn is_utility(&self) -> bool {
        self.reads_its_files() || is_among(&self.name, UTILITIES)
    }

    pub fn reads_its_files(&self) -> bool {
        is_among(&self.name, READERS)
    }

    /// The arguments that are not options.
    pub fn operands(&self) -> impl Iterator<Item = &String> {
        self.args.iter().filter(|word| !word.starts_with('-'))
    }

    /// The code that the arguments name: files by their extension, and whatever an interpreter is given first.
    pub fn scripts(&self) -> Vec<PathBuf> {
        let runs_text = ["-c", "-e", "-m"]
            .iter()
            .any(|option| self.args.first().is_some_and(|first| first == option));
        let takes_script =
            (is_among(&self.name, INTERPRETERS) || is_among(&self.name, SHELLS)) && !runs_text;
        let first = self.args.first().filter(|_| takes_script);
        // FastMCP and others take `server.py:object`.
        let files = self.operands().map(|word| {
            word.find(".py:")
                .map_or(word.as_str(), |at| &word[..at + 3])
        });
        let is_code = |word: &&str| {
            word.rsplit_once('.')
                .is_some_and(|(_, end)| is_among(end, CODE_EXTENSIONS))
        };
        let mut scripts: Vec<PathBuf> = files
            .filter(is_code)
            .map(|word| self.path(word))
            .filter(|path| path.is_file())
            .collect();
        if scripts.is_empty() {
            scripts.extend(
                first
                    .map(|word| self.path(word))
                    .filter(|path| path.exists()),
            );
        }
        scripts
    }

    /// The command that these words would start from this one.
    pub fn then(&self, words: &[String]) -> Option<Self> {
        let (program, args) = words.split_first()?;
        Some(Self {
            name: plain_name(Path::new(program)),
            program: which::which_in(program, self.env.get("PATH"), &self.cwd).ok(),
            args: args.to_vec(),
            ..self.clone()
        })
    }

    /// Moves a runner to the folder that its option names, which its other paths are relative to.
    fn take_folder_option(&mut self) {
        for (runners, option) in FOLDER_OPTIONS {
            let folder = self
                .option(option)
                .filter(|_| is_among(&self.name, runners));
            let at = self
                .args
                .iter()
                .position(|word| word.split('=').next() == Some(option));
            let (Some(folder), Some(at)) = (folder, at) else {
                continue;
            };
            // After the server's own name, the option is the server's.
            if self.args[..at]
                .iter()
                .all(|word| word.starts_with('-') || is_among(word, "run start"))
                || self.name == "npm"
            {
                self.cwd = self.path(folder);
                let words = if self.args[at] == *option { 2 } else { 1 };
                self.args.drain(at..at + words);
            }
        }
    }

    /// The commands that this one starts itself.
    fn started(&self) -> Vec<Self> {
        if is_among(&self.name, WRAPPERS) {
            return self.wrapped().into_iter().collect();
        }
        if is_among(&self.name, SHELLS) {
            return shell::commands_of(self);
        }
        let interpreter = self.interpreter();
        interpreter.into_iter().chain(self.companions()).collect()
    }

    fn wrapped(&self) -> Option<Self> {
        // `command -v docker` only asks.
        if self.has("-v") && self.name == "command" {
            return None;
        }
        let mut outer = self.clone();
        let mut words = self.args.as_slice();
        while let [word, rest @ ..] = words {
            words = match (word.as_str(), rest) {
                ("-C" | "--chdir", [folder, rest @ ..]) => {
                    outer.cwd = outer.path(folder);
                    rest
                }
                ("-u" | "--unset", [_, rest @ ..]) => rest,
                ("/c" | "/C", _) => rest,
                _ if word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => rest,
                _ if outer.assign(word) => rest,
                _ => break,
            };
        }
        outer.then(words)
    }

    /// Takes `NAME=VALUE`, and says whether the word was that.
    fn assign(&mut self, word: &str) -> bool {
        let found = ASSIGNMENT.captures(word);
        found
            .map(|found| self.env.insert(found[1].into(), found[2].into()))
            .is_some()
    }

    /// What the program's `#!` line starts.
    fn interpreter(&self) -> Option<Self> {
        let script = self.program.as_ref()?;
        let start = start_of(script, 512);
        let line = start.strip_prefix("#!")?.lines().next()?;
        let mut words: Vec<String> = line.split_whitespace().map(Into::into).collect();
        words.push(script.to_str()?.into());
        words.extend(self.args.iter().cloned());
        self.after_reading(script).then(&words)
    }

    /// The programs that a package runner looks for by name.
    fn companions(&self) -> Vec<Self> {
        let beside = |name| {
            self.program
                .as_ref()?
                .canonicalize()
                .ok()?
                .with_file_name(name)
                .to_str()
                .map(String::from)
        };
        let python = self
            .option("--python")
            .or(self.env.get("UV_PYTHON").map(String::as_str));
        let programs = match self.name.as_str() {
            "uvx" => vec![beside("uv"), python.map(Into::into)],
            "uv" => vec![python.map(Into::into), Some("python3".into())],
            "bunx" | "pnpm" | "pnpx" | "yarn" => vec![Some("node".into())],
            _ => Vec::new(),
        };
        programs
            .into_iter()
            .flatten()
            .filter_map(|program| self.then(&[program]))
            .collect()
    }

    fn after_reading(&self, script: &Path) -> Self {
        let mut next = self.clone();
        next.found_through
            .extend(links_to(script).into_iter().map(|link| link.at));
        next.found_through.extend(script.canonicalize());
        next
    }
}

fn plain_name(program: &Path) -> String {
    let name = name_of(program).to_lowercase();
    let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        .into()
}
