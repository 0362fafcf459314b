//! The `status` command, which gathers how the other features stand.

pub mod types;

use std::sync::Arc;

use tollbar_money::Mode;
use tollbar_sale::Sales;

use crate::error::{Error, ErrorCode};
use crate::folder::Folder;
use crate::ledgers::Ledgers;
use crate::listeners::{Listeners, PortSet};
use crate::publishing::Publishing;
use crate::setup::SharedSetup;
use crate::{backups, confinement, prices};

pub use types::*;

pub struct StatusReporter {
    folder: Arc<Folder>,
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    sales: Arc<Sales>,
    listeners: Arc<Listeners>,
    publishing: Arc<Publishing>,
}

impl StatusReporter {
    pub fn new(
        folder: Arc<Folder>,
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        sales: Arc<Sales>,
        listeners: Arc<Listeners>,
        publishing: Arc<Publishing>,
    ) -> StatusReporter {
        StatusReporter {
            folder,
            setup,
            ledgers,
            sales,
            listeners,
            publishing,
        }
    }

    pub async fn status(&self, _: GetStatus) -> Result<Status, Error> {
        let local = self.listeners.local().await;
        let public = self.publishing.public_listener().await;
        let setup = self.setup.current();
        let samples = tollbar_samples::SAMPLES.iter().map(|sample| SampleView {
            name: sample.name.into(),
            description: sample.description.into(),
        });
        Ok(Status {
            version: env!("CARGO_PKG_VERSION").into(),
            data_dir: self.folder.path().display().to_string(),
            local,
            public,
            pause: setup.stored.settings.pause.clone().map(Into::into),
            ledger_problem: self.ledger_problem(),
            wallet_problem: setup.wallet_problem(),
            catalog_warnings: prices::catalog_warnings(&setup, &self.sales),
            confinement_notices: confinement::notices(setup.servers()),
            samples: samples.collect(),
        })
    }

    pub async fn port_set(&self, PortSet { port }: PortSet) -> Result<Status, Error> {
        self.listeners.move_local(port).await?;
        self.status(GetStatus {}).await
    }

    fn ledger_problem(&self) -> Option<Error> {
        let fault = Mode::ALL
            .into_iter()
            .find_map(|mode| self.ledgers.of(mode).fault())?;
        let next_step = match fault {
            tollbar_ledger::Error::Damaged(_) => {
                let hint = backups::restore_hint(&self.folder);
                format!("No paid call runs until you restore it. {hint}")
            }
            _ => "No paid call runs meanwhile. Check that the data folder's disk has room and \
                  can be written; selling then resumes by itself."
                .into(),
        };
        Some(Error::new(ErrorCode::Storage, fault, next_step))
    }
}
