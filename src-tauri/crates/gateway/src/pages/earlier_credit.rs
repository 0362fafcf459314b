//! What a browser has paid in chats before it had an account. The consent page offers to bring it along.

use axum::http::HeaderMap;
use tollbar_money::{Micros, Mode};

use super::availability::{self, Scope};
use super::fields::Fields;
use super::payer::Payer;
use super::sign_in::Account;
use crate::listener::Listener;

/// Zero too if the ledger cannot be read, since an app can be connected without it.
pub async fn amount(listener: &Listener, request: &HeaderMap, mode: Mode) -> Micros {
    let Some(payer) = Payer::of_request(listener, request, mode) else {
        return Micros::ZERO;
    };
    if availability::may_buy_credit(listener, mode, None, Scope::AnyServer).is_err() {
        return Micros::ZERO;
    }
    let credit = payer.credit(listener, None).await;
    credit.map_or(Micros::ZERO, |credit| credit.available)
}

/// Moves no more than the form showed. What does not move now is offered again at the app's first payment link.
pub async fn bring(listener: &Listener, form: &Fields, account: &Account) {
    let Some(payer) = Payer::of_request(listener, &form.headers, account.mode) else {
        return;
    };
    let all = amount(listener, &form.headers, account.mode).await;
    let _ = payer
        .bring_credit(listener, form, account.key, all, Micros::ZERO)
        .await;
}
