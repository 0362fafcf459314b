//! Tells the feed how a call ended, and counts it if it moved no money.

use tollbar_ledger::Count;

use super::{Order, Refusal, Sold};
use crate::{CallEnd, CallReport};

impl Order {
    pub(super) fn report(&self, outcome: &Result<Sold, Refusal>) {
        let mut key = self.caller.get().and_then(|caller| caller.hash);
        let (end, result) = match outcome {
            Ok(Sold { result, receipt }) => (receipt.map_or(CallEnd::Free, CallEnd::Sold), Some(result)),
            Err(Refusal::Unpaid(offer)) => {
                key = Some(offer.hash);
                (CallEnd::Offered(offer.price), None)
            }
            Err(refusal @ Refusal::ToolFailed(result)) => (CallEnd::Failed(refusal.to_string()), Some(result)),
            Err(Refusal::Ledger(cause)) => (CallEnd::Failed(cause.to_string()), None),
            Err(Refusal::Upstream(failure)) => (CallEnd::Failed(format!("{failure}.")), None),
            Err(refusal) => (CallEnd::Failed(refusal.to_string()), None),
        };
        let count = match end {
            CallEnd::Offered(_) => Some(Count::Offer),
            CallEnd::Free => Some(Count::FreeCall),
            CallEnd::Failed(_) => Some(Count::FailedCall),
            CallEnd::Sold(_) => None,
        };
        // Names that are not for sale are not counted, so strangers cannot add rows by inventing them.
        if let Some((count, ware)) = count.zip(self.ware()) {
            self.ledger().count(&ware.product, count);
        }
        self.gateway().witness.call_ended(CallReport {
            server: &self.visit.server,
            item: &self.call.item,
            buyer: self.buyer(),
            arguments: &self.call.arguments,
            result: result.map(String::as_str),
            duration_ms: self.duration_ms.get().copied(),
            key,
            end,
        });
    }
}
