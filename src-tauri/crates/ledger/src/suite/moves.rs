//! A payer's credit, moved from key to key.

use super::*;

pub const PAYER: PayerId = PayerId([1; 10]);
const OTHER_PAYER: PayerId = PayerId([2; 10]);
pub const CHAT: KeyHash = KeyHash([21; 16]);
const NEXT_CHAT: KeyHash = KeyHash([22; 16]);
const RECOVERED: KeyHash = KeyHash([23; 16]);
const BLOCKED: Terms = Terms {
    blocked: true,
    discount_percent: 0,
    daily_cap: None,
    free_per_minute: None,
    failed_per_minute: None,
    at_once: None,
};

impl Books {
    pub async fn pay_as(&self, payer: PayerId, key: KeyHash, id: &str, amount: i64) {
        let payment = Payment {
            rail: "custom".into(),
            provider_id: id.into(),
            charge_id: id.into(),
            checkout: Some(payer.new_checkout()),
            key,
            expected: Micros(amount),
            collected: Micros(amount),
            currency: DOLLARS.into(),
        };
        self.ledger.record_payment(payment).await.unwrap();
    }

    /// As a page asks for it, straight after it was shown.
    pub(super) async fn request(&self, payer: PayerId, key: KeyHash, amount: i64) -> UseCredit {
        let shown = self.ledger.payer_credit(payer, Some(key)).await.unwrap();
        UseCredit {
            payer,
            key,
            amount: Micros(amount),
            price: Micros(1),
            uses: Some(shown.uses),
        }
    }

    pub async fn use_credit(&self, payer: PayerId, key: KeyHash, amount: i64) -> CreditUse {
        let request = self.request(payer, key, amount).await;
        self.ledger.use_credit(request).await.unwrap()
    }

    pub fn balances<const N: usize>(&self, keys: [KeyHash; N]) -> [i64; N] {
        keys.map(|key| {
            let key = self.ledger.key(key);
            key.map_or(0, |key| key.buyer.funds().balance().0)
        })
    }

    fn buyer_of(&self, key: KeyHash) -> Buyer {
        self.ledger.key(key).unwrap().buyer
    }

    async fn spend(&self, key: KeyHash, price: i64) {
        let sold = self.sell(self.buyer_of(key).id, price, self.sale(REQUEST));
        sold.await.unwrap();
    }

    async fn recover_to(&self, key: KeyHash) -> Recovery {
        let checkout = PAYER.recovery_checkout();
        self.ledger.recover(checkout, key).await.unwrap()
    }

    async fn set_terms(&self, key: KeyHash, terms: Terms) {
        let changed = self.ledger.change_buyer(self.buyer_of(key).id, None, terms);
        changed.await.unwrap();
    }

    async fn refusal(&self, key: KeyHash, price: i64) -> Shortfall {
        let source = Source::Credit(self.buyer_of(key).id, Micros(price));
        match self.ledger.reserve(None, &[Some(source)]).await.unwrap() {
            Reserved::Refused(shortfall) => shortfall,
            other => panic!("{other:?}"),
        }
    }
}

async fn paid(new_backend: NewBackend) -> Books {
    let books = Books::new(new_backend).await;
    books.pay_as(PAYER, KEY, "p1", 500).await;
    books
}

fn short(available: i64) -> CreditUse {
    let available = Micros(available);
    CreditUse::Short { available }
}

pub async fn one_use_asked_for_many_times_at_once_moves_once(new_backend: NewBackend) {
    let books = paid(new_backend).await;
    let from_a_page = books.request(PAYER, CHAT, 100).await;
    let bare = UseCredit {
        key: NEXT_CHAT,
        uses: None,
        ..from_a_page
    };
    for request in [from_a_page, bare] {
        let answers = join_all((0..5).map(|_| books.ledger.use_credit(request))).await;
        let mut answers: Vec<_> = answers.into_iter().map(Result::unwrap).collect();
        books.wait(1);
        answers.push(books.ledger.use_credit(request).await.unwrap());
        answers.retain(|answer| *answer != CreditUse::Already(Micros(100)));
        assert_eq!(answers, [CreditUse::Moved(Micros(100))]);
    }
    assert_eq!(books.balances([KEY, CHAT, NEXT_CHAT]), [300, 100, 100]);

    books.spend(NEXT_CHAT, 100).await;
    let again = books.ledger.use_credit(bare).await.unwrap();
    assert_eq!(again, CreditUse::Moved(Micros(100)));
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn a_use_moves_only_the_payers_own_credit_that_is_neither_spent_nor_held(
    new_backend: NewBackend,
) {
    let books = paid(new_backend).await;
    books.pay_as(OTHER_PAYER, KEY, "p2", 900).await;
    let buyer = books.buyer().id;
    books.ledger.give_credit(buyer, Micros(50)).await.unwrap();
    books.spend(KEY, 150).await;
    let hold = books.hold(buyer, 300).await.unwrap();

    assert_eq!(books.use_credit(PayerId([9; 10]), CHAT, 1).await, short(0));
    assert_eq!(books.use_credit(PAYER, CHAT, 101).await, short(100));
    assert_eq!(books.use_credit(PAYER, CHAT, -1).await, short(100));
    assert!(books.ledger.key(CHAT).is_none());
    books.use_credit(PAYER, CHAT, 100).await;
    let charged = books.ledger.capture(hold, Micros(300), books.sale(REQUEST));
    assert_eq!(charged.await.unwrap().balance, Some(Micros(900)));
    assert_eq!(books.use_credit(PAYER, CHAT, 1).await, short(0));
    assert_eq!(books.use_credit(OTHER_PAYER, CHAT, 901).await, short(900));
}

pub async fn nothing_moves_from_a_blocked_revoked_or_indebted_buyer(new_backend: NewBackend) {
    let books = paid(new_backend).await;
    books.use_credit(PAYER, CHAT, 100).await;
    books.set_terms(KEY, BLOCKED).await;
    assert!(books.buyer_of(CHAT).is_blocked());
    assert_eq!(books.use_credit(PAYER, NEXT_CHAT, 1).await, short(0));
    assert_eq!(books.recover_to(RECOVERED).await, Recovery::NotAllowed);
    books.set_terms(KEY, Terms::default()).await;

    books.ledger.revoke(KEY).await.unwrap();
    assert_eq!(books.use_credit(PAYER, NEXT_CHAT, 101).await, short(100));
    assert_eq!(books.use_credit(PAYER, KEY, 1).await, CreditUse::NotAllowed);
    assert_eq!(books.ledger.take_back(PAYER, None).await.unwrap().0, 0);

    books.pay_as(OTHER_PAYER, CHAT, "p2", 200).await;
    books.spend(CHAT, 250).await;
    books.refund("p2", "r1", 200, DOLLARS).await;
    assert_eq!(books.balances([CHAT]), [-150]);
    assert_eq!(books.use_credit(PAYER, NEXT_CHAT, 1).await, short(0));
}

pub async fn a_payer_takes_back_what_is_unspent_and_nothing_of_the_keys_own(
    new_backend: NewBackend,
) {
    let books = paid(new_backend).await;
    books.use_credit(PAYER, CHAT, 100).await;
    books.use_credit(PAYER, NEXT_CHAT, 100).await;
    books.pay_as(OTHER_PAYER, CHAT, "p2", 700).await;
    books.spend(CHAT, 30).await;
    let credit = books.ledger.payer_credit(PAYER, Some(CHAT)).await.unwrap();
    let expected = PayerCredit {
        unspent: Micros(470),
        available: Micros(400),
        here: Micros(70),
        shared: Micros(170),
        shared_here: Micros(70),
        uses: 1,
    };
    assert_eq!(credit, expected);
    let uses = books.ledger.payer_uses(PAYER).await.unwrap();
    let uses: Vec<_> = uses.iter().map(|it| (it.key, it.unspent.0)).collect();
    assert_eq!(uses, [(NEXT_CHAT, 100), (CHAT, 70)]);

    let clicks = (0..2).map(|_| books.ledger.take_back(PAYER, Some(CHAT)));
    let returned = join_all(clicks).await.into_iter().map(Result::unwrap);
    assert_eq!(returned.sum::<Micros>(), Micros(70));
    assert_eq!(books.balances([KEY, CHAT, NEXT_CHAT]), [370, 700, 100]);
    assert_eq!(books.ledger.take_back(PAYER, None).await.unwrap().0, 100);
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn a_refund_takes_unspent_credit_wherever_it_is_and_bills_whoever_spent_the_rest(
    new_backend: NewBackend,
) {
    let books = paid(new_backend).await;
    books.pay_as(OTHER_PAYER, KEY, "p2", 900).await;
    books.use_credit(PAYER, CHAT, 400).await;
    books.use_credit(PAYER, NEXT_CHAT, 300).await;
    books.spend(NEXT_CHAT, 250).await;
    let balances = || books.balances([KEY, CHAT, NEXT_CHAT]);
    assert_eq!(balances(), [900, 200, 50]);

    let refundable = books.ledger.refundable(vec![PaymentId(1)]).await.unwrap();
    assert_eq!(refundable[0].unspent, Micros(250));
    assert_eq!(refundable[0].spendable.len(), 2);
    books.refund("p1", "r1", 250, DOLLARS).await;
    assert_eq!(balances(), [900, 0, 0]);
    books.refund("p1", "r2", 250, DOLLARS).await;
    assert_eq!(balances(), [900, 0, -250]);
    // What is left standing is as much as was unspent, whichever refund failed.
    books.take_back("p1", "r1", 250, DOLLARS, false, 1).await;
    assert_eq!(balances(), [900, 0, 0]);
    books.take_back("p1", "r2", 250, DOLLARS, false, 1).await;
    assert_eq!(balances(), [900, 200, 50]);
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn one_recovery_gathers_all_that_a_payer_paid_each_time_it_is_used(
    new_backend: NewBackend,
) {
    let books = paid(new_backend).await;
    books.pay_as(PAYER, CHAT, "p2", 200).await;
    books.use_credit(PAYER, NEXT_CHAT, 100).await;
    books.spend(NEXT_CHAT, 10).await;
    let moved = |total| Recovery::Moved(Micros(total));
    assert_eq!(books.recover_to(RECOVERED).await, moved(690));

    books.pay_as(PAYER, CHAT, "p3", 10).await;
    assert_eq!(books.recover_to(RECOVERED).await, moved(700));
    let keys = [KEY, CHAT, NEXT_CHAT, RECOVERED];
    assert_eq!(books.balances(keys), [0, 0, 0, 700]);
    books.use_credit(PAYER, CHAT, 100).await;
    books.ledger.take_back(PAYER, None).await.unwrap();
    assert_eq!(books.balances(keys), [0, 0, 0, 700]);

    let [replacement, next] = [KeyHash([24; 16]), KeyHash([25; 16])];
    let replaced = books.ledger.replace_key(RECOVERED, replacement);
    assert!(replaced.await.unwrap());
    assert_eq!(books.recover_to(next).await, Recovery::NothingLeft);
    books.pay_as(PAYER, CHAT, "p4", 40).await;
    assert_eq!(books.recover_to(next).await, moved(40));
    assert_eq!(books.balances([replacement]), [700]);
}

pub async fn keys_funded_only_by_moves_share_the_first_buyers_caps(new_backend: NewBackend) {
    let mut books = paid(new_backend).await;
    books.use_credit(PAYER, CHAT, 100).await;
    books.use_credit(PAYER, NEXT_CHAT, 100).await;
    let terms = Terms {
        daily_cap: Some(Micros(50)),
        discount_percent: 20,
        ..Terms::default()
    };
    books.set_terms(KEY, terms).await;
    books.spend(KEY, 10).await;
    books.spend(CHAT, 20).await;
    books.crash().await;

    let chat = books.buyer_of(NEXT_CHAT);
    assert_eq!(chat.allowance_holder(), &*books.buyer().public_id);
    assert_eq!(chat.terms_in_force().discount_percent, 0);
    for key in [KEY, NEXT_CHAT] {
        let refusal = books.refusal(key, 21).await;
        assert_eq!(refusal, Shortfall::DailyCap(Micros(50)));
    }
    let hold = books.hold(chat.id, 20).await.unwrap();
    let refusal = books.refusal(CHAT, 1).await;
    assert_eq!(refusal, Shortfall::DailyCapHeld(Micros(50)));
    books.ledger.release(hold);

    books.pay_as(OTHER_PAYER, NEXT_CHAT, "p2", 10).await;
    assert!(books.buyer_of(NEXT_CHAT).first.is_none());
    books.spend(NEXT_CHAT, 60).await;
    books.spend(CHAT, 20).await;
}

pub async fn a_buyers_own_caps_hold_beside_the_owners_and_outlast_a_crash(new_backend: NewBackend) {
    let mut books = paid(new_backend).await;
    books.use_credit(PAYER, CHAT, 100).await;
    let caps = Caps {
        per_day: Some(Micros(30)),
        per_call: Some(Micros(20)),
    };
    books.ledger.set_caps(books.buyer().id, caps).await.unwrap();
    books.set_terms(KEY, Terms::default()).await;
    books.crash().await;

    let own = |kind, cap| {
        let cap = Micros(cap);
        Shortfall::OwnCap(OwnCap { kind, cap })
    };
    let call = OwnCapKind::Call { price: Micros(21) };
    assert_eq!(books.refusal(KEY, 21).await, own(call, 20));
    books.spend(CHAT, 100).await;
    let hold = books.hold(books.buyer().id, 20).await.unwrap();
    assert_eq!(books.refusal(KEY, 11).await, own(OwnCapKind::DayHeld, 30));
    books.ledger.release(hold);
    books.spend(KEY, 20).await;
    assert_eq!(books.refusal(KEY, 11).await, own(OwnCapKind::Day, 30));
    books.wait(DAY_MS);
    books.spend(KEY, 11).await;
}

pub async fn a_payer_can_use_credit_only_so_often_in_a_day(new_backend: NewBackend) {
    let books = paid(new_backend).await;
    let first = books.request(PAYER, CHAT, 1).await;
    let uses = (0..=MAX_MOVES_PER_DAY).map(|number| {
        let key = KeyHash::of(&number.to_string());
        books.ledger.use_credit(UseCredit { key, ..first })
    });
    let answers = join_all(uses).await.into_iter().map(Result::unwrap);
    let refused: Vec<_> = answers
        .filter(|answer| *answer != CreditUse::Moved(Micros(1)))
        .collect();
    assert_eq!(refused, [CreditUse::TooMany]);
    let returned = books.ledger.take_back(PAYER, None).await.unwrap();
    assert_eq!(returned.0, MAX_MOVES_PER_DAY);
    books.wait(DAY_MS);
    let next_day = books.use_credit(PAYER, CHAT, 1).await;
    assert_eq!(next_day, CreditUse::Moved(Micros(1)));
}

pub async fn a_statement_names_each_change_and_adds_up_on_a_page_of_any_length(
    new_backend: NewBackend,
) {
    let books = paid(new_backend).await;
    let buyer = books.buyer().id;
    books.wait(1);
    books.ledger.give_credit(buyer, Micros(5)).await.unwrap();
    let call = books.buy(20, REQUEST).await.unwrap().call_id;
    books.ledger.refund_call(call).await.unwrap();
    books.wait(1);
    books.spend(KEY, 105).await;
    books.use_credit(PAYER, CHAT, 100).await;
    books.wait(1);
    books.refund("p1", "r1", 500, DOLLARS).await;
    books.wait(1);
    books.take_back("p1", "r1", 500, DOLLARS, false, 1).await;
    books.wait(1);
    books.recover_to(RECOVERED).await;
    books.wait(1);
    books.pay_as(PAYER, KEY, "p2", 7).await;

    let name = |line: &Line| match &line.kind {
        LineKind::Payment { rail } => format!("{rail} {}", line.amount.0),
        LineKind::Gift => format!("gift {}", line.amount.0),
        LineKind::Call(call) => format!("{} {}", call.product.name, line.amount.0),
        LineKind::CallRefund(call) => format!("call {call} back {}", line.amount.0),
        LineKind::Refund => format!("refund {}", line.amount.0),
        LineKind::RefundUndone => format!("undone {}", line.amount.0),
        LineKind::Move(kind) => format!("{kind:?} {}", line.amount.0),
    };
    let all = [
        "custom 7",
        "Recovery -300",
        "undone 400",
        "refund -400",
        "Use -100",
        "find -105",
        "call 1 back 20",
        "find -20",
        "gift 5",
        "custom 500",
    ];
    for limit in 0..=all.len() {
        let statement = books.ledger.statement(buyer, limit as u32).await.unwrap();
        let lines: Vec<_> = statement.lines.iter().map(name).collect();
        assert_eq!(lines, all[..limit]);
        assert_eq!(statement.earlier.is_some(), limit < all.len());
        let shown: Micros = statement.lines.iter().map(|line| line.amount).sum();
        assert_eq!(shown + statement.earlier.unwrap_or_default(), Micros(7));
    }
}

pub async fn someone_who_moves_credit_to_anothers_key_cannot_tie_it_to_their_own_buyer(
    new_backend: NewBackend,
) {
    let books = paid(new_backend).await;
    let theirs = KeyHash([30; 16]);
    books.pay_as(OTHER_PAYER, theirs, "p2", 500).await;
    let follows = |key| books.buyer_of(CHAT).limited_as() == books.buyer_of(key).id;

    books.use_credit(OTHER_PAYER, CHAT, 1).await;
    books.ledger.take_back(OTHER_PAYER, None).await.unwrap();
    assert!(books.buyer_of(CHAT).is_like_a_stranger() && !follows(theirs));
    books.set_terms(theirs, BLOCKED).await;
    books.use_credit(PAYER, CHAT, 100).await;
    assert!(follows(KEY) && !books.buyer_of(CHAT).is_blocked());
    books.set_terms(theirs, Terms::default()).await;

    books.use_credit(OTHER_PAYER, CHAT, 99).await;
    assert!(follows(KEY));
    books.use_credit(OTHER_PAYER, CHAT, 2).await;
    books.ledger.take_back(OTHER_PAYER, None).await.unwrap();
    assert!(follows(KEY));

    // With more of their credit on it, their block stops the key, but keeps nobody else's credit.
    books.use_credit(OTHER_PAYER, CHAT, 200).await;
    books.set_terms(theirs, BLOCKED).await;
    assert_eq!(books.ledger.take_back(PAYER, None).await.unwrap().0, 100);
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn a_take_back_never_returns_what_a_payer_has_rescued_from_anothers_key(
    new_backend: NewBackend,
) {
    let books = paid(new_backend).await;
    let own = KeyHash([30; 16]);
    let request = books.request(PAYER, own, 500).await;
    books.ledger.bring_credit(request).await.unwrap();
    books.use_credit(PAYER, CHAT, 500).await;
    books.use_credit(PAYER, NEXT_CHAT, 100).await;

    assert_eq!(books.ledger.take_back(PAYER, None).await.unwrap().0, 500);
    assert_eq!(books.ledger.take_back(PAYER, Some(own)).await.unwrap().0, 0);
    assert_eq!(books.balances([KEY, own, CHAT, NEXT_CHAT]), [0, 500, 0, 0]);
}

pub async fn credit_cannot_be_split_up_to_multiply_the_rows_of_later_moves(
    new_backend: NewBackend,
) {
    let books = paid(new_backend).await;
    let dust = UseCredit {
        price: Micros(10),
        ..books.request(PAYER, CHAT, 9).await
    };
    assert_eq!(books.ledger.use_credit(dust).await.unwrap(), short(500));

    for _ in 0..20 {
        books.use_credit(PAYER, CHAT, 1).await;
    }
    let entries = async || books.ledger.audit().await.unwrap().entries;
    let before = entries().await;
    books.ledger.take_back(PAYER, None).await.unwrap();
    books.use_credit(PAYER, NEXT_CHAT, 500).await;
    assert_eq!(entries().await, before + 4);
    assert_eq!(books.problems().await, [""; 0]);
}

/// A frozen ledger refuses whatever reaches its writer.
pub async fn requests_that_can_move_nothing_do_not_reach_the_writer(new_backend: NewBackend) {
    let books = paid(new_backend).await;
    books.ledger.freeze(true).await;
    let code = OTHER_PAYER.recovery_checkout();
    let recovery = books.ledger.recover(code, RECOVERED).await.unwrap();
    assert_eq!(recovery, Recovery::NothingLeft);
    assert_eq!(books.use_credit(OTHER_PAYER, CHAT, 1).await, short(0));
    assert_eq!(books.ledger.take_back(PAYER, None).await.unwrap().0, 0);
}

pub async fn the_refund_of_a_wallets_call_is_no_payers_to_take_back(new_backend: NewBackend) {
    let books = paid(new_backend).await;
    books.use_credit(PAYER, CHAT, 100).await;
    books.spend(CHAT, 100).await;
    let intent = books.intent(CHAT, 40, REQUEST);
    let id = books.ledger.begin_settlement(intent).await.unwrap().id;
    let transaction = "0x1".into();
    let settled = books
        .ledger
        .end_settlement(id, Ending::Settled { transaction });
    let call = settled.await.unwrap().call_id.unwrap();
    books.ledger.refund_call(call).await.unwrap();

    assert_eq!(books.ledger.take_back(PAYER, None).await.unwrap().0, 0);
    assert_eq!(books.balances([KEY, CHAT]), [400, 40]);
    assert_eq!(books.problems().await, [""; 0]);
}
