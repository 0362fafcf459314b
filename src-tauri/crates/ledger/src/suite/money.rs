//! Payments, holds and charges.

use super::*;

pub async fn one_payment_reported_many_times_at_once_is_credited_once(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    let outcomes = join_all((0..5).map(|_| books.pay("p1", 100, 100, "USD"))).await;
    assert_eq!(
        outcomes
            .iter()
            .filter(|outcome| **outcome == Recorded::Credited)
            .count(),
        1
    );
    assert_eq!((books.balance(), books.ledger.buyers().len()), (100, 1));
}

pub async fn holds_never_overspend(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    books.pay("p1", 100, 100, "USD").await;
    let receipts = join_all((0..50).map(|_| books.buy(10, REQUEST))).await;
    assert_eq!(
        (receipts.iter().flatten().count(), books.balance()),
        (10, 0)
    );
}

pub async fn refunds_count_once_in_any_order_and_never_exceed_the_payment(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    books.refund("p1", "r1", 20, "USD").await;
    books.pay("p1", 100, 100, "USD").await;
    books.refund("p1", "r2", 30, "USD").await;
    books.refund("p1", "r2", 30, "USD").await;
    assert_eq!(books.balance(), 50);

    books.buy(40, REQUEST).await.unwrap();
    books.refund("p1", "r3", 999, "USD").await;
    let totals = books.ledger.totals().await.unwrap();
    assert_eq!(
        (
            books.balance(),
            totals.tally.received.0,
            totals.tally.earned.0,
            totals.unspent.0
        ),
        (-40, 0, 0, 0)
    );
    assert!(books.buy(1, REQUEST).await.is_none());
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn a_refund_that_fails_gives_the_credit_back_in_whatever_order_it_is_reported(
    new_backend: NewBackend,
) {
    for reports in [
        [(true, 1), (false, 2), (true, 1)],
        [(false, 2), (true, 1), (true, 2)],
    ] {
        let books = Books::new(new_backend).await;
        books.pay("p1", 100, 100, "USD").await;
        books.buy(70, REQUEST).await;
        for (stands, as_of_seconds) in reports {
            books
                .take_back("p1", "r1", 100, "USD", stands, as_of_seconds)
                .await;
        }
        let totals = books.ledger.totals().await.unwrap();
        assert_eq!(
            (books.balance(), totals.tally.earned.0, totals.debt.0),
            (30, 70, 0)
        );
        assert_eq!(books.problems().await, [""; 0]);
    }
}

pub async fn a_recovery_moves_only_its_own_payments_credit_and_later_refunds_follow_it(
    new_backend: NewBackend,
) {
    let books = Books::new(new_backend).await;
    books.pay("p1", 100, 100, "USD").await;
    books.pay("p2", 500, 500, "USD").await;
    books.buy(30, REQUEST).await;
    let (checkout, new_key) = (CheckoutId([b'1'; 16]), KeyHash([8; 16]));
    for _ in 0..2 {
        assert_eq!(
            books.ledger.recover(checkout, new_key).await.unwrap(),
            Recovery::Moved(Micros(70))
        );
    }
    let recovered = || books.ledger.key(new_key).unwrap().buyer.funds().balance().0;
    assert_eq!((books.balance(), recovered()), (500, 70));

    books.refund("p1", "r1", 100, "USD").await;
    assert_eq!((books.balance(), recovered()), (470, 0));
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn a_returned_call_goes_back_once_to_where_it_came_from(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    books.issue(4).await;
    books.pay("p1", 100, 100, "USD").await;
    let call_id = books.buy(10, REQUEST).await.unwrap().call_id;
    assert_eq!(
        books.ledger.refund_call(call_id).await.unwrap(),
        CallRefunded::Credited(Micros(10))
    );
    assert_eq!(
        books.ledger.refund_call(call_id).await.unwrap(),
        CallRefunded::Already
    );
    let funds = books.buyer().funds();
    assert_eq!(
        (
            funds.credit.0,
            funds.gift.0,
            books.ledger.totals().await.unwrap().tally.earned.0
        ),
        (100, 4, 0)
    );
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn a_payment_that_differs_from_its_checkout_waits_for_the_owner(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    assert_eq!(books.pay("p1", 100, 90, "USD").await, Recorded::Held);
    assert_eq!(books.pay("p2", 100, 100, "EUR").await, Recorded::Held);
    books.refund("p2", "r1", 50, "EUR").await;
    assert_eq!(
        (
            books.balance(),
            books.ledger.totals().await.unwrap().held_payments
        ),
        (0, 2)
    );

    assert_eq!(
        books
            .ledger
            .accept_payment(PaymentId(1), None)
            .await
            .unwrap(),
        Acceptance::Credited
    );
    assert_eq!(
        books
            .ledger
            .accept_payment(PaymentId(1), None)
            .await
            .unwrap(),
        Acceptance::NotHeld
    );
    assert_eq!(
        books
            .ledger
            .accept_payment(PaymentId(2), None)
            .await
            .unwrap(),
        Acceptance::NeedsAmount {
            currency: "EUR".into()
        }
    );
    books
        .ledger
        .accept_payment(PaymentId(2), Some(Micros(120)))
        .await
        .unwrap();
    assert_eq!(books.balance(), 90 + 60);
}

pub async fn a_failed_commit_charges_nothing_and_releases_the_hold(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    books.pay("p1", 10, 10, "USD").await;
    books.backend.fail_commits(true).await;
    let hold = books.hold(books.buyer().id, 10).await.unwrap();
    assert!(
        books
            .ledger
            .capture(hold, Micros(10), books.sale(REQUEST))
            .await
            .is_err()
    );
    assert_eq!(books.balance(), 10);

    books.backend.fail_commits(false).await;
    assert_eq!(books.buy(10, REQUEST).await.unwrap().call_id, CallId(1));
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn only_calls_of_the_five_seconds_before_a_crash_run_free(new_backend: NewBackend) {
    let mut books = Books::new(new_backend).await;
    books.pay("p1", 100, 100, "USD").await;
    let [old, recent, last] = [1, 2, 3].map(|byte| Digest([byte; 16]));
    books.buy(1, old).await;
    books.wait(1);
    books.buy(1, recent).await;
    books.wait(4999);
    books.buy(1, last).await;
    books.crash().await;
    assert!(!books.is_free(old).await);
    assert!(books.is_free(recent).await);
    assert!(books.is_free(last).await);

    books.buy(1, old).await;
    books.restart().await;
    assert!(!books.is_free(old).await);
}

pub async fn a_capture_takes_at_most_what_was_reserved_and_only_once(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    books.pay("p1", 100, 100, "USD").await;
    let buyer = books.buyer().id;
    let capture = |hold, amount| {
        books
            .ledger
            .capture(hold, Micros(amount), books.sale(REQUEST))
    };

    let hold = books.hold(buyer, 100).await.unwrap();
    assert!(matches!(capture(hold, 101).await, Err(Error::NotReserved)));
    let hold = books.hold(buyer, 100).await.unwrap();
    assert_eq!(capture(hold, 30).await.unwrap().charged, Micros(30));
    assert!(matches!(capture(hold, 30).await, Err(Error::NotReserved)));

    books.ledger.release(hold);
    assert!(books.hold(buyer, 71).await.is_none());
    assert!(books.hold(buyer, 70).await.is_some());
    assert_eq!(books.problems().await, [""; 0]);
}

pub async fn a_reservation_takes_the_first_source_that_has_enough(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    books.pay("p1", 100, 100, "USD").await;
    let buyer = books.buyer().id;
    let call = books.buy(10, REQUEST).await.unwrap().call_id;
    books
        .ledger
        .store_undelivered(buyer, call, REQUEST, "{}".into())
        .await
        .unwrap();
    let attempt = Attempt {
        buyer: Some(buyer),
        ..attempt_at(REQUEST)
    };
    let share = Share {
        subject: REQUEST,
        amount: 1,
        limit: 1,
    };
    let sources = [
        None,
        Some(Source::Quotas(vec![share])),
        Some(Source::Credit(buyer, Micros(90))),
    ];
    // The free retry comes before any source, and is given here as the place of the empty one.
    let reserve = async || match books
        .ledger
        .reserve(Some(&attempt), &sources)
        .await
        .unwrap()
    {
        Reserved::Owed { hold, .. } => Some((hold, 0)),
        Reserved::Funded { hold, source } => Some((hold, source)),
        _ => None,
    };

    let holds = [
        reserve().await.unwrap(),
        reserve().await.unwrap(),
        reserve().await.unwrap(),
    ];
    assert_eq!(holds.map(|(_, source)| source), [0, 1, 2]);
    assert_eq!(reserve().await, None);
    for (hold, source) in holds {
        books.ledger.release(hold);
        assert_eq!(reserve().await.unwrap().1, source);
    }
}

pub async fn a_daily_cap_counts_charges_holds_and_wallets(new_backend: NewBackend) {
    let books = Books::new(new_backend).await;
    books.pay("p1", 100, 100, "USD").await;
    let buyer = books.buyer().id;
    let terms = Terms {
        daily_cap: Some(Micros(30)),
        ..Terms::default()
    };
    books.ledger.change_buyer(buyer, None, terms).await.unwrap();
    let reserve = async |source| match books.ledger.reserve(None, &[Some(source)]).await.unwrap() {
        Reserved::Refused(shortfall) => Err(shortfall),
        _ => Ok(()),
    };

    books.buy(10, REQUEST).await.unwrap();
    assert!(reserve(Source::Credit(buyer, Micros(10))).await.is_ok());
    assert!(
        reserve(Source::Wallet(Some(buyer), Micros(10)))
            .await
            .is_ok()
    );
    assert_eq!(
        reserve(Source::Credit(buyer, Micros(1))).await,
        Err(Shortfall::DailyCapHeld(Micros(30)))
    );
    assert_eq!(
        reserve(Source::Credit(buyer, Micros(21))).await,
        Err(Shortfall::DailyCap(Micros(30)))
    );
    books.wait(DAY_MS);
    assert!(reserve(Source::Credit(buyer, Micros(10))).await.is_ok());
}

pub async fn a_quota_that_was_given_away_stays_used_after_a_crash(new_backend: NewBackend) {
    let mut books = Books::new(new_backend).await;
    let source = Source::Quotas(vec![Share {
        subject: REQUEST,
        amount: 2,
        limit: 5,
    }]);
    let given = books
        .ledger
        .set_aside(source.clone())
        .await
        .unwrap()
        .unwrap();
    books
        .ledger
        .give_away(given, books.product.clone(), Micros(1), None)
        .await
        .unwrap();
    assert!(books.ledger.set_aside(source).await.unwrap().is_some());
    assert_eq!(books.ledger.used_today(REQUEST), 4);
    books.crash().await;
    assert_eq!(books.ledger.used_today(REQUEST), 2);
}
