//! The owner of a data folder. It opens the folder, wires the features together, starts their
//! jobs, and shuts down in order. What a command does is up to its feature.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tollbar_gateway::Gateway;
use tollbar_ledger::Clock;
use tollbar_money::Mode;
use tollbar_payments::Payments;
use tollbar_sale::Sales;
use tollbar_tokens::Signer;

use crate::backups::{self, Backups};
use crate::buyers::Buyers;
use crate::changes::Changes;
use crate::desktop::Desktop;
use crate::doctor::Doctor;
use crate::error::Error;
use crate::exports::{ExportCancel, Exports};
use crate::feed::{Feed, LiveFeed};
use crate::folder::{self, Folder};
use crate::history::History;
use crate::import::Importer;
use crate::ledgers::Ledgers;
use crate::listeners::{Listeners, Ports};
use crate::logging::Logging;
use crate::payments::PaymentCommands;
use crate::prices::Pricing;
use crate::publishing::Publishing;
use crate::rails::{Rails, WalletRail};
use crate::reports::Reports;
use crate::seller::SellerProfile;
use crate::servers::Servers;
use crate::settings::{SETTINGS_FILE, Stored};
use crate::setup::{Setup, SharedSetup};
use crate::status::StatusReporter;
use crate::test_buyer::TestBuyer;

/// How long calls in flight get to finish when Tollbar stops. Those that are cut off cost nothing.
const DRAIN: Duration = Duration::from_secs(30);
/// How long the calls that were cut off get to send their error.
const LAST_REPLIES: Duration = Duration::from_secs(1);

pub struct Engine {
    pub folder: Arc<Folder>,
    pub changes: Arc<Changes>,
    pub setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    gateway: Arc<Gateway>,
    listeners: Arc<Listeners>,
    live_feed: Arc<LiveFeed>,
    /// Ends the jobs.
    stopped: CancellationToken,

    // The features that the table of commands names.
    pub backups: Arc<Backups>,
    pub buyers: Buyers,
    pub desktop: Desktop,
    pub doctor: Doctor,
    pub exports: Arc<Exports>,
    pub feed: Feed,
    pub history: Arc<History>,
    pub import: Importer,
    pub logging: Logging,
    pub payments: PaymentCommands,
    pub prices: Pricing,
    pub publishing: Arc<Publishing>,
    pub rails: Arc<Rails>,
    pub reports: Arc<Reports>,
    pub seller: SellerProfile,
    pub servers: Arc<Servers>,
    pub status: Arc<StatusReporter>,
    pub test_buyer: TestBuyer,
    pub wallet_rail: WalletRail,
}

impl Engine {
    /// Starts no server and opens no port.
    pub async fn open(folder: Folder) -> Result<Arc<Engine>, Error> {
        backups::finish_swap(folder.path())
            .map_err(|error| Error::storage(folder.path(), error))?;
        folder::clear_scratch(folder.path());
        let setup = load_setup(&folder).await?;

        let clock: Clock = Arc::new(tollbar_ledger::now_ms);
        let is_new = !folder.path().join(SETTINGS_FILE).exists();
        let ledgers = Ledgers::open(folder.path(), is_new, &clock).await;
        let ledgers = ledgers.map_err(|error| Error {
            next_step: backups::restore_hint(&folder),
            ..error.into()
        })?;
        if setup.has_moved() {
            ledgers.freeze(true).await;
        }

        let engine = Arc::new(Engine::wire(Arc::new(folder), setup, ledgers, clock).await);
        engine.spawn(engine.clone().run_jobs());
        Ok(engine)
    }

    /// Builds each feature from those before it.
    async fn wire(folder: Arc<Folder>, setup: Setup, ledgers: Ledgers, clock: Clock) -> Engine {
        let changes = Arc::new(Changes::new());
        let live_feed = Arc::new(LiveFeed::new(changes.clone()));
        let signer = Signer::new(&setup.stored.secrets.signing_secret);
        let payments = Arc::new(Payments::new(
            signer.clone(),
            ledgers.by_mode(),
            live_feed.clone(),
            clock.clone(),
        ));
        let sales = Arc::new(Sales::new(
            signer,
            ledgers.by_mode(),
            payments.clone(),
            live_feed.clone(),
            clock,
        ));
        let gateway = Arc::new(Gateway::new(sales.clone()));
        let setup = SharedSetup::open(
            setup,
            folder.clone(),
            gateway.clone(),
            payments.clone(),
            changes.clone(),
        )
        .await;
        let setup = Arc::new(setup);

        let listeners = Arc::new(Listeners::new(setup.clone(), gateway.clone()));
        let servers = Arc::new(Servers::new(
            folder.clone(),
            setup.clone(),
            listeners.clone(),
        ));
        let wallet_rail = WalletRail::new(setup.clone(), ledgers.clone(), payments.clone());
        let rails = Arc::new(Rails::new(
            setup.clone(),
            payments.clone(),
            listeners.clone(),
            changes.clone(),
        ));
        let publishing = Arc::new(Publishing::new(
            setup.clone(),
            gateway.clone(),
            listeners.clone(),
            servers.clone(),
            rails.clone(),
            changes.clone(),
        ));
        let backups = Arc::new(Backups::new(
            folder.clone(),
            setup.clone(),
            ledgers.clone(),
            gateway.clone(),
            listeners.clone(),
            publishing.clone(),
            rails.clone(),
            changes.clone(),
        ));
        let status = Arc::new(StatusReporter::new(
            folder.clone(),
            setup.clone(),
            ledgers.clone(),
            sales.clone(),
            listeners.clone(),
            publishing.clone(),
        ));
        let history = Arc::new(History::new(setup.clone(), ledgers.clone()));
        let reports = Arc::new(Reports::new(setup.clone(), ledgers.clone()));
        let exports = Arc::new(Exports::new(
            ledgers.clone(),
            history.clone(),
            reports.clone(),
            changes.clone(),
        ));
        let buyers = Buyers::new(setup.clone(), ledgers.clone(), sales.clone());
        let desktop = Desktop::new(
            setup.clone(),
            ledgers.clone(),
            status.clone(),
            rails.clone(),
            backups.clone(),
            reports.clone(),
        );
        let doctor = Doctor::new(
            setup.clone(),
            ledgers.clone(),
            gateway.clone(),
            listeners.clone(),
            status.clone(),
            servers.clone(),
            rails.clone(),
            backups.clone(),
            live_feed.clone(),
        );
        let feed = Feed::new(
            live_feed.clone(),
            setup.clone(),
            ledgers.clone(),
            servers.clone(),
        );
        let import = Importer::new(setup.clone(), servers.clone());
        let payments = PaymentCommands::new(ledgers.clone(), payments, live_feed.clone());
        let prices = Pricing::new(
            setup.clone(),
            ledgers.clone(),
            sales.clone(),
            live_feed.clone(),
        );
        let logging = Logging::new(setup.clone(), listeners.clone());
        let seller = SellerProfile::new(setup.clone());
        let test_buyer = TestBuyer::new(
            setup.clone(),
            ledgers.clone(),
            sales.clone(),
            listeners.clone(),
        );

        Engine {
            folder,
            changes,
            setup,
            ledgers,
            gateway,
            listeners,
            live_feed,
            stopped: CancellationToken::new(),
            backups,
            buyers,
            desktop,
            doctor,
            exports,
            feed,
            history,
            import,
            logging,
            payments,
            prices,
            publishing,
            rails,
            reports,
            seller,
            servers,
            status,
            test_buyer,
            wallet_rail,
        }
    }

    /// Opens the listeners as saved. Returns the local one's URL, or why it is not listening.
    pub async fn serve(self: &Arc<Self>, ports: Ports) -> Result<String, Error> {
        self.listeners.begin_serving(ports);
        self.logging.keep_in(self.folder.path());
        if let Some(pause) = &self.setup.current().stored.settings.pause {
            tracing::warn!("{}", pause.explanation);
        }
        for mode in Mode::ALL {
            let (calls, checkouts) = tokio::join!(
                self.live_feed.recall(mode, self.ledgers.of(mode)),
                self.payments.load_open_checkouts(mode)
            );
            if let Err(error) = calls.and(checkouts) {
                tracing::warn!("{error}");
            }
        }
        self.spawn(self.clone().run_serving_jobs());
        self.publishing.reopen().await;
        self.listeners.open_local().await
    }

    /// The jobs that run for as long as the folder is open.
    async fn run_jobs(self: Arc<Self>) {
        tokio::join!(
            self.setup.follow_servers(),
            self.ledgers.follow_faults(&self.changes),
            self.changes.announce(),
            self.live_feed.forget_old_excerpts(),
        );
    }

    /// The jobs that run only while Tollbar serves.
    async fn run_serving_jobs(self: Arc<Self>) {
        tokio::join!(
            self.payments.run_jobs(),
            self.wallet_rail.monitor.keep_checking(Mode::Test),
            self.wallet_rail.monitor.keep_checking(Mode::Live),
            self.rails.endpoints.keep_pointed(),
            self.backups.keep_backing_up(),
        );
    }

    fn spawn(&self, job: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stopped.clone().run_until_cancelled_owned(job));
    }

    /// Lets calls in flight finish, unless `hurry` resolves first. Then stops every server.
    pub async fn shut_down(&self, hurry: impl Future<Output = ()>) {
        self.listeners.stop_serving().await;
        self.publishing.close_listener().await;
        tokio::select! {
            _ = timeout(DRAIN, self.gateway.drained()) => {}
            () = hurry => {}
        }
        self.setup.stop_servers().await;
        let _ = timeout(LAST_REPLIES, self.gateway.drained()).await;
        self.publishing.stop_tunnel().await;
        let _ = self.exports.export_cancel(ExportCancel {}).await;

        self.setup.close().await;
        self.stopped.cancel();
        self.ledgers.close().await;
        self.folder.release();
    }
}

/// The stored settings with their rails. The servers have no upstreams yet.
async fn load_setup(folder: &Folder) -> Result<Setup, Error> {
    let stored = Stored::load(folder).await?;
    let mut wallets = BTreeMap::new();
    for (mode, wallet) in &stored.settings.wallets {
        wallets.insert(*mode, Arc::new(wallet.open(&stored.secrets)?));
    }
    let mut setup = Setup {
        stored,
        upstreams: HashMap::new(),
        wallets,
        providers: BTreeMap::new(),
    };
    setup.connect_providers()?;
    Ok(setup)
}
