//! The addresses that a listener answers to.

use std::fmt;
use std::str::FromStr;

use url::{Host, Url};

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

pub fn is_loopback_host(host: &str) -> bool {
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| is_port(port))
        .map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"]
        .iter()
        .any(|loopback| name.eq_ignore_ascii_case(loopback))
}

pub fn is_loopback_origin(origin: &str) -> bool {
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
