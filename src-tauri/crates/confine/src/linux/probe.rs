//! Finds the level that this computer can enforce, by starting a shell at each in turn.

use std::time::{Duration, Instant};

use tokio::process::Command;
use tokio::sync::Mutex;

use super::binary::Binary;
use super::channel::Bubblewrap;
use super::parent::{Pending, launcher};
use crate::plan::Plan;
use crate::{Error, Level, Start, Support, trial};

/// How long a level below full is believed. The owner may be installing what was missing.
const RETRY_AFTER: Duration = Duration::from_secs(2);
/// Holds 1 where AppArmor gives namespaces only to programs whose profile asks, as on Ubuntu.
const APPARMOR_RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

#[derive(Clone)]
struct Finding {
    support: Support,
    binary: Binary,
    bubblewrap: Option<Bubblewrap>,
    at: Instant,
}

pub async fn support() -> Support {
    finding().await.support
}

/// The launcher's command for a plan.
pub async fn command(plan: &Plan, start: &Start) -> Result<(Command, Pending), Error> {
    let found = finding().await;
    let bubblewrap = found.bubblewrap.filter(|_| plan.level == Level::Full);
    Ok(launcher(&found.binary, bubblewrap, plan.clone(), start)?)
}

async fn finding() -> Finding {
    static LAST: Mutex<Option<Finding>> = Mutex::const_new(None);
    let mut last = LAST.lock().await;
    let holds = |last: &&Finding| last.bubblewrap.is_some() || last.at.elapsed() < RETRY_AFTER;
    match last.as_ref().filter(holds) {
        Some(finding) => finding.clone(),
        None => last.insert(probe().await).clone(),
    }
}

async fn probe() -> Finding {
    if let Some(beside) = Binary::beside() {
        let found = probe_with(beside).await;
        if found.support.level == Level::Full {
            return found;
        }
    }
    probe_with(Binary::Running).await
}

async fn probe_with(binary: Binary) -> Finding {
    let (support, bubblewrap) = match working_bubblewrap(&binary).await {
        Ok(bubblewrap) => {
            let support = Support {
                level: Level::Full,
                reason: None,
            };
            (support, Some(bubblewrap))
        }
        Err(reason) => (without_bubblewrap(&binary, reason).await, None),
    };
    tracing::debug!(level = ?support.level, reason = support.reason, "tried confinement");
    Finding {
        support,
        binary,
        bubblewrap,
        at: Instant::now(),
    }
}

async fn without_bubblewrap(binary: &Binary, reason: String) -> Support {
    match try_shell(binary, None).await {
        Ok(()) => Support {
            level: Level::Files,
            reason: Some(reason),
        },
        Err(cause) => Support {
            level: Level::None,
            reason: Some(format!("{reason} Landlock failed too ({cause}).")),
        },
    }
}

async fn working_bubblewrap(binary: &Binary) -> Result<Bubblewrap, String> {
    let program = which::which("bwrap")
        .or_else(|_| which::which("/usr/bin/bwrap"))
        .map_err(|_| "The program bwrap is missing. Install the package bubblewrap.")?;
    let mut cause = String::new();
    for is_nested in [false, true] {
        let program = program.clone();
        let bubblewrap = Bubblewrap { program, is_nested };
        match try_shell(binary, Some(bubblewrap.clone())).await {
            Ok(()) => return Ok(bubblewrap),
            Err(failure) => cause = failure,
        }
    }
    let restriction = std::fs::read_to_string(APPARMOR_RESTRICTION).unwrap_or_default();
    let advice = if restriction.trim() == "1" {
        "AppArmor refuses them by default. Install Tollbar's Debian package, whose profile allows them."
    } else {
        "Run Tollbar outside any container or sandbox, on a system that allows user namespaces."
    };
    Err(format!(
        "Namespaces could not be set up ({cause}). {advice}"
    ))
}

/// On failure, says why in a few words.
async fn try_shell(binary: &Binary, bubblewrap: Option<Bubblewrap>) -> Result<(), String> {
    let level = match bubblewrap {
        Some(_) => Level::Full,
        None => Level::Files,
    };
    let prepare = |plan, start| async move {
        let (command, pending) = launcher(binary, bubblewrap, plan, &start)?;
        Ok((command, pending.finish()))
    };
    trial::run(level, prepare).await
}
