//! Finds secrets in text and replaces them, whether they stand plain, JSON-escaped, percent-encoded or in Base64.
//!
//! Nearly all text holds no secret, so the search has two steps. One fast pass looks for an anchor of any secret: a
//! piece that every spelling contains. Only then is the text matched against that secret's spellings.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::{Regex, RegexBuilder};
use tollbar_secrecy::base64;

/// A shorter secret is found only as a whole word, since its characters also occur by chance.
const SHORT_BYTES: usize = 6;
/// A still shorter one would garble every text, and could be guessed anyway.
const SHORTEST_BYTES: usize = 4;
/// Passwords that programs come with. Masking them in prose would garble it, and would tell the reader the password.
const STOCK_PASSWORDS: [&str; 12] = [
    "changeme",
    "default",
    "development",
    "docker",
    "elastic",
    "example",
    "mariadb",
    "mongodb",
    "oracle",
    "password",
    "postgres",
    "secret",
];
/// Words that clients must find as they are in a message, and that are no secret in any text.
const PROTOCOL_WORDS: [&str; 14] = [
    "assistant",
    "boolean",
    "complete",
    "content",
    "description",
    "integer",
    "message",
    "number",
    "object",
    "private",
    "public",
    "resource",
    "string",
    "warning",
];
const ANCHOR_BYTES: usize = 12;
/// The vector search handles this many at full width, and is not used at all beyond twice as many.
const ANCHORS_PER_SEARCH: usize = 32;
/// How much text on each side of a match its bounds depend on.
const CONTEXT_BYTES: usize = 64;
/// How JSON writers escape the two symbols of Base64.
const ESCAPED_IN_BASE64: [(&str, &str); 3] = [(r"\/", "/"), (r"\u002B", "+"), (r"\u002b", "+")];
/// The most that one character grows by being escaped twice: `/` becomes `\\u002f`.
pub const GROWTH: usize = 7;

/// Where a match may start and end.
#[derive(Clone, Copy, PartialEq)]
enum Bounds {
    Anywhere,
    WholeWord,
    /// Not a part of a longer number.
    WholeNumber,
    /// The whole text, or a value as in `NAME=value`, `"name": "value"` and `user:value@host`.
    Value,
    /// `/home/ada` is not the start of `/home/adam`.
    EndOfName,
}

pub struct Secret {
    /// What the owner knows it by, such as its variable's name.
    pub name: String,
    value: String,
    bounds: Bounds,
    anchors: Vec<String>,
    /// Empty if it is not looked for in Base64.
    base64_anchors: Vec<String>,
    spellings: OnceLock<Regex>,
}

pub struct Mask {
    /// Longest first, so that a secret inside another does not leave the rest of that one showing.
    secrets: Vec<Secret>,
    /// Together they find every anchor. Empty without secrets.
    searches: Vec<AhoCorasick>,
    placeholder: &'static str,
}

impl Mask {
    /// Takes names and values. Each line of a value is a secret of its own, as programs print them apart.
    pub fn of_secrets<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Mask {
        let lines = secrets
            .into_iter()
            .flat_map(|(name, value)| value.lines().map(move |line| (name, line.trim())));
        let bounded = lines.filter_map(|(name, line)| Some((name, line, bounds_of(line)?)));
        Mask::new(bounded.collect(), "[secret]")
    }

    /// Writes the home folder as `~`, which hides its owner's name.
    pub fn of_home(home: &str) -> Mask {
        let home = home.trim_end_matches(['/', '\\']);
        let entries =
            (home.len() >= SHORTEST_BYTES).then_some(("the home folder", home, Bounds::EndOfName));
        Mask::new(entries.into_iter().collect(), "~")
    }

    fn new(mut entries: Vec<(&str, &str, Bounds)>, placeholder: &'static str) -> Mask {
        entries.sort_by_key(|(_, value, _)| (std::cmp::Reverse(value.len()), *value));
        entries.dedup_by_key(|(_, value, _)| *value);
        let mut escaped_anchors = Vec::new();
        let secret = |(name, value, bounds): (&str, &str, Bounds)| Secret {
            name: name.to_owned(),
            value: value.to_owned(),
            bounds,
            anchors: anchors_of(value, &mut escaped_anchors),
            base64_anchors: base64_anchors_of(value, bounds),
            spellings: OnceLock::new(),
        };
        let secrets: Vec<Secret> = entries.into_iter().map(secret).collect();

        let mut anchors: Vec<&String> = secrets
            .iter()
            .flat_map(|secret| secret.anchors.iter().chain(&secret.base64_anchors))
            .collect();
        anchors.sort();
        anchors.dedup();
        // Only a leftmost search uses the vector instructions.
        let search = |anchors: &[&String]| {
            AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .build(anchors)
                .expect("a few short patterns fit")
        };
        let searches = anchors.chunks(ANCHORS_PER_SEARCH).map(search).collect();
        Mask {
            secrets,
            searches,
            placeholder,
        }
    }

    pub fn secret(&self, index: usize) -> &Secret {
        &self.secrets[index]
    }

    pub fn longest_bytes(&self) -> usize {
        self.secrets.first().map_or(0, |secret| secret.value.len())
    }

    /// The indexes of the secrets that a text spells, in ascending order. It may be raw JSON.
    pub fn found_in(&self, text: &str) -> Vec<usize> {
        if !self.searches.iter().any(|search| search.is_match(text)) {
            return Vec::new();
        }
        let is_found = |secret: &Secret| secret.is_spelled_in(text) || secret.is_in_base64(text);
        (0..self.secrets.len())
            .filter(|index| is_found(&self.secrets[*index]))
            .collect()
    }

    /// Replaces one secret. `None` if the text does not hold it.
    pub fn replace(&self, index: usize, text: &str) -> Option<String> {
        let secret = &self.secrets[index];
        let spelled = secret.replace_spelled(text, self.placeholder);
        let encoded =
            secret.replace_in_base64(spelled.as_deref().unwrap_or(text), self.placeholder);
        encoded.or(spelled)
    }

    /// Replaces every secret.
    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let replace =
            |text: Cow<'a, str>, index| self.replace(index, &text).map_or(text, Cow::Owned);
        self.found_in(text).into_iter().fold(text.into(), replace)
    }
}

impl Secret {
    fn is_spelled_in(&self, text: &str) -> bool {
        self.anchors.iter().any(|anchor| text.contains(anchor))
            && self.spellings().is_match(text.as_bytes())
    }

    /// The text may be raw JSON, whose escapes would cut a run of Base64 short.
    fn is_in_base64(&self, text: &str) -> bool {
        if !self.has_base64_anchor(text) {
            return false;
        }
        let mut unescaped = text.to_owned();
        for (escape, symbol) in ESCAPED_IN_BASE64 {
            unescaped = unescaped.replace(escape, symbol);
        }
        self.replace_in_base64(&unescaped, "").is_some()
    }

    fn has_base64_anchor(&self, text: &str) -> bool {
        self.base64_anchors
            .iter()
            .any(|anchor| text.contains(anchor))
    }

    fn replace_spelled(&self, text: &str, placeholder: &str) -> Option<String> {
        let ranges = self.ranges_in(text.as_bytes()).into_iter();
        splice(text, ranges.map(|range| (range, placeholder)))
    }

    fn replace_in_base64(&self, text: &str, placeholder: &str) -> Option<String> {
        static RUN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("[A-Za-z0-9+/_-]{8,}").expect("it is a valid pattern"));
        if !self.has_base64_anchor(text) {
            return None;
        }
        let overwritten = |range: Range<usize>| {
            let run = Some(&text[range.clone()]).filter(|run| self.has_base64_anchor(run))?;
            let masked = base64::overwrite(run, placeholder, |bytes| self.ranges_in(bytes))?;
            Some((range, masked))
        };
        let runs = RUN.find_iter(text.as_bytes()).map(|run| run.range());
        splice(text, runs.filter_map(overwritten))
    }

    /// Where it is spelled within its bounds, in a text or a binary file.
    fn ranges_in(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let is_within_bounds = |range: &Range<usize>| {
            let before = &bytes[range.start.saturating_sub(CONTEXT_BYTES)..range.start];
            let after = &bytes[range.end..bytes.len().min(range.end + CONTEXT_BYTES)];
            self.bounds.allow(
                &String::from_utf8_lossy(before),
                &String::from_utf8_lossy(after),
            )
        };
        let ranges = self.spellings().find_iter(bytes).map(|found| found.range());
        ranges.filter(is_within_bounds).collect()
    }

    fn spellings(&self) -> &Regex {
        self.spellings.get_or_init(|| {
            let pattern: String = self.value.chars().map(spellings_of).collect();
            let built = RegexBuilder::new(&pattern).size_limit(usize::MAX).build();
            built.expect("every character is escaped")
        })
    }
}

/// Puts each new text in place of its range. `None` if there is none.
fn splice(
    text: &str,
    edits: impl Iterator<Item = (Range<usize>, impl AsRef<str>)>,
) -> Option<String> {
    let mut spliced = String::new();
    let mut copied = 0;
    for (range, new) in edits {
        spliced.push_str(&text[copied..range.start]);
        spliced.push_str(new.as_ref());
        copied = range.end;
    }
    (copied > 0).then(|| spliced + &text[copied..])
}

impl Bounds {
    fn allow(self, before: &str, after: &str) -> bool {
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        match self {
            Bounds::Anywhere => true,
            Bounds::WholeWord => {
                !before.ends_with(char::is_alphanumeric)
                    && !after.starts_with(char::is_alphanumeric)
            }
            Bounds::WholeNumber => {
                let is_digit = |c: char| c.is_ascii_digit();
                let before = before.strip_suffix('.').unwrap_or(before);
                let after = after.strip_prefix('.').unwrap_or(after);
                // The digits of `%20` belong to an escape.
                let follows_escape = before.rfind('%').is_some_and(|at| at + 3 == before.len());
                (follows_escape || !before.ends_with(is_digit)) && !after.starts_with(is_digit)
            }
            Bounds::Value => {
                let unquoted = before.trim_end_matches(['"', '\'', '\\']);
                let is_quoted = unquoted.len() < before.len();
                let before = if is_quoted {
                    unquoted.trim_end()
                } else {
                    before
                };
                let is_whole_text = before.is_empty() && after.is_empty();
                is_whole_text || before.ends_with([':', '=']) && !after.starts_with(is_in_name)
            }
            Bounds::EndOfName => !after.starts_with(is_in_name),
        }
    }
}

/// `None` for what cannot be masked: a few characters, or a short word such as `none`.
fn bounds_of(secret: &str) -> Option<Bounds> {
    match secret.len() {
        _ if PROTOCOL_WORDS.contains(&secret) => None,
        SHORT_BYTES.. if secret.chars().all(|c| c.is_ascii_digit() || c == '.') => {
            Some(Bounds::WholeNumber)
        }
        _ if STOCK_PASSWORDS.contains(&secret) => Some(Bounds::Value),
        SHORT_BYTES.. => Some(Bounds::Anywhere),
        SHORTEST_BYTES.. if !secret.chars().all(char::is_alphabetic) => Some(Bounds::WholeWord),
        _ => None,
    }
}

/// Encoders leave letters and digits alone or, rarely, escape every character. So the anchors are the end of the
/// secret's longest run of them, and one character in its escaped forms. Secrets share those characters, which are
/// kept in `escaped`, because each further anchor slows the search.
fn anchors_of(secret: &str, escaped: &mut Vec<u8>) -> Vec<String> {
    let run = longest_run(secret);
    let Some((_, candidates)) = run
        .as_bytes()
        .split_last()
        .filter(|(_, rest)| !rest.is_empty())
    else {
        // The empty anchor is in every text.
        return vec![String::new()];
    };
    let shared = escaped
        .iter()
        .copied()
        .find(|byte| candidates.contains(byte));
    let byte = shared.unwrap_or(candidates[0]);
    if shared.is_none() {
        escaped.push(byte);
    }
    vec![
        run[run.len().saturating_sub(ANCHOR_BYTES)..].to_owned(),
        format!("u00{byte:02x}"),
        format!("u00{byte:02X}"),
        format!("%{byte:02x}%"),
        format!("%{byte:02X}%"),
    ]
}

/// The three spellings in Base64 of a piece of the secret. Letters and digits are preferred, since a file that
/// escapes the rest leaves those alone. Short secrets occur in any large file by chance, and the home folder is no secret.
fn base64_anchors_of(secret: &str, bounds: Bounds) -> Vec<String> {
    if matches!(bounds, Bounds::WholeWord | Bounds::EndOfName) {
        return Vec::new();
    }
    let run = longest_run(secret);
    let piece = if run.len() >= SHORT_BYTES {
        run
    } else {
        secret
    };
    let start = piece.len().saturating_sub(ANCHOR_BYTES);
    base64::spellings(&piece.as_bytes()[start..]).into()
}

/// Of letters and digits.
fn longest_run(secret: &str) -> &str {
    let runs = secret.split(|c: char| !c.is_ascii_alphanumeric());
    runs.max_by_key(|run| run.len()).unwrap_or_default()
}

/// A pattern for one character: itself, or escaped any number of times for JSON or for a URL.
fn spellings_of(c: char) -> String {
    let percent_encoded = |byte: u8| format!("%(?:25)*{}", in_either_case(&format!("{byte:02x}")));
    let json_escaped = |unit: &u16| format!(r"\\+u{}", in_either_case(&format!("{unit:04x}")));
    let literal = regex::escape(&c.to_string());
    let mut spellings: Vec<String> = vec![
        c.to_string().bytes().map(percent_encoded).collect(),
        c.encode_utf16(&mut [0; 2])
            .iter()
            .map(json_escaped)
            .collect(),
    ];
    match c {
        ' ' => spellings.push(r"\+".into()),
        '\t' => spellings.push(r"\\+t".into()),
        '"' | '\'' | '/' | '\\' => spellings.push(format!(r"\\+{literal}")),
        _ => {}
    }
    spellings.push(literal);
    format!("(?:{})", spellings.join("|"))
}

fn in_either_case(hex: &str) -> String {
    hex.chars()
        .map(|digit| format!("[{digit}{}]", digit.to_ascii_uppercase()))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tollbar_mcp::json;

    use super::*;

    fn escaped(text: &str) -> String {
        let quoted = json::quote(text);
        quoted[1..quoted.len() - 1].to_owned()
    }

    fn spellings(secret: &str) -> Vec<String> {
        let in_query: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        vec![
            secret.to_owned(),
            escaped(secret),
            escaped(&escaped(secret).replace('/', "\\/")),
            secret
                .encode_utf16()
                .map(|unit| format!("\\u{unit:04X}"))
                .collect(),
            secret.bytes().map(|byte| format!("%{byte:02x}")).collect(),
            in_query.replace("%2F", "/"),
            in_query.replace('+', "%20").replace('%', "%25"),
        ]
    }

    #[test]
    fn a_short_secret_is_masked_only_as_a_word() {
        let mask = Mask::of_secrets([("PIN", "4821"), ("AUTH", "none"), ("KEY", "1")]);
        assert_eq!(
            mask.apply("pin=4821, id 148210, none, 1"),
            "pin=[secret], id 148210, none, 1"
        );
    }

    #[test]
    fn a_number_is_not_masked_inside_another() {
        let mask = Mask::of_secrets([("PIN", "839201")]);
        let text = "pin839201, a%20839201. 1783920145 0.839201 839201.5";
        assert_eq!(
            mask.apply(text),
            "pin[secret], a%20[secret]. 1783920145 0.839201 839201.5"
        );
    }

    #[test]
    fn a_stock_password_is_masked_as_a_value_and_not_in_prose() {
        let mask = Mask::of_secrets([("PASSWORD", "postgres")]);
        let text =
            r#"Note: postgres needs {"PASSWORD": "postgres"} or postgresql://me:postgres@db."#;
        let masked =
            r#"Note: postgres needs {"PASSWORD": "[secret]"} or postgresql://me:[secret]@db."#;
        assert_eq!(mask.apply(text), masked);
    }

    #[test]
    fn a_secret_inside_another_leaves_none_of_it_showing() {
        let mask = Mask::of_secrets([
            ("PASSWORD", "hunter22"),
            ("URL", "db://ada:hunter22@inner.example"),
        ]);
        assert_eq!(
            mask.apply("db://ada:hunter22@inner.example, hunter22"),
            "[secret], [secret]"
        );
    }

    #[test]
    fn the_home_folder_is_not_the_start_of_a_longer_name() {
        let mask = Mask::of_home("/home/ada/");
        assert_eq!(
            mask.apply("/home/ada/x.py, /home/adam, '/home/ada'"),
            "~/x.py, /home/adam, '~'"
        );
        assert_eq!(Mask::of_home("/").apply("/etc"), "/etc");
        assert_eq!(
            Mask::of_home(r"C:\Users\ada").apply(r"'C:\\Users\\ada\\x'"),
            r"'~\\x'"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn every_spelling_of_a_secret_is_masked(secret in "[a-zJ0-9/+=&%\"\\\\é😀][a-zJ0-9/+=&% \"\\\\é😀]{5,14}[a-z=é]") {
            let mask = Mask::of_secrets([("KEY", &*secret), ("OTHER", "another-secret")]);
            for spelling in spellings(&secret) {
                let text = format!("<{spelling}>");
                prop_assert_eq!(mask.apply(&text), "<[secret]>", "{}", spelling);
            }
        }
    }
}
