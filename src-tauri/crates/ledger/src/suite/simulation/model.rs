//! What the books should say. It has no accounts or entries, so it shares no reasoning with the
//! ledger.

use std::collections::BTreeMap;

use crate::CallId;

pub const BUYERS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Balance {
    /// Below zero, the buyer is in debt.
    pub paid: i64,
    pub gift: i64,
}

impl Balance {
    /// Gifted credit cancels debt.
    pub fn add(&mut self, paid: i64, gift: i64) {
        let (paid, gift) = (self.paid + paid, self.gift + gift);
        let forgiven = (-paid).clamp(0, gift);
        *self = Balance {
            paid: paid + forgiven,
            gift: gift - forgiven,
        };
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Checkout {
    pub number: usize,
    pub buyer: usize,
    pub expected: i64,
    pub collected: i64,
}

/// What a provider says of one refund or dispute.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub checkout: Checkout,
    pub refund: i64,
    pub stands: bool,
    pub as_of_seconds: i64,
}

impl Report {
    pub fn is_dispute(&self) -> bool {
        self.refund == 0
    }

    pub fn amount(&self) -> i64 {
        if self.is_dispute() {
            self.checkout.collected
        } else {
            self.checkout.collected * self.refund / 4
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Unknown,
    Doubted,
    Rejected,
    Settled,
}

#[derive(Clone, Copy, Debug)]
pub struct Wallet {
    pub buyer: usize,
    pub amount: i64,
    pub buys_credit: bool,
}

#[derive(Clone, Copy)]
pub struct Sold {
    pub buyer: usize,
    pub price: i64,
    pub gifted: i64,
    pub is_returned: bool,
}

#[derive(Default)]
pub struct Model {
    pub balances: [Balance; BUYERS],
    pub received: i64,
    pub sold: BTreeMap<CallId, Sold>,
    pub wallets: BTreeMap<i64, (Wallet, Outcome)>,
    /// By the number that the owner knows them by.
    pub held: BTreeMap<i64, Checkout>,
    payments: i64,
    seen: Vec<usize>,
    taken_back: BTreeMap<usize, i64>,
    reports: Vec<Report>,
}

impl Model {
    fn receive(&mut self, buyer: usize, amount: i64) {
        self.balances[buyer].add(amount, 0);
        self.received += amount;
    }

    /// False if it was known.
    pub fn pay(&mut self, checkout: Checkout) -> bool {
        if self.seen.contains(&checkout.number) {
            return false;
        }
        self.seen.push(checkout.number);
        self.payments += 1;
        self.held.insert(self.payments, checkout);
        if checkout.collected == checkout.expected {
            self.accept(self.payments);
        }
        true
    }

    pub fn accept(&mut self, payment: i64) -> bool {
        let Some(checkout) = self.held.remove(&payment) else {
            return false;
        };
        self.receive(checkout.buyer, checkout.collected);
        self.taken_back.insert(checkout.number, 0);
        self.take_back(checkout);
        true
    }

    pub fn report(&mut self, report: Report) {
        self.reports.push(report);
        self.take_back(report.checkout);
    }

    fn take_back(&mut self, checkout: Checkout) {
        let Some(before) = self.taken_back.get(&checkout.number).copied() else {
            return;
        };
        let now = self.standing(checkout);
        self.taken_back.insert(checkout.number, now);
        self.receive(checkout.buyer, before - now);
    }

    /// What the refunds and disputes of a payment add up to.
    pub fn standing(&self, checkout: Checkout) -> i64 {
        let standing = (0..4).filter_map(|refund| {
            let reports = self
                .reports
                .iter()
                .filter(|it| (it.checkout.number, it.refund) == (checkout.number, refund));
            // A dispute can be reopened. A refund that has failed stays failed.
            let last_word = reports
                .max_by_key(|it| (it.is_dispute().then_some(it.as_of_seconds), !it.stands))?;
            last_word.stands.then(|| last_word.amount())
        });
        standing.sum::<i64>().min(checkout.collected)
    }

    /// False if the call's id was used before.
    pub fn charge(&mut self, call: CallId, buyer: usize, price: i64) -> bool {
        let balance = &mut self.balances[buyer];
        let gifted = price.min(balance.gift);
        *balance = Balance {
            paid: balance.paid - (price - gifted),
            gift: balance.gift - gifted,
        };
        self.sold
            .insert(
                call,
                Sold {
                    buyer,
                    price,
                    gifted,
                    is_returned: false,
                },
            )
            .is_none()
    }

    pub fn give_back(&mut self, call: CallId) -> Option<i64> {
        let sold = self.sold.get_mut(&call).filter(|sold| !sold.is_returned)?;
        sold.is_returned = true;
        self.balances[sold.buyer].add(sold.price - sold.gifted, sold.gifted);
        Some(sold.price)
    }

    /// Returns how it stands now.
    pub fn end(&mut self, settlement: i64, outcome: Outcome, call: Option<CallId>) -> Outcome {
        let (wallet, before) = self.wallets[&settlement];
        if matches!(before, Outcome::Settled | Outcome::Rejected) || outcome == Outcome::Unknown {
            return before;
        }
        self.wallets.insert(settlement, (wallet, outcome));
        if outcome == Outcome::Settled && wallet.buys_credit {
            self.payments += 1;
            self.receive(wallet.buyer, wallet.amount);
        } else if outcome == Outcome::Settled {
            self.received += wallet.amount;
            let sold = Sold {
                buyer: wallet.buyer,
                price: wallet.amount,
                gifted: 0,
                is_returned: false,
            };
            self.sold.insert(call.unwrap_or_default(), sold);
        }
        outcome
    }

    pub fn totals(&self) -> [(&'static str, i64); 8] {
        let unspent = self
            .balances
            .iter()
            .map(|balance| balance.paid.max(0))
            .sum();
        let pending = self
            .wallets
            .values()
            .filter(|(_, outcome)| *outcome == Outcome::Unknown);
        [
            ("received", self.received),
            ("earned", self.received - unspent),
            ("unspent", unspent),
            (
                "debt",
                self.balances
                    .iter()
                    .map(|balance| (-balance.paid).max(0))
                    .sum(),
            ),
            ("charged", self.sold.values().map(|sold| sold.price).sum()),
            ("paid calls", self.sold.len() as i64),
            ("pending", pending.map(|(wallet, _)| wallet.amount).sum()),
            ("held payments", self.held.len() as i64),
        ]
    }
}
