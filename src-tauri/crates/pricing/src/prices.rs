//! A server's plans, each with the schema that it was made for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tollbar_mcp::Object;

use crate::measure::{self, Measure};
use crate::{Item, ItemKind, Plan, Tariff};

/// Every item that the owner has seen, by its exact name. A plan outlives its item, so a tool that
/// is missing for one start comes back as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices(BTreeMap<ItemKind, BTreeMap<String, Priced>>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Priced {
    pub plan: Plan,
    /// Stands for the item's schema when the owner last saved its plan.
    pub schema: String,
    /// How the plan reads its arguments. Empty in settings of format 1, until the server has listed the item.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    measures: Vec<Measure>,
}

/// What a change of schema means for an item on sale. It stands until the owner saves the plan again.
#[derive(Clone, Debug, PartialEq)]
pub struct SchemaChange {
    /// The plan no longer fits, so the item is not sold.
    pub is_paused: bool,
    /// For the owner: why it does not fit, or which defaults have changed. It may be empty.
    pub detail: String,
}

impl Prices {
    /// `None` for an item that the owner has not seen, which is hidden too.
    pub fn get(&self, item: &Item) -> Option<&Priced> {
        self.0.get(&item.kind)?.get(&item.name)
    }

    pub fn set(&mut self, item: Item, priced: Priced) -> Option<Priced> {
        self.0
            .entry(item.kind)
            .or_default()
            .insert(item.name, priced)
    }

    pub fn get_mut(&mut self, item: &Item) -> Option<&mut Priced> {
        self.0.get_mut(&item.kind)?.get_mut(&item.name)
    }

    /// Every item of one kind that has a plan, whether its server offers it now or not.
    pub fn items(&self, kind: ItemKind) -> impl Iterator<Item = Item> {
        self.0
            .get(&kind)
            .into_iter()
            .flat_map(BTreeMap::keys)
            .map(move |name| Item::new(kind, name))
    }
}

/// `definition` is the item's entry in its server's listing.
impl Priced {
    pub fn new(plan: Plan, definition: &Object<'_>) -> Priced {
        Priced {
            plan,
            schema: fingerprint(definition),
            measures: Vec::new(),
        }
    }

    /// Another plan, for an owner who has not looked at the present schema. Any change of it stays flagged.
    pub fn with_plan(self, plan: Plan) -> Priced {
        Priced { plan, ..self }
    }

    /// Notes what the schema allows now, so that a later one cannot put those values in doubt.
    pub fn remember(&mut self, item: &Item, definition: &Object<'_>) {
        for gauge in &self.fitted(item, definition).gauges {
            measure::record(&mut self.measures, gauge);
        }
    }

    /// Only what is on sale is worth the owner's attention.
    pub fn has_changed(&self, definition: &Object<'_>) -> bool {
        self.plan.dearest().is_some() && self.schema != fingerprint(definition)
    }

    /// `None` for what is hidden, and for what is as it was priced.
    pub fn schema_change(&self, item: &Item, definition: &Object<'_>) -> Option<SchemaChange> {
        if !self.has_changed(definition) {
            return None;
        }
        let tariff = self.fitted(item, definition);
        if let Some(misfit) = tariff.misfit {
            return Some(SchemaChange {
                is_paused: true,
                detail: misfit.to_string(),
            });
        }
        let mut defaults: Vec<String> = tariff
            .gauges
            .iter()
            .filter_map(|gauge| measure::changed_default(&self.measures, gauge))
            .collect();
        defaults.dedup();
        Some(SchemaChange {
            is_paused: false,
            detail: defaults.join(" "),
        })
    }

    /// `None` for what is hidden.
    pub fn tariff(&self, item: &Item, definition: &Object<'_>) -> Option<Tariff> {
        self.plan.dearest()?;
        Some(self.fitted(item, definition))
    }

    /// The plan under the item's present schema.
    fn fitted(&self, item: &Item, definition: &Object<'_>) -> Tariff {
        let schema = if self.plan.reads_arguments() {
            input_schema(item, definition)
        } else {
            Value::Null
        };
        Tariff::new(self.plan.clone(), item.kind, &schema, &self.measures)
            .unwrap_or_else(|misfit| Tariff::paused(self.plan.clone(), misfit))
    }
}

fn field(definition: &Object<'_>, key: &str) -> Value {
    definition
        .get(key)
        .and_then(|raw| serde_json::from_str(raw).ok())
        .unwrap_or_default()
}

/// Stands for what an item takes and returns, however the server orders its keys and words its help.
fn fingerprint(definition: &Object<'_>) -> String {
    fn drop_help(schema: &mut Value) {
        match schema {
            Value::Array(schemas) => schemas.iter_mut().for_each(drop_help),
            Value::Object(members) => {
                // An argument that has one of these names is an object.
                members.retain(|key, value| {
                    value.is_object() || !["description", "title", "examples"].contains(&&**key)
                });
                members
                    .iter_mut()
                    .filter(|(key, _)| *key != "default")
                    .for_each(|(_, value)| drop_help(value));
            }
            _ => {}
        }
    }
    let mut schemas =
        json!(["inputSchema", "outputSchema", "arguments"].map(|key| field(definition, key)));
    drop_help(&mut schemas);
    schemas.sort_all_objects();
    blake3::hash(schemas.to_string().as_bytes()).to_hex()[..16].to_owned()
}

/// A tool's own JSON Schema, or one made from a prompt's arguments or a template's URI.
pub fn input_schema(item: &Item, definition: &Object<'_>) -> Value {
    match item.kind {
        ItemKind::Tool => field(definition, "inputSchema"),
        ItemKind::Resource => json!({ "type": "object", "properties": {} }),
        ItemKind::Template => {
            let about = "The template, with its parts in braces filled in.";
            let uri = json!({ "type": "string", "description": about, "examples": [item.name] });
            json!({ "type": "object", "properties": { "uri": uri }, "required": ["uri"] })
        }
        ItemKind::Prompt => {
            let arguments = field(definition, "arguments");
            let named = arguments.as_array().into_iter().flatten();
            let named = named.filter_map(|argument| Some((argument["name"].as_str()?, argument)));
            let property = |(name, argument): (_, &Value)| {
                (
                    name,
                    json!({ "type": "string", "description": argument["description"].as_str().unwrap_or_default() }),
                )
            };
            let required: Vec<_> = named
                .clone()
                .filter(|(_, argument)| argument["required"] == true)
                .map(|(name, _)| name)
                .collect();
            json!({ "type": "object", "properties": Value::from_iter(named.map(property)), "required": required })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewording_is_no_change_of_schema() {
        let print = |properties: Value| {
            fingerprint(
                &Object::parse(&json!({ "inputSchema": { "properties": properties } }).to_string())
                    .unwrap(),
            )
        };
        let first = print(json!({ "limit": { "type": "integer", "description": "Rows" } }));
        assert_eq!(
            first,
            print(json!({ "limit": { "title": "Limit", "type": "integer" } }))
        );
        assert_ne!(
            first,
            print(json!({ "limit": { "type": "integer", "default": 500 } }))
        );
        assert_ne!(
            first,
            print(json!({ "limit": { "type": "integer" }, "title": { "type": "string" } }))
        );
    }
}
