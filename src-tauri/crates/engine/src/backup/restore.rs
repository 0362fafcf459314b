//! Restoring a backup. It is unpacked and checked beside the folder's contents, which it only then replaces.

use std::path::Path;
use std::sync::Arc;

use tollbar_ledger::{DAY_MS, Ledger, now_ms};
use tollbar_money::Mode;

use super::{FORMAT, MANIFEST, Manifest, SecretValues, archive, blocking, swap};
use crate::api::*;
use crate::calendar::Calendar;
use crate::folder::{self, Folder, ledger_file};
use crate::settings::{SETTINGS_FILE, Secrets, Settings};

const UNTOUCHED: &str = "Nothing was changed.";

pub async fn restore(home: &Folder, Restore { path, passphrase }: Restore) -> Result<Restored, Error> {
    let unusable = |fault: &str| Error::invalid(format!("{path} {fault}."), UNTOUCHED);
    let scratch = swap::finish_swap(home.path()).and_then(|()| folder::scratch(home.path()));
    let scratch = scratch.map_err(|error| Error::storage(home.path(), error))?;
    let (file, into) = (Path::new(path.trim()).to_owned(), scratch.path().to_owned());
    if !blocking(path.as_ref(), move || archive::unpack(&file, &into)).await? {
        return Err(unusable("is not a Tollbar backup, or is damaged or cut short"));
    }
    let staged = Folder::try_own(scratch.path())?.ok_or_else(|| unusable("cannot be unpacked"))?;
    if staged
        .read::<serde_json::Value>(MANIFEST)?
        .is_some_and(|manifest| manifest["format"].as_u64() > Some(FORMAT.into()))
    {
        return Err(Error::invalid(format!("{path} was made by a newer Tollbar."), "Update Tollbar to restore it."));
    }
    let (Some(manifest), Some(mut settings)) = (staged.read::<Manifest>(MANIFEST)?, Settings::read(&staged)?) else {
        return Err(unusable("lacks its settings"));
    };

    // What the folder still has needs no passphrase: a secret never changes under its id.
    let (signing_secret, mut values) = Secrets::readable(home).await;
    values.extend(Settings::read(home).ok().flatten().iter().flat_map(Settings::former_secrets));
    let is_same_seller = signing_secret.as_ref() == Some(&manifest.signing_secret);
    match (&manifest.lockbox, passphrase) {
        (Some(lockbox), Some(passphrase)) => {
            let opened = tokio::task::block_in_place(|| lockbox.open(&passphrase));
            values.extend(serde_json::from_slice::<SecretValues>(
                &opened.ok_or_else(|| unusable("has another passphrase"))?,
            )?);
        }
        (Some(_), None) if settings.secret_ids().any(|id| !values.contains_key(id)) => {
            return Err(Error::invalid(
                format!("{path} holds secrets under a passphrase."),
                "Give it, on the command line with --passphrase.",
            ));
        }
        _ => {}
    }
    let left_out = settings.drop_what_lacks(|id| !values.contains_key(id));

    let mut caught_up = Vec::new();
    for mode in Mode::ALL {
        if !staged.path().join(ledger_file(mode)).metadata().is_ok_and(|file| file.len() > 0) {
            return Err(unusable(&format!("lacks its {mode} ledger")));
        }
        let replaced = Some(home.path().join(ledger_file(mode))).filter(|path| is_same_seller && path.exists());
        caught_up.push(check_and_catch_up(&staged.path().join(ledger_file(mode)), replaced.as_deref(), mode).await?);
    }
    let is_fresh_move = manifest.is_move && !is_same_seller && now_ms() - manifest.at_ms < DAY_MS;
    if !is_fresh_move {
        let explanation = explain(&manifest, &caught_up, !settings.stripes.is_empty())?;
        settings.pause = Some(Pause { moved: false, since_ms: now_ms(), explanation });
    }
    Secrets::restored(&manifest.signing_secret, values, settings.secret_ids())?.save(&staged).await?;
    staged.write(SETTINGS_FILE, &settings).await?;
    drop(staged);

    let (place, verified) = (home.path().to_owned(), scratch.keep());
    let kept_at = blocking(home.path(), move || swap::swap(&place, &verified)).await?;
    Ok(Restored {
        backup_at_ms: manifest.at_ms,
        kept_at: kept_at.map(|kept| kept.display().to_string()),
        pause: settings.pause,
        left_out,
    })
}

enum CaughtUp {
    Nothing,
    Whole,
    Payments(u32),
}

/// Runs `work` on a ledger whose books balance.
async fn with_sound<T>(
    path: &Path,
    work: impl AsyncFnOnce(&Ledger) -> Result<T, tollbar_ledger::Error>,
) -> Result<T, String> {
    let ledger = Ledger::open(path, Arc::new(now_ms)).await.map_err(|error| error.to_string())?;
    let outcome = match ledger.audit().await {
        Ok(audit) if !audit.problems.is_empty() => Err(audit.problems.join(" ")),
        Ok(_) => work(&ledger).await.map_err(|error| error.to_string()),
        Err(error) => Err(error.to_string()),
    };
    ledger.close().await;
    outcome
}

/// Books are only added to. So if the replaced ledger is sound and goes on from the backup's, it is the better one.
async fn check_and_catch_up(staged: &Path, replaced: Option<&Path>, mode: Mode) -> Result<CaughtUp, Error> {
    let unsound =
        |fault: String| Error::invalid(format!("The backup's {mode} ledger fails its audit. {fault}"), UNTOUCHED);
    let mark = with_sound(staged, async |ledger| ledger.mark().await).await.map_err(unsound)?;
    let Some(replaced) = replaced else { return Ok(CaughtUp::Nothing) };

    // SQLite may write to a file that it opens, so it gets a copy of what is to be kept.
    let [original, rebuilt] = ["replaced", "rebuilt"].map(|ending| staged.with_extension(ending));
    let (from, to) = (replaced.to_owned(), original.clone());
    let copy = move || {
        let with_log = |path: &Path| format!("{}-wal", path.display());
        let log = Path::new(&with_log(&from)).exists().then(|| std::fs::copy(with_log(&from), with_log(&to)));
        log.transpose().and(std::fs::copy(&from, &to))
    };
    if blocking(replaced, copy).await.is_err() {
        return Ok(CaughtUp::Nothing);
    }
    let is_rebuilt = tollbar_ledger::copy_closed(&original, &rebuilt).await.is_ok();
    if is_rebuilt && with_sound(&rebuilt, async |ledger| ledger.continues(&mark).await).await == Ok(true) {
        let permissions = std::fs::metadata(staged).map(|staged| staged.permissions());
        let taken = permissions
            .and_then(|own| std::fs::set_permissions(&rebuilt, own))
            .and_then(|()| std::fs::rename(&rebuilt, staged));
        return taken.map(|()| CaughtUp::Whole).map_err(|error| Error::storage(staged, error));
    }
    with_sound(staged, async |ledger| ledger.salvage(&original).await).await.map(CaughtUp::Payments).map_err(unsound)
}

fn explain(manifest: &Manifest, caught_up: &[CaughtUp], has_stripe: bool) -> Result<String, Error> {
    let gap = match (now_ms() - manifest.at_ms).max(0) / 60_000 {
        ..2 => "under two minutes".into(),
        minutes @ 2..120 => format!("{minutes} minutes"),
        minutes @ 120..2880 => format!("{} hours", minutes / 60),
        minutes => format!("{} days", minutes / 1440),
    };
    let mut text = format!(
        "Selling is paused after a restore. The backup is from {}, which leaves a gap of {gap}.",
        Calendar::new(None)?.moment(manifest.at_ms)
    );
    for (mode, caught_up) in Mode::ALL.into_iter().zip(caught_up).rev() {
        text += &match caught_up {
            CaughtUp::Whole => format!(" The {mode} ledger that it replaced was sound, so nothing is missing there."),
            CaughtUp::Payments(count) => format!(" Payments taken over from the replaced {mode} ledger: {count}."),
            CaughtUp::Nothing => continue,
        };
    }
    if !caught_up.iter().all(|caught_up| matches!(caught_up, CaughtUp::Whole)) {
        text += " What else happened in the gap is missing: buyers have the credit back that they spent, and keys revoked since work again.";
        text += match has_stripe {
            true => {
                " Stripe's payments and refunds in the gap are read again before selling resumes. Give credit for any others yourself."
            }
            false => " Have your provider send its webhooks again, or give credit for those payments yourself.",
        };
    }
    Ok(
        text + " Prices and settings are those of the backup. Make sure that no other computer sells from it, then resume."
    )
}
