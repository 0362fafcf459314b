//! Reports a sale's outcome: to the ledger's counts, to the owner's feed and to the log.

use std::sync::Arc;

use tollbar_ledger::{Buyer, Count, KeyHash, Ledger, Receipt, Settlement};
use tollbar_money::Micros;
use tollbar_payments::wallet::Declined;
use tollbar_pricing::{Item, Tariff};

use crate::auth::Authenticator;
use crate::caller::{Caller, ClientAddress};
use crate::catalog::{PricedItem, Server};
use crate::outcome::{Charge, Outcome};
use crate::quote::Quoted;
use crate::refusal::Refusal;
use crate::request::Request;

/// Hears what happens, for the owner. It is called on the buyer's path, so it must return at once.
pub trait EventSink: Send + Sync {
    fn call_ended(&self, report: CallReport<'_>);
}

pub struct CallReport<'a> {
    pub server: &'a Server,
    pub item: &'a Item,
    /// The key that was sent or implied, or that an offer handed out.
    pub key: Option<KeyHash>,
    /// False if the key was made for a caller that had none.
    pub sent_key: bool,
    pub buyer: Option<&'a Buyer>,
    pub address: ClientAddress,
    /// `None` if it ended before it had a price.
    pub quoted: Option<(&'a Arc<Tariff>, Quoted)>,
    pub arguments: Option<&'a str>,
    pub result: Option<&'a str>,
    /// How long the server took, if the call ran.
    pub duration_ms: Option<u32>,
    pub settlement: Option<&'a Settlement>,
    /// What a wallet that got no further claimed to be: its protocol and its address.
    pub unverified_payer: Option<(&'static str, String)>,
    pub end: CallEnd,
}

#[derive(Clone, Debug)]
pub enum CallEnd {
    Offered(Micros),
    Free,
    /// One of the day's free calls.
    Allowance,
    /// The charge is zero for a retry that an earlier call paid for.
    Sold(Receipt),
    /// A wallet's payment of this amount may have gone through.
    Pending(Micros),
    /// Tollbar turned it away, so the server never saw it.
    Refused(String),
    Failed(String),
}

impl<'a> CallReport<'a> {
    /// For a request that could not be taken apart. Its arguments are left out, as they may hold a key.
    pub(crate) fn unreadable(
        caller: &'a Caller,
        item: &'a Item,
        buyer: Option<&'a Buyer>,
        refusal: &Refusal,
    ) -> CallReport<'a> {
        CallReport {
            server: &caller.server,
            item,
            key: None,
            sent_key: false,
            buyer,
            address: caller.address,
            quoted: None,
            arguments: None,
            result: None,
            duration_ms: None,
            settlement: None,
            unverified_payer: None,
            end: CallEnd::Refused(refusal.to_string()),
        }
    }
}

pub(crate) fn report(
    request: &Request,
    outcome: &Outcome,
    ledger: &Ledger,
    auth: &Authenticator,
    sink: &dyn EventSink,
) {
    let Request { caller, call, .. } = request;
    let end = call_end(outcome);
    log(outcome);
    let item = request.item();
    // Names that are not for sale are not counted, so strangers cannot add rows by inventing them.
    if let Some(item) = item {
        count(ledger, item, outcome, &end);
    }

    let identity = outcome.identity.as_ref();
    let settlement = match &outcome.ending {
        Ok(sold) => sold.charge.wallet().map(|paid| &paid.settlement),
        Err(Refusal::Wallet(declined)) => declined.settlement(),
        Err(_) => None,
    };
    let other_buyer = match identity {
        Some(_) => settlement.and_then(|settlement| Some(ledger.key(settlement.key)?.buyer)),
        None => auth.presented_buyer(caller, call.payment_key.as_deref()),
    };
    let key = match &outcome.ending {
        Err(Refusal::Unpaid(offer)) => Some(offer.key_hash),
        _ => identity.and_then(|identity| identity.key_hash),
    };
    let result = match &outcome.ending {
        Ok(sold) => Some(&sold.result),
        Err(Refusal::ToolFailed(result)) => Some(result),
        Err(_) => None,
    };
    let unverified_payer = match (&end, call.credential.as_deref()) {
        (CallEnd::Failed(_) | CallEnd::Refused(_), Some(Ok(credential))) => {
            let payer = credential.authorization.from.to_string();
            Some((credential.protocol.as_str(), payer))
        }
        _ => None,
    };
    sink.call_ended(CallReport {
        server: &caller.server,
        item: &call.item,
        key,
        sent_key: identity
            .is_some_and(|identity| identity.key_hash.is_some() && identity.new_key().is_none()),
        buyer: identity
            .and_then(|identity| identity.buyer())
            .or(other_buyer.as_ref()),
        address: caller.address,
        quoted: item.map(|item| &item.tariff).zip(outcome.quoted),
        arguments: Some(&call.arguments),
        result: result.map(|result| result.json.as_str()),
        duration_ms: outcome.duration_ms,
        settlement,
        unverified_payer,
        end,
    });
}

fn call_end(outcome: &Outcome) -> CallEnd {
    let refusal = match &outcome.ending {
        Ok(sold) => return sold_end(&sold.charge),
        Err(refusal) => refusal,
    };
    let reason = match refusal {
        Refusal::Unpaid(offer) => match &offer.payment_fault {
            Some(fault) => fault.clone(),
            None => return CallEnd::Offered(offer.price),
        },
        Refusal::Wallet(Declined::Pending(settlement)) => {
            return CallEnd::Pending(settlement.amount);
        }
        Refusal::NotForSale { .. } | Refusal::Panicked => {
            return CallEnd::Failed(refusal.to_string());
        }
        Refusal::Ledger(cause) => return CallEnd::Failed(cause.to_string()),
        Refusal::Upstream(failure) => return CallEnd::Failed(format!("{failure}.")),
        _ => refusal.to_string(),
    };
    match outcome.duration_ms {
        Some(_) => CallEnd::Failed(reason),
        None => CallEnd::Refused(reason),
    }
}

fn sold_end(charge: &Charge) -> CallEnd {
    match (charge, charge.receipt()) {
        (Charge::Allowance, _) => CallEnd::Allowance,
        (_, None) => CallEnd::Free,
        // A wallet's charge has its own row, from when it was settled.
        (Charge::Wallet(paid), Some(receipt)) if !paid.is_first => CallEnd::Sold(Receipt {
            charged: Micros::ZERO,
            ..receipt
        }),
        (_, Some(receipt)) => CallEnd::Sold(receipt),
    }
}

/// Counts what has no row of its own in the ledger: offers, free and failed calls, latency and demand.
fn count(ledger: &Ledger, item: &PricedItem, outcome: &Outcome, end: &CallEnd) {
    let count = match (end, &outcome.ending) {
        (CallEnd::Offered(_), _) => Some(Count::Offer),
        (CallEnd::Free | CallEnd::Allowance, _) => Some(Count::FreeCall),
        // A tool's error rate says nothing of payments, limits or the ledger.
        (_, Err(Refusal::ToolFailed(_) | Refusal::Upstream(_))) => Some(Count::FailedCall),
        _ => None,
    };
    let charged = match end {
        CallEnd::Free | CallEnd::Allowance => Some(Micros::ZERO),
        CallEnd::Sold(receipt) if receipt.charged.is_positive() => Some(receipt.charged),
        _ => None,
    };
    let run = outcome
        .duration_ms
        .map(|duration_ms| Count::Run { duration_ms });
    let answer = outcome
        .quoted
        .zip(charged)
        .map(|(quoted, charged)| Count::Answer {
            demand: quoted.demand(item, matches!(end, CallEnd::Allowance)),
            charged,
        });
    ledger.count_all(&item.product, &[count, run, answer]);
}

/// Codes and figures only. A refusal's text may hold a key, an argument or a server's words.
fn log(outcome: &Outcome) {
    let duration_ms = outcome.duration_ms;
    match &outcome.ending {
        Ok(sold) => tracing::debug!(
            charged_micros = sold.charge.receipt().map(|receipt| receipt.charged.0),
            duration_ms,
            result_bytes = sold.result.json.len(),
            "answered"
        ),
        Err(refusal) => tracing::debug!(reason = refusal.code(), duration_ms, "not sold"),
    }
}
