//! What a value looks like, with no name to go by.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::pattern;

/// How well-known services begin their keys.
static ISSUED_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?: (?:[spr]k|gh[opsur]|github_pat|glpat|gsk|hf|lin_api|ntn|pplx|sbp|secret|shpat|tvly|whsec|xai|xapp
        |xox[a-z])[-_] | AIza | AKIA | eyJ ) [\w.+/=-]{10,}$",
    )
});
static UUID: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
/// A word, an abbreviation or a number. Names are made of a few long ones, and random text of many short ones.
static PIECE: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+|[0-9]+"));
static UNPRONOUNCEABLE: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)[b-df-hj-np-tv-xz]{7}"));
/// Base64 may start with a slash too, so a path from the root must start with a word.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?: ~[/\\] | \.\.?[/\\] | [A-Za-z]:[/\\] | \\\\\w | \$?\{\w+\}[/\\] | /\.?[A-Z]?[a-z_-]+\d?(?:[/.]|$) )
        | ^[\w.-]+(?:[/\\][\w.@-]+)+\.[a-z]{1,5}$",
    )
});

pub fn is_path(value: &str) -> bool {
    PATH.is_match(value)
}

/// Whether one word looks like a key that a service issued.
pub fn is_token(word: &str) -> bool {
    let has_letters = word.contains(|c: char| c.is_ascii_alphabetic());
    let mut runs = word.split(|c: char| !c.is_ascii_alphanumeric());
    ISSUED_KEY.is_match(word) || UUID.is_match(word) || runs.any(|run| is_random(run, has_letters))
}

/// Letters, digits and the symbols that password rules ask for, in one word.
pub fn is_password(value: &str) -> bool {
    value.len() >= 8
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(['!', '#', '$', '%', '^', '&', '*'])
        && !value.contains([' ', '/', '\\', '{', '['])
}

/// `run` is letters and digits only.
fn is_random(run: &str, is_beside_letters: bool) -> bool {
    let length = run.len();
    if length < 8 {
        return false;
    }
    let digits = run.bytes().filter(u8::is_ascii_digit).count();
    if digits == length {
        return length >= if is_beside_letters { 10 } else { 20 };
    }
    let pieces = PIECE.find_iter(run).count();
    let is_choppy =
        pieces >= 5 && length < pieces * 3 || digits > 0 && pieces >= 4 && length >= 12 && length < pieces * 4;
    let is_hex = length >= 12 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_long = length >= 32 || length >= 20 && digits > 0 || length >= 16 && digits > 8;
    is_choppy || is_hex || is_long || length >= 12 && UNPRONOUNCEABLE.is_match(run)
}
