//! The rows of lots, and of what refunds have taken from them.

use std::collections::BTreeMap;

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, SqliteConnection};
use tollbar_ledger::{BuyerId, Funds, Lot, LotId, MoveKind, PaymentCredit, PaymentId, Taking};
use tollbar_money::Micros;

use crate::batch::Batch;
use crate::cache::CachedBuyer;
use crate::rows::Amounts;

/// The columns that [`lot`] reads, from a query on `lots`.
pub const COLUMNS: &str = "lots.id, lots.buyer, lots.kept,
    (SELECT coalesce(sum(kept), 0) FROM lots AS newer WHERE newer.buyer = lots.buyer AND newer.id > lots.id) AS later";

/// `funds_of` gives the funds of the buyer in a row of `buyers`.
pub fn lot(row: &SqliteRow, funds_of: impl FnOnce(i64) -> Funds) -> sqlx::Result<Lot> {
    let buyer = row.try_get("buyer")?;
    let funds = funds_of(buyer);
    Ok(Lot {
        id: LotId(row.try_get("id")?),
        buyer: BuyerId(buyer),
        kept: row.micros("kept")?,
        later: row.micros("later")?,
        buyers_credit: funds.credit + funds.debt,
    })
}

pub fn move_kind(number: i64) -> sqlx::Result<MoveKind> {
    let kind = MoveKind::ALL.into_iter().find(|it| *it as i64 == number);
    kind.ok_or_else(|| sqlx::Error::Decode(format!("no move is of kind {number}").into()))
}

/// In place of a payment, for credit that no payer can move.
pub const NO_PAYMENT: PaymentId = PaymentId(0);

/// How a lot that a move makes differs from a payment's.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub came_by: MoveKind,
    pub returns_to: Option<BuyerId>,
}

pub async fn insert(
    batch: &mut Batch,
    payment: PaymentId,
    buyer: i64,
    amount: Micros,
    arrival: Option<Arrival>,
) -> sqlx::Result<LotId> {
    let sql = "INSERT INTO lots (payment, buyer, kept, came_by, returns_to) VALUES (?, ?, ?, ?, ?) RETURNING id";
    let query = sqlx::query_scalar(sql)
        .bind(payment.0)
        .bind(buyer)
        .bind(amount.0)
        .bind(arrival.map(|it| it.came_by as i64))
        .bind(arrival.and_then(|it| Some(it.returns_to?.0)));
    query.fetch_one(batch.connection().await?).await.map(LotId)
}

/// The buyer that most of a buyer's unspent credit was paid for. Of equals, the latest to add some.
pub async fn mostly_paid_for(batch: &mut Batch, buyer: &CachedBuyer) -> sqlx::Result<Option<i64>> {
    let sql = format!(
        "SELECT {COLUMNS}, payments.buyer AS paid_for FROM lots CROSS JOIN payments ON payments.id = payment
         WHERE lots.buyer = ? AND kept > 0"
    );
    let query = sqlx::query(AssertSqlSafe(sql)).bind(buyer.row);
    let rows = query.fetch_all(batch.connection().await?).await?;
    let mut shares = BTreeMap::<i64, Share>::new();
    for row in rows {
        let lot = lot(&row, |_| batch.funds(buyer))?;
        let share = shares.entry(row.try_get("paid_for")?).or_default();
        share.unspent += lot.unspent();
        share.newest_lot = share.newest_lot.max(lot.id.0);
    }
    shares.retain(|_, share| share.unspent.is_positive());
    let largest = shares.into_iter().max_by_key(|(_, share)| *share);
    Ok(largest.map(|(paid_for, _)| paid_for))
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Share {
    unspent: Micros,
    newest_lot: i64,
}

/// The lots and takings of some payments, in the order of their payments and then oldest first.
pub struct LotRows {
    lots: Vec<SqliteRow>,
    takings: Vec<SqliteRow>,
}

impl LotRows {
    pub async fn read(books: &mut SqliteConnection, payments: &[i64]) -> sqlx::Result<LotRows> {
        let wanted = "WHERE payment IN (SELECT value FROM json_each(?)) ORDER BY payment, id";
        let select = |sql: String| sqlx::query(AssertSqlSafe(sql)).bind(format!("{payments:?}"));
        let lots = select(format!("SELECT payment, {COLUMNS} FROM lots {wanted}"));
        let takings = select(format!("SELECT payment, * FROM takings {wanted}"));
        Ok(LotRows {
            lots: lots.fetch_all(&mut *books).await?,
            takings: takings.fetch_all(books).await?,
        })
    }

    /// `payment` is a row of `payments`.
    pub fn credit(
        &self,
        payment: &SqliteRow,
        funds_of: impl Fn(i64) -> Funds,
    ) -> sqlx::Result<PaymentCredit> {
        let id = payment.try_get("id")?;
        let lots = of_payment(&self.lots, id).map(|row| lot(row, &funds_of));
        let takings = of_payment(&self.takings, id).map(taking);
        Ok(PaymentCredit {
            collected: payment.micros("collected")?,
            credited: payment.optional_micros("credited")?,
            lots: lots.collect::<sqlx::Result<_>>()?,
            takings: takings.collect::<sqlx::Result<_>>()?,
        })
    }
}

/// The rows must have their payment first, and be in its order.
fn of_payment(rows: &[SqliteRow], id: i64) -> impl Iterator<Item = &SqliteRow> {
    let payment = |row: &SqliteRow| row.get::<i64, _>(0);
    let first = rows.partition_point(|row| payment(row) < id);
    rows[first..]
        .iter()
        .take_while(move |row| payment(row) == id)
}

fn taking(row: &SqliteRow) -> sqlx::Result<Taking> {
    Ok(Taking {
        lot: LotId(row.try_get("lot")?),
        amount: row.micros("amount")?,
        was_spent: row.try_get("was_spent")?,
    })
}

/// Stores what refunds have made of a payment's credit.
pub async fn save(batch: &mut Batch, payment: i64, credit: &PaymentCredit) -> sqlx::Result<()> {
    let sql =
        "UPDATE payments SET refunded = ?1 WHERE id = ?2; DELETE FROM takings WHERE payment = ?2";
    let query = sqlx::query(sql).bind(credit.taken().0).bind(payment);
    batch.execute(query).await?;
    for lot in &credit.lots {
        let query = sqlx::query("UPDATE lots SET kept = ? WHERE id = ?")
            .bind(lot.kept.0)
            .bind(lot.id.0);
        batch.execute(query).await?;
    }
    for taking in &credit.takings {
        let sql = "INSERT INTO takings (payment, lot, amount, was_spent) VALUES (?, ?, ?, ?)";
        let query = sqlx::query(sql)
            .bind(payment)
            .bind(taking.lot.0)
            .bind(taking.amount.0)
            .bind(taking.was_spent);
        batch.execute(query).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use tollbar_ledger::{
        BackupStore, BuyerStore, CheckoutId, KeyHash, PaymentStore, Recovery, Refund, RefundStore,
        ReportStore, Store, now_ms,
    };

    use super::*;
    use crate::{SqliteStore, migrations};

    /// Of a payment of 100, a refund took 20. Then 10 were spent, a recovery moved the other 70,
    /// and a second refund took 5 of those.
    const IN_FORMAT_1: &str = "
        PRAGMA user_version = 1;
        INSERT INTO buyers (id, public_id, created_at_ms) VALUES (1, 'b_1', 0), (2, 'b_2', 0);
        INSERT INTO keys (hash, buyer, origin, servers) VALUES
            (unhex('01010101010101010101010101010101'), 1, 0, ''),
            (unhex('02020202020202020202020202020202'), 2, 0, '');
        INSERT INTO payments VALUES
            (1, 0, 'custom', 'p1', 'p1', unhex('09090909090909090909090909090909'), 1, 100, 100, 'USD', 100, 25, NULL, 2, 70, 20);
        INSERT INTO refunds VALUES
            ('custom', 'p1', 'r1', 0, 20, 'USD', false, true, 0, 0), ('custom', 'p1', 'r2', 0, 5, 'USD', false, true, 0, 0);
        INSERT INTO entries (at_ms, buyer, debit, credit, amount, call, payment) VALUES
            (0, 1, 1, 2, 100, NULL, 1), (1, 1, 2, 1, 20, NULL, 1), (2, 1, 2, 3, 10, 1, NULL),
            (3, 1, 2, 9, 70, NULL, 1), (3, 2, 9, 2, 70, NULL, 1), (4, 2, 2, 1, 5, NULL, 1);
        INSERT INTO balances VALUES (1, 0, 0, 0, 1, 10, 2, 10, NULL), (2, 65, 0, 0, 0, 0, NULL, 0, NULL);";

    async fn open(path: &Path) -> SqliteStore {
        SqliteStore::open(path, Arc::new(now_ms)).await.unwrap()
    }

    fn balances(store: &SqliteStore) -> Vec<i64> {
        let buyers = store.buyers();
        buyers.iter().map(|it| it.funds().balance().0).collect()
    }

    async fn report(store: &SqliteStore, id: &str, amount: i64, stands: bool) {
        let refund = Refund {
            rail: "custom".into(),
            charge_id: "p1".into(),
            provider_id: id.into(),
            amount: Micros(amount),
            currency: "USD".into(),
            is_dispute: false,
            stands,
            as_of_seconds: 1,
            fee: Micros::ZERO,
        };
        store.record_refund(refund).await.unwrap();
    }

    #[tokio::test]
    async fn a_payment_that_was_recovered_in_format_1_keeps_its_code_and_its_refunds_follow_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        migrations::write_format_1(&path, IN_FORMAT_1).await;

        let restored = open(&folder.path().join("restored.db")).await;
        restored.salvage(&path).await.unwrap();
        assert_eq!(balances(&restored), [0, 75]);
        restored.close().await;

        let store = open(&path).await;
        let again = store.recover(CheckoutId([9; 16]), KeyHash([2; 16])).await;
        assert_eq!(again.unwrap(), Recovery::Moved(Micros(70)));
        report(&store, "r1", 20, false).await;
        assert_eq!(balances(&store), [0, 85]);
        report(&store, "r3", 95, true).await;
        assert_eq!(balances(&store), [-10, 0]);
        // These rows have no calls or totals, which the audit also reports.
        let problems = store.audit().await.unwrap().problems;
        assert!(!problems.concat().contains("ayment 1"), "{problems:?}");
        store.close().await;
    }
}
