//! The process that Tollbar starts in a confined server's place. It runs before any thread exists,
//! which a new user namespace requires.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command};
use std::thread;
use std::time::Duration;

use super::channel::{
    Channel, Connect, LAUNCHER_FLAG, Order, Ready, Role, SYSTEM_ALLOCATOR, VERSION,
};
use super::context::Context;
use super::covers::Covers;
use super::{bubblewrap, landlock, namespaces, network};
use crate::plan::Plan;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// The server's command, once all around it is in place.
struct Prepared {
    command: Command,
    for_tollbar: Vec<(Role, OwnedFd)>,
    /// Set at the full level, where the launcher stays beside the server.
    covers: Option<Covers>,
    /// The files that bubblewrap reads as it starts.
    inherited: Vec<OwnedFd>,
}

/// The first thing that `main` calls. It does not return in a process that was started as a launcher.
pub fn run_launcher_if_asked() {
    if std::env::args_os().skip(1).eq([LAUNCHER_FLAG]) {
        let status = launch().unwrap_or_else(|error| {
            eprintln!("The server could not be confined: {error}");
            1
        });
        process::exit(status);
    }
}

fn launch() -> io::Result<i32> {
    // A new session has no terminal, so the server cannot read the owner's or type into it.
    rustix::process::setsid().context("leaving the terminal")?;
    let _ = rustix::thread::set_name(c"tollbar-sandbox");
    let channel = Channel(io::stdin().as_fd().try_clone_to_owned()?.into());
    let (order, _) = channel.receive::<Order>()?;
    let served_port = order.plan.served_port;
    let mut prepared = match prepare(order) {
        Ok(prepared) => prepared,
        Err(error) => {
            channel.send(&Ready::Err(error.to_string()), &[])?;
            return Ok(1);
        }
    };
    let (reader, writer) = io::pipe()?;
    prepared.command.stdin(reader).env_remove(SYSTEM_ALLOCATOR);
    prepared.for_tollbar.push((Role::Stdin, writer.into()));
    let (roles, descriptors): (Vec<_>, Vec<_>) = prepared.for_tollbar.into_iter().unzip();
    channel.send(&Ready::Ok(roles), &descriptors)?;
    drop(descriptors);

    let Some(covers) = prepared.covers else {
        return Err(prepared.command.exec());
    };
    let mut sandbox = prepared.command.spawn().context("starting bubblewrap")?;
    drop(prepared.command);
    drop(prepared.inherited);
    thread::spawn(move || {
        // Tollbar ends the server when the launcher exits.
        let Err(error) = covers.follow_changes();
        eprintln!("A new file could not be hidden: {error}");
        process::exit(1);
    });
    if let Some(port) = served_port {
        thread::spawn(move || answer_connects(&channel, port));
    }
    let status = sandbox.wait()?;
    Ok(status
        .code()
        .unwrap_or(128 + status.signal().unwrap_or_default()))
}

fn prepare(order: Order) -> io::Result<Prepared> {
    if order.version != VERSION {
        return Err(io::Error::other("the launcher is of another version"));
    }
    let Order {
        mut plan,
        bubblewrap,
        ..
    } = order;
    let Some(bubblewrap) = bubblewrap else {
        return Ok(Prepared {
            command: landlock::restrict_self(plan)?,
            for_tollbar: Vec::new(),
            covers: None,
            inherited: Vec::new(),
        });
    };
    namespaces::enter(&plan.private)?;
    drop_unreachable(&mut plan)?;
    let for_tollbar = network::open(&plan.ports)?;
    let covers = Covers::apply(&plan)?;
    let (command, inherited) = bubblewrap::command(&bubblewrap, &plan)?;
    Ok(Prepared {
        command,
        for_tollbar,
        covers: Some(covers),
        inherited,
    })
}

/// In a user namespace, root can no longer enter other users' private folders. The server starts
/// without such a part of its runtime, which it may not need, but not without a grant.
fn drop_unreachable(plan: &mut Plan) -> io::Result<()> {
    if let Some(grant) = plan.granted.iter().find(|grant| !grant.exists()) {
        return Err(io::Error::other(format!(
            "{} is inside another user's private folder. Move it, or run Tollbar as that user",
            grant.display()
        )));
    }
    plan.read.retain(|path| path.exists());
    Ok(())
}

fn answer_connects(channel: &Channel, port: u16) -> io::Result<()> {
    let loopback: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let connect = |host| TcpStream::connect_timeout(&SocketAddr::new(host, port), CONNECT_TIMEOUT);
    loop {
        channel.receive::<Connect>()?;
        let stream = loopback.into_iter().find_map(|host| connect(host).ok());
        let descriptor = stream.map(OwnedFd::from);
        channel.send(&descriptor.is_some(), descriptor.as_slice())?;
    }
}
