//! The rows that a transaction adds at its end, all in one script.

use tollbar_ledger::rules::Transfer;
use tollbar_ledger::{AdjustmentKind, Balance, Demand, DemandTotal, Digest};
use tollbar_money::Micros;

use crate::rollups::RollupRow;
use crate::script::{Insert, Script};

#[derive(Default)]
pub struct Inserts {
    pub calls: Vec<CallRow>,
    pub entries: Vec<EntryRow>,
    pub balances: Vec<BalanceRow>,
    pub rollups: Vec<RollupRow>,
    pub adjustments: Vec<AdjustmentRow>,
    pub retries: Vec<RetryRow>,
    pub quotas: Vec<QuotaRow>,
    pub demand: Vec<DemandRow>,
}

impl Inserts {
    /// Moves into the script as many rows as it can take. Returns whether that was all.
    pub fn move_into(&mut self, script: &mut Script) -> bool {
        // A sale adds about one row to each of these three.
        let sales = self
            .calls
            .len()
            .max(self.entries.len())
            .max(self.balances.len());
        script.insert_with_room(&mut self.calls, sales);
        script.insert_with_room(&mut self.entries, sales);
        script.insert_with_room(&mut self.balances, sales);
        script.insert(&mut self.rollups);
        script.insert(&mut self.adjustments);
        script.insert(&mut self.retries);
        script.insert(&mut self.quotas);
        script.insert(&mut self.demand);
        !script.has_left_rows()
    }
}

pub struct CallRow {
    pub id: i64,
    pub at_ms: i64,
    pub buyer: i64,
    pub product: i64,
    pub charged: Micros,
    pub earned: Micros,
    pub gifted: Micros,
    pub cost: Micros,
    pub reason: i64,
    pub units: Option<i64>,
    pub duration_ms: u32,
    pub digest: Digest,
    pub retry_of: Option<i64>,
    pub settlement: Option<i64>,
    pub previous: Option<i64>,
}

impl Insert for CallRow {
    const INTO: &'static str = "INSERT OR ROLLBACK INTO calls";
    const COLUMNS: usize = 15;

    fn bind(self, script: &mut Script) {
        script.bind(self.id);
        script.bind(self.at_ms);
        script.bind(self.buyer);
        script.bind(self.product);
        script.bind(self.charged.0);
        script.bind(self.earned.0);
        script.bind(self.gifted.0);
        script.bind(self.cost.0);
        script.bind(self.reason);
        script.bind(self.units);
        script.bind(self.duration_ms);
        script.bind(self.digest.0);
        script.bind(self.retry_of);
        script.bind(self.settlement);
        script.bind(self.previous);
    }
}

pub struct EntryRow {
    pub at_ms: i64,
    pub buyer: i64,
    pub transfer: Transfer,
    pub call: Option<i64>,
    pub payment: Option<i64>,
}

impl Insert for EntryRow {
    const INTO: &'static str =
        "INSERT OR ROLLBACK INTO entries (at_ms, buyer, debit, credit, amount, call, payment)";
    const COLUMNS: usize = 7;

    fn bind(self, script: &mut Script) {
        script.bind(self.at_ms);
        script.bind(self.buyer);
        script.bind(self.transfer.debit as i64);
        script.bind(self.transfer.credit as i64);
        script.bind(self.transfer.amount.0);
        script.bind(self.call);
        script.bind(self.payment);
    }
}

pub struct BalanceRow {
    pub buyer: i64,
    pub balance: Balance,
    pub last_call: Option<i64>,
}

impl Insert for BalanceRow {
    const INTO: &'static str = "INSERT OR ROLLBACK INTO new_balances \
        (buyer, credit, gift, debt, paid_calls, spent, last_paid_ms, spent_that_day, last_call)";
    const COLUMNS: usize = 9;

    fn bind(self, script: &mut Script) {
        script.bind(self.buyer);
        script.bind(self.balance.funds.credit.0);
        script.bind(self.balance.funds.gift.0);
        script.bind(self.balance.funds.debt.0);
        script.bind(self.balance.paid_calls);
        script.bind(self.balance.spent.0);
        script.bind(self.balance.last_paid_ms);
        script.bind(self.balance.spent_that_day.0);
        script.bind(self.last_call);
    }
}

pub struct AdjustmentRow {
    pub at_ms: i64,
    pub kind: AdjustmentKind,
    pub buyer: i64,
    /// These three are set for a call's refund only.
    pub call: Option<i64>,
    pub product: i64,
    pub refunded: Micros,
    /// The change to what was earned.
    pub earned: Micros,
    pub after_call: i64,
}

impl Insert for AdjustmentRow {
    const INTO: &'static str = "INSERT OR ROLLBACK INTO adjustments \
        (at_ms, kind, buyer, call, product, refunded, earned, after_call)";
    const COLUMNS: usize = 8;

    fn bind(self, script: &mut Script) {
        script.bind(self.at_ms);
        script.bind(self.kind as i64);
        script.bind(self.buyer);
        script.bind(self.call);
        script.bind(self.product);
        script.bind(self.refunded.0);
        script.bind(self.earned.0);
        script.bind(self.after_call);
    }
}

/// One of a buyer's. A wallet's is inserted with its settlement.
pub struct RetryRow {
    pub id: i64,
    pub buyer: i64,
    pub digest: Digest,
    pub idempotency_key: Option<Digest>,
    pub expires_at_ms: i64,
    pub result: Option<String>,
}

impl RetryRow {
    pub fn bytes(&self) -> i64 {
        self.result.as_ref().map_or(0, String::len) as i64
    }
}

impl Insert for RetryRow {
    const INTO: &'static str =
        "REPLACE INTO retries (id, buyer, digest, idempotency_key, expires_at_ms, bytes, result)";
    const COLUMNS: usize = 7;

    fn bind(self, script: &mut Script) {
        script.bind(self.id);
        script.bind(self.buyer);
        script.bind(self.digest.0);
        script.bind(self.idempotency_key.map(|key| key.0));
        script.bind(self.expires_at_ms);
        script.bind(self.bytes());
        script.bind(self.result);
    }
}

pub struct QuotaRow {
    pub day: i64,
    pub subject: Digest,
    pub used: i64,
}

impl Insert for QuotaRow {
    const INTO: &'static str = "INSERT OR ROLLBACK INTO quotas";
    const COLUMNS: usize = 3;

    fn on_conflict() -> &'static str {
        "ON CONFLICT DO UPDATE SET used = used + excluded.used"
    }

    fn bind(self, script: &mut Script) {
        script.bind(self.day);
        script.bind(self.subject.0);
        script.bind(self.used);
    }
}

pub struct DemandRow {
    pub product: i64,
    pub quarter: i64,
    pub demand: Demand,
    pub total: DemandTotal,
}

impl Insert for DemandRow {
    const INTO: &'static str = "INSERT OR ROLLBACK INTO demand";
    const COLUMNS: usize = 9;

    fn on_conflict() -> &'static str {
        "ON CONFLICT DO UPDATE SET calls = calls + excluded.calls, charged = charged + excluded.charged"
    }

    fn bind(self, script: &mut Script) {
        script.bind(self.product);
        script.bind(self.quarter);
        script.bind(self.demand.shape);
        script.bind(self.demand.lines.cast_signed());
        script.bind(self.demand.units.unwrap_or(-1));
        script.bind(self.demand.discount_percent);
        script.bind(self.demand.is_allowance);
        script.bind(self.total.calls);
        script.bind(self.total.charged.0);
    }
}
