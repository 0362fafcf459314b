//! Cloudflare Tunnel. Its client says how it is doing on a loopback port of its own.

use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tollbar_gateway::{Address, Forwarding};

use super::{Client, Invocation, Observation, TunnelKind, last_word, words};
use crate::error::{Error, ErrorCode};

pub const NAMED: TunnelKind = TunnelKind {
    name: "cloudflare",
    title: "Cloudflare",
    program: "cloudflared",
    how_to_install: "Install cloudflared: `brew install cloudflared`, `winget install Cloudflare.cloudflared`, or Cloudflare's package for your Linux.",
    limits: &[
        "It needs a domain on Cloudflare, and a tunnel whose route points at Tollbar's public port.",
        "Cloudflare can read the traffic, and its bot protection must let buyers' programs and webhooks through.",
    ],
    advice: "Check the token, and that this computer is online.",
    is_quick: false,
};

pub const QUICK: TunnelKind = TunnelKind {
    name: "cloudflare_quick",
    title: "Cloudflare quick tunnel",
    limits: &[
        "It is for trying things out, and needs no account.",
        "Its name changes with every start, which would cut buyers off from their credit, so it sells no live credit.",
        "It carries no streams: no progress, no questions to the caller, and no HTTP+SSE clients. It takes 200 calls at once.",
    ],
    advice: "Check that this computer is online. Cloudflare limits how often quick tunnels are made.",
    is_quick: true,
    ..NAMED
};

pub struct Cloudflare {
    /// A named tunnel's address and token.
    named: Option<(Address, String)>,
    metrics: String,
    http: reqwest::Client,
}

impl Cloudflare {
    pub fn quick() -> Result<Cloudflare, Error> {
        let failed = |error: &dyn std::fmt::Display| {
            Error::new(
                ErrorCode::Internal,
                format!("cloudflared cannot be watched: {error}."),
                "",
            )
        };
        let free =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|socket| socket.local_addr());
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .timeout(Duration::from_secs(2))
            .build();
        Ok(Cloudflare {
            named: None,
            metrics: free.map_err(|error| failed(&error))?.to_string(),
            http: http.map_err(|error| failed(&error))?,
        })
    }

    pub fn named(hostname: &str, token: Option<&str>) -> Result<Cloudflare, Error> {
        let missing = || {
            Error::invalid(
                "A named tunnel needs its token.",
                "Copy it from the tunnel's page in Cloudflare's dashboard.",
            )
        };
        Ok(Cloudflare {
            named: Some((
                super::address(hostname)?,
                last_word(token).ok_or_else(missing)?,
            )),
            ..Cloudflare::quick()?
        })
    }

    async fn ask(&self, path: &str) -> Option<Value> {
        self.http
            .get(format!("http://{}/{path}", self.metrics))
            .send()
            .await
            .ok()?
            .error_for_status()
            .ok()?
            .json()
            .await
            .ok()
    }

    async fn address(&self) -> Option<Address> {
        self.ask("ready").await?;
        match &self.named {
            Some((address, _)) => Some(address.clone()),
            None => self.ask("quicktunnel").await?["hostname"]
                .as_str()?
                .parse()
                .ok(),
        }
    }
}

impl Client for Cloudflare {
    fn kind(&self) -> &'static TunnelKind {
        if self.named.is_some() { &NAMED } else { &QUICK }
    }

    fn forwarding(&self) -> Forwarding {
        Forwarding::Cloudflare
    }

    fn invocation(&self, port: u16) -> Invocation {
        let mut args = words(["tunnel", "--no-autoupdate", "--metrics", &self.metrics]);
        let origin = format!("http://127.0.0.1:{port}");
        // Its default, QUIC, is blocked on many networks, and a quick tunnel never falls back from
        // it.
        args.extend(words(["--protocol", "http2"]));
        // The routes in an existing configuration file would take the place of this one.
        let no_file = if cfg!(windows) { "NUL" } else { "/dev/null" };
        args.extend(if self.named.is_some() {
            words(["run"])
        } else {
            words(["--config", no_file, "--url", &origin])
        });
        Invocation {
            args,
            secrets: self
                .named
                .iter()
                .map(|(_, token)| ("TUNNEL_TOKEN".into(), token.clone()))
                .collect(),
        }
    }

    fn observe<'a>(&'a self, _: &'a [String]) -> BoxFuture<'a, Observation> {
        Box::pin(async {
            self.address()
                .await
                .map_or(Observation::Down, Observation::Up)
        })
    }
}
