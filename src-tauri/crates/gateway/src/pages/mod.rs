//! The pages that buyers see, and the way from each to a checkout and back. They need no script.
//!
//! A page shows the present state, and a form names what it acts on and may be sent twice. So every step
//! survives Back, a reload, a double click and a second tab.

mod account;
mod account_page;
mod availability;
mod checkout;
pub mod cookies;
mod credit_form;
pub mod earlier_credit;
pub mod entry;
pub mod fields;
mod history;
mod holder;
mod new_key;
pub mod page;
mod payer;
mod payer_credit;
mod payment_page;
mod return_page;
pub mod sign_in;
mod storefront;
mod storefront_key;
mod test_checkout;
mod top_up;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::routing::get;
pub use page::json;

use crate::listener::Listener;

pub fn routes() -> Router<Arc<Listener>> {
    Router::new()
        .route(
            "/pay/{token}",
            get(payment_page::show).post(payment_page::submit),
        )
        .route("/return/{ticket}", get(return_page::show))
        .route(
            "/s/{server}",
            get(storefront::show).post(storefront::submit),
        )
        .route("/key/{token}", get(storefront_key::show))
        .route("/account", get(account::show).post(account::submit))
        .route("/account/key/{id}", get(new_key::show))
        .route(
            tollbar_rails::providers::test::CHECKOUT_PATH,
            get(test_checkout::show).post(test_checkout::submit),
        )
        .method_not_allowed_fallback(wrong_method)
}

async fn wrong_method(State(listener): State<Arc<Listener>>, headers: HeaderMap) -> Response {
    let text = "This page takes no such request.";
    page::refusal(&listener, &headers, StatusCode::METHOD_NOT_ALLOWED, text)
}

/// For any address that has no route.
pub async fn not_found(State(listener): State<Arc<Listener>>, headers: HeaderMap) -> Response {
    let text = "There is nothing here. Servers are at /mcp/NAME, their prices at /s/NAME, and your credit at /account.\n";
    page::refusal(&listener, &headers, StatusCode::NOT_FOUND, text)
}
