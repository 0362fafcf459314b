//! Reads what a damaged ledger still gives up, for `salvage` to enter into a restored one.
//!
//! The file may be of any format, and any page of it may be lost. So each table is read by itself
//! and from both ends, since its newest rows are the ones that a backup lacks.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use futures_util::StreamExt;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, FromRow, Row, SqliteConnection};
use tollbar_ledger::rules::Account;
use tollbar_ledger::{
    BuyerCredit, BuyerId, CheckoutId, ConnectionRecord, Digest, KeyHash, Mark, MarkedEntry,
    MoveKind, OpenCheckout, PayerId, Refund, Replacement, Settlement, SettlementId, Spend,
};
use tollbar_money::Micros;

use crate::connection_cache;
use crate::database;
use crate::lots::move_kind;
use crate::moves::Move;
use crate::rows::{self, Amounts, BuyerRow, KeyRow};

/// The rows that could be read, by their ids.
pub struct Table<T> {
    pub rows: BTreeMap<i64, T>,
    pub is_whole: bool,
}

/// Buyers are named by their rows in the damaged ledger.
pub struct Remains {
    /// It lacks something that the backup has, so it is no later word than the backup.
    pub is_behind: bool,
    pub buyers: Table<BuyerRow>,
    pub keys: Table<KeyRow>,
    pub replacements: Table<ReplacementRow>,
    pub connections: Vec<ConnectionRecord>,
    pub restores_ms: Vec<i64>,
    pub payments: Table<PaymentRow>,
    pub moves: Table<MoveRow>,
    pub refunds: Vec<Refund>,
    pub checkouts: Vec<OpenCheckout>,
    pub top_ups: Table<Settlement>,
    pub wallet_calls: Table<Settlement>,
    pub spends: HashMap<SettlementId, Vec<Spend>>,
    pub retries: HashMap<SettlementId, Retry>,
    /// Those since the backup.
    pub gifts: Vec<BuyerCredit>,
}

pub struct ReplacementRow {
    pub replaced: KeyHash,
    pub replacement: Replacement,
}

pub struct PaymentRow {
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
    /// The buyer that a recovery made, in a format that has no table of moves.
    pub moved_to: Option<i64>,
}

pub struct MoveRow {
    pub of: Move,
    pub payment: i64,
    pub source: i64,
    pub target: i64,
    pub amount: Micros,
}

impl Remains {
    /// `mark` is the backup's. Settlements from before `settlements_since_ms` are in it already.
    pub async fn read(
        path: &Path,
        mark: &Mark,
        settlements_since_ms: i64,
    ) -> sqlx::Result<Remains> {
        // With this, SQLite also reads a file that is cut short, or whose schema is partly lost.
        let options = database::writable(path).pragma("writable_schema", "ON");
        let mut connection = options.connect().await?;
        let file = &mut connection;

        let settlements = |kind: &str| {
            rows::select_settlements(&format!("at_ms >= {settlements_since_ms} AND {kind}"))
        };
        let top_ups = table(file, &settlements("product IS NULL"), rows::settlement).await;
        let wallet_calls = table(file, &settlements("product IS NOT NULL"), rows::settlement).await;
        let first_settlement = top_ups
            .rows
            .keys()
            .chain(wallet_calls.rows.keys())
            .min()
            .copied();
        let keys = table(file, "SELECT * FROM keys", |row| KeyRow::from_row(row)).await;
        let revoked_keys = keys.rows.values().filter(|key| key.revoked).count();
        let lacks_keys = keys.is_whole && mark.has_more_keys(keys.rows.len(), revoked_keys);
        let lacks_entries = matches!(has_last_entry(file, mark).await, Ok(false));
        let remains = Remains {
            is_behind: lacks_keys || lacks_entries,
            buyers: table(file, "SELECT * FROM buyers", |row| BuyerRow::from_row(row)).await,
            keys,
            replacements: table(file, "SELECT * FROM replacements", replacement).await,
            connections: list(
                file,
                "SELECT * FROM connections",
                connection_cache::read_row,
            )
            .await,
            restores_ms: list(file, "SELECT at_ms FROM restores", |row| {
                row.try_get("at_ms")
            })
            .await,
            payments: table(file, "SELECT * FROM payments", payment).await,
            moves: table(file, "SELECT * FROM moves", move_row).await,
            refunds: list(file, "SELECT * FROM refunds", refund).await,
            checkouts: checkouts(file).await,
            spends: spends(file, first_settlement.unwrap_or(i64::MAX)).await,
            retries: retries(file, &wallet_calls).await,
            gifts: gifts(file, mark).await,
            top_ups,
            wallet_calls,
        };
        // What was read stands, even if the damage keeps the file from closing cleanly.
        let _ = connection.close().await;
        Ok(remains)
    }
}

type ReadRow<T> = fn(&SqliteRow) -> sqlx::Result<T>;

/// Hands over each row, until one cannot be read.
async fn scan(
    file: &mut SqliteConnection,
    sql: String,
    mut take: impl FnMut(&SqliteRow) -> sqlx::Result<()>,
) -> sqlx::Result<()> {
    let mut rows = sqlx::query(AssertSqlSafe(sql)).fetch(file);
    while let Some(row) = rows.next().await {
        take(&row?)?;
    }
    Ok(())
}

/// The rows up to the first that cannot be read.
async fn list<T>(file: &mut SqliteConnection, sql: &str, read: ReadRow<T>) -> Vec<T> {
    let mut found = Vec::new();
    let _ = scan(file, sql.to_owned(), |row| {
        read(row).map(|row| found.push(row))
    })
    .await;
    found
}

/// `sql` must select the id first.
async fn table<T>(file: &mut SqliteConnection, sql: &str, read: ReadRow<T>) -> Table<T> {
    let mut rows = BTreeMap::new();
    let mut take = |row: &SqliteRow| {
        rows.insert(row.try_get(0)?, read(row)?);
        Ok(())
    };
    let is_whole = scan(file, format!("{sql} ORDER BY 1"), &mut take)
        .await
        .is_ok();
    if !is_whole {
        let _ = scan(file, format!("{sql} ORDER BY 1 DESC"), &mut take).await;
    }
    Table { rows, is_whole }
}

fn replacement(row: &SqliteRow) -> sqlx::Result<ReplacementRow> {
    Ok(ReplacementRow {
        replaced: KeyHash(row.try_get("replaced")?),
        replacement: Replacement {
            key: KeyHash(row.try_get("key")?),
            line: KeyHash(row.try_get("line")?),
            at_ms: row.try_get("at_ms")?,
        },
    })
}

fn payment(row: &SqliteRow) -> sqlx::Result<PaymentRow> {
    Ok(PaymentRow {
        at_ms: row.try_get("at_ms")?,
        rail: row.try_get("rail")?,
        provider_id: row.try_get("provider_id")?,
        charge_id: row.try_get("charge_id")?,
        checkout: row.try_get::<Option<_>, _>("checkout")?.map(CheckoutId),
        buyer: row.try_get("buyer")?,
        expected: row.micros("expected")?,
        collected: row.micros("collected")?,
        currency: row.try_get("currency")?,
        credited: row.optional_micros("credited")?,
        moved_to: rows::if_in_format(row, "moved_to")?,
    })
}

fn move_row(row: &SqliteRow) -> sqlx::Result<MoveRow> {
    let kind = move_kind(row.try_get("kind")?)?;
    Ok(MoveRow {
        of: Move {
            name: row.try_get("name")?,
            kind,
            is_shared: rows::if_in_format(row, "is_shared")?.is_none_or(|flag| flag != 0)
                && kind == MoveKind::Use,
            payer: PayerId(row.try_get("payer")?),
        },
        payment: row.try_get("payment")?,
        source: row.try_get("source")?,
        target: row.try_get("target")?,
        amount: row.micros("amount")?,
    })
}

fn refund(row: &SqliteRow) -> sqlx::Result<Refund> {
    Ok(Refund {
        rail: row.try_get("rail")?,
        charge_id: row.try_get("charge_id")?,
        provider_id: row.try_get("provider_id")?,
        amount: row.micros("amount")?,
        currency: row.try_get("currency")?,
        is_dispute: row.try_get("is_dispute")?,
        stands: row.try_get("stands")?,
        as_of_seconds: row.try_get("as_of_seconds")?,
        fee: row.micros("fee")?,
    })
}

async fn checkouts(file: &mut SqliteConnection) -> Vec<OpenCheckout> {
    let checkouts = list(file, "SELECT * FROM checkouts", rows::checkout).await;
    if !checkouts.is_empty() {
        return checkouts;
    }
    // Before format 7 they had no rail, and all were Stripe's.
    list(
        file,
        "SELECT *, 'stripe' AS rail FROM checkouts",
        rows::checkout,
    )
    .await
}

/// What a retry of a wallet's call is owed.
#[derive(Clone, Default)]
pub struct Retry {
    pub idempotency_key: Option<Digest>,
    /// Only if it was never delivered.
    pub result: Option<String>,
}

async fn retries(
    file: &mut SqliteConnection,
    calls: &Table<Settlement>,
) -> HashMap<SettlementId, Retry> {
    // Before format 8, wallets' results had a table of their own.
    let queries = [
        "SELECT idempotency_key, iif(?, NULL, result) FROM retries WHERE settlement = ?",
        "SELECT idempotency_key, iif(?, NULL, result)
         FROM settlement_results CROSS JOIN settlements ON id = settlement WHERE settlement = ?",
    ];
    let mut retries = HashMap::new();
    for call in calls.rows.values() {
        for sql in queries {
            let query = sqlx::query_as(sql).bind(call.delivered).bind(call.id.0);
            if let Ok((key, result)) = query.fetch_one(&mut *file).await {
                let retry = Retry {
                    idempotency_key: Option::map(key, Digest),
                    result,
                };
                retries.insert(call.id, retry);
                break;
            }
        }
    }
    retries
}

async fn spends(
    file: &mut SqliteConnection,
    first_settlement: i64,
) -> HashMap<SettlementId, Vec<Spend>> {
    let mut by_settlement: HashMap<SettlementId, Vec<Spend>> = HashMap::new();
    let take = |row: &SqliteRow| {
        let spend = Spend {
            payer: row.try_get("payer")?,
            nonce: row.try_get("nonce")?,
            quote: Digest(row.try_get("quote")?),
        };
        by_settlement
            .entry(SettlementId(row.try_get("settlement")?))
            .or_default()
            .push(spend);
        Ok(())
    };
    let _ = scan(
        file,
        format!("SELECT * FROM authorizations WHERE settlement >= {first_settlement}"),
        take,
    )
    .await;
    by_settlement
}

/// A gift has no name of its own, so only a ledger that goes on from the backup's shows which ones
/// are new.
async fn gifts(file: &mut SqliteConnection, mark: &Mark) -> Vec<BuyerCredit> {
    if !has_last_entry(file, mark).await.unwrap_or(false) {
        return Vec::new();
    }
    let last_entry = mark.last_entry.map_or(0, |entry| entry.id);
    let given = Account::GiftsGiven as i64;
    let sql = format!(
        "SELECT id, buyer, amount FROM entries WHERE id > {last_entry} AND debit = {given}"
    );
    let gift = |row: &SqliteRow| {
        Ok(BuyerCredit {
            buyer: BuyerId(row.try_get("buyer")?),
            amount: row.micros("amount")?,
        })
    };
    table(file, &sql, gift).await.rows.into_values().collect()
}

pub fn marked_entry(row: SqliteRow) -> sqlx::Result<MarkedEntry> {
    Ok(MarkedEntry {
        id: row.try_get("id")?,
        at_ms: row.try_get("at_ms")?,
        buyer: BuyerId(row.try_get("buyer")?),
        amount: row.micros("amount")?,
    })
}

/// Whether these books have the marked ledger's last entry.
pub async fn has_last_entry(books: &mut SqliteConnection, mark: &Mark) -> sqlx::Result<bool> {
    let id = mark.last_entry.map_or(0, |entry| entry.id);
    let query = sqlx::query("SELECT * FROM entries WHERE id = ?")
        .bind(id)
        .try_map(marked_entry);
    Ok(query.fetch_optional(books).await? == mark.last_entry)
}
