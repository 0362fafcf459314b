//! Rails, their webhooks, and the settlements of the wallet rail.

use std::collections::BTreeMap;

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

    /// The checkout providers that can be added, in the order in which to show them.
    pub struct GetRailKinds {
        pub mode: Mode,
    }

    /// All that the window needs for a provider's card and form.
    pub struct KindView {
        pub kind: String,
        /// What sentences call it.
        pub brand: String,
        pub title: String,
        pub about: String,
        /// Whether Tollbar holds a key with which to ask it what has happened.
        pub can_be_asked: bool,
        pub fields: Vec<FieldView>,
    }

    pub struct FieldView {
        pub name: String,
        pub label: String,
        pub hint: String,
        pub hint_when_stored: String,
        pub placeholder: String,
        pub is_secret: bool,
        pub is_optional: bool,
        /// Whether the form leaves it empty although a value is stored.
        pub starts_empty: bool,
    }

    /// Adds a checkout provider or replaces all of its settings, once it has accepted them. Where it can,
    /// Tollbar registers a webhook endpoint of its own at the public address.
    pub struct RailAdd {
        pub mode: Mode,
        pub kind: String,
        /// By field name, secrets included. An empty one counts as left out, and no earlier value is kept.
        pub values: BTreeMap<String, String>,
    }

    /// Reads what providers have reported since the last time, and mends their webhook endpoints.
    pub struct RailCheck {
        pub mode: Mode,
        /// Left out, it means each one that can be asked.
        #[ts(optional)]
        pub kind: Option<String>,
    }

    #[serde(tag = "rail", rename_all = "snake_case")]
    pub enum RailView {
        Provider(ProviderView),
        Wallet(WalletView),
    }

    /// A checkout provider that is set up.
    pub struct ProviderView {
        pub kind: String,
        pub brand: String,
        /// How it is set up, in a phrase.
        pub summary: String,
        pub fields: Vec<FieldValue>,
        /// Where it sends events, or where the owner's own endpoint must point.
        pub webhook_url: String,
        /// Null for a provider that cannot be asked.
        pub sync: Option<SyncView>,
    }

    /// What the owner may see of one stored setting.
    pub struct FieldValue {
        pub name: String,
        pub is_stored: bool,
        /// Null for a field that is never shown.
        pub label: Option<String>,
        pub shown: Option<String>,
        /// Whether `shown` is only the last characters.
        pub is_ending: bool,
    }

    /// How well Tollbar is keeping up with a provider.
    pub struct SyncView {
        pub webhooks: WebhookSource,
        /// Until when all of its events have been read.
        pub caught_up_ms: Option<i64>,
        /// What last went wrong in talking to it, until something goes right.
        pub problem: Option<String>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum WebhookSource {
        /// Tollbar keeps its own endpoint pointed at the public address.
        Registered,
        /// The owner made the endpoint and pasted its secret.
        Pasted,
        /// None arrive. Payments complete when the buyer returns or retries; refunds and disputes made
        /// at the provider are learnt at start, on waking, and by `rail_check`.
        None,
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
}
