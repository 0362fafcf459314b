//! Showing and undoing a server's changes of price.

use tollbar_pricing::{Plan, Prices};

use super::{ItemEditView, PriceEditView, PriceHistory, PriceUndo, Pricing};
use crate::error::Error;
use crate::settings::PriceEdit;

impl Pricing {
    pub async fn price_history(&self, input: PriceHistory) -> Result<Vec<PriceEditView>, Error> {
        let setup = self.setup.current();
        let server = setup.stored.settings.server(&input.server)?;
        let is_asked = |edit: &&PriceEdit| match &input.item {
            Some(item) => edit.items.iter().any(|edited| edited.item == *item),
            None => true,
        };
        let edits = server.price_history.newest_first().filter(is_asked);
        Ok(edits.map(|edit| view(edit, &server.prices)).collect())
    }

    pub async fn price_undo(&self, input: PriceUndo) -> Result<PriceEditView, Error> {
        let undone = self.setup.edit(|setup| {
            let server = setup.stored.settings.server_mut(&input.server)?;
            let edit = server.price_history.undo(&mut server.prices, input.id)?;
            Ok(view(&edit, &server.prices))
        });
        undone.await
    }
}

fn view(edit: &PriceEdit, prices: &Prices) -> PriceEditView {
    let items = edit.items.iter().map(|edited| ItemEditView {
        item: edited.item.clone(),
        before: in_words(&edited.before.plan),
        after: in_words(&edited.after.plan),
    });
    PriceEditView {
        id: edit.id,
        at_ms: edit.at_ms,
        undoes: edit.undoes,
        can_undo: edit.overtaken(prices).is_none(),
        items: items.collect(),
    }
}

fn in_words(plan: &Plan) -> String {
    if plan.cost_micros.is_positive() {
        format!("{plan} Your cost: {}.", plan.cost_micros)
    } else {
        plan.to_string()
    }
}
