//! Lists what is for sale: the server's own entries, each with its price added, on one page.

use std::sync::OnceLock;

use serde_json::json;
use tollbar_mcp::{Object, Revision, json, translate};
use tollbar_pricing::ItemKind;
use tollbar_upstream::Isolation;

use crate::Server;
use crate::sale::PAYMENT_KEY;
use crate::shop::Ware;

const ABOUT_PAYMENT_KEY: &str = "The key from a payment offer. Leave it out until you have been given one, then send it with every call.";

/// Half of the 2,048 characters that Claude Code keeps, which leaves room for hosts that keep less.
const UNCUT_DESCRIPTION_BYTES: usize = 1024;

/// Each is written once per change of prices: by kind, by whether the caller lacks a key, and by
/// whether its revision is stateless.
#[derive(Default)]
pub struct Listings([[[OnceLock<String>; 2]; 2]; 4]);

impl Server {
    pub(super) fn listing(&self, kind: ItemKind, keyless: bool, revision: Revision) -> &str {
        self.listings.0[kind as usize][usize::from(keyless)][usize::from(revision.is_stateless())]
            .get_or_init(|| {
                let needs_key = |ware: &Ware| {
                    ware.is_priced() || self.upstream.isolation() == Isolation::PerBuyer
                };
                let wares = self.wares.iter().filter(|ware| ware.item.kind == kind);
                let entries: Vec<String> = wares
                    .map(|ware| entry(ware, keyless && needs_key(ware), revision))
                    .collect();
                let field = ["tools", "resources", "resourceTemplates", "prompts"][kind as usize];
                format!(r#"{{"{field}":[{}]}}"#, entries.join(","))
            })
    }
}

fn entry(ware: &Ware, offers_key: bool, revision: Revision) -> String {
    let (fields, tariff, price) = (ware.definition.fields(), &ware.tariff, ware.base_price());
    let tag = json!({ "price_micros": price, "max_price_micros": tariff.dearest, "currency": "USD", "summary": tariff.summary() });
    let tag = tag.to_string();
    let mut entry = fields.clone().with(
        "_meta",
        fields
            .object("_meta")
            .unwrap_or_default()
            .with("tollbar/price", tag)
            .to_json(),
    );
    if ware.is_priced() {
        let each = if matches!(ware.item.kind, ItemKind::Resource | ItemKind::Template) {
            "read"
        } else {
            "call"
        };
        let words = ware.terms().map_or_else(
            || format!("Costs {price} per {each}."),
            |terms| format!("Price: {terms}"),
        );
        let description = with_price(&fields.text("description").unwrap_or_default(), &words);
        entry.set("description", json::quote(&description));
    }
    match ware.item.kind {
        ItemKind::Tool => {
            translate::tool(revision, &mut entry);
            if let Some(schema) = schema_with_payment_key(&fields).filter(|_| offers_key) {
                entry.set("inputSchema", schema);
            }
        }
        ItemKind::Prompt if offers_key => {
            let own = fields
                .get("arguments")
                .and_then(json::elements)
                .unwrap_or_default();
            let key =
                json!({ "name": PAYMENT_KEY, "description": ABOUT_PAYMENT_KEY, "required": false })
                    .to_string();
            entry.set(
                "arguments",
                format!("[{}]", [own, vec![&key]].concat().join(",")),
            );
        }
        _ => {}
    }
    entry.to_json()
}

/// Hosts cut long descriptions short, so in those the price comes first.
fn with_price(description: &str, price: &str) -> String {
    let price_last = format!("{description}\n\n{price}");
    if price_last.len() <= UNCUT_DESCRIPTION_BYTES {
        price_last.trim_start().to_owned()
    } else {
        format!("{price}\n\n{description}").trim_end().to_owned()
    }
}

fn schema_with_payment_key(fields: &Object<'_>) -> Option<String> {
    let schema = fields.object("inputSchema").ok()?;
    let properties = schema
        .object("properties")
        .ok()
        .filter(|properties| properties.get(PAYMENT_KEY).is_none())?;
    let key = json!({ "type": "string", "description": ABOUT_PAYMENT_KEY }).to_string();
    Some(
        schema
            .clone()
            .with("properties", properties.with(PAYMENT_KEY, key).to_json())
            .to_json(),
    )
}
