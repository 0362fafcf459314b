//! Where the sale meets a wallet's payment.

use serde_json::Value;
use tollbar_ledger::{Digest, KeyHash, Receipt, SettlementState};
use tollbar_money::Micros;
use tollbar_payments::wallet::{Admission, Claimed, Declined, Paid, Purchase, ResultScope};
use tollbar_pricing::ItemKind;
use tollbar_rails::wallet::Listing;
use tollbar_upstream::Isolation;

use super::{Caller, Offer, Order, Refusal, Sold};

impl Order {
    pub(super) fn purchase(&self) -> Purchase {
        let (site, terms) = (&self.visit.site, &self.visit.server.terms);
        let is_listed = site.is_public()
            && !terms.private
            && self
                .gateway()
                .payments
                .rails
                .open_wallet(terms.mode)
                .is_some_and(|wallet| wallet.bazaar);
        let tool = self
            .ware()
            .filter(|ware| is_listed && ware.item.kind == ItemKind::Tool)
            .map(|ware| {
                let fields = ware.definition.fields();
                let schema: Option<Value> = fields
                    .get("inputSchema")
                    .and_then(|raw| serde_json::from_str(raw).ok());
                (
                    ware.item.name.clone(),
                    fields.text("description").unwrap_or_default().into(),
                    schema.unwrap_or_default(),
                )
            });
        let listing = Listing {
            url: format!("{}/mcp/{}/402", site.origin, terms.name),
            tool,
        };
        Purchase {
            mode: terms.mode,
            digest: self.digest(),
            timeout: terms.timeout,
            listing,
        }
    }

    pub(super) fn reach(&self, caller: &Caller) -> ResultScope {
        if self.visit.server.upstream.isolation() == Isolation::PerBuyer {
            ResultScope::Key(caller.own_key())
        } else {
            ResultScope::AnyKey
        }
    }

    /// `None` if the request carries no payment that can be read.
    pub(super) async fn claim_payment(&self) -> Result<Option<Admission<Claimed>>, Refusal> {
        let Some(Ok(credential)) = self.call.credential.as_deref().cloned() else {
            return Ok(None);
        };
        let claimed = self.gateway().payments.wallets.claim(
            self.purchase(),
            credential,
            self.call.idempotency_key.as_deref(),
        );
        Ok(Some(claimed.await?))
    }

    /// What a wallet bought for this caller's key under an idempotency key, for a repeat that brings no payment.
    pub(super) async fn bought_by_wallet(
        &self,
        idempotency_key: Digest,
    ) -> Result<Option<Sold>, Refusal> {
        let key = self
            .caller()
            .and_then(Caller::own_key)
            .filter(|_| self.call.credential.is_none());
        let Some(key) = key else { return Ok(None) };
        let Some(settlement) = self.ledger().keyed_settlement(key, idempotency_key).await? else {
            return Ok(None);
        };
        if settlement.digest != self.digest() {
            return Err(Refusal::Conflict);
        }
        if settlement.state == SettlementState::Pending {
            return Err(Refusal::Wallet(Declined::Pending(Box::new(settlement))));
        }
        let call_id = settlement.call_id.unwrap_or_default();
        let receipt = Receipt {
            call_id,
            charged: Micros::ZERO,
            gifted: Micros::ZERO,
            balance: None,
        };
        Ok(self
            .ledger()
            .settlement_result(settlement.id)
            .await?
            .map(|result| Sold::again(result, receipt)))
    }

    /// Turns a payment that was no good into a new offer, which says why.
    pub(super) fn declined(&self, declined: Declined) -> Refusal {
        match (
            &declined,
            self.caller().zip(self.ware().zip(self.quoted.get())),
        ) {
            (Declined::Invalid(_), Some((caller, quoted))) => {
                Offer::refusal(self, caller, quoted, Some(declined.to_string()))
            }
            _ => Refusal::Wallet(declined),
        }
    }

    pub(super) fn sold_to_wallet(&self, mut paid: Box<Paid>) -> Sold {
        let settlement = &paid.settlement;
        if settlement.label.is_some() && paid.proves_payer() {
            self.visit.remember_wallet(settlement.key);
        }
        // A retry that is the first to get the result is also the first to be told the charge.
        let charged = if settlement.delivered {
            Micros::ZERO
        } else {
            settlement.amount
        };
        let receipt = Receipt {
            call_id: settlement.call_id.unwrap_or_default(),
            charged,
            gifted: Micros::ZERO,
            balance: None,
        };
        Sold {
            result: std::mem::take(&mut paid.result),
            receipt: Some(receipt),
            paid: Some(paid),
            is_allowance: false,
        }
    }
}

impl Caller {
    /// The key that a wallet's purchase belongs to. A session's key counts only once it has been paid for.
    pub(super) fn own_key(&self) -> Option<KeyHash> {
        self.hash
            .filter(|_| self.implied_key.is_none() || self.buyer().is_some())
    }
}
