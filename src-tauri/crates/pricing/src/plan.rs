//! All that the owner has decided about one item's price, as it is stored, and the same in words.

use std::fmt;

use serde::{Deserialize, Serialize};
use tollbar_money::{AmountError, Micros};

use crate::{Condition, Price};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// If it is hidden the item is, whatever the rules say.
    pub base: Price,
    pub rules: Vec<Rule>,
    /// Base-price calls that each buyer gets free.
    pub free_per_day: u32,
    /// What one call costs the owner.
    pub cost_micros: Micros,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub when: Vec<Condition>,
    pub price: Price,
}

/// Why a plan cannot be saved.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct PlanError {
    /// In words for the owner.
    message: String,
    /// `None` if it is about the base price, or about the plan as a whole.
    pub field: Option<PlanField>,
    /// A rule can never match, because the rules above it take every call that it would.
    pub is_shadowed_rule: bool,
}

/// The part of a plan that an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanField {
    /// Counted from 0.
    Rule(usize),
    FreePerDay,
    Cost,
}

impl PlanError {
    pub(crate) fn new(message: String) -> PlanError {
        PlanError {
            message,
            field: None,
            is_shadowed_rule: false,
        }
    }

    /// Starts the message with what it is about.
    pub fn about(self, subject: impl fmt::Display) -> PlanError {
        PlanError {
            message: format!("{subject}: {self}"),
            ..self
        }
    }

    pub(crate) fn in_field(self, field: PlanField) -> PlanError {
        PlanError {
            field: Some(field),
            ..self
        }
    }

    /// `index` is counted from 0, and the owner counts from 1.
    pub(crate) fn in_rule(self, index: usize) -> PlanError {
        self.about(format_args!("Rule {}", index + 1))
            .in_field(PlanField::Rule(index))
    }
}

impl From<AmountError> for PlanError {
    fn from(error: AmountError) -> PlanError {
        PlanError::new(error.to_string())
    }
}

impl Plan {
    /// The rules' prices in order, then the base price.
    pub fn prices(&self) -> impl Iterator<Item = &Price> {
        self.rules
            .iter()
            .map(|rule| &rule.price)
            .chain([&self.base])
    }

    /// `None` for what is hidden.
    pub fn dearest(&self) -> Option<Micros> {
        self.base
            .dearest()
            .and(self.prices().filter_map(Price::dearest).max())
    }

    pub fn reads_arguments(&self) -> bool {
        !self.rules.is_empty() || self.base.unit().is_some()
    }

    pub fn has_allowance(&self) -> bool {
        self.free_per_day > 0 && self.base.of(None).is_positive()
    }
}

impl Rule {
    /// `when limit > 100 and format is csv`
    pub fn conditions(&self) -> String {
        format!(
            "when {}",
            self.when
                .iter()
                .map(Condition::to_string)
                .collect::<Vec<_>>()
                .join(" and ")
        )
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.price, self.conditions())
    }
}

/// For buyers, so it leaves the cost out: `20 free a day, then $0.002 per call; $0.05 when limit > 100.`
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_allowance() {
            write!(f, "{} free a day, then ", self.free_per_day)?;
        }
        match &self.base {
            Price::Hidden => return f.write_str("Hidden."),
            Price::Free => f.write_str("Free")?,
            price @ Price::Paid { .. } => write!(f, "{price} per call")?,
            price => price.fmt(f)?,
        }
        for (index, rule) in self.rules.iter().enumerate() {
            write!(f, "; {}{rule}", if index == 0 { "" } else { "else " })?;
        }
        f.write_str(".")
    }
}
