//! Who pays for a call. Money is set aside by [`reserve`] before the call runs, and then either
//! [`capture`] takes it or the sale releases it.

use tollbar_ledger::{
    Basis, Buyer, Count, Digest, Hold, Ledger, Reserved, Sale, Share, Shortfall, Source,
};
use tollbar_money::Micros;
use tollbar_payments::wallet::{Admission, Claimed, Declined, Goods, Recipient, Verified};
use tollbar_tokens::Signer;
use tollbar_upstream::Isolation;

use crate::catalog::{PricedItem, ServerTerms};
use crate::context::Context;
use crate::memory::CallResult;
use crate::outcome::{Charge, Sold, Step};
use crate::quote::PricedCall;
use crate::refusal::Refusal;
use crate::run::Runner;
use crate::{offer, repeats};

/// A call that may run, and what has been set aside for it.
pub(crate) struct Funding<'a> {
    pub priced: PricedCall<'a>,
    pub way: Way,
    /// `None` if there is nothing to set aside or to claim.
    pub hold: Option<Hold>,
    /// Present if the call brought a good payment that was not passed over.
    pub wallet: Option<WalletFunding>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    /// An earlier charge, whose result was lost in a crash or a restore.
    Owed,
    Free,
    Allowance,
    Credit,
    Wallet,
}

pub(crate) struct WalletFunding {
    pub verified: Box<Verified>,
    /// `None` for a wallet that has never paid.
    pub buyer: Option<Buyer>,
}

impl Funding<'_> {
    pub fn is_free(&self) -> bool {
        matches!(self.way, Way::Free | Way::Allowance)
    }

    /// Whether the call costs neither the caller nor the owner anything.
    pub fn costs_nothing(&self) -> bool {
        self.way == Way::Free && !self.priced.item.tariff.plan.cost_micros.is_positive()
    }
}

/// The ways to fund a call that the ledger tries, in order. A wallet comes last, and only once it is verified.
const WAYS: [Way; 3] = [Way::Free, Way::Allowance, Way::Credit];

fn sources(sale: &Context<'_>, priced: &PricedCall<'_>) -> [Option<Source>; 3] {
    [
        free(sale, priced),
        allowance(sale, priced),
        credit(sale, priced),
    ]
}

/// Answers the call from an earlier one, or funds it. If nothing does, the caller gets an offer.
/// What was paid for earlier is owed even if the call can no longer be quoted.
pub(crate) async fn reserve<'a>(
    sale: &Context<'_>,
    item: &PricedItem,
    priced: Result<PricedCall<'a>, Refusal>,
    payment: Option<Box<Claimed>>,
    runner: &impl Runner,
) -> Result<Step<Funding<'a>>, Refusal> {
    let priced = priced.and_then(|priced| check_ledger(sale, priced));
    let sources = priced.as_ref().map(|priced| sources(sale, priced));
    let sources = sources.unwrap_or_default();
    let attempt = repeats::attempt(sale, item);
    let is_plainly_free = attempt.is_none()
        && matches!(sources[0], Some(Source::Unlimited))
        && !item.tariff.plan.cost_micros.is_positive();
    let funded = |priced, way, hold| {
        Step::Next(Funding {
            priced,
            way,
            hold,
            wallet: None,
        })
    };
    if is_plainly_free {
        return Ok(funded(priced?, Way::Free, None));
    }

    match sale.ledger.reserve(attempt.as_ref(), &sources).await? {
        Reserved::Funded { hold, source } => return Ok(funded(priced?, WAYS[source], Some(hold))),
        Reserved::Earlier(earlier) => return repeats::replay(sale, *earlier).map(Step::Repeat),
        Reserved::Owed { hold, result } => {
            let owed = match result {
                Some(json) => Box::pin(deliver_again(sale, item, hold, json)).await,
                None => priced.map(|priced| funded(priced, Way::Owed, Some(hold))),
            };
            return owed.inspect_err(|_| sale.ledger.release(hold));
        }
        Reserved::Refused(Shortfall::Funds) => {}
        Reserved::Refused(shortfall) => return Err(offer::refusal_for(sale, shortfall)),
    }
    let priced = priced?;
    // Nobody is asked to pay for a server that is down.
    runner.ready().await?;
    if !priced.quoted.price.is_positive() {
        return Err(offer::refusal_for(sale, Shortfall::Funds));
    }
    if let Some(payment) = payment {
        return Box::pin(reserve_wallet(sale, priced, payment)).await;
    }
    check_max_price(sale, priced.quoted.price)?;
    Err(match sale.request.call.credential.as_deref() {
        Some(Err(unreadable)) => offer::declined(sale, &priced, Declined::invalid(unreadable)),
        _ => offer::unpaid(sale, &priced, None),
    })
}

/// Turns what was set aside into a charge, and returns once that is on disk. If it fails, nothing is charged,
/// unless a wallet's payment is left pending.
pub(crate) async fn capture(
    sale: &Context<'_>,
    funding: Funding<'_>,
    result: CallResult,
    duration_ms: u32,
) -> Result<Sold, Refusal> {
    let costs_nothing = funding.costs_nothing();
    let Funding {
        priced,
        way,
        hold,
        wallet,
    } = funding;
    let Some(hold) = hold else {
        let charge = Charge::Free;
        return Ok(Sold { result, charge });
    };
    let ledger = sale.ledger;
    let item = priced.item;
    let cost = item.tariff.plan.cost_micros;
    let is_kept = way == Way::Owed || sale.request.call.idempotency_key.is_some();
    let keep = || is_kept.then(|| result.json.clone());
    let charge = match (way, wallet) {
        (Way::Wallet, Some(wallet)) => {
            return Box::pin(settle(sale, &priced, wallet, result, duration_ms)).await;
        }
        (Way::Free | Way::Allowance, _) => {
            let given = ledger.give_away(hold, item.product.clone(), cost, keep());
            match given.await {
                // Only the kept result is lost, and the ledger has logged that.
                Err(_) if costs_nothing => {}
                given => given?,
            }
            match way {
                Way::Allowance => Charge::Allowance,
                _ => Charge::Free,
            }
        }
        // A wallet's claims last until the capture is on disk.
        (Way::Owed, _wallet) => {
            let basis = Basis {
                cost,
                ..Basis::default()
            };
            let record = record(sale, item, basis, keep(), duration_ms);
            Charge::Receipt(ledger.capture(hold, Micros::ZERO, record).await?)
        }
        _ => {
            let basis = priced.quoted.basis(&item.tariff);
            let record = record(sale, item, basis, keep(), duration_ms);
            Charge::Receipt(ledger.capture(hold, priced.quoted.price, record).await?)
        }
    };
    Ok(Sold { result, charge })
}

/// Records that an undelivered result has been collected, at no charge.
async fn deliver_again<T>(
    sale: &Context<'_>,
    item: &PricedItem,
    hold: Hold,
    json: String,
) -> Result<Step<T>, Refusal> {
    let result = sale.admit_result(json, false)?;
    let record = record(sale, item, Basis::default(), None, 0);
    let charge = Charge::Receipt(sale.ledger.capture(hold, Micros::ZERO, record).await?);
    Ok(Step::Repeat(Sold { result, charge }))
}

/// A call as the ledger records it.
fn record(
    sale: &Context<'_>,
    item: &PricedItem,
    basis: Basis,
    keep: Option<String>,
    duration_ms: u32,
) -> Sale {
    Sale {
        product: item.product.clone(),
        digest: sale.digest(),
        duration_ms,
        basis,
        keep,
    }
}

/// A call that could not be recorded would run for nothing.
fn check_ledger<'a>(sale: &Context<'_>, priced: PricedCall<'a>) -> Result<PricedCall<'a>, Refusal> {
    let cost = priced.item.tariff.plan.cost_micros;
    let is_recorded = priced.quoted.price.is_positive() || cost.is_positive();
    match sale.ledger.fault() {
        Some(fault) if is_recorded => Err(fault.into()),
        _ => Ok(priced),
    }
}

fn check_max_price(sale: &Context<'_>, price: Micros) -> Result<(), Refusal> {
    match sale.request.call.max_price {
        Some(max_price) if price > max_price => Err(Refusal::AboveMaxPrice { price, max_price }),
        _ => Ok(()),
    }
}

/// For a call whose price is zero, within the cap on what giving may cost the owner.
fn free(sale: &Context<'_>, priced: &PricedCall<'_>) -> Option<Source> {
    if priced.quoted.price.is_positive() {
        return None;
    }
    // No cap ends the owner's own trials, or free access, which is the owner's gift.
    let is_capped = !priced.quoted.has_free_access() && !sale.identity.is_test_buyer();
    Some(match cost_share(sale, priced.item) {
        Some(cost) if is_capped => Source::Quotas(vec![cost]),
        _ => Source::Unlimited,
    })
}

/// One of the caller's free calls, and of those that the server gives away.
fn allowance(sale: &Context<'_>, priced: &PricedCall<'_>) -> Option<Source> {
    let item = priced.item;
    let is_covered = priced.quoted.price.is_positive()
        && item.tariff.allowance_covers(&priced.quoted.list)
        && !sale.identity.is_test_buyer();
    if !is_covered {
        return None;
    }
    let terms = sale.terms();
    // Keys cost nothing to make, so a caller who has never paid is counted by address.
    let buyer = sale.identity.counted_buyer();
    let who = match buyer {
        Some(buyer) => buyer.allowance_holder().to_owned(),
        None => format!("{:?}", sale.request.caller.address),
    };
    let server = terms.id.to_string();
    let parts = [
        "allowance",
        &server,
        item.id.kind.as_str(),
        &item.id.name,
        &who,
    ];
    let mut shares = vec![Share {
        subject: sale.signer.digest(parts),
        amount: 1,
        limit: item.tariff.plan.free_per_day.into(),
    }];
    if buyer.is_none() {
        shares.push(Share {
            subject: server_quota(sale.signer, terms, STRANGERS_QUOTA),
            amount: 1,
            limit: terms.stranger_calls_per_day.into(),
        });
    }
    shares.extend(cost_share(sale, item));
    Some(Source::Quotas(shares))
}

/// One call uses credit or a wallet, never both, so this passes over a call that brings a payment.
fn credit(sale: &Context<'_>, priced: &PricedCall<'_>) -> Option<Source> {
    let price = priced.quoted.price;
    let may_pay = price.is_positive()
        && sale.request.call.credential.is_none()
        && check_max_price(sale, price).is_ok();
    let buyer = sale.buyer().filter(|_| may_pay)?;
    Some(Source::Credit(buyer.id, price))
}

/// Locks the nonce of the authorization that the call brings, if it can be read. What a known one paid
/// for is owed, whatever has become of the price or the server.
pub(crate) async fn claim_payment(
    sale: &Context<'_>,
) -> Result<Step<Option<Box<Claimed>>>, Refusal> {
    let call = &sale.request.call;
    let Some(Ok(credential)) = call.credential.as_deref() else {
        return Ok(Step::Next(None));
    };
    let wallets = &sale.payments.wallets;
    let idempotency_key = call.idempotency_key.as_deref();
    let claiming = wallets.claim(offer::purchase(sale), credential.clone(), idempotency_key);
    Ok(match Box::pin(claiming).await? {
        Admission::Earlier(paid) => Step::Repeat(Sold::to_wallet(paid)),
        Admission::New(payment) => Step::Next(Some(payment)),
    })
}

/// Verifies a wallet's authorization. It may turn out that this payer has paid for the call already.
async fn reserve_wallet<'a>(
    sale: &Context<'_>,
    priced: PricedCall<'a>,
    payment: Box<Claimed>,
) -> Result<Step<Funding<'a>>, Refusal> {
    // A wallet pays the quote that it was given, which may be an earlier one.
    check_max_price(sale, payment.amount())?;
    let key = sale.identity.own_key().unwrap_or(payment.payers_key());
    let buyer = sale.ledger.key(key).map(|key| key.buyer);
    let is_private = sale.request.caller.server.upstream.isolation() == Isolation::PerBuyer;
    let has_idempotency_key = sale.request.call.idempotency_key.is_some();
    let sender = sale.buyer().filter(|_| has_idempotency_key);
    let recipient = Recipient {
        capped: buyer.as_ref().map(|buyer| buyer.id),
        sender: sender.map(|buyer| buyer.id),
        private_to: is_private.then_some(key),
    };
    match payment.verify(recipient).await {
        Ok(Admission::New(verified)) => Ok(Step::Next(Funding {
            priced,
            way: if verified.is_owed {
                Way::Owed
            } else {
                Way::Wallet
            },
            hold: Some(verified.hold),
            wallet: Some(WalletFunding { verified, buyer }),
        })),
        Ok(Admission::Earlier(paid)) => Ok(Step::Repeat(Sold::to_wallet(paid))),
        Err(declined) => Err(offer::declined(sale, &priced, declined)),
    }
}

async fn settle(
    sale: &Context<'_>,
    priced: &PricedCall<'_>,
    wallet: WalletFunding,
    result: CallResult,
    duration_ms: u32,
) -> Result<Sold, Refusal> {
    let item = priced.item;
    let mut basis = priced.quoted.basis(&item.tariff);
    if wallet.verified.amount() != priced.quoted.price {
        basis.reason = "The price that an earlier offer quoted.".into();
        basis.units = None;
    }
    let goods = Goods {
        product: Some(item.product.clone()),
        key: sale.identity.own_key(),
        result: result.json,
        duration_ms,
        basis,
    };
    let settled = wallet.verified.settle(goods).await;
    let paid = settled.map_err(|declined| offer::declined(sale, priced, declined))?;
    sale.ledger.count(&item.product, Count::Payment);
    let mut sold = Sold::to_wallet(paid);
    sold.result.memory = result.memory;
    Ok(sold)
}

/// The names of a server's two daily quotas. Their hashes are stored, so they must not change.
const COST_QUOTA: &str = "cost";
const STRANGERS_QUOTA: &str = "strangers";

fn server_quota(signer: &Signer, terms: &ServerTerms, name: &str) -> Digest {
    signer.digest(["quota", name, &terms.id.to_string()])
}

/// What giving this call away costs the owner. `None` if nothing.
fn cost_share(sale: &Context<'_>, item: &PricedItem) -> Option<Share> {
    let terms = sale.terms();
    let cost = item.tariff.plan.cost_micros;
    cost.is_positive().then(|| Share {
        subject: server_quota(sale.signer, terms, COST_QUOTA),
        amount: cost.0,
        limit: terms.free_cost_cap.map_or(i64::MAX, |cap| cap.0),
    })
}

/// What counts against a server's two quotas today.
pub struct FreeTierUse {
    pub cost: Micros,
    pub stranger_calls: i64,
}

impl FreeTierUse {
    pub(crate) fn today(ledger: &Ledger, signer: &Signer, terms: &ServerTerms) -> FreeTierUse {
        let used = |name| ledger.used_today(server_quota(signer, terms, name));
        FreeTierUse {
            cost: Micros(used(COST_QUOTA)),
            stranger_calls: used(STRANGERS_QUOTA),
        }
    }
}
