//! Reads a buyer's own history from its calls, entries, adjustments and moves.

use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};
use tollbar_ledger::{BuyerId, CallId, CallQuery, Line, LineKind, MoveKind, Statement};
use tollbar_money::Micros;

use crate::cache::Cache;
use crate::history::Selection;
use crate::lots::move_kind;
use crate::rows::Amounts;

// Each query takes the buyer and a limit, and gives the newest rows first.

/// Accounts: 1 rails, 4 gifts given, 9 moving. A refund of credit that was partly spent has two entries.
/// Credit from the rails is a payment only the first time: after that, a refund has been undone.
const ENTRIES: &str = "
    SELECT own.at_ms, debit, rail, amount,
           payments.buyer = own.buyer AND NOT EXISTS (
               SELECT 1 FROM entries AS earlier
               WHERE earlier.buyer = own.buyer AND earlier.call IS NULL AND earlier.id < own.id
                 AND earlier.payment = own.payment AND earlier.debit = 1) AS is_payment
    FROM (SELECT max(id) AS id, at_ms, buyer, payment, debit, sum(iif(credit = 1, -amount, amount)) AS amount
          FROM entries
          WHERE buyer = ?1 AND call IS NULL AND (credit = 1 OR debit IN (1, 4) OR debit = 9 AND payment IS NULL)
          GROUP BY at_ms, payment, iif(credit = 1, 0, id) ORDER BY 1 DESC LIMIT ?2) AS own
    LEFT JOIN payments ON payments.id = payment ORDER BY own.id DESC";

const CALL_REFUNDS: &str = "
    SELECT at_ms, call, refunded AS amount FROM adjustments
    WHERE buyer = ?1 AND call IS NOT NULL ORDER BY id DESC LIMIT ?2";

const MOVES: &str = "
    SELECT at_ms, kind, sum(iif(target = ?1, amount, -amount)) AS amount FROM moves
    WHERE source = ?1 OR target = ?1 GROUP BY name, target = ?1 ORDER BY max(id) DESC LIMIT ?2";

type ReadKind = fn(&SqliteRow) -> sqlx::Result<LineKind>;

/// `books` must be in a transaction, so that the lines and the balance are of one instant.
pub async fn read(
    books: &mut SqliteConnection,
    cache: &Cache,
    buyer: BuyerId,
    limit: u32,
) -> sqlx::Result<Statement> {
    let sql = "SELECT credit + gift + debt FROM current_balances WHERE buyer = ?";
    let query = sqlx::query_scalar(sql).bind(buyer.0);
    let balance = Micros(query.fetch_optional(&mut *books).await?.unwrap_or(0));

    // One more than is asked for shows whether there are earlier lines.
    let wanted = limit as usize + 1;
    let query = CallQuery {
        buyer: Some(buyer),
        ..CallQuery::default()
    };
    let selection = Selection::new(books, &query).await?;
    let page = selection.calls(books, cache, i64::MAX, i64::MAX, wanted);
    let mut lines: Vec<Line> = page.await?.calls.into_iter().map(Line::of_call).collect();

    let sources: [(&'static str, ReadKind); 3] = [
        (ENTRIES, entry_kind),
        (CALL_REFUNDS, |row| {
            Ok(LineKind::CallRefund(CallId(row.try_get("call")?)))
        }),
        (MOVES, |row| {
            Ok(LineKind::Move(move_kind(row.try_get("kind")?)?))
        }),
    ];
    for (sql, read_kind) in sources {
        let query = sqlx::query(sql).bind(buyer.0).bind(wanted as i64);
        for row in query.fetch_all(&mut *books).await? {
            lines.push(Line {
                at_ms: row.try_get("at_ms")?,
                amount: row.micros("amount")?,
                kind: read_kind(&row)?,
            });
        }
    }
    Ok(Statement::new(balance, lines, limit as usize))
}

fn entry_kind(row: &SqliteRow) -> sqlx::Result<LineKind> {
    Ok(match row.try_get("debit")? {
        1 if row.try_get("is_payment")? => LineKind::Payment {
            rail: row.try_get("rail")?,
        },
        1 => LineKind::RefundUndone,
        4 => LineKind::Gift,
        // A replaced key that a restore had forgotten brought this credit back to its buyer.
        9 => LineKind::Move(MoveKind::Recovery),
        _ => LineKind::Refund,
    })
}
