//! The go-live check. It changes nothing, a check passes only on evidence, and each failure comes with its fix.

mod address;
mod computer;
mod outside;
mod rails;
mod servers;
pub mod types;

use crate::engine::Engine;
use crate::error::Error;
use crate::status::GetStatus;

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

    fn with(self, remedy: Remedy) -> Check {
        Check {
            remedy: Some(remedy),
            ..self
        }
    }
}

impl Engine {
    pub(crate) async fn doctor(&self, RunDoctor { server }: RunDoctor) -> Result<Checkup, Error> {
        let status = self.status(GetStatus {}).await?;
        let mut checks = self.check_servers(server.as_deref()).await?;
        let (outside, clocks) = self.check_outside(&status).await?;
        checks.splice(..0, outside);
        checks.extend([
            self.check_clock(&clocks).await?,
            self.check_disk(&status),
            self.check_backup().await?,
        ]);
        checks.extend(status.pause.map(|pause| {
            Check::failed(
                "paused",
                "Selling is paused",
                pause.explanation,
                "Run `tollbar resume` when you are ready.",
            )
            .with(Remedy::Resume)
        }));
        checks.sort_by_key(|check| check.state);
        Ok(Checkup {
            at_ms: tollbar_ledger::now_ms(),
            checks,
        })
    }
}
