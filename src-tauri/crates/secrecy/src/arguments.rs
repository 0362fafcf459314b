//! Moves the secrets in a command's arguments into its variables, where they can be stored as secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::scan::{self, Found};
use crate::{logins, names, pattern};

/// How the name of a variable starts if it was made for an argument.
pub const LIFTED_PREFIX: &str = "ARG_";

/// Tollbar's `{env:NAME}`, or a `${NAME}` or `$NAME` that the program or its shell fills in.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{env:(\w+)\}|\$\{(\w+)\}|^\$([A-Z][A-Z_]*)$"));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^-{0,2}([A-Za-z_][\w.-]*)="));
/// The next part of a connection string, or the next word of a line for a shell.
static GOES_ON: LazyLock<Regex> = LazyLock::new(|| pattern(r";\s*[\w ]+=|\s"));
static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:--headers?=)?([\w-]+): *"));
static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w.@-]*[A-Za-z][\w.@-]*:"));

/// What stands for a variable's value in an argument, until launch.
pub fn reference_to(name: &str) -> String {
    format!("{{env:{name}}}")
}

/// An argument as the program gets it. A value is never searched for further references.
pub fn with_values(argument: &str, env: &BTreeMap<String, String>) -> String {
    static OWN_REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{env:([\w.-]+)\}"));
    if !argument.contains("{env:") {
        return argument.into();
    }
    let value = |found: &Captures| {
        env.get(&found[1])
            .cloned()
            .unwrap_or_else(|| found[0].into())
    };
    OWN_REFERENCE.replace_all(argument, value).into_owned()
}

/// Replaces each secret in `args` by a reference to a variable, which it adds to `env`. Returns the names of all the
/// variables that stand where a secret belongs, those that stood there already too.
pub fn lift_secrets(
    program: &str,
    args: &mut [String],
    env: &mut BTreeMap<String, String>,
) -> BTreeSet<String> {
    let mut secret_names = BTreeSet::new();
    let written_args: Vec<String> = args.iter_mut().map(std::mem::take).collect();
    let mut words = vec![program];
    words.extend(written_args.iter().map(String::as_str));
    for (index, argument) in (1..).zip(args) {
        let written = words[index];
        let mut copied = 0;
        for Found { name, range } in find(&words, index) {
            let secret = &written[range.clone()];
            if REFERENCE.is_match(secret) {
                let references = REFERENCE.captures_iter(secret);
                secret_names
                    .extend(references.filter_map(|it| {
                        Some(it.iter().skip(1).flatten().next()?.as_str().into())
                    }));
                continue;
            }
            let name = free_name(&name, secret, env);
            argument.push_str(&written[copied..range.start]);
            argument.push_str(&reference_to(&name));
            copied = range.end;
            env.insert(name.clone(), secret.into());
            secret_names.insert(name);
        }
        argument.push_str(&written[copied..]);
    }
    secret_names
}

fn free_name(called: &str, secret: &str, env: &BTreeMap<String, String>) -> String {
    let wanted = format!("{LIFTED_PREFIX}{}", names::in_capitals(called));
    let mut name = wanted.clone();
    let mut number = 1;
    while env.get(&name).is_some_and(|value| value != secret) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
}

/// The secrets in one argument of a command, whose first word is its program.
fn find(words: &[&str], index: usize) -> Vec<Found> {
    let argument = words[index];
    let option =
        Some(words[index - 1]).filter(|before| before.starts_with('-') && !before.contains('='));
    let password = || Some(("password", logins::password_start(words, index)?));
    if let Some((name, start)) = value_to_the_end(argument, option).or_else(password) {
        return vec![Found::in_text(argument, name, start..argument.len())];
    }
    if option.is_some_and(|option| names::marks_as_identifier(option, argument)) {
        return Vec::new();
    }
    let mut found = scan::find(argument);
    for unnamed in found.iter_mut().filter(|found| found.name.is_empty()) {
        unnamed.name = option
            .filter(|option| option.starts_with("--"))
            .unwrap_or_default()
            .into();
    }
    found
}

/// The name and the start of a secret that takes up the rest of its argument, whatever characters it has.
fn value_to_the_end<'a>(argument: &'a str, option: Option<&'a str>) -> Option<(&'a str, usize)> {
    let named_by = |prefix: &Regex| {
        let found = prefix.captures(argument)?;
        let name = found.get(1)?.as_str();
        let start = found[0].len();
        names::marks_as_secret(name, &argument[start..]).then_some((name, start))
    };
    match option {
        Some(option) if !argument.starts_with("--") && names::marks_as_secret(option, argument) => {
            Some((option, 0))
        }
        Some("-H" | "--header" | "--headers") => named_by(&HEADER),
        Some("-u" | "--user") if !argument.contains(['/', '\\']) => {
            Some(("password", LOGIN.find(argument)?.end()))
        }
        _ if argument.starts_with("--header") => named_by(&HEADER),
        Some("-e" | "--env") => named_by(&ASSIGNMENT),
        _ if argument.starts_with('-') || !GOES_ON.is_match(argument) => named_by(&ASSIGNMENT),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lifted(args: &[&str]) -> (Vec<String>, BTreeMap<String, String>) {
        let mut args: Vec<String> = args.iter().map(|argument| argument.to_string()).collect();
        let mut env = BTreeMap::new();
        lift_secrets("run", &mut args, &mut env);
        (args, env)
    }

    #[test]
    fn a_secret_is_replaced_by_a_reference_that_gives_the_argument_back() {
        for (args, last) in [
            (&["--api-key", "a b;c"][..], "{env:ARG_API_KEY}"),
            (&["--password=a b;c"], "--password={env:ARG_PASSWORD}"),
            (
                &["-e", "GITHUB_TOKEN=abc"],
                "GITHUB_TOKEN={env:ARG_GITHUB_TOKEN}",
            ),
            (
                &["-H", "Authorization: Bearer abc"],
                "Authorization: Bearer {env:ARG_AUTHORIZATION}",
            ),
            (
                &["--header", "X-Api-Key:abc"],
                "X-Api-Key:{env:ARG_X_API_KEY}",
            ),
            (&["-p", "Shortpw123"], "{env:ARG_PASSWORD}"),
            (&["mysql-mcp", "-p", "hunter2"], "{env:ARG_PASSWORD}"),
            (&["-u", "root", "-p", "hunter2"], "{env:ARG_PASSWORD}"),
            (&["--user=root", "-p", "20240131"], "{env:ARG_PASSWORD}"),
            (&["-U", "sa", "-P", "hunter2"], "{env:ARG_PASSWORD}"),
            (&["-uroot", "-phunter2"], "-p{env:ARG_PASSWORD}"),
            (&["mysql", "-pletmein"], "-p{env:ARG_PASSWORD}"),
            (
                &["-c", "db -p 'a b' -h far -u me"],
                "db -p '{env:ARG_PASSWORD}' -h far -u me",
            ),
            (
                &["-c", "mysql -p'letmein' shop"],
                "mysql -p'{env:ARG_PASSWORD}' shop",
            ),
            (&["-u", "me:pw"], "me:{env:ARG_PASSWORD}"),
            (&["sk-owners-own-0123456789"], "{env:ARG_SECRET}"),
            (&["--profile", "Zk3j9XqL0pW7vB2nR8tY"], "{env:ARG_PROFILE}"),
            (
                &["postgres://me:pw@db/shop"],
                "postgres://me:{env:ARG_PASSWORD}@db/shop",
            ),
            (
                &["https://example.com/Zk3j9XqL0pW7vB2nR8tY/sse"],
                "https://example.com/{env:ARG_KEY}/sse",
            ),
            (
                &["Password=pw;Server=db"],
                "Password={env:ARG_PASSWORD};Server=db",
            ),
            (
                &["-c", "run --token abc --verbose"],
                "run --token {env:ARG_TOKEN} --verbose",
            ),
            (
                &["--config", r#"{"apiKey":"a\"b","n":1}"#],
                r#"{"apiKey":"{env:ARG_API_KEY}","n":1}"#,
            ),
            (
                &["--config", r#""{\"apiKey\":\"abc\"}""#],
                r#""{\"apiKey\":\"{env:ARG_API_KEY}\"}""#,
            ),
            (
                &[r#"{"a":{"token":"one"},"b":{"token":"two"}}"#],
                r#"{"a":{"token":"{env:ARG_TOKEN}"},"b":{"token":"{env:ARG_TOKEN_2}"}}"#,
            ),
        ] {
            let (shown, env) = lifted(args);
            assert_eq!(shown.last().unwrap(), last);
            assert_eq!(&with_values(last, &env), args.last().unwrap());
            let again: Vec<&str> = shown.iter().map(String::as_str).collect();
            assert_eq!(lifted(&again), (shown.clone(), BTreeMap::new()));
        }
    }

    #[test]
    fn ordinary_arguments_stay() {
        let args = [
            &[
                "-y",
                "@modelcontextprotocol/server-filesystem@2025.8.21",
                "/tmp/a1B2c3D4e5/files",
            ][..],
            &[
                "--no-auth",
                "server.js",
                "--max-tokens",
                "4096",
                "--key-file",
                "key.pem",
                "--token",
                "--verbose",
            ],
            &[
                "run",
                "-e",
                "GITHUB_TOKEN",
                "-u",
                "1000:1000",
                "ghcr.io/acme/auth:latest",
                "--port",
                "{port}",
            ],
            &[
                "--from",
                "git+https://example.com/a/b@0123456789abcdef0123456789abcdef01234567",
            ],
            &[
                "--header",
                "X-Region: europe-west",
                "https://example.com/mcp?format=markdown",
            ],
            &[
                "--header",
                "Authorization:${AUTH}",
                "--config",
                r#"{"depth": 2}"#,
            ],
        ];
        for args in args {
            assert_eq!(lifted(args).1, BTreeMap::new());
        }
    }

    #[test]
    fn ports_packages_paths_and_ids_stay() {
        for line in [
            "mysql-mcp -u root -p 3306 -P 3307 -port 3308",
            "mysql -u root -p --batch",
            "redis-mcp -p {port} -p ${REDIS_PORT} -p stdio -p ./data",
            "docker run -u app -p 127.0.0.1:8080:80/tcp postgres",
            "npx -p mysql-tools serve -u root",
            "python -u server.py -p reports",
            "/home/oracle/bin/notes -p reports",
            "notes --team-id 3f2504e0-4f89-11d3-9a0c-0305e82c3301 --base-id=appK7x2Qm9Zr4Lp8W",
        ] {
            let words: Vec<&str> = line.split(' ').collect();
            assert_eq!(lifted(&words).1, BTreeMap::new(), "{line}");
            assert_eq!(lifted(&["-c", line]).1, BTreeMap::new(), "{line}");
        }
    }

    #[test]
    fn a_variable_that_stands_where_a_secret_belongs_is_named() {
        let mut args = [
            "--api-key",
            "{env:A}",
            "--region",
            "{env:B}",
            "-H",
            "Cookie:${C}",
        ]
        .map(String::from);
        assert_eq!(
            lift_secrets("run", &mut args, &mut BTreeMap::new()),
            BTreeSet::from(["A".into(), "C".into()])
        );
    }
}
