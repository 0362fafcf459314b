//! Every way that a request ends without a sale. None of them costs the buyer anything.

use std::fmt::Display;

use axum::http::StatusCode;
use serde_json::json;
use tollbar_mcp::{ErrorCode, Object, RpcError};
use tollbar_money::Micros;
use tollbar_payments::wallet::Declined;
use tollbar_pricing::ItemKind;
use tollbar_upstream::Failure;

use super::Offer;
use crate::body::BodyError;
use crate::limits::Limited;

/// The status of a key that is refused in band.
pub const KEY_REFUSED: &str = "key_refused";

/// The text is for the buyer, so it names nothing on the owner's computer.
#[derive(thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Body(#[from] BodyError),
    /// Not a JSON-RPC message that Tollbar takes.
    #[error(transparent)]
    Malformed(RpcError),
    #[error("There is no server at this address.")]
    NoSuchServer,
    #[error("This session is not known here. Start a new one with initialize.")]
    NoSuchSession,
    #[error("{0}")]
    Unauthorized(&'static str),
    /// Why a key in the request's body was refused. It is answered in band, since a model may have typed it: a 401
    /// ends some clients' sessions, and has others start signing in.
    #[error("{0} Nothing was charged.")]
    TypedKey(Box<Refusal>),
    #[error(
        "The key of this session has been replaced or revoked. Call again with the new key as payment_key."
    )]
    SessionKeyRevoked,
    #[error("This key was not issued for this server.")]
    Forbidden,
    #[error("The seller has blocked this buyer.")]
    Blocked,
    #[error(transparent)]
    Limited(#[from] Limited),
    #[error(
        "This call costs {price}, which is above your maximum of {most}. It did not run, and nothing was charged."
    )]
    TooDear { price: Micros, most: Micros },
    #[error(transparent)]
    Rpc(RpcError),
    #[error("{}", .0.sentence())]
    Unpaid(Box<Offer>),
    #[error(transparent)]
    Wallet(#[from] Declined),
    #[error("Conflict: this idempotency key was already used for another request.")]
    Conflict,
    #[error("A call with this idempotency key is still running. Try again shortly.")]
    StillRunning,
    #[error(
        "Too many results are stored under your idempotency keys. Call without one, or wait for some to expire."
    )]
    NoRoom,
    #[error("{0}. Nothing was charged.")]
    Upstream(#[from] Failure),
    /// The server's own `isError` result, which is relayed.
    #[error("The tool reported an error.")]
    ToolFailed(String),
    #[error(
        "The seller's ledger cannot record calls right now. Nothing was charged. Try again later."
    )]
    Ledger(#[from] tollbar_ledger::Error),
    #[error("Too many streams, subscriptions or calls are open. Try again later.")]
    Crowded,
    #[error(
        "Too many large results are on their way to callers. Nothing was charged. Try again shortly."
    )]
    Backlog,
    #[error("The seller has paused selling. Nothing was charged. Try again later.")]
    Paused,
    /// Holds the name of a tool or prompt whose plan no longer fits its arguments.
    #[error(
        "{0:.200} is paused: its arguments have changed, and the seller has not priced them yet. Nothing was charged. Try again later."
    )]
    ItemPaused(String),
    #[error("This address carries no streams. Use Streamable HTTP, at the same URL without /sse.")]
    NoStreams,
    #[error("The caller cancelled the call.")]
    Cancelled,
}

/// An offer holds a key, so nothing but the kind is shown.
impl std::fmt::Debug for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Refusal({})", self.status())
    }
}

impl Refusal {
    pub fn invalid(what: &str, cause: impl Display) -> Refusal {
        Refusal::Rpc(RpcError::new(
            ErrorCode::INVALID_PARAMS,
            format!("Invalid {what}: {cause:.200}.", cause = cause.to_string()),
        ))
    }

    /// Hidden and unknown read the same, so that strangers cannot probe for what is hidden.
    pub fn not_for_sale(kind: ItemKind, name: &str) -> Refusal {
        let error = RpcError::new(
            ErrorCode::INVALID_PARAMS,
            format!("Unknown {}: {name:.200}", kind.as_str()),
        );
        Refusal::Rpc(if kind == ItemKind::Resource {
            RpcError {
                data: json!({ "uri": name }),
                ..error
            }
        } else {
            error
        })
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Refusal::Body(error) => error.status(),
            Refusal::Malformed(_) | Refusal::NoStreams => StatusCode::BAD_REQUEST,
            Refusal::NoSuchServer | Refusal::NoSuchSession => StatusCode::NOT_FOUND,
            Refusal::Unauthorized(_) => StatusCode::UNAUTHORIZED,
            Refusal::Forbidden | Refusal::Blocked => StatusCode::FORBIDDEN,
            Refusal::Upstream(Failure::RequestTooLarge) => StatusCode::PAYLOAD_TOO_LARGE,
            Refusal::TooDear { .. } => StatusCode::PRECONDITION_FAILED,
            Refusal::Unpaid(_) => StatusCode::PAYMENT_REQUIRED,
            Refusal::Wallet(declined) => declined_status(declined),
            Refusal::Conflict | Refusal::StillRunning => StatusCode::CONFLICT,
            Refusal::NoRoom | Refusal::Limited(_) => StatusCode::TOO_MANY_REQUESTS,
            Refusal::Upstream(Failure::NotRunning | Failure::Busy)
            | Refusal::Ledger(_)
            | Refusal::Crowded
            | Refusal::Backlog
            | Refusal::ItemPaused(_)
            | Refusal::Paused => StatusCode::SERVICE_UNAVAILABLE,
            Refusal::Rpc(_)
            | Refusal::TypedKey(_)
            | Refusal::SessionKeyRevoked
            | Refusal::Upstream(_)
            | Refusal::ToolFailed(_)
            | Refusal::Cancelled => StatusCode::OK,
        }
    }

    pub fn retry_after_seconds(&self) -> Option<i64> {
        match self {
            Refusal::Limited(limited) => Some(limited.retry_after_seconds),
            _ => (self.status() == StatusCode::TOO_MANY_REQUESTS).then_some(5),
        }
    }

    /// False when the fault lies with the request as a whole, its session or its key.
    pub fn concerns_one_call(&self) -> bool {
        use Refusal::*;
        !matches!(
            self,
            Body(_)
                | Malformed(_)
                | NoSuchServer
                | NoSuchSession
                | Unauthorized(_)
                | Forbidden
                | Blocked
        )
    }

    /// The JSON-RPC error object. Tollbar's own refusals take their HTTP status as their code.
    pub fn error_object(&self) -> String {
        let code = match self.status() {
            StatusCode::OK => ErrorCode::INTERNAL_ERROR,
            status => ErrorCode(status.as_u16().into()),
        };
        match self {
            Refusal::Upstream(Failure::Refused(error)) if Object::parse(error).is_ok() => {
                error.clone()
            }
            Refusal::Upstream(Failure::NeedsCapability(needed)) => {
                let error = RpcError::new(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY, self);
                RpcError {
                    data: json!({ "requiredCapabilities": needed }),
                    ..error
                }
                .to_json()
            }
            Refusal::Malformed(error) | Refusal::Rpc(error) => error.to_json(),
            Refusal::TypedKey(_) | Refusal::SessionKeyRevoked => RpcError {
                data: json!({ "status": KEY_REFUSED }),
                ..RpcError::new(ErrorCode::INVALID_PARAMS, self)
            }
            .to_json(),
            Refusal::Unpaid(offer) => {
                let mut data = offer.data();
                if let Some(challenge) = &offer.challenge {
                    (data["x402"], data["challenges"]) =
                        (challenge.x402.clone(), json!([challenge.mpp]));
                }
                RpcError {
                    code,
                    message: offer.sentence(),
                    data,
                }
                .to_json()
            }
            Refusal::Wallet(declined) => RpcError {
                data: json!({ "status": declined.code() }),
                ..RpcError::new(code, self)
            }
            .to_json(),
            Refusal::Limited(_) | Refusal::NoRoom => RpcError {
                data: json!({ "retry_after_seconds": self.retry_after_seconds() }),
                ..RpcError::new(code, self)
            }
            .to_json(),
            Refusal::TooDear { price, .. } => RpcError {
                data: json!({ "price_micros": price, "currency": "USD" }),
                ..RpcError::new(code, self)
            }
            .to_json(),
            _ => RpcError::new(code, self).to_json(),
        }
    }
}

/// Only a challenge has status 402, which is what makes a wallet pay.
pub fn declined_status(declined: &Declined) -> StatusCode {
    match declined {
        Declined::Invalid(_) => StatusCode::PAYMENT_REQUIRED,
        Declined::Spent | Declined::Conflict | Declined::StillRunning => StatusCode::CONFLICT,
        Declined::Rejected(_) | Declined::Barred(_) | Declined::Blocked => StatusCode::FORBIDDEN,
        Declined::TooMany => StatusCode::TOO_MANY_REQUESTS,
        Declined::Pending(_) | Declined::Unavailable(_) | Declined::Ledger(_) => {
            StatusCode::SERVICE_UNAVAILABLE
        }
    }
}
