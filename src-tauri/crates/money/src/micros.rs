//! Millionths of a US dollar, and how they are shown.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// An amount in millionths of a US dollar.
///
/// The operators are checked in every build: they panic rather than wrap. Amounts that enter from
/// outside are at most [`Micros::MAX`], some nine thousand times less than what would overflow.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS,
)]
pub struct Micros(pub i64);

impl Micros {
    pub const ZERO: Micros = Micros(0);
    pub const CENT: Micros = Micros(10_000);
    pub const DOLLAR: Micros = Micros(1_000_000);
    /// The largest single amount: a billion dollars, which JavaScript still holds exactly.
    pub const MAX: Micros = Micros::dollars(1_000_000_000);

    pub const fn dollars(dollars: i32) -> Micros {
        Micros(dollars as i64 * Micros::DOLLAR.0)
    }

    pub fn is_whole_cents(self) -> bool {
        self.0 % Micros::CENT.0 == 0
    }

    pub fn is_positive(self) -> bool {
        self.0 > 0
    }

    pub fn checked_mul(self, times: i64) -> Option<Micros> {
        self.0.checked_mul(times).map(Micros)
    }

    /// Rounded up, so that only the whole 100% makes a price free.
    pub fn less_percent(self, percent: u8) -> Micros {
        Micros(((i128::from(self.0) * i128::from(100 - percent.min(100)) + 99) / 100) as i64)
    }

    /// The amount with no symbol or grouping, as a form field holds it: `1234.50`.
    pub fn decimal(self) -> String {
        self.to_string().replace(['$', ','], "")
    }
}

/// `$1,234.50` or `$0.002`: at least two decimals, and never rounded.
impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = Micros::DOLLAR.0.unsigned_abs();
        let mut dollars = (self.0.unsigned_abs() / unit).to_string();
        for at in (1..dollars.len()).rev().skip(2).step_by(3) {
            dollars.insert(at, ',');
        }
        let fraction = format!("{:06}", self.0.unsigned_abs() % unit);
        let sign = if self.0 < 0 { "-" } else { "" };
        f.pad(&format!(
            "{sign}${dollars}.{:0<2}",
            fraction.trim_end_matches('0')
        ))
    }
}

impl Add for Micros {
    type Output = Micros;

    fn add(self, other: Micros) -> Micros {
        Micros(self.0.strict_add(other.0))
    }
}

impl Sub for Micros {
    type Output = Micros;

    fn sub(self, other: Micros) -> Micros {
        Micros(self.0.strict_sub(other.0))
    }
}

impl Neg for Micros {
    type Output = Micros;

    fn neg(self) -> Micros {
        Micros::ZERO - self
    }
}

impl AddAssign for Micros {
    fn add_assign(&mut self, other: Micros) {
        *self = *self + other;
    }
}

impl SubAssign for Micros {
    fn sub_assign(&mut self, other: Micros) {
        *self = *self - other;
    }
}

impl Sum for Micros {
    fn sum<I: Iterator<Item = Micros>>(amounts: I) -> Micros {
        amounts.fold(Micros::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_show_two_decimals_or_as_many_as_they_have() {
        for (micros, shown) in [
            (0, "$0.00"),
            (1, "$0.000001"),
            (2_000, "$0.002"),
            (500_000, "$0.50"),
            (999_000_000, "$999.00"),
            (1_048_400_000, "$1,048.40"),
            (-123_456_789_000_000, "-$123,456,789.00"),
        ] {
            assert_eq!(Micros(micros).to_string(), shown);
        }
    }
}
