//! Keeps each buyer's purse on file, at a cost that does not grow with the number of buyers.

use foldhash::HashMap;
use rusqlite::{Connection, Row};
use tollbar_money::Micros;

use crate::store::Sql;
use crate::{Funds, Purse};

const MOST_NEW_ROWS: i64 = 4096;

/// By the buyer's row.
pub fn load(connection: &Connection) -> rusqlite::Result<HashMap<i64, Purse>> {
    let read = |row: &Row<'_>| {
        let (buyer, credit, gift, debt, paid_calls, spent, last_paid_ms, spent_that_day, last_call) =
            row.try_into()?;
        let [credit, gift, debt, spent, spent_that_day] =
            [credit, gift, debt, spent, spent_that_day].map(Micros);
        let funds = Funds { credit, gift, debt };
        Ok((
            buyer,
            Purse {
                funds,
                paid_calls,
                spent,
                last_paid_ms,
                spent_that_day,
                last_call,
            },
        ))
    };
    connection
        .prepare("SELECT * FROM current_balances")?
        .query_map([], read)?
        .collect()
}

pub fn write(connection: &Connection, buyer: i64, purse: &Purse) -> rusqlite::Result<()> {
    let Purse {
        funds: Funds { credit, gift, debt },
        paid_calls,
        spent,
        last_paid_ms,
        spent_that_day,
        last_call,
    } = purse;
    let row = (
        buyer,
        credit.0,
        gift.0,
        debt.0,
        paid_calls,
        spent.0,
        last_paid_ms,
        spent_that_day.0,
        last_call,
    );
    connection.run(
        "INSERT INTO new_balances VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        row,
    )?;
    // Ids start anew in an emptied table.
    if connection.last_insert_rowid() >= MOST_NEW_ROWS {
        connection.execute_batch(
            "REPLACE INTO balances SELECT * FROM newest_balances; DELETE FROM new_balances",
        )?;
    }
    Ok(())
}
