//! Adding, changing, running and removing servers. A server is saved only once it has started.

mod confinement;
pub mod isolation;
pub mod source_edit;
pub mod sources;
pub mod types;
mod view;

use std::collections::HashSet;
use std::sync::Arc;

use tokio::task::spawn_blocking;
use tollbar_ledger::ServerId;
use tollbar_money::Mode;
use tollbar_pricing::{Plan, Priced};
use tollbar_sale::offered;
use tollbar_upstream::{Catalog, LogLine, PORT, State as ServerState, Upstream};

use crate::confinement::{Attempt, ConfinementEdit, decide, explain_failure, is_below_agreed};
use crate::error::Error;
use crate::folder::{self, BUYERS, Folder, SANDBOXES};
use crate::listeners::Listeners;
use crate::locks::NamedLocks;
use crate::settings::{Secrets, ServerSettings, StoredIsolation};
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

/// The old process usually serves until the new one is up, but a fixed port or a buyer's folder has room for one.
fn has_room_for_one(server: &ServerSettings, secrets: &Secrets) -> bool {
    let endpoint = server
        .endpoint(secrets)
        .filter(|_| server.source.env().is_some());
    server.isolation == StoredIsolation::PerBuyer
        || endpoint.is_some_and(|endpoint| !endpoint.url.contains(PORT))
}

/// A server with the default options. Its secrets are added to `setup`.
/// It is for the caller to add the server itself.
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
        confinement: Default::default(),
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
    /// The subjects of the confinement notices that Tollbar's log has.
    logged_notices: parking_lot::Mutex<HashSet<String>>,
}

impl Servers {
    pub fn new(folder: Arc<Folder>, setup: Arc<SharedSetup>, listeners: Arc<Listeners>) -> Servers {
        Servers {
            folder,
            setup,
            listeners,
            changing: NamedLocks::default(),
            logged_notices: Default::default(),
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
        let edit = input.options.confinement.clone().unwrap_or_default();
        let added = self.change_server(name, add, &edit, Attempt::NewSource, true);
        if let Err(error) = added.await {
            for kind in [BUYERS, SANDBOXES] {
                let made = folder::of_server(self.folder.path(), kind, id);
                let _ = spawn_blocking(move || folder::remove_all(&made)).await;
            }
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
        let edit = options.confinement.clone().unwrap_or_default();
        let is_plain = keeps_processes && edit == ConfinementEdit::default();
        if is_plain && source.is_none() {
            self.setup.edit(update).await?;
            return self.view(name).await;
        }
        // A stopped server may be unable to start, and that must not keep its owner from hiding a value.
        if is_plain
            && !self.setup.current().server(name)?.0.enabled
            && source.as_ref().is_some_and(only_says_what_is_secret)
        {
            self.setup
                .edit(|setup| update(setup).and_then(|()| self.renew_stopped(setup, name)))
                .await?;
            return self.view(name).await;
        }

        let attempt = match source {
            Some(_) => Attempt::NewSource,
            None => Attempt::Start,
        };
        let must_launch = source.is_some() || !keeps_processes;
        self.change_server(name, update, &edit, attempt, must_launch)
            .await?;
        self.view(name).await
    }

    /// Makes `change` and then `edit`. If they change how the server is confined, it is launched first.
    ///
    /// The caller holds the server's lock. Otherwise the process that stays could lack a change saved meanwhile.
    async fn change_server(
        &self,
        name: &str,
        change: impl Fn(&mut Setup) -> Result<(), Error>,
        edit: &ConfinementEdit,
        attempt: Attempt,
        must_launch: bool,
    ) -> Result<(), Error> {
        let setup = self.setup.current();
        let off_limits = self.setup.off_limits();
        setup.check_not_moved()?;
        let mut draft = Setup::clone(&setup);
        change(&mut draft)?;
        let secrets = &draft.stored.secrets;
        let after = draft.stored.settings.server_mut(name)?;
        if attempt == Attempt::NewSource {
            after.confinement.findings = None;
        }
        after.confinement = decide(after, secrets, edit, off_limits).await?;
        let after = &*after;
        let change = |setup: &mut Setup| {
            change(setup)?;
            setup.stored.settings.server_mut(name)?.confinement = after.confinement.clone();
            Ok(())
        };

        let before = setup.server(name).ok();
        let enforced = |server: &ServerSettings| {
            let policy = server.policy(off_limits)?;
            Some((policy.grants, policy.least))
        };
        let is_proved = before.is_some_and(|(before, running)| {
            let is_untried = attempt == Attempt::Publish
                && after.confinement.has_sandbox()
                && running.status().state != ServerState::Running;
            enforced(before) == enforced(after) && !is_untried
        });
        if is_proved && !must_launch {
            return self.setup.edit(change).await;
        }

        after.check_secrets(secrets)?;
        let in_the_way = before
            .filter(|(before, _)| has_room_for_one(before, &setup.stored.secrets))
            .map(|(_, running)| running)
            .filter(|running| running.status().state != ServerState::Stopped);
        if let Some(running) = in_the_way {
            running.stop().await;
        }
        let launched = self.setup.new_upstream(after, secrets, Catalog::default());
        let changed = match launched.start().await {
            Ok(()) => self.save_launched(name, change, &launched).await,
            Err(failure) => Err(explain_failure(failure, after, attempt, edit)),
        };
        if changed.is_err() {
            launched.stop().await;
            let setup = self.setup.current();
            let is_still_wanted = setup.server(name).is_ok_and(|(server, _)| server.enabled);
            if let Some(running) = in_the_way.filter(|_| is_still_wanted) {
                let _ = running.start().await;
            }
        }
        changed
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

    /// Makes `change`, with `launched` in place of any process that ran the server before.
    async fn save_launched(
        &self,
        name: &str,
        change: impl Fn(&mut Setup) -> Result<(), Error>,
        launched: &Arc<Upstream>,
    ) -> Result<(), Error> {
        let mut is_enabled = false;
        let saved = self.setup.edit(|setup| {
            change(setup)?;
            let server = setup.stored.settings.server_mut(name)?;
            hide_first_items(server, &launched.status().catalog);
            is_enabled = server.enabled;
            Ok(setup.upstreams.insert(server.id, launched.clone()))
        });
        let replaced = saved.await?;
        if !is_enabled || !self.listeners.is_serving() {
            launched.stop().await;
        }
        if let Some(replaced) = replaced {
            replaced.stop().await;
        }
        Ok(())
    }

    /// Renews a server's upstream if that lacks the proposed grants, or demands a level that was agreed
    /// for publishing alone. Neither can hold for one that runs well.
    async fn renew_confinement(&self, name: &str) -> Result<(), Error> {
        let setup = self.setup.current();
        let (server, upstream) = setup.server(name)?;
        let is_unexamined = server.confinement.is_on && server.confinement.findings.is_none();
        let problem = upstream.status().problem;
        let demands_too_much =
            !server.is_published() && problem.as_ref().is_some_and(is_below_agreed);
        if !is_unexamined && !demands_too_much {
            return Ok(());
        }
        let no_edit = ConfinementEdit::default();
        let off_limits = self.setup.off_limits();
        let confinement = decide(server, &setup.stored.secrets, &no_edit, off_limits).await?;
        let renewed = self.setup.edit(|setup| {
            setup.stored.settings.server_mut(name)?.confinement = confinement;
            self.renew_stopped(setup, name)
        });
        renewed.await?;
        upstream.stop().await;
        Ok(())
    }

    pub async fn server_start(
        &self,
        ServerStart { server }: ServerStart,
    ) -> Result<ServerView, Error> {
        let _changing = self.changing.lock(&server).await;
        self.renew_confinement(&server).await?;
        let setup = self.setup.current();
        let (before, upstream) = setup.server(&server)?;
        setup
            .check_not_moved()
            .and(before.check_secrets(&setup.stored.secrets))?;
        setup.mask_env_files();
        let started = async {
            upstream.start().await.map_err(|failure| {
                let no_edit = ConfinementEdit::default();
                explain_failure(failure, before, Attempt::Start, &no_edit)
            })?;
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
            Ok((id, setup.upstreams.remove(&id)))
        });
        let (id, upstream) = removed.await?;
        if let Some(upstream) = upstream {
            upstream.stop().await;
        }
        let data_folder = self.folder.path().to_owned();
        let _ = spawn_blocking(move || folder::remove_caches(&data_folder, id)).await;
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
