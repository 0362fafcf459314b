//! Reads values as the owner types them, for the fields that several features have.

use std::path::PathBuf;

use tollbar_money::Micros;

use crate::error::Error;

/// A cap on spending. `None` for no cap.
pub fn cap(typed: &str) -> Result<Option<Micros>, Error> {
    match typed.trim().to_lowercase().as_str() {
        "" | "none" => Ok(None),
        _ => Ok(Some(typed.parse()?)),
    }
}

/// A folder as it is pasted: perhaps in quotes, perhaps under `~`. A relative one starts at home.
pub fn folder(typed: &str) -> Option<PathBuf> {
    let bare = typed.trim().trim_matches(['"', '\'']);
    let under_home = if bare == "~" {
        ""
    } else {
        bare.strip_prefix("~/").unwrap_or(bare)
    };
    (!bare.is_empty()).then(|| dirs::home_dir().unwrap_or_default().join(under_home))
}
