//! A port and the routes behind it. Connections are limited in number and in time.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::{Request, StatusCode, Uri};
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use futures_util::FutureExt;
use futures_util::future::{Either, ready};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::DropGuard;

use crate::address::Reach;
use crate::gateway::Gateway;
use crate::limits::connections::{ConnectionLimit, ConnectionPermit, Upload};
use crate::listener::Listener;
use crate::mcp::{Endpoint, Shortcut};
use crate::{auth, oauth, pages, probe, webhook};

const MAX_HEADER_BYTES: usize = 32 << 10;
/// Also ends idle connections. Proxies keep theirs for up to 90 seconds, and must be the first to close.
const HEADER_TIMEOUT: Duration = Duration::from_secs(100);
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

/// A listener's port. Dropping it closes the port, and requests under way are still answered.
pub struct OpenPort {
    pub port: u16,
    pub origin: String,
    open: DropGuard,
    accepting: JoinHandle<TcpListener>,
}

impl OpenPort {
    pub async fn bind(
        gateway: Arc<Gateway>,
        reach: Reach,
        address: SocketAddr,
    ) -> io::Result<OpenPort> {
        OpenPort::on(TcpListener::bind(address).await?, &gateway, reach)
    }

    /// The port is never free meanwhile, so no other program can end up behind the owner's tunnel.
    pub async fn readdress(self, gateway: Arc<Gateway>, reach: Reach) -> io::Result<OpenPort> {
        drop(self.open);
        OpenPort::on(self.accepting.await?, &gateway, reach)
    }

    /// Returns once the port is free again.
    pub async fn close(self) {
        drop(self.open);
        let _ = self.accepting.await;
    }

    fn on(socket: TcpListener, gateway: &Gateway, reach: Reach) -> io::Result<OpenPort> {
        let port = socket.local_addr()?.port();
        let listener = Listener::new(gateway.sales.clone(), gateway.shared.clone(), reach, port);
        let listener = Arc::new(listener);
        let routes = routes(gateway, listener.clone());
        Ok(OpenPort {
            port,
            origin: listener.origin().to_owned(),
            open: listener.closing.clone().drop_guard(),
            accepting: tokio::spawn(accept(socket, listener, routes)),
        })
    }
}

#[derive(Clone)]
struct Routes {
    router: Router,
    /// Takes calls ahead of the router, unless they must pass its layer.
    calls: Option<Arc<Endpoint>>,
}

fn routes(gateway: &Gateway, listener: Arc<Listener>) -> Routes {
    let endpoint = Endpoint::new(listener.clone(), gateway.callers.clone());
    let oauth = oauth::routes(listener.clone());
    let router = pages::routes()
        .route("/webhooks/{mode}/{rail}", post(webhook::receive))
        .route(probe::HEALTH_PATH, get(probe::health))
        .route("/probe/{token}", get(probe::echo))
        .fallback(pages::not_found)
        .with_state(listener)
        .merge(endpoint.routes())
        .merge(oauth);
    // A layer costs every request something, so it is there only when it has work.
    if gateway.sales.successors.may_be_forgotten() {
        let reinstating = from_fn_with_state(gateway.sales.clone(), auth::reinstate_sent_key);
        Routes {
            router: router.layer(reinstating),
            calls: None,
        }
    } else {
        Routes {
            router,
            calls: Some(endpoint),
        }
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

async fn accept(socket: TcpListener, listener: Arc<Listener>, routes: Routes) -> TcpListener {
    let mut limit = ConnectionLimit::default();
    while let Some(accepted) = listener.closing.run_until_cancelled(socket.accept()).await {
        let Ok((stream, _)) = accepted else {
            // Out of file descriptors, most likely.
            limit.evict_oldest();
            tokio::time::sleep(Duration::from_millis(5)).await;
            continue;
        };
        if let Some(permit) = limit.admit(listener.closing.child_token()) {
            let serving = serve(stream, listener.clone(), routes.clone(), Arc::new(permit));
            listener.shared.tasks.spawn(serving);
        }
    }
    socket
}

async fn serve(
    stream: TcpStream,
    listener: Arc<Listener>,
    routes: Routes,
    permit: Arc<ConnectionPermit>,
) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(WRITE_TIMEOUT));

    let router = TowerToHyperService::new(routes.router);
    let has_asked = AtomicBool::new(false);
    let service = service_fn(|mut request: Request<Incoming>| {
        has_asked.store(true, Ordering::Relaxed);
        if let Some(uri) = without_closing_slash(request.uri()) {
            *request.uri_mut() = uri;
        }
        if let Err(reason) = listener.admit(request.headers(), request.uri().path())
            && !probe::takes_any_host(&listener, request.uri().path())
        {
            let refusal = (StatusCode::FORBIDDEN, reason).into_response();
            return Either::Right(ready(Ok::<_, Infallible>(refusal)));
        }
        let permit = permit.clone();
        let request = request.map(|body| Body::new(Upload { body, permit }));
        let shortcut = match &routes.calls {
            Some(calls) => calls.shortcut(request),
            None => Shortcut::None(request),
        };
        Either::Left(match shortcut {
            Shortcut::Taken(answer) => Either::Left(answer.map(Ok)),
            Shortcut::None(request) => Either::Right(router.call(request)),
        })
    });

    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_header_size(MAX_HEADER_BYTES);
    let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), service);
    let mut connection = std::pin::pin!(connection);
    let ended = permit.close.run_until_cancelled(connection.as_mut()).await;
    // A graceful end would wait for the rest of a first request's headers.
    if ended.is_none() && has_asked.load(Ordering::Relaxed) {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
