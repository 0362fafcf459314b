//! The folders of a per-buyer server: one for each buyer's files, with a temporary one beside it.
//!
//! A buyer's files are kept for good. Anyone can get a key, though, so of the callers who have never
//! paid, only the most recent keep theirs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{BUYER_DIR, Launch};

const MAX_GUEST_FOLDERS: usize = 100;
/// Holds an empty file for each guest, named like the guest's folder.
const GUESTS: &str = "guests";
/// The folder of the process that only lists what the server offers.
const MAIN: &str = "main";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tenant {
    /// Safe as a folder's name, and never used for another buyer.
    pub id: String,
    /// A caller whom the ledger does not know.
    pub is_guest: bool,
}

/// One process's folders. Dropping it empties the temporary one.
pub struct Room(PathBuf);

impl Room {
    pub async fn enter(root: &Path, tenant: Option<&Tenant>) -> io::Result<Room> {
        let (root, tenant) = (root.to_owned(), tenant.cloned());
        let prepare = move || {
            let room = Room(root.join(tenant.as_ref().map_or(MAIN, |tenant| &tenant.id)));
            let _ = fs::remove_dir_all(room.temporary());
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            for folder in [room.files(), room.temporary(), root.join(GUESTS)] {
                builder.recursive(true).create(folder)?;
            }
            tenant.map_or(Ok(()), |tenant| register(&root, &tenant)).map(|()| room)
        };
        tokio::task::spawn_blocking(prepare).await?
    }

    pub fn furnish(&self, launch: &mut Launch) {
        launch.fill_in(BUYER_DIR, &self.files().to_string_lossy());
        for name in ["TMPDIR", "TEMP", "TMP"] {
            launch.env.entry(name.into()).or_insert_with(|| self.temporary().to_string_lossy().into());
        }
    }

    fn files(&self) -> PathBuf {
        self.0.join("files")
    }

    fn temporary(&self) -> PathBuf {
        self.0.join("tmp")
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.temporary());
    }
}

/// Notes whether the tenant is a guest, and makes room among the guests if it is.
pub fn register(root: &Path, tenant: &Tenant) -> io::Result<()> {
    let mark = root.join(GUESTS).join(&tenant.id);
    if !tenant.is_guest {
        return fs::remove_file(mark)
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) });
    }
    fs::File::create(mark)?.set_modified(std::time::SystemTime::now())?;
    let marks = fs::read_dir(root.join(GUESTS))?.flatten();
    let mut guests: Vec<_> = marks.filter_map(|mark| Some((mark.metadata().ok()?.modified().ok()?, mark))).collect();
    guests.sort_by_key(|(last_seen, _)| std::cmp::Reverse(*last_seen));
    for (_, mark) in guests.iter().skip(MAX_GUEST_FOLDERS) {
        let _ = fs::remove_dir_all(root.join(mark.file_name())).and_then(|()| fs::remove_file(mark.path()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn guests_folders_are_bounded_and_buyers_folders_are_kept() {
        let root = tempfile::tempdir().unwrap();
        let visit = async |id: &str, is_guest| {
            Room::enter(root.path(), Some(&Tenant { id: id.into(), is_guest })).await.unwrap().files()
        };
        let (passer_by, customer) = (visit("passer-by", true).await, visit("customer", true).await);
        visit("customer", false).await;
        for number in 0..MAX_GUEST_FOLDERS {
            visit(&number.to_string(), true).await;
        }
        assert_eq!((passer_by.exists(), customer.exists()), (false, true));
    }
}
