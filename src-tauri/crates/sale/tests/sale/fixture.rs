//! One server on sale, with a real ledger, a scripted server and a clock that only the test moves.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::runtime::{Handle, Runtime};
use tokio::task::JoinHandle;
use tollbar_ledger::{Clock, DAY_MS, Holder, Issue, KeyHash, Ledger, ServerId, Settlement, Terms};
use tollbar_limits::MemoryPermit;
use tollbar_money::{Micros, Mode};
use tollbar_payments::{PaymentSink, PaymentStep, Payments};
use tollbar_pricing::{Item, ItemKind, Plan, Price, Priced, Prices};
use tollbar_sale::{
    Call, CallEnd, CallReport, Caller, Catalog, ClientAddress, EventSink, Ingress, Limits, Outcome,
    Request, Sales, Server, ServerTerms,
};
use tollbar_store::SqliteStore;
use tollbar_tokens::Signer;
use tollbar_upstream::{Definition, Isolation, Target, Upstream};

use crate::script::Script;

pub const PRICE: Micros = Micros::CENT;
pub const TIMEOUT: Duration = Duration::from_secs(60);
/// The server's tools: one at [`PRICE`], one free, and one that is free twice a day and costs the owner [`PRICE`].
pub const PAID: &str = "search";
pub const FREE: &str = "about";
pub const TWO_FREE: &str = "preview";

/// The ledgers write here, so that their timers are not paused.
static LEDGER_RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub struct Fixture {
    pub sales: Arc<Sales>,
    script: Arc<Script>,
    server: Arc<Server>,
    reports: Arc<Reports>,
    now_ms: Arc<AtomicI64>,
    /// Ends the blocking task that keeps tokio from moving its clock while a test waits for the ledger.
    _holds_clock: mpsc::Sender<()>,
    _folder: TempDir,
}

/// A sale that is under way.
pub struct Running {
    pub request: Arc<Request>,
    task: JoinHandle<Outcome>,
}

impl Running {
    pub async fn outcome(self) -> Outcome {
        self.task.await.unwrap()
    }
}

impl Fixture {
    pub async fn new(script: Script) -> Fixture {
        Fixture::with_terms(script, |_| {}).await
    }

    pub async fn with_terms(script: Script, change: impl FnOnce(&mut ServerTerms)) -> Fixture {
        let (holds_clock, released) = mpsc::channel();
        tokio::task::spawn_blocking(move || released.recv());
        let noon_ms = 20_000 * DAY_MS + DAY_MS / 2;
        let now_ms = Arc::new(AtomicI64::new(noon_ms));
        let clock: Clock = Arc::new({
            let now_ms = now_ms.clone();
            move || now_ms.load(Ordering::Relaxed)
        });

        let folder = TempDir::new().unwrap();
        let test = open_ledger(&folder, "test", clock.clone()).await;
        let live = open_ledger(&folder, "live", clock.clone()).await;
        let ledgers = Arc::new([test, live]);
        let signer = Signer::new(&[7; 32]);
        let reports = Arc::new(Reports::default());
        let payments = Payments::new(
            signer.clone(),
            ledgers.clone(),
            reports.clone(),
            clock.clone(),
        );
        let sales = Sales::new(signer, ledgers, Arc::new(payments), reports.clone(), clock);

        let mut terms = ServerTerms {
            id: ServerId::random(),
            name: "docs".into(),
            mode: Mode::Test,
            private: false,
            published: false,
            timeout: TIMEOUT,
            stranger_calls_per_day: 1000,
            free_cost_cap: None,
            shares_logs: false,
            instructions: None,
        };
        change(&mut terms);
        Fixture {
            sales: Arc::new(sales),
            script: Arc::new(script),
            server: Arc::new(server(terms, &folder)),
            reports,
            now_ms,
            _holds_clock: holds_clock,
            _folder: folder,
        }
    }

    pub fn set_limits(&self, limits: Limits) {
        self.sales.set_catalog(Catalog {
            limits,
            ..Catalog::default()
        });
    }

    /// The key of a new buyer, who can pay for this many calls.
    pub async fn buyer(&self, calls: i64) -> String {
        let key = self.sales.mint_key(Mode::Test);
        let issue = Issue {
            hash: key.hash(),
            holder: Holder::New {
                label: "Ada".into(),
            },
            servers: Vec::new(),
            gift: Micros(calls * PRICE.0),
            discount_percent: None,
        };
        self.ledger().issue_key(issue).await.unwrap();
        key.reveal().to_owned()
    }

    pub async fn set_terms(&self, key: &str, terms: Terms) {
        let buyer = self.ledger().key(KeyHash::of(key)).unwrap().buyer.id;
        self.ledger()
            .change_buyer(buyer, None, terms)
            .await
            .unwrap();
    }

    pub fn balance(&self, key: &str) -> Micros {
        let key = self.ledger().key(KeyHash::of(key)).unwrap();
        key.buyer.funds().balance()
    }

    pub fn start(&self, call: Call) -> Running {
        let ingress = Ingress {
            origin: "http://localhost".into(),
            is_public: false,
            sign_in_host: Arc::default(),
        };
        let caller = Caller::anonymous(
            Arc::new(ingress),
            self.server.clone(),
            ClientAddress::ThisComputer,
        );
        let request = Arc::new(Request::new(caller, call, None));
        let task = tokio::spawn({
            let sales = self.sales.clone();
            let script = self.script.clone();
            let request = request.clone();
            async move { sales.sell(&request, &*script).await }
        });
        Running { request, task }
    }

    pub async fn sell(&self, call: Call) -> Outcome {
        self.start(call).outcome().await
    }

    pub fn leave(&self, running: Running) {
        let request = running.request.clone();
        self.sales
            .finish_without_caller(&request, running.outcome());
    }

    pub async fn advance(&self, duration: Duration) {
        self.now_ms
            .fetch_add(duration.as_millis() as i64, Ordering::Relaxed);
        tokio::time::advance(duration).await;
    }

    pub async fn until_queued(&self, calls: usize) {
        let mut queued = self.script.queued.subscribe();
        queued.wait_for(|queued| *queued >= calls).await.unwrap();
    }

    pub fn calls_sent(&self) -> usize {
        *self.script.sent.borrow()
    }

    /// How each call was reported to have ended.
    pub fn reports(&self) -> Vec<CallEnd> {
        self.reports.0.lock().clone()
    }

    pub fn ledger(&self) -> &Ledger {
        self.sales.ledger(Mode::Test)
    }
}

pub fn strangers_call(tool: &str) -> Call {
    Call {
        name: tool.into(),
        item: Item::new(ItemKind::Tool, tool),
        arguments: r#"{"query":"a"}"#.into(),
        meta: "{}".into(),
        payment_key: None,
        idempotency_key: None,
        max_price: None,
        credential: None,
        progress_token: None,
        round_handle: None,
        answers: None,
        memory: MemoryPermit::default(),
    }
}

pub fn call(tool: &str, key: &str) -> Call {
    Call {
        payment_key: Some(key.into()),
        ..strangers_call(tool)
    }
}

async fn open_ledger(folder: &TempDir, name: &str, clock: Clock) -> Ledger {
    let path = folder.path().join(name);
    let opening = LEDGER_RUNTIME.spawn(async move { SqliteStore::open(&path, clock).await });
    Ledger::new(opening.await.unwrap().unwrap())
}

/// Its upstream is never started: it only holds the list of tools.
fn server(terms: ServerTerms, folder: &TempDir) -> Server {
    let paid = Plan {
        base: Price::Paid {
            price_micros: PRICE,
        },
        ..Plan::default()
    };
    let free = Plan {
        base: Price::Free,
        ..Plan::default()
    };
    let two_free = Plan {
        free_per_day: 2,
        cost_micros: PRICE,
        ..paid.clone()
    };

    let mut offerings = tollbar_upstream::Catalog::default();
    let mut prices = Prices::default();
    for (name, plan) in [(PAID, paid), (FREE, free), (TWO_FREE, two_free)] {
        let tool = Definition {
            name: name.into(),
            json: format!(r#"{{"name":"{name}","inputSchema":{{"type":"object"}}}}"#),
        };
        prices.set(
            Item::new(ItemKind::Tool, name),
            Priced::new(plan, &tool.fields()),
        );
        offerings.tools.push(tool);
    }
    let target = Target {
        name: terms.name.clone(),
        launch: None,
        endpoint: None,
        secrets: Vec::new(),
        isolation: Isolation::Shared,
        max_processes: 1,
        idle: TIMEOUT,
        folder: folder.path().into(),
        is_buyer: Arc::new(|_| false),
        timeout: TIMEOUT,
        confinement: None,
    };
    let upstream = Upstream::new(target, offerings, Arc::new(|_| {}), Handle::current());
    Server::new(terms, &prices, Arc::new(upstream))
}

#[derive(Default)]
struct Reports(Mutex<Vec<CallEnd>>);

impl EventSink for Reports {
    fn call_ended(&self, report: CallReport<'_>) {
        self.0.lock().push(report.end);
    }
}

impl PaymentSink for Reports {
    fn payment_moved(&self, _: Mode, _: KeyHash, _: PaymentStep) {}
    fn settlement_changed(&self, _: Mode, _: &Settlement, _: bool) {}
    fn books_changed(&self) {}
    fn rails_changed(&self) {}
}
