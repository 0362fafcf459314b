//! `backup`, `backups` and `restore`.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;

#[derive(clap::Args)]
pub struct BackupArgs {
    /// A new file [default: one in the folder of daily backups, with their passphrase]
    pub file: Option<PathBuf>,
    /// Stop selling here for good, so that two computers never spend one balance
    #[arg(long = "move", requires = "file")]
    pub moving: bool,
    /// Encrypt the file with a passphrase from stdin, and carry the rails', servers' and tunnel's secrets in it
    #[arg(long)]
    pub passphrase: bool,
}

#[derive(clap::Args)]
pub struct BackupsArgs {
    /// Make one each day while Tollbar runs [default: yes]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
    pub daily: Option<bool>,
    /// How many daily ones to keep [default: 7]
    #[arg(long, value_name = "N")]
    pub keep: Option<u32>,
    /// Where they go; best on another disk [default: backups, in the data folder]
    #[arg(long, value_name = "DIR")]
    pub folder: Option<String>,
    /// Encrypt new ones with a passphrase from stdin, and carry your secrets in them
    #[arg(long)]
    pub passphrase: bool,
    /// Stop encrypting new ones
    #[arg(long, conflicts_with = "passphrase")]
    pub no_passphrase: bool,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    pub file: PathBuf,
    /// Read the backup's passphrase from stdin. Without it, that of this data folder's daily backups is tried
    #[arg(long)]
    pub passphrase: bool,
}
