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
    let cookie = Cookie::build((
        name::<T>(),
        value
            .map(|value| listener.sales.signer.sign(value))
            .unwrap_or_default(),
    ))
    .path(path);
    // Lax, because the buyer comes back from the provider's site.
    let cookie = cookie
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(listener.origin().starts_with("https"));
    [(
        header::SET_COOKIE,
        cookie
            .max_age(Duration::days(if value.is_some() { days } else { 0 }))
            .to_string(),
    )]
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
