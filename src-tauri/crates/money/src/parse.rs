//! Reads an amount as people type it. Nothing is rounded, and nothing ambiguous is guessed.

use std::str::FromStr;

use crate::Micros;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    #[error("No amount was given. Type one in US dollars, such as 0.05.")]
    Empty,
    #[error("\"{0}\" is not an amount. Type it in US dollars, such as 0.05.")]
    Unreadable(String),
    #[error("\"{0}\" is negative. Type an amount of zero or more, such as 0.05.")]
    Negative(String),
    #[error("\"{text}\" is ambiguous. Type {} or {}, whichever you mean.", text.replace(',', ""), text.replace(',', "."))]
    Ambiguous { text: String },
    #[error(
        "\"{0}\" is finer than a millionth of a dollar. Use at most six decimals; the least is 0.000001."
    )]
    TooFine(String),
    #[error("\"{0}\" is too large. The most is {max}.", max = Micros::MAX)]
    TooLarge(String),
}

const MARKS: [char; 2] = ['.', ','];
const GROUP_MARKS: [char; 7] = ['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

impl FromStr for Micros {
    type Err = AmountError;

    fn from_str(typed: &str) -> Result<Micros, AmountError> {
        let typed = typed.trim();
        let quoted = || typed.chars().take(40).collect::<String>();
        let number = without_currency(typed);
        if typed.is_empty() {
            return Err(AmountError::Empty);
        }
        if typed.starts_with(['-', '−']) || number.starts_with(['-', '−']) {
            return Err(AmountError::Negative(quoted()));
        }

        // The last mark is the decimal point, unless it also stands earlier, as in 1,000,000.
        let (whole, mark, fraction) = match number.rmatch_indices(MARKS).next() {
            Some((at, mark)) if !number[..at].contains(mark) => {
                (&number[..at], mark, &number[at + 1..])
            }
            _ => (number, "", ""),
        };
        let digits = ungrouped(whole).ok_or_else(|| AmountError::Unreadable(quoted()))?;
        if !fraction.bytes().all(|byte| byte.is_ascii_digit()) || digits.len() + fraction.len() == 0
        {
            return Err(AmountError::Unreadable(quoted()));
        }
        if mark == "," && fraction.len() == 3 && leads_groups(whole) {
            return Err(AmountError::Ambiguous {
                text: number.to_owned(),
            });
        }
        let fraction = fraction.trim_end_matches('0');
        if fraction.len() > 6 {
            return Err(AmountError::TooFine(quoted()));
        }
        let amount = format!("{digits}{fraction:0<6}").parse().map(Micros);
        amount
            .ok()
            .filter(|amount| *amount <= Micros::MAX)
            .ok_or_else(|| AmountError::TooLarge(quoted()))
    }
}

fn without_currency(typed: &str) -> &str {
    const NAMES: [&str; 4] = ["US$", "$", "USD", "usd"];
    let rest = NAMES
        .iter()
        .find_map(|name| typed.strip_prefix(name))
        .unwrap_or(typed);
    NAMES
        .iter()
        .find_map(|name| rest.strip_suffix(name))
        .unwrap_or(rest)
        .trim()
}

/// Whether these digits could stand before a thousands mark.
fn leads_groups(digits: &str) -> bool {
    (1..=3).contains(&digits.len()) && !digits.starts_with('0')
}

/// The digits of a whole number, if its thousands marks are all where they belong.
fn ungrouped(whole: &str) -> Option<String> {
    let groups: Vec<&str> = whole.split(GROUP_MARKS).collect();
    let well_grouped = groups.len() == 1
        || leads_groups(groups[0]) && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    (well_grouped && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn amounts_are_read_as_people_type_them() {
        for typed in [
            "0.05",
            ".05",
            "$0.05",
            "0,05",
            ",05",
            " $ 0.05\u{a0}",
            "0.05$",
            "0.05 USD",
            "US$0.0500000",
        ] {
            assert_eq!(typed.parse(), Ok(Micros(50_000)), "{typed}");
        }
        for (typed, micros) in [
            ("0.29", 290_000),
            ("0.5", 500_000),
            ("5.", 5_000_000),
            ("0,001", 1_000),
            ("0.000001", 1),
            ("1,000.50", 1_000_500_000),
            ("1.000,50", 1_000_500_000),
            ("1 000", 1_000_000_000),
            ("1,000,000", 1_000_000_000_000),
        ] {
            assert_eq!(typed.parse(), Ok(Micros(micros)), "{typed}");
        }
    }

    #[test]
    fn doubtful_amounts_are_refused_with_the_reason() {
        for (typed, reason) in [
            ("1,000", "Type 1000 or 1.000"),
            ("$12,500", "ambiguous"),
            ("0.0000001", "finer than a millionth"),
            ("0.0500001", "finer than a millionth"),
            ("-1", "negative"),
            ("$-1", "negative"),
            ("", "No amount"),
            ("1000000001", "too large"),
            ("99999999999999999999999", "too large"),
        ] {
            let error = typed.parse::<Micros>().unwrap_err().to_string();
            assert!(error.contains(reason), "{typed}: {error}");
        }
        for typed in [
            "$", ".", "1e-3", "0.0.5", "1,00,0", "€1", "5c", "0. 5", "0 5", "NaN", "+1", "١",
        ] {
            assert!(
                matches!(typed.parse::<Micros>(), Err(AmountError::Unreadable(_))),
                "{typed}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), ..ProptestConfig::default() })]

        #[test]
        fn what_is_shown_reads_back_the_same(micros in prop_oneof![0..10_000_000i64, 0..=Micros::MAX.0]) {
            prop_assert_eq!(Micros(micros).to_string().parse(), Ok(Micros(micros)));
            prop_assert_eq!(Micros(micros).decimal().parse(), Ok(Micros(micros)));
        }

        #[test]
        fn only_zeros_read_as_zero(typed in "[0-9.,$ é-]{0,12}") {
            if typed.parse() == Ok(Micros::ZERO) {
                prop_assert!(!typed.contains(|c| ('1'..='9').contains(&c)));
            }
        }
    }
}
