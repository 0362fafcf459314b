//! The default limits on each caller.

use tollbar_gateway::Limits;

use super::{GetLimits, LimitsSet};
use crate::engine::Engine;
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

impl Engine {
    pub(crate) async fn limits(&self, _: GetLimits) -> Result<Limits, Error> {
        Ok(self.setup().stored.settings.limits)
    }

    pub(crate) async fn limits_set(&self, input: LimitsSet) -> Result<Limits, Error> {
        self.edit(|setup| {
            let (limits, defaults) = (&mut setup.stored.settings.limits, Limits::default());
            for (typed, limit, default, least) in [
                (
                    input.free_per_minute,
                    &mut limits.free_per_minute,
                    defaults.free_per_minute,
                    1,
                ),
                (
                    input.failed_per_minute,
                    &mut limits.failed_per_minute,
                    defaults.failed_per_minute,
                    1,
                ),
                (
                    input.at_once,
                    &mut limits.at_once,
                    defaults.at_once,
                    Limits::LEAST_AT_ONCE,
                ),
                (
                    input.stranger_at_once,
                    &mut limits.stranger_at_once,
                    defaults.stranger_at_once,
                    1,
                ),
            ] {
                if let Some(typed) = typed {
                    *limit = read_limit(&typed, least)?.unwrap_or(default);
                }
            }
            Ok(*limits)
        })
        .await
    }
}
