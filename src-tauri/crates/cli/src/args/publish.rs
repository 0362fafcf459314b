//! `publish` and `unpublish`.

use clap::Subcommand;
use clap::builder::BoolishValueParser;
use tollbar_engine::api::Forwarding;

use super::api_word;

#[derive(Subcommand)]
pub enum PublishCommand {
    /// Open the public listener for this address; point your tunnel or proxy at its port
    Address {
        url: String,
        /// 0 picks a free one [default: 8403]
        #[arg(long)]
        port: Option<u16>,
        /// Which header tells you a caller's address: CF-Connecting-IP, or the last X-Forwarded-For [default: none]
        #[arg(long, value_name = "none|cloudflare|forwarded-for", value_parser = |typed: &str| api_word::<Forwarding>(&typed.replace('-', "_")))]
        forwarding: Option<Forwarding>,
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
