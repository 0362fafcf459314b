//! Random histories, run against the ledger and against a model. `SIMULATION_SEEDS=0..1000` chooses the histories.

mod model;
mod world;
mod writes;

use model::{BUYERS, Checkout, Model, Outcome, Report, Wallet};
use world::World;
use writes::{Call, Done, Write};

use super::*;

const STEPS: usize = 1000;

fn key_of(buyer: usize) -> KeyHash {
    KeyHash([buyer as u8; 16])
}

/// Says where the ledger and the model first disagree. `sabotage` is SQL that is run on the new ledger.
async fn simulate(seed: u64, sabotage: &'static str) -> Result<World, String> {
    let mut world = World::new(seed).await;
    world.books.tamper(sabotage).await;
    while world.steps < STEPS {
        world
            .step()
            .await
            .map_err(|complaint| format!("seed {seed}, step {}: {complaint}", world.steps))?;
    }
    world
        .check_totals()
        .await
        .map_err(|complaint| format!("seed {seed}, at the end: {complaint}"))?;
    Ok(world)
}

#[tokio::test]
async fn the_ledger_agrees_with_the_model() {
    let seeds = std::env::var("SIMULATION_SEEDS").unwrap_or("0..2".into());
    let (first, end) = seeds
        .split_once("..")
        .expect("SIMULATION_SEEDS is a range, such as 7..8");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        assert_eq!(
            simulate(seed, "").await.unwrap().books.problems().await,
            [""; 0],
            "seed {seed}"
        );
    }
}

#[tokio::test]
async fn the_simulation_catches_planted_bugs() {
    for (bug, sabotage) in [
        (
            "a repeated webhook is credited again",
            "CREATE TRIGGER bug AFTER INSERT ON payments BEGIN UPDATE payments SET provider_id = -id WHERE id = new.id; END",
        ),
        (
            "a refund that comes before its payment is dropped",
            "CREATE TRIGGER bug BEFORE INSERT ON refunds
             WHEN new.charge_id NOT IN (SELECT charge_id FROM payments) BEGIN SELECT RAISE(IGNORE); END",
        ),
        (
            "a won dispute gives nothing back",
            "CREATE TRIGGER bug BEFORE UPDATE ON refunds WHEN old.is_dispute BEGIN SELECT RAISE(IGNORE); END",
        ),
        (
            "a debt is forgotten by a restart",
            "CREATE TRIGGER bug AFTER INSERT ON new_balances BEGIN UPDATE new_balances SET debt = 0 WHERE buyer = new.buyer; END",
        ),
        (
            "a wallet's payment settles twice",
            "CREATE TRIGGER bug AFTER UPDATE OF state ON settlements
             BEGIN UPDATE settlements SET instruction = '{}' WHERE id = new.id; END",
        ),
        (
            "a call is given back twice",
            "CREATE TRIGGER bug BEFORE INSERT ON adjustments BEGIN SELECT RAISE(IGNORE); END",
        ),
        ("a crash goes unnoticed", "CREATE TRIGGER bug AFTER INSERT ON heartbeat BEGIN DELETE FROM heartbeat; END"),
    ] {
        assert!(simulate(0, sabotage).await.is_err_and(|complaint| complaint.starts_with("seed 0")), "{bug}");
    }
}
