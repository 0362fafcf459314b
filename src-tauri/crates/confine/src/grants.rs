//! What the owner lets a server reach, and the paths that can never be granted.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Destination;

/// These hold other programs' sockets, settings or memory. Only something inside one may be granted.
const SYSTEM_FOLDERS: &[&str] = &[
    "/dev",
    "/etc",
    "/home",
    "/run",
    "/run/user",
    "/sys",
    "/tmp",
    "/var",
    "/var/tmp",
    "/private/etc",
    "/private/tmp",
    "/private/var",
];
const PROCESSES: &str = "/proc";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Network {
    /// Only the granted hosts.
    None,
    /// Also the web's ports at any public address.
    #[default]
    Internet,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grants {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub hosts: Vec<Destination>,
    pub network: Network,
}

/// The owner's home and Tollbar's data folder, with their links resolved.
#[derive(Clone, Debug)]
pub struct OffLimits {
    pub home: PathBuf,
    pub data_folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GrantError {
    #[error("{} is a relative path. Give its full path.", .0.display())]
    Relative(PathBuf),
    #[error("{} does not exist.", .0.display())]
    Missing(PathBuf),
    #[error("{} cannot be opened: {cause}.", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("{} is a link to {}. Grant that path, if you mean it.", path.display(), target.display())]
    Link { path: PathBuf, target: PathBuf },
    #[error("{} holds your whole home folder, which is never granted.", .0.display())]
    Home(PathBuf),
    #[error("{} holds Tollbar's data folder, which is never granted.", .0.display())]
    AboveDataFolder(PathBuf),
    #[error("{} is part of Tollbar's data folder, which is never granted.", .0.display())]
    DataFolder(PathBuf),
    #[error("{} is a system folder that other programs use, and is never granted.", .0.display())]
    System(PathBuf),
}

impl OffLimits {
    pub fn new(home: &Path, data_folder: &Path) -> OffLimits {
        let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        OffLimits {
            home: resolved(home),
            data_folder: resolved(data_folder),
        }
    }

    /// Gives the path to store for a grant, which has no link in it.
    pub fn check(&self, path: &Path) -> Result<PathBuf, GrantError> {
        if !path.is_absolute() {
            return Err(GrantError::Relative(path.into()));
        }
        let real = path.canonicalize().map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => GrantError::Missing(path.into()),
            _ => GrantError::Unreadable {
                path: path.into(),
                cause: error.kind().to_string(),
            },
        })?;
        // With a closing slash, a link would be taken for its target.
        let path: PathBuf = path.components().collect();
        if path.is_symlink() {
            return Err(GrantError::Link { path, target: real });
        }
        if real.starts_with(&self.data_folder) {
            return Err(GrantError::DataFolder(real));
        }
        if self.home.starts_with(&real) {
            return Err(GrantError::Home(real));
        }
        if self.data_folder.starts_with(&real) {
            return Err(GrantError::AboveDataFolder(real));
        }
        let is_system = SYSTEM_FOLDERS
            .iter()
            .any(|folder| real == Path::new(folder));
        if is_system || real.starts_with(PROCESSES) {
            return Err(GrantError::System(real));
        }
        Ok(real)
    }

    /// The stored grants that apply to a start. One that is gone grants nothing. One that has become
    /// a link is an error, since a server that can write may have made the link.
    pub(crate) fn recheck(&self, stored: &[PathBuf]) -> Result<Vec<PathBuf>, GrantError> {
        let mut present = Vec::new();
        for path in stored {
            match self.check(path) {
                Ok(real) if real == *path => present.push(real),
                Ok(target) => {
                    let path = path.clone();
                    return Err(GrantError::Link { path, target });
                }
                Err(GrantError::Missing(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(present)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    fn computer() -> (tempfile::TempDir, OffLimits) {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().join("home");
        fs::create_dir_all(home.join(".local/tollbar/buyers")).unwrap();
        fs::create_dir_all(home.join("project/data")).unwrap();
        let off_limits = OffLimits::new(&home, &home.join(".local/tollbar"));
        (root, off_limits)
    }

    #[test]
    fn no_spelling_grants_the_home_or_the_data_folder() {
        let (_root, off_limits) = computer();
        let home = &off_limits.home;
        symlink(home, home.join("project/link")).unwrap();
        let check = |path: &str| off_limits.check(&home.join(path));
        assert!(matches!(check("project/.."), Err(GrantError::Home(_))));
        assert!(matches!(check(".."), Err(GrantError::Home(_))));
        assert!(matches!(
            check("project/link/"),
            Err(GrantError::Link { .. })
        ));
        assert!(matches!(
            check("project/link/.local"),
            Err(GrantError::AboveDataFolder(_))
        ));
        assert!(matches!(
            check(".local/tollbar/buyers"),
            Err(GrantError::DataFolder(_))
        ));
        assert!(matches!(check("absent"), Err(GrantError::Missing(_))));
        assert_eq!(check("project/./data/"), Ok(home.join("project/data")));
    }

    #[test]
    fn a_stored_grant_whose_parent_became_a_link_is_refused() {
        let (_root, off_limits) = computer();
        let home = &off_limits.home;
        let stored = [home.join("project/data")];
        fs::rename(home.join("project"), home.join("other")).unwrap();
        assert_eq!(off_limits.recheck(&stored), Ok(Vec::new()));
        symlink(home.join("other"), home.join("project")).unwrap();
        assert!(matches!(
            off_limits.recheck(&stored),
            Err(GrantError::Link { .. })
        ));
    }
}
