//! Lists what is for sale: the server's own entries, each with its price added.

use serde_json::json;
use tollbar_mcp::{Object, json};
use tollbar_pricing::Item;

use crate::sale::PAYMENT_KEY;
use crate::shop::Ware;

const PAYMENT_KEY_SCHEMA: &str = r#"{"type":"string","description":"The key from a payment offer. Leave it out until an offer has given you one, then send it with every call."}"#;

/// Written once per change of prices, so that listing costs a copy.
pub struct Listings {
    tools: String,
    tools_for_keyless: String,
}

impl Listings {
    pub fn new(on_sale: &[(Item, Ware)]) -> Listings {
        let list = |keyless| {
            let entries: Vec<String> = on_sale.iter().map(|(_, ware)| entry(ware, keyless)).collect();
            format!(r#"{{"tools":[{}]}}"#, entries.join(","))
        };
        Listings { tools: list(false), tools_for_keyless: list(true) }
    }

    pub fn tools(&self, has_key: bool) -> &str {
        if has_key { &self.tools } else { &self.tools_for_keyless }
    }
}

fn entry(ware: &Ware, keyless: bool) -> String {
    let fields = ware.definition.fields();
    let price = ware.quote.price;
    let tag = json!({ "price_micros": price, "currency": "USD" }).to_string();
    let mut entry =
        fields.clone().with("_meta", fields.object("_meta").unwrap_or_default().with("tollbar/price", tag).to_json());
    if price.is_positive() {
        let description = format!("{}\n\nCosts {price} per call.", fields.text("description").unwrap_or_default());
        entry.set("description", json::quote(description.trim_start()));
        if let Some(schema) = with_payment_key(&fields).filter(|_| keyless) {
            entry.set("inputSchema", schema);
        }
    }
    entry.to_json()
}

fn with_payment_key(fields: &Object<'_>) -> Option<String> {
    let schema = fields.object("inputSchema").ok()?;
    let properties = schema.object("properties").ok().filter(|properties| properties.get(PAYMENT_KEY).is_none())?;
    Some(schema.clone().with("properties", properties.with(PAYMENT_KEY, PAYMENT_KEY_SCHEMA).to_json()).to_json())
}
