//! Runs a funded call on its server, within its caller's limits, and judges whether the result can be sold.

use tokio::time::Instant;
use tollbar_mcp::{NotAnObject, Object};
use tollbar_upstream::{Call, Failure, Upstream};

use crate::context::Context;
use crate::funding::Funding;
use crate::memory::CallResult;
use crate::offer;
use crate::rate_limit::{Party, Verdict};
use crate::refusal::Refusal;

/// What runs calls: an [`Upstream`], or a script in tests.
pub trait Runner: Sync {
    /// Fails if the server is down and does not come up soon.
    fn ready(&self) -> impl Future<Output = Result<(), Failure>> + Send;

    /// Keeps to the call's timeout, and never sends a call that was withdrawn while it waited.
    fn call(&self, call: Call<'_>) -> impl Future<Output = Result<String, Failure>> + Send;
}

impl Runner for Upstream {
    fn ready(&self) -> impl Future<Output = Result<(), Failure>> + Send {
        Upstream::ready(self)
    }

    fn call(&self, call: Call<'_>) -> impl Future<Output = Result<String, Failure>> + Send {
        Upstream::call(self, call)
    }
}

pub(crate) struct Run {
    /// `None` if the call was stopped before it reached the server.
    pub duration_ms: Option<u32>,
    /// A result that is worth a charge, or why there is none.
    pub result: Result<CallResult, Refusal>,
}

impl Run {
    fn unsent(refusal: Refusal) -> Run {
        Run {
            duration_ms: None,
            result: Err(refusal),
        }
    }
}

pub(crate) async fn run(sale: &Context<'_>, funding: &Funding<'_>, runner: &impl Runner) -> Run {
    if let Err(failure) = runner.ready().await {
        return Run::unsent(failure.into());
    }
    let party = party(sale, funding);
    let permit = match sale.limiter.admit(party, funding.is_free(), sale.now_ms()) {
        Ok(permit) => permit,
        Err(limited) => return Run::unsent(limited.into()),
    };
    tracing::debug!(funding = ?funding.way, price = %funding.priced.quoted.price, "running");
    let run = forward(sale, funding, runner).await;
    permit.finish(match &run.result {
        Ok(_) if funding.is_free() => Verdict::Neither,
        Ok(_) => Verdict::Paid,
        Err(Refusal::Cancelled | Refusal::Upstream(Failure::Busy | Failure::NotRunning)) => {
            Verdict::Neither
        }
        Err(_) => Verdict::Failed,
    });
    run
}

/// A wallet that is paying is no stranger, so strangers cannot use up its limits.
fn party<'a>(sale: &'a Context<'_>, funding: &'a Funding<'_>) -> Party<'a> {
    let Some(wallet) = &funding.wallet else {
        return sale.identity.party(&sale.request.caller);
    };
    match &wallet.buyer {
        Some(buyer) => Party::Buyer(sale.terms().mode, buyer),
        None => Party::Wallet(wallet.verified.payers_key()),
    }
}

async fn forward(sale: &Context<'_>, funding: &Funding<'_>, runner: &impl Runner) -> Run {
    let request = sale.request;
    let priced = &funding.priced;
    let started = Instant::now();
    let mut timeout = sale.terms().timeout;
    let mut payer = request.caller.session_wallet;
    if let Some(wallet) = &funding.wallet {
        // The call must end while its authorization can still be settled.
        match wallet.verified.time_left() {
            Ok(left) => timeout = timeout.min(left),
            Err(declined) => return Run::unsent(offer::declined(sale, priced, declined)),
        }
        payer = Some(wallet.verified.payers_key());
    }
    let tenant = sale.auth.tenant(&request.caller, &sale.identity, payer);
    let call = Call {
        method: request.call.method(),
        params: request.call.params(),
        meta: Object::parse(&request.call.meta).unwrap_or_default(),
        mirrors: &priced.item.mirrors,
        answers: request.call.answers.as_deref(),
        client: request.caller.client,
        wants_progress: request.call.progress_token.is_some(),
        events: request.events.clone(),
        tenant: tenant.as_ref(),
        timeout,
        is_free: funding.is_free(),
        withdrawn: Some(&request.withdrawn),
    };
    let answer = if funding.costs_nothing() {
        let answer = std::pin::pin!(runner.call(call));
        request.cancelled.run_until_cancelled(answer).await
    } else {
        Some(runner.call(call).await)
    };
    let duration_ms = Some(started.elapsed().as_millis() as u32);
    let result = match answer {
        Some(Err(Failure::Withdrawn)) => return Run::unsent(Refusal::Cancelled),
        Some(Err(failure)) => Err(failure.into()),
        Some(Ok(json)) => sale
            .admit_result(json, !funding.is_free())
            .and_then(inspect),
        None => Err(Refusal::Cancelled),
    };
    Run {
        duration_ms,
        result,
    }
}

/// Passes a result that can be sold.
fn inspect(result: CallResult) -> Result<CallResult, Refusal> {
    let unreadable = |error: NotAnObject| Failure::Unreadable(error.to_string());
    let fields = Object::parse(&result.json).map_err(unreadable)?;
    fields.object("_meta").map_err(unreadable)?;
    // A task is a promise of a result that nobody could collect.
    if fields
        .get("resultType")
        .is_some_and(|kind| kind != "\"complete\"")
    {
        return Err(Failure::Unreadable("it is not a complete result".into()).into());
    }
    // The buyer's client would refuse it after the charge.
    for field in ["content", "contents", "messages"] {
        if fields.get(field).is_some_and(|raw| !raw.starts_with('[')) {
            return Err(Failure::Unreadable(format!("its \"{field}\" is not a list")).into());
        }
    }
    if fields.get("isError").is_some_and(|flag| flag != "false") {
        return Err(Refusal::ToolFailed(result));
    }
    Ok(result)
}
