//! Changes to what was earned that are not sales. Each is a row with its own time, so that for any span,
//! product or buyer, the calls and the adjustments add up to Earned.

use rusqlite::Connection;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use tollbar_money::Micros;

use crate::Tally;
use crate::batch::Batch;
use crate::rollups::{NO_PRODUCT, quarter_of};
use crate::rules::{Account, Transfer};
use crate::store::Sql;

/// The numbers are stored in `adjustments`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdjustmentKind {
    /// The owner gave a call's charge back.
    CallRefund = 1,
    /// A payment's refund or dispute took back credit that had been spent.
    PaymentRefund = 2,
    /// New credit paid for calls that the buyer owed for.
    DebtRepaid = 3,
}

impl FromSql for AdjustmentKind {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<AdjustmentKind> {
        match value.as_i64()? {
            1 => Ok(AdjustmentKind::CallRefund),
            2 => Ok(AdjustmentKind::PaymentRefund),
            3 => Ok(AdjustmentKind::DebtRepaid),
            other => Err(FromSqlError::OutOfRange(other)),
        }
    }
}

pub struct Adjustment {
    pub kind: AdjustmentKind,
    pub buyer: i64,
    /// These three are set for a call's refund only.
    pub call: Option<i64>,
    pub product: i64,
    pub refunded: Micros,
    /// The change to what was earned.
    pub earned: Micros,
}

impl Adjustment {
    /// The adjustment for a transfer that no sale caused, if it changes what was earned.
    pub fn of_transfer(buyer: i64, transfer: Transfer) -> Option<Adjustment> {
        let kind = match (transfer.debit, transfer.credit) {
            // A call's refund makes its own row, which also counts the gifted part.
            (Account::Earned, Account::Credit) => return None,
            (Account::Earned, _) => AdjustmentKind::PaymentRefund,
            (_, Account::Earned) => AdjustmentKind::DebtRepaid,
            _ => return None,
        };
        let earned = transfer.change_to(Account::Earned);
        Some(Adjustment {
            kind,
            buyer,
            call: None,
            product: NO_PRODUCT,
            refunded: Micros::ZERO,
            earned,
        })
    }
}

pub struct AdjustmentRow {
    pub adjustment: Adjustment,
    after_call: i64,
}

impl Batch {
    /// Adds the row, and counts it in its product's rollups. The money moves in [`Batch::post`].
    pub fn adjust(&mut self, adjustment: Adjustment) {
        let tally = Tally {
            earned: adjustment.earned,
            refunded: adjustment.refunded,
            ..Tally::default()
        };
        self.tally(quarter_of(self.now_ms), adjustment.product, &tally);
        let after_call = self.next_call_id() - 1;
        self.draft.adjustments.push(AdjustmentRow {
            adjustment,
            after_call,
        });
    }
}

pub fn insert(connection: &Connection, at_ms: i64, rows: &[AdjustmentRow]) -> rusqlite::Result<()> {
    let sql =
        "INSERT INTO adjustments (at_ms, kind, buyer, call, product, refunded, earned, after_call)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    for AdjustmentRow {
        adjustment,
        after_call,
    } in rows
    {
        let Adjustment {
            kind,
            buyer,
            call,
            product,
            refunded,
            earned,
        } = *adjustment;
        connection.run(
            sql,
            (
                at_ms,
                kind as i64,
                buyer,
                call,
                product,
                refunded.0,
                earned.0,
                after_call,
            ),
        )?;
    }
    Ok(())
}
