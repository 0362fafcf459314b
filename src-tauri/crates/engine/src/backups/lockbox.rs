//! How a backup of format 1 holds its secrets under a passphrase: PBKDF2-HMAC-SHA256, then
//! AES-256-GCM.

use std::num::NonZeroU32;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2;
use data_encoding::BASE64;
use serde::Deserialize;

const ROUNDS: NonZeroU32 = NonZeroU32::new(1_000_000).unwrap();

#[derive(Deserialize)]
pub struct Lockbox {
    salt: String,
    sealed: String,
}

impl Lockbox {
    /// `None` for a wrong passphrase.
    pub fn open(&self, passphrase: &str) -> Option<Vec<u8>> {
        let mut key = [0; 32];
        let salt = self.salt.as_bytes();
        let passphrase = passphrase.trim().as_bytes();
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA256,
            ROUNDS,
            salt,
            passphrase,
            &mut key,
        );
        let key =
            LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key).expect("the key has its length"));
        // Each salt made a key that sealed once, so the nonce is fixed.
        let nonce = Nonce::assume_unique_for_key([0; 12]);
        let mut bytes = BASE64.decode(self.sealed.as_bytes()).ok()?;
        key.open_in_place(nonce, Aad::empty(), &mut bytes)
            .ok()
            .map(|plain| plain.to_vec())
    }
}
