//! Giving one call's charge back to its buyer, as credit.
//!
//! The refund comes off what the call's product earned, on the day of the refund. It comes off what the buyer
//! has spent, on the day of the call. The call stays in the counts of what was billed.

use foldhash::HashMap;
use tollbar_money::Micros;

use crate::adjustments::{Adjustment, AdjustmentKind};
use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::store::{Sql, columns, value};
use crate::{Error, Ledger};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Return {
    Credited(Micros),
    Already,
    NoSuchCharge,
    /// A wallet that has no key could never spend the credit.
    NoKey,
}

struct Charge {
    call: i64,
    at_ms: i64,
    buyer: i64,
    product: i64,
    charged: Micros,
    gifted: Micros,
}

impl Ledger {
    pub async fn return_call(&self, call: i64) -> Result<Return, Error> {
        let sql =
            "SELECT at_ms, buyer, product, charged, gifted FROM calls WHERE id = ? AND charged > 0";
        let found = self
            .readers
            .read(move |books| books.maybe(sql, [call], columns))
            .await?;
        let Some((at_ms, buyer, product, charged, gifted)) = found else {
            return Ok(Return::NoSuchCharge);
        };
        if self
            .memory
            .buyer_in_row(buyer)
            .is_some_and(|buyer| self.is_only_a_wallet(&buyer))
        {
            return Ok(Return::NoKey);
        }
        let charge = Charge {
            call,
            at_ms,
            buyer,
            product,
            charged: Micros(charged),
            gifted: Micros(gifted),
        };
        self.write(move |batch| batch.return_charge(charge)).await
    }

    /// When each of these calls was refunded. Those that were not are left out.
    pub async fn refund_times(&self, calls: Vec<i64>) -> Result<HashMap<i64, i64>, Error> {
        if calls.is_empty() {
            return Ok(HashMap::default());
        }
        let sql = "SELECT call, at_ms FROM json_each(?) CROSS JOIN adjustments ON call = value";
        let times: Vec<(i64, i64)> = self
            .readers
            .read(move |books| books.all(sql, [format!("{calls:?}")], columns))
            .await?;
        Ok(times.into_iter().collect())
    }
}

impl Batch {
    fn return_charge(&mut self, charge: Charge) -> rusqlite::Result<Return> {
        let Charge {
            call,
            at_ms,
            buyer,
            product,
            charged,
            gifted,
        } = charge;
        let is_in_draft = self
            .draft
            .adjustments
            .iter()
            .any(|row| row.adjustment.call == Some(call));
        let sql = "SELECT EXISTS (SELECT 1 FROM adjustments WHERE call = ?)";
        if is_in_draft || self.connection.one(sql, [call], value)? {
            return Ok(Return::Already);
        }
        let buyer = self.buyer_in_row(buyer)?;
        let paid = charged - gifted;
        self.adjust(Adjustment {
            kind: AdjustmentKind::CallRefund,
            buyer: buyer.row,
            call: Some(call),
            product,
            refunded: charged,
            earned: -paid,
        });
        self.post(&buyer, Movement::Return { paid, gifted }, Cause::Owner);
        self.purse_of(&buyer).count_refund(charged, at_ms);
        Ok(Return::Credited(charged))
    }
}
