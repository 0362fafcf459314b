//! Reads where one payer's credit is, and how it got there.

use std::collections::{BTreeMap, BTreeSet};

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, SqliteConnection};
use tollbar_ledger::{
    BuyerId, DAY_MS, Error, Funds, Key, KeyUse, MAX_USES_LISTED, MoveKind, Part, PayerCredit,
    PayerId, PayersLot, PaymentId, sum_of,
};
use tollbar_money::Micros;

use crate::batch::Batch;
use crate::cache::{Cache, CachedBuyer};
use crate::database::ledger_error;
use crate::lots;
use crate::rows::Amounts;
use crate::store::SqliteStore;

impl SqliteStore {
    pub async fn payer_books(&self, payer: PayerId) -> Result<PayerBooks, Error> {
        let mut books = self.readers.begin().await.map_err(ledger_error)?;
        let rows = PayerRows::read(&mut books, payer).await;
        let credit_of = |buyer: &CachedBuyer| Credit {
            funds: buyer.funds(),
            unheld: buyer.unheld(),
        };
        rows.and_then(|rows| rows.with_credit(&self.cache, credit_of))
            .map_err(ledger_error)
    }
}

/// What a buyer has, and how much of that no call holds.
#[derive(Clone, Copy)]
struct Credit {
    funds: Funds,
    unheld: Micros,
}

/// One move, as its rows add up.
pub struct PastMove {
    pub at_ms: i64,
    kind: MoveKind,
    target: BuyerId,
    pub amount: Micros,
    rows: i64,
}

struct PayerRows {
    lots: Vec<SqliteRow>,
    moves: Vec<PastMove>,
}

impl PayerRows {
    async fn read(books: &mut SqliteConnection, payer: PayerId) -> sqlx::Result<PayerRows> {
        let sql = format!(
            "SELECT {}, payment, came_by, returns_to, payments.buyer AS paid_for
             FROM payments CROSS JOIN lots ON payment = payments.id
             WHERE checkout BETWEEN ? AND ? AND kept > 0 ORDER BY lots.id",
            lots::COLUMNS
        );
        let lots = sqlx::query(AssertSqlSafe(sql))
            .bind(payer.recovery_checkout().0)
            .bind(payer.last_checkout().0);
        let sql = "SELECT at_ms, kind, target, sum(amount) AS amount, count(*) AS row_count FROM moves WHERE payer = ?
                   GROUP BY name, target ORDER BY min(id)";
        let moves = sqlx::query(sql).bind(payer.0).try_map(past_move);
        Ok(PayerRows {
            lots: lots.fetch_all(&mut *books).await?,
            moves: moves.fetch_all(books).await?,
        })
    }

    fn with_credit(
        self,
        cache: &Cache,
        credit_of: impl Fn(&CachedBuyer) -> Credit,
    ) -> sqlx::Result<PayerBooks> {
        let mut books = PayerBooks {
            movable: Vec::new(),
            barred: Vec::new(),
            moves: self.moves,
        };
        // Each buyer is read once, so that its lots agree while its calls go on.
        let mut credits = BTreeMap::new();
        for row in &self.lots {
            // A buyer reaches the cache just after its commit. Until then its credit cannot be held.
            let Some(buyer) = cache.buyer(row.try_get("buyer")?) else {
                continue;
            };
            let credit = *credits
                .entry(buyer.row)
                .or_insert_with(|| credit_of(&buyer));
            let came_by: Option<i64> = row.try_get("came_by")?;
            let lot = PayersLot {
                lot: lots::lot(row, |_| credit.funds)?,
                payment: PaymentId(row.try_get("payment")?),
                paid_for: BuyerId(row.try_get("paid_for")?),
                came_by: came_by.map(lots::move_kind).transpose()?,
                returns_to: row.try_get::<Option<i64>, _>("returns_to")?.map(BuyerId),
                unheld_credit: credit.unheld.min(credit.funds.credit),
            };
            let is_paid_for_blocked = cache
                .snapshot_of(lot.paid_for.0)
                .is_some_and(|buyer| buyer.is_blocked());
            if lot.may_leave(&cache.keys_of(&buyer)) && !is_paid_for_blocked {
                books.movable.push(lot);
            } else {
                books.barred.push(lot);
            }
        }
        Ok(books)
    }
}

fn past_move(row: SqliteRow) -> sqlx::Result<PastMove> {
    Ok(PastMove {
        at_ms: row.try_get("at_ms")?,
        kind: lots::move_kind(row.try_get("kind")?)?,
        target: BuyerId(row.try_get("target")?),
        amount: row.micros("amount")?,
        rows: row.try_get("row_count")?,
    })
}

/// Where one payer's credit is, and how it got there. Everything is oldest first.
pub struct PayerBooks {
    pub movable: Vec<PayersLot>,
    pub barred: Vec<PayersLot>,
    moves: Vec<PastMove>,
}

/// Credit that goes back to one buyer.
pub struct Returning {
    pub to: BuyerId,
    pub parts: Vec<Part>,
}

impl PayerBooks {
    /// As of this transaction.
    pub async fn in_batch(batch: &mut Batch, payer: PayerId) -> sqlx::Result<PayerBooks> {
        let rows = PayerRows::read(batch.connection().await?, payer).await?;
        rows.with_credit(&batch.cache, |buyer| Credit {
            funds: batch.funds(buyer),
            unheld: batch.unheld(buyer),
        })
    }

    /// Such a payer has never paid, so its requests need not reach the writer.
    pub fn is_empty(&self) -> bool {
        self.movable.is_empty() && self.barred.is_empty() && self.moves.is_empty()
    }

    pub fn rows_today(&self, now_ms: i64) -> i64 {
        let is_today = |past: &&PastMove| past.at_ms / DAY_MS == now_ms / DAY_MS;
        self.moves.iter().filter(is_today).map(|it| it.rows).sum()
    }

    /// What is unspent on a buyer. `None` stands for a key that the ledger does not know.
    pub fn unspent_on(&self, buyer: Option<BuyerId>) -> Micros {
        self.unspent(|lot| Some(lot.lot.buyer) == buyer)
    }

    /// What could move to a buyer now.
    pub fn available_to(&self, buyer: Option<BuyerId>) -> Vec<Part> {
        self.free_parts(|lot| Some(lot.lot.buyer) != buyer)
    }

    pub fn free_parts(&self, is_wanted: impl Fn(&PayersLot) -> bool) -> Vec<Part> {
        let wanted = self.movable.iter().filter(|lot| is_wanted(lot));
        let parts = wanted.map(|lot| lot.free_part());
        parts.filter(|part| part.amount.is_positive()).collect()
    }

    pub fn unspent(&self, is_wanted: impl Fn(&PayersLot) -> bool) -> Micros {
        let wanted = self.movable.iter().filter(|lot| is_wanted(lot));
        wanted.map(|lot| lot.lot.unspent()).sum()
    }

    fn moves_of(&self, kind: MoveKind) -> impl DoubleEndedIterator<Item = &PastMove> {
        self.moves.iter().filter(move |past| past.kind == kind)
    }

    pub fn uses_on(&self, buyer: Option<BuyerId>) -> impl Iterator<Item = &PastMove> {
        self.moves_of(MoveKind::Use)
            .filter(move |past| Some(past.target) == buyer)
    }

    pub fn recovered_to(&self, buyer: BuyerId) -> Micros {
        self.moves_of(MoveKind::Recovery)
            .filter(|past| past.target == buyer)
            .map(|past| past.amount)
            .sum()
    }

    /// What a take-back from one buyer, or from all, would move. Nothing goes where it could not be spent.
    pub fn returns(&self, cache: &Cache, from: Option<BuyerId>) -> Vec<Returning> {
        let works = |id: &BuyerId| {
            let buyer = cache.buyer(id.0);
            buyer.is_some_and(|buyer| cache.keys_of(&buyer).iter().any(Key::works))
        };
        let recovered = self.moves_of(MoveKind::Recovery).next_back();
        let recovered = recovered.map(|past| past.target).filter(works);
        let is_wanted =
            |lot: &PayersLot| lot.is_shared() && from.is_none_or(|from| from == lot.lot.buyer);
        let mut by_target = BTreeMap::<BuyerId, Vec<Part>>::new();
        for part in self.free_parts(is_wanted) {
            let to = part.from.returns_to.filter(works).or(recovered);
            if let Some(to) = to.filter(|to| *to != part.from.lot.buyer) {
                by_target.entry(to).or_default().push(part);
            }
        }
        let returning = |(to, parts)| Returning { to, parts };
        by_target.into_iter().map(returning).collect()
    }

    pub fn returnable(&self, cache: &Cache, from: Option<BuyerId>) -> Micros {
        let returns = self.returns(cache, from);
        returns.iter().map(|it| sum_of(&it.parts)).sum()
    }

    pub fn uses(&self, cache: &Cache) -> Vec<KeyUse> {
        let mut seen = BTreeSet::new();
        let newest_first = self.moves_of(MoveKind::Use).rev();
        let latest = newest_first.filter(|past| seen.insert(past.target));
        let key_use = |last: &PastMove| {
            let buyer = Some(last.target);
            Some(KeyUse {
                key: *cache.buyer(last.target.0)?.keys().first()?,
                last_at_ms: last.at_ms,
                moved: self.uses_on(buyer).map(|past| past.amount).sum(),
                unspent: self.returnable(cache, buyer),
            })
        };
        latest.filter_map(key_use).take(MAX_USES_LISTED).collect()
    }

    pub fn seen_from(&self, cache: &Cache, buyer: Option<BuyerId>) -> PayerCredit {
        PayerCredit {
            unspent: self.unspent(|_| true),
            available: sum_of(&self.available_to(buyer)),
            here: self.unspent_on(buyer),
            shared: self.returnable(cache, None),
            shared_here: buyer.map_or(Micros::ZERO, |_| self.returnable(cache, buyer)),
            uses: self.uses_on(buyer).count() as u32,
        }
    }
}
