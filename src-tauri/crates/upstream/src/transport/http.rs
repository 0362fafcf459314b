//! Messages over Streamable HTTP, or over the older HTTP+SSE: a POST for each, with replies on its
//! response or on a stream.
//!
//! A failure is [`Failure::NotSent`] only when no connection was made, or when the server turned the
//! session away unread.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;
use tokio_util::io::StreamReader;
use tokio_util::sync::CancellationToken;
use tollbar_confine::Sandbox;
use tollbar_mcp::{Revision, headers, json, message};
use url::Url;

use super::MAX_MESSAGE_BYTES;
use super::client::{Client, SendError};
use super::events::Events;
use super::redirects::{self, is_same_server};
use crate::connection::{Connection, Outgoing};
use crate::{Endpoint, Failure, LaunchError};

const NOTIFICATION_TIMEOUT: Duration = Duration::from_secs(10);
/// How long an HTTP+SSE stream has to name its endpoint.
const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(5);
/// A longer error is a page, and no message.
const MAX_REJECTION_BYTES: usize = 2000;

pub struct Http {
    client: Client,
    url: Url,
    connection: Arc<Connection>,
    /// The last id that the server gave.
    session: Mutex<Option<HeaderValue>>,
    /// With the name that the server knows it by.
    revision: OnceLock<(Revision, &'static str)>,
    /// Where HTTP+SSE takes messages.
    messages_url: OnceLock<Url>,
    last_rejection: Mutex<Option<Rejection>>,
    /// Ends the standing streams.
    closing: CancellationToken,
}

/// An answer that was no success, with the owner's secrets masked.
struct Rejection {
    status: u16,
    redirect: Option<String>,
    said: String,
}

/// The URL without the parts that may hold a secret.
pub fn shown(url: &Url) -> String {
    tollbar_secrecy::without_secrets(url.as_str())
}

impl Http {
    pub fn new(
        url: Url,
        endpoint: &Endpoint,
        sandbox: Option<Arc<Sandbox>>,
        connection: Arc<Connection>,
    ) -> Result<Arc<Http>, LaunchError> {
        let unusable = |cause: String| LaunchError::Unreachable {
            url: shown(&url),
            cause,
        };
        let mut secret_headers = HeaderMap::new();
        for (name, value) in &endpoint.headers {
            let header = HeaderName::try_from(name)
                .ok()
                .zip(HeaderValue::try_from(value).ok());
            let (name, mut value) =
                header.ok_or_else(|| unusable(format!("the header {name} is not valid")))?;
            value.set_sensitive(true);
            secret_headers.insert(name, value);
        }
        Ok(Arc::new(Http {
            client: Client::new(&url, secret_headers, sandbox).map_err(unusable)?,
            url,
            connection,
            session: Mutex::default(),
            revision: OnceLock::new(),
            messages_url: OnceLock::new(),
            last_rejection: Mutex::default(),
            closing: CancellationToken::new(),
        }))
    }

    /// Tells the owner what is known about an answer with this status.
    pub fn explain(&self, status: u16) -> LaunchError {
        match self
            .last_rejection
            .lock()
            .take()
            .filter(|rejection| rejection.status == status)
        {
            Some(Rejection {
                redirect: Some(to), ..
            }) => LaunchError::Redirected { status, to },
            Some(Rejection { said, .. }) => LaunchError::Status { status, said },
            None => LaunchError::Status {
                status,
                said: String::new(),
            },
        }
    }

    fn note_rejection(&self, status: StatusCode, redirect: Option<Url>, body: &str) {
        let log = self.connection.log();
        let is_worth_showing = body.len() <= MAX_REJECTION_BYTES && !body.starts_with('<');
        let said = if is_worth_showing {
            log.mask(body)
        } else {
            String::new()
        };
        *self.last_rejection.lock() = Some(Rejection {
            status: status.as_u16(),
            redirect: redirect.map(|to| log.mask(&shown(&to))),
            said: format!(
                "{:.200}",
                said.split_whitespace().collect::<Vec<_>>().join(" ")
            ),
        });
    }

    pub fn has_session(&self) -> bool {
        self.session.lock().is_some()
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
            let Some(message) = message else { return };
            match message.request.clone() {
                Some((id, _)) if !self.connection.is_open() => self.connection.settle(
                    id,
                    Err(Failure::NotSent("the connection has closed".into())),
                ),
                Some((id, abandoned)) => {
                    drop(tokio::spawn(self.clone().call(id, message, abandoned)))
                }
                // In the stateless revision, closing a request's stream is what cancels it.
                None if self
                    .revision
                    .get()
                    .is_some_and(|(revision, _)| revision.is_stateless()) => {}
                // Waited for, so that no request overtakes `notifications/initialized`.
                None => drop(
                    self.send(
                        self.post(message.text, message.headers)
                            .timeout(NOTIFICATION_TIMEOUT),
                    )
                    .await,
                ),
            }
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, SendError> {
        redirects::send(&self.client, request).await
    }

    fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        let mut request = self.client.request(method, url.clone());
        if let Some(session) = self.session.lock().clone() {
            request = request.header(headers::SESSION, session);
        }
        match self
            .revision
            .get()
            .filter(|(revision, _)| !revision.is_stateless())
        {
            Some((_, name)) => request.header(headers::REVISION, *name),
            None => request,
        }
    }

    fn post(&self, text: String, headers: Vec<(String, String)>) -> RequestBuilder {
        let request = self.request(Method::POST, self.messages_url.get().unwrap_or(&self.url));
        let request = request
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        headers
            .into_iter()
            .fold(request, |request, (name, value)| {
                request.header(name, value)
            })
            .body(text)
    }

    fn get_stream(&self, last_id: Option<&str>) -> RequestBuilder {
        let request = self
            .request(Method::GET, &self.url)
            .header("accept", "text/event-stream");
        last_id
            .into_iter()
            .fold(request, |request, id| request.header("last-event-id", id))
    }

    async fn call(self: Arc<Self>, id: u64, message: Outgoing, abandoned: CancellationToken) {
        if !self.connection.is_still_wanted(&message) {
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
        let had_session = self.has_session() || self.messages_url.get().is_some();
        // Only the stateless revision adds headers. Some older servers open a session even for a probe of it.
        let is_stateless = !message.headers.is_empty();
        let response = self.send(self.post(message.text, message.headers)).await;
        let response = response.map_err(|error| match error {
            SendError::NotConnected(cause) => Failure::NotSent(cause),
            SendError::Interrupted => Failure::Crashed,
        })?;
        let status = response.status();
        if let Some(session) = response
            .headers()
            .get(headers::SESSION)
            .filter(|_| status.is_success() && !is_stateless)
        {
            *self.session.lock() = Some(session.clone());
        }
        if Events::is_carried_by(&response) {
            return self.follow(id, response).await;
        }

        let redirect = redirects::target(&response);
        let mut body = Vec::new();
        let reader = StreamReader::new(futures_util::TryStreamExt::map_err(
            response.bytes_stream(),
            std::io::Error::other,
        ));
        reader
            .take(MAX_MESSAGE_BYTES as u64)
            .read_to_end(&mut body)
            .await
            .map_err(|_| Failure::Crashed)?;
        if body.len() == MAX_MESSAGE_BYTES {
            return Err(Failure::TooLarge);
        }
        let body = super::lines::text(&body);
        let body = body.trim_start_matches('\u{feff}').trim_start();
        if had_session && self.is_session_lost(status).await {
            return Err(Failure::NotSent(
                "the server no longer knows the session".into(),
            ));
        }
        if status.is_success() && self.messages_url.get().is_some() {
            return Ok(());
        }
        self.receive_body(id, body);
        if !status.is_success() {
            self.note_rejection(status, redirect, body);
            return Err(Failure::Status(status.as_u16()));
        }
        // Some servers only accept a request here, and reply on the session's own stream.
        if status == StatusCode::ACCEPTED && had_session {
            return Ok(());
        }
        Err(Failure::unreadable("it holds no reply"))
    }

    /// A body is one message, or an array of them.
    fn receive_body(&self, id: u64, body: &str) {
        if body.starts_with('{') {
            self.connection.receive(body, Some(id));
        } else {
            for message in json::elements(body).unwrap_or_default() {
                self.connection.receive(message, Some(id));
            }
        }
    }

    /// The spec says 404 for a session that is gone, and many servers say 400. A call that ran can end
    /// in either too, so a ping in the same session has to be turned away as well.
    async fn is_session_lost(&self, status: StatusCode) -> bool {
        let is_turned_away =
            |status| matches!(status, StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST);
        let ping = || {
            self.send(
                self.post(message::request("0", "ping", "{}"), Vec::new())
                    .timeout(NOTIFICATION_TIMEOUT),
            )
        };
        is_turned_away(status)
            && ping()
                .await
                .is_ok_and(|response| response.status() == status)
    }

    /// A server may close a call's stream on purpose, for it to be resumed where it stopped.
    async fn follow(&self, id: u64, mut response: Response) -> Result<(), Failure> {
        let mut last_id = None;
        loop {
            let mut events = Events::new(response, self.connection.clone());
            // Some HTTP+SSE servers answer any request with their stream, and never read its body.
            if events.relay_until_endpoint(Some(id)).await.is_some() {
                return Err(Failure::unreadable("it answered with an HTTP+SSE stream"));
            }
            last_id = events.frames.last_id.or(last_id);
            if !self.connection.is_waiting(id) || last_id.is_none() || !self.has_session() {
                return Err(Failure::Crashed);
            }
            tokio::time::sleep(events.frames.retry.max(Duration::from_millis(50))).await;
            response = self
                .reopen(last_id.as_deref())
                .await
                .filter(Events::is_carried_by)
                .ok_or(Failure::Crashed)?;
        }
    }

    /// A proxy's hiccup is not the end of a session, so it gets a second try.
    async fn reopen(&self, last_id: Option<&str>) -> Option<Response> {
        let is_passing = |status: StatusCode| {
            status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS
        };
        if let Some(response) = self
            .send(self.get_stream(last_id))
            .await
            .ok()
            .filter(|response| !is_passing(response.status()))
        {
            return Some(response);
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
        self.send(self.get_stream(last_id)).await.ok()
    }

    /// Switches to HTTP+SSE: opens the one stream that carries every reply. False if the server has none.
    pub async fn open_old_stream(self: &Arc<Self>) -> Result<bool, Failure> {
        let Some(response) = self
            .send(self.get_stream(None))
            .await
            .ok()
            .filter(Events::is_carried_by)
        else {
            return Ok(false);
        };
        let mut events = Events::new(response, self.connection.clone());
        // The stream of a Streamable HTTP server never names an endpoint.
        let Ok(Some(path)) =
            tokio::time::timeout(ENDPOINT_TIMEOUT, events.relay_until_endpoint(None)).await
        else {
            return Ok(false);
        };
        let endpoint = self
            .url
            .join(path.trim())
            .ok()
            .filter(|endpoint| is_same_server(&self.url, endpoint));
        let endpoint = endpoint
            .ok_or_else(|| Failure::unreadable("its stream names no endpoint on the same host"))?;
        let _ = self.messages_url.set(endpoint);
        let connection = self.connection.clone();
        let closing = self.closing.clone();
        tokio::spawn(async move {
            let mut relay = std::pin::pin!(events.relay(None));
            // Calls that are being turned away get a moment to learn that they can be sent again.
            if closing.run_until_cancelled(&mut relay).await.is_none() {
                let _ = tokio::time::timeout(Duration::from_secs(1), relay).await;
            }
            connection.close();
        });
        Ok(true)
    }

    /// Called when the handshake has settled the revision, and before anything else is sent.
    pub fn settle_on(self: &Arc<Self>, revision: Revision, name: &'static str) {
        let _ = self.revision.set((revision, name));
        if !revision.is_stateless() && self.messages_url.get().is_none() {
            tokio::spawn(
                self.closing
                    .clone()
                    .run_until_cancelled_owned(self.clone().listen()),
            );
        }
    }

    /// Keeps the stream for change notices open, if the server has one. Losing it for good is how a
    /// restart is noticed before a call is.
    async fn listen(self: Arc<Self>) {
        let mut last_id = None;
        let mut has_worked = false;
        while let Some(response) = self.reopen(last_id.as_deref()).await.filter(|response| {
            // 409: the server has not yet noticed that the last stream ended.
            Events::is_carried_by(response) || response.status() == StatusCode::CONFLICT
        }) {
            let mut events = Events::new(response, self.connection.clone());
            events.relay(None).await;
            last_id = events.frames.last_id.or(last_id);
            has_worked = true;
            tokio::time::sleep(events.frames.retry.max(Duration::from_millis(250))).await;
        }
        if has_worked {
            self.connection.retire();
        }
    }

    pub async fn close(&self) {
        self.closing.cancel();
        if self.has_session() {
            let _ = self
                .send(
                    self.request(Method::DELETE, &self.url)
                        .timeout(Duration::from_secs(1)),
                )
                .await;
        }
    }
}
