//! What a person can paste to reach an account: a key, a pairing code or a recovery code. Every box takes
//! all three, because people do not tell them apart.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{KeyHash, Recovery};
use tollbar_tokens::{Token, keys};

use super::fields::Fields;
use super::payer::RecoveryCode;
use super::sign_in::Account;
use crate::listener::Listener;
use crate::pairing::{self, PairingCode};

/// What was pasted, and the account that it leads to. Nothing changes until it is redeemed.
pub struct Entry {
    pub account: Account,
    code: Option<Code>,
}

enum Code {
    Pairing(PairingCode),
    Recovery(RecoveryCode),
}

/// Why no account was opened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refused {
    SignedOut,
    Key,
    KeyRetired,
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
            Refused::KeyRetired => {
                "The app is disconnected. Its account had no credit, so this browser has left it. Delete its key if you saved it, and pay none of its links: the app could spend that. Connect your other apps again, with a new account."
            }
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
                "The seller has blocked, revoked or issued the key that holds this credit, so it cannot move. Ask them."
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

impl From<pairing::Refusal> for Refused {
    fn from(refusal: pairing::Refusal) -> Refused {
        match refusal {
            pairing::Refusal::Wrong => Refused::PairingCode,
            pairing::Refusal::TooManyAttempts => Refused::TooManyAttempts,
        }
    }
}

impl From<Account> for Entry {
    fn from(account: Account) -> Entry {
        Entry {
            account,
            code: None,
        }
    }
}

impl Entry {
    pub async fn read(listener: &Listener, form: &Fields, typed: &str) -> Result<Entry, Refused> {
        // Text that was copied from a narrow screen or from a header may hold spaces and line breaks.
        let joined: String = typed.split_whitespace().collect();
        let text = keys::tidy(&joined);
        let text = text.strip_prefix("Bearer").unwrap_or(text);

        if text.starts_with(RecoveryCode::PREFIX) {
            let code = listener.sales.signer.verify::<RecoveryCode>(text);
            let code = code.ok_or(Refused::RecoveryCode)?;
            let key = listener
                .sales
                .successors
                .recovered(code.mode, code.checkout);
            return Ok(Entry {
                account: Account::new(listener, code.mode, key.hash()),
                code: Some(Code::Recovery(code)),
            });
        }
        let Some(code) = PairingCode::parse(text) else {
            let account = Account::of_key(listener, text).await;
            return account.map(Entry::from).ok_or(Refused::Key);
        };
        let pairings = &listener.shared.pairings;
        let paired = pairings.look_up(&code, attempt(listener, form))?;
        let account = Account::new(listener, paired.mode, paired.key);
        if !account.is_open(listener) {
            return Err(Refused::PairingCode);
        }
        Ok(Entry {
            account,
            code: Some(Code::Pairing(code)),
        })
    }

    /// Uses up a pairing code, or moves a recovery code's credit to the account.
    pub async fn redeem(&self, listener: &Listener, form: &Fields) -> Result<(), Refused> {
        match &self.code {
            None => Ok(()),
            Some(Code::Pairing(code)) => {
                let pairings = &listener.shared.pairings;
                Ok(pairings.redeem(code, attempt(listener, form))?)
            }
            Some(Code::Recovery(code)) => recover(listener, *code, self.account.key).await,
        }
    }

    pub fn recovery_code(&self) -> Option<RecoveryCode> {
        match self.code {
            Some(Code::Recovery(code)) => Some(code),
            _ => None,
        }
    }
}

fn attempt<'a>(listener: &Listener, form: &'a Fields) -> pairing::Attempt<'a> {
    pairing::Attempt {
        address: listener.client_address(&form.headers),
        form: form.get("attempt"),
        now_ms: listener.sales.now_ms(),
    }
}

/// The same code gives the same key, so sending it twice loses nothing.
async fn recover(listener: &Listener, code: RecoveryCode, key: KeyHash) -> Result<(), Refused> {
    let RecoveryCode { mode, checkout } = code;
    let successors = &listener.sales.successors;
    let recovery = listener.sales.ledger(mode).recover(checkout, key).await;
    match recovery.map_err(|_| Refused::Ledger)? {
        Recovery::Moved(_) => {
            listener.sales.payments.sink.books_changed();
            Ok(())
        }
        Recovery::NothingLeft if successors.was_recovered_key_replaced(mode, checkout) => {
            Err(Refused::RecoveredKeyReplaced)
        }
        Recovery::NothingLeft => Err(Refused::NothingLeft),
        Recovery::NotAllowed => Err(Refused::NotAllowed),
        Recovery::InUse => Err(Refused::InUse),
    }
}
