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
static UUID: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
/// A word, an abbreviation or a number. Names are made of a few long ones, and random text of many short ones.
static PIECE: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+|[0-9]+"));
/// For each letter from a to z, the letters that often follow it in English words.
#[rustfmt::skip]
const USUAL_FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aceijlorsuy", "acehiklmorstu", "adeilnorstu", "abcdefgiklmnopqrstvwxy", "aefilorstu",
    "aehilnorsu", "aeiort", "abcdefglmnoprstvxz", "aeou", "aeils", "acdeilopstuy", "abdeimopsuy",
    "acdefgiklnopstuv", "abcdfgiklmnoprstuvw", "adehiloprstuy", "lu", "acdefgiklmnoprstuvy", "acefghiklmnopqstuy",
    "acdefhilmnoprstuwy", "abcdefgilmnoprst", "aeio", "aehinors", "ceipt", "einpst", "ae",
];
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

pub fn is_issued_key(word: &str) -> bool {
    ISSUED_KEY.is_match(word)
}

/// Whether one word looks like a key that a service issued.
pub fn is_token(word: &str) -> bool {
    let has_letters = word.contains(|c: char| c.is_ascii_alphabetic());
    let mut runs = word.split(|c: char| !c.is_ascii_alphanumeric());
    is_issued_key(word)
        || UUID.is_match(word)
        || runs.any(|run| is_random(run, has_letters))
        || is_unlike_words(word)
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
    let is_choppy = pieces >= 5 && length < pieces * 3;
    let is_hex = length >= 12 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_long = length >= 32 || length >= 20 && digits > 0 || length >= 16 && digits > 8;
    is_choppy || is_hex || is_long
}

/// Whether a word has too many of the things that are rare in names: odd pairs of letters, and very short pieces.
fn is_unlike_words(word: &str) -> bool {
    if word.len() < 12
        || !word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+/=_-".contains(c))
    {
        return false;
    }
    let runs: Vec<&str> = word
        .split(['+', '/', '=', '_', '-'])
        .filter(|run| !run.is_empty())
        .collect();
    // Names join short abbreviations, mostly in one case. In Base64, both cases occur and separators are rare.
    let has_both_cases = word.contains(char::is_lowercase) && word.contains(char::is_uppercase);
    if runs.len() > 1 && !(has_both_cases && word.len() >= runs.len() * 5) {
        return false;
    }
    let oddities: usize = runs.into_iter().map(oddities_in).sum();
    oddities >= 5 && oddities * 4 >= word.len()
}

fn oddities_in(run: &str) -> usize {
    let is_odd_pair = |pair: &&[u8]| {
        pair[0].is_ascii_lowercase()
            && !USUAL_FOLLOWERS[usize::from(pair[0] - b'a')]
                .as_bytes()
                .contains(&pair[1])
    };
    let in_piece = |piece: &str| {
        let is_very_short = piece.len() <= 2 && piece.len() < run.len();
        usize::from(is_very_short)
            + piece
                .to_lowercase()
                .as_bytes()
                .windows(2)
                .filter(is_odd_pair)
                .count()
    };
    PIECE
        .find_iter(run)
        .map(|piece| in_piece(piece.as_str()))
        .sum()
}
