//! What the owner is told when a payment is not refunded.

use tollbar_ledger::PaymentId;
use tollbar_money::{Micros, Mode};
use tollbar_payments::{RefundError, RefundLimits};

use crate::error::{Error, ErrorCode};

pub fn explain(error: RefundError, mode: Mode, id: PaymentId) -> Error {
    let of_payment =
        |fact: &str, next_step| Error::invalid(format!("Payment {id} {fact}."), next_step);
    match error {
        RefundError::NoSuchPayment => Error::not_found(
            format!("There is no {mode} payment {id}."),
            "Look at the list of payments.",
        ),
        RefundError::NotInDollars => of_payment("is not in dollars", "Refund it at the provider."),
        RefundError::OnlyAtProvider => of_payment(
            "came through your own provider",
            "Refund it there. Its webhook takes the credit back.",
        ),
        RefundError::PaidByWallet => of_payment(
            "came from a wallet, and Tollbar cannot send from yours",
            "Send it back from your own wallet.",
        ),
        RefundError::NoRail { brand } => Error::not_found(
            format!("There is no {brand} rail in {mode} mode."),
            "Add it first.",
        ),
        RefundError::Disputed => of_payment("is disputed", "Answer the dispute at the provider."),
        RefundError::RefundedInFull => of_payment("has been refunded in full", ""),
        RefundError::Spent { spent, limits } => explain_spent(id, spent, limits),
        RefundError::OutOfRange { most } => Error::invalid(
            format!("The refund must be more than $0 and at most {most}."),
            "",
        ),
        RefundError::NotInWholeCents { method } => {
            Error::invalid(format!("A {method} refund must be in whole cents."), "")
        }
        RefundError::CreditInUse => Error::invalid(
            "The buyer's calls in progress hold some of this credit, so nothing was refunded.",
            "Try again when they have ended, or block the buyer first.",
        ),
        RefundError::TokenReused => Error::reused_token(),
        RefundError::Failed { brand } => Error::invalid(
            format!("{brand} could not make the refund."),
            "Its dashboard gives the reason.",
        ),
        RefundError::InDoubt(cause) => Error::new(
            ErrorCode::InDoubt,
            cause,
            "The refund may have been made. Trying again from here makes it only once.",
        ),
        RefundError::NotSent(cause) => cause.into(),
    }
}

fn explain_spent(id: PaymentId, spent: Micros, limits: RefundLimits) -> Error {
    let RefundLimits { all, unspent } = limits;
    let with_debt =
        format!("--all refunds {all}, and leaves the buyer to pay for the {spent} that was spent.");
    if unspent.is_positive() {
        Error::invalid(
            format!("The buyer has spent {spent} of payment {id}, so nothing was refunded."),
            format!(
                "Say how much: --unspent refunds {unspent}. {with_debt} --amount refunds any other part."
            ),
        )
    } else {
        Error::invalid(
            format!("Payment {id} has nothing unspent that can be refunded."),
            format!("{with_debt} --amount refunds a part."),
        )
    }
}
