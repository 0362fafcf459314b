//! Charging for a call, giving one away, and keeping what a retry is owed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::FutureExt;
use tollbar_money::Micros;

use super::batch::{Batch, PaidBy};
use super::cache::{CachedBuyer, FreeRetry};
use super::database::ledger_error;
use super::holds::{CreditHold, QuotaHold, RetryHold};
use super::inserts::{QuotaRow, RetryRow};
use super::rollups::quarter_of;
use super::store::SqliteStore;
use crate::{
    Count, Counts, Digest, Error, KEEP_UNDELIVERED_MS, Product, Receipt, Sale, Share, Stored, Tally,
};

impl SqliteStore {
    /// Turns a hold into a charge. If this fails, the hold is released and nothing is charged.
    pub async fn charge(&self, hold: CreditHold, sale: Sale) -> Result<Receipt, Error> {
        let amount = hold.price();
        self.writer
            .write(move |batch| charge(batch, hold, amount, sale).boxed())
            .await
    }

    /// All of the shares, or none if one does not fit.
    pub fn reserve(&self, shares: Vec<Share>) -> Option<QuotaHold> {
        QuotaHold::take(&self.cache, shares)
    }

    /// Records a free call that used up a reservation, or cost the owner something.
    pub async fn give_away(
        &self,
        hold: QuotaHold,
        product: Arc<Product>,
        cost: Micros,
    ) -> Result<(), Error> {
        self.writer
            .write(move |batch| give_away(batch, hold, product, cost).boxed())
            .await
    }

    pub fn claim(&self, buyer: &Arc<CachedBuyer>, digest: Digest) -> Option<RetryHold> {
        RetryHold::take(&self.cache, buyer, digest)
    }

    /// `None` if the result was lost in a crash, and the call has to run again.
    pub async fn claimed_result(&self, claim: &RetryHold) -> Result<Option<String>, Error> {
        let query =
            sqlx::query_scalar("SELECT result FROM retries WHERE call = ?").bind(claim.retry.call);
        Ok(query
            .fetch_optional(&self.readers)
            .await
            .map_err(ledger_error)?
            .flatten())
    }

    pub async fn redeem(&self, claim: RetryHold, sale: Sale) -> Result<Receipt, Error> {
        self.writer
            .write(move |batch| redeem(batch, claim, sale).boxed())
            .await
    }

    /// How much of a quota is used or reserved.
    pub fn used_today(&self, subject: Digest) -> i64 {
        self.cache
            .quotas_today()
            .used
            .get(&subject)
            .copied()
            .unwrap_or(0)
    }

    /// The result that a buyer's idempotency key has, until it expires.
    pub async fn stored(
        &self,
        buyer: &CachedBuyer,
        idempotency_key: Digest,
    ) -> Result<Option<Stored>, Error> {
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
            receipt: (call > 0).then(|| Receipt::for_retry(call, buyer.funds().balance())),
        }))
    }

    /// Keeps the result of a free call under its idempotency key, if the buyer has room for it.
    pub async fn keep_free_result(
        &self,
        buyer: Arc<CachedBuyer>,
        idempotency_key: Digest,
        digest: Digest,
        result: String,
    ) -> Result<(), Error> {
        if !buyer.has_room_for_results() {
            return Ok(());
        }
        self.writer
            .write(move |batch| {
                keep_free_result(batch, buyer, idempotency_key, digest, result).boxed()
            })
            .await
    }

    /// Keeps the result of a charged call whose caller had left, for one identical retry.
    pub async fn owe(
        &self,
        buyer: Arc<CachedBuyer>,
        call: i64,
        digest: Digest,
        result: String,
    ) -> Result<(), Error> {
        // With no room for the result, the retry is still free but runs again.
        let result = buyer.has_room_for_results().then_some(result);
        self.writer
            .write(move |batch| store_undelivered(batch, buyer, call, digest, result).boxed())
            .await
    }

    /// Counts an event. It reaches the disk within a few seconds, and before any report.
    pub fn count(&self, product: &Arc<Product>, count: Count) {
        self.counting(product, |counts| counts.add(count));
    }

    pub fn counting(&self, product: &Arc<Product>, count: impl FnOnce(&mut Counts)) {
        let quarter = quarter_of(self.cache.now_ms());
        count(
            self.cache
                .counts
                .lock()
                .entry((quarter, product.clone()))
                .or_default(),
        );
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
    Ok(Receipt::for_retry(call, balance))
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
