//! The charged calls on file, a page at a time.

use tollbar_ledger::{CallQuery, CallRecord, Product};
use tollbar_money::Micros;

use crate::Engine;
use crate::api::*;

const MAX_PAGE: u32 = 1000;

/// In words, for a charge that no wallet paid.
pub fn kind_of_credit(charged: Micros, gifted: Micros) -> &'static str {
    if gifted == charged { "Gifted credit" } else { "Credit" }
}

fn view(call: CallRecord) -> Option<CallView> {
    Some(CallView {
        id: call.id,
        at_ms: call.at_ms,
        server: call.product.server_name.clone(),
        kind: ItemKind::named(&call.product.kind)?,
        name: call.product.name.clone(),
        buyer: call.buyer.id.clone(),
        buyer_label: call.buyer.label(),
        charged_micros: call.charged,
        earned_micros: call.earned,
        cost_micros: call.basis.cost,
        paid_by: call
            .settlement
            .map_or_else(|| kind_of_credit(call.charged, call.gifted).into(), |(_, protocol)| protocol),
        duration_ms: call.duration_ms,
        price_reason: call.basis.to_string(),
        refunded: call.is_returned,
    })
}

impl CallFilter {
    pub(crate) fn span_ms(&self) -> Result<std::ops::Range<i64>, Error> {
        let span = super::span_ms(&self.range.clone().unwrap_or_default())?;
        Ok(self
            .hour_ms
            .map_or(span.clone(), |start| start.max(span.start)..start.saturating_add(3_600_000).min(span.end)))
    }

    pub(crate) fn wants(&self, product: &Product) -> bool {
        self.server.as_ref().is_none_or(|server| *server == product.server_name)
            && self.item.as_ref().is_none_or(|item| item.kind.as_str() == product.kind && item.name == product.name)
    }
}

impl Engine {
    pub(crate) async fn call_list(
        &self,
        CallList { mode, filter, before, limit }: CallList,
    ) -> Result<CallPage, Error> {
        let buyer = filter.buyer.as_deref().map(|buyer| self.find_buyer(mode, buyer)).transpose()?;
        let is_wanted = |product: &Product| filter.wants(product);
        let query = CallQuery {
            span_ms: filter.span_ms()?,
            buyer: buyer.as_deref(),
            is_wanted: (filter.server.is_some() || filter.item.is_some()).then_some(&is_wanted),
        };
        let page = self.ledger(mode).calls(&query, before, limit.min(MAX_PAGE)).await?;
        Ok(CallPage { calls: page.calls.into_iter().filter_map(view).collect(), next: page.next })
    }
}
