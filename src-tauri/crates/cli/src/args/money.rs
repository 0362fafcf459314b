//! `rail`, `call`, `seller` and `payment`.

use clap::Subcommand;
use tollbar_rails::providers::askable_brands;

use super::providers::ProviderArgs;

#[derive(Subcommand)]
pub enum RailCommand {
    /// Add a way to pay, or replace its settings
    #[command(subcommand)]
    Add(RailKind),
    /// Stop taking wallet payments
    Remove {
        #[arg(value_parser = ["wallet"])]
        rail: String,
    },
    /// List the rails and their webhook URLs
    List,
    #[command(about = format!(
        "Read what {} has reported since the last time, and mend its webhook endpoint",
        askable_brands()
    ))]
    Check,
    /// List the webhooks received since Tollbar started, with the reason for any refusal
    Webhooks,
}

#[derive(Subcommand)]
pub enum RailKind {
    #[command(flatten)]
    Provider(ProviderArgs),
    /// USDC from agents' wallets, by x402 and MPP. It needs your public address, never a private key
    Wallet {
        /// Your address, which receives the money
        #[arg(long, value_name = "ADDRESS")]
        pay_to: String,
        /// An id such as eip155:8453, or a name [default: Base Sepolia, or with --live Base]
        #[arg(long)]
        network: Option<String>,
        /// x402.org, payai, dexter, coinbase, or a URL [default: x402.org, or with --live payai]
        #[arg(long, value_name = "NAME|URL")]
        facilitator: Option<String>,
        /// Read a Coinbase API key's JSON file from stdin. Implied by --facilitator coinbase
        #[arg(long)]
        coinbase_key: bool,
        /// Read a PayAI API key from stdin: its id, then its secret. PayAI needs one after its free settlements
        #[arg(long, conflicts_with = "coinbase_key")]
        payai_key: bool,
        /// A node of that network, for payments whose outcome was lost [default: a public one]
        #[arg(long, value_name = "URL")]
        rpc: Option<String>,
        /// Let facilitators list your published tools, with their descriptions and input schemas. Private servers are left out
        #[arg(long)]
        bazaar: bool,
    },
}

#[derive(Subcommand)]
pub enum CallCommand {
    /// Give a call's charge back to its buyer as credit
    Refund { id: i64 },
}

/// What is left out stays as it is, and an empty text clears its field.
#[derive(clap::Args)]
pub struct SellerChanges {
    #[arg(long)]
    pub name: Option<String>,
    #[arg(long)]
    pub tagline: Option<String>,
    /// An email or web address
    #[arg(long, value_name = "ADDRESS")]
    pub contact: Option<String>,
    #[arg(long, value_name = "URL")]
    pub terms: Option<String>,
    /// Up to five amounts of credit to offer, in dollars. A page leaves out those that buy no call
    #[arg(long, num_args = 1.., value_name = "AMOUNT")]
    pub amounts: Option<Vec<String>>,
}

#[derive(clap::Args)]
pub struct RefundArgs {
    pub id: i64,
    /// What the buyer has not spent, which leaves no debt
    #[arg(long, group = "part")]
    pub unspent: bool,
    /// All that is left. What was spent becomes the buyer's debt
    #[arg(long, group = "part")]
    pub all: bool,
    /// In dollars
    #[arg(long, group = "part", allow_hyphen_values = true)]
    pub amount: Option<String>,
    /// Any text that names this refund. However often the command is repeated with it, the refund is made once
    #[arg(long)]
    pub token: Option<String>,
}

#[derive(Subcommand)]
pub enum PaymentCommand {
    /// List the payments, newest first
    List,
    /// Send money back to the payer, and take the credit back. Say how much if any of the payment is spent
    Refund(RefundArgs),
    /// Credit a held payment to its buyer
    Accept {
        id: i64,
        /// In dollars [default: what was collected]
        #[arg(long, allow_hyphen_values = true)]
        amount: Option<String>,
    },
}
