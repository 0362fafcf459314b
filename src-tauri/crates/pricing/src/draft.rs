//! A plan as the owner types it, and how that is read.

use serde::{Deserialize, Serialize};
use tollbar_money::Micros;
use ts_rs::TS;

use crate::{Condition, Plan, PlanError, PlanField, Price, Rule};

const MAX_FREE_PER_DAY: u32 = 1_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct PlanDraft {
    /// For calls that match no rule.
    pub base: PriceDraft,
    /// The first match wins.
    pub rules: Vec<RuleDraft>,
    /// How many base-price calls a day each buyer gets free. Empty means none.
    pub free_per_day: String,
    /// What one call costs the owner. Empty means nothing.
    pub cost: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct RuleDraft {
    /// All of them must hold.
    pub when: Vec<Condition>,
    pub price: PriceDraft,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct PriceDraft {
    /// An amount or `free`; for a base price also `hidden`.
    pub amount: String,
    /// Makes the amount that of one unit.
    pub per_unit: Option<UnitDraft>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct UnitDraft {
    /// A number counts as its value, rounded up; a list as its items; a text as its characters.
    pub argument: String,
    /// The least that a call costs. Empty means one unit.
    pub floor: String,
    /// The most that a call costs.
    pub ceiling: String,
}

impl PlanDraft {
    /// Only [`crate::Tariff::checked`] knows whether the rules fit the tool.
    pub fn read(&self) -> Result<Plan, PlanError> {
        let rule = |(index, rule): (usize, &RuleDraft)| {
            let trimmed = |condition: &Condition| Condition {
                argument: condition.argument.trim().into(),
                values: condition
                    .values
                    .iter()
                    .map(|value| value.trim().into())
                    .collect(),
                ..*condition
            };
            let price = rule.price.read().map_err(|error| error.in_rule(index))?;
            Ok(Rule {
                when: rule.when.iter().map(trimmed).collect(),
                price,
            })
        };
        let free_per_day = match self.free_per_day.trim() {
            "" => Some(0),
            typed => typed
                .parse()
                .ok()
                .filter(|calls| *calls <= MAX_FREE_PER_DAY),
        };
        let no_count = || {
            let typed = self.free_per_day.trim();
            PlanError::new(format!(
                "\"{typed:.40}\" is not a number of free calls. Type digits only, up to {MAX_FREE_PER_DAY}."
)).in_field(PlanField::FreePerDay)
        };
        Ok(Plan {
            base: self.base.read()?,
            rules: self
                .rules
                .iter()
                .enumerate()
                .map(rule)
                .collect::<Result<_, PlanError>>()?,
            free_per_day: free_per_day.ok_or_else(no_count)?,
            cost_micros: optional(&self.cost, "The cost")
                .map_err(|error| error.in_field(PlanField::Cost))?
                .unwrap_or_default(),
        })
    }
}

fn optional(typed: &str, what: &str) -> Result<Option<Micros>, PlanError> {
    let amount = (!typed.trim().is_empty())
        .then(|| typed.parse())
        .transpose();
    amount.map_err(|error| PlanError::from(error).about(what))
}

impl PriceDraft {
    fn read(&self) -> Result<Price, PlanError> {
        let (price_micros, unit) = match (self.amount.parse()?, &self.per_unit) {
            (price, None) => return Ok(price),
            (Price::Paid { price_micros }, Some(unit)) => (price_micros, unit),
            _ => {
                return Err(PlanError::new(
                    "A price per unit must be above zero.".into(),
                ));
            }
        };
        let floor_micros = optional(&unit.floor, "The floor")?.unwrap_or(price_micros);
        let ceiling_micros =
            optional(&unit.ceiling, "The ceiling")?.filter(|ceiling| ceiling.is_positive());
        let unbounded = "A price per unit needs a ceiling above zero, or a large argument could make it overflow.";
        let ceiling_micros = ceiling_micros.ok_or_else(|| PlanError::new(unbounded.into()))?;
        if floor_micros > ceiling_micros {
            return Err(PlanError::new(format!(
                "The floor, {floor_micros}, is above the ceiling, {ceiling_micros}."
            )));
        }
        Ok(Price::PerUnit {
            price_micros,
            argument: unit.argument.trim().into(),
            floor_micros,
            ceiling_micros,
        })
    }
}

impl From<&Price> for PriceDraft {
    fn from(price: &Price) -> PriceDraft {
        match price {
            Price::Hidden | Price::Free => PriceDraft {
                amount: price.to_string(),
                per_unit: None,
            },
            Price::Paid { price_micros } => PriceDraft {
                amount: price_micros.decimal(),
                per_unit: None,
            },
            Price::PerUnit {
                price_micros,
                argument,
                floor_micros,
                ceiling_micros,
            } => {
                let floor = floor_micros.decimal();
                let ceiling = ceiling_micros.decimal();
                let per_unit = Some(UnitDraft {
                    argument: argument.clone(),
                    floor,
                    ceiling,
                });
                PriceDraft {
                    amount: price_micros.decimal(),
                    per_unit,
                }
            }
        }
    }
}

impl From<&Plan> for PlanDraft {
    fn from(plan: &Plan) -> PlanDraft {
        let rule = |rule: &Rule| RuleDraft {
            when: rule.when.clone(),
            price: (&rule.price).into(),
        };
        PlanDraft {
            base: (&plan.base).into(),
            rules: plan.rules.iter().map(rule).collect(),
            free_per_day: if plan.free_per_day > 0 {
                plan.free_per_day.to_string()
            } else {
                String::new()
            },
            cost: if plan.cost_micros.is_positive() {
                plan.cost_micros.decimal()
            } else {
                String::new()
            },
        }
    }
}
