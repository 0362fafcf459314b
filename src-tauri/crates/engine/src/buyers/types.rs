//! Buyers, their keys and terms, and the limits on their calls.

use tollbar_money::{Micros, Mode};

use crate::data::data;

data! {
    pub struct KeyCreate {
        pub mode: Mode,
        /// The name of a new buyer. With `buyer` it is not read.
        pub label: String,
        /// Gives the key to this buyer instead of a new one.
        #[ts(optional)]
        pub buyer: Option<String>,
        /// Credit to give, as typed. It never counts as earned.
        pub credit: Option<String>,
        /// As in `buyer_set`.
        #[ts(optional)]
        pub discount: Option<String>,
        /// The only servers that the key may call. Empty means every server that is not private.
        pub servers: Vec<String>,
    }

    pub struct IssuedKey {
        /// Shown this once: only its hash is stored.
        pub key: String,
        pub key_id: String,
        pub buyer: String,
    }

    pub struct KeyRevoke {
        pub mode: Mode,
        pub key_id: String,
    }

    /// Revokes a key, and gives its buyer a new one with the same rights.
    pub struct KeyRotate {
        pub mode: Mode,
        pub key_id: String,
    }

    /// Every buyer, oldest first.
    pub struct BuyerList {
        pub mode: Mode,
        /// Only those whose balance is negative.
        #[ts(optional)]
        pub in_debt: Option<bool>,
    }

    pub struct GetBuyerPage {
        pub mode: Mode,
        /// Part of a name, a buyer's id or a key's id.
        pub search: String,
        pub order: BuyerOrder,
        pub offset: u32,
        /// Up to 500.
        pub limit: u32,
    }

    /// Each puts the greatest or latest first, except `name`.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum BuyerOrder {
        Newest,
        LastCall,
        Spent,
        Balance,
        Name,
    }

    pub struct BuyerPage {
        pub buyers: Vec<BuyerView>,
        /// How many match the search.
        pub total: u32,
        /// The same, less the owner's test buyer. A first buyer and its extra chats count as one.
        pub real_total: u32,
    }

    pub struct BuyerShow {
        pub mode: Mode,
        /// An id, or a label that only one buyer has.
        pub buyer: String,
    }

    pub struct BuyerView {
        pub id: String,
        pub label: Option<String>,
        pub created_at_ms: i64,
        /// Negative when the buyer owes for credit that was spent and then refunded.
        pub balance_micros: Micros,
        /// The part of the balance that the owner gave.
        pub gifted_micros: Micros,
        /// Everything billed, gifted credit included.
        pub spent_micros: Micros,
        /// Since midnight UTC.
        pub spent_today_micros: Micros,
        pub paid_calls: i64,
        /// Of the last paid call.
        pub last_call_ms: Option<i64>,
        pub blocked: bool,
        /// 100 is free access.
        pub discount_percent: u8,
        pub daily_cap_micros: Option<Micros>,
        /// The two caps that the buyer has set itself.
        pub own_daily_cap_micros: Option<Micros>,
        pub own_call_cap_micros: Option<Micros>,
        /// For a buyer that only moved credit has funded: the buyer that the credit was bought for,
        /// whose allowance, limits and block it shares.
        pub first_buyer: Option<String>,
        pub first_buyer_blocked: bool,
        /// Each is null where the default limit applies.
        pub free_per_minute: Option<u32>,
        pub failed_per_minute: Option<u32>,
        pub at_once: Option<u32>,
        /// Oldest first.
        pub keys: Vec<KeyView>,
    }

    pub struct KeyView {
        pub key_id: String,
        pub origin: KeyOrigin,
        pub revoked: bool,
        /// The names of the only servers that it may call; empty for no limit.
        pub servers: Vec<String>,
        /// The apps that have signed in with it, last used first.
        pub connections: Vec<ConnectionView>,
    }

    pub struct ConnectionView {
        /// The app's own claim, unless it is a well-known one.
        pub app: String,
        /// Where its tokens were sent. `localhost` is the buyer's own device.
        pub host: String,
        pub server: String,
        pub created_at_ms: i64,
        pub last_used_ms: i64,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum KeyOrigin {
        Owner,
        /// Handed out by a 402 or the storefront.
        Checkout,
        /// No key at all, but a wallet's address. It cannot be rotated.
        Wallet,
    }

    /// What is left out stays as it is, and an empty text clears its field. All are as typed.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct BuyerChanges {
        pub label: Option<String>,
        pub blocked: Option<bool>,
        /// A whole percentage such as `20` or `20%`, or `free`.
        pub discount: Option<String>,
        /// The most that the buyer may be charged from one midnight UTC to the next.
        pub daily_cap: Option<String>,
        pub free_per_minute: Option<String>,
        pub failed_per_minute: Option<String>,
        pub at_once: Option<String>,
    }

    pub struct BuyerSet {
        pub mode: Mode,
        pub buyer: String,
        pub changes: BuyerChanges,
    }

    /// Gives credit, which never counts as earned.
    pub struct BuyerCredit {
        pub mode: Mode,
        pub buyer: String,
        pub amount: String,
    }

    pub struct GetLimits {}

    /// What is left out stays as it is, and an empty text restores the default. All are as typed.
    #[ts(optional_fields)]
    pub struct LimitsSet {
        pub free_per_minute: Option<String>,
        pub failed_per_minute: Option<String>,
        /// At least 64.
        pub at_once: Option<String>,
        pub stranger_at_once: Option<String>,
    }
}
