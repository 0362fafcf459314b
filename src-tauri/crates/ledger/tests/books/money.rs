//! Payments, charges, retries and the audit.

use super::*;

#[tokio::test]
async fn one_payment_reported_many_times_at_once_is_credited_once() {
    let books = Books::new().await;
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

#[tokio::test]
async fn holds_never_overspend() {
    let books = Books::new().await;
    books.pay("p1", 100, 100, "USD").await;
    let receipts = join_all((0..50).map(|_| books.buy(10, REQUEST))).await;
    assert_eq!(
        (receipts.iter().flatten().count(), books.balance()),
        (10, 0)
    );
}

#[tokio::test]
async fn refunds_count_once_in_any_order_and_never_exceed_the_payment() {
    let books = Books::new().await;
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

#[tokio::test]
async fn a_refund_that_fails_gives_the_credit_back_in_whatever_order_it_is_reported() {
    for reports in [
        [(true, 1), (false, 2), (true, 1)],
        [(false, 2), (true, 1), (true, 2)],
    ] {
        let books = Books::new().await;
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

#[tokio::test]
async fn a_recovery_moves_only_its_own_payments_credit_and_later_refunds_follow_it() {
    let books = Books::new().await;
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

#[tokio::test]
async fn a_returned_call_goes_back_once_to_where_it_came_from() {
    let books = Books::new().await;
    books.issue(4).await;
    books.pay("p1", 100, 100, "USD").await;
    let call_id = books.buy(10, REQUEST).await.unwrap().call_id;
    assert_eq!(
        books.ledger.return_call(call_id).await.unwrap(),
        Return::Credited(Micros(10))
    );
    assert_eq!(
        books.ledger.return_call(call_id).await.unwrap(),
        Return::Already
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

#[tokio::test]
async fn a_payment_that_differs_from_its_checkout_waits_for_the_owner() {
    let books = Books::new().await;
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
        books.ledger.accept_payment(1, None).await.unwrap(),
        Acceptance::Credited
    );
    assert_eq!(
        books.ledger.accept_payment(1, None).await.unwrap(),
        Acceptance::NotHeld
    );
    assert_eq!(
        books.ledger.accept_payment(2, None).await.unwrap(),
        Acceptance::NeedsAmount {
            currency: "EUR".into()
        }
    );
    books
        .ledger
        .accept_payment(2, Some(Micros(120)))
        .await
        .unwrap();
    assert_eq!(books.balance(), 90 + 60);
}

#[tokio::test]
async fn a_failed_commit_charges_nothing_and_releases_the_hold() {
    let books = Books::new().await;
    books.pay("p1", 10, 10, "USD").await;
    books.tamper(
        "CREATE TRIGGER fail BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'no room'); END",
    ).await;
    let hold = books.buyer().hold(Micros(10), 0).unwrap();
    assert!(
        books
            .ledger
            .charge(hold, books.sale(REQUEST))
            .await
            .is_err()
    );
    assert_eq!(books.balance(), 10);

    books.tamper("DROP TRIGGER fail").await;
    assert_eq!(books.buy(10, REQUEST).await.unwrap().call_id, 1);
    assert_eq!(books.problems().await, [""; 0]);
}

#[tokio::test]
async fn a_result_kept_under_an_idempotency_key_lasts_a_day() {
    let mut books = Books::new().await;
    books.pay("p1", 100, 100, "USD").await;
    let key = Digest([9; 16]);
    let sale = Sale {
        keep: Some((key, "{}".into())),
        ..books.sale(REQUEST)
    };
    books
        .ledger
        .charge(books.buyer().hold(Micros(10), 0).unwrap(), sale)
        .await
        .unwrap();

    books.crash().await;
    assert!(books.ledger.claim(&books.buyer(), REQUEST).is_none());
    books.wait(24 * 60 * MINUTE_MS - 1);
    let stored = books
        .ledger
        .stored(&books.buyer(), key)
        .await
        .unwrap()
        .unwrap();
    assert_eq!(
        (
            stored.digest,
            stored.result.as_str(),
            stored.receipt.unwrap().call_id
        ),
        (REQUEST, "{}", 1)
    );
    books.wait(1);
    assert!(
        books
            .ledger
            .stored(&books.buyer(), key)
            .await
            .unwrap()
            .is_none()
    );
}

#[tokio::test]
async fn an_undelivered_result_is_owed_once_for_ten_minutes() {
    let mut books = Books::new().await;
    books.pay("p1", 100, 100, "USD").await;
    let late = Digest([2; 16]);
    for digest in [REQUEST, late] {
        let call_id = books.buy(10, digest).await.unwrap().call_id;
        books
            .ledger
            .owe(books.buyer(), call_id, digest, "{}".into())
            .await
            .unwrap();
    }
    books.restart().await;
    books.wait(10 * MINUTE_MS - 1);

    drop(books.ledger.claim(&books.buyer(), REQUEST).unwrap());
    let claim = books.ledger.claim(&books.buyer(), REQUEST).unwrap();
    assert_eq!(
        books
            .ledger
            .claimed_result(&claim)
            .await
            .unwrap()
            .as_deref(),
        Some("{}")
    );
    assert_eq!(
        books
            .ledger
            .redeem(claim, books.sale(REQUEST))
            .await
            .unwrap()
            .charged,
        Micros::ZERO
    );
    assert!(books.ledger.claim(&books.buyer(), REQUEST).is_none());
    books.wait(1);
    assert!(books.ledger.claim(&books.buyer(), late).is_none());
}

#[tokio::test]
async fn only_calls_of_the_five_seconds_before_a_crash_run_free() {
    let mut books = Books::new().await;
    books.pay("p1", 100, 100, "USD").await;
    let [old, recent, last] = [1, 2, 3].map(|byte| Digest([byte; 16]));
    books.buy(1, old).await;
    books.wait(1);
    books.buy(1, recent).await;
    books.wait(4999);
    books.buy(1, last).await;
    books.crash().await;
    let is_free = |books: &Books, digest| books.ledger.claim(&books.buyer(), digest).is_some();
    assert_eq!(
        [old, recent, last].map(|digest| is_free(&books, digest)),
        [false, true, true]
    );

    books.buy(1, old).await;
    books.restart().await;
    assert!(!is_free(&books, old));
}

#[tokio::test]
async fn balances_stay_exact_as_new_rows_are_filed_in_bulk() {
    let mut books = Books::new().await;
    let key = |buyer: u8| KeyHash([buyer; 16]);
    let issue = |buyer| {
        let holder = Holder::New {
            label: "many".into(),
        };
        Issue {
            hash: key(buyer),
            holder,
            servers: Vec::new(),
            gift: Micros(1000),
            discount_percent: None,
        }
    };
    join_all((0..200).map(|buyer| books.ledger.issue_key(issue(buyer)))).await;
    // Each round leaves one more buyer out, so some have no row among the newest.
    for first in 0..50 {
        let hold = |buyer| {
            books
                .ledger
                .key(key(buyer))
                .unwrap()
                .buyer
                .hold(Micros(1), 0)
                .unwrap()
        };
        join_all((first..200).map(|buyer| books.ledger.charge(hold(buyer), books.sale(REQUEST))))
            .await;
    }
    books.crash().await;
    for buyer in 0..200 {
        let balance = books
            .ledger
            .key(key(buyer))
            .unwrap()
            .buyer
            .funds()
            .balance();
        assert_eq!(balance, Micros(1000 - 50.min(i64::from(buyer) + 1)));
    }
    assert_eq!(books.problems().await, [""; 0]);
    books.tamper("DELETE FROM balances").await;
    assert_ne!(books.problems().await, [""; 0]);
}

#[tokio::test]
async fn the_audit_finds_each_kind_of_tampering() {
    for (sql, finding) in [
        (
            "UPDATE new_balances SET credit = credit + 1",
            "The balance of buyer b_070707070707",
        ),
        (
            "UPDATE rollups SET earned = 1 WHERE span = 96 AND product = 1",
            "The totals for find from",
        ),
        (
            "UPDATE rollups SET paid_calls = 2 WHERE span = 1 AND product = 1",
            "find from 2027-01-15 08:00:00 UTC",
        ),
        (
            "UPDATE rollups SET cost = 5 WHERE product = -1",
            "The totals for everything",
        ),
        (
            "UPDATE rollups SET span = 0 WHERE span = 96",
            "periods of 0",
        ),
        ("UPDATE new_balances SET spent = 0", "has spent differs"),
        ("UPDATE payments SET credited = 99", "Payment 1"),
        (
            "DROP TRIGGER calls_stay; UPDATE calls SET charged = 9",
            "The charge for call 1",
        ),
        (
            "DROP TRIGGER entries_last; DELETE FROM entries WHERE id = 1",
            "Entries are missing",
        ),
        (
            "DROP TRIGGER entries_stay; UPDATE entries SET debit = 4 WHERE id = 1",
            "What was received",
        ),
    ] {
        let books = Books::new().await;
        books.pay("p1", 100, 100, "USD").await;
        books.buy(10, REQUEST).await;
        books.tamper(sql).await;
        let problems = books.problems().await;
        assert!(
            problems.iter().any(|problem| problem.contains(finding)),
            "{sql}: {problems:?}"
        );
    }
}

#[tokio::test]
async fn a_newer_ledger_is_left_alone() {
    let books = Books::new().await;
    books.ledger.close().await;
    books.tamper("PRAGMA user_version = 999").await;
    assert!(matches!(
        open(&books.folder, &books.now_ms).await,
        Err(Error::Newer(_))
    ));
}
