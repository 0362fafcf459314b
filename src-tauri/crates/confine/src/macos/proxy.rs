//! An HTTP proxy on loopback, for one sandbox. It takes `CONNECT` and plain requests, connects where
//! the rule allows, and reports the rest.
//!
//! Any program on the computer can reach its port, so each request must hold this sandbox's token.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HOST, HeaderValue, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION};
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, StatusCode, Uri};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio_util::sync::DropGuard;
use url::Host;

use crate::outbound::{self, RUNTIME, Tasks};
use crate::rule::own_networks;
use crate::{Destination, Grants, OnRefusal};

const USER: &str = "tollbar";
/// Programs differ in which of these they read.
const URL_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];

type Response = hyper::Response<Either<Incoming, Full<Bytes>>>;

/// Dropping it closes its port and its connections.
pub struct Proxy {
    port: u16,
    token: String,
    _stop: DropGuard,
}

struct Shared {
    grants: Grants,
    on_refusal: OnRefusal,
    /// Of the right `Proxy-Authorization` header. Hashes are compared in constant time.
    credentials: blake3::Hash,
    tasks: Tasks,
}

/// A `CONNECT` that has been accepted.
struct Tunnel {
    inside: OnUpgrade,
    outside: TcpStream,
}

enum Failure {
    NoToken,
    NoDestination,
    Refused(Destination),
    Unreachable(io::Error),
}

impl Proxy {
    pub fn start(grants: Grants, on_refusal: OnRefusal) -> io::Result<Proxy> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let token = format!("{:032x}", rand::random::<u128>());
        let (tasks, _stop) = Tasks::new();
        let shared = Arc::new(Shared {
            grants,
            on_refusal,
            credentials: blake3::hash(authorization(&token).as_bytes()),
            tasks: tasks.clone(),
        });
        let _runtime = RUNTIME.enter();
        tasks.accept(TcpListener::from_std(listener)?, move |inside| {
            shared.clone().serve(inside)
        });
        Ok(Proxy { port, token, _stop })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The variables that send a server's requests here.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let url = format!("http://{USER}:{}@127.0.0.1:{}", self.token, self.port);
        let mut variables = Vec::from(URL_VARIABLES.map(|name| (name, url.clone())));
        // Without this, Node's `fetch` ignores the others.
        variables.push(("NODE_USE_ENV_PROXY", "1".into()));
        variables
    }
}

fn authorization(token: &str) -> String {
    let pair = format!("{USER}:{token}");
    format!("Basic {}", data_encoding::BASE64.encode(pair.as_bytes()))
}

impl Shared {
    async fn serve(self: Arc<Self>, inside: TcpStream) -> io::Result<()> {
        let tunnel = Mutex::new(None);
        let service = hyper::service::service_fn(|request| async {
            let answer = self.answer(request, &tunnel).await;
            Ok::<_, Infallible>(answer.unwrap_or_else(Failure::into_response))
        });
        // With a timer, a connection that sends no request is closed.
        hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .preserve_header_case(true)
            .serve_connection(TokioIo::new(inside), service)
            .with_upgrades()
            .await
            .map_err(io::Error::other)?;

        let Some(mut tunnel) = tunnel.into_inner() else {
            return Ok(());
        };
        let inside = tunnel.inside.await.map_err(io::Error::other)?;
        outbound::copy(&mut TokioIo::new(inside), &mut tunnel.outside).await
    }

    async fn answer(
        &self,
        mut request: Request<Incoming>,
        tunnel: &Mutex<Option<Tunnel>>,
    ) -> Result<Response, Failure> {
        let given = request.headers_mut().remove(PROXY_AUTHORIZATION);
        if given.map(|given| blake3::hash(given.as_bytes())) != Some(self.credentials) {
            return Err(Failure::NoToken);
        }
        let destination = destination_of(request.method(), request.uri());
        let outside = self
            .dial(destination.ok_or(Failure::NoDestination)?)
            .await?;
        if request.method() != Method::CONNECT {
            let forwarded = self.forward(request, outside).await;
            return forwarded.map_err(|error| io::Error::other(error).into());
        }
        let inside = hyper::upgrade::on(request);
        *tunnel.lock() = Some(Tunnel { inside, outside });
        Ok(text(StatusCode::OK, String::new()))
    }

    /// A name is resolved once, and only the addresses that passed the rule are dialled.
    async fn dial(&self, destination: Destination) -> Result<TcpStream, Failure> {
        let port = destination.port();
        let mut addresses: Vec<SocketAddr> = match destination.host() {
            _ if destination.is_localhost() => vec![(Ipv4Addr::LOCALHOST, port).into()],
            Host::Ipv4(address) => vec![(*address, port).into()],
            Host::Ipv6(address) => vec![(*address, port).into()],
            Host::Domain(name) if self.grants.may_look_up(name) => {
                lookup_host((name.as_str(), port)).await?.collect()
            }
            Host::Domain(_) => Vec::new(),
        };
        let own_networks = own_networks()?;
        let name = destination.name();
        addresses.retain(|address| self.grants.allows(name, *address, &own_networks));
        if addresses.is_empty() {
            (self.on_refusal)(destination.clone());
            return Err(Failure::Refused(destination));
        }
        Ok(outbound::dial(&addresses).await?)
    }

    /// Each request gets a connection of its own, since the next may be for another host.
    async fn forward(
        &self,
        mut request: Request<Incoming>,
        outside: TcpStream,
    ) -> hyper::Result<Response> {
        let uri = std::mem::take(request.uri_mut());
        if let Some(path) = uri.path_and_query() {
            *request.uri_mut() = path.clone().into();
        }
        let headers = request.headers_mut();
        headers.remove("proxy-connection");
        if let Some(host) = uri.authority().and_then(|it| it.as_str().parse().ok()) {
            headers.entry(HOST).or_insert(host);
        }
        let (mut sender, connection) = hyper::client::conn::http1::Builder::new()
            .preserve_header_case(true)
            .handshake(TokioIo::new(outside))
            .await?;
        self.tasks.spawn(connection);
        Ok(sender.send_request(request).await?.map(Either::Left))
    }
}

/// `None` unless it is `CONNECT HOST:PORT`, or a request for a whole `http` URL.
fn destination_of(method: &Method, uri: &Uri) -> Option<Destination> {
    let port = match uri.scheme_str() {
        None if method == Method::CONNECT => uri.port_u16()?,
        Some("http") if method != Method::CONNECT => uri.port_u16().unwrap_or(80),
        _ => return None,
    };
    format!("{}:{port}", uri.host()?).parse().ok()
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Unreachable(error)
    }
}

impl Failure {
    fn into_response(self) -> Response {
        match self {
            Failure::NoToken => {
                let mut response = text(StatusCode::PROXY_AUTHENTICATION_REQUIRED, String::new());
                // Git sends its credentials only once it has been asked for them.
                let challenge = HeaderValue::from_static("Basic realm=\"Tollbar\"");
                response.headers_mut().insert(PROXY_AUTHENTICATE, challenge);
                response
            }
            Failure::NoDestination => text(
                StatusCode::BAD_REQUEST,
                "This proxy takes CONNECT HOST:PORT, or a request for an http URL.".into(),
            ),
            Failure::Refused(destination) => text(
                StatusCode::FORBIDDEN,
                format!("This server may not connect to {destination}."),
            ),
            Failure::Unreachable(error) => text(
                StatusCode::BAD_GATEWAY,
                format!("The host could not be reached: {error}."),
            ),
        }
    }
}

fn text(status: StatusCode, body: String) -> Response {
    let mut response = Response::new(Either::Right(body.into()));
    *response.status_mut() = status;
    response
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    /// A proxy, one loopback listener that it may reach, and one that it may not.
    struct Scene {
        proxy: Proxy,
        granted: TcpListener,
        other: TcpListener,
        refused: Arc<Mutex<Vec<String>>>,
    }

    impl Scene {
        async fn new() -> Scene {
            let granted = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let grants = Grants {
                hosts: vec![granted.local_addr().unwrap().into()],
                ..Grants::default()
            };
            let refused = Arc::new(Mutex::new(Vec::new()));
            let noted = refused.clone();
            let on_refusal = move |refused: Destination| noted.lock().push(refused.to_string());
            Scene {
                proxy: Proxy::start(grants, Arc::new(on_refusal)).unwrap(),
                granted,
                other: TcpListener::bind("127.0.0.1:0").await.unwrap(),
                refused,
            }
        }

        async fn connect(&self) -> TcpStream {
            let address = (Ipv4Addr::LOCALHOST, self.proxy.port);
            TcpStream::connect(address).await.unwrap()
        }

        async fn send(&self, client: &mut TcpStream, line: &str) {
            send_with(client, line, &authorization(&self.proxy.token)).await;
        }
    }

    fn address(listener: &TcpListener) -> SocketAddr {
        listener.local_addr().unwrap()
    }

    async fn send_with(client: &mut TcpStream, line: &str, credentials: &str) {
        let head = format!("{line} HTTP/1.1\r\nProxy-Authorization: {credentials}\r\n\r\n");
        client.write_all(head.as_bytes()).await.unwrap();
    }

    async fn read_head(stream: &mut TcpStream) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(stream.read_u8().await.unwrap().into());
        }
        head
    }

    async fn status(stream: &mut TcpStream) -> String {
        read_head(stream).await["HTTP/1.1 ".len()..][..3].into()
    }

    fn was_reached(listener: TcpListener) -> bool {
        listener.into_std().unwrap().accept().is_ok()
    }

    #[tokio::test]
    async fn a_tunnel_carries_bytes_both_ways_until_the_proxy_is_dropped() {
        let scene = Scene::new().await;
        let mut client = scene.connect().await;
        let line = format!("CONNECT localhost:{}", address(&scene.granted).port());
        scene.send(&mut client, &line).await;
        client.write_u8(1).await.unwrap();
        assert_eq!(status(&mut client).await, "200");

        let (mut host, _) = scene.granted.accept().await.unwrap();
        assert_eq!(host.read_u8().await.unwrap(), 1);
        host.write_u8(2).await.unwrap();
        assert_eq!(client.read_u8().await.unwrap(), 2);

        drop(scene.proxy);
        assert!(client.read_u8().await.is_err());
    }

    #[tokio::test]
    async fn each_plain_request_is_judged_and_passed_on_without_the_token() {
        let scene = Scene::new().await;
        let granted = address(&scene.granted);
        let mut client = scene.connect().await;
        scene
            .send(&mut client, &format!("GET http://{granted}/a?b"))
            .await;
        let (mut host, _) = scene.granted.accept().await.unwrap();
        let expected = format!("GET /a?b HTTP/1.1\r\nhost: {granted}\r\n\r\n");
        assert_eq!(read_head(&mut host).await, expected);
        host.write_all(b"HTTP/1.1 204 No Content\r\n\r\n")
            .await
            .unwrap();
        assert_eq!(status(&mut client).await, "204");

        let other = address(&scene.other);
        scene
            .send(&mut client, &format!("GET http://{other}/"))
            .await;
        assert_eq!(status(&mut client).await, "403");
        assert!(!was_reached(scene.other));
    }

    #[tokio::test]
    async fn no_spelling_reaches_a_port_that_is_not_granted_and_each_is_reported() {
        let scene = Scene::new().await;
        let port = address(&scene.other).port();
        let hosts = [
            "127.0.0.1",
            "LocalHost.",
            "2130706433",
            "[::ffff:127.0.0.1]",
        ];
        for host in hosts {
            let mut client = scene.connect().await;
            scene
                .send(&mut client, &format!("CONNECT {host}:{port}"))
                .await;
            assert_eq!(status(&mut client).await, "403", "{host}");
        }
        assert_eq!(
            *scene.refused.lock(),
            hosts.map(|_| format!("localhost:{port}"))
        );
        assert!(!was_reached(scene.other));
    }

    #[tokio::test]
    async fn another_sandboxs_token_reaches_nothing_and_reports_nothing() {
        let scene = Scene::new().await;
        let anothers = authorization(&Scene::new().await.proxy.token);
        for listener in [&scene.granted, &scene.other] {
            for credentials in ["", &anothers] {
                let mut client = scene.connect().await;
                send_with(
                    &mut client,
                    &format!("CONNECT {}", address(listener)),
                    credentials,
                )
                .await;
                assert_eq!(status(&mut client).await, "407");
            }
        }
        assert!(scene.refused.lock().is_empty());
        assert!(!was_reached(scene.granted));
    }

    #[tokio::test]
    async fn curl_finds_the_proxy_and_its_token_in_the_variables() {
        let scene = Scene::new().await;
        let port = address(&scene.other).port();
        let output = tokio::process::Command::new("curl")
            .args([
                "-q",
                "-s",
                "--max-time",
                "20",
                &format!("http://127.0.0.1:{port}/"),
            ])
            .env_clear()
            .envs(scene.proxy.variables())
            .output();
        let said = String::from_utf8(output.await.unwrap().stdout).unwrap();
        assert_eq!(
            said,
            format!("This server may not connect to localhost:{port}.")
        );
    }

    #[test]
    fn a_destination_is_read_only_from_a_tunnel_or_a_whole_http_url() {
        for (method, uri, expected) in [
            (Method::CONNECT, "Example.com:443", Some("example.com:443")),
            (Method::GET, "http://example.com/", Some("example.com:80")),
            (Method::GET, "http://a.test@b.test:81/", Some("b.test:81")),
            (Method::CONNECT, "example.com", None),
            (Method::CONNECT, "$(id).test:443", None),
            (Method::GET, "https://example.com/", None),
            (Method::GET, "/", None),
        ] {
            let found = destination_of(&method, &uri.parse().unwrap());
            assert_eq!(found.map(|it| it.to_string()).as_deref(), expected, "{uri}");
        }
    }
}
