//! The data folder's two ledgers: one for test mode and one for live mode.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use tollbar_ledger::{Clock, Error, Ledger};
use tollbar_money::Mode;
use tollbar_store::SqliteStore;

use crate::changes::{Changes, Topic};
use crate::{folder, sales_thread};

#[derive(Clone)]
pub struct Ledgers(Arc<[Ledger; 2]>);

impl Ledgers {
    /// Opens both, or neither. Only in a new folder may they be missing.
    pub async fn open(folder: &Path, is_new: bool, clock: &Clock) -> Result<Ledgers, Error> {
        let test_path = folder.join(folder::ledger_file(Mode::Test));
        let live_path = folder.join(folder::ledger_file(Mode::Live));
        if !is_new {
            check_not_lost(&test_path)?;
            check_not_lost(&live_path)?;
        }
        match tokio::join!(
            open(test_path, clock.clone()),
            open(live_path, clock.clone())
        ) {
            (Ok(test), Ok(live)) => Ok(Ledgers(Arc::new([test, live]))),
            (Ok(opened), Err(error)) | (Err(error), Ok(opened)) => {
                opened.close().await;
                Err(error)
            }
            (Err(error), Err(_)) => Err(error),
        }
    }

    pub fn of(&self, mode: Mode) -> &Ledger {
        &(*self.0)[mode]
    }

    /// Both, as the gateway takes them.
    pub fn by_mode(&self) -> Arc<[Ledger; 2]> {
        self.0.clone()
    }

    /// A frozen ledger takes no change.
    pub async fn freeze(&self, is_frozen: bool) {
        join_all(self.0.iter().map(|ledger| ledger.freeze(is_frozen))).await;
    }

    /// The job that announces when a ledger can no longer be written, or can be again.
    pub async fn follow_faults(&self, changes: &Changes) {
        let follow = async |ledger: &Ledger| {
            let mut faults = ledger.faults();
            while faults.changed().await.is_ok() {
                changes.mark(&[Topic::Setup]);
            }
        };
        tokio::join!(follow(self.of(Mode::Test)), follow(self.of(Mode::Live)));
    }

    pub async fn close(&self) {
        join_all(self.0.iter().map(|ledger| ledger.close())).await;
    }
}

async fn open(path: PathBuf, clock: Clock) -> Result<Ledger, Error> {
    let store = sales_thread::run(async move { SqliteStore::open(&path, clock).await }).await?;
    Ok(Ledger::new(store))
}

/// An empty ledger in place of a lost one would sell on as if nobody had ever paid.
fn check_not_lost(path: &Path) -> Result<(), Error> {
    if path.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(());
    }
    Err(Error::Open {
        path: path.into(),
        cause: "it is missing or empty".into(),
    })
}
