//! Commands about backups.

use std::io::{self, IsTerminal};
use std::path::Path;

use tollbar_engine::Control;
use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{BackupArgs, BackupsArgs};
use crate::output::{Output, Secret, full_path, local_time, note};
use crate::terminal::{SafeText, table};

fn note_left_out(lead: &str, left_out: &[String]) {
    if !left_out.is_empty() {
        note(format_args!("{lead}\n  {}", left_out.join("\n  ")));
    }
}

fn size(bytes: u64) -> String {
    if bytes < 10 << 20 {
        format!("{} KiB", bytes >> 10)
    } else {
        format!("{} MiB", bytes >> 20)
    }
}

impl Cli {
    pub async fn backup(
        &self,
        BackupArgs { file, moving, .. }: BackupArgs,
        passphrase: Option<String>,
    ) -> Result<(), Error> {
        let made = self
            .control
            .run(Backup {
                path: file.as_deref().map(full_path).transpose()?,
                passphrase,
                moving,
            })
            .await?;
        self.out.show(&made, |made| {
            let advice = if made.encrypted {
                "It is encrypted, and cannot be restored without its passphrase."
            } else {
                "Whoever has that file can make keys, so keep it safe, or use --passphrase."
            };
            format!(
                "Backed up to {} ({}). {advice}",
                made.path,
                size(made.bytes)
            )
        });
        note_left_out(
            "Without --passphrase, these are left out, and must be entered again on another computer:",
            &made.left_out,
        );
        if moving {
            let option = if made.encrypted { " --passphrase" } else { "" };
            note(format_args!(
                "This Tollbar sells no more. On the other computer, run `tollbar restore FILE{option}`, then `tollbar serve`."
            ));
        }
        Ok(())
    }

    pub async fn backups(
        &self,
        args: BackupsArgs,
        passphrase: Option<String>,
    ) -> Result<(), Error> {
        let BackupsArgs {
            daily,
            keep,
            folder,
            no_passphrase,
            ..
        } = args;
        let folder = folder
            .map(|typed| {
                if typed.is_empty() {
                    Ok(typed)
                } else {
                    full_path(typed.as_ref())
                }
            })
            .transpose()?;
        let mut passphrase = passphrase.or(no_passphrase.then(String::new));
        if passphrase.is_none() && folder.as_ref().is_some_and(|folder| !folder.is_empty()) {
            passphrase = self.passphrase_for_other_folder().await?;
        }
        let backups = match (daily, keep, &folder, &passphrase) {
            (None, None, None, None) => self.control.run(GetBackups {}).await?,
            _ => {
                self.control
                    .run(BackupsSet {
                        daily,
                        keep,
                        folder,
                        passphrase,
                    })
                    .await?
            }
        };
        self.out.show(
            &backups,
            |BackupsView {
                 daily,
                 keep,
                 folder,
                 has_passphrase,
                 files,
                 ..
             }| {
                let plan = match (daily, has_passphrase) {
                    (true, true) => {
                        format!("One is made each day in {folder}, encrypted, and {keep} are kept.")
                    }
                    (true, false) => {
                        format!("One is made each day in {folder}, and {keep} are kept.")
                    }
                    (false, _) => "Daily backups are off.".into(),
                };
                let rows = files.iter().map(|file| {
                    let encrypted = if file.encrypted { "yes" } else { "no" };
                    [
                        local_time(file.at_ms, "%F %R"),
                        size(file.bytes),
                        encrypted.into(),
                        file.path.clone(),
                    ]
                });
                let files = table(
                    ["MADE", "SIZE", "ENCRYPTED", "FILE"],
                    rows,
                    "The folder holds no backup yet.",
                );
                SafeText::from(plan).then(files)
            },
        );
        if backups.has_passphrase && backups.files.iter().any(|file| !file.encrypted) {
            note(
                "Some files in the folder are not encrypted. Delete them once you have one that is.",
            );
        }
        backups
            .problem
            .iter()
            .for_each(|problem| note(format_args!("The last daily backup failed. {problem}")));
        Ok(())
    }

    /// Another folder may be shared or synced, so its backups should be encrypted. A script cannot
    /// be asked.
    async fn passphrase_for_other_folder(&self) -> Result<Option<String>, Error> {
        if self.control.run(GetBackups {}).await?.has_passphrase {
            return Ok(None);
        }
        if !io::stdin().is_terminal() {
            note(
                "Whoever can read that folder's backups can make keys. Encrypt them with `tollbar backups --passphrase`.",
            );
            return Ok(None);
        }
        note(
            "Whoever can read a backup can make keys, so choose a passphrase for that folder, and keep a copy away from this computer. To do without, repeat the command with --no-passphrase.",
        );
        Secret::New.read().map(Some)
    }

    pub async fn resume(&self, force: bool) -> Result<(), Error> {
        self.out.show(
            &self.control.run(Resume { force }).await?,
            |()| "Selling can go on.",
        );
        self.note_if_idle();
        Ok(())
    }
}

pub async fn restore(
    folder: &Path,
    file: &Path,
    passphrase: Option<String>,
    out: Output,
) -> Result<(), Error> {
    let restored = Control::restore(
        folder,
        Restore {
            path: full_path(file)?,
            passphrase,
        },
    )
    .await?;
    out.show(&restored, |Restored { kept_at, pause, .. }| {
        let kept = kept_at
            .as_ref()
            .map(|path| format!(" What it replaced is in {path}."))
            .unwrap_or_default();
        let next = pause
            .as_ref()
            .map_or("Start selling with `tollbar serve`.".into(), |pause| {
                format!("{} The command is `tollbar resume`.", pause.explanation)
            });
        format!("Restored.{kept}\n{next}")
    });
    note_left_out(
        "The backup had no passphrase, so enter these again. Servers that lack something are stopped.",
        &restored.left_out,
    );
    Ok(())
}
