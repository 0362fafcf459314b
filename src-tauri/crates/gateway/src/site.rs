//! One listener's view of the gateway: its address, whom it answers, and what it serves.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use axum::http::{HeaderMap, header};
use tokio_util::sync::CancellationToken;
use tollbar_ledger::ServerId;
use tollbar_money::Mode;
use tollbar_rails::Rail;
use url::{Host, Url};

use crate::pay::UnsavedSignIns;
use crate::{ClientAddress, Gateway, Seller, Server};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Every server, to loopback names only.
    Local,
    /// Published servers, to this address only.
    Public(Address),
}

/// A scheme, a host and perhaps a port, with no path: `https://mcp.example.com`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address(String);

#[derive(Debug, thiserror::Error)]
#[error("\"{typed:.200}\" is not a usable address: {reason}.")]
pub struct AddressError {
    typed: String,
    reason: String,
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(typed: &str) -> Result<Address, AddressError> {
        let typed = typed.trim();
        let refuse = |reason: &dyn fmt::Display| AddressError {
            typed: typed.into(),
            reason: reason.to_string(),
        };
        let scheme = if typed.contains("://") {
            ""
        } else {
            "https://"
        };
        let url = Url::parse(&format!("{scheme}{typed}")).map_err(|error| refuse(&error))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(refuse(&"it must start with https://"));
        }
        let origin = url.origin().ascii_serialization();
        if url.as_str() != format!("{origin}/") {
            return Err(refuse(&format_args!(
                "it must have nothing but a host and a port, as in {origin}"
            )));
        }
        Ok(Address(origin))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Address {
    /// Whether its name ends in one that RFC 2606 keeps out of the DNS, so that no buyer can reach it.
    pub fn is_reserved(&self) -> bool {
        let url = Url::parse(&self.0).ok();
        let top_level = url
            .as_ref()
            .and_then(|url| url.domain()?.rsplit('.').next());
        matches!(top_level, Some("test" | "example" | "invalid"))
    }

    /// Whether a `Host` header names this address.
    pub fn has_host(&self, host: &str) -> bool {
        let (scheme, authority) = self.0.split_once("://").unwrap_or_default();
        let default_port = if scheme == "https" { ":443" } else { ":80" };
        authority.eq_ignore_ascii_case(host.strip_suffix(default_port).unwrap_or(host))
    }
}

pub struct Site {
    pub gateway: Arc<Gateway>,
    pub reach: Reach,
    /// What links start with. It never comes from a request.
    pub origin: String,
    pub port: u16,
    /// Cancelled when the listener closes, which ends the streams that would otherwise never end.
    pub closing: CancellationToken,
    pub unsaved_sign_ins: UnsavedSignIns,
}

impl Site {
    pub fn new(gateway: Arc<Gateway>, reach: Reach, port: u16) -> Site {
        let origin = match &reach {
            Reach::Local => format!("http://127.0.0.1:{port}"),
            Reach::Public(address) => address.to_string(),
        };
        Site {
            closing: CancellationToken::new(),
            unsaved_sign_ins: UnsavedSignIns::default(),
            gateway,
            reach,
            origin,
            port,
        }
    }

    pub fn is_public(&self) -> bool {
        self.reach != Reach::Local
    }

    /// Turns away web pages that reach a loopback port by DNS rebinding or from another origin.
    pub fn admit(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let text = |name| {
            headers
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        let (host, origin) = (text(header::HOST).unwrap_or_default(), text(header::ORIGIN));
        let (host_fits, origin_fits) = match &self.reach {
            Reach::Local => (
                is_loopback_host(host),
                origin.is_none_or(is_loopback_origin),
            ),
            Reach::Public(address) => (
                address.has_host(host),
                origin.is_none_or(|origin| origin == self.origin),
            ),
        };
        match (host_fits, origin_fits) {
            (false, _) if self.is_public() => {
                Err("The Host header is not the public address. A proxy must pass it on.")
            }
            (false, _) => Err(
                "This listener answers only to localhost. A tunnel must point at the public listener.",
            ),
            (true, false) => Err("Requests from this Origin are not allowed."),
            (true, true) => Ok(()),
        }
    }

    pub fn client_address(&self, headers: &HeaderMap) -> ClientAddress {
        match self.reach {
            Reach::Local => ClientAddress::ThisComputer,
            Reach::Public(_) => self.gateway.shop.load().forwarding.client_address(headers),
        }
    }

    pub fn server(&self, name: &str) -> Option<Arc<Server>> {
        self.gateway
            .shop
            .load()
            .servers
            .get(name)
            .filter(|server| self.serves(server))
            .cloned()
    }

    pub fn server_by_id(&self, id: ServerId, mode: Mode) -> Option<Arc<Server>> {
        let fits = |server: &&Arc<Server>| {
            (server.terms.id, server.terms.mode) == (id, mode) && self.serves(server)
        };
        self.gateway
            .shop
            .load()
            .servers
            .values()
            .find(fits)
            .cloned()
    }

    pub fn serves(&self, server: &Server) -> bool {
        server.terms.published || !self.is_public()
    }

    /// Strangers must not spend play money on real tools.
    pub fn admits_strangers(&self, server: &Server) -> bool {
        !(server.terms.private || server.terms.mode == Mode::Test && self.is_public())
    }

    pub fn seller(&self) -> Arc<Seller> {
        self.gateway.shop.load().seller.clone()
    }

    /// With its port, if it has one.
    pub fn host(&self) -> &str {
        self.origin
            .split_once("://")
            .map_or("", |(_, authority)| authority)
    }

    pub fn is_quick(&self) -> bool {
        self.is_public() && self.gateway.shop.load().has_quick_tunnel
    }

    /// Only the local listener offers the test rail.
    pub fn rails(&self, mode: Mode) -> Vec<Rail> {
        let set_up = &self.gateway.payments.rails;
        let mut rails = set_up.providers(mode);
        if mode == Mode::Test && !self.is_public() {
            rails.push(set_up.test().clone());
        }
        rails
    }

    pub fn rail(&self, mode: Mode, name: &str) -> Option<Rail> {
        self.rails(mode)
            .into_iter()
            .find(|rail| rail.kind().name == name)
    }
}

fn is_loopback_host(host: &str) -> bool {
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| is_port(port))
        .map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"]
        .iter()
        .any(|loopback| name.eq_ignore_ascii_case(loopback))
}

fn is_loopback_origin(origin: &str) -> bool {
    Url::parse(origin).is_ok_and(|url| {
        url.host()
            .is_some_and(|host: Host<&str>| is_loopback_host(&host.to_string()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_type_them() {
        for typed in [
            "mcp.example.com",
            " https://MCP.example.com/ ",
            "https://mcp.example.com:443",
        ] {
            assert_eq!(
                typed.parse::<Address>().unwrap().0,
                "https://mcp.example.com"
            );
        }
        for typed in [
            "",
            "ftp://example.com",
            "example.com/mcp",
            "https://me@example.com",
            "exa mple.com",
        ] {
            assert!(typed.parse::<Address>().is_err(), "{typed}");
        }
    }

    #[test]
    fn only_loopback_names_count_as_local() {
        assert!(
            [
                "localhost",
                "LocalHost:8402",
                "127.0.0.1:1",
                "[::1]",
                "[::1]:80"
            ]
            .into_iter()
            .all(is_loopback_host)
        );
        assert!(
            ![
                "",
                "localhost.example.com",
                "127.0.0.1.example.com:80",
                "localhost:x"
            ]
            .into_iter()
            .any(is_loopback_host)
        );
        assert!(
            !["null", "http://localhost@example.com", "file://"]
                .into_iter()
                .any(is_loopback_origin)
        );
    }
}
