//! What kind of place a path is on this computer, and the links that lead to it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::OffLimits;

/// Every confined server can read these.
const SYSTEM: &[&str] = &["/bin", "/lib", "/lib32", "/lib64", "/sbin", "/usr"];

/// Folders that hold many unrelated things. Those without a leading slash are in the home folder.
const GENERAL: &str = "/Applications /Users /Volumes /home /media /mnt /opt /private/tmp /private/var /srv /usr \
    /usr/local /var /var/lib /var/log /var/tmp /var/www .bun .cache .cargo .cargo/bin .config .local .local/bin \
    .local/lib .local/share .local/state applications bin code desktop dev developer documents documents/github \
    downloads dropbox git github go library movies music onedrive pictures projects public repos scripts src temp \
    tmp videos work workspace";

/// A folder with one of these files is a project's root.
pub const PROJECT_FILES: &str = "Cargo.toml Gemfile Pipfile composer.json deno.json deno.jsonc go.mod package.json \
    pyproject.toml requirements.txt setup.py";

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;
const MOST_TEXT_BYTES: u64 = 64 * 1024;

/// A symbolic link.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    /// Where it is. The folders above it are no links.
    pub at: PathBuf,
    /// Its own text, which may be relative.
    pub to: PathBuf,
}

/// The owner's folders, for telling one that belongs to a server from one that does not.
pub struct Places<'a> {
    off_limits: &'a OffLimits,
    /// The temporary folder, and Desktop, Downloads and the like as they are named in the owner's language.
    user_folders: Vec<PathBuf>,
}

impl<'a> Places<'a> {
    pub fn new(off_limits: &'a OffLimits) -> Self {
        let home = &off_limits.home;
        let listed = text_of(&home.join(".config/user-dirs.dirs"));
        let user_folders = listed
            .lines()
            .filter_map(|line| line.split_once("=\"$HOME/"))
            .map(|(_, name)| home.join(name.trim_end_matches('"')))
            .chain(std::env::temp_dir().canonicalize())
            .collect();
        Self {
            off_limits,
            user_folders,
        }
    }

    pub fn home(&self) -> &'a Path {
        &self.off_limits.home
    }

    /// Where the path leads, if that may be granted.
    pub fn grantable(&self, path: &Path) -> Option<PathBuf> {
        self.off_limits.check(&path.canonicalize().ok()?).ok()
    }

    /// Like [`Self::grantable`], but never a general folder such as Downloads or `~/.local`.
    pub fn dedicated(&self, path: &Path) -> Option<PathBuf> {
        self.grantable(path).filter(|path| !self.is_general(path))
    }

    fn is_general(&self, folder: &Path) -> bool {
        let name = match folder.strip_prefix(self.home()) {
            Ok(within) => within.to_string_lossy().to_lowercase().replace('\\', "/"),
            Err(_) => folder.to_string_lossy().into_owned(),
        };
        let is_a_home = matches!(
            folder.parent().and_then(Path::to_str),
            Some("/home" | "/Users")
        );
        is_a_home
            || is_among(&name, GENERAL)
            || self.user_folders.iter().any(|known| known == folder)
    }

    /// The nearest project's root at or above a path.
    pub fn project_around(&self, path: &Path) -> Option<PathBuf> {
        let is_root = |folder: &PathBuf| {
            PROJECT_FILES
                .split_whitespace()
                .any(|file| folder.join(file).is_file())
        };
        let path = path.canonicalize().ok()?;
        path.ancestors()
            .map_while(|folder| self.dedicated(folder))
            .find(is_root)
    }
}

/// Whether a word is in a list of words with spaces between.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub fn is_system(path: &Path) -> bool {
    is_within(path, SYSTEM)
}

pub fn is_within(path: &Path, folders: &[impl AsRef<Path>]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// A path's last part, or nothing.
pub fn name_of(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

pub fn extension_of(path: &Path) -> &str {
    path.extension()
        .and_then(|end| end.to_str())
        .unwrap_or_default()
}

/// What a folder holds, in order. Empty if it cannot be read.
pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Opens a regular file only, because opening a pipe would wait for ever.
pub fn open(file: &Path) -> Option<File> {
    file.is_file().then(|| File::open(file).ok())?
}

/// The start of a file. Empty if it cannot be read.
pub fn text_of(file: &Path) -> String {
    start_of(file, MOST_TEXT_BYTES)
}

pub fn start_of(file: &Path, bytes: u64) -> String {
    let mut start = Vec::new();
    match open(file).map(|file| file.take(bytes).read_to_end(&mut start)) {
        Some(Ok(_)) => String::from_utf8_lossy(&start).into_owned(),
        _ => String::new(),
    }
}

/// The links that the system follows to reach a path, in order.
pub fn links_to(path: &Path) -> Vec<Link> {
    let mut links = Vec::new();
    follow(PathBuf::new(), path, &mut links);
    links
}

fn follow(mut reached: PathBuf, rest: &Path, links: &mut Vec<Link>) -> PathBuf {
    for part in rest.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = reached.pop(),
            Component::Prefix(_) | Component::RootDir => reached.push(part),
            Component::Normal(name) => {
                let at = reached.join(name);
                reached = match fs::read_link(&at) {
                    Ok(to) if links.len() < MOST_LINKS => {
                        links.push(Link { at, to: to.clone() });
                        follow(reached, &to, links)
                    }
                    _ => at,
                };
            }
        }
    }
    reached
}

/// The outermost `node_modules` that holds a path. A package may need any other one in there.
pub fn node_modules_around(path: &Path) -> Option<&Path> {
    path.ancestors()
        .filter(|folder| name_of(folder) == "node_modules")
        .last()
}

/// The paths in order, without those that another one holds.
pub fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}
