//! The id of an MCP session.

use serde::{Deserialize, Serialize};
use tollbar_ledger::ServerId;
use tollbar_mcp::{Abilities, Revision};
use tollbar_money::Mode;

use crate::{BuyerKey, Signer, Token};

/// What a session's id holds, so that it costs no memory and outlives a restart.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Session {
    pub nonce: [u8; 16],
    pub server: ServerId,
    pub revision: Revision,
    pub abilities: Abilities,
}

impl Token for Session {
    const PURPOSE: &'static str = "session";
}

impl Session {
    /// The key that the session implies. The key does not lead back to the session.
    pub fn key(&self, signer: &Signer, mode: Mode) -> BuyerKey {
        let purpose = if mode == Mode::Live {
            "live session key"
        } else {
            "test session key"
        };
        BuyerKey::new(signer, mode, signer.derive(purpose, &self.nonce))
    }
}
