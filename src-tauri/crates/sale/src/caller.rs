//! A caller as it arrives: where from, at which server, and with what to identify it.

use std::sync::Arc;

use arc_swap::ArcSwap;
use tollbar_ledger::{ConnectionId, KeyHash};
use tollbar_mcp::{Abilities, Client, Revision};
use tollbar_money::Mode;
use tollbar_tokens::Session;

use crate::catalog::Server;

/// Nothing here has been checked, except `connection`. [`Authenticator`](crate::Authenticator) says who it is.
#[derive(Clone)]
pub struct Caller {
    pub ingress: Arc<Ingress>,
    pub server: Arc<Server>,
    pub address: ClientAddress,
    /// The key that the client is set up with, as opposed to one that a model typed into a call.
    pub configured_key: Option<String>,
    /// For an app that has signed in. It takes the place of any key.
    pub connection: Option<Connected>,
    pub session: Option<Session>,
    /// The buyer whose wallet has paid in this session.
    pub session_wallet: Option<KeyHash>,
    pub client: Client,
}

impl Caller {
    /// A caller that has said nothing about itself. It gets results as they are, and no log.
    pub fn anonymous(ingress: Arc<Ingress>, server: Arc<Server>, address: ClientAddress) -> Caller {
        Caller {
            ingress,
            server,
            address,
            configured_key: None,
            connection: None,
            session: None,
            session_wallet: None,
            client: Client {
                revision: Revision::NEWEST_WITH_HANDSHAKE,
                abilities: Abilities::default(),
                log_level: None,
            },
        }
    }

    pub fn mode(&self) -> Mode {
        self.server.terms.mode
    }

    /// Whether its client sends a key or a token by itself, so that a model never has to type one.
    pub fn has_credentials(&self) -> bool {
        self.configured_key.is_some() || self.connection.is_some()
    }
}

/// The connection that a good access token is of.
#[derive(Clone, Copy)]
pub struct Connected {
    pub id: ConnectionId,
    pub key: KeyHash,
}

/// Under which host name apps sign in.
#[derive(Default)]
pub enum SignInHost {
    /// The listener's own.
    #[default]
    Same,
    /// Holds its origin.
    Second(String),
    /// The listener's address is temporary, and every connection would be lost with it.
    None,
}

/// The way that a call came in: the local listener or the public one.
pub struct Ingress {
    /// What links start with, such as `https://mcp.example.com`. It never comes from a request.
    pub origin: String,
    pub is_public: bool,
    /// The owner can change it while the listener runs.
    pub sign_in_host: Arc<ArcSwap<SignInHost>>,
}

impl Ingress {
    /// A server's URL for apps that sign in.
    pub fn sign_in_url(&self, server_name: &str) -> Option<String> {
        let host = self.sign_in_host.load();
        let origin = match &**host {
            SignInHost::Same => &self.origin,
            SignInHost::Second(origin) => origin,
            SignInHost::None => return None,
        };
        Some(format!("{origin}/connect/{server_name}"))
    }

    /// With its port, if it has one.
    pub fn host(&self) -> &str {
        self.origin.split_once("://").map_or("", |(_, host)| host)
    }

    pub fn serves(&self, server: &Server) -> bool {
        server.terms.published || !self.is_public
    }

    /// Strangers must not spend play money on real tools.
    pub fn admits_strangers(&self, server: &Server) -> bool {
        let is_public_test = self.is_public && server.terms.mode == Mode::Test;
        !server.terms.private && !is_public_test
    }
}

/// Where a caller is, as far as the owner's tunnel says. Strangers are counted by it.
///
/// Stored quotas are filed under a hash of its `Debug` text, so that must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClientAddress {
    ThisComputer,
    Unknown,
    V4(u32),
    /// The first 64 bits, since one subscriber has a whole /64.
    V6(u64),
}
