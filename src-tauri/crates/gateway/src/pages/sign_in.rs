//! Sign-ins at the account page. A cookie counts only while its sign-in is on record, so signing out
//! ends every copy of it.
//!
//! A buyer's sign-ins are in the ledger, and outlast a restart. Those of a key that nobody has paid for
//! are in memory, so that strangers write nothing to disk.

use axum::http::{HeaderMap, HeaderName};
use serde::{Deserialize, Serialize};
use tollbar_ledger::{DAY_MS, Digest, Error, KeyHash};
use tollbar_money::Mode;
use tollbar_tokens::Token;

use super::cookies;
use crate::listener::Listener;

pub const ACCOUNT_PATH: &str = "/account";
const SIGNED_IN_DAYS: i64 = 1;

/// A `Set-Cookie` header.
pub type SetCookie = [(HeaderName, String); 1];

/// A cookie that stands for a key, so that the key itself is in no URL and no cookie.
#[derive(Serialize, Deserialize)]
pub struct SignIn {
    pub mode: Mode,
    pub key: KeyHash,
    expires_at_ms: i64,
    nonce: [u8; 16],
}

impl Token for SignIn {
    const PURPOSE: &'static str = "account";
}

impl SignIn {
    /// Signs a browser in, in place of the sign-in that its request came with.
    pub async fn begin(
        listener: &Listener,
        request: &HeaderMap,
        mode: Mode,
        key: KeyHash,
    ) -> SetCookie {
        // A ledger that cannot be written must not keep a buyer from a key that was just handed over.
        let _ = SignIn::end(listener, request).await;
        let expires_at_ms = listener.sales.now_ms() + SIGNED_IN_DAYS * DAY_MS;
        let sign_in = SignIn {
            mode,
            key,
            expires_at_ms,
            nonce: rand::random(),
        };
        let ledger = listener.sales.ledger(mode);
        let id = sign_in.id(listener);
        let is_saved =
            ledger.key(key).is_some() && ledger.sign_in(id, key, expires_at_ms).await.is_ok();
        if !is_saved {
            listener.unsaved_sign_ins.insert(id);
        }
        cookies::set(listener, ACCOUNT_PATH, Some(&sign_in), SIGNED_IN_DAYS)
    }

    /// The request's sign-in, unless it has ended or expired.
    pub async fn of_request(
        listener: &Listener,
        request: &HeaderMap,
    ) -> Result<Option<SignIn>, Error> {
        let sign_in = cookies::get::<SignIn>(listener, request);
        let Some(sign_in) =
            sign_in.filter(|sign_in| sign_in.expires_at_ms > listener.sales.now_ms())
        else {
            return Ok(None);
        };
        let id = sign_in.id(listener);
        let is_in_memory = listener.unsaved_sign_ins.contains(&id);
        let is_on_record =
            is_in_memory || listener.sales.ledger(sign_in.mode).is_signed_in(id).await?;
        Ok(is_on_record.then_some(sign_in))
    }

    /// Ends the request's sign-in, if it has one. The header removes its cookie.
    pub async fn end(listener: &Listener, request: &HeaderMap) -> Result<SetCookie, Error> {
        if let Some(sign_in) = SignIn::of_request(listener, request).await? {
            let id = sign_in.id(listener);
            let was_in_memory = listener.unsaved_sign_ins.remove(&id);
            if !was_in_memory {
                listener.sales.ledger(sign_in.mode).sign_out(id).await?;
            }
        }
        Ok(cookies::set::<SignIn>(listener, ACCOUNT_PATH, None, 0))
    }

    /// What is on record. The cookie cannot be worked out from it.
    fn id(&self, listener: &Listener) -> Digest {
        Digest(listener.sales.signer.derive("sign-in", &self.nonce))
    }
}
