//! What carries a connection's messages: a child's stdio, HTTP, or HTTP to a child.

mod client;
mod events;
pub mod frames;
mod http;
mod launch;
pub mod lines;
mod process;
mod redirects;
pub mod search_path;
mod tree;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

pub use http::{Http, shown};
pub use process::Process;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tollbar_confine::Sandbox;
use tollbar_mcp::MAX_RESULT_BYTES;
use url::Url;

use crate::confinement::Confined;
use crate::connection::{Connection, Outgoing};
use crate::{Endpoint, Launch, LaunchError, Log, PORT};

/// The largest result, and its envelope.
const MAX_MESSAGE_BYTES: usize = MAX_RESULT_BYTES + 256;

pub struct Transport {
    process: Option<Process>,
    pub http: Option<Arc<Http>>,
    connection: Arc<Connection>,
}

impl Transport {
    pub async fn open(
        mut launch: Option<Launch>,
        endpoint: Option<&Endpoint>,
        mut confined: Option<Confined>,
        log: &Arc<Log>,
        connection: Arc<Connection>,
        outgoing: mpsc::UnboundedReceiver<Outgoing>,
    ) -> Result<Transport, LaunchError> {
        let url = match endpoint {
            Some(endpoint) => Some(resolve(endpoint, launch.as_mut()).await?),
            None => None,
        };
        if let Some(confined) = &mut confined {
            confined.served_port = url.as_ref().and_then(Url::port_or_known_default);
        }
        let mut process = match &launch {
            Some(launch) => Some(Process::spawn(launch, confined.as_ref(), log).await?),
            None => None,
        };
        let mut http = None;
        if let Some((url, endpoint)) = url.zip(endpoint) {
            let sandbox = process.as_ref().and_then(Process::sandbox_with_network);
            http = Some(Http::new(url, endpoint, sandbox, connection.clone())?);
        }
        if let Some(http) = &http {
            process.iter_mut().for_each(Process::log_stdout);
            tokio::spawn(http.clone().send_all(outgoing));
        } else if let Some(process) = &mut process {
            process.speak_on_stdio(connection.clone(), outgoing);
        }
        Ok(Transport {
            process,
            http,
            connection,
        })
    }

    pub fn sandbox(&self) -> Option<Arc<Sandbox>> {
        self.process.as_ref()?.sandbox.clone()
    }

    /// Resolves once a launched server's port takes connections.
    pub fn listening(&self) -> impl Future<Output = ()> + use<> {
        let url = self
            .http
            .as_ref()
            .filter(|_| self.process.is_some())
            .map(|http| http.url().clone());
        let sandbox = self
            .process
            .as_ref()
            .and_then(Process::sandbox_with_network);
        async move {
            let Some(url) = url else { return };
            loop {
                let is_listening = match &sandbox {
                    Some(sandbox) => sandbox.connect().await.is_ok(),
                    None => takes_connections(&url).await,
                };
                if is_listening {
                    return;
                }
                tokio::time::sleep(Duration::from_millis(25)).await;
            }
        }
    }

    /// Resolves once the server has exited, or the connection has been retired.
    pub async fn ended(&mut self) {
        let exited = async { Some(self.process.as_mut()?.exited().await) };
        tokio::select! {
            Some(_) = exited => {}
            () = self.connection.retired() => {}
        }
    }

    /// Tells how the server ended. Calls to a remote server that are under way finish by themselves,
    /// unless the caller has closed the connection.
    pub async fn end(mut self) -> LaunchError {
        self.connection.retire();
        if let Some(http) = &self.http {
            http.close().await;
        }
        let Some(process) = self.process.take() else {
            return LaunchError::Disconnected;
        };
        let exit = process.end().await;
        self.connection.close();
        exit
    }
}

/// The URL to connect to. A launched server is told its port, and to listen on loopback alone, where
/// nobody can reach it past the paywall.
async fn resolve(endpoint: &Endpoint, launch: Option<&mut Launch>) -> Result<Url, LaunchError> {
    let unusable = |cause: &dyn std::fmt::Display| LaunchError::Unreachable {
        url: "its URL".into(),
        cause: cause.to_string(),
    };
    let mut url = endpoint.url.clone();
    if url.contains(PORT) {
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .await
            .and_then(|listener| listener.local_addr());
        url = url.replace(
            PORT,
            &free.map_err(|error| unusable(&error))?.port().to_string(),
        );
    }
    let url = Url::parse(&url).map_err(|error| unusable(&error))?;
    if let Some(launch) = launch {
        let port = url.port_or_known_default().unwrap_or_default();
        if !tollbar_http::is_loopback(&url) {
            return Err(LaunchError::Unreachable {
                url: shown(&url),
                cause: "a launched server's URL must be on localhost".into(),
            });
        }
        if takes_connections(&url).await {
            return Err(LaunchError::PortTaken(port));
        }
        launch.env.entry("PORT".into()).or_insert(PORT.into());
        launch
            .env
            .entry("HOST".into())
            .or_insert(Ipv4Addr::LOCALHOST.to_string());
        launch.fill_in(PORT, &port.to_string());
    }
    Ok(url)
}

async fn takes_connections(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    TcpStream::connect((host, url.port_or_known_default().unwrap_or_default()))
        .await
        .is_ok()
}
