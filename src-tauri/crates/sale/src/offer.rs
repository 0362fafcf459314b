//! Makes the offer that an unpaid call gets, for people and for wallets. Nothing is stored.

use tollbar_ledger::{Buyer, OwnCap, OwnCapKind, Shortfall};
use tollbar_money::Micros;
use tollbar_payments::wallet::{Declined, Purchase};
use tollbar_pricing::ItemKind;
use tollbar_rails::wallet::Listing;
use tollbar_tokens::{BuyerKey, Link};

use crate::context::Context;
use crate::quote::PricedCall;
use crate::rate_limit::Limited;
use crate::refusal::{Offer, Refusal};

/// `payment_fault` says why the wallet's payment that came with the call was no good.
pub(crate) fn unpaid(
    sale: &Context<'_>,
    priced: &PricedCall<'_>,
    payment_fault: Option<String>,
) -> Refusal {
    let terms = sale.terms();
    let call = &sale.request.call;
    let caller = &sale.request.caller;
    let ingress = &caller.ingress;
    let price = priced.quoted.price;

    let new_key;
    let (key_hash, key) = match sale.identity.key_hash {
        Some(hash) => (hash, sale.identity.unsent_key()),
        None => {
            new_key = BuyerKey::random(sale.signer, terms.mode);
            (new_key.hash(), Some(&new_key))
        }
    };
    let link = Link {
        mode: terms.mode,
        key: key_hash,
        server: terms.id,
        item: call.item.clone(),
        price,
        expires_at_seconds: sale.now_ms() / 1000 + Link::VALID_SECONDS,
    };
    let balance = sale.buyer().map(|buyer| buyer.funds().balance());
    let sign_in_url = (!caller.has_credentials()).then(|| ingress.sign_in_url(&terms.name));
    let mut offer = Offer {
        name: call.name.clone(),
        has_arguments: call.has_arguments(),
        price,
        explanation: priced.explanation(),
        payment_url: link.url(sale.signer, &ingress.origin),
        balance: balance.filter(|balance| *balance != Micros::ZERO && *balance < price),
        sign_in_url: sign_in_url.flatten(),
        was_moved: sale.buyer().is_some_and(Buyer::has_lost_credit_to_a_move)
            && balance < Some(price),
        is_signed_in: caller.connection.is_some(),
        key_hash,
        key: key.map(|key| key.reveal().to_owned()),
        payment_fault,
        challenge: None,
        has_output_schema: false,
    };
    if sale.payments.rails.open_wallet(terms.mode).is_some() {
        let wallets = &sale.payments.wallets;
        offer.challenge =
            wallets.challenge(&purchase(sale), price, ingress.host(), &offer.sentence());
        offer.has_output_schema = priced
            .item
            .definition
            .fields()
            .get("outputSchema")
            .is_some();
    }
    Refusal::Unpaid(Box::new(offer))
}

/// A payment that was no good, and moved no money, gets a new offer that says why.
pub(crate) fn declined(sale: &Context<'_>, priced: &PricedCall<'_>, declined: Declined) -> Refusal {
    match declined {
        Declined::Invalid(_) => unpaid(sale, priced, Some(declined.to_string())),
        Declined::Capped(shortfall) => refusal_for(sale, shortfall),
        _ => Refusal::Wallet(declined),
    }
}

/// Why the ledger would not let a call run. A lack of funds gets an offer instead, wherever one can be made.
pub(crate) fn refusal_for(sale: &Context<'_>, shortfall: Shortfall) -> Refusal {
    match shortfall {
        Shortfall::Conflict => Refusal::Conflict,
        Shortfall::StillRunning => Refusal::StillRunning,
        Shortfall::NoRoomForResult => Refusal::TooManyStoredResults,
        Shortfall::Funds => {
            let reason = "This server has given all the free calls that it gives in a day";
            Limited::for_today(reason.into(), sale.now_ms()).into()
        }
        Shortfall::DailyCap(cap) => passed_today(sale, &owners_cap(cap)),
        Shortfall::DailyCapHeld(cap) => held_today(&owners_cap(cap)),
        Shortfall::OwnCap(own) => {
            let cap = own_cap(sale, own);
            match own.kind {
                OwnCapKind::Call { price } => Refusal::AboveOwnCap { price, cap },
                OwnCapKind::Day => passed_today(sale, &cap),
                OwnCapKind::DayHeld => held_today(&cap),
            }
        }
    }
}

fn owners_cap(cap: Micros) -> String {
    format!("your spending cap of {cap} a day, which only the seller can change")
}

fn own_cap(sale: &Context<'_>, own: OwnCap) -> String {
    let cap = own.cap;
    let span = match own.kind {
        OwnCapKind::Call { .. } => "a call",
        OwnCapKind::Day | OwnCapKind::DayHeld => "a day",
    };
    let account = format!("{}/account", sale.request.caller.ingress.origin);
    format!("your own cap of {cap} {span}, which you can change at {account}")
}

fn passed_today(sale: &Context<'_>, cap: &str) -> Refusal {
    Limited::for_today(format!("This call would pass {cap}"), sale.now_ms()).into()
}

/// Those calls may yet fail, so the wait is short.
fn held_today(cap: &str) -> Refusal {
    Refusal::Limited(Limited {
        reason: format!("Your calls in progress may use the rest of {cap}"),
        retry_after_seconds: 5,
    })
}

/// The call, as a wallet is asked to pay for it.
pub(crate) fn purchase(sale: &Context<'_>) -> Purchase {
    let terms = sale.terms();
    let ingress = &sale.request.caller.ingress;
    let wallet = sale.payments.rails.open_wallet(terms.mode);
    let is_in_directory =
        ingress.is_public && !terms.private && wallet.is_some_and(|wallet| wallet.bazaar);
    let listed = sale
        .request
        .item()
        .filter(|item| is_in_directory && item.id.kind == ItemKind::Tool);
    let tool = listed.map(|tool| {
        let fields = tool.definition.fields();
        let description = fields.text("description").unwrap_or_default();
        let schema = fields
            .get("inputSchema")
            .and_then(|raw| serde_json::from_str(raw).ok());
        (
            tool.id.name.clone(),
            description.into(),
            schema.unwrap_or_default(),
        )
    });
    let url = format!("{}/mcp/{}/402", ingress.origin, terms.name);
    Purchase {
        mode: terms.mode,
        digest: sale.digest(),
        timeout: terms.timeout,
        listing: Listing { url, tool },
    }
}
