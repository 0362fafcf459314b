//! Buyers' keys: a prefix that names the mode, then signed bytes. Only a key's hash is ever stored.

use data_encoding::BASE32_DNSSEC;
use tollbar_ledger::KeyHash;
use tollbar_money::Mode;

use crate::Signer;

/// A secret, so it has neither `Debug` nor `Display`. After its prefix it holds only lower-case
/// letters and digits, which a model copies reliably and a double click selects.
pub struct BuyerKey(String);

impl BuyerKey {
    pub fn new(signer: &Signer, mode: Mode, random: [u8; 16]) -> BuyerKey {
        BuyerKey::holding(signer, mode, random.into())
    }

    /// A new key, good for nothing until the ledger knows its hash.
    pub fn random(signer: &Signer, mode: Mode) -> BuyerKey {
        BuyerKey::new(signer, mode, rand::random())
    }

    /// A key that carries bytes, which [`contents`] reads back.
    pub fn holding(signer: &Signer, mode: Mode, contents: Vec<u8>) -> BuyerKey {
        let mut key = prefix(mode).to_owned();
        BASE32_DNSSEC.encode_append(&signer.sign_bytes(prefix(mode), contents), &mut key);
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

/// The mode that a key claims by its prefix.
pub fn claimed_mode(key: &str) -> Option<Mode> {
    Mode::ALL
        .into_iter()
        .find(|mode| key.starts_with(prefix(*mode)))
}

pub fn is_genuine(signer: &Signer, mode: Mode, key: &str) -> bool {
    contents(signer, mode, key).is_some()
}

/// The bytes that were signed to make a key. `None` if it is not genuine.
pub fn contents(signer: &Signer, mode: Mode, key: &str) -> Option<Vec<u8>> {
    // The decoder also takes capitals, but those would hash to another buyer.
    let encoded = key
        .strip_prefix(prefix(mode))
        .filter(|rest| !rest.contains(|c: char| c.is_ascii_uppercase()))?;
    let signed = BASE32_DNSSEC.decode(encoded.as_bytes()).ok()?;
    signer.verify_bytes(prefix(mode), &signed).map(Vec::from)
}

/// Whether a key holds more than random bytes. One that takes over from another does, because it
/// says where its credit is.
pub fn is_longer_than_random(key: &str) -> bool {
    key.len() > prefix(Mode::Test).len() + BASE32_DNSSEC.encode_len(16 + crate::signer::TAG_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_genuine_only_in_its_own_mode_and_spelling() {
        let signer = Signer::new(&[1; 32]);
        let key = BuyerKey::new(&signer, Mode::Test, [200; 16]).0;
        assert!(is_genuine(&signer, Mode::Test, tidy(&format!(" {key}."))));
        assert!(!is_genuine(
            &signer,
            Mode::Live,
            &key.replace("test", "live")
        ));
        assert!(!is_genuine(
            &signer,
            Mode::Test,
            &format!("tb_test_{}", key[8..].to_uppercase())
        ));
        assert!(!is_genuine(&Signer::new(&[2; 32]), Mode::Test, &key));
    }
}
