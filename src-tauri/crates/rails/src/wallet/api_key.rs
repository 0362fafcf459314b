//! A facilitator's API key, and the token that it signs for each request. No such key controls funds.

use aws_lc_rs::error::Unspecified;
use aws_lc_rs::signature::Signature;
use data_encoding::BASE64URL_NOPAD;
use serde_json::Value;
use url::Url;

use super::coinbase::CoinbaseKey;
use super::payai::PayAiKey;

/// Who gives out a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Issuer {
    Coinbase,
    PayAi,
}

#[derive(Clone)]
pub enum ApiKey {
    Coinbase(CoinbaseKey),
    PayAi(PayAiKey),
}

/// It never repeats what was typed.
#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error(
        "The Coinbase key is neither the JSON file that Coinbase gave you, nor its id followed by its secret."
    )]
    Coinbase,
    #[error("The PayAI key is not its id followed by its secret, which starts with payai_sk_.")]
    PayAi,
}

impl ApiKey {
    pub fn read(issuer: Issuer, typed: &str) -> Result<ApiKey, KeyError> {
        let typed = typed.trim_start_matches('\u{feff}').trim();
        match issuer {
            Issuer::Coinbase => CoinbaseKey::read(typed)
                .map(ApiKey::Coinbase)
                .ok_or(KeyError::Coinbase),
            Issuer::PayAi => PayAiKey::read(typed)
                .map(ApiKey::PayAi)
                .ok_or(KeyError::PayAi),
        }
    }

    pub(super) fn token(&self, method: &str, url: &Url) -> String {
        let now_seconds = jiff::Timestamp::now().as_second();
        match self {
            ApiKey::Coinbase(key) => key.token(method, url, now_seconds),
            ApiKey::PayAi(key) => key.token(now_seconds),
        }
    }
}

/// How long a token is good.
pub const TOKEN_SECONDS: i64 = 120;

/// A JSON Web Token. If signing fails, its signature is empty, and the facilitator refuses it.
pub fn jwt(
    header: Value,
    claims: Value,
    sign: impl FnOnce(&[u8]) -> Result<Signature, Unspecified>,
) -> String {
    let signed = [header, claims]
        .map(|part| BASE64URL_NOPAD.encode(part.to_string().as_bytes()))
        .join(".");
    let signature =
        sign(signed.as_bytes()).map(|signature| BASE64URL_NOPAD.encode(signature.as_ref()));
    format!("{signed}.{}", signature.unwrap_or_default())
}
