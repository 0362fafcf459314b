//! Signed cookies, each sent back only to the one page that it is for.

use axum::http::{HeaderMap, HeaderName, header};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use tollbar_tokens::Token;

use crate::listener::Listener;

fn name<T: Token>() -> String {
    format!("tollbar_{}", T::PURPOSE)
}

/// With no value, it removes the cookie.
pub fn set<T: Token>(
    listener: &Listener,
    path: &str,
    value: Option<&T>,
    days: i64,
) -> [(HeaderName, String); 1] {
    let token = value.map(|value| listener.sales.signer.sign(value));
    let days = if token.is_some() { days } else { 0 };
    let cookie = Cookie::build((name::<T>(), token.unwrap_or_default()))
        .path(path)
        .http_only(true)
        // Lax, because the buyer comes back from the provider's site.
        .same_site(SameSite::Lax)
        .secure(listener.origin().starts_with("https"))
        .max_age(Duration::days(days));
    [(header::SET_COOKIE, cookie.to_string())]
}

pub fn get<T: Token>(listener: &Listener, headers: &HeaderMap) -> Option<T> {
    let lines = headers
        .get_all(header::COOKIE)
        .iter()
        .filter_map(|line| line.to_str().ok());
    let mut own = lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .filter(|cookie| cookie.name() == name::<T>());
    own.find_map(|cookie| listener.sales.signer.verify(cookie.value()))
}
