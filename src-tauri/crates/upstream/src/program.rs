//! A program that is no MCP server, such as a tunnel's client. It is found, logged and ended as a server is.

use std::sync::Arc;

use crate::transport::Process;
use crate::{Launch, LaunchError, Log};

/// Dropping it ends its processes, and so does killing Tollbar.
pub struct Program(Process);

impl Program {
    pub async fn start(launch: &Launch, log: &Arc<Log>) -> Result<Program, LaunchError> {
        log.write(crate::LogSource::Tollbar, "Starting.");
        let mut process = Process::spawn(launch, None, log).await?;
        process.log_stdout();
        Ok(Program(process))
    }

    pub async fn is_installed(command: &str) -> bool {
        crate::transport::search_path::find(command, None, &std::env::temp_dir())
            .await
            .is_ok()
    }

    pub async fn exited(&mut self) {
        let _ = self.0.exited().await;
    }

    /// Returns once its last output is in the log.
    pub async fn end(self) {
        self.0.end().await;
    }
}
