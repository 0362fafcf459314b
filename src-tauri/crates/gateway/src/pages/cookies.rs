//! Signed cookies. No script can read one, and no other site can set one.

use std::convert::Infallible;
use std::marker::PhantomData;

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponseParts, ResponseParts};
use cookie::SameSite;
use cookie::time::Duration;
use tollbar_tokens::Token;

use crate::listener::Listener;

/// Where a browser keeps one `T`.
pub struct Cookie<'a, T> {
    listener: &'a Listener,
    name: String,
    path: &'a str,
    value: PhantomData<T>,
}

/// A `Set-Cookie` header. A response may have several.
pub struct SetCookie(String);

impl IntoResponseParts for SetCookie {
    type Error = Infallible;

    fn into_response_parts(self, mut parts: ResponseParts) -> Result<ResponseParts, Infallible> {
        let line =
            HeaderValue::try_from(self.0).expect("a cookie's name, path and token are ASCII");
        parts.headers_mut().append(header::SET_COOKIE, line);
        Ok(parts)
    }
}

impl<'a, T: Token> Cookie<'a, T> {
    /// A cookie that is sent to `path` and to the pages below it.
    pub fn at(listener: &'a Listener, path: &'a str) -> Cookie<'a, T> {
        // Browsers take a cookie with this prefix only from its own host. A tunnel's host has untrusted neighbours.
        let prefix = if path == "/" && is_secure(listener) {
            "__Host-"
        } else {
            ""
        };
        Cookie {
            listener,
            name: format!("{prefix}tollbar_{}", T::PURPOSE),
            path,
            value: PhantomData,
        }
    }

    /// Sets it apart from other cookies of its type.
    pub fn named(mut self, suffix: &str) -> Cookie<'a, T> {
        self.name = format!("{}_{suffix}", self.name);
        self
    }

    pub fn get(&self, request: &HeaderMap) -> Option<T> {
        request
            .get_all(header::COOKIE)
            .iter()
            // Another program on this host may have set a cookie that is not ASCII.
            .map(|line| String::from_utf8_lossy(line.as_bytes()))
            .flat_map(cookie::Cookie::split_parse)
            .flatten()
            .filter(|cookie| cookie.name() == self.name)
            .find_map(|cookie| self.listener.sales.signer.verify(cookie.value()))
    }

    pub fn set(&self, value: &T, days: i64) -> SetCookie {
        let token = self.listener.sales.signer.sign(value);
        self.header(&token, Duration::days(days))
    }

    pub fn remove(&self) -> SetCookie {
        self.header("", Duration::ZERO)
    }

    fn header(&self, token: &str, lifetime: Duration) -> SetCookie {
        let cookie = cookie::Cookie::build((&*self.name, token))
            .path(self.path)
            .http_only(true)
            // Lax, because buyers arrive from a chat and come back from a provider's site.
            .same_site(SameSite::Lax)
            .secure(is_secure(self.listener))
            .max_age(lifetime);
        SetCookie(cookie.to_string())
    }
}

fn is_secure(listener: &Listener) -> bool {
    listener.origin().starts_with("https")
}
