//! Finds the password after `-p` in a command.
//!
//! That option also gives ports, packages and paths. So it counts after a database client or beside a user's name,
//! and elsewhere only if its value looks like a password.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::{pattern, shapes};

/// A program, package or image that signs in with a password.
static CLIENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?ix) ^[^=]*(?:arango|cassandra|clickhouse|couchbase|cqlsh|cypher-shell|influx|mariadb|mongo|mssql|mysql|neo4j
        |oracle|postgres|psql|redis|sqlcmd|sqlserver|sshpass)[^/\\\\=]*$",
    )
});
/// These take their password only in one word with the option, as in `-phunter2`.
static MYSQL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[/\\])(?:mysql|mariadb)(?:-?dump|-?admin)?(?:\.exe)?$"));
/// A long option with one dash, such as `-port=80`.
static LONG_OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^-p(?:[a-z_.-]+$|[\w.-]+=)"));
/// Python's `-u` is followed by a script or an option, and Docker's by a number.
static USER_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[A-Za-z_][\w.@-]*|\$?\{?[\w:]+\}|\$\w+)$"));
/// An option, a Python, a port, Docker's mapping of ports, a transport, or what is filled in for a port or a folder.
static OTHER_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^(?: [-\s].* | \.{0,2} | 3\.\d\d? | (?:[\d.]+:)*\d{1,5}(?:/tcp|/udp)? | stdio | sse | https? | tcp
        | .*[{$][\w:]*(?:port|buyer_dir)\b.* )$",
    )
});
/// How far from `-p` a client or a user is looked for, so that a very long text takes linear time.
const NEARBY_WORDS: usize = 32;
const USER_OPTIONS: [&str; 4] = ["-u", "-U", "--user", "--username"];

/// Where a password starts in the word at this index. `words` are a whole command, with its program.
pub fn password_start(words: &[&str], index: usize) -> Option<usize> {
    let word = words[index];
    let before = &words[index.saturating_sub(NEARBY_WORDS)..index];
    let is_signing_in = |before: &[&str]| {
        before.iter().any(|word| CLIENT.is_match(word))
            || (0..before.len()).any(|at| names_user(&before[at..]))
            || user_follows(&words[index + 1..])
    };
    if let [before @ .., option @ ("-p" | "-P")] = before {
        let is_password = *option == "-p" && looks_like_password(word)
            || !OTHER_VALUE.is_match(word) && !shapes::is_path(word) && is_signing_in(before);
        return is_password.then_some(0);
    }
    let joined = word.strip_prefix("-p")?;
    let joined = joined.strip_prefix('=').unwrap_or(joined);
    let is_password = !OTHER_VALUE.is_match(joined)
        && (before.iter().any(|word| MYSQL.is_match(word))
            || !LONG_OPTION.is_match(word) && is_signing_in(before));
    is_password.then_some(word.len() - joined.len())
}

/// No port, package or Python mixes capitals and digits in one word.
fn looks_like_password(word: &str) -> bool {
    word.len() >= 8
        && word.contains(|c: char| c.is_ascii_uppercase())
        && word.contains(|c: char| c.is_ascii_digit())
        && !word.contains(['/', '\\', '.', ':', '@', '-'])
}

/// Whether the words start with a user's name, as in `-u root`, `-uroot` and `--user=root`.
fn names_user(words: &[&str]) -> bool {
    match words {
        [option, name, ..] if USER_OPTIONS.contains(option) => {
            USER_NAME.is_match(name) && !name.ends_with(".py")
        }
        [word, ..] => ["--user=", "--username=", "-u"]
            .iter()
            .filter_map(|option| word.strip_prefix(option))
            .any(|name| USER_NAME.is_match(name)),
        [] => false,
    }
}

/// Whether a user is named among the options that come next. In `npx -p tools run -u me`, it is another program's.
fn user_follows(words: &[&str]) -> bool {
    let is_option = |at: usize| words[at].starts_with('-');
    (0..words.len().min(NEARBY_WORDS))
        .take_while(|&at| is_option(at) || at > 0 && is_option(at - 1))
        .any(|at| names_user(&words[at..]))
}
