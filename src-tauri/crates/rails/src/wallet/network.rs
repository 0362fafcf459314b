//! The chains that Tollbar takes USDC on. USDC has six decimals on each, so its unit is one `Micros`.

use alloy_primitives::{Address, address};
use tollbar_money::Mode;

#[derive(Debug, PartialEq, Eq)]
pub struct Network {
    pub chain_id: u64,
    pub name: &'static str,
    pub mode: Mode,
    pub usdc: Address,
    /// The token's name in its EIP-712 domain.
    pub domain_name: &'static str,
    pub rpc_url: &'static str,
    explorer_url: &'static str,
}

const fn live(
    chain_id: u64,
    name: &'static str,
    usdc: Address,
    rpc_url: &'static str,
    explorer_url: &'static str,
) -> Network {
    Network {
        chain_id,
        name,
        mode: Mode::Live,
        usdc,
        domain_name: "USD Coin",
        rpc_url,
        explorer_url,
    }
}

/// The first of each mode is its default. The window may open these explorers and no other site.
#[rustfmt::skip]
pub const NETWORKS: &[Network] = &[
    Network {
        chain_id: 84532, name: "Base Sepolia", mode: Mode::Test,
        usdc: address!("036CbD53842c5426634e7929541eC2318f3dCF7e"), domain_name: "USDC",
        rpc_url: "https://sepolia.base.org", explorer_url: "https://sepolia.basescan.org",
    },
    live(8453, "Base", address!("833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"),
        "https://mainnet.base.org", "https://basescan.org"),
    live(1, "Ethereum", address!("A0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"),
        "https://ethereum.reth.rs/rpc", "https://etherscan.io"),
    live(137, "Polygon", address!("3c499c542cEF5E3811e1192ce70d8cC03d5c3359"),
        "https://polygon.drpc.org", "https://polygonscan.com"),
    live(42161, "Arbitrum", address!("af88d065e77c8cC2239327C5EDb3A432268e5831"),
        "https://arb1.arbitrum.io/rpc", "https://arbiscan.io"),
    live(43114, "Avalanche", address!("B97EF9Ef8734C71904D8002F8b6Bc66Dd9c48a6E"),
        "https://api.avax.network/ext/bc/C/rpc", "https://snowtrace.io"),
];

impl Network {
    pub const DOMAIN_VERSION: &str = "2";

    /// `eip155:8453`
    pub fn id(&self) -> String {
        format!("eip155:{}", self.chain_id)
    }

    /// By its id, its chain id or its name, as people type them.
    pub fn named(typed: &str) -> Option<&'static Network> {
        let typed = typed.trim().to_lowercase().replace(['-', '_'], " ");
        let number = typed.strip_prefix("eip155:").unwrap_or(&typed).parse().ok();
        NETWORKS.iter().find(|network| {
            Some(network.chain_id) == number || network.name.eq_ignore_ascii_case(&typed)
        })
    }

    pub fn transaction_url(&self, hash: &str) -> String {
        format!("{}/tx/{hash}", self.explorer_url)
    }
}
