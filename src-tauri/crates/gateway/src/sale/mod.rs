//! The sale: parse, identify, quote, authorize, run, commit, reply.
//!
//! [`Call::parse`] comes before this module's one flow, and the transport's reply after it.

mod authorize;
mod by_wallet;
mod call;
mod free_results;
mod free_tier;
mod identify;
mod offer;
mod quote;
mod refusal;
mod report;
mod retries;
mod sold;

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use authorize::Funding;
pub use call::{Call, PAYMENT_KEY, PAYMENT_KEY_META, PAYMENT_META};
pub use free_tier::FreeTierUse;
pub use identify::{Caller, identify, identify_reader};
pub use offer::Offer;
use parking_lot::Mutex;
pub use quote::Quoted;
pub use refusal::{KEY_REFUSED, Refusal, declined_status};
pub use report::report_unreadable;
use retries::Earlier;
pub use retries::{Retries, Undelivered};
pub use sold::Sold;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tollbar_ledger::{Basis, Count, Digest, Ledger, Sale};
use tollbar_mcp::Object;
use tollbar_payments::wallet::{Admission, Goods};
use tollbar_upstream::{Event, Failure};

use crate::Gateway;
use crate::body::Room;
use crate::limits::Ending;
use crate::mcp::Visit;
use crate::shop::Ware;

/// One call on its way through the sale.
pub struct Order {
    pub visit: Visit,
    pub call: Call,
    /// Stops a call that costs nobody anything. Any other that has been sent runs to its end, and counts.
    pub cancelled: CancellationToken,
    events: Option<mpsc::Sender<Event>>,
    /// Cancelled along with `cancelled`, and when the caller leaves. A call that is still waiting is then never sent.
    withdrawn: CancellationToken,
    caller: OnceLock<Caller>,
    quoted: OnceLock<Quoted>,
    digest: OnceLock<Digest>,
    duration_ms: OnceLock<u32>,
    /// For the result, which its reply takes over.
    pub room: Mutex<Room>,
}

impl Order {
    pub fn new(visit: Visit, call: Call, events: Option<mpsc::Sender<Event>>) -> Order {
        let cancelled = CancellationToken::new();
        let withdrawn = cancelled.child_token();
        let (caller, quoted, digest, duration_ms, room) = Default::default();
        Order {
            visit,
            call,
            cancelled,
            events,
            withdrawn,
            caller,
            quoted,
            digest,
            duration_ms,
            room,
        }
    }

    pub async fn fill(self: Arc<Self>) -> Result<Sold, Refusal> {
        let outcome = self.sell().await;
        self.report(&outcome);
        outcome
    }

    /// Sells one call. Nothing priced leaves before its charge is on disk.
    async fn sell(&self) -> Result<Sold, Refusal> {
        let caller = self.identify().await?;
        let caller = self
            .caller
            .get_or_init(|| caller.with_a_key_if_needed(&self.visit));
        // What a known authorization paid for is owed, whatever has become of the price or the server.
        let payment = match self.claim_payment().await? {
            Some(Admission::Earlier(paid)) => return Ok(self.sold_to_wallet(paid)),
            Some(Admission::New(payment)) => Some(payment),
            None => None,
        };
        let ware = self
            .ware()
            .ok_or_else(|| Refusal::not_for_sale(self.call.item.kind, &self.call.name))?;

        let _turn = self.take_turn().await?;
        let claim = match self.earlier_sale(ware).await? {
            Earlier::Answered(sold) => return Ok(sold),
            Earlier::Lost(claim) => Some(claim),
            Earlier::None => None,
        };

        // A round that can be resumed never gets here: it goes on with the sale that it belongs to.
        if self.call.handle.is_some() {
            return Err(Refusal::invalid(
                "requestState",
                "it has expired or was used already. Call again without it",
            ));
        }

        let quoted = ware.quote(caller.buyer().map(Arc::as_ref), &self.call.arguments)?;
        let quoted = self.quoted.get_or_init(|| quoted);

        // Nobody is asked to pay for a server that is down.
        self.visit.server.upstream.ready().await?;
        let funding = match claim {
            Some(claim) => Funding::Owed(claim),
            None => match self.authorize(caller, (ware, quoted), payment).await? {
                ControlFlow::Break(sold) => return Ok(sold),
                ControlFlow::Continue(funding) => funding,
            },
        };
        let place = self.take_place(caller, &funding)?;
        let result = self.run(caller, ware, &funding).await;
        place.leave(match &result {
            Ok(_) if !funding.is_free() => Ending::Paid,
            Ok(_)
            | Err(Refusal::Cancelled | Refusal::Upstream(Failure::Busy | Failure::NotRunning)) => {
                Ending::Neither
            }
            Err(_) => Ending::Failed,
        });
        self.commit(caller, (ware, quoted), funding, result?).await
    }

    /// A caller who is short of credit may have just paid at a checkout whose webhook has not come.
    async fn identify(&self) -> Result<Caller, Refusal> {
        if let Some(typed) = self
            .call
            .payment_key
            .as_deref()
            .filter(|_| self.gateway().was_restored())
        {
            Box::pin(self.gateway().reinstate(typed)).await;
        }
        let (mode, caller) = (
            self.visit.server.terms.mode,
            identify(&self.visit, self.call.payment_key.as_deref())?,
        );
        let is_short = || {
            let buyer = caller.buyer().map(Arc::as_ref);
            let quoted = self
                .ware()
                .and_then(|ware| ware.quote(buyer, &self.call.arguments).ok());
            let balance = buyer
                .map(|buyer| buyer.funds().balance())
                .unwrap_or_default();
            quoted.is_some_and(|quoted| quoted.price.is_positive() && balance < quoted.price)
        };
        let Some(key) = caller
            .hash
            .filter(|key| self.gateway().payments.checkouts.has_open(mode, *key) && is_short())
        else {
            return Ok(caller);
        };
        Box::pin(self.gateway().payments.checkouts.poll(mode, key)).await;
        let caller = identify(&self.visit, self.call.payment_key.as_deref())?;
        // Nothing has been sent yet, so a caller who left meanwhile is simply not served.
        if self.withdrawn.is_cancelled() {
            Err(Refusal::Cancelled)
        } else {
            Ok(caller)
        }
    }

    /// Forwards a request that is built anew from the very values that were priced.
    async fn run(
        &self,
        caller: &Caller,
        ware: &Ware,
        funding: &Funding,
    ) -> Result<String, Refusal> {
        let (Order { visit, call, .. }, started) = (self, Instant::now());
        let (mut timeout, mut wallet) = (visit.server.terms.timeout, visit.wallet);
        if let Funding::Wallet { verified, .. } = funding {
            timeout = timeout.min(
                verified
                    .time_left()
                    .map_err(|declined| self.declined(declined))?,
            );
            wallet = Some(verified.payers_key());
        }
        let tenant = caller.tenant(visit, wallet);
        let answer = visit.server.upstream.call(tollbar_upstream::Call {
            method: call.method,
            params: call.params(),
            meta: Object::parse(&call.meta).unwrap_or_default(),
            mirrors: &ware.mirrors,
            answers: call.answers.as_deref(),
            client: visit.client,
            wants_progress: call.progress_token.is_some(),
            events: self.events.clone(),
            tenant: tenant.as_ref(),
            timeout,
            is_free: funding.is_free(),
            withdrawn: Some(&self.withdrawn),
        });
        let answer = match funding {
            Funding::Free(None) => self.cancelled.run_until_cancelled(answer).await,
            _ => Some(answer.await),
        };
        if matches!(answer, Some(Err(Failure::Withdrawn))) {
            return Err(Refusal::Cancelled);
        }
        self.duration_ms
            .get_or_init(|| started.elapsed().as_millis() as u32);
        let result = answer.ok_or(Refusal::Cancelled)??;
        self.make_room(&result, self.buyer().is_some() || !funding.is_free())?;
        sold::inspect(result)
    }

    /// Comes before the charge, so that callers who do not read cannot fill the memory with what they are owed.
    fn make_room(&self, result: &str, is_buyer: bool) -> Result<(), Refusal> {
        *self.room.lock() = self
            .gateway()
            .rooms
            .for_result(is_buyer, result.len())
            .ok_or(Refusal::Backlog)?;
        Ok(())
    }

    async fn commit(
        &self,
        caller: &Caller,
        (ware, quoted): (&Ware, &Quoted),
        funding: Funding,
        result: String,
    ) -> Result<Sold, Refusal> {
        let (ledger, cost) = (self.ledger(), ware.tariff.plan.cost_micros);
        let is_allowance = matches!(funding, Funding::Allowance(_));
        let receipt = match funding {
            Funding::Free(None) => {
                self.keep_free_result(&result).await;
                None
            }
            Funding::Free(Some(reservation)) | Funding::Allowance(reservation) => {
                let given = ledger.give_away(reservation, ware.product.clone(), cost);
                let ((), given) = tokio::join!(biased; self.keep_free_result(&result), given);
                given.map(|()| None)?
            }
            Funding::Credit(hold) => Some(
                ledger
                    .charge(hold, self.sale(ware, quoted.basis(&ware.tariff), &result))
                    .await?,
            ),
            Funding::Owed(claim) => Some(
                ledger
                    .redeem(
                        claim,
                        self.sale(
                            ware,
                            Basis {
                                cost,
                                ..Basis::default()
                            },
                            &result,
                        ),
                    )
                    .await?,
            ),
            Funding::Wallet { verified, _hold } => {
                let (duration_ms, mut basis) = (
                    self.duration_ms.get().copied().unwrap_or(0),
                    quoted.basis(&ware.tariff),
                );
                if verified.amount() != quoted.price {
                    basis = Basis {
                        reason: "The price that an earlier offer quoted.".into(),
                        units: None,
                        cost,
                    };
                }
                let goods = Goods {
                    product: Some(ware.product.clone()),
                    key: caller.own_key(),
                    result,
                    duration_ms,
                    basis,
                };
                let paid = verified
                    .settle(goods)
                    .await
                    .map_err(|declined| self.declined(declined))?;
                ledger.count(&ware.product, Count::Payment);
                return Ok(self.sold_to_wallet(paid));
            }
        };
        Ok(Sold {
            result,
            receipt,
            paid: None,
            is_allowance,
        })
    }

    fn sale(&self, ware: &Ware, basis: Basis, result: &str) -> Sale {
        Sale {
            basis,
            product: ware.product.clone(),
            digest: self.digest(),
            duration_ms: self.duration_ms.get().copied().unwrap_or(0),
            keep: self.idempotency_key().map(|key| (key, result.to_owned())),
        }
    }

    pub fn gateway(&self) -> &Arc<Gateway> {
        &self.visit.site.gateway
    }

    fn now_ms(&self) -> i64 {
        (self.gateway().clock)()
    }

    fn ledger(&self) -> &Ledger {
        self.gateway().ledger(self.visit.server.terms.mode)
    }

    /// It may be paused: what was paid for earlier is still owed, and its quote refuses any new sale.
    fn ware(&self) -> Option<&Ware> {
        let Order { visit, call, .. } = self;
        visit
            .server
            .ware(&call.item)
            .or_else(|| visit.server.paused_ware(&call.item))
    }

    pub fn caller(&self) -> Option<&Caller> {
        self.caller.get()
    }

    pub fn buyer(&self) -> Option<&Arc<tollbar_ledger::Buyer>> {
        self.caller.get()?.buyer()
    }
}
