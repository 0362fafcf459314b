//! Tells the owner what a restore has brought back from the time since its backup, and what it has
//! not.

use tollbar_ledger::{Salvaged, now_ms};
use tollbar_money::Mode;
use tollbar_rails::{Kind, providers};

use crate::calendar::Calendar;
use crate::error::Error;
use crate::settings::Settings;

/// What a restore learnt from the ledger that it replaced.
pub enum CaughtUp {
    Nothing,
    Whole,
    Partly(Salvaged),
}

const KEYS_MISSING: &str = "A key that was replaced or recovered gets its credit back when it is next used, and until \
    then the old key may work. Keys that you revoked may work again, and those that you issued may need issuing again: \
    `tollbar key add BUYER` gives any buyer a new one.";

/// `caught_up` is in the order of [`Mode::ALL`].
pub fn explain(
    backup_ms: i64,
    caught_up: &[CaughtUp],
    settings: &Settings,
) -> Result<String, Error> {
    let mut sentences = vec![format!(
        "Selling is paused after a restore. The backup is from {}, which leaves a gap of {}.",
        Calendar::new(None)?.moment(backup_ms),
        length(now_ms() - backup_ms)
    )];
    let mut lacks_calls = false;
    let mut lacks_keys = false;
    let mut lacks_wallet_payments = false;
    for (mode, caught_up) in Mode::ALL.into_iter().zip(caught_up).rev() {
        let salvaged = match caught_up {
            CaughtUp::Whole => {
                sentences.push(format!(
                    "The {mode} ledger that it replaced was sound, so nothing is missing there."
                ));
                continue;
            }
            CaughtUp::Partly(salvaged @ Salvaged { payments, keys, .. }) => {
                sentences.push(format!(
                    "Payments taken over from the replaced {mode} ledger: {payments}. Keys: {keys}."
                ));
                *salvaged
            }
            CaughtUp::Nothing => Salvaged::default(),
        };
        lacks_calls = true;
        lacks_keys |= !salvaged.has_all_keys;
        lacks_wallet_payments |=
            !salvaged.has_all_wallet_payments && settings.wallets.contains_key(&mode);
    }

    if lacks_calls {
        sentences.push(
            "Other calls in the gap are missing, so buyers have the credit back that they spent."
                .into(),
        );
        sentences.push(
            if lacks_keys {
                KEYS_MISSING
            } else {
                "Keys are as they last were."
            }
            .into(),
        );
        sentences.push(about_checkouts(settings));
    }
    if lacks_wallet_payments {
        sentences.push(
            "Credit that wallets bought in the gap may be missing: check your address's transfers."
                .into(),
        );
    }
    sentences.push("Prices and settings are those of the backup.".into());
    sentences.push("Make sure that no other computer sells from it, then resume.".into());
    Ok(sentences.join(" "))
}

fn about_checkouts(settings: &Settings) -> String {
    let is_in_use = |kind: &&Kind| {
        settings
            .providers
            .in_use()
            .any(|stored| stored.kind == kind.name)
    };
    let asked: Vec<String> = providers::askable()
        .filter(is_in_use)
        .map(|kind| format!("{}'s", kind.brand))
        .collect();
    if asked.is_empty() {
        return "Have your provider send its webhooks again, or give credit for any missing payments yourself.".into();
    }
    format!(
        "{} payments and refunds in the gap are read again before selling resumes. Give credit for any others \
         that are missing yourself.",
        asked.join(" and ")
    )
}

fn length(ms: i64) -> String {
    match ms.max(0) / 60_000 {
        ..2 => "under two minutes".into(),
        minutes @ 2..120 => format!("{minutes} minutes"),
        minutes @ 120..2880 => format!("{} hours", minutes / 60),
        minutes => format!("{} days", minutes / 1440),
    }
}
