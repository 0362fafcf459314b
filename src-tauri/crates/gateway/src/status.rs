//! The HTTP status of each way that a sale or a wallet's payment can be refused.

use axum::http::StatusCode;
use tollbar_payments::wallet::Declined;
use tollbar_sale::Refusal;
use tollbar_upstream::Failure;

/// What MCP itself has an error for keeps status 200.
pub fn of_refusal(refusal: &Refusal) -> StatusCode {
    match refusal {
        Refusal::Unauthorized(_) => StatusCode::UNAUTHORIZED,
        Refusal::Unpaid(_) => StatusCode::PAYMENT_REQUIRED,
        Refusal::Forbidden | Refusal::Blocked => StatusCode::FORBIDDEN,
        Refusal::Conflict | Refusal::StillRunning => StatusCode::CONFLICT,
        Refusal::AboveMaxPrice { .. } | Refusal::AboveOwnCap { .. } => {
            StatusCode::PRECONDITION_FAILED
        }
        Refusal::Upstream(Failure::RequestTooLarge) => StatusCode::PAYLOAD_TOO_LARGE,
        Refusal::TooManyStoredResults | Refusal::Limited(_) => StatusCode::TOO_MANY_REQUESTS,
        Refusal::Upstream(Failure::NotRunning | Failure::Busy)
        | Refusal::Ledger(_)
        | Refusal::Backlog
        | Refusal::ItemPaused(_) => StatusCode::SERVICE_UNAVAILABLE,
        Refusal::Panicked => StatusCode::INTERNAL_SERVER_ERROR,
        Refusal::Wallet(declined) => of_declined(declined),
        // A 401 ends some clients' sessions, and has others start signing in.
        Refusal::TypedKey(_) | Refusal::SessionKeyRevoked => StatusCode::OK,
        Refusal::Invalid { .. }
        | Refusal::NotForSale { .. }
        | Refusal::Upstream(_)
        | Refusal::ToolFailed(_)
        | Refusal::Cancelled => StatusCode::OK,
    }
}

/// Only a challenge has status 402, which is what makes a wallet pay.
pub fn of_declined(declined: &Declined) -> StatusCode {
    match declined {
        Declined::Invalid(_) => StatusCode::PAYMENT_REQUIRED,
        Declined::Spent | Declined::Conflict | Declined::StillRunning => StatusCode::CONFLICT,
        Declined::Rejected(_) | Declined::Barred(_) | Declined::Blocked => StatusCode::FORBIDDEN,
        Declined::TooMany | Declined::Capped(_) => StatusCode::TOO_MANY_REQUESTS,
        Declined::Pending(_) | Declined::Unavailable(_) | Declined::Ledger(_) => {
            StatusCode::SERVICE_UNAVAILABLE
        }
    }
}
