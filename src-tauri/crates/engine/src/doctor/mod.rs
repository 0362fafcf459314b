//! The go-live check. It changes nothing, a check passes only on evidence, and each failure comes with its fix.

mod address;
mod computer;
mod confinement;
mod rails;
mod servers;
pub mod types;

use std::sync::Arc;

use futures_util::future::join_all;
use tollbar_gateway::Gateway;
use tollbar_money::Mode;
use tollbar_rails::{Kind, providers};

use crate::backups::Backups;
use crate::error::Error;
use crate::feed::LiveFeed;
use crate::ledgers::Ledgers;
use crate::listeners::Listeners;
use crate::publishing::Skew;
use crate::rails::{RailList, Rails};
use crate::servers::Servers;
use crate::setup::SharedSetup;
use crate::status::{GetStatus, Status, StatusReporter};

pub use types::*;

impl Check {
    fn passed(id: &str, title: impl ToString, detail: impl ToString) -> Check {
        Check {
            id: id.into(),
            state: CheckState::Passed,
            title: title.to_string(),
            detail: detail.to_string(),
            fix: String::new(),
            remedy: None,
            brief: None,
        }
    }

    fn failed(id: &str, title: impl ToString, detail: impl ToString, fix: impl ToString) -> Check {
        Check {
            state: CheckState::Failed,
            fix: fix.to_string(),
            ..Check::passed(id, title, detail)
        }
    }

    fn warning(id: &str, title: impl ToString, detail: impl ToString, fix: impl ToString) -> Check {
        Check {
            state: CheckState::Warning,
            ..Check::failed(id, title, detail, fix)
        }
    }

    /// Offers the remedy beside the fix.
    fn with(self, remedy: Remedy) -> Check {
        Check {
            remedy: Some(remedy),
            ..self
        }
    }

    /// Offers the remedy in place of a fix that is worded for the command line.
    fn fixed_by(self, remedy: Remedy) -> Check {
        let brief = BriefCheck {
            detail: self.detail.clone(),
            fix: String::new(),
        };
        Check {
            brief: Some(brief),
            ..self.with(remedy)
        }
    }
}

pub struct Doctor {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    gateway: Arc<Gateway>,
    listeners: Arc<Listeners>,
    status: Arc<StatusReporter>,
    servers: Arc<Servers>,
    rails: Arc<Rails>,
    backups: Arc<Backups>,
    live_feed: Arc<LiveFeed>,
}

impl Doctor {
    #[expect(clippy::too_many_arguments, reason = "it checks every other feature")]
    pub fn new(
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        gateway: Arc<Gateway>,
        listeners: Arc<Listeners>,
        status: Arc<StatusReporter>,
        servers: Arc<Servers>,
        rails: Arc<Rails>,
        backups: Arc<Backups>,
        live_feed: Arc<LiveFeed>,
    ) -> Doctor {
        Doctor {
            setup,
            ledgers,
            gateway,
            listeners,
            status,
            servers,
            rails,
            backups,
            live_feed,
        }
    }

    pub async fn doctor(&self, RunDoctor { server }: RunDoctor) -> Result<Checkup, Error> {
        let status = self.status.status(GetStatus {}).await?;
        let server_checks = self.check_servers(server.as_deref(), &status).await?;
        let (mut checks, skews) = self.check_outside(&status).await?;
        checks.extend(server_checks);
        checks.push(self.check_clock(&skews).await?);
        checks.push(self.check_disk(&status));
        checks.push(self.check_backup().await?);
        if let Some(pause) = status.pause {
            let fix = "Run `tollbar resume` when you are ready.";
            let check = Check::failed("paused", "Selling is paused", pause.explanation, fix);
            checks.push(check.fixed_by(Remedy::Resume));
        }
        checks.sort_by_key(|check| check.state);
        Ok(Checkup {
            at_ms: tollbar_ledger::now_ms(),
            checks,
        })
    }

    /// The checks that ask another computer, with the time that each of those gave.
    async fn check_outside(&self, status: &Status) -> Result<(Vec<Check>, Vec<Skew>), Error> {
        let rails = self.rails.rail_list(RailList { mode: Mode::Live }).await?;
        let rail_checks = join_all(rails.iter().map(|rail| self.check_rail(rail, status)));
        let (address_checks, rail_checks) = tokio::join!(self.check_address(status), rail_checks);

        let (mut checks, address_skew) = address_checks;
        // A proxy may pass on Tollbar's own time, so its agreement proves nothing.
        let mut skews = Vec::from_iter(address_skew.filter(|skew| skew.seconds_ahead.abs() > 10));
        if rails.is_empty() {
            let Kind { brand, name, .. } = providers::KINDS[0];
            let fix = format!(
                "Add {brand} or a wallet under Payments in live mode, or with `tollbar rail add {name} --live`."
            );
            let check = Check::failed(
                "rail",
                "Buyers have no way to pay",
                "There is no live rail.",
                fix,
            );
            checks.push(check.with(Remedy::OpenPayments));
        }
        for (check, skew) in rail_checks {
            checks.push(check);
            skews.extend(skew);
        }
        Ok((checks, skews))
    }
}
