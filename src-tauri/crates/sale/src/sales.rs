//! The sale. It takes a caller and a call, and returns one outcome.
//!
//! ```text
//!  Arrived
//!     │ identify ───────────── bad key, blocked ────────────────────────┐
//!  Identified                                                           │
//!     │ claim a payment ────── a known one's result ──────────┐         │
//!     │ quote                                                 │         │
//!     │ reserve ────────────── an earlier call's result ──────┤         │
//!     │     ├───────────────── bad arguments, a reused key ───│─────────┤
//!     │     └───────────────── no funds (an offer), a cap ────│─────────┤
//!  Reserved                                                   │         │
//!     │ run ────────────────── limited, failed, panicked ─────│─ release┤
//!  Answered                                                   │         │
//!     │ capture ────────────── ledger or settlement failed ───│─────────┤
//!     ▼                                                       │         ▼
//!   Sold ◄────────────────────────────────────────────────────┘      Refused
//! ```
//!
//! Nothing priced is returned before its charge is on disk. A refused call costs nothing, with one
//! exception that says so: a wallet's settlement whose fate is not known yet.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use futures_util::FutureExt;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use tollbar_ledger::{Clock, Ledger};
use tollbar_money::Mode;
use tollbar_payments::Payments;
use tollbar_pricing::Item;
use tollbar_tokens::{BuyerKey, Signer};
use tracing::Instrument;

use crate::auth::{Authenticator, Identity};
use crate::caller::Caller;
use crate::catalog::{Catalog, PricedItem, ServerTerms};
use crate::context::Context;
use crate::funding::{self, FreeTierUse, Funding};
use crate::memory::CallerMemory;
use crate::outcome::{Outcome, Sold, Step};
use crate::paying::WaitingCalls;
use crate::quote::{self, PricedCall};
use crate::rate_limit::{Permit, RateLimiter};
use crate::refusal::Refusal;
use crate::repeats::{self, AbandonedCalls, Subject};
use crate::report::{self, CallReport, EventSink};
use crate::request::Request;
use crate::run::{self, Runner};
use crate::successors::SuccessorKeys;

/// Sells calls, and holds all that sales share.
pub struct Sales {
    pub auth: Authenticator,
    pub successors: SuccessorKeys,
    pub memory: CallerMemory,
    pub signer: Signer,
    pub payments: Arc<Payments>,
    sink: Arc<dyn EventSink>,
    ledgers: Arc<[Ledger; 2]>,
    clock: Clock,
    catalog: ArcSwap<Catalog>,
    catalog_changed: watch::Sender<()>,
    limiter: RateLimiter,
    abandoned: AbandonedCalls,
    waiting: WaitingCalls,
    /// The sales that go on after their caller has left.
    tasks: TaskTracker,
}

impl Sales {
    /// Sells one call, and reports how that went. `runner` is the caller's server.
    ///
    /// The future must run to its end. If the caller leaves, hand it to [`Sales::finish_without_caller`].
    pub async fn sell(&self, request: &Request, runner: &impl Runner) -> Outcome {
        let outcome = self.sell_once(request, runner).await;
        if request.events.is_none() || !matches!(outcome.ending, Err(Refusal::Unpaid(_))) {
            return outcome;
        }
        Box::pin(self.sell_once_paid(request, runner, outcome)).await
    }

    /// Tries a call again if its caller pays the offer while it waits.
    async fn sell_once_paid(
        &self,
        request: &Request,
        runner: &impl Runner,
        offered: Outcome,
    ) -> Outcome {
        let Err(Refusal::Unpaid(offer)) = &offered.ending else {
            return offered;
        };
        let ledger = self.ledger(request.caller.mode());
        if self.waiting.wait_for_payment(request, offer, ledger).await {
            self.sell_once(request, runner).await
        } else {
            offered
        }
    }

    async fn sell_once(&self, request: &Request, runner: &impl Runner) -> Outcome {
        let mode = request.caller.mode();
        let span = tracing::debug_span!(
            "sale",
            server = request.caller.server.terms.name,
            // The catalog's name, because the caller's may be any text, or a URI with arguments in it.
            item = request.item().map(|item| item.id.name.as_str()),
            %mode,
        );
        // Wrapping the steps copies several kilobytes, so it is done only when they are logged.
        let outcome = if span.is_disabled() {
            self.steps(request, runner).await
        } else {
            Box::pin(self.steps(request, runner).instrument(span.clone())).await
        };
        let _entered = span.enter();
        report::report(
            request,
            &outcome,
            self.ledger(mode),
            &self.auth,
            &*self.sink,
        );
        outcome
    }

    async fn steps(&self, request: &Request, runner: &impl Runner) -> Outcome {
        let sale = match self.identify(request).await {
            Ok(identity) => self.context(request, identity),
            Err(refusal) => return Outcome::unidentified(refusal),
        };
        let payment = match funding::claim_payment(&sale).await {
            Ok(Step::Next(payment)) => payment,
            Ok(Step::Repeat(sold)) => return repeated(sale, sold),
            Err(refusal) => return Outcome::identified(sale.identity, None, Err(refusal)),
        };
        let Some(item) = request.item() else {
            let refusal = Refusal::not_for_sale(request.call.item.kind, &request.call.name);
            return Outcome::identified(sale.identity, None, Err(refusal));
        };
        if let Some(ended) = self.abandoned.adopt(&sale, item) {
            // Every wait in that call is bounded, and giving up on it would sell the call twice.
            ended.cancelled().await;
        }
        let priced = quote(item, request, &sale.identity);
        let quoted = priced.as_ref().ok().map(|priced| priced.quoted);
        let funding = match funding::reserve(&sale, item, priced, payment, runner).await {
            Ok(Step::Next(funding)) => funding,
            Ok(Step::Repeat(sold)) => return repeated(sale, sold),
            Err(refusal) => return Outcome::identified(sale.identity, quoted, Err(refusal)),
        };
        let hold = funding.hold;
        let (ending, duration_ms) = {
            let selling = pin!(run_and_capture(&sale, funding, runner));
            let caught = AssertUnwindSafe(selling).catch_unwind().await;
            caught.unwrap_or((Err(Refusal::Panicked), None))
        };
        if let Some(hold) = hold.filter(|_| ending.is_err()) {
            sale.ledger.release(hold);
        }
        Outcome {
            duration_ms,
            ..Outcome::identified(sale.identity, quoted, ending)
        }
    }

    /// For a sale whose caller has left, or did not get its reply. A call that has not been sent never is.
    /// One that has goes on, and what it is charged for is kept for one identical retry.
    pub fn finish_without_caller(
        self: &Arc<Self>,
        request: &Request,
        sale: impl Future<Output = Outcome> + Send + 'static,
    ) {
        request.withdrawn.cancel();
        let call = &request.call;
        let mode = request.caller.mode();
        let typed = call.payment_key.as_deref();
        let buyer = self.auth.presented_buyer(&request.caller, typed);
        let is_kept_anyway = call.idempotency_key.is_some() || call.credential.is_some();
        // Noted before this returns, so that a retry which comes at once finds it.
        let abandoned = buyer.filter(|_| !is_kept_anyway).map(|buyer| {
            self.abandoned.add(Subject {
                mode,
                buyer: buyer.id,
                request: request.digest(&self.signer),
            })
        });
        let sales = self.clone();
        self.tasks.spawn(async move {
            let outcome = sale.await;
            if let Some(call) = abandoned {
                let ledger = sales.ledger(mode);
                sales.abandoned.end(ledger, call, outcome).await;
            }
        });
    }

    async fn identify(&self, request: &Request) -> Result<Identity, Refusal> {
        let caller = &request.caller;
        let typed = request.call.payment_key.as_deref();
        if let Some(key) = typed
            && self.successors.may_be_forgotten()
        {
            Box::pin(self.successors.reinstate(key)).await;
        }
        let mut identity = self.auth.identify(caller, typed)?;

        // A caller who is short of credit may have just paid at a checkout whose webhook has not come.
        let checkouts = &self.payments.checkouts;
        if let Some(key) = identity.key_hash
            && checkouts.has_open(caller.mode(), key)
            && is_short_of_credit(request, &identity)
        {
            tracing::debug!("asking about the caller's open checkouts");
            Box::pin(checkouts.poll(caller.mode(), key)).await;
            identity = self.auth.identify(caller, typed)?;
            if request.withdrawn.is_cancelled() {
                return Err(Refusal::Cancelled);
            }
        }
        Ok(self.auth.with_key_if_needed(identity, caller))
    }

    fn context<'a>(&'a self, request: &'a Request, identity: Identity) -> Context<'a> {
        Context {
            request,
            identity,
            ledger: self.ledger(request.caller.mode()),
            auth: &self.auth,
            signer: &self.signer,
            payments: &self.payments,
            limiter: &self.limiter,
            memory: &self.memory,
            clock: &self.clock,
        }
    }
}

/// Gives the ending, and how long the server took if the call ran.
async fn run_and_capture(
    sale: &Context<'_>,
    funding: Funding<'_>,
    runner: &impl Runner,
) -> (Result<Sold, Refusal>, Option<u32>) {
    let run = run::run(sale, &funding, runner).await;
    let ending = match run.result {
        Ok(result) => funding::capture(sale, funding, result, run.duration_ms.unwrap_or(0)).await,
        Err(refusal) => Err(refusal),
    };
    (ending, run.duration_ms)
}

fn repeated(sale: Context<'_>, sold: Sold) -> Outcome {
    let sold = repeats::masked(&sale, sold);
    Outcome::identified(sale.identity, None, Ok(sold))
}

fn quote<'a>(
    item: &'a PricedItem,
    request: &Request,
    identity: &Identity,
) -> Result<PricedCall<'a>, Refusal> {
    // A round that can be resumed never gets here: it goes on with the sale that it belongs to.
    if request.call.round_handle.is_some() {
        let cause = "it has expired or was used already. Call again without it";
        return Err(Refusal::invalid("requestState", cause));
    }
    quote::quote(item, identity.buyer(), &request.call.arguments)
}

fn is_short_of_credit(request: &Request, identity: &Identity) -> bool {
    let Some(Ok(priced)) = request.item().map(|item| quote(item, request, identity)) else {
        return false;
    };
    let price = priced.quoted.price;
    let balance = identity.buyer().map(|buyer| buyer.funds().balance());
    price.is_positive() && balance.unwrap_or_default() < price
}

/// Setting up, and what the owner and the listeners need beside a sale.
impl Sales {
    /// Nothing is for sale until [`Sales::set_catalog`].
    pub fn new(
        signer: Signer,
        ledgers: Arc<[Ledger; 2]>,
        payments: Arc<Payments>,
        sink: Arc<dyn EventSink>,
        clock: Clock,
    ) -> Sales {
        Sales {
            auth: Authenticator::new(signer.clone(), ledgers.clone()),
            successors: SuccessorKeys::new(
                signer.clone(),
                ledgers.clone(),
                payments.sink.clone(),
                clock.clone(),
            ),
            memory: CallerMemory::default(),
            signer,
            payments,
            sink,
            ledgers,
            clock,
            catalog: ArcSwap::default(),
            catalog_changed: watch::Sender::new(()),
            limiter: RateLimiter::default(),
            abandoned: AbandonedCalls::default(),
            waiting: WaitingCalls::default(),
            tasks: TaskTracker::new(),
        }
    }

    /// Applies from the next request. Calls in flight keep the terms that they were quoted.
    pub fn set_catalog(&self, catalog: Catalog) {
        self.limiter.set_defaults(catalog.limits);
        self.payments.recorder.set_products(catalog.products());
        self.catalog.store(Arc::new(catalog));
        self.catalog_changed.send_replace(());
    }

    pub fn catalog(&self) -> Guard<Arc<Catalog>> {
        self.catalog.load()
    }

    pub fn catalog_changes(&self) -> watch::Receiver<()> {
        self.catalog_changed.subscribe()
    }

    /// Counts a free request that reaches a server without being a sale, such as a completion.
    pub fn admit_free_request(
        &self,
        caller: &Caller,
        identity: &Identity,
    ) -> Result<Permit<'_>, Refusal> {
        Ok(self
            .limiter
            .admit(identity.party(caller), true, self.now_ms())?)
    }

    /// For a request that could not be taken apart, and so never reached [`Sales::sell`].
    pub fn report_unreadable(&self, caller: &Caller, item: &Item, refusal: &Refusal) {
        let buyer = self.auth.presented_buyer(caller, None);
        self.sink.call_ended(CallReport::unreadable(
            caller,
            item,
            buyer.as_ref(),
            refusal,
        ));
    }

    pub fn free_tier_today(&self, terms: &ServerTerms) -> FreeTierUse {
        FreeTierUse::today(self.ledger(terms.mode), &self.signer, terms)
    }

    /// A new key, good for nothing until the ledger knows its hash.
    pub fn mint_key(&self, mode: Mode) -> BuyerKey {
        BuyerKey::random(&self.signer, mode)
    }

    /// The same key every time. It never leaves this process.
    pub fn test_buyers_key(&self, mode: Mode) -> BuyerKey {
        BuyerKey::new(&self.signer, mode, self.signer.derive("test buyer", &[]))
    }

    /// Resolves once every sale that goes on alone has ended.
    pub async fn drained(&self) {
        self.tasks.close();
        self.tasks.wait().await;
        self.tasks.reopen();
    }

    pub fn ledger(&self, mode: Mode) -> &Ledger {
        &(*self.ledgers)[mode]
    }

    pub fn now_ms(&self) -> i64 {
        (self.clock)()
    }
}
