//! Copies of a ledger, for backups, and what can be learnt from one that a restore replaces.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, Row};
use tollbar_money::Micros;

use crate::store::{self, Read, Sql, columns, off_thread, value};
use crate::{Error, KeyHash, Ledger, Payment, Recorded, Refund};

pub const WITHOUT_RESULTS: &str =
    "DELETE FROM heartbeat; DELETE FROM retries; DELETE FROM settlement_results WHERE expires_at_ms IS NOT NULL";

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let connection = store::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.pragma_update(None, "secure_delete", true).map(|()| connection)
}

/// The copy is whole as of one instant, however much is sold meanwhile. `to` must be missing or empty.
pub fn copy(from: &Connection, to: &Path, chores: &str) -> rusqlite::Result<()> {
    from.run("VACUUM INTO ?", [to.to_string_lossy()])?;
    open(to)?.execute_batch(chores)
}

/// Copies a ledger that nobody has open, which also rebuilds its indexes.
pub async fn copy_closed(from: &Path, to: &Path) -> Result<(), Error> {
    let (from, to) = (from.to_owned(), to.to_owned());
    Ok(off_thread(move || copy(&open(&from)?, &to, "")).await??)
}

/// Entries and buyers are only ever added, so the last of them say how far a ledger has come.
#[derive(PartialEq)]
pub struct Mark {
    entry: Option<(i64, i64, i64, i64)>,
    buyers: i64,
    pub last_entry_ms: Option<i64>,
}

impl Ledger {
    /// Results are kept for a day only, so they go along only if the copy is to take this ledger's place.
    pub async fn copy_to(&self, path: &Path, with_results: bool) -> Result<(), Error> {
        self.flush_counts().await;
        let (path, chores) = (path.to_owned(), if with_results { "DELETE FROM heartbeat" } else { WITHOUT_RESULTS });
        // A restore must not bring back a sign-in that has ended since.
        let chores = format!("{chores}; DELETE FROM sign_ins");
        self.scanners.lend(move |connection| copy(connection, &path, &chores)).await
    }

    pub async fn mark(&self) -> Result<Mark, Error> {
        let sql = "SELECT id, at_ms, buyer, amount FROM entries ORDER BY id DESC LIMIT 1";
        let entry: Option<(i64, i64, i64, i64)> = self.readers.read(|books| books.maybe(sql, [], columns)).await?;
        Ok(Mark { entry, buyers: self.memory.buyers.read().len() as i64, last_entry_ms: entry.map(|entry| entry.1) })
    }

    /// Whether this ledger is the marked one, or a later state of it.
    pub async fn continues(&self, mark: &Mark) -> Result<bool, Error> {
        let (sql, id) = ("SELECT id, at_ms, buyer, amount FROM entries WHERE id = ?", mark.entry.map(|entry| entry.0));
        let entry = self.readers.read(move |books| books.maybe(sql, [id], columns)).await?;
        Ok(entry == mark.entry && self.mark().await?.buyers >= mark.buyers)
    }

    /// Takes over the checkouts' payments, the refunds and the revocations that a damaged or diverged ledger
    /// still gives up. Each counts once, so known ones change nothing. Returns how many payments were new.
    pub async fn salvage(&self, path: &Path) -> Result<u32, Error> {
        let path = path.to_owned();
        let Remains { payments, refunds, revoked } = off_thread(move || Remains::of(&path)).await?.unwrap_or_default();
        let mut new = 0;
        for payment in payments {
            new += u32::from(self.record_payment(payment).await? != Recorded::Duplicate);
        }
        for refund in refunds {
            self.record_refund(refund).await?;
        }
        for key in revoked.into_iter().filter_map(|hash| self.key(hash)).filter(|key| !key.revoked) {
            self.revoke(&key).await?;
        }
        Ok(new)
    }
}

#[derive(Default)]
struct Remains {
    payments: Vec<Payment>,
    refunds: Vec<Refund>,
    revoked: Vec<KeyHash>,
}

impl Remains {
    fn of(path: &Path) -> rusqlite::Result<Remains> {
        let other = open(path)?;
        // A payment goes to the first of its buyer's keys that still works.
        let payments = "SELECT rail, provider_id, charge_id, checkout, expected, collected, currency, hash
                        FROM payments NOT INDEXED JOIN keys USING (buyer) WHERE rail != 'wallet' AND NOT revoked
                        ORDER BY payments.id, keys.id";
        let payment = |row: &Row<'_>| {
            let (rail, provider_id, charge_id, checkout, expected, collected, currency, key) = row.try_into()?;
            let (expected, collected) = (Micros(expected), Micros(collected));
            Ok(Payment { rail, provider_id, charge_id, checkout, key, expected, collected, currency })
        };
        let refunds = "SELECT rail, charge_id, provider_id, amount, currency, is_dispute, stands, as_of_seconds, fee
                       FROM refunds";
        let refund = |row: &Row<'_>| {
            let (rail, charge_id, provider_id, amount, currency, is_dispute, stands, as_of_seconds, fee) =
                row.try_into()?;
            let (amount, fee) = (Micros(amount), Micros(fee));
            Ok(Refund { rail, charge_id, provider_id, amount, currency, is_dispute, stands, as_of_seconds, fee })
        };
        Ok(Remains {
            payments: readable(&other, payments, payment),
            refunds: readable(&other, refunds, refund),
            revoked: readable(&other, "SELECT hash FROM keys WHERE revoked", value),
        })
    }
}

/// The rows up to the first that cannot be read.
fn readable<T>(connection: &Connection, sql: &str, read: impl Read<T>) -> Vec<T> {
    let rows =
        connection.prepare(sql).and_then(|mut query| Ok(query.query_map([], read)?.map_while(Result::ok).collect()));
    rows.unwrap_or_default()
}
