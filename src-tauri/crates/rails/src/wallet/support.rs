//! What a facilitator's `/supported` says about the one kind of payment that Tollbar takes.

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tollbar_money::Micros;

use super::Network;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Support {
    /// It settles any amount from the minimum up.
    Settles {
        minimum: Micros,
    },
    /// It lists the network only with another way to move USDC than EIP-3009, such as Permit2.
    OtherTransferMethod,
    Unlisted,
}

impl Support {
    pub(super) fn among(kinds: &[Value], network: &Network) -> Support {
        let listed: Vec<&Value> = kinds
            .iter()
            .filter(|kind| is_exact_usdc(kind, network))
            .collect();
        let lowest = listed
            .iter()
            .filter(|kind| takes_eip3009(kind))
            .map(|kind| minimum(kind))
            .min();
        match lowest {
            Some(minimum) => Support::Settles { minimum },
            None if listed.is_empty() => Support::Unlisted,
            None => Support::OtherTransferMethod,
        }
    }
}

fn is_exact_usdc(kind: &Value, network: &Network) -> bool {
    let asset = kind["extra"]["asset"]
        .as_str()
        .and_then(|asset| asset.parse::<Address>().ok());
    kind["x402Version"] == 2
        && kind["scheme"] == "exact"
        && (kind["network"] == network.id() || kind["network"] == "eip155:*")
        && asset.is_none_or(|asset| asset == network.usdc)
}

/// It is the scheme's default.
fn takes_eip3009(kind: &Value) -> bool {
    kind["extra"]["assetTransferMethod"]
        .as_str()
        .is_none_or(|method| method.eq_ignore_ascii_case("eip3009"))
}

fn minimum(kind: &Value) -> Micros {
    let stated = &kind["extra"]["minPaymentAmountAtomic"];
    let units = stated.as_i64().or_else(|| stated.as_str()?.parse().ok());
    Micros(units.unwrap_or(0).max(0))
}
