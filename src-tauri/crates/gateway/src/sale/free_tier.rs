//! Calls that are given away: the daily allowance, and the caps on what giving may cost the owner.

use tollbar_ledger::{Digest, Reservation, Share};
use tollbar_money::Micros;

use super::{Caller, Order};
use crate::limits::Limited;
use crate::shop::Ware;
use crate::{Gateway, ServerTerms};

/// What counts against a server's two caps today.
pub struct FreeTierUse {
    pub cost: Micros,
    pub stranger_calls: i64,
}

impl Gateway {
    pub fn free_tier_today(&self, terms: &ServerTerms) -> FreeTierUse {
        let used = |what| {
            self.ledger(terms.mode)
                .used_today(self.servers_quota(terms, what))
        };
        FreeTierUse {
            cost: Micros(used("cost")),
            stranger_calls: used("strangers"),
        }
    }

    fn servers_quota(&self, terms: &ServerTerms, what: &str) -> Digest {
        self.signer.digest(["quota", what, &terms.id.to_string()])
    }
}

impl Order {
    fn cost_share(&self, ware: &Ware) -> Option<Share> {
        let (terms, cost) = (&self.visit.server.terms, ware.tariff.plan.cost_micros);
        let limit = terms.free_cost_cap.map_or(i64::MAX, |cap| cap.0);
        cost.is_positive().then(|| Share {
            subject: self.gateway().servers_quota(terms, "cost"),
            amount: cost.0,
            limit,
        })
    }

    /// `None` once the caller's calls, or those that the server gives away, are used up. Keys cost
    /// nothing to mint, so a caller who has never paid is counted by address.
    pub(super) fn reserve_allowance(&self, caller: &Caller, ware: &Ware) -> Option<Reservation> {
        let (gateway, terms) = (self.gateway(), &self.visit.server.terms);
        let who = caller.buyer().map_or_else(
            || format!("{:?}", self.visit.address),
            |buyer| buyer.id.clone(),
        );
        let subject = gateway.signer.digest([
            "allowance",
            &terms.id.to_string(),
            ware.item.kind.as_str(),
            &ware.item.name,
            &who,
        ]);
        let own = Share {
            subject,
            amount: 1,
            limit: ware.tariff.plan.free_per_day.into(),
        };
        let strangers = caller.buyer().is_none().then(|| Share {
            subject: gateway.servers_quota(terms, "strangers"),
            amount: 1,
            limit: terms.stranger_calls_per_day.into(),
        });
        self.ledger().reserve(
            [own]
                .into_iter()
                .chain(strangers)
                .chain(self.cost_share(ware))
                .collect(),
        )
    }

    /// For a call whose price is zero. No cap ends the owner's own trials, or free access, which is the owner's gift.
    pub(super) fn reserve_free_call(
        &self,
        ware: &Ware,
        is_uncapped: bool,
    ) -> Result<Option<Reservation>, Limited> {
        let Some(share) = self.cost_share(ware) else {
            return Ok(None);
        };
        let reservation = self
            .ledger()
            .reserve(if is_uncapped { Vec::new() } else { vec![share] });
        let used_up = || {
            Limited::for_today(
                "This server has given all the free calls that it gives in a day",
                self.now_ms(),
            )
        };
        reservation.map(Some).ok_or_else(used_up)
    }
}
