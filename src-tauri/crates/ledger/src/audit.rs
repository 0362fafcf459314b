//! Rebuilds every balance and total from the entries, and says where the books disagree.
//!
//! The checks are SQL that shares no code with the writer, so a fault in one shows against the other.

use sqlx::AssertSqlSafe;

use crate::rollups::{ALL_TIME, QUARTER_MS};
use crate::rules::Account;
use crate::{Error, Ledger};

#[derive(Debug)]
pub struct Audit {
    pub entries: i64,
    /// Empty when the books balance.
    pub problems: Vec<String>,
}

impl Ledger {
    pub async fn audit(&self) -> Result<Audit, Error> {
        let mut snapshot = self.readers.begin().await?;
        let entries = sqlx::query_scalar("SELECT count(*) FROM entries").fetch_one(&mut *snapshot).await?;
        let mut problems = Vec::new();
        for check in checks() {
            let findings = sqlx::query_scalar::<_, String>(AssertSqlSafe(format!("{check} LIMIT 10")));
            problems.extend(findings.fetch_all(&mut *snapshot).await?);
        }
        Ok(Audit { entries, problems })
    }
}

/// Each selects one sentence per fault.
fn checks() -> [String; 8] {
    let change = |account: Account| format!("amount * ((credit = {0}) - (debit = {0}))", account as i64);
    let [rails, credit, gift, debt, earned] =
        [Account::Rails, Account::Credit, Account::Gift, Account::Debt, Account::Earned].map(change);
    [
        "SELECT 'The file is damaged: ' || quick_check FROM pragma_quick_check WHERE quick_check != 'ok'".into(),
        "SELECT 'Entries are missing: ' || (max(id) - count(*)) || '.' FROM entries HAVING max(id) != count(*)".into(),
        format!(
            "SELECT 'The balance of buyer ' || coalesce((SELECT public_id FROM buyers WHERE id = buyer), buyer)
                    || ' differs from its entries.'
             FROM (SELECT buyer, {credit} AS c, {gift} AS g, {debt} AS d FROM entries
                   UNION ALL SELECT buyer, -credit, -gift, -debt FROM balances)
             GROUP BY buyer HAVING sum(c) != 0 OR sum(g) != 0 OR sum(d) != 0"
        ),
        String::from(
            "SELECT 'The charge for call ' || call || ' differs from its entries.'
             FROM (SELECT call, amount FROM entries WHERE call IS NOT NULL UNION ALL SELECT id, -charged FROM calls)
             GROUP BY call HAVING sum(amount) != 0",
        ),
        format!(
            "SELECT 'Payment ' || payment || ' differs from its entries.'
             FROM (SELECT payment, {rails} AS amount FROM entries WHERE payment IS NOT NULL
                   UNION ALL SELECT id, coalesce(credited, 0) - refunded FROM payments)
             GROUP BY payment HAVING sum(amount) != 0"
        ),
        String::from(
            "SELECT 'Settlement ' || id || ' differs from what was recorded for it.'
             FROM (SELECT id, amount FROM settlements WHERE state = 'settled'
                   UNION ALL SELECT settlement, -charged FROM calls WHERE settlement IS NOT NULL
                   UNION ALL SELECT CAST(provider_id AS INTEGER), -credited FROM payments WHERE rail = 'wallet')
             GROUP BY id HAVING sum(amount) != 0",
        ),
        format!(
            "WITH rebuilt AS MATERIALIZED (
                 SELECT quarter, product, sum(n) AS n, sum(c) AS c, sum(e) AS e, sum(r) AS r FROM (
                     SELECT at_ms / {QUARTER_MS} AS quarter, product, 1 AS n, charged AS c, 0 AS e, 0 AS r
                     FROM calls WHERE retry_of IS NULL
                     UNION ALL
                     SELECT entries.at_ms / {QUARTER_MS}, coalesce(product, 0), 0, 0, {earned}, -{rails}
                     FROM entries LEFT JOIN calls ON calls.id = call)
                 GROUP BY quarter, product)
             SELECT 'The totals for ' || coalesce((SELECT name FROM products WHERE id = product), 'payments')
                    || iif(quarter < 0, '', ' at ' || datetime(quarter * {QUARTER_MS} / 1000, 'unixepoch') || ' UTC')
                    || ' differ from the entries.'
             FROM (SELECT * FROM rebuilt
                   UNION ALL SELECT {ALL_TIME}, product, n, c, e, r FROM rebuilt
                   UNION ALL SELECT quarter, product, -paid_calls, -charged, -earned, -received FROM rollups)
             GROUP BY quarter, product HAVING sum(n) != 0 OR sum(c) != 0 OR sum(e) != 0 OR sum(r) != 0"
        ),
        format!(
            "SELECT 'What was received is not what was earned plus what is unspent.'
             WHERE (SELECT sum({rails} + {earned} + {credit}) FROM entries) != 0"
        ),
    ]
}
