//! What this call costs this caller.

use tollbar_ledger::{Basis, Buyer, Demand};
use tollbar_money::Micros;
use tollbar_pricing::{Quote, QuoteError};

use super::Refusal;
use crate::shop::Ware;

#[derive(Clone, Copy, Debug)]
pub struct Quoted {
    /// After the discount.
    pub price: Micros,
    pub discount_percent: u8,
    pub list: Quote,
}

impl Ware {
    pub fn quote(&self, buyer: Option<&Buyer>, arguments: &str) -> Result<Quoted, Refusal> {
        let list = self.tariff.quote(arguments).map_err(|error| match error {
            QuoteError::Paused => Refusal::ItemPaused(self.item.name.clone()),
            QuoteError::Arguments(error) => Refusal::invalid("arguments", error),
        })?;
        let discount_percent = buyer.map_or(0, |buyer| buyer.terms().discount_percent);
        Ok(Quoted {
            price: list.price.less_percent(discount_percent),
            discount_percent,
            list,
        })
    }
}

impl Quoted {
    pub fn has_free_access(&self) -> bool {
        self.discount_percent >= 100
    }

    pub fn basis(&self, tariff: &tollbar_pricing::Tariff) -> Basis {
        let mut reason = tariff.reason(&self.list);
        match self.discount_percent {
            _ if !self.list.price.is_positive() => {}
            0 => {}
            100.. => reason += " This buyer has free access.",
            percent => reason += &format!(" This buyer gets {percent}% off."),
        }
        Basis {
            reason,
            units: self.list.units,
            cost: tariff.plan.cost_micros,
        }
    }

    pub(super) fn demand(&self, ware: &Ware, is_allowance: bool) -> Demand {
        let Quote {
            lines,
            most_units: units,
            ..
        } = self.list;
        Demand {
            shape: ware.shape,
            lines,
            units,
            discount_percent: self.discount_percent,
            is_allowance,
        }
    }

    /// What follows the price in an offer's sentence.
    pub(super) fn why(&self, ware: &Ware) -> String {
        let (tariff, list) = (&ware.tariff, &self.list);
        let price = list.line.and_then(|line| tariff.plan.prices().nth(line));
        let notes = [
            price
                .zip(list.units)
                .map(|(price, units)| price.working(units)),
            tariff.doubt(list),
            tariff
                .allowance_covers(list)
                .then(|| "the free calls for today are used up".into()),
            (self.discount_percent > 0)
                .then(|| format!("after your {}% off", self.discount_percent)),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
        let rule = tariff
            .rule_of(list)
            .map(|rule| format!(" {}", rule.conditions()))
            .unwrap_or_default();
        if notes.is_empty() {
            rule
        } else {
            format!("{rule} ({notes})")
        }
    }
}
