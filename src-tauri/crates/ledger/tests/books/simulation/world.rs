//! Buyers, providers, wallets, the owner, the clock and the disk, each acting at random on one ledger.

use rand::seq::{IndexedRandom, IteratorRandom};

use super::*;

/// A call charged this soon before a crash may not have been answered, so its retry must be free.
const IN_DOUBT_MS: i64 = 5000;

/// Fails the COMMIT itself, after every statement has gone well.
const BREAK_DISK: &str = "CREATE TABLE fault (buyer REFERENCES buyers DEFERRABLE INITIALLY DEFERRED);
    CREATE TRIGGER fail_money AFTER INSERT ON entries BEGIN INSERT INTO fault VALUES (-1); END;
    CREATE TRIGGER fail_intents AFTER INSERT ON settlements BEGIN INSERT INTO fault VALUES (-1); END";
const MEND_DISK: &str = "DROP TRIGGER fail_money; DROP TRIGGER fail_intents; DROP TABLE fault";

struct Charged {
    buyer: usize,
    digest: Digest,
    call_id: i64,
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

fn check(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint()) }
}

impl World {
    pub async fn new(seed: u64) -> World {
        let (model, checkouts, running, charged) = Default::default();
        let (books, random) = (Books::new().await, StdRng::seed_from_u64(seed));
        World {
            books,
            model,
            random,
            price: 100,
            is_disk_broken: false,
            checkouts,
            running,
            charged,
            steps: 0,
        }
    }

    pub async fn step(&mut self) -> Result<(), String> {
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
            30..33 if !self.running.is_empty() => drop(self.running.remove(0)),
            33..60 => self.start_call()?,
            _ => self.commit().await?,
        }
        let purses: [_; BUYERS] = std::array::from_fn(|index| {
            let funds = self
                .buyer(index)
                .map(|buyer| buyer.funds())
                .unwrap_or_default();
            model::Purse {
                paid: (funds.credit + funds.debt).0,
                gift: funds.gift.0,
            }
        });
        check(purses == self.model.purses, || {
            format!("{purses:?} should be {:?}", self.model.purses)
        })
    }

    pub async fn check_totals(&self) -> Result<(), String> {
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
        let mut pairs = self.model.totals().into_iter().zip(found);
        pairs.try_for_each(|((name, due), found)| {
            check(found == due, || format!("{name} is {found}, not {due}"))
        })
    }

    fn buyer(&self, index: usize) -> Option<Arc<Buyer>> {
        self.books
            .ledger
            .key(key_of(index))
            .map(|key| key.buyer.clone())
    }

    fn now_ms(&self) -> i64 {
        self.books.now_ms.load(Ordering::SeqCst)
    }

    async fn toggle_disk(&mut self) {
        self.is_disk_broken = !self.is_disk_broken;
        self.books
            .tamper(if self.is_disk_broken {
                BREAK_DISK
            } else {
                MEND_DISK
            })
            .await;
    }

    fn start_call(&mut self) -> Result<(), String> {
        let (buyer, digest) = (
            self.random.random_range(0..BUYERS),
            Digest(self.random.random()),
        );
        let held = self
            .running
            .iter()
            .filter(|call| call.buyer == buyer)
            .map(|call| call.hold.price().0);
        let free =
            self.model.purses[buyer].paid + self.model.purses[buyer].gift - held.sum::<i64>();
        let hold = self
            .buyer(buyer)
            .and_then(|buyer| buyer.hold(Micros(self.price), self.now_ms()).ok());
        check(hold.is_some() == (free >= self.price), || {
            format!("a call at {} with {free} free", self.price)
        })?;
        self.running.extend(hold.map(|hold| Call {
            buyer,
            digest,
            hold,
        }));
        Ok(())
    }

    /// Providers repeat themselves and report out of order, so any checkout can come up at any time.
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
            8 => Write::Gift(buyer, known?, amount / 10),
            9 => Write::Intend(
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

    async fn commit(&mut self) -> Result<(), String> {
        let writes: Vec<_> = (0..self.random.random_range(1..8))
            .filter_map(|_| self.pick_write())
            .collect();
        for outcome in join_all(writes.into_iter().map(|write| write.run(&self.books))).await {
            match outcome {
                Err(error) => check(self.is_disk_broken, || error.to_string())?,
                Ok(done) => {
                    check(done.agrees_with(&mut self.model), || {
                        format!("unexpected {done:?}")
                    })?;
                    if let Done::Charged(buyer, digest, _, Receipt { call_id, .. }) = done {
                        self.charged.push(Charged {
                            buyer,
                            digest,
                            call_id,
                            at_ms: self.now_ms(),
                        });
                    }
                }
            }
        }
        Ok(())
    }

    async fn give_back(&mut self) -> Result<(), String> {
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
            let Ok(answer) = self.books.ledger.return_call(call).await else {
                return check(self.is_disk_broken, || "a return failed".into());
            };
            let due = self
                .model
                .give_back(call)
                .map_or(Return::Already, |price| Return::Credited(Micros(price)));
            check(answer == due, || format!("{answer:?} should be {due:?}"))?;
        }
        Ok(())
    }

    async fn hang_up(&mut self) -> Result<(), String> {
        let Some(call) = self.charged.pop() else {
            return Ok(());
        };
        self.books
            .ledger
            .owe(
                self.buyer(call.buyer).unwrap(),
                call.call_id,
                call.digest,
                "{}".into(),
            )
            .await
            .unwrap();
        self.retry(&call, true).await
    }

    async fn retry(&self, call: &Charged, is_free: bool) -> Result<(), String> {
        let claim = || {
            self.books
                .ledger
                .claim(&self.buyer(call.buyer).unwrap(), call.digest)
        };
        if is_free {
            let claim =
                claim().ok_or_else(|| format!("call {} would be paid for twice", call.call_id))?;
            self.books
                .ledger
                .redeem(claim, self.books.sale(call.digest))
                .await
                .unwrap();
        }
        check(claim().is_none(), || {
            format!("call {} could be repeated free", call.call_id)
        })
    }

    async fn reopen(&mut self, is_crash: bool) -> Result<(), String> {
        self.running.clear();
        if is_crash {
            self.books.crash().await
        } else {
            self.books.restart().await
        }
        for call in std::mem::take(&mut self.charged) {
            if !is_crash || self.now_ms() - call.at_ms < IN_DOUBT_MS {
                self.retry(&call, is_crash).await?;
            }
        }
        self.check_totals().await
    }
}
