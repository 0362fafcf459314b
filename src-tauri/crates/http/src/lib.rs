//! What all of Tollbar's outgoing HTTP requests have in common.
//!
//! They look like those of any other client: they name the program, take compressed answers and go through
//! the system's proxy. Requests to this computer never use a proxy.

use std::error::Error;

use reqwest::ClientBuilder;
use url::{Host, Url};

const USER_AGENT: &str = concat!("Tollbar/", env!("CARGO_PKG_VERSION"));

/// The start of a client for requests to `url`.
pub fn client_for(url: &Url) -> ClientBuilder {
    // After a redirect, `Referer` would hand on a URL that may hold a key.
    let builder = reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .referer(false);
    match url.scheme() {
        _ if !is_this_computer(url) => builder,
        // Loading the system's certificates takes time, and fails where there are none.
        "http" => builder.no_proxy().tls_certs_only([]),
        _ => builder.no_proxy(),
    }
}

/// Whether requests to this URL are sure to stay on this computer.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// Also takes the other names that people give this computer, by which a proxy would mean itself.
fn is_this_computer(url: &Url) -> bool {
    let is_alias = match url.host() {
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        Some(Host::Ipv4(address)) => address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_unspecified(),
        None => false,
    };
    is_alias || is_loopback(url)
}

/// Why a request failed, in the words of the deepest error. It holds no URL, since that may hold a key.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let deepest =
        std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
    deepest.map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_of_this_computer_goes_through_a_proxy() {
        let is_local =
            |host: &str| is_this_computer(&Url::parse(&format!("http://{host}:3000/mcp")).unwrap());
        for host in [
            "localhost",
            "LOCALHOST.",
            "app.localhost",
            "127.8.0.1",
            "0.0.0.0",
            "[::1]",
            "[::ffff:127.0.0.1]",
        ] {
            assert!(is_local(host), "{host}");
        }
        for host in ["localhost.example.com", "notlocalhost", "192.0.2.1"] {
            assert!(!is_local(host), "{host}");
        }
    }
}
