//! Setting prices, and showing each with its last day's figures.

use std::collections::HashMap;

use serde_json::{Value, json};
use tollbar_gateway::offered;
use tollbar_ledger::Tally;
use tollbar_money::{Micros, Mode};
use tollbar_upstream::{Catalog, Definition};

use crate::Engine;
use crate::api::*;
use crate::settings::ServerSettings;
use crate::setup::Setup;

const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// Stands for what an item takes and returns, however the server orders its keys.
pub fn schema_of(definition: &Definition) -> String {
    let mut schemas = json!(["inputSchema", "outputSchema", "arguments"].map(|key| field(definition, key)));
    schemas.sort_all_objects();
    blake3::hash(schemas.to_string().as_bytes()).to_hex()[..16].to_owned()
}

/// Only what is on sale is worth the owner's attention.
pub fn has_changed(server: &ServerSettings, item: &Item, definition: &Definition) -> bool {
    server.prices.get(item).and_then(Price::quote).is_some()
        && server.prices.has_other_schema(item, &schema_of(definition))
}

fn field(definition: &Definition, key: &str) -> Value {
    definition.fields().get(key).and_then(|raw| serde_json::from_str(raw).ok()).unwrap_or_default()
}

fn input_schema(item: &Item, definition: &Definition) -> Value {
    match item.kind {
        ItemKind::Tool => field(definition, "inputSchema"),
        ItemKind::Resource => json!({ "type": "object", "properties": {} }),
        ItemKind::Template => {
            let uri = json!({ "type": "string", "description": "The template, with its parts in braces filled in.", "examples": [item.name] });
            json!({ "type": "object", "properties": { "uri": uri }, "required": ["uri"] })
        }
        ItemKind::Prompt => {
            let arguments = field(definition, "arguments");
            let named = arguments
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|argument| Some((argument["name"].as_str()?, argument)));
            let property = |(name, argument): (_, &Value)| {
                (name, json!({ "type": "string", "description": argument["description"].as_str().unwrap_or_default() }))
            };
            let required: Vec<_> =
                named.clone().filter(|(_, argument)| argument["required"] == true).map(|(name, _)| name).collect();
            json!({ "type": "object", "properties": Value::from_iter(named.map(property)), "required": required })
        }
    }
}

pub fn check_offered(server: &str, catalog: &Catalog, item: &Item) -> Result<(), Error> {
    let names: Vec<String> =
        offered(catalog).filter(|(known, _)| known.kind == item.kind).map(|(known, _)| known.name).collect();
    if names.contains(&item.name) {
        return Ok(());
    }
    let (kind, more) = (item.kind.as_str(), if names.len() > 30 { " and more" } else { "" });
    let next_step = match names.iter().find(|name| name.eq_ignore_ascii_case(item.name.trim())) {
        Some(name) => format!("Did you mean \"{name}\"?"),
        None if names.is_empty() => format!("It offers no {kind}s."),
        None => format!("Its {kind}s are: {}{more}.", names[..names.len().min(30)].join(", ")),
    };
    Err(Error::not_found(format!("{server} has no {kind} named \"{:.200}\".", item.name), next_step))
}

/// Wallets refuse to pay above a limit of their own until their owner raises it.
fn wallet_note(setup: &Setup, mode: Mode, price: Price) -> Option<String> {
    let price = price.quote().filter(|_| setup.wallets.contains_key(&mode))?.price;
    let limits = [(Micros::DOLLAR, "x402 wallets"), (Micros(100_000), "some wallets, such as Cloudflare's,")];
    let (limit, wallets) = limits.into_iter().find(|(limit, _)| price > *limit)?;
    Some(format!("By default {wallets} pay no more than {limit} at a time, so their owners must raise that limit."))
}

fn figures(tally: &Tally) -> DayFigures {
    let Tally { paid_calls, free_calls, offers, payments, earned, .. } = *tally;
    DayFigures { calls: paid_calls + free_calls, paid_calls, offers, payments, earned_micros: earned }
}

impl Engine {
    pub(crate) async fn price_set(&self, input: PriceSet) -> Result<PriceChange, Error> {
        let price: Price = input.price.parse()?;
        self.edit(|setup| {
            let catalog = setup.server(&input.server)?.1.status().catalog;
            input.item.iter().try_for_each(|item| check_offered(&input.server, &catalog, item))?;
            let server = setup.stored.settings.server_mut(&input.server)?;
            let chosen = offered(&catalog).filter(|(item, _)| input.item.as_ref().is_none_or(|wanted| wanted == item));
            let mut items = Vec::new();
            for (item, definition) in chosen {
                server.prices.set(item.clone(), price, schema_of(definition));
                items.push(item);
            }
            let mode = server.mode;
            Ok(PriceChange { wallet_note: wallet_note(setup, mode, price), price, items })
        })
        .await
    }

    pub(crate) async fn price_list(&self, input: PriceList) -> Result<PriceSheet, Error> {
        let setup = self.setup();
        let (server, upstream) = setup.server(&input.server)?;
        let (catalog, day) = (upstream.status().catalog, self.last_day(server).await?);
        let mut total = Tally::default();
        day.values().for_each(|tally| total += tally);
        let items = offered(&catalog).map(|(item, definition)| {
            let (fields, price) = (definition.fields(), server.prices.get(&item));
            ItemView {
                description: fields.text("description").unwrap_or_default().into(),
                input_schema: input_schema(&item, definition),
                schema_changed: has_changed(server, &item, definition),
                price: price.unwrap_or_default(),
                wallet_note: price.and_then(|price| wallet_note(&setup, server.mode, price)),
                is_new: price.is_none(),
                day: day.get(&item).map(figures).unwrap_or_default(),
                kind: item.kind,
                name: item.name,
            }
        });
        Ok(PriceSheet { items: items.collect(), day: figures(&total) })
    }

    pub(crate) async fn price_preview(&self, input: PricePreview) -> Result<PriceEffect, Error> {
        let price: Price = input.price.parse()?;
        let setup = self.setup();
        let (server, _) = setup.server(&input.server)?;
        let (day, wallet_note) = (self.last_day(server).await?, wallet_note(&setup, server.mode, price));
        let calls = day.get(&input.item).map_or(0, |tally| figures(tally).calls);
        let each = price.quote().map_or(Micros::ZERO, |quote| quote.price);
        let too_large = || Error::invalid("That price is too large to work with.", "Type a lower one.");
        Ok(PriceEffect {
            wallet_note,
            price,
            calls,
            would_charge_micros: each.checked_mul(calls).ok_or_else(too_large)?,
        })
    }

    async fn last_day(&self, server: &ServerSettings) -> Result<HashMap<Item, Tally>, Error> {
        let spans = self.ledger(server.mode).rollups(&[tollbar_ledger::now_ms() - DAY_MS, i64::MAX]).await?;
        let own = spans.into_iter().flatten().filter_map(|rollup| {
            let product = rollup.product.filter(|product| product.server_id == server.id)?;
            Some((Item { kind: ItemKind::named(&product.kind)?, name: product.name.clone() }, rollup.tally))
        });
        Ok(own.collect())
    }
}
