//! What came of a sale.

use tollbar_ledger::{KeyHash, Receipt, Settlement};
use tollbar_limits::MemoryPermit;
use tollbar_money::Micros;
use tollbar_payments::wallet::Paid;

use crate::auth::Identity;
use crate::memory::CallResult;
use crate::quote::Quoted;
use crate::refusal::Refusal;

/// How a sale ended, and how far it got.
pub struct Outcome {
    /// `None` if the caller was turned away at once.
    pub identity: Option<Identity>,
    /// `None` if it ended before it had a price.
    pub quoted: Option<Quoted>,
    /// How long the server took. `None` if the call did not run.
    pub duration_ms: Option<u32>,
    pub ending: Result<Sold, Refusal>,
}

impl Outcome {
    pub(crate) fn unidentified(refusal: Refusal) -> Outcome {
        Outcome {
            identity: None,
            quoted: None,
            duration_ms: None,
            ending: Err(refusal),
        }
    }

    pub(crate) fn identified(
        identity: Identity,
        quoted: Option<Quoted>,
        ending: Result<Sold, Refusal>,
    ) -> Outcome {
        Outcome {
            identity: Some(identity),
            quoted,
            duration_ms: None,
            ending,
        }
    }

    /// The buyer that a wallet is, if this call proved its address and no key took the purchase.
    pub fn proven_wallet(&self) -> Option<KeyHash> {
        let paid = self.ending.as_ref().ok()?.charge.wallet()?;
        let is_own_buyer = paid.settlement.label.is_some();
        (is_own_buyer && paid.proves_payer()).then_some(paid.settlement.key)
    }
}

/// What a step gives when it does not refuse the call.
pub(crate) enum Step<T> {
    /// What the next step needs.
    Next(T),
    /// The call repeats an earlier one, so it gets that result and does not run.
    Repeat(Sold),
}

/// A result that the caller may have.
pub struct Sold {
    pub result: CallResult,
    pub charge: Charge,
}

/// What paid for a result. It is on disk by the time that the sale returns it.
pub enum Charge {
    Free,
    /// One of the day's free calls.
    Allowance,
    /// Credit, or with a charge of zero, an earlier call.
    Receipt(Receipt),
    Wallet(Box<Paid>),
}

impl Sold {
    pub(crate) fn to_wallet(mut paid: Box<Paid>) -> Sold {
        let result = CallResult {
            json: std::mem::take(&mut paid.result),
            memory: MemoryPermit::default(),
        };
        Sold {
            result,
            charge: Charge::Wallet(paid),
        }
    }

    /// To be called once the reply has left. From then on, the same request is a new sale.
    pub fn delivered(self) {
        if let Charge::Wallet(paid) = self.charge {
            paid.delivered();
        }
    }
}

impl Charge {
    /// What the caller is told. `None` for a call that was given away.
    pub fn receipt(&self) -> Option<Receipt> {
        match self {
            Charge::Free | Charge::Allowance => None,
            Charge::Receipt(receipt) => Some(*receipt),
            Charge::Wallet(paid) => {
                let settlement = &paid.settlement;
                // A retry that is the first to get the result is also the first to be told the charge.
                let charged = if settlement.delivered {
                    Micros::ZERO
                } else {
                    settlement.amount
                };
                Some(wallet_receipt(settlement, charged))
            }
        }
    }

    pub fn wallet(&self) -> Option<&Paid> {
        match self {
            Charge::Wallet(paid) => Some(paid),
            _ => None,
        }
    }
}

fn wallet_receipt(settlement: &Settlement, charged: Micros) -> Receipt {
    Receipt {
        call_id: settlement.call_id.unwrap_or_default(),
        charged,
        gifted: Micros::ZERO,
        balance: None,
    }
}
