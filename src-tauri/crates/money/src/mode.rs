//! Test and live money never mix: each mode has its own ledger, keys and rails.

use std::fmt;
use std::ops::Index;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS,
)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Test,
    Live,
}

impl Mode {
    pub const ALL: [Mode; 2] = [Mode::Test, Mode::Live];

    pub fn as_str(self) -> &'static str {
        match self {
            Mode::Test => "test",
            Mode::Live => "live",
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Lets a pair built from [`Mode::ALL`] be read by mode.
impl<T> Index<Mode> for [T; 2] {
    type Output = T;

    fn index(&self, mode: Mode) -> &T {
        &self[mode as usize]
    }
}
