//! Lists of payments.

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row};
use tollbar_money::Micros;

use crate::{Buyer, CheckoutId, Error, Ledger};

#[derive(Clone, Debug)]
pub struct PaymentRecord {
    pub id: i64,
    pub at_ms: i64,
    pub rail: String,
    pub provider_id: String,
    pub charge_id: String,
    pub buyer: String,
    pub expected: Micros,
    pub collected: Micros,
    pub currency: String,
    pub credited: Option<Micros>,
    /// In the payment's currency: what refunds and disputes now stand at.
    pub taken_back: Micros,
    pub is_disputed: bool,
    /// Refunds in another currency than the payment's, which take no credit back.
    pub odd_refunds: i64,
    pub fee: Option<Micros>,
}

/// Which payments to list.
pub enum Payments<'a> {
    All,
    Held,
    WithId(i64),
    WithCharge { rail: &'a str, charge_id: &'a str },
    Of(&'a Buyer),
    For(CheckoutId),
    WithoutFee { rail: &'a str, since_ms: i64 },
}

impl Ledger {
    /// Newest first.
    pub async fn payments(&self, which: Payments<'_>, limit: u32) -> Result<Vec<PaymentRecord>, Error> {
        let select = |condition: &str| {
            sqlx::query(AssertSqlSafe(format!(
                "SELECT p.*, public_id, p.fee + coalesce(sum(r.fee), 0) AS all_fees,
                        min(collected, coalesce(sum(r.amount) FILTER (WHERE stands AND r.currency = p.currency), 0)) AS taken_back,
                        count(*) FILTER (WHERE stands AND is_dispute) > 0 AS is_disputed,
                        count(*) FILTER (WHERE r.currency != p.currency) AS odd_refunds
                 FROM payments AS p JOIN buyers ON buyers.id = p.buyer LEFT JOIN refunds AS r USING (rail, charge_id)
                 WHERE {condition} GROUP BY p.id ORDER BY p.id DESC LIMIT {limit}"
            )))
        };
        let query = match which {
            Payments::Held => select("credited IS NULL"),
            Payments::All => select("true"),
            Payments::WithId(id) => select("p.id = ?").bind(id),
            Payments::WithCharge { rail, charge_id } => select("rail = ? AND charge_id = ?").bind(rail).bind(charge_id),
            Payments::Of(buyer) => select("buyer = ?").bind(buyer.row),
            Payments::For(checkout) => select("checkout = ?").bind(checkout.0.to_vec()),
            Payments::WithoutFee { rail, since_ms } => {
                select("rail = ? AND p.fee IS NULL AND p.at_ms >= ?").bind(rail).bind(since_ms)
            }
        };
        Ok(query.try_map(read_payment).fetch_all(&self.readers).await?)
    }
}

fn read_payment(row: SqliteRow) -> sqlx::Result<PaymentRecord> {
    let amount = |column| row.try_get::<Option<i64>, _>(column).map(|micros| micros.map(Micros));
    Ok(PaymentRecord {
        id: row.try_get("id")?,
        at_ms: row.try_get("at_ms")?,
        rail: row.try_get("rail")?,
        provider_id: row.try_get("provider_id")?,
        charge_id: row.try_get("charge_id")?,
        buyer: row.try_get("public_id")?,
        expected: amount("expected")?.unwrap_or_default(),
        collected: amount("collected")?.unwrap_or_default(),
        currency: row.try_get("currency")?,
        credited: amount("credited")?,
        taken_back: amount("taken_back")?.unwrap_or_default(),
        is_disputed: row.try_get("is_disputed")?,
        odd_refunds: row.try_get("odd_refunds")?,
        fee: amount("all_fees")?,
    })
}
