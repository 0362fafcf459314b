//! Turns a plan into bubblewrap's command. The sandbox's root starts empty, and ends read-only.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{getegid, geteuid};

use super::channel::Bubblewrap;
use super::network::NAME_SERVER;
use super::seccomp;
use crate::plan::{Plan, is_within};

const TEMPORARY: [&str; 2] = ["/tmp", "/var/tmp"];
const HOST_NAME: &str = "sandbox";

/// Options are passed in a file, since they hold the server's secrets and any user can read arguments.
#[derive(Default)]
struct Options {
    text: Vec<u8>,
    files: Vec<OwnedFd>,
}

impl Options {
    fn add(&mut self, words: &[&dyn AsRef<OsStr>]) -> io::Result<()> {
        for word in words {
            let bytes = word.as_ref().as_bytes();
            if bytes.contains(&0) {
                return Err(io::Error::other("a variable holds a NUL character"));
            }
            self.text.extend(bytes);
            self.text.push(0);
        }
        Ok(())
    }

    /// Puts bytes in a file in memory that bubblewrap inherits, and gives its number.
    fn file(&mut self, bytes: &[u8]) -> io::Result<String> {
        let mut file = File::from(memfd_create("bubblewrap", MemfdFlags::empty())?);
        file.write_all(bytes)?;
        file.rewind()?;
        let number = file.as_raw_fd().to_string();
        self.files.push(file.into());
        Ok(number)
    }
}

/// Also gives the files that must stay open until it has been spawned.
pub fn command(bubblewrap: &Bubblewrap, plan: &Plan) -> io::Result<(Command, Vec<OwnedFd>)> {
    let mut options = Options::default();
    // The network namespace is the launcher's. `--die-with-parent` would kill a server that is still
    // shutting down, and is not needed: Tollbar's watchdog ends the process group.
    options.add(&[&"--unshare-user", &"--unshare-pid", &"--unshare-ipc"])?;
    options.add(&[&"--unshare-uts", &"--unshare-cgroup-try"])?;
    options.add(&[&"--cap-drop", &"ALL"])?;
    let filter = options.file(&seccomp::for_bubblewrap()?)?;
    options.add(&[&"--seccomp", &filter])?;
    if !bubblewrap.is_nested {
        options.add(&[&"--hostname", &HOST_NAME, &"--proc", &"/proc"])?;
    }
    add_files(&mut options, plan)?;
    options.add(&[&"--chdir", &plan.cwd])?;
    for (name, value) in &plan.env {
        options.add(&[&"--setenv", name, value])?;
    }

    let text = std::mem::take(&mut options.text);
    let mut command = Command::new(&bubblewrap.program);
    command.args(["--args", &options.file(&text)?, "--"]);
    command.arg(&plan.program).args(&plan.args);
    Ok((command, options.files))
}

fn add_files(options: &mut Options, plan: &Plan) -> io::Result<()> {
    options.add(&[&"--dev", &"/dev"])?;
    for folder in TEMPORARY {
        options.add(&[&"--tmpfs", &folder])?;
    }
    for path in &plan.read {
        options.add(&[&"--ro-bind", path, path])?;
    }
    for path in &plan.closed {
        options.add(&[&"--tmpfs", path])?;
    }
    // What is granted inside a closed folder is mounted again over it.
    for path in plan.named.iter().filter(|it| is_within(it, &plan.closed)) {
        if !is_within(path, &plan.write) {
            options.add(&[&"--ro-bind", path, path])?;
        }
    }
    for path in &plan.write {
        let is_device = path.starts_with("/dev");
        let option = if is_device { "--dev-bind" } else { "--bind" };
        options.add(&[&option, path, path])?;
        // A file that is granted alone in a temporary folder has the private one around it. SQLite would
        // keep its write-ahead log there, and lose it. It refuses to if it cannot make this index.
        if path.is_file() && is_within(path, &TEMPORARY) && !is_within(path, &plan.read) {
            let mut index = path.clone().into_os_string();
            index.push("-shm");
            if !plan.write.iter().any(|granted| *granted == index) {
                options.add(&[&"--dir", &index])?;
            }
        }
    }
    for link in &plan.links {
        options.add(&[&"--symlink", &link.to, &link.at])?;
    }
    for (path, text) in settings(plan) {
        let file = options.file(text.as_bytes())?;
        options.add(&[&"--ro-bind-data", &file, &path])?;
    }
    if !is_within(&plan.cwd, &plan.read) && !is_within(&plan.cwd, &plan.write) {
        options.add(&[&"--dir", &plan.cwd])?;
    }
    // Otherwise a write to a path that was not granted would seem to succeed, and be lost.
    options.add(&[&"--remount-ro", &"/"])
}

/// These stand in for the computer's own, which name its users and its network.
fn settings(plan: &Plan) -> [(&'static str, String); 5] {
    let user = geteuid().as_raw();
    let group = getegid().as_raw();
    let variable = plan.env.iter().find(|(name, _)| name == "USER");
    let name = variable.map_or("server".into(), |(_, name)| name.to_string_lossy());
    let home = plan.private.home.display();
    [
        (
            "/etc/passwd",
            format!("{name}:x:{user}:{group}::{home}:/bin/sh\n"),
        ),
        ("/etc/group", format!("{name}:x:{group}:\n")),
        (
            "/etc/hosts",
            format!("127.0.0.1 localhost {HOST_NAME}\n::1 localhost\n"),
        ),
        (
            "/etc/resolv.conf",
            format!("nameserver {NAME_SERVER}\noptions edns0\n"),
        ),
        ("/etc/nsswitch.conf", "hosts: files dns\n".into()),
    ]
}
