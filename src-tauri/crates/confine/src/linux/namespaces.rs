//! The launcher's own namespaces, which bubblewrap's are made inside.

use std::fs;
use std::io;
use std::path::Path;

use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use rustix::process::{getegid, geteuid};

use super::context::Context;
use crate::home::PrivateFolders;

pub const NOTHING: Option<&str> = None;

/// Enters new user, mount and network namespaces, as the same user.
pub fn enter(private: &PrivateFolders) -> io::Result<()> {
    let user = geteuid().as_raw();
    let group = getegid().as_raw();
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWNET)
        .context("making namespaces")?;
    fs::write("/proc/self/setgroups", "deny").context("fixing the groups")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1")).context("mapping the user")?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1")).context("mapping the group")?;

    // What the launcher mounts later then reaches the sandbox. Nothing goes back to the computer,
    // because a new user namespace gets its mounts one way.
    let sharing = MsFlags::MS_SHARED | MsFlags::MS_REC;
    mount(NOTHING, "/", NOTHING, sharing, NOTHING).context("sharing mounts")?;
    mount_memory(&private.mounts)?;
    give_own_cache(private)
}

/// Mounts an empty file system in memory.
pub fn mount_memory(folder: &Path) -> io::Result<()> {
    let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV;
    mount(Some("tmpfs"), folder, Some("tmpfs"), flags, NOTHING).context("mounting memory")
}

pub fn bind(source: &Path, target: &Path) -> nix::Result<()> {
    mount(Some(source), target, NOTHING, MsFlags::MS_BIND, NOTHING)
}

/// Lets a buyer's process change the server's cache without any other process seeing it.
fn give_own_cache(private: &PrivateFolders) -> io::Result<()> {
    let Some(copy) = &private.cache_copy else {
        return Ok(());
    };
    // Overlays need Linux 5.11, and some file systems cannot be under one.
    if overlay_cache(private).is_err() {
        private.copy_cache()?;
        bind(copy, &private.cache).context("mounting the cache's copy")?;
    }
    Ok(())
}

fn overlay_cache(private: &PrivateFolders) -> io::Result<()> {
    // Relative names keep the commas and colons of other paths out of the options.
    std::env::set_current_dir(&private.mounts)?;
    std::os::unix::fs::symlink(&private.cache, "lower")?;
    fs::create_dir("upper")?;
    fs::create_dir("work")?;
    let options = Some("lowerdir=lower,upperdir=upper,workdir=work,userxattr");
    let kind = Some("overlay");
    Ok(mount(
        kind,
        &private.cache,
        kind,
        MsFlags::empty(),
        options,
    )?)
}
