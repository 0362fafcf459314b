//! What the owner has set up, as it is stored: `settings.json`. Secrets are only named there.
//!
//! These types are the file's format. None of them is part of the control API, so a change to the
//! API cannot change what is stored.

mod confinement;
mod options;
mod price_history;
mod providers;
mod public;
mod secrets;
mod server;
pub mod variables;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tollbar_gateway::Seller;
use tollbar_money::Mode;
use tollbar_rails::wallet::Findings;
use tollbar_sale::Limits;

use crate::error::{Error, ErrorCode};
use crate::folder::Folder;
use options::{BackupSettings, DesktopSettings, LimitSettings};
use providers::ProviderSettings;

pub use confinement::{ConfinementSettings, Grant, ServerKind, SourceFindings, StoredLevel};
pub use options::{SellerSettings, StoredPause};
pub use price_history::PriceEdit;
pub use providers::{OwnEndpoint, StoredProvider};
pub use public::{PublicSettings, SshSettings, StoredTunnel, TunnelSettings};
pub use secrets::{SECRETS_FILE, SecretId, Secrets};
pub use server::{ServerSettings, StoredEndpoint, StoredIsolation, StoredRemembers, StoredSource};
pub use variables::{Variable, Variables};

/// Goes up whenever an older Tollbar would misread the files or drop part of them.
const FORMAT: u32 = 3;
pub const SETTINGS_FILE: &str = "settings.json";
const DEFAULT_LOCAL_PORT: u16 = 8402;
pub const DEFAULT_PUBLIC_PORT: u16 = 8403;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    format: u32,
    pub local_port: u16,
    pub public: Option<PublicSettings>,
    pub servers: Vec<ServerSettings>,
    #[serde(flatten)]
    pub providers: ProviderSettings,
    pub wallets: BTreeMap<Mode, WalletSettings>,
    pub seller: SellerSettings,
    pub limits: LimitSettings,
    pub backups: BackupSettings,
    pub desktop: DesktopSettings,
    #[serde(default)]
    pub log_level: StoredLogLevel,
    pub pause: Option<StoredPause>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredLogLevel {
    Warn,
    #[default]
    Info,
    Debug,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            format: FORMAT,
            local_port: DEFAULT_LOCAL_PORT,
            public: None,
            servers: Vec::new(),
            providers: ProviderSettings::default(),
            wallets: BTreeMap::new(),
            seller: Seller::default().into(),
            limits: Limits::default().into(),
            backups: BackupSettings::default(),
            desktop: DesktopSettings::default(),
            log_level: StoredLogLevel::default(),
            pause: None,
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WalletSettings {
    pub network: String,
    pub pay_to: String,
    pub facilitator_url: String,
    pub coinbase_key: Option<SecretId>,
    pub payai_key: Option<SecretId>,
    /// `None` for the network's public node.
    pub rpc_url: Option<SecretId>,
    pub bazaar: bool,
    #[serde(default)]
    pub findings: Findings,
}

#[derive(Clone, PartialEq)]
pub struct Stored {
    pub settings: Settings,
    pub secrets: Secrets,
    /// The files are still of an older format than what was read from them.
    pub is_upgrade_unsaved: bool,
}

impl Stored {
    pub async fn load(folder: &Folder) -> Result<Stored, Error> {
        let settings = Settings::read(folder)?;
        let is_new = settings.is_none();
        let settings = settings.unwrap_or_default();
        let secrets =
            Secrets::load(folder, is_new, settings.secret_ids().cloned().collect()).await?;
        let mut stored = Stored {
            is_upgrade_unsaved: settings.format < FORMAT,
            settings,
            secrets,
        };
        if stored.is_upgrade_unsaved {
            stored.upgrade();
        }
        Ok(stored)
    }

    /// Confining what was published takes more than these files, and is done when the setup is opened.
    fn upgrade(&mut self) {
        for server in &mut self.settings.servers {
            if let StoredSource::Command {
                command, args, env, ..
            } = &mut server.source
                && self.settings.format == 1
            {
                variables::upgrade(command, args, env, &mut self.secrets);
            }
        }
        self.settings.format = FORMAT;
    }

    pub async fn save(&mut self, folder: &Folder, before: &Stored) -> Result<(), Error> {
        if self.secrets != before.secrets || self.is_upgrade_unsaved {
            self.secrets.save(folder).await?;
        }
        if self.settings != before.settings || self.is_upgrade_unsaved {
            folder.write(SETTINGS_FILE, &self.settings).await?;
        }
        self.is_upgrade_unsaved = false;
        self.secrets
            .keep_only(folder, &self.settings.secret_ids().cloned().collect())
            .await;
        Ok(())
    }
}

impl Settings {
    /// `None` for a new folder.
    pub fn read(folder: &Folder) -> Result<Option<Settings>, Error> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        if folder
            .read::<Header>(SETTINGS_FILE)?
            .is_some_and(|header| header.format > FORMAT)
        {
            let message = format!(
                "The data folder {} was written by a newer Tollbar.",
                folder.path().display()
            );
            return Err(Error::new(
                ErrorCode::Storage,
                message,
                "Update Tollbar to open it.",
            ));
        }
        folder.read(SETTINGS_FILE)
    }

    pub fn has_quick_tunnel(&self) -> bool {
        self.public
            .iter()
            .flat_map(|public| &public.tunnel)
            .any(|stored| stored.tunnel == TunnelSettings::CloudflareQuick)
    }

    /// Stops or removes whatever needs a secret that is lacking, and returns a line for each.
    pub fn drop_what_lacks(&mut self, lacks: impl Fn(&SecretId) -> bool) -> Vec<String> {
        let mut lines = Vec::new();
        for server in &mut self.servers {
            let names: Vec<&str> = server
                .source
                .secrets()
                .filter(|(_, id)| lacks(id))
                .map(|(name, _)| name)
                .collect();
            if !names.is_empty() {
                lines.push(format!(
                    "For the server {}: {}",
                    server.name,
                    names.join(", ")
                ));
                server.enabled = false;
            }
        }
        lines.extend(self.providers.drop_what_lacks(&lacks));
        for (mode, wallet) in &mut self.wallets {
            lines.extend(
                wallet
                    .coinbase_key
                    .take_if(|id| lacks(id))
                    .map(|_| format!("The {mode} wallet rail's Coinbase key")),
            );
            lines.extend(
                wallet
                    .payai_key
                    .take_if(|id| lacks(id))
                    .map(|_| format!("The {mode} wallet rail's PayAI key")),
            );
            lines.extend(
                wallet
                    .rpc_url
                    .take_if(|id| lacks(id))
                    .map(|_| format!("The URL of the {mode} wallet rail's node")),
            );
        }
        let tunnel = self.public.as_mut().and_then(|public| {
            public
                .tunnel
                .take_if(|stored| stored.token.iter().any(&lacks))
        });
        lines.extend(tunnel.map(|_| "The tunnel, with its token".into()));
        // Their folder may be one that others can read.
        if self.backups.passphrase.take_if(|id| lacks(id)).is_some() {
            self.backups.daily = false;
            lines.push(
                "The passphrase of daily backups, which are off until you turn them on".into(),
            );
        }
        lines
    }

    pub fn secret_ids(&self) -> impl Iterator<Item = &SecretId> {
        let servers = self
            .servers
            .iter()
            .flat_map(|server| server.source.secrets())
            .map(|(_, id)| id);
        let tunnel = self
            .public
            .iter()
            .flat_map(|public| &public.tunnel)
            .flat_map(|stored| &stored.token);
        let wallets = self
            .wallets
            .values()
            .flat_map(|wallet| [&wallet.coinbase_key, &wallet.payai_key, &wallet.rpc_url])
            .flatten();
        servers
            .chain(tunnel)
            .chain(wallets)
            .chain(self.providers.secret_ids())
            .chain(&self.backups.passphrase)
    }

    /// The plain variables that were once stored as secrets, by the ids that older backups have for them.
    pub fn former_secrets(&self) -> impl Iterator<Item = (SecretId, String)> {
        let variables = self
            .servers
            .iter()
            .filter_map(|server| server.source.env())
            .flat_map(Variables::values);
        variables.filter_map(|variable| match variable {
            Variable::Plain {
                plain,
                former_id: Some(id),
            } => Some((id.clone(), plain.clone())),
            _ => None,
        })
    }

    pub fn server(&self, name: &str) -> Result<&ServerSettings, Error> {
        self.servers
            .iter()
            .find(|server| server.name == name)
            .ok_or_else(|| {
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
        Ok(self
            .servers
            .iter_mut()
            .find(|server| server.id == id)
            .expect("it was just found"))
    }
}
