//! A server's prices, and the quote that they give for a call.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tollbar_money::{AmountError, Micros};
use ts_rs::TS;

use crate::{Item, ItemKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "access", rename_all = "snake_case")]
pub enum Price {
    #[default]
    Hidden,
    Free,
    Paid {
        price_micros: Micros,
    },
}

/// What one call costs. It stands for that call even if the price changes while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quote {
    pub price: Micros,
}

impl Price {
    /// Nothing is quoted for what is hidden.
    pub fn quote(self) -> Option<Quote> {
        match self {
            Price::Hidden => None,
            Price::Free => Some(Quote { price: Micros::ZERO }),
            Price::Paid { price_micros } => Some(Quote { price: price_micros }),
        }
    }
}

impl FromStr for Price {
    type Err = AmountError;

    fn from_str(typed: &str) -> Result<Price, AmountError> {
        Ok(match typed.trim().to_lowercase().as_str() {
            "hidden" => Price::Hidden,
            "free" => Price::Free,
            _ => match typed.parse()? {
                Micros::ZERO => Price::Free,
                price_micros => Price::Paid { price_micros },
            },
        })
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Price::Hidden => f.pad("hidden"),
            Price::Free => f.pad("free"),
            Price::Paid { price_micros } => price_micros.fmt(f),
        }
    }
}

/// Every item that the owner has seen, by its exact name. A price outlives its item, so a tool that
/// is missing for one start comes back as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices(BTreeMap<ItemKind, BTreeMap<String, Priced>>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Priced {
    price: Price,
    /// Stands for the item's schema when the owner last set its price.
    schema: String,
}

impl Prices {
    /// `None` for an item that the owner has not seen, which is hidden too.
    pub fn get(&self, item: &Item) -> Option<Price> {
        Some(self.priced(item)?.price)
    }

    pub fn has_other_schema(&self, item: &Item, schema: &str) -> bool {
        self.priced(item).is_some_and(|priced| priced.schema != schema)
    }

    fn priced(&self, item: &Item) -> Option<&Priced> {
        self.0.get(&item.kind)?.get(&item.name)
    }

    pub fn set(&mut self, item: Item, price: Price, schema: String) {
        self.0.entry(item.kind).or_default().insert(item.name, Priced { price, schema });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_price_is_an_amount_or_a_word() {
        assert_eq!(" Free ".parse(), Ok(Price::Free));
        assert_eq!("HIDDEN".parse(), Ok(Price::Hidden));
        assert_eq!("$0.00".parse(), Ok(Price::Free));
        assert_eq!("0.5".parse(), Ok(Price::Paid { price_micros: Micros(500_000) }));
        assert!("0.0000001".parse::<Price>().is_err());
    }

    #[test]
    fn names_match_exactly() {
        let mut prices = Prices::default();
        prices.set(Item::new(ItemKind::Tool, "search"), Price::Free, String::new());
        assert_eq!(prices.get(&Item::new(ItemKind::Tool, "search")), Some(Price::Free));
        assert_eq!(prices.get(&Item::new(ItemKind::Tool, "Search")), None);
    }
}
