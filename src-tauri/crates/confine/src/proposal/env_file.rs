//! A project's `.env`, where its own code plainly loads that.

use std::path::{Path, PathBuf};

use super::Proposal;
use crate::commands::Command;
use crate::hidden::env_file_in;
use crate::places::{PROJECT_FILES, is_within, text_of};

/// A script or a manifest with one of these in it loads `.env`. The first is part of many libraries' names.
const LOADERS: &[&str] = &[
    "dotenv",
    "--env-file",
    "env-cmd",
    "environs",
    "from decouple",
    "loadenvfile",
    "pydantic-settings",
    "pydantic_settings",
    "python-decouple",
];

pub fn add(proposal: &mut Proposal, commands: &[Command]) {
    let runs_on_bun = commands.iter().any(|command| command.name == "bun");
    for entry in &proposal.entries {
        let folders: Vec<&Path> = entry
            .ancestors()
            .filter(|folder| folder.is_dir() && is_within(folder, &proposal.code))
            .collect();
        let Some(file) = folders.iter().find_map(|folder| env_file_in(folder)) else {
            continue;
        };
        let mut sources = vec![
            entry.clone(),
            entry.join("__main__.py"),
            entry.join("__init__.py"),
        ];
        for folder in folders {
            sources.extend(
                PROJECT_FILES
                    .split_whitespace()
                    .map(|name| folder.join(name)),
            );
        }
        if runs_on_bun || sources.iter().map(PathBuf::as_path).any(names_loader) {
            proposal.read.extend(proposal.places.grantable(&file));
        }
    }
}

fn names_loader(source: &Path) -> bool {
    let text = text_of(source).to_lowercase();
    LOADERS.iter().any(|loader| text.contains(loader))
}
