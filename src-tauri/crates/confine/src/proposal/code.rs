//! The server's own code: the project around its script.

use std::path::{Path, PathBuf};

use super::Proposal;
use crate::commands::Command;
use crate::places::{is_among, is_system, node_modules_around, start_of, text_of};
use crate::runtime::is_installed;

/// These run the project that their working folder is in.
const PROJECT_RUNNERS: &str =
    "bun bundle cargo deno dotnet go hatch npm pdm pipenv pnpm poetry uv yarn";
const APPLICATION_SERVERS: &str = "daphne granian gunicorn hypercorn python uvicorn";

pub fn add(proposal: &mut Proposal, command: &Command, servers_cwd: &Path) {
    if command.is_utility() {
        return;
    }
    for script in command.scripts() {
        add_script(proposal, &script);
    }
    let program = command
        .program
        .as_ref()
        .filter(|program| !is_installed(program));
    if let Some(program) = program {
        if start_of(program, 2) == "#!" {
            add_script(proposal, program);
        } else {
            add_files_beside(proposal, program, &command.cwd);
        }
    }
    // Uvicorn and others take `module:object`.
    let applications = command
        .operands()
        .filter(|_| is_among(&command.name, APPLICATION_SERVERS));
    let modules = applications.filter_map(|word| Some(word.split_once(':')?.0));
    for module in modules
        .chain(command.option("-m").filter(|_| command.name == "python"))
        .filter(|module| is_module(module))
    {
        let top = module.split('.').next().unwrap_or_default();
        add_script(proposal, &command.cwd.join(top));
        add_script(proposal, &command.cwd.join(format!("{top}.py")));
    }
    if runs_project(command) {
        let folder = command
            .option("--project")
            .map_or(command.cwd.clone(), |project| command.path(project));
        if let Some(project) = proposal.places.project_around(&folder) {
            add_script(proposal, &project);
        }
    }
    // `cd` or `--directory` named it.
    if command.cwd != servers_cwd {
        proposal
            .code
            .extend(proposal.places.dedicated(&command.cwd));
    }
}

fn is_module(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "._".contains(c))
}

/// A compiled program gets its project, or its folder, only if it is run in there.
fn add_files_beside(proposal: &mut Proposal, program: &Path, cwd: &Path) {
    let places = &proposal.places;
    let folder = places
        .project_around(program)
        .or_else(|| places.dedicated(program.parent()?));
    let runs_inside =
        |folder: &PathBuf| cwd.canonicalize().is_ok_and(|cwd| cwd.starts_with(folder));
    let folder = folder.filter(runs_inside);
    proposal.entries.extend(folder.clone());
    proposal.code.extend(folder);
}

fn runs_project(command: &Command) -> bool {
    let runs_package = command.args.iter().any(|word| {
        is_among(word, "--no-project dlx exec tool x")
            || word.starts_with("npm:")
            || word.starts_with("jsr:")
    });
    let runs_here =
        is_among(&command.name, PROJECT_RUNNERS) && !command.args.is_empty() && !runs_package;
    // `uv run /elsewhere/server.py` has a project of its own.
    let has_script = !command.scripts().is_empty() && command.option("--project").is_none();
    runs_here && !has_script || is_among(&command.name, "npx uvx") && command.has(".")
}

fn add_script(proposal: &mut Proposal, script: &Path) {
    proposal.entries.extend(script.canonicalize());
    add_code(proposal, script);
}

/// A script's project, or else its folder, or else the script alone.
fn add_code(proposal: &mut Proposal, script: &Path) {
    let places = &proposal.places;
    let Some(file) = places
        .grantable(script)
        .filter(|file| !is_system(file) && !is_installed(script))
    else {
        return;
    };
    let folder = if file.is_dir() {
        &file
    } else {
        file.parent().unwrap_or(&file)
    };
    let alone = || places.dedicated(&file);
    let Some(code) = places
        .project_around(folder)
        .or_else(|| places.dedicated(folder))
        .or_else(alone)
    else {
        return;
    };
    if !proposal.code.contains(&code) {
        proposal.code.push(code.clone());
        add_linked_packages(proposal, &code);
    }
}

/// The packages of a workspace that a Node project depends on. `node_modules` only links to them.
fn add_linked_packages(proposal: &mut Proposal, project: &Path) {
    let manifest: serde_json::Value =
        serde_json::from_str(&text_of(&project.join("package.json"))).unwrap_or_default();
    for name in manifest["dependencies"]
        .as_object()
        .into_iter()
        .flat_map(|packages| packages.keys())
    {
        let places = project
            .ancestors()
            .map(|folder| folder.join("node_modules").join(name));
        let package = places
            .filter(|place| place.is_symlink())
            .find_map(|link| link.canonicalize().ok());
        if let Some(package) = package.filter(|package| node_modules_around(package).is_none()) {
            add_code(proposal, &package);
        }
    }
}
