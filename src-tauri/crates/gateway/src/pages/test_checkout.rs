//! The built-in checkout for play money. It acts as a provider would, with a signed webhook over HTTP.

use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use data_encoding::HEXLOWER;
use serde::Deserialize;
use tollbar_ledger::Payments;
use tollbar_money::{Micros, Mode};
use tollbar_rails::providers::test::{self, SignedWebhook};
use tollbar_tokens::Reference;

use super::checkout::Ticket;
use super::fields::Fields;
use super::page::{self, Notice, Page};
use crate::listener::Listener;

type CheckoutQuery = Result<Query<Checkout>, QueryRejection>;

/// What the test rail put into the checkout's URL. The amount is taken from the signed reference.
#[derive(Deserialize)]
pub struct Checkout {
    reference: String,
    return_url: String,
}

impl Checkout {
    fn start_url(&self, listener: &Listener) -> Option<String> {
        let token = self.return_url.rsplit('/').next()?;
        Ticket::read(listener, token)?.start_url(listener)
    }
}

#[derive(Template)]
#[template(path = "test_checkout.html")]
struct TestCheckoutPage {
    amount: Micros,
    is_paid: bool,
    return_url: String,
    /// The page where the checkout began.
    start_url: Option<String>,
}

fn open(listener: &Listener, query: CheckoutQuery) -> Result<(Checkout, Reference), Notice> {
    let opened = || {
        listener.rail(Mode::Test, test::KIND.name)?;
        let Query(checkout) = query.ok()?;
        let reference: Reference = listener.sales.signer.verify(&checkout.reference)?;
        let returns_here = checkout
            .return_url
            .starts_with(&format!("{}/return/", listener.origin()))
            && checkout
                .return_url
                .bytes()
                .all(|byte| byte.is_ascii_graphic());
        (returns_here && reference.rail == test::KIND.name).then_some((checkout, reference))
    };
    opened().ok_or_else(|| {
        Notice::new(
            StatusCode::NOT_FOUND,
            "There is no such checkout",
            "Start again from the payment link.",
        )
    })
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    query: CheckoutQuery,
    request: Request,
) -> Response {
    page::shown(&listener, request, async |_: &Fields| {
        let (checkout, reference) = open(&listener, query)?;
        let ledger = listener.sales.ledger(Mode::Test);
        let payments = ledger
            .payments(Payments::For(reference.checkout), 1)
            .await?;
        let page = TestCheckoutPage {
            amount: reference.amount,
            is_paid: !payments.is_empty(),
            start_url: checkout.start_url(&listener),
            return_url: checkout.return_url,
        };
        Ok(page::html(&listener, StatusCode::OK, &page))
    })
    .await
}

pub async fn submit(
    State(listener): State<Arc<Listener>>,
    query: CheckoutQuery,
    headers: HeaderMap,
) -> Response {
    let completed = async {
        let (checkout, reference) = open(&listener, query)?;
        // One checkout is one payment, however often its button is pressed. A payer's checkouts all begin alike.
        let payment_id = format!("test_{}", HEXLOWER.encode(&reference.checkout.0[8..]));
        let webhook = listener.sales.payments.rails.test().report_payment(
            payment_id,
            checkout.reference,
            reference.amount,
            listener.now_seconds(),
        );
        let failed = |error| {
            Notice::new(
                StatusCode::BAD_GATEWAY,
                "The webhook was not accepted",
                error,
            )
        };
        send_webhook(&listener, webhook).await.map_err(failed)?;
        Ok::<_, Notice>(Redirect::to(&checkout.return_url).into_response())
    };
    completed
        .await
        .unwrap_or_else(|notice| notice.respond(&listener, &headers))
}

async fn send_webhook(listener: &Listener, webhook: SignedWebhook) -> reqwest::Result<()> {
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .timeout(Duration::from_secs(30))
        .build()?;
    let request = client
        .post(format!("{}/webhooks/test/test", listener.origin()))
        .header("content-type", "application/json");
    let request = webhook
        .signature
        .into_headers()
        .into_iter()
        .fold(request, |request, (name, value)| {
            request.header(name, value)
        });
    request
        .body(webhook.body)
        .send()
        .await?
        .error_for_status()
        .map(drop)
}

impl Page for TestCheckoutPage {
    fn title(&self) -> String {
        "Test checkout".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(Mode::Test)
    }
}
