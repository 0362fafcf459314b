//! Finds the secrets inside a text: JSON, a URL, a connection string or a line for a shell.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::{logins, names, pattern, shapes, urls};

/// What comes before a value: `"name":`, `name=`, `Name: ` or `--name `.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([A-Za-z_][\w.-]*)(?:\\*["']\s*:\s*|=|:[ ]+)|(?:^|\s)--?([A-Za-z][\w-]*)[ ]+"#)
});
static UNQUOTED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:(?:Bearer|Basic|Token) +)?(?:\$?\{[\w:]+\}|[^\s;&,"'{}\[\]])+"#)
});
static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)^(?:bearer|basic|token) +"));
/// Each holds a secret in its one group: a PEM key, a bearer token, and the password in an address for Go's MySQL
/// driver, for ODBC and for Oracle.
static KNOWN_FORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?sx) (-----BEGIN[A-Z\ ]*PRIVATE\ KEY-----.*?-----END[A-Z\ ]*-----)
        | \bBearer\ +([^\s"'\\,]{8,})
        | \w:(\S+)@tcp\(
        | \b(?i:pwd|password)=\{([^{}"]*[^\w:{}"][^{}"]*)\}
        | (?:^|[\s:=])\w+/([^\s/@]+)@(?://)?[\w.-]+:\d{2,5}(?:[/:]|$)"#,
    )
});
/// A word, after any `name=`. A reference to a variable is matched apart, so that its name is not taken for a word.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\$?\{[\w:]+\}|(?:-{0,2}([A-Za-z_][\w.-]{0,40})=\b)?([^\s"',;&{}\[\]()<>]+)"#)
});
/// A word of a line for a shell, without its quotes.
static SHELL_WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""([^"]*)"|'([^']*)'|([^\s;&|]+)"#));

pub struct Found {
    /// What the text calls it. Empty if it has no name.
    pub name: String,
    pub range: Range<usize>,
}

impl Found {
    /// Leaves out a scheme such as `Bearer`, which is no secret.
    pub fn in_text(text: &str, name: &str, range: Range<usize>) -> Found {
        let scheme = SCHEME
            .find(&text[range.clone()])
            .map_or(0, |scheme| scheme.end());
        Found {
            name: name.into(),
            range: range.start + scheme..range.end,
        }
    }
}

/// In the order of the text. Where two overlap, the one found by the surer sign counts.
pub fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::<Found>::new();
    for next in urls::find(text)
        .into_iter()
        .chain(named(text))
        .chain(known_forms(text))
        .chain(passwords_in_line(text))
        .chain(tokens(text))
    {
        let at = found.partition_point(|earlier| earlier.range.end <= next.range.start);
        let is_free = found
            .get(at)
            .is_none_or(|later| later.range.start >= next.range.end);
        if is_free && !next.range.is_empty() {
            found.insert(at, next);
        }
    }
    found
}

fn named(text: &str) -> impl Iterator<Item = Found> {
    named_values(text)
        .filter(|(name, range)| names::marks_as_secret(name, &text[range.clone()]))
        .map(|(name, range)| Found::in_text(text, name, range))
}

/// Each name in the text, and where its value is.
fn named_values(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    NAME.captures_iter(text).filter_map(move |before| {
        let name = before.get(1).or(before.get(2))?.as_str();
        let range = value_at(text, before.get(0)?.end())?;
        let value = &text[range.clone()];
        let is_next_option = before.get(2).is_some() && value.starts_with('-');
        (!is_next_option).then_some((name, range))
    })
}

/// The value that starts here, without its quotes. In JSON that is itself in a JSON string, the quotes are escaped.
fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let escapes = rest.len() - rest.trim_start_matches('\\').len();
    let Some(quote) = rest[escapes..]
        .chars()
        .next()
        .filter(|c| matches!(c, '"' | '\''))
    else {
        return UNQUOTED_VALUE
            .find(rest)
            .map(|value| start..start + value.as_str().trim_end_matches('\\').len());
    };
    let start = start + escapes + 1;
    let inside = &text[start..];
    let is_closing = |at: &usize| {
        let backslashes = at - inside[..*at].trim_end_matches('\\').len();
        backslashes % (2 * escapes + 2) == escapes
    };
    let end = inside
        .match_indices(quote)
        .map(|(at, _)| at)
        .find(is_closing)?;
    Some(start..start + end - escapes)
}

fn known_forms(text: &str) -> impl Iterator<Item = Found> {
    KNOWN_FORM.captures_iter(text).filter_map(|form| {
        let secret = form.iter().skip(1).flatten().next()?;
        Some(Found {
            name: String::new(),
            range: secret.range(),
        })
    })
}

fn passwords_in_line(text: &str) -> Vec<Found> {
    let spans: Vec<_> = SHELL_WORD
        .captures_iter(text)
        .filter_map(|word| word.iter().skip(1).flatten().next())
        .collect();
    let words: Vec<&str> = spans.iter().map(|span| span.as_str()).collect();
    let password_in = |index: usize| {
        let start = spans[index].start() + logins::password_start(&words, index)?;
        let is_quoted = text[start..].starts_with(['"', '\'']);
        let range = if is_quoted {
            value_at(text, start)?
        } else {
            start..spans[index].end()
        };
        Some(Found {
            name: "password".into(),
            range,
        })
    };
    (0..words.len()).filter_map(password_in).collect()
}

fn tokens(text: &str) -> impl Iterator<Item = Found> {
    let identifier_starts: HashSet<usize> = named_values(text)
        .filter(|(name, range)| names::marks_as_identifier(name, &text[range.clone()]))
        .map(|(_, range)| range.start)
        .collect();
    WORD.captures_iter(text).filter_map(move |found| {
        let start = found.get(2)?.start();
        let word = found[2].trim_end_matches('\\');
        // URLs are searched part by part. After `@` comes a package's version, a commit or an image's digest.
        let is_something_else = word.contains("://")
            || word.contains(['@', '\\'])
            || word.starts_with("--")
            || word.starts_with("sha256:")
            || shapes::is_path(word)
            || identifier_starts.contains(&start);
        let name = found.get(1).map_or("", |name| name.as_str());
        (!is_something_else && shapes::is_token(word)).then(|| Found {
            name: name.into(),
            range: start..start + word.len(),
        })
    })
}
