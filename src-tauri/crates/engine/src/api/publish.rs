//! Tunnels, the go-live check, and what buyers need in order to connect.

pub use tollbar_gateway::Snippet;

use super::{Forwarding, data};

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

    /// Looks for the clients, which can take a second.
    pub struct GetTunnelChoices {}

    pub struct TunnelChoice {
        /// As in `Tunnel`.
        pub kind: String,
        pub title: String,
        pub installed: bool,
        pub how_to_install: String,
        /// To be shown where it is chosen.
        pub limits: Vec<String>,
    }

    /// Returns once it is connected, within 45 seconds. If it cannot connect, what was there before stays.
    pub struct PublishTunnel {
        pub tunnel: Tunnel,
        /// The loopback port behind it. Null keeps the current one, at first 8403.
        pub port: Option<u16>,
    }

    pub struct TunnelView {
        /// Without its token.
        pub tunnel: Tunnel,
        pub state: TunnelState,
        pub since_ms: i64,
        /// Why it is not connected, with the fix.
        pub problem: Option<super::Error>,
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

    pub struct TunnelLogs {}

    /// Asks the public address and the live rails, so it takes up to 15 seconds.
    pub struct RunDoctor {
        /// Null means every published server.
        pub server: Option<String>,
    }

    pub struct Checkup {
        pub at_ms: i64,
        /// Failures first, then warnings.
        pub checks: Vec<Check>,
    }

    pub struct Check {
        /// Such as `reachable` or `rail-stripe`.
        pub id: String,
        pub state: CheckState,
        pub title: String,
        pub detail: String,
        /// Empty if it passed.
        pub fix: String,
        /// What the window can offer beside the fix.
        pub remedy: Option<Remedy>,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "snake_case")]
    pub enum CheckState {
        Failed,
        Warning,
        Passed,
    }

    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Remedy {
        ChooseTunnel,
        PublishServer { server: Option<String> },
        OpenServer { server: String },
        OpenPayments,
        /// `stripe_check` in live mode.
        CheckStripe,
        BackUp,
        Resume,
    }

    pub struct GetSnippets {
        pub server: String,
    }

    pub struct Snippets {
        /// The public URL if the server has one, else the local one.
        pub url: String,
        /// With `YOUR_KEY` for the key. Wallets are among them if the server's mode takes those.
        pub snippets: Vec<Snippet>,
        /// For the MCP registry. Null unless the server is published at a lasting https address.
        pub server_json: Option<String>,
    }
}
