//! The token endpoint, and revocation (RFC 7009). A request that is refused changes nothing, except that an
//! outdated refresh token ends its connection.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use tollbar_ledger::Refresh;
use tollbar_limits::MemoryPermit;
use tollbar_sale::Authenticator;
use tollbar_tokens::oauth::{AccessToken, Approval, Fingerprint, RefreshToken};

use super::bearer::ENDED;
use super::clients::Client;
use super::code::Code;
use super::error::{ErrorCode, OAuthError};
use super::issuer::Issuer;
use super::request::Parameters;
use super::{SCOPE, resource};
use crate::limits::body;
use crate::pages;

const MAX_FORM_BYTES: usize = 16 << 10;

pub async fn issue(
    State(issuer): State<Arc<Issuer>>,
    request: Request,
) -> Result<Response, OAuthError> {
    let (body, _memory) = read_body(&issuer, request).await?;
    let form = Parameters::parse(&body);
    match form.require("grant_type", "Send a form with a grant_type.")? {
        "authorization_code" => exchange(&issuer, &form),
        "refresh_token" => refresh(&issuer, &form).await,
        _ => Err(ErrorCode::UnsupportedGrantType
            .because("The grant_type must be authorization_code or refresh_token.")),
    }
}

fn exchange(issuer: &Issuer, form: &Parameters<'_>) -> Result<Response, OAuthError> {
    let sales = &issuer.listener.sales;
    let now_ms = sales.now_ms();
    let client_id = client_id(issuer, form)?;
    let code = form.require("code", "The request has no code.")?;
    let verifier = form.require("code_verifier", "The request has no code_verifier.")?;
    let code = sales.signer.verify::<Code>(code);
    let code = code
        .filter(|code| code.run == issuer.run && !code.has_expired(now_ms))
        .ok_or(invalid_grant("The code is not valid here, or has expired."))?;
    if !code.challenge.is_met_by(verifier) {
        return Err(invalid_grant("The code_verifier does not match."));
    }
    let redirect_uri = form.get("redirect_uri")?;
    if redirect_uri.is_some_and(|uri| Fingerprint::of(&sales.signer, uri) != code.redirect_uri) {
        return Err(invalid_grant("The code was sent to another redirect_uri."));
    }
    let approval = code.approval;
    check_client(&approval, client_id)?;
    check_still_allowed(issuer, &approval, form)?;
    let ledger = sales.ledger(approval.mode);
    if !ledger.begin_connection(&approval.connection) {
        return Err(invalid_grant("The code has been used."));
    }
    tell_owner(issuer, &approval);
    Ok(tokens(issuer, approval, 0, now_ms))
}

async fn refresh(issuer: &Issuer, form: &Parameters<'_>) -> Result<Response, OAuthError> {
    let client_id = client_id(issuer, form)?;
    let token = form.require("refresh_token", "The request has no refresh_token.")?;
    let token = issuer.signer().verify::<RefreshToken>(token);
    let RefreshToken {
        approval,
        generation,
    } = token.ok_or(invalid_grant("The refresh_token is not valid here."))?;
    check_client(&approval, client_id)?;
    check_still_allowed(issuer, &approval, form)?;
    let ledger = issuer.listener.sales.ledger(approval.mode);
    match ledger.refresh_connection(&approval.connection, generation) {
        Refresh::Granted { at_ms } => Ok(tokens(issuer, approval, generation + 1, at_ms)),
        Refresh::Ended => Err(invalid_grant(ENDED)),
        Refresh::Outdated => {
            // It has ended even if that could not be saved yet.
            let _ = end(issuer, &approval).await;
            Err(invalid_grant(
                "The refresh_token was replaced, so its connection has ended. Sign in again.",
            ))
        }
    }
}

/// Either token ends the whole connection. One that is not valid needs no revoking, so it is no error.
pub async fn revoke(
    State(issuer): State<Arc<Issuer>>,
    request: Request,
) -> Result<Response, OAuthError> {
    let (body, _memory) = read_body(&issuer, request).await?;
    let form = Parameters::parse(&body);
    let client_id = client_id(&issuer, &form)?;
    let token = form.require("token", "Send a form with a token.")?;
    let signer = issuer.signer();
    let of_access = signer.verify(token).map(|it: AccessToken| it.approval);
    let of_refresh = signer.verify(token).map(|it: RefreshToken| it.approval);
    if let Some(approval) = of_access.or(of_refresh) {
        check_client(&approval, client_id)?;
        end(&issuer, &approval).await?;
    }
    Ok(pages::json(StatusCode::OK, json!({})))
}

async fn end(issuer: &Issuer, approval: &Approval) -> Result<(), OAuthError> {
    let sales = &issuer.listener.sales;
    let ledger = sales.ledger(approval.mode);
    let connection = &approval.connection;
    // Only a connection that the store has taken up can be ended.
    ledger.use_connection(connection);
    let ended = ledger.end_connection(connection.key, connection.id).await;
    tell_owner(issuer, approval);
    ended.map_err(|_| {
        ErrorCode::TemporarilyUnavailable.because("This could not be saved. Try again later.")
    })
}

/// The window lists buyers' connections, and not strangers'.
fn tell_owner(issuer: &Issuer, approval: &Approval) {
    let sales = &issuer.listener.sales;
    let key = sales.ledger(approval.mode).key(approval.connection.key);
    if key.is_some() {
        sales.payments.sink.books_changed();
    }
}

async fn read_body(
    issuer: &Issuer,
    request: Request,
) -> Result<(Vec<u8>, MemoryPermit), OAuthError> {
    let sales = &issuer.listener.sales;
    let read = body::read_strangers(sales, request.into_body(), MAX_FORM_BYTES).await;
    read.map_err(|_| ErrorCode::InvalidRequest.because("Send a form of at most 16 KB."))
}

/// It may be left out, since it is no secret and so proves nothing.
fn client_id(issuer: &Issuer, form: &Parameters<'_>) -> Result<Option<Fingerprint>, OAuthError> {
    let Some(id) = form.get("client_id")? else {
        return Ok(None);
    };
    Client::of_id(issuer.signer(), id)?;
    Ok(Some(Fingerprint::of(issuer.signer(), id)))
}

fn check_client(approval: &Approval, client_id: Option<Fingerprint>) -> Result<(), OAuthError> {
    if client_id.is_some_and(|id| id != approval.client_id) {
        return Err(invalid_grant("This was issued to another client_id."));
    }
    Ok(())
}

/// Whether the approval is of this issuer and of the resource that is named, and its key still opens that.
fn check_still_allowed(
    issuer: &Issuer,
    approval: &Approval,
    form: &Parameters<'_>,
) -> Result<(), OAuthError> {
    let listener = &issuer.listener;
    let connection = &approval.connection;
    if approval.site != issuer.site() || !issuer.covers(approval.mode) {
        return Err(invalid_grant("This is from another issuer."));
    }
    let ledger = listener.sales.ledger(approval.mode);
    if ledger.is_revoked(connection.key) {
        return Err(invalid_grant(ENDED));
    }
    // It may only be unpublished for a while, so its apps keep their tokens.
    let Some(server) = listener.server_by_id(connection.server, approval.mode) else {
        return Ok(());
    };
    if let Some(named) = form.get("resource")?
        && resource::named(issuer, named).is_none_or(|named| named.terms.id != server.terms.id)
    {
        return Err(ErrorCode::InvalidTarget.because("This was issued for another resource."));
    }
    let key = ledger.key(connection.key);
    Authenticator::check_access(&listener.ingress, &server, key.as_ref())
        .map_err(|_| invalid_grant("The server no longer answers this account."))
}

fn tokens(issuer: &Issuer, approval: Approval, generation: u32, at_ms: i64) -> Response {
    let access = AccessToken {
        approval: approval.clone(),
        generation,
        expires_at_ms: at_ms + AccessToken::VALID_MS,
    };
    let refresh = RefreshToken {
        approval,
        generation,
    };
    let body = json!({
        "token_type": "Bearer",
        "access_token": issuer.signer().sign(&access),
        "expires_in": (access.expires_at_ms - issuer.listener.sales.now_ms()) / 1000,
        "refresh_token": issuer.signer().sign(&refresh),
        "scope": SCOPE,
    });
    pages::json(StatusCode::OK, body)
}

fn invalid_grant(description: &'static str) -> OAuthError {
    ErrorCode::InvalidGrant.because(description)
}
