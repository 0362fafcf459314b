//! Lists what is for sale: the server's own entries, each with its price added, on one page.

use serde_json::json;
use tollbar_mcp::{Object, Revision, json, translate};
use tollbar_pricing::ItemKind;
use tollbar_upstream::Isolation;

use super::{PricedItem, Server};

/// The argument that is added to priced tools and prompts, for callers that cannot set a header.
pub const PAYMENT_KEY: &str = "payment_key";
const ABOUT_PAYMENT_KEY: &str = "The key from a payment offer. Leave it out until you have been given one, then send it with every call.";

/// Half of the 2,048 characters that Claude Code keeps, which leaves room for hosts that keep less.
const UNCUT_DESCRIPTION_BYTES: usize = 1024;

/// Which list is wanted, and for what kind of caller.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Listing {
    pub kind: ItemKind,
    /// A caller whose client is set up with no key is offered [`PAYMENT_KEY`].
    pub is_keyless: bool,
    pub revision: Revision,
}

impl Listing {
    pub(super) fn write(self, server: &Server) -> String {
        let is_per_buyer = server.upstream.isolation() == Isolation::PerBuyer;
        let items = server.items.iter().filter(|item| item.id.kind == self.kind);
        let entries = items.map(|item| {
            let offers_key = self.is_keyless && (item.is_priced() || is_per_buyer);
            entry(item, offers_key, self.revision)
        });
        let entries = entries.collect::<Vec<_>>().join(",");
        let field = match self.kind {
            ItemKind::Tool => "tools",
            ItemKind::Resource => "resources",
            ItemKind::Template => "resourceTemplates",
            ItemKind::Prompt => "prompts",
        };
        format!(r#"{{"{field}":[{entries}]}}"#)
    }
}

fn entry(item: &PricedItem, offers_key: bool, revision: Revision) -> String {
    let fields = item.definition.fields();
    let price = json!({
        "price_micros": item.base_price(),
        "max_price_micros": item.tariff.dearest,
        "currency": "USD",
        "summary": item.tariff.summary(),
    });
    let mut meta = fields.object("_meta").unwrap_or_default();
    meta.set("tollbar/price", price.to_string());

    let mut entry = fields.clone().with("_meta", meta.to_json());
    if item.is_priced() {
        let description = fields.text("description").unwrap_or_default();
        let description = with_price(&description, &price_in_words(item));
        entry.set("description", json::quote(&description));
    }
    match item.id.kind {
        ItemKind::Tool => {
            translate::tool(revision, &mut entry);
            if offers_key && let Some(schema) = schema_with_payment_key(&fields) {
                entry.set("inputSchema", schema);
            }
        }
        ItemKind::Prompt if offers_key => {
            entry.set("arguments", arguments_with_payment_key(&fields))
        }
        _ => {}
    }
    entry.to_json()
}

fn price_in_words(item: &PricedItem) -> String {
    if let Some(terms) = item.terms() {
        return format!("Price: {terms}");
    }
    let each = match item.id.kind {
        ItemKind::Resource | ItemKind::Template => "read",
        ItemKind::Tool | ItemKind::Prompt => "call",
    };
    format!("Costs {} per {each}.", item.base_price())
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

/// `None` if the tool has an argument of that name itself.
fn schema_with_payment_key(tool: &Object<'_>) -> Option<String> {
    let schema = tool.object("inputSchema").ok()?;
    let properties = schema.object("properties").ok()?;
    if properties.get(PAYMENT_KEY).is_some() {
        return None;
    }
    let key = json!({ "type": "string", "description": ABOUT_PAYMENT_KEY });
    let properties = properties.with(PAYMENT_KEY, key.to_string()).to_json();
    Some(schema.clone().with("properties", properties).to_json())
}

fn arguments_with_payment_key(prompt: &Object<'_>) -> String {
    let key = json!({ "name": PAYMENT_KEY, "description": ABOUT_PAYMENT_KEY, "required": false });
    let key = key.to_string();
    let mut arguments = prompt
        .get("arguments")
        .and_then(json::elements)
        .unwrap_or_default();
    arguments.push(&key);
    format!("[{}]", arguments.join(","))
}
