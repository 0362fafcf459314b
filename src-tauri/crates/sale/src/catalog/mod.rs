//! What is for sale right now: a snapshot that requests read without a lock.

mod instructions;
mod listing;

use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tollbar_ledger::{Product, ServerId};
use tollbar_mcp::Revision;
use tollbar_mcp::headers::{self, Mirror};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::{Item, ItemKind, Prices, SchemaChange, Tariff, Uris};
use tollbar_upstream::{Catalog as Offerings, Definition, Features, Upstream};

pub use self::instructions::instructions_for_buyers;
pub use self::listing::{Listing, PAYMENT_KEY};
use crate::rate_limit::Limits;

#[derive(Default)]
pub struct Catalog {
    /// By name.
    pub servers: std::collections::HashMap<String, Arc<Server>>,
    pub limits: Limits,
    /// Nothing is called or sold. Payments that were made are still recorded.
    pub is_paused: bool,
}

impl Catalog {
    pub(crate) fn products(&self) -> Vec<Arc<Product>> {
        let items = self.servers.values().flat_map(|server| &server.items);
        items.map(|item| item.product.clone()).collect()
    }
}

/// What the owner has decided about a server, apart from its prices.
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

/// One server, as buyers meet it.
pub struct Server {
    pub terms: ServerTerms,
    pub upstream: Arc<Upstream>,
    pub version: String,
    pub features: Features,
    /// Its name and version as JSON, written once because every stateless reply carries them.
    pub info: String,
    pub instructions: Option<String>,
    /// What is on sale, in the server's own order.
    pub items: Vec<PricedItem>,
    /// Their plans no longer fit them, so they are neither listed nor sold.
    pub paused_items: Vec<PricedItem>,
    /// For the owner: the items whose schemas are not those that they were priced with.
    pub schema_changes: Vec<(Item, SchemaChange)>,
    /// Where each item is in `items`.
    positions: HashMap<Item, usize>,
    uris: Uris,
    /// Those that have been asked for.
    listings: Mutex<HashMap<Listing, Arc<str>>>,
}

impl Server {
    pub fn new(terms: ServerTerms, prices: &Prices, upstream: Arc<Upstream>) -> Server {
        let offerings = upstream.status().catalog;
        let (paused_items, items): (Vec<_>, Vec<_>) = offered(&offerings)
            .filter_map(|(id, definition)| PricedItem::new(id, definition, &terms, prices))
            .partition(|item| item.tariff.misfit.is_some());
        let info = serde_json::json!({ "name": terms.name, "version": offerings.version });
        Server {
            version: offerings.version.clone(),
            features: offerings.features,
            info: info.to_string(),
            instructions: instructions_for_buyers(&upstream, prices, terms.instructions.as_deref()),
            schema_changes: schema_changes(&offerings, prices),
            positions: items.iter().map(|item| item.id.clone()).zip(0..).collect(),
            uris: uris(&offerings, prices),
            listings: Mutex::default(),
            terms,
            upstream,
            items,
            paused_items,
        }
    }

    pub fn item(&self, id: &Item) -> Option<&PricedItem> {
        self.items.get(*self.positions.get(id)?)
    }

    pub(crate) fn paused_item(&self, id: &Item) -> Option<&PricedItem> {
        self.paused_items.iter().find(|item| item.id == *id)
    }

    /// The resource or template that a URI is sold as.
    pub fn item_at(&self, uri: &str) -> Option<&PricedItem> {
        self.item(self.uris.sold_as(uri)?)
    }

    /// The result of a request for one of its lists, as JSON.
    pub fn listing(&self, listing: Listing) -> Arc<str> {
        // Entries differ only between stateless revisions and the others.
        let revision = if listing.revision.is_stateless() {
            Revision::NEWEST
        } else {
            Revision::NEWEST_WITH_HANDSHAKE
        };
        let listing = Listing {
            revision,
            ..listing
        };
        let mut written = self.listings.lock();
        written
            .entry(listing)
            .or_insert_with(|| listing.write(self).into())
            .clone()
    }
}

/// Something that a server offers and the owner has priced or marked free.
pub struct PricedItem {
    pub id: Item,
    pub definition: Definition,
    pub tariff: Arc<Tariff>,
    /// [`Tariff::shape`], worked out once.
    pub(crate) tariff_shape: i64,
    /// What the ledger files its calls under.
    pub product: Arc<Product>,
    /// The arguments that a stateless request repeats in its headers.
    pub mirrors: Vec<Mirror>,
}

impl PricedItem {
    /// `None` for a hidden item.
    fn new(
        id: Item,
        definition: &Definition,
        terms: &ServerTerms,
        prices: &Prices,
    ) -> Option<PricedItem> {
        let fields = definition.fields();
        let tariff = prices.get(&id)?.tariff(&id, &fields)?;
        let product = Product {
            server_id: terms.id,
            server_name: terms.name.clone(),
            kind: id.kind.as_str().to_owned(),
            name: id.name.clone(),
        };
        Some(PricedItem {
            id,
            definition: definition.clone(),
            tariff_shape: tariff.shape(),
            tariff: Arc::new(tariff),
            product: Arc::new(product),
            mirrors: headers::mirrors(&fields.object("inputSchema").unwrap_or_default()),
        })
    }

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
        let fields = self.definition.fields();
        let description = fields.text("description").unwrap_or_default();
        let line = description.trim().lines().next().unwrap_or_default();
        if line.chars().count() > 160 {
            format!("{line:.159}…")
        } else {
            line.to_owned()
        }
    }
}

/// Everything that a server offers, under the names that prices go by.
pub fn offered(offerings: &Offerings) -> impl Iterator<Item = (Item, &Definition)> {
    let lists = [
        (ItemKind::Tool, &offerings.tools),
        (ItemKind::Resource, &offerings.resources),
        (ItemKind::Template, &offerings.templates),
        (ItemKind::Prompt, &offerings.prompts),
    ];
    lists.into_iter().flat_map(|(kind, list)| {
        list.iter()
            .map(move |definition| (Item::new(kind, &definition.name), definition))
    })
}

fn schema_changes(offerings: &Offerings, prices: &Prices) -> Vec<(Item, SchemaChange)> {
    let changes = offered(offerings).filter_map(|(item, definition)| {
        let change = prices
            .get(&item)?
            .schema_change(&item, &definition.fields())?;
        Some((item, change))
    });
    changes.collect()
}

fn uris(offerings: &Offerings, prices: &Prices) -> Uris {
    let dearest = |item: &Item| prices.get(item)?.plan.dearest();
    let mut known: Vec<_> = offered(offerings)
        .map(|(item, _)| (item.clone(), dearest(&item)))
        .collect();
    // What a failed list has left out counts as hidden, or a template would reach it at the template's price.
    if offerings.may_lack_uris() {
        let listed: HashSet<Item> = known.iter().map(|(item, _)| item.clone()).collect();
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
