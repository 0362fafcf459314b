//! Enters into a restored ledger what the damaged one knew about who has paid, and which keys reach
//! that credit.
//!
//! Everything counts once, so what the backup has already changes nothing. Calls on credit are not
//! taken over: buyers have that credit back.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use futures_util::FutureExt;
use tollbar_ledger::rules::Movement;
use tollbar_ledger::{
    Basis, BuyerId, Digest, Ending, Error, Intent, KeyHash, Mark, Payment, PaymentId, PaymentStore,
    Recorded, RefundStore, Salvaged, Settlement, SettlementId, SettlementState, Spend, WALLET_RAIL,
};

use crate::batch::{Batch, Cause};
use crate::cache::{CachedBuyer, CachedKey};
use crate::database::{Query, ledger_error, off_thread};
use crate::moves::{self, LostMove};
use crate::remains::{PaymentRow, Remains, ReplacementRow};
use crate::store::SqliteStore;
use crate::{buyers, payments, settlements};

/// The restored ledger's buyers, by their rows in the damaged one.
type Restored = HashMap<i64, Arc<CachedBuyer>>;

/// What the steps after the first work from.
struct Source {
    remains: Remains,
    buyers: Restored,
    /// Settlements from before this are in the backup already.
    since_ms: i64,
    /// Buyers in later rows are those that the backup lacked.
    last_known_buyer: i64,
}

impl Source {
    /// It names the buyer, whether or not it still works.
    fn first_key(&self, buyer: i64) -> Option<KeyHash> {
        self.buyers.get(&buyer)?.keys().first().copied()
    }
}

pub fn insert_restore(at_ms: i64) -> Query {
    sqlx::query("INSERT OR IGNORE INTO restores VALUES (?)").bind(at_ms)
}

/// Each step is a transaction of its own, because it needs what the one before has committed.
pub async fn salvage(store: &SqliteStore, path: &Path, mark: Mark) -> Result<Salvaged, Error> {
    let sql = "SELECT coalesce((SELECT min(at_ms) FROM settlements WHERE instruction IS NOT NULL),
                               (SELECT max(at_ms) FROM settlements), 0)";
    let since_ms = sqlx::query_scalar(sql)
        .fetch_one(&store.readers)
        .await
        .map_err(ledger_error)?;
    let path = path.to_owned();
    let Ok(mut remains) =
        off_thread(async move { Remains::read(&path, &mark, since_ms).await }).await?
    else {
        return Ok(Salvaged::default());
    };
    let refunds = std::mem::take(&mut remains.refunds);
    let checkouts = std::mem::take(&mut remains.checkouts);

    let known_keys = store.cache.keys.read().len();
    let has_all_keys = remains.keys.is_whole && !remains.is_behind;
    let has_all_wallet_payments = remains.top_ups.is_whole && !remains.is_behind;

    let source = Arc::new(
        store
            .writer
            .write(move |batch| take_keys(batch, remains, since_ms).boxed())
            .await?,
    );
    let for_money = source.clone();
    let payments = store
        .writer
        .write(move |batch| take_money(batch, for_money).boxed())
        .await?;
    for refund in refunds {
        store.record_refund(refund).await?;
    }
    for payment in source.remains.payments.rows.values() {
        let new_key = payment.moved_to.and_then(|row| source.first_key(row));
        if let Some((checkout, new_key)) = payment.checkout.zip(new_key) {
            store.recover(checkout, new_key).await?;
        }
    }
    take_moves(store, &source).await?;
    let open: HashSet<_> = store
        .open_checkouts()
        .await?
        .into_iter()
        .map(|checkout| checkout.id)
        .collect();
    for checkout in checkouts {
        if !open.contains(&checkout.id) {
            store.open_checkout(checkout).await?;
        }
    }
    store
        .salvage_connections(&source.remains.connections)
        .await?;
    // These come last, since a block or a revocation would stop a recovery that came before it.
    store
        .writer
        .write(move |batch| take_owners_changes(batch, source).boxed())
        .await?;

    let keys = (store.cache.keys.read().len() - known_keys) as u32;
    Ok(Salvaged {
        payments,
        keys,
        has_all_keys,
        has_all_wallet_payments,
    })
}

/// Adds the keys that are new, with their buyers.
async fn take_keys(batch: &mut Batch, remains: Remains, since_ms: i64) -> sqlx::Result<Source> {
    let by_id: HashMap<_, _> = batch
        .cache
        .buyers
        .read()
        .iter()
        .map(|buyer| (buyer.public_id.clone(), buyer.clone()))
        .collect();
    let last_known_buyer = batch
        .cache
        .buyers
        .read()
        .last()
        .map_or(0, |buyer| buyer.row);
    let mut restored = Restored::new();
    for stored in remains.buyers.rows.values() {
        if let Some(buyer) = by_id.get(stored.public_id.as_str()) {
            restored.insert(stored.id, buyer.clone());
        }
    }
    for stored in remains.keys.rows.values() {
        if let Some(known) = batch.key(stored.hash) {
            restored.entry(stored.buyer).or_insert(known.buyer.clone());
            continue;
        }
        let buyer = match restored.get(&stored.buyer) {
            Some(buyer) => buyer.clone(),
            None => {
                let id = remains
                    .buyers
                    .rows
                    .get(&stored.buyer)
                    .map(|buyer| buyer.public_id.clone());
                batch
                    .new_buyer(id.unwrap_or_else(|| stored.hash.buyer_id()), None)
                    .await?
            }
        };
        restored.insert(stored.buyer, buyer.clone());
        batch
            .put_key(CachedKey {
                revoked: false,
                ..CachedKey::of_row(stored.clone(), buyer)
            })
            .await?;
    }

    for &ReplacementRow {
        replaced,
        replacement,
    } in remains.replacements.rows.values()
    {
        match (batch.key(replaced), batch.key(replacement.key)) {
            (Some(old), None) => buyers::replace(batch, &old, replacement).await?,
            (_, Some(_)) => buyers::record_replacement(batch, replaced, replacement).await?,
            (None, None) => {}
        }
    }
    for at_ms in &remains.restores_ms {
        batch.execute(insert_restore(*at_ms)).await?;
    }
    Ok(Source {
        remains,
        buyers: restored,
        since_ms,
        last_known_buyer,
    })
}

/// Returns how many payments were new.
async fn take_money(batch: &mut Batch, source: Arc<Source>) -> sqlx::Result<u32> {
    let by_checkout = take_payments(batch, &source).await?;
    let by_wallet = take_settlements(batch, &source).await?;
    Ok(by_checkout + by_wallet)
}

/// Those of checkouts. Returns how many were new.
async fn take_payments(batch: &mut Batch, source: &Source) -> sqlx::Result<u32> {
    let mut new = 0;
    for stored in source.remains.payments.rows.values() {
        if stored.rail == WALLET_RAIL {
            continue;
        }
        let Some(key) = source.first_key(stored.buyer) else {
            continue;
        };
        let payment = Payment {
            rail: stored.rail.clone(),
            provider_id: stored.provider_id.clone(),
            charge_id: stored.charge_id.clone(),
            checkout: stored.checkout,
            key,
            expected: stored.expected,
            collected: stored.collected,
            currency: stored.currency.clone(),
        };
        if payments::record_payment(batch, payment).await? != Recorded::Duplicate {
            new += 1;
        }

        // The owner may have accepted a payment that was held.
        let sql = "SELECT id FROM payments WHERE rail = ? AND provider_id = ? AND credited IS NULL";
        let query = sqlx::query_scalar(sql)
            .bind(&stored.rail)
            .bind(&stored.provider_id);
        let held: Option<i64> = query.fetch_optional(batch.connection().await?).await?;
        if let Some((id, credited)) = held.zip(stored.credited) {
            payments::accept_payment(batch, id, Some(credited)).await?;
        }
    }
    Ok(new)
}

/// Each row is a transaction of its own, because credit can move on only once it has arrived.
async fn take_moves(store: &SqliteStore, source: &Source) -> Result<(), Error> {
    let query = sqlx::query_scalar("SELECT name FROM moves");
    let known = query.fetch_all(&store.readers).await;
    let known: HashSet<i64> = known.map_err(ledger_error)?.into_iter().collect();
    for row in source.remains.moves.rows.values() {
        let payment = source.remains.payments.rows.get(&row.payment);
        let from = source.buyers.get(&row.source);
        let to = source.buyers.get(&row.target);
        let (Some(payment), Some(from), Some(to)) = (payment, from, to) else {
            continue;
        };
        if known.contains(&row.of.name) || from.row == to.row {
            continue;
        }
        let query =
            sqlx::query_scalar("SELECT id FROM payments WHERE rail = ? AND provider_id = ?")
                .bind(&payment.rail)
                .bind(&payment.provider_id);
        let payment = query.fetch_optional(&store.readers).await;
        let Some(payment) = payment.map_err(ledger_error)? else {
            continue;
        };
        let lost = LostMove {
            of: row.of,
            payment: PaymentId(payment),
            source: BuyerId(from.row),
            target: to.clone(),
            amount: row.amount,
        };
        store
            .writer
            .write(move |batch| moves::repeat(batch, lost).boxed())
            .await?;
    }
    Ok(())
}

/// Those that have settled or still may. Returns how many of them the backup lacked as payments.
async fn take_settlements(batch: &mut Batch, source: &Source) -> sqlx::Result<u32> {
    let remains = &source.remains;
    let query = sqlx::query_as("SELECT at_ms, payer, digest, id FROM settlements WHERE at_ms >= ?")
        .bind(source.since_ms);
    let known: Vec<(i64, String, [u8; 16], i64)> =
        query.fetch_all(batch.connection().await?).await?;
    let known: HashMap<_, _> = known
        .into_iter()
        .map(|(at_ms, payer, digest, id)| ((at_ms, payer, digest), SettlementId(id)))
        .collect();
    let rebuilt = rebuild_lost_top_ups(batch, source).await?;

    let mut new = 0;
    for settlement in remains
        .top_ups
        .rows
        .values()
        .chain(remains.wallet_calls.rows.values())
        .chain(&rebuilt)
    {
        let ending = match settlement.state {
            SettlementState::Settled => Ending::Settled {
                transaction: settlement.transaction.clone().unwrap_or_default(),
            },
            SettlementState::Pending => Ending::Unknown {
                reason: "It was pending before a restore".into(),
            },
            SettlementState::Rejected if settlement.instruction.is_none() => continue,
            SettlementState::Rejected => Ending::Rejected {
                reason: settlement.reason.clone().unwrap_or_default(),
                payer_at_fault: false,
                is_final: false,
            },
        };
        let id = match known.get(&(
            settlement.at_ms,
            settlement.payer.clone(),
            settlement.digest.0,
        )) {
            Some(id) => *id,
            None => take_intent(batch, settlement, remains).await?,
        };
        let was_open = settlements::with_id(batch.connection().await?, id)
            .await?
            .instruction
            .is_some();
        let ended = settlements::end_settlement(batch, id, ending).await?;
        if was_open && ended.state == SettlementState::Settled {
            new += 1;
        }
    }
    Ok(new)
}

/// A top-up whose settlement cannot be read is still among the payments, though without its payer.
async fn rebuild_lost_top_ups(batch: &mut Batch, source: &Source) -> sqlx::Result<Vec<Settlement>> {
    let remains = &source.remains;
    if remains.top_ups.is_whole {
        return Ok(Vec::new());
    }
    let query = sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM settlements");
    let last_known: i64 = query.fetch_one(batch.connection().await?).await?;
    let rebuild = |payment: &PaymentRow| {
        let id = payment.provider_id.parse().ok();
        let id = id.filter(|id| *id > last_known && !remains.top_ups.rows.contains_key(id))?;
        Some(Settlement {
            id: SettlementId(id),
            at_ms: payment.at_ms,
            payer: "unknown".into(),
            protocol: "x402".into(),
            network: String::new(),
            amount: payment.collected,
            digest: Digest(rand::random()),
            key: source.first_key(payment.buyer)?,
            label: None,
            product: None,
            duration_ms: 0,
            basis: Basis::default(),
            state: SettlementState::Settled,
            instruction: None,
            reason: None,
            ended_at_ms: None,
            transaction: None,
            call_id: None,
            delivered: true,
        })
    };
    Ok(remains
        .payments
        .rows
        .values()
        .filter(|payment| payment.rail == WALLET_RAIL)
        .filter_map(rebuild)
        .collect())
}

/// Stores a settlement as it was just before it was sent, and returns its new id.
async fn take_intent(
    batch: &mut Batch,
    settlement: &Settlement,
    remains: &Remains,
) -> sqlx::Result<SettlementId> {
    let mut spends = remains
        .spends
        .get(&settlement.id)
        .cloned()
        .unwrap_or_default()
        .into_iter();
    let unknown = || Spend {
        payer: settlement.payer.clone(),
        nonce: rand::random(),
        quote: Digest(rand::random()),
    };
    let is_top_up = settlement.product.is_none();
    let retry = remains.retries.get(&settlement.id);
    let retry = retry.cloned().unwrap_or_default();
    let result = retry.result.or(is_top_up.then(|| "{}".into()));
    let has_result = result.is_some();
    let intent = Intent {
        spend: spends.next().unwrap_or_else(unknown),
        protocol: settlement.protocol.clone(),
        network: settlement.network.clone(),
        amount: settlement.amount,
        digest: settlement.digest,
        idempotency_key: retry.idempotency_key,
        key: settlement.key,
        label: settlement.label.clone(),
        product: settlement.product.clone(),
        duration_ms: settlement.duration_ms,
        basis: settlement.basis.clone(),
        instruction: settlement.instruction.clone().unwrap_or_default(),
        result: result.unwrap_or_default(),
    };
    let id = settlements::begin_settlement(batch, intent).await?.id;
    for spend in spends {
        batch.execute(settlements::insert_spend(spend, id)).await?;
    }
    // The chain is searched from this time.
    let sql = "UPDATE settlements SET at_ms = ?, delivered = ? WHERE id = ?";
    batch
        .execute(
            sqlx::query(sql)
                .bind(settlement.at_ms)
                .bind(settlement.delivered)
                .bind(id.0),
        )
        .await?;
    if !has_result {
        // A retry of a call that has settled then runs again, free.
        let sql = match settlement.state {
            SettlementState::Settled if retry.idempotency_key.is_some() => {
                "UPDATE retries SET result = NULL WHERE settlement = ?"
            }
            _ => "DELETE FROM retries WHERE settlement = ?",
        };
        batch.execute(sqlx::query(sql).bind(id.0)).await?;
    }
    Ok(id)
}

/// Gifts, names, terms, caps and revocations.
async fn take_owners_changes(batch: &mut Batch, source: Arc<Source>) -> sqlx::Result<()> {
    let remains = &source.remains;
    for gift in &remains.gifts {
        if let Some(buyer) = source.buyers.get(&gift.buyer.0) {
            batch.post(buyer, Movement::Gift(gift.amount), Cause::Owner);
        }
    }
    for stored in remains.buyers.rows.values() {
        let Some(buyer) = source.buyers.get(&stored.id) else {
            continue;
        };
        if remains.is_behind && buyer.row <= source.last_known_buyer {
            continue;
        }
        if buyer.label() != stored.label || buyer.terms() != stored.terms {
            buyers::change_buyer(batch, buyer.clone(), stored.label.clone(), stored.terms).await?;
        }
        if buyer.snapshot().caps != stored.caps {
            buyers::set_caps(batch, buyer.clone(), stored.caps).await?;
        }
        if let Some(first) = stored.first_buyer.and_then(|row| source.buyers.get(&row)) {
            buyers::set_first_buyer(batch, buyer, Some(first.clone())).await?;
        }
    }

    // To revoke a key whose replacement could not be read would leave its credit with no key at
    // all.
    let knows_replacements = remains.keys.is_whole || remains.replacements.is_whole;
    let with_a_key: HashSet<i64> = remains
        .keys
        .rows
        .values()
        .filter(|key| !key.revoked)
        .map(|key| key.buyer)
        .collect();
    for key in remains.keys.rows.values() {
        if key.revoked && (knows_replacements || with_a_key.contains(&key.buyer)) {
            buyers::revoke(batch, key.hash).await?;
        }
    }
    for row in remains.replacements.rows.values() {
        if batch.key(row.replacement.key).is_some() {
            buyers::revoke(batch, row.replaced).await?;
        }
    }
    Ok(())
}
