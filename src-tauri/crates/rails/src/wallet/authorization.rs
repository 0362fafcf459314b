//! An EIP-3009 authorization: a payer's signed leave to move one amount to one address, once.

use alloy_primitives::{Address, B256, Bytes, Signature, U256, keccak256};
use k256::ecdsa::SigningKey;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tollbar_money::Micros;

use super::{NETWORKS, Network};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Authorization {
    pub from: Address,
    pub to: Address,
    value: U256,
    valid_after: U256,
    valid_before: U256,
    pub nonce: B256,
    #[serde(default)]
    pub(super) signature: Bytes,
}

impl Authorization {
    /// A valid one for no money, from a new and empty wallet whose key is forgotten at once.
    pub(super) fn for_nothing(to: Address, network: &Network, valid_before: i64) -> Authorization {
        let key = SigningKey::from_slice(&rand::random::<[u8; 32]>())
            .expect("all but one in 2^127 random numbers are keys");
        let mut authorization = Authorization {
            from: Address::from_private_key(&key),
            to,
            value: U256::ZERO,
            valid_after: U256::ZERO,
            valid_before: U256::from(valid_before.unsigned_abs()),
            nonce: B256::from(rand::random::<[u8; 32]>()),
            signature: Bytes::new(),
        };
        let signed = key
            .sign_prehash_recoverable(authorization.signed_hash(network).as_slice())
            .expect("a hash of 32 bytes can be signed");
        authorization.signature = Signature::from(signed).as_bytes().into();
        authorization
    }

    pub fn amount(&self) -> Micros {
        Micros(self.value.saturating_to())
    }

    /// In Unix seconds, like [`Authorization::valid_before`].
    pub fn valid_after(&self) -> i64 {
        self.valid_after.saturating_to()
    }

    pub fn valid_before(&self) -> i64 {
        self.valid_before.saturating_to()
    }

    /// As x402 carries it, with numbers in decimal.
    pub(super) fn payload(&self) -> Value {
        json!({
            "signature": self.signature,
            "authorization": {
                "from": self.from.to_string(),
                "to": self.to.to_string(),
                "value": self.value.to_string(),
                "validAfter": self.valid_after.to_string(),
                "validBefore": self.valid_before.to_string(),
                "nonce": self.nonce,
            },
        })
    }

    /// Whether the payer's own key signed it. A smart wallet's signature is for the facilitator to judge.
    pub fn is_signed_by_payer(&self, network: &Network) -> bool {
        let signed = self.signed_hash(network);
        Signature::from_raw(&self.signature)
            .and_then(|signature| signature.recover_address_from_prehash(&signed))
            .is_ok_and(|signer| signer == self.from)
    }

    /// Its EIP-712 hash.
    fn signed_hash(&self, network: &Network) -> B256 {
        let hash =
            |words: &[B256]| keccak256(words.iter().flat_map(|word| word.0).collect::<Vec<u8>>());
        let domain = hash(&[
            keccak256(
                "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)",
            ),
            keccak256(network.domain_name),
            keccak256(Network::DOMAIN_VERSION),
            U256::from(network.chain_id).into(),
            network.usdc.into_word(),
        ]);
        let message = hash(&[
            keccak256(
                "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)",
            ),
            self.from.into_word(),
            self.to.into_word(),
            self.value.into(),
            self.valid_after.into(),
            self.valid_before.into(),
            self.nonce,
        ]);
        keccak256([&[0x19, 0x01], &domain[..], &message[..]].concat())
    }
}

/// A receiving address as it is pasted. The error never repeats it, since it may be a private key.
pub fn read_address(typed: &str) -> Result<Address, &'static str> {
    let typed = typed.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '"' | '\'' | '\u{200b}' | '\u{feff}')
    });
    let typed = typed.strip_prefix("ethereum:").unwrap_or(typed);
    let digits = typed
        .strip_prefix("0x")
        .or(typed.strip_prefix("0X"))
        .unwrap_or(typed);
    if digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
        || typed.split_whitespace().count() >= 12
    {
        return Err(
            "That looks like a private key or a recovery phrase. Never share it: Tollbar needs only your public address.",
        );
    }
    let address = digits
        .parse::<Address>()
        .ok()
        .filter(|_| digits.len() == 40);
    let address =
        address.ok_or("An address is 0x followed by 40 digits and letters from a to f.")?;
    // Only an address in mixed case carries a checksum.
    let is_mixed = digits.contains(|c: char| c.is_ascii_uppercase())
        && digits.contains(|c: char| c.is_ascii_lowercase());
    if is_mixed && address.to_string()[2..] != *digits {
        return Err(
            "The address fails its checksum, so a character is wrong. Copy it from your wallet again.",
        );
    }
    if address.is_zero() || NETWORKS.iter().any(|network| network.usdc == address) {
        return Err("Money sent to that address is lost. Paste your own wallet's address.");
    }
    Ok(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHECKED: &str = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";

    #[test]
    fn addresses_are_read_as_people_paste_them() {
        for typed in [
            CHECKED.into(),
            CHECKED.to_lowercase(),
            CHECKED.to_uppercase(),
            format!(" ethereum:{CHECKED}\r\n"),
            CHECKED[2..].into(),
        ] {
            assert_eq!(
                read_address(&typed).map(|address| address.to_string()),
                Ok(CHECKED.into()),
                "{typed}"
            );
        }
    }

    #[test]
    fn doubtful_addresses_are_refused_with_the_reason() {
        for (typed, reason) in [
            (CHECKED.replace("5aAeb", "5aAec"), "checksum"),
            (CHECKED[..41].into(), "40 digits"),
            (format!("0x{}", "ab".repeat(32)), "private key"),
            (format!("0x{}", "0".repeat(40)), "lost"),
            (NETWORKS[1].usdc.to_string(), "lost"),
        ] {
            assert!(
                read_address(&typed).unwrap_err().contains(reason),
                "{typed}"
            );
        }
    }
}
