//! Adding, running and removing servers. Commands name a server by its name.

use std::collections::BTreeMap;

use tollbar_confine::Level;
use tollbar_money::{Micros, Mode};
use tollbar_upstream::{Isolation, MaskedSecret, State as ServerState};

use crate::confinement::{ConfinementEdit, GrantsView, RefusedView};
use crate::data::data;

data! {
    /// Splits a pasted command line, so that the owner sees what will run before it does.
    pub struct CommandLineRead {
        pub line: String,
    }

    pub struct CommandLine {
        /// Set, with an empty command, when the line is the URL of a remote server.
        pub url: Option<String>,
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
            env: BTreeMap<String, String>,
            /// True makes a variable secret, and false plain. One that is left out gets its default.
            secret: BTreeMap<String, bool>,
            /// Null means the home folder.
            cwd: Option<String>,
            /// The `PATH` of the terminal that adds the server. The window sends null.
            search_path: Option<String>,
            /// Where the command listens, if it does not speak on stdio. `{port}` stands for a free port.
            endpoint: Option<Endpoint>,
        },
        Remote {
            endpoint: Endpoint,
        },
        Sample {
            sample: String,
        },
        /// Only on update: the source that the server has, with these changes.
        Edit(SourceEdit),
    }

    /// What is left out stays as it is, so edits of different parts never undo each other.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct SourceEdit {
        /// The program and its arguments. None at all leaves a remote server.
        pub command: Option<Vec<String>>,
        /// A null value removes the variable.
        pub env: BTreeMap<String, Option<String>>,
        /// True makes a variable secret, and false plain.
        pub secret: BTreeMap<String, bool>,
        /// Empty means the home folder.
        pub cwd: Option<String>,
        /// Empty means that the command speaks on stdio.
        pub url: Option<String>,
        /// A null value removes the header.
        pub headers: BTreeMap<String, Option<String>>,
    }

    /// Asks whether this value would be secret if the owner did not say.
    pub struct VariableIsSecret {
        /// The server that it is for, if that is saved already.
        pub server: Option<String>,
        pub name: String,
        pub value: String,
    }

    pub struct VariableView {
        pub name: String,
        pub secret: bool,
        /// Null for a secret, which never leaves the engine.
        pub value: Option<String>,
    }

    /// Streamable HTTP or HTTP+SSE; Tollbar finds out which.
    pub struct Endpoint {
        pub url: String,
        /// Their values are never shown.
        pub headers: BTreeMap<String, String>,
    }

    /// What is left out stays as it is, or takes its default.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct ServerOptions {
        /// 120 by default.
        pub timeout_seconds: Option<u32>,
        pub private: Option<bool>,
        pub isolation: Option<Isolation>,
        /// By default 4 for an exclusive server and 16 for a per-buyer one.
        pub max_processes: Option<u32>,
        /// How long such a process lives without a call: 600 by default.
        pub idle_seconds: Option<u32>,
        /// How many allowance calls a day all who have never paid get together: 10,000 by default.
        pub stranger_calls_per_day: Option<u32>,
        /// The most that free calls may cost the owner in a day, as typed. Empty means no cap.
        pub free_cost_cap: Option<String>,
        /// Whether callers who ask get the server's log messages. Off until this is set, or all items are priced at once.
        pub share_logs: Option<bool>,
        pub instructions: Option<InstructionsChoice>,
        pub confinement: Option<ConfinementEdit>,
    }

    /// What buyers' clients are told about the server when they connect.
    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum InstructionsChoice {
        /// The server's own, less the sentences that name something hidden.
        Own,
        /// An empty text sends none.
        Text { text: String },
    }

    pub struct InstructionsView {
        /// As the server wrote them, with secrets masked.
        pub own: Option<String>,
        /// What buyers get.
        pub sent: Option<String>,
        pub is_replaced: bool,
    }

    /// Returns once what the server offers is known. If it cannot start, nothing is saved.
    pub struct ServerAdd {
        pub name: String,
        pub source: Source,
        pub options: ServerOptions,
    }

    /// A change to the source or to the processes is launched first, and saved only if it starts.
    pub struct ServerUpdate {
        pub server: String,
        /// Null keeps it.
        pub source: Option<Source>,
        pub options: ServerOptions,
    }

    pub struct ServerList {}

    pub struct ServerShow {
        pub server: String,
    }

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

    /// Forgets the server and its prices. Its sales stay in the ledger, and its buyers' folders and private home on disk.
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
        /// Where apps sign in to it: public if it can be, else local. Null behind a quick tunnel.
        pub sign_in_url: Option<String>,
        /// The page where people buy a key, if the server has one: public if it can be, else local.
        pub storefront_url: Option<String>,
        pub published: bool,
        /// What the owner said when publishing it.
        pub remembers: Option<Remembers>,
        /// What is really enforced. For a server that is not running, what a start would get.
        pub confinement: Level,
        /// Whether it is set to run as confined as it can be.
        pub confined: bool,
        /// Null unless they are enforced.
        pub grants: Option<GrantsView>,
        /// Set while it is published with consent to less than `full`.
        pub accepted_confinement: Option<Level>,
        /// The destinations that it was lately refused, newest first.
        pub refused: Vec<RefusedView>,
        pub private: bool,
        pub stranger_calls_per_day: u32,
        pub free_cost_cap_micros: Option<Micros>,
        /// Whether callers who ask get its log messages, and whether it can send them any.
        pub shares_logs: bool,
        pub has_logs: bool,
        pub instructions: InstructionsView,
        /// The secrets that it has tried to send to buyers since it was launched.
        pub masked_secrets: Vec<MaskedSecret>,
        pub sample: Option<String>,
        /// Null for a sample or a remote server.
        pub command: Option<String>,
        /// A secret stands here as `{env:NAME}`.
        pub args: Vec<String>,
        /// The command and its arguments as one line that `command_line_read` splits the same way.
        pub command_line: Option<String>,
        pub env_names: Vec<String>,
        pub variables: Vec<VariableView>,
        pub cwd: Option<String>,
        pub timeout_seconds: u32,
        /// Where Tollbar connects to it, without the query, and with `[secret]` for a key in the path.
        pub endpoint_url: Option<String>,
        pub header_names: Vec<String>,
        /// The protocol revision that it last spoke with Tollbar.
        pub revision: Option<String>,
        pub isolation: Isolation,
        pub max_processes: u32,
        pub idle_seconds: u32,
        /// How many processes take calls now, beside the one that lists what it offers.
        pub pooled_processes: u32,
        /// Whether its arguments or variables hold `{buyer_dir}`.
        pub uses_buyer_dir: bool,
        pub tools: u32,
        pub resources: u32,
        pub templates: u32,
        pub prompts: u32,
        /// How many of the things it offers are new, or have changed their schema.
        pub flagged: u32,
        /// How many of the things it offers have a price above zero.
        pub priced: u32,
        /// False in live mode until a rail is added: buyers then have no way to pay.
        pub payable: bool,
    }

    /// Refused unless the server is set up so that what it remembers of one buyer cannot reach another.
    /// It is restarted confined, and published only if that works.
    pub struct PublishServer {
        pub server: String,
        pub remembers: Remembers,
        /// Any level below `full` needs its `accept`.
        #[ts(optional)]
        pub confinement: Option<ConfinementEdit>,
    }

    /// What a server remembers between calls, and where.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Remembers {
        Nothing,
        /// Needs per-buyer isolation.
        InMemory,
        /// Needs per-buyer isolation, and `{buyer_dir}` to say where the files go.
        InFiles,
        /// In a database or an account that all its processes share. Such a server cannot be published.
        Elsewhere,
    }

    /// It stays confined, since what it has stored is in its private home.
    pub struct UnpublishServer {
        pub server: String,
    }
}
