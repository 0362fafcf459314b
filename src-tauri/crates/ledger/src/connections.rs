//! Connections: apps that a buyer has allowed to spend one key's credit at one server. OAuth calls them grants.
//!
//! An app's tokens carry the whole [`Connection`], signed. So a store that has never heard of one, or has forgotten
//! it in a restore, takes it up at its next use. What only the store knows is whether it has ended, when it was last
//! used, and how far its refresh tokens have got.

use std::fmt;
use std::str::FromStr;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Error, KeyHash, ServerId};

/// Bounds the records of one key, ended ones included.
pub const MAX_CONNECTIONS_PER_KEY: usize = 50;
/// How long a refresh token still works once its successor has been used. Parallel calls and processes share one.
pub const REFRESH_GRACE_MS: i64 = 2 * 60 * 1000;

/// Random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ConnectionId(pub [u8; 16]);

impl fmt::Display for ConnectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for ConnectionId {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<ConnectionId, Self::Err> {
        u128::from_str_radix(hex, 16).map(|number| ConnectionId(number.to_be_bytes()))
    }
}

/// The program that a buyer signed in from. It is part of tokens, so its layout must not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct App {
    /// Its own claim, unless it is a well-known app.
    pub name: String,
    /// Where its tokens were sent, which it cannot make up.
    pub host: String,
}

impl fmt::Display for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.host)
    }
}

/// What a buyer allowed. It is part of tokens, so its layout must not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Connection {
    pub id: ConnectionId,
    pub key: KeyHash,
    pub server: ServerId,
    pub app: App,
    pub created_at_ms: i64,
}

/// A connection, and what has become of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectionRecord {
    pub connection: Connection,
    pub last_used_ms: i64,
    pub has_ended: bool,
    /// The newest refresh token that has been used. `None` before the first refresh.
    pub refreshed: Option<Refreshed>,
    /// See [`ConnectionStore::vouches_for_browser`].
    pub vouches_for_browser: bool,
}

/// The first use of a refresh token. A connection's refresh tokens are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refreshed {
    pub generation: u32,
    pub at_ms: i64,
}

/// What came of showing a refresh token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refresh {
    /// Its successor is due, dated `at_ms`. Repeats that come close together get the same date.
    Granted {
        at_ms: i64,
    },
    /// Later tokens are in use, so two parties hold this connection. The caller must end it.
    Outdated,
    Ended,
}

impl ConnectionRecord {
    pub fn new(connection: Connection, now_ms: i64) -> ConnectionRecord {
        ConnectionRecord {
            connection,
            last_used_ms: now_ms,
            has_ended: false,
            refreshed: None,
            vouches_for_browser: true,
        }
    }

    /// Takes over whatever another copy of this record knows to have happened since.
    pub fn catch_up(&mut self, other: &ConnectionRecord) {
        self.last_used_ms = self.last_used_ms.max(other.last_used_ms);
        self.has_ended |= other.has_ended;
        self.refreshed = self.refreshed.max(other.refreshed);
        self.vouches_for_browser &= other.vouches_for_browser;
    }

    /// A token that is newer than the record is good too, since a restore may have put the record back.
    pub fn refresh(&mut self, generation: u32, now_ms: i64) -> Refresh {
        if self.has_ended {
            return Refresh::Ended;
        }
        let Some(newest) = self.refreshed.filter(|used| used.generation >= generation) else {
            self.refreshed = Some(Refreshed {
                generation,
                at_ms: now_ms,
            });
            return Refresh::Granted { at_ms: now_ms };
        };
        let is_recent = now_ms - newest.at_ms <= REFRESH_GRACE_MS;
        match newest.generation - generation {
            0 | 1 if is_recent => Refresh::Granted {
                at_ms: newest.at_ms,
            },
            // The reply that held its successor was lost.
            0 => Refresh::Granted { at_ms: now_ms },
            _ => Refresh::Outdated,
        }
    }
}

/// Only an ending is on disk before its method returns. Other changes follow within seconds, and losing them is
/// harmless. The connections of a key that nobody has paid for stay in bounded memory, and are saved once someone has.
#[async_trait]
pub trait ConnectionStore {
    /// False if it has begun before. A buyer's key that has no room loses an ended record, or else its least used.
    fn begin_connection(&self, connection: &Connection) -> bool;

    /// Notes a use. False if it has ended. So has one that is unknown while its key has no room, because its record
    /// may be one that was dropped.
    fn use_connection(&self, connection: &Connection) -> bool;

    fn refresh_connection(&self, connection: &Connection, generation: u32) -> Refresh;

    /// Those that have not ended, last used first. A revoked key has none.
    fn connections(&self, key: KeyHash) -> Vec<ConnectionRecord>;

    fn has_connection_ended(&self, key: KeyHash, id: ConnectionId) -> bool;

    /// An id that is not of this key changes nothing. After an error it has ended all the same, but a crash
    /// could bring it back.
    async fn end_connection(&self, key: KeyHash, id: ConnectionId) -> Result<(), Error>;

    /// A stranger's browser has its sign-in in memory only, and nothing brings that back after a restart. A connection
    /// does come back, so it stands in for the sign-in of the browser that allowed it, even once it has ended.
    fn vouches_for_browser(&self, key: KeyHash, id: ConnectionId) -> bool;

    /// For when a browser of this key has signed out, or has a sign-in on disk. It is saved as an ending is.
    async fn stop_vouching(&self, key: KeyHash) -> Result<(), Error>;
}
