//! The quote id in each challenge: signed, random, and bound to one request at one price. It is also
//! the secret that lets a spent authorization, which anyone can read from the chain, collect its result.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tollbar_ledger::Digest;
use tollbar_money::{Micros, Mode};
use tollbar_rails::wallet::{Bill, Challenge, Credential, Listing, Wallet};
use tollbar_tokens::Token;

use super::Declined;
use crate::site::Site;

/// What a wallet has to sign and send its payment, beyond the time that the call may take.
const SIGNING_SECONDS: i64 = 180;
/// Facilitators refuse an authorization with less than six seconds left.
pub const SETTLING_SECONDS: i64 = 10;

/// A call that is cut short by its authorization runs unpaid, so it must leave this long, or the call's timeout.
const LEAST_RUNNING_SECONDS: i64 = 60;
/// How far the payer's clock may be ahead. A payment stays pending until its authorization ends.
const CLOCK_MARGIN_SECONDS: i64 = 600;

#[derive(Serialize, Deserialize)]
struct Quote {
    random: [u8; 12],
    mode: Mode,
    digest: [u8; 16],
    price: Micros,
    expires_at_seconds: i64,
}

impl Token for Quote {
    const PURPOSE: &'static str = "quote";
}

/// What a wallet is asked to pay for.
pub struct Purchase {
    pub mode: Mode,
    /// Stands for the request.
    pub digest: Digest,
    /// How long it may take to produce.
    pub timeout: Duration,
    pub listing: Listing,
}

impl Purchase {
    pub(super) fn valid_for_seconds(&self) -> i64 {
        self.timeout.as_secs() as i64 + SIGNING_SECONDS
    }

    /// `None` if no wallet could pay this price now. Nothing is stored.
    pub fn challenge(&self, site: &Site, price: Micros, sentence: &str) -> Option<Challenge> {
        let (gateway, valid_for_seconds) = (&site.gateway, self.valid_for_seconds());
        let wallet = gateway
            .wallet(self.mode)
            .filter(|wallet| price >= wallet.health.findings().minimum())?;
        let expires_at_seconds = gateway.now_seconds() + valid_for_seconds;
        let quote = gateway.signer.sign(&Quote {
            random: rand::random(),
            mode: self.mode,
            digest: self.digest.0,
            price,
            expires_at_seconds,
        });
        let realm = site.host();
        Some(wallet.challenge(&Bill {
            amount: price,
            quote: &quote,
            expires_at_seconds,
            valid_for_seconds,
            listing: &self.listing,
            realm,
            sentence,
        }))
    }

    /// Holds a payment to its quote, which stands even if the price has changed since.
    pub(super) fn check(
        &self,
        site: &Site,
        wallet: &Wallet,
        credential: &Credential,
    ) -> Result<(), Declined> {
        let (authorization, network, now) = (
            &credential.authorization,
            wallet.network,
            site.gateway.now_seconds(),
        );
        let quote = site
            .gateway
            .signer
            .verify::<Quote>(&credential.quote)
            .filter(|quote| quote.mode == self.mode);
        let fault = match quote {
            _ if credential
                .network
                .as_ref()
                .is_some_and(|named| *named != network.id()) =>
            {
                format!(
                    "The payment is on the wrong network: it must be on {} ({})",
                    network.name,
                    network.id()
                )
            }
            _ if credential.asset.is_some_and(|asset| asset != network.usdc) => {
                format!(
                    "The payment is in the wrong asset: it must be USDC at {}",
                    network.usdc
                )
            }
            _ if authorization.to != wallet.pay_to => {
                format!(
                    "The payment has the wrong recipient: it must be {}",
                    wallet.pay_to
                )
            }
            None => "The payment does not carry the quote id of an offer from here".into(),
            Some(quote) if quote.digest != self.digest.0 => {
                "The payment answers the offer for another request".into()
            }
            Some(quote) if quote.price != authorization.amount() => {
                format!(
                    "The payment has the wrong amount: it is for {}, and the price is {}",
                    authorization.amount(),
                    quote.price
                )
            }
            Some(quote) if quote.expires_at_seconds < now => "The offer has expired".into(),
            _ if authorization.valid_before() <= now + SETTLING_SECONDS => {
                "The authorization has expired".into()
            }
            _ if authorization.valid_before()
                < now
                    + SETTLING_SECONDS
                    + LEAST_RUNNING_SECONDS.min(self.timeout.as_secs() as i64) =>
            {
                "The authorization ends too soon for the call to finish".into()
            }
            _ if authorization.valid_before()
                > now + self.valid_for_seconds() + CLOCK_MARGIN_SECONDS =>
            {
                format!(
                    "The authorization lasts too long: it must end within {} seconds",
                    self.valid_for_seconds()
                )
            }
            // The payer's clock may be a little ahead. The facilitator has the last word.
            _ if authorization.valid_after() > now + 60 => {
                "The authorization is not valid yet".into()
            }
            _ => return Ok(()),
        };
        Err(Declined::Invalid(fault))
    }
}
