//! The public address and its tunnel, as they are stored.

use serde::{Deserialize, Serialize};
use tollbar_gateway::Forwarding;

use super::secrets::SecretId;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PublicSettings {
    pub address: String,
    pub port: u16,
    pub forwarding: StoredForwarding,
    pub tunnel: Option<StoredTunnel>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredTunnel {
    pub tunnel: TunnelSettings,
    pub token: Option<SecretId>,
}

/// Each `token` here is written as null. The token itself is a secret, which [`StoredTunnel`] names.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TunnelSettings {
    CloudflareQuick,
    Cloudflare {
        hostname: String,
        #[serde(default)]
        token: (),
    },
    Tailscale,
    Ngrok {
        domain: Option<String>,
        #[serde(default)]
        token: (),
    },
    Ssh(SshSettings),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SshSettings {
    pub destination: String,
    pub address: String,
    pub remote_port: u16,
    pub ssh_port: Option<u16>,
    pub identity_file: Option<String>,
    pub config_file: Option<String>,
    pub forwarding: StoredForwarding,
}

/// Which header gives a caller's address.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredForwarding {
    None,
    Cloudflare,
    ForwardedFor,
}

impl From<StoredForwarding> for Forwarding {
    fn from(value: StoredForwarding) -> Forwarding {
        match value {
            StoredForwarding::None => Forwarding::None,
            StoredForwarding::Cloudflare => Forwarding::Cloudflare,
            StoredForwarding::ForwardedFor => Forwarding::ForwardedFor,
        }
    }
}

impl From<Forwarding> for StoredForwarding {
    fn from(value: Forwarding) -> StoredForwarding {
        match value {
            Forwarding::None => StoredForwarding::None,
            Forwarding::Cloudflare => StoredForwarding::Cloudflare,
            Forwarding::ForwardedFor => StoredForwarding::ForwardedFor,
        }
    }
}
