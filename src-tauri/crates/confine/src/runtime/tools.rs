//! What package runners and a few other programs need when their home is private and their project is read-only.
//!
//! Each gets a cache of the server's own. The owner's hold code that the owner later runs unconfined.

use std::path::Path;

use super::{Author, Needs};
use crate::commands::Command;
use crate::mirrors::mirrors_of;
use crate::places::{entries_of, is_among};
use crate::settings::{is_memory_server, memory_beside_code};

/// A variable that names a folder which some programs write to, and that folder's name in the server's cache.
struct Cache {
    programs: &'static str,
    variable: &'static str,
    folder: &'static str,
}

const CACHES: &[Cache] = &[
    Cache {
        programs: "npm npx",
        variable: "npm_config_cache",
        folder: "npm",
    },
    Cache {
        programs: "pnpm pnpx",
        variable: "npm_config_store_dir",
        folder: "pnpm-store",
    },
    Cache {
        programs: "pnpm pnpx yarn",
        variable: "COREPACK_HOME",
        folder: "corepack",
    },
    Cache {
        programs: "yarn",
        variable: "YARN_CACHE_FOLDER",
        folder: "yarn",
    },
    Cache {
        programs: "bun bunx",
        variable: "BUN_INSTALL_CACHE_DIR",
        folder: "bun",
    },
    Cache {
        programs: "deno",
        variable: "DENO_DIR",
        folder: "deno",
    },
    Cache {
        programs: "uv",
        variable: "UV_CACHE_DIR",
        folder: "uv",
    },
    Cache {
        programs: "uv",
        variable: "UV_TOOL_DIR",
        folder: "uv-tools",
    },
    Cache {
        programs: "pipx",
        variable: "PIPX_HOME",
        folder: "pipx",
    },
    Cache {
        programs: "pipx",
        variable: "PIP_CACHE_DIR",
        folder: "pip",
    },
    Cache {
        programs: "go",
        variable: "GOMODCACHE",
        folder: "go-modules",
    },
    Cache {
        programs: "cargo",
        variable: "CARGO_TARGET_DIR",
        folder: "cargo-target",
    },
];

pub fn add(needs: &mut Needs, command: &Command, author: Author) {
    for cache in CACHES
        .iter()
        .filter(|cache| is_among(&command.name, cache.programs))
    {
        needs.set(cache.variable, needs.writable.cache.join(cache.folder));
    }
    let mirrors = mirrors_of(command, needs.places.home());
    for (variable, value) in mirrors.urls {
        needs.set(&variable, value);
    }
    for (variable, file) in mirrors.certificates {
        needs.add(&file, Author::Owner);
        needs.set(&variable, file);
    }
    for variable in mirrors.switches {
        needs.set(variable, "1");
    }
    match command.name.as_str() {
        "npm" | "npx" | "pnpm" | "yarn" | "bunx" => add_local_packages(needs, command, author),
        "uv" => add_uv(needs, command, author),
        "pdm" | "pipenv" | "poetry" => {
            _ = add_project_environment(needs, command, &command.cwd, author)
        }
        _ => {}
    }
    if is_memory_server(command)
        && memory_beside_code(command).is_none()
        && !command.passes_arguments_on()
    {
        needs.set("MEMORY_FILE_PATH", needs.writable.home.join("memory.jsonl"));
    }
}

/// A runner prefers what the working folder's project has installed to a download.
fn add_local_packages(needs: &mut Needs, command: &Command, author: Author) {
    needs.set("npm_config_update_notifier", "false");
    for word in command.operands() {
        // Without its version, as in `@scope/name@1.2`.
        let package = word
            .rsplit_once('@')
            .filter(|(name, _)| !name.is_empty())
            .map_or(word.as_str(), |(name, _)| name);
        if Path::new(package).is_absolute() || package.starts_with('.') || package.is_empty() {
            continue;
        }
        for packages in command
            .cwd
            .ancestors()
            .map(|folder| folder.join("node_modules"))
        {
            if packages.join(".bin").join(package).exists() || packages.join(package).exists() {
                needs.add(&packages, author);
            }
        }
    }
}

fn add_uv(needs: &mut Needs, command: &Command, author: Author) {
    // uv downloads a Python into this folder if it finds none, so with none installed it gets one that it can write.
    let installed = needs.places.home().join(".local/share/uv/python");
    if entries_of(&installed)
        .iter()
        .any(|python| python.join("bin").is_dir())
    {
        needs.add(&installed, Author::Owner);
        needs.set("UV_PYTHON_INSTALL_DIR", installed);
    }
    needs.set(
        "UV_PYTHON_INSTALL_DIR",
        needs.writable.cache.join("uv-python"),
    );

    if !command.has("run") || command.has("tool") || command.has("--no-project") {
        return;
    }
    let folder = command
        .option("--project")
        .map_or(command.cwd.clone(), |project| command.path(project));
    let Some(project) = folder
        .ancestors()
        .find(|folder| folder.join("pyproject.toml").is_file())
    else {
        return;
    };
    // uv would otherwise write the project's environment and its lock file.
    if add_project_environment(needs, command, project, author) {
        needs.set("UV_NO_SYNC", "1");
    } else if project
        .ancestors()
        .any(|folder| folder.join("uv.lock").is_file())
    {
        needs.set(
            "UV_PROJECT_ENVIRONMENT",
            needs.writable.cache.join("uv-environment"),
        );
        if !command.has("--locked") && !command.env.contains_key("UV_LOCKED") {
            needs.set("UV_FROZEN", "1");
        }
    } else {
        needs.set("UV_ISOLATED", "1");
    }
}

/// Adds a project's virtual environment, or its workspace's, and says whether it has one.
fn add_project_environment(
    needs: &mut Needs,
    command: &Command,
    project: &Path,
    author: Author,
) -> bool {
    let name = command
        .env
        .get("UV_PROJECT_ENVIRONMENT")
        .map_or(".venv", String::as_str);
    let projects = project
        .ancestors()
        .filter(|folder| *folder == project || folder.join("uv.lock").is_file());
    let python = projects
        .map(|folder| folder.join(name).join("bin/python"))
        .find(|python| python.exists());
    if let Some(python) = &python {
        needs.add_program(command, python, author);
    }
    python.is_some()
}
