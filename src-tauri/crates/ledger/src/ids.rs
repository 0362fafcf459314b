//! Names for what the ledger holds, such as buyers, calls and servers. They never change.

use std::fmt;
use std::str::FromStr;

use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A buyer's number, which is unique within its ledger. People see its public id instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BuyerId(pub i64);

/// A charged call's number, which is unique within its ledger and is on its receipt. Later calls
/// have higher ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct CallId(pub i64);

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A payment's number, which is unique within its ledger. Its provider has another id for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PaymentId(pub i64);

impl fmt::Display for PaymentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A settlement's number, which is unique within its ledger. Later settlements have higher ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SettlementId(pub i64);

/// Random, so that a new server never inherits the links, keys or figures of one with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ServerId(u64);

impl ServerId {
    pub fn random() -> ServerId {
        // 52 bits, which tools that read the settings as JSON keep exactly.
        ServerId(rand::random::<u64>() >> 12)
    }
}

impl fmt::Display for ServerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:013x}", self.0)
    }
}

impl FromStr for ServerId {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<ServerId, Self::Err> {
        u64::from_str_radix(hex, 16).map(ServerId)
    }
}

/// The first half of a key's SHA-256: all that is ever stored of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KeyHash(pub [u8; 16]);

impl KeyHash {
    pub fn of(key: &str) -> KeyHash {
        let digest = Sha256::digest(key);
        KeyHash(std::array::from_fn(|index| digest[index]))
    }

    pub fn key_id(self) -> String {
        format!("k_{}", HEXLOWER.encode(&self.0[8..]))
    }

    /// The id of the buyer that this key starts, known before anything is stored.
    pub fn buyer_id(self) -> String {
        format!("b_{}", HEXLOWER.encode(&self.0[..8]))
    }
}

/// A keyed hash that stands for a request, or for an idempotency key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 16]);

/// Random. It names one visit to a provider's checkout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CheckoutId(pub [u8; 16]);

/// Something that a server sells.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Product {
    pub server_id: ServerId,
    pub server_name: String,
    pub kind: String,
    pub name: String,
}
