//! Every way that a call ends without a sale. None of them costs the buyer anything.

use std::fmt::{self, Display};

use serde_json::{Value, json};
use tollbar_ledger::KeyHash;
use tollbar_money::Micros;
use tollbar_payments::wallet::Declined;
use tollbar_pricing::ItemKind;
use tollbar_rails::wallet::Challenge;
use tollbar_upstream::Failure;

use crate::memory::CallResult;
use crate::rate_limit::Limited;

/// The text is for the buyer, so it names nothing on the owner's computer.
#[derive(thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Unauthorized(&'static str),
    /// Why a key in the call itself was refused. It is told apart because a model may have typed
    /// it, and the client's own credentials are not at fault.
    #[error("{0} Nothing was charged.")]
    TypedKey(Box<Refusal>),
    #[error(
        "The key of this session has been replaced or revoked. Call again with the new key as payment_key."
    )]
    SessionKeyRevoked,
    #[error("This key was not issued for this server.")]
    Forbidden,
    #[error("The seller has blocked this buyer.")]
    Blocked,

    #[error("Invalid {field}: {cause:.200}.")]
    Invalid { field: &'static str, cause: String },
    /// Hidden and unknown read the same, so that strangers cannot probe for what is hidden.
    #[error("Unknown {}: {name:.200}", kind.as_str())]
    NotForSale { kind: ItemKind, name: String },
    /// Holds the name of a tool or prompt whose plan no longer fits its arguments.
    #[error(
        "{0:.200} is paused: its arguments have changed, and the seller has not priced them yet. Nothing was charged. Try again later."
    )]
    ItemPaused(String),

    #[error("Conflict: this idempotency key was already used for another request.")]
    Conflict,
    #[error("A call with this idempotency key is still running. Try again shortly.")]
    StillRunning,
    #[error(
        "Too many results are stored under your idempotency keys. Call without one, or wait for some to expire."
    )]
    TooManyStoredResults,

    #[error(transparent)]
    Limited(#[from] Limited),
    #[error(
        "This call costs {price}, which is above your maximum of {max_price}. It did not run, and nothing was charged."
    )]
    AboveMaxPrice { price: Micros, max_price: Micros },
    /// `cap` says whose cap it is, and where to change it.
    #[error(
        "This call costs {price}, which is above {cap}. It did not run, and nothing was charged."
    )]
    AboveOwnCap { price: Micros, cap: String },
    #[error("{}", .0.sentence())]
    Unpaid(Box<Offer>),
    #[error(transparent)]
    Wallet(#[from] Declined),
    #[error(
        "The seller's ledger cannot record calls right now. Nothing was charged. Try again later."
    )]
    Ledger(#[from] tollbar_ledger::Error),

    #[error("{0}. Nothing was charged.")]
    Upstream(#[from] Failure),
    /// The server's own `isError` result, which is relayed.
    #[error("The tool reported an error.")]
    ToolFailed(CallResult),
    #[error(
        "Too many large results are on their way to callers. Nothing was charged. Try again shortly."
    )]
    Backlog,
    #[error("The caller cancelled the call.")]
    Cancelled,
    /// A bug. The log has the details.
    #[error("The seller's gateway failed on this call. Try again later.")]
    Panicked,
}

/// An offer holds a key, so nothing but the code is shown.
impl fmt::Debug for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Refusal({})", self.code())
    }
}

impl Refusal {
    pub fn invalid(field: &'static str, cause: impl Display) -> Refusal {
        let cause = cause.to_string();
        Refusal::Invalid { field, cause }
    }

    pub fn not_for_sale(kind: ItemKind, name: &str) -> Refusal {
        let name = name.to_owned();
        Refusal::NotForSale { kind, name }
    }

    /// Which kind it is. Unlike the text, this holds nothing from the call, so it can be logged.
    pub fn code(&self) -> &'static str {
        match self {
            Refusal::Unauthorized(_) => "unauthorized",
            Refusal::TypedKey(_) | Refusal::SessionKeyRevoked => "key_refused",
            Refusal::Forbidden => "forbidden",
            Refusal::Blocked => "blocked",
            Refusal::Invalid { .. } => "invalid",
            Refusal::NotForSale { .. } => "not_for_sale",
            Refusal::ItemPaused(_) => "item_paused",
            Refusal::Conflict => "conflict",
            Refusal::StillRunning => "in_progress",
            Refusal::TooManyStoredResults => "too_many_stored_results",
            Refusal::Limited(_) => "limited",
            Refusal::AboveMaxPrice { .. } => "above_max_price",
            Refusal::AboveOwnCap { .. } => "above_own_cap",
            Refusal::Unpaid(_) => "unpaid",
            Refusal::Wallet(declined) => declined.code(),
            Refusal::Ledger(_) => "ledger_failing",
            Refusal::Upstream(Failure::TimedOut(_)) => "timed_out",
            Refusal::Upstream(_) => "server_failed",
            Refusal::ToolFailed(_) => "tool_failed",
            Refusal::Backlog => "backlog",
            Refusal::Cancelled => "cancelled",
            Refusal::Panicked => "panicked",
        }
    }
}

/// What an unpaid call gets: a price, a link to pay at, and a key if the caller sent none.
pub struct Offer {
    /// The name or URI that was asked for.
    pub(crate) name: String,
    pub(crate) has_arguments: bool,
    pub price: Micros,
    /// What follows the price in the sentence. Empty for a plain price, and otherwise starts with a space.
    pub(crate) explanation: String,
    /// The buyer's balance, if that is too low but not zero.
    pub(crate) balance: Option<Micros>,
    /// Credit has left the key since its last paid call.
    pub(crate) was_moved: bool,
    pub payment_url: String,
    /// Where an app can sign in, for a caller whose client has neither a key nor a token.
    pub(crate) sign_in_url: Option<String>,
    /// Such a caller has no key that it could send.
    pub(crate) is_signed_in: bool,
    /// Whom a payment at the link credits.
    pub key_hash: KeyHash,
    /// The key itself, unless the caller sent it.
    pub key: Option<String>,
    /// Why the wallet's payment that came with the request was no good.
    pub payment_fault: Option<String>,
    /// For wallets, if one could pay this price.
    pub challenge: Option<Challenge>,
    /// Clients check `structuredContent` against a tool's output schema even on errors.
    pub has_output_schema: bool,
}

impl Offer {
    /// The price, and how far the caller's credit falls short of it.
    pub(crate) fn cost(&self) -> String {
        let price = format!("{} costs {}{}.", self.name, self.price, self.explanation);
        let Some(balance) = self.balance else {
            return price;
        };
        let short = self.price - balance;
        if balance.is_positive() {
            format!("{price} You have {balance}, which is {short} short.")
        } else {
            let debt = -balance;
            format!("{price} You owe {debt} after a refund or dispute, so you are {short} short.")
        }
    }

    /// Says all that is needed, because a model sees only text and cannot set headers.
    pub fn sentence(&self) -> String {
        let with = match &self.key {
            Some(key) if self.has_arguments => format!(" with payment_key {key}"),
            Some(key) => format!(" with the same session, or with the bearer key {key}"),
            None if self.is_signed_in => String::new(),
            None => " with the same key".into(),
        };
        let mut sentences = Vec::from_iter(self.payment_fault.clone());
        sentences.push(self.cost());
        if self.was_moved {
            sentences
                .push("Credit that was here has been moved to another chat or account.".into());
        }
        sentences.push(format!(
            "Pay at {}, then call again{with}.",
            self.payment_url
        ));
        if let Some(url) = &self.sign_in_url {
            sentences.push(format!(
                "To keep credit for every chat, connect to {url} instead."
            ));
        }
        sentences.join(" ")
    }

    /// The same, for a program.
    pub fn data(&self) -> Value {
        let mut data = json!({
            "price_micros": self.price,
            "currency": "USD",
            "payment_url": self.payment_url,
        });
        if !self.explanation.is_empty() {
            data["reason"] = format!("{}{}.", self.price, self.explanation).into();
        }
        if let Some(balance) = self.balance {
            data["balance_micros"] = balance.0.into();
            data["shortfall_micros"] = (self.price - balance).0.into();
        }
        if let Some(key) = &self.key {
            data["key"] = key.as_str().into();
        }
        data
    }
}
