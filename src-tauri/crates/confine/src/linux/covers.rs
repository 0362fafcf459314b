//! Mounts an empty file or folder over all that is hidden in the grants, and makes read-only what
//! would be hidden had it not been granted to read.
//!
//! An editor saves a file by renaming a new one over it, which removes the mount. So the grants are
//! watched for as long as the server runs.

use std::collections::HashMap;
use std::convert::Infallible;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::errno::Errno;
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags, fstatvfs, open};

use super::context::Context;
use super::namespaces::{NOTHING, bind, mount_memory};
use crate::hidden;
use crate::plan::{Plan, is_within};

/// How often the grants are searched when the system has no watches left to give.
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);
const STAGING_FILE: &str = "staging-file";
const STAGING_FOLDER: &str = "staging-folder";
const READ_ONLY: MsFlags = MsFlags::MS_REMOUNT
    .union(MsFlags::MS_RDONLY)
    .union(MsFlags::MS_NOSUID)
    .union(MsFlags::MS_NODEV);

pub struct Covers {
    plan: Plan,
    empty_file: PathBuf,
    empty_folder: PathBuf,
    /// The file system of those two.
    device: u64,
    /// `None` once a folder could not be watched.
    inotify: Option<OwnedFd>,
    watched: HashMap<i32, PathBuf>,
    has_started: bool,
}

impl Covers {
    pub fn apply(plan: &Plan) -> io::Result<Covers> {
        let folder = plan.private.mounts.join("covers");
        fs::create_dir(&folder)?;
        mount_memory(&folder)?;
        let mut covers = Covers {
            plan: plan.clone(),
            empty_file: folder.join("file"),
            empty_folder: folder.join("folder"),
            device: folder.metadata()?.dev(),
            inotify: inotify::init(CreateFlags::CLOEXEC).ok(),
            watched: HashMap::new(),
            has_started: false,
        };
        fs::write(&covers.empty_file, "")?;
        fs::create_dir(&covers.empty_folder)?;
        mount(NOTHING, &folder, NOTHING, READ_ONLY, NOTHING).context("closing the covers")?;
        fs::write(plan.private.mounts.join(STAGING_FILE), "")?;
        fs::create_dir(plan.private.mounts.join(STAGING_FOLDER))?;

        covers.search_all()?;
        covers.has_started = true;
        Ok(covers)
    }

    /// Returns only if something could not be hidden.
    pub fn follow_changes(mut self) -> io::Result<Infallible> {
        loop {
            for path in self.changed()? {
                self.search(&path)?;
            }
        }
    }

    /// Waits for paths that have to be searched.
    fn changed(&mut self) -> io::Result<Vec<PathBuf>> {
        let Some(inotify) = &self.inotify else {
            std::thread::sleep(SEARCH_INTERVAL);
            return Ok(self.plan.granted.clone());
        };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(inotify, &mut buffer);
        let mut changed = Vec::new();
        loop {
            let event = match events.next() {
                Err(rustix::io::Errno::INTR) => continue,
                event => event?,
            };
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                return Ok(self.plan.granted.clone());
            }
            if event.events().contains(ReadFlags::IGNORED) {
                self.watched.remove(&event.wd());
            }
            if let (Some(folder), Some(name)) = (self.watched.get(&event.wd()), event.file_name()) {
                changed.push(folder.join(OsStr::from_bytes(name.to_bytes())));
            }
            if events.is_buffer_empty() {
                return Ok(changed);
            }
        }
    }

    fn search_all(&mut self) -> io::Result<()> {
        for grant in self.plan.granted.clone() {
            self.search(&grant)?;
        }
        Ok(())
    }

    fn search(&mut self, root: &Path) -> io::Result<()> {
        for path in self.plan.named.iter().filter(|it| it.starts_with(root)) {
            // A server that can write could move a folder, to bring a hidden file to a granted path.
            if self.has_started && (path == root || !is_within(path, &self.plan.write)) {
                self.uncover(path);
            }
        }
        for path in self.plan.read_only.iter().filter(|it| it.starts_with(root)) {
            self.make_read_only(path)
                .context(&format!("protecting {}", path.display()))?;
        }
        let watch = |folder: &Path| {
            let Some(inotify) = &self.inotify else { return };
            let flags = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::DONT_FOLLOW;
            match inotify::add_watch(inotify, folder, flags) {
                Ok(watch) => drop(self.watched.insert(watch, folder.into())),
                Err(rustix::io::Errno::NOSPC) => self.inotify = None,
                // It is gone, or the server cannot list it either.
                Err(_) => {}
            }
        };
        for path in hidden::find(root, &self.plan.named, &self.plan.write, watch) {
            if is_within(&path, &self.plan.granted) && !self.may_be_servers_own(&path) {
                self.cover(&path)?;
            }
        }
        Ok(())
    }

    /// A repository or a socket that appears where the running server can write is likely its own.
    fn may_be_servers_own(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        let holds_keys = hidden::is_hidden_name(name) && name != hidden::GIT;
        self.has_started && is_within(path, &self.plan.write) && !holds_keys
    }

    /// Mounts a path over itself. The mount is made read-only elsewhere first, because a later change to
    /// its flags would not reach the sandbox.
    fn make_read_only(&self, path: &Path) -> io::Result<()> {
        // By its descriptor, it stays the same file even if the server swaps the path for a link.
        let Ok(opened) = open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) else {
            return Ok(());
        };
        let present = fstatvfs(&opened)?.f_flag;
        if present.contains(StatVfsMountFlags::RDONLY) {
            return Ok(());
        }
        let target = PathBuf::from(format!("/proc/self/fd/{}", opened.as_raw_fd()));
        let name = if target.is_dir() {
            STAGING_FOLDER
        } else {
            STAGING_FILE
        };
        let staging = &self.plan.private.mounts.join(name);
        let mut flags = MsFlags::MS_BIND | READ_ONLY;
        // A user namespace may not lift a flag that the computer has set.
        flags.set(
            MsFlags::MS_NOEXEC,
            present.contains(StatVfsMountFlags::NOEXEC),
        );
        let mounted = bind(&target, staging).and_then(|()| {
            let change = |flags| mount(NOTHING, staging, NOTHING, flags, NOTHING);
            // While it is shared, unmounting it would unmount the target too.
            let mounted = change(MsFlags::MS_PRIVATE)
                .and_then(|()| change(flags))
                .and_then(|()| bind(staging, &target));
            umount2(staging, MntFlags::empty()).and(mounted)
        });
        match mounted {
            // It has been replaced again, and is searched again.
            Err(Errno::ENOENT) => Ok(()),
            mounted => Ok(mounted?),
        }
    }

    /// An editor's draft, such as `.env.tmp`, is covered, and keeps its cover when it is renamed to a granted name.
    fn uncover(&self, path: &Path) {
        let is_covered = || {
            path.symlink_metadata()
                .is_ok_and(|it| it.dev() == self.device)
        };
        let flags = MntFlags::MNT_DETACH | MntFlags::UMOUNT_NOFOLLOW;
        while is_covered() && umount2(path, flags).is_ok() {}
    }

    fn cover(&self, path: &Path) -> io::Result<()> {
        let cover = match path.metadata() {
            Ok(found) if found.dev() == self.device => return Ok(()),
            Ok(found) if found.is_dir() => &self.empty_folder,
            Ok(_) => &self.empty_file,
            Err(_) => return Ok(()),
        };
        match bind(cover, path) {
            // It has changed again, and is searched again.
            Err(Errno::ENOENT | Errno::ENOTDIR) => Ok(()),
            covered => covered.context(&format!("hiding {}", path.display())),
        }
    }
}
