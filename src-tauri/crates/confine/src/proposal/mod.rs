//! The grants that a command seems to need, for the owner to accept or change.
//!
//! Only what the command names is proposed. The command line stores the terminal's folder as the working folder, so that
//! one counts only where the command uses it.

mod code;
mod data;
mod env_file;
mod hosts;
#[cfg(all(test, unix))]
mod tests;

use std::path::{Path, PathBuf};

use crate::commands::{Command, commands_of};
use crate::places::{Places, is_system, is_within, outermost};
use crate::runtime::is_installed;
use crate::settings::memory_beside_code;
use crate::{Grants, Invocation, OffLimits};

/// It reads the disk, and changes nothing. Every path passes [`OffLimits::check`].
pub fn propose(invocation: &Invocation, off_limits: &OffLimits) -> Grants {
    let all = commands_of(invocation, &off_limits.home);
    // What a shim or an installed script runs belongs to the runtime.
    let is_owners =
        |command: &&Command| !command.found_through.iter().any(|file| is_installed(file));
    let commands: Vec<Command> = all.iter().filter(is_owners).cloned().collect();
    let mut proposal = Proposal {
        places: Places::new(off_limits),
        code: Vec::new(),
        entries: Vec::new(),
        read: Vec::new(),
        write: Vec::new(),
    };
    for command in &commands {
        code::add(&mut proposal, command, &invocation.cwd);
    }
    env_file::add(&mut proposal, &commands);
    data::add(&mut proposal, &commands);
    for folder in all.iter().filter_map(memory_beside_code) {
        proposal.write.extend(proposal.places.dedicated(&folder));
    }

    let write = simplest(proposal.write, &[]);
    let mut read = [proposal.code, proposal.read].concat();
    read.retain(|path| !is_system(path));
    Grants {
        read: simplest(read, &write),
        write,
        hosts: hosts::named_by(&commands, &off_limits.home),
        ..Grants::default()
    }
}

/// A proposal while it is being made. Its paths are canonical.
struct Proposal<'a> {
    places: Places<'a>,
    /// The server's own code, which it must not be able to change.
    code: Vec<PathBuf>,
    /// The scripts and projects that the command runs.
    entries: Vec<PathBuf>,
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
}

/// Leaves out the paths that another grant already opens. `.env` and `.git` are open only by a grant of their own.
fn simplest(paths: Vec<PathBuf>, wider: &[PathBuf]) -> Vec<PathBuf> {
    let is_hidden = |path: &Path| path.iter().any(crate::hidden::is_hidden_name);
    let (hidden, plain): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_hidden(path));
    let plain = outermost(plain)
        .into_iter()
        .filter(|path| !is_within(path, wider));
    let hidden = outermost(hidden)
        .into_iter()
        .filter(|path| !wider.contains(path));
    let mut paths: Vec<PathBuf> = plain.chain(hidden).collect();
    paths.sort();
    paths
}
