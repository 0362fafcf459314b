//! Tells the feed how a call ended, and counts it if it moved no money.

use tollbar_ledger::{Count, Receipt};
use tollbar_mcp::Object;
use tollbar_money::Micros;
use tollbar_payments::wallet::Declined;
use tollbar_pricing::{Item, ItemKind};

use super::identify::claimed_buyer;
use super::{Order, Refusal, Sold};
use crate::mcp::Visit;
use crate::{CallEnd, CallReport};

impl Order {
    pub(super) fn report(&self, outcome: &Result<Sold, Refusal>) {
        let mut key = self.caller.get().and_then(|caller| caller.hash);
        let duration_ms = self.duration_ms.get().copied();
        let unsold = if duration_ms.is_some() {
            CallEnd::Failed
        } else {
            CallEnd::Refused
        };
        let (end, result) = match outcome {
            // A wallet's charge has its own row, from when it was settled.
            Ok(Sold {
                result,
                receipt: Some(receipt),
                paid: Some(paid),
                ..
            }) if !paid.is_first => (
                CallEnd::Sold(Receipt {
                    charged: Micros::ZERO,
                    ..*receipt
                }),
                Some(result),
            ),
            Ok(Sold {
                result,
                is_allowance: true,
                ..
            }) => (CallEnd::Allowance, Some(result)),
            Ok(Sold {
                result, receipt, ..
            }) => (receipt.map_or(CallEnd::Free, CallEnd::Sold), Some(result)),
            Err(Refusal::Unpaid(offer)) => {
                key = Some(offer.hash);
                (
                    offer
                        .fault
                        .clone()
                        .map_or(CallEnd::Offered(offer.price), unsold),
                    None,
                )
            }
            Err(Refusal::Wallet(Declined::Pending(settlement))) => {
                (CallEnd::Pending(settlement.amount), None)
            }
            Err(refusal @ Refusal::ToolFailed(result)) => {
                (CallEnd::Failed(refusal.to_string()), Some(result))
            }
            Err(Refusal::Ledger(cause)) => (CallEnd::Failed(cause.to_string()), None),
            Err(Refusal::Upstream(failure)) => (CallEnd::Failed(format!("{failure}.")), None),
            Err(refusal) => (unsold(refusal.to_string()), None),
        };
        let count = match end {
            CallEnd::Offered(_) => Some(Count::Offer),
            CallEnd::Free | CallEnd::Allowance => Some(Count::FreeCall),
            // A tool's error rate says nothing of payments, limits or the ledger.
            _ if matches!(outcome, Err(Refusal::ToolFailed(_) | Refusal::Upstream(_))) => {
                Some(Count::FailedCall)
            }
            _ => None,
        };
        // Names that are not for sale are not counted, so strangers cannot add rows by inventing them.
        let ware = self.ware();
        let charged = match end {
            CallEnd::Free | CallEnd::Allowance => Some(Micros::ZERO),
            CallEnd::Sold(receipt) => Some(receipt.charged).filter(|charged| charged.is_positive()),
            _ => None,
        };
        if let Some(ware) = ware {
            self.ledger().counting(&ware.product, |counts| {
                count.into_iter().for_each(|count| counts.add(count));
                duration_ms
                    .into_iter()
                    .for_each(|duration_ms| counts.add_run(duration_ms));
                if let Some((quoted, charged)) = self.quoted.get().zip(charged) {
                    counts.add_demand(
                        quoted.demand(ware, matches!(end, CallEnd::Allowance)),
                        charged,
                    );
                }
            });
        }
        let settlement = match outcome {
            Ok(sold) => sold.paid.as_ref().map(|paid| &paid.settlement),
            Err(Refusal::Wallet(declined)) => declined.settlement(),
            Err(_) => None,
        };
        let wallets_key = settlement.and_then(|settlement| self.ledger().key(settlement.key));
        let is_refused_at_once = self.caller().is_none();
        let refused = is_refused_at_once
            .then(|| claimed_buyer(&self.visit, self.call.payment_key.as_deref()))
            .flatten();
        let credential = self
            .call
            .credential
            .as_deref()
            .and_then(|read| read.as_ref().ok())
            .filter(|_| matches!(end, CallEnd::Failed(_) | CallEnd::Refused(_)));
        self.gateway().witness.call_ended(CallReport {
            unverified_payer: credential.map(|credential| {
                (
                    credential.protocol.as_str(),
                    credential.authorization.from.to_string(),
                )
            }),
            settlement,
            server: &self.visit.server,
            item: &self.call.item,
            buyer: self
                .buyer()
                .or(refused.as_ref())
                .or(wallets_key.as_ref().map(|key| &key.buyer)),
            arguments: Some(&self.call.arguments),
            result: result.map(String::as_str),
            quoted: ware
                .map(|ware| &ware.tariff)
                .zip(self.quoted.get().copied()),
            address: self.visit.address,
            duration_ms,
            sent_key: self
                .caller()
                .is_some_and(|caller| caller.hash.is_some() && !caller.is_introduced),
            key,
            end,
        });
    }
}

/// For a request that could not be taken apart, and so never became an order.
pub fn report_unreadable(visit: &Visit, kind: ItemKind, params: &Object<'_>, refusal: &Refusal) {
    let name = params
        .text("name")
        .or(params.text("uri"))
        .unwrap_or_default();
    visit.site.gateway.witness.call_ended(CallReport {
        server: &visit.server,
        item: &Item::new(kind, format!("{name:.200}")),
        key: None,
        sent_key: false,
        buyer: claimed_buyer(visit, None).as_ref(),
        address: visit.address,
        quoted: None,
        // They may hold a key that was not taken out.
        arguments: None,
        result: None,
        duration_ms: None,
        settlement: None,
        unverified_payer: None,
        end: CallEnd::Refused(refusal.to_string()),
    });
}
