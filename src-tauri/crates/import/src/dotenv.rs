//! `.env` files, as Node's and Python's dotenv read them.
//!
//! The Rust libraries follow the shell instead: they drop the backslashes of a Windows path, and
//! replace the `$…` in a password with nothing.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#""((?:\\"|[^"])*)"|'([^']*)'|`([^`]*)`|([^"'`\n][^\n]*?)?"#;
    // Text copied from a web page has no-break spaces.
    let space = "[ \t\u{a0}]";
    let pattern = format!(
        r"\A(?:export{space}+)?([A-Za-z_][\w.-]*){space}*={space}*(?:{value})(?:{space}+#[^\n]*)?{space}*(?:\n|\z)"
    );
    Regex::new(&pattern).expect("it is a valid pattern")
});

pub fn parse(text: &str) -> Result<BTreeMap<String, String>, String> {
    let (variables, first_bad_line) = read(text);
    match first_bad_line {
        Some(line) => Err(format!(
            "Line {line} is not NAME=value, or has a quote that is not closed."
        )),
        None => Ok(variables),
    }
}

/// Skips the lines that it cannot read, as a server's own library does.
pub fn parse_leniently(text: &str) -> BTreeMap<String, String> {
    read(text).0
}

fn read(text: &str) -> (BTreeMap<String, String>, Option<usize>) {
    let mut first_bad_line = None;
    let text = crate::text::with_unix_line_ends(text);
    let mut rest = text.trim_start();
    let mut variables = BTreeMap::new();
    while !rest.is_empty() {
        let line = || text[..text.len() - rest.len()].matches('\n').count() + 1;
        let Some(found) = ASSIGNMENT.captures(rest) else {
            if !rest.starts_with('#') {
                first_bad_line.get_or_insert_with(line);
            }
            rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
            continue;
        };
        let value = match (found.get(2), found.get(3).or(found.get(4)), found.get(5)) {
            (Some(path), ..) if path.as_str().get(1..3) == Some(":\\") => {
                path.as_str().replace("\\\\", "\\")
            }
            (Some(quoted), ..) => quoted.as_str().replace("\\n", "\n").replace("\\\"", "\""),
            (_, Some(literal), _) => literal.as_str().into(),
            // After `NAME= ` comes a comment, and after `NAME=` a value.
            (.., Some(bare))
                if bare.as_str().starts_with('#')
                    && rest[..bare.start()].ends_with([' ', '\t']) =>
            {
                String::new()
            }
            (.., bare) => bare.map_or("", |bare| bare.as_str().trim()).into(),
        };
        variables.insert(found[1].to_owned(), value);
        rest = rest[found[0].len()..].trim_start();
    }
    (variables, first_bad_line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_what_a_shell_would_eat() {
        let text = "# keys\r\nexport A = ab$cd#e # note\r\n\r\nB=C:\\new dir\\x\r\nC=\"one\\ntwo\"\nD='a\nb'\nE=\nF= # none\nG=\"C:\\new\"";
        let values: Vec<String> = parse(text).unwrap().into_values().collect();
        assert_eq!(
            values,
            [
                "ab$cd#e",
                "C:\\new dir\\x",
                "one\ntwo",
                "a\nb",
                "",
                "",
                "C:\\new"
            ]
        );
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        for text in ["A=1\n\nsk-secret\n", "A=1\n\nB=\"sk-secret\n"] {
            assert_eq!(
                parse(text).unwrap_err(),
                "Line 3 is not NAME=value, or has a quote that is not closed."
            );
        }
    }
}
