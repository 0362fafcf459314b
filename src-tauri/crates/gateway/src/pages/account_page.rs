//! What the account shows: a key's balance, history, apps and caps, or else the way in.

use askama::Template;
use serde::Serialize;
use tollbar_ledger::{
    CallId, CallQuery, CallRecord, Caps, ConnectionRecord, Error, PaymentRecord, Payments,
};
use tollbar_limits::MINUTE_MS;
use tollbar_money::{Micros, Mode};

use super::availability::Scope;
use super::checkout::account_path;
use super::credit_form::{CreditForm, FormData};
use super::entry::{self, Refused};
use super::fields::Fields;
use super::history::{HistoryLine, signed, utc};
use super::holder::Holder;
use super::page::{ACCOUNT_PATH, Page};
use super::payer::Payer;
use super::payer_credit::PayerSection;
use super::sign_in::Account;
use crate::listener::Listener;

const ROWS: u32 = 100;

#[derive(Template)]
#[template(path = "sign_in.html")]
pub struct SignInPage {
    mistake: Option<Refused>,
    attempt: String,
    payers: Vec<PayerSection>,
}

impl SignInPage {
    pub async fn open(
        listener: &Listener,
        fields: &Fields,
        mistake: Option<Refused>,
    ) -> SignInPage {
        let payers = PayerSection::all(listener, fields, None).await;
        SignInPage {
            mistake,
            attempt: entry::new_attempt(),
            payers: payers.unwrap_or_default(),
        }
    }
}

impl Page for SignInPage {
    fn title(&self) -> String {
        "Your account".into()
    }
}

#[derive(Template)]
#[template(path = "account.html")]
pub struct AccountPage {
    pub form: CreditForm,
    /// Why the caps that were typed were not saved.
    pub caps_mistake: Option<String>,
    key_id: String,
    /// `None` until the key has been paid for.
    buyer: Option<String>,
    balance: Micros,
    history: Vec<HistoryLine>,
    /// The sum of what is too old for `history`.
    earlier: Option<Micros>,
    payments: Vec<PaymentRecord>,
    caps: Caps,
    apps: Vec<App>,
    pairing: Option<ShownPairing>,
    payers: Vec<PayerSection>,
    /// What this browser has paid and is on other keys. After signing out, only the recovery code reaches it.
    credit_elsewhere: Micros,
    others: Vec<Account>,
    attempt: String,
}

#[derive(Serialize)]
struct App {
    id: String,
    name: String,
    /// `None` if the seller has removed it.
    server: Option<String>,
    last_used_ms: i64,
}

struct ShownPairing {
    code: String,
    /// Where the other device enters it.
    url: String,
    minutes_left: i64,
}

#[derive(Serialize)]
pub struct AccountData<'a> {
    buyer: Option<&'a str>,
    mode: Mode,
    balance_micros: Micros,
    history: &'a [HistoryLine],
    earlier_micros: Micros,
    calls: Vec<CallData>,
    payments: Vec<PaymentData<'a>>,
    connections: &'a [App],
    cap_per_day_micros: Option<Micros>,
    cap_per_call_micros: Option<Micros>,
    #[serde(flatten)]
    form: FormData,
}

#[derive(Serialize)]
struct CallData {
    call_id: CallId,
    at_ms: i64,
    server: String,
    name: String,
    charged_micros: Micros,
    refunded: bool,
}

#[derive(Serialize)]
struct PaymentData<'a> {
    at_ms: i64,
    rail: &'a str,
    credited_micros: Option<Micros>,
    refunded_micros: Micros,
}

impl Page for AccountPage {
    fn title(&self) -> String {
        "Your account".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.form.mode())
    }
}

impl AccountPage {
    pub async fn open(
        listener: &Listener,
        fields: &Fields,
        holder: &Holder,
        payer: Payer,
    ) -> Result<AccountPage, Error> {
        let Account { mode, key, .. } = holder.account;
        let ledger = listener.sales.ledger(mode);
        let mut form = CreditForm::new(listener, payer, Some(key), Scope::AnyServer, None);
        form.account = Some(key.key_id());
        let connections = ledger.connections(key).into_iter();
        let mut page = AccountPage {
            form,
            caps_mistake: None,
            key_id: key.key_id(),
            buyer: None,
            balance: Micros::ZERO,
            history: Vec::new(),
            earlier: None,
            payments: Vec::new(),
            caps: Caps::default(),
            apps: connections
                .map(|record| App::of(listener, mode, record))
                .collect(),
            pairing: ShownPairing::of(listener, holder.account),
            payers: PayerSection::all(listener, fields, Some(holder)).await?,
            credit_elsewhere: payer.credit(listener, Some(key)).await?.available,
            others: holder.others.clone(),
            attempt: entry::new_attempt(),
        };
        if let Some(buyer) = holder.buyer(listener) {
            let statement = ledger.statement(buyer.id, ROWS).await?;
            page.buyer = Some(buyer.public_id.to_string());
            page.balance = statement.balance;
            page.history = statement.lines.iter().map(HistoryLine::of).collect();
            page.earlier = statement.earlier;
            page.payments = ledger.payments(Payments::Of(buyer.id), ROWS).await?;
            page.caps = buyer.caps;
        }
        Ok(page)
    }

    pub async fn data(
        &self,
        listener: &Listener,
        holder: &Holder,
    ) -> Result<AccountData<'_>, Error> {
        let mode = self.form.mode();
        let mut calls = Vec::new();
        if let Some(buyer) = holder.buyer(listener) {
            let query = CallQuery {
                buyer: Some(buyer.id),
                ..CallQuery::default()
            };
            let ledger = listener.sales.ledger(mode);
            calls = ledger.calls(&query, None, ROWS).await?.calls;
        }
        Ok(AccountData {
            buyer: self.buyer.as_deref(),
            mode,
            balance_micros: self.balance,
            history: &self.history,
            earlier_micros: self.earlier.unwrap_or_default(),
            calls: calls.iter().map(CallData::of).collect(),
            payments: self.payments.iter().map(PaymentData::of).collect(),
            connections: &self.apps,
            cap_per_day_micros: self.caps.per_day,
            cap_per_call_micros: self.caps.per_call,
            form: self.form.data(),
        })
    }

    /// They are not in the balance yet.
    fn held_payments(&self) -> impl Iterator<Item = &PaymentRecord> {
        let payments = self.payments.iter();
        payments
            .filter(|payment| payment.credited.is_none() && payment.taken_back < payment.collected)
    }

    fn has_caps(&self) -> bool {
        self.caps.per_day.is_some() || self.caps.per_call.is_some()
    }

    fn typed(cap: &Option<Micros>) -> String {
        cap.map(Micros::decimal).unwrap_or_default()
    }

    fn path_of(account: &Account) -> String {
        account_path(account.key)
    }
}

impl App {
    fn of(listener: &Listener, mode: Mode, record: ConnectionRecord) -> App {
        let server = listener.server_by_id(record.connection.server, mode);
        App {
            id: record.connection.id.to_string(),
            name: record.connection.app.to_string(),
            server: server.map(|server| server.terms.name.clone()),
            last_used_ms: record.last_used_ms,
        }
    }
}

impl ShownPairing {
    fn of(listener: &Listener, account: Account) -> Option<ShownPairing> {
        let now_ms = listener.sales.now_ms();
        let pairing = listener.shared.pairings.of_key(account.key, now_ms)?;
        Some(ShownPairing {
            code: pairing.code.to_string(),
            url: format!("{}{ACCOUNT_PATH}", listener.origin()),
            minutes_left: (pairing.expires_at_ms - now_ms + MINUTE_MS - 1) / MINUTE_MS,
        })
    }
}

impl CallData {
    fn of(call: &CallRecord) -> CallData {
        CallData {
            call_id: call.id,
            at_ms: call.at_ms,
            server: call.product.server_name.clone(),
            name: call.product.name.clone(),
            charged_micros: call.charged,
            refunded: call.is_returned,
        }
    }
}

impl PaymentData<'_> {
    fn of(payment: &PaymentRecord) -> PaymentData<'_> {
        PaymentData {
            at_ms: payment.at_ms,
            rail: &payment.rail,
            credited_micros: payment.credited,
            refunded_micros: payment.taken_back,
        }
    }
}
