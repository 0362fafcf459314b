//! The level that the owner has chosen for Tollbar's own log, which `host::log` writes.

pub mod types;

use std::path::Path;
use std::sync::Arc;

use tracing::Level;

use crate::error::Error;
use crate::host::log;
use crate::listeners::Listeners;
use crate::settings::StoredLogLevel;
use crate::setup::SharedSetup;

pub use types::*;

pub struct Logging {
    setup: Arc<SharedSetup>,
    listeners: Arc<Listeners>,
}

impl Logging {
    pub fn new(setup: Arc<SharedSetup>, listeners: Arc<Listeners>) -> Logging {
        Logging { setup, listeners }
    }

    /// For a Tollbar that serves. A single command keeps no file, and stays at the default level.
    pub fn keep_in(&self, data_folder: &Path) {
        log::keep_in(data_folder);
        self.apply_level();
    }

    pub async fn log_level(&self, _: GetLogLevel) -> Result<LogLevel, Error> {
        Ok(match self.setup.current().stored.settings.log_level {
            StoredLogLevel::Warn => LogLevel::Warn,
            StoredLogLevel::Info => LogLevel::Info,
            StoredLogLevel::Debug => LogLevel::Debug,
        })
    }

    pub async fn log_level_set(
        &self,
        LogLevelSet { level }: LogLevelSet,
    ) -> Result<LogLevel, Error> {
        let stored = match level {
            LogLevel::Warn => StoredLogLevel::Warn,
            LogLevel::Info => StoredLogLevel::Info,
            LogLevel::Debug => StoredLogLevel::Debug,
        };
        let saving = self.setup.edit(|setup| {
            setup.stored.settings.log_level = stored;
            Ok(())
        });
        saving.await?;
        if self.listeners.is_serving() {
            self.apply_level();
        }
        Ok(level)
    }

    fn apply_level(&self) {
        log::set_level(match self.setup.current().stored.settings.log_level {
            StoredLogLevel::Warn => Level::WARN,
            StoredLogLevel::Info => Level::INFO,
            StoredLogLevel::Debug => Level::DEBUG,
        });
    }
}
