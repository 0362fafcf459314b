//! Rows as CSV or JSON.

use std::borrow::Cow;

use tollbar_mcp::json::quote;
use tollbar_money::Micros;

use super::ExportFormat;

pub enum Cell {
    /// Someone else's words.
    Text(String),
    /// Tollbar's own, such as a time.
    Plain(String),
    Number(i64),
    Money(Micros),
    Flag(bool),
    Empty,
}

impl From<String> for Cell {
    fn from(text: String) -> Cell {
        Cell::Text(text)
    }
}

impl From<Option<String>> for Cell {
    fn from(text: Option<String>) -> Cell {
        text.map_or(Cell::Empty, Cell::Text)
    }
}

impl From<i64> for Cell {
    fn from(number: i64) -> Cell {
        Cell::Number(number)
    }
}

impl From<Micros> for Cell {
    fn from(amount: Micros) -> Cell {
        Cell::Money(amount)
    }
}

/// A spreadsheet runs what starts like a formula, also after a mark that it may split cells at, and
/// it rounds what looks like a number. An apostrophe in front stops both.
fn as_text(text: &str) -> Cow<'_, str> {
    const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    const BREAKS: [char; 4] = [';', '\t', '\r', '\n'];
    let runs = |part: &str| {
        part.trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(FORMULA)
    };
    let is_number = text
        .trim_start_matches(['.', ' '])
        .starts_with(|c: char| c.is_ascii_digit())
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || "eE.,/:-+% ".contains(c));
    if !is_number && !text.split(BREAKS).any(runs) {
        return text.into();
    }
    text.split_inclusive(BREAKS)
        .flat_map(|part| [if is_number || runs(part) { "'" } else { "" }, part])
        .collect()
}

impl Cell {
    fn csv(&self) -> Cow<'_, str> {
        match self {
            Cell::Text(text) => as_text(text),
            Cell::Plain(text) => text.into(),
            Cell::Money(amount) => amount.decimal().into(),
            Cell::Empty => "".into(),
            Cell::Number(_) | Cell::Flag(_) => self.json(),
        }
    }

    fn json(&self) -> Cow<'static, str> {
        match self {
            Cell::Text(text) | Cell::Plain(text) => quote(text).into(),
            Cell::Number(number) | Cell::Money(Micros(number)) => number.to_string().into(),
            Cell::Flag(true) => "true".into(),
            Cell::Flag(false) => "false".into(),
            Cell::Empty => "null".into(),
        }
    }
}

pub struct Sheet {
    /// A name that ends in `$` is an amount: dollars in CSV, and millionths in JSON.
    pub columns: &'static [&'static str],
    pub format: ExportFormat,
}

impl Sheet {
    /// `rows_before` is `None` for the first piece.
    pub fn piece(&self, rows: &[Vec<Cell>], rows_before: Option<i64>, is_last: bool) -> String {
        match self.format {
            ExportFormat::Csv => self
                .csv(rows, rows_before.is_none())
                .expect("every row has the same columns"),
            ExportFormat::Json => self.json(rows, rows_before, is_last),
        }
    }

    fn names(&self, unit: &str) -> impl Iterator<Item = String> {
        self.columns.iter().map(move |name| name.replace('$', unit))
    }

    fn csv(&self, rows: &[Vec<Cell>], is_first: bool) -> csv::Result<String> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        if is_first {
            csv.write_record(self.names("_usd"))?;
        }
        for row in rows {
            for cell in row {
                csv.write_field(cell.csv().as_bytes())?;
            }
            // An empty record ends the row.
            csv.write_record(None::<&[u8]>)?;
        }
        let bytes = csv.into_inner().expect("memory takes any write");
        Ok(String::from_utf8(bytes).expect("text went in"))
    }

    fn json(&self, rows: &[Vec<Cell>], rows_before: Option<i64>, is_last: bool) -> String {
        let keys: Vec<String> = self.names("_micros").map(|name| quote(&name)).collect();
        let mut text = String::from(if rows_before.is_none() { "[" } else { "" });
        for (row, number) in rows.iter().zip(rows_before.unwrap_or(0)..) {
            text.push_str(if number == 0 { "\n" } else { ",\n" });
            let mut separator = "{";
            for (key, cell) in keys.iter().zip(row) {
                text.extend([separator, key, ":", &cell.json()]);
                separator = ",";
            }
            text.push('}');
        }
        text + if is_last { "\n]\n" } else { "" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_a_spreadsheet() {
        for (text, written) in [
            ("=1+1", "'=1+1"),
            (" @x", "' @x"),
            ("a;=b", "a;'=b"),
            ("00123", "'00123"),
            ("1e5", "'1e5"),
            ("a-b 1", "a-b 1"),
        ] {
            assert_eq!(as_text(text), written);
        }
    }
}
