//! The sale of one call, the catalog of what is for sale, and the limits on callers. No HTTP.
//!
//! Start at [`Sales::sell`].

mod auth;
mod caller;
mod catalog;
mod context;
mod funding;
mod memory;
mod offer;
mod outcome;
mod paying;
mod quote;
mod rate_limit;
mod refusal;
mod repeats;
mod report;
mod request;
mod run;
mod sales;
mod successors;

pub use auth::{Authenticator, Identity};
pub use caller::{Caller, ClientAddress, Connected, Ingress, SignInHost};
pub use catalog::{
    Catalog, Listing, PAYMENT_KEY, PricedItem, Server, ServerTerms, instructions_for_buyers,
    offered,
};
pub use funding::FreeTierUse;
pub use memory::{CallResult, CallerMemory};
pub use outcome::{Charge, Outcome, Sold};
pub use quote::Quoted;
pub use rate_limit::{Limited, Limits, Permit};
pub use refusal::{Offer, Refusal};
pub use report::{CallEnd, CallReport, EventSink};
pub use request::{Call, Request};
pub use run::Runner;
pub use sales::Sales;
pub use successors::SuccessorKeys;
