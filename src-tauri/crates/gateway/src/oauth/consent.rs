//! The page where a buyer lets an app spend an account's credit: this browser's account, one whose key they
//! bring, or a new one. The app's request stays in the page's URL, so nothing is kept until the buyer agrees.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use tollbar_ledger::{App, Connection, ConnectionId};
use tollbar_money::{Micros, Mode};
use tollbar_sale::Authenticator;
use tollbar_tokens::oauth::{Approval, Fingerprint};
use tollbar_tokens::{BuyerKey, Token};
use url::form_urlencoded;

use super::ROOT_CONSENT_PATH;
use super::clients::Client;
use super::code::Code;
use super::error::{ErrorCode, OAuthError};
use super::issuer::Issuer;
use super::request::{Parameters, Requester, Wanted};
use crate::listener::Listener;
use crate::pages::cookies::{Cookie, SetCookie};
use crate::pages::earlier_credit;
use crate::pages::entry::{self, Entry, Refused};
use crate::pages::fields::Fields;
use crate::pages::page::{self, Notice, Page};
use crate::pages::sign_in::{Account, SignIn};

/// The parameter with which the page's own links choose a [`Choice`].
const CHOICE: &str = "tollbar_account";
const NO_RECOVERY_HERE: &str = "That is a recovery code, which takes your credit away from your other apps and chats. To share their account, get a pairing code on your other device. If you have lost that, choose “Lost your key?” below, and then reload this page.";

/// A cookie from which new keys are derived, so that a reload shows the same one and the app cannot work it out.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct KeySeed([u8; 16]);

impl Token for KeySeed {
    const PURPOSE: &'static str = "key_seed";
}

impl KeySeed {
    fn random() -> KeySeed {
        KeySeed(rand::random())
    }

    fn cookie(listener: &Listener) -> Cookie<'_, KeySeed> {
        Cookie::at(listener, "/")
    }

    fn set(&self, listener: &Listener) -> SetCookie {
        KeySeed::cookie(listener).set(self, 1)
    }
}

/// The account that the page offers. A new key never shares a form with a field for a saved one, because a password
/// manager would take the pair for a change of password, and overwrite the saved key.
enum Choice {
    Browser {
        key_id: String,
        buyer: String,
        balance: Micros,
    },
    Saved,
    New {
        key: BuyerKey,
        /// What the browser can bring along.
        earlier_credit: Micros,
    },
}

#[derive(Template)]
#[template(path = "consent.html")]
struct ConsentPage<'a> {
    server: &'a str,
    mode: Mode,
    app: App,
    /// The app chose its name itself, and nothing backs it.
    is_self_named: bool,
    is_on_device: bool,
    choice: Choice,
    takes_new_accounts: bool,
    /// The app's request, without any choice.
    query: String,
    attempt: String,
    mistake: Option<&'static str>,
}

impl Page for ConsentPage<'_> {
    fn title(&self) -> String {
        format!("Connect to {}", self.server)
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.mode)
    }

    fn server_name(&self) -> Option<&str> {
        Some(self.server)
    }
}

/// One visit to the page, with a request that is in order.
struct Consent<'a> {
    issuer: &'a Issuer,
    listener: &'a Listener,
    headers: &'a HeaderMap,
    query: &'a str,
    requester: Requester,
    wanted: Wanted,
}

pub async fn show(State(issuer): State<Arc<Issuer>>, uri: Uri, headers: HeaderMap) -> Response {
    match Consent::read(&issuer, &uri, &headers) {
        Ok(consent) => consent.page(None).await,
        Err(refusal) => *refusal,
    }
}

pub async fn submit(State(issuer): State<Arc<Issuer>>, request: Request) -> Response {
    let uri = request.uri().clone();
    page::submitted(&issuer.listener, request, async |fields: &Fields| {
        let consent = match Consent::read(&issuer, &uri, &fields.headers) {
            Ok(consent) => consent,
            Err(refusal) => return Ok(*refusal),
        };
        if fields.get("action") == Some("allow") {
            return consent.allow(fields).await;
        }
        let denied = ErrorCode::AccessDenied.because("You did not allow it.");
        Ok(refuse(&issuer, &consent.requester, &fields.headers, denied))
    })
    .await
}

/// Sends a browser from the second host name to its consent page.
pub async fn forward(State(issuer): State<Arc<Issuer>>, uri: Uri) -> Redirect {
    let origin = issuer.listener.origin();
    let query = uri.query().unwrap_or_default();
    Redirect::to(&format!("{origin}{ROOT_CONSENT_PATH}?{query}"))
}

/// Tells the app where that is safe, and otherwise the buyer.
fn refuse(
    issuer: &Issuer,
    requester: &Requester,
    headers: &HeaderMap,
    error: OAuthError,
) -> Response {
    let sent = requester.send_error(issuer, error);
    sent.unwrap_or_else(|| show_error(&issuer.listener, headers, error))
}

fn show_error(listener: &Listener, headers: &HeaderMap, error: OAuthError) -> Response {
    if page::wants_json(headers) {
        return error.into_response();
    }
    let text = format!(
        "{} Go back to the app to start again. Error: {}.",
        error.description,
        error.code.as_str()
    );
    Notice::new(error.status(), "Nothing was connected", text).respond(listener, headers)
}

fn filled_in<'a>(fields: &'a Fields, name: &str) -> Option<&'a str> {
    fields.get(name).filter(|text| !text.trim().is_empty())
}

impl<'a> Consent<'a> {
    fn read(
        issuer: &'a Issuer,
        uri: &'a Uri,
        headers: &'a HeaderMap,
    ) -> Result<Consent<'a>, Box<Response>> {
        let listener = &*issuer.listener;
        let query = uri.query().unwrap_or_default();
        let parameters = Parameters::parse(query.as_bytes());
        let requester = Requester::read(issuer, &parameters)
            .map_err(|error| show_error(listener, headers, error))?;
        let wanted = Wanted::read(issuer, &parameters).map_err(|error| {
            // No page has shown the buyer yet where the redirect leads.
            if requester.redirect.is_trusted() {
                refuse(issuer, &requester, headers, error)
            } else {
                show_error(listener, headers, error)
            }
        })?;
        Ok(Consent {
            issuer,
            listener,
            headers,
            query,
            requester,
            wanted,
        })
    }

    fn mode(&self) -> Mode {
        self.wanted.server.terms.mode
    }

    fn takes_new_accounts(&self) -> bool {
        self.listener.ingress.admits_strangers(&self.wanted.server)
    }

    async fn page(&self, mistake: Option<&'static str>) -> Response {
        let seed = self.seed();
        let pairs = form_urlencoded::parse(self.query.as_bytes());
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs.filter(|(name, _)| name != CHOICE))
            .finish();
        let Requester {
            client, redirect, ..
        } = &self.requester;
        let page = ConsentPage {
            server: &self.wanted.server.terms.name,
            mode: self.mode(),
            app: client.app(redirect),
            is_self_named: matches!(client, Client::Registered(_)),
            is_on_device: redirect.is_on_device(),
            choice: self.choice(seed).await,
            takes_new_accounts: self.takes_new_accounts(),
            query,
            attempt: entry::new_attempt(),
            mistake,
        };
        let status = match mistake {
            Some(_) => StatusCode::BAD_REQUEST,
            None => StatusCode::OK,
        };
        let html = page::html(self.listener, status, &page);
        (seed.set(self.listener), html).into_response()
    }

    async fn choice(&self, seed: KeySeed) -> Choice {
        let parameters = Parameters::parse(self.query.as_bytes());
        let asked = parameters.get(CHOICE).unwrap_or_default();
        let own = self.browsers_accounts().await.unwrap_or_default();
        match (asked, own.first()) {
            (None, Some(account)) => {
                let ledger = self.listener.sales.ledger(account.mode);
                let buyer = ledger.buyer_of(account.key);
                Choice::Browser {
                    key_id: account.key.key_id(),
                    buyer: buyer.map_or(account.key.buyer_id(), |it| it.public_id.to_string()),
                    balance: ledger.balance_of(account.key),
                }
            }
            (None | Some("new"), _) if self.takes_new_accounts() => Choice::New {
                key: self.new_key(seed),
                // A second account must not empty the first.
                earlier_credit: match own.first() {
                    None => earlier_credit::amount(self.listener, self.headers, self.mode()).await,
                    Some(_) => Micros::ZERO,
                },
            },
            _ => Choice::Saved,
        }
    }

    fn seed(&self) -> KeySeed {
        let kept = KeySeed::cookie(self.listener).get(self.headers);
        kept.unwrap_or_else(KeySeed::random)
    }

    /// The same for one browser and one request of an app.
    fn new_key(&self, seed: KeySeed) -> BuyerKey {
        let signer = self.issuer.signer();
        let source = [&seed.0[..], &self.wanted.challenge.0].concat();
        BuyerKey::new(signer, self.mode(), signer.derive("new key", &source))
    }

    /// Those that the server answers, the latest first.
    async fn browsers_accounts(&self) -> Result<Vec<Account>, Notice> {
        let sign_in = SignIn::of_request(self.listener, self.headers).await?;
        let all = sign_in.iter().flat_map(SignIn::accounts).copied();
        Ok(all.filter(|it| self.check_account(it).is_ok()).collect())
    }

    fn check_account(&self, account: &Account) -> Result<(), &'static str> {
        match (account.mode, self.mode()) {
            (Mode::Test, Mode::Live) => return Err("That is a test key, and this server is live."),
            (Mode::Live, Mode::Test) => {
                return Err("That is a live key, and this server is in test mode.");
            }
            _ => {}
        }
        let key = self.listener.sales.ledger(account.mode).key(account.key);
        Authenticator::check_access(&self.listener.ingress, &self.wanted.server, key.as_ref())
            .map_err(
                |_| "This server does not answer that key. Ask the seller for one that it does.",
            )
    }

    /// A pasted key comes first, and then what the page showed. A program may post nothing but `action`.
    async fn chosen_account(&self, fields: &Fields) -> Result<Result<Entry, &'static str>, Notice> {
        let field = |name| filled_in(fields, name);
        if let Some(typed) = field("key").or(field("new_key")) {
            let entry = Entry::read(self.listener, fields, typed).await;
            return Ok(match entry {
                Ok(entry) if entry.recovery_code().is_some() => Err(NO_RECOVERY_HERE),
                entry => entry.map_err(Refused::text),
            });
        }
        let own = self.browsers_accounts().await?;
        let account = match (field("account"), own.first()) {
            (Some("saved" | "new"), _) => Err("Enter your key first."),
            (Some(shown), _) => {
                let same = own.iter().find(|account| account.key.key_id() == shown);
                same.copied()
                    .ok_or("This browser is no longer signed in to that account.")
            }
            (None, Some(latest)) => Ok(*latest),
            (None, None) => {
                let key = self.new_key(self.seed());
                Ok(Account::new(self.listener, self.mode(), key.hash()))
            }
        };
        Ok(account.map(Entry::from))
    }

    /// Each click gives a code for the same account. One that the app never uses leaves nothing behind.
    async fn allow(&self, fields: &Fields) -> Result<Response, Notice> {
        let chosen = self.chosen_account(fields).await?;
        let entry = match chosen.and_then(|it| self.check_account(&it.account).map(|()| it)) {
            Ok(entry) => entry,
            Err(mistake) => return Ok(self.page(Some(mistake)).await),
        };
        if let Err(error) = self.check_document().await {
            return Ok(show_error(self.listener, self.headers, error));
        }
        // Last, so that a consent which is refused uses up no pairing code.
        if let Err(refused) = entry.redeem(self.listener, fields).await {
            return Ok(self.page(Some(refused.text())).await);
        }
        let account = entry.account;
        // The offer was for the new account, and not for a key that was pasted instead.
        if fields.get("shown_amount").is_some() && filled_in(fields, "key").is_none() {
            earlier_credit::bring(self.listener, fields, &account).await;
        }
        let code = self.code(&account);
        let remembered = account.remembered(self.listener, code.approval.connection.id);
        let code = self.issuer.signer().sign(&code);
        let signed_in = SignIn::begin(self.listener, self.headers, remembered).await;
        // With the old seed, the browser's history could show the key again after its owner has signed out.
        let new_seed = KeySeed::random().set(self.listener);
        let back = self.requester.send(self.issuer, &[("code", &code)]);
        Ok((signed_in, new_seed, back).into_response())
    }

    async fn check_document(&self) -> Result<(), OAuthError> {
        let Client::Document(url) = &self.requester.client else {
            return Ok(());
        };
        let caller = self.listener.client_address(self.headers);
        let now_ms = self.listener.sales.now_ms();
        let client = self.issuer.documents.get(url, caller, now_ms).await?;
        self.requester.redirect.check_listed(&client)
    }

    fn code(&self, account: &Account) -> Code {
        let signer = self.issuer.signer();
        let requester = &self.requester;
        let connection = Connection {
            id: ConnectionId(rand::random()),
            key: account.key,
            server: self.wanted.server.terms.id,
            app: requester.client.app(&requester.redirect),
            created_at_ms: self.listener.sales.now_ms(),
        };
        Code {
            approval: Approval {
                connection,
                mode: account.mode,
                site: self.issuer.site(),
                client_id: Fingerprint::of(signer, &requester.client_id),
            },
            challenge: self.wanted.challenge,
            redirect_uri: Fingerprint::of(signer, &requester.redirect.text),
            run: self.issuer.run,
        }
    }
}
