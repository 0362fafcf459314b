//! What a command needs in order to run, beyond the system's own folders.
//!
//! It is found at every start by reading a few files, so an upgraded Node or a rebuilt environment just works. It is
//! installed software only: the owner's own code and data are grants, which the owner sees.
//!
//! A server can change the links, `#!` lines and settings in a folder that it may write. So what is found through such a
//! folder can add a language's install, but none of the owner's other files.

mod installs;
mod libraries;
mod managers;
mod python;
#[cfg(all(test, unix))]
mod tests;
mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use self::installs::{is_environment, is_installed};
use crate::commands::{Command, commands_of};
use crate::places::{Link, Places, is_system, is_within, links_to, node_modules_around, outermost};
use crate::settings::settings_of;
use crate::{Invocation, OffLimits};

/// These name files or folders of certificates.
pub const CERTIFICATE_VARIABLES: &[&str] = &[
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Runtime {
    /// Canonical, and none within another.
    pub read: Vec<PathBuf>,
    /// Those of the owner's source folders that `read` opens for editable installs. They may hold `.env` and `.git`.
    pub sources: Vec<PathBuf>,
    /// The links outside `read` that make the command's own spelling of its paths work.
    pub links: Vec<Link>,
    /// For where the owner set no such variable.
    pub env: BTreeMap<OsString, OsString>,
}

/// What a confined process can write.
#[derive(Clone, Copy)]
pub struct Writable<'a> {
    pub home: &'a Path,
    pub cache: &'a Path,
    pub grants: &'a [PathBuf],
}

pub fn runtime_of(invocation: &Invocation, off_limits: &OffLimits, writable: Writable) -> Runtime {
    let search_path = invocation.env.get(&OsString::from("PATH"));
    let mut needs = Needs {
        places: Places::new(off_limits),
        writable,
        search_path: search_path.iter().flat_map(std::env::split_paths).collect(),
        seen: BTreeSet::new(),
        runtime: Runtime::default(),
    };
    needs.set("XDG_CACHE_HOME", writable.cache);
    for folder in needs.search_path.clone() {
        needs.add_links(&folder);
    }
    for command in commands_of(invocation, &off_limits.home) {
        needs.add_command(&command);
    }
    needs.finish()
}

/// Who may have written the links and files that led to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Author {
    Owner,
    Server,
}

/// A runtime while it is being found.
struct Needs<'a> {
    places: Places<'a>,
    writable: Writable<'a>,
    search_path: Vec<PathBuf>,
    /// The programs that have been added, as they were spelled.
    seen: BTreeSet<PathBuf>,
    runtime: Runtime,
}

impl Needs<'_> {
    fn add_command(&mut self, command: &Command) {
        let is_changeable = command
            .found_through
            .iter()
            .any(|file| is_within(file, self.writable.grants));
        let author = if is_changeable {
            Author::Server
        } else {
            Author::Owner
        };
        if let Some(program) = &command.program {
            // The owner put these on PATH, whoever names them.
            let is_on_path = self
                .search_path
                .iter()
                .any(|folder| program.parent() == Some(folder));
            self.add_program(
                command,
                program,
                if is_on_path { Author::Owner } else { author },
            );
            tools::add(self, command, author);
        }
        if author == Author::Server {
            return;
        }
        if command.name == "source" {
            managers::add_sourced(self, command);
        }
        for script in command
            .scripts()
            .into_iter()
            .filter(|_| command.runs_javascript())
        {
            self.add_node_modules_for(&script);
        }
        let certificates = CERTIFICATE_VARIABLES
            .iter()
            .filter_map(|name| command.env.get(*name));
        for path in certificates.flat_map(std::env::split_paths) {
            self.add(&command.cwd.join(path), author);
        }
        self.add_links(&command.cwd);
        for path in settings_of(command)
            .iter()
            .flat_map(|setting| setting.paths(command))
        {
            self.add_links(&path);
        }
    }

    /// A program, with the install that it belongs to.
    fn add_program(&mut self, command: &Command, program: &Path, author: Author) {
        let Ok(file) = program.canonicalize() else {
            return;
        };
        if !self.seen.insert(program.into()) {
            return;
        }
        self.add_links(program);
        // A virtual environment's Python is a link out of it, so each step of the way may be in an install.
        let steps = links_to(program)
            .into_iter()
            .map(|link| link.at)
            .chain([file.clone()]);
        let mut author = author;
        for step in steps {
            managers::add_shim(self, command, &step);
            python::add_environment_of(self, command, &step, author);
            if let Some(packages) = node_modules_around(&step) {
                self.add(packages, author);
            }
            author = self.author_after(&step, author);
        }
        if is_system(&file) {
            return;
        }
        if !installs::add_install_of(self, &file) {
            self.add(program, author);
        }
        libraries::add_loaded_by(self, &file, author);
    }

    /// Node looks for a script's packages in every folder above it.
    fn add_node_modules_for(&mut self, script: &Path) {
        let author = self.author_of(script, Author::Owner);
        let Ok(script) = script.canonicalize() else {
            return;
        };
        if let Some(packages) = node_modules_around(&script) {
            self.add(packages, author);
        } else if !is_system(&script) {
            for folder in script.ancestors() {
                self.add(&folder.join("node_modules"), author);
            }
        }
    }

    /// Makes a path readable, unless the server may have chosen where it leads.
    fn add(&mut self, path: &Path, author: Author) {
        if self.author_of(path, author) == Author::Owner {
            self.add_installed(path);
        }
    }

    /// Makes a path readable, unless it is missing, off limits or a general folder.
    fn add_installed(&mut self, path: &Path) {
        if let Some(found) = self.places.dedicated(path) {
            self.add_links(path);
            self.runtime.read.push(found);
        }
    }

    /// Some of an install's folders. The rest may be caches, or settings with a token.
    fn add_parts(&mut self, install: &Path, parts: &str) {
        // Otherwise a server could make up an install whose parts are links to anywhere.
        let author = self.author_after(install, Author::Owner);
        for part in parts.split_whitespace() {
            self.add(&install.join(part), author);
        }
    }

    fn add_links(&mut self, path: &Path) {
        if path.is_absolute() && path.parent().is_some_and(Path::exists) {
            self.runtime.links.extend(links_to(path));
        }
    }

    /// Who chose where a path leads.
    fn author_of(&self, path: &Path, author: Author) -> Author {
        if self.writable.grants.is_empty() {
            return author;
        }
        links_to(path)
            .iter()
            .fold(author, |author, link| self.author_after(&link.at, author))
    }

    /// Who chose what a file or link says.
    fn author_after(&self, file: &Path, author: Author) -> Author {
        if is_within(file, self.writable.grants) {
            Author::Server
        } else {
            author
        }
    }

    /// The first value for a variable stays.
    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.runtime.env.entry(name.into()).or_insert(value.into());
    }

    fn finish(self) -> Runtime {
        let Runtime {
            mut read,
            sources,
            mut links,
            env,
        } = self.runtime;
        read.retain(|path| !is_system(path));
        let read = outermost(read);
        links.retain(|link| {
            !is_system(&link.at)
                && !is_within(&link.at, &read)
                && !is_within(&link.at, &["/dev", "/proc", "/sys"])
        });
        links.sort();
        links.dedup();
        Runtime {
            read,
            sources,
            links,
            env,
        }
    }
}
