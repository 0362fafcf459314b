//! A server's last changes of price, kept with its settings so that each can be undone.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tollbar_pricing::{Item, Priced, Prices};

use crate::error::Error;
use crate::prices::{ItemEditView, PriceEditView};

const MAX_EDITS: usize = 100;
/// Over all edits. The latest is kept whatever its size.
const MAX_ITEMS: usize = 3000;

/// Oldest first.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History(Vec<Arc<Edit>>);

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub id: u32,
    at_ms: i64,
    undoes: Option<u32>,
    items: Vec<ItemEdit>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct ItemEdit {
    item: Item,
    before: Priced,
    after: Priced,
}

impl History {
    /// Puts the plans into `prices`. `None` if none of them differs from the one before.
    pub fn apply(
        &mut self,
        prices: &mut Prices,
        plans: Vec<(Item, Priced)>,
        undoes: Option<u32>,
    ) -> Option<Arc<Edit>> {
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
        self.0.push(Arc::new(Edit {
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
    pub fn undo(&mut self, prices: &mut Prices, id: Option<u32>) -> Result<Arc<Edit>, Error> {
        let is_asked = |edit: &&Arc<Edit>| {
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

    fn is_undone(&self, edit: &Edit) -> bool {
        self.0
            .iter()
            .any(|later| later.undoes == Some(edit.id) && !self.is_undone(later))
    }

    pub fn views(&self, prices: &Prices, only: Option<&Item>) -> Vec<PriceEditView> {
        let is_shown = |edit: &&Arc<Edit>| {
            only.is_none_or(|item| edit.items.iter().any(|own| own.item == *item))
        };
        self.0
            .iter()
            .rev()
            .filter(is_shown)
            .map(|edit| edit.view(prices))
            .collect()
    }
}

impl Edit {
    fn overtaken(&self, prices: &Prices) -> Option<&Item> {
        let differs = |edit: &&ItemEdit| {
            prices
                .get(&edit.item)
                .is_none_or(|now| now.plan != edit.after.plan)
        };
        self.items.iter().find(differs).map(|edit| &edit.item)
    }

    pub fn view(&self, prices: &Prices) -> PriceEditView {
        let words = |Priced { plan, .. }: &Priced| match plan.cost_micros.is_positive() {
            true => format!("{plan} Your cost: {}.", plan.cost_micros),
            false => plan.to_string(),
        };
        let item = |edit: &ItemEdit| ItemEditView {
            item: edit.item.clone(),
            before: words(&edit.before),
            after: words(&edit.after),
        };
        let (can_undo, items) = (
            self.overtaken(prices).is_none(),
            self.items.iter().map(item).collect(),
        );
        PriceEditView {
            id: self.id,
            at_ms: self.at_ms,
            undoes: self.undoes,
            can_undo,
            items,
        }
    }
}
