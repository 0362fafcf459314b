//! `publish` and `unpublish`.

use std::path::PathBuf;

use clap::Subcommand;
use clap::builder::BoolishValueParser;
use tollbar_engine::api::Forwarding;

use super::{ConfinementArgs, api_word};

#[derive(Subcommand)]
pub enum PublishCommand {
    /// Open the public listener for this address; point your tunnel or proxy at its port
    Address {
        url: String,
        /// 0 picks a free one [default: 8403]
        #[arg(long)]
        port: Option<u16>,
        /// Which header tells you a caller's address: CF-Connecting-IP, or the last X-Forwarded-For [default: none]
        #[arg(long, value_name = "none|cloudflare|forwarded-for", value_parser = forwarding)]
        forwarding: Option<Forwarding>,
    },
    /// Run your own tunnel client, and keep it connected. With no kind, list the choices and their limits
    #[command(after_help = "Examples:
  tollbar publish tunnel cloudflare-quick
  tollbar publish tunnel cloudflare --hostname mcp.example.com < token.txt
  tollbar publish tunnel ssh me@example.com --address https://mcp.example.com --forwarding forwarded-for")]
    Tunnel {
        #[command(subcommand)]
        kind: Option<TunnelKind>,
        /// The loopback port behind it; 0 picks a free one [default: 8403]
        #[arg(long, global = true)]
        port: Option<u16>,
    },
    /// Have apps sign in at a second host name, which leads to the same port. It is for apps that cannot sign in at the public address
    SignInAddress { url: String },
    /// Print what the tunnel's client has written lately
    Logs,
    /// Print how each client connects to a server, to send to buyers
    Snippets {
        server: String,
        /// Only this one's, by the start of its name, and nothing around it
        #[arg(long)]
        client: Option<String>,
    },
    /// Print a server.json for the MCP registry
    ServerJson { server: String },
    /// Restart this server confined, and serve it on the public listener
    Server {
        name: String,
        /// Does it remember anything between calls? A terminal is asked if this is left out
        #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
        remembers: Option<bool>,
        /// Where does it keep what it remembers? [default: files, if it uses {buyer_dir}]
        #[arg(long, value_parser = ["memory", "files", "elsewhere"])]
        keeps: Option<String>,
        #[command(flatten)]
        confinement: ConfinementArgs,
    },
}

#[derive(Subcommand)]
pub enum UnpublishCommand {
    /// Close the public listener
    Address,
    /// Stop serving the second host name. Apps that signed in there must be added again
    SignInAddress,
    /// Serve this server on this computer only
    Server { name: String },
}

fn forwarding(typed: &str) -> Result<Forwarding, serde_json::Error> {
    api_word(&typed.replace('-', "_"))
}

#[derive(Subcommand)]
pub enum TunnelKind {
    /// Cloudflare, on your own domain. Reads the tunnel's token from stdin
    Cloudflare {
        #[arg(long)]
        hostname: String,
    },
    /// Cloudflare with no account, to try things out. Its name changes, it carries no streams, and it sells no live credit
    CloudflareQuick,
    /// Tailscale Funnel, at this computer's ts.net name
    Tailscale,
    /// ngrok, with your account
    Ngrok {
        #[arg(long)]
        domain: Option<String>,
        /// Read the token from stdin, instead of leaving it to ngrok's own configuration
        #[arg(long)]
        token: bool,
    },
    /// ssh -R to a host of your own, which has a TLS proxy
    Ssh {
        /// user@host, or a name from your SSH configuration
        destination: String,
        /// What buyers use
        #[arg(long, value_name = "URL")]
        address: String,
        /// The loopback port on the host that its proxy passes requests to
        #[arg(long, value_name = "N", default_value_t = 8403)]
        remote_port: u16,
        #[arg(long, value_name = "N")]
        ssh_port: Option<u16>,
        /// A private key that needs no prompt
        #[arg(long, value_name = "FILE")]
        identity: Option<PathBuf>,
        /// In place of ~/.ssh/config
        #[arg(long, value_name = "FILE")]
        ssh_config: Option<PathBuf>,
        /// Which header the proxy sets for a caller's address [default: none]
        #[arg(long, value_name = "none|cloudflare|forwarded-for", value_parser = forwarding)]
        forwarding: Option<Forwarding>,
    },
}
