//! How much of a payment can still go back to its payer, and how much of that is unspent.
//!
//! Credit is spent oldest first, so a payment's unspent part is whatever the buyer's later payments do not account for.

use std::sync::Arc;

use rusqlite::{Connection, Row};
use tollbar_money::Micros;

use crate::store::{Sql, value};
use crate::{Buyer, Error, Hold, Ledger};

/// Its amounts are of the money that was collected, which an owner may have accepted as another amount of credit.
pub struct Refundable {
    /// What was collected, less its refunds.
    pub left: Micros,
    /// The part of `left` that can go back without putting the buyer in debt.
    pub unspent: Micros,
    /// A dispute stands, and the provider allows no refund beside it.
    pub is_barred: bool,
    /// Who has the unspent part as credit, and how much of it they could spend now.
    spendable: Option<(Arc<Buyer>, Micros)>,
}

/// Calls in progress hold some of the credit.
pub struct InUse;

impl Refundable {
    /// Keeps the unspent credit from being spent while the provider is asked.
    pub fn hold_unspent(&self) -> Result<Option<Hold>, InUse> {
        self.spendable
            .as_ref()
            .map(|(buyer, credit)| buyer.hold_to_move(*credit).ok_or(InUse))
            .transpose()
    }
}

/// A payment's row, with the sums of its refunds.
struct Books {
    id: i64,
    payer: i64,
    collected: Micros,
    credited: Option<Micros>,
    /// The credit that refunds and disputes have taken together.
    taken: Micros,
    /// The money that refunds alone have sent back.
    given_back: Micros,
    is_barred: bool,
    moved_to: Option<i64>,
    moved: Micros,
    taken_before_move: Micros,
}

/// The credit that one buyer has from one payment.
struct Share {
    buyer: i64,
    /// Spent or not, after the payment's refunds.
    credit: Micros,
    /// The part that a dispute has taken for now.
    frozen: Micros,
}

impl Books {
    fn read(connection: &Connection, id: i64) -> rusqlite::Result<Books> {
        let sql = "SELECT p.*,
                          coalesce(sum(r.amount) FILTER (WHERE NOT is_dispute AND r.currency = p.currency), 0) AS given_back,
                          count(*) FILTER (WHERE is_dispute AND NOT allows_refund) > 0 AS is_barred
                   FROM payments AS p LEFT JOIN refunds AS r ON r.rail = p.rail AND r.charge_id = p.charge_id AND stands
                   WHERE p.id = ? GROUP BY p.id";
        connection.one(sql, [id], |row: &Row<'_>| {
            let amount = |column: &str| row.get(column).map(Micros);
            let collected = amount("collected")?;
            Ok(Books {
                id,
                payer: row.get("buyer")?,
                collected,
                credited: row.get::<_, Option<i64>>("credited")?.map(Micros),
                taken: amount("refunded")?,
                given_back: amount("given_back")?.min(collected),
                is_barred: row.get("is_barred")?,
                moved_to: row.get("moved_to")?,
                moved: amount("moved")?,
                taken_before_move: amount("refunded_before_move")?,
            })
        })
    }

    /// What is left of the credit after the payment's refunds, leaving disputes aside.
    fn kept(&self) -> Micros {
        let credited = self.credited.unwrap_or_default();
        credited - scaled(credited, self.given_back, self.collected)
    }

    /// The share that the next refund takes. Credit that a recovery moved goes first.
    fn next_share(&self) -> Share {
        let refunded = self.credited.unwrap_or_default() - self.kept();
        let of_moved =
            |total: Micros| (total - self.taken_before_move).clamp(Micros::ZERO, self.moved);
        match self.moved_to {
            Some(buyer) if of_moved(refunded) < self.moved => Share {
                buyer,
                credit: self.moved - of_moved(refunded),
                frozen: of_moved(self.taken) - of_moved(refunded),
            },
            _ => Share {
                buyer: self.payer,
                credit: self.kept(),
                frozen: self.taken - refunded,
            },
        }
    }

    /// The credit that a buyer has from later payments.
    fn later_credit(&self, connection: &Connection, buyer: i64) -> rusqlite::Result<Micros> {
        let sql = "SELECT coalesce(sum(max(0, credited - refunded - moved)), 0) FROM payments WHERE buyer = ? AND id > ?";
        connection.one(sql, [buyer, self.id], value).map(Micros)
    }
}

/// `amount` times `part / whole`, rounded down. `part` is at most `whole`.
fn scaled(amount: Micros, part: Micros, whole: Micros) -> Micros {
    Micros((i128::from(amount.0) * i128::from(part.0) / i128::from(whole.0.max(1))) as i64)
}

impl Ledger {
    /// One for each payment, in the same order.
    pub async fn refundable(&self, payments: Vec<i64>) -> Result<Vec<Refundable>, Error> {
        let read_one = |connection: &Connection, id| -> rusqlite::Result<(Books, Micros)> {
            let books = Books::read(connection, id)?;
            let later_credit = books.later_credit(connection, books.next_share().buyer)?;
            Ok((books, later_credit))
        };
        let all: Vec<(Books, Micros)> = self
            .readers
            .read(move |connection| {
                payments
                    .into_iter()
                    .map(|id| read_one(connection, id))
                    .collect()
            })
            .await?;
        Ok(all
            .iter()
            .map(|(books, later_credit)| self.refundable_of(books, *later_credit))
            .collect())
    }

    fn refundable_of(&self, books: &Books, later_credit: Micros) -> Refundable {
        let left = books.collected - books.given_back;
        let is_barred = books.is_barred;
        let share = books.next_share();
        let (Some(credited), Some(buyer)) = (books.credited, self.memory.buyer_in_row(share.buyer))
        else {
            // A held payment has bought nothing yet.
            return Refundable {
                left,
                unspent: left,
                is_barred,
                spendable: None,
            };
        };
        let funds = buyer.funds();
        let all_unspent = funds.credit + funds.debt + share.frozen;
        let credit = (all_unspent - later_credit).clamp(Micros::ZERO, share.credit);
        let unspent = if credit == books.kept() {
            left
        } else {
            scaled(books.collected, credit, credited)
        };
        let spendable = Some(credit - share.frozen).filter(|credit| credit.is_positive());
        Refundable {
            left,
            unspent,
            is_barred,
            spendable: spendable.map(|credit| (buyer, credit)),
        }
    }
}
