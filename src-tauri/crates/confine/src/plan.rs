//! All that one confined process gets: its command, its files and its ports.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::home::PrivateFolders;
pub use crate::places::is_within;
use crate::places::{Link, outermost};
use crate::runtime::{Writable, runtime_of};
use crate::{Error, Level, OffLimits, Start, hidden, system};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub level: Level,
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(OsString, OsString)>,
    pub cwd: PathBuf,
    /// No path here lies inside another, or inside one of `write`.
    pub read: Vec<PathBuf>,
    /// No path here lies inside another, so the server cannot swap one for a link.
    pub write: Vec<PathBuf>,
    /// Inside `write`, each `.env*` or `.git` that was granted only to read.
    pub read_only: Vec<PathBuf>,
    pub links: Vec<Link>,
    pub private: PrivateFolders,
    /// The owner's grants and editable installs, which are searched for what to hide.
    pub granted: Vec<PathBuf>,
    /// The grants and the runtime. These are not hidden, whatever their names.
    pub named: Vec<PathBuf>,
    /// The home and the data folder, where they lie inside something that may be read.
    pub closed: Vec<PathBuf>,
    /// Each port at which something may be reached.
    pub ports: Vec<u16>,
    pub served_port: Option<u16>,
}

impl Plan {
    /// Also makes the private folders. It blocks on the disk.
    pub fn new(start: &Start, level: Level) -> Result<Plan, Error> {
        let Start {
            invocation, policy, ..
        } = start;
        let off_limits = &policy.off_limits;
        let granted_read = off_limits.recheck(&policy.grants.read)?;
        let granted_write = off_limits.recheck(&policy.grants.write)?;
        let granted = [granted_read.clone(), granted_write.clone()].concat();

        let private = PrivateFolders::create(&policy.folder, start.buyer_folder.as_deref())?;
        // Only a full sandbox on Linux can show a buyer's copy at the path of the server's cache.
        let can_mount = cfg!(target_os = "linux") && level == Level::Full;
        let cache = match &private.cache_copy {
            Some(copy) if !can_mount => copy,
            _ => &private.cache,
        };
        let writable = Writable {
            home: &private.home,
            cache,
            grants: &granted_write,
        };
        let runtime = runtime_of(invocation, off_limits, writable);
        let named = [granted.clone(), runtime.read.clone()].concat();
        #[cfg(unix)]
        {
            use crate::home::IfTaken;

            let links = runtime.links.iter().map(|link| link.at.clone());
            for path in outermost(named.iter().cloned().chain(links).collect()) {
                let taken = if granted.contains(&path) {
                    IfTaken::SetAside
                } else {
                    IfTaken::Leave
                };
                let _ = private.link(&off_limits.home, &path, taken);
            }
        }

        let read_only = read_only(&granted_read, &granted_write);
        let mut write = [granted_write, start.own_folders.clone()].concat();
        write.extend([private.home.clone(), cache.clone()]);
        let write = outermost(write);

        let mut read = [granted_read, runtime.read].concat();
        let mut links = runtime.links;
        for path in system::readable() {
            if let Ok(to) = path.read_link() {
                let at = path.clone();
                links.push(Link { at, to });
            }
            read.extend(path.canonicalize());
        }
        // A copy keeps links that lead into the original.
        read.push(private.cache.clone());
        read.retain(|path| !is_within(path, &write));
        let read = outermost(read);
        links.retain(|link| !is_within(&link.at, &read) && !is_within(&link.at, &write));
        links.sort();
        links.dedup_by(|one, other| one.at == other.at);

        let mut env = BTreeMap::from([("HOME".into(), private.home.clone().into())]);
        env.extend(runtime.env);
        env.extend(invocation.env.clone());
        let mut closed = vec![off_limits.home.clone(), off_limits.data_folder.clone()];
        closed.retain(|path| is_within(path, &read));
        Ok(Plan {
            level,
            program: invocation.program.clone(),
            args: invocation.args.clone(),
            env: env.into_iter().collect(),
            cwd: working_folder(&invocation.cwd, &named, off_limits)
                .unwrap_or(private.home.clone()),
            read,
            write,
            read_only,
            links,
            private,
            granted: outermost([granted, runtime.sources].concat()),
            named,
            closed: outermost(closed),
            ports: policy.grants.ports(),
            served_port: start.served_port,
        })
    }

    /// Adds a variable, unless it is set.
    pub fn default_env(&mut self, name: &str, value: impl Into<OsString>) {
        if !self.env.iter().any(|(set, _)| set == name) {
            self.env.push((name.into(), value.into()));
        }
    }

    /// Makes the folders that a sandbox with mounts of its own would not need: a temporary one, and a
    /// buyer's copy of the cache.
    pub fn do_without_mounts(&mut self) -> std::io::Result<()> {
        let temporary = self.private.home.join(".tmp");
        let _ = std::fs::create_dir(&temporary);
        self.default_env("TMPDIR", temporary);
        self.private.copy_cache()
    }

    pub fn can_write(&self, path: &Path) -> bool {
        is_within(path, &self.write) && !is_within(path, &self.read_only) && !self.hides(path)
    }

    pub fn can_read(&self, path: &Path) -> bool {
        (is_within(path, &self.read) || is_within(path, &self.write)) && !self.hides(path)
    }

    fn hides(&self, path: &Path) -> bool {
        let leads_to_named = self.named.iter().any(|named| named.starts_with(path));
        let has_hidden_part = hidden::hidden_part(path, &self.named).is_some();
        is_within(path, &self.granted) && has_hidden_part && !leads_to_named
    }
}

/// A server that could change a repository could plant a hook, which the owner's Git would run.
fn read_only(granted_read: &[PathBuf], granted_write: &[PathBuf]) -> Vec<PathBuf> {
    let inside = granted_read
        .iter()
        .filter(|path| is_within(path, granted_write));
    let parts = inside
        .filter_map(|path| hidden::hidden_part(path, granted_write))
        .filter(|part| !granted_write.iter().any(|grant| grant.starts_with(part)));
    outermost(parts.map(PathBuf::from).collect())
}

/// The server's own working folder, if it leads to anything that the server may reach.
fn working_folder(cwd: &Path, named: &[PathBuf], off_limits: &OffLimits) -> Option<PathBuf> {
    let cwd = cwd.canonicalize().ok()?;
    let is_related = |path: &PathBuf| path.starts_with(&cwd) || cwd.starts_with(path);
    let is_useful = cwd != off_limits.home && named.iter().any(is_related);
    is_useful.then_some(cwd)
}
