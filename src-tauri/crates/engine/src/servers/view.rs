//! A server as the window and the command line show it. No secret is in it.

use tollbar_confine::Level;
use tollbar_money::{Micros, Mode};
use tollbar_pricing::Item;
use tollbar_sale::{instructions_for_buyers, offered};
use tollbar_secrecy::without_secrets;
use tollbar_upstream::{BUYER_DIR, Definition, State as ServerState, Upstream};

use super::{InstructionsView, ServerList, ServerShow, ServerView, Servers, VariableView};
use crate::confinement;
use crate::error::Error;
use crate::settings::{ServerSettings, StoredSource, Variable};
use crate::setup::Setup;
use crate::shell_words;

impl Servers {
    pub async fn server_list(&self, _: ServerList) -> Result<Vec<ServerView>, Error> {
        let local_url = self.listeners.local().await.url;
        let setup = self.setup.current();
        let mut views = Vec::new();
        for (server, upstream) in setup.servers() {
            views.push(view(&setup, &local_url, server, upstream).await);
        }
        Ok(views)
    }

    pub async fn server_show(&self, input: ServerShow) -> Result<ServerView, Error> {
        self.view(&input.server).await
    }

    pub async fn view(&self, name: &str) -> Result<ServerView, Error> {
        let local_url = self.listeners.local().await.url;
        let setup = self.setup.current();
        let (server, upstream) = setup.server(name)?;
        Ok(view(&setup, &local_url, server, upstream).await)
    }
}

fn variable_view(name: &str, variable: &Variable) -> VariableView {
    let value = variable.plain_value().map(String::from);
    VariableView {
        name: name.into(),
        secret: value.is_none(),
        value,
    }
}

async fn view(
    setup: &Setup,
    local_url: &str,
    server: &ServerSettings,
    upstream: &Upstream,
) -> ServerView {
    let level = if upstream.status().state == ServerState::Running {
        upstream.confinement()
    } else {
        confinement::reach(&server.confinement).await.level
    };
    let agreed = Level::from(server.confinement.agreed);
    let status = upstream.status();
    let secrets = &setup.stored.secrets;
    let catalog = &status.catalog;
    let endpoint = server.endpoint(secrets);
    let is_priced = |(item, _): &(Item, _)| {
        server
            .prices
            .get(item)
            .and_then(|priced| priced.plan.dearest())
            .is_some_and(Micros::is_positive)
    };
    let is_flagged = |(item, definition): &(Item, &Definition)| {
        server
            .prices
            .get(item)
            .is_none_or(|priced| priced.has_changed(&definition.fields()))
    };
    let url = |origin: &str| format!("{origin}/mcp/{}", server.name);
    let settings = &setup.stored.settings;
    let public = settings.public.as_ref().filter(|_| server.is_published());
    let public_origin = public.map(|public| public.address.as_str());
    let sign_in_origin = match public {
        Some(_) if settings.has_quick_tunnel() => None,
        Some(public) => public.second_host().or(public_origin),
        None => Some(local_url),
    };
    let storefront_origin = (!server.private).then(|| {
        public_origin
            .filter(|_| server.mode == Mode::Live)
            .unwrap_or(local_url)
    });
    let mut view = ServerView {
        id: server.id.to_string(),
        name: server.name.clone(),
        state: status.state,
        since_ms: status.since_ms,
        problem: status.problem.as_ref().map(ToString::to_string),
        mode: server.mode,
        url: url(local_url),
        public_url: public_origin.map(url),
        sign_in_url: sign_in_origin.map(|origin| format!("{origin}/connect/{}", server.name)),
        storefront_url: storefront_origin.map(|origin| format!("{origin}/s/{}", server.name)),
        published: server.is_published(),
        remembers: server.remembers.map(Into::into),
        confinement: level,
        confined: server.confinement.is_on,
        grants: (level > Level::None).then(|| server.confinement.grants().into()),
        accepted_confinement: (server.is_published() && agreed < Level::Full).then_some(agreed),
        refused: confinement::refusals(server, upstream),
        private: server.private,
        stranger_calls_per_day: server.stranger_calls_per_day,
        free_cost_cap_micros: server.free_cost_cap,
        shares_logs: server.shares_logs.unwrap_or(false),
        has_logs: catalog.features.logging && upstream.can_relay_logs(),
        instructions: InstructionsView {
            own: catalog.instructions.clone(),
            sent: instructions_for_buyers(upstream, &server.prices, server.instructions.as_deref()),
            is_replaced: server.instructions.is_some(),
        },
        masked_secrets: upstream.masked_secrets(),
        sample: None,
        command: None,
        args: Vec::new(),
        command_line: None,
        env_names: Vec::new(),
        variables: Vec::new(),
        cwd: None,
        timeout_seconds: server.timeout_seconds,
        endpoint_url: endpoint
            .as_ref()
            .map(|endpoint| without_secrets(&endpoint.url)),
        header_names: endpoint
            .into_iter()
            .flat_map(|endpoint| endpoint.headers.into_keys())
            .collect(),
        revision: catalog.revision.map(|revision| revision.as_str().into()),
        isolation: server.isolation.into(),
        max_processes: server.max_processes(),
        idle_seconds: server.idle_seconds,
        pooled_processes: status.pooled_processes() as u32,
        uses_buyer_dir: server
            .launch(secrets)
            .is_some_and(|launch| launch.mentions(BUYER_DIR)),
        tools: catalog.tools.len() as u32,
        resources: catalog.resources.len() as u32,
        templates: catalog.templates.len() as u32,
        prompts: catalog.prompts.len() as u32,
        flagged: offered(catalog).filter(is_flagged).count() as u32,
        priced: offered(catalog).filter(is_priced).count() as u32,
        payable: server.mode == Mode::Test
            || !setup.rails(server.mode).is_empty()
            || setup.wallets.contains_key(&server.mode),
    };
    match &server.source {
        StoredSource::Sample { sample } => view.sample = Some(sample.clone()),
        StoredSource::Remote { .. } => {}
        StoredSource::Command {
            command,
            args,
            env,
            cwd,
            ..
        } => {
            view.command_line = Some(shell_words::write(std::iter::once(command).chain(args)));
            view.command = Some(command.clone());
            view.args = args.clone();
            view.env_names = env.keys().cloned().collect();
            view.variables = env
                .iter()
                .map(|(name, variable)| variable_view(name, variable))
                .collect();
            view.cwd = cwd.as_ref().map(|cwd| cwd.display().to_string());
        }
    }
    view
}
