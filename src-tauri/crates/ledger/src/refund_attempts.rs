//! The refunds that the owner has asked a provider for, so that asking again after a lost answer refunds nothing more.
//!
//! An attempt is open until its refund is on the books, by whichever way that is reported. Then it is made, or it is
//! deleted if the refund failed. A request repeats an attempt if it has its token, or is for the amount of an open one.

use rusqlite::{Connection, Row};
use tollbar_money::Micros;

use crate::store::Sql;
use crate::{Error, Ledger, Refund};

pub struct RefundAttempt {
    pub payment: i64,
    pub amount: Micros,
    /// The provider's idempotency key.
    pub name: String,
    pub is_made: bool,
}

fn read_attempt(row: &Row<'_>) -> rusqlite::Result<RefundAttempt> {
    Ok(RefundAttempt {
        payment: row.get("payment")?,
        amount: Micros(row.get("amount")?),
        name: row.get("name")?,
        is_made: row.get("is_made")?,
    })
}

impl Ledger {
    pub async fn refund_attempt(&self, token: &str) -> Result<Option<RefundAttempt>, Error> {
        let token = token.to_owned();
        let sql = "SELECT * FROM refund_attempts WHERE token = ?";
        self.readers
            .read(move |books| books.maybe(sql, [token], read_attempt))
            .await
    }

    /// Makes a new token stand for the open attempt of that amount, if there is one.
    pub async fn join_refund(
        &self,
        token: &str,
        payment: i64,
        amount: Micros,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO refund_attempts (token, payment, amount, name)
                   SELECT ?, payment, amount, name FROM refund_attempts
                   WHERE payment = ? AND amount = ? AND NOT is_made LIMIT 1";
        self.execute(sql, (token.to_owned(), payment, amount.0))
            .await
    }

    pub async fn begin_refund(
        &self,
        token: &str,
        payment: i64,
        amount: Micros,
    ) -> Result<RefundAttempt, Error> {
        let sql = "INSERT INTO refund_attempts (token, payment, amount, name)
                   VALUES (?, ?, ?, 'tollbar-refund-' || hex(randomblob(16))) RETURNING *";
        let row = (token.to_owned(), payment, amount.0);
        self.write(move |batch| batch.connection.one(sql, row, read_attempt))
            .await
    }

    /// For an attempt that the provider has turned down, so that the next request begins anew.
    pub async fn abandon_refund(&self, attempt: RefundAttempt) -> Result<(), Error> {
        self.execute("DELETE FROM refund_attempts WHERE name = ?", [attempt.name])
            .await
    }
}

/// Ends the open attempt that a refund answers. Call it before the refund is stored: a known one answers nothing.
pub fn end_attempt_of(connection: &Connection, refund: &Refund) -> rusqlite::Result<()> {
    let change = if refund.stands {
        "UPDATE refund_attempts SET is_made = true"
    } else {
        "DELETE FROM refund_attempts"
    };
    let sql = format!(
        "{change} WHERE NOT is_made AND amount = ?1
             AND payment IN (SELECT id FROM payments WHERE rail = ?2 AND charge_id = ?3)
             AND NOT EXISTS (SELECT 1 FROM refunds WHERE rail = ?2 AND charge_id = ?3 AND provider_id = ?4)"
    );
    connection
        .run(
            &sql,
            (
                refund.amount.0,
                &refund.rail,
                &refund.charge_id,
                &refund.provider_id,
            ),
        )
        .map(drop)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    /// The first payment has a $1 refund and an inquiry, and the second a chargeback.
    const IN_FORMAT_1: &str = "
        PRAGMA user_version = 1;
        INSERT INTO payments (id, at_ms, rail, provider_id, charge_id, buyer, expected, collected, currency) VALUES
            (1, 0, 'stripe', 'cs_1', 'pi_1', 1, 5000000, 5000000, 'USD'),
            (2, 0, 'stripe', 'cs_2', 'pi_2', 1, 5000000, 5000000, 'USD');
        INSERT INTO refunds VALUES
            ('stripe', 'pi_1', 're_1', 0, 1000000, 'USD', false, true, 0, 0),
            ('stripe', 'pi_1', 'du_1', 0, 5000000, 'USD', true, true, 0, 0),
            ('stripe', 'pi_2', 'du_2', 0, 5000000, 'USD', true, true, 0, 15000000);
        INSERT INTO refund_attempts VALUES (1, 1000000, 'recorded'), (1, 2000000, 'unanswered');";

    #[tokio::test]
    async fn a_ledger_of_format_1_keeps_its_unanswered_refunds_and_can_refund_its_inquiries() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let old = [crate::migrations::ALL[0], IN_FORMAT_1].concat();
        Connection::open(&path)
            .unwrap()
            .execute_batch(&old)
            .unwrap();
        let ledger = Ledger::open(&path, Arc::new(crate::now_ms)).await.unwrap();

        ledger
            .join_refund("another dollar", 1, Micros::dollars(1))
            .await
            .unwrap();
        assert!(
            ledger
                .refund_attempt("another dollar")
                .await
                .unwrap()
                .is_none()
        );
        ledger
            .join_refund("a repeat", 1, Micros::dollars(2))
            .await
            .unwrap();
        assert_eq!(
            ledger
                .refund_attempt("a repeat")
                .await
                .unwrap()
                .unwrap()
                .name,
            "unanswered"
        );

        let refundable = ledger.refundable(vec![1, 2]).await.unwrap();
        assert_eq!(
            (refundable[0].is_barred, refundable[0].left),
            (false, Micros::dollars(4))
        );
        assert!(refundable[1].is_barred);
        ledger.close().await;
    }
}
