//! Charging for a call, giving one away, and keeping what a retry is owed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use futures_util::FutureExt;
use tollbar_ledger::{
    BuyerId, CallId, Count, Digest, Error, Hold, KEEP_UNDELIVERED_MS, Product, Receipt, Sale,
    SaleStore, Shortfall, Source, Stored, Tally,
};
use tollbar_money::Micros;

use crate::batch::{Batch, PaidBy};
use crate::cache::{CachedBuyer, FreeRetry};
use crate::database::ledger_error;
use crate::holds::{CreditHold, Held, QuotaHold, RetryHold};
use crate::inserts::{QuotaRow, RetryRow};
use crate::rollups::quarter_of;
use crate::store::SqliteStore;

#[async_trait]
impl SaleStore for SqliteStore {
    async fn reserve(&self, sources: &[Source]) -> Result<Result<Hold, Shortfall>, Error> {
        for (index, source) in sources.iter().enumerate() {
            match Held::take(&self.cache, source) {
                Ok(held) => {
                    return Ok(Ok(Hold {
                        id: self.holds.insert(held),
                        source: index,
                    }));
                }
                Err(Shortfall::Funds) => {}
                Err(shortfall) => return Ok(Err(shortfall)),
            }
        }
        Ok(Err(Shortfall::Funds))
    }

    async fn capture(&self, hold: Hold, amount: Micros, sale: Sale) -> Result<Receipt, Error> {
        match self.holds.remove(hold.id) {
            Some(Held::Credit(hold)) if hold.covers(amount) => {
                self.writer
                    .write(move |batch| charge(batch, hold, amount, sale).boxed())
                    .await
            }
            Some(Held::Retry(hold)) if amount == Micros::ZERO => {
                self.writer
                    .write(move |batch| redeem(batch, hold, sale).boxed())
                    .await
            }
            _ => Err(Error::NotReserved),
        }
    }

    async fn give_away(
        &self,
        hold: Hold,
        product: Arc<Product>,
        cost: Micros,
    ) -> Result<(), Error> {
        let Some(Held::Quotas(hold)) = self.holds.remove(hold.id) else {
            return Err(Error::NotReserved);
        };
        self.writer
            .write(move |batch| give_away(batch, hold, product, cost).boxed())
            .await
    }

    fn release(&self, hold: Hold) {
        drop(self.holds.remove(hold.id));
    }

    async fn undelivered_result(&self, hold: Hold) -> Result<Option<String>, Error> {
        let call = self.holds.retried_call(hold.id).ok_or(Error::NotReserved)?;
        let query = sqlx::query_scalar("SELECT result FROM retries WHERE call = ?").bind(call);
        Ok(query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)?
            .flatten())
    }

    async fn store_undelivered(
        &self,
        buyer: BuyerId,
        call: CallId,
        digest: Digest,
        result: String,
    ) -> Result<(), Error> {
        let buyer = self.cache.known_buyer(buyer)?;
        // With no room for the result, the retry is still free but runs again.
        let result = buyer.has_room_for_results().then_some(result);
        self.writer
            .write(move |batch| store_undelivered(batch, buyer, call.0, digest, result).boxed())
            .await
    }

    async fn stored(
        &self,
        buyer: BuyerId,
        idempotency_key: Digest,
    ) -> Result<Option<Stored>, Error> {
        let buyer = self.cache.known_buyer(buyer)?;
        let sql = "SELECT call, digest, result FROM retries WHERE buyer = ? AND idempotency_key = ? AND expires_at_ms > ?";
        let query = sqlx::query_as(sql)
            .bind(buyer.row)
            .bind(idempotency_key.0)
            .bind(self.cache.now_ms());
        let found: Option<(i64, [u8; 16], String)> = query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)?;
        Ok(found.map(|(call, digest, result)| Stored {
            digest: Digest(digest),
            result,
            receipt: (call > 0).then(|| Receipt::for_retry(CallId(call), buyer.funds().balance())),
        }))
    }

    async fn keep_free_result(
        &self,
        buyer: BuyerId,
        idempotency_key: Digest,
        digest: Digest,
        result: String,
    ) -> Result<(), Error> {
        let buyer = self.cache.known_buyer(buyer)?;
        if !buyer.has_room_for_results() {
            return Ok(());
        }
        self.writer
            .write(move |batch| {
                keep_free_result(batch, buyer, idempotency_key, digest, result).boxed()
            })
            .await
    }

    fn used_today(&self, subject: Digest) -> i64 {
        self.cache
            .quotas_today()
            .used
            .get(&subject)
            .copied()
            .unwrap_or(0)
    }

    fn count(&self, product: &Arc<Product>, count: Count) {
        self.count_all(product, &[Some(count)]);
    }

    fn count_all(&self, product: &Arc<Product>, events: &[Option<Count>]) {
        let quarter = quarter_of(self.cache.now_ms());
        let mut all = self.cache.counts.lock();
        let counts = all.entry((quarter, product.clone())).or_default();
        for event in events.iter().flatten() {
            counts.add(*event);
        }
    }
}

async fn charge(
    batch: &mut Batch,
    hold: CreditHold,
    amount: Micros,
    sale: Sale,
) -> sqlx::Result<Receipt> {
    let receipt = batch
        .record_call(hold.buyer(), amount, PaidBy::Credit, sale)
        .await?;
    batch.spend(hold);
    Ok(receipt)
}

async fn give_away(
    batch: &mut Batch,
    hold: QuotaHold,
    product: Arc<Product>,
    cost: Micros,
) -> sqlx::Result<()> {
    let product = batch.product_row(&product).await?;
    *batch.tally(quarter_of(batch.now_ms), product) += &Tally {
        free_cost: cost,
        ..Tally::default()
    };
    for share in &hold.shares {
        batch.draft.inserts.quotas.push(QuotaRow {
            day: hold.day,
            subject: share.subject,
            used: share.amount,
        });
    }
    batch.after_commit(move || hold.spend());
    Ok(())
}

async fn redeem(batch: &mut Batch, hold: RetryHold, sale: Sale) -> sqlx::Result<Receipt> {
    let call = hold.retry.call;
    let sql = "DELETE FROM retries WHERE call = ? RETURNING coalesce(octet_length(result), 0)";
    let bytes: Option<i64> = sqlx::query_scalar(sql)
        .bind(call)
        .fetch_optional(batch.connection().await?)
        .await?;
    batch
        .record_call(&hold.buyer, Micros::ZERO, PaidBy::EarlierCall(call), sale)
        .await?;
    let balance = batch.balance(&hold.buyer).funds.balance();
    batch.after_commit(move || {
        hold.buyer
            .stored_bytes
            .fetch_sub(bytes.unwrap_or(0), Relaxed);
        hold.spend();
    });
    Ok(Receipt::for_retry(CallId(call), balance))
}

async fn keep_free_result(
    batch: &mut Batch,
    buyer: Arc<CachedBuyer>,
    idempotency_key: Digest,
    digest: Digest,
    result: String,
) -> sqlx::Result<()> {
    let number = batch.next_free_result();
    batch.keep_result(number, &buyer, digest, idempotency_key, result);
    Ok(())
}

async fn store_undelivered(
    batch: &mut Batch,
    buyer: Arc<CachedBuyer>,
    call: i64,
    digest: Digest,
    result: Option<String>,
) -> sqlx::Result<()> {
    let expires_at_ms = batch.now_ms + KEEP_UNDELIVERED_MS;
    batch.store_retry(
        &buyer,
        RetryRow {
            call,
            buyer: buyer.row,
            digest,
            idempotency_key: None,
            expires_at_ms,
            result,
        },
    );
    let cache = batch.cache.clone();
    batch.after_commit(move || {
        cache.add_free_retry(
            buyer.row,
            digest,
            FreeRetry {
                call,
                expires_at_ms,
            },
        )
    });
    Ok(())
}
