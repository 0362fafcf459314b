//! Tables and colour. Colour goes only to a terminal, and never when `NO_COLOR` is set.

use std::fmt;
use std::io::{self, IsTerminal};
use std::sync::LazyLock;

use clap::builder::styling::{AnsiColor, Style};
use comfy_table::{Attribute, Cell, CellAlignment, Color, ContentArrangement, Table, presets};

fn wants_colour(stream: impl IsTerminal) -> bool {
    let unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    stream.is_terminal()
        && unset("NO_COLOR")
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

static HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| wants_colour(io::stdout()));

/// Text that is safe to print: whatever in it steers the terminal is Tollbar's own.
#[derive(Default)]
pub struct SafeText(String);

impl<T: AsRef<str>> From<T> for SafeText {
    fn from(text: T) -> SafeText {
        SafeText(text.as_ref().replace(
            |c: char| c.is_control() && !matches!(c, '\n' | '\t'),
            "\u{fffd}",
        ))
    }
}

impl fmt::Display for SafeText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl SafeText {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn and(self, more: impl Into<SafeText>) -> SafeText {
        SafeText(self.0 + &more.into().0)
    }

    /// After an empty line.
    pub fn then(self, more: impl Into<SafeText>) -> SafeText {
        self.and("\n\n").and(more)
    }

    /// A state or an outcome, which may be padded.
    pub fn status(word: &str) -> SafeText {
        SafeText::painted(
            word,
            colour_of(word)
                .map(|(colour, _)| colour.on_default())
                .filter(|_| *HAS_COLOUR),
        )
    }

    pub fn error_mark() -> SafeText {
        SafeText::painted(
            "error:",
            wants_colour(io::stderr()).then(|| AnsiColor::Red.on_default().bold()),
        )
    }

    fn painted(text: &str, style: Option<Style>) -> SafeText {
        let style = style.unwrap_or_default();
        SafeText(format!("{style}{}{style:#}", SafeText::from(text)))
    }
}

fn colour_of(cell: &str) -> Option<(AnsiColor, Color)> {
    match cell.split(' ').next()? {
        "running" | "paid" | "settled" | "works" | "ok" | "connected" => {
            Some((AnsiColor::Green, Color::DarkGreen))
        }
        "failed" | "crashed" | "rejected" | "revoked" => Some((AnsiColor::Red, Color::DarkRed)),
        "402" | "warning" => Some((AnsiColor::Yellow, Color::DarkYellow)),
        "test" => Some((AnsiColor::Magenta, Color::DarkMagenta)),
        _ => None,
    }
}

/// For a name that has to stay on its line.
pub fn one_line(text: &str) -> String {
    SafeText::from(text.replace(['\n', '\t'], " ")).0
}

/// Figures stand to the right. At a terminal, long cells wrap to fit it. `empty` stands in for a table with no rows.
pub fn table<const N: usize>(
    head: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    empty: &str,
) -> SafeText {
    let rows: Vec<[String; N]> = rows.into_iter().collect();
    if rows.is_empty() {
        return empty.into();
    }
    let cell = |(text, title): (&String, &str)| match colour_of(text)
        .filter(|_| ["STATE", "MODE"].contains(&title))
    {
        Some((_, colour)) => Cell::new(one_line(text)).fg(colour),
        None => Cell::new(one_line(text)),
    };
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(head.map(|title| Cell::new(title).add_attribute(Attribute::Bold)));
    table.add_rows(
        rows.iter()
            .map(|row| row.iter().zip(head).map(cell).collect::<Vec<_>>()),
    );
    let width = table.width();
    table.force_no_tty();
    if *HAS_COLOUR {
        table.enforce_styling().style_text_only();
    }
    if let Some(width) = width.filter(|width| *width >= 40) {
        table
            .set_width(width)
            .set_content_arrangement(ContentArrangement::Dynamic);
    }
    let is_figure = |text: &str| {
        text.trim_end_matches(" ms")
            .chars()
            .all(|c| c.is_ascii_digit() || "$,.-%".contains(c))
    };
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if rows.iter().all(|row| is_figure(&row[at])) && rows.iter().any(|row| !row[at].is_empty())
        {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    SafeText(table.trim_fmt())
}
