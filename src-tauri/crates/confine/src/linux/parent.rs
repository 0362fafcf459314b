//! Tollbar's side of one launcher.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::process::{ChildStdin, Command};
use tokio::task::spawn_blocking;

use super::binary::Binary;
use super::channel::{
    Bubblewrap, Channel, Connect, LAUNCHER_FLAG, Order, Ready, Role, SYSTEM_ALLOCATOR, VERSION,
};
use super::relay::Relay;
use crate::plan::Plan;
use crate::{Error, Grants, OnRefusal, Start};

/// A launcher that has not been given its order.
pub struct Pending {
    channel: Channel,
    order: Order,
    grants: Grants,
    on_refusal: OnRefusal,
}

pub struct Running {
    channel: Arc<Mutex<Channel>>,
    relay: Option<Relay>,
}

/// The launcher gets none of the server's variables. One such as `LD_LIBRARY_PATH` would let the server
/// plant code that runs outside the sandbox.
pub fn launcher(
    binary: &Binary,
    bubblewrap: Option<Bubblewrap>,
    plan: Plan,
    start: &Start,
) -> io::Result<(Command, Pending)> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut command = Command::new(binary.path());
    command
        .arg0("tollbar")
        .arg(LAUNCHER_FLAG)
        .env_clear()
        .env(SYSTEM_ALLOCATOR, "1")
        .current_dir("/")
        .stdin(OwnedFd::from(theirs));
    let pending = Pending {
        channel: Channel(ours),
        order: Order {
            version: VERSION.into(),
            plan,
            bubblewrap,
        },
        grants: start.policy.grants.clone(),
        on_refusal: start.on_refusal.clone(),
    };
    Ok((command, pending))
}

impl Pending {
    pub async fn finish(self) -> Result<(Running, Option<ChildStdin>), Error> {
        let has_own_network = self.order.bubblewrap.is_some();
        let served_port = self.order.plan.served_port;
        let exchange = move || {
            self.channel.send(&self.order, &[])?;
            let answer = self.channel.receive::<Ready>()?;
            io::Result::Ok((self.channel, answer))
        };
        let exchanged = spawn_blocking(exchange).await;
        let (channel, (ready, descriptors)) = exchanged.map_err(io::Error::from)??;
        let roles = ready.map_err(Error::Setup)?;

        let mut stdin = None;
        let mut sockets = Vec::new();
        for (role, descriptor) in roles.into_iter().zip(descriptors) {
            match role {
                Role::Stdin => stdin = Some(ChildStdin::from_std(descriptor.into())?),
                _ => sockets.push((role, descriptor)),
            }
        }
        let relay = has_own_network
            .then(|| Relay::start(sockets, self.grants, served_port, self.on_refusal))
            .transpose()?;
        let channel = Arc::new(Mutex::new(channel));
        Ok((Running { channel, relay }, stdin))
    }
}

impl Running {
    pub fn has_own_network(&self) -> bool {
        self.relay.is_some()
    }

    /// The launcher connects from inside and hands the socket over, so no byte is copied on the way.
    pub async fn connect(&self) -> io::Result<TcpStream> {
        let channel = self.channel.clone();
        let exchange = move || {
            let channel = channel.lock();
            channel.send(&Connect, &[])?;
            channel.receive::<bool>()
        };
        let (_, mut descriptors) = spawn_blocking(exchange).await??;
        let descriptor = descriptors.pop().ok_or(io::ErrorKind::ConnectionRefused)?;
        let stream = std::net::TcpStream::from(descriptor);
        stream.set_nonblocking(true)?;
        stream.set_nodelay(true)?;
        TcpStream::from_std(stream)
    }
}
