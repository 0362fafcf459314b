//! How much Tollbar writes to its own log.

use crate::data::data;

data! {
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum LogLevel {
        /// Only what has gone wrong.
        Warn,
        Info,
        /// Each sale, webhook and server start too, with no secret and no call's arguments.
        Debug,
    }

    pub struct GetLogLevel {}

    /// Applies at once, and to later starts.
    pub struct LogLevelSet {
        pub level: LogLevel,
    }
}
