//! The owner's secrets. Each goes into the system's keychain, or into `secrets.json` where there is no
//! keychain or it will not take the value.
//!
//! The signing secret always stays in that file, so that the folder alone keeps keys and links good.

use std::collections::{BTreeMap, BTreeSet};

use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use tollbar_tokens::SigningSecret;

use crate::error::{Error, ErrorCode};
use crate::folder::Folder;

pub const SECRETS_FILE: &str = "secrets.json";
const SERVICE: &str = "Tollbar";

/// A secret never changes under its id. So secrets are saved first and settings second, and a crash
/// between the two leaves the old settings whole.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SecretId(String);

#[derive(Serialize, Deserialize)]
struct SecretsFile {
    signing_secret: String,
    /// Null for a value that is in the keychain.
    values: BTreeMap<SecretId, Option<String>>,
    /// Those that a restored backup did not hold.
    missing: BTreeSet<SecretId>,
}

#[derive(Clone, PartialEq)]
pub struct Secrets {
    pub signing_secret: SigningSecret,
    values: BTreeMap<SecretId, Secret>,
}

#[derive(Clone, PartialEq)]
struct Secret {
    value: String,
    location: Location,
}

impl Secret {
    const MISSING: Secret = Secret {
        value: String::new(),
        location: Location::Missing,
    };

    fn unsaved(value: String) -> Secret {
        Secret {
            value,
            location: Location::Unsaved,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Location {
    Unsaved,
    File,
    Keychain,
    Missing,
}

/// The keychain may wait for its owner to unlock it, so it is asked on a thread of its own.
async fn keychain<T: Send + 'static>(
    id: &SecretId,
    act: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T, String> {
    let id = id.0.clone();
    let acted =
        tokio::task::spawn_blocking(move || keyring::Entry::new(SERVICE, &id).and_then(act)).await;
    acted
        .map_err(|error| error.to_string())?
        .map_err(|error| error.to_string())
}

fn signing_secret(hex: &str) -> Option<SigningSecret> {
    HEXLOWER.decode(hex.as_bytes()).ok()?.try_into().ok()
}

impl Secrets {
    pub async fn load(
        folder: &Folder,
        is_new: bool,
        needed: BTreeSet<SecretId>,
    ) -> Result<Secrets, Error> {
        let problem = |text: &str, next_step| {
            Error::new(
                ErrorCode::Storage,
                format!("The data folder {} {text}.", folder.path().display()),
                next_step,
            )
        };
        let Some(file) = folder.read::<SecretsFile>(SECRETS_FILE)? else {
            // A new signing secret would void every open link and checkout.
            let mut fresh = is_new
                .then(|| Secrets {
                    signing_secret: rand::random(),
                    values: BTreeMap::new(),
                })
                .ok_or_else(|| {
                    problem("has lost secrets.json", "Restore that file from a copy.")
                })?;
            return fresh.save(folder).await.map(|()| fresh);
        };
        let incomplete = || {
            problem(
                "has a secrets.json that lacks some secrets",
                "Restore both JSON files from one copy.",
            )
        };
        let signing_secret = signing_secret(&file.signing_secret).ok_or_else(incomplete)?;
        let mut values = BTreeMap::new();
        for id in needed {
            if file.missing.contains(&id) {
                values.insert(id, Secret::MISSING);
                continue;
            }
            let secret = match file.values.get(&id).cloned().ok_or_else(incomplete)? {
                Some(value) => Secret {
                    value,
                    location: Location::File,
                },
                None => {
                    let next_step =
                        "Unlock the keychain, and run Tollbar in the desktop session that has it.";
                    let locked = |cause| {
                        problem(
                            &format!(
                                "keeps secrets in the system's keychain, which cannot be read: {cause}"
                            ),
                            next_step,
                        )
                    };
                    let value = keychain(&id, |entry| entry.get_password()).await;
                    Secret {
                        value: value.map_err(locked)?,
                        location: Location::Keychain,
                    }
                }
            };
            values.insert(id, secret);
        }
        Ok(Secrets {
            signing_secret,
            values,
        })
    }

    /// The signing secret, and whatever values can still be read, of a folder that may be damaged.
    pub async fn readable(folder: &Folder) -> (Option<String>, BTreeMap<SecretId, String>) {
        let Ok(Some(file)) = folder.read::<SecretsFile>(SECRETS_FILE) else {
            return (None, BTreeMap::new());
        };
        let mut values = BTreeMap::new();
        for (id, value) in file.values {
            let value = if value.is_some() {
                value
            } else {
                keychain(&id, |entry| entry.get_password()).await.ok()
            };
            values.extend(value.map(|value| (id, value)));
        }
        (Some(file.signing_secret), values)
    }

    pub fn restored<'a>(
        hex: &str,
        known: BTreeMap<SecretId, String>,
        needed: impl Iterator<Item = &'a SecretId>,
    ) -> Result<Secrets, Error> {
        let value = |id| {
            known
                .get(id)
                .map_or(Secret::MISSING, |value| Secret::unsaved(value.clone()))
        };
        let signing_secret = signing_secret(hex)
            .ok_or_else(|| Error::invalid("The backup's signing secret is damaged.", ""))?;
        Ok(Secrets {
            signing_secret,
            values: needed.map(|id| (id.clone(), value(id))).collect(),
        })
    }

    pub fn signing_secret_hex(&self) -> String {
        HEXLOWER.encode(&self.signing_secret)
    }

    pub fn values(&self) -> BTreeMap<&SecretId, &str> {
        self.values
            .iter()
            .filter(|(id, _)| !self.is_missing(id))
            .map(|(id, secret)| (id, secret.value.as_str()))
            .collect()
    }

    pub fn is_missing(&self, id: &SecretId) -> bool {
        self.values
            .get(id)
            .is_some_and(|secret| secret.location == Location::Missing)
    }

    pub fn add(&mut self, value: String) -> SecretId {
        let id = SecretId(HEXLOWER.encode(&rand::random::<[u8; 8]>()));
        self.values.insert(id.clone(), Secret::unsaved(value));
        id
    }

    pub fn get(&self, id: &SecretId) -> &str {
        self.values.get(id).map_or("", |secret| &secret.value)
    }

    pub async fn save(&mut self, folder: &Folder) -> Result<(), Error> {
        let may_use_keychain =
            std::env::var_os("TOLLBAR_KEYCHAIN").is_none_or(|setting| setting != "off");
        let mut file = SecretsFile {
            signing_secret: self.signing_secret_hex(),
            values: BTreeMap::new(),
            missing: BTreeSet::new(),
        };
        for (id, secret) in &mut self.values {
            if secret.location == Location::Unsaved {
                let value = secret.value.clone();
                let is_in_keychain = may_use_keychain
                    && keychain(id, move |entry| entry.set_password(&value))
                        .await
                        .is_ok();
                secret.location = if is_in_keychain {
                    Location::Keychain
                } else {
                    Location::File
                };
            }
            if secret.location == Location::Missing {
                file.missing.insert(id.clone());
            } else {
                let in_file = (secret.location == Location::File).then(|| secret.value.clone());
                file.values.insert(id.clone(), in_file);
            }
        }
        folder.write(SECRETS_FILE, &file).await
    }

    /// The change that made the others unused is saved already, so a failure here only leaves them lying.
    pub async fn keep_only(&mut self, folder: &Folder, used: &BTreeSet<SecretId>) {
        let unused: Vec<_> = self
            .values
            .extract_if(.., |id, _| !used.contains(id))
            .collect();
        if !unused.is_empty() {
            let _ = self.save(folder).await;
        }
        for (id, _) in unused
            .iter()
            .filter(|(_, secret)| secret.location == Location::Keychain)
        {
            let _ = keychain(id, |entry| entry.delete_credential()).await;
        }
    }
}
