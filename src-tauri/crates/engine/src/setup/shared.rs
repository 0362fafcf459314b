//! The setup that is in effect, and the one way to change it.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::RwLock;
use tokio::sync::{Mutex, Notify};
use tollbar_confine::OffLimits;
use tollbar_gateway::Gateway;
use tollbar_ledger::ServerId;
use tollbar_payments::Payments;
use tollbar_upstream::{Catalog, Change, Upstream};

use super::Setup;
use crate::changes::{Changes, Topic};
use crate::confinement;
use crate::error::Error;
use crate::folder::{self, Folder};
use crate::sales_thread;
use crate::settings::{Secrets, ServerSettings};

/// Readers take a snapshot, and never wait for a change.
pub struct SharedSetup {
    folder: Arc<Folder>,
    off_limits: OffLimits,
    gateway: Arc<Gateway>,
    payments: Arc<Payments>,
    changes: Arc<Changes>,
    current: RwLock<Arc<Setup>>,
    /// Held while the setup changes.
    editor: Mutex<Editor>,
    server_changed: Arc<Notify>,
}

#[derive(Default)]
struct Editor {
    /// What each server offers, as it was last saved.
    saved_catalogs: HashMap<ServerId, Arc<Catalog>>,
    is_closed: bool,
}

impl SharedSetup {
    /// Gives each server in `setup` an upstream, and puts it into effect. No server is started.
    pub async fn open(
        mut setup: Setup,
        folder: Arc<Folder>,
        gateway: Arc<Gateway>,
        payments: Arc<Payments>,
        changes: Arc<Changes>,
    ) -> SharedSetup {
        let off_limits = folder.off_limits();
        confinement::upgrade(&mut setup.stored, &off_limits).await;
        let mut shared = SharedSetup {
            off_limits,
            folder,
            gateway,
            payments,
            changes,
            current: RwLock::new(Arc::new(setup.clone())),
            editor: Mutex::default(),
            server_changed: Arc::default(),
        };
        for server in &setup.stored.settings.servers {
            // Only a cache: the server lists everything again when it starts.
            let saved = shared.folder.read(&catalog_file(server.id)).ok().flatten();
            let upstream =
                shared.new_upstream(server, &setup.stored.secrets, saved.unwrap_or_default());
            let editor = shared.editor.get_mut();
            editor
                .saved_catalogs
                .insert(server.id, upstream.status().catalog);
            setup.upstreams.insert(server.id, upstream);
        }
        shared.put_into_effect(Arc::new(setup));
        if shared.current().stored.is_upgrade_unsaved {
            // The old file may hold secrets. If the disk refuses, the next change saves the upgrade.
            let _ = shared.edit_even_if_moved(|_| Ok(())).await;
        }
        shared
    }

    pub fn current(&self) -> Arc<Setup> {
        self.current.read().clone()
    }

    pub fn off_limits(&self) -> &OffLimits {
        &self.off_limits
    }

    /// Changes a copy of the setup, saves it, and only then puts it into effect.
    pub async fn edit<T>(
        &self,
        change: impl FnOnce(&mut Setup) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.edit_even_if_moved(|setup| {
            setup.check_not_moved()?;
            change(setup)
        })
        .await
    }

    pub async fn edit_even_if_moved<T>(
        &self,
        change: impl FnOnce(&mut Setup) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut editor = self.editor.lock().await;
        if editor.is_closed {
            return Err(tollbar_ledger::Error::Closed.into());
        }
        let before = self.current();
        let mut setup = Setup::clone(&before);
        let output = change(&mut setup)?;
        setup.stored.save(&self.folder, &before.stored).await?;

        let setup = Arc::new(setup);
        self.put_into_effect(setup.clone());
        self.changes.mark(&[Topic::Setup]);
        self.save_catalogs(&setup, &mut editor.saved_catalogs).await;
        Ok(output)
    }

    /// Waits for the edit that is under way, and refuses all later ones.
    pub async fn close(&self) {
        self.editor.lock().await.is_closed = true;
    }

    pub fn new_upstream(
        &self,
        server: &ServerSettings,
        secrets: &Secrets,
        catalog: Catalog,
    ) -> Arc<Upstream> {
        let changes = self.changes.clone();
        let server_changed = self.server_changed.clone();
        let on_change = move |change| match change {
            Change::Status => server_changed.notify_one(),
            Change::Processes => changes.mark(&[Topic::Setup]),
            Change::Log => changes.mark(&[Topic::Logs]),
        };
        let target = server.target(secrets, &self.off_limits, &self.gateway.sales);
        Arc::new(Upstream::new(
            target,
            catalog,
            Arc::new(on_change),
            sales_thread::handle(),
        ))
    }

    /// Starts the enabled servers, and returns once each is running or has failed once.
    pub async fn start_servers(&self) {
        let setup = self.current();
        let wanted = setup
            .servers()
            .filter(|(server, _)| server.enabled && !setup.has_moved());
        let starts = wanted.map(async |(server, upstream)| {
            if let Err(error) = upstream.start().await {
                tracing::warn!(
                    "The server {} did not start, and will be tried again. {error}",
                    server.name
                );
            }
        });
        // Plans from older settings first learn the schemas that were last listed, which a start replaces.
        tokio::join!(biased; self.update_catalog(), join_all(starts));
        self.update_catalog().await;
    }

    pub async fn stop_servers(&self) {
        let setup = self.current();
        join_all(setup.upstreams.values().map(|upstream| upstream.stop())).await;
    }

    /// The job that keeps the catalog in step with the servers.
    pub async fn follow_servers(&self) {
        loop {
            self.server_changed.notified().await;
            self.update_catalog().await;
        }
    }

    /// Brings the catalog up to date with what the servers offer now.
    pub async fn update_catalog(&self) {
        let updated = self.edit(|setup| {
            setup.remember_schemas();
            Ok(())
        });
        if let Err(error) = updated.await {
            tracing::debug!(code = ?error.code, "the catalog was not updated");
        }
    }

    fn put_into_effect(&self, setup: Arc<Setup>) {
        self.payments.rails.set(setup.rail_set());
        self.gateway.configure(setup.gateway_settings());
        self.gateway.sales.set_catalog(setup.catalog());
        *self.current.write() = setup;
    }

    /// Lets prices be set while a server is stopped.
    async fn save_catalogs(&self, setup: &Setup, saved: &mut HashMap<ServerId, Arc<Catalog>>) {
        for (server, upstream) in setup.servers() {
            let catalog = upstream.status().catalog;
            if saved.get(&server.id) != Some(&catalog)
                && self
                    .folder
                    .write(&catalog_file(server.id), &catalog)
                    .await
                    .is_ok()
            {
                saved.insert(server.id, catalog);
            }
        }
        for (id, _) in saved.extract_if(|id, _| !setup.upstreams.contains_key(id)) {
            let _ = std::fs::remove_file(self.folder.path().join(catalog_file(id)));
        }
    }
}

fn catalog_file(id: ServerId) -> String {
    format!("{}/{id}.json", folder::CATALOGS)
}
