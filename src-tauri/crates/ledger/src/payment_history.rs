//! Lists of payments.

use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};
use tollbar_money::Micros;

use crate::store::Sql;
use crate::{Buyer, CheckoutId, Error, Ledger};

#[derive(Clone, Debug)]
pub struct PaymentRecord {
    pub id: i64,
    pub at_ms: i64,
    pub rail: String,
    pub provider_id: String,
    pub charge_id: String,
    pub buyer: String,
    pub buyer_label: Option<String>,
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
    pub async fn payments(
        &self,
        which: Payments<'_>,
        limit: u32,
    ) -> Result<Vec<PaymentRecord>, Error> {
        let text = |text: &str| Value::Text(text.into());
        let (condition, params) = match which {
            Payments::Held => ("credited IS NULL", vec![]),
            Payments::All => ("true", vec![]),
            Payments::WithId(id) => ("p.id = ?", vec![id.into()]),
            Payments::WithCharge { rail, charge_id } => (
                "rail = ? AND charge_id = ?",
                vec![text(rail), text(charge_id)],
            ),
            Payments::Of(buyer) => ("buyer = ?", vec![buyer.row.into()]),
            Payments::For(checkout) => ("checkout = ?", vec![checkout.0.to_vec().into()]),
            Payments::WithoutFee { rail, since_ms } => (
                "rail = ? AND p.fee IS NULL AND p.at_ms >= ?",
                vec![text(rail), since_ms.into()],
            ),
        };
        let sql = format!(
            "SELECT p.*, public_id, label, p.fee + coalesce(sum(r.fee), 0) AS all_fees,
                    min(collected, coalesce(sum(r.amount) FILTER (WHERE stands AND r.currency = p.currency), 0)) AS taken_back,
                    count(*) FILTER (WHERE stands AND is_dispute) > 0 AS is_disputed,
                    count(*) FILTER (WHERE r.currency != p.currency) AS odd_refunds
             FROM payments AS p JOIN buyers ON buyers.id = p.buyer LEFT JOIN refunds AS r USING (rail, charge_id)
             WHERE {condition} GROUP BY p.id ORDER BY p.id DESC LIMIT {limit}"
        );
        self.readers
            .read(move |books| books.all(&sql, params_from_iter(params), read_payment))
            .await
    }
}

fn read_payment(row: &Row<'_>) -> rusqlite::Result<PaymentRecord> {
    let amount = |column| {
        row.get::<&str, Option<i64>>(column)
            .map(|micros| micros.map(Micros))
    };
    Ok(PaymentRecord {
        id: row.get("id")?,
        at_ms: row.get("at_ms")?,
        rail: row.get("rail")?,
        provider_id: row.get("provider_id")?,
        charge_id: row.get("charge_id")?,
        buyer: row.get("public_id")?,
        buyer_label: row.get("label")?,
        expected: amount("expected")?.unwrap_or_default(),
        collected: amount("collected")?.unwrap_or_default(),
        currency: row.get("currency")?,
        credited: amount("credited")?,
        taken_back: amount("taken_back")?.unwrap_or_default(),
        is_disputed: row.get("is_disputed")?,
        odd_refunds: row.get("odd_refunds")?,
        fee: amount("all_fees")?,
    })
}
