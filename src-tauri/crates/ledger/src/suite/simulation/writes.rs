//! The changes that can share a commit: how each is asked of the ledger, and what the model makes
//! of its answer.

use super::*;

pub struct Call {
    pub buyer: usize,
    pub digest: Digest,
    pub price: i64,
    pub hold: Hold,
}

pub enum Write {
    Pay(Checkout),
    Accept(i64),
    Report(Report),
    Gift(usize, BuyerId, i64),
    Charge(Call),
    BeginSettlement(Wallet, Digest),
    End(i64, Outcome),
}

#[derive(Debug)]
pub enum Done {
    Paid(Checkout, Recorded),
    Accepted(i64, Acceptance),
    Reported(Report),
    Gifted(usize, i64),
    Charged(usize, Digest, i64, Receipt),
    Begun(Wallet, i64),
    Ended(i64, Outcome, SettlementState, Option<CallId>),
}

impl Write {
    pub async fn run(self, books: &Books) -> Result<Done, Error> {
        let ledger = &books.ledger;
        let rail = "custom".into();
        let currency = "USD".into();
        Ok(match self {
            Write::Pay(it) => {
                let payment = Payment {
                    rail,
                    provider_id: it.number.to_string(),
                    charge_id: it.number.to_string(),
                    checkout: None,
                    key: key_of(it.buyer),
                    expected: Micros(it.expected),
                    collected: Micros(it.collected),
                    currency,
                };
                Done::Paid(it, ledger.record_payment(payment).await?)
            }
            Write::Accept(id) => {
                Done::Accepted(id, ledger.accept_payment(PaymentId(id), None).await?)
            }
            Write::Report(it) => {
                let refund = Refund {
                    rail,
                    charge_id: it.checkout.number.to_string(),
                    provider_id: format!("{}-{}", it.checkout.number, it.refund),
                    amount: Micros(it.amount()),
                    currency,
                    is_dispute: it.is_dispute(),
                    stands: it.stands,
                    as_of_seconds: it.as_of_seconds,
                    fee: Micros::ZERO,
                };
                ledger
                    .record_refund(refund)
                    .await
                    .map(|_| Done::Reported(it))?
            }
            Write::Gift(index, buyer, amount) => ledger
                .give_credit(buyer, Micros(amount))
                .await
                .map(|_| Done::Gifted(index, amount))?,
            Write::Charge(Call {
                buyer,
                digest,
                price,
                hold,
            }) => Done::Charged(
                buyer,
                digest,
                price,
                ledger
                    .capture(hold, Micros(price), books.sale(digest))
                    .await?,
            ),
            Write::BeginSettlement(wallet, digest) => {
                let mut intent = books.intent(key_of(wallet.buyer), wallet.amount, digest);
                intent.product.take_if(|_| wallet.buys_credit);
                Done::Begun(wallet, ledger.begin_settlement(intent).await?.id.0)
            }
            Write::End(id, outcome) => {
                let reason = String::from("simulated");
                let ending = match outcome {
                    Outcome::Unknown => Ending::Unknown { reason },
                    Outcome::Settled => Ending::Settled {
                        transaction: format!("0x{id}"),
                    },
                    _ => Ending::Rejected {
                        reason,
                        payer_at_fault: false,
                        is_final: outcome == Outcome::Rejected,
                    },
                };
                let settlement = ledger.end_settlement(SettlementId(id), ending).await?;
                Done::Ended(id, outcome, settlement.state, settlement.call_id)
            }
        })
    }
}

impl Done {
    /// What is wrong if the model would have answered otherwise.
    pub fn fault(&self) -> Fault {
        match self {
            Done::Paid(..) | Done::Accepted(..) => Fault::PaymentNotCountedOnce,
            Done::Reported(_) => Fault::RefundMiscounted,
            Done::Gifted(..) | Done::Charged(..) => Fault::WrongBalance,
            Done::Begun(..) | Done::Ended(..) => Fault::SettlementNotEndedOnce,
        }
    }

    /// Tells the model, and says whether it would have answered the same.
    pub fn agrees_with(&self, model: &mut Model) -> bool {
        match *self {
            Done::Paid(checkout, recorded) => {
                let if_new = if checkout.collected == checkout.expected {
                    Recorded::Credited
                } else {
                    Recorded::Held
                };
                recorded
                    == if model.pay(checkout) {
                        if_new
                    } else {
                        Recorded::Duplicate
                    }
            }
            Done::Accepted(id, ref acceptance) => {
                model.accept(id) == (*acceptance == Acceptance::Credited)
            }
            Done::Reported(report) => {
                model.report(report);
                true
            }
            Done::Gifted(buyer, amount) => {
                model.balances[buyer].add(0, amount);
                true
            }
            Done::Charged(buyer, _, price, receipt) => {
                let is_new = model.charge(receipt.call_id, buyer, price);
                let model::Balance { paid, gift } = model.balances[buyer];
                is_new && (receipt.charged.0, receipt.balance) == (price, Some(Micros(paid + gift)))
            }
            Done::Begun(wallet, id) => model
                .wallets
                .insert(id, (wallet, Outcome::Unknown))
                .is_none(),
            Done::Ended(id, outcome, state, call) => match model.end(id, outcome, call) {
                Outcome::Unknown => state == SettlementState::Pending,
                Outcome::Settled => {
                    state == SettlementState::Settled
                        && call.is_none_or(|call| model.sold.contains_key(&call))
                }
                Outcome::Doubted | Outcome::Rejected => state == SettlementState::Rejected,
            },
        }
    }
}
