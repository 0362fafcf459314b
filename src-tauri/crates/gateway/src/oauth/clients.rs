//! The apps that may ask for a buyer's consent, and where each may be sent its code.
//!
//! A client id is a well-known app's URL, a signed registration (RFC 7591), or the URL of a document.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;
use tollbar_ledger::App;
use tollbar_tokens::Signer;
use tollbar_tokens::oauth::RegisteredClient;
use url::Url;

use super::documents;
use super::error::{ErrorCode, OAuthError};
use super::issuer::Issuer;
use crate::address::is_loopback_origin;
use crate::limits::body;
use crate::pages;

const MAX_REGISTRATION_BYTES: usize = 16 << 10;
/// Of all of one client's redirect URIs together. They travel in its id, and so in URLs.
const MAX_REDIRECT_BYTES: usize = 1400;
const MAX_NAME_CHARS: usize = 40;
pub const UNNAMED: &str = "An app";
/// The one redirect that is neither https nor loopback. Cursor's whole registration fails without it.
const CURSOR_REDIRECT: &str = "cursor://anysphere.cursor-mcp/oauth/callback";
const LOOPBACK_CALLBACKS: &[&str] = &["http://localhost/callback", "http://127.0.0.1/callback"];

struct WellKnown {
    id: &'static str,
    name: &'static str,
    redirect_uris: &'static [&'static str],
}

/// Their documents are never fetched: some hosts refuse such requests, and each would show the seller's address.
const WELL_KNOWN: [WellKnown; 5] = [
    WellKnown {
        id: "https://claude.ai/oauth/mcp-oauth-client-metadata",
        name: "Claude",
        redirect_uris: &["https://claude.ai/api/mcp/auth_callback"],
    },
    WellKnown {
        id: "https://claude.ai/oauth/claude-code-client-metadata",
        name: "Claude Code",
        redirect_uris: LOOPBACK_CALLBACKS,
    },
    WellKnown {
        id: "https://chatgpt.com/oauth/client.json",
        name: "ChatGPT",
        redirect_uris: &["https://chatgpt.com/connector_platform_oauth_redirect"],
    },
    WellKnown {
        id: "https://chatgpt.com/oauth/codex/client.json",
        name: "Codex",
        redirect_uris: LOOPBACK_CALLBACKS,
    },
    WellKnown {
        id: "https://vscode.dev/oauth/client-metadata.json",
        name: "VS Code",
        redirect_uris: &["http://127.0.0.1:33418/", "https://vscode.dev/redirect"],
    },
];

pub enum Client {
    WellKnown(RegisteredClient),
    Registered(RegisteredClient),
    /// The document says where its code may go. It is fetched only once the buyer has agreed.
    Document(Url),
}

impl Client {
    pub fn of_id(signer: &Signer, id: &str) -> Result<Client, OAuthError> {
        if let Some(known) = WELL_KNOWN.iter().find(|known| known.id == id) {
            return Ok(Client::WellKnown(RegisteredClient {
                name: Some(known.name.into()),
                redirect_uris: known.redirect_uris.iter().map(|&uri| uri.into()).collect(),
            }));
        }
        let registered = signer.verify(id).map(Client::Registered);
        registered
            .or_else(|| documents::url_of(id).map(Client::Document))
            .ok_or(ErrorCode::InvalidClient.because("The app's client_id is not known here."))
    }

    /// `None` until its document has been fetched.
    pub fn registration(&self) -> Option<&RegisteredClient> {
        match self {
            Client::WellKnown(registration) | Client::Registered(registration) => {
                Some(registration)
            }
            Client::Document(_) => None,
        }
    }

    pub fn app(&self, redirect: &Redirect) -> App {
        let name = match self {
            Client::WellKnown(client) | Client::Registered(client) => client.name.as_deref(),
            Client::Document(url) => url.host_str(),
        };
        App {
            name: name.unwrap_or(UNNAMED).into(),
            host: redirect.host().into(),
        }
    }
}

/// A URI of a kind that a code may be sent to.
pub struct Redirect {
    /// As the app wrote it.
    pub text: String,
    pub url: Url,
}

impl Redirect {
    pub fn parse(text: &str) -> Option<Redirect> {
        let url = Url::parse(text).ok()?;
        let is_safe = match url.scheme() {
            "https" => true,
            "http" => is_loopback_origin(text),
            _ => text == CURSOR_REDIRECT,
        };
        let is_plain = url.fragment().is_none()
            && url.username().is_empty()
            && url.password().is_none()
            && url.host_str().is_some_and(|host| host.len() <= 253)
            && text.len() <= MAX_REDIRECT_BYTES;
        let text = text.to_owned();
        (is_safe && is_plain).then_some(Redirect { text, url })
    }

    /// Whether it leads to a program on the buyer's own device, which could be any program there.
    pub fn is_on_device(&self) -> bool {
        self.url.scheme() != "https" || is_loopback_origin(&self.text)
    }

    /// Whether a browser may be sent there unasked. Anyone can register any other address, such as a false payment page's.
    pub fn is_trusted(&self) -> bool {
        let is_listed = |known: &WellKnown| known.redirect_uris.contains(&self.text.as_str());
        self.is_on_device() || WELL_KNOWN.iter().any(is_listed)
    }

    pub fn host(&self) -> &str {
        if self.is_on_device() {
            return "localhost";
        }
        self.url.host_str().unwrap_or_default()
    }

    /// The match is exact, except that a program on the buyer's device listens on whichever port is free.
    pub fn check_listed(&self, client: &RegisteredClient) -> Result<(), OAuthError> {
        let without_port = |text: &str| {
            let mut url = Url::parse(text).ok().filter(|_| is_loopback_origin(text))?;
            url.set_port(None).ok()?;
            Some(url)
        };
        let own = without_port(&self.text);
        let is_same = |listed: &String| {
            *listed == self.text || (own.is_some() && without_port(listed) == own)
        };
        if client.redirect_uris.iter().any(is_same) {
            return Ok(());
        }
        Err(ErrorCode::InvalidRedirectUri.because("The app has not listed this redirect_uri."))
    }
}

/// What is read of a registration. Whatever else an app asks for, it gets the one way that Tollbar works.
#[derive(Deserialize)]
struct Registration {
    #[serde(default)]
    redirect_uris: Vec<String>,
    client_name: Option<String>,
}

pub async fn register(
    State(issuer): State<Arc<Issuer>>,
    request: Request,
) -> Result<Response, OAuthError> {
    let unreadable = ErrorCode::InvalidClientMetadata
        .because("Send a JSON object of at most 16 KB, with a list of redirect_uris.");
    let sales = &issuer.listener.sales;
    let read = body::read_strangers(sales, request.into_body(), MAX_REGISTRATION_BYTES).await;
    let (bytes, _memory) = read.map_err(|_| unreadable)?;
    let asked: Registration = serde_json::from_slice(&bytes).map_err(|_| unreadable)?;

    let uris = &asked.redirect_uris;
    if uris.is_empty() || uris.iter().any(|uri| Redirect::parse(uri).is_none()) {
        return Err(ErrorCode::InvalidRedirectUri.because(
            "Give at least one redirect URI. Each must be https, or http on localhost, with no fragment.",
        ));
    }
    if uris.iter().map(String::len).sum::<usize>() > MAX_REDIRECT_BYTES {
        return Err(ErrorCode::InvalidRedirectUri.because("The redirect URIs are too long."));
    }
    let client = RegisteredClient {
        name: asked.client_name.as_deref().and_then(plain_name),
        redirect_uris: asked.redirect_uris,
    };
    let mut registered = json!({
        "client_id": issuer.signer().sign(&client),
        "client_id_issued_at": issuer.listener.now_seconds(),
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    });
    if let Some(name) = client.name {
        registered["client_name"] = name.into();
    }
    Ok(pages::json(StatusCode::CREATED, registered))
}

/// A name is shown to buyers and in the owner's terminal, with the app's host in brackets after it.
fn plain_name(claimed: &str) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.+'&".contains(c);
    let words = claimed.split(|c| !is_plain(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let name = format!("{:.MAX_NAME_CHARS$}", words.join(" "));
    (!name.is_empty()).then(|| name.trim_end().into())
}
