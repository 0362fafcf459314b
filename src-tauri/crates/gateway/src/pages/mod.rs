//! The pages that buyers see, and the way from each to a checkout and back. They need no script.

mod account;
mod availability;
mod checkout;
pub mod cookies;
pub mod fields;
pub mod page;
mod payment_page;
mod return_page;
pub mod sign_in;
mod storefront;
mod test_checkout;
mod top_up;

use std::sync::Arc;

use axum::Router;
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
        .route("/account", get(account::show).post(account::submit))
        .route(
            tollbar_rails::providers::test::CHECKOUT_PATH,
            get(test_checkout::show).post(test_checkout::submit),
        )
}
