//! Adding, running and removing servers. Commands name a server by its name.

use std::collections::BTreeMap;

use tollbar_money::Mode;
pub use tollbar_upstream::{LogLine, State as ServerState};

use super::data;

data! {
    /// Splits a pasted command line, so that the owner sees what will run before it does.
    pub struct CommandLineRead {
        pub line: String,
    }

    pub struct CommandLine {
        pub command: String,
        pub args: Vec<String>,
        /// From `NAME=value` words before the command.
        pub env: BTreeMap<String, String>,
        /// A server name that is not taken.
        pub suggested_name: String,
    }

    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Source {
        Command {
            command: String,
            args: Vec<String>,
            /// On update, a null value keeps the stored one.
            env: BTreeMap<String, Option<String>>,
            /// Null means the home folder.
            cwd: Option<String>,
            /// The `PATH` of the terminal that adds the server. The window sends null.
            search_path: Option<String>,
        },
        Sample {
            sample: String,
        },
    }

    /// Returns once the server's tools are known. If it cannot start, nothing is saved.
    pub struct ServerAdd {
        pub name: String,
        pub source: Source,
        /// Null means 120.
        pub timeout_seconds: Option<u32>,
        pub private: bool,
    }

    /// Null fields stay as they are. A new source is launched first, and saved only if it starts.
    pub struct ServerUpdate {
        pub server: String,
        pub source: Option<Source>,
        pub timeout_seconds: Option<u32>,
        pub private: Option<bool>,
    }

    pub struct ServerList {}

    pub struct ServerStart {
        pub server: String,
    }

    pub struct ServerStop {
        pub server: String,
    }

    pub struct ServerMode {
        pub server: String,
        pub mode: Mode,
    }

    /// Forgets the server and its prices. Its sales stay in the ledger.
    pub struct ServerRemove {
        pub server: String,
    }

    pub struct ServerLogs {
        pub server: String,
    }

    pub struct ServerView {
        pub id: String,
        pub name: String,
        pub state: ServerState,
        /// When it entered that state.
        pub since_ms: i64,
        /// Why it last failed or crashed, ending with the last lines of its stderr.
        pub problem: Option<String>,
        pub mode: Mode,
        /// Where buyers on this computer call it.
        pub url: String,
        /// Where everyone else does, once it is published and there is a public address.
        pub public_url: Option<String>,
        pub published: bool,
        pub private: bool,
        pub sample: Option<String>,
        /// Null for a sample.
        pub command: Option<String>,
        pub args: Vec<String>,
        /// The command and its arguments as one line that `command_line_read` splits the same way.
        pub command_line: Option<String>,
        /// Values are secret, and never leave the engine.
        pub env_names: Vec<String>,
        pub cwd: Option<String>,
        pub timeout_seconds: u32,
        pub tools: u32,
        /// How many of the things it offers have a price above zero.
        pub priced: u32,
        /// False in live mode until a rail is added: buyers then have no way to pay.
        pub payable: bool,
    }
}
