//! The API key that Coinbase's facilitator wants, and the token that it signs for each request.
//! The key controls no funds.

use std::str::FromStr;
use std::sync::Arc;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair};
use data_encoding::{BASE64, BASE64URL_NOPAD};
use serde_json::{Value, json};
use url::{Position, Url};

#[derive(Clone)]
pub struct CoinbaseKey {
    id: String,
    pair: Arc<Pair>,
}

enum Pair {
    Ed25519(Ed25519KeyPair),
    P256(EcdsaKeyPair),
}

#[derive(Debug, thiserror::Error)]
#[error("The Coinbase key is neither the JSON file that Coinbase gave you, nor its id followed by its secret.")]
pub struct KeyError;

impl FromStr for CoinbaseKey {
    type Err = KeyError;

    fn from_str(typed: &str) -> Result<CoinbaseKey, KeyError> {
        let typed = typed.trim_start_matches('\u{feff}').trim();
        let file: Value = serde_json::from_str(typed).unwrap_or_default();
        let from_file = file["id"].as_str().or(file["name"].as_str()).zip(file["privateKey"].as_str());
        let (id, secret) = from_file.or_else(|| typed.split_once(char::is_whitespace)).ok_or(KeyError)?;

        // In a variable or a copied JSON string, a PEM's line breaks are spelled out.
        let secret = secret.replace("\\n", "\n");
        let encoded: String = secret
            .split("-----")
            .filter(|part| !part.contains("PRIVATE KEY"))
            .flat_map(str::split_whitespace)
            .collect();
        let bytes = BASE64.decode(encoded.as_bytes()).map_err(|_| KeyError)?;
        let pair = match bytes.len() {
            64 => Ed25519KeyPair::from_seed_and_public_key(&bytes[..32], &bytes[32..]).map(Pair::Ed25519),
            _ => EcdsaKeyPair::from_private_key_der(&ECDSA_P256_SHA256_FIXED_SIGNING, &bytes).map(Pair::P256),
        };
        Ok(CoinbaseKey { id: id.into(), pair: Arc::new(pair.map_err(|_| KeyError)?) })
    }
}

impl CoinbaseKey {
    pub fn token(&self, method: &str, url: &Url) -> String {
        let now = jiff::Timestamp::now().as_second();
        let algorithm = if matches!(*self.pair, Pair::Ed25519(_)) { "EdDSA" } else { "ES256" };
        let header = json!({ "alg": algorithm, "kid": self.id, "typ": "JWT", "nonce": format!("{:032x}", rand::random::<u128>()) });
        let uri = format!("{method} {}", &url[Position::BeforeHost..Position::AfterPath]);
        let claims = json!({ "sub": self.id, "iss": "cdp", "uris": [uri], "iat": now, "nbf": now, "exp": now + 120 });
        let signed = [header, claims].map(|part| BASE64URL_NOPAD.encode(part.to_string().as_bytes())).join(".");
        let signature = match &*self.pair {
            Pair::Ed25519(pair) => pair.try_sign(signed.as_bytes()),
            Pair::P256(pair) => pair.sign(&SystemRandom::new(), signed.as_bytes()),
        };
        format!(
            "{signed}.{}",
            signature.map(|signature| BASE64URL_NOPAD.encode(signature.as_ref())).unwrap_or_default()
        )
    }
}
