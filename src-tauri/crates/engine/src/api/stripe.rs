//! The Stripe rail.

use tollbar_money::Mode;

use super::data;

data! {
    /// Adds the rail or replaces its key, once Stripe has accepted that. With a public address and no
    /// signing secret, Tollbar registers its own webhook endpoint.
    pub struct RailAddStripe {
        pub mode: Mode,
        /// A secret or restricted key of that mode.
        pub key: String,
        /// Only for an endpoint that the owner has made in Stripe's dashboard.
        pub signing_secret: Option<String>,
        /// Null or empty means Stripe's own. An earlier address is never kept for a new key.
        pub api_url: Option<String>,
    }

    /// Reads what Stripe has reported since the last time, and mends the webhook endpoint.
    pub struct StripeCheck {
        pub mode: Mode,
    }

    pub struct StripeView {
        /// The key's last four characters.
        pub key_ending: String,
        /// Where the key is sent, if that is not Stripe itself.
        pub api_url: Option<String>,
        pub webhooks: StripeWebhooks,
        /// Where Stripe sends events, or where the owner's own endpoint must point.
        pub webhook_url: String,
        /// Until when all of Stripe's events have been read.
        pub caught_up_ms: Option<i64>,
        /// What last went wrong in talking to Stripe, until something goes right.
        pub problem: Option<String>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum StripeWebhooks {
        /// Tollbar keeps its own endpoint pointed at the public address.
        Registered,
        /// The owner made the endpoint and pasted its secret.
        Pasted,
        /// None arrive. Payments complete when the buyer returns or retries; refunds and disputes made
        /// at Stripe are learnt at start, on waking, and by `stripe_check`.
        None,
    }
}
