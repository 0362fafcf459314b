//! The terminal: results go to stdout, as text or JSON, and remarks to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use tollbar_engine::api::Error;

use crate::terminal::SafeText;

pub struct Output {
    pub json: bool,
}

impl Output {
    /// Fails once nobody reads the output any more.
    pub fn try_show<T: Serialize, S: Into<SafeText>>(
        &self,
        value: &T,
        describe: impl FnOnce(&T) -> S,
    ) -> io::Result<()> {
        if self.json {
            return writeln!(io::stdout(), "{}", serde_json::to_string(value)?);
        }
        let text: SafeText = describe(value).into();
        if text.is_empty() {
            Ok(())
        } else {
            writeln!(io::stdout(), "{text}")
        }
    }

    pub fn show<T: Serialize, S: Into<SafeText>>(&self, value: &T, describe: impl FnOnce(&T) -> S) {
        let _ = self.try_show(value, describe);
    }
}

pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", SafeText::from(text.to_string()));
}

pub fn fail(error: &Error) {
    let _ = writeln!(
        io::stderr(),
        "{} {}",
        SafeText::error_mark(),
        SafeText::from(error.to_string())
    );
}

/// The data folder's owner may be another process, in another working folder.
pub fn full_path(path: &std::path::Path) -> Result<String, Error> {
    let full = std::path::absolute(path)
        .map_err(|error| Error::invalid(format!("That path cannot be used: {error}."), ""))?;
    Ok(full.display().to_string())
}

pub fn local_time(at_ms: i64, format: &str) -> String {
    let at = jiff::Timestamp::from_millisecond(at_ms).unwrap_or_default();
    at.to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime(format)
        .to_string()
}

/// The word that the API uses for a state or an outcome.
pub fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .and_then(|value| value.as_str().map(String::from))
        .unwrap_or_default()
}

pub enum Secret {
    Line,
    /// One line at a terminal, and all that is piped in.
    Words,
    File,
    /// At a terminal it is asked for twice.
    New,
}

impl Secret {
    /// From stdin, because arguments show in process lists.
    pub fn read(self) -> Result<String, Error> {
        let (prompt, lines) = match self {
            Secret::New if io::stdin().is_terminal() => {
                let differs = || Error::invalid("The two differ.", "Try again.");
                let first = Secret::Line.read()?;
                note("Once more.");
                return (Secret::Line.read()? == first)
                    .then_some(first)
                    .ok_or_else(differs);
            }
            Secret::Words if !io::stdin().is_terminal() => ("", 10),
            Secret::Line | Secret::Words | Secret::New => {
                ("Paste the secret, then press Enter:", 1)
            }
            Secret::File => ("Paste the key file, then press Enter and Ctrl-D:", 1000),
        };
        if io::stdin().is_terminal() {
            note(prompt);
        }
        let unseen = io::stdin().is_terminal() && lines == 1;
        let read: Box<dyn Iterator<Item = io::Result<String>>> = if unseen {
            Box::new(std::iter::once_with(rpassword::read_password))
        } else {
            Box::new(io::stdin().lines())
        };
        let given: Vec<String> = read
            .map_while(Result::ok)
            .filter(|line| !line.trim().is_empty())
            .take(lines)
            .collect();
        let missing = || {
            Error::invalid(
                "No secret was given on stdin.",
                "Pipe it in, as in: tollbar … < secret.txt",
            )
        };
        (!given.is_empty())
            .then(|| given.join("\n").trim_start_matches('\u{feff}').to_owned())
            .ok_or_else(missing)
    }
}

/// Asks at a terminal. Anywhere else, the error asks for the option that gives the answer.
pub fn choose<'a>(question: &str, option: &str, choices: &[&'a str]) -> Result<&'a str, Error> {
    let unanswered = || {
        Error::invalid(
            question,
            format!("Answer with {option} {}.", choices.join("|")),
        )
    };
    if !io::stdin().is_terminal() {
        return Err(unanswered());
    }
    loop {
        note(format_args!("{question} [{}]", choices.join("/")));
        let typed = io::stdin()
            .lines()
            .next()
            .and_then(Result::ok)
            .ok_or_else(unanswered)?
            .trim()
            .to_lowercase();
        if let Some(choice) = choices
            .iter()
            .find(|choice| !typed.is_empty() && choice.starts_with(&typed))
        {
            return Ok(choice);
        }
    }
}
