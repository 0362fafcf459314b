//! Adding, changing, running and removing servers. A server is saved only once it has started.

use std::sync::Arc;

use tollbar_ledger::ServerId;
use tollbar_money::Mode;
use tollbar_pricing::Prices;
use tollbar_upstream::{Catalog, Upstream};

use super::prices::offered;
use super::sources::{self, DEFAULT_TIMEOUT_SECONDS};
use crate::api::*;
use crate::settings::{ServerSettings, StoredSource};
use crate::setup::Setup;
use crate::{Engine, command_line};

impl Engine {
    pub(crate) async fn server_add(&self, input: ServerAdd) -> Result<ServerView, Error> {
        let name = input.name.trim();
        let timeout_seconds = sources::check_timeout(input.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS))?;
        let id = ServerId::random();
        let add = |setup: &mut Setup| {
            sources::check_name(&setup.stored.settings, name)?;
            let source = sources::store(input.source.clone(), None, &mut setup.stored.secrets)?;
            let (name, mode, private, prices) = (name.to_owned(), Mode::Test, input.private, Prices::default());
            let server = ServerSettings {
                id,
                name,
                source,
                mode,
                enabled: true,
                private,
                published: false,
                timeout_seconds,
                prices,
            };
            setup.stored.settings.servers.push(server);
            Ok(())
        };
        self.launch_then_save(name, add, |server, catalog| {
            offered(catalog).for_each(|(item, _)| server.prices.set(item, Price::Hidden));
        })
        .await?;
        self.view(name).await
    }

    pub(crate) async fn server_update(&self, input: ServerUpdate) -> Result<ServerView, Error> {
        let timeout_seconds = input.timeout_seconds.map(sources::check_timeout).transpose()?;
        let update = |setup: &mut Setup| {
            let server = setup.stored.settings.server_mut(&input.server)?;
            server.timeout_seconds = timeout_seconds.unwrap_or(server.timeout_seconds);
            server.private = input.private.unwrap_or(server.private);
            if let Some(source) = input.source.clone() {
                server.source = sources::store(source, Some(&server.source), &mut setup.stored.secrets)?;
            }
            Ok(())
        };
        match input.source {
            Some(_) => self.launch_then_save(&input.server, update, |_, _| {}).await?,
            None => self.edit(update).await?,
        }
        self.view(&input.server).await
    }

    /// Tries `change` on a copy of the setup and launches the server as it would then be. Only if that
    /// works is the change made, and any process that ran the server before is stopped.
    async fn launch_then_save(
        &self,
        name: &str,
        change: impl Fn(&mut Setup) -> Result<(), Error>,
        on_discovery: impl FnOnce(&mut ServerSettings, &Catalog),
    ) -> Result<(), Error> {
        let mut draft = Setup::clone(&self.setup());
        change(&mut draft)?;
        let launched =
            self.new_upstream(draft.stored.settings.server(name)?, &draft.stored.secrets, Catalog::default());
        let saved = async {
            launched.start().await?;
            self.edit(|setup| {
                change(setup)?;
                let server = setup.stored.settings.server_mut(name)?;
                on_discovery(server, &launched.status().catalog);
                Ok((server.enabled, setup.upstreams.insert(server.id, launched.clone())))
            })
            .await
        };
        let saved = saved.await;
        if !(matches!(saved, Ok((true, _))) && self.is_serving()) {
            launched.stop().await;
        }
        if let (_, Some(replaced)) = saved? {
            replaced.stop().await;
        }
        Ok(())
    }

    pub(crate) async fn server_start(&self, ServerStart { server }: ServerStart) -> Result<ServerView, Error> {
        let setup = self.setup();
        let (before, upstream) = setup.server(&server)?;
        let started = async {
            upstream.start().await?;
            self.edit(|setup| Ok(std::mem::replace(&mut setup.stored.settings.server_mut(&server)?.enabled, true)))
                .await
        };
        let started = started.await;
        if !self.is_serving() || started.is_err() && !before.enabled {
            upstream.stop().await;
        }
        started?;
        self.view(&server).await
    }

    pub(crate) async fn server_stop(&self, ServerStop { server }: ServerStop) -> Result<ServerView, Error> {
        self.edit_server(&server, |server| server.enabled = false).await?;
        self.setup().server(&server)?.1.stop().await;
        self.view(&server).await
    }

    pub(crate) async fn server_mode(&self, input: ServerMode) -> Result<ServerView, Error> {
        self.edit_server(&input.server, |server| server.mode = input.mode).await
    }

    pub(crate) async fn server_remove(&self, input: ServerRemove) -> Result<(), Error> {
        let removed = self.edit(|setup| {
            let id = setup.stored.settings.server(&input.server)?.id;
            setup.stored.settings.servers.retain(|server| server.id != id);
            Ok(setup.upstreams.remove(&id))
        });
        if let Some(upstream) = removed.await? {
            upstream.stop().await;
        }
        Ok(())
    }

    pub(crate) async fn server_logs(&self, input: ServerLogs) -> Result<Vec<LogLine>, Error> {
        Ok(self.setup().server(&input.server)?.1.log().lines())
    }

    pub(crate) async fn server_list(&self, _: ServerList) -> Result<Vec<ServerView>, Error> {
        let (status, setup) = (self.status(GetStatus {}).await?, self.setup());
        Ok(setup.servers().map(|(server, upstream)| view(&setup, &status, server, upstream)).collect())
    }

    pub(crate) async fn edit_server(
        &self,
        name: &str,
        change: impl FnOnce(&mut ServerSettings),
    ) -> Result<ServerView, Error> {
        self.edit(|setup| setup.stored.settings.server_mut(name).map(change)).await?;
        self.view(name).await
    }

    async fn view(&self, name: &str) -> Result<ServerView, Error> {
        let (status, setup) = (self.status(GetStatus {}).await?, self.setup());
        let (server, upstream) = setup.server(name)?;
        Ok(view(&setup, &status, server, upstream))
    }
}

fn view(setup: &Setup, listeners: &Status, server: &ServerSettings, upstream: &Arc<Upstream>) -> ServerView {
    let status = upstream.status();
    let is_priced = |(item, _): &(Item, _)| matches!(server.prices.get(item), Some(Price::Paid { .. }));
    let url = |origin: &str| format!("{origin}/mcp/{}", server.name);
    let mut view = ServerView {
        id: server.id.to_string(),
        name: server.name.clone(),
        state: status.state,
        since_ms: status.since_ms,
        problem: status.problem.map(|problem| problem.to_string()),
        mode: server.mode,
        url: url(&listeners.local.url),
        public_url: listeners.public.as_ref().filter(|_| server.published).map(|public| url(&public.address)),
        published: server.published,
        private: server.private,
        sample: None,
        command: None,
        args: Vec::new(),
        command_line: None,
        env_names: Vec::new(),
        cwd: None,
        timeout_seconds: server.timeout_seconds,
        tools: status.catalog.tools.len() as u32,
        priced: offered(&status.catalog).filter(is_priced).count() as u32,
        payable: server.mode == Mode::Test || setup.custom_rail(server.mode).is_some(),
    };
    match &server.source {
        StoredSource::Sample { sample } => view.sample = Some(sample.clone()),
        StoredSource::Command { command, args, env, cwd, .. } => {
            view.command_line = Some(command_line::write(std::iter::once(command).chain(args)));
            (view.command, view.args) = (Some(command.clone()), args.clone());
            view.env_names = env.keys().cloned().collect();
            view.cwd = cwd.as_ref().map(|cwd| cwd.display().to_string());
        }
    }
    view
}
