//! The browsers that are signed in to buyers' accounts.

use crate::store::{Sql, value};
use crate::{Digest, Error, KeyHash, Ledger};

/// Bounds the rows that one key can add. A further sign-in ends its oldest.
const SIGN_INS_PER_KEY: i64 = 20;

impl Ledger {
    pub async fn sign_in(&self, id: Digest, key: KeyHash, expires_at_ms: i64) -> Result<(), Error> {
        self.write(move |batch| {
            batch.connection.run("DELETE FROM sign_ins WHERE expires_at_ms <= ?", [batch.now_ms])?;
            batch.connection.run("INSERT INTO sign_ins VALUES (?, ?, ?)", (id, key, expires_at_ms))?;
            let trim = "DELETE FROM sign_ins WHERE rowid IN
                        (SELECT rowid FROM sign_ins WHERE key = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            batch.connection.run(trim, (key, SIGN_INS_PER_KEY)).map(drop)
        })
        .await
    }

    pub async fn sign_out(&self, id: Digest) -> Result<(), Error> {
        self.execute("DELETE FROM sign_ins WHERE id = ?", [id])
            .await
    }

    pub async fn is_signed_in(&self, id: Digest) -> Result<bool, Error> {
        let sql = "SELECT EXISTS (SELECT 1 FROM sign_ins WHERE id = ?)";
        self.readers
            .read(move |books| books.one(sql, [id], value))
            .await
    }
}
