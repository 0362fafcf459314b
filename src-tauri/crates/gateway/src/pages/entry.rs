//! What a person can paste to reach an account: a key, a pairing code or a recovery code. Every box takes
//! all three, because people do not tell them apart.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use tollbar_ledger::Recovery;
use tollbar_money::Mode;
use tollbar_tokens::{Token, keys};

use super::fields::Fields;
use super::payer::RecoveryCode;
use super::sign_in::Account;
use crate::listener::Listener;
use crate::pairing::{self, PairingCode};

pub struct Entered {
    pub account: Account,
    /// Set if this code has moved credit to the account.
    pub recovery: Option<RecoveryCode>,
}

/// Why no account was opened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refused {
    SignedOut,
    Key,
    RecoveryCode,
    PairingCode,
    TooManyAttempts,
    NothingLeft,
    RecoveredKeyReplaced,
    NotAllowed,
    InUse,
    Ledger,
}

impl Refused {
    pub fn text(self) -> &'static str {
        match self {
            Refused::SignedOut => "Enter your key first.",
            Refused::Key => "That key is not valid here, or has been replaced.",
            Refused::RecoveryCode => {
                "That recovery code is not valid here. Part of it may be missing."
            }
            Refused::PairingCode => {
                "That pairing code is wrong, has been used, or is over ten minutes old."
            }
            Refused::TooManyAttempts => {
                "Too many wrong pairing codes were tried. Wait ten minutes, or paste your key."
            }
            Refused::NothingLeft => {
                "No credit is left under this code. It has been spent or refunded, or nothing was paid."
            }
            Refused::RecoveredKeyReplaced => {
                "This code has been used, and its key replaced. The credit is on the newer key."
            }
            Refused::NotAllowed => {
                "The seller manages the key that this payment was for. Ask them."
            }
            Refused::InUse => {
                "Calls are using that credit right now. Try again when they have ended."
            }
            Refused::Ledger => {
                "The seller's books cannot be reached. Nothing was changed. Try again in a little while."
            }
        }
    }

    pub fn status(self) -> StatusCode {
        match self {
            Refused::SignedOut | Refused::Key | Refused::RecoveryCode | Refused::PairingCode => {
                StatusCode::UNAUTHORIZED
            }
            Refused::TooManyAttempts => StatusCode::TOO_MANY_REQUESTS,
            Refused::Ledger => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::CONFLICT,
        }
    }
}

/// For the field `attempt` of a form that takes a pairing code. With it, a double click counts as one use.
pub fn new_attempt() -> String {
    format!("{:032x}", rand::random::<u128>())
}

/// A recovery code of another mode than `mode` moves nothing.
pub async fn redeem(
    listener: &Listener,
    form: &Fields,
    typed: &str,
    mode: Option<Mode>,
) -> Result<Entered, Refused> {
    // Text that was copied from a narrow screen or from a header may hold spaces and line breaks.
    let joined: String = typed.split_whitespace().collect();
    let text = keys::tidy(&joined);
    let text = text.strip_prefix("Bearer").unwrap_or(text);

    if text.starts_with(RecoveryCode::PREFIX) {
        let code = listener.sales.signer.verify::<RecoveryCode>(text);
        let code = code.filter(|code| mode.is_none_or(|mode| mode == code.mode));
        return recover(listener, code.ok_or(Refused::RecoveryCode)?).await;
    }
    let account = match PairingCode::parse(text) {
        Some(code) => pair(listener, form, &code)?,
        None => Account::of_key(listener, text).await.ok_or(Refused::Key)?,
    };
    Ok(Entered {
        account,
        recovery: None,
    })
}

fn pair(listener: &Listener, form: &Fields, code: &PairingCode) -> Result<Account, Refused> {
    let attempt = pairing::Attempt {
        address: listener.client_address(&form.headers),
        form: form.get("attempt"),
        now_ms: listener.sales.now_ms(),
    };
    let paired = listener.shared.pairings.redeem(code, attempt);
    let paired = paired.map_err(|refusal| match refusal {
        pairing::Refusal::Wrong => Refused::PairingCode,
        pairing::Refusal::TooManyAttempts => Refused::TooManyAttempts,
    })?;
    let account = Account::new(listener, paired.mode, paired.key);
    let is_open = account.is_open(listener);
    is_open.then_some(account).ok_or(Refused::PairingCode)
}

/// The same code gives the same key, so sending it twice loses nothing.
async fn recover(listener: &Listener, code: RecoveryCode) -> Result<Entered, Refused> {
    let RecoveryCode { mode, checkout } = code;
    let successors = &listener.sales.successors;
    let key = successors.recovered(mode, checkout).hash();
    let recovery = listener.sales.ledger(mode).recover(checkout, key).await;
    match recovery.map_err(|_| Refused::Ledger)? {
        Recovery::Moved(_) => {
            listener.sales.payments.sink.books_changed();
            Ok(Entered {
                account: Account::new(listener, mode, key),
                recovery: Some(code),
            })
        }
        Recovery::NothingLeft if successors.was_recovered_key_replaced(mode, checkout) => {
            Err(Refused::RecoveredKeyReplaced)
        }
        Recovery::NothingLeft => Err(Refused::NothingLeft),
        Recovery::NotAllowed => Err(Refused::NotAllowed),
        Recovery::InUse => Err(Refused::InUse),
    }
}
