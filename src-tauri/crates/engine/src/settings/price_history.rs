//! A server's last changes of price, kept with its settings so that each can be undone.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tollbar_pricing::{Item, Priced, Prices};

use crate::error::Error;

const MAX_EDITS: usize = 100;
/// Over all edits. The latest is kept whatever its size.
const MAX_ITEMS: usize = 3000;

/// Oldest first.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PriceEdits(Vec<Arc<PriceEdit>>);

#[derive(PartialEq, Serialize, Deserialize)]
pub struct PriceEdit {
    pub id: u32,
    pub at_ms: i64,
    pub undoes: Option<u32>,
    pub items: Vec<ItemEdit>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct ItemEdit {
    pub item: Item,
    pub before: Priced,
    pub after: Priced,
}

impl PriceEdits {
    /// Puts the plans into `prices`. `None` if none of them differs from the one before.
    pub fn apply(
        &mut self,
        prices: &mut Prices,
        plans: Vec<(Item, Priced)>,
        undoes: Option<u32>,
    ) -> Option<Arc<PriceEdit>> {
        let edits = plans.into_iter().map(|(item, after)| ItemEdit {
            before: prices.set(item.clone(), after.clone()).unwrap_or_default(),
            item,
            after,
        });
        let items: Vec<ItemEdit> = edits
            .filter(|edit| edit.before.plan != edit.after.plan)
            .collect();
        if items.is_empty() {
            return None;
        }
        let id = self.0.last().map_or(1, |last| last.id + 1);
        self.0.push(Arc::new(PriceEdit {
            id,
            at_ms: tollbar_ledger::now_ms(),
            undoes,
            items,
        }));
        while self.0.len() > MAX_EDITS
            || self.0.len() > 1
                && self.0.iter().map(|edit| edit.items.len()).sum::<usize>() > MAX_ITEMS
        {
            self.0.remove(0);
        }
        self.0.last().cloned()
    }

    /// With no id, each undo goes one change further back.
    pub fn undo(&mut self, prices: &mut Prices, id: Option<u32>) -> Result<Arc<PriceEdit>, Error> {
        let is_asked = |edit: &&Arc<PriceEdit>| {
            id.map_or_else(
                || edit.undoes.is_none() && !self.is_undone(edit),
                |id| edit.id == id,
            )
        };
        let missing = || {
            Error::not_found(
                "There is no such change of price to undo.",
                "Look at the price history.",
            )
        };
        let edit = self.0.iter().rfind(is_asked).ok_or_else(missing)?.clone();
        if let Some(item) = edit.overtaken(prices) {
            let message = format!(
                "The price of {:.200} has changed again since change {}.",
                item.name, edit.id
            );
            return Err(Error::invalid(message, "Undo the later change first."));
        }
        let plans = edit
            .items
            .iter()
            .map(|edit| (edit.item.clone(), edit.before.clone()))
            .collect();
        self.apply(prices, plans, Some(edit.id)).ok_or_else(missing)
    }

    fn is_undone(&self, edit: &PriceEdit) -> bool {
        self.0
            .iter()
            .any(|later| later.undoes == Some(edit.id) && !self.is_undone(later))
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &PriceEdit> {
        self.0.iter().rev().map(|edit| &**edit)
    }
}

impl PriceEdit {
    /// An item that no longer has the plan which this change gave it.
    pub fn overtaken(&self, prices: &Prices) -> Option<&Item> {
        let differs = |edit: &&ItemEdit| {
            prices
                .get(&edit.item)
                .is_none_or(|now| now.plan != edit.after.plan)
        };
        self.items.iter().find(differs).map(|edit| &edit.item)
    }
}
