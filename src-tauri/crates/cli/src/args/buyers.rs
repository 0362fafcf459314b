//! `key`, `buyer` and `limits`.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Issue a key for a new buyer. It is shown once
    #[command(after_help = "Examples:
  tollbar key create team --server warehouse --discount free
  tollbar key create reviewer --credit 5")]
    Create {
        name: String,
        /// Credit to give, in dollars. It never counts as earned
        #[arg(long, value_name = "AMOUNT", allow_hyphen_values = true)]
        credit: Option<String>,
        /// A whole percentage off every price, or free access, which uses no allowance
        #[arg(long, value_name = "PERCENT|free", allow_hyphen_values = true)]
        discount: Option<String>,
        /// Limit the key to this server, and let it in if the server is private [default: every server that is not private]
        #[arg(long)]
        server: Vec<String>,
    },
    /// Issue another key for a buyer, by id or name. It is shown once
    Add {
        buyer: String,
        /// Limit the key to this server, and let it in if the server is private [default: every server that is not private]
        #[arg(long)]
        server: Vec<String>,
    },
    /// Replace a key with a new one for the same buyer, who keeps the credit
    Rotate { key_id: String },
    /// Stop a key from working
    Revoke { key_id: String },
}

#[derive(Subcommand)]
pub enum BuyerCommand {
    /// List the buyers
    List,
    /// Show one buyer, by id or name
    Show { buyer: String },
    /// List a buyer's last paid calls and payments
    History { buyer: String },
    /// Give credit, in dollars. It never counts as earned
    Credit {
        buyer: String,
        #[arg(allow_hyphen_values = true)]
        amount: String,
    },
    /// Refuse all of a buyer's calls. Keys and credit stay
    Block { buyer: String },
    /// Answer a blocked buyer again
    Unblock { buyer: String },
    /// Change a buyer's name, discount, cap or limits
    #[command(after_help = "Example:\n  tollbar buyer set partner --discount 20 --daily-cap 50")]
    Set {
        buyer: String,
        #[arg(long)]
        label: Option<String>,
        #[arg(long, value_name = "PERCENT|free|none", allow_hyphen_values = true)]
        discount: Option<String>,
        /// The most that it may be charged from one midnight UTC to the next
        #[arg(long, value_name = "AMOUNT|none", allow_hyphen_values = true)]
        daily_cap: Option<String>,
        #[command(flatten)]
        limits: LimitArgs,
    },
}

#[derive(clap::Args)]
pub struct LimitArgs {
    /// Free calls a minute
    #[arg(long, value_name = "N|default", allow_hyphen_values = true)]
    pub free_per_minute: Option<String>,
    /// Failed calls a minute. Each paid call earns one back
    #[arg(long, value_name = "N|default", allow_hyphen_values = true)]
    pub failed_per_minute: Option<String>,
    /// A buyer's calls at once, at least 64
    #[arg(long, value_name = "N|default", allow_hyphen_values = true)]
    pub at_once: Option<String>,
}
