//! The sale: parse, identify, quote, authorize, run, commit, reply.
//!
//! [`Call::parse`] comes before this module's one flow, and the transport's reply after it.

mod by_wallet;
mod call;
mod identify;
mod offer;
mod refusal;
mod report;
mod retries;
mod sold;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub use call::{Call, PAYMENT_KEY, PAYMENT_KEY_META, PAYMENT_META};
pub use identify::{Caller, identify};
pub use offer::Offer;
pub use refusal::Refusal;
use retries::Earlier;
pub use retries::{Retries, Undelivered};
pub use sold::Sold;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tollbar_ledger::{Claim, Count, Digest, Hold, Ledger, Sale};
use tollbar_mcp::Object;
use tollbar_upstream::{Audience, Event};

use crate::Gateway;
use crate::mcp::Visit;
use crate::shop::Ware;
use crate::wallet::{Admission, Declined, Goods, Payment, Verified};

/// One call on its way through the sale.
pub struct Order {
    pub visit: Visit,
    pub call: Call,
    /// Stops a free call. A paid one runs to its end.
    pub cancelled: CancellationToken,
    events: Option<mpsc::Sender<Event>>,
    is_abandoned: AtomicBool,
    caller: OnceLock<Caller>,
    digest: OnceLock<Digest>,
    duration_ms: OnceLock<u32>,
}

/// What lets a call run.
enum Funding {
    Free,
    Credit(Hold),
    Wallet(Box<Verified>),
    /// An earlier charge, whose result was lost.
    Owed(Claim),
}

impl Order {
    pub fn new(visit: Visit, call: Call, events: Option<mpsc::Sender<Event>>) -> Order {
        let (cancelled, is_abandoned, caller, digest, duration_ms) = Default::default();
        Order { visit, call, cancelled, events, is_abandoned, caller, digest, duration_ms }
    }

    pub async fn fill(self: Arc<Self>) -> Result<Sold, Refusal> {
        let outcome = self.sell().await;
        self.report(&outcome);
        outcome
    }

    /// Sells one call. Nothing priced leaves before its charge is on disk.
    async fn sell(&self) -> Result<Sold, Refusal> {
        let caller = self.identify().await?;
        let caller = self.caller.get_or_init(|| caller.with_a_key_if_needed(&self.visit));
        // What a known authorization paid for is owed, whatever has become of the price or the server.
        let payment = match self.claim_payment().await? {
            Some(Admission::Earlier(paid)) => return Ok(self.sold_to_wallet(paid)),
            Some(Admission::New(payment)) => Some(payment),
            None => None,
        };
        let ware = self.ware().ok_or_else(|| Refusal::not_for_sale(self.call.item.kind, &self.call.name))?;

        let _turn = self.take_turn().await?;
        let claim = match self.earlier_sale(ware).await? {
            Earlier::Answered(sold) => return Ok(sold),
            Earlier::Lost(claim) => Some(claim),
            Earlier::None => None,
        };

        // A round that can be resumed never gets here: it goes on with the sale that it belongs to.
        if self.call.handle.is_some() {
            return Err(Refusal::invalid("requestState", "it has expired or was used already. Call again without it"));
        }

        // Nobody is asked to pay for a server that is down.
        self.visit.server.upstream.ready().await?;
        let funding = match self.authorize(caller, ware, claim, payment).await? {
            ControlFlow::Break(sold) => return Ok(sold),
            ControlFlow::Continue(funding) => funding,
        };
        let result = self.run(caller, ware, &funding).await?;
        self.commit(caller, ware, funding, result).await
    }

    /// A caller who is short of credit may have just paid at a checkout whose webhook has not come.
    async fn identify(&self) -> Result<Caller, Refusal> {
        let (mode, caller) = (self.visit.server.terms.mode, identify(&self.visit, self.call.payment_key.as_deref())?);
        let balance = caller.buyer().map(|buyer| buyer.funds().balance()).unwrap_or_default();
        let is_short = self.ware().is_some_and(|ware| ware.quote.price.is_positive() && balance < ware.quote.price);
        let Some(key) = caller.hash.filter(|key| is_short && self.gateway().has_open_checkout(mode, *key)) else {
            return Ok(caller);
        };
        Box::pin(self.gateway().ask_about_checkouts(mode, key, None)).await;
        let caller = identify(&self.visit, self.call.payment_key.as_deref())?;
        // Nothing has been sent yet, so a caller who left meanwhile is simply not served.
        if self.is_abandoned.load(Ordering::Relaxed) { Err(Refusal::Cancelled) } else { Ok(caller) }
    }

    /// One call uses credit or a wallet, never both. It breaks off if the wallet has paid for it already.
    async fn authorize(
        &self,
        caller: &Caller,
        ware: &Ware,
        claim: Option<Claim>,
        payment: Option<Box<Payment>>,
    ) -> Result<ControlFlow<Sold, Funding>, Refusal> {
        let price = ware.quote.price;
        Ok(ControlFlow::Continue(match (claim, payment, self.call.credential.as_deref()) {
            (Some(claim), ..) => Funding::Owed(claim),
            _ if !price.is_positive() => Funding::Free,
            (_, Some(payment), _) => {
                match payment.verify(self.reach(caller)).await.map_err(|declined| self.declined(declined))? {
                    Admission::Earlier(paid) => return Ok(ControlFlow::Break(self.sold_to_wallet(paid))),
                    Admission::New(verified) => Funding::Wallet(verified),
                }
            }
            (_, _, Some(Err(reason))) => return Err(self.declined(Declined::invalid(reason))),
            _ => match caller.buyer().and_then(|buyer| buyer.hold(price)) {
                Some(hold) if self.call.idempotency_key.is_some() && !hold.buyer().has_room_for_results() => {
                    return Err(Refusal::NoRoom);
                }
                Some(hold) => Funding::Credit(hold),
                None => return Err(Offer::refusal(self, caller, price, None)),
            },
        }))
    }

    /// Forwards a request that is built anew from the very values that were priced.
    async fn run(&self, caller: &Caller, ware: &Ware, funding: &Funding) -> Result<String, Refusal> {
        let (Order { visit, call, .. }, started) = (self, Instant::now());
        let (mut timeout, mut wallet) = (visit.server.terms.timeout, visit.wallet);
        if let Funding::Wallet(verified) = funding {
            timeout = timeout.min(verified.time_left().map_err(|declined| self.declined(declined))?);
            wallet = Some(verified.payers_key());
        }
        let tenant = caller.tenant(visit, wallet);
        let answer = visit.server.upstream.call(tollbar_upstream::Call {
            method: call.method,
            params: call.params(),
            meta: Object::parse(&call.meta).unwrap_or_default(),
            mirrors: &ware.mirrors,
            answers: call.answers.as_deref(),
            audience: Audience {
                client: visit.client,
                wants_progress: call.progress_token.is_some(),
                events: self.events.clone(),
            },
            tenant: tenant.as_ref(),
            timeout,
        });
        let answer = match funding {
            Funding::Free => self.cancelled.run_until_cancelled(answer).await,
            _ => Some(answer.await),
        };
        self.duration_ms.get_or_init(|| started.elapsed().as_millis() as u32);
        sold::inspect(answer.ok_or(Refusal::Cancelled)??, visit.server.upstream.log())
    }

    async fn commit(&self, caller: &Caller, ware: &Ware, funding: Funding, result: String) -> Result<Sold, Refusal> {
        let receipt = match funding {
            Funding::Free => None,
            Funding::Credit(hold) => Some(self.ledger().charge(hold, self.sale(ware, &result)).await?),
            Funding::Owed(claim) => Some(self.ledger().redeem(claim, self.sale(ware, &result)).await?),
            Funding::Wallet(verified) => {
                let duration_ms = self.duration_ms.get().copied().unwrap_or(0);
                let goods = Goods { product: Some(ware.product.clone()), key: caller.own_key(), result, duration_ms };
                let paid = verified.settle(goods).await.map_err(|declined| self.declined(declined))?;
                self.ledger().count(&ware.product, Count::Payment);
                return Ok(self.sold_to_wallet(paid));
            }
        };
        Ok(Sold { result, receipt, paid: None })
    }

    fn sale(&self, ware: &Ware, result: &str) -> Sale {
        Sale {
            product: ware.product.clone(),
            digest: self.digest(),
            duration_ms: self.duration_ms.get().copied().unwrap_or(0),
            keep: self.idempotency_key().map(|key| (key, result.to_owned())),
        }
    }

    pub fn gateway(&self) -> &Arc<Gateway> {
        &self.visit.site.gateway
    }

    fn ledger(&self) -> &Ledger {
        self.gateway().ledger(self.visit.server.terms.mode)
    }

    fn ware(&self) -> Option<&Ware> {
        self.visit.server.ware(&self.call.item)
    }

    pub fn caller(&self) -> Option<&Caller> {
        self.caller.get()
    }

    pub fn buyer(&self) -> Option<&Arc<tollbar_ledger::Buyer>> {
        self.caller.get()?.buyer()
    }
}
