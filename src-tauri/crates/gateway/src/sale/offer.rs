//! The 402: a price, a link to pay at, and a key for a caller that sent none. Nothing is stored.

use serde_json::{Value, json};
use tollbar_ledger::KeyHash;
use tollbar_money::Micros;
use tollbar_rails::wallet::Challenge;
use tollbar_tokens::Link;

use super::{Caller, Order, Quoted, Refusal};
use crate::shop::Ware;

pub struct Offer {
    pub price: Micros,
    pub hash: KeyHash,
    /// Why the payment that came with the request was no good.
    pub fault: Option<String>,
    pub challenge: Option<Challenge>,
    /// Clients check `structuredContent` against it even on errors.
    pub has_output_schema: bool,
    name: String,
    /// Empty for a plain price, and otherwise starts with a space.
    why: String,
    payment_url: String,
    key: Option<String>,
    has_arguments: bool,
}

impl Offer {
    pub fn refusal(
        order: &Order,
        caller: &Caller,
        (ware, quoted): (&Ware, &Quoted),
        fault: Option<String>,
    ) -> Refusal {
        let (site, terms, price) = (&order.visit.site, &order.visit.server.terms, quoted.price);
        let (hash, key) = match caller.hash {
            Some(hash) => (
                hash,
                caller
                    .implied_key
                    .as_ref()
                    .map(|key| key.reveal().to_owned()),
            ),
            None => {
                let key = site.gateway.mint_key(terms.mode);
                (key.hash(), Some(key.reveal().to_owned()))
            }
        };
        let link = Link {
            mode: terms.mode,
            key: hash,
            server: terms.id,
            item: order.call.item.clone(),
            price,
            expires_at_seconds: site.gateway.now_seconds() + Link::VALID_SECONDS,
        };
        let payment_url = link.url(&site.gateway.signer, &site.origin);
        let (name, has_arguments) = (order.call.name.clone(), order.call.has_arguments());
        let mut offer = Offer {
            price,
            hash,
            fault,
            challenge: None,
            has_output_schema: false,
            name,
            why: quoted.why(ware),
            payment_url,
            key,
            has_arguments,
        };
        let payments = &site.gateway.payments;
        if payments.rails.open_wallet(terms.mode).is_some() {
            offer.challenge = payments.wallets.challenge(
                &order.purchase(),
                price,
                site.host(),
                &offer.sentence(),
            );
            offer.has_output_schema = ware.definition.fields().get("outputSchema").is_some();
        }
        Refusal::Unpaid(Box::new(offer))
    }

    /// Says all that is needed, because a model sees only text and cannot set headers.
    pub fn sentence(&self) -> String {
        let Offer {
            name,
            price,
            why,
            payment_url,
            ..
        } = self;
        let with = match &self.key {
            Some(key) if self.has_arguments => format!("payment_key {key}"),
            Some(key) => format!("the same session, or with the bearer key {key}"),
            None => "the same key".into(),
        };
        let fault = self
            .fault
            .as_ref()
            .map(|fault| format!("{fault} "))
            .unwrap_or_default();
        format!(
            "{fault}{name} costs {price}{why}. Pay at {payment_url}, then call again with {with}."
        )
    }

    pub fn data(&self) -> Value {
        let mut data = json!({ "price_micros": self.price, "currency": "USD", "payment_url": self.payment_url });
        if !self.why.is_empty() {
            data["reason"] = format!("{}{}.", self.price, self.why).into();
        }
        if let Some(key) = &self.key {
            data["key"] = key.as_str().into();
        }
        data
    }
}
