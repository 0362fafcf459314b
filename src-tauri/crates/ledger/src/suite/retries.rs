//! Retry protection, for credit and wallets.

use super::*;

const IDEMPOTENCY_KEY: Digest = Digest([9; 16]);
const OTHER: Digest = Digest([2; 16]);
const PAYER: &str = "0x1";
const PRICE: Micros = Micros(10);

async fn funded(new_backend: NewBackend) -> Books {
    let books = Books::new(new_backend).await;
    books.pay("p1", 100, 100, "USD").await;
    books
}

fn by_buyer(books: &Books) -> Attempt {
    Attempt {
        idempotency_key: Some(IDEMPOTENCY_KEY),
        buyer: Some(books.buyer().id),
        key: Some(KEY),
        ..attempt_at(REQUEST)
    }
}

fn by_wallet(idempotency_key: Option<Digest>) -> Attempt {
    Attempt {
        idempotency_key,
        payer: Some(PAYER.into()),
        ..attempt_at(REQUEST)
    }
}

async fn reserve(books: &Books, attempt: &Attempt) -> Reserved {
    let sources = [Some(Source::Credit(books.buyer().id, PRICE))];
    books.ledger.reserve(Some(attempt), &sources).await.unwrap()
}

/// Sells the call if it has to run, with `result`, and says how that went.
async fn sell(books: &Books, attempt: &Attempt, result: &str) -> String {
    let (hold, amount) = match reserve(books, attempt).await {
        Reserved::Funded { hold, .. } => (hold, PRICE),
        Reserved::Owed { hold, .. } => (hold, Micros::ZERO),
        found => return describe(books, found),
    };
    let sale = Sale {
        keep: Some(result.into()),
        ..books.sale(attempt.request)
    };
    let receipt = books.ledger.capture(hold, amount, sale).await.unwrap();
    format!("call {} charged {}", receipt.call_id, receipt.charged.0)
}

/// What the attempt would get. Nothing stays held.
async fn peek(books: &Books, attempt: &Attempt) -> String {
    describe(books, reserve(books, attempt).await)
}

fn describe(books: &Books, reserved: Reserved) -> String {
    match reserved {
        Reserved::Funded { hold, .. } => {
            books.ledger.release(hold);
            "new".into()
        }
        Reserved::Owed { hold, result } => {
            books.ledger.release(hold);
            format!("owed {}", result.as_deref().unwrap_or("a run"))
        }
        Reserved::Earlier(earlier) => match (earlier.receipt, earlier.settlement) {
            (Some(receipt), _) => format!("{} of call {}", earlier.result, receipt.call_id),
            (None, Some(settlement)) => format!("{:?}", settlement.state),
            (None, None) => format!("{}, free", earlier.result),
        },
        Reserved::Refused(shortfall) => format!("{shortfall:?}"),
    }
}

/// A wallet's purchase for [`KEY`], whose settlement is pending.
async fn begin_purchase(books: &Books, idempotency_key: Option<Digest>) -> Settlement {
    let intent = Intent {
        spend: Spend {
            payer: PAYER.into(),
            nonce: [1; 32],
            quote: OTHER,
        },
        protocol: "x402".into(),
        network: "eip155:84532".into(),
        amount: PRICE,
        digest: REQUEST,
        idempotency_key,
        key: KEY,
        label: None,
        product: Some(books.product.clone()),
        duration_ms: 1,
        basis: Basis::default(),
        instruction: "{}".into(),
        result: "bought".into(),
    };
    books.ledger.begin_settlement(intent).await.unwrap()
}

async fn settle(books: &Books, purchase: &Settlement) {
    let transaction = "0x2".into();
    let ending = Ending::Settled { transaction };
    let ended = books.ledger.end_settlement(purchase.id, ending).await;
    ended.unwrap();
}

pub async fn a_result_kept_under_an_idempotency_key_lasts_a_day(new_backend: NewBackend) {
    let mut books = funded(new_backend).await;
    let attempt = by_buyer(&books);
    assert_eq!(sell(&books, &attempt, "first").await, "call 1 charged 10");

    books.crash().await;
    assert!(!books.is_free(REQUEST).await);
    books.wait(DAY_MS - 1);
    assert_eq!(peek(&books, &attempt).await, "first of call 1");
    let other = Attempt {
        request: OTHER,
        ..attempt.clone()
    };
    assert_eq!(peek(&books, &other).await, "Conflict");
    books.wait(1);
    assert_eq!(peek(&books, &attempt).await, "new");
}

pub async fn an_undelivered_result_is_owed_once_for_ten_minutes(new_backend: NewBackend) {
    let mut books = funded(new_backend).await;
    let buyer = books.buyer().id;
    for request in [REQUEST, OTHER] {
        let call = books.buy(10, request).await.unwrap().call_id;
        let stored = books
            .ledger
            .store_undelivered(buyer, call, request, "kept".into());
        stored.await.unwrap();
    }
    books.restart().await;
    books.wait(10 * MINUTE_MS - 1);

    let attempt = Attempt {
        idempotency_key: None,
        ..by_buyer(&books)
    };
    assert_eq!(peek(&books, &attempt).await, "owed kept");
    assert_eq!(sell(&books, &attempt, "").await, "call 1 charged 0");
    assert_eq!(peek(&books, &attempt).await, "new");
    assert!(books.is_free(OTHER).await);
    books.wait(1);
    assert!(!books.is_free(OTHER).await);
}

pub async fn calls_at_once_under_one_idempotency_key_are_charged_once(new_backend: NewBackend) {
    let books = funded(new_backend).await;
    let attempt = Attempt {
        patience: Duration::from_secs(3600),
        ..by_buyer(&books)
    };
    let mut endings = join_all((0..8).map(|_| sell(&books, &attempt, "first"))).await;
    endings.sort();
    assert_eq!(endings[0], "call 1 charged 10");
    assert_eq!(endings[1..], ["first of call 1"; 7]);
    assert_eq!(books.balance(), 90);
}

pub async fn a_claim_ends_with_its_hold_however_that_ends(new_backend: NewBackend) {
    let books = funded(new_backend).await;
    for attempt in [by_buyer(&books), by_wallet(Some(IDEMPOTENCY_KEY))] {
        let Reserved::Funded { hold, .. } = reserve(&books, &attempt).await else {
            panic!("it was not funded");
        };
        assert_eq!(peek(&books, &attempt).await, "StillRunning");
        books.backend.fail_commits(true).await;
        let captured = books.ledger.capture(hold, PRICE, books.sale(REQUEST));
        assert!(captured.await.is_err());
        books.backend.fail_commits(false).await;

        let unfunded = books.ledger.reserve(Some(&attempt), &[]).await.unwrap();
        assert_eq!(describe(&books, unfunded), "Funds");
        assert_eq!(peek(&books, &attempt).await, "new");
        assert_eq!(peek(&books, &attempt).await, "new");
    }

    let claim = async |payer| {
        let claimed = books.ledger.claim(payer, REQUEST, Duration::ZERO);
        claimed.await.unwrap()
    };
    let hold = claim(PAYER).await.unwrap();
    assert!(claim(PAYER).await.is_none());
    assert!(claim("0x2").await.is_some());
    books.ledger.release(hold);
    assert!(claim(PAYER).await.is_some());
}

pub async fn a_free_result_is_kept_for_a_buyer_and_for_a_stranger(new_backend: NewBackend) {
    let books = funded(new_backend).await;
    let by_stranger = Attempt {
        idempotency_key: Some(IDEMPOTENCY_KEY),
        stranger: Some(OTHER),
        ..attempt_at(REQUEST)
    };
    for attempt in [by_buyer(&books), by_stranger] {
        let sources = [Some(Source::Unlimited)];
        let reserved = books.ledger.reserve(Some(&attempt), &sources).await;
        let Ok(Reserved::Funded { hold, .. }) = reserved else {
            panic!("it was not funded");
        };
        let keep = Some("given".into());
        let given = books
            .ledger
            .give_away(hold, books.product.clone(), Micros::ZERO, keep);
        given.await.unwrap();
        assert_eq!(peek(&books, &attempt).await, "given, free");
    }
}

pub async fn a_wallets_purchase_is_found_by_its_payer_or_its_key_and_by_nobody_else(
    new_backend: NewBackend,
) {
    let books = funded(new_backend).await;
    let keyed = by_wallet(Some(IDEMPOTENCY_KEY));
    let unkeyed = by_wallet(None);
    let purchase = begin_purchase(&books, Some(IDEMPOTENCY_KEY)).await;
    let owners = [&keyed, &unkeyed, &by_buyer(&books)];
    books.wait(2 * DAY_MS);
    for attempt in owners {
        assert_eq!(peek(&books, attempt).await, "Pending");
    }
    settle(&books, &purchase).await;
    for attempt in owners {
        assert_eq!(peek(&books, attempt).await, "bought of call 1");
    }

    let other_key = Some(KeyHash([8; 16]));
    for (payer, key) in [
        (Some("0x2"), None),
        (Some(PAYER), other_key),
        (None, other_key),
        (None, None),
    ] {
        let attempt = Attempt {
            payer: payer.map(String::from),
            key,
            ..by_buyer(&books)
        };
        assert_eq!(peek(&books, &attempt).await, "new");
    }
    let other_request = Attempt {
        request: OTHER,
        ..keyed.clone()
    };
    assert_eq!(peek(&books, &other_request).await, "Conflict");

    books.ledger.mark_delivered(purchase.id).await.unwrap();
    assert_eq!(peek(&books, &unkeyed).await, "new");
    books.wait(DAY_MS - 1);
    assert_eq!(peek(&books, &keyed).await, "bought of call 1");
    books.wait(1);
    assert_eq!(peek(&books, &keyed).await, "new");
}

pub async fn a_rejected_purchase_repeats_nothing(new_backend: NewBackend) {
    let books = funded(new_backend).await;
    let purchase = begin_purchase(&books, Some(IDEMPOTENCY_KEY)).await;
    let ending = Ending::Rejected {
        reason: "too little".into(),
        payer_at_fault: true,
        is_final: false,
    };
    let ended = books.ledger.end_settlement(purchase.id, ending).await;
    ended.unwrap();
    assert_eq!(peek(&books, &by_wallet(Some(IDEMPOTENCY_KEY))).await, "new");
    assert_eq!(peek(&books, &by_buyer(&books)).await, "new");
}

pub async fn a_copy_without_results_lets_each_paid_call_run_again_free(new_backend: NewBackend) {
    let mut books = funded(new_backend).await;
    let on_credit = by_buyer(&books);
    sell(&books, &on_credit, "first").await;
    settle(&books, &begin_purchase(&books, Some(OTHER)).await).await;
    let copy = books.backend.scratch_file();
    books.ledger.copy_to(&copy, false).await.unwrap();
    books.ledger.close().await;
    books.backend.restore(&copy).await;
    books.restart().await;

    for (attempt, call) in [(on_credit, 1), (by_wallet(Some(OTHER)), 2)] {
        assert_eq!(peek(&books, &attempt).await, "owed a run");
        let ending = sell(&books, &attempt, "second").await;
        assert_eq!(ending, format!("call {call} charged 0"));
        assert_eq!(
            peek(&books, &attempt).await,
            format!("second of call {call}")
        );
    }
    assert_eq!(books.balance(), 90);
    assert_eq!(books.problems().await, [""; 0]);
}
