//! Which calls a filter lets through. The same search judges those in memory and those on file.

use tollbar_ledger::Buyer;
use tollbar_sale::CallEnd;

use super::entry::FeedEntry;
use super::{FeedFilter, Outcome};
use crate::history::Selection;

pub struct Search {
    /// The part of the filter by which the ledger can pass over rows without reading them.
    pub selection: Selection,
    pub folds: bool,
    /// Calls after this time are left out.
    pub until_ms: i64,
    outcome: Option<Outcome>,
    /// In lower case.
    text: String,
}

impl Search {
    pub fn new(filter: &FeedFilter, selection: Selection, until_ms: i64) -> Search {
        Search {
            selection,
            folds: filter.fold == Some(true),
            until_ms,
            outcome: filter.outcome,
            text: filter.search.trim().to_lowercase(),
        }
    }

    pub fn includes_outcome(&self, outcome: Outcome) -> bool {
        self.outcome.is_none_or(|wanted| wanted == outcome)
    }

    /// The id that was searched for, if the text is a number.
    pub fn call_id(&self) -> Option<i64> {
        self.text.parse().ok()
    }

    pub fn includes(&self, call: &FeedEntry) -> bool {
        let is_folded = self.folds && call.folded_ms.is_some_and(|at_ms| at_ms <= self.until_ms);
        call.at_ms <= self.until_ms
            && !is_folded
            && self.includes_outcome(call.outcome())
            && self.includes_product(call)
            && self.includes_buyer(call)
            && (self.text.is_empty() || self.is_mentioned_by(call))
    }

    fn includes_product(&self, call: &FeedEntry) -> bool {
        self.selection.products.as_ref().is_none_or(|products| {
            products.includes_server(call.server_id, &call.server)
                && products.includes_item(call.item.kind.as_str(), &call.item.name)
        })
    }

    fn includes_buyer(&self, call: &FeedEntry) -> bool {
        self.selection.buyer.is_none() || self.selection.buyer == call.buyer
    }

    fn is_mentioned_by(&self, call: &FeedEntry) -> bool {
        let mentions = |text: &str| text.to_lowercase().contains(&self.text);
        let is_buyer = |buyer: Buyer| {
            mentions(&buyer.public_id) || buyer.label.as_deref().is_some_and(mentions)
        };
        mentions(&format!("{}/{}", call.server, call.item.name))
            || call
                .buyer
                .and_then(|id| self.selection.ledger.buyer(id))
                .is_some_and(is_buyer)
            || call
                .wallet
                .as_ref()
                .is_some_and(|wallet| mentions(&wallet.payer))
            || matches!(&call.end, CallEnd::Sold(receipt) if self.call_id() == Some(receipt.call_id.0))
    }
}
