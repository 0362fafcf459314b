//! The command line's grammar. Its comments are the help text.

mod backups;
mod buyers;
mod confinement;
mod money;
mod prices;
mod providers;
mod publish;
mod reports;
mod servers;

use std::path::PathBuf;

pub use backups::*;
pub use buyers::*;
use clap::{Parser, Subcommand};
pub use confinement::*;
pub use money::*;
pub use prices::*;
pub use publish::*;
pub use reports::*;
pub use servers::*;
use tollbar_money::Mode;
use tollbar_rails::providers::{KINDS, askable_brands};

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
    #[command(after_help = "Example:\n  tollbar serve --port 9000")]
    Serve {
        /// The local port, this time only; 0 picks a free one [default: 8402]
        #[arg(long)]
        port: Option<u16>,
        /// The public listener's interface, such as 0.0.0.0 in a container. The local one stays on loopback
        #[arg(long, value_name = "ADDRESS")]
        bind: Option<std::net::IpAddr>,
    },
    /// Show whether Tollbar is running, and where it listens
    Status,
    /// Show or set how much Tollbar writes to its own log
    LogLevel {
        #[arg(value_name = "warn|info|debug", value_parser = api_word::<tollbar_engine::api::LogLevel>)]
        level: Option<tollbar_engine::api::LogLevel>,
    },
    /// Add, run and remove MCP servers
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  tollbar server add docs --sample docs\n  tollbar server import --dry-run\n  tollbar server mode docs live"
    )]
    Server(ServerCommand),
    /// Set, try, list and undo prices and their rules
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  tollbar price set docs search_docs 0.01\n  tollbar price list docs\n  tollbar price undo docs"
    )]
    Price(PriceCommand),
    /// Buy one call as a test buyer: call, 402, pay, webhook, retry
    #[command(after_help = "Example:\n  tollbar try docs search_docs '{\"query\": \"refunds\"}'")]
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
    /// Issue, rotate and revoke buyers' keys
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  tollbar key create reviewer --credit 5\n  tollbar key revoke k_0123456789abcdef"
    )]
    Key(KeyCommand),
    /// Show buyers, and change their credit and terms
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  tollbar buyer list --live\n  tollbar buyer credit reviewer 5"
    )]
    Buyer(BuyerCommand),
    /// Show or change the limits on each caller's free, failed and concurrent calls
    #[command(after_help = "Example:\n  tollbar limits --free-per-minute 600")]
    Limits {
        #[command(flatten)]
        limits: LimitArgs,
        /// Calls at once from one address that has never paid
        #[arg(long, value_name = "N|default")]
        stranger_at_once: Option<String>,
    },
    /// Set up ways to pay
    #[command(subcommand)]
    #[command(
        after_help = format!(
        "Examples:\n  tollbar rail add {} --live < key.txt\n  tollbar rail list --live",
        KINDS[0].name
    )
    )]
    Rail(RailCommand),
    /// List payments, and accept those that are held
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  tollbar payment list --live\n  tollbar payment refund 12 --amount 2.50 --live"
    )]
    Payment(PaymentCommand),
    /// Refund a call
    #[command(subcommand)]
    #[command(after_help = "Example:\n  tollbar call refund 48213 --live")]
    Call(CallCommand),
    /// Show or change how you appear on buyers' pages
    #[command(
        after_help = "Example:\n  tollbar seller --name 'Example Tools' --contact help@example.com --amounts 5 20"
    )]
    Seller(SellerChanges),
    /// List wallets' payments, and what is being done about pending ones
    Settlements {
        /// Look at the pending ones now
        #[arg(long)]
        check: bool,
    },
    /// Open the public listener, and choose the servers on it
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  tollbar publish address https://mcp.example.com\n  tollbar publish server docs --remembers no"
    )]
    Publish(PublishCommand),
    /// Close the public listener, or take a server off it
    #[command(subcommand)]
    Unpublish(UnpublishCommand),
    /// Check that you are ready to sell to strangers; exit 0 only if nothing fails
    Doctor {
        /// [default: every published server]
        server: Option<String>,
    },
    /// Copy the ledgers, settings and buyers' folders into one file, while selling
    #[command(
        after_help = "Examples:\n  tollbar backup tollbar.tar\n  tollbar backup move.tar --move --passphrase"
    )]
    Backup(BackupArgs),
    /// List the daily backups, or change how they are made
    Backups(BackupsArgs),
    /// Verify a backup, then put it in place of this data folder's contents, which are kept
    #[command(after_help = "Example:\n  tollbar restore move.tar --passphrase")]
    Restore(RestoreArgs),
    #[command(about = format!("Catch up from {} after a restore, and sell again", askable_brands()))]
    Resume {
        #[arg(long, help = format!(
            "Even if {} cannot be read, or this folder was moved and the move was given up",
            askable_brands()
        ))]
        force: bool,
    },
    /// Print recent calls, and follow new ones
    #[command(after_help = "Examples:\n  tollbar feed --live\n  tollbar feed --once --json")]
    Feed {
        /// Print the recent calls and exit
        #[arg(long)]
        once: bool,
    },
    /// Show what has been earned, received and left unspent: in all, or in a range of days
    #[command(
        after_help = "Examples:\n  tollbar earnings --live\n  tollbar earnings --days 30 --by tool\n  tollbar earnings --month 2027-01 --by rail"
    )]
    Earnings {
        #[command(flatten)]
        range: RangeArgs,
        #[arg(long)]
        by: Option<Breakdown>,
    },
    /// List the paid calls on file, newest first
    #[command(after_help = "Example:\n  tollbar calls --days 7 --server docs --tool search_docs")]
    Calls {
        #[command(flatten)]
        filter: FilterArgs,
        #[arg(long, default_value_t = 50, value_name = "N")]
        limit: u32,
    },
    /// Print calls, payments or a monthly statement as CSV or JSON
    #[command(
        after_help = "Examples:\n  tollbar export calls --live > calls.csv\n  tollbar export statement --live --month 2027-01 --output january.csv"
    )]
    Export(ExportArgs),
    /// Print a script that completes commands in your shell
    #[command(
        after_help = "Examples:\n  source <(tollbar completions bash)\n  tollbar completions fish > ~/.config/fish/completions/tollbar.fish"
    )]
    Completions { shell: clap_complete::Shell },
    /// Rebuild every balance and total from the entries; exit 0 only if they agree
    Audit,
}

impl Command {
    /// How to ask for the secret that it reads from stdin, if it reads one.
    pub fn secret(&self) -> Option<Secret> {
        match self {
            Command::Rail(RailCommand::Add(RailKind::Provider(args))) => args.secret(),
            Command::Rail(RailCommand::Add(RailKind::Wallet {
                payai_key: true, ..
            })) => Some(Secret::Words),
            Command::Rail(RailCommand::Add(RailKind::Wallet {
                coinbase_key,
                facilitator,
                ..
            })) => (*coinbase_key
                || facilitator
                    .as_ref()
                    .is_some_and(|name| name.eq_ignore_ascii_case("coinbase")))
            .then_some(Secret::File),
            Command::Publish(PublishCommand::Tunnel {
                kind: Some(TunnelKind::Cloudflare { .. } | TunnelKind::Ngrok { token: true, .. }),
                ..
            })
            | Command::Restore(RestoreArgs {
                passphrase: true, ..
            }) => Some(Secret::Line),
            Command::Backup(BackupArgs {
                passphrase: true, ..
            })
            | Command::Backups(BackupsArgs {
                passphrase: true, ..
            }) => Some(Secret::New),
            _ => None,
        }
    }
}

/// Reads one of the control API's own words.
fn api_word<T: serde::de::DeserializeOwned>(typed: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(typed.to_lowercase().into())
}
