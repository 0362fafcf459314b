//! An edit to a plan. It names only what it changes, so two edits that are made at once both hold.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Plan, PlanDraft, PlanError, PriceDraft, RuleDraft};

/// What is left out stays as it is. The parts are those of a [`PlanDraft`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PlanChange {
    pub base: Option<PriceDraft>,
    pub rules: Option<RulesChange>,
    pub free_per_day: Option<String>,
    pub cost: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RulesChange {
    /// Sets the price of the rule that has these conditions. A new rule goes first, or last.
    Put { rule: RuleDraft, last: bool },
    /// Rules are numbered from 1.
    Remove { number: usize },
    /// `before` is the list that the owner began to edit. If the plan has another by now, the change is refused.
    Replace {
        before: Vec<RuleDraft>,
        after: Vec<RuleDraft>,
    },
}

impl PlanChange {
    pub fn applied_to(&self, mut draft: PlanDraft) -> Result<PlanDraft, PlanError> {
        if let Some(rules) = &self.rules {
            rules.apply(&mut draft)?;
        }
        Ok(PlanDraft {
            base: self.base.clone().unwrap_or(draft.base),
            rules: draft.rules,
            free_per_day: self.free_per_day.clone().unwrap_or(draft.free_per_day),
            cost: self.cost.clone().unwrap_or(draft.cost),
        })
    }
}

impl RulesChange {
    fn apply(&self, draft: &mut PlanDraft) -> Result<(), PlanError> {
        match self {
            RulesChange::Put { rule, last } => {
                match draft.rules.iter_mut().find(|own| own.when == rule.when) {
                    Some(same) => same.price = rule.price.clone(),
                    None if *last => draft.rules.push(rule.clone()),
                    None => draft.rules.insert(0, rule.clone()),
                }
            }
            RulesChange::Remove { number } => {
                if !(1..=draft.rules.len()).contains(number) {
                    return Err(PlanError::new(format!(
                        "It has no rule {number}. See `tollbar price show`."
                    )));
                }
                draft.rules.remove(number - 1);
            }
            RulesChange::Replace { before, after } => {
                let with_rules = |rules: &[RuleDraft]| {
                    PlanDraft {
                        rules: rules.to_vec(),
                        ..draft.clone()
                    }
                    .read()
                };
                let present = draft.read()?;
                // A repeat of a change that has been made finds its own rules.
                if present != with_rules(before)? && present != with_rules(after)? {
                    return Err(PlanError::new(
                        "Its rules were changed elsewhere while you edited them. Discard your edits to see them."
                            .into(),
                    ));
                }
                draft.rules = after.clone();
            }
        }
        Ok(())
    }
}

impl Plan {
    /// Whether it has a rule or a price per unit that `before` lacks. Only those can be wrong for a schema.
    pub fn reads_more_than(&self, before: &Plan) -> bool {
        let mut kept = before.rules.iter();
        let has_only_old_rules = self.rules.iter().all(|rule| kept.any(|old| old == rule));
        !has_only_old_rules || self.base.unit().is_some() && self.base != before.base
    }
}
