//! The folder of backups, and the one that is made there each day.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tollbar_ledger::{DAY_MS, now_ms};
use tollbar_money::Mode;

use super::{BackupFile, BackupMade, Backups, BackupsSet, BackupsView, GetBackups, encryption};
use crate::changes::Topic;
use crate::error::{Error, ErrorCode};
use crate::folder::{Folder, ledger_file};
use crate::typed;

const LAST_FILE: &str = "last-backup.json";
const FIRST_CHECK: Duration = Duration::from_secs(60);
const CHECK_INTERVAL: Duration = Duration::from_secs(10 * 60);
/// A backup must never be what fills the ledger's disk.
const SPARE_BYTES: u64 = 500 << 20;

#[derive(Serialize, Deserialize)]
pub struct LastBackup {
    at_ms: i64,
    path: PathBuf,
}

/// Says where to turn when the folder cannot be opened.
pub fn restore_hint(folder: &Folder) -> String {
    match folder.read::<LastBackup>(LAST_FILE).ok().flatten().filter(|last| last.path.is_file()) {
        Some(last) => format!(
            "Nothing was changed. The latest backup is {}; `tollbar restore` keeps what it replaces.",
            last.path.display()
        ),
        None => {
            "Nothing was changed. If you have a backup, `tollbar restore` takes it, and keeps what it replaces."
                .into()
        }
    }
}

impl Backups {
    fn backup_folder(&self) -> PathBuf {
        self.setup
            .current()
            .stored
            .settings
            .backups
            .folder
            .clone()
            .unwrap_or_else(|| self.folder.path().join("backups"))
    }

    /// Several Tollbars may share a folder, so each puts a mark of its own on its files.
    fn backup_prefix(&self, kind: &str) -> String {
        let mark = blake3::derive_key(
            "tollbar backup name",
            &self.setup.current().stored.secrets.signing_secret,
        );
        format!(
            "tollbar-{}-{kind}",
            data_encoding::HEXLOWER.encode(&mark[..3])
        )
    }

    pub(super) fn daily_passphrase(&self) -> Option<String> {
        let stored = &self.setup.current().stored;
        stored
            .settings
            .backups
            .passphrase
            .as_ref()
            .map(|id| stored.secrets.get(id).to_owned())
    }

    pub(super) fn new_backup_path(&self, kind: &str, is_encrypted: bool) -> PathBuf {
        let stem = format!(
            "{}-{}",
            self.backup_prefix(kind),
            jiff::ZonedDateTime::now().strftime("%Y-%m-%d-%H%M%S")
        );
        crate::folder::free_path(
            &self.backup_folder(),
            &stem,
            if is_encrypted { "tar.age" } else { "tar" },
        )
    }

    /// Newest first.
    fn backup_files(&self, prefix: &str) -> Vec<BackupFile> {
        let read = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let metadata = entry.metadata().ok()?;
            let at_ms = jiff::Timestamp::try_from(metadata.modified().ok()?)
                .ok()?
                .as_millisecond();
            let is_backup = name.ends_with(".tar") || name.ends_with(".tar.age");
            (name.starts_with(prefix) && is_backup).then(|| BackupFile {
                path: entry.path().display().to_string(),
                at_ms,
                bytes: metadata.len(),
                encrypted: encryption::is_encrypted(&entry.path()),
            })
        };
        let mut files: Vec<_> = self
            .backup_folder()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(read)
            .collect();
        files.sort_by(|one, other| (other.at_ms, &other.path).cmp(&(one.at_ms, &one.path)));
        files
    }

    /// When the newest backup that can still be found was made. One that is gone or empty protects
    /// nothing.
    fn last_backup_ms(&self) -> Option<i64> {
        let last = self.folder.read::<LastBackup>(LAST_FILE).ok().flatten();
        if let Some(last) =
            last.filter(|last| last.path.metadata().is_ok_and(|file| file.len() > 0))
        {
            return Some(last.at_ms);
        }
        let own_files = self.backup_files(&self.backup_prefix(""));
        own_files
            .into_iter()
            .find(|file| file.bytes > 0)
            .map(|file| file.at_ms)
    }

    pub(super) async fn note_backup(&self, at_ms: i64, made: &BackupMade) {
        if self.listeners.is_serving() {
            tracing::info!("Backed up to {}.", made.path);
        }
        let _ = self
            .folder
            .write(
                LAST_FILE,
                &LastBackup {
                    at_ms,
                    path: (&made.path).into(),
                },
            )
            .await;
        *self.problem.lock() = None;
        self.changes.mark(&[Topic::Setup]);
    }

    /// Why the last daily backup failed.
    pub fn problem(&self) -> Option<String> {
        self.problem.lock().clone()
    }

    pub async fn backups(&self, _: GetBackups) -> Result<BackupsView, Error> {
        let settings = self.setup.current().stored.settings.backups.clone();
        Ok(BackupsView {
            daily: settings.daily,
            keep: settings.keep,
            folder: self.backup_folder().display().to_string(),
            has_passphrase: settings.passphrase.is_some(),
            last_at_ms: self.last_backup_ms(),
            problem: self.problem(),
            files: self.backup_files("tollbar-"),
        })
    }

    pub async fn backups_set(&self, input: BackupsSet) -> Result<BackupsView, Error> {
        let BackupsSet {
            daily,
            keep,
            folder,
            passphrase,
        } = input;
        passphrase
            .as_deref()
            .filter(|typed| !typed.is_empty())
            .map(encryption::check_new)
            .transpose()?;
        if keep.is_some_and(|keep| !(1..=365).contains(&keep)) {
            return Err(Error::invalid(
                "That many backups cannot be kept.",
                "Give a number from 1 to 365.",
            ));
        }
        let folder = folder.map(|typed| typed::folder(&typed));
        if let Some(Some(folder)) = &folder {
            crate::folder::create_private(folder)
                .and_then(|()| tempfile::tempfile_in(folder))
                .map_err(|error| {
                    Error::invalid(
                        format!("{} cannot hold backups: {error}.", folder.display()),
                        "Choose another folder.",
                    )
                })?;
        }
        self.setup
            .edit(|setup| {
                let backups = &mut setup.stored.settings.backups;
                backups.daily = daily.unwrap_or(backups.daily);
                backups.keep = keep.unwrap_or(backups.keep);
                backups.folder = folder.unwrap_or(backups.folder.take());
                if let Some(typed) = passphrase {
                    backups.passphrase =
                        (!typed.is_empty()).then(|| setup.stored.secrets.add(typed));
                }
                Ok(())
            })
            .await?;
        self.backups(GetBackups {}).await
    }

    /// Looks at the date, since a timer for a whole day would not count the time asleep.
    pub async fn keep_backing_up(&self) {
        tokio::time::sleep(FIRST_CHECK).await;
        loop {
            if let Err(error) = self.back_up_if_due().await {
                let before = self.problem.lock().replace(error.message.clone());
                before
                    .is_none()
                    .then(|| tracing::warn!("The daily backup failed. {error}"));
                self.changes.mark(&[Topic::Setup]);
            }
            tokio::select! {
                () = tokio::time::sleep(CHECK_INTERVAL) => {}
                () = crate::wake::woken() => {}
            }
        }
    }

    async fn back_up_if_due(&self) -> Result<(), Error> {
        let setup = self.setup.current();
        let prefix = self.backup_prefix("daily");
        let _one_at_a_time = self.writing.lock().await;
        let settings = &setup.stored.settings;
        let latest = self.backup_files(&prefix).into_iter().next();
        let passphrase = self.daily_passphrase();
        // An owner who has just set a passphrase needs an encrypted file before deleting the
        // others.
        let latest = latest.filter(|latest| latest.encrypted || passphrase.is_none());
        let is_recent =
            latest.is_some_and(|latest| now_ms().abs_diff(latest.at_ms) < DAY_MS as u64);
        if is_recent
            || !settings.backups.daily
            || settings.servers.is_empty()
            || settings.pause.is_some()
        {
            return Ok(());
        }
        let size = |mode| {
            self.folder
                .path()
                .join(ledger_file(mode))
                .metadata()
                .map_or(0, |file| file.len())
        };
        let needed = 2 * Mode::ALL.map(size).iter().sum::<u64>() + SPARE_BYTES;
        if fs4::available_space(self.folder.path()).is_ok_and(|free| free < needed) {
            return Err(Error::new(
                ErrorCode::Storage,
                format!("It needs {} MiB of free disk.", needed >> 20),
                "",
            ));
        }
        self.write_backup(
            &self.new_backup_path("daily", passphrase.is_some()),
            passphrase,
            false,
        )
        .await?;
        for old in self
            .backup_files(&prefix)
            .iter()
            .skip(settings.backups.keep as usize)
        {
            // The listed path is for showing: it has lost any bytes that are not UTF-8.
            let name = Path::new(&old.path).file_name().unwrap_or_default();
            let path = self.backup_folder().join(name);
            std::fs::remove_file(&path).map_err(|error| Error::storage(&path, error))?;
        }
        Ok(())
    }
}
