//! The page behind a 402's link. Whoever holds a link learns a price, and what they themselves have paid:
//! no key, no balance, no history.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;
use tollbar_ledger::{Count, PayerCredit, Product};
use tollbar_money::{Micros, Mode};
use tollbar_payments::PaymentStep;
use tollbar_pricing::ItemKind;
use tollbar_rails::wallet::Wallet;
use tollbar_sale::PricedItem;
use tollbar_tokens::Link;

use super::availability::{self, Closed, PriceRange, Scope};
use super::checkout::{Order, Start};
use super::credit_form::{CreditForm, FormData};
use super::fields::{Fields, Segment};
use super::page::{self, Notice, Page};
use super::payer::Payer;
use super::sign_in::SignIn;
use super::top_up::TopUp;
use crate::listener::Listener;

const ASK_AGAIN: &str = "Ask your agent to call the tool again, and it will get a new link.";

#[derive(Template)]
#[template(path = "pay.html")]
struct PaymentPage {
    link: Link,
    url: String,
    product: Arc<Product>,
    description: String,
    price: Micros,
    terms: Option<String>,
    form: CreditForm,
    /// What this browser has left of its payments.
    credit: PayerCredit,
    /// Whether the browser is signed in with the link's key. If not, a stranger may have sent the link.
    is_own_account: bool,
    /// The network that a wallet can pay on.
    wallet_network: Option<&'static str>,
}

#[derive(Serialize)]
struct PaymentData<'a> {
    seller: Option<String>,
    server: &'a str,
    kind: &'a str,
    name: &'a str,
    mode: Mode,
    price_micros: Micros,
    expires_at: i64,
    unspent_micros: Micros,
    use_credit_micros: Micros,
    #[serde(flatten)]
    form: FormData,
}

impl Page for PaymentPage {
    fn title(&self) -> String {
        "Add credit".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.link.mode)
    }

    fn server_name(&self) -> Option<&str> {
        Some(&self.product.server_name)
    }
}

/// It may have expired.
fn read_link(listener: &Listener, token: &str) -> Result<Link, Notice> {
    // The link is often copied together with the comma that follows it in the offer.
    let token = token.trim_end_matches([',', '.', ')']);
    listener.sales.signer.verify(token).ok_or_else(|| {
        let text = format!("Part of it may be missing. {ASK_AGAIN}");
        Notice::new(StatusCode::NOT_FOUND, "This link is not valid", text)
    })
}

/// What the link's call costs. A link holds no arguments, so only a flat price can be brought up to date.
pub fn present_price(listener: &Listener, link: &Link, item: Option<&PricedItem>) -> Micros {
    let key = listener.sales.ledger(link.mode).key(link.key);
    let discount_percent = key.map_or(0, |key| key.buyer.terms_in_force().discount_percent);
    item.and_then(PricedItem::flat_price)
        .map(|price| price.less_percent(discount_percent))
        .filter(|price| price.is_positive())
        .unwrap_or(link.price)
}

impl PaymentPage {
    async fn open(
        listener: &Listener,
        request: &HeaderMap,
        link: Link,
        payer: Payer,
    ) -> Result<PaymentPage, Notice> {
        if link.expires_at_seconds < listener.now_seconds() {
            let title = "This link has expired";
            return Err(Notice::new(StatusCode::GONE, title, ASK_AGAIN));
        }
        let mode = link.mode;
        let scope = Scope::Item(link.server, &link.item);
        if let Err(closed) = availability::may_buy_credit(listener, mode, Some(link.key), scope)
            && closed.hides_item()
        {
            return Err(closed.into());
        }
        let server = listener.server_by_id(link.server, mode);
        let server = server.ok_or(Closed::NotForSale)?;
        let item = server.item(&link.item).ok_or(Closed::NotForSale)?;
        let price = present_price(listener, &link, Some(item));
        let prices = Some(PriceRange::of(price));
        let mut form = CreditForm::new(listener, payer, Some(link.key), scope, prices);
        // A ledger that cannot be read closes no page. The form says so if nothing can be sold.
        let credit = payer.credit(listener, Some(link.key)).await;
        let credit = credit.unwrap_or_default();
        let sign_in = SignIn::of_request(listener, request).await.ok().flatten();
        let is_own_account = sign_in.is_some_and(|sign_in| sign_in.has(link.key));
        form.needed = Some(price - credit.here);
        form.is_secondary = credit.available.is_positive() || credit.here >= price;

        let payments = &listener.sales.payments;
        let wallet = payments.rails.open_wallet(mode);
        let wallet = wallet.filter(|_| form.closed.is_none());
        if listener.shared.opened_links.insert(link.clone()) {
            let ledger = listener.sales.ledger(mode);
            ledger.count(&item.product, Count::LinkOpened);
            let step = PaymentStep::LinkOpened;
            payments.sink.payment_moved(mode, link.key, step);
        }
        Ok(PaymentPage {
            url: link.url(&listener.sales.signer, listener.origin()),
            product: item.product.clone(),
            description: item.summary(),
            price,
            terms: item.terms(),
            form,
            credit,
            is_own_account,
            wallet_network: wallet.map(|wallet| wallet.network.name),
            link,
        })
    }

    fn verb(&self) -> &'static str {
        match self.link.item.kind {
            ItemKind::Tool => "call",
            _ => "get",
        }
    }

    /// Whether what this payer has put on the key covers the call.
    fn is_covered(&self) -> bool {
        self.credit.here >= self.price
    }

    fn shortfall(&self) -> Micros {
        self.price - self.credit.here
    }

    /// What the button moves. Zero for no button.
    fn offered_credit(&self) -> Micros {
        match self.form.closed {
            None if self.is_own_account => self.credit.available,
            None => self.credit.suggested(self.price),
            Some(_) => Micros::ZERO,
        }
    }

    /// Within the limit that x402 clients keep to by default, if a call costs no more.
    fn wallet_amount(&self) -> Micros {
        self.price.max(Micros::DOLLAR)
    }

    fn data(&self, listener: &Listener) -> PaymentData<'_> {
        let mut form = self.form.data();
        if self.wallet_network.is_some() {
            form.rails.push(Wallet::RAIL);
        }
        PaymentData {
            seller: listener.seller().name.clone(),
            server: &self.product.server_name,
            kind: &self.product.kind,
            name: &self.product.name,
            mode: self.link.mode,
            price_micros: self.price,
            expires_at: self.link.expires_at_seconds,
            unspent_micros: self.credit.unspent,
            use_credit_micros: self.offered_credit(),
            form,
        }
    }
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    Segment(token): Segment,
    request: Request,
) -> Response {
    page::shown(&listener, request, async |query: &Fields| {
        let link = read_link(&listener, &token)?;
        let payer = Payer::known_or_new(&listener, &query.headers, link.mode);
        let mut page = PaymentPage::open(&listener, &query.headers, link, payer).await?;
        page.form.recall(&listener, query);
        let shown = page::either(&listener, &query.headers, &page, || page.data(&listener));
        Ok((payer.remember(&listener), shown).into_response())
    })
    .await
}

pub async fn submit(
    State(listener): State<Arc<Listener>>,
    Segment(token): Segment,
    request: Request,
) -> Response {
    page::submitted(&listener, request, async |fields: &Fields| {
        let link = read_link(&listener, &token)?;
        match fields.get("action") {
            Some("use_credit") => use_credit(&listener, link, fields).await,
            Some("take_back") => take_back(&listener, link, fields).await,
            _ => pay(&listener, link, fields).await,
        }
    })
    .await
}

async fn use_credit(listener: &Listener, link: Link, fields: &Fields) -> Result<Response, Notice> {
    let payer = Payer::of_request(listener, &fields.headers, link.mode);
    let payer = payer.ok_or_else(Payer::unknown)?;
    let page = PaymentPage::open(listener, &fields.headers, link, payer).await?;
    let back = |notice: Notice| notice.onward("Back to the payment page", &page.url);
    if let Some(closed) = page.form.closed {
        return Err(back(closed.into()));
    }
    let most = page.offered_credit();
    let key = page.link.key;
    let moved = if page.is_own_account {
        payer
            .bring_credit(listener, fields, key, most, page.price)
            .await
    } else {
        payer
            .use_credit(listener, fields, key, most, page.price)
            .await
    };
    let moved = moved.map_err(back)?;
    Ok(page::done(
        fields,
        &page.url,
        json!({ "moved_micros": moved }),
    ))
}

/// It works at a link that has expired or closed, too.
async fn take_back(listener: &Listener, link: Link, fields: &Fields) -> Result<Response, Notice> {
    let payer = Payer::of_request(listener, &fields.headers, link.mode);
    let payer = payer.ok_or_else(Payer::unknown)?;
    let moved = payer.take_back(listener, Some(link.key)).await?;
    let url = link.url(&listener.sales.signer, listener.origin());
    Ok(page::done(fields, &url, json!({ "moved_micros": moved })))
}

async fn pay(listener: &Arc<Listener>, link: Link, fields: &Fields) -> Result<Response, Notice> {
    let payer = Payer::of_form(listener, fields, link.mode);
    let page = PaymentPage::open(listener, &fields.headers, link.clone(), payer).await;
    let why_closed = match &page {
        Ok(page) => page.form.closed.map(|closed| closed.to_string()),
        Err(notice) => Some(notice.sentence()),
    };
    if let Some(reason) = why_closed
        && let Some(top_up) = TopUp::at_closed_link(listener, link, reason, &fields.headers)
    {
        return Ok(top_up.respond(&fields.headers).await);
    }
    let mut page = page?;
    // A wallet names no rail, and may leave out the amount too.
    let is_wallet = fields.get("rail").is_none_or(|name| name == Wallet::RAIL);
    if is_wallet && page.wallet_network.is_some() {
        return pay_by_wallet(listener, page, fields).await;
    }
    let Some(choice) = page.form.choose(listener, fields) else {
        return Ok(page.form.refuse(listener, fields, &page));
    };
    let order = Order {
        checkout: payer.id.new_checkout(),
        payer,
        key: page.link.key,
        choice,
        start: Start::Link,
        link: Some(page.link),
        form_url: page.url,
    };
    Ok(order.open(listener).await?.into_response())
}

async fn pay_by_wallet(
    listener: &Arc<Listener>,
    page: PaymentPage,
    fields: &Fields,
) -> Result<Response, Notice> {
    let amount = match fields.get("amount") {
        Some(typed) => page.form.amount(typed).map_err(|mistake| {
            let title = "That amount cannot be paid";
            Notice::new(StatusCode::BAD_REQUEST, title, mistake).onward("Try again", &page.url)
        })?,
        None => page.wallet_amount(),
    };
    let top_up = TopUp {
        listener: listener.clone(),
        link: page.link,
        amount,
        product: Ok(page.product),
    };
    Ok(top_up.respond(&fields.headers).await)
}
