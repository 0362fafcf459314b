//! The level below full, for a computer that refuses namespaces: Landlock and seccomp on the server itself.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, LandlockStatus, NetPort, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

use super::context::Context;
use super::seccomp::{self, Gaps};
use crate::hidden;
use crate::plan::Plan;

/// Rights that the running kernel lacks are left out.
const WANTED: ABI = ABI::V9;
const DNS_PORT: u16 = 53;
/// What a full sandbox has its own copies of. All of `/proc` would show other processes' arguments.
const ALSO_READABLE: &[&str] = &[
    "/etc/group",
    "/etc/host.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/resolv.conf",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/self",
    "/proc/stat",
    "/proc/version",
];
const DEVICES: &[&str] = &[
    "/dev/full",
    "/dev/null",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
];

/// Landlock can only allow. So a folder that holds something hidden may be listed, and its other
/// entries are allowed one by one.
#[derive(Default)]
struct Readable {
    whole: Vec<PathBuf>,
    listed: Vec<PathBuf>,
}

impl Readable {
    fn add(&mut self, path: &Path, hidden: &[PathBuf]) {
        if hidden.iter().any(|it| it == path) || path.is_symlink() {
            return;
        }
        if !hidden.iter().any(|it| it.starts_with(path)) {
            self.whole.push(path.into());
            return;
        }
        self.listed.push(path.into());
        for entry in path.read_dir().into_iter().flatten().flatten() {
            self.add(&entry.path(), hidden);
        }
    }
}

/// Restricts this process, and gives the server's command for it to become.
pub fn restrict_self(mut plan: Plan) -> io::Result<Command> {
    plan.do_without_mounts()?;
    // Git gives up when it can see its system file but not open it.
    plan.default_env("GIT_CONFIG_NOSYSTEM", "1");

    let abi = match restrict_files_and_ports(&plan).context("applying Landlock")? {
        LandlockStatus::Available { effective_abi, .. } => effective_abi,
        _ => return Err(io::Error::other("this kernel has no Landlock")),
    };
    seccomp::restrict_self(&Gaps {
        needs_network: !plan.ports.is_empty() || plan.served_port.is_some(),
        allows_truncate: abi < ABI::V3,
        allows_signals: abi < ABI::V6,
    })?;

    let mut command = Command::new(plan.program);
    command.args(plan.args).envs(plan.env).current_dir(plan.cwd);
    Ok(command)
}

fn restrict_files_and_ports(plan: &Plan) -> Result<LandlockStatus, RulesetError> {
    let mut hidden = plan.closed.clone();
    for grant in &plan.granted {
        hidden.extend(hidden::find(grant, &plan.named, &plan.write, |_| {}));
    }
    let mut readable = Readable::default();
    for path in plan.read.iter().chain(&plan.named) {
        readable.add(path, &hidden);
    }

    let read = AccessFs::from_read(WANTED) & !BitFlags::from(AccessFs::ResolveUnix);
    let all = AccessFs::from_all(WANTED);
    let ports = plan.ports.iter().chain([&DNS_PORT]);
    let connecting = ports.map(|port| NetPort::new(*port, AccessNet::ConnectTcp));
    let serving = plan.served_port.into_iter();
    let listening = serving.map(|port| NetPort::new(port, AccessNet::BindTcp));
    let ruleset = Ruleset::default()
        .handle_access(all)?
        .handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?
        .scope(Scope::from_all(WANTED))?
        .create()?
        .add_rules(path_beneath_rules(ALSO_READABLE, read))?
        .add_rules(path_beneath_rules(&readable.whole, read))?
        .add_rules(path_beneath_rules(&readable.listed, AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(DEVICES, all))?
        .add_rules(path_beneath_rules(&plan.write, all))?
        .add_rules(connecting.chain(listening).map(Ok::<_, RulesetError>))?;
    Ok(ruleset.restrict_self()?.landlock)
}
