//! Telling when a facilitator turns the seller's account down. No wallet can pay until the seller mends that.

use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The text completes a sentence that starts with the facilitator's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum AccountFault {
    #[error("has no free settlements left for this seller (free_tier_exhausted)")]
    FreeTierExhausted,
    #[error("wants a payment method on this seller's account (payment_method_required)")]
    PaymentMethodRequired,
    #[error("has no credit left on this seller's account")]
    NoCredit,
    #[error("wants a valid API key from this seller")]
    KeyRefused,
    /// No answer says this: it is what a run of errors adds up to.
    #[error("keeps failing: it is down, answers with errors or has no gas")]
    KeepsFailing,
}

/// The fields in which facilitators name an error.
const CODES: [&str; 6] = [
    "errorReason",
    "invalidReason",
    "errorType",
    "errorLink",
    "error",
    "code",
];
/// Free text. It may quote a payer's contract, so it counts only with a status that speaks of the account.
const MESSAGES: [&str; 3] = ["errorMessage", "invalidMessage", "message"];

impl AccountFault {
    pub(super) fn in_answer(status: StatusCode, answer: &Value) -> Option<AccountFault> {
        let speaks_of_account =
            matches!(status, StatusCode::PAYMENT_REQUIRED | StatusCode::FORBIDDEN);
        let messages = MESSAGES.iter().filter(|_| speaks_of_account);
        let texts: Vec<String> = CODES
            .iter()
            .chain(messages)
            .map(|field| answer[field].to_string())
            .collect();
        let said = texts.join(",").to_lowercase().replace([' ', '-'], "_");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let judges_payment =
            answer["errorReason"].is_string() || answer["invalidReason"].is_string();

        if says(&["free_tier"]) {
            Some(AccountFault::FreeTierExhausted)
        } else if says(&["payment_method_required", "payment_method_is_required"]) {
            Some(AccountFault::PaymentMethodRequired)
        } else if says(&[
            "insufficient_credit",
            "credits_exhausted",
            "out_of_credit",
            "quota_exceeded",
        ]) {
            Some(AccountFault::NoCredit)
        } else if status == StatusCode::UNAUTHORIZED {
            Some(AccountFault::KeyRefused)
        } else if status == StatusCode::PAYMENT_REQUIRED && !judges_payment {
            Some(AccountFault::NoCredit)
        } else {
            None
        }
    }
}
