//! Stripe's webhook signature: HMAC-SHA256 over `timestamp.body`, keyed with the secret's whole text.

use data_encoding::HEXLOWER_PERMISSIVE;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::Sha256;
use tollbar_money::Mode;

use super::events;
use crate::signature::check_timestamp;
use crate::{Event, Webhook, WebhookError};

const HEADER: &str = "stripe-signature";

pub fn read(
    webhook: &Webhook<'_>,
    secret: &str,
    mode: Mode,
) -> Result<Option<Event>, WebhookError> {
    let header = webhook.required_header(HEADER)?;
    verify(secret, &header, webhook.now_seconds, webhook.body)?;
    let event: Value = serde_json::from_slice(webhook.body)?;
    if event["livemode"] != (mode == Mode::Live) {
        return Err(WebhookError::WrongMode);
    }
    Ok(events::of_event(&event))
}

/// Any one `v1` will do: Stripe sends several while a secret is being rolled.
fn verify(secret: &str, header: &str, now_seconds: i64, body: &[u8]) -> Result<(), WebhookError> {
    let values = |name: &'static str| {
        header
            .split(',')
            .filter_map(move |field| field.trim().strip_prefix(name))
    };
    let timestamp = values("t=").next().unwrap_or_default();
    check_timestamp(timestamp, HEADER, now_seconds)?;
    let mac =
        Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    let mac = mac
        .chain_update(timestamp)
        .chain_update(".")
        .chain_update(body);
    let matches = |tag: &str| {
        HEXLOWER_PERMISSIVE
            .decode(tag.as_bytes())
            .is_ok_and(|tag| mac.clone().verify_slice(&tag).is_ok())
    };
    if values("v1=").any(matches) {
        Ok(())
    } else {
        Err(WebhookError::Forged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_match_the_official_library() {
        const TAG: &str = "f2cfa14a8258148cbabaf175c1676fb7f7c826dcad2562542e285288a79bdd6c";
        let check = |fields: String| {
            verify(
                "whsec_dGVzdHNlY3JldA==",
                &format!("t=1700000000,{fields}"),
                1_700_000_000,
                br#"{"id":"evt_1"}"#,
            )
        };
        assert_eq!(check(format!("v1=00,v1={TAG},destination=x")), Ok(()));
        assert_eq!(check(format!("v0={TAG}")), Err(WebhookError::Forged));
    }
}
