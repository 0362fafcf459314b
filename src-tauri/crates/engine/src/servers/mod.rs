//! Adding, changing, running and removing servers. A server is saved only once it has started.

pub mod isolation;
pub mod source_edit;
pub mod sources;
pub mod types;
mod view;

use std::sync::Arc;

use tollbar_ledger::ServerId;
use tollbar_money::Mode;
use tollbar_pricing::{Plan, Priced};
use tollbar_sale::offered;
use tollbar_upstream::{Catalog, LogLine, PORT, State as ServerState};

use crate::error::Error;
use crate::folder::Folder;
use crate::listeners::Listeners;
use crate::locks::NamedLocks;
use crate::settings::{ServerSettings, StoredIsolation};
use crate::setup::{Setup, SharedSetup};

pub use types::*;

/// What a server offers the first time it runs is hidden, and is not marked as new.
fn hide_first_items(server: &mut ServerSettings, catalog: &Catalog) {
    if server.prices == Default::default() {
        for (item, definition) in offered(catalog) {
            server
                .prices
                .set(item, Priced::new(Plan::default(), &definition.fields()));
        }
    }
}

fn only_says_what_is_secret(source: &Source) -> bool {
    matches!(source, Source::Edit(edit) if *edit == SourceEdit { secret: edit.secret.clone(), ..SourceEdit::default() })
}

/// A server with the default options. Its secrets are added to `setup`.
/// It is for the caller to add the server itsetup.
pub fn new_server(
    setup: &mut Setup,
    id: ServerId,
    name: &str,
    source: Source,
) -> Result<ServerSettings, Error> {
    sources::check_name(&setup.stored.settings, name)?;
    Ok(ServerSettings {
        id,
        name: name.to_owned(),
        source: source_edit::store(source, None, &mut setup.stored.secrets)?,
        mode: Mode::Test,
        enabled: true,
        private: false,
        remembers: None,
        timeout_seconds: 120,
        isolation: StoredIsolation::Shared,
        max_processes: None,
        idle_seconds: 600,
        stranger_calls_per_day: 10_000,
        free_cost_cap: None,
        shares_logs: None,
        instructions: None,
        prices: Default::default(),
        price_history: Default::default(),
    })
}

pub struct Servers {
    folder: Arc<Folder>,
    setup: Arc<SharedSetup>,
    listeners: Arc<Listeners>,
    /// Held, by a server's name, from its trial launch until the change is saved.
    changing: NamedLocks,
}

impl Servers {
    pub fn new(folder: Arc<Folder>, setup: Arc<SharedSetup>, listeners: Arc<Listeners>) -> Servers {
        Servers {
            folder,
            setup,
            listeners,
            changing: NamedLocks::default(),
        }
    }

    pub async fn server_add(&self, input: ServerAdd) -> Result<ServerView, Error> {
        let name = input.name.trim();
        let id = ServerId::random();
        let _changing = self.changing.lock(name).await;
        let add = |setup: &mut Setup| {
            let mut server = new_server(setup, id, name, input.source.clone())?;
            sources::apply(&input.options, &mut server)?;
            isolation::check(&server, &setup.stored.secrets)?;
            setup.stored.settings.servers.push(server);
            Ok(())
        };
        if let Err(error) = self.launch_then_save(name, add).await {
            let _ = std::fs::remove_dir_all(
                self.folder
                    .path()
                    .join(crate::folder::BUYERS)
                    .join(id.to_string()),
            );
            return Err(error);
        }
        self.view(name).await
    }

    pub async fn server_update(&self, input: ServerUpdate) -> Result<ServerView, Error> {
        let ServerUpdate {
            server: name,
            source,
            options,
        } = &input;
        let _changing = self.changing.lock(name).await;
        let update = |setup: &mut Setup| {
            let server = setup.stored.settings.server_mut(name)?;
            sources::apply(options, server)?;
            if let Some(source) = source.clone() {
                server.source =
                    source_edit::store(source, Some(&server.source), &mut setup.stored.secrets)?;
            }
            isolation::check(server, &setup.stored.secrets)
        };
        let keeps_processes = matches!(
            options,
            ServerOptions {
                isolation: None,
                max_processes: None,
                idle_seconds: None,
                ..
            }
        );
        if source.is_none() && keeps_processes {
            self.setup.edit(update).await?;
            return self.view(name).await;
        }

        let setup = self.setup.current();
        let (before, running) = setup.server(name)?;
        // A stopped server may be unable to start, and that must not keep its owner from hiding a value.
        if keeps_processes
            && !before.enabled
            && source.as_ref().is_some_and(only_says_what_is_secret)
        {
            self.setup
                .edit(|setup| update(setup).and_then(|()| self.renew_stopped(setup, name)))
                .await?;
            return self.view(name).await;
        }
        update(&mut Setup::clone(&setup))?;
        // The old process usually serves until the new one is up, but a fixed port or a buyer's folder has room for one.
        let endpoint = before
            .endpoint(&setup.stored.secrets)
            .filter(|_| before.source.env().is_some());
        let is_sole = before.isolation == StoredIsolation::PerBuyer
            || endpoint.is_some_and(|endpoint| !endpoint.url.contains(PORT));
        let is_in_the_way = is_sole && running.status().state != ServerState::Stopped;
        if is_in_the_way {
            running.stop().await;
        }
        let updated = self.launch_then_save(name, update).await;
        let is_still_wanted = self
            .setup
            .current()
            .server(name)
            .is_ok_and(|(server, _)| server.enabled);
        if updated.is_err() && is_in_the_way && is_still_wanted {
            let _ = running.start().await;
        }
        updated?;
        self.view(name).await
    }

    /// Gives a stopped server an upstream that has its present settings.
    fn renew_stopped(&self, setup: &mut Setup, name: &str) -> Result<(), Error> {
        let (server, stopped) = setup.server(name)?;
        let renewed = self.setup.new_upstream(
            server,
            &setup.stored.secrets,
            Catalog::clone(&stopped.status().catalog),
        );
        setup.upstreams.insert(server.id, renewed);
        Ok(())
    }

    /// Tries `change` on a copy of the setup and launches the server as it would then be. Only if that
    /// works is the change made, and any process that ran the server before is stopped.
    ///
    /// The caller holds the server's lock. Otherwise the process that stays could lack a change saved meanwhile.
    async fn launch_then_save(
        &self,
        name: &str,
        change: impl Fn(&mut Setup) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut draft = Setup::clone(&self.setup.current());
        draft.check_not_moved()?;
        change(&mut draft)?;
        draft
            .stored
            .settings
            .server(name)?
            .check_secrets(&draft.stored.secrets)?;
        let launched = self.setup.new_upstream(
            draft.stored.settings.server(name)?,
            &draft.stored.secrets,
            Catalog::default(),
        );
        let mut is_enabled = false;
        let saved = async {
            launched.start().await?;
            let saved = self.setup.edit(|setup| {
                change(setup)?;
                let server = setup.stored.settings.server_mut(name)?;
                hide_first_items(server, &launched.status().catalog);
                is_enabled = server.enabled;
                Ok(setup.upstreams.insert(server.id, launched.clone()))
            });
            saved.await
        };
        let replaced = saved.await;
        let keeps_running = replaced.is_ok() && is_enabled && self.listeners.is_serving();
        if !keeps_running {
            launched.stop().await;
        }
        if let Some(replaced) = replaced? {
            replaced.stop().await;
        }
        Ok(())
    }

    pub async fn server_start(
        &self,
        ServerStart { server }: ServerStart,
    ) -> Result<ServerView, Error> {
        let _changing = self.changing.lock(&server).await;
        let setup = self.setup.current();
        let (before, upstream) = setup.server(&server)?;
        setup
            .check_not_moved()
            .and(before.check_secrets(&setup.stored.secrets))?;
        let started = async {
            upstream.start().await?;
            self.setup
                .edit(|setup| {
                    let server = setup.stored.settings.server_mut(&server)?;
                    hide_first_items(server, &upstream.status().catalog);
                    server.enabled = true;
                    Ok(())
                })
                .await
        };
        let started = started.await;
        if !self.listeners.is_serving() || started.is_err() && !before.enabled {
            upstream.stop().await;
        }
        started?;
        self.view(&server).await
    }

    pub async fn server_stop(
        &self,
        ServerStop { server }: ServerStop,
    ) -> Result<ServerView, Error> {
        self.edit_server(&server, |server| server.enabled = false)
            .await?;
        self.setup.current().server(&server)?.1.stop().await;
        self.view(&server).await
    }

    pub async fn server_mode(&self, input: ServerMode) -> Result<ServerView, Error> {
        self.edit_server(&input.server, |server| server.mode = input.mode)
            .await
    }

    pub async fn server_remove(&self, input: ServerRemove) -> Result<(), Error> {
        let removed = self.setup.edit(|setup| {
            let id = setup.stored.settings.server(&input.server)?.id;
            setup
                .stored
                .settings
                .servers
                .retain(|server| server.id != id);
            Ok(setup.upstreams.remove(&id))
        });
        if let Some(upstream) = removed.await? {
            upstream.stop().await;
        }
        Ok(())
    }

    pub async fn server_logs(&self, input: ServerLogs) -> Result<Vec<LogLine>, Error> {
        Ok(self.setup.current().server(&input.server)?.1.log().lines())
    }

    pub async fn edit_server(
        &self,
        name: &str,
        change: impl FnOnce(&mut ServerSettings),
    ) -> Result<ServerView, Error> {
        self.setup
            .edit(|setup| {
                let server = setup.stored.settings.server_mut(name)?;
                change(server);
                isolation::check(server, &setup.stored.secrets)
            })
            .await?;
        self.view(name).await
    }
}
