//! The registry of checkout providers. To add one, write a module here with a `KIND`, and name it below.

pub mod test;

use crate::Kind;

macro_rules! registry {
    ($($provider:ident,)*) => {
        $(pub mod $provider;)*

        /// The providers that an owner can add, in the order in which owners and buyers see them.
        pub static KINDS: &[&Kind] = &[$(&$provider::KIND),*];
    };
}

registry! {
    stripe,
    custom,
}

/// One of the [`KINDS`].
pub fn find(name: &str) -> Option<&'static Kind> {
    KINDS.iter().copied().find(|kind| kind.name == name)
}

/// The provider that a recorded payment came through. `None` for a wallet's.
pub fn of_payment(rail: &str) -> Option<&'static Kind> {
    if rail == test::KIND.name {
        Some(&test::KIND)
    } else {
        find(rail)
    }
}

/// The providers that Tollbar can ask what has happened.
pub fn askable() -> impl Iterator<Item = &'static Kind> {
    KINDS.iter().copied().filter(|kind| kind.can_be_asked)
}

/// Their names for a sentence, joined by "or".
pub fn askable_brands() -> String {
    let brands: Vec<&str> = askable().map(|kind| kind.brand).collect();
    brands.join(" or ")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::wallet::Wallet;

    fn is_snake_case(name: &str) -> bool {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
    }

    #[test]
    fn each_provider_has_a_name_of_its_own() {
        let mut names = BTreeSet::from([test::KIND.name, Wallet::RAIL]);
        for kind in KINDS {
            assert!(
                is_snake_case(kind.name) && names.insert(kind.name),
                "{}",
                kind.name
            );
        }
    }

    #[test]
    fn no_field_takes_the_name_of_another_or_of_a_global_option() {
        for kind in KINDS {
            let mut names = BTreeSet::from(["data_dir", "help", "json", "live"]);
            for field in kind.fields {
                assert!(
                    is_snake_case(field.name) && names.insert(field.name),
                    "{}",
                    field.name
                );
            }
        }
    }

    #[test]
    fn an_endpoints_secret_is_an_optional_secret_field() {
        for kind in KINDS {
            let Some(name) = kind.endpoint_secret_field else {
                continue;
            };
            assert!(
                kind.field(name)
                    .is_some_and(|field| field.is_secret && field.is_optional),
                "{name}"
            );
        }
    }

    /// Secrets are told apart on stdin by their order alone.
    #[test]
    fn required_secrets_come_before_optional_ones() {
        for kind in KINDS {
            let secrets = kind.fields.iter().filter(|field| field.is_secret);
            assert!(
                secrets.is_sorted_by_key(|field| field.is_optional),
                "{}",
                kind.name
            );
        }
    }
}
