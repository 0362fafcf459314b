//! The MCP revisions that Tollbar knows, oldest first.

use serde::{Deserialize, Serialize};

/// Session ids hold a variant's position, so new revisions go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Revision {
    #[serde(rename = "2024-11-05")]
    V2024_11_05,
    #[serde(rename = "2025-03-26")]
    V2025_03_26,
    #[serde(rename = "2025-06-18")]
    V2025_06_18,
    #[serde(rename = "2025-11-25")]
    V2025_11_25,
    #[serde(rename = "2026-07-28")]
    V2026_07_28,
}

impl Revision {
    pub const ALL: [Revision; 5] = [
        Revision::V2024_11_05,
        Revision::V2025_03_26,
        Revision::V2025_06_18,
        Revision::V2025_11_25,
        Revision::V2026_07_28,
    ];
    pub const NEWEST_WITH_HANDSHAKE: Revision = Revision::V2025_11_25;
    pub const NEWEST: Revision = Revision::V2026_07_28;

    pub fn as_str(self) -> &'static str {
        match self {
            Revision::V2024_11_05 => "2024-11-05",
            Revision::V2025_03_26 => "2025-03-26",
            Revision::V2025_06_18 => "2025-06-18",
            Revision::V2025_11_25 => "2025-11-25",
            Revision::V2026_07_28 => "2026-07-28",
        }
    }

    pub fn named(name: &str) -> Option<Revision> {
        Revision::ALL
            .into_iter()
            .find(|revision| revision.as_str() == name)
    }

    /// No handshake and no session: each request says its revision, and a server asks its questions
    /// in results instead of in requests of its own.
    pub fn is_stateless(self) -> bool {
        self > Revision::NEWEST_WITH_HANDSHAKE
    }
}

#[cfg(test)]
mod tests {
    use rmcp::model::ProtocolVersion;

    use super::*;

    #[test]
    fn every_revision_that_rmcp_knows_is_known_here() {
        for known in ProtocolVersion::KNOWN_VERSIONS {
            assert_eq!(
                Revision::named(known.as_str()).map(Revision::is_stateless),
                Some(!known.has_initialize())
            );
        }
    }
}
