//! Restoring a backup. It is unpacked and checked beside the folder's contents, which it only then
//! replaces.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tollbar_ledger::{DAY_MS, Ledger, now_ms};
use tollbar_money::Mode;
use tollbar_store::SqliteStore;

use super::archive::{self, UnpackError};
use super::gap::{self, CaughtUp};
use super::{FORMAT, Manifest, Restore, Restored, SecretValues, blocking, swap};
use crate::error::Error;
use crate::folder::{self, Folder, ledger_file};
use crate::settings::{SETTINGS_FILE, Secrets, Settings, StoredPause};

const UNTOUCHED: &str = "Nothing was changed.";

pub async fn restore(
    home: &Folder,
    Restore { path, passphrase }: Restore,
) -> Result<Restored, Error> {
    let unusable = |fault: &str| unusable(&path, fault);
    let scratch = swap::finish_swap(home.path()).and_then(|()| folder::scratch(home.path()));
    let scratch = scratch.map_err(|error| Error::storage(home.path(), error))?;
    let (signing_secret, mut values) = Secrets::readable(home).await;
    let present = Settings::read(home).ok().flatten();
    let daily_passphrase = present
        .as_ref()
        .and_then(|present| values.get(present.backups.passphrase.as_ref()?));
    let manifest = unpack(&path, scratch.path(), passphrase.as_ref(), daily_passphrase).await?;
    let staged = Folder::try_own(scratch.path())?.ok_or_else(|| unusable("cannot be unpacked"))?;
    let mut settings = Settings::read(&staged)?.ok_or_else(|| unusable("lacks its settings"))?;

    // What the folder still has need not be in the backup: a secret never changes under its id.
    values.extend(present.iter().flat_map(Settings::former_secrets));
    values.extend(manifest.secrets.clone());
    let is_same_seller = signing_secret.as_ref() == Some(&manifest.signing_secret);
    match (&manifest.lockbox, passphrase) {
        (Some(lockbox), Some(passphrase)) => {
            let opened = tokio::task::block_in_place(|| lockbox.open(&passphrase));
            values.extend(serde_json::from_slice::<SecretValues>(
                &opened.ok_or_else(|| unusable("has another passphrase"))?,
            )?);
        }
        (Some(_), None) if settings.secret_ids().any(|id| !values.contains_key(id)) => {
            return Err(needs_passphrase(&path));
        }
        _ => {}
    }
    let left_out = settings.drop_what_lacks(|id| !values.contains_key(id));

    let is_fresh_move = manifest.is_move && !is_same_seller && now_ms() - manifest.at_ms < DAY_MS;
    let mut caught_up = Vec::new();
    for mode in Mode::ALL {
        if !staged
            .path()
            .join(ledger_file(mode))
            .metadata()
            .is_ok_and(|file| file.len() > 0)
        {
            return Err(unusable(&format!("lacks its {mode} ledger")));
        }
        let replaced = Some(home.path().join(ledger_file(mode)))
            .filter(|path| is_same_seller && path.exists());
        let ledger = staged.path().join(ledger_file(mode));
        caught_up
            .push(check_and_catch_up(&ledger, replaced.as_deref(), mode, !is_fresh_move).await?);
    }
    if !is_fresh_move {
        let explanation = gap::explain(manifest.at_ms, &caught_up, &settings)?;
        settings.pause = Some(StoredPause {
            moved: false,
            since_ms: now_ms(),
            explanation,
        });
    }
    Secrets::restored(&manifest.signing_secret, values, settings.secret_ids())?
        .save(&staged)
        .await?;
    staged.write(SETTINGS_FILE, &settings).await?;
    drop(staged);

    let place = home.path().to_owned();
    let verified = scratch.keep();
    let kept_at = blocking(home.path(), move || swap::swap(&place, &verified)).await?;
    Ok(Restored {
        backup_at_ms: manifest.at_ms,
        kept_at: kept_at.map(|kept| kept.display().to_string()),
        pause: settings.pause.map(Into::into),
        left_out,
    })
}

fn unusable(path: &str, fault: &str) -> Error {
    Error::invalid(format!("{path} {fault}."), UNTOUCHED)
}

fn needs_passphrase(path: &str) -> Error {
    Error::invalid(
        format!("{path} needs its passphrase."),
        "Give it, on the command line with --passphrase.",
    )
}

/// Without a passphrase from the owner, the daily backups' is tried.
async fn unpack(
    path: &str,
    into: &Path,
    given: Option<&String>,
    daily: Option<&String>,
) -> Result<Manifest, Error> {
    let file = Path::new(path.trim()).to_owned();
    let into = into.to_owned();
    let tried = given.or(daily).cloned();
    let unpacked = blocking(path.as_ref(), move || {
        match archive::unpack(&file, &into, tried.as_deref()) {
            Err(UnpackError::Io(error)) => Err(error),
            unpacked => Ok(unpacked),
        }
    });
    let not_whole = || unusable(path, "is not a Tollbar backup, or is damaged or cut short");
    let manifest = unpacked.await?.map_err(|fault| match fault {
        UnpackError::WrongPassphrase if given.is_some() => unusable(path, "has another passphrase"),
        UnpackError::WrongPassphrase | UnpackError::NeedsPassphrase => needs_passphrase(path),
        UnpackError::NotWhole | UnpackError::Io(_) => not_whole(),
    })?;
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).map_err(|_| not_whole())?;
    if manifest["format"].as_u64() > Some(FORMAT.into()) {
        return Err(Error::invalid(
            format!("{path} was made by a newer Tollbar."),
            "Update Tollbar to restore it.",
        ));
    }
    serde_json::from_value(manifest).map_err(|_| not_whole())
}

/// Runs `work` on a ledger whose books balance.
async fn with_sound<T>(
    path: &Path,
    work: impl AsyncFnOnce(&Ledger) -> Result<T, tollbar_ledger::Error>,
) -> Result<T, String> {
    let store = SqliteStore::open(path, Arc::new(now_ms))
        .await
        .map_err(|error| error.to_string())?;
    let ledger = Ledger::new(store);
    let outcome = match ledger.audit().await {
        Ok(audit) if !audit.problems.is_empty() => Err(audit.problems.join(" ")),
        Ok(_) => work(&ledger).await.map_err(|error| error.to_string()),
        Err(error) => Err(error.to_string()),
    };
    ledger.close().await;
    outcome
}

/// Books are only added to. So if the replaced ledger is sound and goes on from the backup's, it is
/// the better one.
async fn check_and_catch_up(
    staged: &Path,
    replaced: Option<&Path>,
    mode: Mode,
    has_gap: bool,
) -> Result<CaughtUp, Error> {
    let unsound = |fault: String| {
        Error::invalid(
            format!("The backup's {mode} ledger fails its audit. {fault}"),
            UNTOUCHED,
        )
    };
    let note_and_mark = async |ledger: &Ledger| {
        if has_gap {
            ledger.note_restore().await?;
        }
        ledger.mark().await
    };
    let mark = with_sound(staged, note_and_mark).await.map_err(unsound)?;
    let Some(replaced) = replaced else {
        return Ok(CaughtUp::Nothing);
    };

    // SQLite may write to a file that it opens, so it gets a copy of what is to be kept.
    let original = staged.with_extension("replaced");
    let rebuilt = staged.with_extension("rebuilt");
    let from = replaced.to_owned();
    let to = original.clone();
    let copy = move || {
        let log_of = |path: &Path| {
            let mut name = path.as_os_str().to_owned();
            name.push("-wal");
            PathBuf::from(name)
        };
        let log = log_of(&from)
            .exists()
            .then(|| std::fs::copy(log_of(&from), log_of(&to)));
        log.transpose().and(std::fs::copy(&from, &to))
    };
    if blocking(replaced, copy).await.is_err() {
        return Ok(CaughtUp::Nothing);
    }
    let is_rebuilt = tollbar_store::copy_closed(&original, &rebuilt)
        .await
        .is_ok();
    if is_rebuilt
        && with_sound(&rebuilt, async |ledger| ledger.continues(&mark).await).await == Ok(true)
    {
        let permissions = std::fs::metadata(staged).map(|staged| staged.permissions());
        let taken = permissions
            .and_then(|own| std::fs::set_permissions(&rebuilt, own))
            .and_then(|()| std::fs::rename(&rebuilt, staged));
        return taken
            .map(|()| CaughtUp::Whole)
            .map_err(|error| Error::storage(staged, error));
    }
    // Damage can leave rows that read well and make no sense. They must not stop the restore.
    let salvaged = with_sound(staged, async |ledger| Ok(ledger.salvage(&original).await))
        .await
        .map_err(unsound)?;
    Ok(salvaged.map_or(CaughtUp::Nothing, CaughtUp::Partly))
}
