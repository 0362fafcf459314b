//! What is for sale right now: a snapshot that requests read without a lock.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use tollbar_ledger::{Product, ServerId};
use tollbar_money::Mode;
use tollbar_pricing::{Item, Prices, Quote};
use tollbar_rails::Rail;
use tollbar_upstream::{Catalog, Definition, Upstream};

use crate::mcp::Listings;

#[derive(Default)]
pub struct Shop {
    /// By name.
    pub servers: std::collections::HashMap<String, Arc<Server>>,
    /// By mode. The test rail is not among them: the local listener adds it.
    pub rails: [Vec<Rail>; 2],
}

#[derive(Clone)]
pub struct ServerTerms {
    pub id: ServerId,
    pub name: String,
    pub mode: Mode,
    pub private: bool,
    pub published: bool,
    pub timeout: Duration,
}

pub struct Server {
    pub terms: ServerTerms,
    pub upstream: Arc<Upstream>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) listings: Listings,
    wares: HashMap<Item, Ware>,
}

/// Something that the server offers and the owner has priced or marked free.
pub(crate) struct Ware {
    pub definition: Definition,
    pub quote: Quote,
    pub product: Arc<Product>,
}

impl Server {
    pub fn new(terms: ServerTerms, prices: &Prices, upstream: Arc<Upstream>) -> Server {
        let catalog = upstream.status().catalog;
        let on_sale = catalog.tools.iter().filter_map(|definition| {
            let item = Item::tool(&definition.name);
            let quote = prices.get(&item)?.quote()?;
            let (kind, name) = (item.kind.as_str().to_owned(), item.name.clone());
            let product = Arc::new(Product { server_id: terms.id, server_name: terms.name.clone(), kind, name });
            Some((item, Ware { definition: definition.clone(), quote, product }))
        });
        let on_sale: Vec<_> = on_sale.collect();
        let listings = Listings::new(&on_sale);
        Server { terms, upstream, catalog, listings, wares: on_sale.into_iter().collect() }
    }

    pub(crate) fn ware(&self, item: &Item) -> Option<&Ware> {
        self.wares.get(item)
    }
}
