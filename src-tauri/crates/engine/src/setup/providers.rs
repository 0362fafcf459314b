//! The checkout providers of a setup, made from their stored settings.

use tollbar_money::Mode;
use tollbar_payments::RailSet;
use tollbar_rails::{Kind, Rail, providers};

use super::Setup;
use crate::error::{Error, ErrorCode};
use crate::settings::{Secrets, StoredProvider};

impl Setup {
    /// Makes every provider in the settings. It asks nobody anything.
    pub fn connect_providers(&mut self) -> Result<(), Error> {
        for stored in self.stored.settings.providers.in_use() {
            let rail = connect(stored, &self.stored.secrets)?;
            self.providers.insert((stored.mode, rail.kind().name), rail);
        }
        Ok(())
    }

    /// Stores a provider's settings, and makes it anew from them.
    pub fn put_provider(&mut self, stored: StoredProvider) -> Result<(), Error> {
        let rail = connect(&stored, &self.stored.secrets)?;
        self.providers.insert((stored.mode, rail.kind().name), rail);
        self.stored.settings.providers.put(stored);
        Ok(())
    }

    pub fn provider(&self, mode: Mode, kind: &Kind) -> Option<(&StoredProvider, &Rail)> {
        let rail = self.providers.get(&(mode, kind.name))?;
        Some((self.stored.settings.providers.get(mode, kind)?, rail))
    }

    /// The checkouts that the owner has set up, in the order in which buyers see them.
    pub fn rails(&self, mode: Mode) -> Vec<Rail> {
        let set_up = providers::KINDS
            .iter()
            .filter_map(|kind| self.providers.get(&(mode, kind.name)));
        set_up.cloned().collect()
    }

    /// The ways to pay. A folder that has been moved has none.
    pub(super) fn rail_set(&self) -> RailSet {
        if self.has_moved() {
            return RailSet::default();
        }
        RailSet {
            providers: Mode::ALL.map(|mode| self.rails(mode)),
            wallets: Mode::ALL.map(|mode| self.wallets.get(&mode).cloned()),
        }
    }
}

fn connect(stored: &StoredProvider, secrets: &Secrets) -> Result<Rail, Error> {
    let kind = providers::find(&stored.kind).ok_or_else(|| {
        let message = format!(
            "The settings have a rail that this Tollbar does not know: {}.",
            stored.kind
        );
        Error::new(ErrorCode::Storage, message, "Update Tollbar to open them.")
    })?;
    let mut values = stored.given_values(kind, secrets);
    let registered_secret = stored
        .endpoint
        .as_ref()
        .and_then(|endpoint| endpoint.secret.as_ref());
    if let (Some(field), Some(id)) = (kind.endpoint_secret_field, registered_secret) {
        values.set(field, secrets.get(id));
    }
    Ok((kind.connect)(stored.mode, &values)?)
}
