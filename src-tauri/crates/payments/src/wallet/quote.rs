//! The quote id in each challenge: signed, random, and bound to one request at one price. It is
//! also the secret that lets a spent authorization, which anyone can read from the chain, collect
//! its result.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tollbar_ledger::Digest;
use tollbar_money::{Micros, Mode};
use tollbar_rails::wallet::{Authorization, Bill, Challenge, Credential, Listing, Wallet};
use tollbar_tokens::Token;

use super::declined::Declined;
use crate::context::Context;

/// What a wallet has to sign and send its payment, beyond the time that the call may take.
const SIGNING_SECONDS: i64 = 180;
/// Facilitators refuse an authorization with less than six seconds left.
pub const SETTLING_SECONDS: i64 = 10;

/// A call that is cut short by its authorization runs unpaid, so it must leave this long, or the
/// call's timeout.
const LEAST_RUNNING_SECONDS: i64 = 60;
/// How far the payer's clock may be ahead. A payment stays pending until its authorization ends.
const CLOCK_MARGIN_SECONDS: i64 = 600;
/// How far ahead an authorization may begin. The facilitator has the last word.
const START_MARGIN_SECONDS: i64 = 60;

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

    pub(super) fn challenge(
        &self,
        context: &Context,
        price: Micros,
        realm: &str,
        sentence: &str,
    ) -> Option<Challenge> {
        let wallet = context.rails.open_wallet(self.mode)?;
        if price < wallet.health.findings().minimum() {
            return None;
        }
        let valid_for_seconds = self.valid_for_seconds();
        let expires_at_seconds = context.now_seconds() + valid_for_seconds;
        let quote = context.signer.sign(&Quote {
            random: rand::random(),
            mode: self.mode,
            digest: self.digest.0,
            price,
            expires_at_seconds,
        });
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
        context: &Context,
        wallet: &Wallet,
        credential: &Credential,
    ) -> Result<(), Declined> {
        let now = context.now_seconds();
        check_destination(wallet, credential)?;
        let quote = context.signer.verify::<Quote>(&credential.quote);
        self.check_quote(quote, credential.authorization.amount(), now)?;
        self.check_validity(&credential.authorization, now)
    }

    fn check_quote(&self, quote: Option<Quote>, amount: Micros, now: i64) -> Result<(), Declined> {
        let Some(quote) = quote.filter(|quote| quote.mode == self.mode) else {
            return Err(Declined::invalid(
                "The payment does not carry the quote id of an offer from here",
            ));
        };
        if quote.digest != self.digest.0 {
            return Err(Declined::invalid(
                "The payment answers the offer for another request",
            ));
        }
        if quote.price != amount {
            return Err(Declined::Invalid(format!(
                "The payment has the wrong amount: it is for {amount}, and the price is {}",
                quote.price
            )));
        }
        if quote.expires_at_seconds < now {
            return Err(Declined::invalid("The offer has expired"));
        }
        Ok(())
    }

    fn check_validity(&self, authorization: &Authorization, now: i64) -> Result<(), Declined> {
        let ends_at = authorization.valid_before();
        let running_seconds = LEAST_RUNNING_SECONDS.min(self.timeout.as_secs() as i64);
        let longest_seconds = self.valid_for_seconds();
        if ends_at <= now + SETTLING_SECONDS {
            return Err(Declined::invalid("The authorization has expired"));
        }
        if ends_at < now + SETTLING_SECONDS + running_seconds {
            return Err(Declined::invalid(
                "The authorization ends too soon for the call to finish",
            ));
        }
        if ends_at > now + longest_seconds + CLOCK_MARGIN_SECONDS {
            return Err(Declined::Invalid(format!(
                "The authorization lasts too long: it must end within {longest_seconds} seconds"
            )));
        }
        if authorization.valid_after() > now + START_MARGIN_SECONDS {
            return Err(Declined::invalid("The authorization is not valid yet"));
        }
        Ok(())
    }
}

/// The network, the asset and the recipient must all be the rail's.
fn check_destination(wallet: &Wallet, credential: &Credential) -> Result<(), Declined> {
    let network = wallet.network;
    if credential
        .network
        .as_ref()
        .is_some_and(|named| *named != network.id())
    {
        return Err(Declined::Invalid(format!(
            "The payment is on the wrong network: it must be on {} ({})",
            network.name,
            network.id()
        )));
    }
    if credential.asset.is_some_and(|asset| asset != network.usdc) {
        return Err(Declined::Invalid(format!(
            "The payment is in the wrong asset: it must be USDC at {}",
            network.usdc
        )));
    }
    if credential.authorization.to != wallet.pay_to {
        return Err(Declined::Invalid(format!(
            "The payment has the wrong recipient: it must be {}",
            wallet.pay_to
        )));
    }
    Ok(())
}
