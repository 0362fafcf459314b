//! The API key that PayAI's facilitator wants once its free settlements are used up.

use std::sync::Arc;

use aws_lc_rs::signature::Ed25519KeyPair;
use data_encoding::BASE64_NOPAD;
use serde_json::{Value, json};

use super::api_key::{TOKEN_SECONDS, jwt};

#[derive(Clone)]
pub struct PayAiKey {
    id: String,
    pair: Arc<Ed25519KeyPair>,
}

impl PayAiKey {
    /// The secret is an Ed25519 key in PKCS #8 and either kind of base64, with or without its prefix.
    pub fn read(typed: &str) -> Option<PayAiKey> {
        let (id, secret) = id_and_secret(typed)?;
        let encoded = secret
            .trim_start_matches("payai_sk_")
            .trim_end_matches('=')
            .replace('-', "+")
            .replace('_', "/");
        let bytes = BASE64_NOPAD.decode(encoded.as_bytes()).ok()?;
        Some(PayAiKey {
            id,
            pair: Arc::new(Ed25519KeyPair::from_pkcs8(&bytes).ok()?),
        })
    }

    pub fn token(&self, now_seconds: i64) -> String {
        let header = json!({ "alg": "EdDSA", "typ": "JWT", "kid": self.id });
        let claims = json!({
            "sub": self.id,
            "iss": "payai-merchant",
            "iat": now_seconds,
            "exp": now_seconds + TOKEN_SECONDS,
            "jti": random_uuid(),
        });
        jwt(header, claims, |signed| self.pair.try_sign(signed))
    }
}

/// Takes the two as words, as JSON, or as the variables that PayAI's own package reads.
fn id_and_secret(typed: &str) -> Option<(String, String)> {
    if let Ok(json) = serde_json::from_str::<Value>(typed) {
        return Some((
            json["apiKeyId"].as_str()?.into(),
            json["apiKeySecret"].as_str()?.into(),
        ));
    }
    let words: Vec<&str> = typed.split_whitespace().collect();
    let variable = |start: &str| {
        let value = words.iter().find_map(|word| word.strip_prefix(start))?;
        Some(value.trim_matches(['"', '\'']).to_owned())
    };
    if let Some(variables) = variable("PAYAI_API_KEY_ID=").zip(variable("PAYAI_API_KEY_SECRET=")) {
        return Some(variables);
    }
    let [id, secret] = words[..] else { return None };
    Some((id.into(), secret.into()))
}

fn random_uuid() -> String {
    uuid::Builder::from_random_bytes(rand::random())
        .into_uuid()
        .to_string()
}
