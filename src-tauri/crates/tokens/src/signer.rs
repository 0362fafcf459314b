//! Signs what Tollbar hands out, so that it has to remember none of it.

use data_encoding::BASE64URL_NOPAD;
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::Sha256;
use tollbar_ledger::Digest;

pub const TAG_BYTES: usize = 14;

/// Every key, session, link and reference depends on it.
pub type SigningSecret = [u8; 32];

/// A value that travels signed: anyone can read it, and only Tollbar can make it.
pub trait Token: Serialize + DeserializeOwned {
    /// Signed with the value, so that one kind of token never passes for another.
    const PURPOSE: &'static str;
    const PREFIX: &'static str = "";
}

/// Signs and verifies with HMAC-SHA256, under the signing secret.
#[derive(Clone)]
pub struct Signer {
    mac: Hmac<Sha256>,
    digest_key: [u8; 32],
}

impl Signer {
    pub fn new(secret: &SigningSecret) -> Signer {
        let mac = Hmac::new_from_slice(secret).expect("HMAC takes a key of any length");
        let mut signer = Signer {
            mac,
            digest_key: [0; 32],
        };
        signer.digest_key = signer.derive("digest", &[]);
        signer
    }

    fn mac(&self, purpose: &str, bytes: &[u8]) -> Hmac<Sha256> {
        self.mac
            .clone()
            .chain_update(purpose)
            .chain_update([0])
            .chain_update(bytes)
    }

    /// Up to 32 bytes that only Tollbar can work out from the input.
    pub fn derive<const N: usize>(&self, purpose: &str, bytes: &[u8]) -> [u8; N] {
        let tag = self.mac(purpose, bytes).finalize().into_bytes();
        std::array::from_fn(|index| tag[index])
    }

    pub fn sign_bytes(&self, purpose: &str, mut bytes: Vec<u8>) -> Vec<u8> {
        bytes.extend(self.derive::<TAG_BYTES>(purpose, &bytes));
        bytes
    }

    pub fn verify_bytes<'a>(&self, purpose: &str, signed: &'a [u8]) -> Option<&'a [u8]> {
        let (bytes, tag) = signed.split_last_chunk::<TAG_BYTES>()?;
        self.mac(purpose, bytes)
            .verify_truncated_left(tag)
            .ok()
            .map(|()| bytes)
    }

    /// Makes a token, as text that is safe in a URL.
    pub fn sign<T: Token>(&self, value: &T) -> String {
        let bytes = postcard::to_stdvec(value).expect("plain data always serializes");
        let mut token = T::PREFIX.to_owned();
        BASE64URL_NOPAD.encode_append(&self.sign_bytes(T::PURPOSE, bytes), &mut token);
        token
    }

    /// Reads a token. `None` unless it was signed here, as a `T`.
    pub fn verify<T: Token>(&self, token: &str) -> Option<T> {
        let signed = BASE64URL_NOPAD
            .decode(token.strip_prefix(T::PREFIX)?.as_bytes())
            .ok()?;
        postcard::from_bytes(self.verify_bytes(T::PURPOSE, &signed)?).ok()
    }

    /// Keyed, so that a copy of the ledger alone does not let anyone test guesses at arguments.
    pub fn digest<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> Digest {
        let mut hasher = blake3::Hasher::new_keyed(&self.digest_key);
        for part in parts {
            // No UTF-8 text holds this byte, so parts cannot run together.
            hasher.update(part.as_bytes()).update(&[0xff]);
        }
        let hash = hasher.finalize();
        Digest(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    impl Token for String {
        const PURPOSE: &'static str = "text";
    }

    impl Token for Vec<u8> {
        const PURPOSE: &'static str = "bytes";
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), ..ProptestConfig::default() })]

        #[test]
        fn a_token_verifies_only_unchanged_and_for_its_purpose(value in ".{0,20}", at: prop::sample::Index, c in "[A-Za-z0-9_-]") {
            let signer = Signer::new(&[1; 32]);
            let token = signer.sign(&value);
            prop_assert_eq!(signer.verify::<String>(&token), Some(value));
            prop_assert_eq!(signer.verify::<Vec<u8>>(&token), None);
            prop_assert_eq!(Signer::new(&[2; 32]).verify::<String>(&token), None);

            let mut changed = token.clone();
            let at = at.index(token.len());
            changed.replace_range(at..=at, &c);
            prop_assert!(changed == token || signer.verify::<String>(&changed).is_none());
        }
    }
}
