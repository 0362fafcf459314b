//! Backups: made while selling, made daily, and made to move.

mod archive;
mod daily;
mod encryption;
mod gap;
mod lockbox;
mod restore;
mod swap;
pub mod types;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tollbar_gateway::Gateway;
use tollbar_ledger::now_ms;
use tollbar_money::Mode;

use crate::calendar::Calendar;
use crate::changes::Changes;
use crate::error::{Error, ErrorCode};
use crate::folder::{self, BUYERS, CATALOGS, Folder, SANDBOXES, ledger_file};
use crate::ledgers::Ledgers;
use crate::listeners::Listeners;
use crate::publishing::Publishing;
use crate::rails::Rails;
use crate::settings::{SETTINGS_FILE, SecretId, StoredPause};
use crate::setup::SharedSetup;

pub use daily::restore_hint;
pub use restore::restore;
pub use swap::finish_swap;
pub use types::*;

/// Goes up whenever an older Tollbar would misread a backup.
const FORMAT: u32 = 2;
const DRAIN: Duration = Duration::from_secs(150);

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    at_ms: i64,
    /// Its source stopped selling before it was made.
    is_move: bool,
    signing_secret: String,
    /// Every other secret. Empty unless the file was made with a passphrase.
    #[serde(default)]
    secrets: SecretValues,
    /// Where format 1 has those secrets.
    #[serde(skip_serializing)]
    lockbox: Option<lockbox::Lockbox>,
}

type SecretValues = BTreeMap<SecretId, String>;

async fn blocking<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let done = tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| Err(error.into()));
    done.map_err(|error| {
        Error::new(
            ErrorCode::Storage,
            format!("Cannot use {}: {error}.", path.display()),
            "",
        )
    })
}

pub fn in_use() -> Error {
    Error::new(
        ErrorCode::AlreadyRunning,
        "Tollbar is running on this data folder.",
        "Quit it, then restore.",
    )
}

pub struct Backups {
    folder: Arc<Folder>,
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    gateway: Arc<Gateway>,
    listeners: Arc<Listeners>,
    publishing: Arc<Publishing>,
    rails: Arc<Rails>,
    changes: Arc<Changes>,
    /// Held while a backup is made.
    writing: Mutex<()>,
    problem: parking_lot::Mutex<Option<String>>,
}

impl Backups {
    #[expect(
        clippy::too_many_arguments,
        reason = "a move stops every other feature"
    )]
    pub fn new(
        folder: Arc<Folder>,
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        gateway: Arc<Gateway>,
        listeners: Arc<Listeners>,
        publishing: Arc<Publishing>,
        rails: Arc<Rails>,
        changes: Arc<Changes>,
    ) -> Backups {
        Backups {
            folder,
            setup,
            ledgers,
            gateway,
            listeners,
            publishing,
            rails,
            changes,
            writing: Mutex::default(),
            problem: parking_lot::Mutex::default(),
        }
    }

    pub async fn backup(
        &self,
        Backup {
            path,
            passphrase,
            moving,
        }: Backup,
    ) -> Result<BackupMade, Error> {
        passphrase
            .as_deref()
            .map(encryption::check_new)
            .transpose()?;
        let _one_at_a_time = self.writing.lock().await;
        let (path, passphrase) = match path {
            Some(typed) => (PathBuf::from(typed.trim()), passphrase),
            None => {
                // An owner who encrypts the daily backups wants nothing readable in their folder.
                let passphrase = passphrase.or_else(|| self.daily_passphrase());
                (
                    self.new_backup_path("manual", passphrase.is_some()),
                    passphrase,
                )
            }
        };
        if !path.is_absolute() || path.exists() {
            let fault = if path.exists() {
                "exists already"
            } else {
                "is not a full path"
            };
            return Err(Error::invalid(
                format!("{} {fault}.", path.display()),
                "Name a new file.",
            ));
        }
        if moving {
            self.move_out(&path, passphrase).await
        } else {
            self.write_backup(&path, passphrase, false).await
        }
    }

    /// The folder is retired on disk before the copy is made, so no crash leaves two that sell.
    async fn move_out(&self, path: &Path, passphrase: Option<String>) -> Result<BackupMade, Error> {
        let _publishing = self.publishing.lock().await;
        let before = self.setup.current().stored.settings.pause.clone();
        if before.as_ref().is_some_and(|pause| !pause.moved) {
            return Err(Error::invalid(
                "Selling is paused after a restore.",
                "Resume it before you move it.",
            ));
        }
        let explanation = format!(
            "This Tollbar was moved on {}, into {}. It sells nothing, so that two computers never spend one balance.",
            Calendar::new(None)?.moment(now_ms()),
            path.display()
        );
        // Calls in flight may still need the rails, which a moved folder no longer has.
        self.listeners.close_local().await;
        self.publishing.close_listener().await;
        let _ = tokio::time::timeout(DRAIN, self.gateway.drained()).await;
        let made = async {
            self.set_pause(Some(StoredPause {
                moved: true,
                since_ms: now_ms(),
                explanation,
            }))
            .await?;
            self.setup.stop_servers().await;
            self.write_backup(path, passphrase, true).await
        };
        let made = made.await;
        if made.is_err() {
            let _ = self.set_pause(before).await;
        }
        if self.listeners.is_serving() {
            self.publishing.reopen().await;
            let _ = self.listeners.open_local().await;
            self.setup.start_servers().await;
        }
        made
    }

    /// An open folder cannot be replaced, so [`crate::Control::restore`] does that with none open.
    pub async fn restore(&self, _: Restore) -> Result<Restored, Error> {
        Err(in_use())
    }

    async fn set_pause(&self, pause: Option<StoredPause>) -> Result<(), Error> {
        let saved = self.setup.edit_even_if_moved(|setup| {
            setup.stored.settings.pause = pause;
            Ok(setup.has_moved())
        });
        let has_moved = saved.await?;
        self.ledgers.freeze(has_moved).await;
        Ok(())
    }

    pub async fn resume(&self, Resume { force }: Resume) -> Result<(), Error> {
        let Some(pause) = self.setup.current().stored.settings.pause.clone() else {
            return Ok(());
        };
        if pause.moved && !force {
            let next_step = "Only if that file was never restored anywhere: delete it, and run `tollbar resume --force`.";
            return Err(Error::invalid(pause.explanation, next_step));
        }
        if !force {
            self.rails.catch_up_after_restore().await?;
        }
        let _publishing = self.publishing.lock().await;
        self.set_pause(None).await?;
        if pause.moved && self.listeners.is_serving() {
            self.publishing.reopen().await;
            self.setup.start_servers().await;
        }
        Ok(())
    }

    async fn write_backup(
        &self,
        path: &Path,
        passphrase: Option<String>,
        is_move: bool,
    ) -> Result<BackupMade, Error> {
        let setup = self.setup.current();
        let at_ms = now_ms();
        let home = self.folder.path().to_owned();
        let scratch = folder::scratch(&home).map_err(|error| Error::storage(&home, error))?;
        for mode in Mode::ALL {
            self.ledgers
                .of(mode)
                .copy_to(&scratch.path().join(ledger_file(mode)), is_move)
                .await?;
        }
        let mut settings = setup.stored.settings.clone();
        let secrets = &setup.stored.secrets;
        settings.pause.take_if(|pause| pause.moved);
        let left_out = if passphrase.is_some() {
            Vec::new()
        } else {
            settings.clone().drop_what_lacks(|_| true)
        };
        let encrypted = passphrase.is_some();
        let carried = secrets.values().into_iter().filter(|_| encrypted);
        let manifest = serde_json::to_vec_pretty(&Manifest {
            format: FORMAT,
            at_ms,
            is_move,
            signing_secret: secrets.signing_secret_hex(),
            secrets: carried
                .map(|(id, value)| (id.clone(), value.to_owned()))
                .collect(),
            lockbox: None,
        })?;
        let settings = serde_json::to_vec_pretty(&settings)?;
        let target = path.to_owned();
        let bytes = blocking(path, move || {
            std::fs::write(scratch.path().join(SETTINGS_FILE), settings)?;
            let [test_ledger, live_ledger] = Mode::ALL.map(ledger_file);
            let parts = [
                (scratch.path(), SETTINGS_FILE),
                (scratch.path(), &test_ledger),
                (scratch.path(), &live_ledger),
                (&home, CATALOGS),
                (&home, BUYERS),
                (&home, SANDBOXES),
            ];
            archive::write(&target, &manifest, &parts, passphrase.as_deref())
        });
        let made = BackupMade {
            bytes: bytes.await?,
            path: path.display().to_string(),
            encrypted,
            left_out,
        };
        self.note_backup(at_ms, &made).await;
        Ok(made)
    }
}

impl From<StoredPause> for Pause {
    fn from(pause: StoredPause) -> Pause {
        Pause {
            moved: pause.moved,
            since_ms: pause.since_ms,
            explanation: pause.explanation,
        }
    }
}
