//! A call as a row of the feed.

use tollbar_ledger::{Buyer, Ledger};
use tollbar_sale::CallEnd;

use super::entry::FeedEntry;
use super::{FeedRow, Outcome};
use crate::history::paid_by;
use crate::setup::Setup;

impl FeedEntry {
    /// A wallet is no buyer until it has paid.
    fn buyer_name(&self, buyer: Option<&Buyer>) -> Option<String> {
        let wallet = self.wallet.as_ref().filter(|_| {
            self.duration_ms.is_some()
                || !matches!(self.outcome(), Outcome::Failed | Outcome::Refused)
        });
        let named = buyer.map(|buyer| buyer.label().unwrap_or_else(|| buyer.public_id.to_string()));
        named.or_else(|| wallet.map(|wallet| wallet.payer.clone()))
    }

    pub(super) fn price_reason(&self) -> Option<String> {
        let quoted = || {
            self.quoted
                .as_ref()
                .map(|(tariff, quoted)| quoted.basis(tariff).to_string())
        };
        let reason = self
            .basis
            .as_ref()
            .map(ToString::to_string)
            .or_else(quoted)?;
        Some(if matches!(self.end, CallEnd::Allowance) {
            format!("One of the day's free calls. {reason}")
        } else {
            reason
        })
    }

    pub(super) fn masked(&self, text: &str) -> String {
        self.log
            .as_ref()
            .map_or_else(|| text.to_owned(), |log| log.mask(text))
    }

    pub(super) fn row(&self, setup: &Setup, ledger: &Ledger) -> FeedRow {
        let buyer = self.buyer.and_then(|id| ledger.buyer(id));
        let mut row = FeedRow {
            seq: self.seq,
            id: self.id as i64,
            on_file: None,
            repeats: self.repeats,
            at_ms: self.at_ms,
            outcome: self.outcome(),
            server: self.server.clone(),
            server_id: self.server_id.to_string(),
            server_removed: setup.is_removed(self.server_id),
            kind: self.item.kind,
            name: self.item.name.clone(),
            buyer: self.buyer_name(buyer.as_ref()),
            buyer_id: buyer.map(|buyer| buyer.public_id.to_string()),
            amount_micros: None,
            paid_by: None,
            wallet: self.wallet.as_deref().cloned(),
            duration_ms: self.duration_ms,
            call_id: None,
            refunded_at_ms: None,
            reason: None,
        };
        match &self.end {
            CallEnd::Free => {}
            CallEnd::Allowance => row.paid_by = Some("Allowance".into()),
            CallEnd::Offered(price) => row.amount_micros = Some(*price),
            CallEnd::Pending(amount) => {
                row.amount_micros = Some(*amount);
                row.paid_by = self.wallet.as_ref().map(|wallet| wallet.protocol.clone());
                row.reason = self.pending.as_ref().map(|pending| pending.note.clone());
            }
            CallEnd::Failed(reason) | CallEnd::Refused(reason) => {
                row.reason = Some(self.masked(reason))
            }
            CallEnd::Sold(receipt) => {
                let protocol = self.wallet.as_ref().map(|wallet| wallet.protocol.as_str());
                row.paid_by = Some(match row.outcome {
                    Outcome::Free => "Earlier call".into(),
                    _ => paid_by(protocol, receipt.charged, receipt.gifted),
                });
                row.amount_micros = match row.outcome {
                    Outcome::Free => None,
                    Outcome::Refund => Some(-receipt.charged),
                    _ => Some(receipt.charged),
                };
                row.call_id = Some(receipt.call_id.0);
            }
        }
        row
    }
}
