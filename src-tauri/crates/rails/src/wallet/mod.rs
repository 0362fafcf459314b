//! USDC from agents' wallets, by x402 `exact` or MPP's `evm` charge.
//!
//! Both are one EIP-3009 authorization, which an x402 facilitator verifies and settles. Tollbar holds
//! no key that can move money: it only names the address that receives it.

mod account;
mod api_key;
mod authorization;
mod chain;
mod challenge;
mod coinbase;
mod credential;
mod facilitator;
mod health;
mod log_search;
mod network;
mod payai;
mod support;

use std::sync::Arc;

pub use account::AccountFault;
pub use alloy_primitives::Address;
pub use api_key::{ApiKey, Issuer};
pub use authorization::{Authorization, read_address};
pub use chain::{Chain, Fate};
pub use challenge::{Bill, Challenge, Listing, Proof};
pub use credential::{Carriers, Credential, Protocol};
pub use facilitator::{FACILITATORS, Facilitator, Instruction, Preset, Settling, Verdict};
pub use health::{Findings, Health, Obstacle};
pub use network::{NETWORKS, Network};
pub use support::Support;

#[derive(Clone)]
pub struct Wallet {
    pub network: &'static Network,
    pub pay_to: Address,
    pub facilitator: Facilitator,
    pub health: Arc<Health>,
    pub chain: Chain,
    /// Whether facilitators may list published tools in their directories.
    pub bazaar: bool,
}

impl Wallet {
    pub const RAIL: &str = "wallet";
}
