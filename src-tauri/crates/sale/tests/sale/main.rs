//! The sale, in process: no socket, no child process and no waiting.

mod fixture;
mod script;

use std::time::Duration;

use fixture::{FREE, Fixture, PAID, PRICE, TIMEOUT, TWO_FREE, call, strangers_call};
use script::{RESULT, Script};
use tokio::task::yield_now;
use tollbar_ledger::Terms;
use tollbar_money::Micros;
use tollbar_sale::{Call, CallEnd, Charge, Limits, Outcome, Refusal};
use tollbar_tokens::Link;
use tollbar_upstream::Failure;

const SECOND: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3600);

/// What paid for a result, or the code of the refusal.
fn ending(outcome: &Outcome) -> &'static str {
    let sold = match &outcome.ending {
        Ok(sold) => sold,
        Err(refusal) => return refusal.code(),
    };
    assert_eq!(sold.result.json, RESULT);
    match sold.charge {
        Charge::Free => "free",
        Charge::Allowance => "allowance",
        Charge::Receipt(receipt) if receipt.charged == Micros::ZERO => "paid earlier",
        Charge::Receipt(_) => "credit",
        Charge::Wallet(_) => "wallet",
    }
}

fn idempotent(call: Call) -> Call {
    Call {
        idempotency_key: Some("an idempotency key that nobody can guess".into()),
        ..call
    }
}

#[tokio::test(start_paused = true)]
async fn a_paid_call_is_charged_once_and_reported_once() {
    let fixture = Fixture::new(Script::taking(SECOND)).await;
    let key = fixture.buyer(2).await;
    let running = fixture.start(call(PAID, &key));
    fixture.until_queued(1).await;
    assert_eq!(fixture.balance(&key), Micros(2 * PRICE.0));

    fixture.advance(SECOND).await;
    let outcome = running.outcome().await;
    assert_eq!(ending(&outcome), "credit");
    assert_eq!(outcome.duration_ms, Some(1000));
    assert_eq!(fixture.balance(&key), PRICE);
    assert!(matches!(fixture.reports()[..], [CallEnd::Sold(receipt)] if receipt.charged == PRICE));
}

#[tokio::test(start_paused = true)]
async fn an_unpaid_call_gets_a_key_and_a_link_for_it_and_does_not_run() {
    let fixture = Fixture::new(Script::default()).await;
    let Err(Refusal::Unpaid(offer)) = fixture.sell(strangers_call(PAID)).await.ending else {
        panic!("there was no offer");
    };
    let token = offer
        .payment_url
        .strip_prefix("http://localhost/pay/")
        .unwrap();
    let link: Link = fixture.sales.signer.verify(token).unwrap();
    assert_eq!(link.price, PRICE);
    assert_eq!(link.key, tollbar_ledger::KeyHash::of(&offer.key.unwrap()));
    assert!(fixture.ledger().key(link.key).is_none());
    assert_eq!(fixture.calls_sent(), 0);
    assert!(matches!(fixture.reports()[..], [CallEnd::Offered(PRICE)]));
}

#[tokio::test(start_paused = true)]
async fn nobody_is_asked_to_pay_for_a_server_that_is_down() {
    let fixture = Fixture::new(Script {
        is_down: true,
        ..Script::default()
    })
    .await;
    assert_eq!(
        ending(&fixture.sell(strangers_call(PAID)).await),
        "server_failed"
    );
}

#[tokio::test(start_paused = true)]
async fn bad_keys_blocked_buyers_and_unknown_tools_reach_no_server() {
    let fixture = Fixture::new(Script::default()).await;
    let key = fixture.buyer(1).await;
    assert_eq!(
        ending(&fixture.sell(call(FREE, "tb_test_madeup")).await),
        "key_refused"
    );
    assert_eq!(
        ending(&fixture.sell(call("unknown", &key)).await),
        "not_for_sale"
    );
    fixture
        .set_terms(
            &key,
            Terms {
                blocked: true,
                ..Terms::default()
            },
        )
        .await;
    assert_eq!(ending(&fixture.sell(call(PAID, &key)).await), "key_refused");
    assert_eq!(fixture.calls_sent(), 0);
    assert_eq!(fixture.reports().len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_failed_call_costs_nothing_and_releases_its_hold() {
    let failures = [
        (Ok(r#"{"isError":true,"content":[]}"#), "tool_failed"),
        (Ok(r#"{"content":"no list"}"#), "server_failed"),
        (Err(Failure::Crashed), "server_failed"),
    ];
    for (answer, code) in failures {
        let fixture = Fixture::new(Script::answering(answer)).await;
        let key = fixture.buyer(1).await;
        // The second would get an offer if the first still held the credit.
        assert_eq!(ending(&fixture.sell(call(PAID, &key)).await), code);
        assert_eq!(ending(&fixture.sell(call(PAID, &key)).await), code);
        assert_eq!(fixture.balance(&key), PRICE);
        assert!(matches!(
            fixture.reports()[..],
            [CallEnd::Failed(_), CallEnd::Failed(_)]
        ));
    }
}

#[tokio::test(start_paused = true)]
async fn a_sale_that_panics_gives_back_its_credit_and_its_idempotency_key() {
    let fixture = Fixture::new(Script {
        panics_once: true,
        ..Script::default()
    })
    .await;
    let key = fixture.buyer(1).await;
    let same = || idempotent(call(PAID, &key));
    assert_eq!(ending(&fixture.sell(same()).await), "panicked");
    assert_eq!(fixture.balance(&key), PRICE);
    assert_eq!(ending(&fixture.sell(same()).await), "credit");
    assert!(matches!(
        fixture.reports()[..],
        [CallEnd::Failed(_), CallEnd::Sold(_)]
    ));
}

#[tokio::test(start_paused = true)]
async fn a_retry_that_waits_for_a_sale_that_panics_runs_in_its_place() {
    let fixture = Fixture::new(Script {
        panics_once: true,
        ..Script::taking(SECOND)
    })
    .await;
    let key = fixture.buyer(1).await;
    let running = fixture.start(call(PAID, &key));
    fixture.until_queued(1).await;
    fixture.leave(running);
    let retry = fixture.start(call(PAID, &key));
    yield_now().await;
    fixture.advance(SECOND).await;
    fixture.until_queued(2).await;
    fixture.advance(SECOND).await;
    assert_eq!(ending(&retry.outcome().await), "credit");
}

#[tokio::test(start_paused = true)]
async fn a_call_that_times_out_costs_nothing() {
    let fixture = Fixture::new(Script::taking(HOUR)).await;
    let key = fixture.buyer(1).await;
    let running = fixture.start(call(PAID, &key));
    fixture.until_queued(1).await;
    fixture.advance(TIMEOUT).await;
    assert_eq!(ending(&running.outcome().await), "timed_out");
    assert_eq!(fixture.balance(&key), PRICE);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_cancelled_before_it_is_sent_costs_nothing() {
    let fixture = Fixture::new(Script {
        queues: HOUR,
        ..Script::default()
    })
    .await;
    let key = fixture.buyer(1).await;
    let running = fixture.start(call(PAID, &key));
    fixture.until_queued(1).await;
    running.request.cancelled.cancel();

    let outcome = running.outcome().await;
    assert_eq!(ending(&outcome), "cancelled");
    assert_eq!(outcome.duration_ms, None);
    assert_eq!(fixture.calls_sent(), 0);
    assert_eq!(fixture.balance(&key), PRICE);
}

#[tokio::test(start_paused = true)]
async fn once_sent_a_cancelled_call_stops_only_if_it_costs_nothing() {
    let fixture = Fixture::new(Script::taking(SECOND)).await;
    let key = fixture.buyer(1).await;
    let paid = fixture.start(call(PAID, &key));
    let free = fixture.start(call(FREE, &key));
    fixture.until_queued(2).await;
    paid.request.cancelled.cancel();
    free.request.cancelled.cancel();
    assert_eq!(ending(&free.outcome().await), "cancelled");

    fixture.advance(SECOND).await;
    assert_eq!(ending(&paid.outcome().await), "credit");
    assert_eq!(fixture.balance(&key), Micros::ZERO);
}

#[tokio::test(start_paused = true)]
async fn a_caller_who_left_gets_the_result_on_one_retry() {
    let fixture = Fixture::new(Script::taking(SECOND)).await;
    let key = fixture.buyer(1).await;
    let running = fixture.start(call(PAID, &key));
    fixture.until_queued(1).await;
    fixture.leave(running);

    // This retry comes while the first call is still running.
    let retry = fixture.start(call(PAID, &key));
    yield_now().await;
    fixture.advance(SECOND).await;
    assert_eq!(ending(&retry.outcome().await), "paid earlier");
    assert_eq!(ending(&fixture.sell(call(PAID, &key)).await), "unpaid");
    assert_eq!(fixture.calls_sent(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_caller_who_left_before_the_sale_began_is_not_charged() {
    let fixture = Fixture::new(Script {
        queues: HOUR,
        ..Script::default()
    })
    .await;
    let key = fixture.buyer(1).await;
    fixture.leave(fixture.start(call(PAID, &key)));
    fixture.sales.drained().await;
    assert_eq!(fixture.calls_sent(), 0);
    assert_eq!(fixture.balance(&key), PRICE);
}

#[tokio::test(start_paused = true)]
async fn an_idempotency_key_buys_one_request_once() {
    let fixture = Fixture::new(Script::default()).await;
    let key = fixture.buyer(2).await;
    let same = || idempotent(call(PAID, &key));
    assert_eq!(ending(&fixture.sell(same()).await), "credit");
    assert_eq!(ending(&fixture.sell(same()).await), "paid earlier");
    let other = Call {
        arguments: r#"{"query":"b"}"#.into(),
        ..same()
    };
    assert_eq!(ending(&fixture.sell(other).await), "conflict");
    assert_eq!(fixture.calls_sent(), 1);
    assert_eq!(fixture.balance(&key), PRICE);
}

#[tokio::test(start_paused = true)]
async fn two_calls_at_once_with_one_idempotency_key_run_once() {
    let fixture = Fixture::new(Script::taking(SECOND)).await;
    let key = fixture.buyer(2).await;
    let first = fixture.start(idempotent(call(PAID, &key)));
    fixture.until_queued(1).await;
    let second = fixture.start(idempotent(call(PAID, &key)));
    yield_now().await;
    fixture.advance(SECOND).await;
    assert_eq!(ending(&first.outcome().await), "credit");
    assert_eq!(ending(&second.outcome().await), "paid earlier");
    assert_eq!(fixture.calls_sent(), 1);
}

#[tokio::test(start_paused = true)]
async fn two_calls_at_once_cannot_spend_the_same_credit() {
    let fixture = Fixture::new(Script::taking(SECOND)).await;
    let key = fixture.buyer(1).await;
    let first = fixture.start(call(PAID, &key));
    fixture.until_queued(1).await;
    assert_eq!(ending(&fixture.sell(call(PAID, &key)).await), "unpaid");
    fixture.advance(SECOND).await;
    assert_eq!(ending(&first.outcome().await), "credit");
}

#[tokio::test(start_paused = true)]
async fn the_allowance_is_spent_before_credit_and_returns_each_day() {
    let fixture = Fixture::new(Script::default()).await;
    let key = fixture.buyer(1).await;
    for expected in ["allowance", "allowance", "credit", "unpaid"] {
        assert_eq!(ending(&fixture.sell(call(TWO_FREE, &key)).await), expected);
    }
    fixture.advance(12 * HOUR).await;
    assert_eq!(
        ending(&fixture.sell(call(TWO_FREE, &key)).await),
        "allowance"
    );
}

#[tokio::test(start_paused = true)]
async fn a_strangers_repeat_of_the_last_free_call_is_free() {
    let fixture = Fixture::new(Script::default()).await;
    let last = || idempotent(strangers_call(TWO_FREE));
    assert_eq!(
        ending(&fixture.sell(strangers_call(TWO_FREE)).await),
        "allowance"
    );
    assert_eq!(ending(&fixture.sell(last()).await), "allowance");
    assert_eq!(ending(&fixture.sell(last()).await), "free");
    assert_eq!(
        ending(&fixture.sell(strangers_call(TWO_FREE)).await),
        "unpaid"
    );
    assert_eq!(fixture.calls_sent(), 2);
}

#[tokio::test(start_paused = true)]
async fn the_owners_cap_on_cost_ends_the_allowance() {
    let fixture =
        Fixture::with_terms(Script::default(), |terms| terms.free_cost_cap = Some(PRICE)).await;
    for expected in ["allowance", "unpaid"] {
        assert_eq!(
            ending(&fixture.sell(strangers_call(TWO_FREE)).await),
            expected
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_daily_cap_stops_a_buyer_until_midnight() {
    let fixture = Fixture::new(Script::default()).await;
    let key = fixture.buyer(3).await;
    fixture
        .set_terms(
            &key,
            Terms {
                daily_cap: Some(PRICE),
                ..Terms::default()
            },
        )
        .await;
    assert_eq!(ending(&fixture.sell(call(PAID, &key)).await), "credit");
    let Err(Refusal::Limited(limited)) = fixture.sell(call(PAID, &key)).await.ending else {
        panic!("the cap was passed");
    };
    assert_eq!(limited.retry_after_seconds, 12 * 3600);
    fixture.advance(12 * HOUR).await;
    assert_eq!(ending(&fixture.sell(call(PAID, &key)).await), "credit");
}

#[tokio::test(start_paused = true)]
async fn a_call_above_its_callers_maximum_price_does_not_run() {
    let fixture = Fixture::new(Script::default()).await;
    let key = fixture.buyer(1).await;
    let at_most = |price| Call {
        max_price: Some(price),
        ..call(PAID, &key)
    };
    assert_eq!(
        ending(&fixture.sell(at_most(Micros(PRICE.0 - 1))).await),
        "above_max_price"
    );
    assert_eq!(ending(&fixture.sell(at_most(PRICE)).await), "credit");
    assert_eq!(fixture.calls_sent(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_limit_on_free_calls_lasts_a_minute_and_stops_no_paid_call() {
    let fixture = Fixture::new(Script::default()).await;
    fixture.set_limits(Limits {
        free_per_minute: 1,
        ..Limits::default()
    });
    let key = fixture.buyer(1).await;
    assert_eq!(ending(&fixture.sell(call(FREE, &key)).await), "free");
    assert_eq!(ending(&fixture.sell(call(FREE, &key)).await), "limited");
    assert_eq!(ending(&fixture.sell(call(PAID, &key)).await), "credit");
    fixture.advance(60 * SECOND).await;
    assert_eq!(ending(&fixture.sell(call(FREE, &key)).await), "free");
}
