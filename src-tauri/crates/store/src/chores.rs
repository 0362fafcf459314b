//! What the writer does between sales: the heartbeat, saving counts, and deleting what has expired.

use std::sync::atomic::Ordering::Relaxed;

use tollbar_ledger::DAY_MS;

use crate::batch::Batch;
use crate::inserts::DemandRow;
use crate::rollups::DAY;

const DEMAND_DAYS: i64 = 8;
/// Bounds one transaction's deletions, so that no sale waits long behind them.
const MAX_EXPIRED_ROWS: i64 = 10_000;

/// Notes that the ledger was still open at this time, which is how a later start dates a crash.
pub async fn beat(batch: &mut Batch) -> sqlx::Result<()> {
    batch
        .execute(sqlx::query("UPDATE heartbeat SET at_ms = ?").bind(batch.now_ms))
        .await
}

/// A small write can fit on a disk where a sale does not, so this one needs some room.
pub async fn check_room(batch: &mut Batch) -> sqlx::Result<()> {
    let sql = "CREATE TABLE room AS SELECT zeroblob(262144) AS bytes; DROP TABLE room";
    batch.execute(sqlx::query(sql).persistent(false)).await
}

pub async fn save_counts(batch: &mut Batch) -> sqlx::Result<()> {
    let all = std::mem::take(&mut *batch.cache.counts.lock());
    for ((quarter, product), counts) in all {
        let product = batch.product_row(&product).await?;
        *batch.tally(quarter, product) += &counts.tally;
        for (demand, total) in counts.demand {
            batch.draft.inserts.demand.push(DemandRow {
                product,
                quarter,
                demand,
                total,
            });
        }
    }
    Ok(())
}

pub async fn forget_past_days(batch: &mut Batch) -> sqlx::Result<()> {
    let today = batch.now_ms / DAY_MS;
    let sql = "DELETE FROM quotas WHERE day < ?;
               DELETE FROM demand WHERE product IN (SELECT id FROM products) AND quarter < ?";
    batch
        .execute(
            sqlx::query(sql)
                .bind(today)
                .bind((today - DEMAND_DAYS) * DAY),
        )
        .await
}

pub async fn expire_results(batch: &mut Batch) -> sqlx::Result<()> {
    let now_ms = batch.now_ms;
    let connection = batch.connection().await?;
    let sql = "SELECT buyer, sum(bytes) FROM retries WHERE id IN
                   (SELECT id FROM retries WHERE expires_at_ms <= ?1 ORDER BY expires_at_ms, id LIMIT ?2)
               GROUP BY buyer;
               DELETE FROM retries WHERE id IN
                   (SELECT id FROM retries WHERE expires_at_ms <= ?1 ORDER BY expires_at_ms, id LIMIT ?2)";
    let freed: Vec<(i64, i64)> = sqlx::query_as(sql)
        .bind(now_ms)
        .bind(MAX_EXPIRED_ROWS)
        .fetch_all(&mut *connection)
        .await?;
    let sql = "SELECT min(expires_at_ms) FROM retries";
    let next: Option<i64> = sqlx::query_scalar(sql).fetch_one(connection).await?;

    let cache = batch.cache.clone();
    batch.after_commit(move || {
        cache
            .next_expiry_ms
            .store(next.unwrap_or(i64::MAX), Relaxed);
        cache
            .free_retries
            .lock()
            .retain(|_, retries| retries.iter().any(|retry| retry.expires_at_ms > now_ms));
        for (row, bytes) in freed {
            if let Some(buyer) = cache.buyer(row) {
                buyer.stored_bytes.fetch_sub(bytes, Relaxed);
            }
        }
    });
    Ok(())
}
