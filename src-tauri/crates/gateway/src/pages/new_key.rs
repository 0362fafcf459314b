//! Handing over a new key: one that replaces another, or one that a recovery code has moved credit to.
//!
//! The key is stored nowhere. A cookie says how to work it out again, so its page shows the same key after
//! Back or a reload, for as long as the browser is signed in.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tollbar_ledger::{Error, KeyHash};
use tollbar_money::{Micros, Mode};
use tollbar_tokens::{BuyerKey, Token, keys};

use super::checkout::account_path;
use super::cookies::Cookie;
use super::fields::{Fields, Segment};
use super::holder::Holder;
use super::page::{self, ACCOUNT_PATH, Notice, Page};
use super::payer::RecoveryCode;
use super::sign_in::{Account, SignIn};
use crate::listener::Listener;

const SOURCE_DAYS: i64 = 1;

/// What a new key is worked out from. It is filed under the id of the replaced key, or of the recovered one.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Source {
    Replacement {
        mode: Mode,
        old: KeyHash,
        at_ms: i64,
        random: [u8; 8],
    },
    Recovery(RecoveryCode),
}

impl Token for Source {
    const PURPOSE: &'static str = "new_key";
}

impl Source {
    fn cookie<'a>(listener: &'a Listener, key_id: &str) -> Cookie<'a, Source> {
        Cookie::at(listener, ACCOUNT_PATH).named(key_id)
    }

    fn replaces(self, key: KeyHash) -> bool {
        matches!(self, Source::Replacement { old, .. } if old == key)
    }

    async fn key(self, listener: &Listener) -> Result<BuyerKey, Error> {
        let successors = &listener.sales.successors;
        match self {
            Source::Replacement {
                mode,
                old,
                at_ms,
                random,
            } => successors.replacement_from(mode, old, at_ms, random).await,
            Source::Recovery(code) => Ok(successors.recovered(code.mode, code.checkout)),
        }
    }
}

#[derive(Clone, Copy)]
enum Step {
    /// The buyer has yet to confirm that the key is saved.
    Draft {
        old: KeyHash,
    },
    Replaced,
    Recovered,
}

#[derive(Template)]
#[template(path = "new_key.html")]
struct NewKeyPage<'a> {
    mode: Mode,
    key: &'a str,
    step: Step,
    balance: Micros,
    /// The recovery code whose payer this browser can become.
    code_to_adopt: Option<String>,
}

impl Page for NewKeyPage<'_> {
    fn title(&self) -> String {
        "Your new key".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.mode)
    }
}

impl<'a> NewKeyPage<'a> {
    fn new(listener: &Listener, mode: Mode, key: &'a str, step: Step) -> NewKeyPage<'a> {
        NewKeyPage {
            mode,
            key,
            step,
            balance: listener.sales.ledger(mode).balance_of(KeyHash::of(key)),
            code_to_adopt: None,
        }
    }

    async fn recovered(
        listener: &Listener,
        fields: &Fields,
        code: RecoveryCode,
        key: &'a str,
    ) -> Result<NewKeyPage<'a>, Error> {
        let payer = code.payer();
        let mut page = NewKeyPage::new(listener, code.mode, key, Step::Recovered);
        if payer.can_be_adopted(listener, &fields.headers).await? {
            page.code_to_adopt = Some(payer.recovery_code(listener));
        }
        Ok(page)
    }

    fn message(&self) -> String {
        match self.step {
            Step::Draft { .. } => "Save it first. Once you confirm, your credit and history move to it, the old key stops working, and your apps must sign in again. If a recovery code gave you the old key, that code will not bring this credit back.".into(),
            Step::Replaced => "Your old key no longer works. Your credit and history are on this one.".into(),
            Step::Recovered => format!("This is your recovery code's key. It has {} now. Apps that used this credit must be connected again, to this account, and spending caps set again.", self.balance),
        }
    }

    /// The account of the key that works now.
    fn account_path(&self) -> String {
        match self.step {
            Step::Draft { old } => account_path(old),
            _ => account_path(KeyHash::of(self.key)),
        }
    }

    fn respond(&self, listener: &Listener, fields: &Fields) -> Response {
        let data = || json!({ "key": self.key, "message": self.message(), "balance_micros": self.balance });
        page::either(listener, &fields.headers, self, data)
    }

    /// Signs the browser in with the key. `key_id` names the page that can show it again, if there is one.
    async fn hand_over(
        &self,
        listener: &Listener,
        form: &Fields,
        key_id: Option<&str>,
    ) -> Response {
        let account = Account::new(listener, self.mode, KeyHash::of(self.key));
        let cookie = SignIn::begin(listener, &form.headers, account).await;
        match key_id.filter(|_| form.is_navigation() && form.has_cookies()) {
            Some(key_id) => (cookie, to_page(key_id)).into_response(),
            None => (cookie, self.respond(listener, form)).into_response(),
        }
    }
}

fn to_page(key_id: &str) -> Redirect {
    Redirect::to(&format!("{ACCOUNT_PATH}/key/{key_id}"))
}

/// A person sees the new key before the old one ends, so that a lost page locks nobody out.
pub async fn begin(
    listener: &Listener,
    form: &Fields,
    holder: &Holder,
) -> Result<Response, Notice> {
    let Account { mode, key: old, .. } = holder.account;
    let cookie = Source::cookie(listener, &old.key_id());
    let earlier = cookie.get(&form.headers);
    // A neighbouring host can set this cookie, and would know the key of a source that is not the holder's.
    let earlier = earlier.filter(|source| source.replaces(old));
    let source = earlier.unwrap_or_else(|| Source::Replacement {
        mode,
        old,
        at_ms: listener.sales.now_ms(),
        random: rand::random(),
    });
    let key = source.key(listener).await?;
    if page::wants_json(&form.headers) {
        return confirm(listener, form, holder, key.reveal()).await;
    }
    let cookie = cookie.set(&source, SOURCE_DAYS);
    if form.is_navigation() {
        return Ok((cookie, to_page(&old.key_id())).into_response());
    }
    let page = NewKeyPage::new(listener, mode, key.reveal(), Step::Draft { old });
    Ok((cookie, page.respond(listener, form)).into_response())
}

pub async fn confirm(
    listener: &Listener,
    form: &Fields,
    holder: &Holder,
    typed: &str,
) -> Result<Response, Notice> {
    let old = holder.account;
    let new = Account::of_key(listener, typed).await;
    if let Some(new) = new.filter(|new| new.mode == old.mode) {
        let ledger = listener.sales.ledger(old.mode);
        if ledger.replace_key(old.key, new.key).await? {
            listener.sales.payments.sink.books_changed();
        }
    }
    // Of two clicks at once, only one has made the change, and both get its answer.
    let done = repeat(listener, form, Some(holder), typed).await?;
    done.ok_or_else(|| {
        let text = "It has no credit yet, or was replaced by another key meanwhile.";
        Notice::new(StatusCode::CONFLICT, "The key was not replaced", text)
    })
}

/// The answer to a replacement that has been made. `None` if this key has not replaced the holder's.
pub async fn repeat(
    listener: &Listener,
    form: &Fields,
    holder: Option<&Holder>,
    typed: &str,
) -> Result<Option<Response>, Notice> {
    let key = keys::tidy(typed);
    let Some(mode) = keys::claimed_mode(key) else {
        return Ok(None);
    };
    let ledger = listener.sales.ledger(mode);
    let Some(new) = ledger.key(KeyHash::of(key)) else {
        return Ok(None);
    };
    let line = ledger.line_of(new.hash).await?;
    let holders_line = match holder {
        Some(holder) => ledger.line_of(holder.account.key).await?,
        None => line,
    };
    if line == new.hash || line != holders_line {
        return Ok(None);
    }
    if new.revoked {
        return Err(outdated());
    }
    let mut key_id = form.get("account");
    if let Some(id) = key_id
        && !can_show_again(listener, form, id, new.hash).await?
    {
        key_id = None;
    }
    let page = NewKeyPage::new(listener, mode, key, Step::Replaced);
    Ok(Some(page.hand_over(listener, form, key_id).await))
}

async fn can_show_again(
    listener: &Listener,
    form: &Fields,
    key_id: &str,
    key: KeyHash,
) -> Result<bool, Error> {
    match Source::cookie(listener, key_id).get(&form.headers) {
        Some(source) => Ok(source.key(listener).await?.hash() == key),
        None => Ok(false),
    }
}

fn outdated() -> Notice {
    let text = "The key that was shown here has been replaced or revoked since.";
    Notice::new(StatusCode::GONE, "This key no longer works", text)
}

/// Shows the key that a code has moved its credit to. The code may be someone else's, so the browser becomes its
/// payer only in a further step.
pub async fn recovered(
    listener: &Listener,
    form: &Fields,
    code: RecoveryCode,
) -> Result<Response, Notice> {
    let source = Source::Recovery(code);
    let key = source.key(listener).await?;
    let key_id = key.hash().key_id();
    let source_cookie = Source::cookie(listener, &key_id).set(&source, SOURCE_DAYS);
    let page = NewKeyPage::recovered(listener, form, code, key.reveal()).await?;
    let response = page.hand_over(listener, form, Some(&key_id)).await;
    Ok((source_cookie, response).into_response())
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    Segment(key_id): Segment,
    request: Request,
) -> Response {
    page::shown(&listener, request, async |query: &Fields| {
        let source = Source::cookie(&listener, &key_id).get(&query.headers);
        let sign_in = SignIn::of_request(&listener, &query.headers).await?;
        let (Some(source), Some(sign_in)) = (source, sign_in) else {
            return Ok(Redirect::to(ACCOUNT_PATH).into_response());
        };
        let key = source.key(&listener).await?;
        let has_key = sign_in.has(key.hash());
        let page = |mode, step| NewKeyPage::new(&listener, mode, key.reveal(), step);
        let page = match source {
            Source::Replacement { mode, .. } if has_key => page(mode, Step::Replaced),
            Source::Replacement { mode, old, .. } if sign_in.has(old) => {
                page(mode, Step::Draft { old })
            }
            Source::Recovery(code) if has_key => {
                NewKeyPage::recovered(&listener, query, code, key.reveal()).await?
            }
            _ => return Err(outdated()),
        };
        Ok(page.respond(&listener, query))
    })
    .await
}
