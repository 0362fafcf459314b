//! The public address, and what buyers need in order to connect.

use tollbar_gateway::{Forwarding, Snippet};

use crate::data::data;
use crate::error::Error;
use crate::tunnels::{Tunnel, TunnelView};

data! {
    pub struct PublicListener {
        /// `https://mcp.example.com`
        pub address: String,
        /// The loopback port that the tunnel or proxy must point at.
        pub port: u16,
        pub forwarding: Forwarding,
        /// Null for an address that the owner has.
        pub tunnel: Option<TunnelView>,
        /// A second host name that leads to the same port, and that apps sign in at.
        pub sign_in_address: Option<String>,
        pub listening: bool,
        pub problem: Option<Error>,
    }

    /// Ends any tunnel.
    pub struct PublishAddress {
        pub address: String,
        /// Null keeps the current port, at first 8403. Zero picks a free one.
        pub port: Option<u16>,
        /// Left out, it stays as it is while the address does, and is otherwise `none`.
        #[ts(optional)]
        pub forwarding: Option<Forwarding>,
    }

    pub struct UnpublishAddress {}

    /// The address must lead to the public listener already. Null goes back to signing in at the public address.
    pub struct PublishSignInAddress {
        pub address: Option<String>,
    }

    /// Returns once it is connected, within 45 seconds. If it cannot connect, what was there before stays.
    pub struct PublishTunnel {
        pub tunnel: Tunnel,
        /// The loopback port behind it. Null keeps the current one, at first 8403.
        pub port: Option<u16>,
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

    pub struct TunnelLogs {}

    pub struct GetSnippets {
        pub server: String,
    }

    pub struct Snippets {
        /// The public URL if the server has one, else the local one.
        pub url: String,
        /// The same for apps that sign in. Null behind a quick tunnel.
        pub sign_in_url: Option<String>,
        /// Those that sign in come first. The others have `YOUR_KEY` for the key. Wallets are among them if the server's mode takes those.
        pub snippets: Vec<Snippet>,
        /// For the MCP registry. Null unless the server is published at a lasting https address.
        pub server_json: Option<String>,
    }
}
