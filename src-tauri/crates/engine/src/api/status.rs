//! The listeners, and what is published on the public one.

pub use tollbar_gateway::Forwarding;

use super::data;

data! {
    pub struct GetStatus {}

    pub struct Status {
        pub version: String,
        pub data_dir: String,
        pub local: LocalListener,
        /// Null until the owner sets a public address.
        pub public: Option<PublicListener>,
        pub pause: Option<super::Pause>,
        /// Set while a ledger cannot be written.
        pub ledger_problem: Option<super::Error>,
        /// Set while a facilitator settles nothing, so that wallets cannot pay.
        pub wallet_problem: Option<super::Error>,
        pub catalog_warnings: Vec<super::CatalogWarning>,
        pub samples: Vec<SampleView>,
    }

    pub struct LocalListener {
        pub port: u16,
        /// `http://127.0.0.1:8402`
        pub url: String,
        pub listening: bool,
        /// Why it is not listening, with the fix.
        pub problem: Option<super::Error>,
    }

    pub struct PublicListener {
        /// `https://mcp.example.com`
        pub address: String,
        /// The loopback port that the tunnel or proxy must point at.
        pub port: u16,
        pub forwarding: Forwarding,
        /// Null for an address that the owner has.
        pub tunnel: Option<super::TunnelView>,
        pub listening: bool,
        pub problem: Option<super::Error>,
    }

    pub struct SampleView {
        pub name: String,
        pub description: String,
    }

    /// Moves the local listener, now and for later starts.
    pub struct PortSet {
        pub port: u16,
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

    /// Refused unless the server is set up so that what it remembers of one buyer cannot reach another.
    pub struct PublishServer {
        pub server: String,
        pub remembers: Remembers,
    }

    /// What a server remembers between calls, and where.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Remembers {
        Nothing,
        /// Needs per-buyer isolation.
        InMemory,
        /// Needs per-buyer isolation, and `{buyer_dir}` to say where the files go.
        InFiles,
        /// In a database or an account that all its processes share. Such a server cannot be published.
        Elsewhere,
    }

    pub struct UnpublishServer {
        pub server: String,
    }
}
