//! Reads the arguments that a plan depends on out of a call.
//!
//! Whatever a server might take for another value than it is priced as is refused, or put in doubt.

use serde::de::IgnoredAny;
use tollbar_mcp::{Object, json};

use crate::Field;
use crate::gauge::{Aspect, Gauge, OTHER_TEXT};
use crate::schema::Types;

/// Why a call cannot be priced, in words for the buyer.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ArgumentError(String);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    Absent,
    OutsideSchema,
    Negative,
    Misspelled,
    OtherType,
}

impl Doubt {
    pub fn words(self) -> &'static str {
        match self {
            Doubt::Absent => "was not given",
            Doubt::OutsideSchema => "is outside what its schema allows",
            Doubt::Negative => "is negative",
            Doubt::Misspelled => "differs from a priced value only in case or spacing",
            Doubt::OtherType => "is not of the type that is priced",
        }
    }
}

pub type Reading = Result<f64, Doubt>;

/// The part of a schema that leads to gauges.
#[derive(Debug)]
pub struct Branch {
    name: String,
    key: String,
    likeness: u64,
    /// Other arguments that the schema itself declares with a name like this one's.
    namesakes: Vec<String>,
    types: Types,
    default: Option<String>,
    gauges: Vec<usize>,
    branches: Vec<Branch>,
}

/// Equal for keys that some parser takes for the same: Go's ignores case, and protobuf's underscores too.
fn likeness(key: &str) -> u64 {
    let mix = |hash: u64, c: char| (hash ^ u64::from(c)).wrapping_mul(0x100_0000_01b3);
    key.chars().fold(0xcbf2_9ce4_8422_2325, |hash, c| match c {
        '_' | '-' => hash,
        _ if c.is_ascii() => mix(hash, c.to_ascii_lowercase()),
        _ => c
            .to_uppercase()
            .flat_map(char::to_lowercase)
            .fold(hash, mix),
    })
}

impl Branch {
    /// `None` if no gauge is at or below the field.
    pub fn new(field: &Field, siblings: &[Field], gauges: &[Gauge]) -> Option<Branch> {
        let own: Vec<usize> = (0..gauges.len())
            .filter(|at| gauges[*at].field.name == field.name)
            .collect();
        let branches: Vec<Branch> = field
            .fields
            .iter()
            .filter_map(|child| Branch::new(child, &field.fields, gauges))
            .collect();
        (!own.is_empty() || !branches.is_empty()).then(|| Branch {
            name: field.name.clone(),
            key: field.key.clone(),
            likeness: likeness(&field.key),
            namesakes: siblings
                .iter()
                .map(|other| other.key.clone())
                .filter(|key| likeness(key) == likeness(&field.key))
                .collect(),
            types: field.types,
            default: field.default.clone(),
            gauges: own,
            branches,
        })
    }

    /// Fills in a reading for each gauge whose argument has a value. `raw` is a JSON object.
    pub fn read(
        &self,
        raw: &str,
        gauges: &[Gauge],
        readings: &mut [Reading],
    ) -> Result<(), ArgumentError> {
        let object = Object::parse(raw).map_err(|error| ArgumentError(error.to_string()))?;
        let mut sent = vec![None; self.branches.len()];
        for (key, raw) in object.iter() {
            let likeness = likeness(key);
            for (branch, sent) in self
                .branches
                .iter()
                .zip(&mut sent)
                .filter(|(branch, _)| branch.likeness == likeness)
            {
                if branch.key == key {
                    *sent = Some(raw);
                } else if !branch.namesakes.iter().any(|declared| declared == key) {
                    let name = &branch.name;
                    return Err(ArgumentError(format!(
                        "\"{key:.64}\" could be taken for {name}, which sets the price"
                    )));
                }
            }
        }
        for (branch, sent) in self.branches.iter().zip(sent) {
            let raw = sent.or(branch.default.as_deref());
            let found = raw.map(Types::of);
            if let Some(found) = found.filter(|found| !branch.types.has(*found)) {
                let name = &branch.name;
                let allowed = branch.types.words();
                return Err(ArgumentError(format!(
                    "{name} must be {allowed}, not {}",
                    found.words()
                )));
            }
            if let Some(raw) = raw {
                branch
                    .gauges
                    .iter()
                    .for_each(|at| readings[*at] = gauges[*at].read(raw));
            }
            if !branch.branches.is_empty() && found.is_none_or(|found| found == Types::OBJECT) {
                branch.read(raw.unwrap_or("{}"), gauges, readings)?;
            }
        }
        Ok(())
    }
}

impl Gauge {
    fn read(&self, raw: &str) -> Reading {
        let read = match (self.aspect, Types::of(raw)) {
            (_, Types::NULL) => return Err(Doubt::Absent),
            (Aspect::Number, Types::NUMBER) => raw.parse().ok(),
            (Aspect::Boolean, Types::BOOLEAN) => Some(f64::from(raw == "true")),
            (Aspect::Length, Types::LIST) => serde_json::from_str::<Vec<IgnoredAny>>(raw)
                .ok()
                .map(|list| list.len() as f64),
            (Aspect::Length, Types::TEXT) => {
                json::unquote(raw).map(|text| text.chars().count() as f64)
            }
            (Aspect::Text, Types::TEXT) => json::unquote(raw)
                .map(|text| self.position(&text))
                .transpose()?,
            _ => None,
        };
        match read.ok_or(Doubt::OtherType)? {
            read if !self.allows(read) => Err(Doubt::OutsideSchema),
            read if read < 0.0
                && self.aspect == Aspect::Number
                && !self.allowed.expects_negatives =>
            {
                Err(Doubt::Negative)
            }
            read => Ok(read),
        }
    }

    fn position(&self, text: &str) -> Reading {
        fn folded(text: &str) -> impl Iterator<Item = char> {
            text.chars()
                .flat_map(char::to_uppercase)
                .flat_map(char::to_lowercase)
        }
        let choices = &self.allowed.choices;
        let trimmed = text.trim();
        match self.texts.iter().position(|known| known == text) {
            Some(at) => Ok(at as f64),
            None if choices.iter().any(|choice| choice == text) => Ok(OTHER_TEXT),
            None if !self.allowed.is_open => Err(Doubt::OutsideSchema),
            None if self
                .texts
                .iter()
                .any(|known| folded(known).eq(folded(trimmed))) =>
            {
                Err(Doubt::Misspelled)
            }
            None => Ok(OTHER_TEXT),
        }
    }
}
