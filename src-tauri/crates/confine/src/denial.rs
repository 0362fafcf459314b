//! Works out which paths a server lacked, from what it printed as it failed.

use std::path::{Path, PathBuf};

use crate::OffLimits;
use crate::plan::Plan;

const MAX_PATHS: usize = 3;
/// How runtimes report a write to a read-only mount.
const READ_ONLY: &[&str] = &["Read-only file system", "read-only file system", "EROFS"];

/// A path that exists, and that the server was not granted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeniedPath {
    pub path: PathBuf,
    /// It tried to write there.
    pub needs_write: bool,
}

/// Only paths that could be granted are given. `cwd` is the working folder that the owner chose.
pub fn denied_paths(
    output: &str,
    plan: &Plan,
    cwd: &Path,
    off_limits: &OffLimits,
) -> Vec<DeniedPath> {
    let mut denied = Vec::new();
    for line in output.lines() {
        let needs_write = READ_ONLY.iter().any(|words| line.contains(words));
        for word in possible_paths(line) {
            let path = match Path::new(word).strip_prefix(&plan.private.home) {
                Ok(in_home) => off_limits.home.join(in_home),
                Err(_) => cwd.join(word),
            };
            // A new file needs its folder.
            let is_new = needs_write && !path.exists();
            let path = path.parent().filter(|_| is_new).unwrap_or(&path);
            let Some(path) = path.canonicalize().ok() else {
                continue;
            };
            let has_access = if needs_write {
                plan.can_write(&path)
            } else {
                plan.can_read(&path)
            };
            let found = DeniedPath { path, needs_write };
            if !has_access && off_limits.check(&found.path).is_ok() && !denied.contains(&found) {
                denied.push(found);
            }
        }
    }
    denied.truncate(MAX_PATHS);
    denied
}

/// Quoted text, and words that are full paths.
fn possible_paths(line: &str) -> impl Iterator<Item = &str> {
    let quoted = ['\'', '"', '`']
        .into_iter()
        .flat_map(|quote| line.split(quote).skip(1).step_by(2));
    let words = line
        .split([' ', '\t', ':', '(', ')', ',', '\'', '"', '`'])
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| word.starts_with('/'));
    quoted.chain(words).filter(|word| !word.is_empty())
}
