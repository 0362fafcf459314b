//! What every step of one sale reads. No step changes it.

use tollbar_ledger::{Buyer, Clock, Digest, Ledger};
use tollbar_payments::Payments;
use tollbar_tokens::Signer;

use crate::auth::{Authenticator, Identity};
use crate::catalog::ServerTerms;
use crate::memory::{CallResult, CallerMemory};
use crate::rate_limit::RateLimiter;
use crate::refusal::Refusal;
use crate::request::Request;

pub(crate) struct Context<'a> {
    pub request: &'a Request,
    pub identity: Identity,
    /// That of the server's mode.
    pub ledger: &'a Ledger,
    pub auth: &'a Authenticator,
    pub signer: &'a Signer,
    pub payments: &'a Payments,
    pub limiter: &'a RateLimiter,
    pub memory: &'a CallerMemory,
    pub clock: &'a Clock,
}

impl Context<'_> {
    pub fn terms(&self) -> &ServerTerms {
        &self.request.caller.server.terms
    }

    pub fn buyer(&self) -> Option<&Buyer> {
        self.identity.buyer()
    }

    pub fn now_ms(&self) -> i64 {
        (self.clock)()
    }

    pub fn digest(&self) -> Digest {
        self.request.digest(self.signer)
    }

    /// As the ledger stores it.
    pub fn idempotency_key(&self) -> Option<Digest> {
        let sent = self.request.call.idempotency_key.as_deref()?;
        Some(self.signer.digest([sent]))
    }

    /// `is_paying` is for a wallet that is no buyer yet.
    pub fn admit_result(&self, json: String, is_paying: bool) -> Result<CallResult, Refusal> {
        let is_buyer = is_paying || self.buyer().is_some();
        self.memory
            .admit_result(json, is_buyer)
            .ok_or(Refusal::Backlog)
    }
}
