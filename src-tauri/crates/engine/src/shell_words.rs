//! Splits a pasted command line into words, and writes words back as a line.
//!
//! Shell-word libraries treat every backslash as an escape, which ruins Windows paths. Here a
//! backslash escapes only a space or a quote, and nothing in a word that holds a Windows path.

use std::collections::BTreeMap;

use crate::error::Error;

const SHELL_ONLY: [char; 6] = ['|', '&', ';', '<', '>', '`'];

#[derive(Default)]
pub struct Words {
    pub env: BTreeMap<String, String>,
    pub command: String,
    pub args: Vec<String>,
}

pub fn read(line: &str) -> Result<Words, Error> {
    read_words(line, false)
}

/// Leaves each `$NAME` and `<BLANK>` as it stands, for the caller to fill in.
pub fn read_with_references(line: &str) -> Result<Words, Error> {
    read_words(line, true)
}

fn read_words(line: &str, keeps_references: bool) -> Result<Words, Error> {
    let line = line
        .trim()
        .trim_start_matches("$ ")
        .replace("\r\n", "\n")
        .replace("\\\n", " ");
    if line.starts_with(['{', '[']) {
        return Err(Error::invalid(
            "This looks like a JSON config.",
            "Paste the command line that starts the server.",
        ));
    }
    let mut words = split(&line, keeps_references)?.into_iter().peekable();
    let mut env = BTreeMap::new();
    while let Some((name, value)) = words
        .peek()
        .and_then(|word| word.split_once('='))
        .filter(|(name, _)| is_env_name(name))
    {
        env.insert(name.to_owned(), value.to_owned());
        words.next();
    }
    let command = words.next().filter(|command| !command.is_empty());
    let command = command.ok_or_else(|| {
        Error::invalid(
            "There is no command.",
            "Type one such as: npx -y my-mcp-server",
        )
    })?;
    Ok(Words {
        env,
        command,
        args: words.collect(),
    })
}

pub fn is_env_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn split(line: &str, keeps_references: bool) -> Result<Vec<String>, Error> {
    let needs_shell = |what: &str| {
        Error::invalid(
            format!("The command uses {what}, which only a shell understands."),
            "Put it inside sh -c '…', or quote it.",
        )
    };
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut closing_quote = None;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or(' ');
        let in_windows_path = word.as_deref().is_some_and(|word| {
            word.contains(":\\") || word.ends_with(':') || word.starts_with("\\\\")
        });
        let escapes = c == '\\' && !in_windows_path && chars.peek().is_some();
        match (closing_quote, c) {
            (Some(quote), _) if c == quote => closing_quote = None,
            (None, _) if escapes && matches!(next, ' ' | '"' | '\'') => {
                word.get_or_insert_default().extend(chars.next())
            }
            (Some('"'), _) if escapes && next == '"' => {
                word.get_or_insert_default().extend(chars.next())
            }
            (None | Some('"'), '$')
                if next == '('
                    || !keeps_references && (next.is_ascii_alphabetic() || next == '{') =>
            {
                return Err(needs_shell("a $variable"));
            }
            (Some(_), _) => word.get_or_insert_default().push(c),
            (None, '"' | '\'' | '“' | '‘') => {
                word.get_or_insert_default();
                closing_quote = Some(match c {
                    '“' => '”',
                    '‘' => '’',
                    _ => c,
                });
            }
            (None, '#') if word.is_none() && next == ' ' => _ = chars.by_ref().find(|c| *c == '\n'),
            (None, _) if c.is_whitespace() => words.extend(word.take()),
            (None, '<') if keeps_references && ends_a_blank(chars.clone()) => {
                let name: String = chars.by_ref().take_while(|c| *c != '>').collect();
                word.get_or_insert_default().push_str(&format!("<{name}>"));
            }
            (None, _) if SHELL_ONLY.contains(&c) => return Err(needs_shell(&format!("\"{c}\""))),
            (None, '~')
                if word.as_deref().is_none_or(|word| word.ends_with('='))
                    && matches!(next, '/' | ' ') =>
            {
                word.get_or_insert_default()
                    .push_str(&dirs::home_dir().unwrap_or_default().to_string_lossy());
            }
            (None, _) => word.get_or_insert_default().push(c),
        }
    }
    if let Some(quote) = closing_quote {
        return Err(Error::invalid(
            "A quotation in the command is never closed.",
            format!("Add the missing {quote}."),
        ));
    }
    words.extend(word);
    Ok(words)
}

/// Whether this is the rest of a README's `<YOUR_KEY>`, rather than of a redirection.
fn ends_a_blank(mut rest: impl Iterator<Item = char>) -> bool {
    rest.next().is_some_and(char::is_alphabetic)
        && rest.find(|c| !c.is_alphanumeric() && !"_-".contains(*c)) == Some('>')
}

pub fn write<'a>(words: impl Iterator<Item = &'a String>) -> String {
    let is_plain = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "-_./:@=+,".contains(c))
    };
    let quote = |word: &String| {
        if is_plain(word) {
            word.clone()
        } else {
            format!("'{}'", word.replace('\'', "'\"'\"'"))
        }
    };
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// A name from the word that most likely names the server: `server-memory` for
/// `npx -y @org/server-memory@1`.
pub fn suggest_name(words: &Words) -> String {
    const GENERIC: &[&str] = &[
        "app", "bin", "build", "bun", "bunx", "cargo", "deno", "dist", "dlx", "docker", "go",
        "index", "java", "main", "node", "npx", "pipx", "pnpm", "python", "python3", "run",
        "server", "sh", "src", "tsx", "uv", "uvx",
    ];
    /// Their values name a variable or a folder, not the server.
    const NOT_NAMING: &[&str] = &["-e", "--env", "--env-file", "--mount", "-v", "--volume"];
    let is_option_value = |at: usize| at > 0 && NOT_NAMING.contains(&words.args[at - 1].as_str());
    let args = words
        .args
        .iter()
        .enumerate()
        .filter(|(at, _)| !is_option_value(*at));
    let candidates = std::iter::once(&words.command)
        .chain(args.map(|(_, word)| word))
        .filter(|word| !word.starts_with('-'));
    let mut parts = candidates.flat_map(|word| {
        word.rsplit(['/', '\\'])
            .take(if *word == words.command { 1 } else { 3 })
    });
    let name = parts.find_map(|part| {
        let stem = part
            .split(['@', '.', ':', '='])
            .next()?
            .to_ascii_lowercase();
        let pieces: Vec<&str> = stem
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|piece| !piece.is_empty())
            .collect();
        Some(pieces.join("-")).filter(|name| name.len() > 1 && !GENERIC.contains(&name.as_str()))
    });
    format!("{:.40}", name.as_deref().unwrap_or("server"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn lines_are_split_as_their_authors_meant() {
        for (line, args) in [
            (
                r#"python "C:\My Data\srv.py" --title "a b""#,
                &[r"C:\My Data\srv.py", "--title", "a b"][..],
            ),
            (
                r#"python "C:\data\" C:\out\ x"#,
                &[r"C:\data\", r"C:\out\", "x"],
            ),
            (
                r#"python My\ Data/srv.py '' "say \"hi\"""#,
                &["My Data/srv.py", "", r#"say "hi""#],
            ),
            ("$ python \\\r\n  “a b”\u{a0}c\n", &["a b", "c"]),
            ("python a#b #general # Starts it", &["a#b", "#general"]),
            ("TOKEN='a b' python 'x|y' A=1", &["x|y", "A=1"]),
        ] {
            let words = read(line).unwrap();
            assert_eq!(
                (words.command.as_str(), &words.args),
                ("python", &args.iter().map(|arg| arg.to_string()).collect())
            );
        }
        assert_eq!(read("TOKEN='a b' python").unwrap().env["TOKEN"], "a b");
    }

    #[test]
    fn what_needs_a_shell_is_refused() {
        for line in [
            "",
            "A=1",
            "cd x && node s.js",
            "node s.js > log",
            "node $HOME/s.js",
            "node \"s.js",
            "{\"mcpServers\":{}}",
        ] {
            assert!(read(line).is_err(), "{line}");
        }
        assert!(read_with_references("node s.js <in >out").is_err());
        assert_eq!(
            read_with_references("node --key=<YOUR_KEY> x")
                .unwrap()
                .args,
            ["--key=<YOUR_KEY>", "x"]
        );
    }

    #[test]
    fn the_suggested_name_is_the_servers_own() {
        for (line, name) in [
            (
                "npx -y @modelcontextprotocol/server-memory@1.2",
                "server-memory",
            ),
            (
                "/usr/bin/node /srv/Weather_Bot/dist/index.js",
                "weather-bot",
            ),
            ("python server.py", "server"),
        ] {
            assert_eq!(suggest_name(&read(line).unwrap()), name);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), ..ProptestConfig::default() })]

        #[test]
        fn written_words_split_back_the_same(words in prop::collection::vec("[a:\\\\ '\"$~|=“é]{0,6}", 0..5)) {
            prop_assert_eq!(split(&write(words.iter()), false).unwrap(), words);
        }
    }
}
