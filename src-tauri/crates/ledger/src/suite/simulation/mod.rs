//! Random histories, run against a store and against a model. `SIMULATION_SEEDS=0..1000` chooses
//! the histories.

mod model;
mod moves;
mod world;
mod writes;

use model::{BUYERS, Checkout, Model, Outcome, Report, Wallet};
use world::World;
use writes::{Call, Done, Write};

use super::*;

const STEPS: usize = 1000;

/// A way in which a store can disagree with the model.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    PaymentNotCountedOnce,
    EarlyRefundLost,
    WonDisputeStillTaken,
    RefundMiscounted,
    SettlementNotEndedOnce,
    CallNotReturnedOnce,
    RetryChargedAgain,
    RetryFreeTwice,
    BalanceChangedByRestart,
    WrongBalance,
    WrongHold,
    WrongTotal,
    WriteFailed,
}

struct Complaint {
    fault: Fault,
    detail: String,
}

type Verdict = Result<(), Complaint>;

fn check(holds: bool, fault: Fault, detail: impl FnOnce() -> String) -> Verdict {
    if holds {
        Ok(())
    } else {
        Err(Complaint {
            fault,
            detail: detail(),
        })
    }
}

fn key_of(buyer: usize) -> KeyHash {
    KeyHash([buyer as u8; 16])
}

/// Stops where the store and the model first disagree.
async fn simulate(world: &mut World) -> Verdict {
    while world.steps < STEPS {
        world.step().await?;
    }
    world.check_totals().await
}

fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("SIMULATION_SEEDS").unwrap_or("0..2".into());
    let (first, end) = seeds
        .split_once("..")
        .expect("SIMULATION_SEEDS is a range, such as 7..8");
    first.parse().unwrap()..end.parse().unwrap()
}

pub async fn refunds_follow_credit_through_any_history_of_moves(new_backend: NewBackend) {
    for seed in seeds() {
        moves::run(new_backend, seed).await;
    }
}

pub async fn the_store_agrees_with_the_model(new_backend: NewBackend) {
    for seed in seeds() {
        let mut world = World::new(Books::new(new_backend).await, seed);
        if let Err(Complaint { fault, detail }) = simulate(&mut world).await {
            panic!("seed {seed}, step {}: {fault:?}: {detail}", world.steps);
        }
        assert_eq!(world.books.problems().await, [""; 0], "seed {seed}");
    }
}

pub async fn each_planted_bug_is_caught_by_its_own_complaint(new_backend: NewBackend) {
    for (bug, fault) in [
        (Bug::RepeatedPaymentIsCredited, Fault::PaymentNotCountedOnce),
        (Bug::EarlyRefundIsDropped, Fault::EarlyRefundLost),
        (Bug::WonDisputeIsIgnored, Fault::WonDisputeStillTaken),
        (Bug::DebtIsNotStored, Fault::BalanceChangedByRestart),
        (Bug::SettlementStaysOpen, Fault::SettlementNotEndedOnce),
        (Bug::ReturnIsNotStored, Fault::CallNotReturnedOnce),
        (Bug::CrashGoesUnnoticed, Fault::RetryChargedAgain),
    ] {
        let books = Books::new(new_backend).await;
        books.backend.plant(bug).await;
        let Err(complaint) = simulate(&mut World::new(books, 0)).await else {
            panic!("{bug:?} was not caught")
        };
        assert_eq!(complaint.fault, fault, "{bug:?}: {}", complaint.detail);
    }
}
