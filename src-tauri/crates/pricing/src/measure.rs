//! What a plan remembers of the arguments that it reads, so that a change of schema cannot raise a price.
//!
//! A change could do that in two ways. An argument could change its type, so that a price for each item
//! of a list became one for each character of a text: the plan then no longer fits. Or its bounds or
//! choices could narrow, which would put a value in doubt that was not before: such a value is still
//! priced as it is stated.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::gauge::{Aspect, Gauge};
use crate::schema::Types;
use crate::{PlanError, ValueKind};

/// Some servers build an argument's choices from data that keeps changing.
const MAX_CHOICES: usize = 1000;

/// How a plan reads one argument. It is stored with the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    argument: String,
    aspect: Aspect,
    /// The types that it was read as, and its default, when the owner saved the plan.
    kinds: Vec<ValueKind>,
    default: Option<String>,
    /// Every value that its schema has allowed since then.
    allowed: Allowed,
}

/// The values of an argument that are priced as they are stated. Any other is in doubt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowed {
    /// The bounds of a number, or of a length.
    pub least: Option<f64>,
    pub most: Option<f64>,
    pub is_whole: bool,
    /// To many servers a count of -1 means no limit, so a negative number must be expected to be believed.
    pub expects_negatives: bool,
    pub choices: Vec<Value>,
    /// Whether it may have a value that is none of the choices.
    pub is_open: bool,
}

impl Allowed {
    /// Also allows whatever `other` does.
    fn widen(&mut self, other: &Allowed) {
        self.least = self
            .least
            .zip(other.least)
            .map(|(own, other)| own.min(other));
        self.most = self.most.zip(other.most).map(|(own, other)| own.max(other));
        self.is_whole &= other.is_whole;
        self.expects_negatives |= other.expects_negatives;
        self.is_open |= other.is_open;
        for choice in &other.choices {
            if self.choices.len() < MAX_CHOICES && !self.choices.contains(choice) {
                self.choices.push(choice.clone());
            }
        }
    }
}

impl Measure {
    fn of(gauge: &Gauge) -> Measure {
        Measure {
            argument: gauge.field.name.clone(),
            aspect: gauge.aspect,
            kinds: gauge.kinds(),
            default: gauge.field.default.clone(),
            allowed: gauge.allowed.clone(),
        }
    }

    fn is_about(&self, gauge: &Gauge) -> bool {
        self.argument == gauge.field.name
    }

    /// Whether the gauge reads its argument as the owner meant it to be read.
    fn matches(&self, gauge: &Gauge) -> bool {
        self.is_about(gauge)
            && self.aspect == gauge.aspect
            && gauge.kinds().iter().any(|kind| self.kinds.contains(kind))
    }
}

/// Makes a gauge allow all that it has allowed before. It fails if the argument has changed its type.
pub fn hold_to(measures: &[Measure], gauge: &mut Gauge) -> Result<(), PlanError> {
    if let Some(measure) = measures.iter().find(|measure| measure.matches(gauge)) {
        gauge.allowed.widen(&measure.allowed);
        return Ok(());
    }
    let Some(measure) = measures.iter().find(|measure| measure.is_about(gauge)) else {
        return Ok(());
    };
    let before: Types = measure
        .kinds
        .iter()
        .map(|kind| Types::from(*kind))
        .collect();
    Err(PlanError::new(format!(
        "{} was {} when it was priced, and is now {}.",
        measure.argument,
        before.words(),
        gauge.field.types.words()
    )))
}

/// Adds what a gauge allows now. The gauge must have passed [`hold_to`].
pub fn record(measures: &mut Vec<Measure>, gauge: &Gauge) {
    match measures.iter_mut().find(|measure| measure.matches(gauge)) {
        Some(measure) => measure.allowed.widen(&gauge.allowed),
        None => measures.push(Measure::of(gauge)),
    }
}

/// A sentence for the owner, if the gauge's argument has another default than it was priced with.
pub fn changed_default(measures: &[Measure], gauge: &Gauge) -> Option<String> {
    let Measure {
        argument, default, ..
    } = measures.iter().find(|measure| measure.matches(gauge))?;
    match (default, &gauge.field.default) {
        (Some(before), Some(now)) if before != now => Some(format!(
            "The default of {argument} went from {before:.40} to {now:.40}, and a call that leaves it out is priced with that."
        )),
        (None, Some(now)) => Some(format!(
            "{argument} now defaults to {now:.40}, and a call that leaves it out is priced with that."
        )),
        (Some(_), None) => Some(format!(
            "{argument} has lost its default, so a call that leaves it out pays the dearest price."
        )),
        _ => None,
    }
}
