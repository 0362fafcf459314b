//! Every way that a wallet's payment ends without the goods.

use tollbar_ledger::{Settlement, Shortfall};

/// The text is for the buyer, and for the feed.
#[derive(Debug, thiserror::Error)]
pub enum Declined {
    /// The one case that gets a new challenge: no money has moved, and none can.
    #[error("{0}. Nothing was charged.")]
    Invalid(String),
    #[error("This authorization has been used already.")]
    Spent,
    #[error(
        "Conflict: this payment identifier or idempotency key was already used for another request."
    )]
    Conflict,
    #[error("The same payment or request is still in progress. Try again shortly.")]
    StillRunning,
    #[error(
        "The payment is pending: it may have gone through. Do not pay again. Repeat this same request shortly."
    )]
    Pending(Box<Settlement>),
    #[error("The payment was rejected when it was to be settled. {}. Nothing was charged.", .0.reason.as_deref().unwrap_or_default())]
    Rejected(Box<Settlement>),
    #[error("A payment from this wallet was rejected lately. It can pay again in {0} minutes.")]
    Barred(i64),
    #[error("The seller has blocked this wallet. Nothing was charged.")]
    Blocked,
    #[error("This wallet has too many unsettled payments. Try again shortly.")]
    TooMany,
    /// The sale words it, as it does for credit.
    #[error("This payment would pass the buyer's daily cap.")]
    Capped(Shortfall),
    #[error("Wallet payments cannot be taken right now: {0}. Nothing was charged.")]
    Unavailable(String),
    #[error(
        "The seller's ledger cannot record payments right now. Repeat this same request later."
    )]
    Ledger(#[from] tollbar_ledger::Error),
}

impl From<Shortfall> for Declined {
    fn from(shortfall: Shortfall) -> Declined {
        match shortfall {
            Shortfall::Conflict => Declined::Conflict,
            Shortfall::StillRunning => Declined::StillRunning,
            Shortfall::NoRoomForResult => {
                Declined::Unavailable("too much is stored for this wallet's retries".into())
            }
            capped => Declined::Capped(capped),
        }
    }
}

impl Declined {
    pub fn invalid(reason: impl ToString) -> Declined {
        Declined::Invalid(reason.to_string())
    }

    /// For a program to go by.
    pub fn code(&self) -> &'static str {
        match self {
            Declined::Invalid(_) => "invalid",
            Declined::Spent => "spent",
            Declined::Conflict => "conflict",
            Declined::StillRunning => "in_progress",
            Declined::Pending(_) => "pending",
            Declined::Rejected(_) => "rejected",
            Declined::Barred(_) => "barred",
            Declined::Blocked => "blocked",
            Declined::TooMany | Declined::Capped(_) => "too_many",
            Declined::Unavailable(_) | Declined::Ledger(_) => "unavailable",
        }
    }

    pub fn settlement(&self) -> Option<&Settlement> {
        if let Declined::Pending(settlement) | Declined::Rejected(settlement) = self {
            Some(settlement)
        } else {
            None
        }
    }
}
