//! The command line's grammar. Its comments are the help text.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Parser, Subcommand};
use tollbar_engine::api::{Isolation, ItemKind};
use tollbar_money::Mode;

use crate::output::Secret;

const EXAMPLE: &str = "A first sale:
  tollbar server add docs --sample docs
  tollbar price set docs search_docs 0.01
  tollbar try docs search_docs '{\"query\": \"refunds\"}'
  tollbar earnings";

/// Sell calls to your MCP servers
#[derive(Parser)]
#[command(name = "tollbar", version, after_help = EXAMPLE)]
pub struct Args {
    /// Where settings and ledgers are kept [env: TOLLBAR_DATA_DIR]
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Act on real money. Without it, commands about money act on test mode
    #[arg(long, global = true)]
    pub live: bool,
    #[command(subcommand)]
    pub command: Command,
}

pub fn mode(live: bool) -> Mode {
    if live { Mode::Live } else { Mode::Test }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the servers and sell calls to them, without a window
    Serve {
        /// The local port, this time only; 0 picks a free one [default: 8402]
        #[arg(long)]
        port: Option<u16>,
    },
    /// Show whether Tollbar is running, and where it listens
    Status,
    /// Add, run and remove MCP servers
    #[command(subcommand)]
    Server(ServerCommand),
    /// Set and list prices
    #[command(subcommand)]
    Price(PriceCommand),
    /// Buy one call as a test buyer: call, 402, pay, webhook, retry
    Try {
        server: String,
        /// A tool, a prompt, or the URI or URI template of a resource
        name: String,
        #[command(flatten)]
        kind: KindArg,
        /// A JSON object. For a template, it holds the "uri" to read
        #[arg(default_value = "{}")]
        arguments: String,
    },
    /// Issue and revoke buyers' keys
    #[command(subcommand)]
    Key(KeyCommand),
    /// Show buyers and their balances
    #[command(subcommand)]
    Buyer(BuyerCommand),
    /// Set up ways to pay
    #[command(subcommand)]
    Rail(RailCommand),
    /// List payments, and accept those that are held
    #[command(subcommand)]
    Payment(PaymentCommand),
    /// Refund a call
    #[command(subcommand)]
    Call(CallCommand),
    /// Show or change how you appear on buyers' pages
    Seller(SellerChanges),
    /// List wallets' payments, and what is being done about pending ones
    Settlements {
        /// Look at the pending ones now
        #[arg(long)]
        check: bool,
    },
    /// Open the public listener, and choose the servers on it
    #[command(subcommand)]
    Publish(PublishCommand),
    /// Close the public listener, or take a server off it
    #[command(subcommand)]
    Unpublish(UnpublishCommand),
    /// Print recent calls, and follow new ones
    Feed {
        /// Print the recent calls and exit
        #[arg(long)]
        once: bool,
    },
    /// Show what has been earned, received and left unspent
    Earnings,
    /// Rebuild every balance and total from the entries; exit 0 only if they agree
    Audit,
}

impl Command {
    /// How to ask for the secret that it reads from stdin, if it reads one.
    pub fn secret(&self) -> Option<Secret> {
        match self {
            Command::Rail(RailCommand::Add(RailKind::Custom { .. })) => Some(Secret::Line),
            Command::Rail(RailCommand::Add(RailKind::Stripe { .. })) => Some(Secret::Words),
            Command::Rail(RailCommand::Add(RailKind::Wallet { coinbase_key, facilitator, .. })) => (*coinbase_key
                || facilitator.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("coinbase")))
            .then_some(Secret::File),
            _ => None,
        }
    }
}

#[derive(Subcommand)]
pub enum ServerCommand {
    /// Launch a server or connect to one, and learn what it offers, which starts out hidden
    #[command(after_help = "Examples:
  tollbar server add weather --env API_KEY -- npx -y weather-mcp
  tollbar server add search --url https://mcp.example.com/mcp --header 'Authorization: Bearer …'
  tollbar server add local --url 'http://127.0.0.1:{port}/mcp' -- python server.py --port '{port}'
  tollbar server add memory --isolation per-buyer --env 'MEMORY_FILE_PATH={buyer_dir}/memory.jsonl' \\
    -- npx -y @modelcontextprotocol/server-memory")]
    Add {
        name: String,
        #[command(flatten)]
        options: OptionArgs,
        /// Answer only keys that you issue for this server
        #[arg(long)]
        private: bool,
        #[command(flatten)]
        source: SourceArgs,
    },
    /// Change how a server runs, or who may call it. A command, URL or sample replaces the whole source
    Set {
        name: String,
        #[command(flatten)]
        options: OptionArgs,
        /// Whether to answer only keys that you issue for this server
        #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
        private: Option<bool>,
        #[command(flatten)]
        source: SourceArgs,
    },
    /// List the servers and their states
    List,
    /// Start a server, now and whenever Tollbar starts
    Start { name: String },
    /// Stop a server and every process that it started
    Stop { name: String },
    /// Remove a server and its prices; its sales stay in the ledger
    Remove { name: String },
    /// Print what a server has written lately
    Logs { name: String },
    /// Choose whether a server takes play money or real money
    Mode {
        name: String,
        #[arg(value_parser = ["test", "live"])]
        mode: String,
    },
}

#[derive(clap::Args)]
pub struct SourceArgs {
    /// A variable for the server. With no value, it is taken from this shell and stays out of its history
    #[arg(long, value_name = "NAME[=VALUE]")]
    pub env: Vec<String>,
    /// The folder to run in [default: this one]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Connect over HTTP: to a remote server, or to the command once it listens. {port} is a free port
    #[arg(long)]
    pub url: Option<String>,
    /// A secret header for the server
    #[arg(long, value_name = "'NAME: VALUE'", requires = "url")]
    pub header: Vec<String>,
    /// Run a built-in example instead of a command
    #[arg(long, conflicts_with_all = ["env", "cwd", "command", "url"])]
    pub sample: Option<String>,
    /// The command that starts the server, and its arguments
    #[arg(last = true)]
    pub command: Vec<String>,
}

#[derive(clap::Args)]
pub struct OptionArgs {
    /// How long a call may take [default: 120]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u32>,
    /// One process for all calls, one call at a time in each process, or a process for each buyer [default: shared]
    #[arg(long, value_name = "shared|exclusive|per-buyer", value_parser = api_word::<Isolation>)]
    pub isolation: Option<Isolation>,
    /// The most processes that take calls [default: 4 if exclusive, 16 if per-buyer]
    #[arg(long, value_name = "N")]
    pub max_processes: Option<u32>,
    /// How long such a process lives without a call [default: 600]
    #[arg(long, value_name = "SECONDS")]
    pub idle: Option<u32>,
}

/// Reads one of the control API's own words.
fn api_word<T: serde::de::DeserializeOwned>(typed: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(typed.to_lowercase().into())
}

#[derive(clap::Args)]
pub struct KindArg {
    /// Needed only for something that shares its name with a tool
    #[arg(long, value_name = "tool|resource|template|prompt", value_parser = api_word::<ItemKind>)]
    pub kind: Option<ItemKind>,
}

#[derive(Subcommand)]
pub enum PriceCommand {
    /// Set a price in dollars, or make something free or hidden. It applies from the next call
    #[command(
        allow_negative_numbers = true,
        after_help = "Examples:\n  tollbar price set docs search_docs 0.01\n  tollbar price set docs --all free"
    )]
    Set {
        server: String,
        /// A tool, a prompt, or the URI or URI template of a resource
        #[arg(required_unless_present = "all")]
        name: Option<String>,
        #[command(flatten)]
        kind: KindArg,
        #[arg(value_name = "AMOUNT|free|hidden", required_unless_present = "all")]
        price: Option<String>,
        /// Set everything that the server offers now
        #[arg(long, value_name = "AMOUNT|free|hidden", conflicts_with_all = ["name", "kind"], allow_hyphen_values = true)]
        all: Option<String>,
    },
    /// List what a server offers, with prices
    List { server: String },
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Issue a key for a new buyer. It is shown once
    Create {
        name: String,
        /// Credit to give, in dollars. It never counts as earned
        #[arg(long, value_name = "AMOUNT", allow_hyphen_values = true)]
        credit: Option<String>,
        /// Limit the key to this server, and let it in if the server is private
        #[arg(long)]
        server: Vec<String>,
    },
    /// Stop a key from working
    Revoke { key_id: String },
}

#[derive(Subcommand)]
pub enum BuyerCommand {
    /// List the buyers
    List,
    /// Show one buyer, by id or name
    Show { buyer: String },
}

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
    /// Read what Stripe has reported since the last time, and mend its webhook endpoint
    Check,
    /// List the webhooks received since Tollbar started, with the reason for any refusal
    Webhooks,
}

#[derive(Subcommand)]
pub enum RailKind {
    /// Cards, through Stripe Checkout. Reads the secret key from stdin, and after it any whsec_ secret of your own
    Stripe {
        /// Where Stripe's API is, for tests [default: Stripe's own]
        #[arg(long, value_name = "URL")]
        api_url: Option<String>,
    },
    /// Any provider that sends Standard Webhooks. Reads the whsec_ secret from stdin
    Custom {
        #[arg(long, value_name = "URL")]
        checkout_url: String,
    },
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
        /// A node of that network, for payments whose outcome was lost [default: a public one]
        #[arg(long, value_name = "URL")]
        rpc: Option<String>,
        /// Let facilitators list your published tools in their directories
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
    /// The amounts of credit to offer, in dollars
    #[arg(long, num_args = 1.., value_name = "AMOUNT")]
    pub amounts: Option<Vec<String>>,
}

#[derive(Subcommand)]
pub enum PaymentCommand {
    /// List the payments, newest first
    List,
    /// Send money back to the payer, and take the credit back
    Refund {
        id: i64,
        /// In dollars [default: all that is left]
        #[arg(long, allow_hyphen_values = true)]
        amount: Option<String>,
    },
    /// Credit a held payment to its buyer
    Accept {
        id: i64,
        /// In dollars [default: what was collected]
        #[arg(long, allow_hyphen_values = true)]
        amount: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum PublishCommand {
    /// Open the public listener for this address; point your tunnel or proxy at its port
    Address {
        url: String,
        /// 0 picks a free one [default: 8403]
        #[arg(long)]
        port: Option<u16>,
    },
    /// Serve this server on the public listener
    Server {
        name: String,
        /// Does it remember anything between calls? A terminal is asked if this is left out
        #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
        remembers: Option<bool>,
        /// Where does it keep what it remembers? [default: files, if it uses {buyer_dir}]
        #[arg(long, value_parser = ["memory", "files", "elsewhere"])]
        keeps: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum UnpublishCommand {
    /// Close the public listener
    Address,
    /// Serve this server on this computer only
    Server { name: String },
}
