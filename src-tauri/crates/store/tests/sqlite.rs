//! The suite that every store passes, on real SQLite files, and what is SQLite's own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use tollbar_ledger::suite::{Backend, Books, Bug, REQUEST};
use tollbar_ledger::{Clock, Digest, Error, Holder, Issue, KeyHash, Ledger, Share, Source, now_ms};
use tollbar_money::Micros;
use tollbar_store::SqliteStore;

/// Fails the COMMIT itself, after every statement has gone well.
const BREAK_DISK: &str = "CREATE TABLE fault (buyer REFERENCES buyers DEFERRABLE INITIALLY DEFERRED);
    CREATE TRIGGER fail_money AFTER INSERT ON entries BEGIN INSERT INTO fault VALUES (-1); END;
    CREATE TRIGGER fail_intents AFTER INSERT ON settlements BEGIN INSERT INTO fault VALUES (-1); END";
const MEND_DISK: &str = "DROP TRIGGER fail_money; DROP TRIGGER fail_intents; DROP TABLE fault";

tollbar_ledger::store_suite!(new_backend);

#[derive(Clone)]
struct File(Arc<tempfile::TempDir>);

impl File {
    fn new() -> File {
        File(Arc::new(tempfile::tempdir().unwrap()))
    }

    async fn run(&self, sql: &'static str, ignores_checks: bool) -> sqlx::Result<()> {
        let options = SqliteConnectOptions::new()
            .filename(self.0.path().join("ledger.db"))
            .pragma("ignore_check_constraints", ignores_checks.to_string());
        let mut connection = options.connect().await?;
        let outcome = sqlx::query(sql).execute(&mut connection).await;
        outcome.and(connection.close().await)
    }

    async fn tamper(&self, sql: &'static str) {
        self.run(sql, true).await.unwrap();
    }
}

#[async_trait]
impl Backend for File {
    async fn open(&self, clock: Clock) -> Result<Ledger, Error> {
        Ok(Ledger::new(
            SqliteStore::open(&self.0.path().join("ledger.db"), clock).await?,
        ))
    }

    async fn fail_commits(&self, is_failing: bool) {
        self.tamper(if is_failing { BREAK_DISK } else { MEND_DISK })
            .await;
    }

    async fn restore(&self, copy: &Path) {
        std::fs::rename(copy, self.0.path().join("ledger.db")).unwrap();
    }

    fn scratch_file(&self) -> PathBuf {
        self.0.path().join("scratch")
    }

    async fn plant(&self, bug: Bug) {
        let sql = match bug {
            Bug::RepeatedPaymentIsCredited => "CREATE TRIGGER bug AFTER INSERT ON payments
                 BEGIN UPDATE payments SET provider_id = -id WHERE id = new.id; END",
            Bug::EarlyRefundIsDropped => "CREATE TRIGGER bug BEFORE INSERT ON refunds
                 WHEN new.charge_id NOT IN (SELECT charge_id FROM payments) BEGIN SELECT RAISE(IGNORE); END",
            Bug::WonDisputeIsIgnored => "CREATE TRIGGER bug BEFORE UPDATE ON refunds
                 WHEN old.is_dispute AND NOT new.stands BEGIN SELECT RAISE(IGNORE); END",
            Bug::DebtIsNotStored => "CREATE TRIGGER bug AFTER INSERT ON new_balances
                 BEGIN UPDATE new_balances SET debt = 0 WHERE buyer = new.buyer; END",
            Bug::SettlementStaysOpen => "ALTER TABLE settlements DROP CONSTRAINT settled_is_final;
                 DROP INDEX calls_by_settlement;
                 CREATE TRIGGER bug AFTER UPDATE OF state ON settlements
                 BEGIN UPDATE settlements SET instruction = '{}' WHERE id = new.id; END",
            Bug::ReturnIsNotStored => "CREATE TRIGGER bug BEFORE INSERT ON adjustments BEGIN SELECT RAISE(IGNORE); END",
            Bug::CrashGoesUnnoticed => "CREATE TRIGGER bug AFTER INSERT ON heartbeat BEGIN DELETE FROM heartbeat; END",
        };
        self.tamper(sql).await;
    }
}

fn new_backend() -> Box<dyn Backend> {
    Box::new(File::new())
}

async fn open() -> (Books, File) {
    let file = File::new();
    (Books::on(Box::new(file.clone()), new_backend).await, file)
}

#[tokio::test]
async fn balances_stay_exact_as_new_rows_are_filed_in_bulk() {
    let (mut books, file) = open().await;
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
        let sell = |buyer| {
            let buyer = books.ledger.key(key(buyer)).unwrap().buyer.id;
            books.sell(buyer, 1, books.sale(REQUEST))
        };
        join_all((first..200).map(sell)).await;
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
    file.tamper("DELETE FROM balances").await;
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
        ("UPDATE lots SET kept = 99", "The credit of payment 1"),
        (
            "INSERT INTO moves VALUES (1, 0, 0, 1, x'00', 1, 1, 2, 5, true)",
            "The moves of payment 1",
        ),
        ("UPDATE buyers SET first_buyer = 9", "shares the limits"),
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
        let (books, file) = open().await;
        books.pay("p1", 100, 100, "USD").await;
        books.buy(10, REQUEST).await;
        file.tamper(sql).await;
        let problems = books.problems().await;
        assert!(
            problems.iter().any(|problem| problem.contains(finding)),
            "{sql}: {problems:?}"
        );
    }
}

#[tokio::test]
async fn a_newer_ledger_is_left_alone() {
    let (books, file) = open().await;
    books.ledger.close().await;
    file.tamper("PRAGMA user_version = 999").await;
    assert!(matches!(
        file.open(Arc::new(now_ms)).await,
        Err(Error::Newer(_))
    ));
}

#[tokio::test]
async fn the_schema_refuses_what_the_rules_cannot_give() {
    let (books, file) = open().await;
    books.pay("p1", 100, 100, "USD").await;
    books.buy(10, REQUEST).await;
    file.tamper("DROP TRIGGER calls_stay").await;
    for (sql, constraint) in [
        (
            "UPDATE new_balances SET credit = -1",
            "only_debt_is_negative",
        ),
        (
            "UPDATE payments SET refunded = 101",
            "refunds_are_within_credit",
        ),
        ("UPDATE calls SET gifted = 1", "charge_covers_its_parts"),
        ("UPDATE calls SET retry_of = 1", "retry_is_free"),
    ] {
        let error = file.run(sql, false).await.unwrap_err().to_string();
        assert!(error.contains(constraint), "{sql}: {error}");
    }
}

#[tokio::test]
async fn more_rows_than_fit_in_a_script_or_a_page_are_all_written_and_audited() {
    let (mut books, _) = open().await;
    let calls = 5000;
    books.pay("p1", calls, calls, "USD").await;
    let receipts = join_all((0..calls).map(|_| books.buy(1, REQUEST))).await;
    assert_eq!(receipts.iter().flatten().count() as i64, calls);
    let quota = |byte| Share {
        subject: Digest([byte; 16]),
        amount: 1,
        limit: 2,
    };
    let shares: Vec<Share> = (0..=u8::MAX).chain(0..=u8::MAX).map(quota).collect();
    let hold = books
        .ledger
        .set_aside(Source::Quotas(shares))
        .await
        .unwrap()
        .unwrap();
    books
        .ledger
        .give_away(hold, books.sale(REQUEST).product, Micros::ZERO, None)
        .await
        .unwrap();

    books.crash().await;
    assert_eq!(books.balance(), 0);
    assert_eq!(books.ledger.used_today(quota(u8::MAX).subject), 2);
    let totals = books.ledger.by_buyer(0..i64::MAX).await.unwrap();
    assert_eq!(totals.buyers[0].1.paid_calls, calls);
    assert_eq!(books.problems().await, [""; 0]);
}
