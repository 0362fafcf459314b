//! The options that confine a server, which `server add`, `server set` and `publish server` share.

use clap::builder::BoolishValueParser;
use tollbar_engine::api::{ConfinementEdit, ConfinementLevel, Network};

use super::api_word;

#[derive(clap::Args)]
#[command(next_help_heading = "Confinement")]
pub struct ConfinementArgs {
    /// Whether to keep it from your files, programs and local network [default: yes, once it is published]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
    confine: Option<bool>,
    /// Also let it read this file or folder
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<String>,
    /// Also let it read and change this file or folder
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<String>,
    /// Also let it connect here
    #[arg(long, value_name = "HOST:PORT")]
    allow_host: Vec<String>,
    /// Take a grant away
    #[arg(long, value_name = "PATH|HOST:PORT")]
    revoke: Vec<String>,
    /// Whether it may reach the public internet, on ports 80 and 443 [default: internet]
    #[arg(long, value_name = "none|internet", value_parser = api_word::<Network>)]
    network: Option<Network>,
    /// Sell it even if it is not fully confined. It is still confined as far as it can be, unless --confine is no
    #[arg(long)]
    unconfined: bool,
}

impl ConfinementArgs {
    /// `None` if no option was given.
    pub fn into_edit(self) -> Option<ConfinementEdit> {
        let edit = ConfinementEdit {
            confine: self.confine,
            allow_read: self.allow_read,
            allow_write: self.allow_write,
            allow_hosts: self.allow_host,
            revoke: self.revoke,
            network: self.network,
            accept: self.unconfined.then_some(ConfinementLevel::None),
        };
        (edit != ConfinementEdit::default()).then_some(edit)
    }
}
