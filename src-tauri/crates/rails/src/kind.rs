//! What a provider says about itself. Its stored settings, its secrets, its options on the command
//! line and its form in the window all follow from this.

use std::collections::BTreeMap;

use tollbar_money::{Micros, Mode};
use url::Url;

use crate::{ProviderError, Rail};

/// A kind of checkout provider, before it is set up.
pub struct Kind {
    /// In `rail add NAME`, the webhook's URL and the ledger, so it never changes once released.
    pub name: &'static str,
    /// What sentences call it, as at the start of one.
    pub brand: &'static str,
    /// The heading of its card in the window.
    pub title: &'static str,
    /// The sentence under that heading.
    pub about: &'static str,
    /// Its line in `rail add --help`.
    pub help: &'static str,
    /// In the order of the form. The secret ones are read from stdin in this order too.
    pub fields: &'static [Field],
    pub amounts: Amounts,
    pub refunds: RefundSupport,
    /// Whether Tollbar can ask it what has happened. If not, its webhooks are all that Tollbar learns.
    pub can_be_asked: bool,
    /// Set if Tollbar can register a webhook endpoint of its own. It names the field for an endpoint's
    /// signing secret: an owner who fills that in has an endpoint already.
    pub endpoint_secret_field: Option<&'static str>,
    /// Checks the form of the values and makes the provider. It sends no request.
    pub connect: fn(Mode, &Values) -> Result<Rail, ProviderError>,
}

/// The amounts that a provider can collect and refund.
pub struct Amounts {
    pub least: Micros,
    pub in_whole_cents: bool,
    /// What the buyer pays with, as in "a card payment".
    pub method: &'static str,
}

pub enum RefundSupport {
    /// [`crate::Provider::refund`] sends the money back.
    ThroughTollbar,
    /// The owner refunds at the provider, which then reports it.
    AtProvider,
}

/// One setting of a provider.
pub struct Field {
    /// In snake case. A field that is no secret is also an option: `api_url` gives `--api-url`.
    pub name: &'static str,
    pub label: &'static str,
    /// Under the input in the window. Here and in the placeholder, `{mode}` stands for `test` or `live`.
    pub hint: &'static str,
    /// In place of the hint while a value is stored.
    pub hint_when_stored: Option<&'static str>,
    pub placeholder: &'static str,
    /// For its option on the command line.
    pub help: &'static str,
    /// A secret is read from stdin, stored with the owner's other secrets, and never shown whole.
    pub is_secret: bool,
    /// The window puts optional fields under "Advanced".
    pub is_optional: bool,
    /// Whether the form leaves it empty although a value is stored, as it does with every secret.
    pub starts_empty: bool,
    pub shown: Shown,
}

/// How a field appears, under a label, once the rail is set up.
#[derive(Clone, Copy)]
pub enum Shown {
    Never,
    AsTyped(&'static str),
    /// In the normal form of a URL.
    AsUrl(&'static str),
    /// The last four characters, which tell one key from another.
    Ending(&'static str),
}

/// A provider's settings by field name, secrets included. It has no `Debug`, so that it cannot be logged.
#[derive(Clone, Default)]
pub struct Values(BTreeMap<&'static str, String>);

impl Kind {
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Amounts {
    pub const ANY: Amounts = Amounts {
        least: Micros::CENT,
        in_whole_cents: false,
        method: "checkout",
    };

    /// Why this amount cannot be collected, if it cannot.
    pub fn objection(&self, amount: Micros) -> Option<String> {
        if amount < self.least {
            return Some(format!("The amount must be at least {}.", self.least));
        }
        if self.round_down(amount) != amount {
            return Some(format!("A {} payment must be in whole cents.", self.method));
        }
        None
    }

    /// The most of an amount that the provider can carry.
    pub fn round_down(&self, amount: Micros) -> Micros {
        if self.in_whole_cents {
            amount - Micros(amount.0 % Micros::CENT.0)
        } else {
            amount
        }
    }
}

impl Field {
    /// A required field that is no secret, and is shown as it was typed.
    pub const fn plain(name: &'static str, label: &'static str) -> Field {
        Field {
            name,
            label,
            hint: "",
            hint_when_stored: None,
            placeholder: "",
            help: "",
            is_secret: false,
            is_optional: false,
            starts_empty: false,
            shown: Shown::AsTyped(label),
        }
    }

    /// A required secret that is never shown.
    pub const fn secret(name: &'static str, label: &'static str) -> Field {
        Field {
            is_secret: true,
            starts_empty: true,
            shown: Shown::Never,
            ..Field::plain(name, label)
        }
    }

    /// What the owner may see of a value. Of a secret that is at most its ending, whatever `shown` says.
    pub fn show(&self, value: &str) -> Option<String> {
        match self.shown {
            Shown::Ending(_) => {
                // A short value has less shown, so that at least half of it stays hidden.
                let length = value.chars().count();
                let hidden = length - (length / 2).min(4);
                Some(value.chars().skip(hidden).collect())
            }
            Shown::Never => None,
            _ if self.is_secret => None,
            Shown::AsTyped(_) => Some(value.to_owned()),
            Shown::AsUrl(_) => {
                Some(Url::parse(value).map_or_else(|_| value.to_owned(), String::from))
            }
        }
    }
}

impl Values {
    /// Space around the value is dropped, and an empty value counts as none.
    pub fn set(&mut self, name: &'static str, value: &str) {
        match value.trim() {
            "" => self.0.remove(name),
            value => self.0.insert(name, value.to_owned()),
        };
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The value, or an empty text.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_more_of_a_secret_is_shown_than_its_ending() {
        let show = |shown| {
            Field {
                shown,
                ..Field::secret("key", "Key")
            }
            .show("https://example.com/sécrèt")
        };
        assert_eq!(show(Shown::Ending("Key")).as_deref(), Some("crèt"));
        assert_eq!(show(Shown::AsTyped("Key")), None);
        assert_eq!(show(Shown::AsUrl("Key")), None);
    }

    #[test]
    fn a_short_secret_is_not_shown_whole_as_its_ending() {
        let field = Field {
            shown: Shown::Ending("PIN"),
            ..Field::secret("pin", "PIN")
        };
        assert_eq!(field.show("1234").as_deref(), Some("34"));
    }
}
