//! Why a server did not start, and why a call has no result.

use std::path::PathBuf;
use std::time::Duration;

use tollbar_confine::{DeniedPath, Destination};
use tollbar_mcp::Object;

/// For the owner's eyes: it may name paths and quote stderr.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LaunchError {
    #[error(
        "The command \"{command}\" was not found. Tollbar looked in:\n{}",
        list(searched)
    )]
    NotFound {
        command: String,
        searched: Vec<PathBuf>,
    },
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
    #[error("The server at {url} cannot be reached: {cause}.")]
    Unreachable { url: String, cause: String },
    /// `said` is the start of the answer's text, or empty.
    #[error("The server answered with HTTP status {status}{}{said}", if said.is_empty() { "." } else { ": " })]
    Status { status: u16, said: String },
    #[error(
        "The server redirects to {to} with HTTP status {status}, which Tollbar does not follow."
    )]
    Redirected { status: u16, to: String },
    /// It speaks MCP, and answered a request of Tollbar's with an error.
    #[error("{0}.")]
    Refused(String),
    #[error("Port {0} is already in use, so the server could not listen on it.")]
    PortTaken(u16),
    #[error("The buyer's folder cannot be made: {0}.")]
    Folder(String),
    #[error("The server could not be confined. {0}")]
    Confinement(#[from] tollbar_confine::Error),
    /// It failed to start confined, and there is evidence of what it lacked.
    #[error("The server was denied {}. {cause}", denials(paths, refused))]
    Denied {
        paths: Vec<DeniedPath>,
        refused: Vec<Destination>,
        cause: Box<LaunchError>,
    },
    #[error("The connection to the server was lost.")]
    Disconnected,
    #[error("The server was stopped while it was starting.")]
    Stopped,
}

fn list(folders: &[PathBuf]) -> String {
    folders
        .iter()
        .map(|folder| format!("  {}", folder.display()))
        .collect::<Vec<_>>()
        .join("\n")
}

fn denials(paths: &[DeniedPath], refused: &[Destination]) -> String {
    let paths = paths.iter().map(|denied| {
        let action = if denied.needs_write {
            "writing to"
        } else {
            "reading"
        };
        format!("{action} {}", denied.path.display())
    });
    let hosts = refused.iter().map(|host| format!("connecting to {host}"));
    paths.chain(hosts).collect::<Vec<_>>().join(", ")
}

fn last_words(output: &str) -> String {
    if output.is_empty() {
        " It printed nothing.".into()
    } else {
        format!(" It last printed:\n{output}")
    }
}

impl LaunchError {
    /// Without the server's output, for the log that holds that output already.
    pub(crate) fn headline(&self) -> String {
        self.to_string()
            .split(" It last printed")
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    pub(crate) fn is_exit(&self) -> bool {
        match self {
            LaunchError::Denied { cause, .. } => cause.is_exit(),
            error => matches!(error, LaunchError::Exited { .. }),
        }
    }

    pub fn next_step(&self) -> &'static str {
        match self {
            LaunchError::NotFound { command, .. } if command.contains(' ') => {
                "Give the program and its arguments as separate words, not inside one pair of quotes."
            }
            LaunchError::NotFound { .. } => {
                "Check the spelling, install it, or give its full path."
            }
            LaunchError::NoFolder(_) => "Create the folder, or choose another.",
            LaunchError::NotRunnable { .. } => {
                "Make it executable, or put its interpreter first, as in `python server.py`."
            }
            LaunchError::Exited { .. } => {
                "Run the same command in a terminal, and check the variables that it needs."
            }
            LaunchError::Silent { .. } => {
                "Check that it speaks MCP on stdin and stdout, or give the URL that it listens at. If it is slow to start, raise its timeout."
            }
            LaunchError::Protocol(_) => "Check that the command or the URL is an MCP server's.",
            LaunchError::Unreachable { .. } | LaunchError::Disconnected => {
                "Check the URL, and that the server is running."
            }
            LaunchError::Status { status: 401, .. } => {
                "Check the header that carries its key or token."
            }
            LaunchError::Status { status: 403, .. } => {
                "The server, or a firewall, CDN or proxy on the way, refused the request. Check that it admits this computer, and what any header that you send is allowed to do."
            }
            LaunchError::Status { status: 407, .. } => {
                "Your proxy wants a user name and password. Put them in its URL."
            }
            LaunchError::Status { status: 429, .. } => {
                "It limits how often it is called. Try again later."
            }
            LaunchError::Status { status: 500.., .. } => {
                "The server, or a proxy on the way, is failing. Look in its logs, or try again later."
            }
            LaunchError::Status { .. } => "Check the URL's path. It usually ends in /mcp or /sse.",
            LaunchError::Redirected { .. } => {
                "If that is the server's address and you trust it, use that URL."
            }
            LaunchError::Refused(_) => {
                "Look in the server's own logs, and check the variables or headers that it needs."
            }
            LaunchError::PortTaken(_) => {
                "Write {port} in the URL and the arguments, and Tollbar picks a free one."
            }
            LaunchError::Folder(_) => {
                "Check that the data folder is writable and that its disk has room."
            }
            LaunchError::Confinement(_) => "Mend that, and start it again.",
            LaunchError::Denied { .. } => "If it needs that, grant it.",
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
    #[error("The server exited or disconnected before it answered")]
    Crashed,
    #[error("The call timed out: the server did not answer within {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error("The result is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("This server cannot take a request of 10 MiB or more")]
    RequestTooLarge,
    #[error("The server's answer could not be read: {0}")]
    Unreadable(String),
    /// It is certain that the call did not run, so it may be sent again.
    #[error("The server could not be reached")]
    NotSent(String),
    /// Its caller cancelled it or left while it waited, so it was never sent.
    #[error("The call was cancelled before it was sent")]
    Withdrawn,
    #[error("The server answered with HTTP status {0}")]
    Status(u16),
    /// Holds the capabilities that the caller would have needed.
    #[error("The server has a question that this client cannot answer")]
    NeedsCapability(serde_json::Value),
    #[error("The server's question was not answered")]
    Unanswered,
    #[error("The server kept asking questions")]
    TooManyRounds,
    /// The server's own JSON-RPC error object.
    #[error("The server answered with an error: {0:.300}")]
    Refused(String),
}

impl Failure {
    /// As its text for buyers, but with a server's error in words. It is not masked.
    pub(crate) fn words_for_owner(&self) -> String {
        let Failure::Refused(error) = self else {
            return self.to_string();
        };
        let fields = Object::parse(error).unwrap_or_default();
        let code = fields.get("code").unwrap_or("?");
        let message = fields.text("message").unwrap_or(error.into());
        format!(
            "The server answered with error {code}: {}",
            message.trim().trim_end_matches('.')
        )
    }

    pub(crate) fn unreadable(cause: impl ToString) -> Failure {
        Failure::Unreadable(format!("{:.200}", cause.to_string()))
    }
}
