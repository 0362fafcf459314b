//! What has to be remembered in order to ask a provider about payments whose webhook never came.

use serde::{Deserialize, Serialize};

use crate::{Error, KeyHash, Ledger, ids};

/// Random. It names one visit to a provider's checkout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CheckoutId(pub [u8; 16]);

#[derive(Clone, Debug)]
pub struct OpenCheckout {
    pub id: CheckoutId,
    pub key: KeyHash,
    /// The provider's id for it.
    pub session: String,
    pub at_ms: i64,
}

impl Ledger {
    pub async fn open_checkout(&self, OpenCheckout { id, key, session, at_ms }: OpenCheckout) -> Result<(), Error> {
        let query = sqlx::query("INSERT INTO checkouts VALUES (?, ?, ?, ?)").bind(id.0.to_vec()).bind(key.0.to_vec());
        self.execute(query.bind(session).bind(at_ms)).await
    }

    pub async fn close_checkout(&self, id: CheckoutId) -> Result<(), Error> {
        self.execute(sqlx::query("DELETE FROM checkouts WHERE nonce = ?").bind(id.0.to_vec())).await
    }

    pub async fn open_checkouts(&self) -> Result<Vec<OpenCheckout>, Error> {
        let rows = sqlx::query_as("SELECT nonce, key, session, at_ms FROM checkouts ORDER BY at_ms")
            .fetch_all(&self.readers)
            .await?;
        let read = |(id, key, session, at_ms)| {
            Ok(OpenCheckout { id: CheckoutId(ids::sixteen(id)?), key: KeyHash(ids::sixteen(key)?), session, at_ms })
        };
        rows.into_iter().map(read).collect()
    }

    /// Until when, in Unix seconds, a provider's events have all been read.
    pub async fn caught_up(&self, rail: &str) -> Result<Option<i64>, Error> {
        let query = sqlx::query_scalar("SELECT until_seconds FROM catch_ups WHERE rail = ?").bind(rail);
        Ok(query.fetch_optional(&self.readers).await?)
    }

    pub async fn mark_caught_up(&self, rail: &'static str, until_seconds: i64) -> Result<(), Error> {
        self.execute(sqlx::query("REPLACE INTO catch_ups VALUES (?, ?)").bind(rail).bind(until_seconds)).await
    }
}
