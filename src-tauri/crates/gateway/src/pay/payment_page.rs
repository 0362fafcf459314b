//! The page behind a 402's link, and the way from it to a checkout and back.
//!
//! Whoever holds a link learns a price and nothing else: no key, no balance, no history.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;
use tollbar_ledger::{Count, Product};
use tollbar_mcp::{Object, json};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::ItemKind;
use tollbar_rails::wallet::Wallet;
use tollbar_rails::{Checkout, Rail};

use super::link::{Link, Reference};
use super::page::{self, Notice};
use super::top_up::TopUp;
use crate::site::Site;
use crate::{PaymentStep, body};

const LEAST: Micros = Micros(10_000);
const MOST: Micros = Micros::dollars(10_000);
const MAX_FORM_BYTES: usize = 1 << 20;

#[derive(Template)]
#[template(path = "pay.html")]
struct PaymentPage {
    link: Link,
    product: Arc<Product>,
    description: String,
    price: Micros,
    rails: Vec<Rail>,
    /// The network that a wallet can pay on, and where it posts to.
    wallet: Option<(&'static str, String)>,
    /// What the buyer last typed, and what was wrong with it.
    typed: String,
    mistake: Option<String>,
}

impl PaymentPage {
    fn open(site: &Site, token: &str) -> Result<PaymentPage, Notice> {
        const ASK_AGAIN: &str = "Ask your agent to call the tool again, and it will get a new link.";
        let gone = |title, text| Notice::new(StatusCode::GONE, title, text);
        // The link is often copied together with the comma that follows it in the offer.
        let link = site.gateway.seal.open::<Link>(token.trim_end_matches([',', '.', ')']));
        let link = link.ok_or_else(|| {
            Notice::new(
                StatusCode::NOT_FOUND,
                "This link is not valid",
                format!("Part of it may be missing. {ASK_AGAIN}"),
            )
        })?;
        if link.expires_at_seconds < site.gateway.now_seconds() {
            return Err(gone("This link has expired", ASK_AGAIN));
        }
        let server = site.server_by_id(link.server, link.mode);
        let ware =
            server.as_ref().and_then(|server| server.ware(&link.item)).filter(|ware| ware.quote.price.is_positive());
        let ware = ware.ok_or_else(|| gone("This is no longer for sale", "Nothing has been charged."))?;
        let ledger = site.gateway.ledger(link.mode);
        if ledger.key(link.key).is_some_and(|key| key.revoked) {
            return Err(gone("This link's key has been revoked", "Credit bought here could not be spent."));
        }
        if site.gateway.opened_links.is_first_visit(&link) {
            ledger.count(&ware.product, Count::LinkOpened);
            site.gateway.witness.payment_moved(link.mode, link.key, PaymentStep::LinkOpened);
        }
        let description = ware.definition.fields().text("description").unwrap_or_default().lines().take(1).collect();
        let (product, price, rails) = (ware.product.clone(), ware.quote.price, site.rails(link.mode));
        let wallet = site.gateway.wallet(link.mode).map(|wallet| (wallet.network.name, link.url(site)));
        Ok(PaymentPage { link, product, description, price, rails, wallet, typed: String::new(), mistake: None })
    }

    /// Three round amounts, the least of which buys at least one call.
    fn amounts(&self) -> [Micros; 3] {
        let scale = std::iter::successors(Some(1), |scale| Some(scale * 10));
        let mut choices = scale.map(|scale| [5, 10, 25].map(|dollars| Micros(dollars * scale * Micros::DOLLAR.0)));
        choices.find(|amounts| amounts[0] >= self.price).unwrap_or_default()
    }

    fn most(&self) -> Micros {
        MOST.max(self.amounts()[2]).min(Micros::MAX)
    }

    fn calls_for(&self, amount: Micros) -> String {
        match amount.0 / self.price.0 {
            1 => "1 call".into(),
            // Formatted as whole dollars, for the thousands marks.
            calls => {
                format!("about {} calls", whole(Micros(calls.saturating_mul(Micros::DOLLAR.0))).trim_start_matches('$'))
            }
        }
    }

    fn is_test(&self) -> bool {
        self.link.mode == Mode::Test
    }

    /// Within the limit that x402 clients keep to by default, if a call costs no more.
    fn wallet_amount(&self) -> Micros {
        self.price.max(Micros::DOLLAR)
    }

    /// The rail is `None` for a wallet, which names none and may leave out the amount too.
    fn choose(&mut self, form: &[u8], query: Option<&str>) -> Result<(Option<Rail>, Micros), String> {
        let fields = || {
            url::form_urlencoded::parse(form).chain(url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()))
        };
        let in_json = |name: &str| {
            let raw = Object::parse(str::from_utf8(form).ok()?).ok()?.get(name)?.to_owned();
            Some(json::unquote(&raw).map_or(raw.clone(), String::from))
        };
        let field = |name: &str| {
            in_json(name).or_else(|| fields().find(|(key, _)| key == name).map(|(_, value)| value.into_owned()))
        };
        let typed = field("amount").filter(|amount| amount != "other").or_else(|| field("other_amount"));
        let is_wallet = self.wallet.is_some() && field("rail").is_none_or(|name| name == Wallet::RAIL);
        self.typed =
            typed.or(is_wallet.then(|| self.wallet_amount().decimal())).unwrap_or_default().chars().take(64).collect();

        let rail = self.rails.iter().find(|rail| field("rail").is_some_and(|name| name == rail.name));
        if rail.is_none() && !is_wallet {
            return Err(match self.rail_names().join(" or ") {
                names if names.is_empty() => "The seller has not set up a way to pay yet.".to_owned(),
                names => format!("Choose a way to pay: the form field \"rail\" must be {names}."),
            });
        }
        match self.typed.parse::<Micros>().map_err(|error| error.to_string())? {
            amount if (LEAST..=self.most()).contains(&amount) => Ok((rail.cloned(), amount)),
            _ => Err(format!("The amount must be from {LEAST} to {}.", self.most())),
        }
    }

    fn rail_names(&self) -> Vec<&str> {
        self.rails.iter().map(|rail| rail.name).chain(self.wallet.iter().map(|_| Wallet::RAIL)).collect()
    }
}

fn whole(amount: Micros) -> String {
    amount.to_string().trim_end_matches(".00").to_owned()
}

pub async fn show(State(site): State<Arc<Site>>, Path(token): Path<String>, headers: HeaderMap) -> Response {
    match PaymentPage::open(&site, &token) {
        Ok(page) if page::wants_json(&headers) => page::json(
            StatusCode::OK,
            json!({
                "server": page.product.server_name,
                "kind": page.product.kind,
                "name": page.product.name,
                "mode": page.link.mode,
                "price_micros": page.price,
                "currency": "USD",
                "rails": page.rail_names(),
                "amounts_micros": page.amounts(),
                "min_amount_micros": LEAST,
                "max_amount_micros": page.most(),
                "expires_at": page.link.expires_at_seconds,
            }),
        ),
        Ok(page) => page::html(StatusCode::OK, &page),
        Err(notice) => notice.respond(&headers),
    }
}

/// Stores nothing: all that the webhook will need is sealed in the reference.
pub async fn open_checkout(State(site): State<Arc<Site>>, Path(token): Path<String>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let opened = async {
        let form = body::read(|| site.gateway.rooms.strangers.clone(), body, MAX_FORM_BYTES).await;
        let (form, _) = form.map_err(|error| Notice::new(error.status(), "The form was not accepted", error))?;
        Ok::<_, Notice>((PaymentPage::open(&site, &token)?, form))
    };
    let (mut page, form) = match opened.await {
        Ok(opened) => opened,
        Err(notice) => {
            return match site
                .gateway
                .seal
                .open(&token)
                .and_then(|link| TopUp::at_closed_link(&site, link, &head.headers))
            {
                Some(top_up) => top_up.respond(&head.headers).await,
                None => notice.respond(&head.headers),
            };
        }
    };
    let (rail, amount) = match page.choose(&form, head.uri.query()) {
        Ok((Some(rail), amount)) => (rail, amount),
        Ok((None, amount)) => {
            return TopUp { site, link: page.link, amount, product: Some(page.product) }.respond(&head.headers).await;
        }
        Err(mistake) if page::wants_json(&head.headers) => {
            return page::json(StatusCode::BAD_REQUEST, json!({ "error": mistake }));
        }
        Err(mistake) => return page::html(StatusCode::BAD_REQUEST, &PaymentPage { mistake: Some(mistake), ..page }),
    };

    let return_url = format!("{}/return", page.link.url(&site));
    let Link { mode, key, server, item, .. } = page.link;
    let reference = Reference { nonce: rand::random(), mode, rail: rail.name.into(), key, amount, server, item };
    let checkout = Checkout { reference: site.gateway.seal.close(&reference), amount_micros: amount, return_url };
    site.gateway.witness.payment_moved(mode, key, PaymentStep::CheckoutOpened { rail: rail.name, amount });
    Redirect::to(rail.open(&checkout).as_str()).into_response()
}

/// Coming back proves nothing, so this page credits nothing and claims nothing.
pub async fn welcome_back(headers: HeaderMap) -> Response {
    let text = "If you completed the payment, your credit arrives within seconds. You can close this page.";
    Notice::new(StatusCode::OK, "Now ask your agent to try again", text).respond(&headers)
}
