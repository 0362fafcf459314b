//! Fetches the client ID metadata document of an app that is not well known.
//!
//! A stranger chooses the URL, so the request goes only to the public internet, follows no redirect, and is
//! bounded in size, time and number.

use std::hash::Hash;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;
use reqwest::{StatusCode, header, redirect};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::task::spawn_blocking;
use tollbar_limits::{FixedWindow, MINUTE_MS};
use tollbar_sale::ClientAddress;
use tollbar_tokens::oauth::RegisteredClient;
use url::Url;

use super::error::{ErrorCode, OAuthError};

const MAX_ID_BYTES: usize = 2048;
const MAX_DOCUMENT_BYTES: usize = 5 << 10;
const TIMEOUT: Duration = Duration::from_secs(5);
const FRESH_MS: i64 = 10 * MINUTE_MS;
/// In a minute, like the next.
const FETCHES_PER_CALLER: u32 = 10;
/// Far above a caller's, so that no caller can use up an app's.
const FETCHES_PER_HOST: u32 = 200;
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(512).unwrap();

/// The URL that a client id is, if it is fit to be fetched.
pub fn url_of(id: &str) -> Option<Url> {
    let url = Url::parse(id).ok().filter(|_| id.len() <= MAX_ID_BYTES)?;
    let name = url.domain()?;
    // The parser resolves dot segments and drops a default port, so this comparison refuses those too.
    let is_plain = id == format!("https://{name}{}", url.path()) && url.path() != "/";
    let is_on_internet =
        name.len() <= 253 && !name.ends_with('.') && !tollbar_confine::is_local_name(name);
    (is_plain && is_on_internet).then_some(url)
}

pub struct Documents {
    /// Whether all of a host's addresses may be connected to. It may block.
    may_reach: fn(&[IpAddr]) -> bool,
    fetched: Mutex<LruCache<Url, Fetched>>,
    callers: Windows<ClientAddress>,
    hosts: Windows<String>,
}

#[derive(Clone)]
struct Fetched {
    client: Arc<RegisteredClient>,
    at_ms: i64,
}

struct Windows<K>(Mutex<LruCache<K, FixedWindow<MINUTE_MS>>>);

impl<K: Eq + Hash> Windows<K> {
    fn new() -> Windows<K> {
        Windows(Mutex::new(LruCache::new(REMEMBERED)))
    }

    fn take(&self, key: K, limit: u32, now_ms: i64) -> bool {
        let mut all = self.0.lock();
        let window = all.get_or_insert_mut(key, FixedWindow::default);
        window.take(limit, now_ms)
    }
}

#[derive(Deserialize)]
struct Document {
    client_id: String,
    redirect_uris: Vec<String>,
    client_secret: Option<IgnoredAny>,
    token_endpoint_auth_method: Option<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

impl Default for Documents {
    fn default() -> Documents {
        Documents::reaching(are_public)
    }
}

impl Documents {
    fn reaching(may_reach: fn(&[IpAddr]) -> bool) -> Documents {
        Documents {
            may_reach,
            fetched: Mutex::new(LruCache::new(REMEMBERED)),
            callers: Windows::new(),
            hosts: Windows::new(),
        }
    }

    /// While the app's host cannot be reached, its last good document stands.
    pub async fn get(
        &self,
        url: &Url,
        caller: ClientAddress,
        now_ms: i64,
    ) -> Result<Arc<RegisteredClient>, OAuthError> {
        let kept = self.fetched.lock().get(url).cloned();
        if let Some(kept) = &kept
            && (0..FRESH_MS).contains(&(now_ms - kept.at_ms))
        {
            return Ok(kept.client.clone());
        }
        match self.fetch_within_limits(url, caller, now_ms).await {
            Ok(client) => {
                let fetched = Fetched {
                    client: Arc::new(client),
                    at_ms: now_ms,
                };
                self.fetched.lock().put(url.clone(), fetched.clone());
                Ok(fetched.client)
            }
            Err(error) if error.code == ErrorCode::TemporarilyUnavailable => {
                kept.map(|kept| kept.client).ok_or(error)
            }
            Err(error) => {
                self.fetched.lock().pop(url);
                Err(error)
            }
        }
    }

    async fn fetch_within_limits(
        &self,
        url: &Url,
        caller: ClientAddress,
        now_ms: i64,
    ) -> Result<RegisteredClient, OAuthError> {
        let host = url.host_str().unwrap_or_default().to_owned();
        if !self.callers.take(caller, FETCHES_PER_CALLER, now_ms)
            || !self.hosts.take(host, FETCHES_PER_HOST, now_ms)
        {
            return Err(ErrorCode::TemporarilyUnavailable
                .because("Too many apps are being looked up. Try again in a minute."));
        }
        let body = tokio::time::timeout(TIMEOUT, self.fetch(url)).await;
        read(url, &body.map_err(unreached)??)
    }

    async fn fetch(&self, url: &Url) -> Result<Vec<u8>, OAuthError> {
        let (target, may_reach) = (url.clone(), self.may_reach);
        let client = spawn_blocking(move || pinned_client(&target, may_reach)).await;
        let request = client.map_err(unreached)??.get(url.clone());
        let sent = request.header(header::ACCEPT, "application/json").send();
        let mut response = sent.await.map_err(unreached)?;
        let status = response.status();
        // Bot protection answers with these, which say nothing about the document.
        let is_turned_away = matches!(
            status,
            StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS
        );
        if status.is_server_error() || is_turned_away {
            return Err(unreached(status));
        }
        if status != StatusCode::OK {
            return Err(invalid("There is no document at the app's client_id."));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreached)? {
            if body.len() + chunk.len() > MAX_DOCUMENT_BYTES {
                return Err(invalid("The app's document is larger than 5 KB."));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

fn are_public(addresses: &[IpAddr]) -> bool {
    tollbar_confine::own_networks().is_ok_and(|own| {
        let is_public = |address: &IpAddr| tollbar_confine::is_public(*address, &own);
        addresses.iter().all(is_public)
    })
}

/// A client that connects only to the addresses that were checked, so a second lookup cannot change them.
fn pinned_client(
    url: &Url,
    may_reach: fn(&[IpAddr]) -> bool,
) -> Result<reqwest::Client, OAuthError> {
    let sockets = url.socket_addrs(|| None).map_err(unreached)?;
    let addresses: Vec<_> = sockets.iter().map(SocketAddr::ip).collect();
    // The same answer as for a name that does not exist, so that nobody learns the names of a private network.
    if addresses.is_empty() || !may_reach(&addresses) {
        return Err(unreached("not public"));
    }
    tollbar_http::client_for(url)
        .no_proxy()
        .redirect(redirect::Policy::none())
        .resolve_to_addrs(url.host_str().unwrap_or_default(), &sockets)
        .build()
        .map_err(unreached)
}

fn read(url: &Url, body: &[u8]) -> Result<RegisteredClient, OAuthError> {
    let document: Document = serde_json::from_slice(body)
        .map_err(|_| invalid("The app's document lacks a client_id or redirect_uris."))?;
    if document.client_id != url.as_str() {
        return Err(invalid("The app's document is for another client_id."));
    }
    let preferred = document.token_endpoint_auth_method.as_deref();
    let others = &document.token_endpoint_auth_methods_supported;
    let is_public =
        preferred.is_none_or(|method| method == "none") || others.iter().any(|each| each == "none");
    if !is_public || document.client_secret.is_some() {
        return Err(invalid(
            "The app must take the token endpoint's method none, and have no secret.",
        ));
    }
    Ok(RegisteredClient {
        name: None,
        redirect_uris: document.redirect_uris,
    })
}

fn invalid(description: &'static str) -> OAuthError {
    ErrorCode::InvalidClient.because(description)
}

/// The cause is dropped, since it would tell a stranger about the seller's network.
fn unreached<E>(_cause: E) -> OAuthError {
    ErrorCode::TemporarilyUnavailable.because("The app's client_id could not be reached.")
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use axum::Router;
    use serde_json::{Value, json};
    use tokio::net::TcpListener;

    use super::*;

    const CALLER: ClientAddress = ClientAddress::Unknown;
    const CALLBACK: &str = "https://app.example/callback";

    /// An app's site, on loopback. Whatever it answers also names its own URL as a `Location`.
    struct Site {
        url: Url,
        answer: Mutex<(StatusCode, Value)>,
        requests: AtomicUsize,
    }

    impl Site {
        async fn start() -> Arc<Site> {
            let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}/client.json", socket.local_addr().unwrap());
            let site = Arc::new(Site {
                url: url.parse().unwrap(),
                answer: Mutex::default(),
                requests: AtomicUsize::new(0),
            });
            site.serve(StatusCode::OK, json!({}));
            let served = site.clone();
            let routes = Router::new().fallback(move || {
                served.requests.fetch_add(1, SeqCst);
                let (status, body) = served.answer.lock().clone();
                let location = [(header::LOCATION, served.url.to_string())];
                async move { (status, location, body.to_string()) }
            });
            tokio::spawn(async { axum::serve(socket, routes).await });
            site
        }

        /// A good document, with `changes`.
        fn serve(&self, status: StatusCode, changes: Value) {
            let mut document = json!({ "client_id": self.url, "redirect_uris": [CALLBACK] });
            for (name, value) in changes.as_object().unwrap() {
                document[name] = value.clone();
            }
            *self.answer.lock() = (status, document);
        }

        async fn read_by(&self, documents: &Documents, now_ms: i64) -> Result<String, ErrorCode> {
            let client = documents.get(&self.url, CALLER, now_ms).await;
            client
                .map(|client| client.redirect_uris.concat())
                .map_err(|error| error.code)
        }
    }

    fn on_loopback() -> Documents {
        Documents::reaching(|addresses| addresses.iter().all(IpAddr::is_loopback))
    }

    #[test]
    fn only_a_plain_https_url_with_a_public_name_and_a_path_is_a_client_id() {
        assert!(url_of("https://app.example/oauth/client.json").is_some());
        for id in [
            "http://app.example/c",
            "https://app.example",
            "https://app.example/",
            "https://APP.example/c",
            "https://app.example:443/c",
            "https://app.example:8443/c",
            "https://me@app.example/c",
            "https://app.example/c?x",
            "https://app.example/c#x",
            "https://app.example/a/../c",
            "https://app.example/a/%2e%2e/c",
            "https://127.0.0.1/c",
            "https://[::1]/c",
            "https://localhost/c",
            "https://app.localhost./c",
            "https://printer.local/c",
            &format!("https://app.example/{}", "c".repeat(MAX_ID_BYTES)),
        ] {
            assert!(url_of(id).is_none(), "{id}");
        }
    }

    #[tokio::test]
    async fn nothing_is_sent_to_an_address_that_is_not_public() {
        let site = Site::start().await;
        let read = site.read_by(&Documents::default(), 0).await;
        assert_eq!(read, Err(ErrorCode::TemporarilyUnavailable));
        assert_eq!(site.requests.load(SeqCst), 0);
    }

    #[tokio::test]
    async fn a_document_is_kept_through_an_outage_but_not_once_it_is_withdrawn() {
        let (site, documents) = (Site::start().await, on_loopback());
        assert_eq!(site.read_by(&documents, 0).await, Ok(CALLBACK.into()));
        site.serve(StatusCode::BAD_GATEWAY, json!({}));
        assert!(site.read_by(&documents, FRESH_MS - 1).await.is_ok());
        assert_eq!(site.requests.load(SeqCst), 1);
        assert!(site.read_by(&documents, FRESH_MS).await.is_ok());
        site.serve(StatusCode::FORBIDDEN, json!({}));
        assert!(site.read_by(&documents, FRESH_MS).await.is_ok());

        site.serve(StatusCode::NOT_FOUND, json!({}));
        assert!(site.read_by(&documents, FRESH_MS).await.is_err());
        site.serve(StatusCode::BAD_GATEWAY, json!({}));
        assert!(site.read_by(&documents, FRESH_MS).await.is_err());
        site.serve(StatusCode::OK, json!({}));
        assert!(site.read_by(&documents, FRESH_MS).await.is_ok());
    }

    #[tokio::test]
    async fn a_redirect_is_not_followed_and_an_unfit_document_is_refused() {
        let (site, documents) = (Site::start().await, on_loopback());
        let with_key = json!({ "token_endpoint_auth_method": "private_key_jwt" });
        let unfit = [
            (StatusCode::FOUND, json!({})),
            (
                StatusCode::OK,
                json!({ "client_id": "https://a.example/c" }),
            ),
            (StatusCode::OK, json!({ "client_secret": "s" })),
            (StatusCode::OK, json!({ "redirect_uris": null })),
            (StatusCode::OK, json!({ "x": "x".repeat(5120) })),
            (StatusCode::OK, with_key.clone()),
        ];
        for (status, changes) in unfit.clone() {
            site.serve(status, changes);
            let read = site.read_by(&documents, 0).await;
            assert_eq!(read, Err(ErrorCode::InvalidClient));
        }
        assert_eq!(site.requests.load(SeqCst), unfit.len());

        let mut also_public = with_key;
        also_public["token_endpoint_auth_methods_supported"] = json!(["none"]);
        site.serve(StatusCode::OK, also_public);
        assert!(site.read_by(&documents, 0).await.is_ok());
    }

    #[tokio::test]
    async fn a_caller_who_has_used_up_its_fetches_stops_nobody_else() {
        let (site, documents) = (Site::start().await, on_loopback());
        let junk = site.url.join("/junk").unwrap();
        for _ in 0..15 {
            assert!(documents.get(&junk, ClientAddress::V4(1), 0).await.is_err());
        }
        assert_eq!(site.requests.load(SeqCst), 10);
        assert!(site.read_by(&documents, 0).await.is_ok());
    }

    #[tokio::test]
    async fn one_host_is_asked_200_times_a_minute_however_many_callers_name_it() {
        let (site, documents) = (Site::start().await, on_loopback());
        site.serve(StatusCode::NOT_FOUND, json!({}));
        for caller in (0..205).map(ClientAddress::V4) {
            assert!(documents.get(&site.url, caller, 0).await.is_err());
        }
        assert_eq!(site.requests.load(SeqCst), 200);
    }
}
