//! Enters into a restored ledger what the damaged one knew about who has paid, and which keys reach that credit.
//!
//! Everything counts once, so what the backup has already changes nothing. Calls on credit are not taken over:
//! buyers have that credit back.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::remains::{Remains, StoredPayment};
use crate::rules::Movement;
use crate::store::{Sql, columns, off_thread, value};
use crate::{
    Buyer, Digest, Ending, Error, Intent, Key, KeyHash, Ledger, Payment, Recorded, Settlement,
    SettlementState, Spend,
};

const WALLET_RAIL: &str = "wallet";

#[derive(Clone, Copy, Debug, Default)]
pub struct Salvaged {
    /// Those that the backup lacked, wallets' included.
    pub payments: u32,
    pub keys: u32,
    /// Whether it is known of every key whether it works.
    pub has_all_keys: bool,
    pub has_all_wallet_payments: bool,
}

/// The restored ledger's buyers, by their rows in the damaged one.
type Buyers = HashMap<i64, Arc<Buyer>>;

impl Ledger {
    /// Each step is a transaction of its own, because it needs what the one before has committed.
    pub async fn salvage(&self, path: &Path) -> Result<Salvaged, Error> {
        let sql =
            "SELECT coalesce((SELECT min(at_ms) FROM settlements WHERE instruction IS NOT NULL),
                                   (SELECT max(at_ms) FROM settlements), 0)";
        let since_ms = self.readers.read(|books| books.one(sql, [], value)).await?;
        let (path, mark) = (path.to_owned(), self.mark().await?);
        let Ok(mut remains) = off_thread(move || Remains::read(&path, &mark, since_ms)).await?
        else {
            return Ok(Salvaged::default());
        };
        let (refunds, checkouts) = (
            std::mem::take(&mut remains.refunds),
            std::mem::take(&mut remains.checkouts),
        );
        let remains = Arc::new(remains);

        let (known_keys, last_known_buyer) = (
            self.memory.keys.read().len(),
            self.buyers().last().map_or(0, |it| it.row),
        );
        let source = remains.clone();
        let buyers = Arc::new(self.write(move |batch| batch.take_keys(&source)).await?);
        let (source, known) = (remains.clone(), buyers.clone());
        let take_money = move |batch: &mut Batch| {
            Ok(batch.take_payments(&source, &known)?
                + batch.take_settlements(&source, &known, since_ms)?)
        };
        let payments = self.write(take_money).await?;
        for refund in refunds {
            self.record_refund(refund).await?;
        }
        self.take_recoveries(&remains, &buyers).await?;
        let open: HashSet<_> = self
            .open_checkouts()
            .await?
            .into_iter()
            .map(|checkout| checkout.id)
            .collect();
        for checkout in checkouts
            .into_iter()
            .filter(|checkout| !open.contains(&checkout.id))
        {
            self.open_checkout(checkout).await?;
        }
        // These come last, since a block or a revocation would stop a recovery that came before it.
        let source = remains.clone();
        self.write(move |batch| batch.take_owners_changes(&source, &buyers, last_known_buyer))
            .await?;

        Ok(Salvaged {
            payments,
            keys: (self.memory.keys.read().len() - known_keys) as u32,
            has_all_keys: remains.keys.is_whole && !remains.is_behind,
            has_all_wallet_payments: remains.top_ups.is_whole && !remains.is_behind,
        })
    }

    async fn take_recoveries(&self, remains: &Remains, buyers: &Buyers) -> Result<(), Error> {
        for payment in remains.payments.rows.values() {
            let new_key = payment.moved_to.and_then(|row| first_key(buyers, row));
            if let Some((checkout, new_key)) = payment.checkout.zip(new_key) {
                self.recover(checkout, new_key).await?;
            }
        }
        Ok(())
    }
}

/// It names the buyer, whether or not it still works.
fn first_key(buyers: &Buyers, row: i64) -> Option<KeyHash> {
    buyers.get(&row)?.keys().first().copied()
}

impl Batch {
    /// Adds the keys that are new, with their buyers.
    fn take_keys(&mut self, remains: &Remains) -> rusqlite::Result<Buyers> {
        let by_id: HashMap<_, _> = self
            .memory
            .buyers
            .read()
            .iter()
            .map(|it| (it.id.clone(), it.clone()))
            .collect();
        let with_known_id = remains
            .buyers
            .rows
            .iter()
            .filter_map(|(row, it)| Some((*row, by_id.get(&it.id)?.clone())));
        let mut buyers: Buyers = with_known_id.collect();
        for stored in remains.keys.rows.values() {
            if let Some(known) = self.key(stored.hash) {
                buyers
                    .entry(stored.buyer_row)
                    .or_insert(known.buyer.clone());
                continue;
            }
            let buyer = match buyers.get(&stored.buyer_row) {
                Some(buyer) => buyer.clone(),
                None => {
                    let id = remains
                        .buyers
                        .rows
                        .get(&stored.buyer_row)
                        .map(|buyer| buyer.id.clone());
                    self.new_buyer(id.unwrap_or_else(|| stored.hash.buyer_id()), None)?
                }
            };
            buyers.insert(stored.buyer_row, buyer.clone());
            self.put_key(Key {
                revoked: false,
                ..stored.clone().of(buyer)
            })?;
        }

        for &(replaced, replacement) in remains.replacements.rows.values() {
            match (self.key(replaced), self.key(replacement.key)) {
                (Some(old), None) => self.replace(&old, replacement)?,
                (_, Some(_)) => self.record_replacement(replaced, replacement)?,
                (None, None) => {}
            }
        }
        for at_ms in &remains.restores_ms {
            self.connection
                .run("INSERT OR IGNORE INTO restores VALUES (?)", [at_ms])?;
        }
        Ok(buyers)
    }

    /// Those of checkouts. Returns how many were new.
    fn take_payments(&mut self, remains: &Remains, buyers: &Buyers) -> rusqlite::Result<u32> {
        let mut new = 0;
        for stored in remains
            .payments
            .rows
            .values()
            .filter(|stored| stored.rail != WALLET_RAIL)
        {
            let Some(key) = first_key(buyers, stored.buyer) else {
                continue;
            };
            let recorded = self.record_payment(Payment {
                rail: stored.rail.clone(),
                provider_id: stored.provider_id.clone(),
                charge_id: stored.charge_id.clone(),
                checkout: stored.checkout,
                key,
                expected: stored.expected,
                collected: stored.collected,
                currency: stored.currency.clone(),
            })?;
            new += u32::from(recorded != Recorded::Duplicate);

            // The owner may have accepted a payment that was held.
            let sql =
                "SELECT id FROM payments WHERE rail = ? AND provider_id = ? AND credited IS NULL";
            let held = self
                .connection
                .maybe(sql, [&stored.rail, &stored.provider_id], value)?;
            if let Some((id, credited)) = held.zip(stored.credited) {
                self.accept_payment(id, Some(credited))?;
            }
        }
        Ok(new)
    }

    /// Those that have settled or still may. Returns how many of them the backup lacked as payments.
    fn take_settlements(
        &mut self,
        remains: &Remains,
        buyers: &Buyers,
        since_ms: i64,
    ) -> rusqlite::Result<u32> {
        let sql = "SELECT at_ms, payer, digest, id FROM settlements WHERE at_ms >= ?";
        let known = self
            .connection
            .all(sql, [since_ms], columns::<(i64, String, Digest, i64)>)?;
        let known: HashMap<_, _> = known
            .into_iter()
            .map(|(at, payer, digest, id)| ((at, payer, digest), id))
            .collect();
        let rebuilt = self.rebuild_lost_top_ups(remains, buyers)?;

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
                settlement.digest,
            )) {
                Some(id) => *id,
                None => self.take_intent(settlement, remains)?,
            };
            let was_open = crate::settlements::with_id(&self.connection, id)?
                .instruction
                .is_some();
            let state = self.end_settlement(id, ending)?.state;
            new += u32::from(was_open && state == SettlementState::Settled);
        }
        Ok(new)
    }

    /// A top-up whose settlement cannot be read is still among the payments, though without its payer.
    fn rebuild_lost_top_ups(
        &self,
        remains: &Remains,
        buyers: &Buyers,
    ) -> rusqlite::Result<Vec<Settlement>> {
        if remains.top_ups.is_whole {
            return Ok(Vec::new());
        }
        let last_known: i64 =
            self.connection
                .one("SELECT coalesce(max(id), 0) FROM settlements", [], value)?;
        let rebuild = |payment: &StoredPayment| {
            let id = payment.provider_id.parse().ok();
            let id = id.filter(|id| *id > last_known && !remains.top_ups.rows.contains_key(id))?;
            Some(Settlement {
                id,
                at_ms: payment.at_ms,
                payer: "unknown".into(),
                protocol: "x402".into(),
                network: String::new(),
                amount: payment.collected,
                digest: Digest(rand::random()),
                key: first_key(buyers, payment.buyer)?,
                label: None,
                product: None,
                duration_ms: 0,
                basis: Default::default(),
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
    fn take_intent(&mut self, settlement: &Settlement, remains: &Remains) -> rusqlite::Result<i64> {
        let mut spends = remains
            .spends
            .get(&settlement.id)
            .into_iter()
            .flatten()
            .cloned();
        let unknown = || Spend {
            payer: settlement.payer.clone(),
            nonce: rand::random(),
            quote: Digest(rand::random()),
        };
        let is_top_up = settlement.product.is_none();
        let result = remains
            .results
            .get(&settlement.id)
            .cloned()
            .or(is_top_up.then(|| "{}".into()));
        let has_result = result.is_some();
        let intent = Intent {
            spend: spends.next().unwrap_or_else(unknown),
            protocol: settlement.protocol.clone(),
            network: settlement.network.clone(),
            amount: settlement.amount,
            digest: settlement.digest,
            idempotency_key: None,
            key: settlement.key,
            label: settlement.label.clone(),
            product: settlement.product.clone(),
            duration_ms: settlement.duration_ms,
            basis: settlement.basis.clone(),
            instruction: settlement.instruction.clone().unwrap_or_default(),
            result: result.unwrap_or_default(),
        };
        let id = self.intend(intent)?.id;
        spends.try_for_each(|spend| self.record_spend(spend, id))?;
        // The chain is searched from this time.
        let sql = "UPDATE settlements SET at_ms = ?, delivered = ? WHERE id = ?";
        self.connection
            .run(sql, (settlement.at_ms, settlement.delivered, id))?;
        if !has_result {
            self.connection
                .run("DELETE FROM settlement_results WHERE settlement = ?", [id])?;
        }
        Ok(id)
    }

    /// Gifts, names, terms and revocations. Buyers in rows after `last_known` are those that the backup lacked.
    fn take_owners_changes(
        &mut self,
        remains: &Remains,
        buyers: &Buyers,
        last_known: i64,
    ) -> rusqlite::Result<()> {
        let gifts = remains
            .gifts
            .iter()
            .filter_map(|(row, amount): &(i64, Micros)| Some((buyers.get(row)?, *amount)));
        for (buyer, amount) in gifts {
            self.post(buyer, Movement::Gift(amount), Cause::Owner);
        }
        for (row, stored) in &remains.buyers.rows {
            let buyer = buyers
                .get(row)
                .filter(|buyer| !remains.is_behind || buyer.row > last_known);
            let changed =
                buyer.filter(|it| it.label() != stored.label || it.terms() != stored.terms);
            if let Some(buyer) = changed {
                self.change_buyer(buyer.clone(), stored.label.clone(), stored.terms)?;
            }
        }

        // To revoke a key whose replacement could not be read would leave its credit with no key at all.
        let knows_replacements = remains.keys.is_whole || remains.replacements.is_whole;
        let working = remains.keys.rows.values().filter(|stored| !stored.revoked);
        let with_a_key: HashSet<i64> = working.map(|stored| stored.buyer_row).collect();
        let revoked = remains.keys.rows.values().filter(|stored| stored.revoked);
        let revoked =
            revoked.filter(|stored| knows_replacements || with_a_key.contains(&stored.buyer_row));
        let replaced = remains
            .replacements
            .rows
            .values()
            .filter(|(_, replacement)| self.key(replacement.key).is_some());
        let ended: Vec<KeyHash> = revoked
            .map(|stored| stored.hash)
            .chain(replaced.map(|(old, _)| *old))
            .collect();
        for hash in ended {
            if let Some(key) = self.key(hash).filter(|key| !key.revoked) {
                self.put_key(Key {
                    revoked: true,
                    ..Key::clone(&key)
                })?;
            }
        }
        Ok(())
    }
}
