//! Keys that take another's place, and putting back a replacement that a restore forgot.
//!
//! A key and those that replace it in turn form a line, which is named by its first key. At most one key of a line
//! works. A replacement key says, under the gateway's signature, which line it is of and when it was made.

use std::sync::Arc;

use rusqlite::Connection;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::store::{Sql, value};
use crate::{Buyer, Error, Key, KeyHash, Ledger};

#[derive(Clone, Copy)]
pub struct Replacement {
    pub key: KeyHash,
    pub line: KeyHash,
    pub at_ms: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reinstatement {
    /// The key now has its line's place.
    Done,
    /// The ledger has the key, and nothing more to learn from it.
    NotNeeded,
    /// A later key has taken its place, or the owner has revoked its line, or its line is not on the books yet.
    Refused,
}

impl Ledger {
    pub async fn line_of(&self, key: KeyHash) -> Result<KeyHash, Error> {
        self.readers.read(move |books| line_of(books, key)).await
    }

    /// Revokes a key and gives its buyer another with the same rights. False if it is unknown or
    /// revoked, or if the other is in use.
    pub async fn replace_key(&self, old: KeyHash, new: KeyHash) -> Result<bool, Error> {
        self.write(move |batch| {
            let Some(old) = batch
                .key(old)
                .filter(|key| !key.revoked && batch.key(new).is_none())
            else {
                return Ok(false);
            };
            let line = line_of(&batch.connection, old.hash)?;
            batch
                .replace(
                    &old,
                    Replacement {
                        key: new,
                        line,
                        at_ms: batch.now_ms,
                    },
                )
                .map(|()| true)
        })
        .await
    }

    /// Notes that this ledger takes the place of a later one.
    pub async fn note_restore(&self) -> Result<(), Error> {
        self.execute(
            "INSERT OR IGNORE INTO restores VALUES (?)",
            [(self.memory.clock)()],
        )
        .await
    }

    /// Whether it had been restored when it was opened. If not, it lacks no replacement.
    pub fn was_restored(&self) -> bool {
        self.memory.was_restored
    }

    /// Gives a replacement that was made before a restore its place again.
    pub async fn reinstate(&self, replacement: Replacement) -> Result<Reinstatement, Error> {
        self.write(move |batch| batch.reinstate(replacement)).await
    }
}

pub fn was_restored(connection: &Connection) -> rusqlite::Result<bool> {
    connection.one("SELECT EXISTS (SELECT 1 FROM restores)", [], value)
}

fn line_of(connection: &Connection, key: KeyHash) -> rusqlite::Result<KeyHash> {
    Ok(connection
        .maybe("SELECT line FROM replacements WHERE key = ?", [key], value)?
        .unwrap_or(key))
}

impl Batch {
    pub fn replace(&mut self, old: &Key, replacement: Replacement) -> rusqlite::Result<()> {
        self.put_key(Key {
            revoked: true,
            ..old.clone()
        })?;
        self.put_key(Key {
            hash: replacement.key,
            revoked: false,
            ..old.clone()
        })?;
        self.record_replacement(old.hash, replacement)
    }

    pub fn record_replacement(
        &mut self,
        replaced: KeyHash,
        replacement: Replacement,
    ) -> rusqlite::Result<()> {
        let sql =
            "INSERT OR IGNORE INTO replacements (key, replaced, line, at_ms) VALUES (?, ?, ?, ?)";
        self.connection
            .run(
                sql,
                (
                    replacement.key,
                    replaced,
                    replacement.line,
                    replacement.at_ms,
                ),
            )
            .map(drop)
    }

    fn reinstate(&mut self, replacement: Replacement) -> rusqlite::Result<Reinstatement> {
        let known = self.key(replacement.key);
        let has_its_place = line_of(&self.connection, replacement.key)? != replacement.key;
        if has_its_place || known.as_ref().is_some_and(|key| key.revoked) {
            return Ok(Reinstatement::NotNeeded);
        }
        let Some(current) = self.key_to_displace(replacement)? else {
            return Ok(Reinstatement::Refused);
        };
        // A payment for the key came first, and made a buyer of its own.
        if let Some(known) = known.filter(|known| known.buyer.row != current.buyer.row)
            && !self.rejoin(&known, &current.buyer)?
        {
            return Ok(Reinstatement::Refused);
        }
        self.replace(&current, replacement)?;
        Ok(Reinstatement::Done)
    }

    /// The line's working key, unless it is a later replacement from before the restore. One from after the restore
    /// gives way: it was made with a key that the restore revived, perhaps by whoever that key had leaked to.
    fn key_to_displace(
        &self,
        Replacement { line, at_ms, .. }: Replacement,
    ) -> rusqlite::Result<Option<Arc<Key>>> {
        let sql = "SELECT min(at_ms) FROM restores WHERE at_ms >= ?";
        let Some(restored_ms) = self.connection.one::<Option<i64>>(sql, [at_ms], value)? else {
            return Ok(None);
        };
        let sql = "SELECT EXISTS (SELECT 1 FROM replacements WHERE line = ? AND at_ms > ? AND at_ms <= ?)";
        if self
            .connection
            .one(sql, (line, at_ms, restored_ms), value)?
        {
            return Ok(None);
        }
        let later_keys: Vec<KeyHash> =
            self.connection
                .all("SELECT key FROM replacements WHERE line = ?", [line], value)?;
        Ok(later_keys
            .into_iter()
            .chain([line])
            .filter_map(|hash| self.key(hash))
            .find(|key| !key.revoked))
    }

    /// Hands a key's credit and payments to the buyer that it belongs to. False if calls or other keys use them.
    fn rejoin(&mut self, key: &Key, buyer: &Arc<Buyer>) -> rusqlite::Result<bool> {
        let (hash, stand_in) = (key.hash, key.buyer.clone());
        let credit = self.funds_of(&stand_in).credit;
        let Some(hold) = stand_in
            .hold_to_move(credit)
            .filter(|_| stand_in.keys() == [hash])
        else {
            return Ok(false);
        };
        self.post(&stand_in, Movement::MoveOut(credit), Cause::Owner);
        self.spend(hold);
        self.post(buyer, Movement::MoveIn(credit), Cause::Owner);
        // Refunds then take the credit back from where it is.
        self.connection.run(
            "UPDATE payments SET buyer = ? WHERE buyer = ?",
            [buyer.row, stand_in.row],
        )?;
        let buyer = buyer.clone();
        self.draft.after_commit.push(Box::new(move || {
            stand_in.forget_key(hash);
            buyer.note_key(hash);
        }));
        Ok(true)
    }
}
