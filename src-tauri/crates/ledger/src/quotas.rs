//! What may be used free in one day, counted from midnight UTC: allowances, and the caps above them.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Connection;
use tollbar_money::Micros;

use crate::rollups::quarter_of;
use crate::store::{Sql, columns};
use crate::{DAY_MS, Digest, Error, Ledger, Memory, Product, Tally};

/// A call's share of one quota.
#[derive(Clone, Copy)]
pub struct Share {
    /// A keyed hash of whose quota it is, so that no address is stored.
    pub subject: Digest,
    pub amount: i64,
    pub limit: i64,
}

/// What is used or reserved on one day.
#[derive(Default)]
pub struct Quotas {
    day: i64,
    used: HashMap<Digest, i64>,
}

/// Shares set aside, in memory, for one call. Dropping it gives them back.
pub struct Reservation {
    memory: Arc<Memory>,
    day: i64,
    shares: Vec<Share>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut quotas = self.memory.quotas.lock();
        if quotas.day != self.day {
            return;
        }
        for share in &self.shares {
            // An unused subject is forgotten, so failed calls take no room.
            match quotas.used.remove(&share.subject).unwrap_or(0) - share.amount {
                left if left > 0 => _ = quotas.used.insert(share.subject, left),
                _ => {}
            }
        }
    }
}

impl Memory {
    fn quotas_today(&self) -> parking_lot::MutexGuard<'_, Quotas> {
        let (day, mut quotas) = ((self.clock)() / DAY_MS, self.quotas.lock());
        if quotas.day != day {
            *quotas = Quotas {
                day,
                used: HashMap::default(),
            };
        }
        quotas
    }
}

impl Ledger {
    pub fn used_today(&self, subject: Digest) -> i64 {
        self.memory
            .quotas_today()
            .used
            .get(&subject)
            .copied()
            .unwrap_or(0)
    }

    /// All of the shares, or none if one does not fit.
    pub fn reserve(&self, shares: Vec<Share>) -> Option<Reservation> {
        let mut quotas = self.memory.quotas_today();
        let used = |share: &Share| quotas.used.get(&share.subject).copied().unwrap_or(0);
        if shares
            .iter()
            .any(|share| used(share).saturating_add(share.amount) > share.limit)
        {
            return None;
        }
        for share in &shares {
            let used = quotas.used.entry(share.subject).or_default();
            *used = used.saturating_add(share.amount);
        }
        Some(Reservation {
            memory: self.memory.clone(),
            day: quotas.day,
            shares,
        })
    }

    /// Records a free call that used up a reservation, or cost the owner something.
    pub async fn give_away(
        &self,
        mut reservation: Reservation,
        product: Arc<Product>,
        cost: Micros,
    ) -> Result<(), Error> {
        self.write(move |batch| {
            let product = batch.product_row(&product)?;
            batch.tally(
                quarter_of(batch.now_ms),
                product,
                &Tally {
                    free_cost: cost,
                    ..Tally::default()
                },
            );
            for share in &reservation.shares {
                *batch
                    .draft
                    .quotas
                    .entry((reservation.day, share.subject))
                    .or_default() += share.amount;
            }
            batch
                .draft
                .after_commit
                .push(Box::new(move || reservation.shares.clear()));
            Ok(())
        })
        .await
    }
}

pub fn add(connection: &Connection, uses: &HashMap<(i64, Digest), i64>) -> rusqlite::Result<()> {
    let sql =
        "INSERT INTO quotas VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET used = used + excluded.used";
    uses.iter()
        .try_for_each(|((day, subject), used)| connection.run(sql, (day, subject, used)).map(drop))
}

pub fn load(connection: &Connection, now_ms: i64) -> rusqlite::Result<Quotas> {
    let day = now_ms / DAY_MS;
    let used: Vec<(Digest, i64)> = connection.all(
        "SELECT subject, used FROM quotas WHERE day = ?",
        [day],
        columns,
    )?;
    Ok(Quotas {
        day,
        used: used.into_iter().collect(),
    })
}
