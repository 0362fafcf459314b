//! The ledger through its public methods, on real SQLite files and a clock that the test moves.

mod money;
mod reports;
mod simulation;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use tollbar_ledger::*;
use tollbar_money::Micros;

const KEY: KeyHash = KeyHash([7; 16]);
const REQUEST: Digest = Digest([1; 16]);
const MINUTE_MS: i64 = 60_000;

struct Books {
    folder: tempfile::TempDir,
    now_ms: Arc<AtomicI64>,
    product: Arc<Product>,
    ledger: Ledger,
}

async fn open(folder: &tempfile::TempDir, now_ms: &Arc<AtomicI64>) -> Result<Ledger, Error> {
    let now_ms = now_ms.clone();
    Ledger::open(
        &folder.path().join("ledger.db"),
        Arc::new(move || now_ms.load(Ordering::SeqCst)),
    )
    .await
}

impl Books {
    async fn new() -> Books {
        let (folder, now_ms) = (
            tempfile::tempdir().unwrap(),
            Arc::new(AtomicI64::new(1_800_000_000_000)),
        );
        let product = Product {
            server_id: ServerId::random(),
            server_name: "docs".into(),
            kind: "tool".into(),
            name: "find".into(),
        };
        Books {
            ledger: open(&folder, &now_ms).await.unwrap(),
            folder,
            now_ms,
            product: Arc::new(product),
        }
    }

    fn wait(&self, ms: i64) {
        self.now_ms.fetch_add(ms, Ordering::SeqCst);
    }

    async fn crash(&mut self) {
        // As in a real crash, the old writer is gone before the new one starts. It is the last to hold the clock.
        let elsewhere = tempfile::tempdir().unwrap();
        self.ledger = open(&elsewhere, &Arc::default()).await.unwrap();
        while Arc::strong_count(&self.now_ms) > 1 {
            tokio::task::yield_now().await;
        }
        self.ledger = open(&self.folder, &self.now_ms).await.unwrap();
    }

    async fn restart(&mut self) {
        self.ledger.close().await;
        self.ledger = open(&self.folder, &self.now_ms).await.unwrap();
    }

    async fn tamper(&self, sql: &'static str) {
        let options = SqliteConnectOptions::new().filename(self.folder.path().join("ledger.db"));
        let mut connection = options.connect().await.unwrap();
        sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    }

    fn buyer(&self) -> Arc<Buyer> {
        self.ledger.key(KEY).unwrap().buyer.clone()
    }

    fn balance(&self) -> i64 {
        self.ledger
            .key(KEY)
            .map_or(0, |key| key.buyer.funds().balance().0)
    }

    fn sale(&self, digest: Digest) -> Sale {
        Sale {
            product: self.product.clone(),
            digest,
            duration_ms: 1,
            basis: Basis::default(),
            keep: None,
        }
    }

    async fn issue(&self, gift: i64) {
        let holder = Holder::New {
            label: "gifted".into(),
        };
        let issue = Issue {
            hash: KEY,
            holder,
            servers: Vec::new(),
            gift: Micros(gift),
            discount_percent: None,
        };
        self.ledger.issue_key(issue).await.unwrap();
    }

    async fn pay(&self, id: &str, expected: i64, collected: i64, currency: &str) -> Recorded {
        let (expected, collected) = (Micros(expected), Micros(collected));
        let payment = Payment {
            rail: "custom".into(),
            provider_id: id.into(),
            charge_id: id.into(),
            checkout: Some(CheckoutId([id.as_bytes()[id.len() - 1]; 16])),
            key: KEY,
            expected,
            collected,
            currency: currency.into(),
        };
        self.ledger.record_payment(payment).await.unwrap()
    }

    async fn refund(&self, payment: &str, id: &str, amount: i64, currency: &str) {
        self.take_back(payment, id, amount, currency, true, 0).await;
    }

    async fn take_back(
        &self,
        payment: &str,
        id: &str,
        amount: i64,
        currency: &str,
        stands: bool,
        as_of_seconds: i64,
    ) {
        let (rail, charge_id, provider_id, currency) =
            ("custom".into(), payment.into(), id.into(), currency.into());
        let refund = Refund {
            rail,
            charge_id,
            provider_id,
            amount: Micros(amount),
            currency,
            is_dispute: false,
            stands,
            as_of_seconds,
            fee: Micros::ZERO,
        };
        self.ledger.record_refund(refund).await.unwrap();
    }

    async fn buy(&self, price: i64, digest: Digest) -> Option<Receipt> {
        let hold = self.ledger.key(KEY)?.buyer.hold(Micros(price), 0).ok()?;
        Some(self.ledger.charge(hold, self.sale(digest)).await.unwrap())
    }

    async fn problems(&self) -> Vec<String> {
        self.ledger.audit().await.unwrap().problems
    }
}
