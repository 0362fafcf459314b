//! How the owner appears on buyers' pages.

pub mod types;

use std::sync::Arc;

use tollbar_money::Micros;
use tollbar_rails::providers;
use url::Url;

use crate::error::Error;
use crate::settings::SellerSettings;
use crate::setup::SharedSetup;

pub use types::*;

const MAX_LINE_CHARS: usize = 100;
const MAX_LINK_BYTES: usize = 2000;
const MAX_AMOUNTS: usize = 5;

fn line(typed: &str) -> Result<String, Error> {
    match typed.chars().count() > MAX_LINE_CHARS || typed.contains(char::is_control) {
        true => Err(Error::invalid(
            format!("A name or tagline is one line of at most {MAX_LINE_CHARS} characters."),
            "",
        )),
        false => Ok(typed.into()),
    }
}

/// People leave out `https://` and `mailto:`.
fn link(typed: &str) -> Result<String, Error> {
    let scheme = match () {
        () if typed.contains(':') => "",
        () if typed.contains('@') && !typed.contains('/') => "mailto:",
        () => "https://",
    };
    let is_plausible = typed.len() <= MAX_LINK_BYTES
        && typed.contains('.')
        && !typed.contains(char::is_whitespace);
    let url = Url::parse(&format!("{scheme}{typed}"))
        .ok()
        .filter(|url| is_plausible && matches!(url.scheme(), "https" | "http" | "mailto"));
    url.map(Into::into).ok_or_else(|| {
        Error::invalid(
            format!("\"{typed:.60}\" is not a web or email address."),
            "",
        )
    })
}

fn amounts(typed: &[String]) -> Result<Vec<Micros>, Error> {
    let mut amounts = typed
        .iter()
        .map(|typed| typed.parse())
        .collect::<Result<Vec<Micros>, _>>()?;
    amounts.sort_unstable();
    amounts.dedup();
    // Each amount must suit any provider that may be added later.
    let minimums = providers::KINDS.iter().map(|kind| kind.amounts.least);
    let least = minimums.fold(Micros::CENT, Micros::max);
    let is_payable = |amount: &Micros| *amount >= least && amount.is_whole_cents();
    match (1..=MAX_AMOUNTS).contains(&amounts.len()) && amounts.iter().all(is_payable) {
        true => Ok(amounts),
        false => Err(Error::invalid(
            format!("Give 1 to {MAX_AMOUNTS} amounts, each in whole cents and at least {least}."),
            "",
        )),
    }
}

pub struct SellerProfile {
    setup: Arc<SharedSetup>,
}

impl SellerProfile {
    pub fn new(setup: Arc<SharedSetup>) -> SellerProfile {
        SellerProfile { setup }
    }

    pub async fn seller(&self, _: GetSeller) -> Result<SellerView, Error> {
        let SellerSettings {
            name,
            tagline,
            contact_url,
            terms_url,
            amounts,
        } = self.setup.current().stored.settings.seller.clone();
        Ok(SellerView {
            name,
            tagline,
            contact_url,
            terms_url,
            amounts_micros: amounts,
        })
    }

    pub async fn seller_set(&self, input: SellerSet) -> Result<SellerView, Error> {
        fn set(
            field: &mut Option<String>,
            typed: Option<String>,
            read: fn(&str) -> Result<String, Error>,
        ) -> Result<(), Error> {
            if let Some(typed) = typed.as_deref().map(str::trim) {
                *field = (!typed.is_empty()).then(|| read(typed)).transpose()?;
            }
            Ok(())
        }
        self.setup
            .edit(|setup| {
                let seller = &mut setup.stored.settings.seller;
                set(&mut seller.name, input.name, line)?;
                set(&mut seller.tagline, input.tagline, line)?;
                set(&mut seller.contact_url, input.contact, link)?;
                set(&mut seller.terms_url, input.terms, link)?;
                if let Some(typed) = input.amounts {
                    seller.amounts = amounts(&typed)?;
                }
                Ok(())
            })
            .await?;
        self.seller(GetSeller {}).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_read_as_typed_and_never_run_code() {
        assert_eq!(link("help@example.com").unwrap(), "mailto:help@example.com");
        assert_eq!(
            link("example.com/@terms").unwrap(),
            "https://example.com/@terms"
        );
        for typed in [
            "javascript:alert(document.cookie)",
            "data:text/html,a.b",
            "ask me.",
            "terms",
        ] {
            assert!(link(typed).is_err(), "{typed}");
        }
    }
}
