//! A buyer's own page: balance, history, more credit and a new key. Only the key opens it.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tollbar_ledger::{
    CallQuery, CallRecord, CheckoutId, KeyHash, PaymentRecord, Payments, Recovery,
};
use tollbar_money::{Micros, Mode};
use tollbar_tokens::{Token, keys};

use super::availability::Scope;
use super::checkout::{CreditForm, Start, Ticket};
use super::fields::Fields;
use super::page::{self, ACCOUNT_PATH, Notice, Page};
use super::sign_in::{Account, SignIn};
use crate::auth::sent_key;
use crate::listener::Listener;

const ROWS: u32 = 100;

/// Moves what is unspent of one payment to a new key. Buyers keep these, so the layout must not change.
#[derive(Serialize, Deserialize)]
pub struct RecoveryCode {
    pub mode: Mode,
    pub checkout: CheckoutId,
}

impl Token for RecoveryCode {
    const PURPOSE: &'static str = "recovery";
    const PREFIX: &'static str = "tb_recovery_";
}

/// The key in the request's headers, or else the one that its browser signed in with last.
async fn account_of(listener: &Listener, headers: &HeaderMap) -> Result<Option<Account>, Notice> {
    if let Some(key) = sent_key::in_headers(headers) {
        return Ok(Account::of_key(listener, key).await);
    }
    let sign_in = SignIn::of_request(listener, headers).await?;
    Ok(sign_in.and_then(|sign_in| sign_in.accounts().first().copied()))
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    mistake: Option<&'static str>,
}

#[derive(Template)]
#[template(path = "new_key.html")]
struct NewKey<'a> {
    key: &'a str,
    /// `None` while the buyer has yet to confirm that the key is saved.
    done: Option<String>,
}

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage {
    mode: Mode,
    /// `None` until the key has been paid for.
    buyer: Option<String>,
    balance: Micros,
    calls: Vec<CallRecord>,
    payments: Vec<PaymentRecord>,
    form: CreditForm,
}

impl AccountPage {
    async fn open(
        listener: &Listener,
        Account { mode, key, .. }: Account,
    ) -> Result<AccountPage, Notice> {
        let (ledger, mut calls, mut payments) =
            (listener.sales.ledger(mode), Vec::new(), Vec::new());
        let buyer = ledger.key(key).map(|key| key.buyer);
        if let Some(buyer) = &buyer {
            calls = ledger
                .calls(
                    &CallQuery {
                        buyer: Some(buyer.id),
                        ..CallQuery::default()
                    },
                    None,
                    ROWS,
                )
                .await?
                .calls;
            payments = ledger.payments(Payments::Of(buyer.id), ROWS).await?;
        }
        Ok(AccountPage {
            balance: buyer
                .as_ref()
                .map_or(Micros::ZERO, |buyer| buyer.funds().balance()),
            buyer: buyer.map(|buyer| buyer.public_id.to_string()),
            form: CreditForm::new(listener, mode, Some(key), Scope::AnyServer, None),
            mode,
            calls,
            payments,
        })
    }

    fn to_json(&self) -> serde_json::Value {
        let calls = self.calls.iter().map(|call| {
            json!({ "call_id": call.id, "at_ms": call.at_ms, "server": call.product.server_name, "name": call.product.name,
 "charged_micros": call.charged, "refunded": call.is_returned })
        });
        let payments = self.payments.iter().map(|payment| {
            json!({ "at_ms": payment.at_ms, "rail": payment.rail, "credited_micros": payment.credited, "refunded_micros": payment.taken_back })
        });
        let (calls, payments): (Vec<_>, Vec<_>) = (calls.collect(), payments.collect());
        let own = json!({ "buyer": self.buyer, "mode": self.mode, "balance_micros": self.balance, "calls": calls, "payments": payments });
        page::merged(own, self.form.to_json())
    }
}

fn utc(at_ms: &i64) -> String {
    jiff::Timestamp::from_millisecond(*at_ms)
        .unwrap_or_default()
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}

fn signed_out(listener: &Listener, headers: &HeaderMap, mistake: Option<&'static str>) -> Response {
    match (page::wants_json(headers), mistake) {
        (true, _) => page::json(
            StatusCode::UNAUTHORIZED,
            json!({ "error": mistake.unwrap_or("Send a valid key as Authorization: Bearer KEY.") }),
        ),
        (false, None) if sent_key::in_headers(headers).is_none() => {
            page::html(listener, StatusCode::OK, &SignInPage { mistake })
        }
        (false, _) => page::html(listener, StatusCode::UNAUTHORIZED, &SignInPage { mistake }),
    }
}

pub async fn show(State(listener): State<Arc<Listener>>, headers: HeaderMap) -> Response {
    let shown = async {
        let Some(holder) = account_of(&listener, &headers).await? else {
            return Ok(signed_out(&listener, &headers, None));
        };
        let account = AccountPage::open(&listener, holder).await?;
        Ok::<_, Notice>(page::either(&listener, &headers, &account, || {
            account.to_json()
        }))
    };
    shown
        .await
        .unwrap_or_else(|notice| notice.respond(&listener, &headers))
}

pub async fn submit(State(listener): State<Arc<Listener>>, request: Request) -> Response {
    page::submitted(&listener, request, async |fields: &Fields| {
        match (
            fields.get("action"),
            account_of(&listener, &fields.headers).await?,
        ) {
            (Some("sign_in"), _) => Ok(sign_in(&listener, fields).await),
            (Some("sign_out"), _) => {
                let cookie = SignIn::end(&listener, &fields.headers).await?;
                Ok((cookie, Redirect::to(ACCOUNT_PATH)).into_response())
            }
            (Some("recover"), _) => recover(&listener, fields).await,
            (_, None) => Ok(signed_out(
                &listener,
                &fields.headers,
                Some("Enter your key first."),
            )),
            (Some("new_key"), Some(holder)) => replace_key(&listener, holder, fields).await,
            (_, Some(holder)) => top_up(&listener, holder, fields).await,
        }
    })
    .await
}

async fn sign_in(listener: &Listener, fields: &Fields) -> Response {
    let typed = keys::tidy(fields.get("key").unwrap_or_default());
    let Some(account) = Account::of_key(listener, typed).await else {
        return signed_out(
            &listener,
            &fields.headers,
            Some("That key is not valid here, or has been replaced."),
        );
    };
    let cookie = SignIn::begin(listener, &fields.headers, account).await;
    (cookie, Redirect::to(ACCOUNT_PATH)).into_response()
}

async fn top_up(listener: &Listener, holder: Account, fields: &Fields) -> Result<Response, Notice> {
    let mut account = AccountPage::open(listener, holder).await?;
    let Some(choice) = account.form.choose(fields) else {
        return Ok(account.form.refuse(listener, fields, &account));
    };
    Ticket {
        checkout: CheckoutId(rand::random()),
        mode: holder.mode,
        key: holder.key,
        start: Start::Account,
    }
    .open(listener, choice, None)
    .await
    .map(IntoResponse::into_response)
}

/// A person sees the new key before the old one ends, so that a lost page locks nobody out.
async fn replace_key(
    listener: &Listener,
    old: Account,
    fields: &Fields,
) -> Result<Response, Notice> {
    let minted = listener
        .sales
        .successors
        .replacement(old.mode, old.key)
        .await?;
    let key = fields.get("new_key").unwrap_or(minted.reveal());
    if fields.get("new_key").is_none() && !page::wants_json(&fields.headers) {
        return Ok(page::html(
            listener,
            StatusCode::OK,
            &NewKey { key, done: None },
        ));
    }
    let refused = || {
        Notice::new(
            StatusCode::CONFLICT,
            "The key was not replaced",
            "It has no credit yet, or was replaced already.",
        )
    };
    let new = Account::of_key(listener, key)
        .await
        .filter(|new| new.mode == old.mode)
        .ok_or_else(refused)?;
    listener
        .sales
        .ledger(old.mode)
        .replace_key(old.key, new.key)
        .await?
        .then_some(())
        .ok_or_else(refused)?;
    listener.sales.payments.sink.books_changed();
    let done = "Your old key no longer works. Your credit and history are on this one.";
    Ok(hand_over(listener, fields, new.mode, key, done.into()).await)
}

/// The same code always gives the same key, so reloading the page loses nothing.
async fn recover(listener: &Listener, fields: &Fields) -> Result<Response, Notice> {
    let code = listener
        .sales
        .signer
        .verify::<RecoveryCode>(keys::tidy(fields.get("code").unwrap_or_default()));
    let Some(RecoveryCode { mode, checkout }) = code else {
        return Ok(signed_out(
            &listener,
            &fields.headers,
            Some("That recovery code is not valid here."),
        ));
    };
    let key = listener.sales.successors.recovered(mode, checkout);
    let refused = |text| {
        Err(Notice::new(
            StatusCode::CONFLICT,
            "There is nothing to recover",
            text,
        ))
    };
    match listener
        .sales
        .ledger(mode)
        .recover(checkout, key.hash())
        .await?
    {
        Recovery::Moved(_) if Account::of_key(listener, key.reveal()).await.is_none() => {
            refused("This code has been used, and its key replaced.")
        }
        Recovery::Moved(amount) => {
            listener.sales.payments.sink.books_changed();
            let done = format!("{amount} of unspent credit has moved to this key.");
            Ok(hand_over(listener, fields, mode, key.reveal(), done).await)
        }
        Recovery::NothingLeft => refused("That payment's credit has been spent or refunded."),
        Recovery::NotAllowed => {
            refused("The seller manages the key that this payment was for. Ask them.")
        }
        Recovery::InUse => {
            refused("Calls are using that credit right now. Try again when they have ended.")
        }
    }
}

async fn hand_over(
    listener: &Listener,
    fields: &Fields,
    mode: Mode,
    key: &str,
    done: String,
) -> Response {
    let page = NewKey {
        key,
        done: Some(done),
    };
    let cookie = SignIn::begin(
        listener,
        &fields.headers,
        Account::new(listener, mode, KeyHash::of(keys::tidy(key))),
    )
    .await;
    (
        cookie,
        page::either(
            listener,
            &fields.headers,
            &page,
            || json!({ "key": key, "message": page.done }),
        ),
    )
        .into_response()
}

impl Page for AccountPage {
    fn title(&self) -> String {
        "Your account".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.mode)
    }
}

impl Page for SignInPage {
    fn title(&self) -> String {
        "Your account".into()
    }
}

impl Page for NewKey<'_> {
    fn title(&self) -> String {
        "Your new key".into()
    }
}
