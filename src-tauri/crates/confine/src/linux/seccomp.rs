//! System calls that reach past namespaces or Landlock. Each is refused with `EPERM`.

use std::collections::BTreeMap;
use std::io;

use nix::libc;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::context::Context;

/// The owner's keyring in the kernel is inherited, and io_uring opens sockets that seccomp does not see.
const ALWAYS_REFUSED: &[i64] = &[
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_io_uring_setup,
    libc::SYS_syslog,
];
/// Other families, such as a virtual machine's sockets to its host, belong to no network namespace.
const NAMESPACED_FAMILIES: &[i32] = &[
    libc::AF_UNIX,
    libc::AF_INET,
    libc::AF_INET6,
    libc::AF_NETLINK,
];
/// On x86-64, each call has a second number with this bit set.
const X32_BIT: i64 = 0x4000_0000;

/// What the kernel's Landlock leaves open, or the plan does not need.
pub struct Gaps {
    pub needs_network: bool,
    pub allows_truncate: bool,
    pub allows_signals: bool,
}

/// A call is refused if any of its rules matches, or if it has none.
type Refusals = BTreeMap<i64, Vec<SeccompRule>>;

/// The program in the form that `bwrap --seccomp` reads.
pub fn for_bubblewrap() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for instruction in compile(refusals(NAMESPACED_FAMILIES)?)? {
        bytes.extend(instruction.code.to_ne_bytes());
        bytes.extend([instruction.jt, instruction.jf]);
        bytes.extend(instruction.k.to_ne_bytes());
    }
    Ok(bytes)
}

/// Restricts this process, which has no namespaces. Landlock leaves Unix sockets open, and Tollbar's
/// control socket is one.
pub fn restrict_self(gaps: &Gaps) -> io::Result<()> {
    let families: &[i32] = if gaps.needs_network {
        &[libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]
    } else {
        &[libc::AF_NETLINK]
    };
    let mut refused = refusals(families)?;
    // One end of a pair of datagram sockets can send to any named socket.
    refused.insert(libc::SYS_socketpair, datagram_rules()?);
    if gaps.allows_truncate {
        refused.insert(libc::SYS_truncate, Vec::new());
    }
    if gaps.allows_signals {
        // The process id -1 means all of the owner's processes.
        let to_all = condition(SeccompCmpOp::Eq, -1)?;
        refused.insert(libc::SYS_kill, vec![rule(vec![to_all])?]);
    }
    seccompiler::apply_filter(&compile(refused)?).context("applying seccomp")
}

fn refusals(socket_families: &[i32]) -> io::Result<Refusals> {
    let mut refused: Refusals = ALWAYS_REFUSED.iter().map(|call| (*call, vec![])).collect();
    let is_another_family = socket_families
        .iter()
        .map(|family| condition(SeccompCmpOp::Ne, *family))
        .collect::<io::Result<_>>()?;
    refused.insert(libc::SYS_socket, vec![rule(is_another_family)?]);
    Ok(refused)
}

/// These match a call whose second argument asks for datagrams. A raw Unix socket is one for datagrams.
fn datagram_rules() -> io::Result<Vec<SeccompRule>> {
    const TYPE_WITHOUT_FLAGS: SeccompCmpOp = SeccompCmpOp::MaskedEq(0xf);
    let of_type = |kind: i32| {
        let kind = kind.cast_unsigned().into();
        let has_type = SeccompCondition::new(1, SeccompCmpArgLen::Dword, TYPE_WITHOUT_FLAGS, kind);
        rule(vec![has_type.context("seccomp")?])
    };
    Ok(vec![of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?])
}

/// A test of a call's first argument.
fn condition(comparison: SeccompCmpOp, value: i32) -> io::Result<SeccompCondition> {
    let value = value.cast_unsigned().into();
    SeccompCondition::new(0, SeccompCmpArgLen::Dword, comparison, value).context("seccomp")
}

fn rule(conditions: Vec<SeccompCondition>) -> io::Result<SeccompRule> {
    SeccompRule::new(conditions).context("seccomp")
}

fn compile(mut refused: Refusals) -> io::Result<BpfProgram> {
    if cfg!(target_arch = "x86_64") {
        for (call, rules) in refused.clone() {
            refused.insert(call | X32_BIT, rules);
        }
    }
    let architecture = std::env::consts::ARCH.try_into().context("seccomp")?;
    let refusal = SeccompAction::Errno(libc::EPERM.cast_unsigned());
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, architecture)
        .and_then(BpfProgram::try_from)
        .context("seccomp")
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixDatagram, UnixStream};

    use super::*;

    #[test]
    fn without_namespaces_the_only_unix_sockets_are_pairs_of_streams() {
        // A filter applies to the thread that installs it.
        let restricted = std::thread::spawn(|| {
            let gaps = Gaps {
                needs_network: true,
                allows_truncate: false,
                allows_signals: false,
            };
            assert!(UnixDatagram::pair().is_ok());
            restrict_self(&gaps).unwrap();
            assert!(UnixDatagram::unbound().is_err());
            assert!(UnixDatagram::pair().is_err());
            assert!(UnixStream::pair().is_ok());
        });
        restricted.join().unwrap();
    }
}
