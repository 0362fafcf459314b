//! The person who pays. Their browser remembers them in a cookie, and their recovery code stands for the
//! same person anywhere else. Both exist before the first checkout, and nothing is stored until a payment arrives.

use axum::http::{HeaderMap, StatusCode};
use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{
    CheckoutId, CreditUse, Error, KeyHash, Origin, PayerCredit, PayerId, UseCredit,
};
use tollbar_money::{Micros, Mode};
use tollbar_tokens::Token;

use super::cookies::{Cookie, SetCookie};
use super::fields::Fields;
use super::page::Notice;
use super::sign_in::REMEMBERED_DAYS;
use crate::listener::Listener;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Payer {
    pub mode: Mode,
    pub id: PayerId,
    /// What their recovery code names. A code of the first release names the checkout that it came from.
    code_checkout: CheckoutId,
}

impl Token for Payer {
    const PURPOSE: &'static str = "payer";
}

/// Moves all that the checkout's payer has unspent to a key of their own. Buyers keep these, so the layout
/// must not change.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct RecoveryCode {
    pub mode: Mode,
    pub checkout: CheckoutId,
}

impl Token for RecoveryCode {
    const PURPOSE: &'static str = "recovery";
    const PREFIX: &'static str = "tb_recovery_";
}

impl RecoveryCode {
    pub fn payer(self) -> Payer {
        Payer {
            mode: self.mode,
            id: self.checkout.payer(),
            code_checkout: self.checkout,
        }
    }

    /// The payer that a browser may become with this code.
    pub fn payer_to_become(self, listener: &Listener) -> Option<Payer> {
        Some(self.payer()).filter(|payer| !payer.is_retired(listener))
    }

    fn shown_on(listener: &Listener, form: &Fields, mode: Mode) -> Option<RecoveryCode> {
        let signer = &listener.sales.signer;
        let code: RecoveryCode = signer.verify(form.get("recovery_code")?)?;
        (code.mode == mode).then_some(code)
    }
}

/// Whether a payer can move what they pay for this key. Credit stays on a key that the owner issued.
pub fn can_recover_from(listener: &Listener, mode: Mode, key: KeyHash) -> bool {
    let key = listener.sales.ledger(mode).key(key);
    key.is_none_or(|key| key.origin != Origin::Owner)
}

impl Payer {
    pub fn of_request(listener: &Listener, request: &HeaderMap, mode: Mode) -> Option<Payer> {
        let payer = Payer::cookie(listener, mode).get(request)?;
        (payer.mode == mode && !payer.is_retired(listener)).then_some(payer)
    }

    /// A buyer shuts out whoever has seen their code by replacing its key. No browser is this payer after that.
    fn is_retired(&self, listener: &Listener) -> bool {
        let successors = &listener.sales.successors;
        successors.was_recovered_key_replaced(self.mode, self.code_checkout)
    }

    /// For a page that sells credit, which must then send [`Self::remember`].
    pub fn known_or_new(listener: &Listener, request: &HeaderMap, mode: Mode) -> Payer {
        Payer::of_request(listener, request, mode).unwrap_or_else(|| {
            let checkout = PayerId::random().recovery_checkout();
            RecoveryCode { mode, checkout }.payer()
        })
    }

    /// Whether a form showed a recovery code that would not cover this payer's payment.
    pub fn was_shown_another_code(&self, listener: &Listener, form: &Fields) -> bool {
        RecoveryCode::shown_on(listener, form, self.mode).is_some_and(|code| code.payer() != *self)
    }

    /// Who a form's payment is from. The code that it showed serves a client that keeps no cookies. Never
    /// for a query, with which a link could choose the payer.
    pub fn of_form(listener: &Listener, form: &Fields, mode: Mode) -> Payer {
        Payer::of_request(listener, &form.headers, mode)
            .or_else(|| RecoveryCode::shown_on(listener, form, mode)?.payer_to_become(listener))
            .unwrap_or_else(|| Payer::known_or_new(listener, &form.headers, mode))
    }

    pub fn remember(&self, listener: &Listener) -> SetCookie {
        Payer::cookie(listener, self.mode).set(self, REMEMBERED_DAYS)
    }

    pub fn forget(&self, listener: &Listener) -> SetCookie {
        Payer::cookie(listener, self.mode).remove()
    }

    pub fn recovery_code(&self, listener: &Listener) -> String {
        listener.sales.signer.sign(&RecoveryCode {
            mode: self.mode,
            checkout: self.code_checkout,
        })
    }

    pub async fn credit(
        &self,
        listener: &Listener,
        key: Option<KeyHash>,
    ) -> Result<PayerCredit, Error> {
        let ledger = listener.sales.ledger(self.mode);
        ledger.payer_credit(self.id, key).await
    }

    /// Whether a browser can become this payer: it is another, and would strand no credit of its own.
    pub async fn can_be_adopted(
        &self,
        listener: &Listener,
        request: &HeaderMap,
    ) -> Result<bool, Error> {
        if self.is_retired(listener) {
            return Ok(false);
        }
        let Some(own) = Payer::of_request(listener, request, self.mode) else {
            return Ok(true);
        };
        Ok(own != *self && !own.credit(listener, None).await?.unspent.is_positive())
    }

    /// Moves credit to a key, but no more than the form showed nor than `most`. Returns the amount, also to a repeat.
    pub async fn use_credit(
        &self,
        listener: &Listener,
        form: &Fields,
        key: KeyHash,
        most: Micros,
        price: Micros,
    ) -> Result<Micros, Notice> {
        let request = self.request(form, key, most, price);
        let ledger = listener.sales.ledger(self.mode);
        Payer::amount_moved(listener, ledger.use_credit(request).await?)
    }

    /// The same, for an account that this browser is signed in to. A take-back leaves the credit there.
    pub async fn bring_credit(
        &self,
        listener: &Listener,
        form: &Fields,
        key: KeyHash,
        most: Micros,
        price: Micros,
    ) -> Result<Micros, Notice> {
        let request = self.request(form, key, most, price);
        let ledger = listener.sales.ledger(self.mode);
        Payer::amount_moved(listener, ledger.bring_credit(request).await?)
    }

    fn request(&self, form: &Fields, key: KeyHash, most: Micros, price: Micros) -> UseCredit {
        let shown = form.get("shown_amount").and_then(|text| text.parse().ok());
        UseCredit {
            payer: self.id,
            key,
            amount: shown.map_or(most, |shown| most.min(shown)),
            price,
            uses: form.get("uses").and_then(|text| text.parse().ok()),
        }
    }

    fn amount_moved(listener: &Listener, outcome: CreditUse) -> Result<Micros, Notice> {
        let (status, text) = match outcome {
            CreditUse::Moved(amount) => {
                listener.sales.payments.sink.books_changed();
                return Ok(amount);
            }
            CreditUse::Already(amount) => return Ok(amount),
            CreditUse::Short { available } => (
                StatusCode::CONFLICT,
                format!("You have {available} that can be moved now."),
            ),
            CreditUse::NotAllowed => (
                StatusCode::GONE,
                "The seller has revoked this key or blocked its buyer.".into(),
            ),
            CreditUse::TooMany => (
                StatusCode::TOO_MANY_REQUESTS,
                "You have moved credit too often today. Try again tomorrow.".into(),
            ),
        };
        Err(Notice::new(status, "No credit was moved", text))
    }

    /// Takes back what is unspent of the credit that was used on one key, or on all.
    pub async fn take_back(
        &self,
        listener: &Listener,
        key: Option<KeyHash>,
    ) -> Result<Micros, Error> {
        let ledger = listener.sales.ledger(self.mode);
        let amount = ledger.take_back(self.id, key).await?;
        if amount.is_positive() {
            listener.sales.payments.sink.books_changed();
        }
        Ok(amount)
    }

    /// The answer to a form that needs a payer, from a browser that has none.
    pub fn unknown() -> Notice {
        Notice::new(
            StatusCode::CONFLICT,
            "This browser has no credit",
            "If you paid in another browser, enter your recovery code at your account.",
        )
    }

    fn cookie(listener: &Listener, mode: Mode) -> Cookie<'_, Payer> {
        // Browsers share cookies between ports, so each Tollbar on one computer needs a name of its own.
        let tag: [u8; 2] = listener.sales.signer.derive("cookie name", &[]);
        let suffix = format!("{}_{}", mode.as_str(), HEXLOWER.encode(&tag));
        Cookie::at(listener, "/").named(&suffix)
    }
}
