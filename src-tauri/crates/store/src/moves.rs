//! Moves a payer's credit from buyer to buyer: a use at a link, taking that back, and a recovery.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use tollbar_ledger::rules::Movement;
use tollbar_ledger::{
    BuyerId, CreditStore, CreditUse, Error, KeyHash, KeyUse, MAX_MOVES_PER_DAY, MoveKind, Part,
    PayerCredit, PayerId, PayersLot, PaymentId, Recovery, Statement, UseCredit, pick, sum_of,
};
use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::cache::CachedBuyer;
use crate::database::ledger_error;
use crate::holds::CreditHold;
use crate::lots::Arrival;
use crate::payer_books::{PayerBooks, Returning};
use crate::store::SqliteStore;
use crate::{buyers, lots, statement};

/// For take-backs and recoveries. It leaves room to undo all of a day's uses.
const MAX_ROWS_PER_DAY: i64 = 3 * MAX_MOVES_PER_DAY;

#[async_trait]
impl CreditStore for SqliteStore {
    async fn payer_credit(
        &self,
        payer: PayerId,
        key: Option<KeyHash>,
    ) -> Result<PayerCredit, Error> {
        let books = self.payer_books(payer).await?;
        let buyer = key.and_then(|key| self.cache.key(key));
        Ok(books.seen_from(&self.cache, buyer.map(|key| BuyerId(key.buyer.row))))
    }

    async fn payer_uses(&self, payer: PayerId) -> Result<Vec<KeyUse>, Error> {
        Ok(self.payer_books(payer).await?.uses(&self.cache))
    }

    async fn use_credit(&self, request: UseCredit) -> Result<CreditUse, Error> {
        let moved = Move {
            is_shared: true,
            ..Move::new(MoveKind::Use, request.payer)
        };
        self.make_use(request, moved).await
    }

    async fn bring_credit(&self, request: UseCredit) -> Result<CreditUse, Error> {
        self.make_use(request, Move::new(MoveKind::Use, request.payer))
            .await
    }

    async fn take_back(&self, payer: PayerId, key: Option<KeyHash>) -> Result<Micros, Error> {
        let from = match key.map(|key| self.cache.key(key)) {
            Some(None) => return Ok(Micros::ZERO),
            known => known.flatten().map(|key| BuyerId(key.buyer.row)),
        };
        let books = self.payer_books(payer).await?;
        let is_over_limit = books.rows_today(self.cache.now_ms()) >= MAX_ROWS_PER_DAY;
        if is_over_limit || !books.returnable(&self.cache, from).is_positive() {
            return Ok(Micros::ZERO);
        }
        self.writer
            .write(move |batch| take_back(batch, payer, from).boxed())
            .await
    }

    async fn has_recovered(&self, payer: PayerId, key: KeyHash) -> Result<bool, Error> {
        let Some(key) = self.cache.key(key) else {
            return Ok(false);
        };
        let books = self.payer_books(payer).await?;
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
    async fn make_use(&self, request: UseCredit, moved: Move) -> Result<CreditUse, Error> {
        if self.payer_books(request.payer).await?.is_empty() {
            let available = Micros::ZERO;
            return Ok(CreditUse::Short { available });
        }
        self.writer
            .write(move |batch| use_credit(batch, request, moved).boxed())
            .await
    }
}

/// Credit cannot go to a key that is revoked, or whose buyer is blocked.
struct KeyStopped;

/// The buyer that credit for a key would go to. `None` if it has yet to come into being.
fn receiver(batch: &Batch, key: KeyHash) -> Result<Option<BuyerId>, KeyStopped> {
    match batch.key(key).map(|key| key.snapshot()) {
        Some(key) if !key.works() => Err(KeyStopped),
        known => Ok(known.map(|key| key.buyer.id)),
    }
}

async fn use_credit(batch: &mut Batch, request: UseCredit, moved: Move) -> sqlx::Result<CreditUse> {
    let Ok(buyer) = receiver(batch, request.key) else {
        return Ok(CreditUse::NotAllowed);
    };
    let books = PayerBooks::in_batch(batch, request.payer).await?;
    if let Some(last) = books.uses_on(buyer).last() {
        let is_repeat = match request.uses {
            Some(seen) => books.uses_on(buyer).count() > seen as usize,
            // The lot of a use in this very transaction cannot be seen yet.
            None => last.at_ms == batch.now_ms || books.unspent_on(buyer) >= request.price,
        };
        if is_repeat {
            return Ok(CreditUse::Already(last.amount));
        }
    }
    if books.rows_today(batch.now_ms) >= MAX_MOVES_PER_DAY {
        return Ok(CreditUse::TooMany);
    }

    let free = books.available_to(buyer);
    let available = sum_of(&free);
    let least = request.price.min(available).max(Micros(1));
    if !(least..=available).contains(&request.amount) {
        return Ok(CreditUse::Short { available });
    }
    let held = HeldParts::take(batch, pick(free, request.amount))?;
    if held.amount() < request.amount {
        let available = held.amount();
        return Ok(CreditUse::Short { available });
    }
    let target = held.target(batch, request.key).await?;
    Ok(CreditUse::Moved(held.post(batch, moved, &target).await?))
}

async fn take_back(
    batch: &mut Batch,
    payer: PayerId,
    from: Option<BuyerId>,
) -> sqlx::Result<Micros> {
    let books = PayerBooks::in_batch(batch, payer).await?;
    let moved = Move::new(MoveKind::TakeBack, payer);
    let mut returned = Micros::ZERO;
    for Returning { to, parts } in books.returns(&batch.cache, from) {
        let target = batch.buyer(to.0)?;
        let held = HeldParts::take(batch, parts)?;
        returned += held.post(batch, moved, &target).await?;
    }
    Ok(returned)
}

pub async fn recover(batch: &mut Batch, payer: PayerId, key: KeyHash) -> sqlx::Result<Recovery> {
    let Ok(buyer) = receiver(batch, key) else {
        return Ok(Recovery::NotAllowed);
    };
    let books = PayerBooks::in_batch(batch, payer).await?;
    // What an earlier recovery gathered stays, since its key may have been replaced because the code had leaked.
    let is_elsewhere = |lot: &PayersLot| {
        Some(lot.lot.buyer) != buyer && !books.recovered_to(lot.lot.buyer).is_positive()
    };
    let mut total = buyer.map_or(Micros::ZERO, |buyer| books.recovered_to(buyer));
    let held = HeldParts::take(batch, books.free_parts(is_elsewhere))?;
    if held.amount().is_positive() && books.rows_today(batch.now_ms) < MAX_ROWS_PER_DAY {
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
    let mut books = PayerBooks::in_batch(batch, lost.of.payer).await?;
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
    /// Whether the key that it goes to may be another person's.
    pub is_shared: bool,
}

impl Move {
    fn new(kind: MoveKind, payer: PayerId) -> Move {
        Move {
            name: rand::random(),
            kind,
            payer,
            is_shared: false,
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

    /// The key's buyer. One that this brings into being has a first buyer.
    async fn target(&self, batch: &mut Batch, key: KeyHash) -> sqlx::Result<Arc<CachedBuyer>> {
        let is_new = batch.key(key).is_none();
        let target = batch.buyer_of(key, None).await?;
        if let Some(first) = self.0.first().filter(|_| is_new) {
            let first = batch.buyer(first.part.from.paid_for.0)?;
            buyers::set_first_buyer(batch, &target, Some(first)).await?;
        }
        Ok(target)
    }

    /// Returns what has moved. Parts that differ in nothing become one lot, so lots do not multiply.
    async fn post(
        self,
        batch: &mut Batch,
        moved: Move,
        target: &Arc<CachedBuyer>,
    ) -> sqlx::Result<Micros> {
        let total = self.amount();
        let mut routes = BTreeMap::<Route, Vec<Part>>::new();
        for HeldPart { part, hold } in self.0 {
            let route = Route {
                payment: part.from.payment,
                source: part.from.lot.buyer,
                returns_to: moved.is_shared.then(|| part.from.home()),
            };
            routes.entry(route).or_default().push(part);
            batch.spend(hold);
        }
        for (route, parts) in &routes {
            route.post(batch, moved, parts, target).await?;
        }
        for route in routes.keys() {
            let source = batch.buyer(route.source.0)?;
            choose_first_buyer(batch, &source).await?;
            let now_ms = batch.now_ms;
            batch.after_commit(move || source.state.lock().last_moved_out_ms = Some(now_ms));
        }
        choose_first_buyer(batch, target).await?;
        Ok(total)
    }
}

/// What one row of `moves` stands for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    payment: PaymentId,
    source: BuyerId,
    returns_to: Option<BuyerId>,
}

impl Route {
    async fn post(
        &self,
        batch: &mut Batch,
        moved: Move,
        parts: &[Part],
        target: &Arc<CachedBuyer>,
    ) -> sqlx::Result<()> {
        let amount = sum_of(parts);
        let cause = Cause::Payment { id: self.payment.0 };
        let source = batch.buyer(self.source.0)?;
        batch.post(&source, Movement::MoveOut(amount), cause);
        batch.post(target, Movement::MoveIn(amount), cause);
        let sql = "INSERT INTO moves (at_ms, name, kind, payer, payment, source, target, amount, is_shared)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let query = sqlx::query(sql)
            .bind(batch.now_ms)
            .bind(moved.name)
            .bind(moved.kind as i64)
            .bind(moved.payer.0)
            .bind(self.payment.0)
            .bind(source.row)
            .bind(target.row)
            .bind(amount.0)
            .bind(moved.is_shared);
        batch.execute(query).await?;

        let arrival = Arrival {
            came_by: moved.kind,
            returns_to: self.returns_to.filter(|home| home.0 != target.row),
        };
        let new = lots::insert(batch, self.payment, target.row, amount, Some(arrival)).await?;
        for part in parts {
            // If a refund of this lot fails, its credit comes back to where the payer has gathered
            // the rest. An empty lot that no refund could fill again is of no more use.
            let sql = "UPDATE lots SET kept = kept - ?1 WHERE id = ?2;
                       UPDATE takings SET lot = ?3 WHERE payment = ?4 AND lot = ?2 AND NOT was_spent AND NOT ?5;
                       DELETE FROM lots WHERE id = ?2 AND kept = 0
                           AND NOT EXISTS (SELECT 1 FROM takings WHERE payment = ?4 AND lot = ?2)";
            let query = sqlx::query(sql)
                .bind(part.amount.0)
                .bind(part.from.lot.id.0)
                .bind(new.0)
                .bind(self.payment.0)
                .bind(moved.is_shared);
            batch.execute(query).await?;
        }
        Ok(())
    }
}

/// A buyer that only moves have funded follows the one that most of its credit was paid for.
async fn choose_first_buyer(batch: &mut Batch, buyer: &Arc<CachedBuyer>) -> sqlx::Result<()> {
    let query = sqlx::query_scalar("SELECT first_buyer IS NOT NULL FROM buyers WHERE id = ?");
    let query = query.bind(buyer.row);
    let is_follower: bool = query.fetch_one(batch.connection().await?).await?;
    if is_follower
        && let Some(first) = lots::mostly_paid_for(batch, buyer).await?
        && first != buyer.row
    {
        let first = batch.buyer(first)?;
        buyers::set_first_buyer(batch, buyer, Some(first)).await?;
    }
    Ok(())
}
