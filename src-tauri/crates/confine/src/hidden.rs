//! What stays hidden inside a granted folder unless it is granted itself: files of keys, `.git` and sockets.

use std::ffi::OsStr;
use std::fs::FileType;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// These hold installed packages, which are many and public.
const NOT_SEARCHED: &[&str] = &["node_modules", "site-packages", "__pycache__"];
/// Marks a folder of build output, such as Cargo's `target`.
const CACHE_MARK: &str = "CACHEDIR.TAG";
pub const GIT: &str = ".git";
/// A name that starts or ends with this is a file of variables.
pub const ENV: &str = ".env";
/// The other names that are hidden.
pub const NAMES: &[&str] = &[
    GIT,
    ".git-credentials",
    ".mcp.json",
    ".netrc",
    ".npmrc",
    ".pypirc",
];

pub fn is_env_name(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(ENV.as_bytes()) || name.ends_with(ENV.as_bytes())
}

pub fn is_hidden_name(name: &OsStr) -> bool {
    is_env_name(name) || NAMES.iter().any(|hidden| name == *hidden)
}

/// The file that a folder's `.env` is, or links to.
pub fn env_file_in(folder: &Path) -> Option<PathBuf> {
    folder
        .join(ENV)
        .canonicalize()
        .ok()
        .filter(|file| file.is_file())
}

/// Whether a folder holds installed packages or build output.
pub fn holds_packages(folder: &Path) -> bool {
    NOT_SEARCHED.iter().any(|name| folder.ends_with(name)) || folder.join(CACHE_MARK).exists()
}

/// The outermost part of `path` that has a hidden name, looking only below the nearest of `grants`.
pub fn hidden_part<'a>(path: &'a Path, grants: &[PathBuf]) -> Option<&'a Path> {
    // Most paths have no such name, and this is quicker to learn.
    path.iter().find(|name| is_hidden_name(name))?;
    path.ancestors()
        .take_while(|part| !grants.iter().any(|grant| grant == part))
        .filter(|part| part.file_name().is_some_and(is_hidden_name))
        .last()
}

/// A read-only mount does not close a socket.
fn is_socket(kind: FileType) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::FileTypeExt::is_socket(&kind);
    #[cfg(not(unix))]
    return !kind.is_dir() && !kind.is_file() && !kind.is_symlink();
}

/// Finds what is hidden at or under `root`. `named` are the granted paths, and `writable` those that the
/// server can change. `entering` is called for each folder that is searched.
pub fn find(
    root: &Path,
    named: &[PathBuf],
    writable: &[PathBuf],
    mut entering: impl FnMut(&Path),
) -> Vec<PathBuf> {
    let mut hidden = Vec::new();
    let mut entries = WalkDir::new(root).follow_root_links(false).into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        let name = entry.file_name();
        let kind = entry.file_type();
        let is_candidate = hidden_part(entry.path(), named).is_some() || is_socket(kind);
        let is_named = |path: &Path| named.iter().any(|granted| granted.starts_with(path));
        // A link gives away nothing itself, but its target may lie in the grant under another name.
        let path = if is_candidate && kind.is_symlink() {
            entry.path().canonicalize().unwrap_or_default()
        } else {
            entry.path().to_owned()
        };
        // A hidden folder that holds something named is searched, so that its other entries stay hidden.
        let is_hidden = is_candidate && !is_named(&path);
        if is_hidden {
            hidden.push(path);
        }
        if !kind.is_dir() {
            continue;
        }
        // A server could rename or mark a folder that it can change, to keep the search out of it.
        let is_writable = writable.iter().any(|grant| entry.path().starts_with(grant));
        let is_granted_whole = !is_candidate && is_hidden_name(name);
        if is_hidden || is_granted_whole || !is_writable && holds_packages(entry.path()) {
            entries.skip_current_dir();
        } else {
            entering(entry.path());
        }
    }
    hidden
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn secrets_and_history_are_found_at_any_depth_unless_they_are_named() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for file in [
            ".env",
            ".env.local",
            ".git/config",
            "api/.envrc",
            "api/.git",
            "api/main.py",
            "api/production",
            "node_modules/package/.env",
        ] {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), "").unwrap();
        }
        std::os::unix::fs::symlink("production", root.join("api/.env")).unwrap();
        let _socket = std::os::unix::net::UnixListener::bind(root.join("app.sock")).unwrap();

        let mut found = find(&root, &[root.clone(), root.join(".env.local")], &[], |_| {});
        found.sort();
        let expected = [
            ".env",
            ".git",
            "api/.envrc",
            "api/.git",
            "api/production",
            "app.sock",
        ];
        assert_eq!(found, expected.map(|path| root.join(path)));

        let grants = [root.clone()];
        let where_writable = find(&root, &grants, &grants, |_| {});
        assert!(where_writable.contains(&root.join("node_modules/package/.env")));
    }
}
