//! Sends HTTP requests to a server, over the network or into its sandbox.

use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use hyper::Uri;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use reqwest::header::HeaderMap;
use reqwest::{Body, Method, Request, RequestBuilder, Response, ResponseBuilderExt, redirect};
use tokio::net::TcpStream;
use tollbar_confine::Sandbox;
use tollbar_http::cause;
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Servers close idle connections after as little as five seconds. A call sent on one just then would
/// fail, and could not be sent again.
const IDLE_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Client {
    network: reqwest::Client,
    /// The owner's, which go with every request.
    headers: HeaderMap,
    /// reqwest cannot be given a socket, and a sandbox's port is reached through one that it hands out.
    sandbox: Option<legacy::Client<SandboxConnector, Body>>,
}

pub enum SendError {
    /// No connection was made. Holds the cause.
    NotConnected(String),
    /// The server may have read the request.
    Interrupted,
}

impl Client {
    /// `sandbox` is one with a network of its own. On failure, gives the cause.
    pub fn new(
        url: &Url,
        headers: HeaderMap,
        sandbox: Option<Arc<Sandbox>>,
    ) -> Result<Client, String> {
        let builder = || {
            tollbar_http::client_for(url)
                .default_headers(headers.clone())
                .redirect(redirect::Policy::none())
                .retry(reqwest::retry::never())
                .connect_timeout(CONNECT_TIMEOUT)
                .pool_idle_timeout(IDLE_TIMEOUT)
        };
        let network = match builder().build() {
            // Plain HTTP works on a computer that has no certificates.
            Err(_) if url.scheme() == "http" => builder().tls_certs_only([]).build(),
            built => built,
        };
        if sandbox.is_some() && url.scheme() != "http" {
            return Err("a confined server's URL must start with http://".into());
        }
        let sandbox = sandbox.map(|sandbox| {
            legacy::Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(IDLE_TIMEOUT)
                .build(SandboxConnector(sandbox))
        });
        Ok(Client {
            network: network.map_err(cause)?,
            headers,
            sandbox,
        })
    }

    pub fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.network.request(method, url)
    }

    pub async fn execute(&self, mut request: Request) -> Result<Response, SendError> {
        let Some(sandbox) = &self.sandbox else {
            return Ok(self.network.execute(request).await?);
        };
        for (name, value) in &self.headers {
            request.headers_mut().entry(name).or_insert(value.clone());
        }
        let url = request.url().clone();
        let time_limit = request.timeout().copied();
        let answer = sandbox.request(request.try_into()?);
        let answer = match time_limit {
            Some(limit) => tokio::time::timeout(limit, answer).await,
            None => Ok(answer.await),
        };
        let (head, body) = answer.map_err(|_| SendError::Interrupted)??.into_parts();
        let response = hyper::Response::builder().status(head.status).url(url);
        let mut response = response
            .body(Body::wrap(body))
            .map_err(|_| SendError::Interrupted)?;
        *response.headers_mut() = head.headers;
        Ok(response.into())
    }
}

impl From<reqwest::Error> for SendError {
    fn from(error: reqwest::Error) -> SendError {
        if error.is_connect() {
            SendError::NotConnected(cause(error))
        } else {
            SendError::Interrupted
        }
    }
}

impl From<legacy::Error> for SendError {
    fn from(error: legacy::Error) -> SendError {
        if error.is_connect() {
            SendError::NotConnected("nothing listens at its port".into())
        } else {
            SendError::Interrupted
        }
    }
}

#[derive(Clone)]
struct SandboxConnector(Arc<Sandbox>);

impl tower_service::Service<Uri> for SandboxConnector {
    type Response = TokioIo<TcpStream>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        let sandbox = self.0.clone();
        Box::pin(async move { sandbox.connect().await.map(TokioIo::new) })
    }
}
