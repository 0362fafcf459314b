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
    /// A second host name, for signing in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sign_in_address: Option<String>,
}

impl PublicSettings {
    /// The second host name, unless it has since become the public address itself.
    pub fn second_host(&self) -> Option<&str> {
        let address = self.sign_in_address.as_deref();
        address.filter(|address| *address != self.address)
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_tunnel_is_written_as_released_versions_wrote_it() {
        let tunnels = [
            json!({ "kind": "cloudflare_quick" }),
            json!({ "kind": "cloudflare", "hostname": "mcp.example.com", "token": null }),
            json!({ "kind": "tailscale" }),
            json!({ "kind": "ngrok", "domain": null, "token": null }),
            json!({
                "kind": "ssh",
                "destination": "me@example.com",
                "address": "https://mcp.example.com",
                "remote_port": 9000,
                "ssh_port": 2222,
                "identity_file": "/keys/id",
                "config_file": null,
                "forwarding": "forwarded_for",
            }),
        ];
        for tunnel in tunnels {
            let stored = json!({
                "address": "https://mcp.example.com",
                "port": 8403,
                "forwarding": "cloudflare",
                "tunnel": { "tunnel": tunnel, "token": "0123456789abcdef" },
            });
            let read = PublicSettings::deserialize(&stored).unwrap();
            assert_eq!(serde_json::to_value(read).unwrap(), stored);
        }
    }
}
