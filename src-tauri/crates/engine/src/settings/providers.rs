//! The checkout providers that the owner has added. Each is stored under the names of its own
//! fields, so a new provider needs nothing here.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tollbar_money::Mode;
use tollbar_rails::{Kind, Values, providers};

use super::secrets::{SecretId, Secrets};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "AnyFormat")]
pub struct ProviderSettings {
    /// In the order of the registry, and then by mode.
    providers: Vec<StoredProvider>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredProvider {
    pub kind: String,
    pub mode: Mode,
    /// The fields that are no secrets, by name.
    pub values: BTreeMap<String, String>,
    pub secrets: BTreeMap<String, SecretId>,
    pub endpoint: Option<OwnEndpoint>,
    /// A restore has left it without its secrets. It is no rail any more, and is kept only so that
    /// adding it again takes its endpoint over.
    pub is_idle: bool,
}

/// A webhook endpoint that Tollbar registered at a provider.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OwnEndpoint {
    pub id: String,
    /// Where the provider sends events, while the endpoint is known to be on.
    pub url: Option<String>,
    /// `None` if a restore has lost it.
    pub secret: Option<SecretId>,
}

impl ProviderSettings {
    pub fn in_use(&self) -> impl Iterator<Item = &StoredProvider> {
        self.providers.iter().filter(|stored| !stored.is_idle)
    }

    /// It may be idle.
    pub fn get(&self, mode: Mode, kind: &Kind) -> Option<&StoredProvider> {
        self.providers
            .iter()
            .find(|stored| stored.mode == mode && stored.kind == kind.name)
    }

    /// In place of any of the same kind and mode.
    pub fn put(&mut self, provider: StoredProvider) {
        self.providers
            .retain(|stored| stored.mode != provider.mode || stored.kind != provider.kind);
        self.providers.push(provider);
        self.providers.sort_by_key(|stored| {
            let position = providers::KINDS
                .iter()
                .position(|kind| kind.name == stored.kind);
            (position, stored.mode)
        });
    }

    pub fn secret_ids(&self) -> impl Iterator<Item = &SecretId> {
        self.providers.iter().flat_map(StoredProvider::secret_ids)
    }

    /// Stops each rail that needs a secret which is lacking, and returns a line for each.
    pub fn drop_what_lacks(&mut self, lacks: impl Fn(&SecretId) -> bool) -> Vec<String> {
        let mut lines = Vec::new();
        for stored in &mut self.providers {
            if !stored.is_idle && stored.secret_ids().any(&lacks) {
                lines.push(stored.what_is_lost());
                stored.is_idle = true;
                stored.secrets.clear();
            }
            if let Some(endpoint) = &mut stored.endpoint {
                endpoint.secret.take_if(|id| lacks(id));
            }
        }
        self.providers
            .retain(|stored| !stored.is_idle || stored.endpoint.is_some());
        lines
    }
}

impl StoredProvider {
    /// Adds the secret ones among the values to `secrets`.
    pub fn new(mode: Mode, kind: &Kind, values: &Values, secrets: &mut Secrets) -> StoredProvider {
        let secret_fields = kind.fields.iter().filter(|field| field.is_secret);
        let ids = secret_fields.filter_map(|field| {
            let id = secrets.add(values.get(field.name)?.into());
            Some((field.name.to_owned(), id))
        });
        StoredProvider {
            kind: kind.name.into(),
            mode,
            values: plain_values(kind, values),
            secrets: ids.collect(),
            endpoint: None,
            is_idle: false,
        }
    }

    /// What the owner gave, secrets included.
    pub fn given_values(&self, kind: &Kind, secrets: &Secrets) -> Values {
        let mut values = Values::default();
        for field in kind.fields {
            if let Some(value) = self.values.get(field.name) {
                values.set(field.name, value);
            }
            if let Some(id) = self.secrets.get(field.name) {
                values.set(field.name, secrets.get(id));
            }
        }
        values
    }

    /// Whether the owner made a webhook endpoint, so that Tollbar is to register none.
    pub fn has_pasted_secret(&self, kind: &Kind) -> bool {
        kind.endpoint_secret_field
            .is_some_and(|field| self.secrets.contains_key(field))
    }

    /// Whether only secrets differ from the given values.
    pub fn has_plain_values(&self, kind: &Kind, values: &Values) -> bool {
        self.values == plain_values(kind, values)
    }

    fn secret_ids(&self) -> impl Iterator<Item = &SecretId> {
        let of_endpoint = self.endpoint.iter().flat_map(|endpoint| &endpoint.secret);
        self.secrets.values().chain(of_endpoint)
    }

    fn what_is_lost(&self) -> String {
        match providers::find(&self.kind) {
            Some(kind) if kind.can_be_asked => format!("{}'s {} key", kind.brand, self.mode),
            _ => format!("The {} {} rail, with its secret", self.mode, self.kind),
        }
    }
}

fn plain_values(kind: &Kind, values: &Values) -> BTreeMap<String, String> {
    let plain_fields = kind.fields.iter().filter(|field| !field.is_secret);
    plain_fields
        .filter_map(|field| Some((field.name.into(), values.get(field.name)?.into())))
        .collect()
}

/// The providers' part of the file. Format 1 had a map for each of its two providers.
#[derive(Deserialize)]
struct AnyFormat {
    #[serde(default)]
    providers: Vec<StoredProvider>,
    #[serde(default)]
    stripes: BTreeMap<Mode, StripeInFormat1>,
    #[serde(default)]
    custom_rails: BTreeMap<Mode, CustomInFormat1>,
}

#[derive(Deserialize)]
struct StripeInFormat1 {
    key: SecretId,
    /// That of `endpoint` if there is one, and otherwise the owner's.
    signing_secret: Option<SecretId>,
    /// Its id and its URL.
    endpoint: Option<(String, Option<String>)>,
    api_url: Option<String>,
}

#[derive(Deserialize)]
struct CustomInFormat1 {
    checkout_url: String,
    secret: SecretId,
}

impl From<AnyFormat> for ProviderSettings {
    fn from(file: AnyFormat) -> ProviderSettings {
        let mut providers = file.providers;
        providers.extend(
            file.stripes
                .into_iter()
                .map(|(mode, stripe)| stripe.upgrade(mode)),
        );
        providers.extend(
            file.custom_rails
                .into_iter()
                .map(|(mode, custom)| custom.upgrade(mode)),
        );
        ProviderSettings { providers }
    }
}

impl StripeInFormat1 {
    fn upgrade(self, mode: Mode) -> StoredProvider {
        let mut stored = StoredProvider {
            kind: "stripe".into(),
            mode,
            values: BTreeMap::from_iter(self.api_url.map(|url| ("api_url".into(), url))),
            secrets: BTreeMap::from([("key".into(), self.key)]),
            endpoint: None,
            is_idle: false,
        };
        if let Some((id, url)) = self.endpoint {
            stored.endpoint = Some(OwnEndpoint {
                id,
                url,
                secret: self.signing_secret,
            });
        } else if let Some(pasted) = self.signing_secret {
            stored.secrets.insert("signing_secret".into(), pasted);
        }
        stored
    }
}

impl CustomInFormat1 {
    fn upgrade(self, mode: Mode) -> StoredProvider {
        StoredProvider {
            kind: "custom".into(),
            mode,
            values: BTreeMap::from([("checkout_url".into(), self.checkout_url)]),
            secrets: BTreeMap::from([("secret".into(), self.secret)]),
            endpoint: None,
            is_idle: false,
        }
    }
}
