//! A host and a port that a server may be allowed to connect to.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Host;

const LOCALHOST: &str = "localhost";

/// Written `HOST:PORT`. Each has one spelling, and `127.0.0.1` and `[::1]` are spelled `localhost`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Destination {
    host: Host,
    port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DestinationError {
    #[error("\"{0}\" is a URL. Give only its host and port, as in db.example.com:5432.")]
    Url(String),
    #[error("\"{0}\" needs a port from 1 to 65535, as in db.example.com:5432.")]
    Port(String),
    #[error("\"{0}\" does not name one host. Write it like db.example.com:5432 or [::1]:5432.")]
    Host(String),
}

impl Destination {
    pub fn new(host: Host, port: u16) -> Destination {
        match host {
            Host::Domain(name) => Destination {
                host: Host::Domain(name.trim_end_matches('.').to_ascii_lowercase()),
                port,
            },
            Host::Ipv4(address) => SocketAddr::from((address, port)).into(),
            Host::Ipv6(address) => SocketAddr::from((address, port)).into(),
        }
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// `None` if the host is an address.
    pub fn name(&self) -> Option<&str> {
        match &self.host {
            Host::Domain(name) => Some(name),
            Host::Ipv4(_) | Host::Ipv6(_) => None,
        }
    }

    pub fn is_localhost(&self) -> bool {
        self.name() == Some(LOCALHOST)
    }
}

/// Whether a name could be a host's. A server chooses the names that it looks up, and the owner is
/// shown them inside commands.
pub(crate) fn is_host_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    (1..=253).contains(&name.len()) && !name.starts_with(['-', '.']) && name.bytes().all(is_allowed)
}

impl From<SocketAddr> for Destination {
    fn from(address: SocketAddr) -> Destination {
        let host = match address.ip().to_canonical() {
            IpAddr::V4(Ipv4Addr::LOCALHOST) | IpAddr::V6(Ipv6Addr::LOCALHOST) => {
                Host::Domain(LOCALHOST.into())
            }
            IpAddr::V4(address) => Host::Ipv4(address),
            IpAddr::V6(address) => Host::Ipv6(address),
        };
        Destination {
            host,
            port: address.port(),
        }
    }
}

impl FromStr for Destination {
    type Err = DestinationError;

    fn from_str(text: &str) -> Result<Destination, DestinationError> {
        let text = text.trim();
        // A URL may hold a password, which an error must not repeat.
        if let Some((scheme, _)) = text.split_once("://") {
            return Err(DestinationError::Url(format!("{scheme:.20}://…")));
        }
        let shown = format!("{text:.300}");
        let Some((host, port)) = text.rsplit_once(':') else {
            return Err(DestinationError::Port(shown));
        };
        let Ok(port @ 1..) = port.parse() else {
            return Err(DestinationError::Port(shown));
        };
        match Host::parse(host) {
            Ok(Host::Domain(name)) if !is_host_name(&name) => Err(DestinationError::Host(shown)),
            Ok(host) => Ok(Destination::new(host, port)),
            Err(_) => Err(DestinationError::Host(shown)),
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

impl TryFrom<String> for Destination {
    type Error = DestinationError;

    fn try_from(text: String) -> Result<Destination, DestinationError> {
        text.parse()
    }
}

impl From<Destination> for String {
    fn from(destination: Destination) -> String {
        destination.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_destination_has_one_spelling() {
        for (typed, spelled) in [
            (" DB.Example.com.:5432 ", "db.example.com:5432"),
            ("127.0.0.1:6379", "localhost:6379"),
            ("[::1]:6379", "localhost:6379"),
            ("[::ffff:10.0.0.1]:80", "10.0.0.1:80"),
            ("[2001:DB8:0::1]:443", "[2001:db8::1]:443"),
            ("bücher.example:443", "xn--bcher-kva.example:443"),
        ] {
            assert_eq!(typed.parse::<Destination>().unwrap().to_string(), spelled);
        }
    }

    #[test]
    fn anything_but_one_host_and_one_port_is_refused() {
        for typed in [
            "",
            "example.com",
            "example.com:0",
            "example.com:65536",
            ":80",
            "*.example.com:443",
            "::1:80",
            "10.0.0.0/8:80",
            "$(id).example.com:80",
            "https://example.com:443",
        ] {
            assert!(typed.parse::<Destination>().is_err(), "{typed}");
        }
    }
}
