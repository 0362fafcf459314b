//! The default limits on each caller.

use tollbar_sale::Limits;

use super::{Buyers, GetLimits, LimitsSet};
use crate::error::Error;

const MOST: u32 = 1_000_000_000;

/// `None` for the default.
pub fn read_limit(typed: &str, least: u32) -> Result<Option<u32>, Error> {
    let typed = typed.trim();
    if typed.is_empty() || typed.eq_ignore_ascii_case("default") {
        return Ok(None);
    }
    let unfit = || {
        Error::invalid(
            format!("\"{typed:.40}\" cannot be that limit."),
            format!("Type digits only, from {least} to {MOST}."),
        )
    };
    typed
        .parse()
        .ok()
        .filter(|limit| (least..=MOST).contains(limit))
        .map(Some)
        .ok_or_else(unfit)
}

impl Buyers {
    pub async fn limits(&self, _: GetLimits) -> Result<Limits, Error> {
        Ok(self.setup.current().stored.settings.limits.into())
    }

    pub async fn limits_set(&self, input: LimitsSet) -> Result<Limits, Error> {
        let saved = self.setup.edit(|setup| {
            let limits = &mut setup.stored.settings.limits;
            let defaults = Limits::default();
            if let Some(typed) = &input.free_per_minute {
                limits.free_per_minute = read_limit(typed, 1)?.unwrap_or(defaults.free_per_minute);
            }
            if let Some(typed) = &input.failed_per_minute {
                limits.failed_per_minute =
                    read_limit(typed, 1)?.unwrap_or(defaults.failed_per_minute);
            }
            if let Some(typed) = &input.at_once {
                limits.at_once =
                    read_limit(typed, Limits::LEAST_AT_ONCE)?.unwrap_or(defaults.at_once);
            }
            if let Some(typed) = &input.stranger_at_once {
                limits.stranger_at_once =
                    read_limit(typed, 1)?.unwrap_or(defaults.stranger_at_once);
            }
            Ok(Limits::from(*limits))
        });
        saved.await
    }
}
