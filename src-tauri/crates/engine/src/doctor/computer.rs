//! The checks of this computer: its clock, its disk and its backups.

use tollbar_ledger::{DAY_MS, now_ms};
use tollbar_money::Mode;

use super::{Check, Doctor, Remedy};
use crate::backups::GetBackups;
use crate::error::Error;
use crate::publishing::Skew;
use crate::status::Status;

/// Webhooks are refused at five minutes, and wallets' authorizations sooner.
const MOST_SKEW_SECONDS: i64 = 60;
const LEAST_MIB: u64 = 200;
const LOW_MIB: u64 = 2048;

impl Doctor {
    pub(super) async fn check_clock(&self, skews: &[Skew]) -> Result<Check, Error> {
        let wrong = |detail: String| {
            Check::failed(
                "clock",
                "The clock is wrong",
                detail,
                "Turn on automatic time in the system's settings.",
            )
        };
        let last_ms = self
            .ledgers
            .of(Mode::Live)
            .mark()
            .await?
            .last_entry_ms
            .unwrap_or(0);
        Ok(
            match skews.iter().max_by_key(|skew| skew.seconds_ahead.abs()) {
                Some(Skew {
                    host,
                    seconds_ahead: seconds,
                }) if seconds.abs() > MOST_SKEW_SECONDS => {
                    let way = if *seconds > 0 { "ahead of" } else { "behind" };
                    wrong(format!(
                        "It is {} seconds {way} {host}, which makes webhooks and wallets' payments fail.",
                        seconds.abs()
                    ))
                }
                _ if last_ms > now_ms() + MOST_SKEW_SECONDS * 1000 => {
                    wrong("It is earlier than the last entry in the ledger.".into())
                }
                Some(Skew {
                    host,
                    seconds_ahead: seconds,
                }) => Check::passed(
                    "clock",
                    "The clock is right",
                    format!("It is within {} s of {host}.", seconds.abs() + 1),
                ),
                None => Check::warning(
                    "clock",
                    "The clock was not checked",
                    "No other computer gave its time.",
                    "Set up a public address and a live rail, then check again.",
                ),
            },
        )
    }

    pub(super) fn check_disk(&self, status: &Status) -> Check {
        let fix = format!("Make room on the disk that holds {}.", status.data_dir);
        if let Some(problem) = &status.ledger_problem {
            return Check::failed(
                "disk",
                "The ledger cannot be written",
                &problem.message,
                &problem.next_step,
            );
        }
        match fs4::available_space(&status.data_dir).map(|bytes| bytes >> 20) {
            Ok(free @ ..LEAST_MIB) => Check::failed(
                "disk",
                "The disk is full",
                format!("{free} MiB are free. Paid calls stop when the ledger cannot grow."),
                fix,
            ),
            Ok(free @ ..LOW_MIB) => Check::warning(
                "disk",
                "The disk is nearly full",
                format!("{free} MiB are free."),
                fix,
            ),
            Ok(free) => Check::passed(
                "disk",
                "The disk has room",
                format!("{} GiB are free.", free >> 10),
            ),
            Err(error) => Check::warning(
                "disk",
                "The disk was not checked",
                format!("{error}."),
                "Check its free space yourself.",
            ),
        }
    }

    pub(super) async fn check_backup(&self) -> Result<Check, Error> {
        let backups = self.backups.backups(GetBackups {}).await?;
        let hours = backups
            .last_at_ms
            .map(|at_ms| (now_ms() - at_ms).max(0) / (DAY_MS / 24));
        let detail = match (hours, backups.problem) {
            (Some(..48), Some(problem)) => {
                let fix = "Mend that, or run `tollbar backup` each day.";
                return Ok(
                    Check::warning("backup", "The daily backup failed", problem, fix)
                        .fixed_by(Remedy::BackUp),
                );
            }
            (Some(hours @ ..48), None) => {
                let when = if hours < 2 {
                    "Within the last two hours.".into()
                } else {
                    format!("{hours} hours ago.")
                };
                return Ok(Check::passed("backup", "There is a recent backup", when));
            }
            (_, Some(problem)) => problem,
            (Some(hours), _) => format!("The last one is {} days old.", hours / 24),
            (None, _) => "None has been made yet, or none is still where it was made.".into(),
        };
        Ok(Check::failed(
            "backup",
            "There is no recent backup",
            detail,
            "Run `tollbar backup`, and keep a copy on another disk.",
        )
        .fixed_by(Remedy::BackUp))
    }
}
