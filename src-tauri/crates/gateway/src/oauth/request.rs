//! An app's request for consent: reading it, and sending the browser back with the answer.

use std::borrow::Cow;
use std::sync::Arc;

use axum::http::header;
use axum::response::{IntoResponse, Redirect as SeeOther, Response};
use tollbar_sale::Server;
use url::form_urlencoded;

use super::clients::{Client, Redirect};
use super::code::CodeChallenge;
use super::error::{ErrorCode, OAuthError};
use super::issuer::Issuer;
use super::resource;

/// A query or a form. As OAuth asks, an empty parameter counts as missing, and none may come twice.
pub struct Parameters<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Parameters<'a> {
    pub fn parse(text: &'a [u8]) -> Parameters<'a> {
        let pairs = form_urlencoded::parse(text);
        Parameters(pairs.filter(|(_, value)| !value.is_empty()).collect())
    }

    /// A repeat with the same value is harmless, and some apps send one.
    pub fn get(&self, name: &str) -> Result<Option<&str>, OAuthError> {
        let named = self.0.iter().filter(|(each, _)| each == name);
        let mut values = named.map(|(_, value)| &**value);
        let first = values.next();
        if values.any(|other| Some(other) != first) {
            return Err(ErrorCode::InvalidRequest.because("A parameter has two values."));
        }
        Ok(first)
    }

    /// `missing` describes the error.
    pub fn require(&self, name: &str, missing: &'static str) -> Result<&str, OAuthError> {
        self.get(name)?
            .ok_or(ErrorCode::InvalidRequest.because(missing))
    }
}

/// Who asks, and where the answer goes. An error in this part is never redirected.
pub struct Requester {
    pub client_id: String,
    pub client: Client,
    /// The client has listed it, unless the client's document has yet to be fetched.
    pub redirect: Redirect,
    state: Option<String>,
}

impl Requester {
    pub fn read(issuer: &Issuer, query: &Parameters<'_>) -> Result<Requester, OAuthError> {
        let client_id = query.require("client_id", "The request has no client_id.")?;
        let client = Client::of_id(issuer.signer(), client_id)?;
        let listed = client.registration().map(|own| &own.redirect_uris[..]);
        let uri = match (query.get("redirect_uri")?, listed) {
            (Some(uri), _) => uri,
            (None, Some([only])) => only,
            (None, _) => {
                return Err(ErrorCode::InvalidRequest.because("The request has no redirect_uri."));
            }
        };
        let redirect = Redirect::parse(uri).ok_or(
            ErrorCode::InvalidRedirectUri
                .because("The redirect_uri must be https, or http on localhost."),
        )?;
        if let Some(registration) = client.registration() {
            redirect.check_listed(registration)?;
        }
        Ok(Requester {
            client_id: client_id.into(),
            state: query.get("state")?.map(String::from),
            client,
            redirect,
        })
    }

    /// `None` if the redirect has not been checked.
    pub fn send_error(&self, issuer: &Issuer, error: OAuthError) -> Option<Response> {
        self.client.registration()?;
        let answer = [
            ("error", error.code.as_str()),
            ("error_description", error.description),
        ];
        Some(self.send(issuer, &answer))
    }

    /// With status 303, since a 307 would post the form, and the key in it, to the app.
    pub fn send(&self, issuer: &Issuer, answer: &[(&str, &str)]) -> Response {
        let mut url = self.redirect.url.clone();
        url.query_pairs_mut()
            .extend_pairs(answer)
            .extend_pairs(self.state.as_ref().map(|state| ("state", state)))
            .append_pair("iss", &issuer.url());
        let no_store = [(header::CACHE_CONTROL, "no-store")];
        (no_store, SeeOther::to(url.as_str())).into_response()
    }
}

/// What is asked for. Scopes are not read: there is one, and every token has it.
pub struct Wanted {
    pub server: Arc<Server>,
    pub challenge: CodeChallenge,
}

impl Wanted {
    pub fn read(issuer: &Issuer, query: &Parameters<'_>) -> Result<Wanted, OAuthError> {
        if query.require("response_type", "The request has no response_type.")? != "code" {
            return Err(
                ErrorCode::UnsupportedResponseType.because("The response_type must be code.")
            );
        }
        let is_s256 = query.get("code_challenge_method")? == Some("S256");
        let challenge = query.get("code_challenge")?.and_then(CodeChallenge::parse);
        let challenge = challenge.filter(|_| is_s256).ok_or(
            ErrorCode::InvalidRequest
                .because("The request needs a code_challenge, with code_challenge_method S256."),
        )?;
        let server = match query.get("resource")? {
            Some(named) => resource::named(issuer, named),
            None => resource::the_only(issuer),
        };
        let server = server.ok_or(
            ErrorCode::InvalidTarget
                .because("The resource must be the sign-in URL of a server here."),
        )?;
        Ok(Wanted { server, challenge })
    }
}
