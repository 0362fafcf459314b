//! Which rows a list holds, and reading them from the ledger. The feed, `call_list` and exports
//! all read through this.

use std::ops::Range;

use tollbar_ledger::{AsOf, BuyerId, CallQuery, Error, HistoryRow, Ledger, Product, ServerId};
use tollbar_money::Mode;
use tollbar_pricing::Item;

use super::CallCursor;
use crate::buyers;
use crate::ledgers::Ledgers;
use crate::setup::Setup;

const MAX_PAGE: u32 = 1000;

/// The server and the item that a list of calls is narrowed to.
#[derive(Clone)]
pub struct ProductFilter {
    server: Option<String>,
    /// `None` for a name that only removed servers have had.
    server_id: Option<ServerId>,
    item: Option<Item>,
}

impl ProductFilter {
    /// `None` if it would let everything through. `server` is an id or a name.
    pub fn new(setup: &Setup, server: Option<&str>, item: Option<&Item>) -> Option<ProductFilter> {
        (server.is_some() || item.is_some()).then(|| ProductFilter {
            server: server.map(String::from),
            server_id: server.and_then(|server| setup.server_id(server)),
            item: item.cloned(),
        })
    }

    pub fn includes(&self, product: &Product) -> bool {
        self.includes_server(product.server_id, &product.server_name)
            && self.includes_item(&product.kind, &product.name)
    }

    pub fn includes_server(&self, id: ServerId, name: &str) -> bool {
        match self.server_id {
            Some(wanted) => wanted == id,
            None => self.server.as_ref().is_none_or(|wanted| wanted == name),
        }
    }

    pub fn includes_item(&self, kind: &str, name: &str) -> bool {
        self.item
            .as_ref()
            .is_none_or(|item| item.kind.as_str() == kind && item.name == name)
    }
}

/// A filter with its names looked up.
pub struct Selection {
    pub ledger: Ledger,
    pub span_ms: Range<i64>,
    pub products: Option<ProductFilter>,
    pub buyer: Option<BuyerId>,
}

pub struct Page {
    /// Newest first.
    pub rows: Vec<HistoryRow>,
    /// `None` at the end.
    pub next: Option<CallCursor>,
}

impl Selection {
    pub fn everything(ledger: &Ledger) -> Selection {
        Selection {
            ledger: ledger.clone(),
            span_ms: 0..i64::MAX,
            products: None,
            buyer: None,
        }
    }

    /// Of all time. `buyer` is an id or a label, and must be known.
    pub fn new(
        ledgers: &Ledgers,
        mode: Mode,
        products: Option<ProductFilter>,
        buyer: Option<&str>,
    ) -> Result<Selection, crate::error::Error> {
        let buyer = match buyer {
            Some(buyer) => Some(buyers::find(ledgers, mode, buyer)?.id),
            None => None,
        };
        Ok(Selection {
            products,
            buyer,
            ..Selection::everything(ledgers.of(mode))
        })
    }

    pub fn includes(&self, product: &Product) -> bool {
        self.products
            .as_ref()
            .is_none_or(|products| products.includes(product))
    }

    /// Without `before`, it starts at the newest row.
    pub async fn page(
        &self,
        as_of: Option<AsOf>,
        before: Option<CallCursor>,
        limit: u32,
    ) -> Result<Page, Error> {
        let is_wanted = |product: &Product| self.includes(product);
        let query = self.query(&is_wanted);
        let page = self
            .ledger
            .history(&query, as_of, before.map(Into::into), limit.min(MAX_PAGE))
            .await?;
        Ok(Page {
            rows: page.rows,
            next: page.next.map(Into::into),
        })
    }

    pub async fn count_adjustments(&self) -> Result<i64, Error> {
        let is_wanted = |product: &Product| self.includes(product);
        let query = self.query(&is_wanted);
        self.ledger.count_adjustments(&query).await
    }

    fn query<'a>(&self, is_wanted: &'a (dyn Fn(&Product) -> bool + Sync)) -> CallQuery<'a> {
        CallQuery {
            span_ms: self.span_ms.clone(),
            buyer: self.buyer,
            is_wanted: self.products.is_some().then_some(is_wanted),
        }
    }
}
