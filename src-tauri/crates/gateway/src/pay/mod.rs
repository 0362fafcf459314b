//! From a 402's link to credit: the payment page, the checkout, and the provider's webhook.

mod link;
mod page;
mod payment_page;
mod test_checkout;
mod top_up;
mod webhook;

pub use link::{Link, OpenedLinks};
pub use payment_page::{open_checkout, show, welcome_back};
pub use test_checkout::{complete_test_checkout, show_test_checkout};
pub use webhook::webhook;
