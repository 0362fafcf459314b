//! The totals of all time and of today, and the audit.

use tollbar_ledger::Tally;
use tollbar_money::Micros;

use super::{Audit, Earnings, GetEarnings, GetToday, Reports, RunAudit, Today};
use crate::calendar::DateRange;
use crate::error::Error;

impl Reports {
    pub async fn earnings(&self, GetEarnings { mode }: GetEarnings) -> Result<Earnings, Error> {
        let totals = self.ledgers.of(mode).totals().await?;
        Ok(Earnings {
            mode,
            paid_calls: totals.tally.paid_calls,
            charged_micros: totals.tally.charged,
            refunded_micros: totals.tally.refunded,
            earned_micros: totals.tally.earned,
            received_micros: totals.tally.received,
            unspent_micros: totals.unspent,
            pending_micros: totals.pending,
            fees_micros: totals.fees,
            cost_micros: totals.tally.cost + totals.tally.free_cost,
            free_cost_micros: totals.tally.free_cost,
            profit_micros: profit(&totals.tally, totals.fees),
            debt_micros: totals.debt,
            pending_settlements: totals.pending_settlements,
            held_payments: totals.held_payments,
        })
    }

    pub async fn today(&self, GetToday { mode }: GetToday) -> Result<Today, Error> {
        let today = DateRange {
            last_days: Some(1),
            ..DateRange::default()
        };
        let tally = self
            .ledgers
            .of(mode)
            .money_between(today.span_ms()?)
            .await?;
        Ok(Today {
            earned_micros: tally.earned,
            paid_calls: tally.paid_calls,
        })
    }

    pub async fn audit(&self, RunAudit { mode }: RunAudit) -> Result<Audit, Error> {
        let tollbar_ledger::Audit { entries, problems } = self.ledgers.of(mode).audit().await?;
        Ok(Audit {
            mode,
            balanced: problems.is_empty(),
            entries,
            problems,
            at_ms: tollbar_ledger::now_ms(),
        })
    }
}

pub fn profit(tally: &Tally, fees: Micros) -> Micros {
    tally.earned - tally.cost - tally.free_cost - fees
}
