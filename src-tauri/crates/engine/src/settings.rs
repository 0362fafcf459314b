//! What the owner has set up, as it is stored: `settings.json`, with its secrets apart in `secrets.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use tollbar_gateway::SigningSecret;
use tollbar_ledger::ServerId;
use tollbar_money::Mode;
use tollbar_pricing::Prices;

use crate::api::{Error, ErrorCode, Isolation, Remembers};
use crate::folder::Folder;

/// Goes up whenever an older Tollbar would misread the files or drop part of them.
const FORMAT: u32 = 1;
const SETTINGS_FILE: &str = "settings.json";
const SECRETS_FILE: &str = "secrets.json";
pub const DEFAULT_PUBLIC_PORT: u16 = 8403;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    format: u32,
    pub local_port: u16,
    pub public: Option<PublicSettings>,
    pub servers: Vec<ServerSettings>,
    pub custom_rails: BTreeMap<Mode, CustomRailSettings>,
    pub wallets: BTreeMap<Mode, WalletSettings>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PublicSettings {
    pub address: String,
    pub port: u16,
}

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
    pub remembers: Option<Remembers>,
    pub timeout_seconds: u32,
    pub isolation: Isolation,
    /// `None` for the isolation's default.
    pub max_processes: Option<u32>,
    pub idle_seconds: u32,
    pub prices: Prices,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum StoredSource {
    Command {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, SecretId>,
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

    pub fn env(&self) -> Option<&BTreeMap<String, SecretId>> {
        if let StoredSource::Command { env, .. } = self { Some(env) } else { None }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CustomRailSettings {
    pub checkout_url: String,
    pub secret: SecretId,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WalletSettings {
    pub network: String,
    pub pay_to: String,
    pub facilitator_url: String,
    pub coinbase_key: Option<SecretId>,
    /// `None` for the network's public node.
    pub rpc_url: Option<SecretId>,
    pub bazaar: bool,
}

/// A secret never changes under its id. So secrets are saved first and settings second, and a crash
/// between the two leaves the old settings whole.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SecretId(String);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Secrets {
    signing_secret: String,
    values: BTreeMap<SecretId, String>,
}

impl Secrets {
    pub fn add(&mut self, value: String) -> SecretId {
        let id = SecretId(HEXLOWER.encode(&rand::random::<[u8; 8]>()));
        self.values.insert(id.clone(), value);
        id
    }

    pub fn get(&self, id: &SecretId) -> &str {
        self.values.get(id).map_or("", String::as_str)
    }

    pub fn signing_secret(&self) -> Option<SigningSecret> {
        HEXLOWER.decode(self.signing_secret.as_bytes()).ok()?.try_into().ok()
    }
}

#[derive(Clone, PartialEq)]
pub struct Stored {
    pub settings: Settings,
    pub secrets: Secrets,
}

impl Stored {
    pub async fn load(folder: &Folder) -> Result<Stored, Error> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        let problem = |text: &str, next_step| {
            Error::new(ErrorCode::Storage, format!("The data folder {} {text}.", folder.path().display()), next_step)
        };
        if folder.read::<Header>(SETTINGS_FILE)?.is_some_and(|header| header.format > FORMAT) {
            return Err(problem("was written by a newer Tollbar", "Update Tollbar to open it."));
        }
        let (settings, secrets) = (folder.read::<Settings>(SETTINGS_FILE)?, folder.read::<Secrets>(SECRETS_FILE)?);
        let secrets = match secrets {
            Some(secrets) => secrets,
            // A new signing secret would void every open link and checkout.
            None if settings.is_some() => {
                return Err(problem("has lost secrets.json", "Restore that file from a copy."));
            }
            None => {
                let secrets = Secrets {
                    signing_secret: HEXLOWER.encode(&rand::random::<SigningSecret>()),
                    values: BTreeMap::new(),
                };
                folder.write(SECRETS_FILE, &secrets).await?;
                secrets
            }
        };
        let (public, servers, custom_rails, wallets) = Default::default();
        let settings =
            settings.unwrap_or(Settings { format: FORMAT, local_port: 8402, public, servers, custom_rails, wallets });
        if secrets.signing_secret().is_none() || settings.secret_ids().any(|id| !secrets.values.contains_key(id)) {
            return Err(problem(
                "has a secrets.json that lacks some secrets",
                "Restore both JSON files from one copy.",
            ));
        }
        Ok(Stored { settings, secrets })
    }

    pub async fn save(&mut self, folder: &Folder, before: &Stored) -> Result<(), Error> {
        if self.secrets != before.secrets {
            folder.write(SECRETS_FILE, &self.secrets).await?;
        }
        if self.settings != before.settings {
            folder.write(SETTINGS_FILE, &self.settings).await?;
        }
        let held = self.secrets.values.len();
        self.secrets.values.retain(|id, _| self.settings.secret_ids().any(|used| used == id));
        if self.secrets.values.len() < held {
            // The change itself is saved. Unused secrets that stay now go with a later write.
            let _ = folder.write(SECRETS_FILE, &self.secrets).await;
        }
        Ok(())
    }
}

impl Settings {
    fn secret_ids(&self) -> impl Iterator<Item = &SecretId> {
        let sources = self.servers.iter().map(|server| &server.source);
        let envs = sources.clone().filter_map(StoredSource::env).flat_map(BTreeMap::values);
        let endpoints = sources
            .filter_map(StoredSource::endpoint)
            .flat_map(|endpoint| endpoint.headers.values().chain([&endpoint.url]));
        let wallets = self.wallets.values().flat_map(|wallet| wallet.coinbase_key.iter().chain(&wallet.rpc_url));
        envs.chain(endpoints).chain(wallets).chain(self.custom_rails.values().map(|rail| &rail.secret))
    }

    pub fn server(&self, name: &str) -> Result<&ServerSettings, Error> {
        self.servers.iter().find(|server| server.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.servers.iter().map(|server| &*server.name).collect();
            let next_step = if names.is_empty() {
                "Add one first.".into()
            } else {
                format!("The servers are: {}.", names.join(", "))
            };
            Error::not_found(format!("There is no server named \"{name}\"."), next_step)
        })
    }

    pub fn server_mut(&mut self, name: &str) -> Result<&mut ServerSettings, Error> {
        let id = self.server(name)?.id;
        Ok(self.servers.iter_mut().find(|server| server.id == id).expect("it was just found"))
    }
}
