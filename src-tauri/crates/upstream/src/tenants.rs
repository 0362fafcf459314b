//! The folders of a per-buyer server: one for each buyer's files, with a temporary one beside it.
//!
//! A buyer's files are kept for good. Anyone can get a key, though, so of the callers who have never
//! paid, only the most recent keep theirs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tollbar_confine::CACHE_COPY;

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
pub struct BuyerFolders(PathBuf);

impl BuyerFolders {
    pub async fn prepare(
        root: &Path,
        tenant: Option<&Tenant>,
        is_buyer: Arc<dyn Fn(&str) -> bool + Send + Sync>,
    ) -> io::Result<BuyerFolders> {
        let root = root.to_owned();
        let tenant = tenant.cloned();
        let prepare = move || {
            let mut folders =
                BuyerFolders(root.join(tenant.as_ref().map_or(MAIN, |tenant| &tenant.id)));
            let _ = fs::remove_dir_all(folders.temporary());
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            for folder in [folders.files(), folders.temporary(), root.join(GUESTS)] {
                builder.recursive(true).create(folder)?;
            }
            // A sandbox shows a folder only at its real path.
            if cfg!(unix) {
                folders.0 = folders.0.canonicalize()?;
            }
            tenant
                .filter(|tenant| tenant.is_guest)
                .map_or(Ok(()), |guest| admit_guest(&root, &guest, &*is_buyer))
                .map(|()| folders)
        };
        tokio::task::spawn_blocking(prepare).await?
    }

    pub fn apply_to(&self, launch: &mut Launch) {
        launch.fill_in(BUYER_DIR, &self.files().to_string_lossy());
        for name in ["TMPDIR", "TEMP", "TMP"] {
            launch
                .env
                .entry(name.into())
                .or_insert_with(|| self.temporary().to_string_lossy().into());
        }
    }

    pub fn root(&self) -> PathBuf {
        self.0.clone()
    }

    /// The folders that the process may change.
    pub fn writable(&self) -> Vec<PathBuf> {
        vec![self.files(), self.temporary()]
    }

    fn files(&self) -> PathBuf {
        self.0.join("files")
    }

    fn temporary(&self) -> PathBuf {
        self.0.join("tmp")
    }
}

impl Drop for BuyerFolders {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.temporary());
        let _ = fs::remove_dir_all(self.0.join(CACHE_COPY));
    }
}

/// Removes the folders of the oldest guests. One who has paid since is no longer a guest, and keeps the folder.
fn admit_guest(root: &Path, guest: &Tenant, is_buyer: &dyn Fn(&str) -> bool) -> io::Result<()> {
    fs::File::create(root.join(GUESTS).join(&guest.id))?
        .set_modified(std::time::SystemTime::now())?;
    let marks = fs::read_dir(root.join(GUESTS))?.flatten();
    let mut guests: Vec<_> = marks
        .filter_map(|mark| Some((mark.metadata().ok()?.modified().ok()?, mark)))
        .collect();
    guests.sort_by_key(|(last_seen, _)| std::cmp::Reverse(*last_seen));
    for (_, mark) in guests.iter().skip(MAX_GUEST_FOLDERS) {
        if !is_buyer(&mark.file_name().to_string_lossy()) {
            let _ = fs::remove_dir_all(root.join(mark.file_name()));
        }
        let _ = fs::remove_file(mark.path());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn guests_folders_are_bounded_and_buyers_folders_are_kept() {
        let root = tempfile::tempdir().unwrap();
        let visit = async |id: &str| {
            let guest = Tenant {
                id: id.into(),
                is_guest: true,
            };
            BuyerFolders::prepare(root.path(), Some(&guest), Arc::new(|id| id == "customer"))
                .await
                .unwrap()
                .files()
        };
        let passer_by = visit("passer-by").await;
        let customer = visit("customer").await;
        for number in 0..MAX_GUEST_FOLDERS {
            visit(&number.to_string()).await;
        }
        assert_eq!((passer_by.exists(), customer.exists()), (false, true));
    }
}
