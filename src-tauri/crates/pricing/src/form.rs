//! A schema's arguments as the fields of a form, for trying a call.
//!
//! Schemas come from servers, so no part of one is assumed to have the right shape.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::schema::{Types, parts_of};
use crate::{Field, ItemKind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct FormField {
    pub name: String,
    pub description: String,
    pub required: bool,
    pub kind: FormFieldKind,
    /// Empty unless its kind is `choice`.
    pub choices: Vec<FormChoice>,
    /// What the field holds at first: an example or the default.
    pub initial: String,
}

/// Only `string` is typed bare. The others hold JSON text, so that a number keeps its digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FormFieldKind {
    String,
    Integer,
    Number,
    Choice,
    Json,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct FormChoice {
    /// JSON text.
    pub value: String,
    pub label: String,
}

/// Required arguments come first.
pub fn form_of(schema: &Value) -> Vec<FormField> {
    let root = Field::root(ItemKind::Tool, schema);
    let mut form: Vec<FormField> = root
        .fields
        .iter()
        .map(|field| form_field(field, schema))
        .collect();
    form.sort_by_key(|field| !field.required);
    form
}

fn form_field(field: &Field, root: &Value) -> FormField {
    let parts = parts_of(root, vec![&root["properties"][&field.key]]);
    let stated = |key: &str| {
        parts
            .iter()
            .map(|part| &part[key])
            .find(|value| !value.is_null())
    };
    let required_keys = root["required"].as_array();
    let required = required_keys.is_some_and(|keys| keys.iter().any(|key| *key == field.key));
    let choices = match field.types.without_null() {
        Types::BOOLEAN if field.choices.is_empty() => vec![false.into(), true.into()],
        _ => field.choices.clone(),
    };
    let kind = match field.types.without_null() {
        _ if !choices.is_empty() => FormFieldKind::Choice,
        Types::TEXT => FormFieldKind::String,
        Types::NUMBER if field.is_whole => FormFieldKind::Integer,
        Types::NUMBER => FormFieldKind::Number,
        _ => FormFieldKind::Json,
    };

    let suggested = root["examples"][0]
        .get(&field.key)
        .or_else(|| stated("examples")?.get(0))
        .or_else(|| stated("default"))
        .or_else(|| choices.first().filter(|_| required));
    let initial = match suggested {
        None | Some(Value::Null) => String::new(),
        Some(value) if kind == FormFieldKind::String => bare(value),
        Some(value) => value.to_string(),
    };
    let choice = |value: &Value| FormChoice {
        value: value.to_string(),
        label: bare(value),
    };
    FormField {
        name: field.key.clone(),
        description: stated("description")
            .and_then(Value::as_str)
            .unwrap_or_default()
            .into(),
        required,
        kind,
        choices: choices.iter().map(choice).collect(),
        initial,
    }
}

fn bare(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::FormFieldKind::*;
    use super::{FormFieldKind, Value, form_of};

    fn kinds(schema: Value) -> Vec<FormFieldKind> {
        form_of(&schema).iter().map(|field| field.kind).collect()
    }

    #[test]
    fn each_property_gets_the_field_that_suits_its_type_and_the_required_come_first() {
        let form = form_of(&json!({
            "properties": {
                "exact": { "type": "boolean" },
                "limit": { "type": ["integer", "null"], "default": 5 },
                "order": { "$ref": "#/$defs/Order" },
                "query": { "type": "string", "examples": ["refunds"] },
                "tags": { "type": "array" },
                "weight": { "anyOf": [{ "type": "number" }, { "type": "null" }], "default": null },
            },
            "required": ["query", "order"],
            "$defs": { "Order": { "enum": ["newest", "oldest"] } },
        }));
        let fields: Vec<_> = form
            .iter()
            .map(|field| (&*field.name, field.kind, &*field.initial))
            .collect();
        let expected = [
            ("order", Choice, "\"newest\""),
            ("query", String, "refunds"),
            ("exact", Choice, ""),
            ("limit", Integer, "5"),
            ("tags", Json, ""),
            ("weight", Number, ""),
        ];
        assert_eq!(fields, expected);
    }

    #[test]
    fn an_example_of_the_whole_call_comes_before_a_default() {
        let limit = json!({ "type": "integer", "default": 5 });
        let schema = json!({ "properties": { "limit": limit }, "examples": [{ "limit": 0 }] });
        assert_eq!(form_of(&schema)[0].initial, "0");
    }

    #[test]
    fn a_malformed_or_circular_schema_still_gives_a_form() {
        let properties = json!({ "loop": { "$ref": "#/properties/loop" }, "anything": true });
        assert_eq!(kinds(Value::Null), []);
        assert_eq!(
            kinds(json!({ "properties": properties, "required": 7 })),
            [Json, Json]
        );
    }
}
