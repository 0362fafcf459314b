//! What has to be remembered in order to ask a provider about payments whose webhook never came.

use rusqlite::Row;

use crate::store::{Sql, value};
use crate::{CheckoutId, Error, KeyHash, Ledger};

#[derive(Clone, Debug)]
pub struct OpenCheckout {
    pub id: CheckoutId,
    pub key: KeyHash,
    /// The provider's id for it.
    pub session: String,
    pub at_ms: i64,
}

impl Ledger {
    pub async fn open_checkout(
        &self,
        OpenCheckout {
            id,
            key,
            session,
            at_ms,
        }: OpenCheckout,
    ) -> Result<(), Error> {
        self.execute(
            "INSERT INTO checkouts VALUES (?, ?, ?, ?)",
            (id, key, session, at_ms),
        )
        .await
    }

    pub async fn close_checkout(&self, id: CheckoutId) -> Result<(), Error> {
        self.execute("DELETE FROM checkouts WHERE nonce = ?", [id])
            .await
    }

    pub async fn open_checkouts(&self) -> Result<Vec<OpenCheckout>, Error> {
        let sql = "SELECT nonce, key, session, at_ms FROM checkouts ORDER BY at_ms";
        let read = |row: &Row<'_>| {
            row.try_into()
                .map(|(id, key, session, at_ms)| OpenCheckout {
                    id,
                    key,
                    session,
                    at_ms,
                })
        };
        self.readers
            .read(move |books| books.all(sql, [], read))
            .await
    }

    /// Until when, in Unix seconds, a provider's events have all been read.
    pub async fn caught_up(&self, rail: &'static str) -> Result<Option<i64>, Error> {
        let sql = "SELECT until_seconds FROM catch_ups WHERE rail = ?";
        self.readers
            .read(move |books| books.maybe(sql, [rail], value))
            .await
    }

    pub async fn mark_caught_up(
        &self,
        rail: &'static str,
        until_seconds: i64,
    ) -> Result<(), Error> {
        self.execute(
            "REPLACE INTO catch_ups VALUES (?, ?)",
            (rail, until_seconds),
        )
        .await
    }
}
