//! Where a caller is, as far as the owner's tunnel says. Callers who have never paid are counted by it.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use tollbar_sale::ClientAddress;
use ts_rs::TS;

/// Which header the tunnel or proxy sets. A caller can forge any other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Forwarding {
    /// No header is trusted, so all who have never paid count as one caller.
    #[default]
    None,
    /// `CF-Connecting-IP`.
    Cloudflare,
    /// The last value of `X-Forwarded-For`: ngrok, Tailscale Funnel, Caddy, and nginx once it is set to.
    ForwardedFor,
}

impl Forwarding {
    pub fn client_address(self, headers: &HeaderMap) -> ClientAddress {
        let name = match self {
            Forwarding::None => return ClientAddress::Unknown,
            Forwarding::Cloudflare => "cf-connecting-ip",
            Forwarding::ForwardedFor => "x-forwarded-for",
        };
        // Whatever stands before the last value came from the caller, and need not be text.
        let last = headers
            .get_all(name)
            .iter()
            .next_back()
            .and_then(|line| line.as_bytes().rsplit(|byte| *byte == b',').next());
        let last = last
            .and_then(|bytes| str::from_utf8(bytes).ok())
            .unwrap_or_default()
            .trim();
        let address = last
            .parse::<IpAddr>()
            .or_else(|_| last.parse::<SocketAddr>().map(|socket| socket.ip()));
        match address.map(|address| address.to_canonical()) {
            Ok(IpAddr::V4(address)) => ClientAddress::V4(address.to_bits()),
            Ok(IpAddr::V6(address)) => ClientAddress::V6((address.to_bits() >> 64) as u64),
            Err(_) => ClientAddress::Unknown,
        }
    }
}
