//! An x402 facilitator, which checks an authorization and puts it on the chain.

use std::time::Duration;

use alloy_primitives::B256;
use reqwest::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tollbar_money::Mode;

use super::{AccountFault, ApiKey, Authorization, Issuer, Listing, Network, Support, Wallet};
use crate::ServiceError;
use crate::service::{self, Answer, Service};

const VERIFY_TIMEOUT: Duration = Duration::from_secs(15);
/// After this the buyer is told "pending", and the reconciler takes over.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(40);

pub struct Preset {
    pub name: &'static str,
    pub url: &'static str,
    pub modes: &'static [Mode],
    /// Whose API keys it takes. Coinbase's needs one; PayAI's only after its free settlements.
    pub issuer: Option<Issuer>,
}

/// The first for each mode is its default.
pub const FACILITATORS: &[Preset] = &[
    Preset {
        name: "x402.org",
        url: "https://x402.org/facilitator",
        modes: &[Mode::Test],
        issuer: None,
    },
    Preset {
        name: "PayAI",
        url: "https://facilitator.payai.network",
        modes: &Mode::ALL,
        issuer: Some(Issuer::PayAi),
    },
    Preset {
        name: "Dexter",
        url: "https://x402.dexter.cash",
        modes: &Mode::ALL,
        issuer: None,
    },
    Preset {
        name: "Coinbase",
        url: "https://api.cdp.coinbase.com/platform/v2/x402",
        modes: &Mode::ALL,
        issuer: Some(Issuer::Coinbase),
    },
];

#[derive(Clone)]
pub struct Facilitator {
    service: Service,
    key: Option<ApiKey>,
}

/// All that settling needs. It is stored before settling starts, so its layout must not change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Instruction {
    pub authorization: Authorization,
    /// Built from Tollbar's own terms, never from the wallet's copy of them.
    body: Value,
}

/// The texts are reasons for the buyer.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Valid,
    TooLittle,
    Spent,
    Invalid(String),
    /// The payment was not looked at.
    AccountRefused(AccountFault),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Settling {
    /// With the transaction's hash.
    Settled(String),
    Rejected {
        reason: String,
        payer_at_fault: bool,
    },
    /// The facilitator sent nothing, and will send nothing for any payer.
    AccountRefused(AccountFault),
    /// The money may have moved.
    Unknown(String),
    /// The facilitator gave up for a reason that does not say whether the money moved.
    Failed(String),
}

/// What came of a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Probed {
    Settled,
    /// The facilitator found fault with the payment itself, as one with a minimum does.
    Declined,
    Fault(AccountFault),
}

impl Wallet {
    pub fn instruction(
        &self,
        authorization: Authorization,
        listing: &Listing,
        valid_for_seconds: i64,
    ) -> Instruction {
        let requirements = self.requirements(authorization.amount(), valid_for_seconds);
        let payment = json!({
            "x402Version": 2,
            "resource": { "url": listing.url },
            "accepted": requirements,
            "payload": authorization.payload(),
            "extensions": listing.extensions(),
        });
        Instruction {
            authorization,
            body: json!({ "x402Version": 2, "paymentPayload": payment, "paymentRequirements": requirements }),
        }
    }
}

impl Facilitator {
    pub fn new(url: &str, key: Option<ApiKey>) -> Result<Facilitator, ServiceError> {
        Ok(Facilitator {
            service: Service::new(url)?,
            key,
        })
    }

    async fn ask(
        &self,
        route: &str,
        instruction: Option<&Instruction>,
        timeout: Duration,
    ) -> Result<Answer, ServiceError> {
        let mut url = self.service.url.clone();
        url.path_segments_mut()
            .map_err(|()| ServiceError::Url)?
            .pop_if_empty()
            .push(route);
        let method = if instruction.is_some() {
            Method::POST
        } else {
            Method::GET
        };
        let token = self
            .key
            .as_ref()
            .map(|key| key.token(method.as_str(), &url));
        let request = token.into_iter().fold(
            self.service.client.request(method, url),
            |request, token| request.bearer_auth(token),
        );
        service::exchange(
            instruction
                .into_iter()
                .fold(request, |request, instruction| {
                    request.json(&instruction.body)
                }),
            timeout,
        )
        .await
    }

    pub(super) async fn support(&self, network: &Network) -> Result<Support, ServiceError> {
        let Answer {
            status,
            body: answer,
            ..
        } = self.ask("supported", None, VERIFY_TIMEOUT).await?;
        let kinds = answer["kinds"]
            .as_array()
            .ok_or(service::unusable(status))?;
        Ok(Support::among(kinds, network))
    }

    pub(super) async fn verify(&self, instruction: &Instruction) -> Result<Verdict, ServiceError> {
        let Answer {
            status,
            body: answer,
            ..
        } = self
            .ask("verify", Some(instruction), VERIFY_TIMEOUT)
            .await?;
        if let Some(fault) =
            AccountFault::in_answer(status, &answer).filter(|_| answer["isValid"] != true)
        {
            return Ok(Verdict::AccountRefused(fault));
        }
        let reason = answer["invalidReason"].as_str().unwrap_or("no reason");
        match answer["isValid"].as_bool() {
            Some(true) if status.is_success() => Ok(Verdict::Valid),
            Some(false) if !status.is_server_error() && !is_own_fault(reason) => {
                Ok(verdict(reason))
            }
            _ => Err(service::unusable(status)),
        }
    }

    pub(super) async fn settle(&self, instruction: &Instruction) -> Settling {
        match self.ask("settle", Some(instruction), SETTLE_TIMEOUT).await {
            Ok(answer) => settling(answer.status, &answer.body),
            Err(error) => Settling::Unknown(format!("The facilitator {error}")),
        }
    }

    /// Asks to settle a payment of nothing.
    pub(super) async fn probe(&self, of_nothing: &Instruction) -> Probed {
        let Ok(Answer { status, body, .. }) =
            self.ask("settle", Some(of_nothing), SETTLE_TIMEOUT).await
        else {
            return Probed::Fault(AccountFault::KeepsFailing);
        };
        let said = format!("{} {}", body["errorReason"], body["errorMessage"]);
        let was_judged =
            status == StatusCode::BAD_REQUEST || (body["success"] == false && status.is_success());
        match settling(status, &body) {
            Settling::Settled(_) => Probed::Settled,
            Settling::AccountRefused(fault) => Probed::Fault(fault),
            Settling::Rejected { .. } => Probed::Declined,
            _ if was_judged && !is_own_fault(&said) => Probed::Declined,
            _ => Probed::Fault(AccountFault::KeepsFailing),
        }
    }
}

const BAD_SIGNATURE: &str = "The authorization's signature is not valid";
const EXPIRED: &str = "The authorization has expired";

/// Its node failed, or it has no gas. The words for either resemble those for a payer's faults.
fn is_own_fault(said: &str) -> bool {
    [
        "failed_to_verify",
        "unexpected_verify_error",
        "gas",
        "tx cost",
    ]
    .iter()
    .any(|words| said.contains(words))
}

/// Facilitators spell their reasons differently, so these go by the words in them.
fn verdict(reason: &str) -> Verdict {
    let says = |words: &[&str]| words.iter().any(|word| reason.contains(word));
    match () {
        () if says(&["insufficient"]) => Verdict::TooLittle,
        () if says(&["nonce", "already"]) => Verdict::Spent,
        () if says(&["signature"]) => Verdict::Invalid(BAD_SIGNATURE.into()),
        () if says(&["valid_before", "expired"]) => Verdict::Invalid(EXPIRED.into()),
        () => Verdict::Invalid(format!(
            "The facilitator refused the authorization ({reason:.100})"
        )),
    }
}

fn settling(status: StatusCode, answer: &Value) -> Settling {
    let transaction = answer["transaction"]
        .as_str()
        .and_then(|hash| hash.parse::<B256>().ok());
    // With a transaction, money may have moved whatever the reason says.
    if let Some(fault) = AccountFault::in_answer(status, answer).filter(|_| transaction.is_none()) {
        return Settling::AccountRefused(fault);
    }
    let reason = answer["errorReason"].as_str().unwrap_or("unknown");
    let rejected = |reason: &str, payer_at_fault| Settling::Rejected {
        reason: reason.into(),
        payer_at_fault,
    };
    let said = format!("{reason} {}", answer["errorMessage"]);
    let answered = format!("The facilitator answered {reason:.100}");
    match (answer["success"].as_bool(), transaction, verdict(reason)) {
        (Some(true), Some(transaction), _) if status.is_success() => {
            Settling::Settled(transaction.to_string())
        }
        (Some(false), transaction, _)
            if transaction.is_some() || status.is_server_error() || is_own_fault(&said) =>
        {
            Settling::Failed(answered)
        }
        (Some(false), _, Verdict::TooLittle) => rejected(Verdict::TOO_LITTLE, true),
        (Some(false), _, Verdict::Invalid(why)) if why == BAD_SIGNATURE || why == EXPIRED => {
            rejected(&why, why == BAD_SIGNATURE)
        }
        // A facilitator's catch-all covers a lost reply from its node. And anyone who has seen an
        // authorization can submit it, so "already used" may mean that we were paid.
        (Some(false), ..) => Settling::Failed(answered),
        _ => Settling::Unknown(format!("The facilitator {}", service::unusable(status))),
    }
}

impl Verdict {
    pub const TOO_LITTLE: &str = "The wallet's USDC balance is too small";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_answer_settles_or_rejects() {
        let hash = B256::repeat_byte(1).to_string();
        let failure =
            |reason| json!({ "success": false, "errorReason": reason, "transaction": "" });
        let read = |status, answer: Value| match settling(
            StatusCode::from_u16(status).unwrap(),
            &answer,
        ) {
            Settling::Settled(_) => "settled",
            Settling::Rejected { .. } => "rejected",
            Settling::AccountRefused(_) => "account",
            Settling::Unknown(_) | Settling::Failed(_) => "unknown",
        };
        assert_eq!(
            read(200, json!({ "success": true, "transaction": hash })),
            "settled"
        );
        assert_eq!(
            read(200, failure("invalid_exact_evm_insufficient_balance")),
            "rejected"
        );
        assert_eq!(
            read(400, failure("invalid_exact_evm_signature")),
            "rejected"
        );
        assert_eq!(read(401, Value::Null), "account");
        assert_eq!(read(200, failure("insufficient_credits")), "account");
        for (status, answer) in [
            (200, json!({ "success": true, "transaction": "" })),
            (200, failure("settlement_pending")),
            (200, failure("invalid_exact_evm_transaction_failed")),
            (200, failure("invalid_exact_evm_nonce_already_used")),
            (200, failure("invalid_exact_evm_failed_to_verify_signature")),
            (
                200,
                json!({ "success": false, "errorReason": "insufficient_balance", "errorMessage": "insufficient funds for gas" }),
            ),
            (500, failure("insufficient_funds")),
            (403, Value::Null),
            (
                200,
                json!({ "success": false, "errorReason": "free_tier_exhausted", "transaction": hash }),
            ),
            (
                200,
                json!({ "success": false, "errorReason": "reverted", "errorMessage": "free_tier_exhausted" }),
            ),
        ] {
            assert_eq!(read(status, answer.clone()), "unknown", "{status} {answer}");
        }
    }
}
