//! Buyers, the terms that the owner gives them, and the keys that reach them. Only a key's hash is known here.
//!
//! A key and those that replace it in turn form a line, which is named by its first key. At most one key of a line
//! works. A replacement key says, under the gateway's signature, which line it is of and when it was made.

use std::sync::Arc;

use tollbar_money::Micros;

use crate::{Buyer, DAY_MS, Funds, KeyHash, ServerId};

/// The id of the one buyer whom the owner plays when trying a call. No other buyer's id has this form.
pub const TEST_BUYER_ID: &str = "b_test";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Terms {
    pub blocked: bool,
    /// 100 is free access.
    pub discount_percent: u8,
    pub daily_cap: Option<Micros>,
    /// These three are `None` where the default limit applies.
    pub free_per_minute: Option<u32>,
    pub failed_per_minute: Option<u32>,
    pub at_once: Option<u32>,
}

/// What a buyer has, and has spent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Balance {
    pub funds: Funds,
    pub paid_calls: i64,
    /// What was charged, less the calls that were refunded.
    pub spent: Micros,
    pub last_paid_ms: Option<i64>,
    /// What was spent on the day of `last_paid_ms`.
    pub spent_that_day: Micros,
}

impl Balance {
    pub fn spent_today(&self, now_ms: i64) -> Micros {
        let is_today = self
            .last_paid_ms
            .is_some_and(|at_ms| at_ms / DAY_MS == now_ms / DAY_MS);
        if is_today {
            self.spent_that_day
        } else {
            Micros::ZERO
        }
    }

    pub fn count_charge(&mut self, price: Micros, now_ms: i64) {
        self.spent_that_day = self.spent_today(now_ms) + price;
        self.paid_calls += 1;
        self.spent += price;
        self.last_paid_ms = Some(now_ms);
    }

    /// The refund of an earlier day's call makes no room under today's cap.
    pub fn count_refund(&mut self, price: Micros, charged_at_ms: i64) {
        self.spent -= price;
        self.spent_that_day -= price.min(self.spent_today(charged_at_ms));
    }
}

/// Where a key came from. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Handed out by a 402 or the storefront.
    Checkout = 0,
    Owner = 1,
    /// It stands for a wallet's address, and no key has this hash.
    Wallet = 2,
}

/// Whom the owner gives a key.
pub enum Holder {
    New { label: String },
    Known(Arc<Buyer>),
}

/// A key that the owner issues.
pub struct Issue {
    pub hash: KeyHash,
    pub holder: Holder,
    pub servers: Vec<ServerId>,
    pub gift: Micros,
    pub discount_percent: Option<u8>,
}

/// A key that took another's place.
#[derive(Clone, Copy)]
pub struct Replacement {
    pub key: KeyHash,
    pub line: KeyHash,
    pub at_ms: i64,
}

/// What came of putting back a replacement that a restore forgot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reinstatement {
    /// The key now has its line's place.
    Done,
    /// The ledger has the key, and nothing more to learn from it.
    NotNeeded,
    /// A later key has taken its place, or the owner has revoked its line, or its line is not on the books yet.
    Refused,
}
