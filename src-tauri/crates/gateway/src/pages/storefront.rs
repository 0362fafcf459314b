//! A server's public page: what it sells, how to connect, and credit on a new key.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tollbar_money::{Micros, Mode};
use tollbar_pricing::ItemKind;
use tollbar_sale::Server;

use super::availability::Scope;
use super::checkout::{Order, Start};
use super::credit_form::{CreditForm, FormData};
use super::fields::{Fields, Segment};
use super::page::{self, Notice, Page};
use super::payer::Payer;
use super::storefront_key;
use crate::listener::Listener;
use crate::snippets::{Connection, Snippet};

#[derive(Template)]
#[template(path = "storefront.html")]
struct Storefront {
    server: Arc<Server>,
    url: String,
    sign_in_url: Option<String>,
    snippets: Vec<Snippet>,
    /// `None` if everything is free.
    form: Option<CreditForm>,
    /// What this browser has left of its payments.
    unspent: Micros,
}

#[derive(Serialize)]
struct StorefrontData<'a> {
    seller: Option<String>,
    server: &'a str,
    mode: Mode,
    url: &'a str,
    sign_in_url: Option<&'a str>,
    items: Vec<ItemData<'a>>,
    snippets: &'a [Snippet],
    #[serde(flatten)]
    form: Option<FormData>,
}

#[derive(Serialize)]
struct ItemData<'a> {
    kind: ItemKind,
    name: &'a str,
    description: String,
    price_micros: Micros,
    max_price_micros: Micros,
    summary: String,
}

impl Page for Storefront {
    fn title(&self) -> String {
        format!("{}, an MCP server", self.server.terms.name)
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.server.terms.mode)
    }

    fn server_name(&self) -> Option<&str> {
        Some(&self.server.terms.name)
    }
}

fn url_of(listener: &Listener, server: &Server) -> String {
    format!("{}/mcp/{}", listener.origin(), server.terms.name)
}

pub fn snippets(listener: &Listener, server: &Server, key: &str) -> Vec<Snippet> {
    let connection = Connection {
        name: &server.terms.name,
        url: &url_of(listener, server),
        key,
    };
    connection.common()
}

/// A server that answers only the owner's keys has no storefront.
fn find_server(listener: &Listener, name: &str) -> Result<Arc<Server>, Notice> {
    let server = listener.server(name);
    let server = server.filter(|server| listener.ingress.admits_strangers(server));
    server.ok_or_else(|| {
        let title = "There is nothing for sale here";
        Notice::new(StatusCode::NOT_FOUND, title, "Check the address.")
    })
}

impl Storefront {
    async fn open(listener: &Listener, server: Arc<Server>, payer: Payer) -> Storefront {
        let scope = Scope::Server(server.terms.id);
        let prices = scope.prices(&server);
        let credit = payer.credit(listener, None).await.unwrap_or_default();
        Storefront {
            url: url_of(listener, &server),
            sign_in_url: listener.ingress.sign_in_url(&server.terms.name),
            snippets: snippets(listener, &server, "YOUR_KEY"),
            form: prices.map(|_| CreditForm::new(listener, payer, None, scope, prices)),
            unspent: credit.unspent,
            server,
        }
    }

    fn data(&self, listener: &Listener) -> StorefrontData<'_> {
        let items = self.server.items.iter().map(|item| ItemData {
            kind: item.id.kind,
            name: &item.id.name,
            description: item.summary(),
            price_micros: item.base_price(),
            max_price_micros: item.tariff.dearest,
            summary: item.tariff.summary(),
        });
        StorefrontData {
            seller: listener.seller().name.clone(),
            server: &self.server.terms.name,
            mode: self.server.terms.mode,
            url: &self.url,
            sign_in_url: self.sign_in_url.as_deref(),
            items: items.collect(),
            snippets: &self.snippets,
            form: self.form.as_ref().map(CreditForm::data),
        }
    }
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    Segment(name): Segment,
    request: Request,
) -> Response {
    page::shown(&listener, request, async |query: &Fields| {
        let server = find_server(&listener, &name)?;
        let payer = Payer::known_or_new(&listener, &query.headers, server.terms.mode);
        let mut page = Storefront::open(&listener, server, payer).await;
        if let Some(form) = &mut page.form {
            form.recall(&listener, query);
        }
        let cookie = page.form.as_ref().map(|_| payer.remember(&listener));
        let shown = page::either(&listener, &query.headers, &page, || page.data(&listener));
        Ok((cookie, shown).into_response())
    })
    .await
}

pub async fn submit(
    State(listener): State<Arc<Listener>>,
    Segment(name): Segment,
    request: Request,
) -> Response {
    page::submitted(&listener, request, async |fields: &Fields| {
        let server = find_server(&listener, &name)?;
        let form_url = format!("{}/s/{}", listener.origin(), server.terms.name);
        let payer = Payer::of_form(&listener, fields, server.terms.mode);
        let mut page = Storefront::open(&listener, server, payer).await;
        let choice = page.form.as_mut();
        let choice = choice.and_then(|form| form.choose(&listener, fields));
        let Some(form) = &page.form else {
            let text = "There is no credit to buy.";
            let notice = Notice::new(StatusCode::BAD_REQUEST, "Nothing here has a price", text);
            return Err(notice.onward("See what is here", form_url));
        };
        let Some(choice) = choice else {
            return Ok(form.refuse(&listener, fields, &page));
        };
        let checkout = payer.id.new_checkout();
        let key = storefront_key::for_form(&listener, payer, checkout, fields);
        let order = Order {
            checkout,
            payer,
            key: key.hash(),
            choice,
            start: Start::Storefront(page.server.terms.id),
            link: None,
            form_url,
        };
        let departure = order.open(&listener).await?;
        Ok(storefront_key::hand_over(
            &listener, fields, &key, departure,
        ))
    })
    .await
}
