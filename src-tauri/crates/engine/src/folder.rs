//! The data folder: one owner at a time, and files that are replaced whole or not at all.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tollbar_confine::OffLimits;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, ErrorCode};

pub const CATALOGS: &str = "catalogs";
pub const BUYERS: &str = "buyers";
/// Each confined server's private home and cache.
pub const SANDBOXES: &str = "sandboxes";
/// In a server's folder among those, and in a buyer's folder.
const CACHE: &str = tollbar_confine::CACHE_COPY;
const SCRATCH: &str = "scratch";

pub fn ledger_file(mode: tollbar_money::Mode) -> String {
    format!("ledger-{mode}.db")
}

/// One server's folder in [`BUYERS`] or [`SANDBOXES`].
pub fn of_server(data_folder: &Path, kind: &str, server: tollbar_ledger::ServerId) -> PathBuf {
    data_folder.join(kind).join(server.to_string())
}

/// Whether a path within the data folder is a sandbox's cache or mount point, which can be made again.
pub fn is_disposable(relative: &Path) -> bool {
    let names: Vec<_> = relative.iter().map(OsStr::to_str).collect();
    match names[..] {
        [Some(SANDBOXES), _, name] => name != Some("home"),
        [Some(BUYERS), _, _, name] => name == Some(CACHE),
        [Some(SANDBOXES), _, Some("home"), name] | [Some(BUYERS), _, _, Some("home"), name] => {
            name == Some(".cache")
        }
        _ => false,
    }
}

/// Removes all that is disposable in a server's folders. None of its processes may be running.
pub fn remove_caches(data_folder: &Path, server: tollbar_ledger::ServerId) {
    for kind in [BUYERS, SANDBOXES] {
        let entries = WalkDir::new(of_server(data_folder, kind, server)).max_depth(3);
        let caches: Vec<PathBuf> = entries
            .into_iter()
            .flatten()
            .map(DirEntry::into_path)
            .filter(|path| path.strip_prefix(data_folder).is_ok_and(is_disposable))
            .collect();
        caches.iter().for_each(|cache| remove_all(cache));
    }
}

/// It follows no link. Some package managers, such as Go's, make their folders read-only.
pub fn remove_all(folder: &Path) {
    #[cfg(unix)]
    for entry in WalkDir::new(folder)
        .follow_root_links(false)
        .into_iter()
        .flatten()
    {
        if entry.file_type().is_dir() {
            let writable = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            let _ = std::fs::set_permissions(entry.path(), writable);
        }
    }
    let _ = std::fs::remove_dir_all(folder);
}

/// Proof that this process owns the folder. The system drops the lock however the process ends.
pub struct Folder {
    path: PathBuf,
    lock: File,
}

impl Folder {
    /// `None` while another process owns it.
    pub fn try_own(path: &Path) -> Result<Option<Folder>, Error> {
        let attempt = || {
            create_private(path)?;
            let mut options = OpenOptions::new();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let lock = options
                .create(true)
                .truncate(false)
                .write(true)
                .open(path.join("owner.lock"))?;
            match lock.try_lock() {
                Ok(()) => Ok(Some(Folder {
                    path: path.into(),
                    lock,
                })),
                Err(TryLockError::WouldBlock) => Ok(None),
                Err(TryLockError::Error(error)) => Err(error),
            }
        };
        attempt().map_err(|error| Error::storage(path, error))
    }

    pub fn release(&self) {
        let _ = self.lock.unlock();
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What no server may be granted.
    pub fn off_limits(&self) -> OffLimits {
        OffLimits::new(&crate::host::home_dir(), &self.path)
    }

    /// `None` if the file does not exist. A damaged file is an error, and is left as it is.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        let path = self.path.join(name);
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| Error::storage(&path, error))?,
        };
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            Error::new(
                ErrorCode::Storage,
                format!("{} is damaged: {error}.", path.display()),
                "Mend it, or restore a backup.",
            )
        })
    }

    /// On disk when it returns, and readable by the owner alone.
    pub async fn write(&self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        let path = self.path.join(name);
        let text = serde_json::to_string_pretty(value)?;
        let target = path.clone();
        let written = tokio::task::spawn_blocking(move || replace(&target, &text)).await;
        written
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(|error| Error::storage(&path, error))
    }
}

pub fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// For work in progress, on the same disk as its result.
pub fn scratch(home: &Path) -> io::Result<tempfile::TempDir> {
    create_private(&home.join(SCRATCH)).and_then(|()| tempfile::tempdir_in(home.join(SCRATCH)))
}

/// Removes what an owner that was killed has left.
pub fn clear_scratch(home: &Path) {
    let _ = std::fs::remove_dir_all(home.join(SCRATCH));
}

pub fn free_path(folder: &Path, stem: &str, ending: &str) -> PathBuf {
    let names = [stem.to_owned()]
        .into_iter()
        .chain((2..).map(|number| format!("{stem}-{number}")));
    names
        .map(|name| folder.join(format!("{name}.{ending}")))
        .find(|path| !path.exists())
        .unwrap_or_default()
}

/// Puts a folder's list of names on disk. Windows has no way to, and does it by itself.
pub fn sync(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}

pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{text}")?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync(folder)
}
