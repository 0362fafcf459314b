//! Carries a sandbox's connections to the outside, if the rule allows them, and reports the others.

use std::io;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::Semaphore;
use tokio::time::sleep;
use tokio_util::sync::DropGuard;

use super::channel::Role;
use super::dns::Names;
use super::network::tcp_offset;
use crate::outbound::{self, ERROR_PAUSE, RUNTIME, Tasks};
use crate::rule::own_networks;
use crate::{Grants, OnRefusal};

const MAX_LOOKUPS: usize = 16;

/// Dropping it closes the sandbox's connections.
pub struct Relay {
    _stop: DropGuard,
}

struct Shared {
    grants: Grants,
    names: Names,
    served_port: Option<u16>,
    on_refusal: OnRefusal,
    tasks: Tasks,
}

impl Relay {
    pub fn start(
        sockets: Vec<(Role, OwnedFd)>,
        grants: Grants,
        served_port: Option<u16>,
        on_refusal: OnRefusal,
    ) -> io::Result<Relay> {
        let _runtime = RUNTIME.enter();
        let (tasks, _stop) = Tasks::new();
        let shared = Arc::new(Shared {
            names: Names::new(grants.clone()),
            grants,
            served_port,
            on_refusal,
            tasks: tasks.clone(),
        });
        for (role, socket) in sockets {
            SockRef::from(&socket).set_nonblocking(true)?;
            let task = shared.clone();
            match role {
                Role::TcpListener => {
                    let listener = TcpListener::from_std(socket.into())?;
                    tasks.accept(listener, move |inside| task.clone().serve(inside));
                }
                Role::Dns => tasks.spawn(task.answer(UdpSocket::from_std(socket.into())?)),
                // A raw socket is read just as a UDP one is.
                Role::Resets => tasks.spawn(task.notice(UdpSocket::from_std(socket.into())?)),
                Role::Stdin => {}
            }
        }
        Ok(Relay { _stop })
    }
}

impl Shared {
    async fn serve(self: Arc<Self>, mut inside: TcpStream) {
        if self.carry(&mut inside).await.is_err() {
            // A reset tells the server that this is a failure, and not an empty answer.
            let _ = SockRef::from(&inside).set_linger(Some(Duration::ZERO));
        }
    }

    async fn carry(&self, inside: &mut TcpStream) -> io::Result<()> {
        // The connection's local address is the one that the server asked for.
        let asked = inside.local_addr()?;
        let asked = SocketAddr::new(asked.ip().to_canonical(), asked.port());
        let name = self.names.granted_name(asked);
        if !self.grants.allows(name.as_deref(), asked, &own_networks()?) {
            (self.on_refusal)(self.names.destination(asked));
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        outbound::copy(inside, &mut outbound::dial(&[asked]).await?).await
    }

    async fn answer(self: Arc<Self>, socket: UdpSocket) {
        let socket = Arc::new(socket);
        let lookups = Arc::new(Semaphore::new(MAX_LOOKUPS));
        let mut buffer = [0; 1500];
        while let Ok(permit) = lookups.clone().acquire_owned().await {
            let Ok((length, asker)) = socket.recv_from(&mut buffer).await else {
                sleep(ERROR_PAUSE).await;
                continue;
            };
            let query = buffer[..length].to_vec();
            let shared = self.clone();
            let socket = socket.clone();
            self.tasks.spawn(async move {
                if let Some(answer) = shared.names.answer(&query).await {
                    let _ = socket.send_to(&answer, asker).await;
                }
                drop(permit);
            });
        }
    }

    /// Reports connections to ports that are not granted, which the kernel has refused by itself.
    async fn notice(self: Arc<Self>, resets: UdpSocket) {
        let mut packet = [0; 64];
        while let Ok((_, sender)) = resets.recv_from(&mut packet).await {
            let tcp = tcp_offset(sender.is_ipv4());
            let port = u16::from_be_bytes([packet[tcp], packet[tcp + 1]]);
            // Tollbar itself tries the served port until the server listens.
            if port != 0 && Some(port) != self.served_port {
                (self.on_refusal)(self.names.destination(SocketAddr::new(sender.ip(), port)));
            }
        }
    }
}
