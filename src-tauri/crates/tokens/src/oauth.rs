//! The tokens of an app that a buyer has signed in from. Each carries a key's hash, never the key.

use serde::{Deserialize, Serialize};
use tollbar_ledger::{Connection, DAY_MS};
use tollbar_money::Mode;

use crate::{Signer, Token};

/// Which of Tollbar's addresses a server was signed in to. A token is good at that one only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Site {
    Local,
    Public,
    /// The public listener's second host name.
    SecondHost,
}

/// Stands for a text that a later request must repeat, such as a client id.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint([u8; 12]);

impl Fingerprint {
    pub fn of(signer: &Signer, text: &str) -> Fingerprint {
        Fingerprint(signer.derive("fingerprint", text.as_bytes()))
    }
}

/// What a buyer agreed to on the consent page.
#[derive(Clone, Serialize, Deserialize)]
pub struct Approval {
    pub connection: Connection,
    pub mode: Mode,
    pub site: Site,
    pub client_id: Fingerprint,
}

/// It never expires, so that an app which is left alone for a year still finds its buyer's credit.
#[derive(Serialize, Deserialize)]
pub struct RefreshToken {
    pub approval: Approval,
    /// Counts from 0. Nothing else changes, so a repeated refresh gets the same successor.
    pub generation: u32,
}

impl Token for RefreshToken {
    const PURPOSE: &'static str = "refresh token";
    const PREFIX: &'static str = "tb_refresh_";
}

#[derive(Serialize, Deserialize)]
pub struct AccessToken {
    pub approval: Approval,
    /// That of the refresh token which came with it. It only makes two tokens of one millisecond differ.
    pub generation: u32,
    pub expires_at_ms: i64,
}

impl AccessToken {
    /// It can be long, because each call checks that the connection has not ended.
    pub const VALID_MS: i64 = DAY_MS;
}

impl Token for AccessToken {
    const PURPOSE: &'static str = "access token";
    const PREFIX: &'static str = "tb_access_";
}

/// The client id that dynamic registration gives out. It holds the whole registration.
#[derive(Serialize, Deserialize)]
pub struct RegisteredClient {
    pub name: Option<String>,
    pub redirect_uris: Vec<String>,
}

impl Token for RegisteredClient {
    const PURPOSE: &'static str = "client id";
    const PREFIX: &'static str = "tb_client_";
}
