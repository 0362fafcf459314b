//! The owner of a data folder: opens it, keeps the gateway stocked, and shuts down in order.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::RwLock;
use tokio::sync::{Mutex, Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tollbar_gateway::Gateway;
use tollbar_ledger::{Clock, Ledger, ServerId};
use tollbar_money::Mode;
use tollbar_upstream::{Catalog, Change, Upstream};

use crate::changes::{Changes, Topic};
use crate::error::Error;
use crate::exports::{ExportCancel, Exports};
use crate::feed::Feed;
use crate::folder::{self, Folder};
use crate::listeners::Listeners;
use crate::locks::NamedLocks;
use crate::sales_thread;
use crate::settings::{Secrets, ServerSettings, Stored};
use crate::setup::Setup;

/// How long calls in flight get to finish when Tollbar stops. Those that are cut off cost nothing.
const DRAIN: Duration = Duration::from_secs(30);

pub struct Engine {
    pub folder: Folder,
    pub gateway: Arc<Gateway>,
    pub feed: Arc<Feed>,
    pub exports: Exports,
    pub changes: Arc<Changes>,
    pub listeners: Mutex<Listeners>,
    /// Held while a refund is made or a webhook endpoint is changed.
    pub asking_provider: Mutex<()>,
    /// Held while a buyer's terms are read and written back.
    pub changing_buyer: Mutex<()>,
    /// Held, by a server's name, from its trial launch until the change is saved.
    pub changing_server: NamedLocks,
    /// Held while the public address changes, which can take longer than the listeners may be locked.
    pub publishing: Mutex<()>,
    pub backing_up: Mutex<()>,
    /// Held while the test buyer buys.
    pub trying: Mutex<()>,
    /// Why the last daily backup failed.
    pub backup_problem: parking_lot::Mutex<Option<String>>,
    pub endpoint_failed: Notify,
    pub wallet_added: watch::Sender<()>,
    own: Weak<Engine>,
    ledgers: Arc<[Ledger; 2]>,
    setup: RwLock<Arc<Setup>>,
    /// Held while the setup changes. It guards the catalogs as they were last saved.
    editing: Mutex<HashMap<ServerId, Arc<Catalog>>>,
    server_changed: Arc<Notify>,
    /// False when a single command has opened the folder.
    serving: AtomicBool,
    stopped: CancellationToken,
}

impl Engine {
    /// Starts no server and opens no port.
    pub async fn open(folder: Folder) -> Result<Arc<Engine>, Error> {
        crate::backups::finish_swap(folder.path())
            .map_err(|error| Error::storage(folder.path(), error))?;
        folder::clear_scratch(folder.path());
        let stored = Stored::load(&folder).await?;
        let wallets = stored
            .settings
            .wallets
            .iter()
            .map(|(mode, wallet)| Ok((*mode, Arc::new(wallet.open(&stored.secrets)?))));
        let wallets = wallets.collect::<Result<_, Error>>()?;
        let stripes = stored
            .settings
            .stripes
            .iter()
            .map(|(mode, stripe)| Ok((*mode, Arc::new(stripe.open(*mode, &stored.secrets)?))));
        let stripes = stripes.collect::<Result<_, Error>>()?;
        let clock: Clock = Arc::new(tollbar_ledger::now_ms);
        let [test, live] = Mode::ALL.map(|mode| folder.path().join(folder::ledger_file(mode)));
        let unopened = |error: tollbar_ledger::Error| Error {
            next_step: folder.backup_hint(),
            ..error.into()
        };
        // An empty ledger in place of a lost one would sell on as if nobody had ever paid.
        let is_new = !folder.path().join(crate::settings::SETTINGS_FILE).exists();
        let is_lost = |path: &&std::path::PathBuf| {
            !is_new && !path.metadata().is_ok_and(|file| file.len() > 0)
        };
        if let Some(path) = [&test, &live].into_iter().find(is_lost) {
            return Err(unopened(tollbar_ledger::Error::Open {
                path: path.clone(),
                cause: "it is missing or empty".into(),
            }));
        }
        let open = |path: std::path::PathBuf, clock| {
            sales_thread::run(async move { Ledger::open(&path, clock).await })
        };
        let ledgers = match tokio::join!(open(test, clock.clone()), open(live, clock.clone())) {
            (Ok(test), Ok(live)) => Arc::new([test, live]),
            (Ok(opened), Err(error)) | (Err(error), Ok(opened)) => {
                opened.close().await;
                return Err(unopened(error));
            }
            (Err(error), Err(_)) => return Err(unopened(error)),
        };
        let changes = Arc::new(Changes::new());
        let feed = Arc::new(Feed::new(changes.clone()));
        let secret = stored.secrets.signing_secret;
        let engine = Arc::new_cyclic(|own| Engine {
            own: own.clone(),
            exports: Exports::default(),
            gateway: Arc::new(Gateway::new(&secret, ledgers.clone(), feed.clone(), clock)),
            setup: RwLock::new(Arc::new(Setup {
                stored: stored.clone(),
                upstreams: HashMap::new(),
                wallets: Default::default(),
                stripes: Default::default(),
            })),
            listeners: Mutex::default(),
            editing: Mutex::default(),
            asking_provider: Mutex::default(),
            changing_buyer: Mutex::default(),
            changing_server: NamedLocks::default(),
            publishing: Mutex::default(),
            backing_up: Mutex::default(),
            trying: Mutex::default(),
            backup_problem: Default::default(),
            endpoint_failed: Notify::new(),
            wallet_added: watch::Sender::new(()),
            server_changed: Arc::default(),
            serving: AtomicBool::new(false),
            stopped: CancellationToken::new(),
            folder,
            feed,
            changes,
            ledgers,
        });

        let upstreams = stored.settings.servers.iter().map(|server| {
            // Only a cache: the server lists everything again when it starts.
            let catalog = engine
                .folder
                .read(&catalog_file(server.id))
                .ok()
                .flatten()
                .unwrap_or_default();
            (
                server.id,
                engine.new_upstream(server, &stored.secrets, catalog),
            )
        });
        let setup = Setup {
            upstreams: upstreams.collect(),
            stored: stored.clone(),
            wallets,
            stripes,
        };
        *engine.editing.lock().await = setup
            .servers()
            .map(|(server, up)| (server.id, up.status().catalog))
            .collect();
        engine.gateway.stock(setup.shop());
        if setup.has_moved() {
            join_all(engine.ledgers.iter().map(|ledger| ledger.freeze(true))).await;
        }
        *engine.setup.write() = Arc::new(setup);
        if stored.is_upgrade_unsaved {
            // The old file may hold secrets. If the disk refuses, the next change saves the upgrade.
            let _ = engine.edit_even_if_moved(|_| Ok(())).await;
        }
        tokio::spawn(
            engine
                .stopped
                .clone()
                .run_until_cancelled_owned(engine.clone().keep_current()),
        );
        Ok(engine)
    }

    async fn keep_current(self: Arc<Self>) {
        let follow_servers = async {
            loop {
                self.server_changed.notified().await;
                self.restock().await;
            }
        };
        let follow_faults = self
            .ledgers
            .iter()
            .map(Ledger::faults)
            .map(async |mut faults| {
                while faults.changed().await.is_ok() {
                    self.changes.mark(&[Topic::Setup]);
                }
            });
        tokio::join!(
            follow_servers,
            join_all(follow_faults),
            self.changes.announce(),
            self.feed.forget_old_excerpts()
        );
    }

    /// Starts the enabled servers, and returns once each is running or has failed once.
    pub async fn start_servers(&self) {
        let setup = self.setup();
        let starts = setup
            .servers()
            .filter(|(server, _)| server.enabled && !setup.has_moved())
            .map(async |(server, upstream)| {
                if let Err(error) = upstream.start().await {
                    tracing::warn!(
                        "The server {} did not start, and will be tried again. {error}",
                        server.name
                    );
                }
            });
        // Plans from older settings first learn the schemas that were last listed, which a start replaces.
        tokio::join!(biased; self.restock(), join_all(starts));
        self.restock().await;
    }

    pub async fn begin_serving(self: &Arc<Self>) {
        self.serving.store(true, Ordering::Relaxed);
        crate::logging::keep_in(self.folder.path());
        if let Some(pause) = &self.setup().stored.settings.pause {
            tracing::warn!("{}", pause.explanation);
        }
        for mode in Mode::ALL {
            let loaded = tokio::join!(
                self.feed.recall(mode, self.ledger(mode)),
                self.gateway.load_open_checkouts(mode)
            );
            let _ = loaded
                .0
                .and(loaded.1)
                .inspect_err(|error| tracing::warn!("{error}"));
        }
        tokio::spawn(
            self.stopped
                .clone()
                .run_until_cancelled_owned(self.clone().keep_up()),
        );
    }

    async fn keep_up(self: Arc<Self>) {
        tokio::join!(
            self.gateway.keep_reconciling(),
            self.keep_checking_wallet(Mode::Test),
            self.keep_checking_wallet(Mode::Live),
            self.gateway.keep_catching_up(Mode::Test),
            self.gateway.keep_catching_up(Mode::Live),
            self.keep_stripe_pointed(),
            self.keep_backing_up(),
        );
    }

    /// For a task that outlives its command.
    pub fn shared(&self) -> Arc<Engine> {
        self.own
            .upgrade()
            .expect("it is alive while it is borrowed")
    }

    pub fn is_serving(&self) -> bool {
        self.serving.load(Ordering::Relaxed)
    }

    /// Lets calls in flight finish, unless `hurry` resolves first. Then stops every server.
    pub async fn shut_down(&self, hurry: impl Future<Output = ()>) {
        self.serving.store(false, Ordering::Relaxed);
        self.listeners.lock().await.close();
        tokio::select! {
            _ = timeout(DRAIN, self.gateway.drained()) => {}
            () = hurry => {}
        }
        join_all(
            self.setup()
                .upstreams
                .values()
                .map(|upstream| upstream.stop()),
        )
        .await;
        // The calls that were cut off still get their error.
        let _ = timeout(Duration::from_secs(1), self.gateway.drained()).await;
        self.listeners.lock().await.stop_tunnel().await;
        let _ = self.export_cancel(ExportCancel {}).await;
        let _editing = self.editing.lock().await;
        self.stopped.cancel();
        join_all(self.ledgers.iter().map(Ledger::close)).await;
        self.folder.release();
    }

    pub fn ledger(&self, mode: Mode) -> &Ledger {
        &(*self.ledgers)[mode]
    }

    pub fn setup(&self) -> Arc<Setup> {
        self.setup.read().clone()
    }

    pub fn new_upstream(
        &self,
        server: &ServerSettings,
        secrets: &Secrets,
        catalog: Catalog,
    ) -> Arc<Upstream> {
        let (changes, server_changed) = (self.changes.clone(), self.server_changed.clone());
        let on_change = move |change| match change {
            Change::Status => server_changed.notify_one(),
            Change::Processes => changes.mark(&[Topic::Setup]),
            Change::Log => changes.mark(&[Topic::Logs]),
        };
        Arc::new(Upstream::new(
            server.target(secrets, self.folder.path(), &self.gateway),
            catalog,
            Arc::new(on_change),
            sales_thread::handle(),
        ))
    }

    /// Changes a copy of the setup, saves it, and only then puts it into effect.
    pub async fn edit<T>(
        &self,
        change: impl FnOnce(&mut Setup) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.edit_even_if_moved(|setup| setup.check_not_moved().and_then(|()| change(setup)))
            .await
    }

    pub async fn edit_even_if_moved<T>(
        &self,
        change: impl FnOnce(&mut Setup) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut saved_catalogs = self.editing.lock().await;
        if self.stopped.is_cancelled() {
            return Err(tollbar_ledger::Error::Closed.into());
        }
        let before = self.setup();
        let mut setup = Setup::clone(&before);
        let output = change(&mut setup)?;
        setup.stored.save(&self.folder, &before.stored).await?;
        let setup = Arc::new(setup);
        self.gateway.stock(setup.shop());
        *self.setup.write() = setup.clone();
        self.changes.mark(&[Topic::Setup]);
        self.save_catalogs(&setup, &mut saved_catalogs).await;
        Ok(output)
    }

    /// Brings the gateway up to date with what the servers offer now.
    pub async fn restock(&self) {
        let remember_schemas = |setup: &mut Setup| {
            setup.remember_schemas();
            Ok(())
        };
        let _ = self.edit(remember_schemas).await;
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
