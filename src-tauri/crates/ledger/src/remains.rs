//! Reading what a damaged ledger still gives up. [`crate::salvage`] enters it into a restored one.
//!
//! The file may be of any format, and any page of it may be lost. So each table is read by itself and from both
//! ends, since its newest rows are the ones that a backup lacks.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rusqlite::{Connection, Row};
use tollbar_money::Micros;

use crate::copies::{self, Mark};
use crate::keys::StoredKey;
use crate::rules::Account;
use crate::store::{Read, Sql, columns, value};
use crate::{CheckoutId, OpenCheckout, Refund, Replacement, Settlement, Spend, Terms, settlements};

/// The rows that could be read, by their ids.
pub struct Table<T> {
    pub rows: BTreeMap<i64, T>,
    pub is_whole: bool,
}

pub struct Remains {
    /// It lacks something that the backup has, so it is no later word than the backup.
    pub is_behind: bool,
    pub buyers: Table<StoredBuyer>,
    pub keys: Table<StoredKey>,
    /// Each with the key that it replaced.
    pub replacements: Table<(crate::KeyHash, Replacement)>,
    pub restores_ms: Vec<i64>,
    pub payments: Table<StoredPayment>,
    pub refunds: Vec<Refund>,
    pub checkouts: Vec<OpenCheckout>,
    pub top_ups: Table<Settlement>,
    pub wallet_calls: Table<Settlement>,
    /// By settlement.
    pub spends: HashMap<i64, Vec<Spend>>,
    /// By settlement, for those whose buyer has not had it.
    pub results: HashMap<i64, String>,
    /// Those since the backup: a buyer's row and an amount.
    pub gifts: Vec<(i64, Micros)>,
}

pub struct StoredBuyer {
    pub id: String,
    pub label: Option<String>,
    pub terms: Terms,
}

/// `buyer` and `moved_to` are rows of the damaged ledger.
pub struct StoredPayment {
    pub at_ms: i64,
    pub rail: String,
    pub provider_id: String,
    pub charge_id: String,
    pub checkout: Option<CheckoutId>,
    pub buyer: i64,
    pub expected: Micros,
    pub collected: Micros,
    pub currency: String,
    pub credited: Option<Micros>,
    pub moved_to: Option<i64>,
}

impl Remains {
    /// `mark` is the backup's. Settlements from before `settlements_since_ms` are in it already.
    pub fn read(path: &Path, mark: &Mark, settlements_since_ms: i64) -> rusqlite::Result<Remains> {
        let file = copies::open(path)?;
        // With this, SQLite also reads a file that is cut short, or whose schema is partly lost.
        file.pragma_update(None, "writable_schema", true)?;
        let settlements = |kind: &str| {
            let sql = settlements::select(&format!("at_ms >= {settlements_since_ms} AND {kind}"));
            table(&file, &sql, "settlements.id", settlements::read)
        };
        let (top_ups, wallet_calls) = (
            settlements("product IS NULL"),
            settlements("product IS NOT NULL"),
        );
        let owed = wallet_calls
            .rows
            .values()
            .filter(|settlement| !settlement.delivered);
        let results = owed
            .filter_map(|settlement| Some((settlement.id, result(&file, settlement.id)?)))
            .collect();
        let first_settlement = top_ups
            .rows
            .keys()
            .chain(wallet_calls.rows.keys())
            .min()
            .copied();
        let keys = table(&file, StoredKey::SELECT, "id", StoredKey::read);
        let revoked_keys = keys.rows.values().filter(|key| key.revoked).count();
        let lacks_keys = keys.is_whole && mark.has_more_keys(keys.rows.len(), revoked_keys);
        Ok(Remains {
            is_behind: lacks_keys || mark.is_in(&file).is_ok_and(|is_in| !is_in),
            buyers: table(&file, "SELECT * FROM buyers", "id", buyer),
            keys,
            replacements: table(&file, "SELECT * FROM replacements", "id", replacement),
            restores_ms: rows(&file, "SELECT at_ms FROM restores", value).0,
            payments: table(&file, "SELECT * FROM payments", "id", payment),
            refunds: rows(&file, "SELECT * FROM refunds", refund).0,
            checkouts: rows(
                &file,
                "SELECT nonce, key, session, at_ms FROM checkouts",
                checkout,
            )
            .0,
            spends: first_settlement
                .map(|first| spends(&file, first))
                .unwrap_or_default(),
            gifts: gifts(&file, mark),
            top_ups,
            wallet_calls,
            results,
        })
    }
}

/// The rows up to the first that cannot be read, and whether that was all of them.
fn rows<T>(file: &Connection, sql: &str, read: impl Read<T>) -> (Vec<T>, bool) {
    let mut found = Vec::new();
    let outcome = file.prepare(sql).and_then(|mut query| {
        for row in query.query_map([], read)? {
            found.push(row?);
        }
        Ok(())
    });
    (found, outcome.is_ok())
}

/// `sql` must select the id first.
fn table<T>(
    file: &Connection,
    sql: &str,
    id: &str,
    read: fn(&Row<'_>) -> rusqlite::Result<T>,
) -> Table<T> {
    let with_id = |row: &Row<'_>| Ok((row.get(0)?, read(row)?));
    let (mut found, is_whole) = rows(file, &format!("{sql} ORDER BY {id}"), with_id);
    if !is_whole {
        found.extend(rows(file, &format!("{sql} ORDER BY {id} DESC"), with_id).0);
    }
    Table {
        rows: found.into_iter().collect(),
        is_whole,
    }
}

fn buyer(row: &Row<'_>) -> rusqlite::Result<StoredBuyer> {
    let terms = Terms {
        blocked: row.get("blocked")?,
        discount_percent: row.get("discount_percent")?,
        daily_cap: row.get::<_, Option<i64>>("daily_cap")?.map(Micros),
        free_per_minute: row.get("free_per_minute")?,
        failed_per_minute: row.get("failed_per_minute")?,
        at_once: row.get("at_once")?,
    };
    Ok(StoredBuyer {
        id: row.get("public_id")?,
        label: row.get("label")?,
        terms,
    })
}

fn replacement(row: &Row<'_>) -> rusqlite::Result<(crate::KeyHash, Replacement)> {
    let replacement = Replacement {
        key: row.get("key")?,
        line: row.get("line")?,
        at_ms: row.get("at_ms")?,
    };
    Ok((row.get("replaced")?, replacement))
}

fn payment(row: &Row<'_>) -> rusqlite::Result<StoredPayment> {
    Ok(StoredPayment {
        at_ms: row.get("at_ms")?,
        rail: row.get("rail")?,
        provider_id: row.get("provider_id")?,
        charge_id: row.get("charge_id")?,
        checkout: row.get("checkout")?,
        buyer: row.get("buyer")?,
        expected: Micros(row.get("expected")?),
        collected: Micros(row.get("collected")?),
        currency: row.get("currency")?,
        credited: row.get::<_, Option<i64>>("credited")?.map(Micros),
        moved_to: row.get("moved_to")?,
    })
}

fn refund(row: &Row<'_>) -> rusqlite::Result<Refund> {
    Ok(Refund {
        rail: row.get("rail")?,
        charge_id: row.get("charge_id")?,
        provider_id: row.get("provider_id")?,
        amount: Micros(row.get("amount")?),
        currency: row.get("currency")?,
        is_dispute: row.get("is_dispute")?,
        stands: row.get("stands")?,
        as_of_seconds: row.get("as_of_seconds")?,
        fee: Micros(row.get("fee")?),
    })
}

fn checkout(row: &Row<'_>) -> rusqlite::Result<OpenCheckout> {
    Ok(OpenCheckout {
        id: row.get("nonce")?,
        key: row.get("key")?,
        session: row.get("session")?,
        at_ms: row.get("at_ms")?,
    })
}

fn result(file: &Connection, settlement: i64) -> Option<String> {
    file.one(
        "SELECT result FROM settlement_results WHERE settlement = ?",
        [settlement],
        value,
    )
    .ok()
}

fn spends(file: &Connection, first_settlement: i64) -> HashMap<i64, Vec<Spend>> {
    let sql = format!(
        "SELECT settlement, payer, nonce, quote FROM authorizations WHERE settlement >= {first_settlement}"
    );
    let mut by_settlement: HashMap<i64, Vec<Spend>> = HashMap::new();
    for (settlement, payer, nonce, quote) in rows(file, &sql, columns).0 {
        by_settlement.entry(settlement).or_default().push(Spend {
            payer,
            nonce,
            quote,
        });
    }
    by_settlement
}

/// A gift has no name of its own, so only a ledger that goes on from the backup's shows which ones are new.
fn gifts(file: &Connection, mark: &Mark) -> Vec<(i64, Micros)> {
    if !mark.is_in(file).unwrap_or(false) {
        return Vec::new();
    }
    let (last_entry, given) = (mark.last_entry_id(), Account::GiftsGiven as i64);
    let sql = format!(
        "SELECT id, buyer, amount FROM entries WHERE id > {last_entry} AND debit = {given}"
    );
    table(file, &sql, "id", |row| {
        Ok((row.get(1)?, Micros(row.get(2)?)))
    })
    .rows
    .into_values()
    .collect()
}
