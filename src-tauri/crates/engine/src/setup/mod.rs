//! The stored settings together with the servers that they describe, and the shop that follows from both.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tollbar_gateway::{Gateway, Server, ServerTerms, Shop};
use tollbar_ledger::ServerId;
use tollbar_money::Mode;
use tollbar_rails::custom::Custom;
use tollbar_rails::stripe::Stripe;
use tollbar_rails::wallet::Wallet;
use tollbar_rails::{Rail, SetupError};
use tollbar_secrecy::{secrets_in_header, secrets_within, with_values};
use tollbar_upstream::{Endpoint, Isolation, Launch, Target, Upstream};

use crate::error::Error;
use crate::host::SAMPLE_FLAG;
use crate::settings::{self, SecretId, Secrets, ServerSettings, Stored, StoredSource};

/// A snapshot. It has an upstream for each server in the settings.
#[derive(Clone)]
pub struct Setup {
    pub stored: Stored,
    pub upstreams: HashMap<ServerId, Arc<Upstream>>,
    /// Kept between changes, along with their open connections.
    pub wallets: BTreeMap<Mode, Arc<Wallet>>,
    pub stripes: BTreeMap<Mode, Arc<Stripe>>,
}

impl Setup {
    pub fn server(&self, name: &str) -> Result<(&ServerSettings, &Arc<Upstream>), Error> {
        let server = self.stored.settings.server(name)?;
        Ok((server, &self.upstreams[&server.id]))
    }

    pub fn servers(&self) -> impl Iterator<Item = (&ServerSettings, &Arc<Upstream>)> {
        self.stored
            .settings
            .servers
            .iter()
            .map(|server| (server, &self.upstreams[&server.id]))
    }

    pub fn custom_rail(&self, mode: Mode) -> Option<Result<Custom, SetupError>> {
        let rail = self.stored.settings.custom_rails.get(&mode)?;
        let secret = self.stored.secrets.get(&rail.secret).parse();
        Some(secret.and_then(|secret| Custom::new(&rail.checkout_url, secret)))
    }

    /// The checkouts that the owner has set up, in the order in which buyers see them.
    pub fn rails(&self, mode: Mode) -> Vec<Rail> {
        let custom = self
            .custom_rail(mode)
            .into_iter()
            .flatten()
            .map(|custom| Rail::Custom(Arc::new(custom)));
        self.stripes
            .get(&mode)
            .cloned()
            .map(Rail::Stripe)
            .into_iter()
            .chain(custom)
            .collect()
    }

    pub fn has_moved(&self) -> bool {
        self.stored
            .settings
            .pause
            .as_ref()
            .is_some_and(|pause| pause.moved)
    }

    pub fn check_not_moved(&self) -> Result<(), Error> {
        let moved = self
            .stored
            .settings
            .pause
            .as_ref()
            .filter(|pause| pause.moved);
        moved.map_or(Ok(()), |pause| {
            Err(Error::invalid(
                &pause.explanation,
                "Make the change where it is now.",
            ))
        })
    }

    pub fn shop(&self) -> Shop {
        if self.has_moved() {
            return Shop {
                is_paused: true,
                ..Shop::default()
            };
        }
        let servers = self.servers().map(|(server, upstream)| {
            (
                server.name.clone(),
                Arc::new(Server::new(
                    server.terms(),
                    &server.prices,
                    upstream.clone(),
                )),
            )
        });
        Shop {
            wallets: Mode::ALL.map(|mode| self.wallets.get(&mode).cloned()),
            servers: servers.collect(),
            is_paused: self.stored.settings.pause.is_some(),
            has_quick_tunnel: self.stored.settings.has_quick_tunnel(),
            limits: self.stored.settings.limits,
            forwarding: self
                .stored
                .settings
                .public
                .as_ref()
                .map(|public| public.forwarding)
                .unwrap_or_default(),
            rails: Mode::ALL.map(|mode| self.rails(mode)),
            seller: Arc::new(self.stored.settings.seller.clone()),
        }
    }
}

/// Read once, because Linux renames it when an update replaces the file.
static OWN_PROGRAM: LazyLock<String> = LazyLock::new(|| {
    std::env::current_exe()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
});

impl ServerSettings {
    pub fn terms(&self) -> ServerTerms {
        let ServerSettings {
            id,
            mode,
            private,
            stranger_calls_per_day,
            free_cost_cap,
            ..
        } = *self;
        let (name, published, timeout) =
            (self.name.clone(), self.remembers.is_some(), self.timeout());
        let shares_logs = self.shares_logs.unwrap_or(false);
        let instructions = self.instructions.clone();
        ServerTerms {
            id,
            name,
            mode,
            private,
            published,
            timeout,
            stranger_calls_per_day,
            free_cost_cap,
            shares_logs,
            instructions,
        }
    }

    /// After a restore, it must not run with less than it had: a variable may be what keeps buyers apart.
    pub fn check_secrets(&self, secrets: &Secrets) -> Result<(), Error> {
        let missing: Vec<&str> = self
            .source
            .secrets()
            .filter(|(_, id)| secrets.is_missing(id))
            .map(|(name, _)| name)
            .collect();
        let message = format!(
            "{} lacks what its backup did not hold: {}.",
            self.name,
            missing.join(", ")
        );
        if missing.is_empty() {
            Ok(())
        } else {
            Err(Error::invalid(
                message,
                "Enter them in its settings, or with `tollbar server set`.",
            ))
        }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    pub fn max_processes(&self) -> u32 {
        self.max_processes
            .unwrap_or(if self.isolation == Isolation::PerBuyer {
                16
            } else {
                4
            })
    }

    pub fn target(&self, secrets: &Secrets, data_folder: &Path, gateway: &Arc<Gateway>) -> Target {
        // The gateway holds the servers, so they must not hold it.
        let gateway = Arc::downgrade(gateway);
        Target {
            is_buyer: Arc::new(move |tenant| {
                gateway
                    .upgrade()
                    .is_none_or(|gateway| gateway.is_buyer(tenant))
            }),
            launch: self.launch(secrets),
            endpoint: self.endpoint(secrets),
            secrets: self.secrets_to_mask(secrets),
            isolation: self.isolation,
            max_processes: self.max_processes() as usize,
            idle: Duration::from_secs(self.idle_seconds.into()),
            folder: data_folder
                .join(crate::folder::BUYERS)
                .join(self.id.to_string()),
            timeout: self.timeout(),
        }
    }

    /// Each after a name to show the owner. A tool may print only part of a value, such as a URL's password.
    fn secrets_to_mask(&self, secrets: &Secrets) -> Vec<(String, String)> {
        let mut masked = Vec::new();
        let mut mask = |name: &str, values: Vec<String>| {
            masked.extend(values.into_iter().map(|value| (name.to_owned(), value)));
        };
        for (name, variable) in self.source.env().into_iter().flatten() {
            if let Some(value) = variable.secret_id().map(|id| secrets.get(id)) {
                mask(name, vec![value.into()]);
                mask(name, secrets_within(value));
            }
        }
        if let Some(Endpoint { url, headers }) = self.endpoint(secrets) {
            mask("the key in its URL", secrets_within(&url));
            for (name, value) in headers {
                mask(
                    &format!("the header {name}"),
                    secrets_in_header(&name, &value),
                );
            }
        }
        masked.retain(|(_, value)| !value.is_empty());
        masked.sort();
        masked.dedup();
        masked
    }

    pub fn endpoint(&self, secrets: &Secrets) -> Option<Endpoint> {
        self.source.endpoint().map(|endpoint| Endpoint {
            url: secrets.get(&endpoint.url).into(),
            headers: revealed(&endpoint.headers, secrets),
        })
    }

    pub fn launch(&self, secrets: &Secrets) -> Option<Launch> {
        let home = home();
        match self.source.clone() {
            StoredSource::Command {
                command,
                args,
                env,
                cwd,
                search_path,
                ..
            } => {
                let env = settings::variables::values(&env, secrets);
                let args = args
                    .iter()
                    .map(|argument| with_values(argument, &env))
                    .collect();
                Some(Launch {
                    command,
                    args,
                    env,
                    cwd: cwd.unwrap_or(home),
                    search_path: search_path.map(Into::into),
                })
            }
            StoredSource::Sample { sample } => Some(Launch {
                command: OWN_PROGRAM.clone(),
                args: vec![SAMPLE_FLAG.into(), sample],
                env: Default::default(),
                cwd: home,
                search_path: Some(Default::default()),
            }),
            StoredSource::Remote { .. } => None,
        }
    }
}

pub fn home() -> PathBuf {
    dirs::home_dir()
        .filter(|home| home.is_dir())
        .unwrap_or_else(std::env::temp_dir)
}

fn revealed(ids: &BTreeMap<String, SecretId>, secrets: &Secrets) -> BTreeMap<String, String> {
    ids.iter()
        .map(|(name, id)| (name.clone(), secrets.get(id).to_owned()))
        .collect()
}

impl Setup {
    pub fn is_removed(&self, id: ServerId) -> bool {
        self.servers().all(|(server, _)| server.id != id)
    }

    /// The server that has this name now, or the one that has or had this id.
    pub fn server_id(&self, name_or_id: &str) -> Option<ServerId> {
        let named = self
            .servers()
            .find(|(server, _)| server.name == name_or_id)
            .map(|(server, _)| server.id);
        // A short name such as `cafe` is hexadecimal too.
        named.or_else(|| {
            name_or_id
                .parse()
                .ok()
                .filter(|id: &ServerId| id.to_string() == name_or_id)
        })
    }
}
