//! Trying a plan on past calls.
//!
//! The ledger knows which of a plan's lines each call fell under, which is enough for new amounts.
//! New conditions need arguments, and only the feed has those, for a short while.

use std::collections::HashMap;

use jiff::civil::Date;
use tollbar_ledger::{DAY_MS, Demand, DemandRecord, now_ms};
use tollbar_money::Micros;
use tollbar_pricing::{Item, Plan, PlanDraft, PriceDraft, Tariff};

use super::plans::{current_draft, draft_tariff};
use super::{
    Margin, PlanEffect, PlanTry, PriceEffect, PricePreview, Pricing, Replay, ReplayDay, ReplayLine,
    ReplaySource, wallet_note,
};
use crate::calendar::Calendar;
use crate::error::Error;
use crate::settings::ServerSettings;

const SAME_DEMAND: &str =
    "It assumes the same demand: buyers may call more or less at another price.";

impl Pricing {
    pub async fn plan_try(&self, input: PlanTry) -> Result<PlanEffect, Error> {
        let setup = self.setup.current();
        let calendar = Calendar::new(input.time_zone.as_deref())?;
        let tariff = draft_tariff(&setup, &input.server, &input.item, &input.draft)?;
        let server = setup.server(&input.server)?.0;
        let days = calendar.last_days(7);
        let past = self
            .past_calls(server, &input.item, &tariff, calendar.start_ms(days[0]))
            .await?;
        Ok(PlanEffect {
            summary: tariff.plan.to_string(),
            wallet_note: wallet_note(&setup, server.mode, &tariff.plan),
            margins: margins(&tariff.plan),
            replay: past.replay(&tariff, &calendar, &days)?,
        })
    }

    pub async fn price_preview(
        &self,
        PricePreview {
            server,
            item,
            price,
        }: PricePreview,
    ) -> Result<PriceEffect, Error> {
        let setup = self.setup.current();
        let mut draft = PlanDraft {
            base: PriceDraft {
                amount: price,
                per_unit: None,
            },
            ..current_draft(&setup, &server, &item)?
        };
        // A base price can be set beside rules that no longer fit their tool.
        let tariff = draft_tariff(&setup, &server, &item, &draft).or_else(|_| {
            draft.rules.clear();
            draft_tariff(&setup, &server, &item, &draft)
        })?;
        let server = setup.server(&server)?.0;
        let past = self
            .past_calls(server, &item, &tariff, now_ms() - DAY_MS)
            .await?;
        let Replay {
            calls,
            would_charge_micros,
            ..
        } = past.replay(&tariff, &Calendar::new(None)?, &[])?;
        let wallet_note = wallet_note(&setup, server.mode, &tariff.plan);
        Ok(PriceEffect {
            wallet_note,
            price: tariff.plan.base,
            calls,
            would_charge_micros,
        })
    }

    async fn past_calls(
        &self,
        server: &ServerSettings,
        item: &Item,
        tariff: &Tariff,
        since_ms: i64,
    ) -> Result<PastCalls, Error> {
        let mut records = self
            .ledgers
            .of(server.mode)
            .demand(server.id, item.kind.as_str(), &item.name, since_ms)
            .await?;
        let recorded = records.iter().map(|record| record.calls).sum();
        let shape = tariff.shape();
        if tariff.plan.reads_arguments() || tariff.has_allowance() {
            records.retain(|record| record.demand.shape == shape)
        } else {
            records
                .iter_mut()
                .for_each(|record| record.demand.is_allowance = false)
        }
        let from_week: i64 = records.iter().map(|record| record.calls).sum();
        if from_week == recorded {
            return Ok(PastCalls {
                source: ReplaySource::Week,
                records,
                recorded,
            });
        }

        let mut used = HashMap::new();
        let requoted = self
            .live_feed
            .answered_calls(server, item)
            .into_iter()
            .filter_map(|call| {
                let quote = tariff.quote(&call.arguments).ok()?;
                let discount_percent = call.discount_percent;
                let used = used.entry((call.at_ms / DAY_MS, call.caller)).or_insert(0);
                let is_allowance = discount_percent < 100
                    && tariff.allowance_covers(&quote)
                    && *used < tariff.plan.free_per_day;
                *used += u32::from(is_allowance);
                let demand = Demand {
                    shape,
                    lines: quote.lines,
                    units: quote.most_units,
                    discount_percent,
                    is_allowance,
                };
                Some(DemandRecord {
                    at_ms: call.at_ms,
                    demand,
                    calls: 1,
                    charged: call.charged,
                })
            });
        let from_feed: Vec<_> = requoted.collect();
        Ok(if from_week > 0 && from_week >= from_feed.len() as i64 {
            PastCalls {
                source: ReplaySource::Week,
                records,
                recorded,
            }
        } else {
            PastCalls {
                source: ReplaySource::Feed,
                records: from_feed,
                recorded,
            }
        })
    }
}

struct PastCalls {
    source: ReplaySource,
    records: Vec<DemandRecord>,
    /// How many calls there were in all.
    recorded: i64,
}

impl PastCalls {
    fn replay(
        &self,
        tariff: &Tariff,
        calendar: &Calendar,
        dates: &[Date],
    ) -> Result<Replay, Error> {
        let plan = &tariff.plan;
        let zero = Micros::ZERO;
        let base = if plan.rules.is_empty() {
            format!("At {}", plan.base)
        } else {
            format!("Otherwise {}", plan.base)
        };
        let labels = plan
            .rules
            .iter()
            .map(ToString::to_string)
            .chain([base, "Free to the buyer".into()]);
        let mut lines: Vec<_> = labels
            .map(|label| ReplayLine {
                label,
                calls: 0,
                would_charge_micros: zero,
            })
            .collect();
        let day = |date: &Date| ReplayDay {
            date: date.to_string(),
            series_micros: vec![zero; lines.len()],
        };
        let mut days: Vec<_> = dates.iter().map(day).collect();

        let calls: i64 = self.records.iter().map(|record| record.calls).sum();
        // No sum below can exceed this one.
        if tariff
            .dearest
            .max(plan.cost_micros)
            .checked_mul(calls)
            .is_none()
        {
            return Err(Error::invalid(
                "That price is too large to work with.",
                "Type a lower one.",
            ));
        }
        let mut free_calls = 0;
        for DemandRecord {
            at_ms,
            demand,
            calls,
            ..
        } in &self.records
        {
            let (line, price) = if demand.is_allowance || demand.discount_percent >= 100 {
                (lines.len() - 1, zero)
            } else {
                tariff.requote(demand.lines, demand.units)
            };
            let amount = Micros(price.less_percent(demand.discount_percent).0 * calls);
            free_calls += if amount.is_positive() { 0 } else { *calls };
            lines[line].calls += calls;
            lines[line].would_charge_micros += amount;
            if let Ok(day) = dates.binary_search(&calendar.day_of(*at_ms)) {
                days[day].series_micros[line] += amount;
            }
        }
        let would_charge_micros = lines.iter().map(|line| line.would_charge_micros).sum();
        let cost_micros = Micros(plan.cost_micros.0 * calls);
        let left_out = (self.recorded - calls).max(0);
        Ok(Replay {
            source: self.source,
            caveat: self.caveat(calls, left_out),
            charged_micros: self.records.iter().map(|record| record.charged).sum(),
            free_cost_micros: Micros(plan.cost_micros.0 * free_calls),
            profit_micros: would_charge_micros - cost_micros,
            calls,
            left_out,
            lines,
            days,
            would_charge_micros,
            cost_micros,
        })
    }

    fn caveat(&self, calls: i64, left_out: i64) -> String {
        let counted = |count: i64| {
            if count == 1 {
                "1 call".into()
            } else {
                format!("{count} calls")
            }
        };
        let tried = counted(calls);
        let rest = counted(left_out);
        match self.source {
            ReplaySource::Week if calls == 0 => {
                "There were no calls in the last seven days to try it on.".into()
            }
            ReplaySource::Week if left_out == 0 => {
                format!("Tried on the last seven days' {tried}. {SAME_DEMAND}")
            }
            ReplaySource::Week => {
                format!(
                    "Tried on {tried} of the last seven days, leaving out {rest} made under other conditions. {SAME_DEMAND}"
                )
            }
            ReplaySource::Feed if calls == 0 => {
                "Arguments are not kept, and the feed holds no recent call to try this on.".into()
            }
            ReplaySource::Feed if left_out == 0 => {
                format!(
                    "Tried on the {tried} that the feed still holds, as arguments are not kept. {SAME_DEMAND}"
                )
            }
            ReplaySource::Feed => format!(
                "Tried on the {tried} that the feed still holds, leaving out {rest} whose arguments are gone. {SAME_DEMAND}"
            ),
        }
    }
}

/// A price per unit has a margin at its floor and at its ceiling.
fn margins(plan: &Plan) -> Vec<Margin> {
    let ends = plan
        .prices()
        .flat_map(|price| [price.of(Some(1)), price.of(None)]);
    let mut prices: Vec<Micros> = ends
        .filter(|price| price.is_positive() && plan.cost_micros.is_positive())
        .collect();
    prices.sort_unstable();
    prices.dedup();
    let margin = |price: Micros| Margin {
        price_micros: price,
        percent: ((price - plan.cost_micros).0 * 100).div_euclid(price.0),
    };
    prices.into_iter().map(margin).collect()
}
