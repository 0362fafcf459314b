//! Where Python finds its packages: a virtual environment, the owner's own site folder, and editable installs.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::installs::prefix_of;
use super::{Author, Needs};
use crate::commands::{Command, pattern};
use crate::places::{entries_of, name_of, text_of};

/// A path in the `MAPPING` of setuptools' finder, or in a `map_module` call of the `editables` package.
static MAPPED_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[:,] '(/[^']+)'"));
static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*(?:from|import) (\w+)"));
/// `python3.12`, which also names the folder of its packages.
static VERSIONED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^python(\d+\.\d+t?)$"));

/// Adds the packages of the environment that a program lies in, if it lies in one.
pub fn add_environment_of(needs: &mut Needs, command: &Command, program: &Path, author: Author) {
    let Some(prefix) = prefix_of(program) else {
        return;
    };
    let settings = prefix.join("pyvenv.cfg");
    if settings.is_file() {
        if needs.seen.insert(settings) {
            add_virtual_environment(needs, command, prefix, author);
        }
    } else if let Some(version) = VERSIONED.captures(name_of(program)) {
        if is_in_isolated_environment(command) {
            return;
        }
        // Other projects are installed here too, and they are not this server's to read.
        let imported = imported_by(command);
        let is_imported = |source: &Path| {
            let holds = |name: &String| {
                source.join(name).is_dir() || source.join(format!("{name}.py")).is_file()
            };
            imported.iter().any(|name| {
                holds(name) || source.file_stem().is_some_and(|stem| stem == name.as_str())
            })
        };
        for site in sites_of(prefix)
            .into_iter()
            .chain(add_user_site(needs, &version[1]))
        {
            add_sources_named_in(needs, &site, author, is_imported);
        }
    }
}

fn add_virtual_environment(needs: &mut Needs, command: &Command, folder: &Path, author: Author) {
    // By its parts, because `python -m venv .` makes one of a whole project.
    for part in [
        "bin",
        "etc",
        "include",
        "lib",
        "lib64",
        "pyvenv.cfg",
        "share",
    ] {
        needs.add(&folder.join(part), author);
    }
    let author = needs.author_after(folder, author);
    needs.add_program(command, &folder.join("bin/python"), author);
    // With `--copies`, only this setting leads to the standard library.
    if let Some(home) = setting(folder, "home") {
        let version = setting(folder, "version")
            .or(setting(folder, "version_info"))
            .unwrap_or_default();
        let minor: Vec<&str> = version.split('.').take(2).collect();
        needs.add_program(
            command,
            &Path::new(&home).join(format!("python{}", minor.join("."))),
            author,
        );
    }
    for site in sites_of(folder) {
        add_sources_named_in(needs, &site, author, |_| true);
    }
}

fn setting(environment: &Path, name: &str) -> Option<String> {
    let text = text_of(&environment.join("pyvenv.cfg"));
    let mut settings = text.lines().filter_map(|line| line.split_once('='));
    settings
        .find(|(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim().into())
}

/// Also true for a Python that is only there for uv to make environments of.
fn is_in_isolated_environment(command: &Command) -> bool {
    let environment = command.program.as_deref().and_then(prefix_of);
    let sees_others =
        environment.and_then(|folder| setting(folder, "include-system-site-packages"));
    command.name != "python"
        || command.args.is_empty()
        || sees_others.is_some_and(|value| value == "false")
}

/// Adds what `pip install --user` installed, and gives its folder.
fn add_user_site(needs: &mut Needs, version: &str) -> Option<PathBuf> {
    let home = needs.places.home();
    let (base, library) = if cfg!(target_os = "macos") {
        (home.join("Library/Python").join(version), "python".into())
    } else {
        (home.join(".local"), format!("python{version}"))
    };
    let site = base.join("lib").join(library).join("site-packages");
    site.is_dir().then(|| {
        needs.add(&site, Author::Owner);
        needs.set("PYTHONUSERBASE", base);
        site
    })
}

/// The top-level modules that the command runs, or that its script imports.
fn imported_by(command: &Command) -> Vec<String> {
    let run = command
        .option("-m")
        .and_then(|module| module.split('.').next());
    let mut names: Vec<String> = run.map(Into::into).into_iter().collect();
    for script in command.scripts() {
        names.extend(
            IMPORT
                .captures_iter(&text_of(&script))
                .map(|found| found[1].to_owned()),
        );
    }
    names
}

fn sites_of(prefix: &Path) -> Vec<PathBuf> {
    let libraries = entries_of(&prefix.join("lib"))
        .into_iter()
        .filter(|library| name_of(library).starts_with("py"));
    libraries
        .map(|library| library.join("site-packages"))
        .collect()
}

fn add_sources_named_in(
    needs: &mut Needs,
    site: &Path,
    author: Author,
    is_wanted: impl Fn(&Path) -> bool,
) {
    let author = needs.author_of(site, needs.author_after(site, author));
    for source in sources_named_in(site) {
        if is_wanted(&source) && needs.author_of(&source, author) == Author::Owner {
            needs.add(&source, author);
            needs
                .runtime
                .sources
                .extend(needs.places.dedicated(&source));
        }
    }
}

fn sources_named_in(site: &Path) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for file in entries_of(site) {
        let name = name_of(&file);
        if name.ends_with(".pth") {
            let text = text_of(&file);
            let paths = text.lines().map(str::trim).filter(|line| {
                !line.is_empty() && !line.starts_with('#') && !line.starts_with("import ")
            });
            sources.extend(paths.map(|path| site.join(path)));
        } else if name.ends_with(".py") && name.trim_start_matches('_').starts_with("editable") {
            let text = text_of(&file);
            let mapped = MAPPED_PATH
                .captures_iter(&text)
                .map(|found| PathBuf::from(&found[1]));
            // setuptools names a module without its `.py`, and `editables` names a package by its `__init__.py`.
            sources.extend(mapped.map(|path| match path.parent() {
                Some(package) if name_of(&path) == "__init__.py" => package.into(),
                _ if path.exists() => path,
                _ => path.with_extension("py"),
            }));
        }
    }
    sources
}
