//! Carries a sandbox's connections to the outside, if the rule allows them, and reports the others.
//!
//! All relays share one thread, so that a server's downloads never slow a sale.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::channel::Role;
use super::dns::Names;
use super::network::tcp_offset;
use crate::rule::own_networks;
use crate::{Destination, Grants, OnRefusal};

/// For one sandbox. Further connections wait, so that no server uses up Tollbar's open files.
const MAX_CONNECTIONS: usize = 512;
const MAX_LOOKUPS: usize = 16;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const BUFFER_BYTES: usize = 32 << 10;
/// After an error such as having no files left to open.
const ERROR_PAUSE: Duration = Duration::from_millis(100);
/// The server's own keep-alives end at the relay.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("relay")
        .enable_all()
        .build();
    runtime.expect("the system has threads to give")
});

/// Dropping it closes the sandbox's connections.
pub struct Relay {
    _stop: DropGuard,
}

struct Shared {
    grants: Grants,
    names: Names,
    served_port: Option<u16>,
    on_refusal: OnRefusal,
    connections: Arc<Semaphore>,
    stop: CancellationToken,
}

impl Relay {
    pub fn start(
        sockets: Vec<(Role, OwnedFd)>,
        grants: Grants,
        served_port: Option<u16>,
        on_refusal: OnRefusal,
    ) -> io::Result<Relay> {
        let _runtime = RUNTIME.enter();
        let shared = Arc::new(Shared {
            names: Names::new(grants.clone()),
            grants,
            served_port,
            on_refusal,
            connections: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            stop: CancellationToken::new(),
        });
        let relay = Relay {
            _stop: shared.stop.clone().drop_guard(),
        };
        for (role, socket) in sockets {
            SockRef::from(&socket).set_nonblocking(true)?;
            let task = shared.clone();
            match role {
                Role::TcpListener => {
                    shared.spawn(task.accept(TcpListener::from_std(socket.into())?))
                }
                Role::Dns => shared.spawn(task.answer(UdpSocket::from_std(socket.into())?)),
                // A raw socket is read just as a UDP one is.
                Role::Resets => shared.spawn(task.notice(UdpSocket::from_std(socket.into())?)),
                Role::Stdin => {}
            }
        }
        Ok(relay)
    }
}

impl Shared {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        RUNTIME.spawn(self.stop.clone().run_until_cancelled_owned(task));
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        while let Ok(permit) = self.connections.clone().acquire_owned().await {
            let Ok((mut inside, _)) = listener.accept().await else {
                sleep(ERROR_PAUSE).await;
                continue;
            };
            let shared = self.clone();
            self.spawn(async move {
                if shared.carry(&mut inside).await.is_err() {
                    // A reset tells the server that this is a failure, and not an empty answer.
                    let _ = SockRef::from(&inside).set_linger(Some(Duration::ZERO));
                }
                drop(permit);
            });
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

        // Either loopback address means this computer, on which a service may listen at just one.
        let addresses = if Destination::from(asked).is_localhost() {
            let ipv4 = (Ipv4Addr::LOCALHOST, asked.port());
            let ipv6 = (Ipv6Addr::LOCALHOST, asked.port());
            vec![ipv4.into(), ipv6.into()]
        } else {
            vec![asked]
        };
        let mut outside = timeout(CONNECT_TIMEOUT, TcpStream::connect(&*addresses)).await??;
        SockRef::from(&outside).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEP_ALIVE))?;
        outside.set_nodelay(true)?;
        inside.set_nodelay(true)?;
        tokio::io::copy_bidirectional_with_sizes(inside, &mut outside, BUFFER_BYTES, BUFFER_BYTES)
            .await
            .map(drop)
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
            self.spawn(async move {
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
