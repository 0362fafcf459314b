//! A condition on one argument, as the owner states it and as it is stored.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::PlanError;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Condition {
    /// With dots for a nested one: `options.limit`.
    pub argument: String,
    /// Tests how many characters or items it has, instead of its value.
    pub length: bool,
    pub operator: Operator,
    /// As typed. `=` with several means "one of", and `!=` "none of"; the others take one number.
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub enum Operator {
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    More,
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = "=")]
    Is,
    #[serde(rename = "!=")]
    IsNot,
}

impl Operator {
    pub(crate) fn orders(self) -> bool {
        !matches!(self, Operator::Is | Operator::IsNot)
    }
}

/// `limit > 100`, `the length of query is at most 80`, `format is one of csv, json`.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operator = match (self.operator, self.values.len()) {
            (Operator::Less, _) => "<",
            (Operator::AtMost, _) => "<=",
            (Operator::More, _) => ">",
            (Operator::AtLeast, _) => ">=",
            (Operator::Is, 1) => "is",
            (Operator::IsNot, 1) => "is not",
            (Operator::Is, _) => "is one of",
            (Operator::IsNot, _) => "is none of",
        };
        let length = if self.length { "the length of " } else { "" };
        write!(
            f,
            "{length}{} {operator} {}",
            self.argument,
            self.values.join(", ")
        )
    }
}

const SPELLINGS: [(&str, Operator); 16] = [
    ("<=", Operator::AtMost),
    ("≤", Operator::AtMost),
    ("<", Operator::Less),
    (">=", Operator::AtLeast),
    ("≥", Operator::AtLeast),
    (">", Operator::More),
    ("==", Operator::Is),
    ("=", Operator::Is),
    ("!=", Operator::IsNot),
    ("≠", Operator::IsNot),
    (" is one of ", Operator::Is),
    (" is none of ", Operator::IsNot),
    (" is not ", Operator::IsNot),
    (" is ", Operator::Is),
    (" not in ", Operator::IsNot),
    (" in ", Operator::Is),
];

/// Reads what [`fmt::Display`] writes, and the shorter `len(query) > 80` and `format in csv, json`.
impl FromStr for Condition {
    type Err = PlanError;

    fn from_str(typed: &str) -> Result<Condition, PlanError> {
        static LENGTH: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:len(?:gth)?\s*\(\s*(.+?)\s*\)|(?:the )?length of (.+))$")
                .expect("it is a valid pattern")
        });
        static VALUE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"\s*(?:"[^"]*"|'[^']*'|[^,]+)"#).expect("it is a valid pattern")
        });
        let unreadable = |hint: &str| {
            PlanError::new(format!(
                "\"{:.80}\" is not a condition. {hint}",
                typed.trim()
            ))
        };
        let examples = "Write it like 'limit > 100', 'len(query) > 80' or 'format in csv, json'.";

        let found = SPELLINGS
            .iter()
            .filter_map(|(spelling, operator)| Some((typed.find(spelling)?, spelling, operator)));
        let (at, spelling, operator) = found
            .min_by_key(|(at, ..)| *at)
            .ok_or_else(|| unreadable(examples))?;
        let subject = typed[..at].trim();
        let rest = typed[at + spelling.len()..].trim();
        let values: Vec<&str> = match spelling.ends_with(" of ") || spelling.ends_with(" in ") {
            true => {
                let list = rest
                    .trim_start_matches(['[', '('])
                    .trim_end_matches([']', ')']);
                VALUE
                    .find_iter(list)
                    .map(|value| value.as_str().trim())
                    .collect()
            }
            false => vec![rest],
        };
        if subject.is_empty()
            || values.iter().all(|value| value.is_empty())
            || rest.starts_with(['<', '>', '='])
        {
            return Err(unreadable(examples));
        }
        let is_joined = |value: &&str| {
            unquoted(value) == *value
                && [" and ", " or ", "&&", "||"]
                    .iter()
                    .any(|word| value.to_lowercase().contains(word))
        };
        if values.iter().any(is_joined) {
            return Err(unreadable(
                "Give each condition by itself, or put the value in quotes.",
            ));
        }
        let measured = LENGTH
            .captures(subject)
            .and_then(|found| found.get(1).or(found.get(2)));
        Ok(Condition {
            argument: measured.map_or(subject, |name| name.as_str()).into(),
            length: measured.is_some(),
            operator: *operator,
            values: values
                .into_iter()
                .map(|value| unquoted(value).into())
                .collect(),
        })
    }
}

fn unquoted(value: &str) -> &str {
    let marks = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    marks
        .into_iter()
        .find_map(|(open, close)| value.strip_prefix(open)?.strip_suffix(close))
        .unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_are_read_as_people_type_them() {
        for (typed, shown) in [
            ("limit>100", "limit > 100"),
            (" options.limit ≤ 1e3 ", "options.limit <= 1e3"),
            ("len( query ) >= 80", "the length of query >= 80"),
            ("format == “csv”", "format is csv"),
            ("format in [csv, \"a, b\"]", "format is one of csv, a, b"),
            ("format not in csv,json", "format is none of csv, json"),
            ("sql = 'a > b and c'", "sql is a > b and c"),
            ("the length of rows is not 3", "the length of rows is not 3"),
        ] {
            assert_eq!(typed.parse::<Condition>().unwrap().to_string(), shown);
        }
        for typed in [
            "",
            "limit",
            "limit >",
            "> 5",
            "limit => 5",
            "a = x and b = y",
        ] {
            assert!(typed.parse::<Condition>().is_err(), "{typed}");
        }
    }
}
