//! Buyers, providers, wallets, the owner, the clock and the disk, each acting at random on one
//! ledger.

use rand::seq::{IndexedRandom, IteratorRandom};

use super::*;

/// A call charged this soon before a crash may not have been answered, so its retry must be free.
const IN_DOUBT_MS: i64 = 5000;

struct Charged {
    buyer: usize,
    digest: Digest,
    call_id: CallId,
    at_ms: i64,
}

pub struct World {
    pub books: Books,
    model: Model,
    random: StdRng,
    price: i64,
    is_disk_broken: bool,
    checkouts: Vec<Checkout>,
    running: Vec<Call>,
    /// Since the ledger was opened or the clock last jumped.
    charged: Vec<Charged>,
    pub steps: usize,
}

impl World {
    pub fn new(books: Books, seed: u64) -> World {
        World {
            books,
            model: Model::default(),
            random: StdRng::seed_from_u64(seed),
            price: 100,
            is_disk_broken: false,
            checkouts: Vec::new(),
            running: Vec::new(),
            charged: Vec::new(),
            steps: 0,
        }
    }

    pub async fn step(&mut self) -> Verdict {
        self.steps += 1;
        self.books.wait(self.random.random_range(0..700));
        match self.random.random_range(0..100) {
            0 => self.reopen(false).await?,
            1..3 => self.reopen(true).await?,
            3..5 => {
                self.books
                    .wait(self.random.random_range(-2 * DAY_MS..2 * DAY_MS));
                self.charged.clear();
            }
            5..8 => self.price = self.random.random_range(1..200),
            lot @ 8..24 if lot == 8 || self.is_disk_broken => self.toggle_disk().await,
            24..27 => self.give_back().await?,
            27..30 => self.hang_up().await?,
            30..33 if !self.running.is_empty() => {
                self.books.ledger.release(self.running.remove(0).hold)
            }
            33..60 => self.start_call().await?,
            _ => self.commit().await?,
        }
        self.check_balances(Fault::WrongBalance)
    }

    fn check_balances(&self, fault: Fault) -> Verdict {
        let balances: [_; BUYERS] = std::array::from_fn(|index| {
            let funds = self
                .buyer(index)
                .map(|buyer| buyer.funds())
                .unwrap_or_default();
            model::Balance {
                paid: (funds.credit + funds.debt).0,
                gift: funds.gift.0,
            }
        });
        check(balances == self.model.balances, fault, || {
            format!("{balances:?} should be {:?}", self.model.balances)
        })
    }

    pub async fn check_totals(&self) -> Verdict {
        let Totals {
            tally,
            unspent,
            debt,
            pending,
            held_payments,
            ..
        } = self.books.ledger.totals().await.unwrap();
        let Tally {
            received,
            earned,
            charged,
            paid_calls,
            ..
        } = tally;
        let found = [
            received.0,
            earned.0,
            unspent.0,
            debt.0,
            charged.0,
            paid_calls,
            pending.0,
            held_payments,
        ];
        for ((name, due), found) in self.model.totals().into_iter().zip(found) {
            check(found == due, Fault::WrongTotal, || {
                format!("{name} is {found}, not {due}")
            })?;
        }
        Ok(())
    }

    /// Holds what a payment's refunds have taken back to the model, and says which way it is wrong.
    async fn check_refunds(&self, checkout: Checkout, is_new: bool) -> Verdict {
        let which = Payments::WithCharge {
            rail: "custom",
            charge_id: &checkout.number.to_string(),
        };
        let Some(payment) = self.books.ledger.payments(which, 1).await.unwrap().pop() else {
            return Ok(());
        };
        let found = payment.taken_back.0;
        let due = self.model.standing(checkout);
        let fault = if found > due && payment.is_disputed {
            Fault::WonDisputeStillTaken
        } else if found < due && is_new {
            Fault::EarlyRefundLost
        } else {
            Fault::RefundMiscounted
        };
        check(found == due, fault, || {
            format!("{found} is taken back from {checkout:?}, not {due}")
        })
    }

    fn buyer(&self, index: usize) -> Option<Buyer> {
        self.books.ledger.key(key_of(index)).map(|key| key.buyer)
    }

    fn now_ms(&self) -> i64 {
        self.books.now_ms.load(Ordering::SeqCst)
    }

    async fn toggle_disk(&mut self) {
        self.is_disk_broken = !self.is_disk_broken;
        self.books.backend.fail_commits(self.is_disk_broken).await;
    }

    async fn start_call(&mut self) -> Verdict {
        let buyer = self.random.random_range(0..BUYERS);
        let digest = Digest(self.random.random());
        let price = self.price;
        let held: i64 = self
            .running
            .iter()
            .filter(|call| call.buyer == buyer)
            .map(|call| call.price)
            .sum();
        let free = self.model.balances[buyer].paid + self.model.balances[buyer].gift - held;
        let hold = match self.buyer(buyer) {
            Some(known) => self.books.hold(known.id, price).await,
            None => None,
        };
        self.running.extend(hold.map(|hold| Call {
            buyer,
            digest,
            price,
            hold,
        }));
        check(hold.is_some() == (free >= price), Fault::WrongHold, || {
            format!("a call at {price} with {free} free")
        })
    }

    /// Providers repeat themselves and report out of order, so any checkout can come up at any
    /// time.
    fn pick_write(&mut self) -> Option<Write> {
        let (buyer, amount) = (
            self.random.random_range(0..BUYERS),
            self.random.random_range(20..120),
        );
        let known = self.buyer(buyer);
        let random = &mut self.random;
        if self.checkouts.is_empty() || random.random_ratio(1, 8) {
            let collected = amount - i64::from(random.random_ratio(1, 10));
            self.checkouts.push(Checkout {
                number: self.checkouts.len(),
                buyer,
                expected: amount,
                collected,
            });
        }
        let checkout = *self.checkouts.iter().rev().take(10).choose(random)?;
        Some(match random.random_range(0..20) {
            0..5 => Write::Pay(checkout),
            5 => Write::Accept(self.model.held.keys().copied().choose(random)?),
            6..8 => {
                let (refund, as_of_seconds) =
                    (random.random_range(0..4), random.random_range(0..3));
                Write::Report(Report {
                    checkout,
                    refund,
                    stands: random.random_ratio(2, 3),
                    as_of_seconds,
                })
            }
            8 => Write::Gift(buyer, known?.id, amount / 10),
            9 => Write::BeginSettlement(
                Wallet {
                    buyer,
                    amount,
                    buys_credit: random.random(),
                },
                Digest(random.random()),
            ),
            10..13 => {
                let outcome = *[
                    Outcome::Unknown,
                    Outcome::Doubted,
                    Outcome::Rejected,
                    Outcome::Settled,
                ]
                .choose(random)?;
                Write::End(
                    *self.model.wallets.keys().rev().take(4).choose(random)?,
                    outcome,
                )
            }
            _ => Write::Charge(
                self.running
                    .swap_remove((0..self.running.len()).choose(random)?),
            ),
        })
    }

    async fn commit(&mut self) -> Verdict {
        let writes: Vec<_> = (0..self.random.random_range(1..8))
            .filter_map(|_| self.pick_write())
            .collect();
        let mut paid = Vec::new();
        let mut reported = Vec::new();
        for outcome in join_all(writes.into_iter().map(|write| write.run(&self.books))).await {
            let done = match outcome {
                Ok(done) => done,
                Err(error) => {
                    check(self.is_disk_broken, Fault::WriteFailed, || {
                        error.to_string()
                    })?;
                    continue;
                }
            };
            check(done.agrees_with(&mut self.model), done.fault(), || {
                format!("unexpected {done:?}")
            })?;
            match done {
                Done::Charged(buyer, digest, _, Receipt { call_id, .. }) => {
                    self.charged.push(Charged {
                        buyer,
                        digest,
                        call_id,
                        at_ms: self.now_ms(),
                    });
                }
                Done::Paid(checkout, Recorded::Credited | Recorded::Held) => paid.push(checkout),
                Done::Reported(report) => reported.push(report.checkout),
                _ => {}
            }
        }
        for checkout in paid {
            self.check_refunds(checkout, true).await?;
        }
        for checkout in reported {
            self.check_refunds(checkout, false).await?;
        }
        Ok(())
    }

    async fn give_back(&mut self) -> Verdict {
        let Some(call) = self
            .model
            .sold
            .keys()
            .rev()
            .take(3)
            .copied()
            .choose(&mut self.random)
        else {
            return Ok(());
        };
        for _ in 0..self.random.random_range(1..3) {
            let Ok(answer) = self.books.ledger.refund_call(call).await else {
                return check(self.is_disk_broken, Fault::WriteFailed, || {
                    "a return failed".into()
                });
            };
            let due = self
                .model
                .give_back(call)
                .map_or(CallRefunded::Already, |price| {
                    CallRefunded::Credited(Micros(price))
                });
            check(answer == due, Fault::CallNotReturnedOnce, || {
                format!("{answer:?} should be {due:?}")
            })?;
        }
        Ok(())
    }

    async fn hang_up(&mut self) -> Verdict {
        let Some(call) = self.charged.pop() else {
            return Ok(());
        };
        let buyer = self.buyer(call.buyer).unwrap().id;
        self.books
            .ledger
            .store_undelivered(buyer, call.call_id, call.digest, "{}".into())
            .await
            .unwrap();
        self.retry(&call, true).await
    }

    async fn retry(&self, call: &Charged, is_free: bool) -> Verdict {
        let buyer = self.buyer(call.buyer).unwrap().id;
        let detail = || format!("call {}", call.call_id);
        if is_free {
            let Some(hold) = self.books.claim(buyer, call.digest).await else {
                return check(false, Fault::RetryChargedAgain, detail);
            };
            self.books
                .ledger
                .capture(hold, Micros::ZERO, self.books.sale(call.digest))
                .await
                .unwrap();
        }
        check(
            self.books.claim(buyer, call.digest).await.is_none(),
            Fault::RetryFreeTwice,
            detail,
        )
    }

    async fn reopen(&mut self, is_crash: bool) -> Verdict {
        self.running.clear();
        if is_crash {
            self.books.crash().await
        } else {
            self.books.restart().await
        }
        self.check_balances(Fault::BalanceChangedByRestart)?;
        for call in std::mem::take(&mut self.charged) {
            if !is_crash || self.now_ms() - call.at_ms < IN_DOUBT_MS {
                self.retry(&call, is_crash).await?;
            }
        }
        self.check_totals().await
    }
}
