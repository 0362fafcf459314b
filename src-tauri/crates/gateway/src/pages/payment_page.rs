//! The page behind a 402's link. Whoever holds a link learns a price and nothing else: no key, no
//! balance, no history.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tollbar_ledger::{CheckoutId, Count, Product};
use tollbar_money::{Micros, Mode};
use tollbar_payments::PaymentStep;
use tollbar_pricing::ItemKind;
use tollbar_rails::wallet::Wallet;
use tollbar_tokens::Link;

use super::availability::{self, Closed, Scope};
use super::checkout::{CreditForm, Start, Ticket};
use super::fields::Fields;
use super::page::{self, Notice, Page};
use super::top_up::TopUp;
use crate::listener::Listener;
use crate::settings::Seller;

#[derive(Template)]
#[template(path = "pay.html")]
struct PaymentPage {
    link: Link,
    mode: Mode,
    seller: Arc<Seller>,
    product: Arc<Product>,
    description: String,
    price: Micros,
    terms: Option<String>,
    form: CreditForm,
    /// The network that a wallet can pay on, and where it posts to.
    wallet: Option<(&'static str, String)>,
}

impl PaymentPage {
    fn open(listener: &Listener, token: &str) -> Result<PaymentPage, Notice> {
        const ASK_AGAIN: &str =
            "Ask your agent to call the tool again, and it will get a new link.";
        // The link is often copied together with the comma that follows it in the offer.
        let link = listener
            .sales
            .signer
            .verify::<Link>(token.trim_end_matches([',', '.', ')']));
        let link = link.ok_or_else(|| {
            Notice::new(
                StatusCode::NOT_FOUND,
                "This link is not valid",
                format!("Part of it may be missing. {ASK_AGAIN}"),
            )
        })?;
        if link.expires_at_seconds < listener.now_seconds() {
            return Err(Notice::new(
                StatusCode::GONE,
                "This link has expired",
                ASK_AGAIN,
            ));
        }
        let (mode, ledger) = (link.mode, listener.sales.ledger(link.mode));
        let scope = Scope::Item(link.server, &link.item);
        if let Err(closed) = availability::may_buy_credit(listener, mode, Some(link.key), scope)
            && closed.hides_item()
        {
            return Err(closed.into());
        }
        let server = listener
            .server_by_id(link.server, mode)
            .ok_or(Closed::NotForSale)?;
        let item = server.item(&link.item).ok_or(Closed::NotForSale)?;
        let terms = ledger
            .key(link.key)
            .map(|key| key.buyer.terms)
            .unwrap_or_default();
        // A link holds no arguments, so only a flat price can be brought up to date.
        let current = item
            .flat_price()
            .map(|price| price.less_percent(terms.discount_percent));
        let price = current
            .filter(|price| price.is_positive())
            .unwrap_or(link.price);
        let form = CreditForm::new(listener, mode, Some(link.key), scope, Some(price));
        let wallet = listener
            .sales
            .payments
            .rails
            .open_wallet(mode)
            .filter(|_| form.closed.is_none());
        if listener.shared.opened_links.insert(link.clone()) {
            ledger.count(&item.product, Count::LinkOpened);
            listener
                .sales
                .payments
                .sink
                .payment_moved(mode, link.key, PaymentStep::LinkOpened);
        }
        Ok(PaymentPage {
            seller: listener.seller(),
            product: item.product.clone(),
            description: item.summary(),
            price,
            terms: item.terms(),
            form,
            wallet: wallet.map(|wallet| {
                (
                    wallet.network.name,
                    link.url(&listener.sales.signer, listener.origin()),
                )
            }),
            link,
            mode,
        })
    }

    /// Within the limit that x402 clients keep to by default, if a call costs no more.
    fn wallet_amount(&self) -> Micros {
        self.price.max(Micros::DOLLAR)
    }

    fn to_json(&self) -> serde_json::Value {
        let Product {
            server_name,
            kind,
            name,
            ..
        } = &*self.product;
        let own = json!({
            "seller": self.seller.name, "server": server_name, "kind": kind, "name": name, "mode": self.mode,
            "price_micros": self.price, "expires_at": self.link.expires_at_seconds,
        });
        let mut all = page::merged(own, self.form.to_json());
        all["rails"]
            .as_array_mut()
            .into_iter()
            .for_each(|rails| rails.extend(self.wallet.iter().map(|_| Wallet::RAIL.into())));
        all
    }
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    Path(token): Path<String>,
    headers: HeaderMap,
) -> Response {
    match PaymentPage::open(&listener, &token) {
        Ok(page) => page::either(&listener, &headers, &page, || page.to_json()),
        Err(notice) => notice.respond(&listener, &headers),
    }
}

pub async fn submit(
    State(listener): State<Arc<Listener>>,
    Path(token): Path<String>,
    request: Request,
) -> Response {
    page::submitted(&listener, request, async |fields: &Fields| {
        let page = PaymentPage::open(&listener, &token);
        let why_closed = match &page {
            Ok(page) => page.form.closed.map(|closed| closed.to_string()),
            Err(notice) => Some(notice.sentence()),
        };
        if let Some(reason) = why_closed
            && let Some(link) = listener.sales.signer.verify(&token)
            && let Some(top_up) = TopUp::at_closed_link(&listener, link, reason, &fields.headers)
        {
            return Ok(top_up.respond(&fields.headers).await);
        }
        let mut page = page?;
        // A wallet names no rail, and may leave out the amount too.
        if page.wallet.is_some() && fields.get("rail").is_none_or(|name| name == Wallet::RAIL) {
            let amount = fields
                .get("amount")
                .map_or(Ok(page.wallet_amount()), |typed| page.form.amount(typed));
            let amount = amount.map_err(|mistake| {
                Notice::new(
                    StatusCode::BAD_REQUEST,
                    "That amount cannot be paid",
                    mistake,
                )
            })?;
            return Ok(TopUp {
                listener: listener.clone(),
                link: page.link,
                amount,
                product: Ok(page.product),
            }
            .respond(&fields.headers)
            .await);
        }
        let Some(choice) = page.form.choose(fields) else {
            return Ok(page.form.refuse(&listener, fields, &page));
        };
        let Link { mode, key, .. } = page.link;
        Ticket {
            checkout: CheckoutId(rand::random()),
            mode,
            key,
            start: Start::Link,
        }
        .open(&listener, choice, Some(page.link))
        .await
        .map(IntoResponse::into_response)
    })
    .await
}

impl Page for PaymentPage {
    fn title(&self) -> String {
        "Add credit".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.mode)
    }

    fn server_name(&self) -> Option<&str> {
        Some(&self.product.server_name)
    }
}
