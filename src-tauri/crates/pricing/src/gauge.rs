//! Conditions made ready for calls: a gauge turns an argument into a number, and a test compares that.
//!
//! Numbers are doubles, because that is how nearly every server reads them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::measure::Allowed;
use crate::schema::Types;
use crate::{Condition, Field, Operator, PlanError, ValueKind};

/// Beyond this, doubles no longer tell whole numbers apart.
const MAX_NUMBER: f64 = 9e15;
const MAX_VALUES: usize = 100;
const MAX_VALUE_CHARS: usize = 200;
/// A text that no rule names.
pub const OTHER_TEXT: f64 = -1.0;

/// How an argument becomes a number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    Number,
    Length,
    /// One for true.
    Boolean,
    /// Its position among the gauge's texts.
    Text,
}

/// One aspect of one argument. It is read once for a call, however many rules test it.
#[derive(Debug)]
pub struct Gauge {
    pub field: Field,
    pub aspect: Aspect,
    pub texts: Vec<String>,
    pub allowed: Allowed,
}

#[derive(Debug)]
pub struct Test {
    pub gauge: usize,
    operator: Operator,
    pub values: Vec<f64>,
}

impl Test {
    pub fn passes(&self, read: f64) -> bool {
        match self.operator {
            Operator::Less => read < self.values[0],
            Operator::AtMost => read <= self.values[0],
            Operator::More => read > self.values[0],
            Operator::AtLeast => read >= self.values[0],
            Operator::Is => self.values.contains(&read),
            Operator::IsNot => !self.values.contains(&read),
        }
    }
}

impl Gauge {
    fn new(field: &Field, aspect: Aspect) -> Gauge {
        let bounds = if aspect == Aspect::Length {
            &field.lengths
        } else {
            &field.range
        };
        let least = Some(*bounds.start()).filter(|least| least.is_finite());
        let allowed = Allowed {
            least,
            most: Some(*bounds.end()).filter(|most| most.is_finite()),
            is_whole: field.is_whole,
            expects_negatives: least.is_some_and(|least| !(field.is_whole && least == -1.0)),
            choices: field.choices.clone(),
            is_open: field.choices.is_empty(),
        };
        Gauge {
            field: field.clone(),
            aspect,
            texts: Vec::new(),
            allowed,
        }
    }

    /// Those of its argument's types that it can read.
    pub fn kinds(&self) -> Vec<ValueKind> {
        let readable: &[ValueKind] = match self.aspect {
            Aspect::Number => &[ValueKind::Number],
            Aspect::Length => &[ValueKind::List, ValueKind::Text],
            Aspect::Boolean => &[ValueKind::Boolean],
            Aspect::Text => &[ValueKind::Text],
        };
        readable
            .iter()
            .copied()
            .filter(|kind| self.field.types.has((*kind).into()))
            .collect()
    }

    /// Whether the schema allows this reading. A text is held to its choices before it becomes one.
    pub fn allows(&self, read: f64) -> bool {
        let Allowed {
            least,
            most,
            is_whole,
            choices,
            is_open,
            ..
        } = &self.allowed;
        let is_in_bounds =
            least.is_none_or(|least| read >= least) && most.is_none_or(|most| read <= most);
        match self.aspect {
            Aspect::Length => is_in_bounds,
            Aspect::Number => {
                is_in_bounds
                    && !(*is_whole && read.fract().abs() > 0.0)
                    && (*is_open || choices.iter().any(|one| one.as_f64() == Some(read)))
            }
            Aspect::Boolean | Aspect::Text => true,
        }
    }
}

/// Gathers the gauges that a plan needs.
pub struct Gauges<'a> {
    arguments: Vec<&'a Field>,
    pub all: Vec<Gauge>,
}

impl<'a> Gauges<'a> {
    pub fn new(root: &'a Field) -> Gauges<'a> {
        Gauges {
            arguments: root.arguments(),
            all: Vec::new(),
        }
    }

    fn argument(&self, name: &str) -> Result<&'a Field, PlanError> {
        self.arguments
            .iter()
            .copied()
            .find(|field| field.name == name)
            .ok_or_else(|| {
                let names: Vec<&str> = self
                    .arguments
                    .iter()
                    .take(30)
                    .map(|field| &*field.name)
                    .collect();
                let known = match names.is_empty() {
                    true => "It has none that a price can depend on.".into(),
                    false => format!("Its arguments are: {}.", names.join(", ")),
                };
                PlanError::new(format!("There is no argument \"{name:.80}\". {known}"))
            })
    }

    fn gauge(&mut self, field: &Field, aspect: Aspect) -> usize {
        self.all
            .iter()
            .position(|gauge| gauge.field.name == field.name && gauge.aspect == aspect)
            .unwrap_or_else(|| {
                self.all.push(Gauge::new(field, aspect));
                self.all.len() - 1
            })
    }

    /// The gauge that counts a price's units.
    pub fn unit(&mut self, argument: &str) -> Result<usize, PlanError> {
        let field = self.argument(argument)?;
        match field.types {
            types if types.has(Types::NUMBER) => Ok(self.gauge(field, Aspect::Number)),
            types if types.has(Types::LIST) || types.has(Types::TEXT) => {
                Ok(self.gauge(field, Aspect::Length))
            }
            types => Err(PlanError::new(format!(
                "{argument} is {}, so it has no units to count.",
                types.words()
            ))),
        }
    }

    pub fn test(&mut self, condition: &Condition) -> Result<Test, PlanError> {
        let Condition {
            argument,
            length,
            operator,
            values,
        } = condition;
        let field = self.argument(argument)?;
        let refuse = |fault: &str| {
            Err(PlanError::new(format!(
                "{argument} is {}, so {fault}.",
                field.types.words()
            )))
        };
        if values.is_empty() || values.len() > if operator.orders() { 1 } else { MAX_VALUES } {
            let wanted = if operator.orders() {
                "one number".into()
            } else {
                format!("1 to {MAX_VALUES} values")
            };
            return Err(PlanError::new(format!(
                "Give {wanted} to compare {argument} with."
            )));
        }
        let has = |types| field.types.has(types);
        let aspect = match () {
            () if *length && (has(Types::TEXT) || has(Types::LIST)) => Aspect::Length,
            () if *length => return refuse("it has no length"),
            () if has(Types::NUMBER)
                && (operator.orders() || values.iter().all(|value| number(value).is_ok())) =>
            {
                Aspect::Number
            }
            () if operator.orders() => {
                return refuse("it cannot be compared with a number, though a length can");
            }
            () if has(Types::BOOLEAN) && values.iter().all(|value| boolean(value).is_ok()) => {
                Aspect::Boolean
            }
            () if has(Types::TEXT) => Aspect::Text,
            () if has(Types::NUMBER) => Aspect::Number,
            () if has(Types::BOOLEAN) => Aspect::Boolean,
            () => return refuse("only its length can be tested"),
        };
        let at = self.gauge(field, aspect);
        let gauge = &mut self.all[at];
        let values = values.iter().map(|value| match aspect {
            Aspect::Number | Aspect::Length => number(value),
            Aspect::Boolean => boolean(value),
            Aspect::Text => gauge.name_text(value),
        });
        let values: Vec<f64> = values.collect::<Result<_, _>>()?;
        gauge.allowed.expects_negatives |= values
            .iter()
            .any(|value| *value < 0.0 || *value == 0.0 && *operator == Operator::Less);
        Ok(Test {
            gauge: at,
            operator: *operator,
            values,
        })
    }
}

impl Gauge {
    fn name_text(&mut self, text: &str) -> Result<f64, PlanError> {
        let Field { name, choices, .. } = &self.field;
        if text.is_empty()
            || text.chars().count() > MAX_VALUE_CHARS
            || text.contains(char::is_control)
        {
            return Err(PlanError::new(format!(
                "Compare {name} with one line of 1 to {MAX_VALUE_CHARS} characters."
            )));
        }
        if !choices.is_empty() && !choices.iter().any(|choice| choice == text) {
            let choices: Vec<&str> = choices.iter().filter_map(Value::as_str).take(30).collect();
            return Err(PlanError::new(format!(
                "{name} is never \"{text}\". It is one of {}.",
                choices.join(", ")
            )));
        }
        let at = self
            .texts
            .iter()
            .position(|known| known == text)
            .unwrap_or_else(|| {
                self.texts.push(text.into());
                self.texts.len() - 1
            });
        Ok(at as f64)
    }
}

fn number(typed: &str) -> Result<f64, PlanError> {
    match typed.replace('−', "-").parse::<f64>() {
        Ok(number) if number.abs() <= MAX_NUMBER => Ok(number),
        Ok(number) if number.is_finite() => Err(PlanError::new(format!(
            "{typed:.40} is too large to compare exactly."
        ))),
        _ => Err(PlanError::new(format!(
            "\"{typed:.40}\" is not a number. Write it like 1000 or 2.5, with no commas."
        ))),
    }
}

fn boolean(typed: &str) -> Result<f64, PlanError> {
    match &*typed.to_lowercase() {
        "true" | "yes" => Ok(1.0),
        "false" | "no" => Ok(0.0),
        _ => Err(PlanError::new(format!(
            "\"{typed:.40}\" is neither true nor false."
        ))),
    }
}
