//! The tests that every store must pass, through its interface and on a clock that the test moves.
//!
//! A store's own tests implement [`Backend`] and call [`store_suite!`](crate::store_suite).

pub mod connections;
pub mod money;
pub mod moves;
pub mod reports;
pub mod retries;
pub mod simulation;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tollbar_money::Micros;

use crate::*;

pub const KEY: KeyHash = KeyHash([7; 16]);
pub const REQUEST: Digest = Digest([1; 16]);
const MINUTE_MS: i64 = 60_000;

/// Declares a test for each of the suite's. It takes a [`NewBackend`].
#[macro_export]
macro_rules! store_suite {
    ($new_backend:expr) => {
        $crate::store_suite!($new_backend;
            connections::a_strangers_connection_is_saved_only_once_its_key_is_paid_for,
            connections::an_ending_outlasts_a_crash_and_takes_the_connections_own_key,
            connections::a_full_key_drops_its_least_used_connection_for_good,
            connections::refreshes_keep_their_order_across_a_restart,
            money::one_payment_reported_many_times_at_once_is_credited_once,
            money::holds_never_overspend,
            money::refunds_count_once_in_any_order_and_never_exceed_the_payment,
            money::a_refund_that_fails_gives_the_credit_back_in_whatever_order_it_is_reported,
            money::a_recovery_moves_only_its_own_payments_credit_and_later_refunds_follow_it,
            money::a_returned_call_goes_back_once_to_where_it_came_from,
            money::a_payment_that_differs_from_its_checkout_waits_for_the_owner,
            money::a_failed_commit_charges_nothing_and_releases_the_hold,
            money::only_calls_of_the_five_seconds_before_a_crash_run_free,
            money::a_capture_takes_at_most_what_was_reserved_and_only_once,
            money::a_reservation_takes_the_first_source_that_has_enough,
            money::a_daily_cap_counts_charges_holds_and_wallets,
            money::a_quota_that_was_given_away_stays_used_after_a_crash,
            moves::one_use_asked_for_many_times_at_once_moves_once,
            moves::a_use_moves_only_the_payers_own_credit_that_is_neither_spent_nor_held,
            moves::nothing_moves_from_a_blocked_revoked_or_indebted_buyer,
            moves::a_payer_takes_back_what_is_unspent_and_nothing_of_the_keys_own,
            moves::a_refund_takes_unspent_credit_wherever_it_is_and_bills_whoever_spent_the_rest,
            moves::one_recovery_gathers_all_that_a_payer_paid_each_time_it_is_used,
            moves::keys_funded_only_by_moves_share_the_first_buyers_caps,
            moves::a_buyers_own_caps_hold_beside_the_owners_and_outlast_a_crash,
            moves::a_payer_can_use_credit_only_so_often_in_a_day,
            moves::a_statement_names_each_change_and_adds_up_on_a_page_of_any_length,
            moves::someone_who_moves_credit_to_anothers_key_cannot_tie_it_to_their_own_buyer,
            moves::a_take_back_never_returns_what_a_payer_has_rescued_from_anothers_key,
            moves::credit_cannot_be_split_up_to_multiply_the_rows_of_later_moves,
            moves::requests_that_can_move_nothing_do_not_reach_the_writer,
            moves::the_refund_of_a_wallets_call_is_no_payers_to_take_back,
            retries::a_result_kept_under_an_idempotency_key_lasts_a_day,
            retries::an_undelivered_result_is_owed_once_for_ten_minutes,
            retries::calls_at_once_under_one_idempotency_key_are_charged_once,
            retries::a_claim_ends_with_its_hold_however_that_ends,
            retries::a_free_result_is_kept_for_a_buyer_and_for_a_stranger,
            retries::a_wallets_purchase_is_found_by_its_payer_or_its_key_and_by_nobody_else,
            retries::a_rejected_purchase_repeats_nothing,
            retries::a_copy_without_results_lets_each_paid_call_run_again_free,
            reports::reports_agree_with_the_calls_for_any_range_even_if_the_clock_goes_back,
            simulation::the_store_agrees_with_the_model,
            simulation::refunds_follow_credit_through_any_history_of_moves,
            simulation::each_planted_bug_is_caught_by_its_own_complaint,
        );
    };
    ($new_backend:expr; $($topic:ident::$test:ident,)*) => {$(
        #[tokio::test]
        async fn $test() {
            $crate::suite::$topic::$test($new_backend).await;
        }
    )*};
}

/// Makes empty storage.
pub type NewBackend = fn() -> Box<dyn Backend>;

/// The storage behind one store, which outlives the store's crashes and restarts.
#[async_trait]
pub trait Backend: Send + Sync {
    /// A store that is dropped must let go of the clock once it has stopped writing.
    async fn open(&self, clock: Clock) -> Result<Ledger, Error>;

    /// While this is on, every commit that moves money or begins a settlement fails at its last
    /// step.
    async fn fail_commits(&self, is_failing: bool);

    async fn plant(&self, bug: Bug);

    /// Puts a copy that a store wrote in the place of this storage, while no store is open.
    async fn restore(&self, copy: &std::path::Path);

    /// A path at which there is no file yet.
    fn scratch_file(&self) -> std::path::PathBuf;
}

/// A bug that the simulation must catch, which shows that it tests this store.
#[derive(Clone, Copy, Debug)]
pub enum Bug {
    RepeatedPaymentIsCredited,
    /// A refund that comes before its payment.
    EarlyRefundIsDropped,
    WonDisputeIsIgnored,
    DebtIsNotStored,
    /// So it can settle twice.
    SettlementStaysOpen,
    /// So a call can be given back twice.
    ReturnIsNotStored,
    CrashGoesUnnoticed,
}

/// A store under test, with one product on sale.
pub struct Books {
    new_backend: NewBackend,
    backend: Box<dyn Backend>,
    now_ms: Arc<AtomicI64>,
    product: Arc<Product>,
    pub ledger: Ledger,
}

/// By nobody, with no idempotency key and no patience.
fn attempt_at(request: Digest) -> Attempt {
    Attempt {
        request,
        idempotency_key: None,
        buyer: None,
        payer: None,
        key: None,
        stranger: None,
        patience: Duration::ZERO,
    }
}

fn clock(now_ms: &Arc<AtomicI64>) -> Clock {
    let now_ms = now_ms.clone();
    Arc::new(move || now_ms.load(Ordering::SeqCst))
}

impl Books {
    pub async fn new(new_backend: NewBackend) -> Books {
        Books::on(new_backend(), new_backend).await
    }

    /// On storage that the caller has made, and can reach itself.
    pub async fn on(backend: Box<dyn Backend>, new_backend: NewBackend) -> Books {
        let now_ms = Arc::new(AtomicI64::new(1_800_000_000_000));
        let product = Product {
            server_id: ServerId::random(),
            server_name: "docs".into(),
            kind: "tool".into(),
            name: "find".into(),
        };
        let ledger = backend.open(clock(&now_ms)).await.unwrap();
        Books {
            new_backend,
            backend,
            now_ms,
            product: Arc::new(product),
            ledger,
        }
    }

    fn wait(&self, ms: i64) {
        self.now_ms.fetch_add(ms, Ordering::SeqCst);
    }

    pub async fn crash(&mut self) {
        // As in a real crash, the old store is gone before the new one starts. An empty one stands
        // in meanwhile.
        let elsewhere = (self.new_backend)();
        self.ledger = elsewhere.open(Arc::new(now_ms)).await.unwrap();
        while Arc::strong_count(&self.now_ms) > 1 {
            tokio::task::yield_now().await;
        }
        self.restart().await;
    }

    async fn restart(&mut self) {
        self.ledger.close().await;
        self.ledger = self.backend.open(clock(&self.now_ms)).await.unwrap();
    }

    pub fn buyer(&self) -> Buyer {
        self.ledger.key(KEY).unwrap().buyer
    }

    pub fn balance(&self) -> i64 {
        self.ledger
            .key(KEY)
            .map_or(0, |key| key.buyer.funds().balance().0)
    }

    pub fn sale(&self, digest: Digest) -> Sale {
        Sale {
            product: self.product.clone(),
            digest,
            duration_ms: 1,
            basis: Basis::default(),
            keep: None,
        }
    }

    /// A wallet's purchase of one call.
    fn intent(&self, key: KeyHash, amount: i64, digest: Digest) -> Intent {
        Intent {
            spend: Spend {
                payer: "0x1".into(),
                nonce: [digest.0; 2].concat().try_into().unwrap(),
                quote: digest,
            },
            protocol: "x402".into(),
            network: "eip155:84532".into(),
            amount: Micros(amount),
            digest,
            idempotency_key: None,
            key,
            label: None,
            product: Some(self.product.clone()),
            duration_ms: 1,
            basis: Basis::default(),
            instruction: "{}".into(),
            result: "{}".into(),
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

    pub async fn pay(&self, id: &str, expected: i64, collected: i64, currency: &str) -> Recorded {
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

    async fn hold(&self, buyer: BuyerId, price: i64) -> Option<Hold> {
        let credit = Source::Credit(buyer, Micros(price));
        self.ledger.set_aside(credit).await.unwrap()
    }

    /// The buyer's one free retry of a request.
    async fn claim(&self, buyer: BuyerId, request: Digest) -> Option<Hold> {
        let attempt = Attempt {
            buyer: Some(buyer),
            ..attempt_at(request)
        };
        match self.ledger.reserve(Some(&attempt), &[]).await.unwrap() {
            Reserved::Owed { hold, .. } => Some(hold),
            _ => None,
        }
    }

    async fn is_free(&self, digest: Digest) -> bool {
        let hold = self.claim(self.buyer().id, digest).await;
        hold.inspect(|hold| self.ledger.release(*hold)).is_some()
    }

    /// `None` if the buyer is short of credit.
    pub async fn sell(&self, buyer: BuyerId, price: i64, sale: Sale) -> Option<Receipt> {
        let hold = self.hold(buyer, price).await?;
        Some(
            self.ledger
                .capture(hold, Micros(price), sale)
                .await
                .unwrap(),
        )
    }

    pub async fn buy(&self, price: i64, digest: Digest) -> Option<Receipt> {
        self.sell(self.ledger.key(KEY)?.buyer.id, price, self.sale(digest))
            .await
    }

    pub async fn problems(&self) -> Vec<String> {
        self.ledger.audit().await.unwrap().problems
    }
}
