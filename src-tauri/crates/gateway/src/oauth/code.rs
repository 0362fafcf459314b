//! The authorization code, and its proof (PKCE, RFC 7636).

use data_encoding::BASE64URL_NOPAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tollbar_limits::MINUTE_MS;
use tollbar_tokens::Token;
use tollbar_tokens::oauth::{Approval, Fingerprint};

/// It has been used once its connection has begun.
#[derive(Serialize, Deserialize)]
pub struct Code {
    pub approval: Approval,
    pub challenge: CodeChallenge,
    pub redirect_uri: Fingerprint,
    /// See [`Issuer::run`](super::issuer::Issuer::run).
    pub run: [u8; 8],
}

impl Code {
    /// Long enough to copy it by hand to a computer that has no browser.
    const VALID_MS: i64 = 10 * MINUTE_MS;

    pub fn has_expired(&self, now_ms: i64) -> bool {
        now_ms >= self.approval.connection.created_at_ms + Code::VALID_MS
    }
}

impl Token for Code {
    const PURPOSE: &'static str = "authorization code";
    const PREFIX: &'static str = "tb_code_";
}

/// The SHA-256 of a secret that only the app which asked for the code has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CodeChallenge(pub [u8; 32]);

impl CodeChallenge {
    pub fn parse(text: &str) -> Option<CodeChallenge> {
        let bytes = BASE64URL_NOPAD.decode(text.as_bytes()).ok()?;
        bytes.try_into().ok().map(CodeChallenge)
    }

    pub fn is_met_by(&self, verifier: &str) -> bool {
        Sha256::digest(verifier)[..] == self.0
    }
}
