//! Tunnels: the owner's own client, kept running and pointed at the public listener.
//!
//! Each kind is one file with a [`Client`], and one line in [`Tunnel::client`] and in
//! [`TUNNEL_KINDS`].

mod cloudflare;
mod ngrok;
mod ssh;
mod stored;
mod supervisor;
mod tailscale;
pub mod types;

use std::collections::BTreeMap;

use futures_util::future::BoxFuture;
use tollbar_gateway::{Address, Forwarding};

use crate::error::Error;

pub use supervisor::{TunnelStatus, TunnelSupervisor, without_output};
pub use types::*;

pub struct TunnelKind {
    /// As the control API spells it.
    pub name: &'static str,
    pub title: &'static str,
    pub program: &'static str,
    pub how_to_install: &'static str,
    pub limits: &'static [&'static str],
    /// What to try when it does not connect.
    pub advice: &'static str,
    /// Starting it again changes its address, so it is left to reconnect by itself.
    pub is_quick: bool,
}

pub const TUNNEL_KINDS: [&TunnelKind; 5] = [
    &cloudflare::NAMED,
    &cloudflare::QUICK,
    &tailscale::KIND,
    &ngrok::KIND,
    &ssh::KIND,
];

#[derive(Default)]
pub struct Invocation {
    pub args: Vec<String>,
    /// Tokens go here, since arguments show in process lists.
    pub secrets: BTreeMap<String, String>,
}

/// What one look at a running client shows.
pub enum Observation {
    Up(Address),
    Down,
    Unchanged,
}

/// One run of a client.
pub trait Client: Send + Sync {
    fn kind(&self) -> &'static TunnelKind;
    fn forwarding(&self) -> Forwarding;
    fn invocation(&self, port: u16) -> Invocation;
    /// `printed` is its recent output, newest first.
    fn observe<'a>(&'a self, printed: &'a [String]) -> BoxFuture<'a, Observation>;
}

impl Tunnel {
    /// Fails if what the owner typed cannot be used.
    pub(crate) fn client(&self) -> Result<Box<dyn Client>, Error> {
        Ok(match self {
            Tunnel::CloudflareQuick => Box::new(cloudflare::Cloudflare::quick()?),
            Tunnel::Cloudflare { hostname, token } => {
                Box::new(cloudflare::Cloudflare::named(hostname, token.as_deref())?)
            }
            Tunnel::Tailscale => Box::new(tailscale::Funnel),
            Tunnel::Ngrok { domain, token } => {
                Box::new(ngrok::Ngrok::new(domain.as_deref(), token.as_deref())?)
            }
            Tunnel::Ssh(ssh) => Box::new(ssh::Ssh::new(ssh)?),
        })
    }
}

pub fn address(typed: &str) -> Result<Address, Error> {
    typed.parse().map_err(|error| {
        Error::invalid(
            error,
            "Type the address that buyers will use, such as https://mcp.example.com.",
        )
    })
}

/// Dashboards show a token at the end of a command, which is often copied whole.
fn last_word(typed: Option<&str>) -> Option<String> {
    typed?
        .split_whitespace()
        .next_back()
        .map(|word| word.trim_matches(['"', '\'']).into())
}

fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}
