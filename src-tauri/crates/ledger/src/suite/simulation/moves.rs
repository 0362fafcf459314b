//! Random histories in which payers move credit about, while it is spent, refunded and disputed.
//!
//! The model knows only what each payer paid and each key spent. That is enough to say what every
//! balance must be once all payments have gone back, wherever their credit went.

use super::*;

const STEPS: usize = 250;
const PAYERS: usize = 3;
const KEYS: usize = 8;

struct Paid {
    payer: usize,
    amount: i64,
    refunded: i64,
    /// Standing refunds, by their ids.
    refunds: Vec<(String, i64)>,
}

struct Running {
    key: usize,
    price: i64,
    hold: Hold,
}

struct History {
    books: Books,
    random: StdRng,
    payments: Vec<Paid>,
    spent: [i64; KEYS],
    running: Vec<Running>,
    /// How many moves took place, so that a history which moves nothing fails.
    moves: usize,
}

fn payer_of(number: usize) -> PayerId {
    PayerId([number as u8; 10])
}

impl History {
    fn balances(&self) -> [i64; KEYS] {
        self.books.balances(std::array::from_fn(key_of))
    }

    async fn step(&mut self, step: usize) {
        self.books.wait(self.random.random_range(0..3));
        let payer = self.random.random_range(0..PAYERS);
        let key = self.random.random_range(0..KEYS);
        let amount = self.random.random_range(1..60);
        match self.random.random_range(0..20) {
            0 if self.random.random_ratio(1, 3) => {
                self.running.clear();
                self.books.crash().await;
            }
            0..3 => self.pay(payer, key % 4, 3 * amount).await,
            3..7 => self.start_call(key, amount).await,
            7..10 => self.end_calls().await,
            10..12 => self.refund(format!("r{step}"), amount).await,
            12 => self.fail_refund().await,
            _ => self.move_credit(payer, key, amount).await,
        }
    }

    async fn pay(&mut self, payer: usize, key: usize, amount: i64) {
        let id = self.payments.len().to_string();
        let paying = self.books.pay_as(payer_of(payer), key_of(key), &id, amount);
        paying.await;
        self.payments.push(Paid {
            payer,
            amount,
            refunded: 0,
            refunds: Vec::new(),
        });
    }

    async fn start_call(&mut self, key: usize, price: i64) {
        if let Some(known) = self.books.ledger.key(key_of(key))
            && let Some(hold) = self.books.hold(known.buyer.id, price).await
        {
            self.running.push(Running { key, price, hold });
        }
    }

    async fn end_calls(&mut self) {
        for Running { key, price, hold } in std::mem::take(&mut self.running) {
            let sale = self.books.sale(REQUEST);
            let charged = self.books.ledger.capture(hold, Micros(price), sale);
            charged.await.unwrap();
            self.spent[key] += price;
        }
    }

    /// A refund of no more than is said to be unspent must put nobody in debt.
    async fn refund(&mut self, id: String, amount: i64) {
        if self.payments.is_empty() {
            return;
        }
        let number = self.random.random_range(0..self.payments.len());
        let before = self.balances();
        let ids = vec![PaymentId(number as i64 + 1)];
        let unspent = self.books.ledger.refundable(ids).await.unwrap()[0].unspent;
        let paid = &mut self.payments[number];
        let amount = amount.min(paid.amount - paid.refunded);
        paid.refunded += amount;
        paid.refunds.push((id.clone(), amount));
        let charge = number.to_string();
        self.books.refund(&charge, &id, amount, DOLLARS).await;
        if amount <= unspent.0 {
            for (after, before) in self.balances().into_iter().zip(before) {
                assert!(after >= before.min(0), "a refund of unspent credit");
            }
        }
    }

    async fn fail_refund(&mut self) {
        let mut payments = self.payments.iter_mut().enumerate();
        let Some((number, paid)) = payments.find(|(_, paid)| !paid.refunds.is_empty()) else {
            return;
        };
        let (id, amount) = paid.refunds.remove(0);
        paid.refunded -= amount;
        let charge = number.to_string();
        let failing = self
            .books
            .take_back(&charge, &id, amount, DOLLARS, false, 1);
        failing.await;
    }

    /// Two moves share a commit, which may fail.
    async fn move_credit(&mut self, payer: usize, key: usize, amount: i64) {
        let is_failing = self.random.random_ratio(1, 15);
        let second_kind = self.random.random_range(0..6);
        let other_key = key_of(self.random.random_range(0..KEYS));
        let payer = payer_of(payer);
        let before = self.balances();
        let Books {
            ledger, backend, ..
        } = &self.books;
        if is_failing {
            backend.fail_commits(true).await;
        }
        let first = self.books.request(payer, key_of(key), amount).await;
        let second = async {
            let key = other_key;
            match second_kind {
                0 => ledger.recover(payer.new_checkout(), key).await.map(drop),
                1 => ledger.take_back(payer, None).await.map(drop),
                2 => ledger.take_back(payer, Some(key)).await.map(drop),
                3 => {
                    let request = UseCredit { key, ..first };
                    ledger.bring_credit(request).await.map(drop)
                }
                _ => {
                    let request = UseCredit { key, ..first };
                    ledger.use_credit(request).await.map(drop)
                }
            }
        };
        let (first, second) = futures_util::future::join(ledger.use_credit(first), second).await;
        if is_failing {
            backend.fail_commits(false).await;
            assert_eq!(self.balances(), before, "a failed commit");
            return;
        }
        second.unwrap();
        self.moves += usize::from(matches!(first.unwrap(), CreditUse::Moved(_)));
        for (key, after) in self.balances().into_iter().enumerate() {
            let calls = self.running.iter().filter(|call| call.key == key);
            let held: i64 = calls.map(|call| call.price).sum();
            assert!(after >= before[key].min(held), "a move of held credit");
        }
    }

    /// All credit is some payer's, and nobody's is more than they paid.
    async fn check(&self) {
        let kept = |paid: &Paid| paid.amount - paid.refunded;
        let balances = self.balances();
        let received: i64 = self.payments.iter().map(kept).sum();
        let spent: i64 = self.spent.iter().sum();
        assert_eq!(balances.iter().sum::<i64>(), received - spent);

        let mut unspent = 0;
        for payer in 0..PAYERS {
            let credit = self.books.ledger.payer_credit(payer_of(payer), None);
            let credit = credit.await.unwrap().unspent.0;
            let own = self.payments.iter().filter(|paid| paid.payer == payer);
            assert!(credit <= own.map(kept).sum());
            unspent += credit;
        }
        assert_eq!(unspent, balances.iter().map(|it| it.max(&0)).sum::<i64>());
    }

    async fn dispute_everything(&self, stands: bool) {
        for (number, paid) in self.payments.iter().enumerate() {
            let dispute = Refund {
                rail: "custom".into(),
                charge_id: number.to_string(),
                provider_id: "dispute".into(),
                amount: Micros(paid.amount),
                currency: DOLLARS.into(),
                is_dispute: true,
                stands,
                as_of_seconds: 0,
                fee: Micros::ZERO,
            };
            self.books.ledger.record_refund(dispute).await.unwrap();
        }
    }
}

pub async fn run(new_backend: NewBackend, seed: u64) {
    let mut history = History {
        books: Books::new(new_backend).await,
        random: StdRng::seed_from_u64(seed),
        payments: Vec::new(),
        spent: [0; KEYS],
        running: Vec::new(),
        moves: 0,
    };
    for step in 0..STEPS {
        history.step(step).await;
        history.check().await;
    }
    history.end_calls().await;
    assert!(history.moves > 10, "seed {seed}");

    let before = history.balances();
    history.dispute_everything(true).await;
    let owed = history.spent.map(|spent| -spent);
    assert_eq!(history.balances(), owed, "seed {seed}");
    history.dispute_everything(false).await;
    assert_eq!(history.balances(), before, "seed {seed}");

    let ledger = &history.books.ledger;
    for buyer in ledger.buyers() {
        let statement = ledger.statement(buyer.id, 10_000).await.unwrap();
        let sum: Micros = statement.lines.iter().map(|line| line.amount).sum();
        assert_eq!(sum, buyer.funds().balance(), "seed {seed}");
    }
    assert_eq!(history.books.problems().await, [""; 0], "seed {seed}");
}
