//! Carries connections out of a sandbox, once the rule has allowed them.
//!
//! All sandboxes share one thread for this, so that a server's downloads never slow a sale.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::Destination;

/// For one sandbox. Further connections wait, so that no server uses up Tollbar's open files.
const MAX_CONNECTIONS: usize = 512;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const BUFFER_BYTES: usize = 32 << 10;
/// After an error such as having no files left to open.
pub const ERROR_PAUSE: Duration = Duration::from_millis(100);
/// The server's own keep-alives end at Tollbar.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("relay")
        .enable_all()
        .build();
    runtime.expect("the system has threads to give")
});

/// The tasks that serve one sandbox.
#[derive(Clone)]
pub struct Tasks {
    connections: Arc<Semaphore>,
    stop: CancellationToken,
}

impl Tasks {
    /// Dropping the guard ends the tasks.
    pub fn new() -> (Tasks, DropGuard) {
        let stop = CancellationToken::new();
        let guard = stop.clone().drop_guard();
        let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        (Tasks { connections, stop }, guard)
    }

    pub fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        RUNTIME.spawn(self.stop.clone().run_until_cancelled_owned(task));
    }

    /// Runs `serve` for each connection.
    pub fn accept<Serving: Future<Output: Send> + Send + 'static>(
        &self,
        listener: TcpListener,
        serve: impl Fn(TcpStream) -> Serving + Send + 'static,
    ) {
        let tasks = self.clone();
        self.spawn(async move {
            while let Ok(permit) = tasks.connections.clone().acquire_owned().await {
                let Ok((inside, _)) = listener.accept().await else {
                    sleep(ERROR_PAUSE).await;
                    continue;
                };
                let _ = inside.set_nodelay(true);
                let serving = serve(inside);
                tasks.spawn(async move {
                    serving.await;
                    drop(permit);
                });
            }
        });
    }
}

/// Connects to the first of these that answers.
pub async fn dial(allowed: &[SocketAddr]) -> io::Result<TcpStream> {
    let mut addresses = Vec::new();
    for address in allowed {
        // Either loopback address means this computer, on which a service may listen at just one.
        if Destination::from(*address).is_localhost() {
            addresses.push((Ipv4Addr::LOCALHOST, address.port()).into());
            addresses.push((Ipv6Addr::LOCALHOST, address.port()).into());
        } else {
            addresses.push(*address);
        }
    }
    let outside = timeout(CONNECT_TIMEOUT, TcpStream::connect(&*addresses)).await??;
    SockRef::from(&outside).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEP_ALIVE))?;
    outside.set_nodelay(true)?;
    Ok(outside)
}

/// Copies both ways, until both have ended.
pub async fn copy(
    inside: &mut (impl AsyncRead + AsyncWrite + Unpin),
    outside: &mut TcpStream,
) -> io::Result<()> {
    tokio::io::copy_bidirectional_with_sizes(inside, outside, BUFFER_BYTES, BUFFER_BYTES)
        .await
        .map(drop)
}
