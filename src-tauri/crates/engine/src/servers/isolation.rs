//! Publishing a server, and the rules that keep one buyer's data from another.

use tollbar_upstream::{BUYER_DIR, PORT};

use super::{PublishServer, Remembers, ServerView, Servers, UnpublishServer};
use crate::confinement::Attempt;
use crate::error::Error;
use crate::settings::{Secrets, ServerSettings, StoredIsolation, StoredLevel, StoredRemembers};
use crate::setup::Setup;

impl Servers {
    pub async fn publish_server(&self, input: PublishServer) -> Result<ServerView, Error> {
        let name = &input.server;
        let _changing = self.changing.lock(name).await;
        let publish = |setup: &mut Setup| {
            let server = setup.stored.settings.server_mut(name)?;
            server.remembers = Some(input.remembers.into());
            // No earlier consent counts.
            server.confinement.agreed = StoredLevel::Full;
            server.confinement.is_provisional = false;
            check(server, &setup.stored.secrets)
        };
        let edit = input.confinement.unwrap_or_default().confining_by_default();
        self.change_server(name, publish, &edit, Attempt::Publish, false)
            .await?;
        self.view(name).await
    }

    pub async fn unpublish_server(&self, input: UnpublishServer) -> Result<ServerView, Error> {
        self.edit_server(&input.server, |server| server.remembers = None)
            .await
    }
}

/// Holds for every saved server, so no later change can undo what publishing required.
pub fn check(server: &ServerSettings, secrets: &Secrets) -> Result<(), Error> {
    let name = &server.name;
    let launch = server.launch(secrets);
    let endpoint = server.endpoint(secrets);
    let is_per_buyer = server.isolation == StoredIsolation::PerBuyer;
    let uses_buyer_dir = launch
        .as_ref()
        .is_some_and(|launch| launch.mentions(BUYER_DIR));
    let has_fixed_port =
        launch.is_some() && endpoint.is_some_and(|endpoint| !endpoint.url.contains(PORT));
    let to_per_buyer = format!(
        "Give each buyer a process: choose per-buyer in its settings, or run `tollbar server set {name} --isolation per-buyer`."
    );
    let (message, next_step) = match server.remembers.map(Remembers::from) {
        _ if is_per_buyer && launch.is_none() => (
            "A remote server cannot be run once for each buyer.".into(),
            "Choose shared or exclusive isolation.".into(),
        ),
        _ if uses_buyer_dir && !is_per_buyer => (
            format!("{BUYER_DIR} means something only when each buyer has a process."),
            "Choose per-buyer isolation.".into(),
        ),
        _ if has_fixed_port && server.isolation != StoredIsolation::Shared => (
            "Several processes cannot listen on one port.".into(),
            format!("Write {PORT} in the URL, and wherever the command takes its port."),
        ),
        Some(remembers) if remembers != Remembers::Nothing && launch.is_none() => (
            format!(
                "{name} cannot be published: Tollbar cannot keep buyers apart in what a remote server remembers."
            ),
            "Run it from a command instead, with per-buyer isolation.".into(),
        ),
        Some(Remembers::Elsewhere) => (
            format!(
                "{name} cannot be published: Tollbar cannot keep buyers apart in a store that all its processes share."
            ),
            format!("Have it keep its data in a folder, and pass {BUYER_DIR} as that folder."),
        ),
        Some(Remembers::InMemory | Remembers::InFiles) if !is_per_buyer => (
            format!(
                "{name} cannot be published while buyers share a process: what it remembers of one could reach another."
            ),
            to_per_buyer,
        ),
        Some(Remembers::InFiles) if !uses_buyer_dir => (
            format!(
                "{name} cannot be published while its processes share their files: what it remembers of one buyer could reach another."
            ),
            format!(
                "Put {BUYER_DIR} in the argument or variable that says where it writes, as in DATA_FILE={BUYER_DIR}/data.json."
            ),
        ),
        _ => return Ok(()),
    };
    Err(Error::invalid(message, next_step))
}

impl From<StoredRemembers> for Remembers {
    fn from(value: StoredRemembers) -> Remembers {
        match value {
            StoredRemembers::Nothing => Remembers::Nothing,
            StoredRemembers::InMemory => Remembers::InMemory,
            StoredRemembers::InFiles => Remembers::InFiles,
            StoredRemembers::Elsewhere => Remembers::Elsewhere,
        }
    }
}

impl From<Remembers> for StoredRemembers {
    fn from(value: Remembers) -> StoredRemembers {
        match value {
            Remembers::Nothing => StoredRemembers::Nothing,
            Remembers::InMemory => StoredRemembers::InMemory,
            Remembers::InFiles => StoredRemembers::InFiles,
            Remembers::Elsewhere => StoredRemembers::Elsewhere,
        }
    }
}
