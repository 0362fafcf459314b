//! Charging for a call.

use std::sync::Arc;

use rusqlite::{Connection, params};
use tollbar_money::Micros;

use crate::batch::{Batch, Cause, Posted};
use crate::rules::Movement;
use crate::{Buyer, Digest, Error, Hold, Ledger, Product};

/// A call that has produced a result.
pub struct Sale {
    pub product: Arc<Product>,
    pub digest: Digest,
    pub duration_ms: u32,
    pub basis: Basis,
    /// An idempotency key, and the result that its repeats will get.
    pub keep: Option<(Digest, String)>,
}

/// Why a call had its price, and what it cost the owner.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// Each different one is stored once, so it must hold nothing from the call.
    pub reason: String,
    pub units: Option<i64>,
    pub cost: Micros,
}

impl std::fmt::Display for Basis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.reason)?;
        self.units
            .map_or(Ok(()), |units| write!(f, " Units: {units}."))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// For a retry, the call that was charged.
    pub call_id: i64,
    pub charged: Micros,
    /// The part of the charge that gifted credit covered.
    pub gifted: Micros,
    /// `None` when a wallet paid.
    pub balance: Option<Micros>,
}

impl Receipt {
    pub(crate) fn for_retry(call_id: i64, buyer: &Buyer) -> Receipt {
        Receipt {
            call_id,
            charged: Micros::ZERO,
            gifted: Micros::ZERO,
            balance: Some(buyer.funds().balance()),
        }
    }
}

pub struct CallRow {
    id: i64,
    buyer: i64,
    product: i64,
    charged: Micros,
    earned: Micros,
    gifted: Micros,
    cost: Micros,
    reason: i64,
    units: Option<i64>,
    duration_ms: u32,
    digest: Digest,
    paid_by: PaidBy,
    previous: Option<i64>,
}

#[derive(Clone, Copy)]
pub enum PaidBy {
    Credit,
    EarlierCall(i64),
    Settlement(i64),
}

impl PaidBy {
    fn earlier_call(self) -> Option<i64> {
        if let PaidBy::EarlierCall(id) = self {
            Some(id)
        } else {
            None
        }
    }
}

impl Ledger {
    /// Turns a hold into a charge. If this fails, the hold is released and nothing is charged.
    pub async fn charge(&self, hold: Hold, sale: Sale) -> Result<Receipt, Error> {
        self.write(move |batch| {
            let receipt =
                batch.record_call(&hold.buyer().clone(), hold.price(), PaidBy::Credit, sale)?;
            batch.spend(hold);
            Ok(receipt)
        })
        .await
    }
}

impl Batch {
    /// Adds the call, and moves its money.
    pub fn record_call(
        &mut self,
        buyer: &Arc<Buyer>,
        charged: Micros,
        paid_by: PaidBy,
        sale: Sale,
    ) -> rusqlite::Result<Receipt> {
        let Sale {
            product,
            digest,
            duration_ms,
            basis:
                Basis {
                    reason,
                    units,
                    cost,
                },
            keep,
        } = sale;
        let (id, product) = (self.next_call_id(), self.product_row(&product)?);
        let reason = self.reason_row(reason)?;
        let previous = self.chain_call(buyer, id, product, cost);
        let movement = match paid_by {
            PaidBy::Credit => Movement::Charge(charged),
            PaidBy::Settlement(_) => Movement::Direct(charged),
            PaidBy::EarlierCall(_) => Movement::Nothing,
        };
        let Posted {
            before,
            after,
            earned,
        } = self.post(buyer, movement, Cause::Call { id, product });
        let gifted = before.gift - after.gift;
        self.draft.calls.push(CallRow {
            id,
            buyer: buyer.row,
            product,
            charged,
            earned,
            gifted,
            cost,
            reason,
            units,
            duration_ms,
            digest,
            paid_by,
            previous,
        });
        if let Some((key, result)) = keep {
            self.store_result(
                paid_by.earlier_call().unwrap_or(id),
                buyer,
                digest,
                Some(key),
                result,
            )?;
        }
        Ok(Receipt {
            call_id: id,
            charged,
            gifted,
            balance: Some(after.balance()),
        })
    }
}

pub fn insert(connection: &Connection, at_ms: i64, calls: &[CallRow]) -> rusqlite::Result<()> {
    let mut insert = connection
        .prepare_cached("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    for call in calls {
        let settlement = if let PaidBy::Settlement(id) = call.paid_by {
            Some(id)
        } else {
            None
        };
        insert.execute(params![
            call.id,
            at_ms,
            call.buyer,
            call.product,
            call.charged.0,
            call.earned.0,
            call.gifted.0,
            call.cost.0,
            call.reason,
            call.units,
            call.duration_ms,
            call.digest,
            call.paid_by.earlier_call(),
            settlement,
            call.previous,
        ])?;
    }
    Ok(())
}
