//! What lets a call run: who funds it, and whether its caller is within the limits.

use std::ops::ControlFlow;

use tollbar_ledger::{Claim, Hold, Reservation, Shortfall};
use tollbar_money::Micros;
use tollbar_payments::wallet::{Admission, Claimed, Declined, Verified};

use super::{Caller, Offer, Order, Quoted, Refusal, Sold};
use crate::limits::{Limited, Place, Visitor};
use crate::shop::Ware;

pub enum Funding {
    /// It has a reservation if it costs the owner something.
    Free(Option<Reservation>),
    Allowance(Reservation),
    Credit(Hold),
    /// The hold counts it towards the buyer's daily cap meanwhile.
    Wallet {
        verified: Box<Verified>,
        _hold: Option<Hold>,
    },
    /// An earlier charge, whose result was lost.
    Owed(Claim),
}

impl Funding {
    pub fn is_free(&self) -> bool {
        matches!(self, Funding::Free(_) | Funding::Allowance(_))
    }
}

impl Order {
    /// One call uses credit or a wallet, never both. It breaks off if the wallet has paid for it already.
    pub(super) async fn authorize(
        &self,
        caller: &Caller,
        (ware, quoted): (&Ware, &Quoted),
        payment: Option<Box<Claimed>>,
    ) -> Result<ControlFlow<Sold, Funding>, Refusal> {
        // A call that could not be recorded would run for nothing.
        let needs_ledger = quoted.price.is_positive() || ware.tariff.plan.cost_micros.is_positive();
        if let Some(fault) = self.ledger().fault().filter(|_| needs_ledger) {
            return Err(fault.into());
        }
        if !quoted.price.is_positive() {
            let is_uncapped = quoted.has_free_access() || caller.is_test_buyer();
            return Ok(ControlFlow::Continue(Funding::Free(
                self.reserve_free_call(ware, is_uncapped)?,
            )));
        }
        let is_covered = ware.tariff.allowance_covers(&quoted.list) && !caller.is_test_buyer();
        let allowance = is_covered.then(|| self.reserve_allowance(caller, ware));
        if let Some(reservation) = allowance.flatten() {
            return Ok(ControlFlow::Continue(Funding::Allowance(reservation)));
        }
        // A wallet pays the quote that it was given, which may be an earlier one.
        let price = payment
            .as_ref()
            .map_or(quoted.price, |payment| payment.amount());
        if let Some(most) = self.call.max_price.filter(|most| price > *most) {
            return Err(Refusal::TooDear { price, most });
        }
        Ok(ControlFlow::Continue(
            match (payment, self.call.credential.as_deref()) {
                (Some(payment), _) => {
                    match payment
                        .verify(self.reach(caller))
                        .await
                        .map_err(|declined| self.declined(declined))?
                    {
                        Admission::Earlier(paid) => {
                            return Ok(ControlFlow::Break(self.sold_to_wallet(paid)));
                        }
                        Admission::New(verified) => {
                            let buyer = self.wallets_buyer(caller, &verified);
                            let hold = buyer
                                .map(|buyer| buyer.hold_for_wallet(price, self.now_ms()))
                                .transpose();
                            Funding::Wallet {
                                _hold: hold
                                    .map_err(|short| self.short_of(short, caller, ware, quoted))?,
                                verified,
                            }
                        }
                    }
                }
                (_, Some(Err(reason))) => return Err(self.declined(Declined::invalid(reason))),
                _ => Funding::Credit(
                    self.hold_credit(caller, price)
                        .map_err(|short| self.short_of(short, caller, ware, quoted))?,
                ),
            },
        ))
    }

    fn hold_credit(&self, caller: &Caller, price: Micros) -> Result<Hold, Shortfall> {
        caller
            .buyer()
            .ok_or(Shortfall::Credit)?
            .hold(price, self.now_ms())
    }

    fn short_of(
        &self,
        shortfall: Shortfall,
        caller: &Caller,
        ware: &Ware,
        quoted: &Quoted,
    ) -> Refusal {
        match shortfall {
            Shortfall::Credit => Offer::refusal(self, caller, (ware, quoted), None),
            Shortfall::DailyCap(cap) => Limited::for_today(
                format_args!("This call would pass your spending cap of {cap} a day"),
                self.now_ms(),
            )
            .into(),
        }
    }

    fn wallets_buyer(
        &self,
        caller: &Caller,
        verified: &Verified,
    ) -> Option<std::sync::Arc<tollbar_ledger::Buyer>> {
        self.ledger()
            .key(caller.own_key().unwrap_or_else(|| verified.payers_key()))
            .map(|key| key.buyer.clone())
    }

    /// A wallet that is paying is no stranger, so strangers cannot use up its places.
    pub(super) fn take_place(&self, caller: &Caller, funding: &Funding) -> Result<Place, Refusal> {
        match funding {
            Funding::Credit(hold)
                if self.call.idempotency_key.is_some() && !hold.buyer().has_room_for_results() =>
            {
                Err(Refusal::NoRoom)
            }
            Funding::Wallet { verified, .. } => {
                let (buyer, mode) = (
                    self.wallets_buyer(caller, verified),
                    self.visit.server.terms.mode,
                );
                let visitor = buyer
                    .as_deref()
                    .map_or(Visitor::Wallet(verified.payers_key()), |buyer| {
                        Visitor::Buyer(mode, buyer)
                    });
                self.visit.take_place(visitor, false)
            }
            _ => self
                .visit
                .take_place(caller.visitor(&self.visit), funding.is_free()),
        }
    }
}
