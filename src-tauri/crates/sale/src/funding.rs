//! Who pays for a call. Money is set aside by [`reserve`] before the call runs, and then either
//! [`capture`] takes it or [`release`] gives it back.

use tollbar_ledger::{Basis, Buyer, Count, Digest, Hold, Ledger, Sale, Share, Shortfall, Source};
use tollbar_money::Micros;
use tollbar_payments::wallet::{Admission, Claimed, Declined, Goods, ResultScope, Verified};
use tollbar_tokens::Signer;
use tollbar_upstream::Isolation;

use crate::catalog::{PricedItem, ServerTerms};
use crate::context::Context;
use crate::memory::CallResult;
use crate::offer;
use crate::outcome::{Charge, Sold, Step};
use crate::quote::PricedCall;
use crate::rate_limit::Limited;
use crate::refusal::Refusal;

/// What has been set aside for one call.
pub(crate) enum Funding {
    /// An earlier charge, whose result was lost in a crash.
    Owed(Hold),
    /// It has a hold if it costs the owner something.
    Free(Option<Hold>),
    Allowance(Hold),
    Credit(Hold),
    Wallet(WalletFunding),
}

pub(crate) struct WalletFunding {
    pub verified: Box<Verified>,
    /// `None` for a wallet that has never paid.
    pub buyer: Option<Buyer>,
    /// Counts the payment towards that buyer's daily cap meanwhile.
    hold: Option<Hold>,
}

impl Funding {
    pub fn is_free(&self) -> bool {
        matches!(self, Funding::Free(_) | Funding::Allowance(_))
    }

    /// Whether the call costs neither the caller nor the owner anything.
    pub fn costs_nothing(&self) -> bool {
        matches!(self, Funding::Free(None))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Funding::Owed(_) => "earlier call",
            Funding::Free(_) => "free",
            Funding::Allowance(_) => "allowance",
            Funding::Credit(_) => "credit",
            Funding::Wallet(_) => "wallet",
        }
    }
}

/// What a call brings towards its own price.
#[derive(Default)]
pub(crate) struct Brought {
    /// It was charged before and its result was lost, so it may run again free.
    pub is_owed: bool,
    /// A wallet's authorization, not yet verified.
    pub payment: Option<Box<Claimed>>,
}

/// Tries the ways to fund a call in order: free, allowance, credit, wallet. If none does, the caller gets an offer.
pub(crate) async fn reserve(
    sale: &Context<'_>,
    priced: &PricedCall<'_>,
    brought: Brought,
) -> Result<Step<Funding>, Refusal> {
    if brought.is_owed
        && let Some(hold) = reserve_retry(sale).await?
    {
        return Ok(Step::Next(Funding::Owed(hold)));
    }
    check_ledger(sale, priced)?;

    if let Some(funding) = reserve_free(sale, priced).await? {
        return Ok(Step::Next(funding));
    }
    if let Some(funding) = reserve_allowance(sale, priced).await? {
        return Ok(Step::Next(funding));
    }
    if let Some(funding) = reserve_credit(sale, priced).await? {
        return Ok(Step::Next(funding));
    }
    if let Some(payment) = brought.payment {
        return Box::pin(reserve_wallet(sale, priced, payment)).await;
    }

    match sale.request.call.credential.as_deref() {
        Some(Err(unreadable)) => Err(offer::declined(sale, priced, Declined::invalid(unreadable))),
        _ => Err(offer::unpaid(sale, priced, None)),
    }
}

/// Turns what was set aside into a charge, and returns once that is on disk. If it fails, nothing is charged,
/// unless a wallet's payment is left pending.
pub(crate) async fn capture(
    sale: &Context<'_>,
    priced: &PricedCall<'_>,
    funding: Funding,
    result: CallResult,
    duration_ms: u32,
) -> Result<Sold, Refusal> {
    let ledger = sale.ledger;
    let item = priced.item;
    let cost = item.tariff.plan.cost_micros;
    let charge = match funding {
        Funding::Owed(hold) => {
            let basis = Basis {
                cost,
                ..Basis::default()
            };
            let record = record(sale, item, basis, &result, duration_ms);
            Charge::Receipt(ledger.capture(hold, Micros::ZERO, record).await?)
        }
        Funding::Free(None) => Charge::Free,
        Funding::Free(Some(hold)) => {
            ledger.give_away(hold, item.product.clone(), cost).await?;
            Charge::Free
        }
        Funding::Allowance(hold) => {
            ledger.give_away(hold, item.product.clone(), cost).await?;
            Charge::Allowance
        }
        Funding::Credit(hold) => {
            let basis = priced.quoted.basis(&item.tariff);
            let record = record(sale, item, basis, &result, duration_ms);
            Charge::Receipt(ledger.capture(hold, priced.quoted.price, record).await?)
        }
        Funding::Wallet(wallet) => {
            return Box::pin(settle(sale, priced, wallet, result, duration_ms)).await;
        }
    };
    Ok(Sold { result, charge })
}

/// Gives back what was set aside for a call that has no result.
pub(crate) fn release(ledger: &Ledger, funding: Funding) {
    let hold = match funding {
        Funding::Owed(hold) | Funding::Allowance(hold) | Funding::Credit(hold) => Some(hold),
        Funding::Free(hold) => hold,
        Funding::Wallet(wallet) => wallet.hold,
    };
    if let Some(hold) = hold {
        ledger.release(hold);
    }
}

/// The right to an identical call that this buyer was charged for and never got.
pub(crate) async fn reserve_retry(sale: &Context<'_>) -> Result<Option<Hold>, Refusal> {
    let Some(buyer) = sale.buyer() else {
        return Ok(None);
    };
    reserve_from(sale, Source::Retry(buyer.id, sale.request.digest)).await
}

/// `None` if the source does not have enough.
async fn reserve_from(sale: &Context<'_>, source: Source) -> Result<Option<Hold>, Refusal> {
    match sale.ledger.reserve(&[source]).await? {
        Ok(hold) => Ok(Some(hold)),
        Err(Shortfall::Funds) => Ok(None),
        Err(Shortfall::DailyCap(cap)) => Err(over_daily_cap(sale, cap)),
        Err(Shortfall::DailyCapHeld(cap)) => Err(daily_cap_held(cap)),
    }
}

/// A call as the ledger records it.
pub(crate) fn record(
    sale: &Context<'_>,
    item: &PricedItem,
    basis: Basis,
    result: &CallResult,
    duration_ms: u32,
) -> Sale {
    Sale {
        product: item.product.clone(),
        digest: sale.request.digest,
        duration_ms,
        basis,
        keep: sale.idempotency_key().map(|key| (key, result.json.clone())),
    }
}

/// A call that could not be recorded would run for nothing.
fn check_ledger(sale: &Context<'_>, priced: &PricedCall<'_>) -> Result<(), Refusal> {
    let cost = priced.item.tariff.plan.cost_micros;
    let is_recorded = priced.quoted.price.is_positive() || cost.is_positive();
    match sale.ledger.fault() {
        Some(fault) if is_recorded => Err(fault.into()),
        _ => Ok(()),
    }
}

fn check_max_price(sale: &Context<'_>, price: Micros) -> Result<(), Refusal> {
    match sale.request.call.max_price {
        Some(max_price) if price > max_price => Err(Refusal::AboveMaxPrice { price, max_price }),
        _ => Ok(()),
    }
}

/// Funds a call whose price is zero, within the cap on what giving may cost the owner.
async fn reserve_free(
    sale: &Context<'_>,
    priced: &PricedCall<'_>,
) -> Result<Option<Funding>, Refusal> {
    if priced.quoted.price.is_positive() {
        return Ok(None);
    }
    let Some(cost) = cost_share(sale, priced.item) else {
        return Ok(Some(Funding::Free(None)));
    };
    // No cap ends the owner's own trials, or free access, which is the owner's gift.
    let is_uncapped = priced.quoted.has_free_access() || sale.identity.is_test_buyer();
    let shares = if is_uncapped { Vec::new() } else { vec![cost] };
    match reserve_from(sale, Source::Quotas(shares)).await? {
        Some(hold) => Ok(Some(Funding::Free(Some(hold)))),
        None => {
            let reason = "This server has given all the free calls that it gives in a day";
            Err(Limited::for_today(reason.into(), sale.now_ms()).into())
        }
    }
}

/// `None` once the caller's free calls, or those that the server gives away, are used up.
async fn reserve_allowance(
    sale: &Context<'_>,
    priced: &PricedCall<'_>,
) -> Result<Option<Funding>, Refusal> {
    let item = priced.item;
    if !item.tariff.allowance_covers(&priced.quoted.list) || sale.identity.is_test_buyer() {
        return Ok(None);
    }
    let terms = sale.terms();
    // Keys cost nothing to make, so a caller who has never paid is counted by address.
    let who = match sale.buyer() {
        Some(buyer) => buyer.public_id.to_string(),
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
    if sale.buyer().is_none() {
        shares.push(Share {
            subject: server_quota(sale.signer, terms, STRANGERS_QUOTA),
            amount: 1,
            limit: terms.stranger_calls_per_day.into(),
        });
    }
    shares.extend(cost_share(sale, item));
    let hold = reserve_from(sale, Source::Quotas(shares)).await?;
    Ok(hold.map(Funding::Allowance))
}

/// One call uses credit or a wallet, never both, so this passes over a call that brings a payment.
async fn reserve_credit(
    sale: &Context<'_>,
    priced: &PricedCall<'_>,
) -> Result<Option<Funding>, Refusal> {
    let call = &sale.request.call;
    if let Some(Ok(_)) = call.credential.as_deref() {
        return Ok(None);
    }
    check_max_price(sale, priced.quoted.price)?;
    let Some(buyer) = sale.buyer().filter(|_| call.credential.is_none()) else {
        return Ok(None);
    };
    let Some(hold) = reserve_from(sale, Source::Credit(buyer.id, priced.quoted.price)).await?
    else {
        return Ok(None);
    };
    if call.idempotency_key.is_some() && !buyer.has_room_for_results {
        sale.ledger.release(hold);
        return Err(Refusal::TooManyStoredResults);
    }
    Ok(Some(Funding::Credit(hold)))
}

/// Verifies a wallet's authorization. It may turn out that this payer has paid for the call already.
async fn reserve_wallet(
    sale: &Context<'_>,
    priced: &PricedCall<'_>,
    payment: Box<Claimed>,
) -> Result<Step<Funding>, Refusal> {
    // A wallet pays the quote that it was given, which may be an earlier one.
    let price = payment.amount();
    check_max_price(sale, price)?;
    let own_key = sale.identity.own_key();
    let scope = match sale.request.caller.server.upstream.isolation() {
        Isolation::PerBuyer => ResultScope::Key(own_key),
        Isolation::Shared | Isolation::Exclusive => ResultScope::AnyKey,
    };
    let verified = match payment.verify(scope).await {
        Ok(Admission::New(verified)) => verified,
        Ok(Admission::Earlier(paid)) => return Ok(Step::Repeat(Sold::to_wallet(paid))),
        Err(declined) => return Err(offer::declined(sale, priced, declined)),
    };

    let key = own_key.unwrap_or_else(|| verified.payers_key());
    let buyer = sale.ledger.key(key).map(|key| key.buyer);
    let hold = match &buyer {
        Some(buyer) => reserve_from(sale, Source::Wallet(buyer.id, price)).await?,
        None => None,
    };
    Ok(Step::Next(Funding::Wallet(WalletFunding {
        verified,
        buyer,
        hold,
    })))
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
    if let Some(hold) = wallet.hold {
        sale.ledger.release(hold);
    }
    let paid = settled.map_err(|declined| offer::declined(sale, priced, declined))?;
    sale.ledger.count(&item.product, Count::Payment);
    let mut sold = Sold::to_wallet(paid);
    sold.result.memory = result.memory;
    Ok(sold)
}

fn over_daily_cap(sale: &Context<'_>, cap: Micros) -> Refusal {
    let reason = format!("This call would pass your spending cap of {cap} a day");
    Limited::for_today(reason, sale.now_ms()).into()
}

/// Those calls may yet fail, so the wait is short.
fn daily_cap_held(cap: Micros) -> Refusal {
    let reason =
        format!("Your calls in progress may use the rest of your spending cap of {cap} a day");
    Limited {
        reason,
        retry_after_seconds: 5,
    }
    .into()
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
