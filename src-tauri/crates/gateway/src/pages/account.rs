//! `/account`: the buyer's own page, and what its forms do.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;
use tollbar_ledger::{Buyer, Caps};
use tollbar_money::Micros;
use tollbar_tokens::keys;

use super::account_page::{AccountPage, SignInPage};
use super::checkout::{Order, Start};
use super::entry::{Entry, Refused};
use super::fields::Fields;
use super::holder::Holder;
use super::page::{self, ACCOUNT_PATH, Notice};
use super::payer::Payer;
use super::sign_in::SignIn;
use super::{new_key, payer_credit};
use crate::auth::sent_key;
use crate::listener::Listener;

pub async fn show(State(listener): State<Arc<Listener>>, request: Request) -> Response {
    page::shown(&listener, request, async |query: &Fields| {
        let mistake = query.get("mistake");
        let mistake = mistake.and_then(|name| serde_json::from_value(name.into()).ok());
        let holder = Holder::to_show(&listener, query).await?;
        let Some(holder) = holder.filter(|_| mistake.is_none()) else {
            return Ok(ask_for_key(&listener, query, mistake).await);
        };
        let payer = Payer::known_or_new(&listener, &query.headers, holder.account.mode);
        let mut page = AccountPage::open(&listener, query, &holder, payer).await?;
        page.form.recall(&listener, query);
        page.caps_mistake = read_caps(query).err();
        let cookie = payer.remember(&listener);
        let shown = if page::wants_json(&query.headers) {
            page::json(StatusCode::OK, page.data(&listener, &holder).await?)
        } else {
            page::html(&listener, StatusCode::OK, &page)
        };
        Ok((cookie, shown).into_response())
    })
    .await
}

pub async fn submit(State(listener): State<Arc<Listener>>, request: Request) -> Response {
    page::submitted(&listener, request, async |fields: &Fields| {
        let listener = &*listener;
        let holder = Holder::named_by(listener, fields).await?;
        let path = holder.as_ref().map_or(ACCOUNT_PATH, |holder| &holder.path);
        let action = fields.get("action").unwrap_or_default();
        // These need no key.
        match action {
            "sign_in" | "recover" => return enter(listener, fields).await,
            "sign_out" => return sign_out(listener, fields).await,
            "take_back" => return payer_credit::take_back(listener, fields, path).await,
            "adopt" => return payer_credit::adopt(listener, fields, path).await,
            "forget" => return Ok(payer_credit::forget(listener, fields, path)),
            _ => {}
        }
        let new_key = fields.get("new_key").filter(|_| action == "new_key");
        // A repeat comes after its old key has ended.
        if let Some(key) = new_key
            && let Some(done) = new_key::repeat(listener, fields, holder.as_ref(), key).await?
        {
            return Ok(done);
        }
        let Some(holder) = &holder else {
            return Ok(refuse(listener, fields, Refused::SignedOut).await);
        };
        match action {
            "new_key" => match new_key {
                Some(key) => new_key::confirm(listener, fields, holder, key).await,
                None => new_key::begin(listener, fields, holder).await,
            },
            "use_credit" => payer_credit::use_all(listener, fields, holder).await,
            "set_caps" => set_caps(listener, fields, holder).await,
            "disconnect" => disconnect(listener, fields, holder).await,
            "pair" => pair(listener, fields, holder),
            _ => top_up(listener, fields, holder).await,
        }
    })
    .await
}

async fn ask_for_key(listener: &Listener, query: &Fields, mistake: Option<Refused>) -> Response {
    if page::wants_json(&query.headers) {
        let error = "Send a valid key as Authorization: Bearer KEY.";
        return page::json(StatusCode::UNAUTHORIZED, json!({ "error": error }));
    }
    let status = match sent_key::in_headers(&query.headers) {
        Some(_) => StatusCode::UNAUTHORIZED,
        None => StatusCode::OK,
    };
    let page = SignInPage::open(listener, query, mistake).await;
    page::html(listener, status, &page)
}

async fn refuse(listener: &Listener, form: &Fields, refused: Refused) -> Response {
    if page::wants_json(&form.headers) {
        return page::json(refused.status(), json!({ "error": refused.text() }));
    }
    if form.is_navigation() {
        return Redirect::to(&path_telling(refused)).into_response();
    }
    let page = SignInPage::open(listener, form, Some(refused)).await;
    page::html(listener, refused.status(), &page)
}

fn path_telling(refused: Refused) -> String {
    let name = json!(refused);
    let name = name.as_str().unwrap_or_default();
    format!("{ACCOUNT_PATH}?mistake={name}")
}

async fn enter(listener: &Listener, form: &Fields) -> Result<Response, Notice> {
    let mut boxes = ["key", "code"]
        .into_iter()
        .filter_map(|name| form.get(name));
    let typed = boxes.find(|typed| !keys::tidy(typed).is_empty());
    let entry = match Entry::read(listener, form, typed.unwrap_or_default()).await {
        Ok(entry) => entry,
        Err(Refused::Key) if form.get("action") == Some("recover") => {
            return Ok(refuse(listener, form, Refused::RecoveryCode).await);
        }
        Err(refused) => return Ok(refuse(listener, form, refused).await),
    };
    if let Err(refused) = entry.redeem(listener, form).await {
        return Ok(refuse(listener, form, refused).await);
    }
    if let Some(code) = entry.recovery_code() {
        return new_key::recovered(listener, form, code).await;
    }
    let cookie = SignIn::begin(listener, &form.headers, entry.account).await;
    Ok((cookie, Redirect::to(ACCOUNT_PATH)).into_response())
}

/// It forgets the payer too, or the next person at this browser could take their credit.
async fn sign_out(listener: &Listener, form: &Fields) -> Result<Response, Notice> {
    let cookie = SignIn::end(listener, &form.headers).await?;
    Ok((cookie, payer_credit::forget(listener, form, ACCOUNT_PATH)).into_response())
}

async fn top_up(listener: &Listener, form: &Fields, holder: &Holder) -> Result<Response, Notice> {
    let payer = Payer::of_form(listener, form, holder.account.mode);
    let mut page = AccountPage::open(listener, form, holder, payer).await?;
    let Some(choice) = page.form.choose(listener, form) else {
        return Ok(page.form.refuse(listener, form, &page));
    };
    let order = Order {
        checkout: payer.id.new_checkout(),
        payer,
        key: holder.account.key,
        choice,
        start: Start::Account,
        link: None,
        form_url: format!("{}{}", listener.origin(), holder.path),
    };
    Ok(order.open(listener).await?.into_response())
}

/// An empty field is no cap.
fn read_caps(fields: &Fields) -> Result<Caps, String> {
    let read = |name: &str| {
        let typed = fields.get(name).unwrap_or_default().trim();
        if typed.is_empty() {
            return Ok(None);
        }
        match typed.parse::<Micros>() {
            Ok(cap) if cap.is_positive() => Ok(Some(cap)),
            Ok(_) => Err("A cap must be more than zero. Leave it empty for no cap.".to_owned()),
            Err(error) => Err(error.to_string()),
        }
    };
    Ok(Caps {
        per_day: read("per_day")?,
        per_call: read("per_call")?,
    })
}

async fn set_caps(listener: &Listener, form: &Fields, holder: &Holder) -> Result<Response, Notice> {
    let buyer = buyer_of(listener, holder)?;
    let mut caps = match read_caps(form) {
        Ok(caps) => caps,
        Err(_) if form.is_navigation() => {
            let query = form.as_query(&["account", "per_day", "per_call"]);
            return Ok(Redirect::to(&format!("{ACCOUNT_PATH}?{query}#caps")).into_response());
        }
        Err(mistake) => {
            let notice = Notice::new(StatusCode::BAD_REQUEST, "The caps were not saved", mistake);
            return Err(notice.onward("Try again", &holder.path));
        }
    };
    // A program may send only the cap that it changes.
    if form.get("per_day").is_none() {
        caps.per_day = buyer.caps.per_day;
    }
    if form.get("per_call").is_none() {
        caps.per_call = buyer.caps.per_call;
    }
    let ledger = listener.sales.ledger(holder.account.mode);
    ledger.set_caps(buyer.id, caps).await?;
    listener.sales.payments.sink.books_changed();
    let data = json!({ "cap_per_day_micros": caps.per_day, "cap_per_call_micros": caps.per_call });
    Ok(page::done(form, &format!("{}#caps", holder.path), data))
}

async fn disconnect(
    listener: &Listener,
    form: &Fields,
    holder: &Holder,
) -> Result<Response, Notice> {
    let id = form.get("connection").and_then(|id| id.parse().ok());
    let id = id.ok_or_else(|| {
        let text = "The form field \"connection\" must be the id of one.";
        Notice::new(StatusCode::BAD_REQUEST, "No app was disconnected", text)
    })?;
    let ledger = listener.sales.ledger(holder.account.mode);
    ledger.end_connection(holder.account.key, id).await?;
    if holder.buyer(listener).is_none() {
        return retire(listener, form, holder).await;
    }
    listener.sales.payments.sink.books_changed();
    Ok(page::done(
        form,
        &holder.path,
        json!({ "key_retired": false }),
    ))
}

/// An unpaid key's endings are not on disk, so its app could come back and spend a later payment. The key is
/// given up instead: its other apps must sign in again, and the browser no longer offers it to them.
async fn retire(listener: &Listener, form: &Fields, holder: &Holder) -> Result<Response, Notice> {
    let key = holder.account.key;
    let ledger = listener.sales.ledger(holder.account.mode);
    for record in ledger.connections(key) {
        ledger.end_connection(key, record.connection.id).await?;
    }
    let cookie = SignIn::leave(listener, &form.headers, key).await?;
    let data = json!({ "key_retired": true, "message": Refused::KeyRetired.text() });
    let done = page::done(form, &path_telling(Refused::KeyRetired), data);
    Ok((cookie, done).into_response())
}

fn pair(listener: &Listener, form: &Fields, holder: &Holder) -> Result<Response, Notice> {
    buyer_of(listener, holder)?;
    let account = holder.account;
    let pairings = &listener.shared.pairings;
    let pairing = pairings.begin(account.mode, account.key, listener.sales.now_ms());
    let data = json!({
        "pairing_code": pairing.code.to_string(),
        "expires_at_ms": pairing.expires_at_ms,
    });
    Ok(page::done(form, &format!("{}#pairing", holder.path), data))
}

fn buyer_of(listener: &Listener, holder: &Holder) -> Result<Buyer, Notice> {
    holder.buyer(listener).ok_or_else(|| {
        let title = "This key has no credit yet";
        let notice = Notice::new(StatusCode::CONFLICT, title, "Add some first.");
        notice.onward("Go to your account", &holder.path)
    })
}
