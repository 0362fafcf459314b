//! One mode's books: buyers, holds, payments, calls and reports, in one SQLite file.
//!
//! Every change goes through one writer and is on disk before its method returns. Keys and balances
//! are also held in memory, so that identifying a buyer or turning one away reads no row.

mod adjustments;
mod audit;
mod balances;
mod batch;
mod breakdowns;
mod buyers;
mod call_history;
mod call_refunds;
mod calls;
mod checkouts;
mod copies;
mod counts;
mod error;
mod history;
mod ids;
mod keys;
mod migrations;
mod payment_history;
mod payments;
mod quotas;
mod refund_attempts;
mod refundable;
mod refunds;
mod remains;
mod replacements;
mod reports;
mod retries;
mod rollups;
mod rules;
mod salvage;
mod settlements;
mod settling;
mod sign_ins;
mod store;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

pub use adjustments::AdjustmentKind;
pub use audit::Audit;
pub use breakdowns::{BuyerTotals, Inflow, RailTotal};
pub use buyers::{Buyer, Hold, Purse, Shortfall, Terms};
pub use call_history::{CallPage, CallQuery, CallRecord};
pub use call_refunds::Return;
pub use calls::{Basis, Receipt, Sale};
pub use checkouts::OpenCheckout;
pub use copies::{Mark, copy_closed};
pub use counts::{Count, Counts, Demand, DemandRecord};
pub use error::Error;
use foldhash::HashMap;
pub use history::{AdjustmentRecord, AsOf, Cursor, HistoryPage, HistoryRow};
pub use ids::{CheckoutId, Digest, KeyHash, Product, ServerId};
pub use keys::{Holder, Issue, Key, Origin};
use parking_lot::{Mutex, RwLock};
pub use payment_history::{PaymentRecord, Payments};
pub use payments::{Acceptance, Payment, Recorded, Recovery};
pub use quotas::{Reservation, Share};
pub use refund_attempts::RefundAttempt;
pub use refundable::{InUse, Refundable};
pub use refunds::Refund;
pub use replacements::{Reinstatement, Replacement};
pub use reports::{Rollup, Snapshot, Totals};
pub use retries::{Claim, Stored};
pub use rollups::{LATENCY_BOUNDS_MS, Tally};
pub use rules::Funds;
pub use salvage::Salvaged;
pub use settlements::{Settlement, SettlementState, Standing};
pub use settling::{Ending, Intent, Spend};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;

pub const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// Unix time in milliseconds.
pub type Clock = Arc<dyn Fn() -> i64 + Send + Sync>;

pub fn now_ms() -> i64 {
    std::time::UNIX_EPOCH
        .elapsed()
        .map_or(0, |elapsed| elapsed.as_millis() as i64)
}

/// Dropping a ledger without [`Ledger::close`] counts as a crash.
pub struct Ledger {
    memory: Arc<Memory>,
    readers: store::Readers,
    /// For what reads whole tables, so that nothing which a sale looks up waits behind it.
    scanners: store::Readers,
    jobs: mpsc::Sender<writer::Job>,
    writer: Mutex<Option<JoinHandle<Result<(), Error>>>>,
}

/// What the writer and its callers share. Keys and balances change only after a commit.
struct Memory {
    clock: Clock,
    /// In the order of their rows.
    buyers: RwLock<Vec<Arc<Buyer>>>,
    quotas: Mutex<quotas::Quotas>,
    keys: RwLock<HashMap<KeyHash, Arc<Key>>>,
    owed: Mutex<retries::Owed>,
    counts: Mutex<HashMap<(i64, Arc<Product>), Counts>>,
    /// When the next stored retry expires.
    next_expiry_ms: AtomicI64,
    is_frozen: AtomicBool,
    was_restored: bool,
    /// Why the last commit failed, until one succeeds.
    fault: watch::Sender<Option<Error>>,
}

impl Memory {
    fn load(connection: &rusqlite::Connection, clock: Clock) -> rusqlite::Result<Memory> {
        let buyers = buyers::load(connection)?;
        Ok(Memory {
            keys: RwLock::new(keys::load(connection, &buyers)?),
            buyers: RwLock::new(buyers),
            quotas: Mutex::new(quotas::load(connection, clock())?),
            owed: Mutex::new(retries::load(connection)?),
            counts: Mutex::default(),
            next_expiry_ms: AtomicI64::new(0),
            is_frozen: AtomicBool::new(false),
            was_restored: replacements::was_restored(connection)?,
            fault: watch::Sender::new(None),
            clock,
        })
    }
}

impl Ledger {
    /// Opens or creates the file and brings it up to date. The caller must be its only user.
    pub async fn open(path: &Path, clock: Clock) -> Result<Ledger, Error> {
        let path = path.to_owned();
        let (batch, [readers, scanners]) = store::off_thread(move || {
            let (mut connection, readers) = store::open(&path)?;
            retries::recover(&mut connection, clock())?;
            let memory = Memory::load(&connection, clock)?;
            Ok::<_, Error>((batch::Batch::new(connection, Arc::new(memory))?, readers))
        })
        .await??;
        let memory = batch.memory.clone();
        let (jobs, writer) = writer::spawn(batch);
        Ok(Ledger {
            memory,
            readers,
            scanners,
            jobs,
            writer: Mutex::new(Some(writer)),
        })
    }

    /// A frozen ledger refuses every change. Returns once those that came before are on disk.
    pub async fn freeze(&self, is_frozen: bool) {
        self.memory.is_frozen.store(is_frozen, Ordering::SeqCst);
        self.flush_counts().await;
    }

    pub fn fault(&self) -> Option<Error> {
        self.memory.fault.borrow().clone()
    }

    /// Changes when the ledger starts to fail, and when it works again.
    pub fn faults(&self) -> watch::Receiver<Option<Error>> {
        self.memory.fault.subscribe()
    }

    /// Commits what is waiting and marks a clean stop. Later writes fail.
    pub async fn close(&self) {
        tokio::join!(self.readers.close(), self.scanners.close());
        let _ = self.jobs.send(writer::Job::Close).await;
        let writer = self.writer.lock().take();
        if let Some(writer) = writer
            && let Ok(Err(error)) = writer.await
        {
            tracing::error!("{error}");
        }
    }
}
