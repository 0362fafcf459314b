//! Every way that an MCP request is turned away, and the JSON-RPC error that says so.

use axum::http::StatusCode;
use rmcp::model::{ErrorCode, ErrorData};
use serde_json::{Value, json};
use tollbar_mcp::{Object, RpcError};
use tollbar_pricing::ItemKind;
use tollbar_sale::{Offer, Refusal};
use tollbar_upstream::Failure;

use crate::limits::body::BodyError;
use crate::status;

/// The text is for the buyer.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    /// The sale, or its check of the caller, said no.
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Body(#[from] BodyError),
    /// Not a JSON-RPC message that Tollbar takes.
    #[error(transparent)]
    Malformed(RpcError),
    #[error(transparent)]
    NoSuchMethod(RpcError),
    #[error("There is no server at this address.")]
    NoSuchServer,
    #[error("This session is not known here. Start a new one with initialize.")]
    NoSuchSession,
    #[error("Too many streams, subscriptions or calls are open. Try again later.")]
    Crowded,
    #[error("The seller has paused selling. Nothing was charged. Try again later.")]
    Paused,
    #[error("This address carries no streams. Use Streamable HTTP, at the same URL without /sse.")]
    NoStreams,
}

impl Rejection {
    pub fn status(&self) -> StatusCode {
        match self {
            Rejection::Refused(refusal) => status::of_refusal(refusal),
            Rejection::Body(error) => error.status(),
            Rejection::Malformed(_) | Rejection::NoStreams => StatusCode::BAD_REQUEST,
            Rejection::NoSuchMethod(_) => StatusCode::OK,
            Rejection::NoSuchServer | Rejection::NoSuchSession => StatusCode::NOT_FOUND,
            Rejection::Crowded | Rejection::Paused => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    pub fn retry_after_seconds(&self) -> Option<i64> {
        match self {
            Rejection::Refused(Refusal::Limited(limited)) => Some(limited.retry_after_seconds),
            _ => (self.status() == StatusCode::TOO_MANY_REQUESTS).then_some(5),
        }
    }

    /// False when the fault lies with the request as a whole, its session or its key.
    pub fn concerns_one_call(&self) -> bool {
        !matches!(
            self,
            Rejection::Body(_)
                | Rejection::Malformed(_)
                | Rejection::NoSuchServer
                | Rejection::NoSuchSession
                | Rejection::Refused(
                    Refusal::Unauthorized(_) | Refusal::Forbidden | Refusal::Blocked
                )
        )
    }

    /// The JSON-RPC error object. A server's own is relayed as it is.
    pub fn error_object(&self) -> String {
        match self {
            Rejection::Refused(Refusal::Upstream(Failure::Refused(error)))
                if Object::parse(error).is_ok() =>
            {
                error.clone()
            }
            Rejection::Malformed(error) | Rejection::NoSuchMethod(error) => error.to_json(),
            _ => {
                let error = ErrorData::new(self.code(), self.to_string(), self.data());
                serde_json::to_string(&error).expect("an error always serializes")
            }
        }
    }

    /// Where MCP has no code for it, its HTTP status is its code.
    fn code(&self) -> ErrorCode {
        match self {
            Rejection::Refused(
                Refusal::Invalid { .. }
                | Refusal::NotForSale { .. }
                | Refusal::TypedKey(_)
                | Refusal::SessionKeyRevoked,
            ) => ErrorCode::INVALID_PARAMS,
            Rejection::Refused(Refusal::Upstream(Failure::NeedsCapability(_))) => {
                ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY
            }
            _ if self.status() == StatusCode::OK => ErrorCode::INTERNAL_ERROR,
            _ => ErrorCode(self.status().as_u16().into()),
        }
    }

    /// What a program needs in order to act on it.
    fn data(&self) -> Option<Value> {
        let Rejection::Refused(refusal) = self else {
            return None;
        };
        Some(match refusal {
            Refusal::Unpaid(offer) => offer_data(offer),
            Refusal::NotForSale {
                kind: ItemKind::Resource,
                name,
            } => json!({ "uri": name }),
            Refusal::Upstream(Failure::NeedsCapability(needed)) => {
                json!({ "requiredCapabilities": needed })
            }
            Refusal::TypedKey(_) | Refusal::SessionKeyRevoked | Refusal::Wallet(_) => {
                json!({ "status": refusal.code() })
            }
            Refusal::Limited(_) | Refusal::TooManyStoredResults => {
                json!({ "retry_after_seconds": self.retry_after_seconds() })
            }
            Refusal::AboveMaxPrice { price, .. } | Refusal::AboveOwnCap { price, .. } => {
                json!({ "price_micros": price, "currency": "USD" })
            }
            _ => return None,
        })
    }
}

fn offer_data(offer: &Offer) -> Value {
    let mut data = offer.data();
    if let Some(challenge) = &offer.challenge {
        data["x402"] = challenge.x402.clone();
        data["challenges"] = json!([challenge.mpp]);
    }
    data
}
