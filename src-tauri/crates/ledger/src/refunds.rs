//! Money that goes back: a payment's refunds and disputes.
//!
//! Refunds are not booked one by one. After each report, the credit that is taken back is brought to
//! what all the payment's refunds add up to, so their order and their repeats do not matter.

use tollbar_money::Micros;

use crate::batch::{Batch, Cause};
use crate::refund_attempts::end_attempt_of;
use crate::rules::Movement;
use crate::store::{Sql, columns};
use crate::{Error, Ledger};

/// A refund or a dispute, as it stood at one time.
pub struct Refund {
    pub rail: String,
    pub charge_id: String,
    pub provider_id: String,
    /// Its own amount, in the currency of its payment.
    pub amount: Micros,
    pub currency: String,
    pub is_dispute: bool,
    pub stands: bool,
    pub as_of_seconds: i64,
    pub fee: Micros,
}

impl Ledger {
    /// False if its currency is not its payment's, so that it takes no credit back.
    pub async fn record_refund(&self, refund: Refund) -> Result<bool, Error> {
        self.write(move |batch| batch.record_refund(refund, false))
            .await
    }

    /// The same, for a dispute that the owner can still settle with a refund.
    pub async fn record_inquiry(&self, dispute: Refund) -> Result<bool, Error> {
        self.write(move |batch| batch.record_refund(dispute, true))
            .await
    }
}

impl Batch {
    fn record_refund(&mut self, refund: Refund, allows_refund: bool) -> rusqlite::Result<bool> {
        if !refund.is_dispute {
            end_attempt_of(&self.connection, &refund)?;
        }
        // Reports of the same second cannot be ordered. An ending comes after what it ends, and a
        // refund that has failed never comes back.
        let sql = "INSERT INTO refunds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET stands = excluded.stands, as_of_seconds = excluded.as_of_seconds,
                                             fee = excluded.fee, allows_refund = excluded.allows_refund
                   WHERE iif(is_dispute, (excluded.as_of_seconds, -excluded.stands) >= (as_of_seconds, -stands), NOT excluded.stands)";
        let Refund {
            rail,
            charge_id,
            provider_id,
            amount,
            currency,
            is_dispute,
            stands,
            as_of_seconds,
            fee,
        } = &refund;
        let row = (
            rail,
            charge_id,
            provider_id,
            self.now_ms,
            amount.0,
            currency,
            is_dispute,
            stands,
            as_of_seconds,
            fee.0,
            allows_refund,
        );
        self.connection.run(sql, row)?;

        let sql = "SELECT id, currency = ? FROM payments WHERE rail = ? AND charge_id = ?";
        let Some((id, is_same_currency)) =
            self.connection
                .maybe(sql, [currency, rail, charge_id], columns)?
        else {
            return Ok(true);
        };
        self.apply_refunds(id).map(|()| is_same_currency)
    }

    /// Takes back the share of the credit that the standing refunds make up of what was collected.
    pub fn apply_refunds(&mut self, id: i64) -> rusqlite::Result<()> {
        type Row = (i64, i64, i64, i64, i64, Option<i64>, i64, i64);
        let sql = "SELECT credited, refunded, collected, min(collected, sum(amount * stands)), buyer, moved_to, moved, refunded_before_move
                   FROM payments JOIN refunds USING (rail, charge_id, currency) WHERE id = ? AND credited IS NOT NULL GROUP BY id";
        let row: Option<Row> = self.connection.maybe(sql, [id], columns)?;
        let Some((
            credited,
            before,
            collected,
            refunded,
            payer,
            moved_to,
            moved,
            refunded_before_move,
        )) = row
        else {
            return Ok(());
        };
        let due =
            (i128::from(credited) * i128::from(refunded) / i128::from(collected.max(1))) as i64;
        // What comes back from before a recovery would have been moved by it.
        let restored = (refunded_before_move - due).max(0);
        let sql = "UPDATE payments SET refunded = ?1, moved = moved + ?2, refunded_before_move = refunded_before_move - ?2 WHERE id = ?3";
        self.connection.run(sql, [due, restored, id])?;

        // Credit that a recovery moved is the payment's unspent part, so it goes first.
        let of_moved = |total: i64| (total - refunded_before_move).clamp(0, moved);
        let from_moved = of_moved(due) - of_moved(before) - restored;
        for (row, more) in moved_to
            .map(|row| (row, from_moved))
            .into_iter()
            .chain([(payer, due - before - from_moved)])
        {
            let movement = if more > 0 {
                Movement::Refund(Micros(more))
            } else {
                Movement::Payment(Micros(-more))
            };
            let buyer = self.buyer_in_row(row)?;
            self.post(&buyer, movement, Cause::Payment { id });
        }
        Ok(())
    }
}
