use std::ffi::OsStr;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::made_up::Computer;
use crate::runtime::{Writable, runtime_of};

fn computer() -> Computer {
    Computer::with(&[
        ".cache/uv/",
        ".config/app/settings.json",
        ".config/user-dirs.dirs: XDG_DESKTOP_DIR=\"$HOME/Bureau\"",
        ".ssh/id",
        "Bureau/loose.py",
        "Documents/shop.db",
        "Documents/taxes.pdf",
        "Downloads/loose.js",
        "Downloads/package.json",
        "app/.env",
        "app/.git/",
        "app/data/app.db",
        "app/dist/index.js",
        "app/package.json: {\"dependencies\": {\"shared\": \"*\"}}",
        "app/start.sh: #!/bin/sh\nHERE=\"$(cd \"$(dirname \"$0\")\" && pwd)\"\nOLD=~/notes\nls ~/repo\n. \"$HERE/.env\"\nexec node \"$HERE/dist/index.js\" 2>>~/logs/app.log",
        "bin/tool",
        "db/shop.db",
        "db/shop.db-wal",
        "empty/",
        "go-app/go.mod",
        "go-app/server",
        "keys/account.json",
        "keys/other.json",
        "linked -> notes",
        "logs/",
        "loose.py",
        "mcp/",
        "mono/app/main.js",
        "mono/app/package.json: {\"dependencies\": {\"shared\": \"*\"}}",
        "mono/node_modules/shared -> ../shared",
        "mono/node_modules/unused -> ../unused",
        "mono/shared/package.json",
        "mono/unused/package.json",
        "notes/",
        "package.json",
        "plain/server.bin",
        "plain/server.py",
        "py/pyproject.toml",
        "py/weather/__main__.py",
        "repo/.git/",
        "tools/shims/python: #!/bin/sh\nexport PYENV_ROOT=~/tools\nexec pyenv exec python \"$@\"",
    ])
}

/// Each case is a command line, and the paths to read and to write.
fn check(cases: &[(&str, &str, &str)]) {
    let computer = computer();
    let mut wrong = Vec::new();
    for (line, read, write) in cases {
        let grants = propose(&computer.invocation(line), &computer.off_limits);
        let found = [computer.list(&grants.read), computer.list(&grants.write)];
        if found != [*read, *write] {
            wrong.push(format!("{line}: {found:?}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_script_gets_its_project_and_a_loose_one_only_itself() {
    check(&[
        ("node ~/app/dist/index.js", "app", ""),
        ("PWD=~/app/dist node index.js", "app", ""),
        ("PWD=~/app node .", "app", ""),
        ("python plain/server.py", "plain", ""),
        ("fastmcp run plain/server.py:mcp", "plain", ""),
        ("~/tools/shims/python plain/server.py", "plain", ""),
        ("python loose.py", "loose.py", ""),
        ("python Bureau/loose.py", "Bureau/loose.py", ""),
        ("node Downloads/loose.js", "Downloads/loose.js", ""),
        ("node mono/app/main.js", "mono/app mono/shared", ""),
        ("~/go-app/server", "", ""),
        ("PWD=~/go-app ./server", "go-app", ""),
    ]);
}

#[test]
fn a_env_file_is_read_where_the_projects_own_code_loads_it() {
    let computer = Computer::with(&[
        "imports/.env",
        "imports/package.json",
        "imports/src/main.js: import 'dotenv/config'",
        "depends/.env",
        "depends/pyproject.toml: dependencies = ['pydantic-settings']",
        "silent/.env",
        "silent/main.js",
        "Downloads/.env",
        "Downloads/loose.py: import dotenv",
    ]);
    for (line, read) in [
        ("node imports/src/main.js", "imports imports/.env"),
        ("PWD=~/depends uv run weather", "depends depends/.env"),
        ("node silent/main.js", "silent"),
        ("bun silent/main.js", "silent silent/.env"),
        ("python Downloads/loose.py", "Downloads/loose.py"),
    ] {
        let grants = propose(&computer.invocation(line), &computer.off_limits);
        assert_eq!(computer.list(&grants.read), read, "{line}");
    }
}

#[test]
fn a_working_folder_counts_where_the_command_names_or_uses_it() {
    check(&[
        ("PWD=~/py python -m weather", "py", ""),
        ("PWD=~/py uvicorn weather.api:app --port {port}", "py", ""),
        ("PWD=~/plain python -m uvicorn server:app", "plain", ""),
        ("PWD=~/plain ./server.bin", "plain", ""),
        ("PWD=~/py uv run weather", "py", ""),
        ("uv --directory ~/py run weather", "py", ""),
        ("uv run --project py weather", "py", ""),
        ("PWD=~/app npm start", "app", ""),
        ("npm start --prefix app", "app", ""),
        ("sh -c 'cd notes && tool'", "notes", ""),
        ("npm start", "", ""),
        ("PWD=~/py uvx markitdown-mcp", "", ""),
        ("PWD=~/py python -m mcp_server_fetch", "", ""),
        ("PWD=~/app npx -y server", "", ""),
    ]);
}

#[test]
fn data_is_written_and_code_settings_and_keys_are_read() {
    check(&[
        (
            "npx -y server-filesystem ~/notes Documents",
            "",
            "Documents notes",
        ),
        ("tool --root=linked", "", "notes"),
        ("tool --read-only ~/notes", "notes", ""),
        ("ROOTS=~/notes:~/empty tool", "", "empty notes"),
        ("tool file://~/notes", "", "notes"),
        ("tool --config ~/notes", "notes", ""),
        ("PYTHONPATH=py tool", "py", ""),
        (
            "GOOGLE_APPLICATION_CREDENTIALS=~/keys/account.json tool",
            "keys/account.json",
            "",
        ),
        ("tool ~/.config/app ~/.ssh/id", ".config/app .ssh/id", ""),
        ("PWD=~/app node dist/index.js .", "app", ""),
        ("uvx --from ~/py weather", "py", ""),
        ("DATASET=notes tool mcp", "", ""),
        ("uvx notes", "", ""),
        (
            "UV_CACHE_DIR=~/.cache/uv tool ~ / /tmp ~/.local ~/absent {buyer_dir}/a.db",
            "",
            "",
        ),
    ]);
}

#[test]
fn a_database_gets_its_folder_only_if_nothing_else_is_there() {
    check(&[
        ("tool --db-path ~/db/shop.db", "", "db"),
        (
            "tool --db-path ~/Documents/shop.db",
            "",
            "Documents/shop.db",
        ),
        ("tool --db-path ~/empty/new.db", "", "empty"),
        ("PWD=~/empty DB_HOST=db.example.com tool", "", ""),
        ("tool --db-path ~/keys/new.db", "", ""),
        ("MEMORY_FILE_PATH=~/empty/memory.json tool", "", "empty"),
        ("DATABASE_URL=sqlite:///~/db/shop.db tool", "", "db"),
        ("DATABASE_URL=sqlite://~/db/shop.db?mode=rwc tool", "", "db"),
        (
            "PWD=~/app DATABASE_URL=sqlite:///data/app.db node .",
            "app",
            "app/data",
        ),
        (
            "PWD=~/app DATABASE_URL=file:./data/app.db node .",
            "app",
            "app/data",
        ),
        ("PWD=~/empty DATABASE_URL=sqlite:///:memory: tool", "", ""),
    ]);
}

#[test]
fn a_memory_server_that_has_saved_beside_its_code_keeps_its_graph() {
    let computer = Computer::with(&[
        "node_modules/.bin/mcp-server-memory -> ../memory/dist/index.js",
        "node_modules/memory/dist/index.js: #!/usr/bin/env node\n",
        "bin/node",
    ]);
    let invocation = computer.invocation("node_modules/.bin/mcp-server-memory");
    let outcome = || {
        let write = propose(&invocation, &computer.off_limits).write;
        let writable = Writable {
            home: Path::new("/own"),
            cache: Path::new("/cache"),
            grants: &write,
        };
        let runtime = runtime_of(&invocation, &computer.off_limits, writable);
        let file = runtime.env.get(OsStr::new("MEMORY_FILE_PATH"));
        [
            computer.list(&write),
            computer.short(file.cloned().unwrap_or_default()),
        ]
    };
    assert_eq!(outcome(), ["", "/own/memory.jsonl"]);
    computer.add("node_modules/memory/dist/memory.jsonl");
    assert_eq!(outcome(), ["node_modules/memory/dist", ""]);
}

#[test]
fn history_and_env_files_are_proposed_only_where_they_are_plainly_needed() {
    check(&[
        (
            "uvx mcp-server-git --repository ~/repo",
            "",
            "repo repo/.git",
        ),
        ("python -m mcp_server_git -r repo", "", "repo repo/.git"),
        ("npx server-filesystem ~/repo", "", "repo"),
        (
            "PWD=~/app node --env-file=.env dist/index.js",
            "app app/.env",
            "",
        ),
        ("~/app/start.sh", "app app/.env", "logs"),
    ]);
}

#[test]
fn hosts_are_proposed_where_the_default_network_would_refuse_them() {
    let computer = computer();
    computer.add(".npmrc: registry=http://npm.corp:4873/");
    let mut wrong = Vec::new();
    for (line, hosts) in [
        (
            "tool postgresql://me:p@ss/word@db.example.com/shop",
            "db.example.com:5432",
        ),
        ("URL=mysql+pymysql://me@10.0.0.5/shop tool", "10.0.0.5:3306"),
        (
            "URL=jdbc:postgresql://[::1]:6432/shop tool",
            "localhost:6432",
        ),
        (
            "URL=mongodb://a.example.com,b.example.com:27018/x tool",
            "a.example.com:27017 b.example.com:27018",
        ),
        (
            r#"CONFIG='{"api": "http://nas.local/x"}' tool"#,
            "nas.local:80",
        ),
        (
            "tool --api=https://api.example.com:8443",
            "api.example.com:8443",
        ),
        (
            "DB_HOST=db DB_PORT=5433 REDIS_HOST=127.0.0.1 tool",
            "db:5433 localhost:6379",
        ),
        ("PGHOST=db.example.com tool", "db.example.com:5432"),
        ("PGPORT=5433 tool", "localhost:5433"),
        ("tool --host db --port 9000", "db:9000"),
        ("KAFKA_BROKERS=a:9093,b tool", "a:9093 b:9092"),
        ("DSN='host=db dbname=shop' tool", "db:5432"),
        ("DSN='Server=tcp:db,1433;Database=shop' tool", "db:1433"),
        ("npx server", "npm.corp:4873"),
        (
            "API=https://api.example.com MODEL=llama3:8 tool http://203.0.113.5/",
            "",
        ),
        (
            "HOST=127.0.0.1 PORT={port} URL=http://localhost:{port}/mcp tool",
            "",
        ),
        (
            "HOST=0.0.0.0 PORT=3000 CORS_ORIGIN=http://localhost:5173 tool",
            "",
        ),
        (
            "URL=mongodb+srv://me@cluster.example.com tool http://169.254.0.9/",
            "",
        ),
    ] {
        let grants = propose(&computer.invocation(line), &computer.off_limits);
        let found: Vec<String> = grants.hosts.iter().map(ToString::to_string).collect();
        if found.join(" ") != hosts {
            wrong.push(format!("{line}: {found:?}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

fn word() -> impl Strategy<Value = String> {
    let starts = "|--db=|--directory=|--config=|file://|sqlite:///|-m |cd |; |&& . |2>|X=|$HOME/|é";
    let parts =
        "~ . .. / app dist index.js linked .local share tollbar .git loose.py shop.db Downloads";
    let start = select(starts.split('|').collect::<Vec<_>>());
    let path = prop::collection::vec(select(parts.split(' ').collect::<Vec<_>>()), 1..4);
    (start, path).prop_map(|(start, path)| format!("{start}{}", path.join("/")))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn no_command_is_given_what_is_off_limits_or_what_it_does_not_name(
        program in select(&["node", "python", "uv run", "uvx mcp-server-git", "sh -c", "env", "npm start"][..]),
        cwd in select(&["~", "~/app", "~/.local/share", "/"][..]),
        words in prop::collection::vec(word(), 0..5),
    ) {
        let computer = computer();
        let off_limits = &computer.off_limits;
        let words = if program == "sh -c" { format!("'{}'", words.join(" ")) } else { words.join(" ") };
        let invocation = computer.invocation(&format!("PWD={cwd} {program} {words}"));
        let grants = propose(&invocation, off_limits);
        let writable = Writable { home: Path::new("/home"), cache: Path::new("/cache"), grants: &grants.write };
        let runtime = runtime_of(&invocation, off_limits, writable);

        for path in grants.read.iter().chain(&grants.write).chain(&runtime.read) {
            prop_assert_eq!(off_limits.check(path), Ok(path.clone()));
            prop_assert!(!off_limits.home.join(".ssh/id").starts_with(path));
        }
        prop_assert!(grants.read.iter().all(|path| !grants.write.contains(path)));
    }
}
