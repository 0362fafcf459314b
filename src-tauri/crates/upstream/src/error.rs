//! Why a server did not start, and why a call has no result.

use std::path::PathBuf;
use std::time::Duration;

/// For the owner's eyes: it may name paths and quote stderr.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("The command \"{command}\" was not found. Tollbar looked in:\n{}", list(searched))]
    NotFound { command: String, searched: Vec<PathBuf> },
    #[error("The folder {} does not exist.", .0.display())]
    NoFolder(PathBuf),
    #[error("{} could not be run: {cause}.", program.display())]
    NotRunnable { program: PathBuf, cause: String },
    #[error("The server ended ({status}).{}", last_words(output))]
    Exited { status: String, output: String },
    #[error("The server did not answer within {} seconds.{}", patience.as_secs(), last_words(output))]
    Silent { patience: Duration, output: String },
    #[error("The server does not speak MCP as expected: {0}")]
    Protocol(String),
    #[error("The server was stopped while it was starting.")]
    Stopped,
}

fn list(folders: &[PathBuf]) -> String {
    folders.iter().map(|folder| format!("  {}", folder.display())).collect::<Vec<_>>().join("\n")
}

fn last_words(output: &str) -> String {
    if output.is_empty() { " It printed nothing.".into() } else { format!(" It last printed:\n{output}") }
}

impl LaunchError {
    pub fn next_step(&self) -> &'static str {
        match self {
            LaunchError::NotFound { command, .. } if command.contains(' ') => {
                "Give the program and its arguments as separate words, not inside one pair of quotes."
            }
            LaunchError::NotFound { .. } => "Check the spelling, install it, or give its full path.",
            LaunchError::NoFolder(_) => "Create the folder, or choose another.",
            LaunchError::NotRunnable { .. } => {
                "Make it executable, or put its interpreter first, as in `python server.py`."
            }
            LaunchError::Exited { .. } => "Run the same command in a terminal, and check the variables that it needs.",
            LaunchError::Silent { .. } => {
                "Check that it speaks MCP on stdin and stdout. If it is slow to start, raise its timeout."
            }
            LaunchError::Protocol(_) => "Check that the command starts an MCP server.",
            LaunchError::Stopped => "Start it again.",
        }
    }
}

/// For the buyer's eyes: it names nothing on the owner's computer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("The server is not running")]
    NotRunning,
    #[error("The server has too many calls waiting")]
    Busy,
    #[error("The server exited before it answered")]
    Crashed,
    #[error("The call timed out: the server did not answer within {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error("The result is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("The server's answer could not be read: {0}")]
    Unreadable(String),
    /// The server's own JSON-RPC error object.
    #[error("The server answered with an error: {0:.300}")]
    Refused(String),
}
