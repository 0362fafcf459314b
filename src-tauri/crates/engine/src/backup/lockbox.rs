//! Secrets under a passphrase: PBKDF2-HMAC-SHA256, then AES-256-GCM.

use std::num::NonZeroU32;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2;
use data_encoding::BASE64;
use serde::{Deserialize, Serialize};

const ROUNDS: NonZeroU32 = NonZeroU32::new(1_000_000).unwrap();

#[derive(Serialize, Deserialize)]
pub struct Lockbox {
    salt: String,
    sealed: String,
}

/// Each salt makes a key that seals once, so the nonce can be fixed.
fn key(passphrase: &str, salt: &str) -> (LessSafeKey, Nonce) {
    let mut bytes = [0; 32];
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, salt.as_bytes(), passphrase.trim().as_bytes(), &mut bytes);
    (
        LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &bytes).expect("the key has its length")),
        Nonce::assume_unique_for_key([0; 12]),
    )
}

impl Lockbox {
    pub fn close(mut bytes: Vec<u8>, passphrase: &str) -> Lockbox {
        let salt = BASE64.encode(&rand::random::<[u8; 24]>());
        let (key, nonce) = key(passphrase, &salt);
        key.seal_in_place_append_tag(nonce, Aad::empty(), &mut bytes)
            .expect("secrets are far below the cipher's limit");
        Lockbox { salt, sealed: BASE64.encode(&bytes) }
    }

    /// `None` for a wrong passphrase.
    pub fn open(&self, passphrase: &str) -> Option<Vec<u8>> {
        let ((key, nonce), mut bytes) = (key(passphrase, &self.salt), BASE64.decode(self.sealed.as_bytes()).ok()?);
        key.open_in_place(nonce, Aad::empty(), &mut bytes).ok().map(|plain| plain.to_vec())
    }
}
