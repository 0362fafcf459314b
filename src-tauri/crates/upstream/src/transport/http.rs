//! Messages over Streamable HTTP, or over the older HTTP+SSE: a POST for each, with replies on its
//! response or on a stream.
//!
//! A failure is [`Failure::NotSent`] only when no connection was made, or when the server turned the
//! session away unread.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, redirect};
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;
use tokio_util::io::StreamReader;
use tokio_util::sync::CancellationToken;
use tollbar_mcp::{Revision, headers, message};
use url::{Host, Url};

use super::MAX_MESSAGE_BYTES;
use super::events::Events;
use crate::connection::{Connection, Outgoing};
use crate::{Endpoint, Failure, LaunchError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const NOTIFICATION_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Http {
    client: reqwest::Client,
    url: Url,
    connection: Arc<Connection>,
    session: OnceLock<HeaderValue>,
    revision: OnceLock<Revision>,
    /// Where HTTP+SSE takes messages.
    messages_url: OnceLock<Url>,
    /// Ends the standing streams.
    closing: CancellationToken,
}

/// The URL without the parts that may hold a secret.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(Some(&error as &dyn Error), |error| (*error).source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

impl Http {
    pub fn new(url: Url, endpoint: &Endpoint, connection: Arc<Connection>) -> Result<Arc<Http>, LaunchError> {
        let unusable = |cause: String| LaunchError::Unreachable { url: shown(&url), cause };
        let mut secret_headers = HeaderMap::new();
        for (name, value) in &endpoint.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, mut value) = header.ok_or_else(|| unusable(format!("the header {name} is not valid")))?;
            value.set_sensitive(true);
            secret_headers.insert(name, value);
        }
        // Another origin must not get the headers, and only 307 and 308 keep a POST's body.
        let origin = url.origin();
        let policy = redirect::Policy::custom(move |attempt| {
            let is_safe = attempt.url().origin() == origin && matches!(attempt.status().as_u16(), 307 | 308);
            if is_safe && attempt.previous().len() < 5 { attempt.follow() } else { attempt.stop() }
        });
        let mut builder = reqwest::Client::builder().default_headers(secret_headers).redirect(policy);
        builder = builder.retry(reqwest::retry::never()).connect_timeout(CONNECT_TIMEOUT);
        // Servers close idle connections after as little as five seconds. A call sent on one just then
        // would fail, and could not be sent again.
        builder = builder.pool_idle_timeout(Duration::from_secs(2));
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|error| unusable(cause(error)))?;
        let (session, revision, messages_url, closing) = Default::default();
        Ok(Arc::new(Http { client, url, connection, session, revision, messages_url, closing }))
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Runs until the connection is retired.
    pub async fn send_all(self: Arc<Self>, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) {
        loop {
            let message = tokio::select! {
                message = outgoing.recv() => message,
                () = self.connection.retired() => {
                    outgoing.close();
                    outgoing.recv().await
                }
            };
            let Some(mut message) = message else { return };
            match message.request.take() {
                Some((id, _)) if !self.connection.is_open() => {
                    self.connection.settle(id, Err(Failure::NotSent("the connection has closed".into())))
                }
                Some((id, abandoned)) => drop(tokio::spawn(self.clone().call(id, message, abandoned))),
                // In the stateless revision, closing a request's stream is what cancels it.
                None if self.revision.get().is_some_and(|revision| revision.is_stateless()) => {}
                // Waited for, so that no request overtakes `notifications/initialized`.
                None => drop(self.post(message.text, message.headers).timeout(NOTIFICATION_TIMEOUT).send().await),
            }
        }
    }

    fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        let mut request = self.client.request(method, url.clone());
        if let Some(session) = self.session.get() {
            request = request.header(headers::SESSION, session);
        }
        match self.revision.get().filter(|revision| !revision.is_stateless()) {
            Some(revision) => request.header(headers::REVISION, revision.as_str()),
            None => request,
        }
    }

    fn post(&self, text: String, headers: Vec<(String, String)>) -> RequestBuilder {
        let request = self.request(Method::POST, self.messages_url.get().unwrap_or(&self.url));
        let request =
            request.header("content-type", "application/json").header("accept", "application/json, text/event-stream");
        headers.into_iter().fold(request, |request, (name, value)| request.header(name, value)).body(text)
    }

    fn get_stream(&self, last_id: Option<&str>) -> RequestBuilder {
        let request = self.request(Method::GET, &self.url).header("accept", "text/event-stream");
        last_id.into_iter().fold(request, |request, id| request.header("last-event-id", id))
    }

    async fn call(self: Arc<Self>, id: u64, message: Outgoing, abandoned: CancellationToken) {
        if abandoned.is_cancelled() {
            return;
        }
        let mut exchange = std::pin::pin!(self.exchange(id, message));
        let outcome = abandoned.run_until_cancelled(&mut exchange).await;
        if outcome.is_none() {
            // A stream ends just after its reply. Reading it to the end keeps its connection for the next call.
            let _ = tokio::time::timeout(Duration::from_millis(50), exchange).await;
        }
        if let Some(Err(failure)) = outcome {
            // Settled first, so that a handshake learns the cause before it sees the connection end.
            let is_gone = matches!(failure, Failure::NotSent(_));
            self.connection.settle(id, Err(failure));
            if is_gone {
                self.connection.retire();
            }
        }
    }

    async fn exchange(&self, id: u64, message: Outgoing) -> Result<(), Failure> {
        let had_session = self.session.get().is_some() || self.messages_url.get().is_some();
        let response = self.post(message.text, message.headers).send().await;
        let response = response
            .map_err(|error| if error.is_connect() { Failure::NotSent(cause(error)) } else { Failure::Crashed })?;
        let status = response.status();
        if let Some(session) = response.headers().get(headers::SESSION).filter(|_| status.is_success()) {
            let _ = self.session.set(session.clone());
        }
        if Events::is_carried_by(&response) {
            return self.follow(id, response).await;
        }

        let mut body = Vec::new();
        let reader =
            StreamReader::new(futures_util::TryStreamExt::map_err(response.bytes_stream(), std::io::Error::other));
        reader.take(MAX_MESSAGE_BYTES as u64).read_to_end(&mut body).await.map_err(|_| Failure::Crashed)?;
        if body.len() == MAX_MESSAGE_BYTES {
            return Err(Failure::TooLarge);
        }
        let body = super::lines::text(&body);
        if had_session && self.is_session_lost(status).await {
            return Err(Failure::NotSent("the server no longer knows the session".into()));
        }
        if status.is_success() && self.messages_url.get().is_some() {
            return Ok(());
        }
        if body.trim_start().starts_with('{') {
            self.connection.receive(&body, Some(id));
        }
        Err(if status.is_success() {
            Failure::unreadable("it holds no reply")
        } else {
            Failure::Status(status.as_u16())
        })
    }

    /// The spec says 404 for a session that is gone, and many servers say 400. A call that ran can end
    /// in either too, so a ping in the same session has to be turned away as well.
    async fn is_session_lost(&self, status: StatusCode) -> bool {
        let is_turned_away = |status| matches!(status, StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST);
        let ping = || self.post(message::request("0", "ping", "{}"), Vec::new()).timeout(NOTIFICATION_TIMEOUT).send();
        is_turned_away(status) && ping().await.is_ok_and(|response| response.status() == status)
    }

    /// A server may close a call's stream on purpose, for it to be resumed where it stopped.
    async fn follow(&self, id: u64, mut response: Response) -> Result<(), Failure> {
        let mut last_id = None;
        loop {
            let mut events = Events::new(response, self.connection.clone());
            events.relay(Some(id)).await;
            last_id = events.frames.last_id.or(last_id);
            if !self.connection.is_waiting(id) || last_id.is_none() || self.session.get().is_none() {
                return Err(Failure::Crashed);
            }
            tokio::time::sleep(events.frames.retry.max(Duration::from_millis(50))).await;
            response = self.reopen(last_id.as_deref()).await.filter(Events::is_carried_by).ok_or(Failure::Crashed)?;
        }
    }

    /// A proxy's hiccup is not the end of a session, so it gets a second try.
    async fn reopen(&self, last_id: Option<&str>) -> Option<Response> {
        let is_passing = |status: StatusCode| status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        if let Some(response) =
            self.get_stream(last_id).send().await.ok().filter(|response| !is_passing(response.status()))
        {
            return Some(response);
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
        self.get_stream(last_id).send().await.ok()
    }

    /// Switches to HTTP+SSE: opens the one stream that carries every reply.
    pub async fn open_old_stream(self: &Arc<Self>) -> Result<(), Failure> {
        let response = self.get_stream(None).send().await.map_err(|error| Failure::NotSent(cause(error)))?;
        if !Events::is_carried_by(&response) {
            return Err(Failure::Status(response.status().as_u16()));
        }
        let mut events = Events::new(response, self.connection.clone());
        let endpoint = events
            .next()
            .await
            .filter(|(name, _)| name == "endpoint")
            .and_then(|(_, path)| self.url.join(path.trim()).ok());
        let endpoint = endpoint.filter(|endpoint| endpoint.origin() == self.url.origin());
        let _ = self
            .messages_url
            .set(endpoint.ok_or_else(|| Failure::unreadable("its stream names no endpoint on the same host"))?);
        let (connection, closing) = (self.connection.clone(), self.closing.clone());
        tokio::spawn(async move {
            let mut relay = std::pin::pin!(events.relay(None));
            // Calls that are being turned away get a moment to learn that they can be sent again.
            if closing.run_until_cancelled(&mut relay).await.is_none() {
                let _ = tokio::time::timeout(Duration::from_secs(1), relay).await;
            }
            connection.close();
        });
        Ok(())
    }

    /// Called when the handshake has settled the revision, and before anything else is sent.
    pub fn settle_on(self: &Arc<Self>, revision: Revision) {
        let _ = self.revision.set(revision);
        if !revision.is_stateless() && self.messages_url.get().is_none() {
            tokio::spawn(self.closing.clone().run_until_cancelled_owned(self.clone().listen()));
        }
    }

    /// Keeps the stream for change notices open, if the server has one. Losing it for good is how a
    /// restart is noticed before a call is.
    async fn listen(self: Arc<Self>) {
        let (mut last_id, mut has_worked) = (None, false);
        while let Some(response) = self.reopen(last_id.as_deref()).await.filter(|response| {
            // 409: the server has not yet noticed that the last stream ended.
            Events::is_carried_by(response) || response.status() == StatusCode::CONFLICT
        }) {
            let mut events = Events::new(response, self.connection.clone());
            events.relay(None).await;
            (last_id, has_worked) = (events.frames.last_id.or(last_id), true);
            tokio::time::sleep(events.frames.retry.max(Duration::from_millis(250))).await;
        }
        if has_worked {
            self.connection.retire();
        }
    }

    pub async fn close(&self) {
        self.closing.cancel();
        if self.session.get().is_some() {
            let _ = self.request(Method::DELETE, &self.url).timeout(Duration::from_secs(1)).send().await;
        }
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
