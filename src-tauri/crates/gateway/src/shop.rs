//! What is for sale right now: a snapshot that requests read without a lock.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{Product, ServerId};
use tollbar_mcp::headers::{self, Mirror};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::{Item, ItemKind, Prices, SchemaChange, Tariff, Uris};
use tollbar_upstream::{Catalog, Definition, Upstream};

use crate::mcp::Listings;
use crate::{Forwarding, Limits, instructions_for_buyers};

#[derive(Default)]
pub struct Shop {
    /// By name.
    pub servers: std::collections::HashMap<String, Arc<Server>>,
    pub seller: Arc<Seller>,
    pub limits: Limits,
    pub forwarding: Forwarding,
    /// The public address changes with every start and carries no streams.
    pub has_quick_tunnel: bool,
    /// Nothing is called or sold. Payments that were made are still recorded.
    pub is_paused: bool,
}

/// How the owner appears on buyers' pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seller {
    pub name: Option<String>,
    pub tagline: Option<String>,
    /// An `https:` or `mailto:` URL, like the next.
    pub contact_url: Option<String>,
    pub terms_url: Option<String>,
    /// The amounts of credit to choose from, smallest first.
    pub amounts: Vec<Micros>,
}

impl Default for Seller {
    fn default() -> Seller {
        Seller {
            name: None,
            tagline: None,
            contact_url: None,
            terms_url: None,
            amounts: [5, 10, 25].map(Micros::dollars).into(),
        }
    }
}

#[derive(Clone)]
pub struct ServerTerms {
    pub id: ServerId,
    pub name: String,
    pub mode: Mode,
    pub private: bool,
    pub published: bool,
    pub timeout: Duration,
    pub stranger_calls_per_day: u32,
    pub free_cost_cap: Option<Micros>,
    /// Whether a caller who asks for the server's log messages gets them.
    pub shares_logs: bool,
    /// The owner's, in place of the server's own.
    pub instructions: Option<String>,
}

pub struct Server {
    pub terms: ServerTerms,
    pub upstream: Arc<Upstream>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) listings: Listings,
    /// How Tollbar introduces it, as JSON.
    pub(crate) info: String,
    pub(crate) instructions: Option<String>,
    /// In the server's own order.
    pub(crate) wares: Vec<Ware>,
    positions: HashMap<Item, usize>,
    /// Their plans no longer fit them, so they are neither listed nor sold.
    pub(crate) paused: Vec<Ware>,
    /// For the owner: the items whose schemas are not those that they were priced with.
    pub schema_changes: Vec<(Item, SchemaChange)>,
    uris: Uris,
}

/// Something that the server offers and the owner has priced or marked free.
pub(crate) struct Ware {
    pub item: Item,
    pub definition: Definition,
    pub tariff: Arc<Tariff>,
    /// The tariff's.
    pub shape: i64,
    pub product: Arc<Product>,
    pub mirrors: Vec<Mirror>,
}

impl Ware {
    pub fn is_priced(&self) -> bool {
        self.tariff.dearest.is_positive()
    }

    /// The price of every call, if they all have the same.
    pub fn flat_price(&self) -> Option<Micros> {
        (!self.tariff.plan.reads_arguments()).then_some(self.tariff.dearest)
    }

    /// The price of a call that matches no rule, with one unit if it has units.
    pub fn base_price(&self) -> Micros {
        self.flat_price()
            .unwrap_or_else(|| self.tariff.plan.base.of(Some(1)))
    }

    /// The plan in words, where one price does not say it all.
    pub fn terms(&self) -> Option<String> {
        (self.flat_price().is_none() || self.tariff.has_allowance()).then(|| self.tariff.summary())
    }

    /// The start of its description.
    pub fn summary(&self) -> String {
        let description = self
            .definition
            .fields()
            .text("description")
            .unwrap_or_default()
            .trim()
            .lines()
            .take(1)
            .collect::<String>();
        if description.chars().count() > 160 {
            format!("{description:.159}…")
        } else {
            description
        }
    }
}

/// Everything in a catalog, under the names that prices go by.
pub fn offered(catalog: &Catalog) -> impl Iterator<Item = (Item, &Definition)> {
    let lists = ItemKind::ALL.into_iter().zip([
        &catalog.tools,
        &catalog.resources,
        &catalog.templates,
        &catalog.prompts,
    ]);
    lists.flat_map(|(kind, list)| {
        list.iter()
            .map(move |definition| (Item::new(kind, &definition.name), definition))
    })
}

fn schema_changes(catalog: &Catalog, prices: &Prices) -> Vec<(Item, SchemaChange)> {
    let changes = offered(catalog).filter_map(|(item, definition)| {
        let change = prices
            .get(&item)?
            .schema_change(&item, &definition.fields())?;
        Some((item, change))
    });
    changes.collect()
}

fn uris(catalog: &Catalog, prices: &Prices) -> Uris {
    let dearest = |item: &Item| prices.get(item)?.plan.dearest();
    let mut known: Vec<_> = offered(catalog)
        .map(|(item, _)| (item.clone(), dearest(&item)))
        .collect();
    // What a failed list has left out counts as hidden, or a template would reach it at the template's price.
    if catalog.may_lack_uris() {
        let listed: foldhash::HashSet<Item> = known.iter().map(|(item, _)| item.clone()).collect();
        let planned = prices
            .items(ItemKind::Resource)
            .chain(prices.items(ItemKind::Template));
        known.extend(
            planned
                .filter(|item| !listed.contains(item))
                .map(|item| (item, None)),
        );
    }
    Uris::new(known)
}

impl crate::Gateway {
    pub fn shop(&self) -> Arc<Shop> {
        self.shop.load_full()
    }
}

impl Server {
    pub fn new(terms: ServerTerms, prices: &Prices, upstream: Arc<Upstream>) -> Server {
        let catalog = upstream.status().catalog;
        let on_sale = offered(&catalog).filter_map(|(item, definition)| {
            let tariff = Arc::new(prices.get(&item)?.tariff(&item, &definition.fields())?);
            let (kind, name) = (item.kind.as_str().to_owned(), item.name.clone());
            let product = Arc::new(Product {
                server_id: terms.id,
                server_name: terms.name.clone(),
                kind,
                name,
            });
            let mirrors = headers::mirrors(
                &definition
                    .fields()
                    .object("inputSchema")
                    .unwrap_or_default(),
            );
            Some(Ware {
                item,
                definition: definition.clone(),
                shape: tariff.shape(),
                tariff,
                product,
                mirrors,
            })
        });
        let (paused, wares): (Vec<Ware>, Vec<Ware>) =
            on_sale.partition(|ware| ware.tariff.misfit.is_some());
        let schema_changes = schema_changes(&catalog, prices);
        let positions = wares
            .iter()
            .map(|ware| ware.item.clone())
            .zip(0..)
            .collect();
        let uris = uris(&catalog, prices);
        let info =
            serde_json::json!({ "name": terms.name, "version": catalog.version }).to_string();
        let instructions =
            instructions_for_buyers(&upstream, prices, terms.instructions.as_deref());
        Server {
            terms,
            upstream,
            catalog,
            listings: Listings::default(),
            info,
            instructions,
            wares,
            positions,
            paused,
            schema_changes,
            uris,
        }
    }

    pub(crate) fn ware(&self, item: &Item) -> Option<&Ware> {
        self.wares.get(*self.positions.get(item)?)
    }

    pub(crate) fn paused_ware(&self, item: &Item) -> Option<&Ware> {
        self.paused.iter().find(|ware| ware.item == *item)
    }

    /// The resource or template that a URI is sold as.
    pub(crate) fn ware_at(&self, uri: &str) -> Option<&Ware> {
        self.ware(self.uris.sold_as(uri)?)
    }
}
