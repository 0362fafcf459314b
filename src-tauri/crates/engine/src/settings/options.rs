//! The small groups of settings, as they are stored.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tollbar_gateway::Seller;
use tollbar_money::Micros;
use tollbar_sale::Limits;

use super::secrets::SecretId;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BackupSettings {
    pub daily: bool,
    pub keep: u32,
    /// `None` for `backups` in the data folder.
    pub folder: Option<PathBuf>,
    /// Encrypts the files that are made in the folder.
    pub passphrase: Option<SecretId>,
}

impl Default for BackupSettings {
    fn default() -> BackupSettings {
        BackupSettings {
            daily: true,
            keep: 7,
            folder: None,
            passphrase: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DesktopSettings {
    pub start_at_login: bool,
    pub keep_awake: bool,
    pub notifications: bool,
}

impl Default for DesktopSettings {
    fn default() -> DesktopSettings {
        DesktopSettings {
            start_at_login: false,
            keep_awake: false,
            notifications: true,
        }
    }
}

/// Why nothing is sold: the folder was moved to another computer, or was restored from a backup.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredPause {
    pub moved: bool,
    pub since_ms: i64,
    pub explanation: String,
}

/// The default limits on each caller.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LimitSettings {
    pub free_per_minute: u32,
    pub failed_per_minute: u32,
    pub at_once: u32,
    pub stranger_at_once: u32,
}

impl From<LimitSettings> for Limits {
    fn from(limits: LimitSettings) -> Limits {
        Limits {
            free_per_minute: limits.free_per_minute,
            failed_per_minute: limits.failed_per_minute,
            at_once: limits.at_once,
            stranger_at_once: limits.stranger_at_once,
        }
    }
}

impl From<Limits> for LimitSettings {
    fn from(limits: Limits) -> LimitSettings {
        LimitSettings {
            free_per_minute: limits.free_per_minute,
            failed_per_minute: limits.failed_per_minute,
            at_once: limits.at_once,
            stranger_at_once: limits.stranger_at_once,
        }
    }
}

/// How the owner appears on buyers' pages.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SellerSettings {
    pub name: Option<String>,
    pub tagline: Option<String>,
    pub contact_url: Option<String>,
    pub terms_url: Option<String>,
    /// The amounts of credit to choose from, smallest first.
    pub amounts: Vec<Micros>,
}

impl From<SellerSettings> for Seller {
    fn from(seller: SellerSettings) -> Seller {
        Seller {
            name: seller.name,
            tagline: seller.tagline,
            contact_url: seller.contact_url,
            terms_url: seller.terms_url,
            amounts: seller.amounts,
        }
    }
}

impl From<Seller> for SellerSettings {
    fn from(seller: Seller) -> SellerSettings {
        SellerSettings {
            name: seller.name,
            tagline: seller.tagline,
            contact_url: seller.contact_url,
            terms_url: seller.terms_url,
            amounts: seller.amounts,
        }
    }
}
