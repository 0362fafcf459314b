//! `server`.

use std::path::PathBuf;

use clap::Subcommand;
use clap::builder::BoolishValueParser;
use tollbar_engine::api::Isolation;

use super::{ConfinementArgs, api_word};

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
        #[command(flatten)]
        confinement: Box<ConfinementArgs>,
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
        #[command(flatten)]
        confinement: Box<ConfinementArgs>,
    },
    /// Bring in the servers that Claude, Cursor, VS Code, Windsurf, Zed, Codex or Gemini CLI has. They are saved stopped
    #[command(after_help = "Examples:
  tollbar server import --dry-run
  tollbar server import .cursor/mcp.json --only weather --env-file .env
  pbpaste | tollbar server import -")]
    Import(ImportArgs),
    /// List the servers and their states
    List,
    /// Show how a server stands, and what it can reach
    Show { name: String },
    /// Put away a server's notices of refused connections, and of its confinement at an upgrade
    Dismiss { name: String },
    /// Start a server, now and whenever Tollbar starts
    Start { name: String },
    /// Stop a server and every process that it started
    Stop { name: String },
    /// Remove a server and its prices; its sales stay in the ledger
    Remove { name: String },
    /// Print what a server has written lately
    Logs { name: String },
    /// Print the instructions that buyers' models get about a server, or replace them
    Instructions {
        name: String,
        /// Send this instead of the server's own. An empty text sends none
        text: Option<String>,
        /// Go back to the server's own, less the sentences that name something hidden
        #[arg(long, conflicts_with = "text")]
        reset: bool,
    },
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
    /// Keep this variable secret: never shown, and masked for buyers [default: by its name and value]
    #[arg(long, value_name = "NAME[=VALUE]")]
    pub secret: Vec<String>,
    /// Treat this variable as an ordinary setting: shown to you, and never masked
    #[arg(long, value_name = "NAME[=VALUE]")]
    pub plain: Vec<String>,
    /// Remove a variable
    #[arg(long, value_name = "NAME", conflicts_with_all = ["command", "url"])]
    pub unset_env: Vec<String>,
    /// Remove a header
    #[arg(long, value_name = "NAME", conflicts_with_all = ["command", "url"])]
    pub unset_header: Vec<String>,
    /// Take variables from a .env file
    #[arg(long, value_name = "FILE")]
    pub env_file: Option<PathBuf>,
    /// The folder to run in [default: this one]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Connect over HTTP: to a remote server, or to the command once it listens. {port} is a free port
    #[arg(long)]
    pub url: Option<String>,
    /// A secret header for the server
    #[arg(long, value_name = "'NAME: VALUE'")]
    pub header: Vec<String>,
    /// Run a built-in example instead of a command
    #[arg(long, conflicts_with_all = ["env", "secret", "plain", "env_file", "cwd", "command", "url"])]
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
    /// How many allowance calls a day all who have never paid get together [default: 10000]
    #[arg(long, value_name = "N")]
    pub stranger_calls_per_day: Option<u32>,
    /// The most that free calls may cost you in a day
    #[arg(long, value_name = "AMOUNT|none", allow_hyphen_values = true)]
    pub free_cost_cap: Option<String>,
    /// Whether callers who ask get the server's log messages [default: no, until `price set --all`]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
    pub share_logs: Option<bool>,
}

#[derive(clap::Args)]
pub struct ImportArgs {
    /// A config file or a README's snippet; - for stdin [default: those programs' own files, and this folder's]
    pub file: Option<PathBuf>,
    /// Show what was found, and save nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Import this server alone, even if it is turned off or here already
    #[arg(long, value_name = "NAME")]
    pub only: Vec<String>,
    /// A value that an entry asks for, or one in place of its own. A lone server gets it in any case. NAME= leaves it empty
    #[arg(long, value_name = "NAME[=VALUE]")]
    pub env: Vec<String>,
    /// Values for the variables that the entries refer to. A lone server gets all of them
    #[arg(long, value_name = "FILE")]
    pub env_file: Option<PathBuf>,
}
