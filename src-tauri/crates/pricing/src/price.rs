//! One price: hidden, free, flat, or by the unit.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tollbar_money::{AmountError, Micros};
use ts_rs::TS;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "access", rename_all = "snake_case")]
pub enum Price {
    #[default]
    Hidden,
    Free,
    Paid {
        price_micros: Micros,
    },
    PerUnit {
        price_micros: Micros,
        argument: String,
        floor_micros: Micros,
        ceiling_micros: Micros,
    },
}

impl Price {
    /// `None` for what is hidden.
    pub fn dearest(&self) -> Option<Micros> {
        (*self != Price::Hidden).then(|| self.of(None))
    }

    /// An unknown number of units costs the ceiling.
    pub fn of(&self, units: Option<i64>) -> Micros {
        match *self {
            Price::Hidden | Price::Free => Micros::ZERO,
            Price::Paid { price_micros } => price_micros,
            Price::PerUnit {
                price_micros,
                floor_micros,
                ceiling_micros,
                ..
            } => {
                let total = units.and_then(|units| price_micros.checked_mul(units));
                total
                    .unwrap_or(ceiling_micros)
                    .max(floor_micros)
                    .min(ceiling_micros)
            }
        }
    }

    /// How a number of units comes to its price.
    pub fn working(&self, units: i64) -> String {
        match self {
            Price::PerUnit {
                price_micros,
                argument,
                floor_micros,
                ..
            } => match self.of(Some(units)) {
                total if price_micros.checked_mul(units) == Some(total) => {
                    format!("{argument}: {units} × {price_micros}")
                }
                total if total == *floor_micros => "the least for a call".into(),
                _ => "the most for a call".into(),
            },
            flat => flat.to_string(),
        }
    }

    pub fn unit(&self) -> Option<&str> {
        if let Price::PerUnit { argument, .. } = self {
            Some(argument)
        } else {
            None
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
            Price::PerUnit {
                price_micros,
                argument,
                floor_micros,
                ceiling_micros,
            } => {
                write!(
                    f,
                    "{price_micros} × {argument} (from {floor_micros} to {ceiling_micros} a call)"
                )
            }
        }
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
        assert_eq!(
            "0.5".parse(),
            Ok(Price::Paid {
                price_micros: Micros(500_000)
            })
        );
        assert!("0.0000001".parse::<Price>().is_err());
    }
}
