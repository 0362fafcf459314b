//! What follows from one server's settings: its terms of sale, and how it is launched or reached.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tollbar_confine::{Level, OffLimits, Policy};
use tollbar_sale::{Sales, ServerTerms};
use tollbar_secrecy::{secrets_in_header, secrets_within, with_values};
use tollbar_upstream::{Endpoint, Launch, Target};

use crate::error::Error;
use crate::folder::{self, BUYERS, SANDBOXES};
use crate::host::{self, SAMPLE_FLAG};
use crate::settings::{self, SecretId, Secrets, ServerSettings, StoredIsolation, StoredSource};

/// Read once, because Linux renames it when an update replaces the file.
static OWN_PROGRAM: LazyLock<String> = LazyLock::new(|| {
    std::env::current_exe()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
});

impl ServerSettings {
    pub fn terms(&self) -> ServerTerms {
        ServerTerms {
            id: self.id,
            name: self.name.clone(),
            mode: self.mode,
            private: self.private,
            published: self.is_published(),
            timeout: self.timeout(),
            stranger_calls_per_day: self.stranger_calls_per_day,
            free_cost_cap: self.free_cost_cap,
            shares_logs: self.shares_logs.unwrap_or(false),
            instructions: self.instructions.clone(),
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
            .unwrap_or(if self.isolation == StoredIsolation::PerBuyer {
                16
            } else {
                4
            })
    }

    /// `None` for a server that runs without a sandbox.
    pub fn policy(&self, off_limits: &OffLimits) -> Option<Policy> {
        let least = if self.is_published() {
            self.confinement.agreed.into()
        } else {
            Level::None
        };
        self.confinement.has_sandbox().then(|| Policy {
            grants: self.confinement.grants(),
            off_limits: off_limits.clone(),
            least,
            folder: folder::of_server(&off_limits.data_folder, SANDBOXES, self.id),
        })
    }

    pub fn target(&self, secrets: &Secrets, off_limits: &OffLimits, sales: &Arc<Sales>) -> Target {
        // The catalog holds the servers, so they must not hold it.
        let sales = Arc::downgrade(sales);
        Target {
            name: self.name.clone(),
            is_buyer: Arc::new(move |tenant| {
                sales
                    .upgrade()
                    .is_none_or(|sales| sales.auth.is_buyer(tenant))
            }),
            launch: self.launch(secrets),
            endpoint: self.endpoint(secrets),
            secrets: self.secrets_to_mask(secrets),
            isolation: self.isolation.into(),
            max_processes: self.max_processes() as usize,
            idle: Duration::from_secs(self.idle_seconds.into()),
            folder: folder::of_server(&off_limits.data_folder, BUYERS, self.id),
            confinement: self.policy(off_limits),
            timeout: self.timeout(),
        }
    }

    /// Each after a name to show the owner. A tool may print only part of a value, such as a URL's password.
    fn secrets_to_mask(&self, secrets: &Secrets) -> Vec<(String, String)> {
        let mut masked = self.secrets_in_env_files();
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
        let home = host::home_dir();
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

fn revealed(ids: &BTreeMap<String, SecretId>, secrets: &Secrets) -> BTreeMap<String, String> {
    ids.iter()
        .map(|(name, id)| (name.clone(), secrets.get(id).to_owned()))
        .collect()
}
