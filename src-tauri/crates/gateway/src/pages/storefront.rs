//! A server's public page: what it sells, how to connect, and credit on a new key.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tollbar_ledger::CheckoutId;
use tollbar_money::Mode;
use tollbar_sale::Server;
use tollbar_tokens::BuyerKey;

use super::availability::Scope;
use super::checkout::{CreditForm, Start, Ticket};
use super::fields::Fields;
use super::page::{self, Notice, Page};
use crate::listener::Listener;
use crate::settings::Seller;
use crate::snippets::{Connection, Snippet};

#[derive(Template)]
#[template(path = "storefront.html")]
struct Storefront {
    mode: Mode,
    seller: Arc<Seller>,
    server: Arc<Server>,
    url: String,
    snippets: Vec<Snippet>,
    /// `None` if everything is free.
    form: Option<CreditForm>,
}

fn url_of(listener: &Listener, server: &Server) -> String {
    format!("{}/mcp/{}", listener.origin(), server.terms.name)
}

pub fn snippets(listener: &Listener, server: &Server, key: &str) -> Vec<Snippet> {
    Connection {
        name: &server.terms.name,
        url: &url_of(listener, server),
        key,
    }
    .common()
}

/// Worked out from the checkout, so that it is stored nowhere and can still be shown once it is paid for.
pub fn key_for(listener: &Listener, mode: Mode, checkout: CheckoutId) -> BuyerKey {
    BuyerKey::new(
        &listener.sales.signer,
        mode,
        listener.sales.signer.derive("storefront key", &checkout.0),
    )
}

/// The key comes before the payment, as the way back may be gone by then: the seller's address can change.
#[derive(Template)]
#[template(path = "save_key.html")]
struct SaveKey<'a> {
    mode: Mode,
    key: &'a str,
    checkout_url: String,
}

impl Storefront {
    /// A server that answers only the owner's keys has no storefront.
    fn open(listener: &Listener, name: &str) -> Result<Storefront, Notice> {
        let server = listener
            .server(name)
            .filter(|server| listener.ingress.admits_strangers(server));
        let server = server.ok_or_else(|| {
            Notice::new(
                StatusCode::NOT_FOUND,
                "There is nothing for sale here",
                "Check the address.",
            )
        })?;
        let scope = Scope::Server(server.terms.id);
        let cheapest = scope.lowest_price(&server);
        let mode = server.terms.mode;
        let url = url_of(listener, &server);
        let snippets = snippets(listener, &server, "YOUR_KEY");
        Ok(Storefront {
            form: cheapest.map(|price| CreditForm::new(listener, mode, None, scope, Some(price))),
            seller: listener.seller(),
            mode,
            server,
            url,
            snippets,
        })
    }

    fn to_json(&self) -> serde_json::Value {
        let items = self.server.items.iter().map(|item| {
            json!({
                "kind": item.id.kind,
                "name": item.id.name,
                "description": item.summary(),
                "price_micros": item.base_price(),
                "max_price_micros": item.tariff.dearest,
                "summary": item.tariff.summary(),
            })
        });
        let own = json!({
            "seller": self.seller.name,
            "server": self.server.terms.name,
            "mode": self.mode,
            "url": self.url,
            "items": items.collect::<Vec<_>>(),
            "snippets": self.snippets,
        });
        page::merged(
            own,
            self.form
                .as_ref()
                .map(CreditForm::to_json)
                .unwrap_or_default(),
        )
    }
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Response {
    match Storefront::open(&listener, &name) {
        Ok(page) => page::either(&listener, &headers, &page, || page.to_json()),
        Err(notice) => notice.respond(&listener, &headers),
    }
}

pub async fn submit(
    State(listener): State<Arc<Listener>>,
    Path(name): Path<String>,
    request: Request,
) -> Response {
    page::submitted(&listener, request, async |fields: &Fields| {
        let mut page = Storefront::open(&listener, &name)?;
        let choice = page.form.as_mut().and_then(|form| form.choose(fields));
        let form = page.form.as_ref().ok_or_else(|| {
            Notice::new(
                StatusCode::BAD_REQUEST,
                "Nothing here has a price",
                "There is no credit to buy.",
            )
        })?;
        let Some(choice) = choice else {
            return Ok(form.refuse(&listener, fields, &page));
        };
        let checkout = CheckoutId(rand::random());
        let mode = page.mode;
        let key = key_for(&listener, mode, checkout);
        let ticket = Ticket {
            checkout,
            mode,
            key: key.hash(),
            start: Start::Storefront(page.server.terms.id),
        };
        let departure = ticket.open(&listener, choice, None).await?;
        let handed = SaveKey {
            mode,
            key: key.reveal(),
            checkout_url: departure.url.to_string(),
        };
        if page::wants_html(&fields.headers) {
            return Ok((
                departure.cookie,
                page::html(&listener, StatusCode::OK, &handed),
            )
                .into_response());
        }
        let body = json!({ "key": handed.key, "checkout_url": handed.checkout_url });
        let location = [(header::LOCATION, handed.checkout_url)];
        let body = page::json(StatusCode::SEE_OTHER, body);
        Ok((departure.cookie, location, body).into_response())
    })
    .await
}

impl Page for Storefront {
    fn title(&self) -> String {
        "Prices".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.mode)
    }

    fn server_name(&self) -> Option<&str> {
        Some(&self.server.terms.name)
    }
}

impl Page for SaveKey<'_> {
    fn title(&self) -> String {
        "Save your key".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.mode)
    }
}
