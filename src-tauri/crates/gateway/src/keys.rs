//! Buyers' keys and MCP sessions. Both are random and signed, and neither is stored.

use axum::http::HeaderMap;
use data_encoding::BASE32_DNSSEC;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{KeyHash, ServerId};
use tollbar_mcp::{Abilities, Revision};
use tollbar_money::Mode;

use crate::seal::{Seal, Sealed};

/// A secret, so it has neither `Debug` nor `Display`. After its prefix it holds only lower-case
/// letters and digits, which a model copies reliably and a double click selects.
pub struct BuyerKey(String);

impl BuyerKey {
    pub(crate) fn new(seal: &Seal, mode: Mode, random: [u8; 16]) -> BuyerKey {
        BuyerKey::holding(seal, mode, random.into())
    }

    pub(crate) fn holding(seal: &Seal, mode: Mode, contents: Vec<u8>) -> BuyerKey {
        let mut key = prefix(mode).to_owned();
        BASE32_DNSSEC.encode_append(&seal.sign(prefix(mode), contents), &mut key);
        BuyerKey(key)
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub fn hash(&self) -> KeyHash {
        KeyHash::of(&self.0)
    }
}

fn prefix(mode: Mode) -> &'static str {
    match mode {
        Mode::Test => "tb_test_",
        Mode::Live => "tb_live_",
    }
}

/// A key as it was meant: a model may copy it together with the end of the offer's sentence.
pub fn tidy(sent: &str) -> &str {
    sent.trim_matches(|c: char| c.is_whitespace() || matches!(c, '.' | ',' | '`' | '"' | '\''))
}

pub fn in_headers(headers: &HeaderMap) -> Option<&str> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let bearer = text("authorization")
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    [bearer.map(|(_, key)| key), text("x-api-key")]
        .into_iter()
        .flatten()
        .find(|key| !key.is_empty())
}

/// The mode that a key claims by its prefix.
pub fn claimed_mode(key: &str) -> Option<Mode> {
    Mode::ALL
        .into_iter()
        .find(|mode| key.starts_with(prefix(*mode)))
}

pub fn is_genuine(seal: &Seal, mode: Mode, key: &str) -> bool {
    contents(seal, mode, key).is_some()
}

/// The bytes that were signed to make a key. `None` if it is not genuine.
pub fn contents(seal: &Seal, mode: Mode, key: &str) -> Option<Vec<u8>> {
    // The decoder also takes capitals, but those would hash to another buyer.
    let encoded = key
        .strip_prefix(prefix(mode))
        .filter(|rest| !rest.contains(|c: char| c.is_ascii_uppercase()))?;
    let signed = BASE32_DNSSEC.decode(encoded.as_bytes()).ok()?;
    seal.verify(prefix(mode), &signed).map(Vec::from)
}

/// Only a key that takes over from another is, because it says where its credit is.
pub fn is_longer_than_random(key: &str) -> bool {
    key.len() > prefix(Mode::Test).len() + BASE32_DNSSEC.encode_len(16 + crate::seal::TAG_BYTES)
}

/// What a session's id holds, so that it costs no memory and outlives a restart.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Session {
    pub nonce: [u8; 16],
    pub server: ServerId,
    pub revision: Revision,
    pub abilities: Abilities,
}

impl Sealed for Session {
    const PURPOSE: &'static str = "session";
}

impl Session {
    /// The key that the session implies. The key does not lead back to the session.
    pub fn key(&self, seal: &Seal, mode: Mode) -> BuyerKey {
        let purpose = if mode == Mode::Live {
            "live session key"
        } else {
            "test session key"
        };
        BuyerKey::new(seal, mode, seal.derive(purpose, &self.nonce))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_genuine_only_in_its_own_mode_and_spelling() {
        let seal = Seal::new(&[1; 32]);
        let key = BuyerKey::new(&seal, Mode::Test, [200; 16]).0;
        assert!(is_genuine(&seal, Mode::Test, tidy(&format!(" {key}."))));
        assert!(!is_genuine(&seal, Mode::Live, &key.replace("test", "live")));
        assert!(!is_genuine(
            &seal,
            Mode::Test,
            &format!("tb_test_{}", key[8..].to_uppercase())
        ));
        assert!(!is_genuine(&Seal::new(&[2; 32]), Mode::Test, &key));
    }
}
