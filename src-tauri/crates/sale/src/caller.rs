//! A caller as it arrives: where from, at which server, and with what to identify it.

use std::sync::Arc;

use tollbar_ledger::KeyHash;
use tollbar_mcp::{Abilities, Client, Revision};
use tollbar_money::Mode;
use tollbar_tokens::Session;

use crate::catalog::Server;

/// Nothing here has been checked. [`Authenticator`](crate::Authenticator) says who it is.
#[derive(Clone)]
pub struct Caller {
    pub ingress: Arc<Ingress>,
    pub server: Arc<Server>,
    pub address: ClientAddress,
    /// The key that the client is set up with, as opposed to one that a model typed into a call.
    pub configured_key: Option<String>,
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
}

/// The way that a call came in: the local listener or the public one.
pub struct Ingress {
    /// What links start with, such as `https://mcp.example.com`. It never comes from a request.
    pub origin: String,
    pub is_public: bool,
}

impl Ingress {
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
