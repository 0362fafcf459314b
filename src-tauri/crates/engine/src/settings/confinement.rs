//! One server's confinement, as it is stored.
//!
//! The owner's edits are kept apart from what Tollbar proposed, so that a new command brings a new
//! proposal and undoes none of them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tollbar_confine::{Destination, Grants, Level, Network};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ConfinementSettings {
    /// Whether it runs as confined as it can be.
    pub is_on: bool,
    /// `None` until they are needed, and again once the source has changed.
    pub findings: Option<SourceFindings>,
    pub allowed: BTreeSet<Grant>,
    pub revoked: BTreeSet<Grant>,
    pub network: StoredNetwork,
    /// The least at which it may run while it is published.
    pub agreed: StoredLevel,
    /// Whether the owner accepted that level. Otherwise it is full, or the upgrade chose it.
    #[serde(default)]
    pub has_consent: bool,
    /// Set from the upgrade that confined it until Tollbar first serves. Until then `agreed` is measured
    /// anew, since a service may get less than the terminal that opened the folder first.
    pub is_provisional: bool,
    /// Set from that upgrade until the owner has dealt with its notice.
    pub is_unreviewed: bool,
    /// The owner has seen the refusals up to this time.
    pub dismissed_ms: i64,
}

/// What follows from a server's source.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceFindings {
    pub kind: ServerKind,
    pub proposed: BTreeSet<Grant>,
}

/// Only a process can be confined.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServerKind {
    Process,
    Container,
    /// A server on this computer or its network that Tollbar did not start.
    LocalUrl,
    PublicUrl,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    Read(PathBuf),
    Write(PathBuf),
    Host(Destination),
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredNetwork {
    None,
    #[default]
    Internet,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredLevel {
    None,
    Files,
    #[default]
    Full,
}

impl ConfinementSettings {
    /// A server that has not been examined counts as a process, so that it gets a sandbox.
    pub fn kind(&self) -> ServerKind {
        self.findings
            .as_ref()
            .map_or(ServerKind::Process, |findings| findings.kind)
    }

    pub fn has_sandbox(&self) -> bool {
        self.is_on && self.kind() == ServerKind::Process
    }

    /// The proposal with the owner's edits.
    pub fn granted(&self) -> BTreeSet<Grant> {
        let is_revoked = |grant: &Grant| {
            self.revoked
                .iter()
                .any(|revoked| revoked.has_same_subject(grant))
        };
        let proposed = self.findings.iter().flat_map(|findings| &findings.proposed);
        proposed
            .filter(|grant| !is_revoked(grant))
            .chain(&self.allowed)
            .cloned()
            .collect()
    }

    pub fn grants(&self) -> Grants {
        let mut grants = Grants {
            network: self.network.into(),
            ..Grants::default()
        };
        for grant in self.granted() {
            match grant {
                Grant::Read(path) => grants.read.push(path),
                Grant::Write(path) => grants.write.push(path),
                Grant::Host(destination) => grants.hosts.push(destination),
            }
        }
        grants.read.retain(|path| !grants.write.contains(path));
        grants
    }
}

impl Grant {
    /// Whether both are of one path or one destination.
    pub fn has_same_subject(&self, other: &Grant) -> bool {
        match (self, other) {
            (Grant::Read(one) | Grant::Write(one), Grant::Read(other) | Grant::Write(other)) => {
                one == other
            }
            _ => self == other,
        }
    }
}

impl From<StoredNetwork> for Network {
    fn from(value: StoredNetwork) -> Network {
        match value {
            StoredNetwork::None => Network::None,
            StoredNetwork::Internet => Network::Internet,
        }
    }
}

impl From<Network> for StoredNetwork {
    fn from(value: Network) -> StoredNetwork {
        match value {
            Network::None => StoredNetwork::None,
            Network::Internet => StoredNetwork::Internet,
        }
    }
}

impl From<StoredLevel> for Level {
    fn from(value: StoredLevel) -> Level {
        match value {
            StoredLevel::None => Level::None,
            StoredLevel::Files => Level::Files,
            StoredLevel::Full => Level::Full,
        }
    }
}

impl From<Level> for StoredLevel {
    fn from(value: Level) -> StoredLevel {
        match value {
            Level::None => StoredLevel::None,
            Level::Files => StoredLevel::Files,
            Level::Full => StoredLevel::Full,
        }
    }
}
