//! `log-level`.

use tollbar_engine::api::{Error, GetLogLevel, LogLevel, LogLevelSet};

use crate::Cli;
use crate::output::word;

impl Cli {
    pub async fn log_level(&self, level: Option<LogLevel>) -> Result<(), Error> {
        let level = match level {
            Some(level) => self.control.run(LogLevelSet { level }).await?,
            None => self.control.run(GetLogLevel {}).await?,
        };
        self.out.show(&level, |level| {
            format!("The log's level is {}.", word(level))
        });
        Ok(())
    }
}
