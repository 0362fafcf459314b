//! The kinds of tunnel, and how one stands.

use tollbar_gateway::Forwarding;

use crate::data::data;
use crate::error::Error;

data! {
    /// Each runs the owner's own client. A token is secret; null keeps the stored one.
    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Tunnel {
        CloudflareQuick,
        /// The tunnel's route for the hostname must point at `http://127.0.0.1:PORT`.
        Cloudflare { hostname: String, token: Option<String> },
        Tailscale,
        /// With no token at all, ngrok uses the one in its own configuration.
        Ngrok { domain: Option<String>, token: Option<String> },
        Ssh(SshTunnel),
    }

    pub struct SshTunnel {
        /// `user@host`, or a name from the SSH configuration.
        pub destination: String,
        /// What buyers use: the host's TLS proxy, which passes requests on to `remote_port`.
        pub address: String,
        pub remote_port: u16,
        pub ssh_port: Option<u16>,
        /// Full paths of a private key, and of a configuration file to use in place of `~/.ssh/config`.
        pub identity_file: Option<String>,
        pub config_file: Option<String>,
        /// What the host's proxy sets.
        pub forwarding: Forwarding,
    }

    pub struct TunnelView {
        /// Without its token.
        pub tunnel: Tunnel,
        pub state: TunnelState,
        pub since_ms: i64,
        /// Why it is not connected, with the fix.
        pub problem: Option<Error>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum TunnelState {
        /// Tollbar is not serving.
        Stopped,
        Connecting,
        Connected,
        /// It was connected or failed to be, and is being tried again.
        Reconnecting,
    }
}
