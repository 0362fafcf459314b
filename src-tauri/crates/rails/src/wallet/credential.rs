//! Finds a wallet's payment in a request, in either protocol and on any carrier.

use alloy_primitives::{Address, keccak256};
use data_encoding::BASE64URL_NOPAD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Authorization;

/// Room for a smart wallet's signature, and for extensions that come back with the payment.
const MAX_CREDENTIAL_BYTES: usize = 64 << 10;
const VERSION_1: &str =
    "This is an x402 version 1 payment, and only version 2 is accepted. Update the x402 client";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protocol {
    X402,
    Mpp,
}

impl Protocol {
    pub fn as_str(self) -> &'static str {
        match self {
            Protocol::X402 => "x402",
            Protocol::Mpp => "MPP",
        }
    }
}

/// Nothing in it has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Credential {
    pub protocol: Protocol,
    pub authorization: Authorization,
    /// The quote id of the offer that it answers.
    pub quote: String,
    /// The network and the token that the wallet believes it is paying in, if it says.
    pub network: Option<String>,
    pub asset: Option<Address>,
    /// From x402's `payment-identifier` extension.
    pub payment_id: Option<String>,
}

/// Ways to look up a request's headers, and its `_meta` as raw JSON.
pub struct Carriers<H, M> {
    pub header: H,
    pub meta: M,
}

impl Credential {
    /// If a request carries several, the first is the only one that is ever used. The error is for the buyer.
    pub fn find<'a>(
        carriers: Carriers<impl Fn(&str) -> Option<&'a str>, impl Fn(&str) -> Option<&'a str>>,
    ) -> Option<Result<Credential, String>> {
        let Carriers { header, meta } = carriers;
        let payment_scheme = |name| {
            header(name)?
                .split_once(' ')
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("payment"))
                .map(|(_, rest)| rest)
        };
        let x402 = header("payment-signature")
            .or_else(|| meta("x402/payment"))
            .or_else(|| header("x-payment"));
        let mpp = || {
            payment_scheme("payment-authorization")
                .or_else(|| payment_scheme("authorization"))
                .or_else(|| meta("org.paymentauth/credential"))
        };
        x402.map(|text| decode(text).and_then(from_x402))
            .or_else(|| mpp().map(|text| decode(text).and_then(from_mpp)))
    }
}

/// JSON, or base64 of JSON in either alphabet, perhaps itself inside a JSON string.
fn decode(text: &str) -> Result<Value, String> {
    if text.len() > MAX_CREDENTIAL_BYTES {
        return Err("The payment is larger than 64 KiB".into());
    }
    let text = serde_json::from_str::<String>(text).unwrap_or_else(|_| text.into());
    let text = text.trim().trim_start_matches("Payment ");
    let decoded = BASE64URL_NOPAD.decode(
        text.trim_end_matches('=')
            .replace('+', "-")
            .replace('/', "_")
            .as_bytes(),
    );
    let value = serde_json::from_slice(decoded.as_deref().unwrap_or(text.as_bytes()))
        .ok()
        .filter(Value::is_object);
    value.ok_or_else(|| "The payment is neither a JSON object nor base64 of one".into())
}

fn authorization(fields: &Value, signature: &Value) -> Result<Authorization, String> {
    let unreadable = |error: serde_json::Error| {
        format!(
            "The payment is not an EIP-3009 authorization: {:.100}",
            error.to_string()
        )
    };
    let mut authorization = Authorization::deserialize(fields).map_err(unreadable)?;
    authorization.signature = Deserialize::deserialize(signature).map_err(unreadable)?;
    Ok(authorization)
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

fn from_x402(payment: Value) -> Result<Credential, String> {
    match payment["x402Version"].as_u64() {
        Some(2) => {}
        Some(1) => return Err(VERSION_1.into()),
        _ => return Err("The payment's x402Version must be 2".into()),
    }
    let accepted = &payment["accepted"];
    let payload = &payment["payload"];
    if accepted["scheme"] != "exact" {
        return Err("Only the x402 scheme \"exact\" is accepted".into());
    }
    let payment_id = text(&payment["extensions"]["payment-identifier"]["info"]["id"]);
    let is_id = |id: &String| {
        (16..=128).contains(&id.len())
            && id
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
    };
    if !payment_id.iter().all(is_id) {
        return Err(
            "A payment identifier is 16 to 128 letters, digits, hyphens or underscores".into(),
        );
    }
    Ok(Credential {
        protocol: Protocol::X402,
        authorization: authorization(&payload["authorization"], &payload["signature"])?,
        quote: text(&accepted["extra"]["quoteId"]).unwrap_or_default(),
        network: text(&accepted["network"]),
        asset: Deserialize::deserialize(&accepted["asset"]).ok(),
        payment_id,
    })
}

fn from_mpp(credential: Value) -> Result<Credential, String> {
    let challenge = &credential["challenge"];
    let payload = &credential["payload"];
    if challenge["method"] != "evm"
        || challenge["intent"] != "charge"
        || payload["type"] != "authorization"
    {
        return Err("Only MPP's evm charge, with an authorization, is accepted".into());
    }
    let authorization = authorization(payload, &payload["signature"])?;
    let [id, realm] = ["id", "realm"].map(|key| text(&challenge[key]).unwrap_or_default());
    // The draft hashes the two joined, and mppx hashes them as a JSON array.
    if ![format!("{id}{realm}"), json!([id, realm]).to_string()]
        .iter()
        .any(|text| keccak256(text) == authorization.nonce)
    {
        return Err("The authorization's nonce does not belong to its challenge".into());
    }
    let request = challenge["request"]
        .as_str()
        .map_or_else(|| Ok(challenge["request"].clone()), decode)?;
    Ok(Credential {
        protocol: Protocol::Mpp,
        quote: id,
        network: request["methodDetails"]["chainId"]
            .as_u64()
            .map(|chain_id| format!("eip155:{chain_id}")),
        asset: Deserialize::deserialize(&request["currency"]).ok(),
        payment_id: None,
        authorization,
    })
}

#[cfg(test)]
mod tests {
    use data_encoding::BASE64;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tollbar_money::Micros;

    use super::*;

    fn payment(version: u8) -> String {
        let address = format!("0x{}", "11".repeat(20));
        let authorization = json!({
            "from": address, "to": address, "value": "10000", "validAfter": "0", "validBefore": "9".repeat(70), "nonce": keccak256("n"),
        });
        let accepted = json!({ "scheme": "exact", "extra": { "quoteId": "q???>>>" } });
        json!({ "x402Version": version, "accepted": accepted, "payload": { "signature": "0x01", "authorization": authorization } }).to_string()
    }

    fn in_meta(raw: &str) -> Result<Credential, String> {
        Credential::find(Carriers {
            header: |_: &str| None,
            meta: |_: &str| Some(raw),
        })
        .unwrap()
    }

    #[test]
    fn a_payment_reads_the_same_however_it_is_wrapped() {
        let plain = in_meta(&payment(2)).unwrap();
        assert_eq!(
            (
                plain.authorization.amount(),
                plain.authorization.valid_before()
            ),
            (Micros(10_000), i64::MAX)
        );
        for encoding in [BASE64, BASE64URL_NOPAD] {
            let encoded = encoding.encode(payment(2).as_bytes());
            assert_eq!(
                [in_meta(&encoded), in_meta(&json!(encoded).to_string())],
                [Ok(plain.clone()), Ok(plain.clone())]
            );
        }
        assert!(in_meta(&payment(1)).unwrap_err().contains("version 1"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_payment_is_refused_briefly_or_read_without_a_negative_amount(at: prop::sample::Index, patch in "[0-9a-z\"{}:,é-]{0,3}") {
            let mut text = payment(2);
            let at = at.index(text.len());
            text.replace_range(at..=at, &patch);
            match in_meta(&text) {
                Ok(credential) => prop_assert!(credential.authorization.amount() >= Micros::ZERO),
                Err(reason) => prop_assert!(reason.len() < 200),
            }
        }
    }
}
