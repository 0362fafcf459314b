//! A confined process's private folders: a home that lasts, and a cache for its packages.
//!
//! The server can change anything in them, so nothing here follows a link inside one.

use std::fs::{self, DirBuilder};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

/// In a buyer's folder. Whoever ends that buyer's process removes it.
pub const CACHE_COPY: &str = "cache";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PrivateFolders {
    pub home: PathBuf,
    /// The server's cache.
    pub cache: PathBuf,
    /// For a buyer's own process: an empty folder for its copy of the cache. Without a copy, one buyer
    /// could plant code that runs for the next.
    pub cache_copy: Option<PathBuf>,
    /// Empty, for the launcher to mount on.
    pub mounts: PathBuf,
}

impl PrivateFolders {
    pub fn create(server: &Path, buyer: Option<&Path>) -> io::Result<PrivateFolders> {
        let cache_copy = buyer.map(|buyer| buyer.join(CACHE_COPY));
        if let Some(copy) = &cache_copy {
            let _ = fs::remove_dir_all(copy);
        }
        Ok(PrivateFolders {
            home: create(&buyer.unwrap_or(server).join("home"))?,
            cache: create(&server.join("cache"))?,
            cache_copy: cache_copy.as_deref().map(create).transpose()?,
            mounts: create(&server.join("mounts"))?,
        })
    }

    /// Fills `cache_copy`, where there is no cheaper way to give a process a cache of its own.
    pub fn copy_cache(&self) -> io::Result<()> {
        let Some(copy) = &self.cache_copy else {
            return Ok(());
        };
        // A copy that is not whole only costs a download, so the status is not read.
        Command::new("/bin/cp")
            .arg("-a")
            .arg(self.cache.join("."))
            .arg(copy)
            .output()
            .map(drop)
    }

    /// Links a grant that lies in the owner's home from the same place in the private one, so that
    /// `~/notes` still leads there. Whatever the server keeps at that place is left alone.
    #[cfg(unix)]
    pub fn link(&self, owner_home: &Path, grant: &Path) -> io::Result<()> {
        use rustix::fs::{Mode, OFlags, mkdirat, open, openat, symlinkat};

        let Ok(place) = grant.strip_prefix(owner_home) else {
            return Ok(());
        };
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let mut folder = open(&self.home, flags, Mode::empty())?;
        for name in place.parent().into_iter().flatten() {
            let _ = mkdirat(&folder, name, Mode::RWXU);
            folder = openat(&folder, name, flags, Mode::empty())?;
        }
        let name = place.file_name().unwrap_or_default();
        Ok(symlinkat(grant, &folder, name)?)
    }
}

fn create(path: &Path) -> io::Result<PathBuf> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    path.canonicalize()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_link_that_the_server_planted_in_its_home_is_not_followed() {
        let root = tempfile::tempdir().unwrap();
        let outside = root.path().join("outside");
        fs::create_dir(&outside).unwrap();
        let private = PrivateFolders::create(&root.path().join("server"), None).unwrap();
        std::os::unix::fs::symlink(&outside, private.home.join(".config")).unwrap();

        let owner = Path::new("/home/owner");
        assert!(private.link(owner, &owner.join(".config/app")).is_err());
        assert_eq!(outside.read_dir().unwrap().count(), 0);

        private.link(owner, &owner.join("data/notes")).unwrap();
        let target = private.home.join("data/notes").read_link().unwrap();
        assert_eq!(target, owner.join("data/notes"));
    }
}
