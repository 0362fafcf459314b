//! Standard Webhooks signatures: HMAC-SHA256 over `id.timestamp.body`, on the raw bytes.

use std::str::FromStr;

use data_encoding::{BASE64, BASE64_NOPAD};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::{Webhook, WebhookError};

const TOLERANCE_SECONDS: u64 = 300;
const ID_HEADER: &str = "webhook-id";
const TIMESTAMP_HEADER: &str = "webhook-timestamp";
const SIGNATURE_HEADER: &str = "webhook-signature";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("The signing secret is not whsec_ followed by base64.")]
pub struct InvalidSecret;

/// Has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub struct WebhookSecret(Hmac<Sha256>);

/// The values of a webhook's three headers.
pub struct Signature {
    pub id: String,
    pub timestamp: String,
    pub signatures: String,
}

impl Signature {
    pub fn into_headers(self) -> [(&'static str, String); 3] {
        [
            (ID_HEADER, self.id),
            (TIMESTAMP_HEADER, self.timestamp),
            (SIGNATURE_HEADER, self.signatures),
        ]
    }
}

impl WebhookSecret {
    pub fn new(key: &[u8]) -> WebhookSecret {
        WebhookSecret(Hmac::new_from_slice(key).expect("HMAC takes a key of any length"))
    }

    fn mac(&self, id: &str, timestamp: &str, body: &[u8]) -> Hmac<Sha256> {
        self.0
            .clone()
            .chain_update(format!("{id}.{timestamp}."))
            .chain_update(body)
    }

    pub fn sign(&self, id: String, now_seconds: i64, body: &[u8]) -> Signature {
        let timestamp = now_seconds.to_string();
        let signatures = format!(
            "v1,{}",
            BASE64.encode(&self.mac(&id, &timestamp, body).finalize().into_bytes())
        );
        Signature {
            id,
            timestamp,
            signatures,
        }
    }

    pub fn verify_webhook(&self, webhook: &Webhook<'_>) -> Result<(), WebhookError> {
        let signature = Signature {
            id: webhook.required_header(ID_HEADER)?,
            timestamp: webhook.required_header(TIMESTAMP_HEADER)?,
            signatures: webhook.required_header(SIGNATURE_HEADER)?,
        };
        self.verify(&signature, webhook.now_seconds, webhook.body)
    }

    /// Any one of several signatures will do, so that a provider can rotate its secret.
    fn verify(
        &self,
        signature: &Signature,
        now_seconds: i64,
        body: &[u8],
    ) -> Result<(), WebhookError> {
        check_timestamp(&signature.timestamp, TIMESTAMP_HEADER, now_seconds)?;
        let mac = self.mac(&signature.id, &signature.timestamp, body);
        let mut offered = signature
            .signatures
            .split(' ')
            .filter_map(|entry| entry.strip_prefix("v1,"));
        let matches = |tag: &str| {
            BASE64
                .decode(tag.as_bytes())
                .is_ok_and(|tag| mac.clone().verify_slice(&tag).is_ok())
        };
        if offered.any(matches) {
            Ok(())
        } else {
            Err(WebhookError::Forged)
        }
    }
}

/// In both directions, so that an event cannot be signed now to be replayed later.
pub(crate) fn check_timestamp(
    text: &str,
    header: &'static str,
    now_seconds: i64,
) -> Result<(), WebhookError> {
    let sent: i64 = text.parse().map_err(|_| WebhookError::Header(header))?;
    if sent.abs_diff(now_seconds) > TOLERANCE_SECONDS {
        Err(WebhookError::Stale)
    } else {
        Ok(())
    }
}

impl FromStr for WebhookSecret {
    type Err = InvalidSecret;

    fn from_str(typed: &str) -> Result<WebhookSecret, InvalidSecret> {
        let bare =
            typed.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}'));
        let encoded = bare
            .strip_prefix("whsec_")
            .ok_or(InvalidSecret)?
            .trim_end_matches('=');
        let key = BASE64_NOPAD
            .decode(encoded.as_bytes())
            .ok()
            .filter(|key| !key.is_empty());
        key.map(|key| WebhookSecret::new(&key)).ok_or(InvalidSecret)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 1_700_000_000;
    const BODY: &[u8] = br#"{"type":"order.paid"}"#;

    fn secret() -> WebhookSecret {
        "whsec_dGVzdHNlY3JldA==\r\n".parse().unwrap()
    }

    #[test]
    fn signatures_match_the_reference_library() {
        assert_eq!(
            secret().sign("m1".into(), NOW, BODY).signatures,
            "v1,jtlCMwbjHRC0jm3B3O7zvD7BPFFOeBGpCpblgpmAKKo="
        );
    }

    #[test]
    fn one_right_signature_among_several_is_enough() {
        let mut signature = secret().sign("m1".into(), NOW, BODY);
        signature.signatures = format!("v1,AAAA v1a,x {}", signature.signatures);
        assert_eq!(secret().verify(&signature, NOW, BODY), Ok(()));
        assert_eq!(
            secret().verify(&signature, NOW, b"{}"),
            Err(WebhookError::Forged)
        );
    }

    #[test]
    fn timestamps_are_checked_in_both_directions() {
        let signature = secret().sign("m1".into(), NOW, BODY);
        let outcomes = [-301, -300, 300, 301]
            .map(|skew| secret().verify(&signature, NOW + skew, BODY).is_ok());
        assert_eq!(outcomes, [false, true, true, false]);
    }
}
