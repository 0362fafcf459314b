//! One call, or one refund, as the feed holds it.

use std::sync::Arc;

use tollbar_ledger::{
    Basis, BuyerId, KeyHash, Product, Receipt, ServerId, Settlement, SettlementId, SettlementState,
};
use tollbar_money::Micros;
use tollbar_pricing::{Item, ItemKind, Tariff};
use tollbar_sale::{CallEnd, ClientAddress, Quoted};
use tollbar_upstream::Log;

use super::{Excerpt, FileId, Outcome};
use crate::rails::{SettlementView, WalletPayment};

#[derive(Clone)]
pub struct FeedEntry {
    /// Counts the calls of one mode from when Tollbar started. Zero until it is added to the feed.
    pub seq: u64,
    /// The `seq` that its row began with, and how many calls the row stood for once it had this
    /// one.
    pub id: u64,
    pub repeats: u32,
    /// When a later 402 took over its row.
    pub folded_ms: Option<i64>,
    pub at_ms: i64,
    pub server_id: ServerId,
    pub server: String,
    pub item: Item,
    pub key: Option<KeyHash>,
    /// False if the key was made for a caller that sent none.
    pub sent_key: bool,
    pub buyer: Option<BuyerId>,
    pub address: ClientAddress,
    /// Why it had its price: put into words only when shown, unless the ledger has those already.
    pub quoted: Option<(Arc<Tariff>, Quoted)>,
    pub basis: Option<Box<Basis>>,
    pub duration_ms: Option<u32>,
    pub end: CallEnd,
    /// Set if the row is the refund of that call: its id among the ledger's adjustments.
    pub refund: Option<i64>,
    pub wallet: Option<Box<WalletPayment>>,
    pub pending: Option<PendingSettlement>,
    pub arguments: Option<Excerpt>,
    pub result: Option<Excerpt>,
    pub result_bytes: Option<usize>,
    /// Masks the server's secrets when the call is shown.
    pub log: Option<Arc<Log>>,
}

/// A wallet's payment whose outcome is not yet known.
#[derive(Clone)]
pub struct PendingSettlement {
    pub id: SettlementId,
    /// What is being done about it.
    pub note: String,
}

impl FeedEntry {
    /// A call that is known only from the ledger.
    pub fn on_file(
        product: &Product,
        at_ms: i64,
        basis: Basis,
        duration_ms: u32,
        end: CallEnd,
    ) -> Option<FeedEntry> {
        Some(FeedEntry {
            seq: 0,
            id: 0,
            repeats: 1,
            folded_ms: None,
            at_ms,
            server_id: product.server_id,
            server: product.server_name.clone(),
            item: Item::new(ItemKind::named(&product.kind)?, &product.name),
            key: None,
            sent_key: false,
            buyer: None,
            address: ClientAddress::Unknown,
            quoted: None,
            basis: Some(Box::new(basis)),
            duration_ms: Some(duration_ms),
            end,
            refund: None,
            wallet: None,
            pending: None,
            arguments: None,
            result: None,
            result_bytes: None,
            log: None,
        })
    }

    pub fn of_settlement(settlement: &Settlement, at_ms: i64) -> Option<FeedEntry> {
        let Settlement {
            amount,
            call_id,
            duration_ms,
            ..
        } = *settlement;
        let end = match settlement.state {
            SettlementState::Pending => CallEnd::Pending(amount),
            SettlementState::Rejected => CallEnd::Failed(SettlementView::from(settlement).note?),
            SettlementState::Settled => CallEnd::Sold(Receipt {
                call_id: call_id?,
                charged: amount,
                gifted: Micros::ZERO,
                balance: None,
            }),
        };
        let call = FeedEntry::on_file(
            settlement.product.as_ref()?,
            at_ms,
            settlement.basis.clone(),
            duration_ms,
            end,
        )?;
        Some(call.paid_through(settlement))
    }

    pub fn paid_through(self, settlement: &Settlement) -> FeedEntry {
        let SettlementView { wallet, note, .. } = settlement.into();
        let pending = note
            .filter(|_| settlement.state == SettlementState::Pending)
            .map(|note| PendingSettlement {
                id: settlement.id,
                note,
            });
        FeedEntry {
            wallet: Some(Box::new(wallet)),
            pending,
            ..self
        }
    }

    pub fn waits_for(&self, settlement: SettlementId) -> bool {
        self.pending
            .as_ref()
            .is_some_and(|pending| pending.id == settlement)
    }

    /// The id of the charged call that it is, or that it refunds. `None` for a free retry.
    pub fn charged_id(&self) -> Option<i64> {
        match &self.end {
            CallEnd::Sold(receipt) if receipt.charged.is_positive() => Some(receipt.call_id.0),
            _ => None,
        }
    }

    /// `None` for a row that is in memory only.
    pub fn file_id(&self) -> Option<FileId> {
        match self.refund {
            Some(id) => Some(FileId::Adjustment(id)),
            None => self.charged_id().map(FileId::Call),
        }
    }

    pub fn outcome(&self) -> Outcome {
        match &self.end {
            _ if self.refund.is_some() => Outcome::Refund,
            CallEnd::Sold(receipt) if receipt.charged.is_positive() => Outcome::Paid,
            CallEnd::Sold(_) | CallEnd::Free | CallEnd::Allowance => Outcome::Free,
            CallEnd::Offered(_) => Outcome::PaymentRequired,
            CallEnd::Failed(_) => Outcome::Failed,
            CallEnd::Refused(_) => Outcome::Refused,
            CallEnd::Pending(_) => Outcome::Pending,
        }
    }
}
