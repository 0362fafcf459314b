//! Puts a verified restore in place. Every step can be repeated, so whoever next opens the folder
//! finishes a swap that was interrupted.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tollbar_money::Mode;

use crate::folder::{BUYERS, CATALOGS, SANDBOXES, create_private, ledger_file, sync};
use crate::settings::{SECRETS_FILE, SETTINGS_FILE};

const INCOMING: &str = "incoming";
/// In the incoming folder, until the old contents are out of the way: the name of the folder that
/// they go to.
const KEEP_AS: &str = "keep-as";
const REPLACED: &str = "replaced";

pub fn contents() -> Vec<String> {
    let ledgers = Mode::ALL
        .into_iter()
        .flat_map(|mode| ["", "-wal", "-shm"].map(|ending| ledger_file(mode) + ending));
    ledgers
        .chain([CATALOGS, BUYERS, SANDBOXES, SECRETS_FILE, SETTINGS_FILE].map(String::from))
        .collect()
}

/// Returns where the old contents are, if there were any.
pub fn swap(home: &Path, verified: &Path) -> io::Result<Option<PathBuf>> {
    let name = format!(
        "{}-{:04x}",
        jiff::ZonedDateTime::now().strftime("%Y-%m-%d-%H%M%S"),
        rand::random::<u16>()
    );
    crate::folder::replace(&verified.join(KEEP_AS), &name)?;
    fs::rename(verified, home.join(INCOMING))?;
    sync(home)?;
    finish_swap(home)?;
    Ok(Some(home.join(REPLACED).join(name)).filter(|kept| kept.exists()))
}

pub fn finish_swap(home: &Path) -> io::Result<()> {
    let incoming = home.join(INCOMING);
    if !incoming.exists() {
        return Ok(());
    }
    let move_all = |from: &Path, to: &Path| {
        for name in contents()
            .into_iter()
            .filter(|name| from.join(name).exists())
        {
            create_private(to)?;
            fs::rename(from.join(&name), to.join(&name))?;
            sync(to)?;
        }
        sync(from)
    };
    if incoming.join(KEEP_AS).exists() {
        move_all(
            home,
            &home
                .join(REPLACED)
                .join(fs::read_to_string(incoming.join(KEEP_AS))?.trim()),
        )?;
        fs::remove_file(incoming.join(KEEP_AS))?;
        sync(&incoming)?;
    }
    move_all(&incoming, home)?;
    fs::remove_dir_all(incoming)
}
