//! The API key that Coinbase's facilitator wants.

use std::sync::Arc;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair};
use data_encoding::BASE64;
use serde_json::{Value, json};
use url::{Position, Url};

use super::api_key::{TOKEN_SECONDS, jwt};

#[derive(Clone)]
pub struct CoinbaseKey {
    id: String,
    pair: Arc<Pair>,
}

enum Pair {
    Ed25519(Ed25519KeyPair),
    P256(EcdsaKeyPair),
}

impl CoinbaseKey {
    /// Takes the key's JSON file, or its id followed by its secret.
    pub fn read(typed: &str) -> Option<CoinbaseKey> {
        let file: Value = serde_json::from_str(typed).unwrap_or_default();
        let from_file = file["id"]
            .as_str()
            .or(file["name"].as_str())
            .zip(file["privateKey"].as_str());
        let (id, secret) = from_file.or_else(|| typed.split_once(char::is_whitespace))?;

        // In a variable or a copied JSON string, a PEM's line breaks are spelled out.
        let secret = secret.replace("\\n", "\n");
        let encoded: String = secret
            .split("-----")
            .filter(|part| !part.contains("PRIVATE KEY"))
            .flat_map(str::split_whitespace)
            .collect();
        let bytes = BASE64.decode(encoded.as_bytes()).ok()?;
        let pair = match bytes.len() {
            64 => Ed25519KeyPair::from_seed_and_public_key(&bytes[..32], &bytes[32..])
                .map(Pair::Ed25519),
            _ => EcdsaKeyPair::from_private_key_der(&ECDSA_P256_SHA256_FIXED_SIGNING, &bytes)
                .map(Pair::P256),
        };
        Some(CoinbaseKey {
            id: id.into(),
            pair: Arc::new(pair.ok()?),
        })
    }

    pub fn token(&self, method: &str, url: &Url, now_seconds: i64) -> String {
        let algorithm = if matches!(*self.pair, Pair::Ed25519(_)) {
            "EdDSA"
        } else {
            "ES256"
        };
        let header = json!({ "alg": algorithm, "kid": self.id, "typ": "JWT", "nonce": format!("{:032x}", rand::random::<u128>()) });
        let uri = format!(
            "{method} {}",
            &url[Position::BeforeHost..Position::AfterPath]
        );
        let claims = json!({
            "sub": self.id,
            "iss": "cdp",
            "uris": [uri],
            "iat": now_seconds,
            "nbf": now_seconds,
            "exp": now_seconds + TOKEN_SECONDS,
        });
        jwt(header, claims, |signed| match &*self.pair {
            Pair::Ed25519(pair) => pair.try_sign(signed),
            Pair::P256(pair) => pair.sign(&SystemRandom::new(), signed),
        })
    }
}
