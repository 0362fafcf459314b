//! A port and the routes behind it. Connections are limited in number and in patience.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::Router;
use axum::http::{Request, StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use futures_util::future::{Either, ready};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::seats::{Seat, Seats, Upload};
use crate::site::Site;
use crate::{Gateway, Reach, mcp, pay, probe};

const MAX_HEADER_BYTES: usize = 32 << 10;
/// Also ends idle connections. Proxies keep theirs for up to 90 seconds, and must be the first to close.
const HEADER_TIMEOUT: Duration = Duration::from_secs(100);
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

/// Dropping it closes the port. Requests under way are still answered.
pub struct Listener {
    pub port: u16,
    pub origin: String,
    open: DropGuard,
    accepting: JoinHandle<TcpListener>,
}

impl Listener {
    pub async fn bind(
        gateway: Arc<Gateway>,
        reach: Reach,
        address: SocketAddr,
    ) -> io::Result<Listener> {
        let socket = TcpListener::bind(address).await?;
        let port = socket.local_addr()?.port();
        Ok(Listener::on(socket, Site::new(gateway, reach, port), port))
    }

    fn on(socket: TcpListener, site: Site, port: u16) -> Listener {
        let (origin, closing) = (site.origin.clone(), site.closing.clone());
        Listener {
            port,
            origin,
            open: closing.clone().drop_guard(),
            accepting: tokio::spawn(accept(socket, Arc::new(site), closing)),
        }
    }

    /// The port is never free meanwhile, so no other program can end up behind the owner's tunnel.
    pub async fn readdress(self, gateway: Arc<Gateway>, reach: Reach) -> io::Result<Listener> {
        drop(self.open);
        Ok(Listener::on(
            self.accepting.await?,
            Site::new(gateway, reach, self.port),
            self.port,
        ))
    }

    /// Returns once the port is free again.
    pub async fn close(self) {
        drop(self.open);
        let _ = self.accepting.await;
    }
}

fn routes(site: Arc<Site>) -> Router {
    let endpoint = || post(mcp::post).get(mcp::get).delete(mcp::delete);
    let gateway = site.gateway.clone();
    let routes = Router::new()
        .route("/mcp/{server}", endpoint())
        .route("/mcp/{server}/402", endpoint())
        .route("/mcp/{server}/sse", get(mcp::open_old_stream))
        .route("/mcp/{server}/messages", post(mcp::post_to_old_stream))
        .route(probe::HEALTH_PATH, get(probe::health))
        .route("/probe/{token}", get(probe::echo))
        .merge(pay::routes())
        .fallback((
            StatusCode::NOT_FOUND,
            "There is nothing here. Servers are at /mcp/NAME, their prices at /s/NAME, and your credit at /account.\n",
        ))
        .with_state(site);
    // A layer costs every request something, and only a restore can have forgotten a key.
    if gateway.was_restored() {
        routes.layer(axum::middleware::from_fn_with_state(
            gateway,
            crate::successors::reinstate_sent_key,
        ))
    } else {
        routes
    }
}

/// People and clients add a slash to the end of an address, so every route is served with or without one.
fn without_closing_slash(uri: &Uri) -> Option<Uri> {
    let path = uri.path().strip_suffix('/')?.trim_end_matches('/');
    if path.is_empty() {
        return None;
    }
    match uri.query() {
        Some(query) => format!("{path}?{query}").parse().ok(),
        None => path.parse().ok(),
    }
}

async fn accept(socket: TcpListener, site: Arc<Site>, closing: CancellationToken) -> TcpListener {
    let (routes, mut seats) = (routes(site.clone()), Seats::default());
    while let Some(accepted) = closing.run_until_cancelled(socket.accept()).await {
        let Ok((stream, _)) = accepted else {
            // Out of file descriptors, most likely.
            seats.free_oldest();
            tokio::time::sleep(Duration::from_millis(5)).await;
            continue;
        };
        if let Some(seat) = seats.take(closing.child_token()) {
            site.gateway
                .tasks
                .spawn(serve(stream, site.clone(), routes.clone(), Arc::new(seat)));
        }
    }
    socket
}

async fn serve(stream: TcpStream, site: Arc<Site>, routes: Router, seat: Arc<Seat>) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(WRITE_TIMEOUT));
    let routes = TowerToHyperService::new(routes);
    let has_asked = AtomicBool::new(false);
    let answer = |request: Request<Incoming>| match site.admit(request.headers()) {
        Err(reason) if !probe::takes_any_host(&site, request.uri().path()) => Either::Right(ready(
            Ok::<_, Infallible>((StatusCode::FORBIDDEN, reason).into_response()),
        )),
        _ => Either::Left(routes.call(request.map(|body| Upload(body, seat.clone())))),
    };
    let service = service_fn(|mut request: Request<Incoming>| {
        has_asked.store(true, Relaxed);
        if let Some(uri) = without_closing_slash(request.uri()) {
            *request.uri_mut() = uri;
        }
        answer(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_header_size(MAX_HEADER_BYTES);
    let mut connection =
        std::pin::pin!(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
    // A graceful end would wait for the rest of a first request's headers.
    if seat
        .leave
        .run_until_cancelled(connection.as_mut())
        .await
        .is_none()
        && has_asked.load(Relaxed)
    {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
