//! What this call costs this caller.

use tollbar_ledger::{Basis, Buyer, Demand};
use tollbar_money::Micros;
use tollbar_pricing::{Quote, QuoteError, Tariff};

use crate::catalog::PricedItem;
use crate::refusal::Refusal;

#[derive(Clone, Copy, Debug)]
pub struct Quoted {
    /// After the discount.
    pub price: Micros,
    pub discount_percent: u8,
    /// Before the discount, with how the plan arrived at it.
    pub list: Quote,
}

/// A call's item, with the price that this caller was quoted for it.
pub(crate) struct PricedCall<'a> {
    pub item: &'a PricedItem,
    pub quoted: Quoted,
}

pub(crate) fn quote<'a>(
    item: &'a PricedItem,
    buyer: Option<&Buyer>,
    arguments: &str,
) -> Result<PricedCall<'a>, Refusal> {
    let list = item.tariff.quote(arguments).map_err(|error| match error {
        QuoteError::Paused => Refusal::ItemPaused(item.id.name.clone()),
        QuoteError::Arguments(error) => Refusal::invalid("arguments", error),
    })?;
    let discount_percent = buyer.map_or(0, |buyer| buyer.terms.discount_percent);
    let quoted = Quoted {
        price: list.price.less_percent(discount_percent),
        discount_percent,
        list,
    };
    Ok(PricedCall { item, quoted })
}

impl Quoted {
    pub(crate) fn has_free_access(&self) -> bool {
        self.discount_percent >= 100
    }

    /// Why the call had this price, as the ledger keeps it.
    pub fn basis(&self, tariff: &Tariff) -> Basis {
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

    /// What trying another price needs to know of this call.
    pub(crate) fn demand(&self, item: &PricedItem, is_allowance: bool) -> Demand {
        Demand {
            shape: item.tariff_shape,
            lines: self.list.lines,
            units: self.list.most_units,
            discount_percent: self.discount_percent,
            is_allowance,
        }
    }
}

impl PricedCall<'_> {
    /// What follows the price in an offer's sentence. Empty for a plain price.
    pub fn explanation(&self) -> String {
        let tariff = &self.item.tariff;
        let Quoted {
            list,
            discount_percent,
            ..
        } = &self.quoted;

        let mut notes = Vec::new();
        let price = list.line.and_then(|line| tariff.plan.prices().nth(line));
        if let Some((price, units)) = price.zip(list.units) {
            notes.push(price.working(units));
        }
        notes.extend(tariff.doubt(list));
        if tariff.allowance_covers(list) {
            notes.push("the free calls for today are used up".into());
        }
        if *discount_percent > 0 {
            notes.push(format!("after your {discount_percent}% off"));
        }

        let mut explanation = String::new();
        if let Some(rule) = tariff.rule_of(list) {
            explanation += &format!(" {}", rule.conditions());
        }
        if !notes.is_empty() {
            explanation += &format!(" ({})", notes.join("; "));
        }
        explanation
    }
}
