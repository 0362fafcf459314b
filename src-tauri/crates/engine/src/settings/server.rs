//! One server, as it is stored.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tollbar_ledger::ServerId;
use tollbar_money::{Micros, Mode};
use tollbar_pricing::Prices;
use tollbar_upstream::Isolation;

use super::confinement::ConfinementSettings;
use super::price_history::PriceEdits;
use super::secrets::SecretId;
use super::variables::Variables;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ServerSettings {
    pub id: ServerId,
    pub name: String,
    pub source: StoredSource,
    pub mode: Mode,
    /// Whether it starts with Tollbar.
    pub enabled: bool,
    pub private: bool,
    /// Set while it is published.
    pub remembers: Option<StoredRemembers>,
    pub timeout_seconds: u32,
    pub isolation: StoredIsolation,
    /// `None` for the isolation's default.
    pub max_processes: Option<u32>,
    pub idle_seconds: u32,
    pub stranger_calls_per_day: u32,
    pub free_cost_cap: Option<Micros>,
    /// `None` until the owner chooses, or prices all that the server offers. Until then they are not shared.
    #[serde(default)]
    pub shares_logs: Option<bool>,
    /// In place of the server's own.
    #[serde(default)]
    pub instructions: Option<String>,
    #[serde(default)]
    pub confinement: ConfinementSettings,
    pub prices: Prices,
    pub price_history: PriceEdits,
}

impl ServerSettings {
    pub fn is_published(&self) -> bool {
        self.remembers.is_some()
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum StoredSource {
    Command {
        command: String,
        args: Vec<String>,
        env: Variables,
        cwd: Option<PathBuf>,
        search_path: Option<String>,
        endpoint: Option<StoredEndpoint>,
    },
    Remote {
        endpoint: StoredEndpoint,
    },
    Sample {
        sample: String,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredEndpoint {
    /// A secret, since many services put a key in it.
    pub url: SecretId,
    pub headers: BTreeMap<String, SecretId>,
}

impl StoredSource {
    pub fn endpoint(&self) -> Option<&StoredEndpoint> {
        match self {
            StoredSource::Command { endpoint, .. } => endpoint.as_ref(),
            StoredSource::Remote { endpoint } => Some(endpoint),
            StoredSource::Sample { .. } => None,
        }
    }

    /// Each with its name.
    pub fn secrets(&self) -> impl Iterator<Item = (&str, &SecretId)> {
        let variables = self
            .env()
            .into_iter()
            .flatten()
            .filter_map(|(name, it)| Some((name, it.secret_id()?)));
        let named = variables.chain(
            self.endpoint()
                .into_iter()
                .flat_map(|endpoint| &endpoint.headers),
        );
        named
            .map(|(name, id)| (&**name, id))
            .chain(self.endpoint().map(|endpoint| ("its URL", &endpoint.url)))
    }

    pub fn env(&self) -> Option<&Variables> {
        if let StoredSource::Command { env, .. } = self {
            Some(env)
        } else {
            None
        }
    }
}

/// What the owner said that a published server remembers between calls.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredRemembers {
    Nothing,
    InMemory,
    InFiles,
    Elsewhere,
}

/// Which calls share a process.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StoredIsolation {
    Shared,
    Exclusive,
    PerBuyer,
}

impl From<StoredIsolation> for Isolation {
    fn from(value: StoredIsolation) -> Isolation {
        match value {
            StoredIsolation::Shared => Isolation::Shared,
            StoredIsolation::Exclusive => Isolation::Exclusive,
            StoredIsolation::PerBuyer => Isolation::PerBuyer,
        }
    }
}

impl From<Isolation> for StoredIsolation {
    fn from(value: Isolation) -> StoredIsolation {
        match value {
            Isolation::Shared => StoredIsolation::Shared,
            Isolation::Exclusive => StoredIsolation::Exclusive,
            Isolation::PerBuyer => StoredIsolation::PerBuyer,
        }
    }
}
