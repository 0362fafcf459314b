//! The part of the account page that belongs to the browser's payer rather than to a key: what they paid,
//! where it went, and the ways to take it back.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;
use tollbar_ledger::{Error, KeyHash, KeyUse, PayerCredit, PaymentRecord, Payments};
use tollbar_money::{Micros, Mode};

use super::availability::{self, Scope};
use super::fields::Fields;
use super::history::utc;
use super::holder::Holder;
use super::page::{self, Notice};
use super::payer::{Payer, RecoveryCode};
use crate::listener::Listener;

const MAX_PAYMENTS: u32 = 20;

#[derive(Template)]
#[template(path = "payer_credit.html")]
pub struct PayerSection {
    mode: Mode,
    credit: PayerCredit,
    payments: Vec<PaymentRecord>,
    uses: Vec<KeyUse>,
    recovery_code: String,
    /// The key that the page shows.
    shown_key: Option<KeyHash>,
    /// All that the browser is signed in with. A take-back from these could hand the credit to a link's holder.
    own_keys: Vec<KeyHash>,
    /// Whether credit on the shown key could be spent.
    can_move_here: bool,
}

impl askama::filters::HtmlSafe for PayerSection {}

impl PayerSection {
    /// One for each mode in which this browser has paid. Beside a key, only that of the key's mode.
    pub async fn all(
        listener: &Listener,
        fields: &Fields,
        holder: Option<&Holder>,
    ) -> Result<Vec<PayerSection>, Error> {
        let account = holder.map(|holder| holder.account);
        let shown_key = account.map(|account| account.key);
        let others = holder.iter().flat_map(|holder| &holder.others);
        let own_keys: Vec<_> = others.map(|other| other.key).chain(shown_key).collect();
        let mut sections = Vec::new();
        for payer in payers_of(listener, fields) {
            let mode = payer.mode;
            if account.is_some_and(|account| account.mode != mode) {
                continue;
            }
            let ledger = listener.sales.ledger(mode);
            let payments = ledger
                .payments(Payments::By(payer.id), MAX_PAYMENTS)
                .await?;
            if payments.is_empty() {
                continue;
            }
            let may_buy = availability::may_buy_credit(listener, mode, shown_key, Scope::AnyServer);
            sections.push(PayerSection {
                mode,
                credit: payer.credit(listener, shown_key).await?,
                payments,
                uses: ledger.payer_uses(payer.id).await?,
                recovery_code: payer.recovery_code(listener),
                shown_key,
                own_keys: own_keys.clone(),
                can_move_here: shown_key.is_some() && may_buy.is_ok(),
            });
        }
        Ok(sections)
    }

    fn is_shown(&self, used: &KeyUse) -> bool {
        self.shown_key == Some(used.key)
    }

    fn is_own(&self, used: &KeyUse) -> bool {
        self.own_keys.contains(&used.key)
    }

    fn is_test(&self) -> bool {
        self.mode == Mode::Test
    }
}

/// The browser's payers: of both modes, unless the form names one.
fn payers_of(listener: &Listener, fields: &Fields) -> Vec<Payer> {
    let is_wanted = |mode: &Mode| fields.get("mode").is_none_or(|name| name == mode.as_str());
    let modes = Mode::ALL.into_iter().filter(is_wanted);
    let payers = modes.filter_map(|mode| Payer::of_request(listener, &fields.headers, mode));
    payers.collect()
}

/// Takes back from the key that the field `from` names, or else from all.
pub async fn take_back(
    listener: &Listener,
    fields: &Fields,
    path: &str,
) -> Result<Response, Notice> {
    let payers = payers_of(listener, fields);
    if payers.is_empty() {
        return Err(Payer::unknown());
    }
    let mut moved = Micros::ZERO;
    for payer in payers {
        let Some(key_id) = fields.get("from") else {
            moved += payer.take_back(listener, None).await?;
            continue;
        };
        let ledger = listener.sales.ledger(payer.mode);
        let uses = ledger.payer_uses(payer.id).await?;
        if let Some(used) = uses.iter().find(|used| used.key.key_id() == key_id) {
            moved += payer.take_back(listener, Some(used.key)).await?;
        }
    }
    Ok(page::done(fields, path, json!({ "moved_micros": moved })))
}

/// Moves all that it can to a key. Nobody can send a person this form, so it needs no limit.
pub async fn use_all(
    listener: &Listener,
    fields: &Fields,
    holder: &Holder,
) -> Result<Response, Notice> {
    let mode = holder.account.mode;
    let key = holder.account.key;
    let payer = Payer::of_request(listener, &fields.headers, mode).ok_or_else(Payer::unknown)?;
    availability::may_buy_credit(listener, mode, Some(key), Scope::AnyServer)?;
    let credit = payer.credit(listener, Some(key)).await?;
    let all = credit.here + credit.available;
    let moving = payer.bring_credit(listener, fields, key, credit.available, all);
    let data = json!({ "moved_micros": moving.await? });
    Ok(page::done(fields, &holder.path, data))
}

/// Makes the browser the payer of the recovery code in the field `code`.
pub async fn adopt(listener: &Listener, fields: &Fields, path: &str) -> Result<Response, Notice> {
    let refused = |text| {
        Notice::new(
            StatusCode::CONFLICT,
            "This browser did not take the code",
            text,
        )
    };
    let typed = fields.get("code").unwrap_or_default();
    let code = listener.sales.signer.verify::<RecoveryCode>(typed);
    let payer = code.and_then(|code| code.payer_to_become(listener));
    let payer =
        payer.ok_or_else(|| refused("It is not valid here, or its key has been replaced."))?;
    let is_repeat = Payer::of_request(listener, &fields.headers, payer.mode) == Some(payer);
    if !is_repeat && !payer.can_be_adopted(listener, &fields.headers).await? {
        return Err(refused("It has credit of its own, which it would forget."));
    }
    Ok((
        payer.remember(listener),
        page::done(fields, path, json!({})),
    )
        .into_response())
}

/// For a computer that others use. The recovery code still works.
pub fn forget(listener: &Listener, fields: &Fields, path: &str) -> Response {
    let mut response = Redirect::to(path).into_response();
    for payer in payers_of(listener, fields) {
        response = (payer.forget(listener), response).into_response();
    }
    response
}
