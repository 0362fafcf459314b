//! Moves a payer's credit from buyer to buyer: a use at a link, taking that back, and a recovery.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, SqliteConnection};
use tollbar_ledger::rules::Movement;
use tollbar_ledger::{
    BuyerId, CreditStore, CreditUse, DAY_MS, Error, Funds, Key, KeyHash, KeyUse, MAX_USES_LISTED,
    MAX_USES_PER_DAY, MoveKind, Part, PayerCredit, PayerId, PayersLot, PaymentId, Recovery,
    Statement, UseCredit, pick, sum_of,
};
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::cache::{Cache, CachedBuyer};
use crate::database::ledger_error;
use crate::holds::CreditHold;
use crate::rows::Amounts;
use crate::store::SqliteStore;
use crate::{buyers, lots, statement};

#[async_trait]
impl CreditStore for SqliteStore {
    async fn payer_credit(
        &self,
        payer: PayerId,
        key: Option<KeyHash>,
    ) -> Result<PayerCredit, Error> {
        let books = self.payers_books(payer).await?;
        let buyer = key.and_then(|key| self.cache.key(key));
        Ok(books.seen_from(&self.cache, buyer.map(|key| BuyerId(key.buyer.row))))
    }

    async fn payer_uses(&self, payer: PayerId) -> Result<Vec<KeyUse>, Error> {
        Ok(self.payers_books(payer).await?.uses(&self.cache))
    }

    async fn use_credit(&self, request: UseCredit) -> Result<CreditUse, Error> {
        // Someone who has never paid does not reach the writer.
        if self.payers_books(request.payer).await?.is_empty() {
            let available = Micros::ZERO;
            return Ok(CreditUse::Short { available });
        }
        self.writer
            .write(move |batch| use_credit(batch, request).boxed())
            .await
    }

    async fn take_back(&self, payer: PayerId, key: Option<KeyHash>) -> Result<Micros, Error> {
        if self.payers_books(payer).await?.is_empty() {
            return Ok(Micros::ZERO);
        }
        self.writer
            .write(move |batch| take_back(batch, payer, key).boxed())
            .await
    }

    async fn has_recovered(&self, payer: PayerId, key: KeyHash) -> Result<bool, Error> {
        let Some(key) = self.cache.key(key) else {
            return Ok(false);
        };
        let books = self.payers_books(payer).await?;
        Ok(books.recovered_to(BuyerId(key.buyer.row)).is_positive())
    }

    async fn statement(&self, buyer: BuyerId, limit: u32) -> Result<Statement, Error> {
        let mut books = self.readers.begin().await.map_err(ledger_error)?;
        statement::read(&mut books, &self.cache, buyer, limit)
            .await
            .map_err(ledger_error)
    }
}

impl SqliteStore {
    async fn payers_books(&self, payer: PayerId) -> Result<PayersBooks, Error> {
        let mut books = self.readers.begin().await.map_err(ledger_error)?;
        let rows = PayersRows::read(&mut books, payer).await;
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
struct PastMove {
    at_ms: i64,
    kind: MoveKind,
    target: BuyerId,
    amount: Micros,
}

struct PayersRows {
    lots: Vec<SqliteRow>,
    moves: Vec<PastMove>,
}

impl PayersRows {
    async fn read(books: &mut SqliteConnection, payer: PayerId) -> sqlx::Result<PayersRows> {
        let sql = format!(
            "SELECT {}, payment, came_by, payments.buyer AS paid_for
             FROM payments CROSS JOIN lots ON payment = payments.id
             WHERE checkout BETWEEN ? AND ? AND kept > 0 ORDER BY lots.id",
            lots::COLUMNS
        );
        let lots = sqlx::query(AssertSqlSafe(sql))
            .bind(payer.recovery_checkout().0)
            .bind(payer.last_checkout().0);
        let sql = "SELECT at_ms, kind, target, sum(amount) AS amount FROM moves WHERE payer = ?
                   GROUP BY name, target ORDER BY min(id)";
        let moves = sqlx::query(sql).bind(payer.0).try_map(past_move);
        Ok(PayersRows {
            lots: lots.fetch_all(&mut *books).await?,
            moves: moves.fetch_all(books).await?,
        })
    }

    fn with_credit(
        self,
        cache: &Cache,
        credit_of: impl Fn(&CachedBuyer) -> Credit,
    ) -> sqlx::Result<PayersBooks> {
        let mut books = PayersBooks {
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
    })
}

/// Where one payer's credit is, and how it got there. Everything is oldest first.
struct PayersBooks {
    movable: Vec<PayersLot>,
    barred: Vec<PayersLot>,
    moves: Vec<PastMove>,
}

/// Credit that goes back to one buyer.
struct Returning {
    to: BuyerId,
    parts: Vec<Part>,
}

impl PayersBooks {
    /// As of this transaction.
    async fn in_batch(batch: &mut Batch, payer: PayerId) -> sqlx::Result<PayersBooks> {
        let rows = PayersRows::read(batch.connection().await?, payer).await?;
        rows.with_credit(&batch.cache, |buyer| Credit {
            funds: batch.funds(buyer),
            unheld: batch.unheld(buyer),
        })
    }

    fn is_empty(&self) -> bool {
        self.movable.is_empty() && self.moves.is_empty()
    }

    fn free_parts(&self, is_wanted: impl Fn(&PayersLot) -> bool) -> Vec<Part> {
        let wanted = self.movable.iter().filter(|lot| is_wanted(lot));
        let parts = wanted.map(|lot| lot.free_part());
        parts.filter(|part| part.amount.is_positive()).collect()
    }

    fn unspent(&self, is_wanted: impl Fn(&PayersLot) -> bool) -> Micros {
        let wanted = self.movable.iter().filter(|lot| is_wanted(lot));
        wanted.map(|lot| lot.lot.unspent()).sum()
    }

    fn moves_of(&self, kind: MoveKind) -> impl DoubleEndedIterator<Item = &PastMove> {
        self.moves.iter().filter(move |past| past.kind == kind)
    }

    fn uses_on(&self, buyer: Option<BuyerId>) -> impl Iterator<Item = &PastMove> {
        self.moves_of(MoveKind::Use)
            .filter(move |past| Some(past.target) == buyer)
    }

    fn recovered_to(&self, buyer: BuyerId) -> Micros {
        self.moves_of(MoveKind::Recovery)
            .filter(|past| past.target == buyer)
            .map(|past| past.amount)
            .sum()
    }

    /// What a take-back from one buyer, or from all, would move. Nothing goes where it could not be spent.
    fn returns(&self, cache: &Cache, from: Option<BuyerId>) -> Vec<Returning> {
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
            let to = recovered.unwrap_or(part.from.paid_for);
            if to != part.from.lot.buyer && works(&to) {
                by_target.entry(to).or_default().push(part);
            }
        }
        let returning = |(to, parts)| Returning { to, parts };
        by_target.into_iter().map(returning).collect()
    }

    fn returnable(&self, cache: &Cache, from: Option<BuyerId>) -> Micros {
        let returns = self.returns(cache, from);
        returns.iter().map(|it| sum_of(&it.parts)).sum()
    }

    fn uses(&self, cache: &Cache) -> Vec<KeyUse> {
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

    fn seen_from(&self, cache: &Cache, buyer: Option<BuyerId>) -> PayerCredit {
        let is_here = |lot: &PayersLot| Some(lot.lot.buyer) == buyer;
        PayerCredit {
            unspent: self.unspent(|_| true),
            available: sum_of(&self.free_parts(|lot| !is_here(lot))),
            here: self.unspent(is_here),
            shared: self.returnable(cache, None),
            shared_here: buyer.map_or(Micros::ZERO, |_| self.returnable(cache, buyer)),
            uses: self.uses_on(buyer).count() as u32,
        }
    }
}

async fn use_credit(batch: &mut Batch, request: UseCredit) -> sqlx::Result<CreditUse> {
    let known = batch.key(request.key).map(|key| key.snapshot());
    if known.as_ref().is_some_and(|key| !key.works()) {
        return Ok(CreditUse::NotAllowed);
    }
    let buyer = known.map(|key| key.buyer.id);
    let books = PayersBooks::in_batch(batch, request.payer).await?;
    let is_here = |lot: &PayersLot| Some(lot.lot.buyer) == buyer;

    if let Some(last) = books.uses_on(buyer).last() {
        let is_repeat = match request.uses {
            Some(seen) => books.uses_on(buyer).count() > seen as usize,
            // The lot of a use in this very transaction cannot be seen yet.
            None => last.at_ms == batch.now_ms || books.unspent(is_here) >= request.price,
        };
        if is_repeat {
            return Ok(CreditUse::Already(last.amount));
        }
    }
    let uses = books.moves_of(MoveKind::Use);
    let today = uses.filter(|past| past.at_ms / DAY_MS == batch.now_ms / DAY_MS);
    if today.count() as i64 >= MAX_USES_PER_DAY {
        return Ok(CreditUse::TooMany);
    }

    let free = books.free_parts(|lot| !is_here(lot));
    let available = sum_of(&free);
    if !request.amount.is_positive() || request.amount > available {
        return Ok(CreditUse::Short { available });
    }
    let held = HeldParts::take(batch, pick(free, request.amount))?;
    if held.amount() < request.amount {
        let available = held.amount();
        return Ok(CreditUse::Short { available });
    }
    let target = held.target(batch, request.key).await?;
    let moved = Move::new(MoveKind::Use, request.payer);
    Ok(CreditUse::Moved(held.post(batch, moved, &target).await?))
}

async fn take_back(
    batch: &mut Batch,
    payer: PayerId,
    key: Option<KeyHash>,
) -> sqlx::Result<Micros> {
    let from = key.and_then(|key| batch.key(key));
    if key.is_some() && from.is_none() {
        return Ok(Micros::ZERO);
    }
    let books = PayersBooks::in_batch(batch, payer).await?;
    let moved = Move::new(MoveKind::TakeBack, payer);
    let mut returned = Micros::ZERO;
    for Returning { to, parts } in
        books.returns(&batch.cache, from.map(|key| BuyerId(key.buyer.row)))
    {
        let target = batch.buyer(to.0)?;
        let held = HeldParts::take(batch, parts)?;
        returned += held.post(batch, moved, &target).await?;
    }
    Ok(returned)
}

pub async fn recover(batch: &mut Batch, payer: PayerId, key: KeyHash) -> sqlx::Result<Recovery> {
    let known = batch.key(key).map(|key| key.snapshot());
    if known.as_ref().is_some_and(|key| !key.works()) {
        return Ok(Recovery::NotAllowed);
    }
    let buyer = known.map(|key| key.buyer.id);
    let books = PayersBooks::in_batch(batch, payer).await?;
    // What an earlier recovery gathered stays, since its key may have been replaced because the code had leaked.
    let is_elsewhere = |lot: &PayersLot| {
        Some(lot.lot.buyer) != buyer && !books.recovered_to(lot.lot.buyer).is_positive()
    };
    let mut total = buyer.map_or(Micros::ZERO, |buyer| books.recovered_to(buyer));
    let held = HeldParts::take(batch, books.free_parts(is_elsewhere))?;
    if held.amount().is_positive() {
        let target = held.target(batch, key).await?;
        let moved = Move::new(MoveKind::Recovery, payer);
        total += held.post(batch, moved, &target).await?;
    }

    let is_unspent = |lot: &PayersLot| lot.lot.unspent().is_positive();
    Ok(if total.is_positive() {
        Recovery::Moved(total)
    } else if books.unspent(is_elsewhere).is_positive() {
        Recovery::InUse
    } else if books.barred.iter().any(is_unspent) {
        Recovery::NotAllowed
    } else {
        Recovery::NothingLeft
    })
}

/// A row of `moves` in another copy of the ledger, in this ledger's ids.
pub struct LostMove {
    pub of: Move,
    pub payment: PaymentId,
    pub source: BuyerId,
    pub target: Arc<CachedBuyer>,
    pub amount: Micros,
}

/// Makes a move again, as far as its credit is still there. It was allowed at the time.
pub async fn repeat(batch: &mut Batch, lost: LostMove) -> sqlx::Result<()> {
    let mut books = PayersBooks::in_batch(batch, lost.of.payer).await?;
    books.movable.append(&mut books.barred);
    let is_source = |lot: &PayersLot| lot.payment == lost.payment && lot.lot.buyer == lost.source;
    let mut parts = books.free_parts(is_source);
    if lost.of.kind == MoveKind::TakeBack {
        parts.retain(|part| part.from.is_shared());
    }
    let held = HeldParts::take(batch, pick(parts, lost.amount))?;
    held.post(batch, lost.of, &lost.target).await?;
    Ok(())
}

/// What the rows of one move have in common.
#[derive(Clone, Copy)]
pub struct Move {
    pub name: i64,
    pub kind: MoveKind,
    pub payer: PayerId,
}

impl Move {
    fn new(kind: MoveKind, payer: PayerId) -> Move {
        Move {
            name: rand::random(),
            kind,
            payer,
        }
    }
}

/// Credit that is about to move, and that no call can take meanwhile.
struct HeldParts(Vec<HeldPart>);

struct HeldPart {
    part: Part,
    hold: CreditHold,
}

impl HeldParts {
    /// Leaves out a part that a call has taken since it was counted.
    fn take(batch: &Batch, parts: Vec<Part>) -> sqlx::Result<HeldParts> {
        let mut held = Vec::new();
        for part in parts {
            let source = batch.buyer(part.from.lot.buyer.0)?;
            let hold = source.hold_to_move(part.amount);
            held.extend(hold.map(|hold| HeldPart { part, hold }));
        }
        Ok(HeldParts(held))
    }

    fn amount(&self) -> Micros {
        self.0.iter().map(|held| held.part.amount).sum()
    }

    /// The key's buyer. A new one shares the limits of the buyer that its first credit was paid for.
    async fn target(&self, batch: &mut Batch, key: KeyHash) -> sqlx::Result<Arc<CachedBuyer>> {
        let is_new = batch.key(key).is_none();
        let target = batch.buyer_of(key, None).await?;
        if let Some(first) = self.0.first().filter(|_| is_new) {
            let first = batch.buyer(first.part.from.paid_for.0)?;
            buyers::set_first_buyer(batch, &target, Some(first)).await?;
        }
        Ok(target)
    }

    /// Returns what has moved.
    async fn post(
        self,
        batch: &mut Batch,
        moved: Move,
        target: &Arc<CachedBuyer>,
    ) -> sqlx::Result<Micros> {
        let total = self.amount();
        for HeldPart { part, hold } in self.0 {
            let Part { from, amount } = part;
            let cause = Cause::Payment { id: from.payment.0 };
            batch.post(hold.buyer(), Movement::MoveOut(amount), cause);
            batch.spend(hold);
            batch.post(target, Movement::MoveIn(amount), cause);

            let new = lots::insert(batch, from.payment, target.row, amount, Some(moved.kind));
            let new = new.await?;
            let sql = "UPDATE lots SET kept = kept - ?1 WHERE id = ?2;
                       INSERT INTO moves (amount, at_ms, name, kind, payer, payment, source, target)
                       VALUES (?1, ?3, ?4, ?5, ?6, ?7, ?8, ?9)";
            let query = sqlx::query(sql)
                .bind(amount.0)
                .bind(from.lot.id.0)
                .bind(batch.now_ms)
                .bind(moved.name)
                .bind(moved.kind as i64)
                .bind(moved.payer.0)
                .bind(from.payment.0)
                .bind(from.lot.buyer.0)
                .bind(target.row);
            batch.execute(query).await?;
            if moved.kind != MoveKind::Use {
                // If a refund of this lot fails, its credit comes back to where the rest has gone.
                let sql =
                    "UPDATE takings SET lot = ? WHERE payment = ? AND lot = ? AND NOT was_spent";
                let query = sqlx::query(sql)
                    .bind(new.0)
                    .bind(from.payment.0)
                    .bind(from.lot.id.0);
                batch.execute(query).await?;
            }
        }
        Ok(total)
    }
}
