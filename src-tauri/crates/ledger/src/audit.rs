//! Rebuilds every balance and total from the entries, and says where the books disagree.
//!
//! The checks are SQL that shares no code with the writer, so a fault in one shows against the other.

use sqlx::AssertSqlSafe;

use crate::rollups::{ALL_PRODUCTS, DAY, QUARTER, QUARTER_MS};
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
fn checks() -> [String; 9] {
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
        format!(
            "SELECT 'The charge for call ' || call || ' differs from its entries.'
             FROM (SELECT call, amount, {earned} AS e, -{gift} AS g FROM entries WHERE call IS NOT NULL
                   UNION ALL SELECT id, -charged, -earned, -gifted FROM calls)
             GROUP BY call HAVING sum(amount) != 0 OR sum(e) != 0 OR sum(g) != 0"
        ),
        String::from(
            "SELECT 'What buyer ' || coalesce((SELECT public_id FROM buyers WHERE id = buyer), buyer)
                    || ' has spent differs from its calls.'
             FROM (SELECT buyer, 1 AS n, charged FROM calls WHERE retry_of IS NULL
                   UNION ALL SELECT buyer, -paid_calls, -spent FROM balances)
             GROUP BY buyer HAVING sum(n) != 0 OR sum(charged) != 0",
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
                 SELECT quarter, product, sum(n) AS n, sum(c) AS c, sum(e) AS e, sum(r) AS r, sum(cost) AS cost FROM (
                     SELECT at_ms / {QUARTER_MS} AS quarter, product, retry_of IS NULL AS n, charged AS c, 0 AS e, 0 AS r, cost
                     FROM calls
                     UNION ALL
                     SELECT entries.at_ms / {QUARTER_MS}, coalesce(product, 0), 0, 0, {earned}, -{rails}, 0
                     FROM entries LEFT JOIN calls ON calls.id = call)
                 GROUP BY quarter, product),
             levels (span, is_sum) AS (VALUES ({QUARTER}, false), ({QUARTER}, true), ({DAY}, false), ({DAY}, true))
             SELECT 'The totals for '
                    || coalesce((SELECT name FROM products WHERE id = product), iif(product, 'everything', 'payments'))
                    || ' from ' || datetime(span * period * {QUARTER_MS} / 1000, 'unixepoch') || ' UTC differ from the entries.'
             FROM (SELECT span, quarter / span AS period, iif(is_sum, {ALL_PRODUCTS}, product) AS product, n, c, e, r, cost
                   FROM rebuilt, levels
                   UNION ALL SELECT span, period, product, -paid_calls, -charged, -earned, -received, -cost FROM rollups)
             GROUP BY span, period, product
             HAVING sum(n) != 0 OR sum(c) != 0 OR sum(e) != 0 OR sum(r) != 0 OR sum(cost) != 0"
        ),
        format!(
            "SELECT 'What was received is not what was earned plus what is unspent.'
             WHERE (SELECT sum({rails} + {earned} + {credit}) FROM entries) != 0"
        ),
    ]
}
