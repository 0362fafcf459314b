//! Version managers, whose shims choose a language's version when they run.
//!
//! A shim finds its manager and the chosen version through the home folder and the folders above the working one. A
//! confined server sees neither, so both are passed in variables. mise's settings may hold secrets, and stay outside.

use std::path::{Path, PathBuf};

use super::{Author, Needs};
use crate::commands::Command;
use crate::places::{entries_of, name_of, text_of};

/// pyenv, and the managers that are made like it.
struct Pyenv {
    name: &'static str,
    version_file: &'static str,
}

const LIKE_PYENV: &[Pyenv] = &[
    Pyenv {
        name: "pyenv",
        version_file: ".python-version",
    },
    Pyenv {
        name: "nodenv",
        version_file: ".node-version",
    },
    Pyenv {
        name: "rbenv",
        version_file: ".ruby-version",
    },
];

/// A version that the owner chose for asdf or mise.
struct Choice {
    tool: String,
    version: String,
}

/// Adds the manager that a program is a shim of, if it is one.
pub fn add_shim(needs: &mut Needs, command: &Command, shim: &Path) {
    let Some(root) = shim.ancestors().nth(2) else {
        return;
    };
    if name_of(shim) == "volta-shim" {
        needs.add_parts(
            root,
            "bin layout.v3 layout.v4 tools/image tools/shared tools/user",
        );
        needs.set("VOLTA_HOME", root);
    } else if shim
        .parent()
        .is_none_or(|folder| name_of(folder) != "shims")
    {
        // It is no shim.
    } else if root.join("versions").is_dir() {
        add_like_pyenv(needs, command, shim, root);
    } else if root.join("installs").is_dir() {
        add_asdf_or_mise(needs, command, shim, root);
    }
}

/// Adds nvm for a line that sources `nvm.sh`.
pub fn add_sourced(needs: &mut Needs, command: &Command) {
    let files = command.args.iter().map(|file| command.path(file));
    for file in files.filter(|file| name_of(file) == "nvm.sh") {
        if let Some(root) = file.parent() {
            needs.add_parts(root, "alias nvm-exec nvm.sh versions");
        }
    }
}

fn add_like_pyenv(needs: &mut Needs, command: &Command, shim: &Path, root: &Path) {
    let text = text_of(shim);
    let Some(manager) = LIKE_PYENV
        .iter()
        .find(|manager| text.contains(&format!("{}_ROOT", manager.name.to_uppercase())))
    else {
        return;
    };
    needs.add_parts(
        root,
        &format!(
            "bin libexec plugins shims version versions {}.d",
            manager.name
        ),
    );

    let variable = format!("{}_VERSION", manager.name.to_uppercase());
    let local = command
        .cwd
        .ancestors()
        .map(|folder| folder.join(manager.version_file));
    let file = local
        .chain([root.join("version")])
        .find(|file| file.is_file());
    let chosen = command
        .env
        .get(&variable)
        .cloned()
        .or(file.map(|file| text_of(&file)))
        .unwrap_or_default();
    // Only names of what is installed are passed on, because the file may be a link to any other.
    let installed = entries_of(&root.join("versions"));
    let mut versions = Vec::new();
    for version in chosen.split(|c: char| c == ':' || c.is_whitespace()) {
        let fits = |folder: &&PathBuf| {
            name_of(folder) == version || name_of(folder).starts_with(&format!("{version}."))
        };
        let mut folders = installed.iter().filter(fits).peekable();
        if folders.peek().is_some() || version == "system" {
            versions.push(version);
        }
        // A version may be a virtual environment, or have editable installs.
        for folder in folders {
            needs.add_program(
                command,
                &folder.join("bin").join(name_of(shim)),
                Author::Owner,
            );
        }
    }
    if !versions.is_empty() {
        needs.set(&variable, versions.join(":"));
    }
}

fn add_asdf_or_mise(needs: &mut Needs, command: &Command, shim: &Path, root: &Path) {
    // asdf's shims are scripts, and mise's are links to itself.
    let manager = if shim.is_symlink() { "MISE" } else { "ASDF" };
    needs.add_parts(root, "bin installs lib libexec plugins shims version.txt");
    needs.set(&format!("{manager}_DATA_DIR"), root);

    let home = needs.places.home();
    let nearest_first = command.cwd.ancestors().chain([home]);
    let files = nearest_first.flat_map(|folder| {
        ["mise.toml", ".mise.toml", ".tool-versions"].map(|name| folder.join(name))
    });
    for file in files.chain([home.join(".config/mise/config.toml")]) {
        let choices = match name_of(&file) {
            ".tool-versions" => tool_versions(&text_of(&file)),
            _ if manager == "MISE" => mise_tools(&text_of(&file)),
            _ => Vec::new(),
        };
        for Choice { tool, version } in choices {
            if root.join("installs").join(&tool).is_dir() {
                let tool = tool.to_uppercase().replace('-', "_");
                needs.set(&format!("{manager}_{tool}_VERSION"), version);
            }
        }
    }
}

fn tool_versions(text: &str) -> Vec<Choice> {
    let choice = |line: &str| {
        let mut words = line.split_whitespace().map(String::from);
        Some(Choice {
            tool: words.next()?,
            version: words.next()?,
        })
    };
    text.lines().filter_map(choice).collect()
}

fn mise_tools(text: &str) -> Vec<Choice> {
    let settings: toml::Table = text.parse().unwrap_or_default();
    let tools = settings.get("tools").and_then(toml::Value::as_table);
    let choice = |(tool, value): (&String, &toml::Value)| {
        let version = value.get(0).or(value.get("version")).unwrap_or(value);
        Some(Choice {
            tool: tool.clone(),
            version: version.as_str()?.into(),
        })
    };
    tools.into_iter().flatten().filter_map(choice).collect()
}
