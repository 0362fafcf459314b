//! The stored settings together with the servers that they describe, and the catalog that follows from both.

mod env_files;
mod providers;
mod server;
mod shared;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tollbar_gateway::GatewaySettings;
use tollbar_ledger::ServerId;
use tollbar_money::Mode;
use tollbar_rails::Rail;
use tollbar_rails::wallet::Wallet;
use tollbar_sale::{Catalog, Server, offered};
use tollbar_upstream::Upstream;

use crate::error::Error;
use crate::settings::{ServerSettings, Stored};

pub use shared::SharedSetup;

/// A snapshot. It has an upstream for each server in the settings.
#[derive(Clone)]
pub struct Setup {
    pub stored: Stored,
    pub upstreams: HashMap<ServerId, Arc<Upstream>>,
    /// Kept between changes, along with their open connections.
    pub wallets: BTreeMap<Mode, Arc<Wallet>>,
    /// By mode and kind.
    pub providers: BTreeMap<(Mode, &'static str), Rail>,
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

    /// What is for sale.
    pub fn catalog(&self) -> Catalog {
        if self.has_moved() {
            return Catalog {
                is_paused: true,
                ..Catalog::default()
            };
        }
        let servers = self.servers().map(|(server, upstream)| {
            let on_sale = Server::new(server.terms(), &server.prices, upstream.clone());
            (server.name.clone(), Arc::new(on_sale))
        });
        Catalog {
            servers: servers.collect(),
            limits: self.stored.settings.limits.into(),
            is_paused: self.stored.settings.pause.is_some(),
        }
    }

    pub fn gateway_settings(&self) -> GatewaySettings {
        if self.has_moved() {
            return GatewaySettings::default();
        }
        let settings = &self.stored.settings;
        let forwarding = settings
            .public
            .as_ref()
            .map(|public| public.forwarding.into());
        let second_host = settings
            .public
            .as_ref()
            .and_then(|public| public.second_host());
        GatewaySettings {
            seller: Arc::new(settings.seller.clone().into()),
            forwarding: forwarding.unwrap_or_default(),
            has_quick_tunnel: settings.has_quick_tunnel(),
            sign_in_address: second_host.and_then(|address| address.parse().ok()),
        }
    }

    /// Notes what each plan's arguments allow now. See [`tollbar_pricing::Priced::remember`].
    fn remember_schemas(&mut self) {
        for server in &mut self.stored.settings.servers {
            let catalog = self.upstreams[&server.id].status().catalog;
            for (item, definition) in offered(&catalog) {
                if let Some(priced) = server
                    .prices
                    .get_mut(&item)
                    .filter(|priced| priced.plan.reads_arguments())
                {
                    priced.remember(&item, &definition.fields());
                }
            }
        }
    }

    pub fn is_removed(&self, id: ServerId) -> bool {
        self.servers().all(|(server, _)| server.id != id)
    }

    /// A name can pass from a removed server to a new one, so reports go by id.
    ///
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
