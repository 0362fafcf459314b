//! The command line's grammar. Its comments are the help text.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Parser, Subcommand};
use tollbar_money::Mode;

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
        tool: String,
        /// A JSON object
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
    pub fn takes_secret(&self) -> bool {
        matches!(self, Command::Rail(RailCommand::Add(_)))
    }
}

#[derive(Subcommand)]
pub enum ServerCommand {
    /// Launch a server and learn its tools, which start out hidden
    #[command(after_help = "Example:\n  tollbar server add weather --env API_KEY -- npx -y weather-mcp")]
    Add {
        name: String,
        #[command(flatten)]
        source: SourceArgs,
        /// How long a call may take [default: 120]
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
        /// Answer only keys that you issue for this server
        #[arg(long)]
        private: bool,
    },
    /// Change a server's timeout, or who may call it
    Set {
        name: String,
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
        #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
        private: Option<bool>,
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
    /// Run a built-in example instead of a command
    #[arg(long, conflicts_with_all = ["env", "cwd", "command"])]
    pub sample: Option<String>,
    /// The command that starts the server, and its arguments
    #[arg(last = true, required_unless_present = "sample")]
    pub command: Vec<String>,
}

#[derive(Subcommand)]
pub enum PriceCommand {
    /// Set a price in dollars, or make a tool free or hidden. It applies from the next call
    #[command(
        allow_negative_numbers = true,
        after_help = "Examples:\n  tollbar price set docs search_docs 0.01\n  tollbar price set docs --all free"
    )]
    Set {
        server: String,
        #[arg(required_unless_present = "all")]
        tool: Option<String>,
        #[arg(value_name = "AMOUNT|free|hidden", required_unless_present = "all")]
        price: Option<String>,
        /// Set everything that the server offers now
        #[arg(long, value_name = "AMOUNT|free|hidden", conflicts_with = "tool", allow_hyphen_values = true)]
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
    /// List the rails and their webhook URLs
    List,
}

#[derive(Subcommand)]
pub enum RailKind {
    /// Any provider that sends Standard Webhooks. Reads the whsec_ secret from stdin
    Custom {
        #[arg(long, value_name = "URL")]
        checkout_url: String,
    },
}

#[derive(Subcommand)]
pub enum PaymentCommand {
    /// List the payments, newest first
    List,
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
        /// Does it remember anything between calls, in memory or in files?
        #[arg(long, value_name = "yes|no", action = ArgAction::Set, required = true, value_parser = BoolishValueParser::new())]
        remembers: bool,
    },
}

#[derive(Subcommand)]
pub enum UnpublishCommand {
    /// Close the public listener
    Address,
    /// Serve this server on this computer only
    Server { name: String },
}
