//! Reserving for a call, and then charging for it or giving it away.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use tollbar_ledger::{
    Attempt, BuyerId, CallId, Count, Digest, Error, Hold, KEEP_UNDELIVERED_MS, Product, Receipt,
    Reserved, Sale, SaleStore, Shortfall, Source, Tally,
};
use tollbar_money::Micros;

use crate::batch::{Batch, PaidBy};
use crate::cache::{CachedBuyer, FreeRetry};
use crate::free_results::FreeResult;
use crate::holds::{CreditHold, Funding, Held, LostResult, QuotaHold, RetryHold};
use crate::inserts::{QuotaRow, RetryRow};
use crate::retries::{self, Keyed, Repeat};
use crate::rollups::quarter_of;
use crate::store::SqliteStore;

#[async_trait]
impl SaleStore for SqliteStore {
    /// The step is atomic because a claim ends only after the commit that stores its result.
    async fn reserve(
        &self,
        attempt: Option<&Attempt>,
        sources: &[Option<Source>],
    ) -> Result<Reserved, Error> {
        let mut held = Held {
            funding: Funding::Nothing,
            attempt: None,
            claims: Vec::new(),
        };
        // The boxes keep this future small for the calls that read no row.
        let mut repeat = None;
        let mut has_room = true;
        if let Some(attempt) = attempt {
            if let Some(key) = attempt.idempotency_key {
                let claims = retries::claims_of(attempt, key);
                match Box::pin(retries::claim_all(self, claims, attempt.patience)).await {
                    Some(claims) => held.claims = claims,
                    None => return Ok(Reserved::Refused(Shortfall::StillRunning)),
                }
                held.attempt = Some(Box::new(attempt.clone()));
            }
            if attempt.idempotency_key.is_some() || attempt.payer.is_some() {
                repeat = Box::pin(retries::find(self, attempt)).await?;
                has_room = Box::pin(retries::has_room(self, attempt)).await?;
            } else if let Some(buyer) = attempt.buyer
                && let Some(hold) = RetryHold::take(&self.cache, buyer, attempt.request)
            {
                repeat = Some(Box::pin(retries::undelivered(self, hold)).await?);
            }
        }

        Ok(match repeat {
            Some(Repeat::Earlier(earlier)) => Reserved::Earlier(earlier),
            Some(Repeat::Refused(shortfall)) => Reserved::Refused(shortfall),
            Some(Repeat::Owed(funding, result)) => Reserved::Owed {
                hold: self.holds.insert(Held { funding, ..held }),
                result,
            },
            None => match self.fund(sources, has_room) {
                Ok((source, funding)) => Reserved::Funded {
                    hold: self.holds.insert(Held { funding, ..held }),
                    source,
                },
                Err(shortfall) => Reserved::Refused(shortfall),
            },
        })
    }

    async fn capture(&self, hold: Hold, amount: Micros, mut sale: Sale) -> Result<Receipt, Error> {
        // Its claims last until this returns.
        let held = self.holds.remove(hold).ok_or(Error::NotReserved)?;
        match held.funding {
            Funding::Credit(hold) if hold.covers(amount) => {
                let keyed = self.keyed(held.attempt.as_deref(), sale.keep.take());
                self.writer
                    .write(move |batch| charge(batch, hold, amount, sale, keyed).boxed())
                    .await
            }
            Funding::Retry(hold) if amount == Micros::ZERO => {
                self.writer
                    .write(move |batch| redeem(batch, hold, sale).boxed())
                    .await
            }
            Funding::Lost(lost) if amount == Micros::ZERO => {
                self.writer
                    .write(move |batch| replace_lost(batch, lost, sale).boxed())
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
        mut keep: Option<String>,
    ) -> Result<(), Error> {
        // Its claims last until this returns.
        let held = self.holds.remove(hold).ok_or(Error::NotReserved)?;
        let quotas = match held.funding {
            Funding::Quotas(hold) => Some(hold),
            Funding::Nothing => None,
            _ => return Err(Error::NotReserved),
        };
        let attempt = held.attempt.as_deref();
        let strangers = keep.take_if(|_| attempt.is_some_and(|attempt| attempt.buyer.is_none()));
        let keyed = self.keyed(attempt, keep);
        let keyed = keyed.filter(|keyed| keyed.buyer.has_room_for_results());
        if quotas.is_some() || cost.is_positive() || keyed.is_some() {
            self.writer
                .write(move |batch| give_away(batch, quotas, product, cost, keyed).boxed())
                .await?;
        }
        if let Some((attempt, result)) = attempt.zip(strangers)
            && let Some(stranger) = attempt.stranger
        {
            let result = FreeResult {
                digest: attempt.request,
                result,
                at_ms: self.cache.now_ms(),
            };
            self.free_results.keep(stranger, result);
        }
        Ok(())
    }

    fn release(&self, hold: Hold) {
        drop(self.holds.remove(hold));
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

impl SqliteStore {
    /// The first source that has enough, and its place in the list.
    fn fund(
        &self,
        sources: &[Option<Source>],
        has_room: bool,
    ) -> Result<(usize, Funding), Shortfall> {
        for (index, source) in sources.iter().enumerate() {
            let Some(source) = source else { continue };
            let is_paid = matches!(source, Source::Credit(..) | Source::Wallet(..));
            match Funding::take(&self.cache, source) {
                Ok(_) if is_paid && !has_room => return Err(Shortfall::NoRoomForResult),
                Ok(funding) => return Ok((index, funding)),
                Err(Shortfall::Funds) => {}
                Err(shortfall) => return Err(shortfall),
            }
        }
        Err(Shortfall::Funds)
    }

    fn keyed(&self, attempt: Option<&Attempt>, result: Option<String>) -> Option<Keyed> {
        let attempt = attempt?;
        Some(Keyed {
            buyer: self.cache.buyer(attempt.buyer?.0)?,
            request: attempt.request,
            idempotency_key: attempt.idempotency_key?,
            result: result?,
        })
    }
}

async fn charge(
    batch: &mut Batch,
    hold: CreditHold,
    amount: Micros,
    sale: Sale,
    keyed: Option<Keyed>,
) -> sqlx::Result<Receipt> {
    let receipt = batch
        .record_call(hold.buyer(), amount, PaidBy::Credit, sale)
        .await?;
    if let Some(keyed) = keyed {
        retries::keep_keyed(batch, Some(receipt.call_id), keyed);
    }
    batch.spend(hold);
    Ok(receipt)
}

async fn give_away(
    batch: &mut Batch,
    quotas: Option<QuotaHold>,
    product: Arc<Product>,
    cost: Micros,
    keyed: Option<Keyed>,
) -> sqlx::Result<()> {
    let product = batch.product_row(&product).await?;
    *batch.tally(quarter_of(batch.now_ms), product) += &Tally {
        free_cost: cost,
        ..Tally::default()
    };
    if let Some(keyed) = keyed {
        retries::keep_keyed(batch, None, keyed);
    }
    let Some(hold) = quotas else {
        return Ok(());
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

/// Uses up a buyer's one free retry.
async fn redeem(batch: &mut Batch, hold: RetryHold, sale: Sale) -> sqlx::Result<Receipt> {
    let call = hold.retry.call;
    let bytes: Option<i64> = sqlx::query_scalar("DELETE FROM retries WHERE id = ? RETURNING bytes")
        .bind(call)
        .fetch_optional(batch.connection().await?)
        .await?;
    let receipt = batch
        .record_call(&hold.buyer, Micros::ZERO, PaidBy::EarlierCall(call), sale)
        .await?;
    retries::count_bytes(batch, hold.buyer.clone(), -bytes.unwrap_or(0));
    batch.after_commit(move || hold.spend());
    Ok(Receipt::for_retry(CallId(call), receipt.balance))
}

/// Records a call that ran again, and keeps its result in place of the one that was lost.
async fn replace_lost(
    batch: &mut Batch,
    lost: LostResult,
    mut sale: Sale,
) -> sqlx::Result<Receipt> {
    let result = sale.keep.take();
    let bytes = result.as_ref().map_or(0, String::len) as i64;
    let sql = "UPDATE retries SET result = ?, bytes = ? WHERE id = ?;
               UPDATE settlements SET delivered = 1 WHERE id = ?";
    let query = sqlx::query(sql)
        .bind(result)
        .bind(bytes)
        .bind(lost.row)
        .bind(lost.settlement);
    batch.execute(query).await?;
    let paid_by = PaidBy::EarlierCall(lost.call.0);
    let receipt = batch
        .record_call(&lost.buyer, Micros::ZERO, paid_by, sale)
        .await?;
    if lost.settlement.is_some() {
        return Ok(Receipt::for_retry(lost.call, None));
    }
    retries::count_bytes(batch, lost.buyer, bytes);
    Ok(Receipt::for_retry(lost.call, receipt.balance))
}

async fn store_undelivered(
    batch: &mut Batch,
    buyer: Arc<CachedBuyer>,
    call: i64,
    digest: Digest,
    result: Option<String>,
) -> sqlx::Result<()> {
    let expires_at_ms = batch.now_ms + KEEP_UNDELIVERED_MS;
    let retry = FreeRetry {
        call,
        expires_at_ms,
    };
    let row = RetryRow {
        id: call,
        buyer: buyer.row,
        digest,
        idempotency_key: None,
        expires_at_ms,
        result,
    };
    retries::keep(batch, buyer.clone(), row);
    let cache = batch.cache.clone();
    batch.after_commit(move || cache.add_free_retry(buyer.row, digest, retry));
    Ok(())
}
