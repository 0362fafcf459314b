use std::process::Command;

use super::*;
use crate::is_container;
use crate::made_up::Computer;

const NVM: &[&str] = &[
    ".nvm/nvm.sh",
    ".nvm/alias/default: 22",
    ".nvm/.cache/bin/node.tar.xz",
    ".nvm/versions/node/v22/bin/node",
    ".nvm/versions/node/v22/bin/npx -> ../lib/node_modules/npm/bin/npx-cli.js",
    ".nvm/versions/node/v22/etc/npmrc: _authToken=abc",
    ".nvm/versions/node/v22/lib/node_modules/npm/bin/npx-cli.js: #!/usr/bin/env node\n",
];
const ON_NVM: &str = "PATH=~/.nvm/versions/node/v22/bin";
const NVM_NODE: &str = ".nvm/versions/node/v22/bin .nvm/versions/node/v22/lib";

const PYTHON: &[&str] = &[
    "py/bin/python3 -> python3.12",
    "py/bin/python3.12",
    "py/lib/python3.12/os.py",
    "app/.venv/bin/python -> ~/py/bin/python3",
    "app/.venv/bin/serve: #!~/app/.venv/bin/python\n",
    "app/.venv/lib/python3.12/site-packages/",
    "app/.venv/pyvenv.cfg: home = ~/py/bin\ninclude-system-site-packages = false\nversion = 3.12.1",
    "app/pyproject.toml",
];
const VENV: &str = "app/.venv/bin app/.venv/lib app/.venv/pyvenv.cfg";
const SITE: &str = "app/.venv/lib/python3.12/site-packages";

impl Computer {
    fn runtime_writing(&self, line: &str, grants: &[&str]) -> Runtime {
        let grants: Vec<PathBuf> = grants.iter().map(|path| self.full(path).into()).collect();
        let writable = Writable {
            home: Path::new("/private/home"),
            cache: Path::new("/private/cache"),
            grants: &grants,
        };
        runtime_of(&self.invocation(line), &self.off_limits, writable)
    }

    fn reads(&self, line: &str) -> String {
        self.list(&self.runtime_writing(line, &[]).read)
    }

    fn links(&self, line: &str) -> String {
        let places = self
            .runtime_writing(line, &[])
            .links
            .into_iter()
            .map(|link| link.at);
        self.list(
            &places
                .filter(|at| at.starts_with(&self.off_limits.home))
                .collect::<Vec<_>>(),
        )
    }

    fn variable(&self, line: &str, name: &str) -> Option<String> {
        let runtime = self.runtime_writing(line, &[]);
        runtime
            .env
            .get(&OsString::from(name))
            .map(|value| self.short(value))
    }
}

#[test]
fn each_way_of_installing_a_program_gives_its_install_and_no_parent() {
    let cases: &[(&[&str], &str, &str)] = &[
        (
            &[".cargo/bin/srv", ".cargo/credentials.toml"],
            "~/.cargo/bin/srv",
            ".cargo/bin/srv",
        ),
        (
            &[".local/bin/uvx", ".local/bin/uv", ".local/lib/x"],
            "~/.local/bin/uvx x",
            ".local/bin/uv .local/bin/uvx",
        ),
        (
            &[".local/bin/node", ".local/lib/other"],
            "~/.local/bin/node",
            ".local/bin/node",
        ),
        (
            &["app/bin/srv", "app/lib/private.rb"],
            "~/app/bin/srv",
            "app/bin/srv",
        ),
        (
            &[".deno/bin/deno"],
            "~/.deno/bin/deno run jsr:@a/b",
            ".deno/bin/deno",
        ),
        (
            &[
                ".bun/bin/bun",
                ".bun/bin/bunx -> bun",
                ".bun/install/cache/x",
            ],
            "~/.bun/bin/bunx x",
            ".bun/bin/bun",
        ),
        (
            &[
                "conda/bin/python",
                "conda/conda-meta/",
                "conda/lib/",
                "conda/pkgs/",
                "conda/envs/",
                "conda/.condarc",
            ],
            "~/conda/bin/python",
            "conda/bin conda/conda-meta conda/lib",
        ),
        (
            &[
                "brew/Cellar/node/22/bin/node",
                "brew/bin/node -> ../Cellar/node/22/bin/node",
                "brew/opt/",
                "brew/var/postgres/",
                "brew/etc/my.cnf",
            ],
            "~/brew/bin/node",
            "brew/Cellar brew/bin brew/opt",
        ),
        (
            &[
                ".volta/bin/volta-shim",
                ".volta/bin/node -> volta-shim",
                ".volta/tools/image/",
                ".volta/tools/inventory/",
                ".volta/hooks.json",
            ],
            "~/.volta/bin/node",
            ".volta/bin .volta/tools/image",
        ),
        (
            &[
                "bin/node",
                "app/node_modules/.bin/srv -> ../srv/cli.js",
                "app/node_modules/srv/cli.js: #!/usr/bin/env node\n",
            ],
            "~/app/node_modules/.bin/srv",
            "app/node_modules bin/node",
        ),
        (
            &[
                "bin/node",
                "pnpm/srv: #!/bin/sh\nbasedir=$(dirname \"$0\")\nif [ -x \"$basedir/node\" ]; then\n  exec \"$basedir/node\" x\nelse\n  exec node \"$basedir/global/5/node_modules/srv/cli.js\" \"$@\"\nfi",
                "pnpm/global/5/node_modules/srv/cli.js",
                "pnpm/store/",
            ],
            "~/pnpm/srv",
            "bin/node pnpm/global/5/node_modules pnpm/srv",
        ),
        (
            &["bin/node", "mono/node_modules/", "mono/app/main.js"],
            "node ~/mono/app/main.js",
            "bin/node mono/node_modules",
        ),
    ];
    for (entries, line, read) in cases {
        assert_eq!(Computer::with(entries).reads(line), *read, "{line}");
    }
}

#[test]
fn npx_under_nvm_gets_one_node_and_a_cache_of_its_own() {
    let computer = Computer::with(NVM);
    let line = format!("{ON_NVM} npx -y server");
    assert_eq!(computer.reads(&line), NVM_NODE);
    assert_eq!(
        computer.variable(&line, "npm_config_cache").unwrap(),
        "/private/cache/npm"
    );
    let sourced = computer.reads("sh -c '. $HOME/.nvm/nvm.sh && exec npx server'");
    assert_eq!(sourced, ".nvm/alias .nvm/nvm.sh .nvm/versions");
}

#[test]
fn every_link_on_the_way_to_what_is_named_is_given() {
    let computer = Computer::with(&[
        "fnm/v22/bin/node",
        "fnm/aliases/default -> ../v22",
        "run/1234 -> ~/fnm/aliases/default",
        "disk/app/main.js",
        "disk/data/",
        "app -> disk/app",
        "data -> disk/data",
        "unnamed -> disk",
    ]);
    let line = "PATH=~/run/1234/bin PWD=~/app node main.js --db=~/data/new.db";
    assert_eq!(
        computer.links(line),
        "app data fnm/aliases/default run/1234"
    );
    assert_eq!(computer.reads(line), "fnm/v22/bin");
}

#[test]
fn a_virtual_environment_brings_its_python_however_it_is_started() {
    let computer = Computer::with(PYTHON);
    computer.add("app/.venv/bin/activate");
    computer.add("bin/serve -> ~/app/.venv/bin/serve");
    computer.add("app/.venv/bin/long: #!/bin/sh\n'''exec' ~/app/.venv/bin/python \"$0\" \"$@\"\n' '''\nimport x");
    for line in [
        "~/app/.venv/bin/python -m app",
        "~/app/.venv/bin/serve",
        "~/app/.venv/bin/long",
        "serve",
        "env A=1 timeout 60 serve",
        "uv run --directory ~/app serve",
        "sh -c 'cd ~/app&&.venv/bin/serve'",
        "bash -lc 'source app/.venv/bin/activate; python -m app'",
    ] {
        assert_eq!(
            computer.reads(line),
            format!("{VENV} py/bin py/lib"),
            "{line}"
        );
    }
}

#[test]
fn an_environment_of_copies_finds_its_python_in_its_settings() {
    let computer = Computer::with(PYTHON);
    std::fs::remove_file(computer.full("~/app/.venv/bin/python")).unwrap();
    computer.add("app/.venv/bin/python");
    assert_eq!(
        computer.reads("~/app/.venv/bin/python"),
        format!("{VENV} py/bin py/lib")
    );
}

#[test]
fn editable_installs_bring_their_sources_but_never_a_general_folder() {
    let computer = Computer::with(PYTHON);
    for entry in [
        "one/src/",
        "two/two/",
        "three/three/__init__.py",
        "Documents/",
    ] {
        computer.add(entry);
    }
    computer.add(&format!(
        "{SITE}/one.pth: # one\nimport os\n~/one/src\n~/Documents\n~"
    ));
    computer.add(&format!(
        "{SITE}/__editable___two_finder.py: MAPPING = {{'two': '~/two/two'}}"
    ));
    computer.add(&format!(
        "{SITE}/_editable_impl_three.py: F.map_module('three', '~/three/three/__init__.py')"
    ));
    let runtime = computer.runtime_writing("~/app/.venv/bin/serve", &[]);
    assert_eq!(
        computer.list(&outermost(runtime.sources)),
        "one/src three/three two/two"
    );
    assert_eq!(
        computer.list(&runtime.read),
        format!("{VENV} one/src py/bin py/lib three/three two/two")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_shared_python_brings_only_the_editable_installs_that_the_server_imports() {
    let computer = Computer::with(PYTHON);
    for entry in [
        "mine/mine/",
        "other/other/",
        "main.py: from mine import serve",
    ] {
        computer.add(entry);
    }
    computer.add(".local/lib/python3.12/site-packages/all.pth: ~/mine\n~/other");
    let line = "~/py/bin/python3 main.py";
    assert_eq!(
        computer.reads(line),
        ".local/lib/python3.12/site-packages mine py/bin py/lib"
    );
    assert_eq!(
        computer.variable(line, "PYTHONUSERBASE").unwrap(),
        "~/.local"
    );
    assert_eq!(
        computer.reads("PATH=~/py/bin uv tool run x"),
        "py/bin py/lib"
    );
}

#[test]
fn a_server_cannot_widen_its_next_start_from_a_folder_that_it_writes() {
    let computer = Computer::with(PYTHON);
    for entry in [
        ".ssh/id",
        "tools/deploy: #!/bin/sh\n",
        &format!("{SITE}/planted.pth: ~/.ssh"),
        "app/.venv/share -> ~/.ssh",
        "app/run: #!/bin/sh\nexport SSL_CERT_FILE=~/.ssh/id\n~/tools/deploy\n~/app/fake/bin/node\n~/app/linked",
        "app/fake/bin/node",
        "app/fake/lib -> ~/.ssh",
        "app/linked -> ~/tools/deploy",
        "app/main.js",
        "app/node_modules -> ~/.ssh",
    ] {
        computer.add(entry);
    }
    for (line, outside) in [
        ("~/app/.venv/bin/serve", "py/bin py/lib"),
        ("~/app/run", ""),
        ("~/app/linked", ""),
        ("node ~/app/main.js", ""),
    ] {
        let mut read = computer.runtime_writing(line, &["~/app"]).read;
        read.retain(|path| !path.starts_with(computer.full("~/app")));
        assert_eq!(computer.list(&read), outside, "{line}");
        let as_the_owner_wrote_it = computer.reads(line);
        assert!(as_the_owner_wrote_it.contains(".ssh") || as_the_owner_wrote_it.contains("deploy"));
    }
}

#[test]
fn a_version_managers_choice_is_passed_in_a_variable() {
    let computer = Computer::with(&[
        ".pyenv/shims/python: #!/usr/bin/env bash\nexport PYENV_ROOT=~/.pyenv\nexec ~/.pyenv/libexec/pyenv exec python \"$@\"",
        ".pyenv/libexec/pyenv",
        ".pyenv/cache/",
        ".pyenv/version: 3.11.7",
        ".pyenv/versions/3.11.7/",
        ".pyenv/versions/3.12.1/",
        "app/.python-version: 3.12\nnot-installed",
        ".asdf/shims/node: #!/usr/bin/env bash\nexec asdf exec node \"$@\"",
        ".asdf/installs/nodejs/",
        ".tool-versions: nodejs 22.1.0 # newest",
        "bin/asdf",
        "bin/mise",
        "mise/shims/node -> ~/bin/mise",
        "mise/installs/node/",
        ".config/mise/config.toml: [env]\nKEY = 'abc'\n[tools]\nnode = ['24', '22']",
    ]);
    let pyenv = ".pyenv/libexec .pyenv/shims .pyenv/version .pyenv/versions";
    for (line, read, name, version) in [
        ("~/.pyenv/shims/python", pyenv, "PYENV_VERSION", "3.11.7"),
        (
            "PWD=~/app ~/.pyenv/shims/python",
            pyenv,
            "PYENV_VERSION",
            "3.12",
        ),
        (
            "~/.asdf/shims/node",
            ".asdf/installs .asdf/shims bin/asdf",
            "ASDF_NODEJS_VERSION",
            "22.1.0",
        ),
        (
            "~/mise/shims/node",
            "bin/mise mise/installs mise/shims",
            "MISE_NODE_VERSION",
            "24",
        ),
    ] {
        assert_eq!(computer.reads(line), read);
        assert_eq!(computer.variable(line, name).unwrap(), version);
    }
}

#[test]
fn uv_run_never_needs_to_write_to_its_project() {
    let computer = Computer::with(PYTHON);
    for entry in [
        "bin/uv",
        "locked/pyproject.toml",
        "locked/uv.lock",
        "bare/pyproject.toml",
    ] {
        computer.add(entry);
    }
    for (line, name, value) in [
        ("PWD=~/app uv run serve", "UV_NO_SYNC", Some("1")),
        ("uv run --project ~/locked serve", "UV_FROZEN", Some("1")),
        (
            "uv run --project ~/locked --locked serve",
            "UV_FROZEN",
            None,
        ),
        (
            "uv --directory=locked run serve",
            "UV_PROJECT_ENVIRONMENT",
            Some("/private/cache/uv-environment"),
        ),
        ("PWD=~/bare uv run serve", "UV_ISOLATED", Some("1")),
        ("PWD=~/app uv tool run serve", "UV_NO_SYNC", None),
    ] {
        assert_eq!(computer.variable(line, name).as_deref(), value, "{line}");
    }
}

#[test]
fn a_mirror_is_carried_over_without_its_token() {
    let computer = Computer::with(&[
        "bin/npx",
        "bin/pipx",
        "bin/uv",
        "ca.pem",
        ".npmrc: registry=https://me:hunter2@npm.example.com/\n@acme:registry=https://npm.example.com/acme/\n//npm.example.com/:_authToken=hunter2\ncafile=~/ca.pem",
        ".config/pip/pip.conf: [global]\nindex-url = https://hunter2@py.example.com/simple\nextra-index-url =\n  https://a.example.com/\n  https://b.example.com/?key=hunter2",
        ".config/uv/uv.toml: [[index]]\nurl = 'https://me:hunter2@py.example.com/simple'\ndefault = true",
    ]);
    for (line, name, value) in [
        ("npx x", "npm_config_registry", "https://npm.example.com/"),
        (
            "npx x",
            "npm_config_@acme:registry",
            "https://npm.example.com/acme/",
        ),
        ("npx x", "npm_config_cafile", "~/ca.pem"),
        (
            "pipx run x",
            "PIP_INDEX_URL",
            "https://py.example.com/simple",
        ),
        (
            "pipx run x",
            "PIP_EXTRA_INDEX_URL",
            "https://a.example.com/ https://b.example.com/",
        ),
        (
            "uv tool run x",
            "UV_DEFAULT_INDEX",
            "https://py.example.com/simple",
        ),
    ] {
        assert_eq!(computer.variable(line, name).unwrap(), value);
        assert!(!format!("{:?}", computer.runtime_writing(line, &[])).contains("hunter2"));
    }
    assert_eq!(computer.reads("npx x"), "bin/npx ca.pem");
    assert_eq!(computer.reads("SSL_CERT_FILE=~/ca.pem uv"), "bin/uv ca.pem");
    assert_eq!(
        computer.variable(
            "NPM_CONFIG_REGISTRY=http://own npx x",
            "npm_config_registry"
        ),
        None
    );
}

#[test]
fn circles_of_links_and_scripts_and_a_pipe_do_not_hold_up_a_start() {
    let doubling = format!("bin/grow: #!/bin/sh\nA=aa\n{}", "A=$A$A\n".repeat(100));
    let computer = Computer::with(&[
        "a -> b",
        "b -> a",
        "bin/again: #!/bin/sh\nagain; again; again",
        "bin/npx",
        &doubling,
    ]);
    assert!(
        Command::new("mkfifo")
            .arg(computer.full("~/.npmrc"))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(computer.reads("again ~/a ./b"), "bin/again");
    assert_eq!(computer.reads("grow"), "bin/grow");
    assert_eq!(computer.reads("npx x"), "bin/npx");
}

#[test]
fn a_containers_client_is_found_behind_wrappers() {
    let computer = Computer::with(&["bin/start: #!/bin/sh\nset -e\nexec podman run -i image"]);
    for (line, expected) in [
        ("docker run -i image", true),
        ("sudo -u me docker compose run x", true),
        ("sh -c 'cd /srv && docker exec -i x serve'", true),
        ("start", true),
        ("uvx mcp-server-docker", false),
        (
            "sh -c 'command -v docker; echo docker; node main.js'",
            false,
        ),
    ] {
        assert_eq!(is_container(&computer.invocation(line)), expected, "{line}");
    }
}
