//! Rails, their webhooks, and the settlements of the wallet rail.

use tollbar_money::{Micros, Mode};

use crate::data::data;
use crate::error::Error;

data! {
    pub struct GetWalletOptions {
        pub mode: Mode,
    }

    /// The first of each list is the default.
    pub struct WalletOptions {
        pub networks: Vec<NetworkOption>,
        pub facilitators: Vec<FacilitatorOption>,
    }

    pub struct NetworkOption {
        /// `eip155:8453`
        pub id: String,
        pub name: String,
        /// The public node that is used unless the owner gives another.
        pub rpc_url: String,
    }

    pub struct FacilitatorOption {
        pub name: String,
        pub url: String,
        pub needs_coinbase_key: bool,
        pub takes_payai_key: bool,
    }

    /// Returns the address with its checksum, or fails with what is wrong. It asks nobody.
    pub struct AddressCheck {
        pub address: String,
    }

    /// Adds the wallet rail or replaces it, once the facilitator and the node have both been asked
    /// about the network. That can take some seconds.
    pub struct RailAddWallet {
        pub mode: Mode,
        /// An id or a name. Null keeps the stored one, or means the mode's default.
        pub network: Option<String>,
        pub pay_to: String,
        /// A preset's name, or a URL. Null keeps the stored one, or means the default. With a new key, null means
        /// that key's own facilitator, and is refused if the rail has another.
        pub facilitator: Option<String>,
        /// Secret. Null keeps the stored one while the network stays the same; empty means the public node.
        pub rpc_url: Option<String>,
        /// Secret: Coinbase's key file, or the key's id and secret with a space between. Null keeps the
        /// stored one while the facilitator stays the same.
        pub coinbase_key: Option<String>,
        /// Secret: a PayAI key's id and secret, with a space between. It is kept as Coinbase's is; empty removes it.
        #[ts(optional)]
        pub payai_key: Option<String>,
        /// Lets facilitators list published tools in their directories.
        pub bazaar: bool,
    }

    /// Refused while a settlement is pending.
    pub struct RailRemoveWallet {
        pub mode: Mode,
    }

    pub struct WalletView {
        pub network: String,
        pub network_name: String,
        pub pay_to: String,
        pub facilitator_url: String,
        /// Only its scheme and host, since the rest may hold a key. Null for the public node.
        pub rpc_origin: Option<String>,
        pub has_coinbase_key: bool,
        pub has_payai_key: bool,
        pub bazaar: bool,
        /// The least that the facilitator settles. A cheaper call is sold for credit only.
        pub minimum_micros: Micros,
        /// Why wallets cannot pay.
        pub problem: Option<Error>,
    }

    /// Every pending settlement, and the last 100 of the others. Newest first.
    pub struct SettlementList {
        pub mode: Mode,
    }

    /// Looks at the pending settlements and the facilitator now, instead of at the next turn, and lists the
    /// settlements as above.
    pub struct SettlementCheck {
        pub mode: Mode,
    }

    pub struct SettlementView {
        pub id: i64,
        pub at_ms: i64,
        pub state: SettlementState,
        pub amount_micros: Micros,
        /// `server/name`, with a mark on a removed server, or null for a purchase of credit.
        pub sold: Option<String>,
        /// The buyer's name, unless that is only the wallet's address.
        pub buyer_label: Option<String>,
        pub wallet: WalletPayment,
        /// For a pending one, what is known and what is being done. For a rejected one, why.
        pub note: Option<String>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum SettlementState {
        Pending,
        Settled,
        Rejected,
    }

    pub struct WalletPayment {
        /// `x402` or `MPP`.
        pub protocol: String,
        /// On a failed call this is only what the request claimed.
        pub payer: String,
        pub transaction: Option<String>,
        /// The transaction on a block explorer. A link with `target="_blank"` opens it in the browser.
        pub explorer_url: Option<String>,
    }

    pub struct RailList {
        pub mode: Mode,
    }

    /// Adds the custom rail, or replaces its URL and secret.
    pub struct RailAddCustom {
        pub mode: Mode,
        pub checkout_url: String,
        pub secret: String,
    }

    #[serde(tag = "rail", rename_all = "snake_case")]
    pub enum RailView {
        Custom { checkout_url: String, webhook_url: String },
        Stripe(StripeView),
        Wallet(WalletView),
    }

    /// Since Tollbar started. Newest first.
    pub struct WebhookList {
        pub mode: Mode,
    }

    pub struct WebhookView {
        pub at_ms: i64,
        pub rail: String,
        pub accepted: bool,
        /// What was done, in a word such as `credited` or `duplicate`; or why it was refused.
        pub outcome: String,
    }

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
