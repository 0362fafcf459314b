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

    /// Links a path that lies in the owner's home from the same place in the private one, so that `~/notes` still
    /// leads there.
    #[cfg(unix)]
    pub fn link(&self, owner_home: &Path, path: &Path, taken: IfTaken) -> io::Result<()> {
        use rustix::fs::{
            AtFlags, FileType, Mode, OFlags, mkdirat, open, openat, renameat, statat, symlinkat,
        };

        let Ok(place) = path.strip_prefix(owner_home) else {
            return Ok(());
        };
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let mut folder = open(&self.home, flags, Mode::empty())?;
        for name in place.parent().into_iter().flatten() {
            let _ = mkdirat(&folder, name, Mode::RWXU);
            folder = openat(&folder, name, flags, Mode::empty())?;
        }
        let name = Path::new(place.file_name().unwrap_or_default());
        let kind_at = |name: &Path| {
            statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)
                .map(|found| FileType::from_raw_mode(found.st_mode))
        };
        if taken == IfTaken::SetAside && kind_at(name).is_ok_and(|kind| kind != FileType::Symlink) {
            let mut names =
                (1..100).map(|number| name.with_added_extension(format!("before-grant-{number}")));
            if let Some(aside) = names.find(|aside| kind_at(aside).is_err()) {
                renameat(&folder, name, &folder, aside)?;
            }
        }
        Ok(symlinkat(path, &folder, name)?)
    }
}

/// What to do when the private home already has a file or folder at a link's place.
#[cfg(unix)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfTaken {
    Leave,
    /// Renames it. A server that lacked a grant has often made its own folder there, which would hide the granted one.
    SetAside,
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
        assert!(
            private
                .link(owner, &owner.join(".config/app"), IfTaken::SetAside)
                .is_err()
        );
        assert_eq!(outside.read_dir().unwrap().count(), 0);

        private
            .link(owner, &owner.join("data/notes"), IfTaken::Leave)
            .unwrap();
        let target = private.home.join("data/notes").read_link().unwrap();
        assert_eq!(target, owner.join("data/notes"));
    }

    #[test]
    fn a_later_grant_takes_its_place_and_what_was_there_is_kept() {
        let root = tempfile::tempdir().unwrap();
        let private = PrivateFolders::create(root.path(), None).unwrap();
        let place = private.home.join(".app");
        fs::create_dir(&place).unwrap();
        fs::write(place.join("state"), "own").unwrap();
        let owner = Path::new("/home/owner");
        let link = |taken| private.link(owner, &owner.join(".app"), taken);

        assert!(link(IfTaken::Leave).is_err());
        link(IfTaken::SetAside).unwrap();
        let _ = link(IfTaken::SetAside);

        assert_eq!(place.read_link().unwrap(), owner.join(".app"));
        let kept = private.home.join(".app.before-grant-1/state");
        assert_eq!(fs::read_to_string(kept).unwrap(), "own");
        assert_eq!(private.home.read_dir().unwrap().count(), 2);
    }
}
