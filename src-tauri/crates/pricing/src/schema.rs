//! The arguments that a JSON Schema declares, with what a rule needs to know about each.
//!
//! Where a schema has alternatives, whatever any of them allows is allowed.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::ItemKind;

const MAX_DEPTH: usize = 4;
/// Schemas can refer to themselves, so the work on one is bounded.
const MAX_PARTS: usize = 5000;
const MAX_PARTS_PER_FIELD: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ValueKind {
    Number,
    Text,
    Boolean,
    List,
}

/// A set of JSON types.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Types(u8);

impl Types {
    pub const NUMBER: Types = Types(1);
    pub const TEXT: Types = Types(2);
    pub const BOOLEAN: Types = Types(4);
    pub const LIST: Types = Types(8);
    pub const OBJECT: Types = Types(16);
    pub const NULL: Types = Types(32);
    const ANY: Types = Types(63);
    const NAMES: [(Types, &str, &str); 6] = [
        (Types::NUMBER, "number", "a number"),
        (Types::TEXT, "string", "a string"),
        (Types::BOOLEAN, "boolean", "true or false"),
        (Types::LIST, "array", "an array"),
        (Types::OBJECT, "object", "an object"),
        (Types::NULL, "null", "null"),
    ];

    /// `raw` is one JSON value.
    pub fn of(raw: &str) -> Types {
        match raw.as_bytes().first() {
            Some(b'"') => Types::TEXT,
            Some(b't' | b'f') => Types::BOOLEAN,
            Some(b'[') => Types::LIST,
            Some(b'{') => Types::OBJECT,
            Some(b'n') => Types::NULL,
            _ => Types::NUMBER,
        }
    }

    pub fn has(self, other: Types) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without_null(self) -> Types {
        Types(self.0 & !Types::NULL.0)
    }

    pub fn words(self) -> String {
        let own = Types::NAMES.iter().filter(|(one, ..)| self.has(*one));
        own.map(|(.., words)| *words)
            .collect::<Vec<_>>()
            .join(" or ")
    }

    /// What one part of a schema says by itself, which may be nothing.
    fn stated(part: &Value) -> Types {
        let named = type_names(part).filter_map(|name| {
            let name = if name == "integer" { "number" } else { name };
            Types::NAMES
                .iter()
                .find(|(_, own, _)| *own == name)
                .map(|(types, ..)| *types)
        });
        let implied = [
            (part["properties"].is_object(), Types::OBJECT),
            (part["nullable"] == true, Types::NULL),
        ];
        let implied = implied
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, types)| types);
        named
            .chain(choices(part).map(|choice| Types::of(&choice.to_string())))
            .chain(implied)
            .collect()
    }
}

impl From<ValueKind> for Types {
    fn from(kind: ValueKind) -> Types {
        match kind {
            ValueKind::Number => Types::NUMBER,
            ValueKind::Text => Types::TEXT,
            ValueKind::Boolean => Types::BOOLEAN,
            ValueKind::List => Types::LIST,
        }
    }
}

impl FromIterator<Types> for Types {
    fn from_iter<I: IntoIterator<Item = Types>>(sets: I) -> Types {
        Types(sets.into_iter().fold(0, |all, set| all | set.0))
    }
}

fn type_names(part: &Value) -> impl Iterator<Item = &str> {
    part["type"]
        .as_array()
        .into_iter()
        .flatten()
        .chain([&part["type"]])
        .filter_map(Value::as_str)
}

fn choices(part: &Value) -> impl Iterator<Item = &Value> {
    part["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(part.get("const"))
}

/// One argument, or at the root all of them.
#[derive(Clone, Debug)]
pub struct Field {
    /// With dots for a nested one.
    pub name: String,
    /// Raw JSON, of a type that the schema allows, and never null.
    pub default: Option<String>,
    /// Empty if any value will do.
    pub choices: Vec<Value>,
    /// False if a call can leave it out and give it no value, not even a default.
    pub always_has_value: bool,
    pub(crate) key: String,
    pub(crate) types: Types,
    pub(crate) is_whole: bool,
    pub(crate) range: RangeInclusive<f64>,
    pub(crate) lengths: RangeInclusive<f64>,
    pub(crate) fields: Vec<Field>,
}

impl Field {
    /// A URI can be spelled in too many ways for a rule to read it.
    pub fn root(kind: ItemKind, schema: &Value) -> Field {
        let schema = if matches!(kind, ItemKind::Tool | ItemKind::Prompt) {
            schema
        } else {
            &Value::Null
        };
        let mut reader = Reader {
            root: schema,
            parts_left: MAX_PARTS,
        };
        Field {
            default: None,
            types: Types::OBJECT,
            ..reader.field(&[], vec![schema], true)
        }
    }

    /// The arguments that a rule can read. A name that could mean two of them means neither.
    pub fn arguments(&self) -> Vec<&Field> {
        let mut all = Vec::new();
        self.collect(&mut all);
        let is_sole =
            |field: &Field| all.iter().filter(|other| other.name == field.name).count() == 1;
        all.iter()
            .copied()
            .filter(|field| field.kind().is_some() && is_sole(field))
            .collect()
    }

    fn collect<'a>(&'a self, all: &mut Vec<&'a Field>) {
        for field in &self.fields {
            all.push(field);
            field.collect(all);
        }
    }

    pub fn kind(&self) -> Option<ValueKind> {
        let kinds = [
            ValueKind::Number,
            ValueKind::List,
            ValueKind::Text,
            ValueKind::Boolean,
        ];
        kinds
            .into_iter()
            .find(|kind| self.types.has((*kind).into()))
    }
}

struct Reader<'a> {
    root: &'a Value,
    parts_left: usize,
}

/// The schemas, and all that they refer to or are made of.
pub(crate) fn parts_of<'a>(root: &'a Value, mut parts: Vec<&'a Value>) -> Vec<&'a Value> {
    let mut next = 0;
    while next < parts.len() && parts.len() < MAX_PARTS_PER_FIELD {
        let part = parts[next];
        let referred = part["$ref"]
            .as_str()
            .and_then(|target| root.pointer(target.strip_prefix('#')?));
        let combined = ["allOf", "anyOf", "oneOf"]
            .into_iter()
            .filter_map(|key| part[key].as_array())
            .flatten();
        parts.extend(referred.into_iter().chain(combined));
        next += 1;
    }
    parts
}

impl<'a> Reader<'a> {
    fn field(&mut self, path: &[&'a str], schemas: Vec<&'a Value>, is_required: bool) -> Field {
        let alternatives = schemas.len();
        let parts = parts_of(self.root, schemas);
        self.parts_left = self.parts_left.saturating_sub(parts.len());
        let types: Types = parts.iter().map(|part| Types::stated(part)).collect();
        let types = if types == Types::default() {
            Types::ANY
        } else {
            types
        };
        let typed = parts
            .iter()
            .filter(|part| ![Types::default(), Types::NULL].contains(&Types::stated(part)));
        let typed: Vec<&Value> = typed.copied().collect();

        let defaults: Vec<&Value> = parts
            .iter()
            .filter_map(|part| part.get("default"))
            .collect();
        let default = defaults
            .first()
            .filter(|first| !first.is_null() && defaults.iter().all(|other| other == *first));
        let default = default
            .filter(|_| defaults.len() >= alternatives)
            .map(ToString::to_string)
            .filter(|raw| types.has(Types::of(raw)));

        // One alternative's bounds do not hold for another.
        let bound = |key: &str| {
            parts
                .iter()
                .filter(|_| typed.len() <= 1)
                .find_map(|part| part[key].as_f64())
        };
        let least = bound("minimum").or(bound("exclusiveMinimum").map(f64::next_up));
        let most = bound("maximum").or(bound("exclusiveMaximum").map(f64::next_down));
        let shortest = bound("minItems").or(bound("minLength"));
        let longest = bound("maxItems").or(bound("maxLength"));
        let is_closed = typed.iter().all(|part| choices(part).next().is_some());
        let listed = typed
            .iter()
            .filter(|_| is_closed)
            .flat_map(|part| choices(part))
            .filter(|choice| !choice.is_null());

        let mut properties = BTreeMap::<&str, Vec<&Value>>::new();
        for (key, schema) in parts
            .iter()
            .filter_map(|part| part["properties"].as_object())
            .flatten()
        {
            properties.entry(key).or_default().push(schema);
        }
        let mut fields = Vec::new();
        for (key, schemas) in properties {
            let names_it = |part: &&Value| {
                part["required"]
                    .as_array()
                    .is_some_and(|keys| keys.contains(&key.into()))
            };
            if path.len() < MAX_DEPTH && self.parts_left > 0 {
                fields.push(self.field(
                    &[path, &[key]].concat(),
                    schemas,
                    is_required && parts.iter().any(names_it),
                ));
            }
        }
        Field {
            name: path.join("."),
            key: path.last().copied().unwrap_or_default().into(),
            always_has_value: is_required || default.is_some(),
            is_whole: !typed.is_empty()
                && typed
                    .iter()
                    .all(|part| type_names(part).any(|name| name == "integer")),
            range: least.unwrap_or(f64::NEG_INFINITY)..=most.unwrap_or(f64::INFINITY),
            lengths: shortest.unwrap_or(0.0)..=longest.unwrap_or(f64::INFINITY),
            choices: listed.cloned().collect(),
            default,
            types,
            fields,
        }
    }
}
