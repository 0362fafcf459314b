//! Fills a new test ledger with a year of made-up sales, through the same writer that sells.
//!
//! `fill LEDGER CALLS BUYERS < PRODUCTS`, where each line of PRODUCTS is
//! `SERVER_ID SERVER_NAME TOOL`. The buyers' keys are `buyer-1`, `buyer-2` and so on.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tollbar_ledger::*;
use tollbar_money::Micros;
use tollbar_store::SqliteStore;

const YEAR_MS: i64 = 365 * DAY_MS;
const QUARTERS: i64 = 365 * 96;

fn product(line: &str) -> Arc<Product> {
    let [id, server, tool] = line.split(' ').collect::<Vec<_>>()[..] else {
        panic!("not a product: {line}")
    };
    Arc::new(Product {
        server_id: id.parse().unwrap(),
        server_name: server.into(),
        kind: "tool".into(),
        name: tool.into(),
    })
}

fn key(buyer: i64) -> KeyHash {
    KeyHash::of(&format!("buyer-{buyer}"))
}

/// A few get most of the calls, and all get some.
fn popular(random: &mut StdRng, count: usize) -> usize {
    let among = random.random_range(0..=count.ilog2() + 1);
    random.random_range(0..count.min(1 << among))
}

async fn sell(ledger: &SqliteStore, buyer: BuyerId, sale: Sale) -> Result<Receipt, Error> {
    let price = Micros(2000);
    let hold = ledger.set_aside(Source::Credit(buyer, price)).await?;
    ledger
        .capture(hold.expect("every buyer has paid enough"), price, sale)
        .await
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let args: Vec<String> = std::env::args().collect();
    let [calls, buyers] = [&args[2], &args[3]].map(|count| count.parse::<i64>().unwrap());
    let products: Vec<_> = std::io::stdin()
        .lines()
        .map(|line| product(&line.unwrap()))
        .collect();
    let (start_ms, mut random) = (now_ms() - YEAR_MS, StdRng::seed_from_u64(402));
    let clock = Arc::new(AtomicI64::new(start_ms));
    let ledger = SqliteStore::open(args[1].as_ref(), {
        let clock = clock.clone();
        Arc::new(move || clock.load(Relaxed))
    })
    .await?;

    let (mut keys, mut sold) = (Vec::new(), 0);
    for quarter in 1..=QUARTERS {
        clock.store(start_ms + YEAR_MS / QUARTERS * quarter - 60_000, Relaxed);
        let known = keys.len();
        keys.extend((known as i64 + 1..=(buyers * quarter + QUARTERS - 1) / QUARTERS).map(key));
        let pay = |key: &KeyHash| {
            let (id, amount) = (key.key_id(), Micros::dollars(10_000));
            let (rail, currency) = ("test".into(), "USD".into());
            let (provider_id, charge_id) = (id.clone(), id);
            ledger.record_payment(Payment {
                rail,
                provider_id,
                charge_id,
                checkout: None,
                key: *key,
                expected: amount,
                collected: amount,
                currency,
            })
        };
        join_all(keys[known..].iter().map(pay))
            .await
            .into_iter()
            .try_for_each(|paid| paid.map(drop))?;

        let due = calls * quarter / QUARTERS;
        let charges = (std::mem::replace(&mut sold, due)..due).map(|_| {
            let (product, duration_ms) = (
                products[popular(&mut random, products.len())].clone(),
                random.random_range(1..400),
            );
            let buyer = ledger
                .key(keys[popular(&mut random, keys.len())])
                .unwrap()
                .buyer
                .id;
            ledger.count(&product, Count::Run { duration_ms });
            let basis = Basis {
                reason: "Base price: $0.002.".into(),
                units: None,
                cost: Micros(400),
            };
            let sale = Sale {
                product,
                digest: Digest(random.random()),
                duration_ms,
                basis,
                keep: None,
            };
            sell(&ledger, buyer, sale)
        });
        join_all(charges)
            .await
            .into_iter()
            .try_for_each(|charged| charged.map(drop))?;
    }
    ledger.close().await;
    Ok(())
}
