//! Charging for a call.

use std::sync::Arc;

use sqlx::SqliteConnection;
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::rules::Movement;
use crate::{Buyer, Digest, Error, Hold, Ledger, Product, store};

/// A call that has produced a result.
pub struct Sale {
    pub product: Arc<Product>,
    pub digest: Digest,
    pub duration_ms: u32,
    /// An idempotency key, and the result that its repeats will get.
    pub keep: Option<(Digest, String)>,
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
        Receipt { call_id, charged: Micros::ZERO, gifted: Micros::ZERO, balance: Some(buyer.funds().balance()) }
    }
}

pub struct CallRow {
    id: i64,
    buyer: i64,
    product: i64,
    charged: Micros,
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
        if let PaidBy::EarlierCall(id) = self { Some(id) } else { None }
    }
}

impl Ledger {
    /// Turns a hold into a charge. If this fails, the hold is released and nothing is charged.
    pub async fn charge(&self, hold: Hold, sale: Sale) -> Result<Receipt, Error> {
        self.write(move |batch| {
            Box::pin(async move {
                let (buyer, price) = (hold.buyer().clone(), hold.price());
                let (id, product) = batch.record_call(&buyer, price, PaidBy::Credit, sale).await?;
                let (before, after) = batch.post(&buyer, Movement::Charge(price), Cause::Call { id, product });
                batch.spend(hold);
                Ok(Receipt {
                    call_id: id,
                    charged: price,
                    gifted: before.gift - after.gift,
                    balance: Some(after.balance()),
                })
            })
        })
        .await
    }
}

impl Batch {
    /// Returns the ids of the call and its product.
    pub async fn record_call(
        &mut self,
        buyer: &Arc<Buyer>,
        charged: Micros,
        paid_by: PaidBy,
        sale: Sale,
    ) -> sqlx::Result<(i64, i64)> {
        let Sale { product, digest, duration_ms, keep } = sale;
        let (id, product) = (self.next_call_id(), self.product_row(&product).await?);
        let previous = self.chain_call(buyer, id);
        self.draft.calls.push(CallRow {
            id,
            buyer: buyer.row,
            product,
            charged,
            duration_ms,
            digest,
            paid_by,
            previous,
        });
        if let Some((key, result)) = keep {
            self.store_result(paid_by.earlier_call().unwrap_or(id), buyer, digest, Some(key), result).await?;
        }
        Ok((id, product))
    }
}

pub async fn insert(connection: &mut SqliteConnection, at_ms: i64, calls: &[CallRow]) -> sqlx::Result<()> {
    let head =
        "INSERT INTO calls (id, at_ms, buyer, product, charged, duration_ms, digest, retry_of, settlement, previous)";
    let inserted = store::insert(connection, [head, "(?,?,?,?,?,?,?,?,?,?)", ""], calls, |query, call| {
        let query = query.bind(call.id).bind(at_ms).bind(call.buyer).bind(call.product).bind(call.charged.0);
        let settlement = if let PaidBy::Settlement(id) = call.paid_by { Some(id) } else { None };
        query
            .bind(call.duration_ms)
            .bind(call.digest.0.to_vec())
            .bind(call.paid_by.earlier_call())
            .bind(settlement)
            .bind(call.previous)
    });
    inserted.await
}
