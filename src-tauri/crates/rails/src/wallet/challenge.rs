//! What Tollbar tells a wallet, in both protocols at once: the challenge, and the proof of payment.

use data_encoding::{BASE64, BASE64URL_NOPAD};
use jiff::Timestamp;
use serde_json::{Value, json};
use tollbar_money::Micros;

use super::credential::{Credential, Protocol};
use super::{Network, Wallet};

/// Many clients and proxies refuse a response whose headers are much longer than this.
const MAX_HEADER_BYTES: usize = 3000;
const JSON_SCHEMA: &str = "https://json-schema.org/draft/2020-12/schema";

/// What is being asked for.
pub struct Bill<'a> {
    pub amount: Micros,
    pub quote: &'a str,
    pub expires_at_seconds: i64,
    pub valid_for_seconds: i64,
    pub listing: &'a Listing,
    pub realm: &'a str,
    /// For a reader who has no wallet.
    pub sentence: &'a str,
}

/// What is sold, as facilitators are told.
#[derive(Clone)]
pub struct Listing {
    pub url: String,
    /// A tool's name, description and input schema, if it may be listed in directories.
    pub tool: Option<(String, String, Value)>,
}

pub struct Challenge {
    pub x402: Value,
    pub mpp: Value,
}

impl Listing {
    pub(super) fn extensions(&self) -> Value {
        let Some((name, description, schema)) = &self.tool else {
            return json!({});
        };
        let input = json!({ "type": "mcp", "toolName": name, "description": description, "transport": "streamable-http", "inputSchema": schema });
        let shape = json!({ "type": "object", "required": ["type", "toolName", "inputSchema"] });
        let schema = json!({ "$schema": JSON_SCHEMA, "type": "object", "properties": { "input": shape }, "required": ["input"] });
        json!({ "bazaar": { "info": { "input": input }, "schema": schema } })
    }
}

impl Wallet {
    /// Without the quote id, which is a secret between Tollbar and the buyer.
    pub(super) fn requirements(&self, amount: Micros, valid_for_seconds: i64) -> Value {
        json!({
            "scheme": "exact",
            "network": self.network.id(),
            "amount": amount.0.to_string(),
            "asset": self.network.usdc.to_string(),
            "payTo": self.pay_to.to_string(),
            "maxTimeoutSeconds": valid_for_seconds,
            "extra": { "name": self.network.domain_name, "version": Network::DOMAIN_VERSION },
        })
    }

    pub fn challenge(&self, bill: &Bill<'_>) -> Challenge {
        let mut accepts = self.requirements(bill.amount, bill.valid_for_seconds);
        accepts["extra"]["quoteId"] = bill.quote.into();
        let mut extensions = bill.listing.extensions();
        let id = json!({ "type": "string", "minLength": 16, "maxLength": 128, "pattern": "^[a-zA-Z0-9_-]+$" });
        let properties = json!({ "required": { "type": "boolean" }, "id": id });
        extensions["payment-identifier"] = json!({
            "info": { "required": false },
            "schema": { "$schema": JSON_SCHEMA, "type": "object", "properties": properties, "required": ["required"] },
        });
        let x402 = json!({
            "x402Version": 2,
            "error": bill.sentence,
            "resource": { "url": bill.listing.url },
            "accepts": [accepts],
            "extensions": extensions,
        });

        // MPP wants canonical JSON here, so the keys are in order.
        let request = json!({
            "amount": bill.amount.0.to_string(),
            "currency": self.network.usdc.to_string(),
            "methodDetails": { "chainId": self.network.chain_id, "credentialTypes": ["authorization"], "decimals": 6 },
            "recipient": self.pay_to.to_string(),
        });
        let mpp = json!({
            "id": bill.quote,
            "realm": bill.realm,
            "method": "evm",
            "intent": "charge",
            "request": request,
            "expires": timestamp(bill.expires_at_seconds),
            // Leaves `Authorization` to the buyer's key.
            "header": "Payment-Authorization",
        });
        Challenge { x402, mpp }
    }
}

fn timestamp(seconds: i64) -> String {
    Timestamp::from_second(seconds)
        .unwrap_or_default()
        .to_string()
}

impl Challenge {
    pub fn headers(&self) -> Vec<(&'static str, String)> {
        let mut x402 = self.x402.clone();
        // The sentence may hold a key, and headers end up in proxies' logs.
        x402["error"] = "Payment required".into();
        if x402.to_string().len() * 4 / 3 > MAX_HEADER_BYTES {
            x402["extensions"]
                .as_object_mut()
                .map(|extensions| extensions.remove("bazaar"));
        }
        let parameter = |name: &str| match &self.mpp[name] {
            Value::String(text) => format!("{name}=\"{text}\""),
            request => format!(
                "{name}=\"{}\"",
                BASE64URL_NOPAD.encode(request.to_string().as_bytes())
            ),
        };
        let parameters = [
            "id", "realm", "method", "intent", "request", "expires", "header",
        ]
        .map(parameter);
        vec![
            (
                "payment-required",
                BASE64.encode(x402.to_string().as_bytes()),
            ),
            (
                "www-authenticate",
                format!("Payment {}", parameters.join(", ")),
            ),
        ]
    }

    /// Each protocol's entry in a result's `_meta`.
    pub fn meta(&self) -> [(&'static str, Value); 2] {
        [
            ("x402/error", self.x402.clone()),
            (
                "org.paymentauth/payment-required",
                json!({ "httpStatus": 402, "challenges": [self.mpp] }),
            ),
        ]
    }
}

/// A settled payment, as its wallet is shown it.
pub struct Proof {
    x402: Value,
    mpp: Value,
    /// The quote id, which is secret. Only MPP's receipt in `_meta` has to repeat it.
    challenge_id: Option<String>,
}

impl Proof {
    pub fn new(
        network: &str,
        payer: &str,
        transaction: &str,
        credential: &Credential,
        at_seconds: i64,
    ) -> Proof {
        Proof {
            x402: json!({ "success": true, "payer": payer, "transaction": transaction, "network": network }),
            mpp: json!({ "status": "success", "method": "evm", "timestamp": timestamp(at_seconds), "reference": transaction }),
            challenge_id: (credential.protocol == Protocol::Mpp)
                .then(|| credential.quote.to_string()),
        }
    }

    pub fn headers(&self) -> Vec<(&'static str, String)> {
        let [x402, mpp] = [&self.x402, &self.mpp].map(Value::to_string);
        vec![
            ("payment-response", BASE64.encode(x402.as_bytes())),
            ("payment-receipt", BASE64URL_NOPAD.encode(mpp.as_bytes())),
        ]
    }

    pub fn meta(&self) -> [(&'static str, String); 2] {
        let mut mpp = self.mpp.clone();
        if let Some(id) = &self.challenge_id {
            mpp["challengeId"] = id.as_str().into();
        }
        [
            ("x402/payment-response", self.x402.to_string()),
            ("org.paymentauth/receipt", mpp.to_string()),
        ]
    }
}
