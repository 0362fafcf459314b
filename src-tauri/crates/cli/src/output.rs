//! The terminal: results go to stdout, as text or JSON, and remarks to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use comfy_table::{Table, presets};
use serde::Serialize;
use tollbar_engine::api::Error;

pub struct Output {
    pub json: bool,
}

impl Output {
    /// Fails once nobody reads the output any more.
    pub fn try_show<T: Serialize>(&self, value: &T, describe: impl FnOnce(&T) -> String) -> io::Result<()> {
        let text = if self.json { serde_json::to_string(value)? } else { inert(&describe(value)) };
        if text.is_empty() { Ok(()) } else { writeln!(io::stdout(), "{text}") }
    }

    pub fn show<T: Serialize>(&self, value: &T, describe: impl FnOnce(&T) -> String) {
        let _ = self.try_show(value, describe);
    }
}

pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", inert(&text.to_string()));
}

/// Text from servers and buyers must not be able to steer the terminal.
fn inert(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// For a name that has to stay on its line.
pub fn one_line(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
}

/// `empty` stands in for a table with no rows.
pub fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>, empty: &str) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(head)
        .add_rows(rows.into_iter().map(|row| row.map(|cell| one_line(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    if table.is_empty() { empty.into() } else { table.trim_fmt() }
}

pub fn local_time(at_ms: i64, format: &str) -> String {
    let at = jiff::Timestamp::from_millisecond(at_ms).unwrap_or_default();
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

/// The word that the API uses for a state or an outcome.
pub fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(String::from)).unwrap_or_default()
}

pub enum Secret {
    Line,
    /// One line at a terminal, and all that is piped in.
    Words,
    File,
}

impl Secret {
    /// From stdin, because arguments show in process lists.
    pub fn read(self) -> Result<String, Error> {
        let (prompt, lines) = match self {
            Secret::Words if !io::stdin().is_terminal() => ("", 10),
            Secret::Line | Secret::Words => ("Paste the secret, then press Enter:", 1),
            Secret::File => ("Paste the key file, then press Enter and Ctrl-D:", 1000),
        };
        if io::stdin().is_terminal() {
            note(prompt);
        }
        let given: Vec<String> =
            io::stdin().lines().map_while(Result::ok).filter(|line| !line.trim().is_empty()).take(lines).collect();
        let missing =
            || Error::invalid("No secret was given on stdin.", "Pipe it in, as in: tollbar rail add … < secret.txt");
        (!given.is_empty()).then(|| given.join("\n").trim_start_matches('\u{feff}').to_owned()).ok_or_else(missing)
    }
}

/// Asks at a terminal. Anywhere else, the error asks for the option that gives the answer.
pub fn choose<'a>(question: &str, option: &str, choices: &[&'a str]) -> Result<&'a str, Error> {
    let unanswered = || Error::invalid(question, format!("Answer with {option} {}.", choices.join("|")));
    if !io::stdin().is_terminal() {
        return Err(unanswered());
    }
    loop {
        note(format_args!("{question} [{}]", choices.join("/")));
        let typed = io::stdin().lines().next().and_then(Result::ok).ok_or_else(unanswered)?.trim().to_lowercase();
        if let Some(choice) = choices.iter().find(|choice| !typed.is_empty() && choice.starts_with(&typed)) {
            return Ok(choice);
        }
    }
}
